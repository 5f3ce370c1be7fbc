//! Upsampling by zeros, as a transposed convolution needs.

use crate::{
    copy::{fill::fill, strided::copy},
    micro::{Family, Kernel, im2col, spread},
    runtime::{
        Isa, Result, Scratch, Task,
        error::refuse,
        job::{Job, Span},
        partition::Part,
        plan::impl_plan,
    },
    tensor::{
        Element, Slot, View, ViewMut,
        blocks::blocks,
        element::{Size, with_bits},
        strided::{Strided, checked_len},
    },
};
use bytemuck::Pod;
use core::{marker::PhantomData, mem::MaybeUninit};

/// Turns `[R, C]` into `[R·f₀, C·f₁]`, with `x[i, j]` at `[i·f₀, j·f₁]` and zero everywhere else.
///
/// ```
/// use ukern::{InsertZeros, View, ViewMut};
///
/// let mut y = [9_u8; 8];
/// InsertZeros::new([2, 2]).run(View::new(&[1_u8, 2], [1, 2])?, ViewMut::new(&mut y, [2, 4])?)?;
/// assert_eq!(y, [1, 0, 2, 0,
///                0, 0, 0, 0]);
/// # Ok::<(), ukern::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct InsertZeros<T> {
    factor: [usize; 2],
    isa: Option<Isa>,
    element: PhantomData<T>,
}

impl<T: Element> InsertZeros<T> {
    /// Spreads rows and columns by `factor`.
    pub const fn new(factor: [usize; 2]) -> Self {
        Self { factor, isa: None, element: PhantomData }
    }

    /// Runs on `isa` instead of [`Isa::best`].
    pub const fn isa(self, isa: Isa) -> Self {
        Self { isa: Some(isa), ..self }
    }

    /// Plans for inputs of `shape`.
    ///
    /// # Errors
    /// If a factor is 0, or a size overflows.
    pub fn plan(&self, shape: [usize; 2]) -> Result<InsertZerosPlan<T>> {
        let (isa, factor) = (Isa::or_best(self.isa)?, self.factor);
        if factor.contains(&0) {
            refuse!(Invalid, "factor", "expected at least 1, found {factor:?}");
        }
        checked_len("x", &shape)?;
        checked_len("factor", [shape, factor].as_flattened())?;
        let spread = Spread { isa, size: Size::of::<T>()?, shape, factor };
        Ok(InsertZerosPlan { spread, element: PhantomData })
    }

    /// Plans for `x`, and runs once.
    ///
    /// # Errors
    /// Those of [`plan`](Self::plan) and [`InsertZerosPlan::run`].
    pub fn run(&self, x: View<T, 2>, y: ViewMut<impl Slot<T>, 2>) -> Result<()> {
        self.plan(x.shape())?.run(x, y, &mut Scratch::new())
    }
}

/// An [`InsertZeros`] for one input shape.
#[derive(Clone, Debug)]
pub struct InsertZerosPlan<T> {
    spread: Spread,
    element: PhantomData<T>,
}

impl_plan! {
    impl[T: Element] InsertZerosPlan<T>, |plan| {
        output_shape: [usize; 2] = [0, 1].map(|axis| plan.spread.shape[axis] * plan.spread.factor[axis]);
        isa = plan.spread.isa;
        /// It assumes dense tensors.
        kernel = with_bits!(plan.spread.size, Bits => spread::Kernel::<Bits>::best(plan.spread.isa));
        /// It is 0.
        scratch_bytes = 0;
        /// Spreads `x` into `y`.
        run[S: Slot<T>](into x: View<'a, T, 2>) -> (y: ViewMut<'a, S, 2>);
    }
}

impl<T: Element> InsertZerosPlan<T> {
    /// A run that can be shared out, by `[1, rows, columns]` of `x`.
    ///
    /// # Errors
    /// If a shape is not the plan's.
    pub fn task(&self, x: View<T, 2>, y: ViewMut<impl Slot<T>, 2>) -> Result<impl Task> {
        x.raw.check_shape("x", self.spread.shape)?;
        y.raw.check_shape("y", self.output_shape())?;
        // SAFETY: both are views of the plan's shapes and element, whose borrows the task keeps.
        Ok(unsafe {
            Part::whole(Spreading { spread: self.spread, x: x.raw.cast(), y: y.raw.cast() })
        })
    }
}

/// Fewer columns are written one by one.
const FEW: usize = 4;
/// Rows of fewer bytes are joined on the stack, and spread as one.
const SHORT_ROW: usize = 64;
/// The elements of `y` that are spread there at once.
const STAGE: usize = 2 << 10;

#[derive(Clone, Copy, Debug)]
struct Spread {
    isa: Isa,
    size: Size,
    shape: [usize; 2],
    factor: [usize; 2],
}

/// One run. The elements have the plan's size.
#[derive(Clone, Copy)]
struct Spreading {
    spread: Spread,
    x: Strided<u8, 2>,
    y: Strided<u8, 2>,
}

impl Job for Spreading {
    fn extent(&self) -> [usize; 3] {
        [1, self.x.shape[0], self.x.shape[1]]
    }

    fn scratch_bytes(&self) -> usize {
        0
    }

    fn duration(&self) -> f32 {
        self.spread.isa.profile().time_bytes(self.y.bytes() * f32::from(self.spread.size as u8))
    }

    unsafe fn run(&self, [_, rows, columns]: Span, _: *mut u8) {
        let [down, across] = self.spread.factor;
        let to = [rows.start * down..rows.end * down, columns.start * across..columns.end * across];
        with_bits!(self.spread.size, Bits => {
            let (x, y) = (self.x.cast::<Bits>().part(&[rows, columns]), self.y.cast().part(&to));
            // SAFETY: these are matching parts of the caller's matrices.
            unsafe { self.spread.run_as(x, y) }
        });
    }
}

impl Spread {
    /// # Safety
    /// `x` is readable, and `y` is writable, apart from it, larger by the factor and not empty.
    unsafe fn run_as<T: Pod + Default>(&self, x: Strided<T, 2>, y: Strided<T, 2>)
    where
        spread::Args<T>: Family,
        im2col::Args<T>: Family,
    {
        let ([down, across], [rows, columns]) = (self.factor, x.shape);
        let spread = |input: *mut T, output, count| {
            // SAFETY: each call below gives a row of `x` and one of `y`, or the two stages.
            unsafe {
                Kernel::best(self.isa).call(&spread::Args { count, factor: across, input, output })
            }
        };
        let has_rows = x.strides[1] == 1 && y.strides[1] == 1 && columns >= FEW;
        let is_staged =
            (FEW..SHORT_ROW / size_of::<T>()).contains(&columns) && y.shape[1] <= STAGE / 4;
        let cached_len = self.isa.profile().l1_block_bytes() / size_of::<T>();
        let block = if is_staged { STAGE / y.shape[1] } else { cached_len / y.shape[1] / down };
        let mut stages = MaybeUninit::<[[T; STAGE]; 2]>::uninit();
        let [dense, spaced] = [0, STAGE].map(|at| stages.as_mut_ptr().cast::<T>().wrapping_add(at));
        for rows in blocks(rows, block.max(1)) {
            let x = x.narrow(0, rows.clone());
            let y = y.narrow(0, rows.start * down..rows.end * down);
            let [apart, step] = [y.strides[0] * down, y.strides[1]];
            let lines = Strided::new(y.start, [rows.len(), y.shape[1]], [apart, step]);
            let gaps = Strided::new(
                y.at([1, 0]),
                [rows.len(), down - 1, y.shape[1]],
                [apart, y.strides[0], step],
            );
            // SAFETY: every box and row is a part of `x`, of `y` or of a stage.
            unsafe {
                if !is_staged && !has_rows {
                    fill(self.isa, T::zeroed(), y);
                    copy(self.isa, x, Strided::new(y.start, x.shape, [apart, step * across]));
                    continue;
                }
                fill(self.isa, T::zeroed(), gaps);
                if across == 1 {
                    copy(self.isa, x, lines);
                } else if is_staged {
                    copy(self.isa, x, Strided::dense(dense, x.shape));
                    spread(dense, spaced, rows.len() * columns);
                    copy(self.isa, Strided::dense(spaced, lines.shape), lines);
                } else {
                    (0..rows.len())
                        .for_each(|row| spread(x.at([row, 0]), lines.at([row, 0]), columns));
                }
            }
        }
    }
}
