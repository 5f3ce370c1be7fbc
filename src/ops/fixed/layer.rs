//! The wrapper that runs an `f32` layer on fixed-point numbers.

use super::format::Format;
use crate::runtime::Result;

/// An `f32` layer that runs on fixed-point `i8`s, where a raw `r` stands for r·2⁻ᵖ.
///
/// The layer is an [`Activation`](crate::Activation), [`BatchNorm`](crate::BatchNorm),
/// [`Conv`](crate::Conv), [`FullyConnected`](crate::FullyConnected), [`Gemm`](crate::Gemm),
/// [`LocalResponseNorm`](crate::LocalResponseNorm), [`Pool`](crate::Pool) or
/// [`Softmax`](crate::Softmax). It gives all the settings, the ISA among them, and those that are
/// numbers stay real. Every tensor and bias has the same `p`.
///
/// Each output is within 1 of what [`ToFixed`](crate::ToFixed) makes of the real result: so it saturates, and is 0
/// where that is NaN. Max pooling, `Relu` and `Abs` are exact. Scalars are applied in `f32`, so
/// terms beyond about 10⁶ raw units that cancel can be further off.
///
/// ```
/// use ukern::{Fixed, Layout, Pool, PoolKind, Softmax, View, ViewMut, Window};
///
/// // With 4 fraction bits, 16 stands for 1.
/// let (x, mut y) = (View::new(&[16, 48, -8, 72], [1, 1, 1, 4])?, [0; 2]);
/// let pool = Pool::new(PoolKind::Average, Layout::Nchw, Window::new([1, 2]).stride([1, 2]));
/// Fixed::new(pool, 4).run(x, ViewMut::new(&mut y, [1, 1, 1, 2])?)?;
/// assert_eq!(y, [32, 32]);
///
/// Fixed::new(Softmax::new(0), 4).run_in_place(ViewMut::new(&mut y, [2])?)?;
/// assert_eq!(y, [8, 8]);
/// # Ok::<(), ukern::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Fixed<L> {
    pub(super) layer: L,
    pub(super) fraction_bits: u32,
}

impl<L> Fixed<L> {
    /// Runs `layer` on numbers with `fraction_bits`. Planning fails unless that is from 1 to 7.
    pub const fn new(layer: L, fraction_bits: u32) -> Self {
        Self { layer, fraction_bits }
    }

    #[inline]
    pub(super) fn format(&self) -> Result<Format> {
        Format::new::<i8>(self.fraction_bits)
    }
}
