//! Holds a contestant's output to the expected values.

use anyhow::{Result, ensure};

/// No element is further than `tolerance` from its expected value, or NaN.
pub fn within(tolerance: f32, y: &[f32], expected: impl Iterator<Item = f32>) -> Result<()> {
    for (at, (y, expected)) in y.iter().zip(expected).enumerate() {
        ensure!((y - expected).abs() <= tolerance, "y[{at}] is {y}, not {expected}");
    }
    Ok(())
}

/// Close enough for any algorithm in `f32`, Winograd's included, and too close for 16-bit floats.
pub fn in_f32(y: &[f32], expected: impl Iterator<Item = f32> + Clone) -> Result<()> {
    within(5e-5 * expected.clone().map(f32::abs).fold(0.0, f32::max), y, expected)
}
