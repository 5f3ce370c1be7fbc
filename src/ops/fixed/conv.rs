//! Convolution, which is a [`QConv`] with one scale and no zero points.

use super::layer::Fixed;
use crate::{
    ops::{
        conv::{Conv, ConvAlgorithm, FilterLayout, Filters, QConv, QConvOperands, QConvPlan},
        gemm::checks::check_len,
    },
    runtime::{Result, Scratch, Task, plan::impl_plan, scratch::room_for},
    tensor::{Slot, View, ViewMut},
};
use alloc::vec::Vec;

/// The sums are exact, so every ISA and algorithm gives the same result. A window may have up to
/// 131,070 products.
///
/// ```
/// use ukern::{Conv, FilterLayout, Fixed, Layout, View, ViewMut, Window};
///
/// let conv = Fixed::new(Conv::new(Layout::Nchw, Window::new([1, 2])).clamp(0.0, 6.0), 4);
/// let filters = conv.pack(FilterLayout::Oihw, View::new(&[-16, 8], [1, 1, 1, 2])?)?;
/// let (x, mut y) = (View::new(&[10, 100, 20], [1, 1, 1, 3])?, [0; 2]);
/// conv.run(x, &filters, Some(&[2]), ViewMut::new(&mut y, [1, 1, 1, 2])?)?;
/// assert_eq!(y, [42, 0]);
/// # Ok::<(), ukern::Error>(())
/// ```
impl Fixed<Conv> {
    /// Packs the weights `w`, whose axes are in the order of `layout`, for any fraction bits.
    ///
    /// # Errors
    /// Those of [`QConv::pack`].
    pub fn pack(&self, layout: FilterLayout, w: View<i8, 4>) -> Result<Filters<i8>> {
        QConv::<i8, i8>::like(&self.layer).pack(layout, w)
    }

    /// Plans for inputs of `shape`. The plan keeps its own copy of `bias`, a value for each output
    /// channel.
    ///
    /// # Errors
    /// Those of [`Conv::plan`], or if the fraction bits are out of range, `bias` has another
    /// length, the activation is not a clamp, or the sum could overflow `i32`.
    pub fn plan(
        &self,
        shape: [usize; 4],
        filters: &Filters<i8>,
        bias: Option<&[i8]>,
    ) -> Result<FixedConvPlan> {
        let format = self.format()?;
        let [low, high] = format.limits(&self.layer.nonlinearity)?;
        let plan = QConv::like(&self.layer).clamp(low, high).plan(shape, filters)?;
        bias.map(|bias| check_len("bias", bias, filters.shape()[0])).transpose()?;
        let mut widened = room_for("bias", bias.map_or(0, <[i8]>::len))?;
        widened.extend(bias.into_iter().flatten().map(|&raw| i32::from(raw) << format.bits));
        Ok(FixedConvPlan { plan, bias: bias.map(|_| widened), scale: [format.step()] })
    }

    /// Plans for `x`, and runs once.
    ///
    /// # Errors
    /// Those of `plan` and [`FixedConvPlan::run`].
    pub fn run(
        &self,
        x: View<i8, 4>,
        filters: &Filters<i8>,
        bias: Option<&[i8]>,
        y: ViewMut<impl Slot<i8>, 4>,
    ) -> Result<()> {
        let plan = self.plan(x.shape(), filters, bias)?;
        plan.plan.retain_transformed_weights();
        plan.run(x, y, &mut Scratch::new())
    }
}

/// A [`Fixed`] [`Conv`] with its filters and bias, for one input shape.
#[derive(Clone, Debug)]
pub struct FixedConvPlan {
    plan: QConvPlan<i8, i8>,
    /// With twice the fraction bits, as a product has.
    bias: Option<Vec<i32>>,
    scale: [f32; 1],
}

impl_plan! {
    impl[] FixedConvPlan, |plan| {
        output_shape: [usize; 4] = plan.plan.output_shape();
        isa = plan.plan.isa();
        /// For Winograd, it is the transform.
        kernel = plan.plan.kernel();
        /// It is that of a [`QConvPlan`].
        scratch_bytes = plan.plan.scratch_bytes();
        /// Convolves `x` into `y`.
        run[S: Slot<i8>](into x: View<'a, i8, 4>) -> (y: ViewMut<'a, S, 4>);
    }
}

impl FixedConvPlan {
    /// The algorithm that runs.
    pub fn algorithm(&self) -> ConvAlgorithm {
        self.plan.algorithm()
    }

    /// A run that can be shared out, by `[batch, output rows, output channels]` in either layout.
    ///
    /// # Errors
    /// If a shape is not the plan's.
    pub fn task<'a>(
        &'a self,
        x: View<'a, i8, 4>,
        y: ViewMut<impl Slot<i8>, 4>,
    ) -> Result<impl Task> {
        let operands = QConvOperands::new(x).scale(&self.scale);
        self.plan.task(self.bias.as_ref().map_or(operands, |bias| operands.bias(bias)), y)
    }
}
