//! Pooling and its inverse.

mod argmaxpool;
#[cfg(feature = "layers")]
mod reduce;
mod unpool;
