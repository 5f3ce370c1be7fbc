//! Pooling: many windows to a block, or else many blocks to a window.

use super::{
    converter::{Converter, FloatBuffer},
    grid::{Block, Grid, MAX_BLOCK_LEN, RUN, get_block_len},
    plan::{FixedPlan, Layer, Method},
};
#[cfg(target_os = "none")]
use crate::kernels::simd::float_math::FloatMath as _;
use crate::{
    ops::{
        fixed::layer::Fixed,
        pool::{
            Pool, PoolKind, PoolPlan,
            reduce::{parts::PoolParts, settings::Settings},
            region::most_taps,
        },
    },
    runtime::{
        KernelInfo, Result, Scratch,
        scratch_layout::{Buffer, ScratchLayout},
    },
    tensor::{
        Layout, Slot, View, ViewMut,
        blocks::{block_grid, region_of, shape_of},
        strided::Strided,
        window::Axis,
    },
};
use core::{array, slice};

/// The most channels of a window that is pooled in pieces.
const CHANNELS: usize = 4 * RUN;

impl Fixed<Pool> {
    /// Plans for inputs of `shape`.
    ///
    /// # Errors
    /// Those of [`Pool::plan`], or if the fraction bits are out of range.
    pub fn plan(&self, shape: [usize; 4]) -> Result<FixedPlan<Pool>> {
        let (format, plan) = (self.format()?, self.layer.plan(shape)?);
        let [batch, rows, _, channels] = plan.0.geometry.layout.nhwc_axes();
        Ok(FixedPlan {
            converter: Converter { isa: plan.isa(), format },
            task_axes: [batch, rows, channels],
            shapes: [shape, plan.output_shape()],
            method: Pooling::new(plan),
        })
    }

    /// Plans for `x`, and runs once.
    ///
    /// # Errors
    /// Those of `plan` and [`FixedPlan::run`].
    pub fn run(&self, x: View<i8, 4>, y: ViewMut<impl Slot<i8>, 4>) -> Result<()> {
        self.plan(x.shape())?.run(x, y, &mut Scratch::new())
    }
}

impl Layer for Pool {
    type Method = Pooling;
}

#[derive(Clone, Debug)]
pub struct Pooling {
    plan: PoolPlan,
    /// Whether a window is too large for a block. Then the grid cuts the taps of one.
    in_pieces: bool,
    grid: Grid,
    parts: PoolParts,
    /// The inputs and the results.
    floats: [FloatBuffer; 2],
    layer_scratch: Buffer,
    scratch_bytes: usize,
}

impl Pooling {
    fn new(plan: PoolPlan) -> Self {
        let (layout, axes) = (plan.0.geometry.layout, plan.0.geometry.axes);
        let [batch, .., channels] = layout.to_nhwc(plan.0.geometry.shape);
        let area: usize = axes.iter().map(|axis| axis.span().min(axis.size)).product();
        let overlaps = axes.iter().any(|axis| axis.outputs > 1 && axis.stride < axis.span());
        let pixel = if layout == Layout::Nhwc { channels.clamp(1, RUN) } else { 1 };
        let in_pieces =
            area > if overlaps { MAX_BLOCK_LEN / 4 } else { 2 * get_block_len(plan.isa()) / pixel };
        let all = if in_pieces {
            let [rows, columns] = most_taps(&axes);
            [1, rows, columns, channels.min(CHANNELS)].map(Axis::unmoved)
        } else {
            [Axis::unmoved(batch), axes[0], axes[1], Axis::unmoved(channels)]
        };
        let grid = Grid::new(plan.isa(), layout.arrange(all), [1; 4]);
        let [[_, height, width, channels], [images, rows, columns, _]] =
            [grid.inputs(), grid.outputs].map(|shape| layout.to_nhwc(shape));
        let (axes, outputs) = match in_pieces {
            true => ([height, width].map(Axis::global), layout.arrange([1, 1, 1, channels])),
            false => (
                [(0, height, rows), (1, width, columns)].map(|(i, size, outputs)| Axis {
                    size,
                    outputs,
                    ..axes[i]
                }),
                layout.arrange([images, rows, columns, channels]),
            ),
        };
        let (parts, mut layout) =
            (PoolParts::new(&plan.0, &axes, channels), ScratchLayout::default());
        let floats = [grid.inputs(), outputs].map(|shape| FloatBuffer::new(&mut layout, shape));
        let layer_scratch = layout.add::<u8>(parts.scratch_bytes());
        Self { plan, in_pieces, grid, parts, floats, layer_scratch, scratch_bytes: layout.bytes() }
    }

    /// Pools `x` into `pooled` by `axes`.
    ///
    /// # Safety
    /// `x` is readable, and the two fit `axes` and the buffers in `memory`, one of which is `pooled`.
    unsafe fn pool_part(
        &self,
        x: Strided<i8, 4>,
        axes: [Axis; 2],
        pooled: Strided<f32, 4>,
        converter: Converter,
        memory: *mut u8,
    ) {
        let layer_scratch = self.layer_scratch.get(memory, self.parts.scratch_bytes());
        // SAFETY: `x` fits the first buffer, and both tensors are prefixes of their buffers.
        unsafe {
            let floats = converter.load(x, &self.floats[0], memory);
            self.parts.run(&self.plan.0, axes, floats, pooled, layer_scratch);
        }
    }

    /// Pools each piece of one pixel's window to a value, and combines those. It leaves the
    /// result in `pooled`.
    ///
    /// # Safety
    /// As for [`Method::compute`]. `pooled` is the second buffer, with the block's channels.
    unsafe fn window_in_pieces(
        &self,
        x: Strided<i8, 4>,
        block: &Block,
        pooled: Strided<f32, 4>,
        converter: Converter,
        memory: *mut u8,
    ) {
        let Settings { kind, count_pad, geometry, .. } = self.plan.0;
        let [_, rows, columns, channels] = geometry.layout.nhwc_axes();
        let mut origin = block.clone();
        (origin[rows], origin[columns]) = (0..1, 0..1);
        let (mut taps, mut divisor) = (x.part(&origin), 1.0);
        for (axis, i) in geometry.axes.iter().zip([rows, columns]) {
            let (output, real) = (block[i].start, axis.real_taps(block[i].start));
            let first = axis.position(output, real.start) as usize;
            taps.start = taps.start.wrapping_add(first * x.strides[i]);
            // A value that repeats is read once.
            let len = if x.strides[i] == 0 { 1 } else { real.len() };
            (taps.shape[i], taps.strides[i]) = (len, axis.dilation.wrapping_mul(x.strides[i]));
            let counted = if count_pad { axis.padded_taps(output) } else { real.len() };
            divisor *= counted as f64 * len as f64 / real.len() as f64;
        }
        let (taps, len) =
            (Strided::new(taps.start, taps.shape, taps.strides), block[channels].len());
        let mut totals = [if kind == PoolKind::Max { f64::MIN } else { 0.0 }; CHANNELS];
        for piece in block_grid(&region_of(taps.shape), self.grid.outputs) {
            let size = [rows, columns].map(|i| piece[i].len());
            // SAFETY: `piece` fits the first buffer, and pooling it writes `len` adjacent values.
            let values = unsafe {
                self.pool_part(
                    taps.part(&piece),
                    size.map(Axis::global),
                    pooled,
                    converter,
                    memory,
                );
                slice::from_raw_parts(pooled.start, len)
            };
            let share = (size[0] * size[1]) as f64 / divisor;
            for (total, &value) in totals.iter_mut().zip(values) {
                let value = f64::from(value);
                *total = match kind {
                    PoolKind::Max => total.max(value),
                    PoolKind::Average => *total + share * value,
                    PoolKind::L2 => *total + share * value * value,
                };
            }
        }
        for (channel, &total) in totals[..len].iter().enumerate() {
            let result = if kind == PoolKind::L2 { total.sqrt() } else { total };
            // SAFETY: `pooled` has `len` channels.
            unsafe { pooled.start.add(channel).write(result as f32) };
        }
    }
}

impl Method for Pooling {
    fn kernel(&self) -> &'static KernelInfo {
        self.plan.kernel()
    }

    fn block(&self) -> [usize; 4] {
        self.floats[1].shape.map(|len| len.max(1))
    }

    fn scratch_bytes(&self) -> usize {
        self.scratch_bytes
    }

    fn taps(&self) -> f32 {
        let [rows, columns] = most_taps(&self.plan.0.geometry.axes);
        rows as f32 * columns as f32
    }

    unsafe fn compute(
        &self,
        x: Strided<i8, 4>,
        y: Strided<i8, 4>,
        block: &Block,
        converter: Converter,
        memory: *mut u8,
    ) {
        let pooled = self.floats[1].get_prefix(memory, shape_of(block));
        // SAFETY: `block` is within the tensors, and the buffers hold it and its windows.
        unsafe {
            if self.in_pieces {
                self.window_in_pieces(x, block, pooled, converter, memory);
            } else {
                let geometry = &self.plan.0.geometry;
                let axes = array::from_fn(|i| {
                    geometry.axes[i].part(&block[geometry.layout.nhwc_axes()[1 + i]])
                });
                self.pool_part(x.part(&self.grid.reach(block)), axes, pooled, converter, memory);
            }
            converter.store(pooled, y.part(block));
        }
    }
}
