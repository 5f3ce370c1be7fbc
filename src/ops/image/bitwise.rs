//! Logic on the bits of bytes.

use crate::{
    micro::elementwise::shared::*,
    ops::elementwise::{plan::operator_methods, program::Program},
    runtime::{Isa, Result},
};

/// What a [`Bitwise`] computes from `a` and `b`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Logic {
    /// `a & b`
    And,
    /// `a | b`
    Or,
    /// `a ^ b`
    Xor,
}

/// Combines the bits of two images of `u8`. Either may broadcast, as in NumPy.
///
/// ```
/// use ukern::{Bitwise, InPlace, Logic, View, ViewMut};
///
/// let (mask, mut y) = (View::new(&[0, 255], [2])?, [1, 2, 3, 4]);
/// Bitwise::new(Logic::And).run((InPlace, mask), ViewMut::new(&mut y, [2, 2])?)?;
/// assert_eq!(y, [0, 2, 0, 4]);
/// # Ok::<(), ukern::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Bitwise {
    logic: Logic,
    isa: Option<Isa>,
}

impl Bitwise {
    /// Applies `logic` to the inputs `(a, b)`.
    pub const fn new(logic: Logic) -> Self {
        Self { logic, isa: None }
    }

    operator_methods!((u8, u8) => u8);

    #[inline]
    fn program(&self) -> Result<Program> {
        let kept = match self.logic {
            Logic::And => [255.0, 0.0],
            Logic::Or => [255.0, 255.0],
            Logic::Xor => [0.0, 255.0],
        };
        Program::new(self.isa, U8_BITWISE_KERNELS, &kept)
    }
}

/// Inverts every bit of an image of `u8`.
///
/// ```
/// use ukern::{BitwiseNot, InPlace, ViewMut};
///
/// let mut y = [0, 55];
/// BitwiseNot::new().run(InPlace, ViewMut::new(&mut y, [1, 2])?)?;
/// assert_eq!(y, [255, 200]);
/// # Ok::<(), ukern::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default)]
#[must_use]
pub struct BitwiseNot {
    isa: Option<Isa>,
}

impl BitwiseNot {
    /// The operator, which has no settings.
    pub const fn new() -> Self {
        Self { isa: None }
    }

    operator_methods!(u8 => u8);

    #[inline]
    fn program(&self) -> Result<Program> {
        Program::new(self.isa, U8_NOT_KERNELS, &[])
    }
}
