//! `bench/roofline`: every kernel's throughput, as a share of the hardware's limit.

mod chart;
mod measure;

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use clap::Parser;
use serde_json::json;
use ukern::Isa;
use ukern::micro::{self, KernelInfo};
use ukern_bench::text::{conclude, percent, quantity, table};

use crate::measure::{FOOTPRINTS, Limits, Measurement};

/// Times each microkernel against the hardware's limit for the same work on the same ISA.
///
/// The limit is a bare loop of a product's own multiply-add or dot product, memset for im2col and
/// stream, and a plain pass over the same bytes for the rest. A scalar kernel beats its limit where
/// the compiler vectorises it better. Set UKERN_SPECS to include your own ISAs and tiles.
#[derive(Parser)]
#[command(bin_name = "bench/roofline")]
struct Args {
    /// Time only the kernels whose names contain this, such as gemm or avx2
    filter: Option<String>,

    /// Where the measurements go [default: target/roofline.json]
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,

    /// Where the chart goes [default: target/roofline.svg]
    #[arg(long, value_name = "FILE")]
    svg: Option<PathBuf>,
}

fn main() -> ExitCode {
    conclude(run(Args::parse()))
}

fn run(args: Args) -> Result<()> {
    let kernels = select(args.filter.as_deref().unwrap_or_default())?;

    eprintln!("measuring the limits");
    let isas = Isa::supported().filter(|isa| kernels.iter().any(|(_, used)| used == isa));
    let limits: Vec<_> = isas.map(Limits::of).collect();

    let mut measurements = Vec::new();
    for &(kernel, isa) in &kernels {
        eprintln!("[{}/{}] {}", measurements.len() + 1, kernels.len(), kernel.name());
        measurements.push(Measurement::of(kernel, isa)?);
    }
    println!("\n{}\n\n{}\n", limits_table(&limits), kernels_table(&measurements));

    let json = json!({"footprints": FOOTPRINTS, "limits": limits, "kernels": measurements});
    save(args.json, "roofline.json", &format!("{json:#}\n"))?;
    save(args.svg, "roofline.svg", &chart::draw(&measurements))
}

/// The matching kernels that this CPU runs, in the registry's order: family by family.
fn select(filter: &str) -> Result<Vec<(&'static KernelInfo, Isa)>> {
    let matching: Vec<_> =
        micro::kernels().filter(|kernel| kernel.name().contains(filter)).collect();
    ensure!(!matching.is_empty(), "no kernel's name contains `{filter}`; see `cargo gen list`");
    let runnable: Vec<_> = matching.iter().filter_map(|&each| Some((each, each.isa()?))).collect();
    ensure!(!runnable.is_empty(), "this CPU runs none of the kernels that match `{filter}`");
    Ok(runnable)
}

fn limits_table(limits: &[Limits]) -> String {
    let rows = limits.iter().map(|each| {
        let passes = each.bytes_per_second.map(|rate| quantity(rate, "B/s"));
        [each.isa.into(), quantity(each.flops_per_second, "FLOP/s")]
            .into_iter()
            .chain(passes)
            .collect()
    });
    table(&["limits", "f32 multiply-add", "pass in L1", "pass in L2", "pass in memory"], rows)
}

fn kernels_table(measurements: &[Measurement]) -> String {
    let rows = measurements.iter().map(|each| {
        let [throughput, limit] =
            [each.throughput, each.limit].map(|rate| quantity(rate, each.unit));
        vec![each.kernel.into(), each.workload.clone(), throughput, limit, percent(each.share)]
    });
    table(&["kernel", "workload", "throughput", "limit", "of limit"], rows)
}

/// Writes to `path`, or else to `name` in the target folder that holds this program.
fn save(path: Option<PathBuf>, name: &str, contents: &str) -> Result<()> {
    let path = match path {
        Some(path) => path,
        None => env::current_exe()?.ancestors().nth(2).unwrap_or(Path::new(".")).join(name),
    };
    fs::write(&path, contents).with_context(|| format!("cannot write {}", path.display()))?;
    println!("wrote {}", path.display());
    Ok(())
}
