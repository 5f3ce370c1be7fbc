//! `Conv` by every algorithm: near the exact sums, and the same bits however it is called.

use super::{
    layer::{Layer, Sums, test_every_layer},
    reference::{is_within, sums},
};
use crate::{
    cut::Cut,
    harness::{pick, run_planned},
    support::{Buffer, Guard, Rng, Sample, isas},
    tensor::{Output, Tensor, positions},
};
use rand::RngExt;
use ukern::{ConvAlgorithm, ConvOperands};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Data {
    /// Any order of summing gives the same result.
    Whole,
    /// Every order gives its own.
    Fractions,
    /// Fractions, and a few pixels that Winograd's guard refuses.
    Spoiled,
}

impl Data {
    fn ordinary(self, rng: &mut Rng) -> f32 {
        if self == Self::Whole { f32::small(rng) } else { rng.random_range(-1.0..1.0) }
    }
}

fn check(layer: Layer, rng: &mut Rng) {
    let (isa, data) =
        (pick(rng, &isas()), pick(rng, &[Data::Whole, Data::Fractions, Data::Spoiled]));
    let draw = |rng: &mut Rng| data.ordinary(rng);
    let (mut x, w) = layer.operands(rng, draw, draw);
    if data == Data::Spoiled && !x.buffer.is_empty() {
        for _ in 0..=x.buffer.len() / 2000 {
            let at = rng.random_range(0..x.buffer.len());
            x.buffer[at] = pick(rng, &[f32::NAN, f32::INFINITY, f32::NEG_INFINITY, 1e3, -1e20]);
        }
    }
    let (shape, guard) = (layer.y_shape(), pick(rng, &Guard::BOTH));
    let bias = rng.random_bool(0.6).then(|| Buffer::from_fn(layer.filters(), guard, |_| draw(rng)));
    let residual = rng.random_bool(0.4).then(|| Tensor::input(shape, rng, draw));
    let clamp = rng.random_bool(0.3).then(|| pick(rng, &[[-2.0, 6.0], [0.0, f32::INFINITY]]));

    let operands = ConvOperands::new(x.view());
    let operands = bias.as_ref().map_or(operands, |bias| operands.bias(bias));
    let operands = residual.as_ref().map_or(operands, |terms| operands.residual(terms.view()));
    let conv = clamp.map_or(layer.conv(isa), |[low, high]| layer.conv(isa).clamp(low, high));
    let is_leaky = cfg!(feature = "elementwise") && rng.random_bool(0.4);
    #[cfg(feature = "elementwise")]
    let conv = if is_leaky { conv.activation(ukern::Function::LeakyRelu { a: 0.5 }) } else { conv };
    let filters = conv.pack(layer.filter_layout, w.view()).unwrap();
    let sums = sums(layer, &|at| x.at(at).into(), &|at| w.at(at).into());

    for algorithm in layer.algorithms(isa, Sums::Floats) {
        let conv = algorithm.map_or(conv, |algorithm| conv.algorithm(algorithm));
        let plan =
            conv.plan(x.shape, &filters).unwrap_or_else(|error| panic!("{error}: {layer:?}"));
        assert_eq!((plan.output_shape(), plan.isa()), (shape, isa));
        assert!(algorithm.is_none_or(|algorithm| algorithm == plan.algorithm()));
        let mut y = Output::unchanged(Tensor::<f32, 4>::output(shape, rng));
        let context = (layer, &plan, data, bias.is_some(), &residual, &x, &w);

        conv.run(operands, &filters, y.view()).unwrap();
        let is_exact = data == Data::Whole && plan.algorithm() != ConvAlgorithm::Winograd;
        for at in positions(shape) {
            let sum = sums(at)
                .plus(bias.as_ref().map_or(0.0, |bias| bias[layer.in_task(at)[2]]))
                .plus(residual.as_ref().map_or(0.0, |residual| residual.at(at)));
            let value = if is_leaky && sum.value < 0.0 { sum.value / 2.0 } else { sum.value };
            let want = clamp.map_or(value, |[low, high]| value.clamp(low.into(), high.into()));
            let tolerance = if is_exact { 0.0 } else { sum.tolerance(plan.algorithm()) };
            let got = y.tensor.at(at);
            assert!(
                is_within(got, want, tolerance),
                "y{at:?} is {got}, expected {want}, in {context:?}"
            );
        }
        let written = y.tensor.buffer.iter().filter(|value| !value.same(f32::UNWRITTEN)).count();
        assert_eq!(written, shape.iter().product(), "a write to a gap, in {context:?}");
        y.expect_the_same_again();

        let (bytes, cut) = (plan.scratch_bytes(), Cut::any(rng));
        run_planned(bytes, |scratch| plan.run(operands, y.uninit(), scratch)).unwrap();
        y.check("y", &context);
        let outcome = plan.task(operands, y.uninit()).and_then(|task| cut.run(task, bytes));
        y.check_share("y", &outcome, |at| layer.in_task(at), &(cut, context));
    }
}

test_every_layer!([check]);
