//! The image operators that are not pointwise.

pub mod box3x3;
mod chunks;
pub mod integral;
