//! The functions of a spec's `reference`, in `f64`. A comparison gives 1 or 0.

// Some serve only users' specs.
#![allow(dead_code)]

use rand::seq::SliceRandom;
use std::sync::LazyLock;

/// What the testers give a kernel to look up: every byte once, in an order with no pattern of bits.
pub static TABLE: LazyLock<[i8; 256]> = LazyLock::new(|| {
    let mut table = std::array::from_fn(|i| i as i8);
    table.shuffle(&mut crate::support::rng(0));
    table
});

macro_rules! functions {
    ($($name:ident($($argument:ident),*) = $value:expr;)*) => {$(
        pub fn $name($($argument: f64),*) -> f64 {
            $value
        }
    )*};
}

functions! {
    add(a, b) = a + b;
    subtract(a, b) = a - b;
    multiply(a, b) = a * b;
    divide(a, b) = a / b;
    negate(x) = -x;
    less(a, b) = (a < b).into();
    at_most(a, b) = (a <= b).into();
    greater(a, b) = (a > b).into();
    at_least(a, b) = (a >= b).into();
    equal(a, b) = (a == b).into();
    select(condition, a, b) = if condition != 0.0 { a } else { b };
    min(a, b) = if a < b || a.is_nan() { a } else { b };
    max(a, b) = if a > b || a.is_nan() { a } else { b };
    pow(a, b) = a.powf(b);
    abs(x) = x.abs();
    sqrt(x) = x.sqrt();
    exp(x) = x.exp();
    expm1(x) = x.exp_m1();
    log(x) = x.ln();
    log1p(x) = x.ln_1p();
    tanh(x) = x.tanh();
    erf(x) = libm::erf(x);
    erfc(x) = libm::erfc(x);
    floor(x) = x.floor();
    round(x) = x.round_ties_even();
    trunc(x) = x.trunc();
    look_up(x) = TABLE[usize::from(x as i8 as u8)].into();
    shift_left(x, bits) = x * bits.exp2();
    shift_right(x, bits) = (x / bits.exp2()).floor();
    not(x) = -1.0 - x;
    and(a, b) = (a as i64 & b as i64) as f64;
    or(a, b) = (a as i64 | b as i64) as f64;
    xor(a, b) = (a as i64 ^ b as i64) as f64;
    wrap_u8(x) = (x as i64 as u8).into();
    wrap_i8(x) = (x as i64 as i8).into();
    wrap_u16(x) = (x as i64 as u16).into();
    wrap_i16(x) = (x as i64 as i16).into();
    wrap_u32(x) = (x as i64 as u32).into();
    wrap_i32(x) = (x as i64 as i32).into();
    to_f32(x) = (x as f32).into();
    to_u8(x) = (round(x) as u8).into();
    to_i8(x) = (round(x) as i8).into();
    to_u16(x) = (round(x) as u16).into();
    to_i16(x) = (round(x) as i16).into();
    to_u32(x) = (round(x) as u32).into();
    to_i32(x) = (round(x) as i32).into();
}
