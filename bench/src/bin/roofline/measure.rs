//! The measurements: each ISA's limits, and each kernel beside the limit for its own work.

use std::convert::Infallible;

use anyhow::{Context, Result};
use serde::Serialize;
use ukern::Isa;
use ukern::micro::KernelInfo;
use ukern_bench::Workload;
use ukern_bench::limits::{Operation, Work};
use ukern_bench::timing::{self, Batch, Pace};

/// The bytes of a pass that fits in L1, of one that fits in L2, and of one that fits in no cache.
pub const FOOTPRINTS: [usize; 3] = [16 << 10, 128 << 10, 256 << 20];

#[derive(Serialize)]
pub struct Limits {
    pub isa: &'static str,
    pub flops_per_second: f64,
    /// For each of [`FOOTPRINTS`], half of it read and half written.
    pub bytes_per_second: [f64; 3],
}

impl Limits {
    pub fn of(isa: Isa) -> Self {
        let rate = |work: Work| throughputs(work, [work.limit(isa)])[0];
        let pass = |bytes| rate(Work::Pass { read: bytes / 2, written: bytes / 2 });
        Self {
            isa: isa.name(),
            flops_per_second: rate(Work::MultiplyAdds(Operation::MulAddF32, 1 << 10)),
            bytes_per_second: FOOTPRINTS.map(pass),
        }
    }
}

#[derive(Serialize)]
pub struct Measurement {
    pub kernel: &'static str,
    pub family: &'static str,
    pub isa: &'static str,
    pub workload: String,
    /// The unit of `throughput` and `limit`.
    pub unit: &'static str,
    pub throughput: f64,
    pub limit: f64,
    pub share: f64,
}

impl Measurement {
    pub fn of(kernel: &KernelInfo, isa: Isa) -> Result<Self> {
        let Workload { description, work, time } =
            Workload::of(kernel).with_context(|| format!("{} has no workload", kernel.name()))?;
        let [throughput, limit] = throughputs(work, [time, work.limit(isa)]);
        Ok(Self {
            kernel: kernel.name(),
            family: kernel.family(),
            isa: isa.name(),
            workload: description,
            unit: work.amount().1,
            throughput,
            limit,
            share: throughput / limit,
        })
    }
}

/// How fast each batch does `work`, timed in turns.
fn throughputs<const N: usize>(work: Work, mut batches: [Batch; N]) -> [f64; N] {
    let Ok(seconds) =
        timing::medians(Pace::STEADY, N, |turn, calls| Ok::<_, Infallible>(batches[turn](calls)));
    std::array::from_fn(|turn| work.amount().0 as f64 / seconds[turn])
}
