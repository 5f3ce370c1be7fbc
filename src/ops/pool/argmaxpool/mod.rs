//! The argmaxpool operator: its settings, its checks, and the choice of kernels.

mod by_channels;
mod by_pixels;
pub mod job;

use super::{
    geometry::Geometry,
    transposed::{Transposed, copy_image},
};
use crate::{
    micro::{argmaxpool, argmaxpool_strided},
    runtime::{
        Isa, Result, Scratch, Task,
        error::refuse,
        job::{Grain, Job, Span},
        partition::Part,
        plan::impl_plan,
        scratch_layout::{Buffer, ScratchLayout},
    },
    tensor::{Layout, Slot, View, ViewMut, Window, strided::Strided},
};
use by_channels::TapTables;
use core::ptr::null_mut;
use job::{IndexKind, Pooling};

/// The maximum of each window, and where it was.
///
/// Padding never wins, and a window with nothing else is an error. Of equal taps the first in row
/// order wins. NaN beats everything and the last NaN gives the index, as in PyTorch. The result is
/// the same on every ISA. Every index must fit `u32`.
///
/// ```
/// use ukern::{Argmaxpool, Layout, View, ViewMut, Window};
///
/// let x = [1.0, 5.0, 2.0, 0.0,
///          3.0, 4.0, 7.0, 7.0];
/// let (mut y, mut index) = ([0.0; 2], [0; 2]);
/// Argmaxpool::new(Layout::Nchw, Window::new([2, 2]).stride([2, 2])).run(
///     View::new(&x, [1, 1, 2, 4])?,
///     ViewMut::new(&mut y, [1, 1, 1, 2])?,
///     ViewMut::new(&mut index, [1, 1, 1, 2])?,
/// )?;
/// assert_eq!((y, index), ([5.0, 7.0], [1, 6]));
/// # Ok::<(), ukern::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Argmaxpool {
    layout: Layout,
    window: Window,
    ceil: bool,
    index: IndexKind,
    isa: Option<Isa>,
}

impl Argmaxpool {
    /// Pools images in `layout` by `window`.
    pub const fn new(layout: Layout, window: Window) -> Self {
        Self { layout, window, ceil: false, index: IndexKind::Plane, isa: None }
    }

    /// Sets whether the number of outputs rounds up. A last window that would start after the
    /// input is then dropped, as in PyTorch.
    pub const fn ceil(self, ceil: bool) -> Self {
        Self { ceil, ..self }
    }

    /// Sets the form of the index.
    pub const fn index(self, index: IndexKind) -> Self {
        Self { index, ..self }
    }

    /// Runs on `isa` instead of [`Isa::best`].
    pub const fn isa(self, isa: Isa) -> Self {
        Self { isa: Some(isa), ..self }
    }

    /// Plans for inputs of `shape`.
    ///
    /// # Errors
    /// If the window does not fit the shape, or a size overflows.
    pub fn plan(&self, shape: [usize; 4]) -> Result<ArgmaxpoolPlan> {
        let isa = Isa::or_best(self.isa)?;
        let geometry = Geometry::new(self.layout, self.window, self.ceil, shape)?;
        let (argument, [down, across]) = match self.index {
            IndexKind::Plane => ("x", geometry.axes.map(|axis| axis.size)),
            IndexKind::Tap => ("kernel", geometry.axes.map(|axis| axis.kernel)),
        };
        if down as u128 * across as u128 > 1 << 32 {
            refuse!(TooLarge, argument, "a u32 index cannot number {down}×{across} positions");
        }
        Ok(ArgmaxpoolPlan { geometry, index: self.index, isa })
    }

    /// Plans for `x`, and runs once.
    ///
    /// # Errors
    /// Those of [`plan`](Self::plan) and [`ArgmaxpoolPlan::run`].
    pub fn run(
        &self,
        x: View<f32, 4>,
        y: ViewMut<impl Slot<f32>, 4>,
        index: ViewMut<impl Slot<u32>, 4>,
    ) -> Result<()> {
        self.plan(x.shape())?.run(x, y, index, &mut Scratch::new())
    }
}

/// An [`Argmaxpool`] for one input shape.
#[derive(Clone, Debug)]
pub struct ArgmaxpoolPlan {
    geometry: Geometry,
    index: IndexKind,
    isa: Isa,
}

impl_plan! {
    impl[] ArgmaxpoolPlan, |plan| {
        /// It is that of `index` too.
        output_shape: [usize; 4] = plan.geometry.output_shape;
        isa = plan.isa;
        /// It assumes dense tensors.
        kernel = {
            let job = plan.dense_job();
            match job.transposed.is_some() || by_channels::suits(&job) {
                true => argmaxpool::for_taps(plan.isa, job.real_taps()),
                false => argmaxpool_strided::Kernel::best(plan.isa),
            }
        };
        /// It is under 2 MiB, however large the image.
        scratch_bytes = Pooling { transposed: plan.transposed(), ..plan.dense_job() }.scratch_bytes();
        /// Writes the maxima of `x` to `y`, and where they were to `index`.
        run[S: Slot<f32>, T: Slot<u32>](into x: View<'a, f32, 4>)
            -> (y: ViewMut<'a, S, 4>, index: ViewMut<'a, T, 4>);
    }
}

impl ArgmaxpoolPlan {
    /// A run that can be shared out, by `[batch, output rows, channels]` in either layout.
    ///
    /// # Errors
    /// If a shape is not the plan's.
    pub fn task(
        &self,
        x: View<f32, 4>,
        y: ViewMut<impl Slot<f32>, 4>,
        index: ViewMut<impl Slot<u32>, 4>,
    ) -> Result<impl Task> {
        x.raw.check_shape("x", self.geometry.shape)?;
        y.raw.check_shape("y", self.geometry.output_shape)?;
        index.raw.check_shape("index", self.geometry.output_shape)?;
        // SAFETY: the three are views of the plan's shapes, whose borrows the task keeps.
        Ok(unsafe { Part::whole(self.job(x.raw, y.slots(), index.slots())) })
    }

    fn job(&self, x: Strided<f32, 4>, y: Strided<f32, 4>, index: Strided<u32, 4>) -> Pooling {
        let nhwc = self.geometry.layout.nhwc_axes();
        let (x, y, index) = (x.permute(nhwc), y.permute(nhwc), index.permute(nhwc));
        let (isa, axes, kind) = (self.isa, self.geometry.axes, self.index);
        let mut job = Pooling { isa, axes, kind, x, y, index, transposed: None };
        if !job.has_adjacent_channels() {
            job.transposed = self.transposed();
        }
        job
    }

    fn transposed(&self) -> Option<Transposed> {
        let Geometry { layout, axes, shape, .. } = &self.geometry;
        Transposed::new(self.isa, axes, layout.to_nhwc(*shape)[3])
    }

    /// A job to ask questions of, and never to run.
    fn dense_job(&self) -> Pooling {
        let [x, y] = [self.geometry.shape, self.geometry.output_shape]
            .map(|shape| Strided::dense(null_mut(), shape));
        self.job(x, y, y.cast())
    }
}

struct Buffers {
    tables: TapTables,
    transposed: Option<(Buffer, [Buffer; 2])>,
    scratch_bytes: usize,
}

impl Buffers {
    #[inline]
    fn new(job: &Pooling) -> Self {
        let mut layout = ScratchLayout::default();
        let transposed = job.transposed.map(|step| step.add_buffers(&mut layout));
        let tables = TapTables::new(&mut layout, job.real_taps());
        Self { tables, transposed, scratch_bytes: layout.bytes() }
    }
}

impl Job for Pooling {
    fn extent(&self) -> [usize; 3] {
        [0, 1, 3].map(|axis| self.y.shape[axis])
    }

    fn scratch_bytes(&self) -> usize {
        Buffers::new(self).scratch_bytes
    }

    fn duration(&self) -> f32 {
        self.isa.profile().time_bytes(self.y.bytes() * (self.real_taps() + 2) as f32)
    }

    fn grain(&self) -> [Grain; 2] {
        Grain::rows_and_channels(self.has_adjacent_channels())
    }

    unsafe fn run(&self, [images, rows, channels]: Span, memory: *mut u8) {
        let (x, y, index) = (
            self.x.narrow(0, images.clone()),
            self.y.narrow(0, images.clone()),
            self.index.narrow(0, images),
        );
        let (x, y, index) = (
            x.narrow(3, channels.clone()),
            y.narrow(3, channels.clone()),
            index.narrow(3, channels),
        );
        let part = Self { x, y, index, ..*self };
        let Buffers { tables, transposed, .. } = Buffers::new(self);
        // SAFETY: `part` is of the job's tensors, and `memory` holds the job's buffers.
        unsafe {
            match self.transposed.zip(transposed) {
                Some((step, buffers)) => {
                    let copy = |from, to| copy_image(self.isa, from, to);
                    let pool = |x, [y, index]: [Strided<f32, 4>; 2]| {
                        by_channels::run(
                            &Self { x, y, index: index.cast(), ..part },
                            &rows,
                            &tables,
                            memory,
                        )
                    };
                    step.run(
                        copy,
                        &self.axes[0],
                        &rows,
                        (x, [y, index.cast()]),
                        (buffers, memory),
                        pool,
                    );
                }
                None if by_channels::suits(&part) => {
                    by_channels::run(&part, &rows, &tables, memory)
                }
                None => by_pixels::run(&part, &rows),
            }
        }
    }
}
