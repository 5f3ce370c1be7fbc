//! The sweep's summary for each operator, and its rankings of the worst cases.

use ukern::Isa;
use ukern_bench::text::{geometric_mean, percent, quantity, table, times};

use super::Row;
use super::trial::Times;
use crate::workloads::label;

/// Below this, a call's checks and set-up are most of it.
const LEAST_SECONDS: f64 = 1e-6;
/// The most that twins may differ in time for each unit of work.
const GREATEST_STEP: f64 = 2.0;

impl Times {
    fn over_plain(&self) -> f64 {
        self.plain / self.planned
    }

    fn of_limit(&self) -> f64 {
        self.limit / self.planned
    }

    fn one_shot_cost(&self) -> f64 {
        self.one_shot / self.planned
    }
}

/// How many times more the slower twin takes for each unit of work.
fn step([a, b]: &[Row; 2]) -> f64 {
    let ratio = (a.times.planned / a.times.work) / (b.times.planned / b.times.work);
    ratio.max(ratio.recip())
}

pub fn print(isa: Isa, twins: &[[Row; 2]], worst: usize) {
    let is_long = |row: &&Row| row.times.planned > LEAST_SECONDS;
    let rows: Vec<_> = twins.as_flattened().iter().filter(is_long).collect();
    let title = format!("sweep on {isa}, calls over 1 µs");
    let header = [&title, "cases", "vs plain", "worst", "of limit", "worst", "one-shot", "scratch"];
    let lines = rows.chunk_by(|a, b| a.operator == b.operator).map(summary);
    println!("\n{}", table(&header, lines));

    rank("closest to the plain loop", &rows, worst, Times::over_plain);
    rank("furthest from the limit", &rows, worst, Times::of_limit);
    rank("most set-up in a one-shot call", &rows, worst / 4, |times| -times.one_shot_cost());

    let mut cliffs: Vec<_> =
        twins.iter().filter(|twins| twins.iter().all(|row| is_long(&row))).collect();
    let pairs = cliffs.len();
    cliffs.retain(|twins| step(twins) > GREATEST_STEP);
    cliffs.sort_by(|a, b| step(b).total_cmp(&step(a)));
    print_rows("steepest between neighbours", cliffs.iter().take(worst).copied().flatten());

    let losses = rows.iter().filter(|row| row.times.over_plain() < 1.0).count();
    println!("\n{losses} of {} planned calls lose to the plain loop", rows.len());
    println!(
        "{} of {pairs} neighbours differ by over {GREATEST_STEP}× for their work",
        cliffs.len()
    );
}

fn summary(rows: &[&Row]) -> Vec<String> {
    let each = |ratio: fn(&Times) -> f64| rows.iter().map(move |row| ratio(&row.times));
    let least = |ratio| each(ratio).fold(f64::INFINITY, f64::min);
    let scratch = rows.iter().map(|row| row.times.scratch_bytes).max().unwrap_or(0);
    vec![
        rows[0].operator.into(),
        rows.len().to_string(),
        times(geometric_mean(each(Times::over_plain))),
        times(least(Times::over_plain)),
        percent(geometric_mean(each(Times::of_limit))),
        percent(least(Times::of_limit)),
        format!("+{}", percent(geometric_mean(each(Times::one_shot_cost)).max(1.0) - 1.0)),
        format!("{} KiB", scratch >> 10),
    ]
}

/// Prints the `count` rows with the least `merit`.
fn rank(title: &str, rows: &[&Row], count: usize, merit: fn(&Times) -> f64) {
    let mut rows = rows.to_vec();
    rows.sort_by(|a, b| merit(&a.times).total_cmp(&merit(&b.times)));
    print_rows(title, rows.into_iter().take(count));
}

fn print_rows<'a>(title: &str, rows: impl Iterator<Item = &'a Row>) {
    let line = |Row { case, times: each, .. }: &Row| {
        let [planned, one_shot] = [each.planned, each.one_shot].map(|time| quantity(time, "s"));
        vec![label(case), planned, one_shot, times(each.over_plain()), percent(each.of_limit())]
    };
    println!(
        "\n{}",
        table(&[title, "planned", "one-shot", "vs plain", "of limit"], rows.map(line))
    );
}
