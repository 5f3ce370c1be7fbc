//! Many small matrix products at once, one in each lane.
//!
//! When the batch is the innermost axis, every load and store is a plain vector, however small
//! the matrices.

use super::output::Output;
use crate::kernels::simd::{
    FloatOps, Simd, Sum,
    width::{First, Whole, Width},
};

/// The arguments of a batch-last kernel, which computes `Σₖ a[i, k, l]·b[k, j, l]` for each `l` of
/// the batch. `l` is contiguous everywhere, and strides count elements.
///
/// To [`Output`], `i` is the item, `j` the row and `l` the column.
///
/// # Safety
///
/// - `batch` elements are readable at each position of `a` and `b`.
/// - The contract of [`Output`] holds.
#[derive(Clone, Copy, Debug, Default)]
pub struct Args<T: Sum = f32> {
    /// The number of products.
    pub batch: usize,
    /// The rows of `a` and of the result.
    pub rows: usize,
    /// The columns of `b` and of the result.
    pub columns: usize,
    /// The columns of `a`, and the rows of `b`.
    pub depth: usize,
    /// The left matrices.
    pub a: *const T,
    /// The distance between rows of `a`, and between columns.
    pub a_strides: [usize; 2],
    /// The right matrices.
    pub b: *const T,
    /// The distance between rows of `b`, and between columns.
    pub b_strides: [usize; 2],
    /// Where the result goes.
    pub output: Output<T>,
}

impl Args<f64> {
    /// The same addresses and sizes, for elements of `T`.
    #[cfg_attr(not(unoptimized), inline(always))]
    pub(crate) fn cast<T: Sum>(&self) -> Args<T> {
        let Self { batch, rows, columns, depth, a_strides, b_strides, .. } = *self;
        let (a, b, output) = (self.a.cast(), self.b.cast(), self.output.cast());
        Args { batch, rows, columns, depth, a, a_strides, b, b_strides, output }
    }
}

/// The lanes that each tile takes before the next, so that the operands stay in the cache.
const BLOCK: usize = 256;

#[cfg_attr(not(unoptimized), inline(always))]
pub unsafe fn run<V: FloatOps>(args: &Args<V::Element>) {
    let mut first = 0;
    while first < args.batch {
        let lanes = [first, args.batch.min(first + BLOCK)];
        let mut row = 0;
        while row < args.rows {
            row += match args.rows - row {
                3.. if <V::Isa as Simd>::REGISTERS >= 16 => strip::<V, 3>(args, row, lanes),
                2.. => strip::<V, 2>(args, row, lanes),
                _ => strip::<V, 1>(args, row, lanes),
            };
        }
        first = lanes[1];
    }
}

/// Returns `ROWS`.
#[cfg_attr(not(unoptimized), inline(always))]
unsafe fn strip<V: FloatOps, const ROWS: usize>(
    args: &Args<V::Element>,
    row: usize,
    [first, end]: [usize; 2],
) -> usize {
    let (whole, mut column) = (end - (end - first) % V::LANES, 0);
    while column < args.columns {
        let wide = args.columns - column >= 4;
        let mut lane = first;
        while lane < whole {
            match wide {
                true => tile::<V, ROWS, 4>(args, [row, column, lane], Whole),
                false => tile::<V, ROWS, 1>(args, [row, column, lane], Whole),
            }
            lane += V::LANES;
        }
        column += if wide { 4 } else { 1 };
    }
    if whole < end {
        for column in 0..args.columns {
            tile::<V, ROWS, 1>(args, [row, column, whole], First(end - whole));
        }
    }
    ROWS
}

#[cfg_attr(not(unoptimized), inline(always))]
unsafe fn tile<V: FloatOps, const ROWS: usize, const COLUMNS: usize>(
    args: &Args<V::Element>,
    [row, column, lane]: [usize; 3],
    width: impl Width,
) {
    let zero = V::splat(Default::default());
    let mut sums = [[[zero]; COLUMNS]; ROWS];
    let mut a = args.a.wrapping_add(row * args.a_strides[0] + lane);
    let mut b = args.b.wrapping_add(column * args.b_strides[1] + lane);
    for _ in 0..args.depth {
        let mut left = [zero; ROWS];
        for i in 0..ROWS {
            left[i] = width.load(a.add(i * args.a_strides[0]));
        }
        for j in 0..COLUMNS {
            let right = width.load(b.add(j * args.b_strides[1]));
            for i in 0..ROWS {
                sums[i][j][0] = left[i].mul_add(right, sums[i][j][0]);
            }
        }
        (a, b) = (a.wrapping_add(args.a_strides[1]), b.wrapping_add(args.b_strides[0]));
    }
    // Written out, since the compiler would keep a loop of these, and the sums in memory.
    args.output.finish(sums[0], [row, column, lane], width);
    if ROWS > 1 {
        args.output.finish(sums[1 % ROWS], [row + 1, column, lane], width);
    }
    if ROWS > 2 {
        args.output.finish(sums[2 % ROWS], [row + 2, column, lane], width);
    }
}
