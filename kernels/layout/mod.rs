//! The kernels that move or convert elements.

#[cfg(feature = "half")]
pub mod convert;
pub mod im2col;
mod runs;
pub mod spread;
pub mod stream;
pub mod transpose;
