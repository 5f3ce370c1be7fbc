//! Checks one case against its plain loop, and times each way to run it.

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use ukern::{Isa, Scratch};
use ukern_bench::limits::{Operation, Work};
use ukern_bench::timing::{Pace, measure, medians};

use super::tensor::{Number, Tensor};

/// A plain loop that takes longer than this is timed once.
const SLOW: Duration = Duration::from_micros(500);

/// Seconds for a call, and what else is known of it.
pub struct Times {
    pub planned: f64,
    pub one_shot: f64,
    pub plain: f64,
    pub limit: f64,
    /// Multiply-adds, or else bytes.
    pub work: f64,
    pub scratch_bytes: usize,
}

pub enum Way<'a> {
    Planned(&'a mut Scratch),
    OneShot,
    Plain,
}

/// What a case must do, besides writing its output.
#[derive(Clone, Copy)]
pub struct Job {
    pub isa: Isa,
    pub read: usize,
    pub products: Option<(Operation, usize)>,
    /// Whether outputs are integers that may differ by 1.
    pub is_rounded: bool,
}

impl Job {
    pub fn reading(isa: Isa, read: usize) -> Self {
        Self { isa, read, products: None, is_rounded: false }
    }

    pub fn multiplying(self, operation: Operation, count: usize) -> Self {
        Self { products: Some((operation, count)), ..self }
    }

    pub fn rounded(self) -> Self {
        Self { is_rounded: true, ..self }
    }

    pub fn race<Y: Number, const R: usize>(
        self,
        mut y: Tensor<Y, R>,
        run: &mut dyn FnMut(Way, &mut Tensor<Y, R>) -> ukern::Result<()>,
    ) -> Result<Times> {
        let (mut scratch, mut expected, mut first_plain) = (Scratch::new(), vec![], Duration::ZERO);
        for way in [Way::Plain, Way::Planned(&mut scratch), Way::OneShot] {
            y.fill(|_| Y::nearest(77.0));
            let (outcome, elapsed) = measure(|| run(way, &mut y));
            outcome?;
            match expected.is_empty() {
                true => (expected, first_plain) = (y.reals(), elapsed),
                false => self.check(&y.reals(), &expected).context("the plain loop disagrees")?,
            }
        }
        let (written, scratch_bytes) = (y.bytes(), scratch.bytes());
        let mut call = |contestant| match contestant {
            0 => run(Way::Planned(&mut scratch), &mut y),
            1 => run(Way::OneShot, &mut y),
            _ => run(Way::Plain, &mut y),
        };
        Ok(Times { scratch_bytes, ..self.time(written, first_plain, &mut call)? })
    }

    fn check(self, found: &[f32], expected: &[f32]) -> Result<()> {
        let largest = expected.iter().fold(0.0_f32, |largest, value| largest.max(value.abs()));
        let error = if self.is_rounded { 1.0 } else { 1e-3 * largest };
        for (at, (found, expected)) in found.iter().zip(expected).enumerate() {
            ensure!((found - expected).abs() <= error, "y[{at}] is {found}, not {expected}");
        }
        Ok(())
    }

    /// `call` takes 0 for the plan, 1 for a one-shot call and 2 for the plain loop.
    fn time(
        self,
        written: usize,
        first_plain: Duration,
        call: &mut dyn FnMut(usize) -> ukern::Result<()>,
    ) -> Result<Times> {
        let seconds = medians(Pace::QUICK, 2 + usize::from(first_plain < SLOW), |way, calls| {
            let (outcome, elapsed) = measure(|| (0..calls).try_for_each(|_| call(way)));
            outcome.map(|()| elapsed)
        })?;
        let products = self.products.map(|(operation, count)| Work::MultiplyAdds(operation, count));
        let works = products.into_iter().chain([Work::Pass { read: self.read, written }]);
        let mut limits: Vec<_> = works.map(|work| work.limit(self.isa)).collect();
        let limits =
            medians(Pace::QUICK, limits.len(), |limit, calls| anyhow::Ok(limits[limit](calls)))?;
        Ok(Times {
            planned: seconds[0],
            one_shot: seconds[1],
            plain: seconds.get(2).copied().unwrap_or(first_plain.as_secs_f64()),
            limit: limits.into_iter().fold(0.0, f64::max),
            work: self.products.map_or(self.read + written, |(_, count)| count) as f64,
            scratch_bytes: 0,
        })
    }
}

/// Races `operator` and its `plan`, which take the same operands before the output `y`, against
/// the plain loop. A macro, since operators share no trait.
macro_rules! race {
    ($job:expr, $operator:ident, $plan:ident($($operand:expr),*), $y:ident => $plain:expr) => {
        $job.race($y, &mut |way, $y| match way {
            $crate::sweep::trial::Way::Planned(scratch) => {
                $plan.run($($operand,)* $y.view_mut(), scratch)
            }
            $crate::sweep::trial::Way::OneShot => $operator.run($($operand,)* $y.view_mut()),
            $crate::sweep::trial::Way::Plain => {
                $plain;
                Ok(())
            }
        })
    };
}
pub(super) use race;
