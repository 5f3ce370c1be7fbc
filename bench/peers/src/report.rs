//! A suite's table of times, and the means and worst rows that sum it up.

use std::collections::{BTreeMap, BTreeSet};

use ukern_bench::text::{geometric_mean, percent, quantity, table, times};

use crate::contest::{LIMIT, Row, Rules, UKERN, UKERN_1};
use crate::workloads::label;

const NOT_PEERS: [&str; 3] = [UKERN, UKERN_1, LIMIT];

pub fn print(suite: &str, &Rules { isa, threads, .. }: &Rules, rows: &[Row]) {
    let peers: BTreeSet<_> = rows.iter().flat_map(|row| row.peers()).collect();
    let own = NOT_PEERS.into_iter().filter(|&name| name != UKERN_1 || threads > 1);
    let contestants: Vec<_> = own.chain(peers.iter().copied()).collect();

    let title = match threads {
        1 => format!("{suite} on {isa}"),
        _ => format!("{suite} on {isa}, {threads} threads"),
    };
    let header = [&[title.as_str()], &contestants[..], &["vs best", "of limit"]].concat();
    let lines = rows.iter().map(|row| {
        let time = |name| row.seconds.get(name).map(|&seconds| quantity(seconds, "s"));
        let cells = [Some(label(&row.case))]
            .into_iter()
            .chain(contestants.iter().map(time))
            .chain([row.speedup_over_best().map(times), row.speedup_over(LIMIT).map(percent)]);
        cells.map(|cell| cell.unwrap_or_else(|| "-".into())).collect()
    });
    println!("\n{}", table(&header, lines));
    print_notes(rows, threads);

    summarize("all rows", rows.iter(), &peers);
    for class in rows.iter().flat_map(|row| &row.classes).collect::<BTreeSet<_>>() {
        summarize(class, rows.iter().filter(|row| row.classes.contains(class)), &peers);
    }
    let is_long = |row: &&Row| row.seconds.get(UKERN_1).is_some_and(|&seconds| seconds > 1e-6);
    summarize("over 1 µs on one thread", rows.iter().filter(is_long), &peers);
}

/// Says wherever a column's work is not ukern's.
fn print_notes(rows: &[Row], threads: usize) {
    let mut cases = BTreeMap::<_, Vec<_>>::new();
    for row in rows {
        row.notes.iter().for_each(|note| cases.entry(note).or_default().push(label(&row.case)));
    }
    for ((peer, difference), cases) in cases {
        println!(" * {peer} {difference}: {}", cases.join("; "));
    }
    if threads > 1 {
        println!(" * {LIMIT} is one core's time divided by {threads}");
    }
}

fn summarize<'a>(title: &str, rows: impl Iterator<Item = &'a Row>, peers: &BTreeSet<&str>) {
    let rows = &Vec::from_iter(rows);
    if rows.is_empty() {
        return;
    }
    let against = |peer| summary(format!("vs {peer}"), rows, |row| row.speedup_over(peer), times);
    let lines = peers.iter().map(|peer| against(peer)).chain([
        summary("vs best Rust crate".into(), rows, Row::speedup_over_best_crate, times),
        summary("vs best peer".into(), rows, Row::speedup_over_best, times),
        summary("vs one thread".into(), rows, |row| row.speedup_over(UKERN_1), times),
        summary("of limit".into(), rows, |row| row.speedup_over(LIMIT), percent),
    ]);
    println!(
        "\n{}",
        table(&[title, "rows", "geometric mean", "worst", "worst row"], lines.flatten())
    );
}

/// One line about the rows that have a `ratio`, if any do.
fn summary(
    name: String,
    rows: &[&Row],
    ratio: impl Fn(&Row) -> Option<f64>,
    show: fn(f64) -> String,
) -> Option<Vec<String>> {
    let ratios: Vec<_> = rows.iter().filter_map(|row| Some((ratio(row)?, &row.case))).collect();
    let &(worst, case) = ratios.iter().min_by(|a, b| a.0.total_cmp(&b.0))?;
    let mean = geometric_mean(ratios.iter().map(|&(ratio, _)| ratio));
    Some(vec![name, ratios.len().to_string(), show(mean), show(worst), label(case)])
}

impl Row {
    fn peers(&self) -> impl Iterator<Item = &'static str> {
        self.seconds.keys().copied().filter(|name| !NOT_PEERS.contains(name))
    }

    /// Above 1 when ukern is the faster.
    fn speedup_over(&self, contestant: &str) -> Option<f64> {
        Some(self.seconds.get(contestant)? / self.seconds[UKERN])
    }

    pub fn speedup_over_best(&self) -> Option<f64> {
        self.peers().filter_map(|peer| self.speedup_over(peer)).reduce(f64::min)
    }

    fn speedup_over_best_crate(&self) -> Option<f64> {
        self.crates.iter().filter_map(|peer| self.speedup_over(peer)).reduce(f64::min)
    }
}
