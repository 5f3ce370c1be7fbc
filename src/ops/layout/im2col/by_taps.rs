//! The general way, for any inflation, strides and sizes: fill a block of the output with padding,
//! then copy each tap's real pixels into it, which always form a strided box.

use super::patches::Job;
use crate::{
    copy::{fill::fill, strided::copy},
    micro::{Family, im2col},
    tensor::{Layout, blocks::blocks, strided::Strided, window::Axis},
};
use bytemuck::Pod;
use core::ops::Range;

/// Evenly spaced outputs for which one tap is a pixel of the input, and those pixels.
struct Hits {
    count: usize,
    output: usize,
    output_step: usize,
    pixel: usize,
    pixel_step: usize,
}

fn hits(axis: &Axis, inflate: usize, tap: usize, outputs: Range<usize>) -> Option<Hits> {
    let real = axis.real_outputs(tap);
    let real = real.start.max(outputs.start)..real.end.min(outputs.end);
    let position = |output| axis.position(output, tap) as usize;
    // The pattern of hits repeats within `inflate` outputs.
    let mut found =
        real.clone().take(2 * inflate).filter(|&output| position(output) % inflate == 0);
    let output = found.next()?;
    let (output_step, count) = match found.next() {
        Some(second) => (second - output, (real.end - output).div_ceil(second - output)),
        None => (0, 1),
    };
    let pixel_step = output_step * axis.stride / inflate;
    Some(Hits { count, output, output_step, pixel: position(output) / inflate, pixel_step })
}

/// # Safety
/// The contract of [`Job`] holds.
pub unsafe fn run<T: Pod + Default>(job: &Job<T>)
where
    im2col::Args<T>: Family,
{
    let Job { plan, x, y, pad, .. } = *job;
    let ([rows, columns], [batch, _, _, channels]) = (plan.axes, x.shape);
    let taps = rows.kernel * columns.kernel;
    // A block is filled and then copied into while it is in the L2 cache.
    let block_len = plan.isa.profile().l2_block_bytes() / 2 / size_of::<T>();
    // `y` as `[image, window, element]`, and what a tap and a channel step over in the last.
    let (y, tap_step, channel_step, together) = match plan.layout {
        Layout::Nhwc => (y, channels, 1, channels),
        Layout::Nchw => {
            let together = (block_len / (y.shape[2] * taps)).clamp(1, channels);
            (y.permute([0, 2, 1]), 1, taps, together)
        }
    };
    let block = (block_len / (columns.outputs * taps * together)).max(1);
    for image in 0..batch {
        for channels in blocks(channels, together) {
            for band in blocks(job.rows.len(), block) {
                let band = job.rows.start + band.start..job.rows.start + band.end;
                let part = y
                    .narrow(0, image..image + 1)
                    .narrow(2, channels.start * taps..channels.end * taps);
                let windows = band.start * columns.outputs..band.end * columns.outputs;
                // SAFETY: this is a part of `y`.
                unsafe { fill(plan.isa, pad, part.narrow(1, windows)) };

                for u in 0..rows.kernel {
                    let Some(down) = hits(&rows, plan.inflate[0], u, band.clone()) else {
                        continue;
                    };
                    for v in 0..columns.kernel {
                        let Some(across) = hits(&columns, plan.inflate[1], v, 0..columns.outputs)
                        else {
                            continue;
                        };
                        let shape = [down.count, across.count, channels.len()];
                        let from = Strided::new(
                            x.at([image, down.pixel, across.pixel, channels.start]),
                            shape,
                            [
                                down.pixel_step * x.strides[1],
                                across.pixel_step * x.strides[2],
                                x.strides[3],
                            ],
                        );
                        let window = down.output * columns.outputs + across.output;
                        let element =
                            (u * columns.kernel + v) * tap_step + channels.start * channel_step;
                        let to = Strided::new(
                            y.at([image, window, element]),
                            shape,
                            [
                                down.output_step * columns.outputs * y.strides[1],
                                across.output_step * y.strides[1],
                                channel_step * y.strides[2],
                            ],
                        );
                        // SAFETY: the hits are pixels of `x`, and their places in `y`.
                        unsafe { copy(plan.isa, from, to) };
                    }
                }
            }
        }
    }
}
