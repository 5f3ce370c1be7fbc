//! Views of the `image` crate's buffers.

use crate::errors::assert_refused;
use image::{GenericImage, GenericImageView, GrayImage, ImageBuffer, Luma, SubImage};
use ukern::{ErrorKind::Invalid, InsertZeros, View, ViewMut};

#[test]
fn a_part_of_one_image_goes_to_a_part_of_another() {
    let from = ImageBuffer::from_fn(7, 5, |x, y| Luma([(100 * y + x) as u16]));
    let mut to = ImageBuffer::<Luma<u16>, _>::new(9, 4);
    let mut want = to.clone();
    want.copy_from(&*from.view(2, 1, 4, 3), 5, 0).unwrap();

    let (x, mut y) = (from.view(2, 1, 4, 3), to.sub_image(5, 0, 4, 3));
    let copy = InsertZeros::<u16>::new([1, 1]);
    copy.run(View::try_from(&x).unwrap(), ViewMut::<u16, 2>::try_from(&mut y).unwrap()).unwrap();
    assert_eq!(to, want);
}

#[test]
fn a_buffer_may_be_longer_than_its_image_or_empty() {
    let mut long = GrayImage::from_raw(3, 2, vec![0; 10]).unwrap();
    assert_eq!(ViewMut::try_from(&mut long).unwrap().shape(), [2, 3]);
    assert_eq!(View::try_from(&GrayImage::new(0, 4)).unwrap().shape(), [4, 0]);
}

#[test]
fn bounds_outside_the_image_are_refused() {
    let image = GrayImage::new(4, 4);
    assert_refused(View::try_from(&SubImage::new(&image, 2, 0, 3, 4)), Invalid, "range");
    assert_refused(View::try_from(&SubImage::new(&image, 0, u32::MAX, 1, 2)), Invalid, "range");
}
