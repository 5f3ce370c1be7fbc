//! Runs each case in every way, and judges the outcome.

use crate::{
    case::{self, Case},
    support::{self, Guard},
    tensor::{Number, Tensor},
};
use safetensors::{Dtype, SafeTensors, tensor::TensorView};
use std::{
    fmt,
    panic::{AssertUnwindSafe, catch_unwind},
};
use ukern::{Isa, Result};

/// The way an operator is called.
#[derive(Clone, Copy, Debug)]
pub enum Call {
    OneShot,
    Planned,
}

/// One way to run a case.
pub struct Trial<'a> {
    pub case: &'a Case,
    pub isa: Isa,
    pub call: Call,
    guard: Guard,
    tensors: &'a SafeTensors<'a>,
}

/// Gives `run` every trial of `family`. A case stops at its first failure, and the others go on.
pub fn run_family(family: &str, run: fn(&Trial)) {
    let (cases, bytes) = (Case::all(family), case::read(family, "safetensors"));
    assert!(!cases.is_empty(), "{family} has no cases");
    let tensors = &SafeTensors::deserialize(&bytes).expect("the tensors should be safetensors");
    let first_failure = |case| {
        let mut trials = support::isas().into_iter().flat_map(|isa| {
            [Call::OneShot, Call::Planned].into_iter().flat_map(move |call| {
                Guard::BOTH.map(|guard| Trial { case, isa, call, guard, tensors })
            })
        });
        trials.find(|trial| catch_unwind(AssertUnwindSafe(|| run(trial))).is_err())
    };
    let failures: Vec<_> = cases.iter().filter_map(first_failure).collect();
    assert!(
        failures.is_empty(),
        "{} of {} cases failed: {failures:#?}",
        failures.len(),
        cases.len()
    );
}

impl Trial<'_> {
    pub fn input<T: Number, const R: usize>(&self, key: &str) -> Tensor<T, R> {
        Tensor::load(&self.stored("in", key), self.guard)
    }

    pub fn optional_input<T: Number, const R: usize>(&self, key: &str) -> Option<Tensor<T, R>> {
        self.tensors.tensor(&self.path("in", key)).is_ok().then(|| self.input(key))
    }

    pub fn input_type(&self, key: &str) -> Dtype {
        self.stored("in", key).dtype()
    }

    #[cfg(feature = "layers")]
    pub fn input_rank(&self, key: &str) -> usize {
        self.stored("in", key).shape().len()
    }

    /// The type to ask for. A case that must fail has none.
    #[allow(dead_code, reason = "only some mixes of features have cases of several types")]
    pub fn output_type(&self, key: &str) -> Option<Dtype> {
        self.case.tolerance.map(|_| self.stored("want", key).dtype())
    }

    /// An output of the shape that a plan gave. If planning failed, no shape is right.
    pub fn output<T: Number, const R: usize>(&self, shape: Result<[usize; R]>) -> Tensor<T, R> {
        Tensor::unwritten(shape.unwrap_or([1; R]), self.guard)
    }

    /// Judges a call's `result`, and its output `key`, which was unwritten before.
    pub fn check<T: Number, const R: usize>(
        &self,
        result: &Result<()>,
        key: &str,
        got: &Tensor<T, R>,
    ) {
        self.check_in_place(result, key, got, &self.output(Ok(got.shape)));
    }

    /// Judges a call's `result`, and its output `key`, which held `before`.
    pub fn check_in_place<T: Number, const R: usize>(
        &self,
        result: &Result<()>,
        key: &str,
        got: &Tensor<T, R>,
        before: &Tensor<T, R>,
    ) {
        match (result, self.case.tolerance) {
            (Ok(()), Some(tolerance)) => self.compare(key, got, tolerance),
            (Err(_), None) => support::assert_same(key, &got.data, &before.data, self),
            (Ok(()), None) => panic!("{self:?}: expected an error"),
            (Err(error), Some(_)) => panic!("{self:?}: {error}"),
        }
    }

    fn compare<T: Number, const R: usize>(
        &self,
        key: &str,
        got: &Tensor<T, R>,
        [atol, rtol]: [f64; 2],
    ) {
        let want = Tensor::<T, R>::load(&self.stored("want", key), self.guard);
        assert_eq!(got.shape, want.shape, "{self:?}: the shape of {key}");
        for (offset, (&found, &expected)) in got.data.iter().zip(&*want.data).enumerate() {
            let (x, y): (f64, f64) = (found.into(), expected.into());
            assert!(
                found.same(expected) || (y.is_finite() && (x - y).abs() <= atol + rtol * y.abs()),
                "{self:?}: {key}{:?} is {found:?}, expected {expected:?}",
                got.position(offset)
            );
        }
    }

    fn path(&self, role: &str, key: &str) -> String {
        format!("{}/{role}/{key}", self.case.name)
    }

    fn stored(&self, role: &str, key: &str) -> TensorView<'_> {
        self.tensors.tensor(&self.path(role, key)).unwrap_or_else(|error| panic!("{error}"))
    }
}

impl fmt::Debug for Trial<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { case, isa, call, guard, .. } = self;
        write!(f, "{} on {isa} ({call:?}, guard {guard:?})", case.name)
    }
}
