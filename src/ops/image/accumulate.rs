//! Sums and running means of a series of images.

use crate::{
    micro::elementwise::shared::*,
    ops::elementwise::{Number, plan::operator_methods, program::Program},
    runtime::{Isa, Result, error::refuse},
};
use core::marker::PhantomData;

/// Takes an image `x` of `u8` into an accumulator `acc` of `T`. The inputs are `(acc, x)`, and
/// `acc` is usually [`InPlace`](crate::InPlace).
///
/// ```
/// use ukern::{Accumulate, InPlace, View, ViewMut};
///
/// let frame = View::new(&[200, 10], [1, 2])?;
/// let (mut squares, mut background) = ([30_000, -1], [100, 100]);
/// Accumulate::squared(2).run((InPlace, frame), ViewMut::new(&mut squares, [1, 2])?)?;
/// Accumulate::weighted(0.1).run((InPlace, frame), ViewMut::new(&mut background, [1, 2])?)?;
/// assert_eq!((squares, background), ([32_767, 24], [110, 91]));
/// # Ok::<(), ukern::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Accumulate<T> {
    term: Term,
    isa: Option<Isa>,
    accumulator: PhantomData<T>,
}

#[derive(Clone, Copy, Debug)]
enum Term {
    Pixel,
    Square { shift: u32 },
    Weighted { alpha: f32 },
}

/// The weight that stands for an `alpha` of 1.
const WHOLE_WEIGHT: f64 = 32768.0;

impl Accumulate<i16> {
    /// acc + x, saturated.
    pub const fn sum() -> Self {
        Self::of(Term::Pixel)
    }

    /// acc + (x² >> `shift`), saturated. `shift` is at most 15.
    pub const fn squared(shift: u32) -> Self {
        Self::of(Term::Square { shift })
    }
}

impl Accumulate<u8> {
    /// acc + `alpha`·(x − acc), for `alpha` from 0 to 1.
    ///
    /// With w = ⌊2¹⁵·`alpha` + ½⌋, it is exactly acc + (((x − acc)·w + 2¹⁴) >> 15). That is within
    /// 0.504 of the real value, and equal to it if `alpha` is 0 or 1 or if acc = x.
    pub const fn weighted(alpha: f32) -> Self {
        Self::of(Term::Weighted { alpha })
    }
}

impl<T: Number> Accumulate<T> {
    const fn of(term: Term) -> Self {
        Self { term, isa: None, accumulator: PhantomData }
    }

    operator_methods!((T, u8) => T);

    #[inline]
    fn program(&self) -> Result<Program> {
        match self.term {
            Term::Pixel => Program::new(self.isa, I16_U8_I16_ACCUMULATE_KERNELS, &[]),
            Term::Square { shift } => {
                Program::new(self.isa, I16_U8_I16_ACCUMULATE_SQUARED_KERNELS, &[shift.into()])
            }
            Term::Weighted { alpha: alpha @ 0.0..=1.0 } => {
                let weight = (f64::from(alpha) * WHOLE_WEIGHT + 0.5) as u16;
                Program::new(self.isa, U8_ACCUMULATE_WEIGHTED_KERNELS, &[weight.into()])
            }
            Term::Weighted { alpha } => {
                refuse!(Invalid, "alpha", "expected a number from 0 to 1, found {alpha:?}")
            }
        }
    }
}
