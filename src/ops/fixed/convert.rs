//! Conversions between floats and fixed-point numbers.

use super::format::{FixedPoint, Format, by_width};
use crate::{
    micro::elementwise::shared::*,
    ops::elementwise::{plan::operator_methods, program::Program},
    runtime::{Isa, Result},
};
use core::marker::PhantomData;

/// Turns floats into fixed-point numbers: x·2ᵖ, rounded half away from zero, and saturated.
///
/// NaN gives 0. Every ISA gives the same numbers.
///
/// ```
/// use ukern::{ToFixed, View, ViewMut};
///
/// let (x, mut y) = ([0.625, -0.625, 1e9, f32::NAN], [0; 4]);
/// ToFixed::<i8>::new(2).run(View::new(&x, [4])?, ViewMut::new(&mut y, [4])?)?;
/// assert_eq!(y, [3, -3, 127, 0]);
/// # Ok::<(), ukern::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct ToFixed<T> {
    fraction_bits: u32,
    isa: Option<Isa>,
    raw: PhantomData<T>,
}

impl<T: FixedPoint> ToFixed<T> {
    /// Gives numbers with `fraction_bits`.
    pub const fn new(fraction_bits: u32) -> Self {
        Self { fraction_bits, isa: None, raw: PhantomData }
    }

    operator_methods!(f32 => T);

    #[inline]
    fn program(&self) -> Result<Program> {
        let kernels = by_width::<T, _>(F32_I8_TO_FIXED_KERNELS, F32_I16_TO_FIXED_KERNELS);
        Program::new(self.isa, kernels, &[Format::new::<T>(self.fraction_bits)?.one().into()])
    }
}

/// Turns fixed-point numbers into floats: x·2⁻ᵖ, exactly.
///
/// ```
/// use ukern::{FromFixed, View, ViewMut};
///
/// let mut y = [0.0; 2];
/// FromFixed::<i16>::new(8).run(View::new(&[-32768, 64], [2])?, ViewMut::new(&mut y, [2])?)?;
/// assert_eq!(y, [-128.0, 0.25]);
/// # Ok::<(), ukern::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct FromFixed<T> {
    fraction_bits: u32,
    isa: Option<Isa>,
    raw: PhantomData<T>,
}

impl<T: FixedPoint> FromFixed<T> {
    /// Takes numbers with `fraction_bits`.
    pub const fn new(fraction_bits: u32) -> Self {
        Self { fraction_bits, isa: None, raw: PhantomData }
    }

    operator_methods!(T => f32);

    /// An `i8` is dequantized, with a zero point of 0.
    #[inline]
    fn program(&self) -> Result<Program> {
        let kernels = by_width::<T, _>(I8_F32_DEQUANTIZE_KERNELS, I16_F32_FROM_FIXED_KERNELS);
        Program::new(self.isa, kernels, &[Format::new::<T>(self.fraction_bits)?.step().into()])
    }
}
