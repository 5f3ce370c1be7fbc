//! The types that products are tested in. `f64` holds each of their values, and each expected sum.

use crate::support::Sample;
use ukern::micro::Sum;

/// An element of an operand.
pub trait Number: Sample + Into<f64> + 'static {
    /// The values that a careless kernel is likeliest to get wrong.
    const EXTREMES: &[Self];
}

macro_rules! numbers {
    ($extremes:tt for $($type:ty),*) => {$(
        impl Number for $type {
            const EXTREMES: &[Self] = &$extremes;
        }
    )*};
}
numbers!([Self::MIN, Self::MAX] for u8, i8, i16, u32);
numbers!([Self::NAN, Self::INFINITY, Self::NEG_INFINITY] for f32, f64);
#[cfg(feature = "half")]
numbers!([Self::NAN, Self::INFINITY, Self::NEG_INFINITY] for half::f16, half::bf16);

/// An element of a result.
pub trait Total: Number + Sum {
    /// Integer kernels take only the term `c`.
    const IS_INTEGER: bool = false;

    fn from_exact(value: f64) -> Self {
        Self::from_f64(value)
    }
}

impl Total for f32 {}

impl Total for f64 {}

impl Total for u32 {
    const IS_INTEGER: bool = true;

    /// Wraps.
    fn from_exact(value: f64) -> Self {
        value as i64 as u32
    }
}

/// `factors` gives the pair at each step of the depth.
pub fn sum_of_products<A: Number, B: Number>(
    depth: usize,
    factors: impl Fn(usize) -> (A, B),
) -> f64 {
    (0..depth).map(factors).map(|(a, b)| a.into() * b.into()).sum()
}
