//! What a local response normalization computes.

use crate::{runtime::Isa, tensor::Layout};

/// The checked settings of a plan.
#[derive(Clone, Copy, Debug)]
pub struct Settings {
    pub layout: Layout,
    pub shape: [usize; 4],
    pub isa: Isa,
    /// How far a window goes to each side, in NHWC order, short of where it can only meet padding.
    pub reach: [usize; 4],
    /// With any scaling.
    pub alpha: f64,
    pub beta: f32,
    pub kappa: f32,
    /// The elements of each of the three buffers. It is 0 if the window is too large to stage.
    pub buffer_len: usize,
    /// Whether `kappa` is too small to hide the error of squares that underflow.
    pub checks_underflow: bool,
    /// Whether the kernel is bypassed: the window is too large to stage, or `alpha` underflows `f32`.
    pub is_f64_only: bool,
}
