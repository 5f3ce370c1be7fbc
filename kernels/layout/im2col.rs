//! Copies a line of sliding windows, with padding where they leave the input.
//!
//! The windows that lie wholly inside are one grid of equal runs. Each of the others is a fill, a
//! copy and a fill.

use super::runs::Runs;
use crate::kernels::simd::{F32Ops, FloatOps, Simd};
use bytemuck::Pod;
use core::ops::Range;

/// The arguments of an im2col kernel, for elements of `u8`, `u16` or `u32`. Steps and strides count
/// elements.
///
/// The kernel writes `windows` windows, each of `rows` runs of `run` elements. Element `j` of each
/// run of window `w` comes from column `first_column + w·window_step + j·column_step`. It is `pad`
/// where that column is outside `0..width`, and in the rows outside `real_rows`.
///
/// In NHWC a run is a window's row, all its channels included. In NCHW the "windows" are the
/// kernel's columns, and a run is an output row.
///
/// # Safety
///
/// - `column_step` is at least 1, `real_rows` lies within `0..rows`, and no column overflows
///   `isize`.
/// - In each real row, the elements that are copied are readable, and so are those between the
///   first and the last of a run.
/// - Each run of the output is writable, and overlaps neither another nor the input.
#[derive(Clone, Debug, Default)]
pub struct Args<T> {
    /// The number of windows.
    pub windows: usize,
    /// The number of runs in a window.
    pub rows: usize,
    /// The number of elements in a run.
    pub run: usize,
    /// The rows that are not padding.
    pub real_rows: Range<usize>,
    /// Column 0 of the first real row.
    pub input: *const T,
    /// The distance between real rows.
    pub input_row_stride: usize,
    /// The number of columns that are not padding.
    pub width: usize,
    /// The column where the first window starts.
    pub first_column: isize,
    /// The columns from one window's start to the next's.
    pub window_step: usize,
    /// The columns from one element of a run to the next.
    pub column_step: usize,
    /// The value of the padding.
    pub pad: T,
    /// The first run of the first window.
    pub output: *mut T,
    /// The distance between windows of `output`.
    pub output_window_stride: usize,
    /// The distance between the runs of a window of `output`.
    pub output_row_stride: usize,
}

#[cfg_attr(not(unoptimized), inline(always))]
pub unsafe fn run<S: Simd, T: Pod>(_: S, args: &Args<T>) {
    let Args { windows, rows, run, ref real_rows, .. } = *args;
    if windows == 0 || run == 0 {
        return;
    }
    let mut pattern = [0_u32];
    bytemuck::cast_slice_mut(&mut pattern).fill(args.pad);
    let [pattern] = pattern;

    args.runs(0..windows, 0..real_rows.start, 0..run).fill::<S>(pattern);
    let mut window = 0;
    while window < windows && !real_rows.is_empty() {
        let column = args.first_column + (window * args.window_step) as isize;
        let real = args.real_elements(column);
        let count =
            if real.len() == run { args.windows_inside(column, windows - window) } else { 1 };
        let group = window..window + count;
        if !real.is_empty() {
            let from =
                args.input.wrapping_offset(column + (real.start * args.column_step) as isize);
            copy::<S, T>(args, from, args.runs(group.clone(), real_rows.clone(), real.clone()));
        }
        args.runs(group.clone(), real_rows.clone(), 0..real.start).fill::<S>(pattern);
        args.runs(group, real_rows.clone(), real.end..run).fill::<S>(pattern);
        window += count;
    }
    args.runs(0..windows, real_rows.end..rows, 0..run).fill::<S>(pattern);
}

impl<T> Args<T> {
    /// The elements of a run from `column` that are not padding.
    #[cfg_attr(not(unoptimized), inline(always))]
    fn real_elements(&self, column: isize) -> Range<usize> {
        let elements_before = |edge: usize| {
            let columns = if column < edge as isize { (edge as isize).abs_diff(column) } else { 0 };
            let elements = match self.column_step {
                1 => columns,
                step => columns.div_ceil(step),
            };
            elements.min(self.run)
        };
        elements_before(0)..elements_before(self.width)
    }

    /// How many of `left` windows have no padding, when the one at `column` has none.
    #[cfg_attr(not(unoptimized), inline(always))]
    fn windows_inside(&self, column: isize, left: usize) -> usize {
        let slack = self.width - 1 - (column as usize + (self.run - 1) * self.column_step);
        if (left - 1) * self.window_step <= slack { left } else { slack / self.window_step + 1 }
    }

    #[cfg_attr(not(unoptimized), inline(always))]
    fn runs(&self, windows: Range<usize>, rows: Range<usize>, elements: Range<usize>) -> Runs {
        let strides = [self.output_window_stride, self.output_row_stride];
        let to = self.output.wrapping_add(windows.start * strides[0] + elements.start);
        Runs {
            to: to.wrapping_add(rows.start.wrapping_mul(strides[1])).cast(),
            bytes: elements.len() * size_of::<T>(),
            counts: [windows.len(), rows.len()],
            strides: in_bytes::<T>(strides),
        }
    }
}

/// The stride of an axis of one may be anything, so this wraps.
#[cfg_attr(not(unoptimized), inline(always))]
fn in_bytes<T>([outer, inner]: [usize; 2]) -> [usize; 2] {
    [outer.wrapping_mul(size_of::<T>()), inner.wrapping_mul(size_of::<T>())]
}

#[cfg_attr(not(unoptimized), inline(always))]
unsafe fn copy<S: Simd, T: Pod>(args: &Args<T>, from: *const T, mut runs: Runs) {
    if args.column_step > 1 {
        return copy_strided::<S, T>(args, from, runs);
    }
    // Rows that follow each other on both sides are one run. What it carries into the padding
    // between them is overwritten by the fills.
    if args.width == args.run
        && args.input_row_stride == args.run
        && args.output_row_stride == args.run
    {
        runs.bytes += (runs.counts[1] - 1) * runs.strides[1];
        runs.counts[1] = 1;
    }
    runs.copy::<S>(from.cast(), in_bytes::<T>([args.window_step, args.input_row_stride]));
}

#[cfg_attr(not(unoptimized), inline(always))]
unsafe fn copy_strided<S: Simd, T: Pod>(args: &Args<T>, from: *const T, runs: Runs) {
    let count = runs.bytes / size_of::<T>();
    for window in 0..runs.counts[0] {
        for row in 0..runs.counts[1] {
            let from = from.add(window * args.window_step + row * args.input_row_stride);
            let to = runs.to.add(window * runs.strides[0] + row * runs.strides[1]).cast::<T>();
            match args.column_step {
                2 if size_of::<T>() == 4 && count >= S::LANES => {
                    let mut next = 0;
                    while next < count {
                        let at = next.min(count - S::LANES);
                        S::F32::load_even(from.add(2 * at).cast()).store(to.add(at).cast());
                        next += S::LANES;
                    }
                }
                step => (0..count).for_each(|i| to.add(i).write(from.add(i * step).read())),
            }
        }
    }
}
