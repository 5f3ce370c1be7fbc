//! Conversions between the types of pixels.

use crate::{
    micro::elementwise::shared::*,
    ops::elementwise::{Number, Overflow, plan::operator_methods, program::Program},
    runtime::{Isa, Result},
};
use core::marker::PhantomData;

/// A type of pixel that [`DepthConvert`] turns into `Y`.
#[diagnostic::on_unimplemented(message = "no depth conversion turns `{Self}` into `{Y}`")]
pub trait Depth<Y: Number>: Number {
    /// Those that saturate and that wrap.
    #[doc(hidden)]
    const KERNELS: [Kernels; 2];
}

macro_rules! depths {
    ($($X:ty => $Y:ty: $kernels:expr;)*) => {$(
        impl Depth<$Y> for $X {
            const KERNELS: [Kernels; 2] = $kernels;
        }
    )*};
}

// With shifts under 8, signs make no difference to the pairs that share a kernel.
depths! {
    u8 => u16: [U8_U16_WIDEN_KERNELS; 2];
    u8 => i16: [U8_U16_WIDEN_KERNELS; 2];
    u8 => i32: [U8_I32_WIDEN_KERNELS; 2];
    u16 => u32: [U16_U32_WIDEN_KERNELS; 2];
    i16 => i32: [I16_I32_WIDEN_KERNELS; 2];
    u16 => u8: [U16_U8_NARROW_KERNELS, U16_U8_WRAPPING_NARROW_KERNELS];
    i16 => u8: [I16_U8_NARROW_KERNELS, U16_U8_WRAPPING_NARROW_KERNELS];
}

/// Changes the type of an image's pixels from `X` to `Y`, which the views of a call decide.
///
/// | `X` → `Y` | result |
/// |---|---|
/// | `u8` → `u16`, `i16` or `i32`; `u16` → `u32`; `i16` → `i32` | x << `shift`, which always fits |
/// | `u16` or `i16` → `u8` | x >> `shift`, and then the [`Overflow`] |
///
/// ```
/// use ukern::{DepthConvert, View, ViewMut};
///
/// let (x, mut y) = (View::new(&[-5_i16, 403, 4000], [1, 3])?, [0_u8; 3]);
/// DepthConvert::new().shift(2).run(x, ViewMut::new(&mut y, [1, 3])?)?;
/// assert_eq!(y, [0, 100, 255]);
/// # Ok::<(), ukern::Error>(())
/// ```
///
/// Any other pair of types fails to build:
///
/// ```compile_fail,E0277
/// # use ukern::{DepthConvert, View, ViewMut};
/// DepthConvert::new().run(View::new(&[0_i16], [1])?, ViewMut::new(&mut [0_u32], [1])?)?;
/// # Ok::<(), ukern::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct DepthConvert<X, Y> {
    shift: u32,
    overflow: Overflow,
    isa: Option<Isa>,
    types: PhantomData<(X, Y)>,
}

impl<X: Depth<Y>, Y: Number> DepthConvert<X, Y> {
    /// A conversion that does not shift, and saturates.
    pub const fn new() -> Self {
        Self { shift: 0, overflow: Overflow::Saturate, isa: None, types: PhantomData }
    }

    /// Sets the bits to shift by, at most 7.
    pub const fn shift(self, shift: u32) -> Self {
        Self { shift, ..self }
    }

    /// Sets what becomes of a result that `Y` cannot hold.
    pub const fn overflow(self, overflow: Overflow) -> Self {
        Self { overflow, ..self }
    }

    operator_methods!(X => Y);

    #[inline]
    fn program(&self) -> Result<Program> {
        let kernels = X::KERNELS[usize::from(self.overflow == Overflow::Wrap)];
        Program::new(self.isa, kernels, &[self.shift.into()])
    }
}

impl<X: Depth<Y>, Y: Number> Default for DepthConvert<X, Y> {
    fn default() -> Self {
        Self::new()
    }
}
