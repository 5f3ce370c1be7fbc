//! Pools with pixels in the lanes: in each region, along whichever axis fills them most cheaply.

use super::job::{Labels, Pooling};
use crate::{
    kernels::pool::argmaxpool_strided::Fill,
    micro::argmaxpool_strided::{Args, Kernel},
    ops::pool::region::{Region, Steps},
    runtime::Isa,
    tensor::{blocks::blocks, loops::Loop},
};
use core::ops::Range;

/// The operands of a [`Loop`] over a region's outputs.
const INPUT: usize = 0;
const OUTPUT: usize = 1;
const INDEX: usize = 2;
const LABEL: usize = 3;

/// # Safety
/// The contract of [`Pooling`] holds.
pub unsafe fn run(job: &Pooling, rows: &Range<usize>) {
    let [batch, height, width, channels] = job.x.shape;
    // The border regions of a block are pooled while it is still in the L2 cache.
    let block_len = job.isa.profile().l2_block_bytes() / size_of::<f32>();
    let planes = (block_len / (height * width)).max(1).next_multiple_of(job.isa.lanes());
    for image in 0..batch {
        for channels in
            blocks(channels, if job.has_adjacent_channels() { channels } else { planes })
        {
            job.for_each_region(rows, |region, steps, labels| {
                // SAFETY: the caller's contract.
                unsafe { pool(job, region, steps, labels, image, channels.clone()) };
            });
        }
    }
}

/// # Safety
/// As for [`run`], and the region, the image and the channels are the job's.
unsafe fn pool(
    job: &Pooling,
    region: &Region,
    steps: &Steps,
    labels: &Labels,
    image: usize,
    channels: Range<usize>,
) {
    let Pooling { x, y, index, .. } = job;
    let [down, across] = [0, 1].map(|i| Loop {
        len: region.outputs[i],
        strides: [
            steps.windows[i],
            y.strides[1 + i],
            index.strides[1 + i],
            labels.windows[i] as usize,
        ],
    });
    let deep =
        Loop { len: channels.len(), strides: [x.strides[3], y.strides[3], index.strides[3], 0] };
    let corner = [image, region.corner[0], region.corner[1], channels.start];
    let nest = |loops: [Loop<4>; 3], channels, dense_lines| Args {
        shape: loops.map(|axis| axis.len),
        channels,
        window: region.taps,
        input: x.at([image, 0, 0, corner[3]]).wrapping_add(steps.offset),
        input_strides: loops.map(|axis| axis.strides[INPUT]),
        tap_strides: steps.taps,
        dense_lines,
        output: y.at(corner),
        output_strides: loops.map(|axis| axis.strides[OUTPUT]),
        index: index.at(corner),
        index_strides: loops.map(|axis| axis.strides[INDEX]),
        label: labels.first,
        label_steps: loops.map(|axis| axis.strides[LABEL] as u32),
        tap_label_steps: labels.taps,
    };

    // What lies between a line's taps may be read only if it is part of `x`.
    let along_rows = match job.has_adjacent_channels() {
        true => nest([Loop::UNIT, down, across], deep.len, x.strides[2] == deep.len),
        false => nest([deep, down, across], 1, x.strides[2] == 1),
    };
    let others = [nest([deep, across, down], 1, false), nest([down, across, deep], 1, false)];
    let candidates = [
        (job.isa, &along_rows),
        (job.isa, &others[0]),
        (job.isa, &others[1]),
        (Isa::SCALAR, &along_rows),
    ];
    let (isa, args) = candidates
        .into_iter()
        .min_by_key(|(isa, args)| cost(isa.lanes(), args))
        .unwrap_or(candidates[0]);
    // SAFETY: each candidate spans the region's real taps in `x`, and its outputs.
    unsafe { Kernel::best(isa).call(args) };
}

/// About the time for every output, in half cycles.
fn cost(lanes: usize, args: &Args) -> usize {
    let ([planes, lines, pixels], [rows, columns]) = (args.shape, args.window);
    // For each tap of a line, and for its set-up and its results.
    let (tap, rest) = match args.fill(lanes) {
        _ if lanes == 1 => (3 * pixels * args.channels, 4 * pixels * args.channels),
        Fill::Span(group) => (3 * pixels.div_ceil(group), 8 * pixels.div_ceil(group)),
        Fill::Even => (5 * pixels.div_ceil(lanes), 0),
        Fill::Gather => {
            ((3 + 2 * lanes) * pixels.div_ceil(lanes) * args.channels, 4 * pixels * args.channels)
        }
    };
    (planes * lines).saturating_mul(tap.saturating_mul(rows * columns).saturating_add(rest + 30))
}
