//! The loop nest of a copy.

use crate::tensor::loops::{Loop, coalesce, for_each_offset};

/// Its operands are the destination, which orders the nest, and the source.
pub type CopyLoop = Loop<2>;
/// Innermost first, and padded with units.
pub type Nest = [CopyLoop; MAX_RANK];

pub const MAX_RANK: usize = 5;

impl CopyLoop {
    #[inline]
    pub fn new(len: usize, source_stride: usize, target_stride: usize) -> Self {
        Self { len, strides: [target_stride, source_stride] }
    }

    #[inline]
    pub fn source_stride(&self) -> usize {
        self.strides[1]
    }

    #[inline]
    pub fn target_stride(&self) -> usize {
        self.strides[0]
    }
}

pub const UNIT_NEST: Nest = [Loop::UNIT; MAX_RANK];

/// Coalesces a `shape` of at most [`MAX_RANK`] axes into `nest`, which is all units.
pub fn build_nest(
    nest: &mut Nest,
    shape: &[usize],
    source_strides: &[usize],
    target_strides: &[usize],
) {
    coalesce(nest, shape, [target_strides, source_strides]);
}

/// Calls `visit` with the source and the destination at each iteration of `loops`.
#[inline]
pub fn for_each_pair<F, T>(
    loops: &[CopyLoop],
    from: *mut F,
    to: *mut T,
    mut visit: impl FnMut(*mut F, *mut T),
) {
    for_each_offset(loops, |[target, source]| {
        visit(from.wrapping_add(source), to.wrapping_add(target))
    });
}
