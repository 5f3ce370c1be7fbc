//! The `f32` convolution operator.

use super::{
    algorithm::ConvAlgorithm,
    filters::{FilterLayout, Filters, PackedFilters, check_weights},
    input::Input,
    job::ConvJob,
    schedule::{Schedule, Settings},
};
use crate::{
    matmul::{
        epilogue::{Epilogue, FloatSteps, Nonlinearity, Steps},
        format::F32,
    },
    ops::gemm::{checks::check_len, nonlinearity::NonlinearitySettings},
    runtime::{Isa, Result, Scratch, Task, partition::Part, plan::impl_plan},
    tensor::{Layout, Slot, View, ViewMut, Window},
};
use core::{marker::PhantomData, ptr};

/// The two-dimensional convolution `y = clamp(activation(bias[o] + Σ w[o, c, u, v]·x[tap] + residual))`,
/// with zero padding. As in every network library, the filter is not flipped.
///
/// ```
/// use ukern::{Conv, ConvOperands, FilterLayout, Layout, Padding, Scratch, View, ViewMut, Window};
///
/// let conv = Conv::new(Layout::Nhwc, Window::new([3, 3]).padding(Padding::Same)).clamp(0.0, 6.0);
/// let filters = conv.pack(FilterLayout::Oihw, View::new(&[1.0; 9], [1, 1, 3, 3])?)?;
/// let plan = conv.plan([1, 2, 3, 1], &filters)?;
///
/// let (x, mut y) = ([1.0, 0.0, 0.0, 2.0, 0.0, 5.0], [0.0; 6]);
/// let operands = ConvOperands::new(View::new(&x, [1, 2, 3, 1])?).bias(&[-1.0]);
/// plan.run(operands, ViewMut::new(&mut y, plan.output_shape())?, &mut Scratch::new())?;
/// assert_eq!(y, [2.0, 6.0, 4.0, 2.0, 6.0, 4.0]);
/// # Ok::<(), ukern::Error>(())
/// ```
///
/// # Accuracy
///
/// Let `m` be the largest `|x|` in an output's own window, and `K` its number of products or 64,
/// whichever is more. A direct algorithm is within `K·2⁻²⁴·(m·Σ|w| + |bias| + |residual|)` of the
/// exact value, barring underflow. Winograd is tested to stay within 16 times that. Both also hold with
/// the channels weighted: with `s[c]` the largest `|w|` of input channel `c`, `m` is then the largest
/// `s[c]·|x|`, and `Σ|w|` is `Σ|w|/s[c]`. A channel is *uneven* if it is over 48 times as important to
/// one filter as to another, relative to each filter's largest weight. With such channels, Winograd's
/// factor in the weighted form is 128.
///
/// So with any algorithm, an input outside an output's window, however large, changes that output only
/// within these bounds, and a NaN or an infinity there does not reach it. To keep this, Winograd
/// computes a tile directly if its inputs differ too much in size, or are near overflow or underflow.
/// It computes every tile directly if a few weights of some filter are over 128 times all the others,
/// or if all the important channels are uneven, and plans then choose it only on request.
///
/// The choice of algorithm, and so the rounding, depends on the ISA and on the shape, including the
/// batch size. The clamp keeps NaN. Whether a weight that is not finite counts where it meets only
/// padding depends on the algorithm.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Conv {
    pub(super) settings: Settings,
    pub(crate) nonlinearity: NonlinearitySettings,
}

/// What a [`Conv`] reads, besides its filters. A view of `x` converts to this.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct ConvOperands<'a> {
    x: View<'a, f32, 4>,
    bias: Option<&'a [f32]>,
    residual: Option<View<'a, f32, 4>>,
}

impl<'a> ConvOperands<'a> {
    /// The images `x`, in the convolution's layout.
    pub fn new(x: View<'a, f32, 4>) -> Self {
        Self { x, bias: None, residual: None }
    }

    /// Adds `bias`, a value for each output channel.
    pub fn bias(self, bias: &'a [f32]) -> Self {
        Self { bias: Some(bias), ..self }
    }

    /// Adds `residual`, of the output's shape and layout, before the activation and the clamp.
    pub fn residual(self, residual: View<'a, f32, 4>) -> Self {
        Self { residual: Some(residual), ..self }
    }
}

impl<'a> From<View<'a, f32, 4>> for ConvOperands<'a> {
    fn from(x: View<'a, f32, 4>) -> Self {
        Self::new(x)
    }
}

impl Conv {
    /// Convolves images in `layout` by `window`, in one group and with no clamp.
    pub const fn new(layout: Layout, window: Window) -> Self {
        Self { settings: Settings::new(layout, window), nonlinearity: NonlinearitySettings::NONE }
    }

    /// Splits the input and output channels into `groups` that do not meet. With a group for each
    /// input channel the convolution is depthwise.
    pub const fn groups(self, groups: usize) -> Self {
        Self { settings: Settings { groups, ..self.settings }, ..self }
    }

    /// Limits the result to `low..=high`. Either may be infinite.
    pub const fn clamp(self, low: f32, high: f32) -> Self {
        Self { nonlinearity: self.nonlinearity.with_clamp(low as f64, high as f64), ..self }
    }

    /// Applies `function` before the clamp, while the accumulators are in the cache. With every
    /// algorithm, the result is that of a separate [`Activation`](crate::ops::elementwise::Activation).
    #[cfg(feature = "elementwise")]
    pub const fn activation(self, function: crate::ops::elementwise::Function) -> Self {
        Self { nonlinearity: self.nonlinearity.with_activation(function), ..self }
    }

    /// Takes `algorithm` instead of the plan's own choice.
    pub const fn algorithm(self, algorithm: ConvAlgorithm) -> Self {
        Self { settings: Settings { algorithm: Some(algorithm), ..self.settings }, ..self }
    }

    /// Runs on `isa` instead of [`Isa::best`].
    pub const fn isa(self, isa: Isa) -> Self {
        Self { settings: Settings { isa: Some(isa), ..self.settings }, ..self }
    }

    /// Packs the weights `w`, whose axes are in the order of `layout`.
    ///
    /// # Errors
    /// If they do not fit the window or the groups, or the memory cannot be allocated.
    pub fn pack(&self, layout: FilterLayout, w: View<f32, 4>) -> Result<Filters> {
        let Settings { window, groups, isa, .. } = self.settings;
        let w = check_weights(layout, w, &window, groups)?;
        // SAFETY: `w` is a checked view of `f32`s, and the depthwise weights read indices of it.
        unsafe {
            PackedFilters::new(
                Isa::or_best(isa)?,
                &F32,
                w.into(),
                groups,
                Some(&|index| w.at(index).read()),
            )
        }
        .map(Filters::new)
    }

    /// Plans for inputs of `shape`.
    ///
    /// # Errors
    /// If the filters were packed for other settings, the window or the channels do not fit the
    /// shape, the clamp or the activation is not valid, the algorithm does not apply, a size overflows, or
    /// Winograd's weights cannot be allocated.
    pub fn plan(&self, shape: [usize; 4], filters: &Filters) -> Result<ConvPlan> {
        let nonlinearity = self.nonlinearity.resolve(filters.isa())?;
        Ok(ConvPlan { schedule: Schedule::new(&self.settings, shape, &filters.0)?, nonlinearity })
    }

    /// Plans for `operands`, and runs once.
    ///
    /// # Errors
    /// Those of [`plan`](Self::plan) and [`ConvPlan::run`].
    pub fn run<'a>(
        &self,
        operands: impl Into<ConvOperands<'a>>,
        filters: &Filters,
        y: ViewMut<impl Slot<f32>, 4>,
    ) -> Result<()> {
        let operands = operands.into();
        let plan = self.plan(operands.x.shape(), filters)?;
        plan.schedule.retain_transformed_weights();
        plan.run(operands, y, &mut Scratch::new())
    }
}

/// A [`Conv`] and its filters, for one input shape.
#[derive(Clone, Debug)]
pub struct ConvPlan {
    schedule: Schedule,
    nonlinearity: Nonlinearity,
}

impl_plan! {
    impl[] ConvPlan, |plan| {
        output_shape: [usize; 4] = plan.schedule.output_shape;
        isa = plan.schedule.isa;
        /// For Winograd, it is the transform.
        kernel = plan.schedule.kernel();
        /// It is at most 8 MiB, unless one pixel's window or one tile needs more.
        scratch_bytes = plan.schedule.block.scratch_bytes;
        /// Writes the result to `y`.
        run[I: Into<ConvOperands<'a>>, S: Slot<f32>](operands: I) -> (y: ViewMut<'a, S, 4>);
    }
}

impl ConvPlan {
    /// The algorithm that runs.
    pub fn algorithm(&self) -> ConvAlgorithm {
        self.schedule.algorithm
    }

    /// A run that can be shared out, by `[batch, output rows, output channels]` in either layout.
    ///
    /// # Errors
    /// If a shape is not the plan's, or the bias has not a value for each output channel.
    pub fn task<'a>(
        &self,
        operands: impl Into<ConvOperands<'a>>,
        y: ViewMut<impl Slot<f32>, 4>,
    ) -> Result<impl Task> {
        let (ConvOperands { x, bias, residual }, schedule) = (operands.into(), &self.schedule);
        let (x, y) = (schedule.input(x.raw)?, schedule.like_output("y", y.slots::<f32>())?);
        let residual =
            residual.map(|residual| schedule.like_output("residual", residual.raw)).transpose()?;
        let bias = bias.map(|bias| check_len("bias", bias, y.shape[3])).transpose()?;
        let steps = FloatSteps {
            alpha: 1.0,
            beta: 1.0,
            bias: bias.map_or(ptr::null(), |bias| bias.as_ptr().cast()),
            nonlinearity: self.nonlinearity,
            conversion: None,
            borrow: PhantomData,
        };
        let input = Input { x: x.into(), format: &F32, zero: 0, is_centred: false };
        let epilogue = Epilogue::new(y.into(), residual.map(Into::into), Steps::Float(steps));
        // SAFETY: all come from views and slices of the plan's shapes, whose borrows the task keeps.
        Ok(unsafe { Part::whole(ConvJob { schedule, input, image_zeros: None, epilogue }) })
    }
}
