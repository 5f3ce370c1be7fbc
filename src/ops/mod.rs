//! The safe operators.

#[cfg(feature = "conv")]
pub mod conv;
#[cfg(feature = "elementwise")]
pub mod elementwise;
#[cfg(feature = "fixed")]
pub mod fixed;
pub mod gemm;
#[cfg(feature = "vision")]
pub mod image;
pub mod layout;
#[cfg(feature = "elementwise")]
pub mod norm;
pub mod pool;
