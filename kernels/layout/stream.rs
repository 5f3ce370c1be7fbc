//! Copies to memory past the caches, which saves reading each line before it is overwritten.

use crate::kernels::simd::{F32Ops, FloatOps, MAX_LANES, Simd};

/// The unit of a stream kernel, in bytes: whole vectors and whole cache lines on every ISA.
pub const BLOCK: usize = MAX_LANES * size_of::<f32>();

/// The arguments of a stream kernel.
///
/// # Safety
///
/// - `input` and `output` are aligned to [`BLOCK`], and do not overlap.
/// - `blocks` blocks are initialised at `input` and writable at `output`.
/// - Nothing touches the output until this thread has made a call with `fence` set.
#[derive(Clone, Copy, Debug, Default)]
pub struct Args {
    /// The number of [`BLOCK`]s to copy.
    pub blocks: usize,
    /// The source.
    pub input: *const u8,
    /// The destination.
    pub output: *mut u8,
    /// Whether to wait for this call's stores and all earlier ones.
    pub fence: bool,
}

#[cfg_attr(not(unoptimized), inline(always))]
pub unsafe fn run<S: Simd>(_: S, args: &Args) {
    let (from, to) = (args.input.cast::<f32>(), args.output.cast::<f32>());
    for block in 0..args.blocks {
        for vector in 0..MAX_LANES / S::LANES {
            let at = block * MAX_LANES + vector * S::LANES;
            S::F32::load(from.add(at)).stream(to.add(at));
        }
    }
    if args.fence {
        S::F32::fence();
    }
}
