//! Runs the generated checks of the vector operations.

use super::lanes::Lane;
use crate::{
    PreparedTest, format_ignore_reason,
    support::{self, Buffer, Guard, Rng, Sample, assert_same},
};
use rand::RngExt;
use std::ops::Range;
use ukern::{
    Isa,
    simd::{Routine, Simd},
};

const TRIALS: usize = 300;

/// Compares one operation with its meaning, on arguments from a [`Trial`].
pub trait OpCheck {
    const ROUNDS: bool;

    /// # Safety
    /// The CPU must run `S`.
    unsafe fn check<S: Simd>(trial: &mut Trial);
}

pub fn prepare_op_test<C: OpCheck>(name: &'static str, isa_name: &str) -> PreparedTest {
    match support::isas().into_iter().find(|isa| isa.name() == isa_name) {
        Some(isa) => Ok(Box::new(move || test_op::<C>(name, isa))),
        None => Err(format_ignore_reason(isa_name)),
    }
}

fn test_op<C: OpCheck>(name: &'static str, isa: Isa) {
    struct Check<'a, C>(&'a mut Trial, std::marker::PhantomData<C>);

    impl<C: OpCheck> Routine for Check<'_, C> {
        type Output = ();

        #[inline(always)]
        unsafe fn run<S: Simd>(self) {
            // SAFETY: a routine's caller has detected `S`.
            unsafe { C::check::<S>(self.0) }
        }
    }

    let mut trial =
        Trial { name, rng: support::rng(support::seed()), number: 0, rounds: C::ROUNDS };
    for number in 0..TRIALS {
        trial.number = number;
        // SAFETY: a check makes its own buffers.
        unsafe { isa.run(Check::<C>(&mut trial, Default::default())) };
    }
}

pub struct Trial {
    name: &'static str,
    rng: Rng,
    number: usize,
    rounds: bool,
}

/// Memory that the operation writes, and its twin that the meaning writes.
pub struct Target<T> {
    pub got: Buffer<T>,
    pub want: Vec<T>,
}

impl Trial {
    fn guard(&self) -> Guard {
        Guard::BOTH[self.number % 2]
    }

    /// Some trials have no special value at all, or a wide vector would never be free of NaN.
    pub fn values<T: Lane>(&mut self, len: usize) -> Vec<T> {
        let share = [0.0, 0.1, 1.0][self.number % 3];
        let draw = |rng: &mut Rng| {
            if self.rounds {
                T::exact(rng)
            } else if rng.random_bool(share) {
                T::awkward(rng)
            } else {
                T::small(rng)
            }
        };
        (0..len).map(|_| draw(&mut self.rng)).collect()
    }

    pub fn number(&mut self, range: Range<usize>) -> usize {
        self.rng.random_range(range)
    }

    /// Some make many products whole, and some none.
    pub fn factor(&mut self) -> f64 {
        self.number(0..1 << 18) as f64 / [1.0, 2.0, 8.0, 255.0, 1e6, 1e30][self.number(0..6)]
    }

    pub fn order(&mut self, lanes: usize) -> Vec<u32> {
        (0..lanes).map(|_| self.number(0..lanes) as u32).collect()
    }

    pub fn source<T: Lane>(&mut self, len: usize) -> Buffer<T> {
        Buffer::from_slice(&self.values(len), self.guard())
    }

    /// Either end of a buffer is aligned to any vector that fills it. Spare elements at the end
    /// move an unaligned target off that boundary.
    pub fn target<T: Sample>(&mut self, len: usize, aligned: bool) -> Target<T> {
        let want = vec![T::UNWRITTEN; len + if aligned { 0 } else { self.number(0..2) }];
        Target { got: Buffer::from_slice(&want, self.guard()), want }
    }

    pub fn compare<T: Sample>(&self, got: &[T], want: &[T]) {
        let context = format_args!("trial {} of seed {}", self.number, support::seed());
        // The sign of a zero sum depends on the order.
        let zero = T::default();
        let settle = |x: &T| if self.rounds && *x == zero { zero } else { *x };
        let [got, want] = [got, want].map(|lanes| lanes.iter().map(settle).collect::<Vec<_>>());
        assert_same(self.name, &got, &want, &context);
    }
}
