//! Covers a row with chunks of one size, which may be less than a vector.

use crate::kernels::simd::Simd;
use core::mem::MaybeUninit;

/// A vector of `bytes` readable bytes and then zeros. `bytes` is known after inlining.
#[cfg_attr(not(unoptimized), inline(always))]
pub unsafe fn load<S: Simd>(from: *const u8, bytes: usize) -> S::U32 {
    let mut vector = MaybeUninit::<S::U32>::zeroed();
    from.copy_to_nonoverlapping(vector.as_mut_ptr().cast(), bytes);
    vector.assume_init()
}

/// Writes the first `bytes` of `vector`.
#[cfg_attr(not(unoptimized), inline(always))]
pub unsafe fn store<S: Simd>(vector: S::U32, to: *mut u8, bytes: usize) {
    to.copy_from_nonoverlapping((&raw const vector).cast(), bytes);
}

/// The first position after `at` whose element of `row` is aligned to `size` elements, a power of two.
#[cfg_attr(not(unoptimized), inline(always))]
pub fn next_aligned<T>(row: *const T, at: usize, size: usize) -> usize {
    let start = row.addr() / size_of::<T>();
    ((start + at) | (size - 1)) + 1 - start
}
