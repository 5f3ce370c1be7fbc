//! Pooling, with and without indices, and its inverse.

mod argmaxpool;
mod geometry;
#[cfg(feature = "layers")]
pub mod reduce;
pub mod region;
mod transposed;
mod unpool;

pub use argmaxpool::{Argmaxpool, ArgmaxpoolPlan, job::IndexKind};
#[cfg(feature = "layers")]
pub use reduce::{Pool, PoolPlan, settings::PoolKind};
pub use unpool::{Unpool, UnpoolPlan};
