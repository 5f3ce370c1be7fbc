//! The operators whose every output depends on the same element of each input.
//!
//! An operator turns its settings into a [`program`]: a kernel and its parameters. From there all
//! share one [`plan`], and [`walk`] leads the kernel over any strides.

mod activation;
pub mod arithmetic;
mod custom;
pub mod inputs;
mod job;
mod operands;
pub mod plan;
mod policy;
pub mod program;
mod quantize;
mod staged;
mod walk;

pub use activation::{Activation, Function};
pub use arithmetic::{Arithmetic, Operands, Operation, Scale};
pub use custom::Elementwise;
pub use inputs::{InPlace, Input, InputTypes, Inputs, Number};
pub use plan::ElementwisePlan;
pub use policy::{Overflow, Rounding};
pub use quantize::{Byte, Dequantize, Quantize};
