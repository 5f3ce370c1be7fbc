//! Floating-point GEMM, into a separate output and in place, with `b` as it is and packed.

use crate::{
    tensor::Number,
    trial::{Call, Trial},
};
use ukern::{Gemm, GemmOperands, Multiply, Scratch, Weights};

pub fn run(trial: &Trial) {
    assert_eq!(trial.case.op, "gemm", "unknown op");
    multiply::<f32, f32>(trial);
}

pub fn multiply<A: Number + Multiply<B, Output: Number>, B: Number>(
    trial @ Trial { case, .. }: &Trial,
) {
    let mut operator = Gemm::<A, B>::new().alpha(case.param::<f64>("alpha")).isa(trial.isa);
    if let Some([low, high]) = case.param::<Option<[f64; 2]>>("clamp") {
        operator = operator.clamp(low, high);
    }
    let axes = |flag| if case.param(flag) { [0, 2, 1] } else { [0, 1, 2] };
    let (a, b) = (trial.input::<A, 3>("a"), trial.input::<B, 3>("b"));
    let a = a.view().permuted(axes("trans_a")).unwrap();
    let check = |b: Weights<A, B>| check(trial, operator, GemmOperands::new(a, b), a.shape()[0]);

    check(b.view().permuted(axes("trans_b")).unwrap().into());
    if b.shape[0] == 1 {
        let b = trial.input::<B, 2>("b");
        let b = if case.param("trans_b") { b.view().transposed() } else { b.view() };
        check((&operator.pack(b).unwrap()).into());
    }
}

fn check<A: Number + Multiply<B, Output: Number>, B: Number>(
    trial: &Trial,
    operator: Gemm<A, B>,
    operands: GemmOperands<A, B>,
    batch: usize,
) {
    let bias = trial.optional_input::<A::Output, 1>("bias");
    let operands = bias.as_ref().map_or(operands, |bias| operands.bias(&bias.data));
    let c = trial.optional_input::<A::Output, 3>("c");
    let beta: f64 = if c.is_some() { trial.case.param("beta") } else { 0.0 };
    let plan = operator.plan(operands.shape());
    let shape = plan.clone().map(|plan| plan.output_shape()).map(|[m, n]| [batch, m, n]);
    let output = || trial.output::<A::Output, 3>(shape.clone());
    let scratch = &mut Scratch::new();

    let with_c = c.as_ref().map_or(operands, |c| operands.plus(beta, c.view()));
    let mut y = output();
    let result = match trial.call {
        Call::OneShot => operator.run(with_c, y.view_mut()),
        Call::Planned => plan.clone().and_then(|plan| plan.run(with_c, y.view_mut(), scratch)),
    };
    trial.check(&result, "y", &y);

    let [before, mut y] = [(); 2].map(|()| trial.optional_input("c").unwrap_or_else(output));
    let result = match trial.call {
        Call::OneShot => operator.run_in_place(operands, beta, y.view_mut()),
        Call::Planned => {
            plan.and_then(|plan| plan.run_in_place(operands, beta, y.view_mut(), scratch))
        }
    };
    trial.check_in_place(&result, "y", &y, &before);
}
