//! The 3×3 box filter.

use super::plane::{BAND, Plane};
use crate::{
    copy::strided::copy,
    kernels::image::box3x3::Border,
    micro::box3x3::{Args, Kernel},
    ops::elementwise::{Input, Rounding},
    runtime::{
        Isa, Result, Scratch, Task,
        job::{Job, Span},
        partition::Part,
        plan::impl_plan,
        scratch_layout::{Buffer, ScratchLayout},
    },
    tensor::{
        Slot, ViewMut,
        blocks::{blocks, range_blocks},
        strided::{Strided, checked_len},
    },
};
use core::ops::Range;

/// The most columns of output that are staged at once.
const STRIP_COLUMNS: usize = 8 << 10;
/// A strip with its halo.
const STAGE_COLUMNS: usize = STRIP_COLUMNS + 2;

/// Replaces each pixel of an `[H, W]` image of `u8` by the mean of the 3×3 pixels around it.
///
/// The sum is exact, and every ISA gives the same bytes. The border lies around the view: a crop
/// does not see the pixels beside it. `x` is a view or [`InPlace`](crate::InPlace).
///
/// ```
/// use ukern::{Border, Box3x3, View, ViewMut};
///
/// let (x, mut y) = (View::new(&[0, 0, 100], [1, 3])?, [0; 3]);
/// Box3x3::new(Border::Replicate).run(x, ViewMut::new(&mut y, [1, 3])?)?;
/// assert_eq!(y, [0, 33, 67]);
/// # Ok::<(), ukern::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Box3x3 {
    border: Border,
    rounding: Rounding,
    isa: Option<Isa>,
}

impl Box3x3 {
    /// A filter that sees `border` past the edges, and rounds to the nearest integer as OpenCV does.
    pub const fn new(border: Border) -> Self {
        Self { border, rounding: Rounding::HalfUp, isa: None }
    }

    /// Sets how the mean is rounded. It is never a half, so only [`Rounding::TowardZero`] differs.
    pub const fn rounding(self, rounding: Rounding) -> Self {
        Self { rounding, ..self }
    }

    /// Runs on `isa` instead of [`Isa::best`].
    pub const fn isa(self, isa: Isa) -> Self {
        Self { isa: Some(isa), ..self }
    }

    /// Plans for images of `shape`.
    ///
    /// # Errors
    /// If the size overflows.
    #[inline]
    pub fn plan(&self, shape: [usize; 2]) -> Result<Box3x3Plan> {
        let (isa, nearest) = (Isa::or_best(self.isa)?, self.rounding != Rounding::TowardZero);
        checked_len("x", &shape)?;
        Ok(Box3x3Plan { isa, shape, border: self.border, nearest })
    }

    /// Plans for `x`, and runs once.
    ///
    /// # Errors
    /// If `y` has another shape, or scratch memory cannot be allocated.
    #[inline]
    pub fn run<S: Slot<u8>>(&self, x: impl Input<S, Number = u8>, y: ViewMut<S, 2>) -> Result<()> {
        self.plan(x.elements(y.raw.cast())?.shape)?.run(x, y, &mut Scratch::new())
    }
}

/// A [`Box3x3`] for one shape.
#[derive(Clone, Debug)]
pub struct Box3x3Plan {
    isa: Isa,
    shape: [usize; 2],
    border: Border,
    nearest: bool,
}

impl_plan! {
    impl[] Box3x3Plan, |plan| {
        output_shape: [usize; 2] = plan.shape;
        isa = plan.isa;
        kernel = Kernel::best(plan.isa);
        /// It is under 1.1 MiB. An image of over 8,192 columns adds one byte for each row, since a run in
        /// place must keep a column that it overwrites.
        scratch_bytes = Buffers::new(plan.shape, true).scratch_bytes;
        /// Filters `x`, a view or [`InPlace`](crate::ops::elementwise::InPlace), into `y`.
        run[I: Input<S, Number = u8>, S: Slot<u8>](x: I) -> (y: ViewMut<'a, S, 2>);
    }
}

impl Box3x3Plan {
    /// A run that can be shared out, by `[1, rows, 1]`. In place it is `[1, 1, 1]`, since each part
    /// would overwrite rows that another reads.
    ///
    /// # Errors
    /// If a shape is not the plan's.
    #[inline]
    pub fn task<S: Slot<u8>>(
        &self,
        x: impl Input<S, Number = u8>,
        y: ViewMut<S, 2>,
    ) -> Result<impl Task> {
        let y = y.slots::<u8>();
        let Strided { start, shape, strides } = x.elements(y)?;
        let x = Plane::new(start, shape, strides);
        x.check_shape("x", self.shape)?;
        y.check_shape("y", self.shape)?;
        // SAFETY: the task keeps the views' borrows, so `x` is apart from `y` unless it is `InPlace`.
        Ok(unsafe { Part::whole(Filtering { plan: self, x, y }) })
    }
}

struct Buffers {
    /// A row of a constant border. It is at the start of the memory.
    constant_row: Buffer,
    /// A band with its halo.
    inputs: Buffer,
    outputs: Buffer,
    /// In place, the last column of the previous strip.
    saved_column: Buffer,
    scratch_bytes: usize,
}

impl Buffers {
    #[inline]
    fn new([height, width]: [usize; 2], is_in_place: bool) -> Self {
        let (mut layout, rows) = (ScratchLayout::default(), height.min(BAND));
        let columns = if height == 0 { 0 } else { width.min(STAGE_COLUMNS) };
        Self {
            constant_row: layout.add::<u8>(columns),
            inputs: layout.add::<u8>((rows + 2) * columns),
            outputs: layout.add::<u8>(rows * columns),
            saved_column: layout.add::<u8>(if is_in_place && width > STRIP_COLUMNS {
                height
            } else {
                0
            }),
            scratch_bytes: layout.bytes(),
        }
    }
}

#[derive(Clone, Copy)]
struct Filtering<'a> {
    plan: &'a Box3x3Plan,
    x: Plane<u8>,
    y: Plane<u8>,
}

impl Filtering<'_> {
    #[inline]
    fn is_in_place(&self) -> bool {
        self.x.start == self.y.start
    }

    #[inline]
    fn is_direct(&self) -> bool {
        self.x.has_rows() && self.y.has_rows() && !self.is_in_place()
    }

    /// Whether a row of a constant border would be longer than the stage's.
    #[inline]
    fn has_wide_constant_border(&self) -> bool {
        matches!(self.plan.border, Border::Constant(_)) && self.plan.shape[1] > STAGE_COLUMNS
    }

    /// Filters `rows` into `y`. `x` holds them and their neighbours, from the image's row `first`.
    ///
    /// # Safety
    /// Both have contiguous rows and are apart. If `rows` meets a constant border above or below,
    /// `constant` is a row of it.
    unsafe fn filter(
        &self,
        rows: Range<usize>,
        (x, first): (Plane<u8>, usize),
        y: Plane<u8>,
        constant: *const u8,
    ) {
        let Box3x3Plan { isa, shape: [height, _], border, nearest, .. } = *self.plan;
        let row = |row: usize| x.at([row - first, 0]).cast_const();
        let outside = |end: usize| border.outside(height).map_or(constant, |ends| row(ends[end]));
        let args = Args {
            rows: rows.len(),
            columns: y.shape[1],
            input: row(rows.start),
            input_stride: x.strides[0],
            above: if rows.start > 0 { row(rows.start - 1) } else { outside(0) },
            below: if rows.end < height { row(rows.end) } else { outside(1) },
            border,
            nearest,
            output: y.start,
            output_stride: y.strides[0],
        };
        // SAFETY: the caller's contract.
        unsafe { Kernel::best(isa).call(&args) }
    }

    /// Filters `rows` through the stage, one strip after another from the left.
    ///
    /// # Safety
    /// As for [`filter_in_bands`](Self::filter_in_bands).
    unsafe fn filter_in_strips(&self, rows: Range<usize>, memory: *mut u8) {
        for strip in blocks(self.plan.shape[1], STRIP_COLUMNS) {
            // SAFETY: `strip` is within the image, and follows the strip to its left.
            unsafe { self.filter_in_bands(rows.clone(), strip, memory) };
        }
    }

    /// # Safety
    /// As for [`Job::run`], with a row of a constant border at the start of `memory`. `strip` has at
    /// most [`STRIP_COLUMNS`]. In place, the last call had the strip to its left and this `memory`.
    unsafe fn filter_in_bands(&self, rows: Range<usize>, strip: Range<usize>, memory: *mut u8) {
        let Box3x3Plan { isa, shape: shape @ [height, width], .. } = *self.plan;
        // The halo columns are filtered too, and their results are dropped.
        let with_halo = strip.start.saturating_sub(1)..width.min(strip.end + 1);
        let (columns, left_halo) = (with_halo.len(), strip.start - with_halo.start);
        let buffers = Buffers::new(shape, self.is_in_place());
        let constant_row = buffers.constant_row.get(memory, columns);
        let inputs = buffers.inputs.get::<u8>(memory, (height.min(BAND) + 2) * columns);
        let outputs = buffers.outputs.get(memory, height.min(BAND) * columns);
        for band in range_blocks(rows.clone(), BAND) {
            let Range { start, end } = band;
            let read = start.saturating_sub(1)..height.min(end + 1);
            // In place, the row above a later band is left only in the stage.
            let kept = usize::from(start > rows.start);
            let (new_rows, y) =
                (read.start + kept..read.end, self.y.part(&[start..end, strip.clone()]));
            let is_output_direct = y.has_rows() && strip.len() == width;
            // SAFETY: `memory` holds a band of `outputs`, and of `inputs` with two more rows. In place
            // with several strips, it also has `height` bytes at `saved_column`.
            unsafe {
                if kept == 1 {
                    let last = BAND - usize::from(start == BAND);
                    inputs.copy_from_nonoverlapping(inputs.add(last * columns), columns);
                }
                let source = self.x.part(&[new_rows.clone(), with_halo.clone()]);
                let staged = Plane::dense(inputs.add(kept * columns), source.shape);
                copy(isa, source, staged);
                if self.is_in_place() && strip.len() < width {
                    let saved_column = buffers.saved_column.get::<u8>(memory, height);
                    // The previous strip has overwritten the left halo in the image.
                    for (index, row) in new_rows.enumerate() {
                        if left_halo == 1 {
                            *staged.at([index, 0]) = *saved_column.add(row);
                        }
                        // The next band stages row `end` again.
                        if row < end {
                            *saved_column.add(row) =
                                *staged.at([index, left_halo + strip.len() - 1]);
                        }
                    }
                }
                let x = (Plane::dense(inputs, [read.len(), columns]), read.start);
                let to =
                    if is_output_direct { y } else { Plane::dense(outputs, [band.len(), columns]) };
                self.filter(start..end, x, to, constant_row);
                if !is_output_direct {
                    copy(isa, to.narrow(1, left_halo..left_halo + strip.len()), y);
                }
            }
        }
    }
}

impl Job for Filtering<'_> {
    #[inline]
    fn extent(&self) -> [usize; 3] {
        let [rows, columns] = self.plan.shape;
        [1, if self.is_in_place() { rows.min(1) } else { rows }, columns.min(1)]
    }

    #[inline]
    fn scratch_bytes(&self) -> usize {
        match self.plan.border {
            _ if !self.is_direct() || self.has_wide_constant_border() => {
                Buffers::new(self.plan.shape, self.is_in_place()).scratch_bytes
            }
            Border::Constant(_) if !self.y.is_empty() => self.plan.shape[1],
            _ => 0,
        }
    }

    fn duration(&self) -> f32 {
        self.plan.isa.profile().time_bytes(2.0 * self.y.bytes())
    }

    unsafe fn run(&self, [_, rows, _]: Span, memory: *mut u8) {
        let [height, columns] = self.plan.shape;
        let mut rows = if self.is_in_place() { 0..height } else { rows };
        // SAFETY: the caller's contract, and each method's condition is tested.
        unsafe {
            if let Border::Constant(value) = self.plan.border {
                memory.write_bytes(value, columns.min(STAGE_COLUMNS));
            }
            if !self.is_direct() {
                return self.filter_in_strips(rows, memory);
            }
            if self.has_wide_constant_border() {
                // Only the first and last rows read the row of constants.
                if rows.start == 0 {
                    self.filter_in_strips(0..1, memory);
                    rows.start = 1;
                }
                if rows.end == height && !rows.is_empty() {
                    self.filter_in_strips(height - 1..height, memory);
                    rows.end -= 1;
                }
            }
            if !rows.is_empty() {
                self.filter(rows.clone(), (self.x, 0), self.y.narrow(0, rows), memory);
            }
        }
    }
}
