//! Copies between any two layouts of one shape.

use super::{
    nest::{MAX_RANK, Nest, UNIT_NEST, build_nest, for_each_pair},
    runs::copy_runs,
    transpose::transpose_nest,
};
use crate::{
    micro::{Family, transpose},
    runtime::Isa,
    tensor::{strided::Strided, untyped::Untyped},
};
use bytemuck::Pod;
use core::cmp::Reverse;

/// A shorter inner loop costs more than its moves.
const MIN_INNER_LEN: usize = 8;
/// A matrix of fewer elements does not repay a call of the transpose kernel.
const MIN_TRANSPOSED_ELEMENTS: usize = 10;

/// Copies `from` to `to`.
///
/// # Safety
/// The two have the same shape and do not overlap, `from` is readable, and `to` is writable. `T`
/// has 1, 2, 4 or 8 bytes, and is aligned to its size or to 4.
#[inline]
pub unsafe fn copy<T: Pod, const R: usize>(isa: Isa, from: Strided<T, R>, to: Strided<T, R>) {
    // SAFETY: `from` is readable, and `to` is writable and apart from it.
    unsafe { copy_untyped(isa, from.into(), to.into()) };
}

/// # Safety
/// As for [`copy`], and both have elements of one size.
#[inline]
pub unsafe fn copy_untyped<const R: usize>(isa: Isa, from: Untyped<R>, to: Untyped<R>) {
    const { assert!(R <= MAX_RANK) };
    if !to.is_empty() {
        let axes = [&to.shape[..], &from.strides, &to.strides];
        // SAFETY: `axes` describes `from` and `to`, which are valid and apart.
        unsafe { copy_any_rank(isa, to.element_bytes, axes, from.start, to.start) };
    }
}

/// # Safety
/// As for [`copy`], for a `shape` that is not empty.
unsafe fn copy_any_rank(
    isa: Isa,
    element_bytes: usize,
    [shape, source_strides, target_strides]: [&[usize]; 3],
    from: *mut u8,
    to: *mut u8,
) {
    let nest = &mut { UNIT_NEST };
    build_nest(nest, shape, source_strides, target_strides);
    // SAFETY: `nest` spans the two tensors, and each integer has `element_bytes`.
    unsafe {
        match element_bytes {
            _ if nest[0].source_stride() == 1 && nest[0].target_stride() == 1 => {
                copy_runs(isa, element_bytes, nest, from, to)
            }
            1 => copy_elements::<u8>(isa, nest, from, to),
            2 => copy_elements::<u16>(isa, nest, from.cast(), to.cast()),
            4 => copy_elements::<u32>(isa, nest, from.cast(), to.cast()),
            #[cfg(feature = "f64")]
            8 => copy_elements::<u64>(isa, nest, from.cast(), to.cast()),
            _ => unreachable!("no operator has elements of {element_bytes} bytes"),
        }
    }
}

/// # Safety
/// From `from` and `to`, `nest` spans readable and writable elements, which do not overlap.
unsafe fn copy_elements<T>(isa: Isa, nest: &mut Nest, from: *mut T, to: *mut T)
where
    transpose::Args<T>: Family,
{
    let columns = nest.iter().position(|each| each.source_stride() == 1 && each.len > 1);
    let is_matrix = |&columns: &usize| {
        nest[0].target_stride() == 1 && nest[0].len * nest[columns].len >= MIN_TRANSPOSED_ELEMENTS
    };
    if let Some(columns) = columns.filter(is_matrix) {
        (1..columns).rev().for_each(|index| nest.swap(index, index + 1));
        // SAFETY: the first loop is contiguous in `to`, and the second in `from`.
        return unsafe { transpose_nest(isa, nest, from, to) };
    }
    if nest[0].len < MIN_INNER_LEN {
        let sorted_count = if nest[1].len.max(nest[2].len) < MIN_INNER_LEN { 4 } else { 3 };
        nest[..sorted_count].sort_unstable_by_key(|each| Reverse(each.len));
    }
    let [columns, rows, ..] = *nest;
    for_each_pair(&nest[2..], from, to, |from, to| {
        for_each_pair(&[rows], from, to, |from, to| {
            // SAFETY: these are corresponding elements of `nest`.
            for_each_pair(&[columns], from, to, |from, to| unsafe { to.write(from.read()) });
        });
    });
}
