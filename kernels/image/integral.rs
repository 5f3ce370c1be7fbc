//! The sum of all pixels above and to the left.
//!
//! A row's running sums are made in 16 bits, two vectors of output at a time. All else is 32-bit
//! additions: of the row's sum so far, and of the row above. Narrow images take smaller chunks.

use super::chunks::{load, next_aligned, store};
use crate::kernels::simd::{FloatOps, MAX_LANES, Simd, U32Ops, Vector};

/// The arguments of an integral kernel. Sums wrap, and strides count elements.
///
/// # Safety
///
/// - `columns` elements are readable in each row of `input`, and at `above` unless it is null.
/// - As many are writable in each row of `output`, apart from those and from each other.
/// - `above` and `output` are aligned to `u32`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Args {
    /// The rows to sum.
    pub rows: usize,
    /// The pixels of a row.
    pub columns: usize,
    /// The first row.
    pub input: *const u8,
    /// From one row of the input to the next.
    pub input_stride: usize,
    /// The integral of the row before the first, or null at the top of an image.
    pub above: *const u32,
    /// The first row of the output.
    pub output: *mut u32,
    /// From one row of the output to the next.
    pub output_stride: usize,
}

static ZEROS: [u32; 2 * MAX_LANES] = [0; 2 * MAX_LANES];

struct Band {
    input: *const u8,
    input_stride: usize,
    output: *mut u32,
    output_stride: usize,
    above: *const u32,
    /// All ones, or 0 if `above` is [`ZEROS`], which then serves every column.
    moves: usize,
}

#[cfg_attr(not(unoptimized), inline(always))]
pub unsafe fn run<S: Simd, const ROWS: usize>(_: S, args: &Args) {
    let Args { mut rows, columns, input, input_stride, above, output, output_stride } = *args;
    let (above, moves) = if above.is_null() { (ZEROS.as_ptr(), 0) } else { (above, !0) };
    let mut band = Band { input, input_stride, output, output_stride, above, moves };
    while rows > 0 && columns > 0 {
        let done =
            if rows >= ROWS { band.sum::<S, ROWS>(columns) } else { band.sum::<S, 1>(columns) };
        (band.above, band.moves) = (band.output.add((done - 1) * output_stride), !0);
        band.input = band.input.wrapping_add(done * input_stride);
        band.output = band.output.wrapping_add(done * output_stride);
        rows -= done;
    }
}

impl Band {
    /// Sums `N` rows, and returns that number.
    #[cfg_attr(not(unoptimized), inline(always))]
    unsafe fn sum<S: Simd, const N: usize>(&self, columns: usize) -> usize {
        if columns >= 2 * S::LANES {
            self.chunks::<S, N>(columns, 2 * S::LANES);
        } else if const { S::LANES > 8 } && columns >= 16 {
            self.chunks::<S, N>(columns, 16);
        } else if const { S::LANES > 4 } && columns >= 8 {
            self.chunks::<S, N>(columns, 8);
        } else {
            let mut sums = [0; N];
            for x in 0..columns {
                let mut above = *self.above.add(x & self.moves);
                for row in 0..N {
                    sums[row] += u32::from(*self.input.add(row * self.input_stride + x));
                    above = above.wrapping_add(sums[row]);
                    *self.output.add(row * self.output_stride + x) = above;
                }
            }
        }
        N
    }

    /// Covers `columns`, which fill a chunk, with chunks of `size` pixels.
    #[cfg_attr(not(unoptimized), inline(always))]
    unsafe fn chunks<S: Simd, const N: usize>(&self, columns: usize, size: usize) {
        let (mut x, last, mut sums) = (0, columns - size, [S::U32::splat(0); N]);
        // Pinned, this is one permutation. As a constant, the compiler makes it two.
        let last_lane = S::U32::splat(size.min(S::LANES) as u32 - 1).cast::<S::F32>().pin().cast();
        // Aligning takes one more chunk, which a short row does not repay.
        let mut next =
            if columns >= 8 * size { next_aligned(self.output, size / 2, size / 2) } else { size };
        loop {
            self.chunk::<S, N>(x, size, last_lane, &mut sums);
            if x == last {
                return;
            }
            let end = x + size;
            (x, next) = (next.min(last), next + size);
            if x != end {
                // This chunk overlaps the one before, whose outputs give each row's sum so far.
                let mut above = *self.above.add((x - 1) & self.moves);
                for row in 0..N {
                    let written = *self.output.add(row * self.output_stride + x - 1);
                    (sums[row], above) = (S::U32::splat(written.wrapping_sub(above)), written);
                }
            }
        }
    }

    /// Makes `size` outputs from `x` in each row, and adds its pixels to the `sums` of those before.
    #[cfg_attr(not(unoptimized), inline(always))]
    unsafe fn chunk<S: Simd, const N: usize>(
        &self,
        x: usize,
        size: usize,
        last: S::U32,
        sums: &mut [S::U32; N],
    ) {
        let (vectors, lanes, mut narrow) = (size.div_ceil(S::LANES), size.min(S::LANES), *sums);
        for row in 0..N {
            narrow[row] =
                load::<S>(self.input.add(row * self.input_stride + x), size).running_sums_u8();
        }
        for i in 0..vectors {
            let mut above =
                load::<S>(self.above.add(x & self.moves).add(i * lanes).cast(), 4 * lanes);
            for row in 0..N {
                let wide = narrow[row].widen_u16(i as u32);
                let to = self.output.add(row * self.output_stride + x + i * lanes);
                above = above.add(sums[row].add(wide));
                store::<S>(above, to.cast(), 4 * lanes);
                if i + 1 == vectors {
                    sums[row] = sums[row].add(if S::LANES > 4 {
                        wide.permute(last)
                    } else {
                        wide.splat_lane(lanes - 1)
                    });
                }
            }
        }
    }
}
