//! Masks of lanes.

use super::{F32Ops, FloatOps, MAX_LANES, Simd};

/// The mask of the first `count` lanes.
#[cfg_attr(not(unoptimized), inline(always))]
pub unsafe fn first_lanes<S: Simd>(count: usize) -> S::Mask {
    static EDGE: [[f32; MAX_LANES]; 2] = [[1.0; MAX_LANES], [0.0; MAX_LANES]];
    S::F32::load(EDGE.as_ptr().cast::<f32>().add(MAX_LANES - count)).greater(S::F32::splat(0.0))
}
