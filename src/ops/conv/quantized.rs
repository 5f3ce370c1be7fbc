//! The quantized convolution operator.

use super::{
    algorithm::ConvAlgorithm,
    filters::{FilterLayout, Filters, PackedFilters, ZeroPoints, check_weights, pack_matrix},
    input::Input,
    job::ConvJob,
    schedule::{Schedule, Settings},
};
use crate::{
    matmul::{
        epilogue::{Epilogue, FloatBias, Steps},
        format::int8,
    },
    ops::gemm::{
        QuantizedInput, QuantizedOutput,
        checks::check_len,
        quantized_terms::{
            QuantizedSettings, ResidualTerms, Terms, broadcast_along, get_max_bias,
            get_max_distance,
        },
    },
    runtime::{
        Error, Isa, Result, Scratch, Task, partition::Part, plan::impl_plan, scratch::room_for,
    },
    tensor::{Layout, Slot, View, ViewMut, Window},
};

/// The depthwise kernel sums in `f32`, and the epilogue reads integers below this from the bits.
const MAX_DEPTHWISE_SUM: usize = 1 << 22;

/// The convolution of 8-bit images, `t = bias[o] + Σ w[o, c, u, v]·(x[tap] − x_zero)`, exact in `i32`
/// on every ISA. `x` is `u8` or `i8`, the weights are `i8`, and padding adds nothing. The weights may have
/// a [zero point](Self::pack_with_zeros) for each output channel.
///
/// `t` becomes `Y` as in [`QGemm`](crate::QGemm), with images as its rows and output channels as its
/// columns. Every algorithm and batch size gives the same bits. The same limits keep `t` from
/// overflowing, for a depth of the taps times a group's input channels.
///
/// ```
/// use ukern::{FilterLayout, Layout, QConv, QConvOperands, View, ViewMut, Window};
///
/// let conv = QConv::<u8, i8>::new(Layout::Nchw, Window::new([1, 2])).x_zero(128).y_zero(-1);
/// let filters = conv.pack(FilterLayout::Oihw, View::new(&[-100, 100], [1, 1, 1, 2])?)?;
/// let operands = QConvOperands::new(View::new(&[128, 131, 255], [1, 1, 1, 3])?).scale(&[0.1]);
/// let mut y = [0; 2];
/// conv.run(operands, &filters, ViewMut::new(&mut y, [1, 1, 1, 2])?)?;
/// assert_eq!(y, [29, 127]);
/// # Ok::<(), ukern::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct QConv<X, Y> {
    settings: Settings,
    quantization: QuantizedSettings<X, Y>,
}

/// What a [`QConv`] reads, besides its filters. A view of `x` converts to this.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct QConvOperands<'a, X> {
    x: View<'a, X, 4>,
    terms: Terms<'a, X>,
    /// Its elements have the type that `terms` names.
    residual: Option<View<'a, u8, 4>>,
}

impl<'a, X: QuantizedInput> QConvOperands<'a, X> {
    /// The images `x`, in the convolution's layout.
    pub fn new(x: View<'a, X, 4>) -> Self {
        Self { x, terms: Terms::default(), residual: None }
    }

    /// Adds `bias`, a value for each output channel.
    pub fn bias(mut self, bias: &'a [i32]) -> Self {
        self.terms.bias = Some(bias);
        self
    }

    /// Sets the finite scale of each output channel, or one for all. Every output type but `i32` needs it.
    pub fn scale(mut self, scale: &'a [f32]) -> Self {
        self.terms.scale = Some(scale);
        self
    }

    /// Sets the zero point of each image, in place of [`x_zero`](QConv::x_zero).
    pub fn x_zeros(mut self, x_zeros: &'a [X]) -> Self {
        self.terms.a_zeros = Some(x_zeros);
        self
    }

    /// Sets a finite scale for each image.
    pub fn x_scales(mut self, x_scales: &'a [f32]) -> Self {
        self.terms.a_scales = Some(x_scales);
        self
    }

    /// Adds `bias`, a finite value for each output channel, after the scales. For an 8-bit `y` it counts
    /// steps of `y`.
    pub fn float_bias(mut self, bias: &'a [f32]) -> Self {
        self.terms.float_bias = Some(FloatBias::F32(bias));
        self
    }

    /// Adds `scale·(residual − zero)` after the scales. `residual` has the type, shape and layout of `y`.
    /// `scale` is finite, and an `f32` residual has a `zero` of 0.
    pub fn residual<Y: QuantizedOutput>(
        mut self,
        residual: View<'a, Y, 4>,
        scale: f32,
        zero: Y,
    ) -> Self {
        self.terms.residual = Some(ResidualTerms::new(scale, zero));
        self.residual = Some(View::of(residual.raw.cast()));
        self
    }
}

impl<'a, X: QuantizedInput> From<View<'a, X, 4>> for QConvOperands<'a, X> {
    fn from(x: View<'a, X, 4>) -> Self {
        Self::new(x)
    }
}

impl<X: QuantizedInput, Y: QuantizedOutput> QConv<X, Y> {
    /// Convolves images in `layout` by `window`, in one group, with zero points of 0 and no clamp.
    pub fn new(layout: Layout, window: Window) -> Self {
        Self { settings: Settings::new(layout, window), quantization: QuantizedSettings::new() }
    }

    /// With all the settings of `conv` but its activation and clamp.
    #[cfg(feature = "fixed")]
    pub(crate) fn like(&super::float::Conv { settings, .. }: &super::float::Conv) -> Self {
        Self { settings, quantization: QuantizedSettings::new() }
    }

    /// Splits the input and output channels into `groups` that do not meet.
    pub const fn groups(self, groups: usize) -> Self {
        Self { settings: Settings { groups, ..self.settings }, ..self }
    }

    /// Sets the value of `x` that stands for zero.
    pub const fn x_zero(self, x_zero: X) -> Self {
        Self { quantization: QuantizedSettings { a_zero: x_zero, ..self.quantization }, ..self }
    }

    /// Sets the value of an `i8` or `u8` output that stands for zero.
    pub const fn y_zero(self, y_zero: Y) -> Self {
        Self { quantization: QuantizedSettings { y_zero, ..self.quantization }, ..self }
    }

    /// Limits the result to `low..=high`.
    pub const fn clamp(self, low: Y, high: Y) -> Self {
        Self { quantization: QuantizedSettings { clamp: [low, high], ..self.quantization }, ..self }
    }

    /// Takes `algorithm` instead of the plan's own choice.
    pub const fn algorithm(self, algorithm: ConvAlgorithm) -> Self {
        Self { settings: Settings { algorithm: Some(algorithm), ..self.settings }, ..self }
    }

    /// Runs on `isa` instead of [`Isa::best`].
    pub const fn isa(self, isa: Isa) -> Self {
        Self { settings: Settings { isa: Some(isa), ..self.settings }, ..self }
    }

    /// Packs the weights `w`, whose axes are in the order of `layout`, for any types and zero points.
    ///
    /// # Errors
    /// If they do not fit the window or the groups, or the memory cannot be allocated.
    pub fn pack(&self, layout: FilterLayout, w: View<i8, 4>) -> Result<Filters<i8>> {
        pack_filters(&self.settings, layout, w, &[]).map(Filters::new)
    }

    /// [`pack`](Self::pack) for weights that stand for `w − w_zeros[o]`, which need not fit in `i8`.
    ///
    /// # Errors
    /// Those of [`pack`](Self::pack), or if `w_zeros` has not a value for each output channel.
    pub fn pack_with_zeros(
        &self,
        layout: FilterLayout,
        w: View<i8, 4>,
        w_zeros: &[i8],
    ) -> Result<Filters<i8>> {
        let w_zeros = check_len("w_zeros", w_zeros, w.shape()[0])?;
        pack_filters(&self.settings, layout, w, w_zeros).map(Filters::new)
    }

    /// Plans for inputs of `shape`.
    ///
    /// # Errors
    /// Those of [`Conv::plan`](crate::ops::conv::float::Conv::plan), or if an `i32` or `f32` output has a zero point,
    /// or the sum could overflow.
    pub fn plan(&self, shape: [usize; 4], filters: &Filters<i8>) -> Result<QConvPlan<X, Y>> {
        let ([_, inputs, height, width], quantization) = (filters.shape(), self.quantization);
        quantization.check("filters", inputs * height * width)?;
        if let Some(zeros) = &filters.0.zero_points {
            get_max_bias(
                "filters",
                inputs * height * width,
                &[quantization.a_zero],
                &zeros.values,
            )?;
        }
        Ok(QConvPlan { schedule: Schedule::new(&self.settings, shape, &filters.0)?, quantization })
    }

    /// Plans for `operands`, and runs once.
    ///
    /// # Errors
    /// Those of [`plan`](Self::plan) and [`QConvPlan::run`].
    pub fn run<'a>(
        &self,
        operands: impl Into<QConvOperands<'a, X>>,
        filters: &Filters<i8>,
        y: ViewMut<impl Slot<Y>, 4>,
    ) -> Result<()> {
        let operands = operands.into();
        let plan = self.plan(operands.x.shape(), filters)?;
        plan.retain_transformed_weights();
        plan.run(operands, y, &mut Scratch::new())
    }
}

/// `zeros` has a value for each filter, or is empty.
fn pack_filters(
    settings: &Settings,
    layout: FilterLayout,
    w: View<i8, 4>,
    zeros: &[i8],
) -> Result<PackedFilters> {
    let (isa, groups) = (Isa::or_best(settings.isa)?, settings.groups);
    let w = check_weights(layout, w, &settings.window, groups)?;
    let [_, height, width, inputs] = w.shape;
    let max_product = usize::from(u8::MAX) * get_max_distance(zeros).max(128) as usize;
    let get_weight = |index: [usize; 4]| {
        // SAFETY: the depthwise weights pass indices of `w`, which is a view.
        f32::from(unsafe { w.at(index).read() }) - f32::from(*zeros.get(index[0]).unwrap_or(&0))
    };
    let is_exact = height * width * inputs <= MAX_DEPTHWISE_SUM / max_product;
    // SAFETY: `w` is a checked view of `i8`s, which both types of input pack alike.
    let mut filters = unsafe {
        PackedFilters::new(
            isa,
            int8::select(isa, false),
            w.into(),
            groups,
            is_exact.then_some(&get_weight),
        )
    }?;
    if zeros.iter().any(|&zero| zero != 0) {
        let mut values = room_for("w_zeros", zeros.len())?;
        values.extend_from_slice(zeros);
        let ones = broadcast_along(&[1_i8], [1, height, width, inputs], [0; 4]);
        // SAFETY: every element of `ones` is the one constant.
        let ones = unsafe { pack_matrix(&filters.kernel, ones, 1) }?;
        filters.zero_points = Some(ZeroPoints { values, ones });
    }
    Ok(filters)
}

/// A [`QConv`] and its filters, for one input shape.
#[derive(Clone, Debug)]
pub struct QConvPlan<X, Y> {
    schedule: Schedule,
    quantization: QuantizedSettings<X, Y>,
}

impl_plan! {
    impl[X: QuantizedInput, Y: QuantizedOutput] QConvPlan<X, Y>, |plan| {
        output_shape: [usize; 4] = plan.schedule.output_shape;
        isa = plan.schedule.isa;
        /// For Winograd, it is the transform.
        kernel = plan.schedule.kernel();
        /// It is at most 8 MiB, unless one pixel's window or one tile needs more.
        scratch_bytes = plan.schedule.block.scratch_bytes;
        /// Writes the result to `y`.
        run[I: Into<QConvOperands<'a, X>>, S: Slot<Y>](operands: I) -> (y: ViewMut<'a, S, 4>);
    }
}

impl<X: QuantizedInput, Y: QuantizedOutput> QConvPlan<X, Y> {
    /// The algorithm that runs.
    pub fn algorithm(&self) -> ConvAlgorithm {
        self.schedule.algorithm
    }

    /// A run that can be shared out, by `[batch, output rows, output channels]` in either layout.
    ///
    /// # Errors
    /// If a shape, a length or the residual's type is not the plan's, the bias or a zero point could
    /// overflow the sum, `scale` is missing, or an `f32` term is not finite or is given for an `i32`
    /// output.
    pub fn task<'p, 'a: 'p>(
        &'p self,
        operands: impl Into<QConvOperands<'a, X>>,
        y: ViewMut<impl Slot<Y>, 4>,
    ) -> Result<impl Task> {
        let (QConvOperands { x, terms, residual }, schedule) = (operands.into(), &self.schedule);
        let (x, y) = (schedule.input(x.raw)?, schedule.like_output("y", y.slots::<Y>())?);
        let (filters, format) = (&schedule.filters, int8::select(self.isa(), X::IS_SIGNED));
        let terms =
            Terms { b_zeros: filters.zero_points.as_ref().map(|zeros| &zeros.values[..]), ..terms };
        let shape = [y.shape[3], filters.window[0] * filters.window[1] * filters.inputs];
        let mut quantization = self
            .quantization
            .check_terms(self.isa(), format, shape, &terms)
            .map_err(in_conv_terms)?;
        let residual = residual
            .map(|residual| schedule.like_output("residual", residual.raw.cast::<Y>()))
            .transpose()?;
        let zeros =
            terms.a_zeros.map(|zeros| check_len("x_zeros", zeros, y.shape[0])).transpose()?;
        let scales =
            terms.a_scales.map(|scales| check_len("x_scales", scales, y.shape[0])).transpose()?;

        // The depthwise kernel subtracts both zero points itself.
        let is_centred = schedule.algorithm == ConvAlgorithm::Depthwise;
        if is_centred {
            (quantization.a_zero, quantization.a_offset, quantization.b_zeros) = (0, 0, None);
            quantization.accumulates_floats = true;
        }
        let epilogue = Epilogue {
            row_zeros: zeros
                .filter(|_| !is_centred)
                .map(|zeros| broadcast_along(zeros, y.shape, [1, 0, 0, 0])),
            row_scales: scales.map(|scales| broadcast_along(scales, y.shape, [1, 0, 0, 0])),
            ..Epilogue::new(y.into(), residual.map(Into::into), Steps::Quantized(quantization))
        };
        let input = Input {
            x: x.into(),
            format,
            zero: bytemuck::cast(self.quantization.a_zero),
            is_centred,
        };
        let job =
            ConvJob { schedule, input, image_zeros: zeros.map(bytemuck::cast_slice), epilogue };
        // SAFETY: all come from views and slices of the plan's shapes, whose borrows the task keeps.
        Ok(unsafe { Part::whole(job) })
    }

    /// Has the filters keep this plan's transformed weights, for the next one-shot run.
    pub(crate) fn retain_transformed_weights(&self) {
        self.schedule.retain_transformed_weights();
    }
}

/// A GEMM's `a` is a convolution's `x`.
fn in_conv_terms(error: Error) -> Error {
    match error.argument() {
        "a_zeros" => error.about("x_zeros"),
        "a_scales" => error.about("x_scales"),
        _ => error,
    }
}
