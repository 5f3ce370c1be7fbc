//! The types that views hold.

use crate::runtime::{Result, error::refuse};
use bytemuck::Pod;
use core::mem::MaybeUninit;

/// A number that operators can move without knowing its meaning.
///
/// Any [`Pod`] of 1, 2 or 4 bytes that is aligned to its size will do: the integers, `f32`, and
/// `half`'s types with its `bytemuck` feature. With another, planning fails.
pub trait Element: Pod + Send + Sync {}

impl<T: Pod + Send + Sync> Element for T {}

/// What an output view of `T` may hold: `T`, or `MaybeUninit<T>`.
///
/// An operator that succeeds has initialised every element of its output views.
pub trait Slot<T>: sealed::Slot<T> {}

impl<T: Copy> Slot<T> for T {}
impl<T: Copy> Slot<T> for MaybeUninit<T> {}

mod sealed {
    pub trait Slot<T> {}
    impl<T> Slot<T> for T {}
    impl<T> Slot<T> for core::mem::MaybeUninit<T> {}
}

/// The size of an [`Element`], which is all that a data mover knows of it. Passing this, and not
/// the type, compiles the movers here and not at each caller's optimisation level.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Size {
    X8 = 1,
    X16 = 2,
    X32 = 4,
}

impl Size {
    #[inline]
    pub fn of<T: Element>() -> Result<Self> {
        match (size_of::<T>(), align_of::<T>()) {
            (1, 1) => Ok(Self::X8),
            (2, 2) => Ok(Self::X16),
            (4, 4) => Ok(Self::X32),
            (size, alignment) => refuse!(
                Unsupported,
                "x",
                "expected elements of 1, 2 or 4 bytes that are aligned to their size, found {size} aligned to {alignment}"
            ),
        }
    }
}

/// Evaluates `$body` with `$bits` as the unsigned integer of a [`Size`].
macro_rules! with_bits {
    ($size:expr, $bits:ident => $body:expr) => {
        match $size {
            $crate::tensor::element::Size::X8 => {
                type $bits = u8;
                $body
            }
            $crate::tensor::element::Size::X16 => {
                type $bits = u16;
                $body
            }
            $crate::tensor::element::Size::X32 => {
                type $bits = u32;
                $body
            }
        }
    };
}
pub(crate) use with_bits;
