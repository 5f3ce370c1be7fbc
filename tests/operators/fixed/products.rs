//! Matrix products, the fully connected layer and convolution, against sums in `f64`.

use super::{Raw, check_ways, in_f32, once_or_as_task};
use crate::{
    gemm::batch::Batch,
    geometry::{Geometry, LAYOUTS, any_image, arrange, to_nhwc},
    harness::{cases, pick},
    near::run,
    support::{Rng, Sample},
    tensor::{Tensor, positions},
};
use rand::RngExt;
use std::ops::Range;
use ukern::{
    Conv, ConvOperands, FilterLayout, Fixed, FixedGemmOperands, FullyConnected,
    FullyConnectedWeights, Gemm, View, Weights,
};

const CLAMPS: [[f32; 2]; 4] =
    [[f32::NEG_INFINITY, f32::INFINITY], [f32::MIN, f32::MAX], [0.0, f32::INFINITY], [-0.3, 0.55]];

/// Draws bytes from a range that saturates most sums, or few.
fn draw(rng: &mut Rng) -> impl Fn(&mut Rng) -> i8 + Copy + use<> {
    let dropped = pick(rng, &[0, 3, 5]);
    move |rng| i8::any(rng) >> dropped
}

fn any_bias(len: usize, rng: &mut Rng) -> Option<Vec<i8>> {
    rng.random_bool(0.6).then(|| (0..len).map(|_| i8::any(rng)).collect())
}

fn gemm(sizes: [Range<usize>; 4], rng: &mut Rng) {
    let batch @ Batch { items, shape: [m, n, k], .. } = Batch::any(sizes, rng);
    let (bits, draw, [low, high]) = (i8::any_bits(rng), draw(rng), pick(rng, &CLAMPS));
    let (alpha, beta) = (pick(rng, &[1.0, 1.0, 0.0, -0.01]), pick(rng, &[0.0, 1.0, -0.625]));
    let [a, b, c] = [[m, k], [k, n], [m, n]].map(|shape| batch.input(shape, rng, draw));
    let (y, bias) = (batch.output(rng, i8::any), any_bias(n, rng));
    let (is_in_place, has_c) = pick(rng, &[(true, false), (false, true), (false, false)]);
    let is_packed = b.shape[0] == 1 && rng.random();

    let sums = batch.product(&|at| a.in_batch(at).real(bits), &|at| b.in_batch(at).real(bits));
    let want = positions([items, m, n]).map(|at| {
        let c = if is_in_place {
            y.at(at)
        } else if has_c {
            c.in_batch(at)
        } else {
            0
        };
        let bias = bias.as_ref().map_or(0, |bias| bias[at[2]]);
        (alpha * sums(at) + beta * c.real(bits) + bias.real(bits)).clamp(low.into(), high.into())
    });
    let (want, context) = (want.collect(), (batch, [&a, &b, &c], is_in_place, has_c, is_packed));
    check_ways(
        rng,
        y,
        (want, bits),
        |at| at,
        &context,
        |isa, call, y| {
            let gemm = Fixed::new(Gemm::new().alpha(alpha).clamp(low, high).isa(isa), bits);
            let packed = is_packed.then(|| gemm.pack(b.matrix())).transpose()?;
            let operands = FixedGemmOperands::new(
                a.view(),
                packed.as_ref().map_or(b.view().into(), Weights::from),
            );
            let operands = bias.as_ref().map_or(operands, |bias| operands.bias(bias));
            if !is_in_place {
                let operands = if has_c { operands.plus(beta, c.view()) } else { operands };
                return run!(call, gemm, gemm.plan(batch.shape), (operands), y);
            }
            let plan = gemm.plan(batch.shape)?;
            once_or_as_task!(
                call,
                gemm.run_in_place(operands, beta, y.view()),
                plan,
                plan.task_in_place(operands, beta, y.view())
            )
        },
    );
}

#[test]
fn small_products() {
    cases(600, |rng| gemm([0..3, 0..6, 0..6, 0..6], rng));
    cases(300, |rng| gemm([1..4, 1..30, 1..140, 0..70], rng));
}

#[test]
fn products_in_several_blocks() {
    cases(8, |rng| gemm([1..2, 200..250, 260..400, 1..20], rng));
    cases(8, |rng| gemm([50..70, 20..30, 40..60, 1..6], rng));
    cases(8, |rng| gemm([1..2, 1..14, 4000..6000, 1..24], rng));
    cases(8, |rng| gemm([1..2, 1..9, 1..40, 4100..4500], rng));
}

#[test]
fn the_deepest_product_does_not_overflow() {
    let (depth, mut y) = (131_071, [0]);
    let a = View::strided(&[-128], [1, depth], [0, 0]).unwrap();
    for isa in crate::support::isas() {
        let gemm = Fixed::new(Gemm::new().alpha(0.5_f64.powi(18)).isa(isa), 7);
        gemm.run((a, a.transposed()), ukern::ViewMut::new(&mut y, [1, 1]).unwrap()).unwrap();
        assert_eq!(y, [64], "on {isa}");
    }
}

#[test]
fn fully_connected() {
    cases(150, |rng| {
        let [batch, outputs, depth] = [6, 90, 70].map(|most| rng.random_range(0..most));
        let (bits, draw, [low, high]) = (i8::any_bits(rng), draw(rng), pick(rng, &CLAMPS));
        let [x, w] = [batch, outputs].map(|rows| Tensor::input([rows, depth], rng, draw));
        let (bias, is_packed) = (any_bias(outputs, rng), rng.random());
        let want = positions([batch, outputs]).map(|[i, o]| {
            let sum: f64 =
                (0..depth).map(|k| x.at([i, k]).real(bits) * w.at([o, k]).real(bits)).sum();
            (sum + bias.as_ref().map_or(0, |bias| bias[o]).real(bits))
                .clamp(low.into(), high.into())
        });
        let (want, y) = (want.collect(), Tensor::output([batch, outputs], rng));
        check_ways(
            rng,
            y,
            (want, bits),
            |[i, o]| [0, i, o],
            &(&x, &w),
            |isa, call, y| {
                let layer = Fixed::new(FullyConnected::new().clamp(low, high).isa(isa), bits);
                let packed = layer.pack(w.view())?;
                let w: FullyConnectedWeights<i8> =
                    if is_packed { (&packed).into() } else { w.view().into() };
                run!(call, layer, layer.plan(x.shape, outputs), (x.view(), w, bias.as_deref()), y)
            },
        );
    });
}

#[test]
fn convolution() {
    cases(300, |rng| {
        let (image, geometry, layout) = (any_image(rng), Geometry::any(rng), pick(rng, &LAYOUTS));
        let (bits, draw, [low, high]) = (i8::any_bits(rng), draw(rng), pick(rng, &CLAMPS));
        let (groups, [height, width]) = (pick(rng, &[1, image[3].max(1)]), geometry.kernel);
        let outputs = groups * pick(rng, if groups == 1 { &[1, 5, 35] } else { &[1, 1, 2] });
        let x = Tensor::input(arrange(layout, image), rng, draw);
        let w = Tensor::input([outputs, image[3] / groups, height, width], rng, draw);
        let conv = Conv::new(layout, geometry.window()).groups(groups).clamp(low, high);
        let bias = any_bias(outputs, rng);

        let real = |raw: i8| raw.real(bits) as f32;
        let real_w: Vec<_> = positions(w.shape).map(|at| real(w.at(at))).collect();
        let real_bias: Vec<_> =
            (0..outputs).map(|o| bias.as_ref().map_or(0.0, |bias| real(bias[o]))).collect();
        // Unlike Winograd, it sums these exactly.
        let direct = conv.algorithm(ukern::ConvAlgorithm::IndirectGemm);
        let filters =
            direct.pack(FilterLayout::Oihw, View::new(&real_w, w.shape).unwrap()).unwrap();
        let Ok(shape) = direct.plan(x.shape, &filters).map(|plan| plan.output_shape()) else {
            return;
        };
        let want = in_f32(&x, bits, shape, |x, y| {
            direct.run(ConvOperands::new(x).bias(&real_bias), &filters, y)
        });

        let (y, in_task) =
            (Tensor::output(shape, rng), |at| [0, 1, 3].map(|axis| to_nhwc(layout, at)[axis]));
        check_ways(rng, y, (want, bits), in_task, &(conv, &x, &w), |isa, call, y| {
            let (conv, bias) = (Fixed::new(conv.isa(isa), bits), bias.as_deref());
            let filters = conv.pack(FilterLayout::Oihw, w.view())?;
            let plan = conv.plan(x.shape, &filters, bias)?;
            once_or_as_task!(
                call,
                conv.run(x.view(), &filters, bias, y.view()),
                plan,
                plan.task(x.view(), y.uninit())
            )
        });
    });
}
