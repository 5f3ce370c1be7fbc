//! The product of two fixed-point numbers.

use super::format::{FixedPoint, Format, by_width};
use crate::{
    micro::elementwise::{Type, shared::*},
    ops::elementwise::{Overflow, Rounding, plan::operator_methods, program::Program},
    runtime::{Isa, Result, error::refuse},
};
use core::marker::PhantomData;

const MAX_SHIFT: u32 = 15;

/// Multiplies two tensors of fixed-point numbers: a·b / 2ᵖ, rounded once.
///
/// By default halves round up, as in (a·b + 2ᵖ⁻¹) >> p, and the result saturates. Every ISA gives the
/// same numbers. Either input may broadcast, as in NumPy.
///
/// ```
/// use ukern::{FixedMultiply, Overflow, Rounding, View, ViewMut};
///
/// let (a, b, mut y) = (View::new(&[24, -1, 100], [3])?, View::new(&[40], [])?, [0; 3]);
/// let multiply = FixedMultiply::<i8>::new(4);
/// multiply.run((a, b), ViewMut::new(&mut y, [3])?)?;
/// assert_eq!(y, [60, -2, 127]);
///
/// multiply.overflow(Overflow::Wrap).run((a, b), ViewMut::new(&mut y, [3])?)?;
/// assert_eq!(y, [60, -2, -6]);
///
/// multiply.shift(3).rounding(Rounding::TowardZero).run((a, b), ViewMut::new(&mut y, [3])?)?;
/// assert_eq!(y, [7, 0, 31]);
/// # Ok::<(), ukern::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct FixedMultiply<T> {
    fraction_bits: u32,
    shift: u32,
    rounding: Rounding,
    overflow: Overflow,
    isa: Option<Isa>,
    raw: PhantomData<T>,
}

impl<T: FixedPoint> FixedMultiply<T> {
    /// Multiplies the inputs `(a, b)`, which like the output have `fraction_bits`.
    pub const fn new(fraction_bits: u32) -> Self {
        let (rounding, overflow) = (Rounding::HalfUp, Overflow::Saturate);
        Self { fraction_bits, shift: 0, rounding, overflow, isa: None, raw: PhantomData }
    }

    /// Scales the product by 2⁻ⁿ before it is rounded, for an `n` of up to 15.
    pub const fn shift(self, n: u32) -> Self {
        Self { shift: n, ..self }
    }

    /// Sets how the product is rounded.
    pub const fn rounding(self, rounding: Rounding) -> Self {
        Self { rounding, ..self }
    }

    /// Sets what becomes of a result that does not fit.
    pub const fn overflow(self, overflow: Overflow) -> Self {
        Self { overflow, ..self }
    }

    operator_methods!((T, T) => T);

    #[inline]
    fn program(&self) -> Result<Program> {
        let (format, shift) = (Format::new::<T>(self.fraction_bits)?, self.shift);
        if shift > MAX_SHIFT {
            refuse!(Invalid, "shift", "expected at most {MAX_SHIFT}, found {shift}");
        }
        let sign = by_width::<T, _>(i16::BITS, i32::BITS) - 1;
        let Gains { shift, offset, if_negative, if_odd } =
            Gains::new(format.bits + shift, self.rounding, sign);
        // One probe serves both gains, since no rounding needs the two.
        let by_probe =
            [shift, offset, if if_odd == 0 { sign } else { shift }, if_negative + if_odd];
        let (kernels, values) = match (T::TYPE, self.overflow) {
            (Type::I8, Overflow::Saturate) => (I8_FIXED_MULTIPLY_KERNELS, by_probe),
            (Type::I8, Overflow::Wrap) => (I8_FIXED_MULTIPLY_WRAP_KERNELS, by_probe),
            (_, Overflow::Wrap) if shift < i16::BITS => {
                (I16_FIXED_MULTIPLY_WRAP_KERNELS, [shift, offset, if_negative, if_odd])
            }
            _ => (I16_FIXED_MULTIPLY_KERNELS, by_probe),
        };
        Program::new(self.isa, kernels, &values.map(f64::from))
    }
}

/// What a product gains before a shift that rounds down.
struct Gains {
    shift: u32,
    offset: u32,
    if_negative: u32,
    /// If the shifted product would be odd.
    if_odd: u32,
}

impl Gains {
    /// For products whose sign is in bit `sign`.
    #[inline]
    fn new(shift: u32, rounding: Rounding, sign: u32) -> Self {
        // No product is beyond 2^(sign − 1). Only that one rounds up to 1, and an offset overflows it.
        let (shift, rounding) = match rounding {
            Rounding::HalfUp if shift == sign => (sign - 1, Rounding::TowardZero),
            _ if shift >= sign => (sign, Rounding::TowardZero),
            _ => (shift, rounding),
        };
        let half = 1 << (shift - 1);
        let [offset, if_negative, if_odd] = match rounding {
            Rounding::HalfUp => [half, 0, 0],
            Rounding::HalfEven => [half - 1, 0, 1],
            Rounding::TowardZero => [0, 2 * half - 1, 0],
        };
        Self { shift, offset, if_negative, if_odd }
    }
}
