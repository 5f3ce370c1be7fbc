//! The matmul core, under every operator that multiplies matrices.
//!
//! | module | holds |
//! |---|---|
//! | [`format`] | one table row for each pair of operand types, and its microkernels |
//! | [`pack`], [`packed`] | the packing routines, and the packed matrix |
//! | [`operands`] | A and B of one GEMM: strided, packed, or gathered from convolution windows |
//! | [`blocking`], [`driver`] | `kc`, `nc` and what to pack; the loops around the microkernel |
//! | [`epilogue`] | from accumulators to the output |
//! | [`method`], [`unpacked`] | the choice between the driver and the kernels that pack nothing |
//! | [`job`] | a batched GEMM as a task |
//!
//! Element types are erased here, so the core is compiled once, at this crate's opt-level.

pub mod blocking;
pub mod driver;
pub mod epilogue;
pub mod format;
pub mod job;
pub mod method;
pub mod operands;
pub mod pack;
pub mod packed;
#[cfg(feature = "int8")]
mod sums;
pub mod unpacked;
