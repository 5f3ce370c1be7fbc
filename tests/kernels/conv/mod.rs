//! The testers of the kernels of convolution.

mod depthwise;
mod max_abs;
mod winograd;
