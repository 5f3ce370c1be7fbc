//! im2col at each element size, and `insert_zeros`.

use crate::{
    tensor::Number,
    trial::{Call, Trial},
};
use safetensors::Dtype;
use ukern::{Im2col, InsertZeros, Scratch};

pub fn run(trial @ Trial { case, .. }: &Trial) {
    match (case.op.as_str(), trial.input_type("x")) {
        ("im2col", Dtype::F32) => im2col::<f32>(trial, case.param("pad_value")),
        ("im2col", Dtype::F16) => im2col::<u16>(trial, half_bits(case.param("pad_value"))),
        ("im2col", Dtype::U8) => im2col::<u8>(trial, case.param("pad_value")),
        ("insert_zeros", Dtype::F32) => insert_zeros(trial),
        unknown => panic!("unknown op or type {unknown:?}"),
    }
}

/// A byte is exact as a half, so it is enough to shorten the fraction and rebias the exponent.
fn half_bits(value: u8) -> u16 {
    (f32::from(value).to_bits() >> 13).saturating_sub((127 - 15) << 10) as u16
}

fn im2col<T: Number>(trial @ Trial { case, .. }: &Trial, pad_value: T) {
    let operator = Im2col::new(case.layout(), case.window())
        .inflate(case.param("inflate"))
        .pad_value(pad_value)
        .isa(trial.isa);
    let x = trial.input("x");
    let plan = operator.plan(x.shape);
    let mut y = trial.output::<T, 3>(plan.clone().map(|plan| plan.output_shape()));
    let result = match trial.call {
        Call::OneShot => operator.run(x.view(), y.view_mut()),
        Call::Planned => {
            plan.and_then(|plan| plan.run(x.view(), y.view_mut(), &mut Scratch::new()))
        }
    };
    trial.check(&result, "y", &y);
}

fn insert_zeros(trial: &Trial) {
    let operator = InsertZeros::<f32>::new(trial.case.param("factor")).isa(trial.isa);
    let x = trial.input("x");
    let plan = operator.plan(x.shape);
    let mut y = trial.output::<f32, 2>(plan.clone().map(|plan| plan.output_shape()));
    let result = match trial.call {
        Call::OneShot => operator.run(x.view(), y.view_mut()),
        Call::Planned => {
            plan.and_then(|plan| plan.run(x.view(), y.view_mut(), &mut Scratch::new()))
        }
    };
    trial.check(&result, "y", &y);
}
