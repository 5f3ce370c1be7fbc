//! Moves images between NCHW and NHWC.

use crate::{
    copy::strided::copy,
    micro::transpose::Kernel,
    runtime::{
        Isa, Result, Scratch, Task,
        job::{Grain, Job, Span},
        partition::Part,
        plan::impl_plan,
    },
    tensor::{
        Element, Layout, Slot, View, ViewMut,
        element::{Size, with_bits},
        strided::{Strided, checked_len},
    },
};
use core::marker::PhantomData;

/// Copies images from one [`Layout`] to another, bit for bit, for any [`Element`].
///
/// If the layouts are the same, it is a plain copy between views of any strides.
///
/// ```
/// use ukern::{Layout, Transpose, View, ViewMut};
///
/// let (pixels, mut planes) = (*b"rgbRGB", [0; 6]);
/// Transpose::new(Layout::Nhwc, Layout::Nchw)
///     .run(View::new(&pixels, [1, 1, 2, 3])?, ViewMut::new(&mut planes, [1, 3, 1, 2])?)?;
/// assert_eq!(&planes, b"rRgGbB");
/// # Ok::<(), ukern::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Transpose<T = f32> {
    from: Layout,
    to: Layout,
    isa: Option<Isa>,
    element: PhantomData<T>,
}

impl<T: Element> Transpose<T> {
    /// Reads images in `from`, and writes them in `to`.
    pub const fn new(from: Layout, to: Layout) -> Self {
        Self { from, to, isa: None, element: PhantomData }
    }

    /// Runs on `isa` instead of [`Isa::best`].
    pub const fn isa(self, isa: Isa) -> Self {
        Self { isa: Some(isa), ..self }
    }

    /// Plans for inputs of `shape`.
    ///
    /// # Errors
    /// If its size overflows, or `T` is not an element of 1, 2 or 4 bytes.
    pub fn plan(&self, shape: [usize; 4]) -> Result<TransposePlan<T>> {
        checked_len("x", &shape)?;
        let Self { from, to, isa, element } = *self;
        Ok(TransposePlan {
            from,
            to,
            isa: Isa::or_best(isa)?,
            size: Size::of::<T>()?,
            shape,
            element,
        })
    }

    /// Plans for `x`, and runs once.
    ///
    /// # Errors
    /// Those of [`plan`](Self::plan) and [`TransposePlan::run`].
    pub fn run(&self, x: View<T, 4>, y: ViewMut<impl Slot<T>, 4>) -> Result<()> {
        self.plan(x.shape())?.run(x, y, &mut Scratch::new())
    }
}

/// A [`Transpose`] for one input shape.
#[derive(Clone, Debug)]
pub struct TransposePlan<T = f32> {
    from: Layout,
    to: Layout,
    isa: Isa,
    size: Size,
    shape: [usize; 4],
    element: PhantomData<T>,
}

impl_plan! {
    impl[T: Element] TransposePlan<T>, |plan| {
        output_shape: [usize; 4] = plan.to.arrange(plan.from.to_nhwc(plan.shape));
        isa = plan.isa;
        /// It assumes dense tensors of different layouts.
        kernel = with_bits!(plan.size, Bits => Kernel::<Bits>::best(plan.isa));
        /// It is 0.
        scratch_bytes = 0;
        /// Copies `x` into `y`.
        run[S: Slot<T>](into x: View<'a, T, 4>) -> (y: ViewMut<'a, S, 4>);
    }
}

impl<T: Element> TransposePlan<T> {
    /// A run that can be shared out, by `[batch, rows, channels]` in either layout.
    ///
    /// # Errors
    /// If a shape is not the plan's.
    pub fn task(&self, x: View<T, 4>, y: ViewMut<impl Slot<T>, 4>) -> Result<impl Task> {
        x.raw.check_shape("x", self.shape)?;
        y.raw.check_shape("y", self.output_shape())?;
        let (x, y) = (x.raw.permute(self.from.nhwc_axes()), y.raw.permute(self.to.nhwc_axes()));
        let job = Move { isa: self.isa, size: self.size, x: x.cast(), y: y.cast() };
        // SAFETY: the task keeps the views' borrows.
        Ok(unsafe { Part::whole(job) })
    }
}

/// The axes are in NHWC order, and strides count elements of `size`.
#[derive(Clone, Copy)]
struct Move {
    isa: Isa,
    size: Size,
    x: Strided<u8, 4>,
    y: Strided<u8, 4>,
}

impl Job for Move {
    fn extent(&self) -> [usize; 3] {
        [0, 1, 3].map(|axis| self.y.shape[axis])
    }

    fn scratch_bytes(&self) -> usize {
        0
    }

    fn duration(&self) -> f32 {
        self.isa.profile().time_bytes(2.0 * self.y.bytes() * self.size as usize as f32)
    }

    fn grain(&self) -> [Grain; 2] {
        Grain::rows_and_channels(true)
    }

    unsafe fn run(&self, [images, rows, channels]: Span, _: *mut u8) {
        let span = [images, rows, 0..self.y.shape[2], channels];
        with_bits!(self.size, Bits => {
            let [x, y] = [self.x, self.y].map(|tensor| tensor.cast::<Bits>().part(&span));
            // SAFETY: these are the same part of the two views.
            unsafe { copy(self.isa, x, y) }
        });
    }
}
