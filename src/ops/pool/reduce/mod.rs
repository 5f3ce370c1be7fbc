//! Max, average and L2 pooling: the settings and the checks.

mod method;
#[cfg(feature = "fixed")]
pub mod parts;
mod pass;
pub mod settings;

use super::{geometry::Geometry, region};
use crate::{
    micro::pool::Kernel,
    runtime::{
        Isa, Result, Scratch, Task,
        error::refuse,
        job::{Grain, Job, Span},
        partition::Part,
        plan::impl_plan,
    },
    tensor::{Layout, Slot, View, ViewMut, Window, strided::Strided},
};
use method::Method;
use pass::Pass;
use settings::{PoolKind, Settings};

/// Max, average or L2 pooling.
///
/// Only real taps take part, and a window with none is an error. The divisor `D` is their number,
/// unless [`count_pad`](Self::count_pad) is set. Sums are in `f32`, and their error does not grow
/// with the window past that of about a hundred terms. ISAs, strides and shapes, including the batch size,
/// may round them differently.
/// A window whose sum overflows, or whose squares underflow, is recomputed in `f64`, so finite input
/// gives a finite and accurate result.
///
/// ```
/// use ukern::{Layout, Pool, PoolKind, View, ViewMut, Window};
///
/// let x = View::new(&[1.0, 5.0, 2.0, 0.0,
///                     3.0, 4.0, 7.0, 2.0], [1, 1, 2, 4])?;
/// let mut y = [0.0; 2];
/// Pool::new(PoolKind::Max, Layout::Nchw, Window::new([2, 2]).stride([2, 2]))
///     .run(x, ViewMut::new(&mut y, [1, 1, 1, 2])?)?;
/// assert_eq!(y, [5.0, 7.0]);
///
/// let mut mean = [0.0];
/// Pool::global(PoolKind::Average, Layout::Nchw).run(x, ViewMut::new(&mut mean, [1; 4])?)?;
/// assert_eq!(mean, [3.0]);
/// # Ok::<(), ukern::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Pool {
    kind: PoolKind,
    layout: Layout,
    /// Without one, the whole plane.
    window: Option<Window>,
    ceil: bool,
    count_pad: bool,
    isa: Option<Isa>,
}

impl Pool {
    /// Pools images in `layout` by `window`.
    pub const fn new(kind: PoolKind, layout: Layout, window: Window) -> Self {
        Self { window: Some(window), ..Self::global(kind, layout) }
    }

    /// Pools each plane to one value, so the output's height and width are 1.
    pub const fn global(kind: PoolKind, layout: Layout) -> Self {
        Self { kind, layout, window: None, ceil: false, count_pad: false, isa: None }
    }

    /// Sets whether the number of outputs rounds up. A last window that would start after the
    /// input is then dropped, as in PyTorch.
    pub const fn ceil(self, ceil: bool) -> Self {
        Self { ceil, ..self }
    }

    /// Sets whether the divisor counts taps in the padding, as PyTorch's does by default. It never
    /// counts those that [`ceil`](Self::ceil) puts past the padding.
    pub const fn count_pad(self, count_pad: bool) -> Self {
        Self { count_pad, ..self }
    }

    /// Runs on `isa` instead of [`Isa::best`].
    pub const fn isa(self, isa: Isa) -> Self {
        Self { isa: Some(isa), ..self }
    }

    /// Plans for inputs of `shape`.
    ///
    /// # Errors
    /// If the window does not fit the shape, or a size overflows.
    pub fn plan(&self, shape: [usize; 4]) -> Result<PoolPlan> {
        let isa = Isa::or_best(self.isa)?;
        let window = match (self.window, self.layout.to_nhwc(shape)) {
            (Some(window), _) => window,
            (None, [_, height @ (1..), width @ (1..), _]) => Window::new([height, width]),
            (None, _) => refuse!(Invalid, "x", "the planes of shape {shape:?} are empty"),
        };
        let geometry = Geometry::new(self.layout, window, self.ceil, shape)?;
        Ok(PoolPlan(Settings { kind: self.kind, count_pad: self.count_pad, isa, geometry }))
    }

    /// Plans for `x`, and runs once.
    ///
    /// # Errors
    /// Those of [`plan`](Self::plan) and [`PoolPlan::run`].
    pub fn run(&self, x: View<f32, 4>, y: ViewMut<impl Slot<f32>, 4>) -> Result<()> {
        self.plan(x.shape())?.run(x, y, &mut Scratch::new())
    }
}

/// A [`Pool`] for one input shape.
#[derive(Clone, Debug)]
pub struct PoolPlan(pub(crate) Settings);

impl_plan! {
    impl[] PoolPlan, |plan| {
        output_shape: [usize; 4] = plan.0.geometry.output_shape;
        isa = plan.0.isa;
        kernel = Kernel::best(plan.0.isa);
        /// It is under 2 MiB, however large the image.
        scratch_bytes = {
            let for_gaps = Method::for_gaps(plan.0.isa, &plan.0.geometry.axes);
            let methods = [plan.method(true), plan.method(false), for_gaps];
            methods.iter().map(|method| method.scratch_bytes).fold(0, usize::max)
        };
        /// Pools `x` into `y`.
        run[S: Slot<f32>](into x: View<'a, f32, 4>) -> (y: ViewMut<'a, S, 4>);
    }
}

impl PoolPlan {
    /// A run that can be shared out, by `[batch, output rows, channels]` in either layout.
    ///
    /// # Errors
    /// If a shape is not the plan's.
    pub fn task(&self, x: View<f32, 4>, y: ViewMut<impl Slot<f32>, 4>) -> Result<impl Task> {
        x.raw.check_shape("x", self.0.geometry.shape)?;
        y.raw.check_shape("y", self.0.geometry.output_shape)?;
        // SAFETY: the two are views of the plan's shapes, whose borrows the task keeps.
        Ok(unsafe { Part::whole(self.job(x.raw, y.slots())) })
    }

    fn method(&self, adjacent_channels: bool) -> Method {
        let Geometry { layout, axes, shape, .. } = &self.0.geometry;
        Method::new(self.0.isa, axes, layout.to_nhwc(*shape)[3], adjacent_channels)
    }

    fn job(&self, x: Strided<f32, 4>, y: Strided<f32, 4>) -> Pooling {
        let nhwc = self.0.geometry.layout.nhwc_axes();
        let (x, y) = (x.permute(nhwc), y.permute(nhwc));
        let pass = Pass::new(&self.0, x, y);
        let method = match x.shape[3] == 1 && x.strides[2] > 1 {
            true => Method::for_gaps(pass.isa, &pass.axes),
            false => self.method(pass.adjacent_channels),
        };
        Pooling { pass, method }
    }
}

#[derive(Clone, Copy)]
struct Pooling {
    pass: Pass,
    method: Method,
}

impl Job for Pooling {
    fn extent(&self) -> [usize; 3] {
        [0, 1, 3].map(|axis| self.pass.y.shape[axis])
    }

    fn scratch_bytes(&self) -> usize {
        self.method.scratch_bytes
    }

    fn duration(&self) -> f32 {
        let [rows, columns] = region::most_taps(&self.pass.axes);
        self.pass.isa.profile().time_bytes(self.pass.y.bytes() * (rows * columns + 2) as f32 / 2.0)
    }

    fn grain(&self) -> [Grain; 2] {
        Grain::rows_and_channels(self.pass.adjacent_channels)
    }

    unsafe fn run(&self, [images, rows, channels]: Span, memory: *mut u8) {
        // SAFETY: the part is of the caller's tensors, and the memory is the method's.
        unsafe { self.method.run(&self.pass.part(images, channels), &rows, memory) };
    }
}
