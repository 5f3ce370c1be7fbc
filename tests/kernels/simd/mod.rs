//! The checks of the vector operations.

pub mod lanes;
pub mod ops;
