//! The fixed-point operators.
//!
//! The layers are held to their `f32` operators, which have their own tests against `f64`.

mod errors;
mod pointwise;
mod products;
mod staged;

use crate::{
    cut::Share,
    harness::{Call, ways},
    support::{Rng, Sample},
    tensor::{Output, Tensor, positions},
};
use rand::RngExt;
use std::fmt::Debug;
use ukern::{FixedPoint, Isa, Result, View, ViewMut};

/// A raw type, by the definitions.
trait Raw: FixedPoint + Sample + Into<f64> + Into<i64> {
    const MOST_BITS: u32;

    fn saturating(whole: f64) -> Self;
    fn wrapping(whole: i64) -> Self;

    fn of(real: f64, bits: u32) -> Self {
        Self::saturating((real * f64::from(1 << bits)).round())
    }

    fn real(self, bits: u32) -> f64 {
        Into::<f64>::into(self) / f64::from(1 << bits)
    }

    fn every() -> Vec<Self> {
        (0..2 << Self::MOST_BITS).map(Self::wrapping).collect()
    }

    fn any_bits(rng: &mut Rng) -> u32 {
        rng.random_range(1..=Self::MOST_BITS)
    }
}

macro_rules! raws {
    ($($raw:ty),*) => {$(
        impl Raw for $raw {
            const MOST_BITS: u32 = Self::BITS - 1;

            fn saturating(whole: f64) -> Self {
                whole as Self
            }

            fn wrapping(whole: i64) -> Self {
                whole as Self
            }
        }
    )*};
}
raws!(i8, i16);

/// What an `f32` operator makes of the real values of `x`, in row order.
fn in_f32<const R: usize>(
    x: &Tensor<i8, R>,
    bits: u32,
    output_shape: [usize; R],
    run: impl FnOnce(View<f32, R>, ViewMut<f32, R>) -> Result<()>,
) -> Vec<f64> {
    let reals: Vec<_> = positions(x.shape).map(|at| x.at(at).real(bits) as f32).collect();
    let mut y = vec![0.0; output_shape.iter().product()];
    run(View::new(&reals, x.shape).unwrap(), ViewMut::new(&mut y, output_shape).unwrap()).unwrap();
    y.into_iter().map(f64::from).collect()
}

/// Whether `got` is `real` as a fixed-point number. Only a result that is close to a tie may round
/// either way, which is stricter than the operators promise.
fn is_nearest(got: i8, real: f64, bits: u32) -> bool {
    let slack = 0.01 / f64::from(1 << bits);
    (i8::of(real - slack, bits)..=i8::of(real + slack, bits)).contains(&got)
}

/// Checks a one-shot run on each ISA against the real results in `want`, and that the other calls
/// give the same bits and write nothing else.
fn check_ways<const R: usize>(
    rng: &mut Rng,
    y: Tensor<i8, R>,
    (want, bits): (Vec<f64>, u32),
    in_task: impl Fn([usize; R]) -> [usize; 3],
    context: &dyn Debug,
    run: impl Fn(Isa, Call, &mut Output<i8, R>) -> Result<Share>,
) {
    let (shape, mut y) = (y.shape, Output::unchanged(y));
    for (isa, call) in ways(rng) {
        let (outcome, context) = (run(isa, call, &mut y), (isa, call, bits, context));
        if matches!(call, Call::OneShot) {
            assert_eq!(outcome, Ok(None), "{context:?}");
            for (at, &real) in positions(shape).zip(&want) {
                let got = y.tensor.at(at);
                assert!(is_nearest(got, real, bits), "y{at:?} is {got} for {real}, in {context:?}");
            }
            y.accept_elements();
        }
        y.check_share("y", &outcome, &in_task, &context);
    }
}

/// Makes the call `$one_shot`, or runs `$task` of `$plan` whole or in parts, as `$call` says.
macro_rules! once_or_as_task {
    ($call:expr, $one_shot:expr, $plan:expr, $task:expr) => {{
        use crate::harness::{Call, run_planned};
        let bytes = $plan.scratch_bytes();
        match $call {
            Call::OneShot => $one_shot.map(|()| None),
            Call::Planned => {
                run_planned(bytes, |scratch| ukern::Task::run($task?, scratch)).map(|()| None)
            }
            Call::Cut(cut) => cut.run($task?, bytes),
        }
    }};
}
use once_or_as_task;
