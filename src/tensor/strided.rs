//! Shapes and strides: the arithmetic under the views, checked once.

use crate::runtime::{Result, error::refuse};
use core::ops::Range;

const MAX_LEN: usize = isize::MAX as usize;

/// The number of elements in `shape`. Even in an empty shape the other axes' product must fit, so
/// that no partial product overflows.
#[inline]
pub fn checked_len(argument: &'static str, shape: &[usize]) -> Result<usize> {
    match shape.iter().try_fold(1_usize, |len, &size| len.checked_mul(size.max(1))) {
        Some(..=MAX_LEN) => Ok(shape.iter().product()),
        _ => refuse!(TooLarge, argument, "the size of shape {shape:?} overflows"),
    }
}

/// A pointer with a shape and strides. It claims nothing about the memory: a view does that.
///
/// An axis that is never stepped along has stride 1, so it passes for contiguous, and no stride
/// times its axis's length overflows.
#[derive(Debug)]
pub struct Strided<T, const R: usize> {
    pub start: *mut T,
    pub shape: [usize; R],
    pub strides: [usize; R],
}

impl<T, const R: usize> Clone for Strided<T, R> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T, const R: usize> Copy for Strided<T, R> {}

impl<T, const R: usize> Strided<T, R> {
    #[inline]
    pub fn new(start: *mut T, shape: [usize; R], mut strides: [usize; R]) -> Self {
        let empty = shape.contains(&0);
        for axis in 0..R {
            if empty || shape[axis] == 1 {
                strides[axis] = 1;
            }
        }
        Self { start, shape, strides }
    }

    /// Row-major. The size of `shape` must not overflow.
    #[inline]
    pub fn dense(start: *mut T, shape: [usize; R]) -> Self {
        let mut strides = [1; R];
        for axis in (1..R).rev() {
            strides[axis - 1] = strides[axis] * shape[axis];
        }
        Self::new(start, shape, strides)
    }

    /// Row-major over all of a slice of `len`.
    #[inline]
    pub fn over_all(start: *mut T, len: usize, shape: [usize; R]) -> Result<Self> {
        let needed = checked_len("shape", &shape)?;
        if needed != len {
            refuse!(
                Invalid,
                "data",
                "shape {shape:?} needs {needed} elements, but the slice has {len}"
            );
        }
        Ok(Self::dense(start, shape))
    }

    /// Within a slice of `len`.
    #[inline]
    pub fn within(
        start: *mut T,
        len: usize,
        shape: [usize; R],
        strides: [usize; R],
    ) -> Result<Self> {
        if checked_len("shape", &shape)? > 0 {
            let reach = |end: usize, axis: usize| {
                (shape[axis] - 1).checked_mul(strides[axis])?.checked_add(end)
            };
            let Some(needed @ ..=MAX_LEN) = (0..R).try_fold(1, reach) else {
                refuse!(TooLarge, "strides", "{strides:?} overflow with shape {shape:?}");
            };
            if needed > len {
                refuse!(
                    Invalid,
                    "data",
                    "shape {shape:?} with strides {strides:?} needs {needed} elements, but the slice has {len}"
                );
            }
        }
        Ok(Self::new(start, shape, strides))
    }

    /// Checks that each axis steps over all that the axes with smaller strides reach.
    pub fn check_no_overlap(&self) -> Result<()> {
        let Self { shape, strides, .. } = self;
        let mut axes: [usize; R] = core::array::from_fn(|axis| axis);
        axes.sort_unstable_by_key(|&axis| strides[axis]);
        let mut reach = 1;
        for axis in axes.into_iter().filter(|&axis| shape[axis] > 1 && !self.is_empty()) {
            if strides[axis] < reach {
                refuse!(
                    Invalid,
                    "strides",
                    "{strides:?} make an output of shape {shape:?} overlap itself"
                );
            }
            reach += (shape[axis] - 1) * strides[axis];
        }
        Ok(())
    }

    #[inline]
    pub fn check_shape(&self, argument: &'static str, expected: [usize; R]) -> Result<()> {
        // Axis by axis: a wide compare would wait for the narrow stores that made the view.
        if (0..R).any(|axis| self.shape[axis] != expected[axis]) {
            return wrong_shape(argument, expected, self.shape);
        }
        Ok(())
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.shape.contains(&0)
    }

    #[inline]
    pub fn cast<U>(self) -> Strided<U, R> {
        Strided { start: self.start.cast(), shape: self.shape, strides: self.strides }
    }

    /// The address of an element.
    #[inline]
    pub fn at(&self, position: [usize; R]) -> *mut T {
        self.start.wrapping_add((0..R).map(|axis| position[axis] * self.strides[axis]).sum())
    }

    /// A part of an axis. `range` must lie within it.
    #[inline]
    pub fn narrow(mut self, axis: usize, range: Range<usize>) -> Self {
        self.shape[axis] = range.len();
        Self::new(
            self.start.wrapping_add(range.start * self.strides[axis]),
            self.shape,
            self.strides,
        )
    }

    /// A part of every axis. Each range must lie within its axis.
    #[inline]
    pub fn part(self, span: &[Range<usize>; R]) -> Self {
        let corner = span.each_ref().map(|range| range.start);
        Self::new(self.at(corner), span.each_ref().map(Range::len), self.strides)
    }

    /// The same elements, after leading axes of length 1. `S` is at least `R`.
    #[cfg_attr(not(unoptimized), inline(always))]
    pub fn pad_to_rank<const S: usize>(self) -> Strided<T, S> {
        let (mut shape, mut strides) = ([1; S], [1; S]);
        for axis in 0..R {
            (shape[S - R + axis], strides[S - R + axis]) = (self.shape[axis], self.strides[axis]);
        }
        Strided { start: self.start, shape, strides }
    }

    /// The size of the elements, for estimates.
    pub fn bytes(&self) -> f32 {
        self.shape.iter().fold(size_of::<T>() as f32, |bytes, &len| bytes * len as f32)
    }

    pub fn checked_narrow(
        self,
        argument: &'static str,
        axis: usize,
        range: Range<usize>,
    ) -> Result<Self> {
        let Some(&size) = self.shape.get(axis) else {
            refuse!(Invalid, "axis", "expected an axis below {R}, found {axis}");
        };
        if range.start > range.end || range.end > size {
            refuse!(Invalid, argument, "{range:?} is not within axis {axis}, of length {size}");
        }
        Ok(self.narrow(axis, range))
    }

    /// `axes` must be a permutation.
    #[inline]
    pub fn permute(self, axes: [usize; R]) -> Self {
        let (shape, strides) =
            (axes.map(|axis| self.shape[axis]), axes.map(|axis| self.strides[axis]));
        Self { shape, strides, ..self }
    }

    pub fn checked_permute(self, axes: [usize; R]) -> Result<Self> {
        if !(0..R).all(|axis| axes.contains(&axis)) {
            refuse!(Invalid, "axes", "expected each axis below {R} once, found {axes:?}");
        }
        Ok(self.permute(axes))
    }

    /// The same elements, in row-major order, with another shape.
    pub fn reshape<const S: usize>(self, shape: [usize; S]) -> Result<Strided<T, S>> {
        let (old_shape, old_strides) = (self.shape, self.strides);
        if checked_len("shape", &shape)? != old_shape.iter().product() {
            refuse!(Invalid, "shape", "{shape:?} does not have the size of {old_shape:?}");
        }
        let mut strides = [1; S];
        let mut old_axes = (0..R).rev().filter(|&axis| old_shape[axis] > 1);
        // The evenly spaced elements that no new axis has taken yet.
        let (mut left, mut stride) = (1, 1);
        for axis in (0..S).rev().filter(|_| !self.is_empty()) {
            while left % shape[axis] != 0 {
                match old_axes.next() {
                    Some(old) if left == 1 => (left, stride) = (old_shape[old], old_strides[old]),
                    Some(old) if old_strides[old] == left * stride => left *= old_shape[old],
                    _ => refuse!(
                        Invalid,
                        "shape",
                        "{shape:?} needs a copy of shape {old_shape:?} with strides {old_strides:?}"
                    ),
                }
            }
            strides[axis] = stride;
            (left, stride) = (left / shape[axis], stride * shape[axis]);
        }
        Ok(Strided::new(self.start, shape, strides))
    }
}

impl<T> Strided<T, 3> {
    /// One item of a batch.
    #[inline]
    pub fn matrix(self, item: usize) -> Strided<T, 2> {
        let ([_, rows, columns], [_, down, across]) = (self.shape, self.strides);
        Strided { start: self.at([item, 0, 0]), shape: [rows, columns], strides: [down, across] }
    }
}

impl<T> Strided<T, 2> {
    #[inline]
    pub fn transpose(self) -> Self {
        self.permute([1, 0])
    }
}

#[cold]
pub fn wrong_shape<T, const R: usize>(
    argument: &'static str,
    expected: [usize; R],
    found: [usize; R],
) -> Result<T> {
    refuse!(Invalid, argument, "expected shape {expected:?}, found {found:?}")
}
