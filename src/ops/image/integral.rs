//! Integral images.

use super::plane::{BAND, Plane};
use crate::{
    copy::{staging::stage_input, strided::copy},
    micro::integral::{Args, Kernel},
    runtime::{
        Isa, Result, Scratch, Task,
        job::{Job, Span},
        partition::Part,
        plan::impl_plan,
        scratch_layout::{Buffer, ScratchLayout},
    },
    tensor::{
        Slot, View, ViewMut,
        blocks::{blocks, range_blocks},
        strided::checked_len,
    },
};
use core::{ops::Range, ptr, slice};

/// The most columns that are staged at once.
const STRIP_COLUMNS: usize = 4 << 10;

/// Gives each pixel of an `[H, W]` image of `u8` the sum of all above it and to its left, itself
/// included, as a `u32`.
///
/// `y` has the shape of `x`: there is no leading row or column of zeros. Sums wrap, so the sum of a
/// box, taken from its corners with wrapping arithmetic, is right whenever it fits a `u32`.
///
/// ```
/// use ukern::{Integral, View, ViewMut};
///
/// let mut y = [0; 4];
/// Integral::new().run(View::new(&[1, 2, 3, 4], [2, 2])?, ViewMut::new(&mut y, [2, 2])?)?;
/// assert_eq!(y, [1, 3, 4, 10]);
/// # Ok::<(), ukern::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default)]
#[must_use]
pub struct Integral {
    isa: Option<Isa>,
}

impl Integral {
    /// The operator, which has no settings.
    pub const fn new() -> Self {
        Self { isa: None }
    }

    /// Runs on `isa` instead of [`Isa::best`].
    pub const fn isa(self, isa: Isa) -> Self {
        Self { isa: Some(isa) }
    }

    /// Plans for images of `shape`.
    ///
    /// # Errors
    /// If the size overflows.
    #[inline]
    pub fn plan(&self, shape: [usize; 2]) -> Result<IntegralPlan> {
        checked_len("x", &shape)?;
        Ok(IntegralPlan { isa: Isa::or_best(self.isa)?, shape })
    }

    /// Plans for `x`, and runs once.
    ///
    /// # Errors
    /// If `y` has another shape, or scratch memory cannot be allocated.
    #[inline]
    pub fn run(&self, x: View<u8, 2>, y: ViewMut<impl Slot<u32>, 2>) -> Result<()> {
        self.plan(x.shape())?.run(x, y, &mut Scratch::new())
    }
}

/// An [`Integral`] for one shape.
#[derive(Clone, Debug)]
pub struct IntegralPlan {
    isa: Isa,
    shape: [usize; 2],
}

impl_plan! {
    impl[] IntegralPlan, |plan| {
        output_shape: [usize; 2] = plan.shape;
        isa = plan.isa;
        kernel = Kernel::best(plan.isa);
        /// It is under 1.4 MiB, however large the image.
        scratch_bytes = Buffers::new(plan.shape).scratch_bytes;
        /// Sums `x` into `y`.
        run[S: Slot<u32>](into x: View<'a, u8, 2>) -> (y: ViewMut<'a, S, 2>);
    }
}

impl IntegralPlan {
    /// A run that can be shared out, by `[1, rows, 1]`. A part waits for no other, and so reads all
    /// of `x` above it: make no more parts than there are threads.
    ///
    /// # Errors
    /// If a shape is not the plan's.
    #[inline]
    pub fn task(&self, x: View<u8, 2>, y: ViewMut<impl Slot<u32>, 2>) -> Result<impl Task> {
        x.raw.check_shape("x", self.shape)?;
        y.raw.check_shape("y", self.shape)?;
        // SAFETY: both are views of the plan's shape, whose borrows the task keeps.
        Ok(unsafe { Part::whole(Summing { plan: self, x: x.raw, y: y.slots() }) })
    }
}

/// For one strip of an image whose rows are not contiguous.
struct Buffers {
    /// The row above a band of outputs.
    previous_row: Buffer,
    outputs: Buffer,
    inputs: Buffer,
    scratch_bytes: usize,
}

impl Buffers {
    #[inline]
    fn new([height, width]: [usize; 2]) -> Self {
        let (mut layout, columns) = (ScratchLayout::default(), width.min(STRIP_COLUMNS));
        Self {
            previous_row: layout.add::<u32>(height.min(1) * columns),
            outputs: layout.add::<u32>(height.min(BAND) * columns),
            inputs: layout.add::<u8>(height.min(BAND) * columns),
            scratch_bytes: layout.bytes(),
        }
    }
}

#[derive(Clone, Copy)]
struct Summing<'a> {
    plan: &'a IntegralPlan,
    x: Plane<u8>,
    y: Plane<u32>,
}

impl Summing<'_> {
    #[inline]
    fn is_direct(&self) -> bool {
        self.x.has_rows() && self.y.has_rows()
    }

    /// Some `rows` of `x`, made contiguous.
    ///
    /// # Safety
    /// Unless they are so already, they are at most a band of a strip, and `memory` is the plan's scratch.
    #[inline]
    unsafe fn inputs(&self, rows: Range<usize>, memory: *mut u8) -> Plane<u8> {
        let x = self.x.narrow(0, rows);
        let get_buffer = || {
            let start =
                Buffers::new(self.plan.shape).inputs.get::<u8>(memory, x.shape[0] * x.shape[1]);
            Plane::dense(start, x.shape).into()
        };
        // SAFETY: `x` is readable, and the buffer has its shape.
        unsafe { stage_input(self.plan.isa, x.into(), get_buffer) }.typed()
    }

    /// Writes the integral of `row` to `to`, from the sums of the columns of `x`.
    ///
    /// # Safety
    /// `to` has room for a row, and `memory` is as for [`inputs`](Self::inputs) with a band.
    unsafe fn start_from(&self, row: usize, to: *mut u32, memory: *mut u8) {
        let columns = self.x.shape[1];
        // SAFETY: the caller's contract, and zeros initialise the row.
        let sums = unsafe {
            to.write_bytes(0, columns);
            slice::from_raw_parts_mut(to, columns)
        };
        for band in blocks(row + 1, BAND) {
            // SAFETY: the caller's contract.
            unsafe { add_columns(self.plan.isa, self.inputs(band, memory), sums) };
        }
        sums.iter_mut().fold(0_u32, |before, sum| {
            *sum = sum.wrapping_add(before);
            *sum
        });
    }
}

/// # Safety
/// `band` is readable, and has contiguous rows as long as `sums`.
unsafe fn add_columns(isa: Isa, band: Plane<u8>, sums: &mut [u32]) {
    const COLUMNS: usize = 1024;
    const { assert!(BAND * u8::MAX as usize <= u16::MAX as usize) };
    isa.vectorise(
        #[inline(always)]
        || {
            for (block, sums) in sums.chunks_mut(COLUMNS).enumerate() {
                let mut narrow = [0_u16; COLUMNS];
                for row in 0..band.shape[0] {
                    // SAFETY: these are the row's pixels in the columns of `sums`.
                    let pixels = unsafe {
                        slice::from_raw_parts(band.at([row, block * COLUMNS]), sums.len())
                    };
                    narrow.iter_mut().zip(pixels).for_each(|(sum, &x)| *sum += u16::from(x));
                }
                sums.iter_mut()
                    .zip(&narrow)
                    .for_each(|(sum, &x)| *sum = sum.wrapping_add(x.into()));
            }
        },
    );
}

impl Job for Summing<'_> {
    #[inline]
    fn extent(&self) -> [usize; 3] {
        [1, self.plan.shape[0], self.plan.shape[1].min(1)]
    }

    #[inline]
    fn scratch_bytes(&self) -> usize {
        if self.is_direct() { 0 } else { self.plan.scratch_bytes() }
    }

    fn duration(&self) -> f32 {
        self.plan.isa.profile().time_bytes(self.y.bytes())
    }

    unsafe fn run(&self, [_, rows, _]: Span, memory: *mut u8) {
        let width = self.plan.shape[1];
        for strip in blocks(width, if self.is_direct() { width } else { STRIP_COLUMNS }) {
            let carries = strip.start.checked_sub(1).map(|left| self.y.narrow(1, left..left + 1));
            let (x, y) = (self.x.narrow(1, strip.clone()), self.y.narrow(1, strip));
            // SAFETY: `strip` is direct or fits `memory`, and the previous one wrote `rows` of `carries`.
            unsafe { Self { x, y, ..*self }.sum_strip(rows.clone(), carries, memory) };
        }
    }
}

impl Summing<'_> {
    /// Writes `rows` of the integral of a strip, plus `carries`: the column of outputs to its left.
    ///
    /// # Safety
    /// As for [`Job::run`], and `rows` of `carries` are initialised. Unless the strip is direct and
    /// has no `carries`, it has at most [`STRIP_COLUMNS`] and `memory` is the plan's scratch.
    unsafe fn sum_strip(
        &self,
        mut rows: Range<usize>,
        carries: Option<Plane<u32>>,
        memory: *mut u8,
    ) {
        let (y, isa, [height, columns]) = (self.y, self.plan.isa, self.y.shape);
        let get_buffers = || Buffers::new(self.plan.shape);
        // Completes `rows` of `y` from `sums`, and returns the last row of those without its carry.
        let write_rows = |rows: Range<usize>, sums: Plane<u32>| {
            let last_row = sums.at([rows.len() - 1, 0]);
            if y.has_rows() && carries.is_none() {
                return last_row;
            }
            let previous_row = get_buffers().previous_row.get::<u32>(memory, columns);
            // SAFETY: `sums` has contiguous, initialised `rows`, in `y` if `y.has_rows()` and else in
            // a buffer. `previous_row` is apart from them.
            unsafe {
                previous_row.copy_from_nonoverlapping(last_row, columns);
                if let Some(carries) = carries {
                    for (index, row) in rows.clone().enumerate() {
                        let carry = carries.at([row, 0]).read();
                        for sum in slice::from_raw_parts_mut(sums.at([index, 0]), columns) {
                            *sum = sum.wrapping_add(carry);
                        }
                    }
                }
                if !y.has_rows() {
                    copy(isa, sums, y.narrow(0, rows));
                }
            }
            previous_row
        };
        let get_target = |rows: &Range<usize>| match y.has_rows() {
            true => y.narrow(0, rows.clone()),
            false => Plane::dense(
                get_buffers().outputs.get(memory, rows.len() * columns),
                [rows.len(), columns],
            ),
        };
        let mut above = ptr::null_mut();
        // SAFETY: the rows are the part's, and only images that are not direct touch the stage.
        unsafe {
            if rows.start > 0 {
                let first = rows.start..rows.start + 1;
                let to = get_target(&first);
                self.start_from(rows.start, to.start, memory);
                above = write_rows(first, to);
                rows.start += 1;
            }
            for band in range_blocks(rows, if self.is_direct() { height } else { BAND }) {
                let (x, to) = (self.inputs(band.clone(), memory), get_target(&band));
                Kernel::best(isa).call(&Args {
                    rows: band.len(),
                    columns,
                    input: x.start,
                    input_stride: x.strides[0],
                    above,
                    output: to.start,
                    output_stride: to.strides[0],
                });
                above = write_rows(band, to);
            }
        }
    }
}
