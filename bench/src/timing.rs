//! The timing loop. Contestants take turns, so that a change of clock speed or load hits all alike.

use std::thread;
use std::time::{Duration, Instant};

/// A call longer than this gains nothing from finding the caches warm.
const LONG_CALL: Duration = Duration::from_millis(20);
const MIN_ROUNDS: usize = 9;
const BUDGET: Duration = Duration::from_secs(2);

/// How long a timing takes.
#[derive(Clone, Copy)]
pub struct Pace {
    /// Far above the clock's resolution, yet short enough that most turns escape preemption.
    turn: Duration,
    /// Rounds go on to this number while they fit in [`BUDGET`].
    rounds: usize,
}

impl Pace {
    /// For figures that are compared to within a few percent.
    pub const STEADY: Self = Self { turn: Duration::from_millis(1), rounds: 61 };
    /// For thousands of cases.
    pub const QUICK: Self = Self { turn: Duration::from_micros(60), rounds: MIN_ROUNDS };
}

/// Runs `work`, and returns its result and its duration.
pub fn measure<T>(work: impl FnOnce() -> T) -> (T, Duration) {
    let start = Instant::now();
    (work(), start.elapsed())
}

/// Times a given number of calls of something.
pub type Batch = Box<dyn FnMut(u64) -> Duration>;

/// The batch that repeats `call`, with no dispatch inside its loop.
pub fn batch(mut call: impl FnMut() + 'static) -> Batch {
    Box::new(move |calls| measure(|| (0..calls).for_each(|_| call())).1)
}

/// The median seconds per call of each contestant, where `time(contestant, calls)` runs a batch.
///
/// # Errors
///
/// The first error from `time`.
pub fn medians<E>(
    pace: Pace,
    contestants: usize,
    mut time: impl FnMut(usize, u64) -> Result<Duration, E>,
) -> Result<Vec<f64>, E> {
    let estimates = (0..contestants)
        .map(|contestant| estimate_call(pace.turn, |calls| time(contestant, calls)))
        .collect::<Result<Vec<_>, E>>()?;

    let mut samples = vec![Vec::new(); contestants];
    let mut order: Vec<_> = (0..contestants).collect();
    let mut rng = fastrand::Rng::with_seed(0);
    let start = Instant::now();
    for _ in (0..pace.rounds).take_while(|&round| round < MIN_ROUNDS || start.elapsed() < BUDGET) {
        // In a fixed order, each would always inherit the caches and clock of the same rival.
        rng.shuffle(&mut order);
        for &contestant in &order {
            let calls = (pace.turn.as_secs_f64() / estimates[contestant]).max(1.0) as u64;
            thread::yield_now(); // On a shared core, the turn then starts a fresh time slice.
            if estimates[contestant] < LONG_CALL.as_secs_f64() {
                time(contestant, calls.div_ceil(4))?;
            }
            samples[contestant].push(time(contestant, calls)?.as_secs_f64() / calls as f64);
        }
    }
    Ok(samples.into_iter().map(median).collect())
}

/// Roughly the seconds that one call takes.
fn estimate_call<E>(
    turn: Duration,
    mut time: impl FnMut(u64) -> Result<Duration, E>,
) -> Result<f64, E> {
    let mut calls = 1;
    loop {
        // Either may be slowed by page faults, lazy set-up or another process.
        let elapsed = time(calls)?.min(time(calls)?);
        if elapsed >= turn / 4 {
            return Ok(elapsed.as_secs_f64() / calls as f64);
        }
        calls *= 4;
    }
}

fn median(mut samples: Vec<f64>) -> f64 {
    samples.sort_by(f64::total_cmp);
    samples[samples.len() / 2]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn medians_are_per_call_and_ignore_outliers() {
        let costs = [Duration::from_nanos(3), Duration::from_millis(50)];
        let mut batches = 0;
        let seconds = medians(Pace::STEADY, costs.len(), |contestant, calls| {
            batches += 1;
            let disturbance = if batches % 7 == 0 { 10 } else { 1 };
            u32::try_from(calls).map(|calls| costs[contestant] * calls * disturbance)
        });
        for (seconds, cost) in seconds.unwrap().into_iter().zip(costs) {
            assert!((seconds / cost.as_secs_f64() - 1.0).abs() < 1e-9, "{seconds} for {cost:?}");
        }
    }
}
