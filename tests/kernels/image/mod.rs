//! The testers of the image families.

mod box3x3;
mod integral;

use crate::{
    span,
    support::{Buffer, Guard, Rng, Sample},
};
use rand::RngExt;

/// Rows of pixels. Half of all images are as bright as can be, where a narrow sum would overflow.
fn pixels([rows, stride, columns]: [usize; 3], guard: Guard, rng: &mut Rng) -> Buffer<u8> {
    let least = if rng.random() { 0 } else { 253 };
    Buffer::from_fn(span(rows, stride, columns), guard, |_| rng.random_range(least..=u8::MAX))
}

/// Rows that hold `value` of each row and column, with unwritten gaps.
fn expected<T: Sample>(
    [rows, stride, columns]: [usize; 3],
    mut value: impl FnMut(usize, usize) -> T,
) -> Vec<T> {
    let element =
        |at| if at % stride < columns { value(at / stride, at % stride) } else { T::UNWRITTEN };
    (0..span(rows, stride, columns)).map(element).collect()
}
