//! The inverse of argmaxpool.

use crate::{
    copy::fill::fill,
    micro::{max_index, unpool},
    runtime::{
        Isa, Result, Scratch, Task,
        error::refuse,
        job::{Grain, Job, Span},
        partition::Part,
        plan::impl_plan,
    },
    tensor::{
        Layout, Slot, View, ViewMut,
        blocks::{blocks, range_blocks},
        loops::{Loop, coalesce, for_each_offset},
        strided::{Strided, checked_len},
    },
};
use core::{array, ops::Range};

/// Writes each value at its index in a plane of zeros.
///
/// An index is `h·W + w`, as [`Argmaxpool`](crate::Argmaxpool) gives by default. Of duplicates the
/// last in row order wins. An index outside the plane is an error, found before any write.
///
/// ```
/// use ukern::{Layout, Unpool, View, ViewMut};
///
/// let mut y = [9.0; 4];
/// Unpool::new(Layout::Nchw, [2, 2]).run(
///     View::new(&[5.0, 7.0], [1, 1, 1, 2])?,
///     View::new(&[3, 0], [1, 1, 1, 2])?,
///     ViewMut::new(&mut y, [1, 1, 2, 2])?,
/// )?;
/// assert_eq!(y, [7.0, 0.0, 0.0, 5.0]);
/// # Ok::<(), ukern::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Unpool {
    layout: Layout,
    size: [usize; 2],
    isa: Option<Isa>,
}

impl Unpool {
    /// Unpools images in `layout` to planes of `[height, width]`.
    pub const fn new(layout: Layout, size: [usize; 2]) -> Self {
        Self { layout, size, isa: None }
    }

    /// Runs on `isa` instead of [`Isa::best`].
    pub const fn isa(self, isa: Isa) -> Self {
        Self { isa: Some(isa), ..self }
    }

    /// Plans for inputs of `shape`.
    ///
    /// # Errors
    /// If a size overflows.
    pub fn plan(&self, shape: [usize; 4]) -> Result<UnpoolPlan> {
        let isa = Isa::or_best(self.isa)?;
        checked_len("x", &shape)?;
        let [batch, _, _, channels] = self.layout.to_nhwc(shape);
        let output_shape = self.layout.arrange([batch, self.size[0], self.size[1], channels]);
        checked_len("size", &output_shape)?;
        Ok(UnpoolPlan { layout: self.layout, isa, shape, output_shape })
    }

    /// Plans for `x`, and runs once.
    ///
    /// # Errors
    /// Those of [`plan`](Self::plan) and [`UnpoolPlan::run`].
    pub fn run(
        &self,
        x: View<f32, 4>,
        index: View<u32, 4>,
        y: ViewMut<impl Slot<f32>, 4>,
    ) -> Result<()> {
        self.plan(x.shape())?.run(x, index, y, &mut Scratch::new())
    }
}

/// An [`Unpool`] for one input shape.
#[derive(Clone, Debug)]
pub struct UnpoolPlan {
    layout: Layout,
    isa: Isa,
    shape: [usize; 4],
    output_shape: [usize; 4],
}

impl_plan! {
    impl[] UnpoolPlan, |plan| {
        output_shape: [usize; 4] = plan.output_shape;
        isa = plan.isa;
        /// It assumes that each index lies in its own window, as after a pooling by windows that abut.
        kernel = unpool::Kernel::best(plan.isa);
        /// It is 0.
        scratch_bytes = 0;
        /// Writes `x` into `y` at `index`, and zero elsewhere.
        run[S: Slot<f32>](x: View<'a, f32, 4>, index: View<'a, u32, 4>) -> (y: ViewMut<'a, S, 4>);
    }
}

impl UnpoolPlan {
    /// A run that can be shared out, by `[batch, 1, channels]` in either layout.
    ///
    /// # Errors
    /// If a shape is not the plan's, or an index is outside the plane.
    pub fn task(
        &self,
        x: View<f32, 4>,
        index: View<u32, 4>,
        y: ViewMut<impl Slot<f32>, 4>,
    ) -> Result<impl Task> {
        x.raw.check_shape("x", self.shape)?;
        index.raw.check_shape("index", self.shape)?;
        y.raw.check_shape("y", self.output_shape)?;
        let [_, height, width, _] = self.layout.to_nhwc(self.output_shape);
        // SAFETY: `index` is a view.
        let max = unsafe { find_max_index(self.isa, index.raw) };
        if let Some(outside) = max.filter(|&max| max as usize >= height * width) {
            refuse!(Invalid, "index", "{outside} is outside a plane of {height}×{width}");
        }
        let tensors = [x.raw.cast(), index.raw, y.raw.cast()];
        let [x, index, y] = tensors.map(|tensor| tensor.permute(self.layout.nhwc_axes()));
        // SAFETY: the three are views, whose borrows the task keeps.
        Ok(unsafe { Part::whole(Unpooling { isa: self.isa, layout: self.layout, x, index, y }) })
    }
}

/// One run, with the axes in NHWC order, and every index in the plane.
#[derive(Clone, Copy)]
struct Unpooling {
    isa: Isa,
    layout: Layout,
    x: Strided<u32, 4>,
    index: Strided<u32, 4>,
    y: Strided<u32, 4>,
}

impl Job for Unpooling {
    fn extent(&self) -> [usize; 3] {
        [self.y.shape[0], usize::from(!self.y.is_empty()), self.y.shape[3]]
    }

    fn scratch_bytes(&self) -> usize {
        0
    }

    fn duration(&self) -> f32 {
        self.isa.profile().time_bytes(self.y.bytes() + 8.0 * self.x.bytes())
    }

    /// Threads would contend for a cache line that they shared.
    fn grain(&self) -> [Grain; 2] {
        [
            Grain::ANYWHERE,
            Grain { step: if self.layout == Layout::Nhwc { 16 } else { 1 }, weight: 1.0 },
        ]
    }

    /// An image, or in NCHW a few planes, are zeroed and then written while they are in the cache.
    unsafe fn run(&self, [images, _, channels]: Span, _: *mut u8) {
        let together = match self.layout {
            Layout::Nhwc => channels.len(),
            Layout::Nchw => (get_block_len(self.isa) / (self.y.shape[1] * self.y.shape[2])).max(1),
        };
        let mut has_windows = !self.x.is_empty() && self.isa.lanes() > 1;
        for image in images {
            for block in range_blocks(channels.clone(), together) {
                let [x, index, y] = [self.x, self.index, self.y]
                    .map(|tensor| tensor.narrow(0, image..image + 1).narrow(3, block.clone()));
                // SAFETY: these are parts of the caller's tensors, and each index is in the plane.
                unsafe {
                    has_windows = has_windows && by_windows(self.isa, x, index, y);
                    if !has_windows {
                        fill(self.isa, 0, y);
                        scatter(x, index, y);
                    }
                }
            }
        }
    }
}

/// The elements of `y` that are written together.
fn get_block_len(isa: Isa) -> usize {
    isa.profile().l1_block_bytes() / size_of::<f32>()
}

/// Writes `y` if each index lies in its own window of a grid, and else soon gives up.
///
/// # Safety
/// As for [`scatter`], and `x` is not empty.
unsafe fn by_windows(
    isa: Isa,
    x: Strided<u32, 4>,
    index: Strided<u32, 4>,
    y: Strided<u32, 4>,
) -> bool {
    let ([_, rows, columns, depth], [_, height, width, _]) = (x.shape, y.shape);
    let window = [height / rows, width / columns];
    if window.contains(&0) || u32::try_from(height * width * depth).is_err() {
        return false;
    }
    let is_adjacent = [x, index, y].iter().all(|tensor| tensor.strides[3] == 1);
    let (planes, channels) = if is_adjacent { (1, depth) } else { (depth, 1) };
    let write = |lines: Range<usize>| {
        let [input_strides, index_strides, output_strides] =
            [x, index, y].map(|tensor| [3, 1, 2].map(|axis| tensor.strides[axis]));
        let (first_row, mut all_found) = (lines.start * window[0], false);
        let args = unpool::Args {
            shape: [planes, lines.len(), columns],
            channels,
            window,
            input: x.at([0, lines.start, 0, 0]).cast(),
            input_strides,
            index: index.at([0, lines.start, 0, 0]),
            index_strides,
            output: y.at([0, first_row, 0, 0]).cast(),
            output_strides,
            first_index: (first_row * width) as u32,
            index_row_step: width as u32,
            all_found: &raw mut all_found,
        };
        if channels >= 4 || columns == 1 || args.count_pixels_per_vector(isa.lanes()) > 0 {
            // SAFETY: `lines` and their windows are within the three tensors.
            unsafe { unpool::Kernel::best(isa).call(&args) };
        }
        all_found
    };
    let fits = blocks(rows, (get_block_len(isa) / (width * depth)).max(1)).all(write);
    let [bottom, right] = [rows * window[0], columns * window[1]];
    if fits {
        // SAFETY: these are the parts of `y` that no window holds.
        unsafe {
            fill(isa, 0, y.narrow(1, bottom..height));
            fill(isa, 0, y.narrow(2, right..width));
        }
    }
    fits
}

/// # Safety
/// `tensor` is readable.
unsafe fn find_max_index(isa: Isa, tensor: Strided<u32, 4>) -> Option<u32> {
    if tensor.is_empty() {
        return None;
    }
    // An axis that repeats one element may be far too long to walk.
    let shape: [_; 4] =
        array::from_fn(|i| if tensor.strides[i] == 0 { 1 } else { tensor.shape[i] });
    let mut nest = [Loop::UNIT; 5];
    coalesce(&mut nest, &shape, [&tensor.strides]);
    if nest[0].strides != [1] {
        nest.rotate_right(1);
    }
    let (mut max, [columns, rows, ..]) = (0, nest);
    for_each_offset(&nest[2..], |[offset]| {
        let args = max_index::Args {
            rows: rows.len,
            columns: columns.len,
            input: tensor.start.wrapping_add(offset),
            input_stride: rows.strides[0],
            max: &raw mut max,
        };
        // SAFETY: the rows are elements of `tensor`, and `max` is initialised.
        unsafe { max_index::Kernel::best(isa).call(&args) };
    });
    Some(max)
}

/// # Safety
/// The three are one image in NHWC order. `x` and `index` are readable and of one shape, `y` is
/// writable, and every index lies in its plane.
unsafe fn scatter(x: Strided<u32, 4>, index: Strided<u32, 4>, y: Strided<u32, 4>) {
    if x.is_empty() {
        return;
    }
    let ([_, height, width, _], [_, row_stride, pixel_stride, _]) = (y.shape, y.strides);
    // SAFETY: both closures give the offset of a position in `y`'s plane.
    unsafe {
        if height == 1 || row_stride == width * pixel_stride {
            scatter_by(x, index, y, |at| at * pixel_stride);
        } else {
            // This is exact for 32 bits, and far quicker than a division.
            let inverse = u128::from(u64::MAX / width as u64) + 1;
            scatter_by(x, index, y, |at| {
                let row = ((at as u128 * inverse) >> 64) as usize;
                row * row_stride + (at - row * width) * pixel_stride
            });
        }
    }
}

/// # Safety
/// As for [`scatter`], and `offset` maps an index to its pixel of `y`.
#[inline]
unsafe fn scatter_by(
    x: Strided<u32, 4>,
    index: Strided<u32, 4>,
    y: Strided<u32, 4>,
    offset: impl Fn(usize) -> usize,
) {
    let [_, rows, columns, channels] = x.shape;
    let put = |position: [usize; 4]| {
        // SAFETY: the position is within `x` and `index`, and what they hold is within `y`.
        unsafe {
            let at = offset(index.at(position).read() as usize) + position[3] * y.strides[3];
            y.start.add(at).write(x.at(position).read());
        }
    };
    if channels > 1 && y.strides[3] < y.strides[2] {
        for row in 0..rows {
            (0..columns).for_each(|column| (0..channels).for_each(|c| put([0, row, column, c])));
        }
    } else {
        for c in 0..channels {
            (0..rows).for_each(|row| (0..columns).for_each(|column| put([0, row, column, c])));
        }
    }
}
