//! Matrix products as dot products, with the depth in the lanes.
//!
//! When both operands are contiguous along the depth this needs no packing, and when the result
//! has few columns it wastes no lanes. It pays with a sum across the lanes for each result.

use super::output::Output;
use crate::kernels::simd::{
    FloatOps, MAX_LANES, Simd, Sum,
    width::{First, Whole, Width},
};
use core::ops::Range;

/// The arguments of a dot kernel, which computes `a·b` into [`Output`]. Strides count elements.
///
/// # Safety
///
/// - `depth` adjacent elements are readable at each row of `a` and each column of `b`.
/// - The contract of [`Output`] holds.
#[derive(Clone, Copy, Debug, Default)]
pub struct Args<T: Sum = f32> {
    /// The rows of `a` and of the result.
    pub rows: usize,
    /// The columns of `b` and of the result.
    pub columns: usize,
    /// The length of each dot product.
    pub depth: usize,
    /// The left matrix, row-major.
    pub a: *const T,
    /// The distance between rows of `a`.
    pub a_row_stride: usize,
    /// The right matrix, column-major.
    pub b: *const T,
    /// The distance between columns of `b`.
    pub b_column_stride: usize,
    /// Where the result goes.
    pub output: Output<T>,
}

impl Args<f64> {
    /// The same addresses and sizes, for elements of `T`.
    #[cfg_attr(not(unoptimized), inline(always))]
    pub(crate) fn cast<T: Sum>(&self) -> Args<T> {
        let Self { rows, columns, depth, a_row_stride, b_column_stride, .. } = *self;
        let (a, b, output) = (self.a.cast(), self.b.cast(), self.output.cast());
        Args { rows, columns, depth, a, a_row_stride, b, b_column_stride, output }
    }
}

/// The shape of a dot kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Tile {
    /// The rows of the register tile.
    pub rows: usize,
    /// The columns of the register tile.
    pub columns: usize,
}

const COLUMNS: usize = 4;

/// The blocks of columns to take in turn, so that `b` comes from memory once.
#[cfg_attr(not(unoptimized), inline(always))]
pub fn column_blocks<S: Simd, T: Sum>(
    args: &Args<T>,
    tile_rows: usize,
) -> impl Iterator<Item = Range<usize>> + use<S, T> {
    // The elements of `b` that stay in the L1 cache while every strip of `a` passes.
    let (columns, cached) = (args.columns, S::PROFILE.l1_bytes / 2 / size_of::<f32>());
    let once = args.rows <= tile_rows || columns.saturating_mul(args.depth) <= cached;
    let width =
        if once { columns.max(1) } else { (cached / args.depth / COLUMNS).max(1) * COLUMNS };
    (0..columns).step_by(width).map(move |first| first..columns.min(first + width))
}

/// `rows` is a multiple of `ROWS` long.
#[cfg_attr(not(unoptimized), inline(always))]
pub unsafe fn strips<V: FloatOps, const ROWS: usize>(
    args: &Args<V::Element>,
    rows: Range<usize>,
    columns: Range<usize>,
) {
    let mut row = rows.start;
    while row < rows.end {
        let mut column = columns.start;
        while column < columns.end {
            tile::<V, ROWS>(args, row, column, COLUMNS.min(columns.end - column));
            column += COLUMNS;
        }
        row += ROWS;
    }
}

#[cfg_attr(not(unoptimized), inline(always))]
unsafe fn tile<V: FloatOps, const ROWS: usize>(
    args: &Args<V::Element>,
    row: usize,
    column: usize,
    count: usize,
) {
    let (mut a, mut b) = ([args.a; ROWS], [args.b; COLUMNS]);
    for i in 0..ROWS {
        a[i] = args.a.wrapping_add((row + i) * args.a_row_stride);
    }
    // Past the edge the last column is computed again, and not stored.
    for j in 0..COLUMNS {
        b[j] = args.b.wrapping_add((column + j.min(count - 1)) * args.b_column_stride);
    }

    let mut sums = [[V::splat(Default::default()); COLUMNS]; ROWS];
    let mut at = 0;
    while at + V::LANES <= args.depth {
        step(&mut sums, a, b, at, Whole);
        at += V::LANES;
    }
    if at < args.depth {
        step(&mut sums, a, b, at, First(args.depth - at));
    }

    let mut totals = [[V::Element::default(); MAX_LANES]; ROWS];
    for i in 0..ROWS {
        let [w, x, y, z] = sums[i];
        w.store_sums(x, y, z, totals[i].as_mut_ptr());
    }
    for part in 0..COLUMNS.div_ceil(V::LANES) {
        let first = part * V::LANES;
        if first < count {
            let mut tile = [[V::splat(Default::default())]; ROWS];
            for i in 0..ROWS {
                tile[i][0] = V::from_slice(&totals[i][first..]);
            }
            args.output.finish(tile, [0, row, column + first], First(V::LANES.min(count - first)));
        }
    }
}

#[cfg_attr(not(unoptimized), inline(always))]
unsafe fn step<V: FloatOps, const ROWS: usize>(
    sums: &mut [[V; COLUMNS]; ROWS],
    a: [*const V::Element; ROWS],
    b: [*const V::Element; COLUMNS],
    at: usize,
    width: impl Width,
) {
    let mut rows = [V::splat(Default::default()); ROWS];
    for i in 0..ROWS {
        rows[i] = width.load(a[i].add(at));
    }
    for j in 0..COLUMNS {
        let column = width.load(b[j].add(at));
        for i in 0..ROWS {
            sums[i][j] = rows[i].mul_add(column, sums[i][j]);
        }
    }
}
