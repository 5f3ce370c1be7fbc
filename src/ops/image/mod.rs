//! The operators on grey images.

mod accumulate;
mod arithmetic;
mod bitwise;
mod box3x3;
mod depth;
mod integral;
mod plane;
mod threshold;

pub use crate::kernels::image::box3x3::Border;
pub use accumulate::Accumulate;
pub use bitwise::{Bitwise, BitwiseNot, Logic};
pub use box3x3::{Box3x3, Box3x3Plan};
pub use depth::{Depth, DepthConvert};
pub use integral::{Integral, IntegralPlan};
pub use threshold::Threshold;
