//! The generator: specs in, Rust out. `build.rs` and `cargo gen` both load this module.
//!
//! [`spec`] reads and checks the YAML, so that nothing later can fail. [`family`] has the
//! templates that unroll kernels, and [`emit`] puts the source files together.

pub mod emit;
mod error;
pub mod family;
pub mod probe;
#[allow(dead_code)]
#[path = "../kernels/simd/profile.rs"]
mod profile;
pub mod spec;
mod target;

pub use error::{Error, Result};
pub use spec::{Folders, Specs};
pub use target::Target;
