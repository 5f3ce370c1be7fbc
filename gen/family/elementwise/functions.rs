//! All that an expression can do, and the function in `kernels/elementwise/` that does each.

use super::types::{CONDITION, COUNT, F32, FACTOR, I8, I16, I32, Type, U8, U16, U32};
use std::sync::LazyLock;

/// One meaning of a name. The arguments' types choose among those that it has.
#[derive(Clone, Copy)]
pub struct Function {
    pub name: &'static str,
    pub takes: &'static [Type],
    pub returns: Type,
    /// With a result twice as wide as its argument, this also takes which half to widen. With one
    /// half as wide, it takes two vectors.
    pub path: &'static str,
    /// About how many instructions it takes.
    pub cost: usize,
}

const fn function(
    name: &'static str,
    takes: &'static [Type],
    returns: Type,
    path: &'static str,
) -> Function {
    Function { name, takes, returns, path, cost: 1 }
}

impl Function {
    const fn costing(self, cost: usize) -> Self {
        Self { cost, ..self }
    }
}

pub static FUNCTIONS: LazyLock<Vec<Function>> =
    LazyLock::new(|| OF_FLOATS.iter().copied().chain(of_integers()).chain([LOOK_UP]).collect());

const OF_FLOATS: &[Function] = &[
    function("+", &[F32, F32], F32, "V::add"),
    function("-", &[F32, F32], F32, "V::sub"),
    function("*", &[F32, F32], F32, "V::mul"),
    function("/", &[F32, F32], F32, "V::div"),
    function("-", &[F32], F32, "math::negate"),
    function(">", &[F32, F32], CONDITION, "V::greater"),
    function(">=", &[F32, F32], CONDITION, "V::at_least"),
    function("==", &[F32, F32], CONDITION, "V::equal"),
    function("select", &[CONDITION, F32, F32], F32, "V::select"),
    function("min", &[F32, F32], F32, "math::min").costing(3),
    function("max", &[F32, F32], F32, "math::max").costing(3),
    function("abs", &[F32], F32, "V::abs"),
    function("sqrt", &[F32], F32, "V::sqrt"),
    function("round_i16", &[F32], I16, "V::round_i16").costing(5),
    function("exp", &[F32], F32, "math::exp").costing(13),
    function("log", &[F32], F32, "math::log").costing(28),
    function("logistic", &[F32], F32, "math::logistic").costing(14),
    function("silu", &[F32], F32, "math::silu").costing(14),
    function("tanh", &[F32], F32, "math::tanh").costing(20),
    function("scale_to_odd", &[I32, FACTOR], I32, "Words::scale_to_odd").costing(12),
];

#[derive(Clone, Copy)]
enum Shape {
    Unary,
    Binary,
    Shift,
    Comparison,
    Selection,
}

const INTEGERS: [Type; 6] = [I32, U32, I16, U16, I8, U8];

/// A name, and its method of `Words` or `Integers` for each of [`INTEGERS`] that has one.
#[rustfmt::skip]
const OF_INTEGERS: &[(&str, Shape, [&str; 6])] = &[
    ("+", Shape::Binary, ["add", "add", "add_i16", "add_i16", "add_i8", "add_i8"]),
    ("-", Shape::Binary, ["sub", "sub", "sub_i16", "sub_i16", "sub_i8", "sub_i8"]),
    ("*", Shape::Binary, ["mul", "mul", "mul_i16", "mul_i16", "", ""]),
    ("-", Shape::Unary, ["negate_i32", "", "negate_i16", "", "negate_i8", ""]),
    ("~", Shape::Unary, ["not"; 6]),
    ("&", Shape::Binary, ["and"; 6]),
    ("|", Shape::Binary, ["or"; 6]),
    ("^", Shape::Binary, ["xor"; 6]),
    ("<<", Shape::Shift, ["shift_left", "shift_left", "shift_left_i16", "shift_left_i16", "shift_left_i8", "shift_left_i8"]),
    (">>", Shape::Shift, ["shift_right_signed", "shift_right", "shift_right_i16", "shift_right_u16", "shift_right_i8", "shift_right_u8"]),
    (">", Shape::Comparison, ["greater_i32", "greater_u32", "greater_i16", "greater_u16", "greater_i8", "greater_u8"]),
    (">=", Shape::Comparison, ["at_least_i32", "at_least_u32", "at_least_i16", "at_least_u16", "at_least_i8", "at_least_u8"]),
    ("==", Shape::Comparison, ["equal_i32", "equal_i32", "equal_i16", "equal_i16", "equal_i8", "equal_i8"]),
    ("select", Shape::Selection, ["select_bits"; 6]),
    ("min", Shape::Binary, ["min", "min_u32", "min_i16", "min_u16", "min_i8", "min_u8"]),
    ("max", Shape::Binary, ["max", "max_u32", "max_i16", "max_u16", "max_i8", "max_u8"]),
    ("absdiff", Shape::Binary, ["", "", "absdiff_i16", "absdiff_u16", "absdiff_i8", "absdiff_u8"]),
    ("saturating_add", Shape::Binary, ["", "", "saturating_add_i16", "saturating_add_u16", "saturating_add_i8", "saturating_add_u8"]),
    ("saturating_sub", Shape::Binary, ["", "", "saturating_sub_i16", "saturating_sub_u16", "saturating_sub_i8", "saturating_sub_u8"]),
    ("mul_high", Shape::Binary, ["", "", "mul_high_i16", "mul_high_u16", "", ""]),
    ("mul_q15", Shape::Binary, ["", "", "mul_q15", "", "", ""]),
];

fn of_integers() -> impl Iterator<Item = Function> {
    OF_INTEGERS.iter().flat_map(|&(name, shape, paths)| {
        let typed = INTEGERS.into_iter().zip(paths).filter(|(_, path)| !path.is_empty());
        typed.map(move |(ty, path)| {
            let (takes, returns) = match shape {
                Shape::Unary => (vec![ty], ty),
                Shape::Binary => (vec![ty, ty], ty),
                Shape::Shift => (vec![ty, COUNT], ty),
                Shape::Comparison => (vec![ty, ty], ty.condition()),
                Shape::Selection => (vec![ty.condition(), ty, ty], ty),
            };
            function(name, takes.leak(), returns, format!("V::Words::{path}").leak())
        })
    })
}

const LOOK_UP: Function = function("look_up", &[I8], I8, "args.look_up").costing(50);

/// `a * b + c` and `c - a * b`.
pub const MUL_ADD: Function = function("*", &[F32; 3], F32, "V::mul_add");
pub const NEG_MUL_ADD: Function = function("*", &[F32; 3], F32, "V::neg_mul_add");

/// Cheaper forms, which keep only their second argument's NaN.
pub const KEEPING_SECOND_NAN: &[Function] =
    &[function("min", &[F32, F32], F32, "V::min"), function("max", &[F32, F32], F32, "V::max")];

const CONVERSIONS: &[Function] = &[
    function("i16", &[U8], I16, "Words::widen_u8"),
    function("u16", &[U8], U16, "Words::widen_u8"),
    function("i16", &[I8], I16, "Words::widen_i8"),
    function("i32", &[I16], I32, "Words::widen_i16"),
    function("i32", &[U16], I32, "Words::widen_u16"),
    function("u32", &[U16], U32, "Words::widen_u16"),
    function("f32", &[I32], F32, "V::from_i32"),
    function("i32", &[F32], I32, "V::to_i32").costing(4),
    function("i16", &[I32], I16, "Words::narrow_i32_i16"),
    function("u8", &[I16], U8, "Words::narrow_i16_u8"),
    function("i8", &[I16], I8, "Words::narrow_i16_i8"),
    function("u16", &[I32], U16, "Integers::narrow_i32_u16"),
    function("u8", &[I8], U8, "Integers::unsigned_i8"),
    function("u16", &[I16], U16, "Integers::unsigned_i16"),
    function("u32", &[I32], U32, "Integers::unsigned_i32"),
    function("i8", &[U8], I8, "Integers::signed_u8"),
    function("i16", &[U16], I16, "Integers::signed_u16"),
    function("i32", &[U32], I32, "Integers::signed_u32"),
];

/// Conversions that keep the low bits.
const WRAPPING: &[Function] = &[
    function("wrap_u8", &[I16], U8, "Integers::low_bytes"),
    function("wrap_i16", &[I32], I16, "Integers::low_halves"),
];

/// The conversions that bring an integer to the size of another, and keep its low bits.
pub fn wrapping_route(from: Type, to: Type) -> Vec<&'static Function> {
    if from.size < to.size {
        let wide = INTEGERS.into_iter().find(|ty| ty.size == to.size);
        return wide.and_then(|wide| route(from, wide)).expect("every integer widens");
    }
    let is_needed = |step: &&Function| (to.size..from.size).contains(&step.returns.size);
    WRAPPING.iter().rev().filter(is_needed).collect()
}

/// The fewest conversions that lead from one type to another, and saturate no sooner than they must.
pub fn route(from: Type, to: Type) -> Option<Vec<&'static Function>> {
    const MAX_STEPS: usize = 3;
    let end = |route: &[&Function]| route.last().map_or(from, |last| last.returns);
    let is_exact = |step: &&Function| {
        step.returns == to
            || step.returns != F32 && (step.returns.covers(from) || step.returns.covers(to))
    };
    let mut routes = vec![Vec::new()];
    for _ in 0..MAX_STEPS {
        for route in routes.clone() {
            let steps =
                CONVERSIONS.iter().filter(|step| step.takes == [end(&route)]).filter(is_exact);
            routes.extend(steps.map(|step| [&route[..], &[step]].concat()));
        }
    }
    routes.into_iter().filter(|route| end(route) == to).min_by_key(Vec::len)
}
