//! The ways to cut a task and run its parts.

use crate::{
    harness::run_planned,
    support::{self, Rng},
};
use rand::RngExt;
use std::{ops::Range, thread};
use ukern::{Result, Scratch, Task};

/// The box of a task that was run, unless all of it was.
pub type Share = Option<[Range<usize>; 3]>;

#[derive(Clone, Copy, Debug)]
pub enum Cut {
    /// By `split`, into this many parts.
    Evenly(usize),
    /// By `split_at`, at the places that a seed gives.
    Anywhere(u64),
    /// On both sides of every axis, and only the middle is run.
    OnePart(u64),
    /// By `split`, with a thread for each of this many parts.
    OnThreads(usize),
    /// By `run_parallel`, on this many threads.
    #[cfg(feature = "rayon")]
    OnPool(usize),
}

impl Cut {
    /// Any cut that stays on this thread.
    pub fn any(rng: &mut Rng) -> Self {
        match rng.random_range(0..3) {
            0 => Self::Evenly(rng.random_range(0..9)),
            1 => Self::Anywhere(rng.random()),
            _ => Self::OnePart(rng.random()),
        }
    }

    /// Runs `task`, whose plan asked for `scratch_bytes`.
    pub fn run(self, task: impl Task, scratch_bytes: usize) -> Result<Share> {
        match self {
            Self::Evenly(count) => run_planned(scratch_bytes, |scratch| {
                let (whole, mut parts) = (volume(&task), task.split(count));
                assert_eq!(parts.len(), count.max(1));
                let mut covered = 0;
                parts.try_for_each(|part| {
                    covered += volume(&part);
                    part.run(scratch)
                })?;
                assert_eq!(covered, whole, "the parts should add up to the task");
                Ok(None)
            }),
            Self::Anywhere(seed) => run_planned(scratch_bytes, |scratch| {
                run_in_pieces(&mut Some(task), 3, &mut support::rng(seed), scratch).map(|()| None)
            }),
            Self::OnePart(seed) => run_planned(scratch_bytes, |scratch| {
                run_middle(task, &mut support::rng(seed), scratch)
            }),
            Self::OnThreads(count) => thread::scope(|scope| {
                for part in task.split(count) {
                    scope.spawn(move || run_planned(scratch_bytes, |it| part.run(it)).unwrap());
                }
                Ok(None)
            }),
            #[cfg(feature = "rayon")]
            Self::OnPool(threads) => {
                let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
                pool.install(|| {
                    let (bytes, mut scratch) = (threads * scratch_bytes, Scratch::new());
                    task.run_parallel(&mut scratch)?;
                    assert!(scratch.bytes() <= bytes, "{scratch:?} is over {bytes} bytes");
                    Ok(None)
                })
            }
        }
    }
}

fn volume(task: &impl Task) -> usize {
    task.extent().iter().product()
}

/// Takes `task` by reference and moves it only in the helpers, so that the recursion adds little to
/// the stack use that `.ci/stack` bounds.
fn run_in_pieces(
    task: &mut Option<impl Task>,
    cuts: u32,
    rng: &mut Rng,
    scratch: &mut Scratch,
) -> Result<()> {
    if cuts == 0 {
        return take_and_run(task, scratch);
    }
    let mut second = None;
    split_randomly(task, &mut second, rng)?;
    run_in_pieces(task, cuts - 1, rng, scratch)?;
    run_in_pieces(&mut second, cuts - 1, rng, scratch)
}

fn take_and_run(task: &mut Option<impl Task>, scratch: &mut Scratch) -> Result<()> {
    task.take().unwrap().run(scratch)
}

/// Splits `first`. The halves come in either order, so that neither can hide a stray write of the
/// other's.
fn split_randomly<T: Task>(
    first: &mut Option<T>,
    second: &mut Option<T>,
    rng: &mut Rng,
) -> Result<()> {
    let (task, axis) = (first.take().unwrap(), rng.random_range(0..3));
    let position = rng.random_range(0..=task.extent()[axis]);
    let mut halves = <[_; 2]>::from(task.split_at(axis, position)?);
    halves.rotate_left(rng.random_range(0..2));
    [*first, *second] = halves.map(Some);
    Ok(())
}

fn run_middle(mut task: impl Task, rng: &mut Rng, scratch: &mut Scratch) -> Result<Share> {
    let share = task.extent().map(|len| {
        let start = rng.random_range(0..len.max(1));
        start..rng.random_range(len.min(start + 1)..=len)
    });
    for (axis, range) in share.iter().enumerate() {
        task = task.split_at(axis, range.end)?.0.split_at(axis, range.start)?.1;
    }
    task.run(scratch).map(|()| Some(share))
}
