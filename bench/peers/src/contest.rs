//! How a suite is run: enter the contestants, check each one's output, then time them in turns.

use std::collections::BTreeMap;
use std::hint::black_box;
use std::iter;
use std::time::Duration;

use anyhow::{Context, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use ukern::Isa;
use ukern_bench::timing::{self, Batch, Pace};

use crate::peers::{Entrant, Peer};
use crate::threads;
use crate::workloads::label;

/// One case of a suite with its operands, which all the contestants in this process share.
pub trait Problem: Sized + 'static {
    const SUITE: &str;
    const PEERS: &[Peer<Self>];

    /// An entry of the workloads file.
    type Case: DeserializeOwned;
    /// What a foreign peer is told. For a native one it is `repr(C)`, mirrored in `native/race.h`.
    type Params: Serialize;

    fn params(case: Self::Case) -> Result<Self::Params>;
    fn new(params: Self::Params) -> Self;
    fn operands(&mut self) -> Operands<'_, Self::Params>;

    /// The library on this thread, or if `PARALLEL` on the current pool.
    fn ukern<const PARALLEL: bool>(&self, isa: Isa) -> Result<Entry<Self>>;
    /// One core doing the same amount of work. Its output means nothing.
    fn limit(&self, isa: Isa) -> Result<Entry<Self>>;
    /// Whether the outputs hold the right result.
    fn check(&self) -> Result<()>;

    /// The nearest work for a peer that declines this problem, each with a note on how it differs.
    /// The peer runs the first that it accepts.
    fn stand_ins(&self) -> Vec<(&'static str, Self::Params)> {
        Vec::new()
    }

    /// The classes of cases that this one belongs to. Each gets a summary of its own.
    fn classes(&self) -> Vec<&'static str> {
        Vec::new()
    }
}

/// A problem as a foreign peer sees it. The bytes never move while the problem lives.
pub struct Operands<'a, Params> {
    pub params: &'a Params,
    pub inputs: Vec<&'a [u8]>,
    pub outputs: Vec<&'a mut [u8]>,
}

/// One way to solve a problem, set up and ready to run.
pub trait Contestant<P> {
    /// Solves the problem `calls` times over.
    fn time(&mut self, problem: &mut P, calls: u64) -> Result<Duration>;

    /// Puts the last result in the problem's outputs, if it was left elsewhere or in another form.
    fn publish(&mut self, _problem: &mut P) -> Result<()> {
        Ok(())
    }
}

/// A loop that needs none of the problem's operands.
impl<P> Contestant<P> for Batch {
    fn time(&mut self, _: &mut P, calls: u64) -> Result<Duration> {
        Ok(self(calls))
    }
}

pub type Entry<P> = Box<dyn Contestant<P>>;

/// Enters a Rust function. It gets a timing loop of its own, so a call costs no dispatch.
pub fn entry<P>(mut call: impl FnMut(&mut P) -> Result<()> + 'static) -> Entry<P> {
    self_timed(move |problem, calls| repeat(calls, || call(black_box(problem))))
}

/// Enters a Rust function that has something to do before it calls [`repeat`].
pub fn self_timed<P>(time: impl FnMut(&mut P, u64) -> Result<Duration> + 'static) -> Entry<P> {
    struct Timed<F>(F);

    impl<P, F: FnMut(&mut P, u64) -> Result<Duration>> Contestant<P> for Timed<F> {
        fn time(&mut self, problem: &mut P, calls: u64) -> Result<Duration> {
            self.0(problem, calls)
        }
    }

    Box::new(Timed(time))
}

/// Times `calls` of `call`.
pub fn repeat(calls: u64, mut call: impl FnMut() -> Result<()>) -> Result<Duration> {
    let (outcome, elapsed) = timing::measure(|| (0..calls).try_for_each(|_| call()));
    outcome.map(|()| elapsed)
}

/// Runs `plan(operands)` on this thread, or if `parallel` on the current pool. A macro, since plans
/// share no trait.
macro_rules! run_plan {
    ($parallel:expr, $plan:ident($($operand:expr),*), $scratch:expr) => {
        anyhow::Ok(match $parallel {
            true => ukern::Task::run_parallel($plan.task($($operand),*)?, $scratch),
            false => $plan.run($($operand,)* $scratch),
        }?)
    };
}
pub(crate) use run_plan;

pub struct Rules {
    pub isa: Isa,
    pub threads: usize,
    /// The peers that may enter; `None` admits all.
    pub peers: Option<Vec<String>>,
}

impl Rules {
    fn admits(&self, peer: &str) -> bool {
        self.peers.as_ref().is_none_or(|names| names.iter().any(|name| name == peer))
    }
}

pub const UKERN: &str = "ukern";
/// The library on one thread, when the race has more.
pub const UKERN_1: &str = "ukern_1";
pub const LIMIT: &str = "limit";

/// The result of one case.
#[derive(Serialize)]
pub struct Row {
    pub suite: &'static str,
    pub case: Value,
    /// The median time of a call, for ukern, the limit and each peer that could do the case.
    pub seconds: BTreeMap<&'static str, f64>,
    #[serde(skip)]
    pub classes: Vec<&'static str>,
    /// The peers that are Rust crates.
    #[serde(skip)]
    pub crates: Vec<&'static str>,
    /// The peers that ran a stand-in, and how it differs.
    #[serde(skip)]
    pub notes: Vec<(&'static str, &'static str)>,
}

pub fn run<P: Problem>(cases: &[Value], rules: &Rules) -> Result<Vec<Row>> {
    let context = |case| format!("{}: {}", P::SUITE, label(case));
    // A mistake in the last case should not wait for the timing of the others.
    let parse = |case| P::params(serde_json::from_value(Value::clone(case))?);
    let params: Vec<_> = cases
        .iter()
        .map(|case| parse(case).with_context(|| context(case)))
        .collect::<Result<_>>()?;

    let mut peers = Vec::new();
    for peer in P::PEERS.iter().filter(|peer| rules.admits(peer.name())) {
        let entrant = peer.load().with_context(|| format!("cannot load {}", peer.name()))?;
        peers.push((peer.name(), entrant));
    }

    let mut rows = Vec::new();
    for (case, params) in cases.iter().zip(params) {
        eprintln!("[{}/{}] {}", rows.len() + 1, cases.len(), context(case));
        rows.push(race(case, P::new(params), rules, &peers).with_context(|| context(case))?);
    }
    Ok(rows)
}

struct Runner<P> {
    name: &'static str,
    /// Its problem: 0 for the case itself, and then the stand-ins.
    problem: usize,
    entry: Entry<P>,
}

fn race<P: Problem>(
    case: &Value,
    problem: P,
    &Rules { isa, threads, .. }: &Rules,
    peers: &[(&'static str, Entrant<P>)],
) -> Result<Row> {
    let (differences, stand_ins): (Vec<_>, Vec<_>) = problem.stand_ins().into_iter().unzip();
    let mut problems: Vec<_> =
        iter::once(problem).chain(stand_ins.into_iter().map(P::new)).collect();

    let own = |name, entry| Runner { name, problem: 0, entry };
    let serial = problems[0].ukern::<false>(isa)?;
    let mut field = match threads {
        1 => vec![own(UKERN, serial)],
        _ => vec![own(UKERN_1, serial), own(UKERN, problems[0].ukern::<true>(isa)?)],
    };
    let mut notes = Vec::new();
    for &(name, ref enter) in peers {
        for (number, problem) in problems.iter_mut().enumerate() {
            let variants = enter(problem).with_context(|| format!("cannot set up {name}"))?;
            if !variants.is_empty() {
                field.extend(variants.into_iter().map(|entry| Runner {
                    name,
                    problem: number,
                    entry,
                }));
                notes.extend(number.checked_sub(1).map(|stand_in| (name, differences[stand_in])));
                break;
            }
        }
    }
    for Runner { name, problem, entry } in &mut field {
        verify(entry, &mut problems[*problem])
            .with_context(|| format!("{name} failed its check"))?;
    }
    field.push(own(LIMIT, problems[0].limit(isa)?));

    let mut seconds = time_in_turns(&mut field, &mut problems, threads)?;
    seconds.entry(LIMIT).and_modify(|one_core| *one_core /= threads as f64);
    let crates = P::PEERS.iter().filter(|peer| matches!(peer, Peer::Crate(..))).map(Peer::name);
    let classes = problems[0].classes();
    Ok(Row {
        suite: P::SUITE,
        case: case.clone(),
        seconds,
        classes,
        crates: crates.collect(),
        notes,
    })
}

/// The median seconds of each name's fastest variant.
fn time_in_turns<P>(
    field: &mut [Runner<P>],
    problems: &mut [P],
    threads: usize,
) -> Result<BTreeMap<&'static str, f64>> {
    let mut last_turn = None;
    let medians = timing::medians(Pace::STEADY, field.len(), |turn, calls| {
        if threads > 1 && last_turn.replace(turn) != Some(turn) {
            threads::wait_until_idle();
        }
        let Runner { problem, entry, .. } = &mut field[turn];
        entry.time(&mut problems[*problem], calls)
    })?;
    let mut seconds = BTreeMap::new();
    for (runner, median) in field.iter().zip(medians) {
        let fastest_variant = seconds.entry(runner.name).or_insert(median);
        *fastest_variant = median.min(*fastest_variant);
    }
    Ok(seconds)
}

fn verify<P: Problem>(contestant: &mut Entry<P>, problem: &mut P) -> Result<()> {
    // All ones is a NaN and an impossible index: nobody passes on another's result.
    problem.operands().outputs.into_iter().for_each(|output| output.fill(0xff));
    contestant.time(problem, 1)?;
    contestant.publish(problem)?;
    problem.check()
}
