//! The im2col operator: its settings and its checks.

mod by_boxes;
mod by_lines;
mod by_taps;
mod patches;
mod sink;

use crate::{
    micro::im2col,
    runtime::{
        Isa, Result, Scratch, Task,
        job::{self, Span},
        partition::Part,
        plan::impl_plan,
    },
    tensor::{
        Element, Layout, Slot, View, ViewMut, Window,
        element::{Size, with_bits},
        strided::Strided,
    },
};
use patches::{Job, Patches};

/// Copies each window of an image out, so that a convolution becomes a matrix product.
///
/// | layout | output | as in |
/// |---|---|---|
/// | NHWC | `[N, OH·OW, KH·KW·C]` | Eigen's `extract_image_patches` |
/// | NCHW | `[N, C·KH·KW, OH·OW]` | PyTorch's `unfold` |
///
/// Elements are moved bit for bit, so the result is the same on every ISA. An output too large for
/// the caches is written past them.
///
/// ```
/// use ukern::{Im2col, Layout, Padding, View, ViewMut, Window};
///
/// let mut y = [0_u8; 6];
/// Im2col::new(Layout::Nhwc, Window::new([1, 2]).padding(Padding::Same))
///     .pad_value(9)
///     .run(View::new(&[1_u8, 2, 3], [1, 1, 3, 1])?, ViewMut::new(&mut y, [1, 3, 2])?)?;
/// assert_eq!(y, [1, 2, 2, 3, 3, 9]);
/// # Ok::<(), ukern::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Im2col<T> {
    layout: Layout,
    window: Window,
    inflate: [usize; 2],
    pad_value: T,
    isa: Option<Isa>,
}

impl<T: Element> Im2col<T> {
    /// Copies the `window`s of images in `layout`.
    pub fn new(layout: Layout, window: Window) -> Self {
        Self { layout, window, inflate: [1, 1], pad_value: T::zeroed(), isa: None }
    }

    /// Spreads the input's pixels this far apart first, with the padding value between. A size `n`
    /// becomes `(n − 1)·inflate + 1`, which is what the window and its padding then see.
    pub const fn inflate(self, inflate: [usize; 2]) -> Self {
        Self { inflate, ..self }
    }

    /// Sets the value of the padding, which is zero by default.
    pub const fn pad_value(self, pad_value: T) -> Self {
        Self { pad_value, ..self }
    }

    /// Runs on `isa` instead of [`Isa::best`].
    pub const fn isa(self, isa: Isa) -> Self {
        Self { isa: Some(isa), ..self }
    }

    /// Plans for inputs of `shape`.
    ///
    /// # Errors
    /// If the window does not fit the shape, an inflation is 0, or a size overflows.
    pub fn plan(&self, shape: [usize; 4]) -> Result<Im2colPlan<T>> {
        let Self { layout, window, inflate, pad_value, isa } = *self;
        let patches =
            Patches::new(Isa::or_best(isa)?, Size::of::<T>()?, layout, window, inflate, shape)?;
        Ok(Im2colPlan { patches, pad_value })
    }

    /// Plans for `x`, and runs once.
    ///
    /// # Errors
    /// Those of [`plan`](Self::plan) and [`Im2colPlan::run`].
    pub fn run(&self, x: View<T, 4>, y: ViewMut<impl Slot<T>, 3>) -> Result<()> {
        self.plan(x.shape())?.run(x, y, &mut Scratch::new())
    }
}

/// An [`Im2col`] for one input shape.
#[derive(Clone, Debug)]
pub struct Im2colPlan<T> {
    patches: Patches,
    pad_value: T,
}

impl_plan! {
    impl[T: Element] Im2colPlan<T>, |plan| {
        output_shape: [usize; 3] = plan.patches.output_shape;
        isa = plan.patches.isa;
        /// It assumes dense tensors.
        kernel = with_bits!(plan.patches.size, Bits => im2col::Kernel::<Bits>::best(plan.patches.isa));
        /// It is under 33 KiB, however large the image.
        scratch_bytes = plan.patches.scratch_bytes();
        /// Writes the windows of `x` to `y`.
        run[S: Slot<T>](into x: View<'a, T, 4>) -> (y: ViewMut<'a, S, 3>);
    }
}

impl<T: Element> Im2colPlan<T> {
    /// The number of windows down and across: `[OH, OW]`.
    pub fn windows(&self) -> [usize; 2] {
        self.patches.axes.map(|axis| axis.outputs)
    }

    /// A run that can be shared out: in NHWC by `[batch, output rows, 1]`, and in NCHW by
    /// `[batch, 1, channels]`.
    ///
    /// # Errors
    /// If a shape is not the plan's.
    pub fn task(&self, x: View<T, 4>, y: ViewMut<impl Slot<T>, 3>) -> Result<impl Task> {
        let plan = &self.patches;
        x.raw.check_shape("x", plan.shape)?;
        y.raw.check_shape("y", plan.output_shape)?;
        let (x, pad) =
            (x.raw.permute(plan.layout.nhwc_axes()).cast(), bytemuck::bytes_of(&self.pad_value));
        // SAFETY: both are views of the plan's shapes and element, whose borrows the task keeps.
        Ok(unsafe { Part::whole(Untyped { plan, x, y: y.raw.cast(), pad }) })
    }
}

/// One run, with `x`'s axes in NHWC order. The elements, and `pad`, have the plan's size.
#[derive(Clone, Copy)]
struct Untyped<'a> {
    plan: &'a Patches,
    x: Strided<u8, 4>,
    y: Strided<u8, 3>,
    pad: &'a [u8],
}

impl job::Job for Untyped<'_> {
    fn extent(&self) -> [usize; 3] {
        let ([batch, _, _, channels], has_work) = (self.x.shape, usize::from(!self.y.is_empty()));
        match self.plan.layout {
            Layout::Nhwc => [batch, self.plan.axes[0].outputs, has_work],
            Layout::Nchw => [batch, has_work, channels],
        }
    }

    fn scratch_bytes(&self) -> usize {
        self.plan.scratch_bytes()
    }

    fn duration(&self) -> f32 {
        self.plan.isa.profile().time_bytes(self.y.bytes() * f32::from(self.plan.size as u8))
    }

    unsafe fn run(&self, [images, mut rows, channels]: Span, stage: *mut u8) {
        let plan = self.plan;
        with_bits!(plan.size, Bits => {
            let mut x = self.x.cast::<Bits>().narrow(0, images.clone());
            let mut y = self.y.cast().narrow(0, images);
            if plan.layout == Layout::Nchw {
                let taps = plan.axes[0].kernel * plan.axes[1].kernel;
                y = y.narrow(1, channels.start * taps..channels.end * taps);
                (x, rows) = (x.narrow(3, channels), 0..plan.axes[0].outputs);
            }
            let job = Job { plan, x, y, rows, pad: bytemuck::pod_read_unaligned(self.pad) };
            // SAFETY: the job is a part of the caller's tensors, and runs in a way that suits it.
            unsafe {
                match by_boxes::Block::new(&job) {
                    Some(block) => by_boxes::run(&job, block),
                    _ if by_lines::suits(&job) => by_lines::run(&job, stage),
                    _ => by_taps::run(&job),
                }
            }
        });
    }
}
