//! Pools with channels in the lanes. One window's pointers serve a whole region.

use super::job::Pooling;
use crate::{
    micro::argmaxpool,
    runtime::scratch_layout::{Buffer, ScratchLayout},
};
use core::ops::Range;

/// Larger windows go by strides, so that scratch memory stays bounded.
const MAX_TAPS: usize = 1 << 16;

/// Whether channels fill the lanes better than pixels would. Several narrow pixels can share a
/// vector, unless there are gaps between them.
pub fn suits(job: &Pooling) -> bool {
    let channels = job.x.shape[3];
    let pixel_strides = [job.x.strides[2], job.y.strides[2], job.index.strides[2]];
    let by_pixels =
        channels == 1 || (channels <= job.isa.lanes() && pixel_strides == [channels; 3]);
    job.has_adjacent_channels() && !by_pixels && job.real_taps() <= MAX_TAPS
}

/// A pointer and a label for each tap of a window.
pub struct TapTables {
    pointers: Buffer,
    labels: Buffer,
}

impl TapTables {
    pub fn new(layout: &mut ScratchLayout, max_taps: usize) -> Self {
        let len = max_taps.min(MAX_TAPS);
        Self { pointers: layout.add::<*const f32>(len), labels: layout.add::<u32>(len) }
    }
}

/// # Safety
/// The contract of [`Pooling`] holds, its channels are adjacent, and it has at most [`MAX_TAPS`].
/// `memory` holds `tables`, which are for its largest window.
pub unsafe fn run(job: &Pooling, rows: &Range<usize>, tables: &TapTables, memory: *mut u8) {
    let [batch, _, _, channels] = job.x.shape;
    for image in 0..batch {
        job.for_each_region(rows, |region, steps, labels| {
            let taps = region.taps[0] * region.taps[1];
            let pointers = tables.pointers.get::<*const f32>(memory, taps);
            let label_table = tables.labels.get::<u32>(memory, taps);
            let first = job.x.at([image, 0, 0, 0]).wrapping_add(steps.offset);
            for u in 0..region.taps[0] {
                for v in 0..region.taps[1] {
                    let [down, across] = labels.taps;
                    let offset = u * steps.taps[0] + v * steps.taps[1];
                    let tap = u * region.taps[1] + v;
                    // SAFETY: the table has a pointer and a label for each of `taps`.
                    unsafe {
                        pointers.add(tap).write(first.wrapping_add(offset));
                        label_table.add(tap).write(u as u32 * down + v as u32 * across);
                    }
                }
            }

            // A call takes a row of the region, or the column if that is all it has.
            let (along, outer) = if region.outputs[1] > 1 { (1, 0) } else { (0, 1) };
            let corner = [image, region.corner[0], region.corner[1], 0];
            let kernel = argmaxpool::for_taps(job.isa, taps);
            let mut args = argmaxpool::Args {
                output_pixels: region.outputs[along],
                pooling_elements: taps,
                channels,
                input: pointers,
                step: 0,
                input_offset: 0,
                input_stride: steps.windows[along],
                output: job.y.at(corner),
                output_stride: job.y.strides[1 + along],
                index: job.index.at(corner),
                index_gap: job.index.strides[1 + along].saturating_sub(channels),
                labels: label_table,
                label_offset: labels.first,
                label_step: labels.windows[along],
            };
            for _ in 0..region.outputs[outer] {
                // SAFETY: each pointer plus an offset is a real tap of `x`, whose channels are
                // adjacent, and the outputs are this line of the region in `y` and `index`.
                unsafe { kernel.call(&args) };
                args.input_offset = args.input_offset.wrapping_add(steps.windows[outer]);
                args.output = args.output.wrapping_add(job.y.strides[1 + outer]);
                args.index = args.index.wrapping_add(job.index.strides[1 + outer]);
                args.label_offset = args.label_offset.wrapping_add(labels.windows[outer]);
            }
        });
    }
}
