//! Compares floats within a tolerance.

use crate::support::Sample;
use std::fmt::Debug;

/// Checks each element to a few parts in a million of its size, or of `floor` if that is more.
#[track_caller]
pub fn assert_near(got: &[f32], want: &[f32], floor: f32, context: &dyn Debug) {
    for (at, (&got, &want)) in got.iter().zip(want).enumerate() {
        let is_near = got.same(want) || (got - want).abs() <= 2e-6 * want.abs().max(floor);
        assert!(is_near, "output[{at}] is {got}, expected {want}, in {context:?}");
    }
}
