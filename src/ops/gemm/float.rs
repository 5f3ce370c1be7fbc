//! The floating-point GEMM operator: its settings and its checks.

use super::{
    checks::{broadcast_matrices, check_len, check_matrices, check_sizes, to_batch},
    nonlinearity::NonlinearitySettings,
    operands::GemmOperands,
    types::{Multiply, sealed::Float},
    weights::PackedWeights,
};
use crate::{
    matmul::{
        epilogue::{Epilogue, FloatSteps, Nonlinearity, OutputType, Steps},
        format::Microkernel,
        job::MatmulJob,
        operands::Operands,
    },
    micro::KernelInfo,
    runtime::{Isa, Result, Scratch, Task, error::refuse, partition::Part, plan::impl_plan},
    tensor::{MatrixRank, Rank, Slot, View, ViewMut, strided::Strided},
};
use bytemuck::Pod;
use core::{hint::black_box, marker::PhantomData, ptr};

/// The matrix product `y = clamp(activation(alpha·a·b + beta·c + bias))`, for `a` of `[M, K]` and `b`
/// of `[K, N]`, in the types that [`Multiply`] lists.
///
/// Any strides work, so a transposed operand is just [`View::transposed`]. With `beta` 0, `c` is
/// not read. With `alpha` 0, `a` and `b` are not read. `K = 0` gives the other terms. The clamp
/// keeps NaN. The order of the sum, and so its rounding, depends on the ISA, the strides and the shape,
/// including M and the batch size. A long sum is blocked, so 10⁸ terms stay within 10⁻⁴·Σ|a·b|.
///
/// ```
/// use ukern::{Gemm, GemmOperands, View, ViewMut};
///
/// let x = View::new(&[1.0, 2.0], [1, 2])?;
/// let weights = View::new(&[1.0, 1.0, -4.0, 1.0, 3.0, 3.0], [3, 2])?.transposed();
/// let mut y = [0.0; 3];
/// Gemm::<f32>::new().clamp(0.0, 6.0).run(
///     GemmOperands::new(x, weights).bias(&[0.5; 3]),
///     ViewMut::new(&mut y, [1, 3])?,
/// )?;
/// assert_eq!(y, [3.5, 0.0, 6.0]);
///
/// // As in BLAS: y = x·wᵀ + 2·y.
/// Gemm::new().run_in_place((x, weights), 2.0, ViewMut::new(&mut y, [1, 3])?)?;
/// assert_eq!(y, [10.0, -2.0, 21.0]);
/// # Ok::<(), ukern::Error>(())
/// ```
///
/// # Batches
///
/// With a `y` of rank 3, the first axis is a batch. An operand of rank 2, or with a batch of 1, is
/// shared. So an image of `[H, W, K]` with padded rows is a batch of `H` that shares `b`.
///
/// The batch may have any stride. Where it is innermost, as in Eigen's row-major batch product, it
/// goes in the vector lanes:
///
/// ```
/// use ukern::{Gemm, View, ViewMut};
///
/// // `[rows, columns, batch]`
/// let a = View::new(&[1.0_f32, 2.0, 3.0, 1.0, 1.0, 1.0], [1, 2, 3])?;
/// let b = View::new(&[2.0_f32, 2.0, 2.0, 5.0, 6.0, 7.0], [2, 1, 3])?;
/// let mut y = [0.0; 3];
/// let batch_first = [2, 0, 1];
/// Gemm::new().run(
///     (a.permuted(batch_first)?, b.permuted(batch_first)?),
///     ViewMut::new(&mut y, [1, 1, 3])?.permuted(batch_first)?,
/// )?;
/// assert_eq!(y, [7.0, 10.0, 13.0]);
/// # Ok::<(), ukern::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Gemm<A = f32, B = A> {
    pub(crate) alpha: f64,
    pub(crate) nonlinearity: NonlinearitySettings,
    pub(crate) isa: Option<Isa>,
    types: PhantomData<fn(A, B)>,
}

impl<A: Multiply<B>, B: Pod> Default for Gemm<A, B> {
    fn default() -> Self {
        Self::new()
    }
}

impl<A: Multiply<B>, B: Pod> Gemm<A, B> {
    /// The plain product: `alpha` is 1, and there is no clamp.
    #[inline]
    pub const fn new() -> Self {
        Self { alpha: 1.0, nonlinearity: NonlinearitySettings::NONE, isa: None, types: PhantomData }
    }

    /// Sets the factor of the product.
    #[inline]
    pub fn alpha(self, alpha: impl Into<f64>) -> Self {
        Self { alpha: alpha.into(), ..self }
    }

    /// Limits the result to `low..=high`. Either may be infinite.
    #[inline]
    pub fn clamp(self, low: impl Into<f64>, high: impl Into<f64>) -> Self {
        Self { nonlinearity: self.nonlinearity.with_clamp(low.into(), high.into()), ..self }
    }

    /// Applies `function` before the clamp, while the accumulators are in the cache. The result is
    /// that of a separate [`Activation`](crate::ops::elementwise::Activation), but an `f16` is rounded only once. `f64`
    /// takes only `Relu` and `BoundedRelu`.
    ///
    /// ```
    /// use ukern::{Function, Gemm, View, ViewMut};
    ///
    /// let (a, b) = (View::new(&[1.0, 2.0], [1, 2])?, View::new(&[1.0, -4.0, 1.0, 1.0], [2, 2])?);
    /// let (gemm, mut y) = (Gemm::<f32>::new().activation(Function::LeakyRelu { a: 0.25 }), [0.0; 2]);
    /// gemm.run((a, b), ViewMut::new(&mut y, [1, 2])?)?;
    /// assert_eq!(y, [3.0, -0.5]);
    /// # Ok::<(), ukern::Error>(())
    /// ```
    #[cfg(feature = "elementwise")]
    pub const fn activation(self, function: crate::ops::elementwise::Function) -> Self {
        Self { nonlinearity: self.nonlinearity.with_activation(function), ..self }
    }

    /// Runs on `isa` instead of [`Isa::best`].
    #[inline]
    pub const fn isa(self, isa: Isa) -> Self {
        Self { isa: Some(isa), ..self }
    }

    /// The same settings for other types.
    #[cfg(feature = "layers")]
    pub(crate) const fn with_types<A2, B2>(self) -> Gemm<A2, B2> {
        Gemm {
            alpha: self.alpha,
            nonlinearity: self.nonlinearity,
            isa: self.isa,
            types: PhantomData,
        }
    }

    /// Packs `b`, of `[K, N]`, for plans on this ISA.
    ///
    /// # Errors
    /// If the memory cannot be allocated.
    pub fn pack(&self, b: View<B, 2>) -> Result<PackedWeights<A, B>> {
        let isa = Isa::or_best(self.isa)?;
        PackedWeights::new(isa, A::get_format(isa), b)
    }

    /// Plans for products of `[M, N, K]`, with any strides and any batch.
    ///
    /// # Errors
    /// If the clamp is empty or NaN, the activation is not valid, or a size overflows.
    pub fn plan(&self, shape: [usize; 3]) -> Result<GemmPlan<A, B>> {
        check_sizes(shape)?;
        self.plan_for_views(shape)
    }

    /// Views have had their sizes checked.
    #[cfg_attr(not(unoptimized), inline(always))]
    fn plan_for_views(&self, shape: [usize; 3]) -> Result<GemmPlan<A, B>> {
        let isa = Isa::or_best(self.isa)?;
        let nonlinearity = self.nonlinearity.resolve(isa)?;
        if size_of::<A::Output>() > size_of::<f32>() && nonlinearity.activation.is_some() {
            refuse!(Unsupported, "activation", "expected `Relu` or `BoundedRelu` for `f64`");
        }
        Ok(GemmPlan { isa, alpha: self.alpha, nonlinearity, shape, types: PhantomData })
    }

    /// Plans for `operands`, and runs once.
    ///
    /// # Errors
    /// Those of [`plan`](Self::plan) and [`GemmPlan::run`].
    #[cfg_attr(not(unoptimized), inline(always))]
    pub fn run<'a, const R: usize>(
        &self,
        operands: impl Into<GemmOperands<'a, A, B>>,
        y: ViewMut<impl Slot<A::Output>, R>,
    ) -> Result<()>
    where
        Rank<R>: MatrixRank,
    {
        let operands = operands.into();
        self.plan_for_views(operands.shape())?.run(operands, y, &mut Scratch::new())
    }

    /// Plans for `operands`, and runs once in place.
    ///
    /// # Errors
    /// Those of [`plan`](Self::plan) and [`GemmPlan::run_in_place`].
    #[cfg_attr(not(unoptimized), inline(always))]
    pub fn run_in_place<'a, const R: usize>(
        &self,
        operands: impl Into<GemmOperands<'a, A, B>>,
        beta: impl Into<f64>,
        c: ViewMut<A::Output, R>,
    ) -> Result<()>
    where
        Rank<R>: MatrixRank,
    {
        let operands = operands.into();
        self.plan_for_views(operands.shape())?.run_in_place(operands, beta, c, &mut Scratch::new())
    }
}

/// A [`Gemm`] for one shape.
#[derive(Clone, Debug)]
pub struct GemmPlan<A = f32, B = A> {
    isa: Isa,
    alpha: f64,
    nonlinearity: Nonlinearity,
    shape: [usize; 3],
    types: PhantomData<fn(A, B)>,
}

impl_plan! {
    impl[A: Multiply<B>, B: Pod] GemmPlan<A, B>, |plan| {
        /// In a batch, it is that of each matrix.
        output_shape: [usize; 2] = [plan.shape[0], plan.shape[1]];
        isa = plan.isa;
        /// It assumes dense, row-major matrices.
        kernel = plan.get_dense_kernel();
        /// It holds for any strides and any batch, and is bounded by the cache blocks.
        scratch_bytes = plan.get_max_scratch_bytes();
        execute[I: Into<GemmOperands<'a, A, B>>, S: Slot<A::Output>, const R: usize]
            (operands: I) -> (y: ViewMut<'a, S, R>) where [Rank<R>: MatrixRank];
    }
}

impl<A: Multiply<B>, B: Pod> GemmPlan<A, B> {
    fn get_dense_kernel(&self) -> &'static KernelInfo {
        let [m, n, k] = self.shape;
        let a = Strided::<A, 3>::dense(ptr::null_mut(), [1, m, k]).into();
        let b = Strided::<B, 3>::dense(ptr::null_mut(), [1, k, n]).into();
        let y = Strided::<A::Output, 3>::dense(ptr::null_mut(), [1, m, n]).into();
        let epilogue = Epilogue::new(y, None, self.get_steps(self.alpha, 0.0, ptr::null()));
        let operands = Operands { a, b, packed: None };
        MatmulJob::new(self.isa, A::get_format(self.isa), operands, epilogue).get_kernel_info()
    }

    /// The kernel that multiplies packed weights.
    #[cfg_attr(not(feature = "layers"), allow(dead_code))]
    pub(crate) fn get_packed_kernel(&self) -> &'static KernelInfo {
        Microkernel::preferred(A::get_format(self.isa), self.isa).info
    }

    fn get_max_scratch_bytes(&self) -> usize {
        let (element_bytes, is_converted) =
            (size_of::<A::Output>(), A::Output::CONVERSION.is_some());
        let output = OutputType { element_bytes, is_converted };
        MatmulJob::get_max_scratch_bytes(self.isa, A::get_format(self.isa), output, self.shape)
    }

    /// Writes the result to `y`.
    ///
    /// # Errors
    /// Those of [`task`](Self::task), or if `scratch` cannot grow.
    #[cfg_attr(not(unoptimized), inline(always))]
    pub fn run<'a, const R: usize>(
        &self,
        operands: impl Into<GemmOperands<'a, A, B>>,
        y: ViewMut<impl Slot<A::Output>, R>,
        scratch: &mut Scratch,
    ) -> Result<()>
    where
        Rank<R>: MatrixRank,
    {
        // SAFETY: all come from views, whose borrows keep `y` apart from the rest.
        unsafe { self.run_raw(operands.into(), to_batch(y.slots()), scratch) }
    }

    /// Replaces `c` by the result, with `beta·c` added to it.
    ///
    /// # Errors
    /// Those of [`task_in_place`](Self::task_in_place), or if `scratch` cannot grow.
    #[cfg_attr(not(unoptimized), inline(always))]
    pub fn run_in_place<'a, const R: usize>(
        &self,
        operands: impl Into<GemmOperands<'a, A, B>>,
        beta: impl Into<f64>,
        c: ViewMut<A::Output, R>,
        scratch: &mut Scratch,
    ) -> Result<()>
    where
        Rank<R>: MatrixRank,
    {
        let c = to_batch(c.raw);
        // SAFETY: all come from views, and `c` is initialised and is the output itself.
        unsafe { self.run_raw(operands.into().in_place(beta.into(), c)?, c, scratch) }
    }

    /// A [`run`](Self::run) that can be shared out, by `[batch, M, N]`.
    ///
    /// # Errors
    /// If a shape is not the plan's, or `b` was packed for another ISA.
    #[inline]
    pub fn task<'a, const R: usize>(
        &self,
        operands: impl Into<GemmOperands<'a, A, B>>,
        y: ViewMut<impl Slot<A::Output>, R>,
    ) -> Result<impl Task>
    where
        Rank<R>: MatrixRank,
    {
        // SAFETY: as in `run`, and the task keeps the borrows.
        unsafe { self.task_raw(operands.into(), to_batch(y.slots())) }
    }

    /// A [`run_in_place`](Self::run_in_place) that can be shared out, by `[batch, M, N]`.
    ///
    /// # Errors
    /// Those of [`task`](Self::task), or if `operands` has a `c` of its own.
    #[inline]
    pub fn task_in_place<'a, const R: usize>(
        &self,
        operands: impl Into<GemmOperands<'a, A, B>>,
        beta: impl Into<f64>,
        c: ViewMut<A::Output, R>,
    ) -> Result<impl Task>
    where
        Rank<R>: MatrixRank,
    {
        let c = to_batch(c.raw);
        // SAFETY: as in `run_in_place`, and the task keeps the borrows.
        unsafe { self.task_raw(operands.into().in_place(beta.into(), c)?, c) }
    }

    #[cfg_attr(not(unoptimized), inline(always))]
    fn get_steps<'a>(&self, alpha: f64, beta: f64, bias: *const u8) -> Steps<'a> {
        let (nonlinearity, conversion) = (self.nonlinearity, A::Output::CONVERSION);
        Steps::Float(FloatSteps {
            alpha,
            beta,
            bias,
            nonlinearity,
            conversion,
            borrow: PhantomData,
        })
    }

    #[cfg_attr(not(unoptimized), inline(always))]
    fn check_operands<'a>(
        &self,
        GemmOperands { a, b, addend, bias, .. }: GemmOperands<'a, A, B>,
        y: Strided<A::Output, 3>,
    ) -> Result<(Operands<'a>, Epilogue<'a, 3>)> {
        let ([m, n, k], batch) = (self.shape, y.shape[0]);
        let (beta, addend) = match addend {
            Some((beta, c)) => (beta, Some(broadcast_matrices("c", c, batch, [m, n])?.into())),
            None => (0.0, None),
        };
        let (mut operands, mut alpha) =
            (b.to_operands(self.isa, self.shape, batch, a)?, self.alpha);
        let y = check_matrices("y", y, batch, [m, n])?;
        let bias = match bias {
            Some(bias) => check_len("bias", bias, n)?.as_ptr().cast(),
            None => ptr::null(),
        };
        if A::Output::is_zero(alpha) || k == 0 {
            (operands.a.shape[2], operands.b.shape[1], alpha) = (0, 0, 1.0);
        }
        let addend = addend.filter(|_| !A::Output::is_zero(beta));
        Ok((operands, Epilogue::new(y.into(), addend, self.get_steps(alpha, beta, bias))))
    }

    /// # Safety
    /// `y` is writable, and apart from `operands` except that their `c` may be `y` itself.
    #[cfg_attr(not(unoptimized), inline(always))]
    unsafe fn run_raw(
        &self,
        operands: GemmOperands<A, B>,
        y: Strided<A::Output, 3>,
        scratch: &mut Scratch,
    ) -> Result<()> {
        // SAFETY: `y` is writable, and is apart from `operands` or is their `c`.
        unsafe {
            let (checked, epilogue) = self.check_operands(operands, y)?;
            if A::run_if_tiny(self.isa, &checked, &epilogue) {
                return Ok(());
            }
            // Fresh copies, made only here, leave a tiny product's arguments in registers.
            let (plan, operands, y) = black_box((self.clone(), operands, y));
            plan.run_as_task(&operands, &y, scratch)
        }
    }

    /// # Safety
    /// As for [`run_raw`](Self::run_raw).
    #[inline(never)]
    unsafe fn run_as_task(
        &self,
        operands: &GemmOperands<A, B>,
        y: &Strided<A::Output, 3>,
        scratch: &mut Scratch,
    ) -> Result<()> {
        // SAFETY: `y` is writable, and is apart from `operands` or is their `c`.
        unsafe { self.task_raw(*operands, *y) }?.run(scratch)
    }

    /// # Safety
    /// As for [`run_raw`](Self::run_raw), for as long as the task lives.
    unsafe fn task_raw<'a>(
        &self,
        operands: GemmOperands<'a, A, B>,
        y: Strided<A::Output, 3>,
    ) -> Result<Part<'a, MatmulJob<'a>>> {
        let (operands, epilogue) = self.check_operands(operands, y)?;
        let job = MatmulJob::new(self.isa, A::get_format(self.isa), operands, epilogue);
        // SAFETY: the operands are borrowed for `'a`, and the caller vouches for `y`.
        Ok(unsafe { Part::whole(job) })
    }
}
