//! Huge and overflowing sizes whose answers are known. `arguments` tries them at random.

use crate::{
    errors::{assert_refused, repeated},
    real::{Real, every_pair},
    support::isas,
};
use ukern::{
    Argmaxpool,
    ErrorKind::{Invalid, OutOfMemory, TooLarge},
    Gemm, Im2col, IndexKind, InsertZeros, Isa,
    Layout::Nchw,
    Multiply, Padding, Scratch, Unpool, View, ViewMut, Window,
};

const MAX: usize = usize::MAX;
/// A valid length that no loop would finish.
const VAST: usize = MAX >> 6;
/// More than any plan should ask for, whatever its shape.
const SCRATCH_LIMIT: usize = 8 << 20;

fn empty<T, const R: usize>(shape: [usize; R]) -> ViewMut<'static, T, R> {
    ViewMut::new(&mut [], shape).unwrap()
}

#[test]
fn scratch_is_bounded_for_large_products() {
    const SHAPE: [usize; 3] = [8192; 3];
    fn scratch_bytes<A: Multiply<B>, B: Real>(isa: Isa) -> usize {
        Gemm::<A, B>::new().isa(isa).plan(SHAPE).unwrap().scratch_bytes()
    }
    for isa in Isa::supported() {
        let bytes = every_pair!(scratch_bytes).map(|scratch_bytes| scratch_bytes(isa));
        assert!(bytes.iter().all(|&bytes| bytes < SCRATCH_LIMIT), "{bytes:?} on {isa}");
        #[cfg(feature = "int8")]
        {
            let plan = ukern::QGemm::<u8, i8>::new().isa(isa).plan(SHAPE).unwrap();
            assert!(plan.scratch_bytes() < SCRATCH_LIMIT, "{plan:?}");
        }
    }
}

#[test]
fn overflow_names_its_cause() {
    let (one, image) = (Window::new([1, 1]), [1, 1, 4, 4]);
    for (window, shape, argument) in [
        (one, [MAX, 2, 1, 1], "x"),
        (one, [0, VAST, VAST, 1], "x"),
        (Window::new([3, 1]).dilation([MAX, 1]), image, "kernel"),
        (Window::new([MAX, MAX]).dilation([MAX, MAX]), image, "kernel"),
        (one.padding(Padding::Explicit([MAX; 4])), image, "padding"),
        (one.padding(Padding::Explicit([VAST; 4])), image, "y"),
    ] {
        assert_refused(Argmaxpool::new(Nchw, window).plan(shape), TooLarge, argument);
        assert_refused(Im2col::<u8>::new(Nchw, window).plan(shape), TooLarge, argument);
    }
    assert_refused(Im2col::<u8>::new(Nchw, one).inflate([MAX, 1]).plan(image), TooLarge, "inflate");
    assert_refused(Unpool::new(Nchw, [VAST, VAST]).plan(image), TooLarge, "size");
    assert_refused(InsertZeros::<u8>::new([1, MAX]).plan([1, 2]), TooLarge, "factor");
    for (shape, argument) in
        [([VAST, 1, VAST], "a"), ([1, VAST, VAST], "b"), ([VAST, VAST, 0], "y")]
    {
        assert_refused(Gemm::<f32>::new().plan(shape), TooLarge, argument);
    }
    assert_refused(Scratch::with_bytes(MAX), OutOfMemory, "scratch");
}

#[test]
#[cfg(target_pointer_width = "64")]
fn an_index_reaches_the_end_of_u32_and_no_further() {
    const SIDE: usize = 1 << 16;
    let corners = Argmaxpool::new(Nchw, Window::new([1, 1]).stride([SIDE - 1; 2]));
    let (mut y, mut index) = ([0.0_f32; 4], [0_u32; 4]);
    for isa in isas() {
        let y = ViewMut::new(&mut y, [1, 1, 2, 2]).unwrap();
        let index_view = ViewMut::new(&mut index, [1, 1, 2, 2]).unwrap();
        corners.isa(isa).run(repeated(&1.0, [1, 1, SIDE, SIDE]), y, index_view).unwrap();
        assert_eq!(index, [0, 0xFFFF, 0xFFFF_0000, u32::MAX], "on {isa}");
    }
    assert_refused(corners.plan([1, 1, SIDE, SIDE + 1]), TooLarge, "x");
    let wide = Argmaxpool::new(Nchw, Window::new([SIDE, SIDE + 1]).padding(Padding::Same));
    assert_refused(wide.index(IndexKind::Tap).plan([1; 4]), TooLarge, "kernel");
}

/// Where taps are further apart than the input is wide, any window might step over it.
#[test]
fn planning_does_not_visit_every_window() {
    let padding = Padding::Explicit([0, VAST - 1, 0, VAST - 1]);
    let many_taps = Window::new([1, VAST / 2 + 1]).dilation([1, 2]).stride([1, 2]).padding(padding);
    let plan = Argmaxpool::new(Nchw, many_taps).plan([0, 1, 1, 1]).unwrap();
    assert_eq!(plan.output_shape(), [0, 1, 1, VAST / 2 + 1]);

    let padding = Padding::Explicit([0, 0, 0, VAST]);
    let two_taps = Window::new([1, 2]).dilation([1, VAST]).padding(padding);
    let plan = Argmaxpool::new(Nchw, two_taps).index(IndexKind::Tap).plan([0, 1, 1, VAST - 1]);
    assert_eq!(plan.unwrap().output_shape(), [0, 1, 1, VAST - 1]);
}

#[test]
fn unpooling_nothing_gives_zeros() {
    let (shape, mut y) = ([1, 1, VAST, 0], [1.0_f32; 4]);
    let (x, index) = (View::new(&[], shape).unwrap(), View::new(&[], shape).unwrap());
    Unpool::new(Nchw, [2, 2]).run(x, index, ViewMut::new(&mut y, [1, 1, 2, 2]).unwrap()).unwrap();
    assert_eq!(y, [0.0; 4]);
}

#[test]
fn a_repeated_index_is_refused_at_once() {
    let (shape, unpool) = ([1, 1, VAST, 1], Unpool::new(Nchw, [0, 0]));
    let result =
        unpool.run(repeated(&1.0, shape), repeated(&0, shape), empty::<f32, 4>([1, 1, 0, 0]));
    assert_refused(result, Invalid, "index");
}

#[test]
fn a_product_with_no_columns_skips_any_rows() {
    let operands = (repeated(&1.0, [VAST, 1]), repeated(&1.0, [1, 0]));
    assert_eq!(Gemm::<f32>::new().run(operands, empty::<f32, 2>([VAST, 0])), Ok(()));
}

#[test]
fn a_zero_alpha_skips_any_depth() {
    let (operands, mut y) = ((repeated(&1.0, [2, VAST]), repeated(&1.0, [VAST, 2])), [3.0; 4]);
    Gemm::<f32>::new()
        .alpha(0.0)
        .run_in_place(operands, 2.0, ViewMut::new(&mut y, [2, 2]).unwrap())
        .unwrap();
    assert_eq!(y, [6.0; 4]);
}
