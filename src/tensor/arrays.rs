//! Views of `ndarray`'s arrays.

use super::{
    strided::Strided,
    view::{View, ViewMut},
};
use crate::runtime::{Error, Result, error::refuse};
use ndarray::{ArrayView, ArrayViewMut, Dim, Dimension};

/// Borrows an array's elements. A negative stride is an error.
///
/// ```
/// use ndarray::{Array2, array};
/// use ukern::{Gemm, View, ViewMut};
///
/// let (a, mut y) = (array![[1.0_f32, 2.0], [3.0, 4.0]], Array2::<f32>::zeros((2, 2)));
/// let operands = (View::try_from(a.view())?, View::try_from(a.t())?);
/// Gemm::new().run(operands, ViewMut::try_from(y.view_mut())?)?;
/// assert_eq!(y, array![[5.0, 11.0], [11.0, 25.0]]);
/// # Ok::<(), ukern::Error>(())
/// ```
impl<'a, T, const R: usize> TryFrom<ArrayView<'a, T, Dim<[usize; R]>>> for View<'a, T, R>
where
    Dim<[usize; R]>: Dimension,
{
    type Error = Error;

    fn try_from(array: ArrayView<'a, T, Dim<[usize; R]>>) -> Result<Self> {
        strided(array.as_ptr().cast_mut(), array.shape(), array.strides()).map(Self::of)
    }
}

/// Borrows an array's elements. A negative stride is an error.
impl<'a, T, const R: usize> TryFrom<ArrayViewMut<'a, T, Dim<[usize; R]>>> for ViewMut<'a, T, R>
where
    Dim<[usize; R]>: Dimension,
{
    type Error = Error;

    fn try_from(mut array: ArrayViewMut<'a, T, Dim<[usize; R]>>) -> Result<Self> {
        strided(array.as_mut_ptr(), array.shape(), array.strides()).map(Self::of)
    }
}

/// `ndarray` has checked the sizes, and that a mutable array does not overlap itself.
fn strided<T, const R: usize>(
    start: *mut T,
    shape: &[usize],
    strides: &[isize],
) -> Result<Strided<T, R>> {
    if !shape.contains(&0) && shape.iter().zip(strides).any(|(&len, &stride)| len > 1 && stride < 0)
    {
        refuse!(Invalid, "strides", "expected none to be negative, found {strides:?}");
    }
    Ok(Strided::new(
        start,
        core::array::from_fn(|i| shape[i]),
        core::array::from_fn(|i| strides[i].unsigned_abs()),
    ))
}
