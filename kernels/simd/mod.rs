//! The vector layer, and the building blocks that several groups of kernels share.

#[cfg(feature = "layers")]
pub mod compensated;
#[cfg(target_os = "none")]
pub mod float_math;
#[cfg(feature = "layers")]
pub mod fold;
#[cfg(feature = "layers")]
pub mod mask;
pub mod profile;
mod vector;
pub mod width;

// The names of the ISAs' modules are generated.
pub use vector::*;
