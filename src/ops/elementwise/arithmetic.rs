//! Arithmetic on two tensors.

use super::{
    inputs::{InputTypes, Number},
    plan::operator_methods,
    policy::{Overflow, Rounding},
    program::Program,
};
use crate::{
    micro::elementwise::shared::*,
    runtime::{Isa, Result, error::refuse},
};
use core::marker::PhantomData;

/// What an [`Arithmetic`] computes from `a` and `b`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Operation {
    /// a + b
    Add,
    /// a − b
    Subtract,
    /// a·b, times the [`Scale`]
    Multiply,
    /// |a − b|, which saturates whatever the [`Overflow`]
    AbsDiff,
}

/// What a product is multiplied by.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Scale {
    /// Exactly 2⁻ⁿ, for n up to 15.
    Shift(u32),
    /// Exactly 1/255.
    Over255,
    /// Any finite number from 0. A product of integers is multiplied by it in `f64`, where a result
    /// that wraps takes it modulo 2¹⁶. A product of floats is multiplied by the nearest `f32`.
    Any(f64),
}

impl Scale {
    /// The scale that changes nothing.
    pub const ONE: Self = Self::Shift(0);

    pub(crate) const MAX_SHIFT: u32 = 15;
}

/// The types of `(a, b)` from which an [`Arithmetic`] makes a `Y`.
#[diagnostic::on_unimplemented(message = "no arithmetic turns `{Self}` into `{Y}`")]
pub trait Operands<Y: Number>: InputTypes {
    /// The kernel for settings that have been checked.
    #[doc(hidden)]
    fn program(isa: Option<Isa>, settings: &Settings) -> Result<Program>;
}

/// Adds, subtracts or multiplies two tensors, with the same result on every ISA.
///
/// The views of a call decide the types `X` of the inputs and `Y` of the output:
///
/// | `X` → `Y` | result |
/// |---|---|
/// | `(f32, f32)` → `f32` | as in IEEE 754. A product is rounded before it is scaled |
/// | `(u8, u8)` → `u8`; any two of `u8` and `i16` → `i16` | the exact value, then the [`Rounding`], then the [`Overflow`]. These need the feature `vision` |
///
/// Either input may broadcast, as in NumPy: shapes are aligned at their last axes, and an axis that
/// has length 1 or is missing repeats.
///
/// ```
/// use ukern::{Arithmetic, InPlace, Operation, View, ViewMut};
///
/// let (column, row) = (View::new(&[10.0, 20.0], [2, 1])?, View::new(&[1.0, 2.0, 3.0], [3])?);
/// let mut y = [0.0; 6];
/// Arithmetic::new(Operation::Add).run((column, row), ViewMut::new(&mut y, [2, 3])?)?;
/// assert_eq!(y, [11.0, 12.0, 13.0, 21.0, 22.0, 23.0]);
///
/// let two = View::new(&[2.0], [])?;
/// Arithmetic::new(Operation::Multiply).run((InPlace, two), ViewMut::new(&mut y, [6])?)?;
/// assert_eq!(y[5], 46.0);
/// # Ok::<(), ukern::Error>(())
/// ```
///
/// On pixels:
///
/// ```
/// # #[cfg(feature = "vision")] {
/// use ukern::{Arithmetic, Operation, Scale, View, ViewMut};
///
/// let (a, b) = (View::new(&[200_u8, 7], [1, 2])?, View::new(&[128_u8, 255], [1, 2])?);
/// let (mut blend, mut difference) = ([0_u8; 2], [0_i16; 2]);
/// let multiply = Arithmetic::new(Operation::Multiply).scale(Scale::Over255);
/// multiply.run((a, b), ViewMut::new(&mut blend, [1, 2])?)?;
/// Arithmetic::new(Operation::Subtract).run((a, b), ViewMut::new(&mut difference, [1, 2])?)?;
/// assert_eq!((blend, difference), ([100, 7], [72, -248]));
/// # }
/// # Ok::<(), ukern::Error>(())
/// ```
///
/// Any other mix of types fails to build:
///
/// ```compile_fail,E0277
/// # use ukern::{Arithmetic, Operation, View, ViewMut};
/// let (a, b) = (View::new(&[1_u8], [1])?, View::new(&[1_i16], [1])?);
/// Arithmetic::new(Operation::Add).run((a, b), ViewMut::new(&mut [0_u8], [1])?)?;
/// # Ok::<(), ukern::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Arithmetic<X = (f32, f32), Y = f32> {
    settings: Settings,
    isa: Option<Isa>,
    types: PhantomData<(X, Y)>,
}

#[derive(Clone, Copy, Debug)]
pub struct Settings {
    pub operation: Operation,
    pub scale: Scale,
    pub rounding: Rounding,
    pub overflow: Overflow,
}

impl<X: Operands<Y>, Y: Number> Arithmetic<X, Y> {
    /// Applies `operation` to the inputs `(a, b)`. Integers round half to even, and saturate.
    pub const fn new(operation: Operation) -> Self {
        let (rounding, overflow) = (Rounding::HalfEven, Overflow::Saturate);
        let settings = Settings { operation, scale: Scale::ONE, rounding, overflow };
        Self { settings, isa: None, types: PhantomData }
    }

    /// Sets the scale of a product. For another operation, planning refuses all but 1.
    pub const fn scale(mut self, scale: Scale) -> Self {
        self.settings.scale = scale;
        self
    }

    /// Sets how a scaled product of integers is rounded.
    pub const fn rounding(mut self, rounding: Rounding) -> Self {
        self.settings.rounding = rounding;
        self
    }

    /// Sets what becomes of an integer that `Y` cannot hold.
    pub const fn overflow(mut self, overflow: Overflow) -> Self {
        self.settings.overflow = overflow;
        self
    }

    operator_methods!(X => Y);

    #[inline]
    fn program(&self) -> Result<Program> {
        if self.settings.scale != Scale::ONE {
            self.settings.check_scale()?;
        }
        X::program(self.isa, &self.settings)
    }
}

impl Settings {
    fn check_scale(&self) -> Result<()> {
        let expected = match self.scale {
            Scale::Any(1.0) => return Ok(()),
            _ if self.operation != Operation::Multiply => "1 for all but a product",
            Scale::Shift(..=Scale::MAX_SHIFT) | Scale::Over255 | Scale::Any(0.0..=f64::MAX) => {
                return Ok(());
            }
            Scale::Shift(_) => "a shift of at most 15",
            Scale::Any(_) => "a finite number from 0",
        };
        refuse!(Invalid, "scale", "expected {expected}, found {:?}", self.scale)
    }
}

impl Operands<f32> for (f32, f32) {
    #[inline]
    fn program(isa: Option<Isa>, settings: &Settings) -> Result<Program> {
        let (kernels, scale) = match (settings.operation, settings.scale) {
            (Operation::Add, _) => (F32_ADD_KERNELS, 1.0),
            (Operation::Subtract, _) => (F32_SUBTRACT_KERNELS, 1.0),
            (Operation::AbsDiff, _) => (F32_ABSDIFF_KERNELS, 1.0),
            (_, Scale::Shift(0)) => (F32_MULTIPLY_KERNELS, 1.0),
            (_, Scale::Shift(bits)) => (F32_MULTIPLY_SCALED_KERNELS, 1.0 / f64::from(1 << bits)),
            (_, Scale::Over255) => (F32_MULTIPLY_OVER_255_KERNELS, 1.0),
            (_, Scale::Any(scale)) => (F32_MULTIPLY_SCALED_KERNELS, scale),
        };
        Program::new(isa, kernels, &[scale])
    }
}
