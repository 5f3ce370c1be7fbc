//! What a quantized GEMM reads.

use super::{
    checks::to_batch,
    quantized_terms::{QuantizedInput, QuantizedOutput, ResidualTerms, Terms},
    weights::Weights,
};
use crate::{
    matmul::epilogue::FloatBias,
    tensor::{AddendRank, MatrixRank, Rank, View},
};

/// What a [`QGemm`](crate::QGemm) reads. The pair `(a, b)` converts to this.
///
/// With dynamic quantization, each row of `a` has its own zero point and scale:
///
/// ```
/// use ukern::{QGemm, QGemmOperands, View, ViewMut};
///
/// let (a, b) = (View::new(&[12_u8, 14, 101, 103], [2, 2])?, View::new(&[3_i8, 5], [2, 1])?);
/// let operands = QGemmOperands::new(a, b).a_zeros(&[10, 100]).a_scales(&[0.5, 2.0]);
/// let (operands, mut y) = (operands.b_zeros(&[1]).scale(&[0.25]).float_bias(&[0.5]), [0.0; 2]);
/// QGemm::<u8, f32>::new().run(operands, ViewMut::new(&mut y, [2, 1])?)?;
/// assert_eq!(y, [3.0, 7.5]);
/// # Ok::<(), ukern::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct QGemmOperands<'a, A> {
    pub(super) a: View<'a, A, 3>,
    pub(super) b: Weights<'a, A, i8>,
    pub(super) terms: Terms<'a, A>,
    /// Its elements have the type that `terms` names.
    pub(super) residual: Option<View<'a, u8, 3>>,
}

impl<'a, A: QuantizedInput> QGemmOperands<'a, A> {
    /// The product of `a`, of `[M, K]`, and `b`, of `[K, N]`.
    pub fn new<const R: usize>(a: View<'a, A, R>, b: impl Into<Weights<'a, A, i8>>) -> Self
    where
        Rank<R>: MatrixRank,
    {
        Self { a: View::of(to_batch(a.raw)), b: b.into(), terms: Terms::default(), residual: None }
    }

    /// Adds `bias`, of `N` values, to every row.
    pub fn bias(mut self, bias: &'a [i32]) -> Self {
        self.terms.bias = Some(bias);
        self
    }

    /// Sets the finite scale of each column, or one for all. Every output type but `i32` needs it.
    pub fn scale(mut self, scale: &'a [f32]) -> Self {
        self.terms.scale = Some(scale);
        self
    }

    /// Sets the zero point of each row of `a`, in place of [`a_zero`](crate::ops::gemm::quantized::QGemm::a_zero). There are
    /// `M` of them, or `M` for each item of the batch.
    pub fn a_zeros(mut self, a_zeros: &'a [A]) -> Self {
        self.terms.a_zeros = Some(a_zeros);
        self
    }

    /// Sets a finite scale for each row of `a`. There are `M` of them, or `M` for each item of the batch.
    pub fn a_scales(mut self, a_scales: &'a [f32]) -> Self {
        self.terms.a_scales = Some(a_scales);
        self
    }

    /// Sets the zero point of each of the `N` columns of `b`, in place of
    /// [`b_zero`](crate::ops::gemm::quantized::QGemm::b_zero).
    pub fn b_zeros(mut self, b_zeros: &'a [i8]) -> Self {
        self.terms.b_zeros = Some(b_zeros);
        self
    }

    /// Adds `bias`, of `N` finite values, after the scales. For an 8-bit `y` it counts steps of `y`.
    pub fn float_bias(mut self, bias: &'a [f32]) -> Self {
        self.terms.float_bias = Some(FloatBias::F32(bias));
        self
    }

    /// [`float_bias`](Self::float_bias) with whole numbers.
    #[cfg(feature = "fixed")]
    pub(crate) fn byte_bias(mut self, bias: &'a [i8]) -> Self {
        self.terms.float_bias = Some(FloatBias::I8(bias));
        self
    }

    /// Adds `scale·(residual − zero)` after the scales. `residual` has the type of `y`, and broadcasts
    /// to its shape. `scale` is finite, and an `f32` residual has a `zero` of 0.
    pub fn residual<Y: QuantizedOutput, const R: usize>(
        mut self,
        residual: View<'a, Y, R>,
        scale: f32,
        zero: Y,
    ) -> Self
    where
        Rank<R>: AddendRank,
    {
        self.terms.residual = Some(ResidualTerms::new(scale, zero));
        self.residual = Some(View::of(to_batch(residual.raw).cast()));
        self
    }

    /// `[M, N, K]`
    pub fn shape(&self) -> [usize; 3] {
        let [_, m, k] = self.a.shape();
        [m, self.b.matrices.shape[2], k]
    }
}

impl<'a, A: QuantizedInput, W: Into<Weights<'a, A, i8>>, const R: usize> From<(View<'a, A, R>, W)>
    for QGemmOperands<'a, A>
where
    Rank<R>: MatrixRank,
{
    fn from((a, b): (View<'a, A, R>, W)) -> Self {
        Self::new(a, b)
    }
}
