//! Tasks that `run_parallel` finds worth five threads give the same bits on any number.

use crate::{
    cut::{Cut, Share},
    errors::repeated,
    support::{Sample, assert_same, is_short, rng, seed},
};
use rand::RngExt;
use std::convert::identity;
use ukern::{
    Argmaxpool, Gemm, Im2col, InsertZeros,
    Layout::{Nchw, Nhwc},
    Padding, Result, Scratch, Task, Unpool, View, ViewMut, Window,
};

/// Compares the outputs of `shape` that `run` writes on one thread and on pools.
#[track_caller]
fn check<T: Sample, const R: usize>(
    shape: [usize; R],
    mut run: impl FnMut(ViewMut<T, R>, Cut) -> Result<Share>,
) {
    let mut output = |cut| {
        let mut y = vec![T::UNWRITTEN; shape.iter().product()];
        run(ViewMut::new(&mut y, shape).unwrap(), cut).unwrap();
        y
    };
    let want = output(Cut::Evenly(1));
    for threads in if is_short() { 3..=3 } else { 1..=5 } {
        assert_same("y", &output(Cut::OnPool(threads)), &want, &threads);
    }
}

/// Values that repeat with a period that no axis has, which is quicker than drawing them all.
fn data<T: Copy>(shape: &[usize], from: impl Fn(f32) -> T) -> Vec<T> {
    let (mut rng, len) = (rng(seed()), shape.iter().product());
    let period = Vec::from_iter((0..1009).map(|_| from(rng.random_range(0.0..255.0))));
    let mut values = period.repeat(usize::div_ceil(len, period.len()));
    values.truncate(len);
    values
}

#[test]
fn pooling() {
    let window = Window::new([5, 5]).padding(Padding::Same);
    for (layout, shape) in [(Nhwc, [1, 70, 61, 37]), (Nchw, [3, 7, 90, 85])] {
        let x = data(&shape, identity);
        let x = View::new(&x, shape).unwrap();
        let plan = Argmaxpool::new(layout, window).plan(shape).unwrap();
        let mut index = data(&shape, |_| 0_u32);
        check::<f32, 4>(shape, |y, cut| {
            cut.run(plan.task(x, y, ViewMut::new(&mut index, shape)?)?, plan.scratch_bytes())
        });

        let plan = Unpool::new(layout, [300, 300]).plan(shape).unwrap();
        check::<f32, 4>(plan.output_shape(), |y, cut| {
            cut.run(plan.task(x, View::new(&index, shape)?, y)?, plan.scratch_bytes())
        });
    }
}

#[test]
fn patches() {
    // The first is streamed.
    for (layout, shape) in [(Nhwc, [1, 101, 103, 9]), (Nchw, [2, 7, 71, 73])] {
        let x = data(&shape, identity);
        let plan = Im2col::<f32>::new(layout, Window::new([9, 9])).plan(shape).unwrap();
        check::<f32, 3>(plan.output_shape(), |y, cut| {
            cut.run(plan.task(View::new(&x, shape)?, y)?, plan.scratch_bytes())
        });
    }
}

#[test]
fn zeros() {
    let shape = [601, 603];
    let (x, plan) = (data(&shape, identity), InsertZeros::<f32>::new([3, 4]).plan(shape).unwrap());
    check::<f32, 2>(plan.output_shape(), |y, cut| {
        cut.run(plan.task(View::new(&x, shape)?, y)?, plan.scratch_bytes())
    });
}

#[test]
#[cfg(feature = "half")]
fn conversion() {
    let shape = [1601, 1603];
    let x = data(&shape, ukern::bf16::from_f32);
    let plan = ukern::Convert::<ukern::bf16, f32>::new().plan(shape).unwrap();
    check::<f32, 2>(shape, |y, cut| {
        cut.run(plan.task(View::new(&x, shape)?, y)?, plan.scratch_bytes())
    });
}

#[test]
#[cfg(feature = "int8")]
fn quantized_products() {
    let shape @ [m, n, k] = [501, 503, 505];
    let (a, b) = (data(&[m, k], |x| x as u8), data(&[k, n], |x| x as u8 as i8));
    let (a, b) = (View::new(&a, [m, k]).unwrap(), View::new(&b, [k, n]).unwrap());
    let operator = ukern::QGemm::<u8, i32>::new().a_zero(3).b_zero(-5);
    let (plan, packed) = (operator.plan(shape).unwrap(), operator.pack(b).unwrap());
    for b in [ukern::Weights::from(b), (&packed).into()] {
        check::<i32, 2>([m, n], |y, cut| cut.run(plan.task((a, b), y)?, plan.scratch_bytes()));
    }
}

/// Each thread that takes part has its own scratch memory, which shows how many did.
#[test]
fn only_a_large_task_is_shared() {
    let scratch_taken = |size, threads| {
        let (ones, mut y) = (repeated(&1.0, [size; 2]), vec![0.0_f32; size * size]);
        let (plan, mut scratch) = (Gemm::<f32>::new().plan([size; 3]).unwrap(), Scratch::new());
        let task = plan.task((ones, ones), ViewMut::new(&mut y, [size; 2]).unwrap()).unwrap();
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| task.run_parallel(&mut scratch)).unwrap();
        scratch.bytes()
    };
    assert_eq!(scratch_taken(32, 2), scratch_taken(32, 1));
    assert!(scratch_taken(300, 2) >= 2 * scratch_taken(300, 1).max(1));
}
