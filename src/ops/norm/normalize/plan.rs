//! What the plans of softmax and the norms share.

use super::job::Normalization;
use crate::{
    micro::normalize::{Args, Function},
    ops::norm::checks::check_not_negative,
    runtime::{Isa, Result, error::refuse, partition::Part},
    tensor::strided::{Strided, checked_len},
};
use core::{array, ptr};

#[derive(Clone, Debug)]
pub struct LinePlan<const R: usize> {
    pub isa: Isa,
    pub shape: [usize; R],
    function: Function,
    axis: usize,
    epsilon: f32,
}

impl<const R: usize> LinePlan<R> {
    pub fn new(
        function: Function,
        axis: usize,
        epsilon: f32,
        isa: Option<Isa>,
        shape: [usize; R],
    ) -> Result<Self> {
        checked_len("x", &shape)?;
        if axis >= R {
            refuse!(Invalid, "axis", "expected an axis below {R}, found {axis}");
        }
        check_not_negative("epsilon", epsilon)?;
        Ok(Self { isa: Isa::or_best(isa)?, shape, function, axis, epsilon })
    }

    /// `tables` are the function's `gamma` and `beta`, with their names.
    ///
    /// # Safety
    /// For the task's lifetime `x` and the tables are readable and unchanged by others, and `y` is
    /// writable and its alone. `y` is `x`, or is apart from it.
    pub unsafe fn task<'a>(
        &self,
        x: Strided<f32, R>,
        tables: &[(&'static str, &[f32])],
        y: Strided<f32, R>,
    ) -> Result<Part<'a, Normalization>> {
        x.check_shape("x", self.shape)?;
        y.check_shape("y", self.shape)?;
        let length = self.shape[self.axis];
        if let Some((name, table)) = tables.iter().find(|(_, table)| table.len() != length) {
            refuse!(Invalid, name, "expected {length} values, found {}", table.len());
        }
        let [gamma, beta] =
            [0, 1].map(|i| tables.get(i).map_or(ptr::null(), |(_, table)| table.as_ptr()));
        let args =
            Args { function: self.function, gamma, beta, epsilon: self.epsilon, ..Args::default() };
        let job = Normalization::new(self.isa, args, self.axis_last(x), self.axis_last(y));
        // SAFETY: the caller's contract.
        Ok(unsafe { Part::whole(job) })
    }

    /// Normalizes in place the lines of `buffer` that are within `shape` of its start. They round as
    /// they would with all the others.
    ///
    /// # Safety
    /// `buffer` has the plan's shape, and those lines are initialised, writable and not empty. The
    /// function has no tables, and `memory` is aligned scratch of the plan's size.
    #[cfg(feature = "fixed")]
    pub unsafe fn run_prefix(&self, buffer: Strided<f32, R>, shape: [usize; R], memory: *mut u8) {
        use crate::runtime::job::Job;
        let args = Args { function: self.function, ..Args::default() };
        let [buffer, lines] =
            [buffer, Strided { shape, ..buffer }].map(|each| self.axis_last(each));
        let span = [0, 1, 2].map(|axis| 0..lines.shape[axis]);
        // SAFETY: `span` is the initialised lines of `buffer`, and `memory` is the plan's scratch.
        unsafe { Normalization::new(self.isa, args, buffer, buffer).run(span, memory) };
    }

    /// With the other axes in their order, after enough of length 1 to make four.
    fn axis_last(&self, tensor: Strided<f32, R>) -> Strided<f32, 4> {
        let arrange = |mut values: [usize; R]| {
            values[self.axis..].rotate_left(1);
            array::from_fn(|axis| (axis + R).checked_sub(4).map_or(1, |axis| values[axis]))
        };
        Strided::new(tensor.start, arrange(tensor.shape), arrange(tensor.strides))
    }
}

/// Declares the plan of an operator that has a `plan` method, and the ways to run the two. The names
/// are those of its tables.
macro_rules! plan_and_runs {
    ($operator:ident, $plan:ident $(, $table:ident)*) => {
        impl $operator {
            /// Runs on `isa` instead of [`Isa::best`].
            pub const fn isa(self, isa: Isa) -> Self {
                Self { isa: Some(isa), ..self }
            }

            /// Plans for `x`, and runs once.
            ///
            /// # Errors
            #[doc = concat!("Those of [`plan`](Self::plan) and [`", stringify!($plan), "::run`].")]
            pub fn run<const R: usize>(
                &self,
                x: View<f32, R>,
                $($table: &[f32],)*
                y: ViewMut<impl Slot<f32>, R>,
            ) -> Result<()>
            where
                Rank<R>: NormRank,
            {
                self.plan(x.shape())?.run(x, $($table,)* y, &mut Scratch::new())
            }

            /// Plans for `x`, and runs once in place.
            ///
            /// # Errors
            /// Those of [`run`](Self::run).
            pub fn run_in_place<const R: usize>(
                &self,
                x: ViewMut<f32, R>,
                $($table: &[f32],)*
            ) -> Result<()>
            where
                Rank<R>: NormRank,
            {
                self.plan(x.shape())?.run_in_place(x, $($table,)* &mut Scratch::new())
            }
        }

        #[doc = concat!("A [`", stringify!($operator), "`] for one shape.")]
        #[derive(Clone, Debug)]
        pub struct $plan<const R: usize>(pub(crate) LinePlan<R>);

        impl_plan! {
            impl[const R: usize] $plan<R>, |plan| {
                output_shape: [usize; R] = plan.0.shape;
                isa = plan.0.isa;
                kernel = Kernel::best(plan.0.isa);
                /// It is 16 KiB for every shape.
                scratch_bytes = job::SCRATCH_BYTES;
                /// Writes the result to `y`.
                run[S: Slot<f32>](x: View<'a, f32, R> $(, $table: &'a [f32])*) -> (y: ViewMut<'a, S, R>);
            }
        }

        impl<const R: usize> $plan<R> {
            /// Replaces `x` by the result.
            ///
            /// # Errors
            /// If a shape or a length is not the plan's.
            pub fn run_in_place(
                &self,
                x: ViewMut<f32, R>,
                $($table: &[f32],)*
                scratch: &mut Scratch,
            ) -> Result<()> {
                self.task_in_place(x, $($table,)*)?.run(scratch)
            }

            /// A [`run`](Self::run) that can be shared out by the axes that are not normalized. They
            /// keep their order, after enough of length 1 to make three.
            ///
            /// # Errors
            /// If a shape or a length is not the plan's.
            pub fn task(
                &self,
                x: View<f32, R>,
                $($table: &[f32],)*
                y: ViewMut<impl Slot<f32>, R>,
            ) -> Result<impl Task> {
                // SAFETY: the task keeps the borrows, which also keep `y` apart.
                unsafe { self.0.task(x.raw, &[$((stringify!($table), $table)),*], y.slots()) }
            }

            /// A [`run_in_place`](Self::run_in_place) that can be shared out in the same way.
            ///
            /// # Errors
            /// If a shape or a length is not the plan's.
            pub fn task_in_place(
                &self,
                x: ViewMut<f32, R>,
                $($table: &[f32],)*
            ) -> Result<impl Task> {
                // SAFETY: the task keeps the borrows, and `x` is initialised and is the output.
                unsafe { self.0.task(x.raw, &[$((stringify!($table), $table)),*], x.raw) }
            }
        }
    };
}
pub(super) use plan_and_runs;
