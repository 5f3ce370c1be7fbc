//! Pooling, normalization, softmax, and the elementwise operators.

use crate::{
    case::Case,
    trial::{Call, Trial},
};
use safetensors::Dtype;
use ukern::{
    Activation, BatchNorm, Dequantize, Function, LayerNorm, LocalResponseKind, LocalResponseNorm,
    Pool, PoolKind, Quantize, RmsNorm, Scratch, Softmax,
};

/// Checks an operator that makes a `y` of `$output` from `x`, of `$rank`, and from any `$table`s.
/// It runs on the trial's ISA, which one that is taken `as is` has been given already.
macro_rules! check {
    ($trial:ident, as is $operator:expr, $input:ty => $output:ty, $rank:literal $(, $table:expr)*) => {{
        let (operator, x) = ($operator, $trial.input::<$input, $rank>("x"));
        let plan = operator.plan(x.shape);
        let mut y = $trial.output::<$output, $rank>(plan.clone().map(|plan| plan.output_shape()));
        let result = match $trial.call {
            Call::OneShot => operator.run(x.view(), $($table,)* y.view_mut()),
            Call::Planned => plan.and_then(|plan| {
                plan.run(x.view(), $($table,)* y.view_mut(), &mut Scratch::new())
            }),
        };
        $trial.check(&result, "y", &y);
    }};
    ($trial:ident, $operator:expr, $($rest:tt)*) => {
        check!($trial, as is $operator.isa($trial.isa), $($rest)*)
    };
}
#[cfg(feature = "fixed")]
pub(crate) use check;

pub fn run(trial @ Trial { case, .. }: &Trial) {
    let table = |key| trial.input::<f32, 1>(key).data;
    match case.op.as_str() {
        "maxpool" | "avgpool" | "l2pool" => check!(trial, pool(case), f32 => f32, 4),
        "local_response_norm" => check!(trial, local_response_norm(case), f32 => f32, 4),
        "softmax" => check!(trial, softmax(trial), f32 => f32, 4),
        "layer_norm" => {
            let norm = LayerNorm::new(case.param("epsilon"));
            check!(trial, norm, f32 => f32, 2, &table("gamma"), &table("beta"));
        }
        "rms_norm" => {
            check!(trial, RmsNorm::new(case.param("epsilon")), f32 => f32, 2, &table("gamma"))
        }
        "activation" => check!(trial, Activation::new(function(case)), f32 => f32, 1),
        "batch_norm" => batch_norm(trial, |norm| check!(trial, norm, f32 => f32, 4)),
        "quantize" | "dequantize" => quantization(trial),
        unknown => panic!("unknown op {unknown:?}"),
    }
}

pub fn softmax(trial: &Trial) -> Softmax {
    Softmax::new(trial.case.param::<usize>("axis") + 4 - trial.input_rank("x"))
}

/// Lends `run` the case's operator, which borrows its statistics.
pub fn batch_norm(trial @ Trial { case, .. }: &Trial, run: impl FnOnce(BatchNorm)) {
    let [mean, variance, gamma, beta] =
        ["mean", "var", "gamma", "beta"].map(|key| trial.input::<f32, 1>(key).data);
    let norm = BatchNorm::new(case.layout(), &mean, &variance).gamma(&gamma).beta(&beta);
    run(norm.epsilon(case.param("epsilon")));
}

pub fn pool(case: &Case) -> Pool {
    let kind = match case.op.as_str() {
        "maxpool" => PoolKind::Max,
        "avgpool" => PoolKind::Average,
        _ => PoolKind::L2,
    };
    Pool::new(kind, case.layout(), case.window())
        .ceil(case.param("ceil"))
        .count_pad(kind != PoolKind::Max && case.param("count_pad"))
}

pub fn local_response_norm(case: &Case) -> LocalResponseNorm {
    let kind = match case.param::<String>("kind").as_str() {
        "cross_map" => LocalResponseKind::CrossMap,
        "in_map_1d" => LocalResponseKind::InMap1d,
        "in_map_2d" => LocalResponseKind::InMap2d,
        unknown => panic!("unknown kind {unknown:?}"),
    };
    LocalResponseNorm::new(kind, case.layout(), case.param("size"))
        .alpha(case.param("alpha"))
        .beta(case.param("beta"))
        .kappa(case.param("kappa"))
        .scaled(case.param("scaled"))
}

pub fn function(case: &Case) -> Function {
    let (a, b) = (|| case.param("a"), || case.param("b"));
    match case.param::<String>("function").as_str() {
        "logistic" => Function::Logistic,
        "tanh" => Function::Tanh { a: a(), b: b() },
        "relu" => Function::Relu,
        "bounded_relu" => Function::BoundedRelu { a: a() },
        "soft_relu" => Function::SoftRelu,
        "abs" => Function::Abs,
        "square" => Function::Square,
        "sqrt" => Function::Sqrt,
        "linear" => Function::Linear { a: a(), b: b() },
        "leaky_relu" => Function::LeakyRelu { a: a() },
        "hard_swish" => Function::HardSwish,
        "silu" => Function::Silu,
        "gelu" => Function::Gelu,
        "exp" => Function::Exp,
        "log" => Function::Log,
        unknown => panic!("unknown function {unknown:?}"),
    }
}

fn quantization(trial @ Trial { case, .. }: &Trial) {
    let scale = case.param("scale");
    match (trial.input_type("x"), trial.output_type("y")) {
        (Dtype::U8, _) => {
            check!(trial, Dequantize::<u8>::new(scale, case.param("zero")), u8 => f32, 1)
        }
        (Dtype::I8, _) => {
            check!(trial, Dequantize::<i8>::new(scale, case.param("zero")), i8 => f32, 1)
        }
        (_, Some(Dtype::U8)) => {
            check!(trial, Quantize::<u8>::new(scale, case.param("zero")), f32 => u8, 1)
        }
        _ => check!(trial, Quantize::<i8>::new(scale, case.param("zero")), f32 => i8, 1),
    }
}
