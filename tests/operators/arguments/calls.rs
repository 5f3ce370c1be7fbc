//! Makes a case's call, and holds it to what every operator promises.

use super::{Case, Outcome, Stop, operands::stored_shape};
use crate::{
    cut::Cut,
    geometry::is_modest,
    heap,
    support::Sample,
    tensor::{Output, Storage, Tensor, positions},
};
use rand::RngExt;
use std::{cell::RefCell, thread};
use ukern::{Result, Scratch, ViewMut};

/// The most multiplications, or the like, in a call.
const MOST_WORK: usize = 1 << 21;

thread_local! {
    /// It holds what other plans have left in it.
    static USED: RefCell<Scratch> = const { RefCell::new(Scratch::new()) };
}

pub enum Way<'a> {
    OneShot,
    Planned(&'a mut Scratch),
    Cut(Cut),
}

/// The closure that calls an operator or its plan in any [`Way`], with the given arguments. Those of
/// a one-shot call follow `once`, if they differ.
macro_rules! ways {
    ($operator:ident, $plan:ident, |$y:ident| $arguments:tt) => {
        ways!($operator, $plan, |$y| $arguments, once $arguments)
    };
    ($operator:ident, $plan:ident, |$y:ident| $arguments:tt, once $once:tt) => {
        ways!($operator, $plan, |$y| run, task $arguments, once $once)
    };
    ($operator:ident, $plan:ident, |$y:ident| in_place $arguments:tt) => {
        ways!($operator, $plan, |$y| run_in_place, task_in_place $arguments, once $arguments)
    };
    ($operator:ident, $plan:ident, |$y:ident| $run:ident, $task:ident ($($argument:expr),*), once ($($once:expr),*)) => {
        ($plan.scratch_bytes(), &|$y, way| match way {
            super::calls::Way::OneShot => $operator.$run($($once),*),
            super::calls::Way::Planned(scratch) => $plan.$run($($argument,)* scratch),
            super::calls::Way::Cut(cut) => {
                cut.run($plan.$task($($argument),*)?, $plan.scratch_bytes()).map(drop)
            }
        })
    };
}
pub(super) use ways;

/// A plan's `scratch_bytes`, and its call. Being `Sync`, it shows that the plan is.
type Ways<'a, T, const R: usize> = (usize, &'a (dyn Fn(ViewMut<T, R>, Way) -> Result<()> + Sync));

pub trait Value: Sample + Send + Sync + Into<f64> {}

impl<T: Sample + Send + Sync + Into<f64>> Value for T {}

impl Case<'_> {
    /// Calls an operator that writes an output of `shape`.
    pub fn writes<T: Value, const R: usize>(
        &mut self,
        shape: [usize; R],
        ways: Ways<T, R>,
    ) -> Outcome {
        self.call(shape, false, ways)
    }

    /// Calls an operator that reads its output too.
    pub fn updates<T: Value, const R: usize>(
        &mut self,
        shape: [usize; R],
        ways: Ways<T, R>,
    ) -> Outcome {
        self.call(shape, true, ways)
    }

    fn call<T: Value, const R: usize>(
        &mut self,
        shape: [usize; R],
        is_read: bool,
        (scratch_bytes, run): Ways<T, R>,
    ) -> Outcome {
        assert!(scratch_bytes <= self.most_scratch, "{scratch_bytes} bytes: {:?}", self.log);
        let shape = self.or_wrong(shape);
        let stored = stored_shape(shape)?;
        let work = self.depth.saturating_mul(stored.iter().product());
        if !shape.contains(&0) && (!is_modest(&shape) || (work > MOST_WORK && !self.is_wrong)) {
            return Err(Stop::TooMuchWork);
        }
        let (storage, first, again) =
            (self.pick(Storage::OF_OUTPUTS), self.pick(&[0, 1, 2, 3]), self.pick(&[0, 1, 2, 3]));
        let (rng, is_plain) = (self.rng.clone(), self.is_plain);
        let output = || {
            let (mut for_data, mut for_strides) = (rng.clone(), rng.clone());
            let storage = if is_plain { Storage::Dense } else { storage };
            let mut tensor = Tensor::unwritten(stored, storage, &mut for_strides);
            // Results that were never written differ between the two runs.
            if is_read || is_plain {
                tensor.fill_with(|| if is_read { T::small(&mut for_data) } else { T::default() });
            }
            Output::unchanged(tensor.stretched(shape))
        };

        let mut y = heap::limited(usize::MAX, output);
        self.note((&y.tensor, first, again));
        let result = match first {
            // It would plan anew, for the wrong shape.
            0 if !self.is_wrong => run(y.view(), Way::OneShot),
            1 => USED.with_borrow_mut(|scratch| run(y.view(), Way::Planned(scratch))),
            2 => run(y.view(), Way::Planned(&mut Scratch::new())),
            _ => Scratch::with_bytes(scratch_bytes / 2)
                .and_then(|mut scratch| run(y.view(), Way::Planned(&mut scratch))),
        };
        heap::limited(usize::MAX, || {
            if result.is_ok() {
                self.results = positions(shape).map(|at| y.tensor.at(at).into()).collect();
                y.accept_elements();
            }
            y.check("y", &(&result, &self.log));
            result?;
            if is_plain || self.is_wrong {
                return Ok(());
            }
            let cut = match again {
                0 => Cut::Evenly(self.rng.random_range(1..9)),
                1 => Cut::OnThreads(self.rng.random_range(2..5)),
                _ => Cut::Anywhere(self.rng.random()),
            };
            run(y.view(), Way::Cut(cut)).unwrap_or_else(|error| panic!("{error}: {:?}", self.log));
            y.check("y", &(cut, &self.log));
            if again == 1 {
                let mut copies = [(); 3].map(|()| output().expecting_as(&y));
                thread::scope(|scope| {
                    for y in copies.iter_mut().map(Output::view) {
                        scope.spawn(|| run(y, Way::Planned(&mut Scratch::new())).unwrap());
                    }
                });
                copies.iter_mut().for_each(|y| y.check("a thread's y", &self.log));
            }
            Ok(())
        })
    }
}
