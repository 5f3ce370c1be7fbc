//! What every operator needs at run time: errors, the ISA and its profile, plans, tasks and scratch.

#[cfg(not(target_os = "none"))]
mod caches;
pub mod error;
pub mod isa;
pub mod job;
pub mod kernel_info;
#[cfg(feature = "rayon")]
mod parallel;
pub mod partition;
pub mod plan;
mod profile;
pub mod scratch;
pub mod scratch_layout;
pub mod sync;
pub mod task;

pub use error::{Error, ErrorKind, Result};
pub use isa::Isa;
pub use kernel_info::KernelInfo;
pub use plan::{Execute, Plan};
pub use scratch::Scratch;
pub use task::{DynTask, Task};
