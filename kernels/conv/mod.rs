//! The kernels of convolution, besides GEMM's tiles.

pub mod depthwise;
pub mod max_abs;
pub mod winograd;
