//! Coalesces the axes that a normalization does not reduce.

use crate::tensor::{
    loops::{Loop, coalesce},
    strided::Strided,
};
use core::{array, cmp::Reverse};

/// Replaces the axes of `x` and `y` that are `free` by their coalesced loops. Returns every axis from
/// the outermost in: first those of length 1, then by the strides of `y`.
pub fn coalesce_free_axes([x, y]: &mut [Strided<f32, 4>; 2], free: [bool; 4]) -> [usize; 4] {
    let shape: [_; 4] = array::from_fn(|axis| if free[axis] { y.shape[axis] } else { 1 });
    let mut nest = [Loop { len: 1, strides: [1; 2] }; 4];
    coalesce(&mut nest, &shape, [&y.strides, &x.strides]);
    for (axis, Loop { len, strides }) in (0..4).rev().filter(|&axis| free[axis]).zip(nest) {
        (x.shape[axis], y.shape[axis]) = (len, len);
        [y.strides[axis], x.strides[axis]] = strides;
    }
    let mut order: [usize; 4] = array::from_fn(|axis| axis);
    order.sort_unstable_by_key(|&axis| (y.shape[axis] > 1, Reverse(y.strides[axis])));
    order
}
