//! The GEMM operators: settings and argument checks around the [`matmul`](crate::matmul) core.

pub mod checks;
mod float;
#[cfg(feature = "layers")]
pub mod fully_connected;
pub mod nonlinearity;
mod operands;
#[cfg(feature = "int8")]
mod quantized;
#[cfg(feature = "int8")]
mod quantized_operands;
#[cfg(feature = "int8")]
pub mod quantized_terms;
mod types;
mod weights;

pub use float::{Gemm, GemmPlan};
#[cfg(feature = "layers")]
pub use fully_connected::{FullyConnected, FullyConnectedPlan, FullyConnectedWeights};
pub use operands::GemmOperands;
#[cfg(feature = "int8")]
pub use quantized::{QGemm, QGemmPlan};
#[cfg(feature = "int8")]
pub use quantized_operands::QGemmOperands;
#[cfg(feature = "int8")]
pub use quantized_terms::{QuantizedInput, QuantizedOutput};
pub use types::Multiply;
pub use weights::{PackedWeights, Weights};
