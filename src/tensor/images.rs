//! Views of the `image` crate's grey buffers.

use super::view::{View, ViewMut};
use crate::runtime::{Error, Result};
use core::ops::{Deref, DerefMut, Range};
use image::{GenericImageView, ImageBuffer, Luma, Pixel, Primitive, SubImage};

type Grey<T, C> = ImageBuffer<Luma<T>, C>;

/// Borrows the pixels as `[height, width]`.
///
/// ```
/// use image::{GenericImage, GenericImageView, GrayImage};
/// use ukern::{View, ViewMut};
///
/// let mut image = GrayImage::new(640, 480);
/// assert_eq!(View::try_from(&image)?.shape(), [480, 640]);
/// assert_eq!(View::try_from(&image.view(10, 20, 32, 8))?.strides(), [640, 1]);
/// assert_eq!(ViewMut::try_from(&mut image.sub_image(10, 20, 32, 8))?.shape(), [8, 32]);
/// # Ok::<(), ukern::Error>(())
/// ```
impl<'a, T: Primitive, C: Deref<Target = [T]>> TryFrom<&'a Grey<T, C>> for View<'a, T, 2>
where
    Luma<T>: Pixel<Subpixel = T>,
{
    type Error = Error;

    fn try_from(image: &'a Grey<T, C>) -> Result<Self> {
        let shape @ [_, width] = shape(image);
        Self::strided(image, shape, [width, 1])
    }
}

/// Borrows the pixels as `[height, width]`.
impl<'a, T: Primitive, C: DerefMut<Target = [T]>> TryFrom<&'a mut Grey<T, C>> for ViewMut<'a, T, 2>
where
    Luma<T>: Pixel<Subpixel = T>,
{
    type Error = Error;

    fn try_from(image: &'a mut Grey<T, C>) -> Result<Self> {
        let shape @ [_, width] = shape(image);
        Self::strided(image, shape, [width, 1])
    }
}

/// Borrows the pixels as `[height, width]`. Bounds that leave the image are an error.
impl<'a, T: Primitive, C, I> TryFrom<&'a SubImage<I>> for View<'a, T, 2>
where
    Luma<T>: Pixel<Subpixel = T>,
    C: Deref<Target = [T]> + 'a,
    I: Deref<Target = Grey<T, C>>,
{
    type Error = Error;

    fn try_from(part: &'a SubImage<I>) -> Result<Self> {
        let [rows, columns] = bounds(part);
        Self::try_from(part.inner())?.slice(0, rows)?.slice(1, columns)
    }
}

/// Borrows the pixels as `[height, width]`. Bounds that leave the image are an error.
impl<'a, T: Primitive, C, I> TryFrom<&'a mut SubImage<I>> for ViewMut<'a, T, 2>
where
    Luma<T>: Pixel<Subpixel = T>,
    C: DerefMut<Target = [T]> + 'a,
    I: DerefMut<Target = Grey<T, C>>,
{
    type Error = Error;

    fn try_from(part: &'a mut SubImage<I>) -> Result<Self> {
        let [rows, columns] = bounds(part);
        Self::try_from(part.inner_mut())?.slice(0, rows)?.slice(1, columns)
    }
}

fn shape(image: &impl GenericImageView) -> [usize; 2] {
    [image.height() as usize, image.width() as usize]
}

fn bounds<I: Deref<Target: GenericImageView + Sized>>(part: &SubImage<I>) -> [Range<usize>; 2] {
    let ((left, top), [height, width]) = (part.offsets(), shape(&**part));
    [(top as usize, height), (left as usize, width)]
        .map(|(start, len)| start..start.saturating_add(len))
}
