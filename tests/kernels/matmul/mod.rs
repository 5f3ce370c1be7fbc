//! The testers of the GEMM families.

mod batch_last;
mod dot;
mod format;
mod gemm;
#[cfg(feature = "int8")]
mod requantize;
