//! GEMM and the fully connected layer.

pub mod batch;
mod float;
#[cfg(feature = "layers")]
mod fully_connected;
#[cfg(feature = "elementwise")]
mod fused_activation;
mod large;
mod long_sums;
#[cfg(feature = "int8")]
pub mod quantized;
mod weights;
