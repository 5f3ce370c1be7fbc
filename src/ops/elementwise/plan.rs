//! The plan of every elementwise operator, and the checks of a run.

use super::{
    inputs::{Input, InputTypes, Inputs, Number},
    job::ElementwiseJob,
    program::Program,
};
use crate::{
    runtime::{Result, Scratch, Task, error::refuse, partition::Part, plan::impl_plan},
    tensor::{Slot, ViewMut, strided::checked_len},
};
use core::{array, marker::PhantomData};

/// Gives an operator from `$X` to `$Y` its `isa`, `plan` and `run`. It has a field `isa`, and a
/// method `program` that checks its settings and chooses a kernel of those types.
macro_rules! operator_methods {
    ($X:ty => $Y:ty) => {
        /// Runs on `isa` instead of [`Isa::best`].
        pub const fn isa(mut self, isa: Isa) -> Self {
            self.isa = Some(isa);
            self
        }

        /// Plans for an output of `shape`.
        ///
        /// # Errors
        /// If a setting is not valid, or the size overflows.
        #[inline]
        pub fn plan<const R: usize>(
            &self,
            shape: [usize; R],
        ) -> Result<crate::ops::elementwise::plan::ElementwisePlan<$X, $Y, R>> {
            crate::ops::elementwise::plan::ElementwisePlan::new(self.program()?, shape)
        }

        /// Plans for the shape of `x`, and runs once. An input is a view or
        /// [`InPlace`](crate::ops::elementwise::inputs::InPlace), and several are a tuple.
        ///
        /// # Errors
        /// If a setting is not valid, or the inputs do not broadcast to the shape of `y`.
        #[inline]
        pub fn run<S: crate::tensor::Slot<$Y>, const N: usize, const R: usize>(
            &self,
            x: impl crate::ops::elementwise::inputs::Inputs<S, N, Types = $X>,
            y: crate::tensor::ViewMut<S, R>,
        ) -> Result<()> {
            crate::ops::elementwise::plan::ElementwisePlan::<$X, $Y, R>::run_once(
                self.program()?,
                x,
                y,
            )
        }
    };
}
pub(crate) use operator_methods;

/// An elementwise operator from inputs of the types `X` to an output of `Y`, for one shape.
#[derive(Clone, Debug)]
pub struct ElementwisePlan<X, Y, const R: usize> {
    /// Its kernel has the plan's types.
    program: Program,
    shape: [usize; R],
    types: PhantomData<(X, Y)>,
}

impl_plan! {
    impl[X: InputTypes, Y: Number, const R: usize] ElementwisePlan<X, Y, R>, |plan| {
        output_shape: [usize; R] = plan.shape;
        isa = plan.program.isa;
        kernel = plan.program.kernel;
        /// It is 0.
        scratch_bytes = 0;
    }
}

// `Execute` has no parameter for the number of inputs, so each number has its own implementation.
impl_plan!(@run [A: Number, Y: Number, const R: usize] ElementwisePlan<A, Y, R>, []
    execute[I: Input<S, Number = A>, S: Slot<Y>](x: I) -> (y: ViewMut<'a, S, R>);
);

macro_rules! execute_tuples {
    ($($($I:ident: $X:ident),+;)+) => {$(
        impl_plan!(@run [$($X: Number,)+ Y: Number, const R: usize] ElementwisePlan<($($X),+), Y, R>, []
            execute[$($I: Input<S, Number = $X>,)+ S: Slot<Y>](x: ($($I),+)) -> (y: ViewMut<'a, S, R>);
        );
    )+};
}
execute_tuples! {
    I0: A, I1: B;
    I0: A, I1: B, I2: C;
    I0: A, I1: B, I2: C, I3: D;
    I0: A, I1: B, I2: C, I3: D, I4: E;
    I0: A, I1: B, I2: C, I3: D, I4: E, I5: F;
}

impl<X: InputTypes, Y: Number, const R: usize> ElementwisePlan<X, Y, R> {
    #[inline]
    pub(crate) fn new(program: Program, shape: [usize; R]) -> Result<Self> {
        checked_len(program.operator().inputs[0].0, &shape)?;
        Ok(Self { program, shape, types: PhantomData })
    }

    #[inline]
    pub(crate) fn run_once<S: Slot<Y>, const N: usize>(
        program: Program,
        x: impl Inputs<S, N, Types = X>,
        y: ViewMut<S, R>,
    ) -> Result<()> {
        let inputs = x.each(y.raw.cast())?;
        let length = |axis| inputs.iter().map(|input| input.shape[axis]).find(|&len| len != 1);
        let shape = array::from_fn(|axis| length(axis).unwrap_or(1));
        Self { program, shape, types: PhantomData }.run(x, y, &mut Scratch::new())
    }

    /// Computes `y` from `x`. An input is a view or [`InPlace`](crate::ops::elementwise::inputs::InPlace), and several are a
    /// tuple.
    ///
    /// # Errors
    /// If the inputs do not broadcast to the plan's shape, or `y` has another.
    #[inline]
    pub fn run<S: Slot<Y>, const N: usize>(
        &self,
        x: impl Inputs<S, N, Types = X>,
        y: ViewMut<S, R>,
        scratch: &mut Scratch,
    ) -> Result<()> {
        self.task(x, y)?.run(scratch)
    }

    /// A run that can be shared out, by `[1, 1, elements]`, counted in the order in which those of
    /// `y` lie in memory.
    ///
    /// # Errors
    /// If the inputs do not broadcast to the plan's shape, or `y` has another.
    #[inline]
    pub fn task<S: Slot<Y>, const N: usize>(
        &self,
        x: impl Inputs<S, N, Types = X>,
        y: ViewMut<S, R>,
    ) -> Result<impl Task> {
        let (program, shape, output) = (&self.program, self.shape, y.raw.cast());
        let mut inputs = x.each(output)?;
        for axis in 0..R {
            let lengths = || inputs.iter().map(|input| input.shape[axis]);
            let misfit = lengths().position(|len| len != shape[axis] && len != 1);
            if let Some(i) = misfit.or(lengths().all(|len| len != shape[axis]).then_some(0)) {
                wrong_shape(program, i, shape, inputs[i].shape)?;
            }
        }
        output.check_shape("y", shape)?;
        if N == 2 && program.swaps {
            inputs.reverse();
        }
        // SAFETY: the views have the kernel's types, and the task keeps their borrows. So an input
        // is apart from the output, unless it is `InPlace`.
        Ok(unsafe { Part::whole(ElementwiseJob { program, inputs, output }) })
    }
}

#[cold]
fn wrong_shape<const R: usize>(
    program: &Program,
    input: usize,
    shape: [usize; R],
    found: [usize; R],
) -> Result<()> {
    match program.operator().inputs {
        [(name, _)] => refuse!(Invalid, name, "expected shape {shape:?}, found {found:?}"),
        inputs => refuse!(
            Invalid,
            inputs[input].0,
            "expected a shape that broadcasts with the other inputs' to {shape:?}, found {found:?}"
        ),
    }
}
