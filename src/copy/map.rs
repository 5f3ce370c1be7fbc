//! Applies a contiguous conversion to strided tensors of any rank.

use super::{
    nest::{CopyLoop, for_each_pair},
    strided::copy,
};
use crate::{
    runtime::Isa,
    tensor::{
        blocks::{block_grid, region_of, shape_of},
        loops::coalesce,
        strided::Strided,
    },
};
use bytemuck::Pod;
use core::mem::MaybeUninit;

const BUFFER_ELEMENTS: usize = 2 << 10;
const MAX_BLOCK_COLUMNS: usize = 64;

/// Converts `from` into `to`, by calling `convert` on runs that are contiguous on both sides.
/// Where the tensors have none, blocks of them pass through the stack.
///
/// # Safety
/// As for [`copy`]. `convert` writes as many elements as it is given.
pub unsafe fn map<F: Pod, T: Pod, const R: usize>(
    isa: Isa,
    from: Strided<F, R>,
    to: Strided<T, R>,
    convert: impl Fn(*const F, *mut T, usize),
) {
    if to.is_empty() {
        return;
    }
    let mut nest = [CopyLoop::UNIT; R];
    let depth = coalesce(&mut nest, &to.shape, [&to.strides, &from.strides]);
    let [run, rows] = [0, 1].map(|index| *nest.get(index).unwrap_or(&CopyLoop::UNIT));
    let block_columns = run.len.min(MAX_BLOCK_COLUMNS);
    let mut source = MaybeUninit::<[F; BUFFER_ELEMENTS]>::uninit();
    let mut result = MaybeUninit::<[T; BUFFER_ELEMENTS]>::uninit();
    for_each_pair(&nest[depth.min(2)..depth], from.start, to.start, |from, to| {
        if run.strides == [1; 2] && (run.len >= isa.lanes() || rows.len == 1) {
            return for_each_pair(&[rows], from, to, |from, to| convert(from, to, run.len));
        }
        let from =
            Strided::new(from, [rows.len, run.len], [rows.source_stride(), run.source_stride()]);
        let to = Strided::new(to, from.shape, [rows.target_stride(), run.target_stride()]);
        for block in
            block_grid(&region_of(from.shape), [BUFFER_ELEMENTS / block_columns, block_columns])
        {
            let shape = shape_of(&block);
            let source = Strided::dense(source.as_mut_ptr().cast(), shape);
            let result = Strided::dense(result.as_mut_ptr().cast(), shape);
            // SAFETY: `block` is within both tensors, and each buffer holds a block.
            unsafe {
                copy(isa, from.part(&block), source);
                convert(source.start, result.start, shape[0] * shape[1]);
                copy(isa, result, to.part(&block));
            }
        }
    });
}
