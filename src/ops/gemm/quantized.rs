//! The quantized GEMM operator: its settings and its checks.

use super::{
    checks::{broadcast_matrices, check_len, check_matrices, check_sizes, to_batch},
    quantized_operands::QGemmOperands,
    quantized_terms::{QuantizedInput, QuantizedOutput, QuantizedSettings, broadcast_along},
    weights::PackedWeights,
};
use crate::{
    matmul::{
        epilogue::{Epilogue, OutputType, Steps},
        format::{Format, Microkernel, int8},
        job::MatmulJob,
    },
    runtime::{Isa, Result, Scratch, Task, partition::Part, plan::impl_plan},
    tensor::{MatrixRank, Rank, Slot, View, ViewMut, strided::Strided, untyped::Untyped},
};

/// The product of 8-bit matrices, `t = (a − a_zero)·(b − b_zero) + bias`, exact in `i32` on every
/// ISA. `a` is `u8` or `i8`, and `b` is `i8`. Strides and batches are as in [`Gemm`](crate::Gemm).
///
/// | `Y` | `y`, before the clamp |
/// |---|---|
/// | `i32` | `t` |
/// | `f32` | `v = t as f32 * scale`, one multiplication |
/// | `i8`, `u8` | `v` rounded half to even, plus `y_zero`, saturated |
///
/// [`QGemmOperands`] can also give a zero point and a scale for each row of `a`, a zero point for each
/// column of `b`, an `f32` bias and a residual. In full, with each operation rounded to `f32` in turn,
///
/// ```text
/// v = t · scale[column] · a_scale[row] + float_bias[column] + residual_scale · (residual − residual_zero)
/// ```
///
/// Every ISA gives the same bits, whatever the batch size.
///
/// A depth and a bias with which some operands could overflow `t` are an error. Any K up to 32,768
/// works with any bias within ±2²³.
///
/// ```
/// use ukern::{QGemm, QGemmOperands, View, ViewMut};
///
/// let (a, b) = (View::new(&[255_u8, 255], [1, 2])?, View::new(&[127_i8, 127], [2, 1])?);
/// let mut total = [0];
/// QGemm::<u8, i32>::new().run((a, b), ViewMut::new(&mut total, [1, 1])?)?;
/// assert_eq!(total, [64770]);
///
/// let mut y = [0];
/// let operands = QGemmOperands::new(a, b).bias(&[-8]).scale(&[0.1]);
/// QGemm::<u8, i8>::new().a_zero(253).y_zero(-3).run(operands, ViewMut::new(&mut y, [1, 1])?)?;
/// assert_eq!(y, [47]);
/// # Ok::<(), ukern::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct QGemm<A, Y> {
    settings: QuantizedSettings<A, Y>,
    isa: Option<Isa>,
}

impl<A: QuantizedInput, Y: QuantizedOutput> Default for QGemm<A, Y> {
    fn default() -> Self {
        Self::new()
    }
}

impl<A: QuantizedInput, Y: QuantizedOutput> QGemm<A, Y> {
    /// The plain product: every zero point is 0, and there is no clamp.
    pub fn new() -> Self {
        Self { settings: QuantizedSettings::new(), isa: None }
    }

    /// Sets the value of `a` that stands for zero.
    pub const fn a_zero(self, a_zero: A) -> Self {
        Self { settings: QuantizedSettings { a_zero, ..self.settings }, ..self }
    }

    /// Sets the value of `b` that stands for zero.
    pub const fn b_zero(self, b_zero: i8) -> Self {
        Self { settings: QuantizedSettings { b_zero, ..self.settings }, ..self }
    }

    /// Sets the value of an `i8` or `u8` output that stands for zero.
    pub const fn y_zero(self, y_zero: Y) -> Self {
        Self { settings: QuantizedSettings { y_zero, ..self.settings }, ..self }
    }

    /// Limits the result to `low..=high`.
    pub const fn clamp(self, low: Y, high: Y) -> Self {
        Self { settings: QuantizedSettings { clamp: [low, high], ..self.settings }, ..self }
    }

    /// Runs on `isa` instead of [`Isa::best`].
    pub const fn isa(self, isa: Isa) -> Self {
        Self { isa: Some(isa), ..self }
    }

    /// Packs `b`, of `[K, N]`, for plans on this ISA with any zero points and output type.
    ///
    /// # Errors
    /// If the memory cannot be allocated.
    pub fn pack(&self, b: View<i8, 2>) -> Result<PackedWeights<A, i8>> {
        let isa = Isa::or_best(self.isa)?;
        PackedWeights::new(isa, int8::select(isa, A::IS_SIGNED), b)
    }

    /// Plans for products of `[M, N, K]`, with any strides and any batch.
    ///
    /// # Errors
    /// If the clamp is empty, an `i32` or `f32` output has a zero point, the sum could overflow, or
    /// a size does.
    pub fn plan(&self, shape: [usize; 3]) -> Result<QGemmPlan<A, Y>> {
        check_sizes(shape)?;
        self.settings.check("a", shape[2])?;
        Ok(QGemmPlan { settings: self.settings, isa: Isa::or_best(self.isa)?, shape })
    }

    /// Plans for `operands`, and runs once.
    ///
    /// # Errors
    /// Those of [`plan`](Self::plan) and [`QGemmPlan::run`].
    pub fn run<'a, const R: usize>(
        &self,
        operands: impl Into<QGemmOperands<'a, A>>,
        y: ViewMut<impl Slot<Y>, R>,
    ) -> Result<()>
    where
        Rank<R>: MatrixRank,
    {
        let operands = operands.into();
        self.plan(operands.shape())?.run(operands, y, &mut Scratch::new())
    }
}

/// A [`QGemm`] for one shape.
#[derive(Clone, Debug)]
pub struct QGemmPlan<A, Y> {
    settings: QuantizedSettings<A, Y>,
    isa: Isa,
    shape: [usize; 3],
}

impl_plan! {
    impl[A: QuantizedInput, Y: QuantizedOutput] QGemmPlan<A, Y>, |plan| {
        /// In a batch, it is that of each matrix.
        output_shape: [usize; 2] = [plan.shape[0], plan.shape[1]];
        isa = plan.isa;
        kernel = Microkernel::preferred(plan.get_format(), plan.isa).info;
        /// It holds for any strides and any batch, and is bounded by the cache blocks.
        scratch_bytes = {
            let output = OutputType { element_bytes: size_of::<Y>(), is_converted: true };
            MatmulJob::get_max_scratch_bytes(plan.isa, plan.get_format(), output, plan.shape)
        };
        /// Writes the result to `y`.
        run[I: Into<QGemmOperands<'a, A>>, S: Slot<Y>, const R: usize]
            (operands: I) -> (y: ViewMut<'a, S, R>) where [Rank<R>: MatrixRank];
    }
}

impl<A: QuantizedInput, Y: QuantizedOutput> QGemmPlan<A, Y> {
    /// A run that can be shared out, by `[batch, M, N]`.
    ///
    /// # Errors
    /// If a shape, a length or the residual's type is not the plan's, `b` was packed for another ISA,
    /// the bias or a zero point could overflow the sum, `scale` is missing, or an `f32` term is not
    /// finite or is given for an `i32` output.
    pub fn task<'p, 'a: 'p, const R: usize>(
        &'p self,
        operands: impl Into<QGemmOperands<'a, A>>,
        y: ViewMut<impl Slot<Y>, R>,
    ) -> Result<impl Task>
    where
        Rank<R>: MatrixRank,
    {
        // SAFETY: `y` is a view, whose borrow the task keeps, so it is apart from the operands.
        unsafe { self.task_raw(operands.into(), to_batch(y.slots::<Y>())) }
    }

    fn get_format(&self) -> &'static Format {
        int8::select(self.isa, A::IS_SIGNED)
    }

    /// # Safety
    /// For as long as the task lives, `y` is writable and the task's alone. It is apart from
    /// `operands`, except that their residual may be `y` itself.
    pub(crate) unsafe fn task_raw<'a>(
        &'a self,
        QGemmOperands { a, b, terms, residual }: QGemmOperands<'a, A>,
        y: Strided<Y, 3>,
    ) -> Result<Part<'a, MatmulJob<'a>>> {
        let ([m, n, k], batch, format) = (self.shape, y.shape[0], self.get_format());
        let operands = b.to_operands(self.isa, self.shape, batch, a.raw)?;
        let y = check_matrices("y", y, batch, [m, n])?;
        let steps =
            Steps::Quantized(self.settings.check_terms(self.isa, format, [n, k], &terms)?);
        let addend = match residual {
            Some(residual) => {
                let matrices = broadcast_matrices("residual", residual.raw, batch, [m, n])?;
                Some(matrices.cast::<Y>().into())
            }
            None => None,
        };
        let epilogue = Epilogue {
            row_zeros: terms
                .a_zeros
                .map(|zeros| check_rows("a_zeros", zeros, y.shape))
                .transpose()?,
            row_scales: terms
                .a_scales
                .map(|scales| check_rows("a_scales", scales, y.shape))
                .transpose()?,
            ..Epilogue::new(y.into(), addend, steps)
        };
        // SAFETY: the operands are borrowed for `'a`, and the caller vouches for `y`.
        Ok(unsafe { Part::whole(MatmulJob::new(self.isa, format, operands, epilogue)) })
    }
}

/// `values`, if there is one for each row of a matrix or of the whole batch, repeated to `shape`.
fn check_rows<T>(
    argument: &'static str,
    values: &[T],
    shape @ [batch, m, _]: [usize; 3],
) -> Result<Untyped<3>> {
    let item_stride = if values.len() == m { 0 } else { m };
    check_len(argument, values, if item_stride == 0 { m } else { batch * m })?;
    Ok(broadcast_along(values, shape, [item_stride, 1, 0]))
}
