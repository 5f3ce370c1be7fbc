//! `ndarray`'s arrays become views of the same elements.

use crate::errors::assert_refused;
use ndarray::{Array2, Array3, ShapeBuilder, array, s};
use ukern::{ErrorKind::Invalid, Gemm, View, ViewMut};

#[test]
fn slices_transposes_and_broadcasts_multiply() {
    let a = Array3::from_shape_fn((3, 9, 12), |(item, i, j)| (item + 2 * i + j % 5) as f32);
    let (a, column) = (a.slice(s![.., 1..;2, 2..9]), array![[1.0], [-2.0], [3.0]]);
    let b = column.broadcast((3, 7)).unwrap().reversed_axes();
    let mut y = Array3::from_elem((3, 5, 6).f(), -1.0_f32);
    let mut want = y.clone();
    for ((item, i, j), sum) in want.slice_mut(s![.., 1.., ..;2]).indexed_iter_mut() {
        *sum = (0..7).map(|k| a[[item, i, k]] * b[[k, j]]).sum();
    }

    let operands = (View::try_from(a).unwrap(), View::try_from(b).unwrap());
    let output = ViewMut::try_from(y.slice_mut(s![.., 1.., ..;2])).unwrap();
    Gemm::<f32>::new().run(operands, output).unwrap();
    assert_eq!(y, want);
}

#[test]
fn a_negative_stride_is_refused_if_it_is_stepped_along() {
    let mut array = Array2::<f32>::zeros((4, 5));
    assert_refused(View::try_from(array.slice(s![..;-1, ..])), Invalid, "strides");
    assert_refused(ViewMut::try_from(array.slice_mut(s![.., ..;-1])), Invalid, "strides");
    let shape = |slice| View::try_from(array.slice(slice)).map(|view: View<f32, 2>| view.shape());
    assert_eq!(shape(s![1..2;-1, ..]), Ok([1, 5]));
    assert_eq!(shape(s![..;-1, 0..0]), Ok([4, 0]));
}
