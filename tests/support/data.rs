//! Seeded test data, and exact comparison.

use rand::{RngExt, SeedableRng};
use std::{env, fmt::Debug};

pub type Rng = rand_chacha::ChaCha8Rng;

/// `UKERN_SEED`, or 1.
pub fn seed() -> u64 {
    env::var("UKERN_SEED").map_or(1, |seed| seed.parse().expect("UKERN_SEED must be a number"))
}

pub fn rng(seed: u64) -> Rng {
    Rng::seed_from_u64(seed)
}

/// A type that tests draw and compare.
pub trait Sample: Copy + Debug + Default + PartialEq {
    /// What an output holds before it is written. No draw or result is likely to equal it.
    const UNWRITTEN: Self;

    /// Any value. For a float that means many ties, zeros of both signs, infinities and NaNs.
    fn any(rng: &mut Rng) -> Self;

    /// A value whose sums and products are exact in any order: for a float, a small whole number.
    fn small(rng: &mut Rng) -> Self {
        Self::any(rng)
    }

    /// Whether the bits are the same. All NaNs count as one.
    fn same(self, other: Self) -> bool;
}

/// `$narrow` turns an `f64` into the nearest value, and `$subnormal` is one.
macro_rules! float_samples {
    ($($type:ty: $narrow:expr, $subnormal:expr;)*) => {$(
        impl Sample for $type {
            const UNWRITTEN: Self = $narrow(-12345.678);

            fn any(rng: &mut Rng) -> Self {
                let special = [f64::NAN, f64::INFINITY, f64::NEG_INFINITY, 0.0, -0.0, 1.0, $subnormal];
                match rng.random_range(0..2 * (special.len() + 1)) {
                    0 => Self::MAX,
                    pick => $narrow(*special.get(pick - 1).unwrap_or(&rng.random_range(-2.0..2.0))),
                }
            }

            fn small(rng: &mut Rng) -> Self {
                $narrow(rng.random_range(-4_i8..=4).into())
            }

            fn same(self, other: Self) -> bool {
                self.to_bits() == other.to_bits() || (self.is_nan() && other.is_nan())
            }
        }
    )*};
}

const fn to_f32(value: f64) -> f32 {
    value as f32
}

float_samples! {
    f32: to_f32, 1e-40;
    f64: std::convert::identity, 1e-310;
}
#[cfg(feature = "half")]
float_samples! {
    half::f16: half::f16::from_f64_const, 1e-6;
    half::bf16: half::bf16::from_f64_const, 1e-39;
}

macro_rules! exact_samples {
    ($($type:ty = $unwritten:expr),*) => {$(
        impl Sample for $type {
            const UNWRITTEN: Self = $unwritten;

            fn any(rng: &mut Rng) -> Self {
                rng.random()
            }

            fn same(self, other: Self) -> bool {
                self == other
            }
        }
    )*};
}
exact_samples!(bool = false, i8 = -0x5B, i16 = -0x5A5B, i32 = -0x5A5A_5A5B);
exact_samples!(u8 = 0xA5, u16 = 0xA5A5, u32 = 0xA5A5_A5A5, u64 = 0xA5A5_A5A5_A5A5_A5A5);

/// Panics at the first difference, with its position and `context`, which should hold the seed.
#[track_caller]
pub fn assert_same<T: Sample>(name: &str, got: &[T], want: &[T], context: &dyn Debug) {
    assert_eq!(got.len(), want.len(), "the length of {name}, in {context:?}");
    if let Some(at) = got.iter().zip(want).position(|(got, want)| !got.same(*want)) {
        panic!("{name}[{at}] is {:?}, expected {:?}, in {context:?}", got[at], want[at]);
    }
}
