//! What a floating-point product reads.

use super::{checks::to_batch, types::Multiply, weights::Weights};
use crate::{
    runtime::{Result, error::refuse},
    tensor::{AddendRank, MatrixRank, Rank, View, strided::Strided},
};
use core::marker::PhantomData;

/// What a [`Gemm`](crate::Gemm) reads. The pair `(a, b)` converts to this.
///
/// Each matrix is a view of rank 2, which a batch shares, or of rank 3 with the batch first.
#[derive(Clone, Copy)]
#[must_use]
pub struct GemmOperands<'a, A: Multiply<B> = f32, B = A> {
    pub(super) a: Strided<A, 3>,
    pub(super) b: Weights<'a, A, B>,
    pub(super) addend: Option<(f64, Strided<A::Output, 3>)>,
    pub(super) bias: Option<&'a [A::Output]>,
    borrow: PhantomData<&'a A>,
}

// SAFETY: it stands for shared borrows of plain numbers.
unsafe impl<A: Multiply<B>, B> Send for GemmOperands<'_, A, B> {}
// SAFETY: as above.
unsafe impl<A: Multiply<B>, B> Sync for GemmOperands<'_, A, B> {}

impl<'a, A: Multiply<B>, B> GemmOperands<'a, A, B> {
    /// The product of `a`, of `[M, K]`, and `b`, of `[K, N]`.
    #[inline]
    pub fn new<const R: usize>(a: View<'a, A, R>, b: impl Into<Weights<'a, A, B>>) -> Self
    where
        Rank<R>: MatrixRank,
    {
        Self { a: to_batch(a.raw), b: b.into(), addend: None, bias: None, borrow: PhantomData }
    }

    /// Adds `beta·c`, for a `c` that stays unchanged. It broadcasts to the shape of `y` as in NumPy: so
    /// `[N]` is added to every row, and `[M, 1]` to every column.
    #[inline]
    pub fn plus<const R: usize>(self, beta: impl Into<f64>, c: View<'a, A::Output, R>) -> Self
    where
        Rank<R>: AddendRank,
    {
        Self { addend: Some((beta.into(), to_batch(c.raw))), ..self }
    }

    /// Adds `bias`, of `N` values, to every row.
    #[inline]
    pub fn bias(self, bias: &'a [A::Output]) -> Self {
        Self { bias: Some(bias), ..self }
    }

    /// Adds `beta·c`, for the `c` that is also the output.
    #[inline]
    pub(super) fn in_place(self, beta: f64, c: Strided<A::Output, 3>) -> Result<Self> {
        if self.addend.is_some() {
            refuse!(Invalid, "c", "given twice: in the operands, and in place");
        }
        Ok(Self { addend: Some((beta, c)), ..self })
    }

    /// `[M, N, K]`
    #[inline]
    pub fn shape(&self) -> [usize; 3] {
        [self.a.shape[1], self.b.matrices.shape[2], self.a.shape[2]]
    }
}

impl<'a, A: Multiply<B>, B, W: Into<Weights<'a, A, B>>, const R: usize> From<(View<'a, A, R>, W)>
    for GemmOperands<'a, A, B>
where
    Rank<R>: MatrixRank,
{
    #[inline]
    fn from((a, b): (View<'a, A, R>, W)) -> Self {
        Self::new(a, b)
    }
}

impl<A: Multiply<B>, B> core::fmt::Debug for GemmOperands<'_, A, B> {
    fn fmt(&self, f: &mut core::fmt::Formatter) -> core::fmt::Result {
        write!(f, "GemmOperands(shape {:?})", self.shape())
    }
}
