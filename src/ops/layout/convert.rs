//! Conversions between `f32` and the 16-bit floats.

use crate::{
    copy::convert::convert,
    micro::{
        Family,
        convert::{Args, Kernel},
    },
    runtime::{
        Isa, Result, Scratch, Task,
        job::{Job, Span},
        partition::Part,
        plan::impl_plan,
    },
    tensor::{
        Slot, View, ViewMut,
        blocks::region_of,
        strided::{Strided, checked_len},
    },
};
use bytemuck::Pod;
use core::{array, cmp::Reverse, marker::PhantomData};

/// Converts a tensor of any rank from `f16` or `bf16` to `f32`, or back.
///
/// Widening is exact. Narrowing rounds half to even, and overflows to infinity. NaN stays NaN.
///
/// ```
/// use ukern::{Convert, View, ViewMut, bf16};
///
/// let mut y = [bf16::ZERO; 2];
/// Convert::<f32, bf16>::new().run(View::new(&[1.5, 257.0], [1, 2])?, ViewMut::new(&mut y, [1, 2])?)?;
/// assert_eq!(y.map(f32::from), [1.5, 256.0]);
/// # Ok::<(), ukern::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default)]
#[must_use]
pub struct Convert<From, To> {
    isa: Option<Isa>,
    types: PhantomData<(From, To)>,
}

impl<From: Pod, To: Pod> Convert<From, To>
where
    Args<From, To>: Family,
{
    /// Converts `From` to `To`.
    pub const fn new() -> Self {
        Self { isa: None, types: PhantomData }
    }

    /// Runs on `isa` instead of [`Isa::best`].
    pub const fn isa(self, isa: Isa) -> Self {
        Self { isa: Some(isa), ..self }
    }

    /// Plans for inputs of `shape`.
    ///
    /// # Errors
    /// If its size overflows.
    pub fn plan<const R: usize>(&self, shape: [usize; R]) -> Result<ConvertPlan<From, To, R>> {
        checked_len("x", &shape)?;
        Ok(ConvertPlan { isa: Isa::or_best(self.isa)?, shape, types: PhantomData })
    }

    /// Plans for `x`, and runs once.
    ///
    /// # Errors
    /// Those of [`plan`](Self::plan) and [`ConvertPlan::run`].
    pub fn run<const R: usize>(
        &self,
        x: View<From, R>,
        y: ViewMut<impl Slot<To>, R>,
    ) -> Result<()> {
        self.plan(x.shape())?.run(x, y, &mut Scratch::new())
    }
}

/// A [`Convert`] for one shape.
#[derive(Clone, Debug)]
pub struct ConvertPlan<From, To, const R: usize = 2> {
    isa: Isa,
    shape: [usize; R],
    types: PhantomData<fn(From) -> To>,
}

impl_plan! {
    impl[From: Pod, To: Pod, const R: usize] ConvertPlan<From, To, R> where [Args<From, To>: Family], |plan| {
        output_shape: [usize; R] = plan.shape;
        isa = plan.isa;
        kernel = Kernel::<From, To>::best(plan.isa);
        /// It is 0.
        scratch_bytes = 0;
        /// Converts `x` into `y`.
        run[S: Slot<To>](into x: View<'a, From, R>) -> (y: ViewMut<'a, S, R>);
    }
}

impl<From: Pod, To: Pod, const R: usize> ConvertPlan<From, To, R>
where
    Args<From, To>: Family,
{
    /// A run that can be shared out, by the three longest axes in their order. Fewer axes are
    /// left-padded with 1, so a matrix has `[1, rows, columns]`.
    ///
    /// # Errors
    /// If a shape is not the plan's.
    pub fn task(&self, x: View<From, R>, y: ViewMut<impl Slot<To>, R>) -> Result<impl Task> {
        x.raw.check_shape("x", self.shape)?;
        y.raw.check_shape("y", self.shape)?;
        let mut by_len: [usize; R] = array::from_fn(|axis| axis);
        if R > 3 {
            by_len.sort_unstable_by_key(|&axis| (Reverse(self.shape[axis]), axis));
        }
        let mut task_axes = array::from_fn(|rank| by_len.get(rank).copied());
        task_axes.sort_unstable();
        // SAFETY: the task keeps the views' borrows.
        Ok(unsafe {
            Part::whole(ConvertJob { isa: self.isa, task_axes, x: x.raw, y: y.slots::<To>() })
        })
    }
}

#[derive(Clone, Copy)]
struct ConvertJob<From, To, const R: usize> {
    isa: Isa,
    task_axes: [Option<usize>; 3],
    x: Strided<From, R>,
    y: Strided<To, R>,
}

impl<From: Pod, To: Pod, const R: usize> Job for ConvertJob<From, To, R>
where
    Args<From, To>: Family,
{
    fn extent(&self) -> [usize; 3] {
        self.task_axes.map(|axis| axis.map_or(1, |axis| self.y.shape[axis]))
    }

    fn scratch_bytes(&self) -> usize {
        0
    }

    fn duration(&self) -> f32 {
        self.isa.profile().time_bytes(self.x.bytes() + self.y.bytes())
    }

    unsafe fn run(&self, span: Span, _: *mut u8) {
        let mut region = region_of(self.y.shape);
        for (axis, range) in self.task_axes.into_iter().zip(span) {
            axis.into_iter().for_each(|axis| region[axis] = range.clone());
        }
        // SAFETY: `region` is the same part of the two views.
        unsafe { convert(self.isa, self.x.part(&region), self.y.part(&region)) };
    }
}
