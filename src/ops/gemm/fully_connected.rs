//! The fully connected layer, which is a [`Gemm`] in the layer's own terms.

use super::{
    float::{Gemm, GemmPlan},
    operands::GemmOperands,
    types::Multiply,
    weights::{PackedWeights, Weights},
};
use crate::{
    ops::elementwise::Function,
    runtime::{Error, Isa, Result, Scratch, Task, error::refuse, plan::impl_plan},
    tensor::{Slot, View, ViewMut, strided::checked_len},
};
use bytemuck::Pod;

/// `y = clamp(activation(x·wᵀ + bias))`, for `x` of `[N, K]`, `w` of `[O, K]` and an optional `bias` of `O`.
///
/// `K = 0` gives the bias, and the clamp keeps NaN. It rounds as [`Gemm`] does, so the batch size can
/// change the rounding. The weights are `f32`, or [16-bit](Self::weight_type).
///
/// ```
/// use ukern::{FullyConnected, View, ViewMut};
///
/// let (x, w) = (View::new(&[1.0, 2.0], [1, 2])?, View::new(&[1.0, 1.0, -4.0, 1.0], [2, 2])?);
/// let (layer, mut y) = (FullyConnected::new(), [0.0; 2]);
/// layer.run(x, w, Some(&[0.5, 0.0]), ViewMut::new(&mut y, [1, 2])?)?;
/// assert_eq!(y, [3.5, -2.0]);
///
/// // Packed once, the weights serve any batch.
/// let packed = layer.pack(w)?;
/// layer.run(x, &packed, None, ViewMut::new(&mut y, [1, 2])?)?;
/// assert_eq!(y, [3.0, -2.0]);
/// # Ok::<(), ukern::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct FullyConnected<W = f32>(pub(crate) Gemm<f32, W>);

impl Default for FullyConnected {
    fn default() -> Self {
        Self::new()
    }
}

impl FullyConnected {
    /// The layer with `f32` weights, and no activation or clamp.
    pub const fn new() -> Self {
        Self(Gemm::new())
    }
}

impl<W: Pod> FullyConnected<W>
where
    f32: Multiply<W, Output = f32>,
{
    /// The same layer with weights of `T`, which is `f32`, `f16` or `bf16`. `x` and `y` stay `f32`.
    ///
    /// ```
    /// # #[cfg(feature = "half")] {
    /// use ukern::{FullyConnected, View, ViewMut, f16};
    ///
    /// let (layer, mut y) = (FullyConnected::new().weight_type::<f16>(), [0.0]);
    /// let w = layer.pack(View::new(&[f16::ONE, f16::NEG_ONE], [1, 2])?)?;
    /// layer.run(View::new(&[5.0, 2.0], [1, 2])?, &w, None, ViewMut::new(&mut y, [1, 1])?)?;
    /// assert_eq!(y, [3.0]);
    /// # }
    /// # Ok::<(), ukern::Error>(())
    /// ```
    pub const fn weight_type<T: Pod>(self) -> FullyConnected<T>
    where
        f32: Multiply<T, Output = f32>,
    {
        FullyConnected(self.0.with_types())
    }

    /// Applies `function` before the clamp, as [`Gemm::activation`] does.
    pub const fn activation(self, function: Function) -> Self {
        Self(self.0.activation(function))
    }

    /// Limits the result to `low..=high`. Either may be infinite.
    pub fn clamp(self, low: f32, high: f32) -> Self {
        Self(self.0.clamp(low, high))
    }

    /// Runs on `isa` instead of [`Isa::best`].
    pub const fn isa(self, isa: Isa) -> Self {
        Self(self.0.isa(isa))
    }

    /// Packs `w`, of `[O, K]`, for plans on this ISA.
    ///
    /// # Errors
    /// If the memory cannot be allocated.
    pub fn pack(&self, w: View<W, 2>) -> Result<PackedWeights<f32, W>> {
        self.0.pack(w.transposed()).map_err(in_layer_terms)
    }

    /// Plans for inputs of `shape`, which is `[N, K]`, and weights of `[outputs, K]`.
    ///
    /// # Errors
    /// If the clamp is empty or NaN, the activation is not valid, or a size overflows.
    pub fn plan(
        &self,
        shape @ [batch, depth]: [usize; 2],
        outputs: usize,
    ) -> Result<FullyConnectedPlan<W>> {
        checked_len("x", &shape)?;
        let gemm = self.0.plan([batch, outputs, depth]).map_err(in_layer_terms)?;
        Ok(FullyConnectedPlan { gemm, shape })
    }

    /// Plans for `x` and `w`, and runs once.
    ///
    /// # Errors
    /// Those of [`plan`](Self::plan) and [`FullyConnectedPlan::run`].
    pub fn run<'a>(
        &self,
        x: View<'a, f32, 2>,
        w: impl Into<FullyConnectedWeights<'a, W, f32>>,
        bias: Option<&'a [f32]>,
        y: ViewMut<impl Slot<f32>, 2>,
    ) -> Result<()> {
        let w = w.into();
        self.plan(x.shape(), w.outputs())?.run(x, w, bias, y, &mut Scratch::new())
    }
}

/// The `w` of a [`FullyConnected`]. A [`View`] of `[O, K]` converts to this, and so does a reference
/// to what [`FullyConnected::pack`] made. `W` is their type, and `X` is that of `x`.
#[derive(Clone, Copy, Debug)]
pub struct FullyConnectedWeights<'a, W = f32, X = W> {
    transposed: Weights<'a, X, W>,
    shape: [usize; 2],
}

impl<'a, W, X> From<View<'a, W, 2>> for FullyConnectedWeights<'a, W, X> {
    fn from(w: View<'a, W, 2>) -> Self {
        Self { transposed: w.transposed().into(), shape: w.shape() }
    }
}

impl<'a, W, X> From<&'a PackedWeights<X, W>> for FullyConnectedWeights<'a, W, X> {
    fn from(w: &'a PackedWeights<X, W>) -> Self {
        let [depth, outputs] = w.shape();
        Self { transposed: w.into(), shape: [outputs, depth] }
    }
}

impl<'a, W, X> FullyConnectedWeights<'a, W, X> {
    pub(crate) fn outputs(&self) -> usize {
        self.shape[0]
    }

    /// The `b` of the product, if the weights have the `expected` shape.
    pub(crate) fn transposed(self, expected: [usize; 2]) -> Result<Weights<'a, X, W>> {
        if self.shape != expected {
            refuse!(Invalid, "w", "expected shape {expected:?}, found {:?}", self.shape);
        }
        Ok(self.transposed)
    }
}

/// A [`FullyConnected`] for one shape.
#[derive(Clone, Debug)]
pub struct FullyConnectedPlan<W = f32> {
    gemm: GemmPlan<f32, W>,
    shape: [usize; 2],
}

impl_plan! {
    impl[W: Pod] FullyConnectedPlan<W> where [f32: Multiply<W, Output = f32>], |plan| {
        output_shape: [usize; 2] = plan.gemm.output_shape();
        isa = plan.gemm.isa();
        /// It assumes packed weights.
        kernel = plan.gemm.get_packed_kernel();
        scratch_bytes = plan.gemm.scratch_bytes();
        execute[B: Into<FullyConnectedWeights<'a, W, f32>>, S: Slot<f32>]
            (x: View<'a, f32, 2>, w: B, bias: Option<&'a [f32]>) -> (y: ViewMut<'a, S, 2>);
    }
}

impl<W: Pod> FullyConnectedPlan<W>
where
    f32: Multiply<W, Output = f32>,
{
    /// Writes the result to `y`.
    ///
    /// # Errors
    /// Those of [`task`](Self::task), or if `scratch` cannot grow.
    pub fn run<'a>(
        &self,
        x: View<'a, f32, 2>,
        w: impl Into<FullyConnectedWeights<'a, W, f32>>,
        bias: Option<&'a [f32]>,
        y: ViewMut<impl Slot<f32>, 2>,
        scratch: &mut Scratch,
    ) -> Result<()> {
        self.gemm.run(self.operands(x, w.into(), bias)?, y, scratch).map_err(in_layer_terms)
    }

    /// A run that can be shared out, by `[1, N, O]`.
    ///
    /// # Errors
    /// If a shape is not the plan's, or `w` was packed for another ISA.
    pub fn task<'a>(
        &self,
        x: View<'a, f32, 2>,
        w: impl Into<FullyConnectedWeights<'a, W, f32>>,
        bias: Option<&'a [f32]>,
        y: ViewMut<impl Slot<f32>, 2>,
    ) -> Result<impl Task> {
        self.gemm.task(self.operands(x, w.into(), bias)?, y).map_err(in_layer_terms)
    }

    fn operands<'a>(
        &self,
        x: View<'a, f32, 2>,
        w: FullyConnectedWeights<'a, W, f32>,
        bias: Option<&'a [f32]>,
    ) -> Result<GemmOperands<'a, f32, W>> {
        x.raw.check_shape("x", self.shape)?;
        let product = GemmOperands::new(x, w.transposed([self.output_shape()[1], self.shape[1]])?);
        Ok(bias.map_or(product, |bias| product.bias(bias)))
    }
}

/// The product's `a` is the layer's `x`, and its `b` is `w`.
pub fn in_layer_terms(error: Error) -> Error {
    match error.argument() {
        "a" => error.about("x"),
        "b" => error.about("w"),
        _ => error,
    }
}
