//! Batch normalization, with fixed statistics.

use super::checks::check_not_negative;
#[cfg(target_os = "none")]
use crate::kernels::simd::float_math::FloatMath as _;
use crate::{
    micro::elementwise::shared::{
        F32_BATCH_NORM_KERNELS, F32_BATCH_NORM_PRESCALED_KERNELS, Kernels,
    },
    ops::elementwise::{
        Arithmetic, ElementwisePlan, InPlace, Input, Number, Operation, program::Program,
    },
    runtime::{Isa, Result, Scratch, Task, error::refuse, plan::impl_plan, scratch::room_for},
    tensor::{Layout, Slot, View, ViewMut, strided::Strided},
};
use alloc::vec::Vec;
use core::{array, iter::zip};

/// `gamma`·(x − `mean`) / √(`variance` + `epsilon`) + `beta`, with one of each for a channel.
///
/// The mean is subtracted first, so a large one costs no accuracy, and no step overflows unless the
/// result does, with `beta` or without it. NaN and infinity stay in their own elements.
///
/// ```
/// use ukern::{BatchNorm, Layout, View, ViewMut};
///
/// let norm = BatchNorm::new(Layout::Nhwc, &[1e6, 0.0], &[4.0, 1.0]).beta(&[0.0, 1.0]).epsilon(0.0);
/// let (x, mut y) = ([1e6 + 1.0, 2.0], [0.0; 2]);
/// norm.run(View::new(&x, [1, 1, 1, 2])?, ViewMut::new(&mut y, [1, 1, 1, 2])?)?;
/// assert_eq!(y, [0.5, 3.0]);
/// # Ok::<(), ukern::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct BatchNorm<'a> {
    layout: Layout,
    mean: &'a [f32],
    variance: &'a [f32],
    gamma: Option<&'a [f32]>,
    beta: Option<&'a [f32]>,
    epsilon: f32,
    isa: Option<Isa>,
}

impl<'a> BatchNorm<'a> {
    /// Normalizes images in `layout`.
    pub const fn new(layout: Layout, mean: &'a [f32], variance: &'a [f32]) -> Self {
        Self { layout, mean, variance, gamma: None, beta: None, epsilon: 1e-5, isa: None }
    }

    /// Multiplies by `gamma` instead of 1.
    pub const fn gamma(self, gamma: &'a [f32]) -> Self {
        Self { gamma: Some(gamma), ..self }
    }

    /// Adds `beta` instead of 0.
    pub const fn beta(self, beta: &'a [f32]) -> Self {
        Self { beta: Some(beta), ..self }
    }

    /// Adds `epsilon` to the variance instead of 10⁻⁵.
    pub const fn epsilon(self, epsilon: f32) -> Self {
        Self { epsilon, ..self }
    }

    /// Runs on `isa` instead of [`Isa::best`].
    pub const fn isa(self, isa: Isa) -> Self {
        Self { isa: Some(isa), ..self }
    }

    /// Plans for inputs of `shape`. The plan keeps its own copy of the statistics.
    ///
    /// # Errors
    /// If a slice's length is not the number of channels, `epsilon` is negative or not finite, a
    /// variance plus `epsilon` is not positive, the size overflows, or the copy cannot be allocated.
    pub fn plan(&self, shape: [usize; 4]) -> Result<BatchNormPlan> {
        self.plan_by([F32_BATCH_NORM_KERNELS, F32_BATCH_NORM_PRESCALED_KERNELS], shape)
    }

    /// `kernels` normalize `T`s: the first if every prescale is 1, and else the second.
    pub(crate) fn plan_by<T: Number>(
        &self,
        kernels: [Kernels; 2],
        shape: [usize; 4],
    ) -> Result<BatchNormPlan<T>> {
        let [.., channels] = self.layout.to_nhwc(shape);
        let terms = self.terms(channels)?;
        let kernels = kernels[usize::from(has_prescales(&terms))];
        Ok(BatchNormPlan {
            plan: ElementwisePlan::new(Program::new(self.isa, kernels, &[])?, shape)?,
            terms,
            terms_shape: self.layout.arrange([1, 1, 1, channels]),
        })
    }

    /// Plans for `x`, a view or [`InPlace`], and runs once.
    ///
    /// # Errors
    /// Those of [`plan`](Self::plan) and [`BatchNormPlan::run`].
    pub fn run<S: Slot<f32>>(
        &self,
        x: impl Input<S, Number = f32>,
        y: ViewMut<S, 4>,
    ) -> Result<()> {
        self.plan(x.elements(y.raw.cast())?.shape)?.run(x, y, &mut Scratch::new())
    }

    /// Changes the weights and bias of a convolution or a fully connected layer, so that it does
    /// this normalization too. A layer with no bias starts from zeros.
    ///
    /// The first axis of `weights` is the output channel, as in OIHW and OHWI. The layout plays no
    /// part.
    ///
    /// ```
    /// use ukern::{BatchNorm, Layout, ViewMut};
    ///
    /// let (mut weights, mut bias) = ([2.0, 4.0, 6.0, 8.0], [0.0; 2]);
    /// let norm = BatchNorm::new(Layout::Nhwc, &[2.0, 0.0], &[4.0, 1.0]).epsilon(0.0);
    /// norm.fold(ViewMut::new(&mut weights, [2, 1, 1, 2])?, &mut bias)?;
    /// assert_eq!((weights, bias), ([1.0, 2.0, 6.0, 8.0], [-1.0, 0.0]));
    /// # Ok::<(), ukern::Error>(())
    /// ```
    ///
    /// # Errors
    /// Those of [`plan`](Self::plan), with the length of `bias` among the slices'.
    pub fn fold<const R: usize>(
        &self,
        mut weights: ViewMut<f32, R>,
        bias: &mut [f32],
    ) -> Result<()> {
        let Some(&channels) = weights.shape().first() else {
            refuse!(
                Invalid,
                "weights",
                "expected an axis of output channels, found a view of rank 0"
            );
        };
        let terms = self.terms(channels)?;
        check_len("bias", bias, channels)?;
        let [mean, scale, beta, prescale] = split(&terms);
        let shape: [_; R] = array::from_fn(|axis| if axis == 0 { channels } else { 1 });
        let multiply = Arithmetic::new(Operation::Multiply).isa(Isa::or_best(self.isa)?);
        if has_prescales(&terms) {
            multiply.run((InPlace, View::new(prescale, shape)?), weights.reborrow())?;
        }
        multiply.run((InPlace, View::new(scale, shape)?), weights)?;
        for (c, bias) in bias.iter_mut().enumerate() {
            // In `f32`, the difference may overflow where the result does not.
            let difference = f64::from(*bias) * f64::from(prescale[c]) - f64::from(mean[c]);
            *bias = (difference * f64::from(scale[c]) + f64::from(beta[c])) as f32;
        }
        Ok(())
    }

    /// The four tables of [`split`].
    fn terms(&self, channels: usize) -> Result<Vec<f32>> {
        let Self { mean, variance, gamma, beta, epsilon, .. } = *self;
        for (name, values) in
            [("mean", Some(mean)), ("variance", Some(variance)), ("gamma", gamma), ("beta", beta)]
        {
            values.map_or(Ok(()), |values| check_len(name, values, channels))?;
        }
        check_not_negative("epsilon", epsilon)?;
        let is_valid = |variance: &f32| variance + epsilon > 0.0;
        if let Some(c) = variance.iter().position(|variance| !is_valid(variance)) {
            let found = variance[c];
            refuse!(
                Invalid,
                "variance",
                "expected more than 0 with epsilon, found {found:?} at {c}"
            );
        }
        let mut terms = room_for("mean", 4 * channels)?;
        terms.resize(4 * channels, 0.0);
        for c in 0..channels {
            let gamma = gamma.map_or(1.0, |gamma| gamma[c]);
            let [mean, scale, prescale] =
                compute_channel_terms(mean[c], variance[c], epsilon, gamma);
            let values = [mean, scale, beta.map_or(0.0, |beta| beta[c]), prescale];
            zip(terms[c..].iter_mut().step_by(channels), values)
                .for_each(|(term, value)| *term = value);
        }
        Ok(terms)
    }
}

/// The mean, scale and prescale of `(x·prescale − mean)·scale`. The prescale is a power of two, and is
/// 1 unless the difference could overflow or the scale is outside the range of `f32`.
#[inline]
fn compute_channel_terms(mean: f32, variance: f32, epsilon: f32, gamma: f32) -> [f32; 3] {
    /// A mean under 2¹⁰³ is less than half an ULP of `f32::MAX`.
    const MAX_MEAN: f32 = (1_u128 << 102) as f32;
    const FACTOR: f32 = (1_u128 << 76) as f32;

    let scale = gamma / (variance + epsilon).sqrt();
    let is_in_range = mean.abs() <= MAX_MEAN && (scale.is_normal() || gamma == 0.0);
    if is_in_range || !(mean.is_finite() && variance.is_finite() && gamma.is_finite()) {
        return [mean, scale, 1.0];
    }
    let scale = f64::from(gamma) / (f64::from(variance) + f64::from(epsilon)).sqrt();
    let prescale = match scale.abs() {
        magnitude if magnitude < f32::MIN_POSITIVE.into() => 1.0 / FACTOR,
        // With a larger mean, any difference but 0 overflows.
        magnitude if magnitude > f32::MAX.into() && (mean * FACTOR).abs() <= MAX_MEAN => FACTOR,
        _ if mean.abs() > MAX_MEAN => 0.5,
        _ => 1.0,
    };
    [mean * prescale, ((scale / f64::from(prescale)) as f32).clamp(f32::MIN, f32::MAX), prescale]
}

fn has_prescales(terms: &[f32]) -> bool {
    split(terms)[3].iter().any(|&prescale| prescale != 1.0)
}

fn check_len(argument: &'static str, values: &[f32], channels: usize) -> Result<()> {
    if values.len() != channels {
        refuse!(
            Invalid,
            argument,
            "expected {channels} values, one a channel, found {}",
            values.len()
        );
    }
    Ok(())
}

/// The means, scales, betas and prescales.
#[inline]
fn split(terms: &[f32]) -> [&[f32]; 4] {
    let channels = terms.len() / 4;
    array::from_fn(|i| &terms[i * channels..][..channels])
}

/// A [`BatchNorm`] for one shape.
#[derive(Clone, Debug)]
pub struct BatchNormPlan<T = f32> {
    /// Its kernel may lack the last input.
    plan: ElementwisePlan<(T, f32, f32, f32, f32), T, 4>,
    /// Four tensors of `terms_shape`.
    terms: Vec<f32>,
    terms_shape: [usize; 4],
}

impl_plan! {
    impl[T: Number] BatchNormPlan<T>, |plan| {
        output_shape: [usize; 4] = plan.plan.output_shape();
        isa = plan.plan.isa();
        kernel = plan.plan.kernel();
        /// It is 0.
        scratch_bytes = 0;
        /// Normalizes `x`, a view or [`InPlace`], into `y`.
        run[I: Input<S, Number = T>, S: Slot<T>](x: I) -> (y: ViewMut<'a, S, 4>);
    }
}

impl<T: Number> BatchNormPlan<T> {
    /// For an input and an output in which `one` stands for 1.
    #[cfg(feature = "fixed")]
    pub(crate) fn in_units_of(mut self, one: f32) -> Self {
        let channels = self.terms.len() / 4;
        let (means, rest) = self.terms.split_at_mut(channels);
        means.iter_mut().chain(&mut rest[channels..2 * channels]).for_each(|term| *term *= one);
        self
    }

    /// A run that can be shared out, as [`ElementwisePlan::task`] says.
    ///
    /// # Errors
    /// If a shape is not the plan's.
    pub fn task<S: Slot<T>>(
        &self,
        x: impl Input<S, Number = T>,
        y: ViewMut<S, 4>,
    ) -> Result<impl Task> {
        x.elements(y.raw.cast())?.check_shape("x", self.output_shape())?;
        let view =
            |terms: &[f32]| View::of(Strided::dense(terms.as_ptr().cast_mut(), self.terms_shape));
        let [mean, scale, beta, prescale] = split(&self.terms).map(view);
        self.plan.task((x, mean, scale, beta, prescale), y)
    }
}
