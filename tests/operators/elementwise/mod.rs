//! The tests of the elementwise operators.

mod activation;
mod arithmetic;
mod batch_norm;
mod custom;
mod quantize;

use crate::{
    cut::Share,
    harness::pick,
    support::{Rng, Sample},
    tensor::Output,
};
use rand::RngExt;
use std::{array, fmt::Debug};
use ukern::Result;

/// A shape of a few thousand elements at most, whose axes are short, long, and now and then empty.
pub fn any_shape<const R: usize>(rng: &mut Rng) -> [usize; R] {
    loop {
        let shape = array::from_fn(|_| pick(rng, &[1, 1, 2, 3, 3, 7, 8, 21, 49, 70, 150, 1100]));
        if rng.random_ratio(1, 2000) {
            return shape.map(|len| len % 7);
        }
        if shape.iter().try_fold(6000, |room, len| (room >= *len).then_some(room / len)).is_some() {
            return shape;
        }
    }
}

/// The place of an element in a task, which counts them in the order of the output's memory.
pub fn in_task<const R: usize>(
    shape: [usize; R],
    strides: [usize; R],
) -> impl Fn([usize; R]) -> [usize; 3] {
    let inner = |axis: usize| (0..R).filter(move |&other| strides[other] < strides[axis]);
    let steps: [usize; R] = array::from_fn(|axis| inner(axis).map(|other| shape[other]).product());
    move |at| [0, 0, (0..R).map(|axis| at[axis] * steps[axis]).sum()]
}

/// Checks a run, or the share of a task.
#[track_caller]
pub fn check<T: Sample, const R: usize>(
    y: &mut Output<T, R>,
    outcome: &Result<Share>,
    context: &dyn Debug,
) {
    let in_task = in_task(y.tensor.shape, y.view().strides());
    y.check_share("y", outcome, in_task, context);
}

/// Runs an operator on `$x` into `$y`, in the way `$call`. `$slots` is `view` or `uninit`.
macro_rules! run {
    ($operator:expr, $call:expr, $x:expr, $y:ident.$slots:ident) => {{
        let (operator, shape) = ($operator, $y.tensor.shape);
        let plan = operator.plan(shape).unwrap();
        let bytes = plan.scratch_bytes();
        assert_eq!(plan.output_shape(), shape);
        match $call {
            $crate::harness::Call::OneShot => operator.run($x, $y.view()).map(|()| None),
            $crate::harness::Call::Planned => {
                $crate::harness::run_planned(bytes, |scratch| plan.run($x, $y.$slots(), scratch))
                    .map(|()| None)
            }
            $crate::harness::Call::Cut(cut) => cut.run(plan.task($x, $y.$slots()).unwrap(), bytes),
        }
    }};
}
pub(crate) use run;
