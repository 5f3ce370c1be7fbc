//! Copies between tensors that are contiguous along different axes.
//!
//! The kernel is slow on small matrices, and on thin ones with gaps between their short rows. Several
//! of those are joined into one dense matrix on the stack, on whichever side needs it.

use super::{
    nest::{CopyLoop, Nest, for_each_pair},
    runs::copy_runs,
};
use crate::{
    kernels::layout::transpose::BLOCK,
    micro::{Family, Kernel, transpose::Args},
    runtime::{Isa, scratch::Stack},
    tensor::{
        blocks::{block_grid, even_block_size},
        untyped::Untyped,
    },
};
use core::array;

const BUFFER_BYTES: usize = 8 << 10;
/// A smaller matrix does not repay a call of its own.
const MIN_MATRIX_BYTES: usize = 1 << 10;
/// A copy of up to this many elements does not repay joining.
const MAX_UNJOINED_ELEMENTS: usize = 128;

/// Writes the dense transpose of a small matrix of floats. Coalescing and the choice of a method are
/// left out, since they cost as much as a tiny GEMM.
///
/// # Safety
/// `from` is readable and has contiguous rows, and `to` has room for it, apart from it.
#[inline]
pub unsafe fn transpose_small(isa: Isa, from: Untyped<2>, to: *mut u8) {
    let ([rows, columns], input_stride) = (from.shape, from.strides[0]);
    macro_rules! call {
        ($bits:ty) => {{
            let (input, output) = (from.start.cast_const().cast::<$bits>(), to.cast());
            let args = Args { rows, columns, input, input_stride, output, output_stride: rows };
            // SAFETY: `from` and `to` are valid, and `$bits` has the element's size.
            unsafe { Kernel::best(isa).call(&args) }
        }};
    }
    match from.element_bytes {
        4 => call!(u32),
        #[cfg(feature = "f64")]
        8 => call!(u64),
        size => unreachable!("no plain float has {size} bytes"),
    }
}

/// # Safety
/// From `from` and `to`, `nest` spans readable and writable elements, which do not overlap. Its first
/// loop is contiguous in `to`, and its second in `from`.
pub(super) unsafe fn transpose_nest<T>(isa: Isa, nest: &Nest, from: *mut T, to: *mut T)
where
    Args<T>: Family,
{
    let ([rows, columns, planes, ..], element_bytes) = (*nest, size_of::<T>());
    let kernel = Kernel::best(isa);
    let transpose = |[rows, columns]: [CopyLoop; 2], input: *mut T, output| {
        let (input_stride, output_stride) = (rows.source_stride(), columns.target_stride());
        let (rows, columns) = (rows.len, columns.len);
        // SAFETY: every matrix is a part of `nest`, or of a buffer.
        unsafe { kernel.call(&Args { rows, columns, input, input_stride, output, output_stride }) };
    };
    // The planes extend the axis that they lie next to in memory, or else the shorter.
    let extends_rows = planes.target_stride() < columns.target_stride()
        || (planes.source_stride() >= rows.source_stride() && rows.len < columns.len);
    let has_short_writes = extends_rows
        && rows.len * element_bytes < 4 * isa.lanes().max(8)
        && columns.target_stride() > rows.len;
    let is_small = rows.len * columns.len * element_bytes < MIN_MATRIX_BYTES || has_short_writes;
    // A run of three moves no faster than its elements.
    let is_gapped = |len, stride| len > 3 && has_gaps(len, stride, element_bytes);
    let is_slow = (is_small && planes.len > 1)
        || is_gapped(columns.len, rows.source_stride())
        || is_gapped(rows.len, columns.target_stride());
    if !is_slow || isa.lanes() == 1 || rows.len * columns.len * planes.len <= MAX_UNJOINED_ELEMENTS
    {
        return for_each_pair(&nest[2..], from, to, |from, to| {
            transpose([rows, columns], from, to)
        });
    }
    for_each_pair(&nest[3..], from, to, |from, to| {
        let transpose =
            &|loops, from: *mut u8, to: *mut u8| transpose(loops, from.cast(), to.cast());
        let joiner = Joiner { isa, element_bytes, extended: usize::from(!extends_rows), transpose };
        // SAFETY: these are the first three loops of `nest`.
        unsafe { joiner.copy([rows, columns, planes], from.cast(), to.cast()) };
    });
}

/// Whether rows are too short for the kernel to take alone, and are not contiguous with the next.
fn has_gaps(len: usize, stride: usize, element_bytes: usize) -> bool {
    len * element_bytes < BLOCK && stride > len
}

struct Joiner<'a> {
    isa: Isa,
    element_bytes: usize,
    /// Whether planes are laid along the rows, 0, or the columns, 1.
    extended: usize,
    transpose: &'a dyn Fn([CopyLoop; 2], *mut u8, *mut u8),
}

impl Joiner<'_> {
    /// # Safety
    /// As for [`transpose_nest`], with `loops` over rows, columns and planes.
    unsafe fn copy(&self, loops: [CopyLoop; 3], from: *mut u8, to: *mut u8) {
        let (long, other) = (self.extended, 1 - self.extended);
        let (lens, capacity) = (loops.map(|each| each.len), BUFFER_BYTES / self.element_bytes);
        let mut shape = [0; 3];
        shape[other] = even_block_size(lens[other], (capacity / (lens[long] * lens[2])).max(64));
        shape[long] = even_block_size(lens[long], capacity / shape[other]);
        shape[2] = even_block_size(lens[2], capacity / (shape[0] * shape[1]));
        // The blocks go in the destination's order, so that its lines are written together.
        let order = if long == 0 { [1, 2, 0] } else { [2, 1, 0] };
        for block in block_grid(&order.map(|i| 0..lens[i]), order.map(|i| shape[i])) {
            let (mut part, mut offsets) = (loops, [0; 2]);
            for (i, range) in order.into_iter().zip(block) {
                (part[i].len, offsets) = (range.len(), loops[i].advance(offsets, range.start));
            }
            let [target, source] = offsets.map(|offset| offset * self.element_bytes);
            // SAFETY: `part` is a block of `loops`, of at most `capacity` elements.
            unsafe { self.copy_block(part, from.add(source), to.add(target)) };
        }
    }

    /// # Safety
    /// As for [`copy`](Self::copy), and the elements fit a buffer.
    unsafe fn copy_block(
        &self,
        loops @ [rows, columns, planes]: [CopyLoop; 3],
        from: *mut u8,
        to: *mut u8,
    ) {
        let Self { isa, element_bytes, extended, .. } = *self;
        let (joined, mut lens) = (loops[extended], [rows.len, columns.len]);
        lens[extended] *= planes.len;
        let is_split = |plane_stride: usize, stride: usize| {
            planes.len > 1 && plane_stride != joined.len * stride
        };
        let stages_source = is_split(planes.source_stride(), joined.source_stride())
            || has_gaps(lens[1], rows.source_stride(), element_bytes);
        let stages_target = is_split(planes.target_stride(), joined.target_stride())
            || has_gaps(lens[0], columns.target_stride(), element_bytes);

        // The strides of the three loops in the two dense buffers.
        let dense = [CopyLoop::new(lens[0], lens[1], 1), CopyLoop::new(lens[1], 1, lens[0])];
        let plane = CopyLoop { strides: dense[extended].advance([0; 2], joined.len), ..planes };
        let staged = [dense[0], dense[1], plane];
        // The contiguous loop of one side, and then the others as the buffer has them.
        let get_nest = |run: usize,
                        sources: &[CopyLoop; 3],
                        targets: &[CopyLoop; 3],
                        is_source: bool|
         -> Nest {
            let order = if run == extended { [run, 2, 1 - run] } else { [run, 1 - run, 2] };
            let side = usize::from(is_source);
            array::from_fn(|depth| match order.get(depth) {
                Some(&i) => {
                    CopyLoop::new(loops[i].len, sources[i].strides[side], targets[i].strides[side])
                }
                None => CopyLoop::UNIT,
            })
        };

        let mut buffers = const { [Stack::<BUFFER_BYTES>::new(), Stack::new()] };
        let (source, row_stride) = match stages_source {
            true => (buffers[0].start(), lens[1]),
            false => (from, rows.source_stride()),
        };
        let (target, column_stride) = match stages_target {
            true => (buffers[1].start(), lens[0]),
            false => (to, columns.target_stride()),
        };
        if stages_source {
            // SAFETY: the columns of `from` are contiguous, and `source` holds the block.
            unsafe {
                copy_runs(isa, element_bytes, &mut get_nest(1, &loops, &staged, true), from, source)
            };
        }
        let matrix =
            [CopyLoop::new(lens[0], row_stride, 1), CopyLoop::new(lens[1], 1, column_stride)];
        (self.transpose)(matrix, source, target);
        if stages_target {
            // SAFETY: the rows of `to` are contiguous, and `target` holds the block.
            unsafe {
                copy_runs(isa, element_bytes, &mut get_nest(0, &staged, &loops, false), target, to)
            };
        }
    }
}
