//! The operators that normalize each line of a tensor: softmax, and layer and RMS normalization.

mod job;
mod plan;

use crate::{
    micro::normalize::{Function, Kernel},
    runtime::{Isa, Result, Scratch, Task, plan::impl_plan},
    tensor::{NormRank, Rank, Slot, View, ViewMut},
};
use plan::{LinePlan, plan_and_runs};

/// `eˣ / Σeˣ` along one axis of a tensor of rank 1 to 4.
///
/// −∞ gives 0, and so may a result under 10⁻³⁵. A line that holds NaN or +∞, or nothing but −∞, gives
/// NaN throughout, as in PyTorch. ISAs, strides and shapes, including the batch size, may round
/// differently. For a higher rank, [`reshape`](View::reshape) to `[before, axis, after]`.
///
/// ```
/// use ukern::{Softmax, ViewMut};
///
/// let mut x = [1000.0, 1000.0, 7.0, f32::NEG_INFINITY];
/// Softmax::new(1).run_in_place(ViewMut::new(&mut x, [2, 2])?)?;
/// assert_eq!(x, [0.5, 0.5, 1.0, 0.0]);
/// # Ok::<(), ukern::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Softmax {
    pub(crate) axis: usize,
    isa: Option<Isa>,
}

impl Softmax {
    /// Normalizes along `axis`.
    pub const fn new(axis: usize) -> Self {
        Self { axis, isa: None }
    }

    /// Plans for inputs of `shape`.
    ///
    /// # Errors
    /// If the shape has no such axis, or its size overflows.
    pub fn plan<const R: usize>(&self, shape: [usize; R]) -> Result<SoftmaxPlan<R>>
    where
        Rank<R>: NormRank,
    {
        LinePlan::new(Function::Softmax, self.axis, 0.0, self.isa, shape).map(SoftmaxPlan)
    }
}

plan_and_runs!(Softmax, SoftmaxPlan);

/// `gamma·(x − mean) / √(variance + epsilon) + beta`, along the last axis of a tensor of rank 1 to 4.
///
/// `gamma` and `beta` are as long as that axis. A mean that is far larger than the spread costs no
/// accuracy, and nor does huge or tiny input: a line whose variance is outside the range of `f32` is
/// normalized in `f64`. A line that holds NaN or an infinity gives NaN. To normalize another axis,
/// pass [`permuted`](View::permuted) views, which is as fast. ISAs, strides and shapes, including the
/// batch size, may round differently.
///
/// ```
/// use ukern::{LayerNorm, View, ViewMut};
///
/// let (x, mut y) = (View::new(&[1e7, 1e7 + 1.0], [1, 2])?, [0.0; 2]);
/// LayerNorm::new(0.0).run(x, &[1.0, 3.0], &[0.0, 0.5], ViewMut::new(&mut y, [1, 2])?)?;
/// assert_eq!(y, [-1.0, 3.5]);
/// # Ok::<(), ukern::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct LayerNorm {
    epsilon: f32,
    isa: Option<Isa>,
}

impl LayerNorm {
    /// Adds `epsilon` under the root. PyTorch's default is 10⁻⁵.
    pub const fn new(epsilon: f32) -> Self {
        Self { epsilon, isa: None }
    }

    /// Plans for inputs of `shape`.
    ///
    /// # Errors
    /// If `epsilon` is negative or not finite, or the shape's size overflows.
    pub fn plan<const R: usize>(&self, shape: [usize; R]) -> Result<LayerNormPlan<R>>
    where
        Rank<R>: NormRank,
    {
        LinePlan::new(Function::Layer, R - 1, self.epsilon, self.isa, shape).map(LayerNormPlan)
    }
}

plan_and_runs!(LayerNorm, LayerNormPlan, gamma, beta);

/// `gamma·x / √(mean(x²) + epsilon)`, along the last axis of a tensor of rank 1 to 4.
///
/// `gamma` is as long as that axis. A line that holds NaN gives NaN. A line whose squares overflow
/// or underflow `f32` is normalized in `f64`. ISAs, strides and shapes, including the batch size, may
/// round differently.
///
/// ```
/// use ukern::{RmsNorm, View, ViewMut};
///
/// let (x, mut y) = (View::new(&[2.0, -2.0], [2])?, [0.0; 2]);
/// RmsNorm::new(0.0).run(x, &[1.0, 3.0], ViewMut::new(&mut y, [2])?)?;
/// assert_eq!(y, [1.0, -3.0]);
/// # Ok::<(), ukern::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct RmsNorm {
    epsilon: f32,
    isa: Option<Isa>,
}

impl RmsNorm {
    /// Adds `epsilon` under the root.
    pub const fn new(epsilon: f32) -> Self {
        Self { epsilon, isa: None }
    }

    /// Plans for inputs of `shape`.
    ///
    /// # Errors
    /// If `epsilon` is negative or not finite, or the shape's size overflows.
    pub fn plan<const R: usize>(&self, shape: [usize; R]) -> Result<RmsNormPlan<R>>
    where
        Rank<R>: NormRank,
    {
        LinePlan::new(Function::Rms, R - 1, self.epsilon, self.isa, shape).map(RmsNormPlan)
    }
}

plan_and_runs!(RmsNorm, RmsNormPlan, gamma);
