//! The terms of a quantized epilogue.

use crate::micro::requantize::{Conversion, Kernel};

/// The checked terms of a quantized GEMM. A slice has a value for each column, unless stated.
#[derive(Clone, Copy)]
pub struct Quantization<'a> {
    pub kernel: &'static Kernel,
    pub a_is_signed: bool,
    /// The zero point of A, unless its rows have their own.
    pub a_zero: i32,
    /// What packing adds to A.
    pub a_offset: i32,
    /// One value may serve all columns. `None` stands for 0.
    pub b_zeros: Option<&'a [i8]>,
    pub bias: Option<&'a [i32]>,
    /// One value may serve all columns.
    pub scales: &'a [f32],
    pub float_bias: Option<FloatBias<'a>>,
    pub residual_scale: f32,
    pub residual_zero: i32,
    pub conversion: Conversion,
    /// Whether the kernel sums integers below 2²² in `f32`.
    pub accumulates_floats: bool,
}

/// What is added after the scale.
#[derive(Clone, Copy, Debug)]
pub enum FloatBias<'a> {
    F32(&'a [f32]),
    #[cfg_attr(not(feature = "fixed"), allow(dead_code))]
    I8(&'a [i8]),
}
