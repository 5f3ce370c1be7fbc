//! The safe operators against plain references, on random shapes and strides and on every ISA.
//!
//! `UKERN_SEED` chooses other cases, and `UKERN_SWEEP=short` runs fewer.

#[path = "../support/mod.rs"]
mod support;

mod cut;
mod geometry;
mod harness;
mod heap;
#[cfg(feature = "layers")]
mod near;
#[cfg(feature = "int8")]
mod quantized_terms;
mod real;
mod tensor;

mod arguments;
#[cfg(feature = "ndarray")]
mod arrays;
mod errors;
#[cfg(feature = "image")]
mod images;
mod isa;
#[cfg(all(feature = "fixed", feature = "half", feature = "vision"))]
mod plan_contract;
mod plans;
#[cfg(feature = "rayon")]
mod pools;
mod profile;
#[cfg(feature = "elementwise")]
mod ranks;
mod scratch_bounds;
mod sizes;
mod views;

#[cfg(feature = "conv")]
mod conv;
#[cfg(feature = "elementwise")]
mod elementwise;
#[cfg(feature = "fixed")]
mod fixed;
mod gemm;
#[cfg(feature = "vision")]
mod image;
mod layout;
#[cfg(feature = "layers")]
mod norm;
mod pool;
