//! What the test suites share: guarded buffers, seeded data, and the choice of ISAs.

// Each suite uses a part.
#![allow(dead_code, unused_imports)]

#[cfg(feature = "vision")]
mod border;
mod buffer;
mod data;
#[cfg(feature = "layers")]
pub mod normalize;
pub mod pooling;

#[cfg(feature = "vision")]
pub use border::neighbour;
pub use buffer::{Buffer, Guard};
pub use data::{Rng, Sample, assert_same, rng, seed};

use std::env;
use ukern::Isa;

/// Whether `UKERN_SWEEP=short` asks for a quick run, as suits an emulated CPU.
pub fn is_short() -> bool {
    env::var_os("UKERN_SWEEP").is_some_and(|sweep| sweep == "short")
}

/// The ISAs to test: those that `UKERN_TEST_ISAS` lists, with spaces between. Without it, all that
/// the CPU runs, or in a short run only the best.
pub fn isas() -> Vec<Isa> {
    let or_panic = |isa: ukern::Result<Isa>| isa.unwrap_or_else(|error| panic!("{error}"));
    match env::var("UKERN_TEST_ISAS") {
        Ok(names) => names.split(' ').map(Isa::from_name).map(or_panic).collect(),
        Err(_) if is_short() => vec![or_panic(Isa::best())],
        Err(_) => Isa::supported().collect(),
    }
}
