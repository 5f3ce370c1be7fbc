//! The algorithms, written once over the vector operations. None names an intrinsic or allocates.
//!
//! The generator instantiates each inside a `#[target_feature]` function. Code gets those
//! features only by being inlined there, so everything on a hot path is `inline(always)` unless the
//! build is `unoptimized`, and vectors stay out of closures.
//!
//! # Safety
//!
//! Every `unsafe fn` here needs a CPU that runs its ISA, and arguments that meet the contract on
//! its family's `Args`. Each states what it needs beyond that.

// A kernel is one unsafe operation under one contract; a block around each line would hide it.
#![allow(unsafe_op_in_unsafe_fn)]
// Constant-length index loops unroll into registers, which iterator adapters do not always do.
#![allow(clippy::needless_range_loop)]

#[cfg(feature = "conv")]
pub mod conv;
#[cfg(feature = "elementwise")]
pub mod elementwise;
#[cfg(feature = "vision")]
pub mod image;
pub mod layout;
pub mod matmul;
#[cfg(feature = "layers")]
pub mod norm;
pub mod pool;
pub mod simd;
