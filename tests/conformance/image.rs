//! The image operators.

use crate::{
    case::Case,
    tensor::Number,
    trial::{Call, Trial},
};
use safetensors::Dtype::{F32, I16, I32, U8, U16, U32};
use ukern::{
    Accumulate, Arithmetic, Bitwise, BitwiseNot, Border, Box3x3, Depth, DepthConvert, InPlace,
    Integral, Logic, Operands, Operation, Overflow, Rounding, Scale, Scratch, Threshold,
};

/// Runs `$operator` on `$x` into `$y` in the trial's way.
macro_rules! call {
    ($trial:ident, $operator:expr, $x:expr, $y:ident) => {{
        let operator = $operator.isa($trial.isa);
        match $trial.call {
            Call::OneShot => operator.run($x, $y.view_mut()),
            Call::Planned => operator
                .plan($y.shape)
                .and_then(|plan| plan.run($x, $y.view_mut(), &mut Scratch::new())),
        }
    }};
}

/// Checks an operator that makes an image of `$output` from the images of these names and types.
macro_rules! check {
    ($trial:ident, $operator:expr, $first:ident: $input:ty $(, $second:ident: $other:ty)? => $output:ty) => {{
        let $first = $trial.input::<$input, 2>(stringify!($first));
        $(let $second = $trial.input::<$other, 2>(stringify!($second));)?
        let mut y = $trial.output::<$output, 2>(Ok($first.shape));
        let result = call!($trial, $operator, ($first.view() $(, $second.view())?), y);
        $trial.check(&result, "y", &y);
    }};
}

pub fn run(trial @ Trial { case, .. }: &Trial) {
    let bitwise = |logic| check!(trial, Bitwise::new(logic), a: u8, b: u8 => u8);
    match case.op.as_str() {
        "add" => any_arithmetic(trial, Operation::Add),
        "subtract" => any_arithmetic(trial, Operation::Subtract),
        "multiply" => any_arithmetic(trial, Operation::Multiply),
        "absdiff" => any_arithmetic(trial, Operation::AbsDiff),
        "and" => bitwise(Logic::And),
        "or" => bitwise(Logic::Or),
        "xor" => bitwise(Logic::Xor),
        "not" => check!(trial, BitwiseNot::new(), x: u8 => u8),
        "accumulate" => accumulate(trial, Accumulate::sum()),
        "accumulate_squared" => accumulate(trial, Accumulate::squared(case.param("shift"))),
        "accumulate_weighted" => accumulate(trial, Accumulate::weighted(case.param("alpha"))),
        "threshold" => check!(trial, threshold(case), x: u8 => u8),
        "depth_convert" => any_depth(trial),
        "integral" => check!(trial, Integral::new(), x: u8 => u32),
        "box3x3" => check!(trial, Box3x3::new(border(case)).rounding(rounding(case)), x: u8 => u8),
        unknown => panic!("unknown op {unknown:?}"),
    }
}

fn any_arithmetic(trial: &Trial, operation: Operation) {
    let [a, b] = ["a", "b"].map(|key| trial.input_type(key));
    match (a, b, trial.output_type("y").unwrap_or(a)) {
        (U8, U8, U8) => arithmetic::<u8, u8, u8>(trial, operation),
        (U8, U8, I16) => arithmetic::<u8, u8, i16>(trial, operation),
        (U8, I16, I16) => arithmetic::<u8, i16, i16>(trial, operation),
        (I16, U8, I16) => arithmetic::<i16, u8, i16>(trial, operation),
        (I16, I16, I16) => arithmetic::<i16, i16, i16>(trial, operation),
        (F32, F32, F32) => arithmetic::<f32, f32, f32>(trial, operation),
        unknown => panic!("unknown types {unknown:?}"),
    }
}

fn arithmetic<A: Pixel, B: Pixel, Y: Pixel>(
    trial @ Trial { case, .. }: &Trial,
    operation: Operation,
) where
    (A, B): Operands<Y>,
{
    let scale = match case.param::<Option<u32>>("divisor").unwrap_or(1) {
        255 => Scale::Over255,
        power => Scale::Shift(power.ilog2()),
    };
    let arithmetic = Arithmetic::<(A, B), Y>::new(operation).scale(scale);
    check!(trial, arithmetic.rounding(rounding(case)).overflow(overflow(case)), a: A, b: B => Y);
}

fn accumulate<T: Pixel>(trial: &Trial, accumulate: Accumulate<T>) {
    let (x, before) = (trial.input::<u8, 2>("x"), trial.input::<T, 2>("acc"));
    let mut y = trial.input::<T, 2>("acc");
    let result = call!(trial, accumulate, (InPlace, x.view()), y);
    trial.check_in_place(&result, "y", &y, &before);
}

fn any_depth(trial: &Trial) {
    match (trial.input_type("x"), trial.output_type("y").unwrap_or(U8)) {
        (U8, U16) => depth::<u8, u16>(trial),
        (U8, I16) => depth::<u8, i16>(trial),
        (U8, I32) => depth::<u8, i32>(trial),
        (U16, U32) => depth::<u16, u32>(trial),
        (I16, I32) => depth::<i16, i32>(trial),
        (U16, U8) => depth::<u16, u8>(trial),
        (I16, U8) => depth::<i16, u8>(trial),
        unknown => panic!("unknown types {unknown:?}"),
    }
}

fn depth<X: Pixel + Depth<Y>, Y: Pixel>(trial @ Trial { case, .. }: &Trial) {
    let convert = DepthConvert::<X, Y>::new().shift(case.param("shift")).overflow(overflow(case));
    check!(trial, convert, x: X => Y);
}

trait Pixel: Number + ukern::Number {}

impl<T: Number + ukern::Number> Pixel for T {}

fn threshold(case: &Case) -> Threshold {
    let test = match case.param::<String>("kind").as_str() {
        "binary" => Threshold::binary(case.param("threshold")),
        "range" => Threshold::range(case.param("threshold"), case.param("upper")),
        unknown => panic!("unknown kind {unknown:?}"),
    };
    test.values(case.param("true_value"), case.param("false_value"))
}

fn border(case: &Case) -> Border {
    match case.param::<String>("border").as_str() {
        "constant" => Border::Constant(0),
        "replicate" => Border::Replicate,
        "reflect101" => Border::Reflect101,
        unknown => panic!("unknown border {unknown:?}"),
    }
}

fn rounding(case: &Case) -> Rounding {
    match case.param::<Option<String>>("rounding").as_deref() {
        Some("zero") => Rounding::TowardZero,
        Some("half_up") => Rounding::HalfUp,
        Some("half_even") | None => Rounding::HalfEven,
        unknown => panic!("unknown rounding {unknown:?}"),
    }
}

fn overflow(case: &Case) -> Overflow {
    match case.param::<Option<String>>("overflow").as_deref() {
        Some("wrap") => Overflow::Wrap,
        Some("saturate") | None => Overflow::Saturate,
        unknown => panic!("unknown overflow {unknown:?}"),
    }
}
