//! What a fixed-point product reads.

use crate::{
    ops::gemm::{Weights, checks::to_batch},
    tensor::{AddendRank, MatrixRank, Rank, View},
};

/// What a [`Fixed`](crate::Fixed) [`Gemm`](crate::Gemm) reads. The pair `(a, b)` converts to this.
///
/// Each matrix is a view of rank 2, which a batch shares, or of rank 3 with the batch first.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct FixedGemmOperands<'a> {
    pub(super) a: View<'a, i8, 3>,
    pub(super) b: Weights<'a, i8, i8>,
    pub(super) addend: Option<(f64, View<'a, i8, 3>)>,
    pub(super) bias: Option<&'a [i8]>,
}

impl<'a> FixedGemmOperands<'a> {
    /// The product of `a`, of `[M, K]`, and `b`, of `[K, N]`.
    pub fn new<const R: usize>(a: View<'a, i8, R>, b: impl Into<Weights<'a, i8, i8>>) -> Self
    where
        Rank<R>: MatrixRank,
    {
        Self { a: View::of(to_batch(a.raw)), b: b.into(), addend: None, bias: None }
    }

    /// Adds `beta·c`, for a finite `beta` and a `c` that broadcasts to `y` and stays unchanged.
    pub fn plus<const R: usize>(self, beta: impl Into<f64>, c: View<'a, i8, R>) -> Self
    where
        Rank<R>: AddendRank,
    {
        Self { addend: Some((beta.into(), View::of(to_batch(c.raw)))), ..self }
    }

    /// Adds `bias`, of `N` values, to every row.
    pub fn bias(self, bias: &'a [i8]) -> Self {
        Self { bias: Some(bias), ..self }
    }

    /// `[M, N, K]`
    pub fn shape(&self) -> [usize; 3] {
        let [_, rows, depth] = self.a.shape();
        [rows, self.b.matrices.shape[2], depth]
    }
}

impl<'a, W: Into<Weights<'a, i8, i8>>, const R: usize> From<(View<'a, i8, R>, W)>
    for FixedGemmOperands<'a>
where
    Rank<R>: MatrixRank,
{
    fn from((a, b): (View<'a, i8, R>, W)) -> Self {
        Self::new(a, b)
    }
}
