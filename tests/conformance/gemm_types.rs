//! GEMM in every type and in batches, the product with its batch innermost, and quantized GEMM.

use crate::{
    gemm::multiply,
    tensor::Number,
    trial::{Call, Trial},
};
use safetensors::Dtype::{BF16, F16, F32, F64, I8, I32, U8};
use serde_core::de::DeserializeOwned;
use ukern::{
    Gemm, QGemm, QGemmOperands, QuantizedInput, QuantizedOutput, Scratch, Weights, bf16, f16,
};

pub fn run(trial: &Trial) {
    match (trial.case.op.as_str(), trial.input_type("a"), trial.input_type("b")) {
        ("gemm", F32, F32) => multiply::<f32, f32>(trial),
        ("gemm", F64, F64) => multiply::<f64, f64>(trial),
        ("gemm", F16, F16) => multiply::<f16, f16>(trial),
        ("gemm", BF16, BF16) => multiply::<bf16, bf16>(trial),
        ("gemm", F32, F16) => multiply::<f32, f16>(trial),
        ("gemm", F32, BF16) => multiply::<f32, bf16>(trial),
        ("matmul_batch_last", F32, F32) => batch_last(trial),
        ("qgemm", U8, I8) => quantized_from::<u8>(trial),
        ("qgemm", I8, I8) => quantized_from::<i8>(trial),
        unknown => panic!("unknown op or types {unknown:?}"),
    }
}

fn batch_last(trial: &Trial) {
    const BATCH_FIRST: [usize; 3] = [2, 0, 1];
    let operator = Gemm::<f32>::new().isa(trial.isa);
    let (a, b) = (trial.input("a"), trial.input("b"));
    let ([m, k, batch], [_, n, _]) = (a.shape, b.shape);
    let mut y = trial.output::<f32, 3>(Ok([m, n, batch]));
    let [a, b] = [&a, &b].map(|tensor| tensor.view().permuted(BATCH_FIRST).unwrap());
    let output = y.view_mut().permuted(BATCH_FIRST).unwrap();
    let result = match trial.call {
        Call::OneShot => operator.run((a, b), output),
        Call::Planned => {
            operator.plan([m, n, k]).and_then(|plan| plan.run((a, b), output, &mut Scratch::new()))
        }
    };
    trial.check(&result, "y", &y);
}

fn quantized_from<A: QuantizedInput + Number + DeserializeOwned>(trial: &Trial) {
    match trial.output_type("y") {
        Some(I32) | None => quantized::<A, i32>(trial),
        Some(F32) => quantized::<A, f32>(trial),
        Some(I8) => quantized::<A, i8>(trial),
        Some(U8) => quantized::<A, u8>(trial),
        Some(unknown) => panic!("unknown output type {unknown:?}"),
    }
}

fn quantized<A, Y>(trial @ Trial { case, .. }: &Trial)
where
    A: QuantizedInput + Number + DeserializeOwned,
    Y: QuantizedOutput + Number + DeserializeOwned,
{
    let mut operator = QGemm::<A, Y>::new()
        .a_zero(case.param("a_zero"))
        .b_zero(case.param("b_zero"))
        .y_zero(case.param::<Option<Y>>("y_zero").unwrap_or_default())
        .isa(trial.isa);
    if let Some([low, high]) = case.param::<Option<[Y; 2]>>("clamp") {
        operator = operator.clamp(low, high);
    }
    let (a, b) = (trial.input::<A, 2>("a"), trial.input::<i8, 2>("b"));
    let bias = trial.optional_input::<i32, 1>("bias");
    let scale = trial.optional_input::<f32, 1>("scale");
    let packed = operator.pack(b.view()).unwrap();

    for b in [Weights::from(b.view()), Weights::from(&packed)] {
        let operands = QGemmOperands::new(a.view(), b);
        let operands = bias.as_ref().map_or(operands, |bias| operands.bias(&bias.data));
        let operands = scale.as_ref().map_or(operands, |scale| operands.scale(&scale.data));
        let plan = operator.plan(operands.shape());
        let mut y = trial.output::<Y, 2>(plan.clone().map(|plan| plan.output_shape()));
        let result = match trial.call {
            Call::OneShot => operator.run(operands, y.view_mut()),
            Call::Planned => {
                plan.and_then(|plan| plan.run(operands, y.view_mut(), &mut Scratch::new()))
            }
        };
        trial.check(&result, "y", &y);
    }
}
