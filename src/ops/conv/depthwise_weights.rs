//! The weights of the depthwise kernel.

use crate::{
    kernels::conv::depthwise::groups_together,
    micro::depthwise,
    runtime::{Isa, Result, Scratch},
    tensor::{
        strided::{Strided, checked_len},
        window::Axis,
    },
};

/// The most channels that adjacent pixels have together.
pub const MAX_FOLDED_CHANNELS: usize = 512;

/// `f32`s in `[row, column, input, output]` order.
///
/// Few depthwise channels would leave lanes idle, so each tap's weights are repeated `fold` times. That
/// many dense pixels then pass for one.
pub struct DepthwiseWeights {
    pub memory: Scratch,
    pub start: *const f32,
    pub strides: [usize; 3],
    pub fold: usize,
    /// The output channels of a tile, in whole groups if one fits.
    pub tile_channels: usize,
}

// SAFETY: `start` leads into `memory`, which is owned, and is never written after `new`.
unsafe impl Send for DepthwiseWeights {}
// SAFETY: as above.
unsafe impl Sync for DepthwiseWeights {}

impl DepthwiseWeights {
    /// Whether the kernel suits groups of this size.
    pub fn suits_group(isa: Isa, inputs: usize, outputs: usize) -> bool {
        inputs == 1 || (inputs > 0 && (1..=isa.lanes()).contains(&outputs))
    }

    /// `get_weight` takes an index of `shape`, which is OHWI with `outputs` filters in each group.
    pub fn new(
        isa: Isa,
        shape: [usize; 4],
        outputs: usize,
        get_weight: &dyn Fn([usize; 4]) -> f32,
    ) -> Result<Self> {
        let ([channels, height, width, inputs], lanes) = (shape, isa.lanes());
        let is_depthwise = inputs == 1 && outputs == 1;
        let is_foldable = is_depthwise && (1..=lanes / 2).contains(&channels);
        let max_fold = if is_foldable { MAX_FOLDED_CHANNELS / channels } else { 0 };
        let fold = (1..=max_fold).find(|fold| (fold * channels).is_multiple_of(lanes)).unwrap_or(1);
        let (columns, mut memory) = (fold * channels, Scratch::new());
        let bytes = checked_len("w", &[height, width, inputs, columns, size_of::<f32>()])?;
        let to = Strided::dense(
            memory.take("w", bytes.max(1))?.cast::<f32>(),
            [height, width, inputs, columns],
        );
        for column in 0..columns {
            for (u, v) in (0..height).flat_map(|u| (0..width).map(move |v| (u, v))) {
                for input in 0..inputs {
                    // SAFETY: the index is within `to`, which has just been allocated.
                    unsafe {
                        to.at([u, v, input, column]).write(get_weight([
                            column % channels,
                            u,
                            v,
                            input,
                        ]))
                    };
                }
            }
        }
        let tile_channels = match is_depthwise {
            true => lanes,
            false => (groups_together(lanes, inputs, outputs) * outputs).clamp(1, lanes),
        };
        let strides = [width * inputs, inputs, 1].map(|rows| rows * columns);
        Ok(Self { memory, start: to.start, strides, fold, tile_channels })
    }

    /// The tiles for the `channels` of a pixel, where folded pixels share theirs.
    pub fn count_tiles(&self, channels: usize, columns: &Axis) -> f32 {
        let fold = if columns.stride == 1 { self.fold } else { 1 };
        let vectors = (fold * channels).div_ceil(self.tile_channels) as f32 / fold as f32;
        let shared_taps = if fold > 1 { 0 } else { to_kernel_axis(columns, 0, 1).shared_taps() };
        // A tap that shares no loads takes twice as long.
        vectors * (2.0 - shared_taps as f32 / columns.kernel as f32)
    }
}

/// The windows from `first_output` on, over positions that are `step` apart.
pub fn to_kernel_axis(axis: &Axis, first_output: usize, step: usize) -> depthwise::Axis {
    let [stride, dilation, end] = [axis.stride, axis.dilation, axis.size].map(|count| count * step);
    let first = axis.position(first_output, 0) * step as isize;
    depthwise::Axis { first, stride, dilation, taps: axis.kernel, end }
}
