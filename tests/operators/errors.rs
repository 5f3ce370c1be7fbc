//! Each refusal names its argument and leaves the outputs untouched.

use crate::support::{Sample, assert_same};
use std::fmt::Debug;
use ukern::{
    Argmaxpool,
    ErrorKind::{self, Invalid},
    Gemm, GemmOperands, Im2col, InsertZeros,
    Layout::Nchw,
    Padding, Result, Scratch, Task, Unpool, View, ViewMut, Window,
};

#[track_caller]
pub fn assert_refused<T: Debug>(result: Result<T>, kind: ErrorKind, argument: &str) {
    let error = result.unwrap_err();
    assert_eq!((error.kind(), error.argument()), (kind, argument), "{error}");
    assert!(error.to_string().starts_with(&format!("{argument}: ")), "{error}");
}

/// One element, repeated to any shape.
pub fn repeated<T, const R: usize>(element: &T, shape: [usize; R]) -> View<'_, T, R> {
    View::strided(std::slice::from_ref(element), shape, [0; R]).unwrap()
}

/// Lends `run` an output of `shape`, and checks that it stays unwritten.
#[track_caller]
pub fn untouched<T: Sample, const R: usize>(
    shape: [usize; R],
    run: impl FnOnce(ViewMut<T, R>) -> Result<()>,
) -> Result<()> {
    let before = vec![T::UNWRITTEN; shape.iter().product()];
    let mut output = before.clone();
    let result = run(ViewMut::new(&mut output, shape).unwrap());
    assert_same("output", &output, &before, &result);
    result
}

#[test]
fn bad_windows() {
    let (x, window) = (repeated(&1.0, [1, 1, 4, 4]), Window::new([2, 2]));
    for (window, argument) in [
        (Window::new([0, 2]), "kernel"),
        (Window::new([2, 5]), "kernel"),
        (window.dilation([4, 1]), "kernel"),
        (window.stride([1, 0]), "stride"),
        (window.dilation([0, 1]), "dilation"),
    ] {
        let pooled = untouched::<f32, 4>([1; 4], |y| {
            untouched::<u32, 4>([1; 4], |index| Argmaxpool::new(Nchw, window).run(x, y, index))
        });
        assert_refused(pooled, Invalid, argument);
        let patches = untouched::<f32, 3>([1; 3], |y| Im2col::new(Nchw, window).run(x, y));
        assert_refused(patches, Invalid, argument);
    }
}

#[test]
fn pooling_windows_of_nothing_but_padding() {
    let window = Window::new([1, 2]);
    for window in [
        window.padding(Padding::Explicit([1, 0, 0, 0])),
        window.padding(Padding::Explicit([0, 0, 0, 2])),
        // The first and the last window hit the input, and one between steps over it.
        window.dilation([1, 3]).padding(Padding::Explicit([0, 3, 0, 3])),
    ] {
        assert_refused(Argmaxpool::new(Nchw, window).plan([1, 1, 2, 2]), Invalid, "padding");
    }
}

#[test]
fn zero_factors() {
    let operator = Im2col::new(Nchw, Window::new([1, 1])).inflate([1, 0]);
    let patches = untouched::<u8, 3>([1; 3], |y| operator.run(repeated(&1_u8, [1; 4]), y));
    assert_refused(patches, Invalid, "inflate");
    let spread =
        untouched::<u8, 2>([1; 2], |y| InsertZeros::new([0, 1]).run(repeated(&1_u8, [1; 2]), y));
    assert_refused(spread, Invalid, "factor");
}

/// Gives `run` each argument's shape: the right one, but for the argument whose turn it is.
#[track_caller]
fn each_wrong_shape<const R: usize, const N: usize>(
    arguments: [(&str, [usize; R]); N],
    mut run: impl FnMut([[usize; R]; N]) -> Result<()>,
) {
    for (turn, (argument, right)) in arguments.into_iter().enumerate() {
        for axis in 0..R {
            for wrong in [right[axis] - 1, right[axis] + 1] {
                let mut shapes = arguments.map(|(_, shape)| shape);
                shapes[turn][axis] = wrong;
                assert_refused(run(shapes), Invalid, argument);
            }
        }
    }
}

#[test]
fn pooling_shapes() {
    let (large, small, scratch) = ([1, 2, 4, 5], [1, 2, 3, 4], &mut Scratch::new());
    let plan = Argmaxpool::new(Nchw, Window::new([2, 2])).plan(large).unwrap();
    each_wrong_shape([("x", large), ("y", small), ("index", small)], |[x, y, index]| {
        untouched::<f32, 4>(y, |y| {
            untouched::<u32, 4>(index, |index| plan.run(repeated(&1.0, x), y, index, scratch))
        })
    });
    let plan = Unpool::new(Nchw, [4, 5]).plan(small).unwrap();
    each_wrong_shape([("x", small), ("index", small), ("y", large)], |[x, index, y]| {
        untouched::<f32, 4>(y, |y| plan.run(repeated(&1.0, x), repeated(&0, index), y, scratch))
    });
}

#[test]
fn patch_shapes() {
    let (x, y, scratch) = ([1, 2, 4, 5], [1, 8, 12], &mut Scratch::new());
    let plan = Im2col::<u8>::new(Nchw, Window::new([2, 2])).plan(x).unwrap();
    let mut run = |x, y| untouched::<u8, 3>(y, |y| plan.run(repeated(&1, x), y, scratch));
    each_wrong_shape([("x", x)], |[x]| run(x, y));
    each_wrong_shape([("y", y)], |[y]| run(x, y));
    let plan = InsertZeros::<u8>::new([2, 3]).plan([2, 2]).unwrap();
    each_wrong_shape([("x", [2, 2]), ("y", [4, 6])], |[x, y]| {
        untouched::<u8, 2>(y, |y| plan.run(repeated(&1, x), y, scratch))
    });
}

#[test]
fn gemm_shapes() {
    let (plan, scratch) = (Gemm::<f32>::new().plan([3, 3, 4]).unwrap(), &mut Scratch::new());
    let ones = |shape| repeated(&1.0, shape);
    let [a, b, c, y] = [("a", [3, 4]), ("b", [4, 3]), ("c", [3, 3]), ("y", [3, 3])];
    each_wrong_shape([a, b, c, y], |[a, b, c, y]| {
        let operands = GemmOperands::new(ones(a), ones(b)).plus(0.0, ones(c));
        untouched::<f32, 2>(y, |y| plan.run(operands, y, scratch))
    });
    each_wrong_shape([a, b, c], |[a, b, c]| {
        untouched(c, |c| plan.run_in_place((ones(a), ones(b)), 1.0, c, scratch))
    });
    each_wrong_shape([("bias", [3])], |[[len]]| {
        let operands = GemmOperands::new(ones(a.1), ones(b.1)).bias(&[1.0; 4][..len]);
        untouched::<f32, 2>(y.1, |y| plan.run(operands, y, scratch))
    });
}

#[test]
fn gemm_batches() {
    let ones = |items| repeated(&1.0, [items, 2, 2]);
    for (argument, [a, b, c], y) in [
        ("a", [2, 3, 3], 3),
        ("b", [1, 4, 1], 3),
        ("c", [3, 1, 0], 3),
        ("a", [3, 1, 1], 1),
        ("b", [0, 2, 1], 0),
    ] {
        let operands = GemmOperands::new(ones(a), ones(b)).plus(1.0, ones(c));
        let result = untouched::<f32, 3>([y, 2, 2], |y| Gemm::<f32>::new().run(operands, y));
        assert_refused(result, Invalid, argument);
    }
}

#[test]
fn cuts_outside_a_task() {
    let plan = InsertZeros::<u8>::new([1, 1]).plan([2, 3]).unwrap();
    for (axis, position, argument) in [(3, 0, "axis"), (0, 2, "position"), (2, 4, "position")] {
        let result = untouched::<u8, 2>([2, 3], |y| {
            plan.task(repeated(&1, [2, 3]), y)?.split_at(axis, position).map(drop)
        });
        assert_refused(result, Invalid, argument);
    }
}

#[test]
fn gemm_settings() {
    let a = repeated(&1.0, [2, 2]);
    for [low, high] in [[1.0, 0.0], [f32::NAN, 1.0], [0.0, f32::NAN]] {
        let clamped =
            untouched::<f32, 2>([2, 2], |y| Gemm::<f32>::new().clamp(low, high).run((a, a), y));
        assert_refused(clamped, Invalid, "clamp");
    }
    let operands = GemmOperands::new(a, a).plus(1.0, a);
    assert_refused(
        untouched([2, 2], |c| Gemm::<f32>::new().run_in_place(operands, 1.0, c)),
        Invalid,
        "c",
    );
}
