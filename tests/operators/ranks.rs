//! Unusual ranks and element types work, or give an error. None fails inside the build.

use crate::errors::{assert_refused, repeated, untouched};
use ukern::{ErrorKind::*, *};

#[test]
fn elementwise_takes_any_rank() -> Result<()> {
    // Reversed axes cannot be coalesced.
    let (shape, x) = ([2; 10], Vec::from_iter((0..1024).map(|i| -(i as f32))));
    let (x, mut y) =
        (View::new(&x, shape)?.permuted(std::array::from_fn(|axis| 9 - axis))?, vec![0.0; 1024]);
    let plan = Activation::new(Function::Abs).plan(shape)?;
    let (before, after) = plan.task(x, ViewMut::new(&mut y, shape)?)?.split_at(2, 333)?;
    after.run(&mut Scratch::new())?;
    before.run(&mut Scratch::new())?;
    assert_eq!(y, Vec::from_iter((0..1024_u32).map(|i| (i.reverse_bits() >> 22) as f32)));
    Ok(())
}

#[test]
fn too_many_or_too_few_axes_are_refused() {
    let result =
        untouched::<f32, 1>([3], |y| Activation::new(Function::Abs).run(repeated(&1.0, [1, 3]), y));
    assert_refused(result, Invalid, "x");
    let norm = BatchNorm::new(Layout::Nhwc, &[0.0], &[1.0]);
    assert_refused(untouched([], |weights| norm.fold(weights, &mut [0.0])), Invalid, "weights");
}

#[test]
fn an_element_of_another_size_is_refused() {
    let window = Window::new([1, 1]);
    assert_refused(Im2col::<f64>::new(Layout::Nhwc, window).plan([1; 4]), Unsupported, "x");
    assert_refused(InsertZeros::<[u8; 2]>::new([2, 2]).plan([1; 2]), Unsupported, "x");
}
