//! Fixed-point numbers: conversions, arithmetic, and the network layers on `i8`.
//!
//! No layer is written a second time. [`Fixed`] takes the settings of an `f32` operator, and then:
//!
//! | layer | runs as |
//! |---|---|
//! | [`gemm`], [`fully_connected`], [`conv`] | the quantized kernels |
//! | [`activation`] | a [`table`] of the `f32` operator's results |
//! | [`batch_norm`] | one elementwise kernel, on the `f32` operator's terms |
//! | pooling, local response normalization, softmax | the `f32` kernels, [`staged`] in blocks |

mod activation;
mod batch_norm;
mod conv;
mod convert;
mod format;
mod fully_connected;
mod gemm;
mod layer;
mod math;
mod multiply;
mod staged;
mod table;

pub use conv::FixedConvPlan;
pub use convert::{FromFixed, ToFixed};
pub use format::FixedPoint;
pub use fully_connected::FixedFullyConnectedPlan;
pub use gemm::{FixedGemmPlan, operands::FixedGemmOperands};
pub use layer::Fixed;
pub use math::{FixedFunction, FixedMath};
pub use multiply::FixedMultiply;
pub use staged::plan::FixedPlan;
