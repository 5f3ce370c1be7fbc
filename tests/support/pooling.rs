//! Argmaxpool's rule, and data that strains it.

use super::{Rng, Sample};
use rand::RngExt;

/// The position of the winner: the last NaN, or else the first maximum.
pub fn winner(taps: &[f32]) -> usize {
    let greatest = taps.iter().copied().fold(f32::NEG_INFINITY, f32::max);
    let last_nan = taps.iter().rposition(|tap| tap.is_nan());
    last_nan.or(taps.iter().position(|&tap| tap == greatest)).expect("a window has a tap")
}

/// Kinds of data. NaN sends a kernel down its slow path, so most kinds have none.
#[derive(Clone, Copy, Debug)]
pub enum Taps {
    Distinct,
    Ties,
    /// Zeros of both signs, and −∞, which a careless start from −∞ gets wrong.
    NotPositive,
    RareSpecials,
    Anything,
}

impl Taps {
    pub const ALL: [Self; 5] =
        [Self::Distinct, Self::Ties, Self::NotPositive, Self::RareSpecials, Self::Anything];

    pub fn draw(self, rng: &mut Rng) -> f32 {
        match self {
            Self::Ties => rng.random_range(-1_i8..=1).into(),
            Self::NotPositive => {
                [0.0, -0.0, f32::NEG_INFINITY, f32::NEG_INFINITY][rng.random_range(0..4)]
            }
            Self::RareSpecials if rng.random_bool(0.05) => f32::any(rng),
            Self::Anything => f32::any(rng),
            Self::Distinct | Self::RareSpecials => rng.random_range(-1.0..1.0),
        }
    }
}
