//! The plan that the staged layers share.

use super::{
    converter::Converter,
    grid::{self, Block},
};
use crate::{
    runtime::{
        KernelInfo, Result, Task,
        job::{Grain, Job, Span},
        partition::Part,
        plan::impl_plan,
    },
    tensor::{
        Slot, View, ViewMut,
        blocks::{block_grid, region_of},
        strided::Strided,
    },
};
use core::fmt::Debug;

/// An `f32` layer that has a [`Method`].
pub trait Layer {
    type Method: Method + Clone + Debug + Send + Sync;
}

/// How a layer computes a block. Every choice that affects rounding is made beforehand, so the
/// result does not depend on where blocks fall.
pub trait Method {
    fn kernel(&self) -> &'static KernelInfo;

    /// The most outputs in a block.
    fn block(&self) -> [usize; 4];

    fn scratch_bytes(&self) -> usize;

    /// About how many inputs an output reads.
    fn taps(&self) -> f32;

    /// Writes `block` of `y`.
    ///
    /// # Safety
    /// `x` and `y` are valid, have the planned shapes, and are apart unless the layer runs in place.
    /// `block` is within `y`, not empty, and within the size of a block. `memory` is scratch.
    unsafe fn compute(
        &self,
        x: Strided<i8, 4>,
        y: Strided<i8, 4>,
        block: &Block,
        converter: Converter,
        memory: *mut u8,
    );
}

/// A [`Fixed`](crate::Fixed) [`Pool`](crate::Pool), [`LocalResponseNorm`](crate::LocalResponseNorm)
/// or [`Softmax`](crate::Softmax), for one input shape.
#[derive(Clone, Debug)]
pub struct FixedPlan<L: Layer, const R: usize = 4> {
    pub(super) method: L::Method,
    pub(super) converter: Converter,
    /// The axes of `y`, at rank 4, that are a task's.
    pub(super) task_axes: [usize; 3],
    /// Of `x` and `y`.
    pub(super) shapes: [[usize; R]; 2],
}

impl_plan! {
    impl[L: Layer, const R: usize] FixedPlan<L, R>, |plan| {
        output_shape: [usize; R] = plan.shapes[1];
        isa = plan.converter.isa;
        /// It is the `f32` layer's.
        kernel = plan.method.kernel();
        /// It is under 6 MiB, however large the input. A local response normalization may take 8 bytes
        /// more for each tap of its window, clipped to the image.
        scratch_bytes = plan.method.scratch_bytes();
        /// Writes the result to `y`.
        run[S: Slot<i8>](into x: View<'a, i8, R>) -> (y: ViewMut<'a, S, R>);
    }
}

impl<L: Layer, const R: usize> FixedPlan<L, R> {
    /// A run that can be shared out, by the same axes as the `f32` layer's.
    ///
    /// # Errors
    /// If a shape is not the plan's.
    pub fn task(&self, x: View<i8, R>, y: ViewMut<impl Slot<i8>, R>) -> Result<impl Task> {
        // SAFETY: the task keeps the borrows, which also keep `y` apart.
        unsafe { self.task_raw(x.raw, y.slots()) }
    }

    /// # Safety
    /// For the task's lifetime `x` is readable and unchanged by others, and `y` is writable and its
    /// alone. They are apart unless the layer runs in place.
    pub(super) unsafe fn task_raw(
        &self,
        x: Strided<i8, R>,
        y: Strided<i8, R>,
    ) -> Result<Part<'_, Staged<'_>>> {
        x.check_shape("x", self.shapes[0])?;
        y.check_shape("y", self.shapes[1])?;
        let [x, y] = [x, y].map(Strided::pad_to_rank);
        // SAFETY: the caller's contract.
        Ok(unsafe {
            Part::whole(Staged {
                method: &self.method,
                converter: self.converter,
                task_axes: self.task_axes,
                x,
                y,
            })
        })
    }
}

#[derive(Clone, Copy)]
pub(super) struct Staged<'a> {
    method: &'a dyn Method,
    converter: Converter,
    task_axes: [usize; 3],
    x: Strided<i8, 4>,
    y: Strided<i8, 4>,
}

impl Job for Staged<'_> {
    fn extent(&self) -> [usize; 3] {
        self.task_axes.map(|axis| self.y.shape[axis])
    }

    fn scratch_bytes(&self) -> usize {
        self.method.scratch_bytes()
    }

    fn duration(&self) -> f32 {
        self.converter
            .isa
            .profile()
            .time_bytes(2.0 * self.x.bytes() + self.y.bytes() * (self.method.taps() + 4.0))
    }

    fn grain(&self) -> [Grain; 2] {
        let runs = Grain { step: grid::RUN, weight: 1.0 / 256.0 };
        [Grain::ANYWHERE, if self.task_axes[2] == 3 { runs } else { Grain::ANYWHERE }]
    }

    unsafe fn run(&self, span: Span, memory: *mut u8) {
        let mut region = region_of(self.y.shape);
        self.task_axes.into_iter().zip(span).for_each(|(axis, range)| region[axis] = range);
        for block in block_grid(&region, self.method.block()) {
            // SAFETY: the job's tensors and `memory` are valid, and `block` is within `span`.
            unsafe { self.method.compute(self.x, self.y, &block, self.converter, memory) };
        }
    }
}
