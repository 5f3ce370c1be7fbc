//! The fast way: one kernel call for each line of windows, in the output's own order.

use super::{patches::Job, sink::Sink};
use crate::{
    micro::{Family, im2col::Args},
    tensor::{Layout, blocks::blocks, window::MAX_EXTENT},
};
use bytemuck::Pod;

/// In NCHW, smaller planes go faster with many channels to a call, if there are many.
const MIN_PLANE_BYTES: usize = 1 << 10;
const MIN_CHANNELS: usize = 4;

/// Whether runs are contiguous in `y` and can be found by column in `x`.
pub fn suits<T>(job: &Job<T>) -> bool {
    let Job { plan, x, y, .. } = job;
    let ([_, _, width, channels], [_, _, pixel_stride, channel_stride]) = (x.shape, x.strides);
    let columns = plan.axes[1];
    let extent =
        columns.position(columns.outputs, columns.kernel).unsigned_abs() + columns.before + width;
    let has_columns = match plan.layout {
        Layout::Nhwc => channel_stride == 1 && (width == 1 || pixel_stride >= channels),
        Layout::Nchw => {
            let plane_bytes = y.shape[2] * size_of::<T>();
            pixel_stride == 1 && (plane_bytes >= MIN_PLANE_BYTES || channels < MIN_CHANNELS)
        }
    };
    let columns_fit = extent as u128 * pixel_stride.max(channels) as u128 <= MAX_EXTENT;
    has_columns && columns_fit && plan.inflate == [1, 1] && y.strides[2] == 1 && !x.is_empty()
}

/// # Safety
/// The contract of [`Job`] holds, and it [`suits`]. `stage` is the plan's scratch memory.
pub unsafe fn run<T: Pod + Default>(job: &Job<T>, stage: *mut u8)
where
    Args<T>: Family,
{
    // SAFETY: the caller's contract.
    unsafe {
        match job.plan.layout {
            Layout::Nhwc => nhwc(job, stage),
            Layout::Nchw => nchw(job, stage),
        }
    }
}

/// A sink for one image's output from `start`. It streams if `y` is large and the calls fill it in
/// order.
fn sink<T: Pod>(job: &Job<T>, start: *mut T, in_order: bool, run: usize, stage: *mut u8) -> Sink<T>
where
    Args<T>: Family,
{
    let Job { plan, y, .. } = job;
    let dense = y.shape[1] == 1 || y.strides[1] == y.shape[2];
    match in_order && dense && plan.outgrows_caches() {
        true => Sink::non_temporal(plan.isa, start, run, stage),
        false => Sink::direct(plan.isa),
    }
}

/// # Safety
/// As for [`run`].
unsafe fn nhwc<T: Pod + Default>(job: &Job<T>, stage: *mut u8)
where
    Args<T>: Family,
{
    let Job { plan, x, y, pad, .. } = *job;
    let ([rows, columns], [batch, _, width, channels]) = (plan.axes, x.shape);
    let pixel_stride = if width == 1 { channels } else { x.strides[2] };
    // A window's row is one run if its pixels are adjacent, or are single elements; else each is.
    let dense_rows = pixel_stride == channels;
    let merged = columns.kernel == 1 || (dense_rows && (columns.dilation == 1 || channels == 1));
    let (calls, run) =
        if merged { (1, columns.kernel * channels) } else { (columns.kernel, channels) };
    // Several calls fill in a block while it is in the L1 cache.
    let block_bytes = plan.isa.profile().l1_block_bytes() / 2;
    let block =
        if merged { columns.outputs } else { (block_bytes / size_of::<T>()).div_ceil(y.shape[2]) };

    for image in 0..batch {
        let mut sink =
            sink(job, y.at([image, job.rows.start * columns.outputs, 0]), merged, run, stage);
        for row in job.rows.clone() {
            let real_rows = rows.real_taps(row);
            let top = if real_rows.is_empty() { 0 } else { rows.position(row, real_rows.start) };
            for windows in blocks(columns.outputs, block) {
                for tap in 0..calls {
                    let args = Args {
                        windows: windows.len(),
                        rows: rows.kernel,
                        run,
                        real_rows: real_rows.clone(),
                        input: x.at([image, top as usize, 0, 0]),
                        input_row_stride: rows.dilation.wrapping_mul(x.strides[1]),
                        width: (width - 1) * pixel_stride + channels,
                        first_column: columns.position(windows.start, tap) * pixel_stride as isize,
                        window_step: columns.stride * pixel_stride,
                        column_step: if merged { columns.dilation } else { 1 },
                        pad,
                        output: y.at([
                            image,
                            row * columns.outputs + windows.start,
                            tap * channels,
                        ]),
                        output_window_stride: y.strides[1],
                        output_row_stride: columns.kernel * channels,
                    };
                    // SAFETY: a run within `width` holds only pixels of `x`, the output is these
                    // windows of `y`, and merged calls fill `y` in order.
                    unsafe { sink.put(&args) };
                }
            }
        }
        // SAFETY: `y` is still writable.
        unsafe { sink.finish() };
    }
}

/// # Safety
/// As for [`run`].
unsafe fn nchw<T: Pod + Default>(job: &Job<T>, stage: *mut u8)
where
    Args<T>: Family,
{
    let Job { plan, x, y, pad, .. } = *job;
    let ([rows, columns], [batch, _, width, channels]) = (plan.axes, x.shape);
    for image in 0..batch {
        let mut sink = sink(job, y.at([image, 0, 0]), true, columns.outputs, stage);
        for channel in 0..channels {
            for tap in 0..rows.kernel {
                let real_rows = rows.real_outputs(tap);
                let top =
                    if real_rows.is_empty() { 0 } else { rows.position(real_rows.start, tap) };
                let args = Args {
                    windows: columns.kernel,
                    rows: rows.outputs,
                    run: columns.outputs,
                    real_rows,
                    input: x.at([image, top as usize, 0, channel]),
                    input_row_stride: rows.stride.wrapping_mul(x.strides[1]),
                    width,
                    first_column: columns.position(0, 0),
                    window_step: columns.dilation,
                    column_step: columns.stride,
                    pad,
                    output: y.at([image, (channel * rows.kernel + tap) * columns.kernel, 0]),
                    output_window_stride: y.strides[1],
                    output_row_stride: columns.outputs,
                };
                // SAFETY: the real rows are dense rows of `x`, the output is these taps' planes of
                // `y`, and the calls fill `y` in order.
                unsafe { sink.put(&args) };
            }
        }
        // SAFETY: `y` is still writable.
        unsafe { sink.finish() };
    }
}
