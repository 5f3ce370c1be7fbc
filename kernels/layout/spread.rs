//! Spaces a row's elements apart, with zeros between.

use super::runs::Runs;
use crate::kernels::simd::{MAX_LANES, Simd, U32Ops, Vector};
use bytemuck::Pod;
use core::{mem::MaybeUninit, slice};

/// The arguments of a spread kernel, for elements of `u8`, `u16` or `u32`.
///
/// The kernel writes each element of `input` followed by `factor − 1` zeros.
///
/// # Safety
///
/// - `factor` is at least 1.
/// - `count` elements of `input` are readable, `count·factor` of `output` are writable, and the two
///   do not overlap.
#[derive(Clone, Copy, Debug, Default)]
pub struct Args<T> {
    /// The number of elements to read.
    pub count: usize,
    /// The distance between them in the output.
    pub factor: usize,
    /// The row.
    pub input: *const T,
    /// Where the spread row goes.
    pub output: *mut T,
}

#[cfg_attr(not(unoptimized), inline(always))]
pub unsafe fn run<S: Simd, T: Pod>(_: S, args: &Args<T>) {
    let Args { count, factor, input, output } = *args;
    if count == 0 {
        return;
    }
    let input = slice::from_raw_parts(input, count);
    let fills_vector = size_of_val(input) >= size_of::<S::U32>();
    match factor {
        1 => output.copy_from_nonoverlapping(input.as_ptr(), count),
        2 => by::<T, 2>(input, slice::from_raw_parts_mut(output.cast(), count)),
        3 if fills_vector => by_words::<S, T, 3>(input, output),
        4 if const { size_of::<T>() < 4 } => {
            by::<T, 4>(input, slice::from_raw_parts_mut(output.cast(), count))
        }
        4 if fills_vector => by_words::<S, T, 4>(input, output),
        _ => {
            // A block is zeroed and then filled in while it is in the L1 cache.
            let (mut to, block_bytes) = (output, S::PROFILE.l1_bytes / 4);
            for block in input.chunks((block_bytes / size_of::<T>()).div_ceil(factor)) {
                let bytes = size_of_val(block) * factor;
                Runs { to: to.cast(), bytes, counts: [1; 2], strides: [0; 2] }.fill::<S>(0);
                for &element in block {
                    to.write(element);
                    to = to.add(factor);
                }
            }
        }
    }
}

/// The compiler turns a constant factor of 2 or 4 into widening moves.
#[cfg_attr(not(unoptimized), inline(always))]
fn by<T: Pod, const FACTOR: usize>(input: &[T], output: &mut [MaybeUninit<[T; FACTOR]>]) {
    for (&element, to) in input.iter().zip(output) {
        let mut group = [T::zeroed(); FACTOR];
        group[0] = element;
        to.write(group);
    }
}

/// Repeats each word `FACTOR` times, and keeps the bytes that belong there. The row fills a vector,
/// and no element must move by an odd number of bytes within its word.
#[cfg_attr(not(unoptimized), inline(always))]
unsafe fn by_words<S: Simd, T, const FACTOR: usize>(input: &[T], output: *mut T) {
    let (step, mut next) = (size_of::<S::U32>() / size_of::<T>(), 0);
    let Words { order, kept, swapped } = &const { Words::new(size_of::<T>(), FACTOR) };
    while next < input.len() {
        let at = next.min(input.len() - step);
        let words = input.as_ptr().add(at).cast::<S::U32>().read_unaligned();
        for vector in 0..FACTOR {
            let lanes = vector * S::LANES;
            let words = words.permute(S::U32::from_slice(&order[lanes..]));
            let mut spread = words.and(S::U32::from_slice(&kept[lanes..]));
            if size_of::<T>() == 1 {
                let halves = words.shift_left(16).or(words.shift_right(16));
                spread = spread.or(halves.and(S::U32::from_slice(&swapped[lanes..])));
            }
            output.add(at * FACTOR + vector * step).cast::<S::U32>().write_unaligned(spread);
        }
        next += step;
    }
}

/// For each word of the output: the input's word, and the masks of the bytes that come from the same
/// place in it and from its other half.
struct Words {
    order: [u32; 4 * MAX_LANES],
    kept: [u32; 4 * MAX_LANES],
    swapped: [u32; 4 * MAX_LANES],
}

impl Words {
    const fn new(size: usize, factor: usize) -> Self {
        let zeros = [0; 4 * MAX_LANES];
        let (mut words, mut byte) = (Self { order: zeros, kept: zeros, swapped: zeros }, 0);
        while byte < 4 * zeros.len() {
            let (word, element) = (byte / 4, byte / size);
            let (source, mask) =
                (element / factor * size + byte % size, u32::from_le(0xFF << (byte % 4 * 8)));
            words.order[word] = (word / factor) as u32;
            match element % factor {
                0 if source % 4 == byte % 4 => words.kept[word] |= mask,
                0 => words.swapped[word] |= mask,
                _ => {}
            }
            byte += 1;
        }
        words
    }
}
