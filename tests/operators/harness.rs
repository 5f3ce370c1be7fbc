//! Draws the cases, and chooses the ways in which each is run.

use crate::{
    cut::Cut,
    heap,
    support::{self, Rng},
};
use rand::seq::IndexedRandom;
use std::panic::{AssertUnwindSafe, catch_unwind};
use ukern::{Isa, Result, Scratch};

/// Calls `case` `count` times, or a hundredth as often in a short run.
pub fn cases(count: usize, mut case: impl FnMut(&mut Rng)) {
    let seed = support::seed();
    let mut rng = support::rng(seed);
    for number in 0..if support::is_short() { count.div_ceil(100) } else { count } {
        let outcome = catch_unwind(AssertUnwindSafe(|| case(&mut rng)));
        assert!(outcome.is_ok(), "case {number} of UKERN_SEED={seed} failed");
    }
}

/// [`cases`] that take each of `choices` in turn. A short run may not reach them all, so the first
/// depends on `count`, and the tests between them do.
pub fn cases_in_turn<T: Copy, const N: usize>(
    count: usize,
    choices: [T; N],
    mut case: impl FnMut(T, &mut Rng),
) {
    let mut turns = choices.into_iter().cycle().skip(count / 7);
    cases(count, |rng| case(turns.next().unwrap(), rng));
}

pub fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    *choices.choose(rng).unwrap()
}

/// The way an operator is called.
#[derive(Clone, Copy, Debug)]
pub enum Call {
    /// Into an initialised output.
    OneShot,
    /// Through [`run_planned`], into an output of `MaybeUninit`.
    Planned,
    /// As a task, into an output of `MaybeUninit`.
    Cut(Cut),
}

/// Each ISA, with one of its profiles, in each way of calling.
pub fn ways(rng: &mut Rng) -> Vec<(Isa, Call)> {
    let calls = |isa| {
        let isa = pick(rng, &list_profiles(isa));
        [Call::OneShot, Call::Planned, Call::Cut(Cut::any(rng))].map(|call| (isa, call))
    };
    support::isas().into_iter().flat_map(calls).collect()
}

/// `isa` as it is, twice, and then with the smallest and the largest caches.
pub fn list_profiles(isa: Isa) -> [Isa; 4] {
    let with_sizes = |sizes| {
        let mut profile = isa.profile();
        [profile.l1_bytes, profile.l2_bytes, profile.l3_bytes, profile.line_bytes] = sizes;
        isa.with_profile(profile).unwrap()
    };
    [
        isa,
        isa,
        with_sizes([4 << 10, 16 << 10, 16 << 10, 16]),
        with_sizes([1 << 20, 64 << 20, 1 << 30, 256]),
    ]
}

/// Runs a plan with the scratch that it asked for, and checks that it allocates nothing more.
#[track_caller]
pub fn run_planned<T>(
    scratch_bytes: usize,
    run: impl FnOnce(&mut Scratch) -> Result<T>,
) -> Result<T> {
    let mut scratch = Scratch::with_bytes(scratch_bytes)?;
    let before = heap::allocations();
    let value = run(&mut scratch)?;
    assert_eq!(heap::allocations(), before, "a run outgrew its {scratch_bytes} bytes of scratch");
    Ok(value)
}
