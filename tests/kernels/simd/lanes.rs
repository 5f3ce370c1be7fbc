//! The values that vector operations are tried on.

use crate::support::{Rng, Sample};
use rand::RngExt;

pub trait Lane: Sample {
    /// For an operation that rounds: a value that it has no need to.
    fn exact(rng: &mut Rng) -> Self {
        Self::small(rng)
    }

    /// A value that a wrong operation is likely to show itself on.
    fn awkward(rng: &mut Rng) -> Self {
        Self::any(rng)
    }
}

impl Lane for bool {}

impl Lane for f64 {}

impl Lane for f32 {
    fn awkward(rng: &mut Rng) -> Self {
        let near_an_integer_limit = [2_147_483_648.0, 2_147_483_520.0, 3e9, 0.5, 1.5, 2.5];
        match rng.random_range(0..5) {
            0 => {
                near_an_integer_limit[rng.random_range(0..6)] * [1.0, -1.0][rng.random_range(0..2)]
            }
            1 | 2 => Self::any(rng),
            _ => hard_to_narrow(rng),
        }
    }
}

impl Lane for u16 {
    /// Also gives `f16`'s zeros, subnormals, infinities and NaNs.
    fn awkward(rng: &mut Rng) -> Self {
        let mut byte = || [0x00, 0x00, 0x7C, 0x7F, 0x80, 0x80, 0xFC, 0xFF][rng.random_range(0..8)];
        Self::from_le_bytes([byte(), byte()])
    }
}

impl Lane for u32 {
    /// Two small `bf16`s, since only as those do words round.
    fn exact(rng: &mut Rng) -> Self {
        f32::small(rng).to_bits() | f32::small(rng).to_bits() >> 16
    }

    /// Twice the same half, since an instruction saturates on two extreme products together, or
    /// an `i32` of any size, since few random ones survive narrowing.
    fn awkward(rng: &mut Rng) -> Self {
        match rng.random_range(0..3) {
            0 => (rng.random::<i32>() >> rng.random_range(8..32)) as Self,
            _ => Self::from(u16::awkward(rng)) * 0x0001_0001,
        }
    }
}

/// A number on or next to a tie between two `f16`s, from below their subnormals to past overflow.
fn hard_to_narrow(rng: &mut Rng) -> f32 {
    const FRACTION_BITS: u32 = 23;
    // The bounds of the subnormals and of the normals get a share of their own.
    let exponent: i32 = [rng.random_range(-27..=17), -25, -15, 15][rng.random_range(0..4)];
    let dropped = (13 + (-14 - exponent).max(0) as u32).min(FRACTION_BITS + 1);
    // All ones carry into the exponent.
    let kept = [rng.random(), rng.random(), u32::MAX][rng.random_range(0..3)] << dropped;
    let fraction = (kept | 1 << (dropped - 1)) % (1 << FRACTION_BITS);
    let tie = u32::from(rng.random::<bool>()) << 31
        | ((exponent + 127) as u32) << FRACTION_BITS
        | fraction;
    f32::from_bits(tie.wrapping_add_signed(rng.random_range(-1..=1)))
}
