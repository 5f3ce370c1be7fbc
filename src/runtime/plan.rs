//! The contract of every plan, and the macro that implements it.

use super::{error::Result, isa::Isa, kernel_info::KernelInfo, scratch::Scratch, task::DynTask};
use alloc::{boxed::Box, vec::Vec};

/// What every plan reports, whatever its operator. Each plan has these as inherent methods too.
///
/// ```
/// use ukern::{Gemm, InsertZeros, Plan, Scratch};
///
/// let plans: Vec<Box<dyn Plan>> = vec![
///     Box::new(Gemm::<f32>::new().plan([8, 16, 32])?),
///     Box::new(InsertZeros::<u8>::new([2, 2]).plan([3, 5])?),
/// ];
/// assert_eq!(plans[1].output_shape(), [6, 10]);
/// let max_bytes = plans.iter().map(|plan| plan.scratch_bytes()).max();
/// let scratch = Scratch::with_bytes(max_bytes.unwrap_or(0))?;
/// # Ok::<(), ukern::Error>(())
/// ```
pub trait Plan: Send + Sync {
    /// The shape of the output. For a GEMM it is that of one matrix.
    fn output_shape(&self) -> Vec<usize>;

    /// The ISA that runs.
    fn isa(&self) -> Isa;

    /// The kernel that does most of the work.
    fn kernel(&self) -> &'static KernelInfo;

    /// The most scratch memory that a run takes.
    fn scratch_bytes(&self) -> usize;
}

/// A plan that reads `Inputs` and writes `Outputs`.
///
/// Those are the arguments of the plan's own `run`, as a tuple if there are several. A plan whose
/// input is a view or an operands builder also takes any type that converts to that. So plans of
/// different operators can be one trait object, over an engine's own type of inputs.
///
/// ```
/// # #[cfg(feature = "layers")] {
/// use ukern::{Activation, Execute, Function, Scratch, Softmax, View, ViewMut};
///
/// type Layer = dyn for<'a> Execute<View<'a, f32, 1>, ViewMut<'a, f32, 1>>;
/// let layers: Vec<Box<Layer>> = vec![
///     Box::new(Activation::new(Function::Abs).plan([2])?),
///     Box::new(Softmax::new(0).plan([2])?),
/// ];
/// let (mut x, mut y, mut scratch) = ([-3.0, 3.0], [0.0; 2], Scratch::new());
/// for layer in &layers {
///     layer.run(View::new(&x, [2])?, ViewMut::new(&mut y, [2])?, &mut scratch)?;
///     x = y;
/// }
/// assert_eq!(y, [0.5, 0.5]);
/// # }
/// # Ok::<(), ukern::Error>(())
/// ```
pub trait Execute<Inputs, Outputs>: Plan {
    /// The plan's `task`, as a trait object.
    ///
    /// # Errors
    /// Those of the plan's `task`.
    fn task<'t>(&'t self, inputs: Inputs, outputs: Outputs) -> Result<Box<dyn DynTask + 't>>
    where
        Inputs: 't,
        Outputs: 't;

    /// The plan's `run`. It allocates only to grow `scratch`.
    ///
    /// # Errors
    /// Those of the plan's `run`.
    fn run(&self, inputs: Inputs, outputs: Outputs, scratch: &mut Scratch) -> Result<()>;

    /// [`Task::run_parallel`](crate::runtime::task::Task::run_parallel) on the plan's task. It allocates only to
    /// grow `scratch`.
    ///
    /// # Errors
    /// Those of the plan's `run`.
    #[cfg(feature = "rayon")]
    fn run_parallel(&self, inputs: Inputs, outputs: Outputs, scratch: &mut Scratch) -> Result<()>;
}

/// Implements [`Plan`] and [`Execute`], and the same methods as inherent ones, for a plan that has
/// an inherent `task`.
///
/// Generics go in brackets, and `'a` is in scope for the views. The block ends in one of:
///
/// | line | gives |
/// |---|---|
/// | `run[..](into x: X) -> (y: Y);` | an inherent `run`, and `Execute` for what converts to `X` |
/// | `run[..](x: X, ..) -> (y: Y, ..);` | an inherent `run`, and `Execute` for exactly those types |
/// | `execute[..](x: X, ..) -> (y: Y, ..);` | only `Execute`, for a plan that has its own `run` |
macro_rules! impl_plan {
    (
        impl[$($generics:tt)*] $plan:ty $(where [$($bounds:tt)*])?, |$this:ident| {
            $(#[$shape_doc:meta])* output_shape: [usize; $rank:tt] = $shape:expr;
            isa = $isa:expr;
            $(#[$kernel_doc:meta])* kernel = $kernel:expr;
            $(#[$scratch_doc:meta])* scratch_bytes = $scratch_bytes:expr;
            $($run:tt)*
        }
    ) => {
        impl<$($generics)*> $plan where $($($bounds)*)? {
            /// The shape of `y`.
            $(#[$shape_doc])*
            #[inline]
            pub fn output_shape(&self) -> [usize; $rank] {
                let $this = self;
                $shape
            }

            /// The ISA that runs.
            #[inline]
            pub fn isa(&self) -> $crate::runtime::isa::Isa {
                let $this = self;
                $isa
            }

            /// The kernel that does most of the work.
            $(#[$kernel_doc])*
            pub fn kernel(&self) -> &'static $crate::runtime::kernel_info::KernelInfo {
                let $this = self;
                $kernel
            }

            /// The most scratch memory that a run takes.
            $(#[$scratch_doc])*
            #[inline]
            pub fn scratch_bytes(&self) -> usize {
                #[allow(unused_variables)]
                let $this = self;
                $scratch_bytes
            }
        }

        impl<$($generics)*> $crate::runtime::plan::Plan for $plan where $($($bounds)*)? {
            fn output_shape(&self) -> alloc::vec::Vec<usize> {
                Self::output_shape(self).into()
            }

            fn isa(&self) -> $crate::runtime::isa::Isa {
                Self::isa(self)
            }

            fn kernel(&self) -> &'static $crate::runtime::kernel_info::KernelInfo {
                Self::kernel(self)
            }

            fn scratch_bytes(&self) -> usize {
                Self::scratch_bytes(self)
            }
        }

        impl_plan!(@run [$($generics)*] $plan, [$($($bounds)*)?] $($run)*);
    };

    (@run $generics:tt $plan:ty, $bounds:tt) => {};
    (@run $generics:tt $plan:ty, $bounds:tt $(#[$doc:meta])*
        run[$($own:tt)*](into $x:ident: $X:ty) -> $outputs:tt;
    ) => {
        impl_plan!(@inherent $generics $plan, $bounds [$(#[$doc])*] [$($own)*] ($x: $X) $outputs []);
        impl_plan!(@execute $generics $plan, $bounds [I: Into<$X>, $($own)*] ($x: I => $x.into()) $outputs []);
    };
    (@run $generics:tt $plan:ty, $bounds:tt $(#[$doc:meta])*
        run $own:tt $inputs:tt -> $outputs:tt $(where [$($own_bounds:tt)*])?;
    ) => {
        impl_plan!(@inherent $generics $plan, $bounds [$(#[$doc])*] $own $inputs $outputs [$($($own_bounds)*)?]);
        impl_plan!(@run $generics $plan, $bounds execute $own $inputs -> $outputs $(where [$($own_bounds)*])?;);
    };
    (@run $generics:tt $plan:ty, $bounds:tt
        execute $own:tt ($($x:ident: $X:ty),+) -> $outputs:tt $(where [$($own_bounds:tt)*])?;
    ) => {
        impl_plan!(@execute $generics $plan, $bounds $own ($($x: $X => $x),+) $outputs [$($($own_bounds)*,)?]);
    };

    (@inherent [$($generics:tt)*] $plan:ty, [$($bounds:tt)*] [$($doc:tt)*] [$($own:tt)*]
        ($($x:ident: $X:ty),+) ($($y:ident: $Y:ty),+) [$($own_bounds:tt)*]
    ) => {
        impl<$($generics)*> $plan where $($bounds)* {
            $($doc)*
            ///
            /// # Errors
            /// Those of [`task`](Self::task), or if `scratch` cannot grow.
            #[inline]
            pub fn run<'a, $($own)*>(
                &self,
                $($x: $X,)+
                $($y: $Y,)+
                scratch: &mut $crate::runtime::scratch::Scratch,
            ) -> $crate::runtime::error::Result<()>
            where $($own_bounds)*
            {
                $crate::runtime::task::Task::run(self.task($($x,)+ $($y),+)?, scratch)
            }
        }
    };

    (@execute [$($generics:tt)*] $plan:ty, [$($bounds:tt)*] [$($own:tt)*]
        ($($x:ident: $X:ty => $argument:expr),+) ($($y:ident: $Y:ty),+) [$($own_bounds:tt)*]
    ) => {
        #[allow(unused_parens)]
        impl<'a, $($own)*, $($generics)*> $crate::runtime::plan::Execute<($($X),+), ($($Y),+)> for $plan
        where $($own_bounds)* $($bounds)*
        {
            fn task<'t>(
                &'t self,
                ($($x),+): ($($X),+),
                ($($y),+): ($($Y),+),
            ) -> $crate::runtime::error::Result<alloc::boxed::Box<dyn $crate::runtime::task::DynTask + 't>>
            where
                ($($X),+): 't,
                ($($Y),+): 't,
            {
                Self::task(self, $($argument,)+ $($y),+).map($crate::runtime::task::Task::boxed)
            }

            fn run(
                &self,
                ($($x),+): ($($X),+),
                ($($y),+): ($($Y),+),
                scratch: &mut $crate::runtime::scratch::Scratch,
            ) -> $crate::runtime::error::Result<()> {
                Self::run(self, $($argument,)+ $($y,)+ scratch)
            }

            #[cfg(feature = "rayon")]
            fn run_parallel(
                &self,
                ($($x),+): ($($X),+),
                ($($y),+): ($($Y),+),
                scratch: &mut $crate::runtime::scratch::Scratch,
            ) -> $crate::runtime::error::Result<()> {
                $crate::runtime::task::Task::run_parallel(Self::task(self, $($argument,)+ $($y),+)?, scratch)
            }
        }
    };
}
pub(crate) use impl_plan;
