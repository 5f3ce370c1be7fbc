//! The argument checks that the operators on the matmul core share.

use crate::{
    runtime::{Error, ErrorKind, Result, error::refuse},
    tensor::strided::{Strided, checked_len, wrong_shape},
};
use core::fmt::Debug;

/// A tensor of rank 3 or less as `[batch, rows, columns]`.
#[cfg_attr(not(unoptimized), inline(always))]
pub fn to_batch<T, const R: usize>(tensor: Strided<T, R>) -> Strided<T, 3> {
    tensor.pad_to_rank()
}

/// Checks that `tensor` is `batch` matrices of `shape`, or one that they share.
#[cfg_attr(not(unoptimized), inline(always))]
pub fn check_matrices<T>(
    argument: &'static str,
    mut tensor: Strided<T, 3>,
    batch: usize,
    shape: [usize; 2],
) -> Result<Strided<T, 3>> {
    let [items, rows, columns] = tensor.shape;
    if rows != shape[0] || columns != shape[1] {
        return wrong_shape(argument, shape, [rows, columns]);
    }
    if items == 1 {
        (tensor.shape[0], tensor.strides[0]) = (batch, 0);
    } else if items != batch {
        return Err(report_wrong_batch(argument, items, batch));
    }
    Ok(tensor)
}

/// [`check_matrices`] for a tensor whose rows or columns may also have a length of 1, and repeat.
#[cfg_attr(not(unoptimized), inline(always))]
pub fn broadcast_matrices<T>(
    argument: &'static str,
    mut tensor: Strided<T, 3>,
    batch: usize,
    shape: [usize; 2],
) -> Result<Strided<T, 3>> {
    let found = [tensor.shape[1], tensor.shape[2]];
    for axis in 0..2 {
        if found[axis] != shape[axis] {
            if found[axis] != 1 {
                return wrong_shape(argument, shape, found);
            }
            (tensor.shape[axis + 1], tensor.strides[axis + 1]) = (shape[axis], 0);
        }
    }
    check_matrices(argument, tensor, batch, shape)
}

#[cold]
fn report_wrong_batch(argument: &'static str, found: usize, batch: usize) -> Error {
    let problem = format_args!("expected a batch of 1, or of {batch} like `y`; found {found}");
    Error::new(ErrorKind::Invalid, argument, problem)
}

pub fn check_sizes([m, n, k]: [usize; 3]) -> Result<()> {
    let matrices = [("a", [m, k]), ("b", [k, n]), ("y", [m, n])];
    matrices.iter().try_for_each(|(argument, shape)| checked_len(argument, shape).map(drop))
}

#[cfg_attr(not(unoptimized), inline(always))]
pub fn check_clamp<T: PartialOrd + Copy + Debug>([low, high]: [T; 2]) -> Result<()> {
    if !(low..=high).contains(&low) {
        refuse!(Invalid, "clamp", "expected low ≤ high, found {low:?} and {high:?}");
    }
    Ok(())
}

/// Returns `values`, if there are `expected` of them.
#[inline]
pub fn check_len<'a, T>(
    argument: &'static str,
    values: &'a [T],
    expected: usize,
) -> Result<&'a [T]> {
    let found = values.len();
    if found != expected {
        refuse!(Invalid, argument, "expected {expected} values, found {found}");
    }
    Ok(values)
}
