//! The GEMM microkernels, and the steps of the epilogue.

pub mod batch_last;
pub mod dot;
pub mod format;
pub mod gemm;
pub mod output;
#[cfg(feature = "int8")]
pub mod requantize;
