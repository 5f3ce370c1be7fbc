//! The testers of the pooling families.

mod argmaxpool;
mod argmaxpool_strided;
mod max_index;
#[cfg(feature = "layers")]
#[allow(clippy::module_inception, reason = "a family's module has the family's name")]
mod pool;
mod unpool;
