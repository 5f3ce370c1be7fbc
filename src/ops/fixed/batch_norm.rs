//! Batch normalization, which needs no conversion of its own: only its terms are scaled.

use super::layer::Fixed;
use crate::{
    micro::elementwise::shared::{
        I8_F32_F32_F32_F32_I8_BATCH_NORM_PRESCALED_KERNELS, I8_F32_F32_F32_I8_BATCH_NORM_KERNELS,
    },
    ops::{
        elementwise::Input,
        norm::{BatchNorm, BatchNormPlan},
    },
    runtime::{Result, Scratch},
    tensor::{Slot, ViewMut},
};

/// The statistics stay real.
///
/// ```
/// use ukern::{BatchNorm, Fixed, InPlace, Layout, ViewMut};
///
/// let (norm, mut x) = (BatchNorm::new(Layout::Nhwc, &[1.0, 0.0], &[4.0, 0.01]), [48, 16]);
/// Fixed::new(norm, 4).run(InPlace, ViewMut::new(&mut x, [1, 1, 1, 2])?)?;
/// assert_eq!(x, [16, 127]);
/// # Ok::<(), ukern::Error>(())
/// ```
impl Fixed<BatchNorm<'_>> {
    /// Plans for inputs of `shape`. The plan keeps its own copy of the statistics.
    ///
    /// # Errors
    /// Those of [`BatchNorm::plan`], or if the fraction bits are out of range.
    pub fn plan(&self, shape: [usize; 4]) -> Result<BatchNormPlan<i8>> {
        let one = self.format()?.one();
        Ok(self
            .layer
            .plan_by(
                [
                    I8_F32_F32_F32_I8_BATCH_NORM_KERNELS,
                    I8_F32_F32_F32_F32_I8_BATCH_NORM_PRESCALED_KERNELS,
                ],
                shape,
            )?
            .in_units_of(one))
    }

    /// Plans for `x`, a view or [`InPlace`](crate::ops::elementwise::InPlace), and runs once.
    ///
    /// # Errors
    /// Those of `plan` and [`BatchNormPlan::run`].
    pub fn run<S: Slot<i8>>(&self, x: impl Input<S, Number = i8>, y: ViewMut<S, 4>) -> Result<()> {
        self.plan(x.elements(y.raw.cast())?.shape)?.run(x, y, &mut Scratch::new())
    }
}
