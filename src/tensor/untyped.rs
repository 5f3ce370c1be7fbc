//! Tensors whose element type is erased, so that one compiled driver serves every type.

use super::strided::Strided;
use core::ops::Range;

/// A [`Strided`] that knows only the size of its elements. Strides count elements.
#[derive(Clone, Copy, Debug)]
pub struct Untyped<const R: usize> {
    pub start: *mut u8,
    pub shape: [usize; R],
    pub strides: [usize; R],
    pub element_bytes: usize,
}

impl<T, const R: usize> From<Strided<T, R>> for Untyped<R> {
    #[cfg_attr(not(unoptimized), inline(always))]
    fn from(Strided { start, shape, strides }: Strided<T, R>) -> Self {
        Self { start: start.cast(), shape, strides, element_bytes: size_of::<T>() }
    }
}

impl<const R: usize> Untyped<R> {
    /// Row-major. The size of `shape` must not overflow.
    #[inline]
    pub fn dense(start: *mut u8, shape: [usize; R], element_bytes: usize) -> Self {
        Self { element_bytes, ..Strided::dense(start, shape).into() }
    }

    #[cfg_attr(not(unoptimized), inline(always))]
    pub fn typed<T>(self) -> Strided<T, R> {
        debug_assert_eq!(size_of::<T>(), self.element_bytes);
        Strided { start: self.start.cast(), shape: self.shape, strides: self.strides }
    }

    #[cfg_attr(not(unoptimized), inline(always))]
    pub fn is_empty(&self) -> bool {
        self.shape.contains(&0)
    }

    /// Whether the last axis is contiguous.
    #[cfg_attr(not(unoptimized), inline(always))]
    pub fn has_contiguous_rows(&self) -> bool {
        self.strides[R - 1] == 1
    }

    /// The address of the element at `index`.
    #[cfg_attr(not(unoptimized), inline(always))]
    pub fn at(&self, index: [usize; R]) -> *mut u8 {
        let offset: usize = (0..R).map(|axis| index[axis] * self.strides[axis]).sum();
        self.start.wrapping_add(offset * self.element_bytes)
    }

    /// Each range of `region` must lie within its axis.
    #[inline]
    pub fn part(self, region: &[Range<usize>; R]) -> Self {
        self.map(|tensor| tensor.part(region))
    }

    /// Applies a view operation. `select` sees elements of one byte, and must not dereference them.
    #[cfg_attr(not(unoptimized), inline(always))]
    pub fn map<const S: usize>(
        self,
        select: impl FnOnce(Strided<u8, R>) -> Strided<u8, S>,
    ) -> Untyped<S> {
        self.rescale(select(self.as_indices()))
    }

    /// [`map`](Self::map) for an operation that the strides may not allow.
    #[cfg_attr(not(unoptimized), inline(always))]
    pub fn try_map<const S: usize>(
        self,
        select: impl FnOnce(Strided<u8, R>) -> Option<Strided<u8, S>>,
    ) -> Option<Untyped<S>> {
        select(self.as_indices()).map(|selection| self.rescale(selection))
    }

    /// The size of the elements, for time estimates.
    pub fn bytes(&self) -> f32 {
        self.as_indices().bytes() * self.element_bytes as f32
    }

    #[cfg_attr(not(unoptimized), inline(always))]
    fn as_indices(&self) -> Strided<u8, R> {
        Strided { start: self.start, shape: self.shape, strides: self.strides }
    }

    #[cfg_attr(not(unoptimized), inline(always))]
    fn rescale<const S: usize>(&self, selection: Strided<u8, S>) -> Untyped<S> {
        let offset = selection.start.addr().wrapping_sub(self.start.addr());
        let start = self.start.wrapping_add(offset.wrapping_mul(self.element_bytes));
        Untyped { start, element_bytes: self.element_bytes, ..selection.into() }
    }
}
