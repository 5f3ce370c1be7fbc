//! `Arithmetic`, and through it the walk over strides and broadcasts that all the operators share.

use super::{any_shape, check, run};
use crate::{
    errors::{assert_refused, repeated, untouched},
    harness::{cases, pick, ways},
    support::{Rng, Sample},
    tensor::{Storage, Tensor},
};
use rand::RngExt;
use std::array;
use ukern::{
    Arithmetic,
    ErrorKind::{Invalid, TooLarge},
    InPlace,
    Operation::{self, Add, Multiply, Subtract},
    Scratch, ViewMut,
};

fn apply(operation: Operation, a: f32, b: f32) -> f32 {
    match operation {
        Add => a + b,
        Subtract => a - b,
        _ => a * b,
    }
}

fn broadcast<const R: usize>(x: &Tensor<f32, R>, at: [usize; R]) -> f32 {
    x.at(array::from_fn(|axis| at[axis] % x.shape[axis]))
}

fn check_broadcasts<const R: usize>(rng: &mut Rng) {
    let (shape, operation) = (any_shape::<R>(rng), pick(rng, &[Add, Subtract, Multiply]));
    // On each axis, the operand that repeats, if any.
    let choices: &[usize] = pick(rng, &[&[0, 2][..], &[1, 2], &[0, 1, 2], &[0], &[1], &[2]]);
    let repeating = shape.map(|_| pick(rng, choices));
    let [a, b] = [0, 1].map(|operand| {
        let own = array::from_fn(|axis| if repeating[axis] == operand { 1 } else { shape[axis] });
        Tensor::input(own, rng, f32::any)
    });
    let want = |at| apply(operation, broadcast(&a, at), broadcast(&b, at));
    let mut y = Tensor::output(shape, rng).expecting(want);
    for (isa, call) in ways(rng) {
        let outcome =
            run!(Arithmetic::new(operation).isa(isa), call, (a.view(), b.view()), y.uninit);
        check(&mut y, &outcome, &(operation, &a, &b, isa, call));
    }
}

#[test]
fn broadcasts_on_any_strides() {
    cases(200, check_broadcasts::<2>);
    cases(300, check_broadcasts::<4>);
    cases(50, check_broadcasts::<6>);
}

#[test]
fn either_operand_may_be_the_output() {
    cases(100, |rng| {
        let shape = any_shape::<3>(rng);
        let other =
            Tensor::input(shape.map(|len| if rng.random() { len } else { 1 }), rng, f32::any);
        let (storage, is_first) = (Storage::of_output(rng), rng.random());
        let before = Tensor::new(shape, storage, &mut rng.clone(), f32::any);
        let mut y = Tensor::new(shape, storage, rng, f32::any).expecting(|at| match is_first {
            true => before.at(at) - broadcast(&other, at),
            false => broadcast(&other, at) - before.at(at),
        });
        for (isa, call) in ways(rng) {
            let subtract = Arithmetic::new(Subtract).isa(isa);
            let outcome = match is_first {
                true => run!(subtract, call, (InPlace, other.view()), y.view),
                false => run!(subtract, call, (other.view(), InPlace), y.view),
            };
            check(&mut y, &outcome, &(is_first, &other, isa, call));
        }
    });
}

#[test]
fn shapes_that_do_not_broadcast_are_refused() {
    let (add, ones) = (Arithmetic::new(Add), |shape| repeated(&1.0_f32, shape));
    for (a, b, y, argument) in [
        ([2, 3], [2, 2], [2, 3], "b"),
        ([0, 3], [2, 3], [2, 3], "b"),
        ([2, 3], [1, 3], [1, 3], "y"),
        ([1, 3], [1, 1], [2, 3], "y"),
    ] {
        assert_refused(
            untouched::<f32, 2>(y, |y| add.run((ones(a), ones(b)), y)),
            Invalid,
            argument,
        );
    }
    let plan = add.plan([2, 3]).unwrap();
    let run = |a, b| {
        untouched::<f32, 2>([2, 3], |y| plan.run((ones(a), ones(b)), y, &mut Scratch::new()))
    };
    assert_refused(run([3, 3], [2, 3]), Invalid, "a");
    assert_refused(run([1, 3], [1, 3]), Invalid, "a");
    assert_refused(add.plan([usize::MAX, 2]), TooLarge, "a");
}

#[test]
fn an_empty_output_of_a_huge_shape_is_quick() {
    let shape = [isize::MAX as usize, 0];
    let y = ViewMut::<f32, 2>::new(&mut [], shape).unwrap();
    assert_eq!(Arithmetic::new(Add).run((repeated(&1.0, shape), repeated(&1.0, [])), y), Ok(()));
}
