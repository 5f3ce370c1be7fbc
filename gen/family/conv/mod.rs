//! The templates of convolution.

pub mod depthwise;
mod linear;
mod toom_cook;
pub mod winograd;
