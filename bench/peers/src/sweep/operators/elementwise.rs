//! Activations, arithmetic, batch normalization and quantization.

use anyhow::Result;
use ukern::{Activation, Arithmetic, BatchNorm, Dequantize, Function, Layout, Operation, Quantize};

use super::{Operator, USUAL_IMAGE};
use crate::sweep::draw::{Draw, as_nhwc};
use crate::sweep::tensor::Tensor;
use crate::sweep::trial::{Job, Times, race};

pub const OPERATORS: &[Operator] = &[
    ("activation", activation),
    ("arithmetic", arithmetic),
    ("batch_norm", batch_norm),
    ("quantize", quantize),
    ("dequantize", dequantize),
];

type Plain = fn(&Tensor<f32, 4>, &mut Tensor<f32, 4>);

const FUNCTIONS: &[(Function, Plain)] = &[
    (Function::Logistic, |x, y| y.map(x, |x| 1.0 / (1.0 + (-x).exp()))),
    (Function::TANH, |x, y| y.map(x, f32::tanh)),
    (Function::Relu, |x, y| y.map(x, |x| x.max(0.0))),
    (Function::BoundedRelu { a: 0.5 }, |x, y| y.map(x, |x| x.clamp(0.0, 0.5))),
    (Function::SoftRelu, |x, y| y.map(x, |x| x.exp().ln_1p())),
    (Function::Abs, |x, y| y.map(x, f32::abs)),
    (Function::Square, |x, y| y.map(x, |x| x * x)),
    (Function::Sqrt, |x, y| y.map(x, f32::sqrt)),
    (Function::Linear { a: 3.0, b: 1.0 }, |x, y| y.map(x, |x| 3.0 * x + 1.0)),
    (Function::LeakyRelu { a: 0.1 }, |x, y| y.map(x, |x| if x > 0.0 { x } else { 0.1 * x })),
    (Function::HardSwish, |x, y| y.map(x, |x| x * (x + 3.0).clamp(0.0, 6.0) / 6.0)),
    (Function::Silu, |x, y| y.map(x, |x| x / (1.0 + (-x).exp()))),
    // The standard library has no `erf`.
    (Function::Gelu, |x, y| y.map(x, |x| x / (1.0 + (-1.5958 * x - 0.0714 * x.powi(3)).exp()))),
    (Function::Exp, |x, y| y.map(x, f32::exp)),
    (Function::Log, |x, y| y.map(x, f32::ln)),
];

fn activation(draw: &mut Draw) -> Result<Times> {
    let (layout, shape) = draw.images(USUAL_IMAGE);
    let function = draw.pick("function", &Vec::from_iter(FUNCTIONS.iter().map(|each| each.0)));
    let &(_, plain) = FUNCTIONS.iter().find(|each| each.0 == function).expect("it was picked");
    let [mut x, y] = [(); 2].map(|()| draw.image::<f32>(layout, shape));
    if matches!(function, Function::Sqrt | Function::Log) {
        x.rows(|_, row| row.iter_mut().for_each(|x| *x += 1.5));
    }
    let activation = Activation::new(function).isa(draw.isa);
    let plan = activation.plan(x.shape)?;
    race!(Job::reading(draw.isa, x.bytes()), activation, plan(x.view()), y => plain(&x, y))
}

fn arithmetic(draw: &mut Draw) -> Result<Times> {
    let (layout, shape) = draw.images(USUAL_IMAGE);
    let kept =
        draw.pick("axes_of_b", &[[1; 4], [1; 4], [0, 0, 0, 1], [1, 1, 1, 0], [0; 4], [0, 1, 0, 1]]);
    let [a, y] = [(); 2].map(|()| draw.image::<f32>(layout, shape));
    let b = draw.image::<f32>(layout, std::array::from_fn(|axis| shape[axis].pow(kept[axis])));
    let add = Arithmetic::new(Operation::Add).isa(draw.isa);
    let plan = add.plan(a.shape)?;
    race!(Job::reading(draw.isa, a.bytes() + b.bytes()), add, plan((a.view(), b.view())), y => {
        y.rows(|at, y| {
            let pairs = y.iter_mut().zip(a.row(at));
            match b.row(std::array::from_fn(|axis| at[axis].min(b.shape[axis] - 1))) {
                [b] => pairs.for_each(|(y, a)| *y = a + b),
                b => pairs.zip(b).for_each(|((y, a), b)| *y = a + b),
            }
        })
    })
}

fn batch_norm(draw: &mut Draw) -> Result<Times> {
    let (layout, shape @ [.., channels]) = draw.images(USUAL_IMAGE);
    let [x, y] = [(); 2].map(|()| draw.image::<f32>(layout, shape));
    let [mean, variance, scale] = [0.25, 4.0, 0.5].map(|value| vec![value; channels]);
    let norm = BatchNorm::new(layout, &mean, &variance).isa(draw.isa);
    let plan = norm.plan(x.shape)?;
    race!(Job::reading(draw.isa, x.bytes()), norm, plan(x.view()), y => y.rows(|at, y| {
        let (pairs, [.., c]) = (y.iter_mut().zip(x.row(at)), as_nhwc(layout, at));
        if layout == Layout::Nhwc {
            pairs.zip(mean.iter().zip(&scale)).for_each(|((y, x), (mean, scale))| *y = (x - mean) * scale);
        } else {
            let (mean, scale) = (mean[c], scale[c]);
            pairs.for_each(|(y, x)| *y = (x - mean) * scale);
        }
    }))
}

fn quantize(draw: &mut Draw) -> Result<Times> {
    let (layout, shape) = draw.images(USUAL_IMAGE);
    let (x, y) = (draw.image::<f32>(layout, shape), draw.image::<i8>(layout, shape));
    let quantize = Quantize::new(1.0 / 64.0, 3_i8).isa(draw.isa);
    let plan = quantize.plan(x.shape)?;
    race!(Job::reading(draw.isa, x.bytes()), quantize, plan(x.view()), y => {
        y.map(&x, |x| ((x * 64.0).round_ties_even() + 3.0) as i8)
    })
}

fn dequantize(draw: &mut Draw) -> Result<Times> {
    let (layout, shape) = draw.images(USUAL_IMAGE);
    let (x, y) = (draw.image::<u8>(layout, shape), draw.image::<f32>(layout, shape));
    let dequantize = Dequantize::new(0.1, 3_u8).isa(draw.isa);
    let plan = dequantize.plan(x.shape)?;
    race!(Job::reading(draw.isa, x.bytes()), dequantize, plan(x.view()), y => {
        y.map(&x, |x| (f32::from(x) - 3.0) * 0.1)
    })
}
