//! Matrix products: a [`QGemm`] with one scale, a float bias and `c` as its residual.

pub mod operands;

use super::layer::Fixed;
use crate::{
    matmul::job::MatmulJob,
    ops::gemm::{
        Gemm, PackedWeights, QGemm, QGemmOperands, QGemmPlan,
        checks::{broadcast_matrices, check_len, to_batch},
    },
    runtime::{Isa, Result, Scratch, Task, error::refuse, partition::Part, plan::impl_plan},
    tensor::{MatrixRank, Rank, Slot, View, ViewMut, strided::Strided},
};
use operands::FixedGemmOperands;

/// Strides and batches are as in [`Gemm`]. The sums are exact, for any K up to 131,071, and `alpha`
/// and `beta` are applied in `f32`.
///
/// ```
/// use ukern::{Fixed, FixedGemmOperands, Gemm, View, ViewMut};
///
/// let (a, b) = (View::new(&[16, 32], [1, 2])?, View::new(&[8, 127, 4, 127], [2, 2])?);
/// let (gemm, mut y) = (Fixed::new(Gemm::new().alpha(0.5), 4), [0; 2]);
/// gemm.run(FixedGemmOperands::new(a, b).bias(&[1, 0]), ViewMut::new(&mut y, [1, 2])?)?;
/// assert_eq!(y, [9, 127]);
///
/// gemm.run_in_place((a, &gemm.pack(b)?), -2.0, ViewMut::new(&mut y, [1, 2])?)?;
/// assert_eq!(y, [-10, -64]);
/// # Ok::<(), ukern::Error>(())
/// ```
impl Fixed<Gemm> {
    /// Packs `b`, of `[K, N]`, for plans on this ISA with any fraction bits.
    ///
    /// # Errors
    /// If the memory cannot be allocated.
    pub fn pack(&self, b: View<i8, 2>) -> Result<PackedWeights<i8, i8>> {
        self.to_quantized()?.pack(b)
    }

    /// Plans for products of `[M, N, K]`, with any strides and any batch.
    ///
    /// # Errors
    /// If the fraction bits are out of range, `alpha` is not a finite `f32`, the clamp is empty or
    /// NaN, the activation is not a clamp, the sum could overflow `i32`, or a size does.
    pub fn plan(&self, shape: [usize; 3]) -> Result<FixedGemmPlan> {
        let (format, Gemm { alpha, nonlinearity, .. }) = (self.format()?, self.layer);
        check_factor("alpha", alpha)?;
        let [low, high] = format.limits(&nonlinearity)?;
        let quantized = self.to_quantized()?.clamp(low, high).plan(shape)?;
        Ok(FixedGemmPlan { quantized, shape, scale: [(alpha * f64::from(format.step())) as f32] })
    }

    /// Plans for `operands`, and runs once.
    ///
    /// # Errors
    /// Those of `plan` and [`FixedGemmPlan::run`].
    pub fn run<'a, const R: usize>(
        &self,
        operands: impl Into<FixedGemmOperands<'a>>,
        y: ViewMut<impl Slot<i8>, R>,
    ) -> Result<()>
    where
        Rank<R>: MatrixRank,
    {
        let operands = operands.into();
        self.plan(operands.shape())?.run(operands, y, &mut Scratch::new())
    }

    /// Plans for `operands`, and runs once in place.
    ///
    /// # Errors
    /// Those of `plan` and [`FixedGemmPlan::run_in_place`].
    pub fn run_in_place<'a, const R: usize>(
        &self,
        operands: impl Into<FixedGemmOperands<'a>>,
        beta: impl Into<f64>,
        c: ViewMut<i8, R>,
    ) -> Result<()>
    where
        Rank<R>: MatrixRank,
    {
        let operands = operands.into();
        self.plan(operands.shape())?.run_in_place(operands, beta, c, &mut Scratch::new())
    }

    fn to_quantized(self) -> Result<QGemm<i8, i8>> {
        Ok(QGemm::new().isa(Isa::or_best(self.layer.isa)?))
    }
}

/// A [`Fixed`] [`Gemm`] for one shape.
#[derive(Clone, Debug)]
pub struct FixedGemmPlan {
    quantized: QGemmPlan<i8, i8>,
    pub(super) shape: [usize; 3],
    /// `alpha`, for raw numbers.
    scale: [f32; 1],
}

impl_plan! {
    impl[] FixedGemmPlan, |plan| {
        /// In a batch, it is that of each matrix.
        output_shape: [usize; 2] = plan.quantized.output_shape();
        isa = plan.quantized.isa();
        kernel = plan.quantized.kernel();
        /// It is that of a [`QGemmPlan`].
        scratch_bytes = plan.quantized.scratch_bytes();
        /// Writes the result to `y`.
        run[I: Into<FixedGemmOperands<'a>>, S: Slot<i8>, const R: usize]
            (operands: I) -> (y: ViewMut<'a, S, R>) where [Rank<R>: MatrixRank];
    }
}

impl FixedGemmPlan {
    /// Replaces `c` by the result, to which it adds `beta·c`.
    ///
    /// # Errors
    /// Those of [`task_in_place`](Self::task_in_place), or if `scratch` cannot grow.
    pub fn run_in_place<'a, const R: usize>(
        &self,
        operands: impl Into<FixedGemmOperands<'a>>,
        beta: impl Into<f64>,
        c: ViewMut<i8, R>,
        scratch: &mut Scratch,
    ) -> Result<()>
    where
        Rank<R>: MatrixRank,
    {
        self.task_in_place(operands, beta, c)?.run(scratch)
    }

    /// A [`run`](Self::run) that can be shared out, by `[batch, M, N]`.
    ///
    /// # Errors
    /// If a shape or the length of the bias is not the plan's, `b` was packed for another ISA, or
    /// `beta` is not a finite `f32`.
    pub fn task<'p, 'a: 'p, const R: usize>(
        &'p self,
        operands: impl Into<FixedGemmOperands<'a>>,
        y: ViewMut<impl Slot<i8>, R>,
    ) -> Result<impl Task>
    where
        Rank<R>: MatrixRank,
    {
        // SAFETY: the task keeps the borrows, which also keep `y` apart.
        unsafe { self.task_raw(operands.into(), to_batch(y.slots())) }
    }

    /// A [`run_in_place`](Self::run_in_place) that can be shared out in the same way.
    ///
    /// # Errors
    /// Those of [`task`](Self::task), or if the operands have a `c` too.
    pub fn task_in_place<'p, 'a: 'p, const R: usize>(
        &'p self,
        operands: impl Into<FixedGemmOperands<'a>>,
        beta: impl Into<f64>,
        c: ViewMut<i8, R>,
    ) -> Result<impl Task>
    where
        Rank<R>: MatrixRank,
    {
        let (operands, c) = (operands.into(), to_batch(c.raw));
        if operands.addend.is_some() {
            refuse!(Invalid, "c", "given twice: in the operands, and in place");
        }
        // SAFETY: the task keeps the borrows, and `c` is initialised and is the output itself.
        unsafe { self.task_raw(operands.plus::<3>(beta, View::of(c)), c) }
    }

    /// # Safety
    /// For the task's lifetime the operands stay borrowed, and `y` is writable and its alone. It is
    /// apart from them, or is `c`.
    unsafe fn task_raw<'a>(
        &'a self,
        FixedGemmOperands { a, b, addend, bias }: FixedGemmOperands<'a>,
        y: Strided<i8, 3>,
    ) -> Result<Part<'a, MatmulJob<'a>>> {
        let mut operands = QGemmOperands::new(a, b).scale(&self.scale);
        if let Some((beta, c)) = addend {
            broadcast_matrices("c", c.raw, y.shape[0], self.output_shape())?;
            operands = operands.residual(c, check_factor("beta", beta)?, 0);
        }
        if let Some(bias) = bias {
            operands = operands.byte_bias(check_len("bias", bias, self.shape[1])?);
        }
        // SAFETY: `y` is writable and the task's alone, and is apart from the operands or is `c`.
        unsafe { self.quantized.task_raw(operands, y) }
    }
}

fn check_factor(argument: &'static str, factor: f64) -> Result<f32> {
    if !(factor as f32).is_finite() {
        refuse!(Invalid, argument, "expected a finite `f32`, found {factor:?}");
    }
    Ok(factor as f32)
}
