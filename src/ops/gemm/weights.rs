//! The right operand of a product: a view, or weights that were packed beforehand.

use super::checks::{check_matrices, to_batch};
use crate::{
    matmul::{
        format::{Format, Microkernel},
        operands::{Operands, PackedPart},
        packed::PackedMatrix,
    },
    runtime::{Isa, Result, error::refuse},
    tensor::{MatrixRank, Rank, View, strided::Strided},
};
use alloc::sync::Arc;
use core::{fmt, marker::PhantomData, ptr};

/// A matrix of `[K, N]` in the layout of one ISA's kernel for `A` × `B`.
///
/// Pack once with [`Gemm::pack`](crate::Gemm::pack), and pass a reference as `b` to plans of any M
/// and batch, on any threads. A plan of other types does not compile, and one of another ISA gives
/// an error. Clones share the memory. The layout may change in any release, so there is no way to store it.
///
/// ```
/// use ukern::{Gemm, View, ViewMut};
///
/// let gemm = Gemm::<f32>::new();
/// let weights = gemm.pack(View::new(&[1.0, 2.0, 3.0, 4.0], [2, 2])?)?;
/// for rows in [1, 3] {
///     let (x, mut y) = (vec![1.0; rows * 2], vec![0.0; rows * 2]);
///     gemm.run((View::new(&x, [rows, 2])?, &weights), ViewMut::new(&mut y, [rows, 2])?)?;
///     assert_eq!(y, [4.0, 6.0].repeat(rows));
/// }
/// # Ok::<(), ukern::Error>(())
/// ```
///
/// Both types count, since `a`'s chooses the layout too:
///
/// ```compile_fail,E0277
/// use ukern::{Gemm, View, ViewMut, bf16};
///
/// let (ones, mut y) = (View::new(&[bf16::ONE], [1, 1])?, [0.0_f32]);
/// let weights = Gemm::<f32, bf16>::new().pack(ones)?;
/// Gemm::<bf16, bf16>::new().run((ones, &weights), ViewMut::new(&mut y, [1, 1])?)?;
/// # Ok::<(), ukern::Error>(())
/// ```
pub struct PackedWeights<A, B = A> {
    matrix: Arc<PackedMatrix>,
    shape: [usize; 2],
    types: PhantomData<fn() -> (A, B)>,
}

impl<A, B> Clone for PackedWeights<A, B> {
    fn clone(&self) -> Self {
        Self { matrix: self.matrix.clone(), ..*self }
    }
}

impl<A, B> PackedWeights<A, B> {
    /// `format` multiplies by `B`.
    pub(super) fn new(isa: Isa, format: &'static Format, b: View<B, 2>) -> Result<Self> {
        let (kernel, shape @ [k, n]) = (Microkernel::preferred(format, isa), b.shape());
        let mut matrix = PackedMatrix::allocate("b", &kernel, [1, k.div_ceil(format.kr), n])?;
        // SAFETY: `b` is a view of the format's elements, and is all of the one item.
        unsafe { matrix.pack_columns(0, 0, b.raw.into()) };
        Ok(Self { matrix: Arc::new(matrix), shape, types: PhantomData })
    }

    /// `[K, N]`
    pub fn shape(&self) -> [usize; 2] {
        self.shape
    }

    /// The ISA whose plans take these weights.
    pub fn isa(&self) -> Isa {
        self.matrix.isa
    }

    /// How much memory they hold.
    pub fn bytes(&self) -> usize {
        self.matrix.bytes()
    }
}

impl<A, B> fmt::Debug for PackedWeights<A, B> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "PackedWeights(shape {:?}, for {})", self.shape, self.isa())
    }
}

/// The `b` of a product of `A` × `B`. A [`View`] of rank 2 or 3 converts to this, and so does a
/// reference to [`PackedWeights`].
#[derive(Clone, Copy, Debug)]
pub struct Weights<'a, A, B> {
    pub(crate) matrices: Strided<B, 3>,
    packed: Option<&'a PackedMatrix>,
    borrow: PhantomData<&'a (A, B)>,
}

// SAFETY: it stands for a shared borrow of a view's elements or of packed weights.
unsafe impl<A, B: Sync> Send for Weights<'_, A, B> {}
// SAFETY: as above.
unsafe impl<A, B: Sync> Sync for Weights<'_, A, B> {}

impl<'a, A, B, const R: usize> From<View<'a, B, R>> for Weights<'a, A, B>
where
    Rank<R>: MatrixRank,
{
    #[inline]
    fn from(view: View<'a, B, R>) -> Self {
        Self { matrices: to_batch(view.raw), packed: None, borrow: PhantomData }
    }
}

impl<'a, A, B> From<&'a PackedWeights<A, B>> for Weights<'a, A, B> {
    #[inline]
    fn from(weights: &'a PackedWeights<A, B>) -> Self {
        let matrix = Strided { start: ptr::null_mut(), shape: weights.shape, strides: [0, 1] };
        Self { matrices: to_batch(matrix), packed: Some(&weights.matrix), borrow: PhantomData }
    }
}

impl<'a, A, B> Weights<'a, A, B> {
    /// The operands with `a`, checked against a plan's ISA and shape and the output's `batch`.
    #[cfg_attr(not(unoptimized), inline(always))]
    pub(super) fn to_operands(
        &self,
        isa: Isa,
        [m, n, k]: [usize; 3],
        batch: usize,
        a: Strided<A, 3>,
    ) -> Result<Operands<'a>> {
        if let Some(matrix) = self.packed.filter(|matrix| matrix.isa.position() != isa.position()) {
            let found = matrix.isa;
            refuse!(Invalid, "b", "packed for {found}, but the plan runs on {isa}");
        }
        Ok(Operands {
            a: check_matrices("a", a, batch, [m, k])?.into(),
            b: check_matrices("b", self.matrices, batch, [k, n])?.into(),
            packed: self.packed.map(|matrix| PackedPart { matrix, origin: [0; 3], item_step: 0 }),
        })
    }
}
