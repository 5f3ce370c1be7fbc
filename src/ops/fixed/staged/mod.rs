//! The layers that pass through their `f32` kernels, a block at a time.
//!
//! A [`grid`] gives the size of a block. A [`plan::Method`] converts its inputs to floats in scratch
//! memory, has the `f32` layer compute it, and converts the result.

mod converter;
mod grid;
mod local_response;
pub mod plan;
mod pool;
mod softmax;
