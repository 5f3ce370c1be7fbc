//! Functions of one fixed-point number.

use super::{
    format::{FixedPoint, Format},
    table::Table,
};
#[cfg(target_os = "none")]
use crate::kernels::simd::float_math::FloatMath as _;
use crate::{
    micro::elementwise::shared::*,
    ops::elementwise::{Activation, ElementwisePlan, Function, InPlace, Input, program::Program},
    runtime::{Isa, Result},
    tensor::{Slot, ViewMut},
};
use core::marker::PhantomData;

/// What a [`FixedMath`] computes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FixedFunction {
    /// eˣ
    Exp,
    /// ln x. It is the least number at 0, and 0 below.
    Log,
    /// 1 / √x. It is the greatest number at 0, and 0 below.
    InvSqrt,
    /// 1 / x. It is the greatest number at 0.
    Reciprocal,
}

/// Applies a [`FixedFunction`] to each element.
///
/// The result is what [`ToFixed`](crate::ToFixed) makes of the true one: exactly in `i8`, and within
/// 1 in `i16`, where ISAs may differ.
///
/// ```
/// use ukern::{FixedFunction, FixedMath, View, ViewMut};
///
/// let (x, mut y) = ([256, 1024, 0, -1], [0; 4]);
/// let inv_sqrt = FixedMath::<i16>::new(FixedFunction::InvSqrt, 8);
/// inv_sqrt.run(View::new(&x, [4])?, ViewMut::new(&mut y, [4])?)?;
/// assert_eq!(y, [256, 128, 32767, 0]);
/// # Ok::<(), ukern::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct FixedMath<T> {
    function: FixedFunction,
    fraction_bits: u32,
    isa: Option<Isa>,
    raw: PhantomData<T>,
}

impl<T: FixedPoint> FixedMath<T> {
    const HAS_TABLE: bool = size_of::<T>() == 1;

    /// Applies `function` to numbers with `fraction_bits`.
    pub const fn new(function: FixedFunction, fraction_bits: u32) -> Self {
        Self { function, fraction_bits, isa: None, raw: PhantomData }
    }

    /// Runs on `isa` instead of [`Isa::best`].
    pub const fn isa(self, isa: Isa) -> Self {
        Self { isa: Some(isa), ..self }
    }

    /// Plans for `shape`.
    ///
    /// # Errors
    /// If the fraction bits are out of range, or the size overflows.
    pub fn plan<const R: usize>(&self, shape: [usize; R]) -> Result<ElementwisePlan<T, T, R>> {
        let (function, (isa, format)) = (self.function, self.checked()?);
        let program = match Self::HAS_TABLE {
            true => Table { isa, format, function: &|reals| function.apply(isa, reals) }.program(),
            false => function.in_i16(isa, format),
        };
        ElementwisePlan::new(program?, shape)
    }

    /// Plans for `x`, a view or [`InPlace`], and runs once.
    ///
    /// # Errors
    /// If the fraction bits are out of range, or `y` has another shape.
    pub fn run<S: Slot<T>, const R: usize>(
        &self,
        x: impl Input<S, Number = T>,
        y: ViewMut<S, R>,
    ) -> Result<()> {
        let (function, (isa, format)) = (self.function, self.checked()?);
        if Self::HAS_TABLE {
            Table { isa, format, function: &|reals| function.apply(isa, reals) }.run_once(x, y)
        } else {
            ElementwisePlan::<T, T, R>::run_once(function.in_i16(isa, format)?, x, y)
        }
    }

    #[inline]
    fn checked(&self) -> Result<(Isa, Format)> {
        Ok((Isa::or_best(self.isa)?, Format::new::<T>(self.fraction_bits)?))
    }
}

impl FixedFunction {
    /// No result for an `i8` is so near a tie that the error of `f32` could cross it.
    fn apply(self, isa: Isa, reals: &mut [f32]) -> Result<()> {
        let function = match self {
            Self::Exp => Some(Function::Exp),
            Self::Log => Some(Function::Log),
            Self::InvSqrt => Some(Function::Sqrt),
            Self::Reciprocal => None,
        };
        if let (Some(function), len) = (function, reals.len()) {
            Activation::new(function).isa(isa).run(InPlace, ViewMut::new(reals, [len])?)?;
        }
        if matches!(self, Self::InvSqrt | Self::Reciprocal) {
            reals.iter_mut().for_each(|real| *real = real.recip());
        }
        Ok(())
    }

    fn in_i16(self, isa: Isa, format: Format) -> Result<Program> {
        let (one, step) = (f64::from(format.one()), f64::from(format.step()));
        let (kernels, values): (_, &[f64]) = match self {
            Self::Exp => (I16_FIXED_EXP_KERNELS, &[step, one]),
            Self::Log => (I16_FIXED_LOG_KERNELS, &[step, one]),
            Self::InvSqrt => (I16_FIXED_INV_SQRT_KERNELS, &[one * one.sqrt()]),
            Self::Reciprocal => (I16_FIXED_RECIPROCAL_KERNELS, &[one * one]),
        };
        Program::new(Some(isa), kernels, values)
    }
}
