//! Borrowed tensors.

use super::{element::Slot, strided::Strided};
use crate::runtime::Result;
use core::{fmt, marker::PhantomData, ops::Range};

/// A borrowed input of rank `R`: a slice with a shape, and strides that count elements.
///
/// Crops, channel slices and transposes are all views of the same slice, and cost no copy. A
/// stride may be 0, to repeat an element.
///
/// ```
/// use ukern::View;
///
/// let image = vec![0.0_f32; 480 * 640 * 3];
/// let crop = View::new(&image, [1, 480, 640, 3])?.slice(1, 100..200)?.slice(2, 0..320)?;
/// assert_eq!(crop.shape(), [1, 100, 320, 3]);
/// # Ok::<(), ukern::Error>(())
/// ```
pub struct View<'a, T, const R: usize> {
    /// Every element is readable, and unchanged, for `'a`.
    pub(crate) raw: Strided<T, R>,
    borrow: PhantomData<&'a [T]>,
}

/// A borrowed output of rank `R`. No two of its elements share an address.
///
/// It may hold `MaybeUninit<T>` wherever an operator only writes.
///
/// ```
/// use ukern::{Gemm, View, ViewMut};
///
/// let a = View::new(&[1.0, 2.0, 3.0, 4.0], [2, 2])?;
/// let mut y = Vec::<f32>::with_capacity(4);
/// let slots = ViewMut::new(&mut y.spare_capacity_mut()[..4], [2, 2])?;
/// Gemm::<f32>::new().run((a, a), slots)?;
/// // SAFETY: `run` succeeded, so it wrote all four.
/// unsafe { y.set_len(4) };
/// assert_eq!(y, [7.0, 10.0, 15.0, 22.0]);
/// # Ok::<(), ukern::Error>(())
/// ```
pub struct ViewMut<'a, T, const R: usize> {
    /// Every element is distinct, and this view's alone for `'a`.
    pub(crate) raw: Strided<T, R>,
    borrow: PhantomData<&'a mut [T]>,
}

// SAFETY: a `View` is a shared borrow of its elements, like `&[T]`.
unsafe impl<T: Sync, const R: usize> Send for View<'_, T, R> {}
// SAFETY: as above.
unsafe impl<T: Sync, const R: usize> Sync for View<'_, T, R> {}
// SAFETY: a `ViewMut` is a unique borrow of its elements, like `&mut [T]`.
unsafe impl<T: Send, const R: usize> Send for ViewMut<'_, T, R> {}
// SAFETY: as above.
unsafe impl<T: Sync, const R: usize> Sync for ViewMut<'_, T, R> {}

impl<'a, T, const R: usize> View<'a, T, R> {
    #[inline]
    pub(crate) fn of(raw: Strided<T, R>) -> Self {
        Self { raw, borrow: PhantomData }
    }

    /// All of `data`, row-major.
    ///
    /// # Errors
    /// If the length of `data` is not the size of `shape`.
    #[inline]
    pub fn new(data: &'a [T], shape: [usize; R]) -> Result<Self> {
        Strided::over_all(data.as_ptr().cast_mut(), data.len(), shape).map(Self::of)
    }

    /// Elements of `data`, from its first, `strides` apart.
    ///
    /// # Errors
    /// If the last element lies past the end of `data`, or a size overflows.
    #[inline]
    pub fn strided(data: &'a [T], shape: [usize; R], strides: [usize; R]) -> Result<Self> {
        Strided::within(data.as_ptr().cast_mut(), data.len(), shape, strides).map(Self::of)
    }

    /// The length of each axis.
    pub fn shape(&self) -> [usize; R] {
        self.raw.shape
    }

    /// The stride of each axis. One that is never stepped along reports 1.
    pub fn strides(&self) -> [usize; R] {
        self.raw.strides
    }

    /// The part of the view in `range` of `axis`.
    ///
    /// # Errors
    /// If either is outside the view.
    pub fn slice(self, axis: usize, range: Range<usize>) -> Result<Self> {
        self.raw.checked_narrow("range", axis, range).map(Self::of)
    }

    /// The view whose axis `i` is this one's `axes[i]`.
    ///
    /// # Errors
    /// If `axes` does not hold each axis once.
    pub fn permuted(self, axes: [usize; R]) -> Result<Self> {
        self.raw.checked_permute(axes).map(Self::of)
    }

    /// The same elements, in row-major order, as a view of `shape`.
    ///
    /// # Errors
    /// If the sizes differ, or the strides do not allow it without a copy.
    pub fn reshape<const S: usize>(self, shape: [usize; S]) -> Result<View<'a, T, S>> {
        self.raw.reshape(shape).map(View::of)
    }
}

impl<T> View<'_, T, 2> {
    /// The matrix with rows and columns swapped.
    #[inline]
    pub fn transposed(self) -> Self {
        Self::of(self.raw.transpose())
    }
}

impl<'a, T, const R: usize> ViewMut<'a, T, R> {
    #[inline]
    pub(crate) fn of(raw: Strided<T, R>) -> Self {
        Self { raw, borrow: PhantomData }
    }

    /// All of `data`, row-major.
    ///
    /// # Errors
    /// If the length of `data` is not the size of `shape`.
    #[inline]
    pub fn new(data: &'a mut [T], shape: [usize; R]) -> Result<Self> {
        Strided::over_all(data.as_mut_ptr(), data.len(), shape).map(Self::of)
    }

    /// Elements of `data`, from its first, `strides` apart.
    ///
    /// # Errors
    /// If the last element lies past the end of `data`, if a size overflows, or if some axis does
    /// not step over all that the axes with smaller strides reach.
    pub fn strided(data: &'a mut [T], shape: [usize; R], strides: [usize; R]) -> Result<Self> {
        let raw = Strided::within(data.as_mut_ptr(), data.len(), shape, strides)?;
        raw.check_no_overlap()?;
        Ok(Self::of(raw))
    }

    /// The length of each axis.
    pub fn shape(&self) -> [usize; R] {
        self.raw.shape
    }

    /// The stride of each axis. One that is never stepped along reports 1.
    pub fn strides(&self) -> [usize; R] {
        self.raw.strides
    }

    /// The same elements as an input.
    pub fn as_view(&self) -> View<'_, T, R> {
        View::of(self.raw)
    }

    /// The same elements for a shorter time, to pass to a call and still keep this view.
    #[inline]
    pub fn reborrow(&mut self) -> ViewMut<'_, T, R> {
        ViewMut::of(self.raw)
    }

    /// The part of the view in `range` of `axis`.
    ///
    /// # Errors
    /// If either is outside the view.
    pub fn slice(self, axis: usize, range: Range<usize>) -> Result<Self> {
        self.raw.checked_narrow("range", axis, range).map(Self::of)
    }

    /// The parts before and from `position` on `axis`, which different threads may write.
    ///
    /// # Errors
    /// If either is outside the view.
    pub fn split_at(self, axis: usize, position: usize) -> Result<(Self, Self)> {
        let before = self.raw.checked_narrow("position", axis, 0..position)?;
        Ok((Self::of(before), Self::of(self.raw.narrow(axis, position..self.raw.shape[axis]))))
    }

    /// The view whose axis `i` is this one's `axes[i]`.
    ///
    /// # Errors
    /// If `axes` does not hold each axis once.
    pub fn permuted(self, axes: [usize; R]) -> Result<Self> {
        self.raw.checked_permute(axes).map(Self::of)
    }

    /// The same elements, in row-major order, as a view of `shape`.
    ///
    /// # Errors
    /// If the sizes differ, or the strides do not allow it without a copy.
    pub fn reshape<const S: usize>(self, shape: [usize; S]) -> Result<ViewMut<'a, T, S>> {
        self.raw.reshape(shape).map(ViewMut::of)
    }

    /// The elements as places to write a `U`.
    #[inline]
    pub(crate) fn slots<U>(self) -> Strided<U, R>
    where
        T: Slot<U>,
    {
        self.raw.cast()
    }
}

impl<T> ViewMut<'_, T, 2> {
    /// The matrix with rows and columns swapped.
    #[inline]
    pub fn transposed(self) -> Self {
        Self::of(self.raw.transpose())
    }
}

impl<T, const R: usize> Clone for View<'_, T, R> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T, const R: usize> Copy for View<'_, T, R> {}

impl<T, const R: usize> fmt::Debug for View<'_, T, R> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "View(shape {:?}, strides {:?})", self.shape(), self.strides())
    }
}

impl<T, const R: usize> fmt::Debug for ViewMut<'_, T, R> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "ViewMut(shape {:?}, strides {:?})", self.shape(), self.strides())
    }
}
