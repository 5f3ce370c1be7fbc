//! Checks an operator against its definition in `f64`.

use crate::{
    cut::Share,
    harness::{Call, ways},
    support::{Rng, Sample},
    tensor::{Output, Tensor, positions},
};
use std::fmt::Debug;
use ukern::{Isa, Result};

/// Runs a one-input operator in the way of `$call`. The arguments are those before `y`.
macro_rules! run {
    ($call:expr, $operator:expr, $plan:expr, ($($argument:expr),*), $y:expr) => {{
        use crate::harness::{Call, run_planned};
        let (plan, y) = ($plan.unwrap(), $y);
        let bytes = plan.scratch_bytes();
        match $call {
            Call::OneShot => $operator.run($($argument,)* y.view()).map(|()| None),
            Call::Planned => {
                run_planned(bytes, |scratch| plan.run($($argument,)* y.uninit(), scratch)).map(|()| None)
            }
            Call::Cut(cut) => plan.task($($argument,)* y.uninit()).and_then(|task| cut.run(task, bytes)),
        }
    }};
}
pub(crate) use run;

/// An exact result, and how far from it an output may be. With 0, even a zero's sign must match.
pub type Near = (f64, f64);

/// Checks that a one-shot run on each ISA is near `want`, and that other calls give the same bits.
pub fn check_ways<const R: usize>(
    rng: &mut Rng,
    y: Tensor<f32, R>,
    want: impl Fn([usize; R]) -> Near,
    in_task: impl Fn([usize; R]) -> [usize; 3],
    context: &dyn Debug,
    run: impl Fn(Isa, Call, &mut Output<f32, R>) -> Result<Share>,
) {
    let want: Vec<_> = positions(y.shape).map(|position| (position, want(position))).collect();
    let mut y = Output::unchanged(y);
    for (isa, call) in ways(rng) {
        let (outcome, context) = (run(isa, call, &mut y), (isa, call, context));
        if !matches!(call, Call::OneShot) {
            y.check_share("y", &outcome, &in_task, &context);
            continue;
        }
        assert_eq!(outcome, Ok(None), "{context:?}");
        for &(position, (exact, slack)) in &want {
            let got = y.tensor.at(position);
            let is_near = exact.is_finite() && (f64::from(got) - exact).abs() < slack;
            assert!(
                is_near || got.same(exact as f32),
                "y{position:?} is {got}, expected {exact} ± {slack}, in {:?} of {context:?}",
                y.tensor
            );
        }
        let written = y.tensor.buffer.iter().filter(|value| !value.same(f32::UNWRITTEN)).count();
        assert_eq!(written, want.len(), "a gap was written, in {context:?}");
        y.expect_the_same_again();
    }
}
