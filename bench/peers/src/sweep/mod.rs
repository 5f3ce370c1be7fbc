//! The sweep: every public operator on seeded random shapes, beside a plain loop and the limit.
//!
//! Each case has a twin with one size greater by 1, which shows the cliffs between methods.

mod draw;
mod operators;
mod report;
mod tensor;
mod trial;

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use ukern::Isa;

use self::draw::Draw;
use self::trial::Times;

pub const NAME: &str = "sweep";

#[derive(clap::Args)]
#[command(next_help_heading = "Sweep")]
pub struct Options {
    /// Chooses the shapes
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,

    /// The pairs of neighbouring shapes for each operator
    #[arg(long, value_name = "N", default_value_t = 24)]
    shapes: u64,

    /// Sweep only the operators whose names start with one of these [default: all]
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    operators: Vec<String>,

    /// The rows of each ranking
    #[arg(long, value_name = "N", default_value_t = 20)]
    worst: usize,
}

struct Row {
    operator: &'static str,
    case: Value,
    times: Times,
}

/// Prints the rankings, and returns each case's times in the race's JSON form.
pub fn run(options: &Options, isa: Isa) -> Result<Vec<Value>> {
    let is_wanted = |name: &str| {
        options.operators.is_empty() || options.operators.iter().any(|part| name.starts_with(part))
    };
    let mut twins = Vec::new();
    for &(operator, time) in operators::ALL.concat().iter().filter(|(name, _)| is_wanted(name)) {
        for number in 0..options.shapes {
            // A case does not depend on which others run.
            let hasher = BuildHasherDefault::<DefaultHasher>::new();
            let seed = hasher.hash_one((options.seed, operator, number));
            let row = |is_twin| {
                let mut draw = Draw::new(operator, isa, seed, is_twin);
                let (times, case) = (time(&mut draw), draw.into_case());
                anyhow::Ok(Row { operator, times: times.context(case.to_string())?, case })
            };
            twins.push([row(false)?, row(true)?]);
        }
    }
    let names: Vec<_> = operators::ALL.concat().iter().map(|&(name, _)| name).collect();
    ensure!(!twins.is_empty(), "nothing to sweep; the operators are {}", names.join(", "));
    report::print(isa, &twins, options.worst);
    let as_json = |Row { case, times, .. }: &Row| {
        let Times { planned, one_shot, plain, limit, scratch_bytes, .. } = times;
        let seconds =
            json!({"ukern": planned, "one_shot": one_shot, "plain": plain, "limit": limit});
        json!({"suite": NAME, "case": case, "seconds": seconds, "scratch_bytes": scratch_bytes})
    };
    Ok(twins.as_flattened().iter().map(as_json).collect())
}
