//! The largest of some indices, by which unpool checks them all before it writes.

use crate::kernels::simd::{FloatOps, Simd, U32Ops, Vector};

/// The arguments of a max-index kernel.
///
/// # Safety
///
/// - `columns` is at least 1, and `input` is readable for `rows` of that many.
/// - `max` is initialised and writable.
#[derive(Clone, Copy, Debug, Default)]
pub struct Args {
    /// The number of rows.
    pub rows: usize,
    /// The contiguous indices of a row.
    pub columns: usize,
    /// The indices.
    pub input: *const u32,
    /// The elements from one row to the next.
    pub input_stride: usize,
    /// It becomes the largest of itself and the indices.
    pub max: *mut u32,
}

#[cfg_attr(not(unoptimized), inline(always))]
pub unsafe fn run<S: Simd>(_: S, args: &Args) {
    // The vectors compare as `i32`, so their sign bits are flipped.
    const SIGN: u32 = 1 << 31;
    let (sign, last) = (S::U32::splat(SIGN), (args.columns - 1) / S::LANES * S::LANES);
    let mut maxima = S::U32::splat(*args.max ^ SIGN);
    for row in 0..args.rows {
        let (start, mut column) = (args.input.add(row * args.input_stride), 0);
        let remainder = S::F32::load_first(start.add(last).cast(), args.columns - last);
        let mut row_maxima = remainder.cast::<S::U32>().xor(sign);
        while column < last {
            row_maxima = row_maxima.max(S::U32::load(start.add(column)).xor(sign));
            column += S::LANES;
        }
        maxima = maxima.max(row_maxima);
    }
    *args.max = maxima.max_lanes() ^ SIGN;
}
