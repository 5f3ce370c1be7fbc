//! Fixed-point conversions and arithmetic, and the layers with `fraction_bits`.

use crate::{
    conv::{convolution, does_not_apply, each_way},
    layers::{batch_norm, check, function, local_response_norm, pool, softmax},
    tensor::Number,
    trial::{Call, Trial},
};
use safetensors::Dtype;
use ukern::{
    Activation, Fixed, FixedFunction, FixedGemmOperands, FixedMath, FixedMultiply, FixedPoint,
    FromFixed, FullyConnected, FullyConnectedWeights, Gemm, Overflow, Scratch, ToFixed, Weights,
};

pub fn run(trial @ Trial { case, isa, .. }: &Trial) {
    let bits = case.param("fraction_bits");
    macro_rules! layer {
        ($layer:expr, $rank:literal) => {
            check!(trial, as is Fixed::new($layer.isa(*isa), bits), i8 => i8, $rank)
        };
    }
    match case.op.as_str() {
        "maxpool" | "avgpool" | "l2pool" => layer!(pool(case), 4),
        "local_response_norm" => layer!(local_response_norm(case), 4),
        "softmax" => layer!(softmax(trial), 4),
        "activation" => layer!(Activation::new(function(case)), 1),
        "batch_norm" => batch_norm(trial, |norm| layer!(norm, 4)),
        "conv2d" => conv2d(trial, bits),
        "gemm" => gemm(trial, bits),
        "fully_connected" => fully_connected(trial, bits),
        "from_fixed" if trial.input_type("x") == Dtype::I16 => pointwise::<i16>(trial, bits),
        _ if trial.output_type("y") == Some(Dtype::I16) => pointwise::<i16>(trial, bits),
        _ => pointwise::<i8>(trial, bits),
    }
}

fn pointwise<T: Number + FixedPoint>(trial @ Trial { case, .. }: &Trial, bits: u32) {
    match case.op.as_str() {
        "to_fixed" => check!(trial, ToFixed::<T>::new(bits), f32 => T, 1),
        "from_fixed" => check!(trial, FromFixed::<T>::new(bits), T => f32, 1),
        "fixed_multiply" => multiply::<T>(trial, bits),
        "fixed_math" => {
            let function = match case.param::<String>("function").as_str() {
                "exp" => FixedFunction::Exp,
                "log" => FixedFunction::Log,
                "inv_sqrt" => FixedFunction::InvSqrt,
                "reciprocal" => FixedFunction::Reciprocal,
                unknown => panic!("unknown function {unknown:?}"),
            };
            check!(trial, FixedMath::<T>::new(function, bits), T => T, 1);
        }
        unknown => panic!("unknown op {unknown:?}"),
    }
}

fn multiply<T: Number + FixedPoint>(trial: &Trial, bits: u32) {
    let wraps = trial.case.param::<String>("overflow") == "wrap";
    let overflow = if wraps { Overflow::Wrap } else { Overflow::Saturate };
    let operator = FixedMultiply::<T>::new(bits).overflow(overflow).isa(trial.isa);
    let [a, b] = ["a", "b"].map(|key| trial.input::<T, 1>(key));
    let (x, mut y) = ((a.view(), b.view()), trial.output::<T, 1>(Ok(a.shape)));
    let result = match trial.call {
        Call::OneShot => operator.run(x, y.view_mut()),
        Call::Planned => {
            operator.plan(a.shape).and_then(|plan| plan.run(x, y.view_mut(), &mut Scratch::new()))
        }
    };
    trial.check(&result, "y", &y);
}

fn conv2d(trial: &Trial, bits: u32) {
    let (x, w, bias) = (trial.input("x"), trial.input("w"), trial.input::<i8, 1>("bias"));
    each_way(&w, |algorithm, layout, w| {
        let (conv, bias) = (Fixed::new(convolution(trial, algorithm), bits), Some(&*bias.data));
        let filters = conv.pack(layout, w).unwrap();
        let plan = conv.plan(x.shape, &filters, bias);
        if does_not_apply(algorithm, &plan) {
            return;
        }
        let plan = plan.unwrap();
        let mut y = trial.output::<i8, 4>(Ok(plan.output_shape()));
        let result = match trial.call {
            Call::OneShot => conv.run(x.view(), &filters, bias, y.view_mut()),
            Call::Planned => plan.run(x.view(), y.view_mut(), &mut Scratch::new()),
        };
        trial.check(&result, "y", &y);
    });
}

fn gemm(trial @ Trial { case, .. }: &Trial, bits: u32) {
    let gemm = Fixed::new(Gemm::new().alpha(case.param::<f64>("alpha")).isa(trial.isa), bits);
    let [a, b, c] = ["a", "b", "c"].map(|key| trial.input::<i8, 2>(key));
    let (beta, packed) = (case.param::<f64>("beta"), gemm.pack(b.view()).unwrap());
    for b in [Weights::from(b.view()), (&packed).into()] {
        let operands = FixedGemmOperands::new(a.view(), b);
        let (plan, with_c) = (gemm.plan(operands.shape()).unwrap(), operands.plus(beta, c.view()));
        let (mut y, mut in_place) = (trial.output(Ok(c.shape)), trial.input::<i8, 2>("c"));
        let result = match trial.call {
            Call::OneShot => (gemm.run(with_c, y.view_mut())).and(gemm.run_in_place(
                operands,
                beta,
                in_place.view_mut(),
            )),
            Call::Planned => (plan.run(with_c, y.view_mut(), &mut Scratch::new()))
                .and(plan.run_in_place(operands, beta, in_place.view_mut(), &mut Scratch::new())),
        };
        [y, in_place].iter().for_each(|y| trial.check(&result, "y", y));
    }
}

fn fully_connected(trial: &Trial, bits: u32) {
    let layer = Fixed::new(FullyConnected::new().isa(trial.isa), bits);
    let ([x, w], bias) = (["x", "w"].map(|key| trial.input(key)), trial.input::<i8, 1>("bias"));
    let (plan, packed) = (layer.plan(x.shape, w.shape[0]).unwrap(), layer.pack(w.view()).unwrap());
    for w in [FullyConnectedWeights::from(w.view()), (&packed).into()] {
        let (bias, mut y) = (Some(&*bias.data), trial.output::<i8, 2>(Ok(plan.output_shape())));
        let result = match trial.call {
            Call::OneShot => layer.run(x.view(), w, bias, y.view_mut()),
            Call::Planned => plan.run(x.view(), w, bias, y.view_mut(), &mut Scratch::new()),
        };
        trial.check(&result, "y", &y);
    }
}
