//! The elementwise operators on floats, which share one plan.

use super::{Case, Outcome, drivers, ways};
use crate::{
    geometry::to_nhwc,
    support::{Buffer, Sample},
};
use rand::RngExt;
use ukern::{
    Activation, Arithmetic, BatchNorm, Dequantize, Elementwise, Function, InPlace, Layout,
    Operation, Quantize,
};

drivers!(activation, arithmetic, batch_norm, by_name, quantize, dequantize);

pub fn any_activation(case: &mut Case) -> Activation {
    use Function::*;
    let [a, b] = [(); 2].map(|()| case.real(&[1.0, 0.0, 3.0]));
    let with_parameters = [Tanh { a, b }, BoundedRelu { a }, Linear { a, b }, LeakyRelu { a }];
    let plain = [Logistic, Relu, SoftRelu, Abs, Square, Sqrt, HardSwish, Silu, Gelu, Exp, Log];
    let functions = [case.pick(&plain), case.pick(&with_parameters)];
    let activation = Activation::new(case.pick(&functions)).isa(case.isa);
    case.note(activation)
}

fn activation(case: &mut Case) -> Outcome {
    let (activation, shape) = (any_activation(case), case.shape::<3>());
    let plan = activation.plan(shape)?;
    case.rounds();
    if case.flag() {
        return case.updates::<f32, 3>(shape, ways!(activation, plan, |y| (InPlace, y)));
    }
    let x = case.input(shape)?;
    case.writes::<f32, 3>(shape, ways!(activation, plan, |y| (x.view(), y)))
}

fn arithmetic(case: &mut Case) -> Outcome {
    let operation = case.pick(&[Operation::Add, Operation::Subtract, Operation::Multiply]);
    let (arithmetic, shape) = (Arithmetic::new(operation).isa(case.isa), case.shape::<6>());
    let (plan, repeating) = (arithmetic.plan(shape)?, shape.map(|len| case.pick(&[len, 1])));
    let b = case.faultless(|case| case.input(repeating))?;
    if case.flag() {
        return case
            .updates::<f32, 6>(shape, ways!(arithmetic, plan, |y| ((b.view(), InPlace), y)));
    }
    let a = case.input(shape)?;
    case.writes::<f32, 6>(shape, ways!(arithmetic, plan, |y| ((a.view(), b.view()), y)))
}

pub struct Statistics {
    layout: Layout,
    pub shape: [usize; 4],
    mean_and_variance: [Buffer<f32>; 2],
    gamma_and_beta: [Option<Buffer<f32>>; 2],
}

impl Statistics {
    pub fn any(case: &mut Case) -> Outcome<Self> {
        let (layout, shape, spread) = (case.layout(), case.shape(), case.real(&[1.0, 4.0]));
        let channels = to_nhwc(layout, shape)[3];
        let any = |case: &mut Case| case.slice_of(channels, f32::small);
        let mean_and_variance = [any(case)?, case.slice_of(channels, |_| spread)?];
        Ok(Self {
            layout,
            shape,
            mean_and_variance,
            gamma_and_beta: [case.maybe(any)?, case.maybe(any)?],
        })
    }

    pub fn norm(&self, case: &mut Case) -> BatchNorm<'_> {
        let ([mean, variance], [gamma, beta]) = (&self.mean_and_variance, &self.gamma_and_beta);
        let norm = BatchNorm::new(self.layout, mean, variance).epsilon(case.real(&[1e-5]));
        let norm = gamma.as_ref().map_or(norm, |gamma| norm.gamma(gamma));
        beta.as_ref().map_or(norm, |beta| norm.beta(beta)).isa(case.isa)
    }
}

fn batch_norm(case: &mut Case) -> Outcome {
    let statistics = Statistics::any(case)?;
    let (norm, shape) = (statistics.norm(case), statistics.shape);
    let (plan, x) = (norm.plan(shape)?, case.input(shape)?);
    case.rounds();
    case.writes::<f32, 4>(shape, ways!(norm, plan, |y| (x.view(), y)))
}

/// Any built-in name is asked for with one signature, which most do not have.
fn by_name(case: &mut Case) -> Outcome {
    let kernels = ukern::micro::elementwise::Kernel::of(case.isa);
    let any = kernels[case.rng.random_range(0..kernels.len())].tile().name;
    let mut named = Elementwise::<f32, f32>::new(case.pick(&["linear", any, ""])).isa(case.isa);
    for _ in 0..case.pick(&[0, 1, 2, 12]) {
        named = named.parameter(case.pick(&["a", "b", "a", "b", "zero"]), case.real(&[2.0, 0.5]));
    }
    let shape = case.shape::<2>();
    let (plan, x) = (case.note(named).plan(shape)?, case.input(shape)?);
    case.rounds();
    case.writes::<f32, 2>(shape, ways!(named, plan, |y| (x.view(), y)))
}

fn quantize(case: &mut Case) -> Outcome {
    let quantize = Quantize::new(case.real(&[0.1, 2.0]), case.pick(&[0, 128, 255])).isa(case.isa);
    let shape = case.shape::<4>();
    let (plan, x) = (case.note(quantize).plan(shape)?, case.input_of(shape, f32::any)?);
    case.writes::<u8, 4>(shape, ways!(quantize, plan, |y| (x.view(), y)))
}

fn dequantize(case: &mut Case) -> Outcome {
    let dequantize = Dequantize::<i8>::new(case.real(&[0.1]), case.pick(&[0, -128])).isa(case.isa);
    let shape = case.shape::<4>();
    let (plan, x) = (case.note(dequantize).plan(shape)?, case.input(shape)?);
    case.writes::<f32, 4>(shape, ways!(dequantize, plan, |y| (x.view(), y)))
}
