//! Drives every operator with any arguments: zero and huge sizes, wrong shapes, weights for another
//! ISA, any scratch, and little memory.
//!
//! A call gives an error and leaves its output untouched, or it gives what `scalar` does on dense
//! copies, with the same bits on any threads. The other modules tie `scalar` to the definitions.
//! A string of bytes makes every choice, so that `tests/fuzz` can search the same cases.

mod calls;
mod case;
mod operands;

#[cfg(feature = "conv")]
mod conv;
#[cfg(feature = "elementwise")]
mod elementwise;
#[cfg(feature = "fixed")]
mod fixed;
#[cfg(feature = "layers")]
mod layers;
mod movers;
mod products;
#[cfg(feature = "vision")]
mod vision;

use calls::ways;
use case::{Case, Outcome, Stop};
use std::iter::zip;
use ukern::{ErrorKind::Invalid, Isa};

/// Makes one call of an operator.
pub type Driver = fn(&mut Case) -> Outcome;

/// Lists a module's drivers, and gives each a test.
macro_rules! drivers {
    ($($(#[$only:meta])* $name:ident),* $(,)?) => {
        pub const DRIVERS: &[super::Driver] = &[$($(#[$only])* $name),*];

        #[cfg(test)]
        mod tests {
            $($(#[$only])* #[test] fn $name() {
                crate::arguments::check_at_random(super::$name);
            })*
        }
    };
}
use drivers;

#[allow(dead_code, reason = "it is the fuzzer's")]
pub fn every_driver() -> Vec<Driver> {
    [
        movers::DRIVERS,
        products::DRIVERS,
        #[cfg(feature = "conv")]
        conv::DRIVERS,
        #[cfg(feature = "elementwise")]
        elementwise::DRIVERS,
        #[cfg(feature = "fixed")]
        fixed::DRIVERS,
        #[cfg(feature = "layers")]
        layers::DRIVERS,
        #[cfg(feature = "vision")]
        vision::DRIVERS,
    ]
    .concat()
}

/// Checks the case that `choices` spell, and says whether it had results to compare.
pub fn check(driver: Driver, isas: &[Isa], choices: &[u8]) -> bool {
    let (case, outcome) = Case::run(driver, isas, choices, false);
    if case.is_wrong {
        assert!(outcome.is_err(), "a mistake was let through: {:?}", case.log);
        return false;
    }
    let (plain, expected) = Case::run(driver, isas, choices, true);
    match (outcome, expected) {
        (Ok(()), Ok(())) => {}
        (Err(Stop::Refused(error)), Ok(())) | (Ok(()), Err(Stop::Refused(error))) => {
            assert!(error.kind() != Invalid, "only one run says {error}: {:?}", case.log);
            return false;
        }
        _ => return false,
    }
    let finite = plain.results.iter().filter(|want| want.is_finite());
    let largest = finite.fold(1.0, |largest, want| want.abs().max(largest));
    let slack = case.tolerance.absolute + case.tolerance.of_largest * largest;
    for (i, (got, want)) in zip(&case.results, &plain.results).enumerate() {
        let is_near = got == want || (got.is_nan() && want.is_nan()) || (got - want).abs() <= slack;
        assert!(is_near || slack.is_infinite(), "y[{i}] is {got}, not {want}: {:?}", case.log);
    }
    !case.results.is_empty()
}

#[cfg(test)]
fn check_at_random(driver: Driver) {
    use rand::RngExt;
    let (isas, mut compared) = (crate::support::isas(), 0);
    crate::harness::cases(2000, |rng| {
        compared += usize::from(check(driver, &isas, &rng.random::<[u8; 128]>()));
    });
    assert!(compared >= 50 || crate::support::is_short(), "only {compared} cases had results");
}
