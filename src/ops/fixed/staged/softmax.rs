//! Softmax, whose blocks are whole lines.

use super::{
    converter::{Converter, FloatBuffer},
    grid::{Block, Grid, MAX_BLOCK_LEN},
    plan::{FixedPlan, Layer, Method},
};
#[cfg(target_os = "none")]
use crate::kernels::simd::float_math::FloatMath as _;
use crate::{
    ops::{
        fixed::{format::Format, layer::Fixed},
        norm::{Softmax, SoftmaxPlan},
    },
    runtime::{
        Isa, KernelInfo, Result, Scratch, Task,
        scratch_layout::{Buffer, ScratchLayout},
    },
    tensor::{NormRank, Rank, Slot, View, ViewMut, strided::Strided, window::Axis},
};
use core::array;

impl Fixed<Softmax> {
    /// Plans for inputs of `shape`.
    ///
    /// # Errors
    /// Those of [`Softmax::plan`], or if the fraction bits are out of range.
    pub fn plan<const R: usize>(&self, shape: [usize; R]) -> Result<FixedPlan<Softmax, R>>
    where
        Rank<R>: NormRank,
    {
        let (format, isa) = (self.format()?, self.layer.plan(shape)?.isa());
        let axis = self.layer.axis + 4 - R;
        let task_axes = array::from_fn(|i| i + usize::from(i >= axis));
        let padded_shape = array::from_fn(|i| (i + R).checked_sub(4).map_or(1, |i| shape[i]));
        let method = Lines::new(isa, axis, padded_shape)?;
        Ok(FixedPlan {
            method,
            converter: Converter { isa, format },
            task_axes,
            shapes: [shape; 2],
        })
    }

    /// Plans for `x`, and runs once.
    ///
    /// # Errors
    /// Those of `plan` and [`FixedPlan::run`].
    pub fn run<const R: usize>(&self, x: View<i8, R>, y: ViewMut<impl Slot<i8>, R>) -> Result<()>
    where
        Rank<R>: NormRank,
    {
        self.plan(x.shape())?.run(x, y, &mut Scratch::new())
    }

    /// Plans for `x`, and runs once in place.
    ///
    /// # Errors
    /// Those of `run`.
    pub fn run_in_place<const R: usize>(&self, x: ViewMut<i8, R>) -> Result<()>
    where
        Rank<R>: NormRank,
    {
        self.plan(x.shape())?.run_in_place(x, &mut Scratch::new())
    }
}

impl<const R: usize> FixedPlan<Softmax, R> {
    /// Replaces `x` by the result.
    ///
    /// # Errors
    /// If its shape is not the plan's, or `scratch` cannot grow.
    pub fn run_in_place(&self, x: ViewMut<i8, R>, scratch: &mut Scratch) -> Result<()> {
        self.task_in_place(x)?.run(scratch)
    }

    /// A [`run_in_place`](Self::run_in_place) that can be shared out.
    ///
    /// # Errors
    /// If the shape of `x` is not the plan's.
    pub fn task_in_place(&self, x: ViewMut<i8, R>) -> Result<impl Task> {
        // SAFETY: the task keeps the borrow, and a line is read before it is written.
        unsafe { self.task_raw(x.raw, x.raw) }
    }
}

impl Layer for Softmax {
    type Method = Lines;
}

#[derive(Clone, Debug)]
pub struct Lines {
    /// For the largest block.
    plan: SoftmaxPlan<4>,
    axis: usize,
    /// The floats, and the layer's scratch. A line that is too long for them is a block by itself.
    buffers: Option<(FloatBuffer, Buffer)>,
    scratch_bytes: usize,
}

impl Lines {
    fn new(isa: Isa, axis: usize, shape: [usize; 4]) -> Result<Self> {
        let (mut block, mut layout) = ([1; 4], ScratchLayout::default());
        block[axis] = shape[axis].max(1);
        let fits = shape[axis] <= MAX_BLOCK_LEN;
        if fits {
            block = Grid::new(isa, shape.map(Axis::unmoved), block).outputs;
        }
        let plan = Softmax::new(axis).isa(isa).plan(block)?;
        let buffers = fits.then(|| {
            (FloatBuffer::new(&mut layout, block), layout.add::<u8>(plan.scratch_bytes()))
        });
        Ok(Self { plan, axis, buffers, scratch_bytes: layout.bytes() })
    }
}

impl Method for Lines {
    fn kernel(&self) -> &'static KernelInfo {
        self.plan.kernel()
    }

    fn block(&self) -> [usize; 4] {
        self.plan.output_shape()
    }

    fn scratch_bytes(&self) -> usize {
        self.scratch_bytes
    }

    fn taps(&self) -> f32 {
        12.0
    }

    unsafe fn compute(
        &self,
        x: Strided<i8, 4>,
        y: Strided<i8, 4>,
        block: &Block,
        converter: Converter,
        memory: *mut u8,
    ) {
        let [x, y] = [x, y].map(|each| each.part(block));
        // SAFETY: `x` and `y` are whole lines of the tensors, and `buffer` holds a block.
        unsafe {
            let Some((buffer, layer_scratch)) = self.buffers else {
                let line = |each: Strided<i8, 4>| {
                    Strided::new(each.start, [each.shape[self.axis]], [each.strides[self.axis]])
                };
                return by_counts(line(x), line(y), converter.format);
            };
            let floats = converter.load(x, &buffer, memory);
            let layer_scratch = layer_scratch.get(memory, self.plan.scratch_bytes());
            self.plan.0.run_prefix(buffer.get_prefix(memory, buffer.shape), x.shape, layer_scratch);
            converter.store(floats, y);
        }
    }
}

/// A line of any length has only 256 values, so their counts give the sum with no stage.
///
/// # Safety
/// The two have one length, which is not 0. `x` is readable, and `y` is writable and is `x` or apart.
unsafe fn by_counts(x: Strided<i8, 1>, y: Strided<i8, 1>, format: Format) {
    // SAFETY: the caller's contract, for a position within the line.
    let place = |at: usize| usize::from(unsafe { x.at([at]).read() } as u8 ^ 0x80);
    let mut counts = [0_usize; 256];
    (0..x.shape[0]).for_each(|at| counts[place(at)] += 1);
    let (peak, one) = (counts.iter().rposition(|&count| count > 0), f64::from(format.one()));
    let powers: [f64; 256] =
        array::from_fn(|i| ((i as f64 - peak.unwrap_or(0) as f64) / one).exp());
    let sum: f64 = powers.iter().zip(counts).map(|(power, count)| power * count as f64).sum();
    let results = powers.map(|power| (power / sum * one).round() as i8);
    // SAFETY: as above.
    (0..x.shape[0]).for_each(|at| unsafe { y.at([at]).write(results[place(at)]) });
}
