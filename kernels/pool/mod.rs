//! Pooling, with and without indices, and its inverse.

pub mod argmaxpool;
pub mod argmaxpool_strided;
mod best;
pub mod max_index;
#[cfg(feature = "layers")]
pub mod nest;
#[cfg(feature = "layers")]
#[allow(clippy::module_inception, reason = "a family's module has the family's name")]
pub mod pool;
#[cfg(feature = "layers")]
pub mod taps;
pub mod unpool;
