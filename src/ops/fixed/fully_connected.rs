//! The fully connected layer, which is a fixed-point product in the layer's own terms.

use super::{
    gemm::{FixedGemmPlan, operands::FixedGemmOperands},
    layer::Fixed,
};
use crate::{
    ops::gemm::{
        FullyConnected, FullyConnectedWeights, Gemm, PackedWeights, fully_connected::in_layer_terms,
    },
    runtime::{Result, Scratch, Task, plan::impl_plan},
    tensor::{Slot, View, ViewMut},
};

/// It rounds as a fixed-point [`Gemm`] does.
///
/// ```
/// use ukern::{Fixed, FullyConnected, View, ViewMut};
///
/// let (x, w) = (View::new(&[16, 32], [1, 2])?, View::new(&[16, 16, -64, 16], [2, 2])?);
/// let (layer, mut y) = (Fixed::new(FullyConnected::new(), 4), [0; 2]);
/// layer.run(x, &layer.pack(w)?, Some(&[8, 0]), ViewMut::new(&mut y, [1, 2])?)?;
/// assert_eq!(y, [56, -32]);
/// # Ok::<(), ukern::Error>(())
/// ```
impl Fixed<FullyConnected> {
    /// Packs `w`, of `[O, K]`, for plans on this ISA with any fraction bits.
    ///
    /// # Errors
    /// If the memory cannot be allocated.
    pub fn pack(&self, w: View<i8, 2>) -> Result<PackedWeights<i8, i8>> {
        self.gemm().pack(w.transposed()).map_err(in_layer_terms)
    }

    /// Plans for inputs of `[N, K]`, and weights of `[outputs, K]`.
    ///
    /// # Errors
    /// If the fraction bits are out of range, the clamp is empty or NaN, the sum could overflow
    /// `i32`, or a size does.
    pub fn plan(
        &self,
        [batch, depth]: [usize; 2],
        outputs: usize,
    ) -> Result<FixedFullyConnectedPlan> {
        self.gemm()
            .plan([batch, outputs, depth])
            .map(FixedFullyConnectedPlan)
            .map_err(in_layer_terms)
    }

    /// Plans for `x` and `w`, and runs once.
    ///
    /// # Errors
    /// Those of `plan` and [`FixedFullyConnectedPlan::run`].
    pub fn run<'a>(
        &self,
        x: View<'a, i8, 2>,
        w: impl Into<FullyConnectedWeights<'a, i8>>,
        bias: Option<&'a [i8]>,
        y: ViewMut<impl Slot<i8>, 2>,
    ) -> Result<()> {
        let w = w.into();
        self.plan(x.shape(), w.outputs())?.run(x, w, bias, y, &mut Scratch::new())
    }

    fn gemm(&self) -> Fixed<Gemm> {
        Fixed::new(self.layer.0, self.fraction_bits)
    }
}

/// A [`Fixed`] [`FullyConnected`] for one shape.
#[derive(Clone, Debug)]
pub struct FixedFullyConnectedPlan(FixedGemmPlan);

impl_plan! {
    impl[] FixedFullyConnectedPlan, |plan| {
        output_shape: [usize; 2] = plan.0.output_shape();
        isa = plan.0.isa();
        kernel = plan.0.kernel();
        scratch_bytes = plan.0.scratch_bytes();
        /// Writes the result to `y`.
        run[W: Into<FullyConnectedWeights<'a, i8>>, S: Slot<i8>]
            (x: View<'a, i8, 2>, w: W, bias: Option<&'a [i8]>) -> (y: ViewMut<'a, S, 2>);
    }
}

impl FixedFullyConnectedPlan {
    /// A run that can be shared out, by `[1, N, O]`.
    ///
    /// # Errors
    /// If a shape is not the plan's, or `w` was packed for another ISA.
    pub fn task<'p, 'a: 'p>(
        &'p self,
        x: View<'a, i8, 2>,
        w: impl Into<FullyConnectedWeights<'a, i8>>,
        bias: Option<&'a [i8]>,
        y: ViewMut<impl Slot<i8>, 2>,
    ) -> Result<impl Task> {
        let [_, outputs, depth] = self.0.shape;
        let product = FixedGemmOperands::new(x, w.into().transposed([outputs, depth])?);
        self.0.task(bias.map_or(product, |bias| product.bias(bias)), y).map_err(in_layer_terms)
    }
}
