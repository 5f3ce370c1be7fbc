//! One run of a schedule: the loop over its blocks.

use super::{context::Context, depthwise, direct, input::Input, schedule::Schedule, winograd};
use crate::{
    matmul::epilogue::Epilogue,
    runtime::job::{Grain, Job, Span},
    tensor::blocks::{aligned_blocks, even_blocks},
};

#[derive(Clone, Copy)]
pub struct ConvJob<'a> {
    pub schedule: &'a Schedule,
    pub input: Input,
    /// The bits of each image's zero point, in place of the input's.
    pub image_zeros: Option<&'a [u8]>,
    /// In NHWC order.
    pub epilogue: Epilogue<'a, 4>,
}

impl Job for ConvJob<'_> {
    fn extent(&self) -> [usize; 3] {
        let [batch, rows, _, channels] = self.epilogue.y.shape;
        [batch, rows, channels]
    }

    fn scratch_bytes(&self) -> usize {
        self.schedule.block.scratch_bytes
    }

    fn duration(&self) -> f32 {
        self.schedule.isa.profile().time_multiply_adds(self.schedule.cost)
    }

    /// A partition of the rows reads the weights twice, and one of the channels reads the input twice.
    fn grain(&self) -> [Grain; 2] {
        let (span, filters) = (self.schedule.get_unit_span(), &self.schedule.filters);
        let units_per_row = self.schedule.axes[1].outputs as f32 / (span * span) as f32;
        let channels = match self.schedule.get_depthwise_weights() {
            Some(weights) => Grain { step: weights.tile_channels, weight: 1.0 / 64.0 },
            _ if filters.groups > 1 => Grain { step: filters.outputs.max(1), weight: 0.5 },
            _ => Grain { step: filters.kernel.nr(), weight: 0.5 },
        };
        [Grain { step: span, weight: units_per_row }, channels]
    }

    unsafe fn run(&self, [images, rows, channels]: Span, memory: *mut u8) {
        // A patch has one padding word, so images with their own zero points do not share a block.
        for images in even_blocks(images, if self.image_zeros.is_some() { 1 } else { usize::MAX }) {
            let zero = self.image_zeros.map_or(self.input.zero, |zeros| zeros[images.start]);
            let (schedule, input) = (self.schedule, Input { zero, ..self.input });
            let padding_word = input.get_padding_word(schedule.isa);
            let context =
                Context { schedule, input, padding_word, epilogue: &self.epilogue, memory };
            // SAFETY: the job's operands and `memory` are valid, and this is a part of the span.
            unsafe { compute_blocks(&context, [images, rows.clone(), channels.clone()]) };
        }
    }
}

/// # Safety
/// The contract of [`Context`] holds, for the region of the span.
unsafe fn compute_blocks(context: &Context, [images, rows, channels]: Span) {
    let schedule @ Schedule { block, winograd, axes, .. } = context.schedule;
    let sheet_count = winograd.as_ref().map_or(1, |(tiling, _)| tiling.sheet_count());
    let (span, depthwise) = (schedule.get_unit_span(), schedule.get_depthwise_weights());
    for images in even_blocks(images.start * sheet_count..images.end * sheet_count, block.units[0])
    {
        for rows in aligned_blocks(rows.clone(), span, block.units[1]) {
            for columns in aligned_blocks(0..axes[1].outputs, span, block.units[2]) {
                let region = [images.clone(), rows.clone(), columns, channels.clone()];
                // SAFETY: `region` is at most a block, and for Winograd its first axis counts sheets.
                unsafe {
                    match (winograd, depthwise) {
                        (Some((tiling, weights)), _) => {
                            winograd::compute_block(context, tiling, weights, &region)
                        }
                        (_, Some(weights)) => depthwise::compute_block(context, weights, &region),
                        _ => direct::compute_block(context, &region),
                    }
                }
            }
        }
    }
}
