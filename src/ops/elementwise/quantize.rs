//! Conversions between floats and quantized bytes.

use super::{inputs::Number, plan::operator_methods, program::Program};
use crate::{
    micro::elementwise::shared::*,
    runtime::{Isa, Result, error::refuse},
};

/// A type that floats are quantized to: `i8` or `u8`.
pub trait Byte: Number + Into<f64> {
    /// Those that quantize and that dequantize.
    #[doc(hidden)]
    const KERNELS: [Kernels; 2];
}

impl Byte for i8 {
    const KERNELS: [Kernels; 2] = [F32_I8_QUANTIZE_KERNELS, I8_F32_DEQUANTIZE_KERNELS];
}

impl Byte for u8 {
    const KERNELS: [Kernels; 2] = [F32_U8_QUANTIZE_KERNELS, U8_F32_DEQUANTIZE_KERNELS];
}

/// Turns floats into bytes: x·(1 / `scale`) in `f32`, rounded half to even, plus `zero`, saturated.
///
/// NaN gives `zero`. Every ISA gives the same bytes.
///
/// ```
/// use ukern::{Quantize, View, ViewMut};
///
/// let (x, mut y) = ([0.25, 0.75, -1e9, f32::NAN], [0_u8; 4]);
/// Quantize::<u8>::new(0.5, 128).run(View::new(&x, [4])?, ViewMut::new(&mut y, [4])?)?;
/// assert_eq!(y, [128, 130, 0, 128]);
/// # Ok::<(), ukern::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Quantize<T> {
    scale: f32,
    zero: T,
    isa: Option<Isa>,
}

impl<T: Byte> Quantize<T> {
    /// `scale`, a positive normal float, is the step between bytes, and `zero` stands for 0.
    pub const fn new(scale: f32, zero: T) -> Self {
        Self { scale, zero, isa: None }
    }

    operator_methods!(f32 => T);

    #[inline]
    fn program(&self) -> Result<Program> {
        let inverse = 1.0 / check(self.scale)?;
        Program::new(self.isa, T::KERNELS[0], &[inverse.into(), self.zero.into()])
    }
}

/// Turns bytes into floats: (x − `zero`)·`scale`, correctly rounded.
///
/// ```
/// use ukern::{Dequantize, View, ViewMut};
///
/// let mut y = [0.0; 2];
/// Dequantize::<i8>::new(0.5, 3).run(View::new(&[-128, 4], [2])?, ViewMut::new(&mut y, [2])?)?;
/// assert_eq!(y, [-65.5, 0.5]);
/// # Ok::<(), ukern::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Dequantize<T> {
    scale: f32,
    zero: T,
    isa: Option<Isa>,
}

impl<T: Byte> Dequantize<T> {
    /// `scale`, a positive normal float, is the step between bytes, and `zero` stands for 0.
    pub const fn new(scale: f32, zero: T) -> Self {
        Self { scale, zero, isa: None }
    }

    operator_methods!(T => f32);

    #[inline]
    fn program(&self) -> Result<Program> {
        Program::new(self.isa, T::KERNELS[1], &[check(self.scale)?.into(), self.zero.into()])
    }
}

#[inline]
fn check(scale: f32) -> Result<f32> {
    if !(f32::MIN_POSITIVE..=f32::MAX).contains(&scale) {
        refuse!(Invalid, "scale", "expected a positive normal number, found {scale:?}");
    }
    Ok(scale)
}
