//! The race: ukern's public API, timed beside other libraries and the hardware's limit.
//!
//! A suite is a file in `suites/`, which lists its peers. A peer is a file in `peers/` if it is a
//! crate, and otherwise one in `../native/` or `../python/` with a recipe in `../install`.

mod chart;
mod check;
mod contest;
mod convolution;
mod element;
mod geometry;
mod layer;
mod network;
mod peers;
mod product;
mod report;
mod suites;
mod sweep;
mod threads;
mod workloads;

use std::fs;
use std::num::NonZero;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use clap::builder::PossibleValuesParser;
use ukern::Isa;
use ukern_bench::text::conclude;

use crate::contest::Rules;
use crate::suites::SUITES;
use crate::workloads::Workloads;

/// Times ukern beside its peers and the hardware's limit.
///
/// Every contestant's output is checked, and then all take turns on the same data; times are
/// medians. Missing peers are installed under ${XDG_CACHE_HOME:-~/.cache}/ukern.
#[derive(Parser)]
#[command(bin_name = "bench/race")]
struct Args {
    /// The suites to run
    #[arg(required = true, value_name = "SUITE")]
    #[arg(value_parser = PossibleValuesParser::new(SUITES.iter().map(|suite| suite.name).chain([sweep::NAME])))]
    suites: Vec<String>,

    /// The cases of each suite [default: bench/workloads.yaml]
    #[arg(long, value_name = "FILE")]
    workloads: Option<PathBuf>,

    /// Race only these peers; '' for none [default: all of each suite]
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    peers: Option<Vec<String>>,

    /// Threads for every contestant; above 1, ukern_1 is the library on one thread
    #[arg(long, value_name = "N", default_value = "1")]
    threads: NonZero<usize>,

    /// Hold ukern and the limit, but not the peers, to this ISA [default: the best]
    #[arg(long, value_name = "NAME")]
    isa: Option<String>,

    /// Also write each row's seconds as JSON
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,

    /// Also draw each row's speed against the best peer, as SVG
    #[arg(long, value_name = "FILE")]
    chart: Option<PathBuf>,

    #[command(flatten)]
    sweep: sweep::Options,
}

fn main() -> ExitCode {
    let args = Args::parse();
    // SAFETY: nothing has started a thread yet.
    let pool = unsafe { threads::start(args.threads.get()) };
    conclude(pool.and_then(|pool| pool.install(|| run(args))))
}

fn run(args: Args) -> Result<()> {
    for peer in args.peers.iter().flatten().filter(|peer| !peer.is_empty()) {
        let known = suites::peer_names();
        ensure!(known.contains(&peer.as_str()), "unknown peer `{peer}`; expected one of {known:?}");
    }
    let isa = args.isa.as_deref().map_or_else(Isa::best, Isa::from_name)?;
    let rules = Rules { isa, threads: args.threads.get(), peers: args.peers };
    let workloads = Workloads::load(args.workloads.as_deref())?;

    let (mut rows, mut raced) = (Vec::new(), Vec::new());
    for name in &args.suites {
        match SUITES.iter().find(|suite| suite.name == name) {
            Some(suite) => {
                let results = (suite.run)(workloads.cases(name)?, &rules)?;
                report::print(name, &rules, &results);
                rows.extend(results.iter().map(|row| serde_json::json!(row)));
                raced.extend(results);
            }
            None => rows.extend(sweep::run(&args.sweep, isa)?),
        }
        // After each suite, so that a later failure loses nothing.
        let json = serde_json::to_string_pretty(&rows)? + "\n";
        for (path, text) in [(&args.json, json), (&args.chart, chart::draw(&raced))] {
            let Some(path) = path else { continue };
            fs::write(path, text).with_context(|| format!("cannot write {}", path.display()))?;
        }
    }
    Ok(())
}
