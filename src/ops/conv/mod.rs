//! Convolution.
//!
//! [`filters`] are packed once. A [`schedule`] picks an algorithm for an input shape by its [`cost`],
//! and partitions the output into [`blocks`]. A block's input is read in place, or is copied to a small
//! padded NHWC [`patch`]. Its output goes through the matmul core's epilogue. So [`direct`],
//! [`depthwise`] and [`winograd`] know nothing of layouts, formats or fused steps.

mod algorithm;
mod blocks;
mod context;
mod cost;
mod depthwise;
mod depthwise_weights;
mod direct;
mod filters;
mod float;
mod guard;
mod input;
mod job;
mod patch;
#[cfg(feature = "int8")]
mod quantized;
mod schedule;
mod tiling;
mod windows;
mod winograd;
mod winograd_limits;
mod winograd_weights;

pub use algorithm::ConvAlgorithm;
pub use filters::{FilterLayout, Filters};
pub use float::{Conv, ConvOperands, ConvPlan};
#[cfg(feature = "int8")]
pub use quantized::{QConv, QConvOperands, QConvPlan};
