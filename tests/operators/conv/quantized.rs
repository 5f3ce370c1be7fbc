//! `QConv` against its definition, which leaves no room for rounding.

use super::{
    layer::{Layer, Sums, test_every_layer},
    reference::sums,
};
use crate::{
    cut::Cut,
    errors::{assert_refused, repeated, untouched},
    gemm::quantized::{Data, Number, zero_point},
    harness::{pick, run_planned},
    quantized_terms::OptionalTerms,
    support::{Buffer, Guard, Rng, isas},
    tensor::{Tensor, positions},
};
use rand::RngExt;
use ukern::{
    ConvAlgorithm,
    ErrorKind::{Invalid, TooLarge, Unsupported},
    FilterLayout::Oihw,
    Isa,
    Layout::Nchw,
    QConv, QConvOperands, QGemm, QuantizedInput, QuantizedOutput, View, ViewMut, Window,
};

fn sums_of(isa: Isa) -> Sums {
    let kernel = QGemm::<u8, i32>::new().isa(isa).plan([1; 3]).unwrap().kernel();
    if kernel.name().starts_with("i16_") { Sums::Pairs } else { Sums::Quads }
}

fn check<X: Number + QuantizedInput, Y: Number + QuantizedOutput>(layer: Layer, rng: &mut Rng) {
    // Deeper filters could overflow, and are refused.
    let layer = Layer { inputs: layer.inputs.min(32_768 / layer.taps()), ..layer };
    let (isa, guard) = (pick(rng, &isas()), pick(rng, &Guard::BOTH));
    let data = pick(rng, &[Data::Anything, Data::Anything, Data::Ends, Data::NearZero]);
    let x_zero: X = zero_point(rng);
    let y_zero = if Y::IS_BYTE { zero_point(rng) } else { Y::default() };
    let clamp = rng.random_bool(0.3).then(|| [-20.0, 90.0].map(Y::saturating));
    let (x, w) = layer.operands(rng, |rng| data.draw(x_zero, rng), |rng| data.draw(0_i8, rng));
    let (reach, has_bias) = (pick(rng, &[9, 5000, 1 << 23]), rng.random());
    let bias = Buffer::from_fn(layer.filters(), guard, |_| rng.random_range(-reach..=reach));
    let scales = pick(rng, &[1, layer.filters()]);
    let scale = Buffer::from_fn(scales, guard, |_| data.scale(layer.taps() * layer.inputs, rng));

    let terms =
        OptionalTerms::<X, Y, 4>::draw([layer.images[0], layer.filters()], layer.y_shape(), rng);
    let centred = |at: [usize; 4]| Into::<f64>::into(x.at(at)) - terms.get_a_zero(at[0], x_zero);
    let sums = sums(layer, &centred, &|at| f64::from(w.at(at)) - terms.get_b_zero(at[0], 0));
    let mut y = Tensor::<Y, 4>::output(layer.y_shape(), rng).expecting(|at| {
        let [image, _, filter] = layer.in_task(at);
        let total = sums(at).value + if has_bias { bias[filter].into() } else { 0.0 };
        let scaled = terms.apply(total as f32 * scale[filter % scales], [image, filter], at);
        Y::requantized(total, scaled, y_zero, clamp)
    });

    let operands = QConvOperands::new(x.view());
    let operands = if has_bias { operands.bias(&bias) } else { operands };
    let operands = if Y::IS_TOTAL { operands } else { operands.scale(&scale) };
    let operands = terms.a_zeros.iter().fold(operands, |operands, zeros| operands.x_zeros(zeros));
    let operands =
        terms.a_scales.iter().fold(operands, |operands, scales| operands.x_scales(scales));
    let operands =
        terms.float_bias.iter().fold(operands, |operands, bias| operands.float_bias(bias));
    let operands = terms.residual.iter().fold(operands, |operands, (residual, scale, zero)| {
        operands.residual(residual.view(), *scale, *zero)
    });
    let conv =
        QConv::<X, Y>::new(layer.layout, layer.geometry.window()).groups(layer.groups).isa(isa);
    // The filters serve any zero points.
    let filters = match &terms.b_zeros {
        Some(zeros) => conv.pack_with_zeros(layer.filter_layout, w.view(), zeros).unwrap(),
        None => conv.pack(layer.filter_layout, w.view()).unwrap(),
    };
    let may_be_depthwise = terms.b_zeros.is_none() || layer.taps() * layer.inputs <= 64;
    let conv =
        clamp.map_or(conv, |[low, high]| conv.clamp(low, high)).x_zero(x_zero).y_zero(y_zero);

    for algorithm in layer.algorithms(isa, sums_of(isa)) {
        if algorithm == Some(ConvAlgorithm::Depthwise) && !may_be_depthwise {
            continue;
        }
        let conv = algorithm.map_or(conv, |algorithm| conv.algorithm(algorithm));
        let plan =
            conv.plan(x.shape, &filters).unwrap_or_else(|error| panic!("{error}: {layer:?}"));
        assert!(algorithm.is_none_or(|algorithm| algorithm == plan.algorithm()));
        let (bytes, cut) = (plan.scratch_bytes(), Cut::any(rng));
        let context = (layer, &plan, data, has_bias, &x, &w);
        match algorithm {
            None => conv.run(operands, &filters, y.view()).unwrap(),
            _ => run_planned(bytes, |scratch| plan.run(operands, y.uninit(), scratch)).unwrap(),
        }
        y.check("y", &context);
        let outcome = plan.task(operands, y.uninit()).and_then(|task| cut.run(task, bytes));
        y.check_share("y", &outcome, |at| layer.in_task(at), &(cut, context));
    }
}

test_every_layer!([
    check::<u8, i32>,
    check::<i8, i8>,
    check::<u8, u8>,
    check::<i8, f32>,
    check::<i8, i32>,
    check::<u8, i8>,
    check::<i8, u8>,
    check::<u8, f32>,
]);

/// Every product is 255·128, to the most taps that `Depthwise` takes and to the promised depth.
#[test]
fn the_greatest_totals_are_exact() {
    let depthwise = (ConvAlgorithm::Depthwise, [1, 1, 8, 16]);
    for (algorithm, shape @ [_, inputs, height, width]) in
        [depthwise, (ConvAlgorithm::IndirectGemm, [1, 2048, 4, 4])]
    {
        for (isa, [x, x_zero]) in
            isas().into_iter().flat_map(|isa| [(isa, [255, 0]), (isa, [0, 255])])
        {
            let conv = QConv::<u8, i32>::new(Nchw, Window::new([height, width]));
            let conv = conv.x_zero(x_zero).algorithm(algorithm).isa(isa);
            let filters = conv.pack(Oihw, repeated(&-128, shape)).unwrap();
            let product = -128 * (i32::from(x) - i32::from(x_zero));
            let (bias, mut y) = ([(product.signum() << 23) + 1], [0]);
            let operands = QConvOperands::new(repeated(&x, shape)).bias(&bias);
            conv.run(operands, &filters, ViewMut::new(&mut y, [1; 4]).unwrap()).unwrap();
            assert_eq!(y, [product * (inputs * height * width) as i32 + bias[0]], "{conv:?}");
        }
    }
}

/// With the most channels that it takes, and the inputs and weights that its transforms make largest.
#[test]
fn winograd_is_exact_to_its_limit() {
    const LIMIT: usize = 1792;
    // Along an axis: all of one sign, or alternating, or in two halves.
    let signs = [[0, 0, 0, 0], [1, 1, 1, 1], [0, 1, 0, 1], [0, 1, 1, 0], [1, 1, 0, 0]];
    let square = |[down, across]: [[usize; 4]; 2], side: usize| {
        positions([side; 2]).map(move |[i, j]| down[i] ^ across[j])
    };
    for isa in isas().into_iter().filter(|&isa| sums_of(isa) == Sums::Pairs) {
        let conv = QConv::<u8, i32>::new(Nchw, Window::new([3, 3])).isa(isa);
        let conv = conv.algorithm(ConvAlgorithm::Winograd);
        let patterns = || positions([signs.len(); 2]).map(|pair| pair.map(|i| signs[i]));
        let w: Vec<i8> = patterns().flat_map(|it| square(it, 3)).map(|i| [-128, 127][i]).collect();
        let filters = |channels| {
            let shape = [w.len() / 9, channels, 3, 3];
            conv.pack(Oihw, View::strided(&w, shape, [9, 0, 3, 1]).unwrap()).unwrap()
        };
        assert_refused(
            conv.plan([1, LIMIT + 1, 4, 4], &filters(LIMIT + 1)),
            Unsupported,
            "algorithm",
        );

        let filters = filters(LIMIT);
        for (pattern, x_zero) in patterns().flat_map(|it| [(it, 0), (it, 255)]) {
            let x: Vec<u8> = square(pattern, 4).map(|i| [255, 0][i]).collect();
            let (shape, mut y) = ([1, w.len() / 9, 2, 2], vec![0; w.len() / 9 * 4]);
            let image = View::strided(&x, [1, LIMIT, 4, 4], [0, 0, 4, 1]).unwrap();
            conv.x_zero(x_zero).run(image, &filters, ViewMut::new(&mut y, shape).unwrap()).unwrap();
            let want = positions(shape).map(|[_, o, i, j]| {
                let centred = |u, v| i32::from(x[(i + u) * 4 + j + v]) - i32::from(x_zero);
                let products =
                    positions([3, 3]).map(|[u, v]| centred(u, v) * i32::from(w[o * 9 + u * 3 + v]));
                products.sum::<i32>() * LIMIT as i32
            });
            assert_eq!(y, want.collect::<Vec<_>>(), "{pattern:?} less {x_zero} on {isa}");
        }
    }
}

#[test]
fn bad_settings_and_operands() {
    let (window, shape) = (Window::new([3, 3]), [1, 2, 3, 3]);
    let (totals, bytes) = (QConv::<u8, i32>::new(Nchw, window), QConv::<u8, i8>::new(Nchw, window));
    let filters = &totals.pack(Oihw, repeated(&1, [3, 2, 3, 3])).unwrap();
    let plain = QConvOperands::new(repeated(&1, shape));
    for (conv, operands, kind, argument) in [
        (totals, repeated(&1, [1, 3, 3, 3]).into(), Invalid, "x"),
        (totals, repeated(&1, [1, 2, 4, 3]).into(), Invalid, "y"),
        (totals, plain.bias(&[0]), Invalid, "bias"),
        (totals, plain.bias(&[0, i32::MAX, 0]), TooLarge, "bias"),
        (totals, plain.scale(&[1.0]), Invalid, "scale"),
        (totals.y_zero(1), plain, Invalid, "y_zero"),
        (totals.clamp(1, 0), plain, Invalid, "clamp"),
        (totals.groups(3), plain, Invalid, "filters"),
        (totals.algorithm(ConvAlgorithm::Gemm), plain, Unsupported, "algorithm"),
    ] {
        let result = untouched::<i32, 4>([1, 3, 1, 1], |y| conv.run(operands, filters, y));
        assert_refused(result, kind, argument);
    }
    for operands in [plain, plain.scale(&[1.0; 2]), plain.scale(&[f32::NAN])] {
        let result = untouched::<i8, 4>([1, 3, 1, 1], |y| bytes.run(operands, filters, y));
        assert_refused(result, Invalid, "scale");
    }

    let plan =
        |conv: QConv<u8, i32>, shape| conv.plan(shape, &conv.pack(Oihw, repeated(&1, shape))?);
    assert_refused(plan(totals, [1, 8000, 3, 3]), TooLarge, "filters");
    let inexact = QConv::new(Nchw, Window::new([1, 129])).algorithm(ConvAlgorithm::Depthwise);
    assert_refused(plan(inexact, [1, 1, 1, 129]), Unsupported, "algorithm");
}
