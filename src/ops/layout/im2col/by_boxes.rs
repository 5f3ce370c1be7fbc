//! The way for short lines, on which a call for each would cost more than its moves. Where no window
//! is clipped, the output is one strided box of the input. So a block of the input is first laid
//! out on the stack with its padding.

use super::patches::Job;
use crate::{
    copy::{fill::fill, strided::copy},
    micro::{Family, im2col},
    runtime::scratch::Stack,
    tensor::{Layout, blocks::blocks, strided::Strided, window::Axis},
};
use bytemuck::Pod;
use core::ops::Range;

const STAGE_BYTES: usize = 16 << 10;
/// The bytes of input that can be staged in the time of the calls for a line.
const SHORT_LINE: usize = 1 << 10;

/// The rows of outputs, and the channels, that are copied together.
#[derive(Clone, Copy)]
pub struct Block {
    rows: usize,
    channels: usize,
    /// The pixels in a row of the stage, if there is one.
    width: Option<usize>,
}

/// The padded inputs from the first tap of some outputs to their last.
fn span(axis: &Axis, outputs: usize) -> usize {
    (outputs - 1) * axis.stride + (axis.kernel - 1) * axis.dilation + 1
}

/// Whether a row is split by its columns' remainders, which makes each tap's a contiguous run.
fn has_phases<T>(job: &Job<T>) -> bool {
    job.plan.layout == Layout::Nchw && job.plan.axes[1].stride > 1
}

/// Whether a stage costs less than it saves the other ways.
fn stage_pays<T>(job: &Job<T>) -> bool {
    let (Job { plan, x, .. }, size) = (job, size_of::<T>());
    let ([rows, columns], [_, height, width, channels]) = (plan.axes, x.shape);
    if plan.inflate != [1, 1] {
        return true;
    }
    let line = (width * channels).saturating_mul(size);
    match plan.layout {
        Layout::Nhwc => {
            let has_short_runs = match channels {
                1 => columns.dilation > 1 || x.strides[2] > 1,
                _ => x.strides[3] > 1 || (x.strides[2] > channels && channels < 32 / size),
            };
            has_short_runs || line <= SHORT_LINE / rows.stride.min(rows.kernel)
        }
        Layout::Nchw => {
            let overlap = rows.kernel * columns.kernel / rows.stride / columns.stride;
            let rereads_far = overlap >= 4
                && columns.outputs >= 256 / size
                && height * width > 2 * STAGE_BYTES / size;
            let is_even = columns.stride == 2 && size == 4 && columns.outputs >= plan.isa.lanes();
            rereads_far || x.strides[2] > 1 || !(columns.stride == 1 || is_even)
        }
    }
}

impl Block {
    /// `None` if another way is faster, or a row of windows does not fit the stage.
    pub fn new<T>(job: &Job<T>) -> Option<Self> {
        let (axes @ [rows, columns], channels) = (job.plan.axes, job.x.shape[3]);
        let taps = rows.kernel * columns.kernel;
        // Small planes are filled in while they are in the L1 cache.
        let planes = (job.plan.isa.profile().l1_bytes
            / 2
            / size_of::<T>()
            / (taps * rows.outputs * columns.outputs))
            .max(1);
        let [least, most] = match job.plan.layout {
            Layout::Nhwc => [channels; 2],
            Layout::Nchw => [1, planes.min(channels)],
        };
        let is_inside = |axis: &Axis| axis.before == 0 && span(axis, axis.outputs) <= axis.size;
        // Many windows that abut need only be transposed.
        let abut = (columns.kernel, columns.dilation) == (columns.stride, 1) && columns.size >= 64;
        if axes.iter().all(is_inside) && job.plan.inflate == [1, 1] && (abut || !has_phases(job)) {
            let streams = job.plan.outgrows_caches() && !stage_pays(job);
            return (!streams).then_some(Self { rows: rows.outputs, channels: most, width: None });
        }
        let phases = if has_phases(job) { columns.stride } else { 1 };
        let width = span(&columns, columns.outputs).next_multiple_of(phases);
        let room = STAGE_BYTES / size_of::<T>() / width;
        let count =
            ((room / least).checked_sub(span(&rows, 1))? / rows.stride + 1).min(rows.outputs);
        let height = span(&rows, count);
        let is_used = height * width <= (count * columns.outputs * taps).saturating_mul(8);
        (is_used && stage_pays(job)).then_some(Self {
            rows: count,
            channels: most.min(room / height),
            width: Some(width),
        })
    }
}

/// # Safety
/// The contract of [`Job`] holds, and `block` is its own.
#[inline(never)]
pub unsafe fn run<T: Pod + Default>(job: &Job<T>, block: Block)
where
    im2col::Args<T>: Family,
{
    let Job { plan, x, y, .. } = *job;
    let ([rows, columns], [batch, _, _, channels]) = (plan.axes, x.shape);
    // The strides of `y` by output row and column, tap row and column, and channel.
    let [window, tap, channel] = match plan.layout {
        Layout::Nhwc => [y.strides[1], channels * y.strides[2], y.strides[2]],
        Layout::Nchw => [y.strides[2], y.strides[1], rows.kernel * columns.kernel * y.strides[1]],
    };
    let strides = [columns.outputs * window, window, columns.kernel * tap, tap, channel];
    let mut stages = const { [Stack::<STAGE_BYTES>::new(), Stack::new()] };
    let [padded, phases] = stages.each_mut().map(Stack::start);
    for image in 0..batch {
        for channels in blocks(channels, block.channels) {
            for band in blocks(job.rows.len(), block.rows) {
                let first = job.rows.start + band.start;
                let shape =
                    [band.len(), columns.outputs, rows.kernel, columns.kernel, channels.len()];
                let start =
                    y.at([image, 0, 0]).wrapping_add(first * strides[0] + channels.start * channel);
                let to = Strided::new(start, shape, strides);
                let x = x.narrow(0, image..image + 1).narrow(3, channels.clone());
                let reach = first * rows.stride..first * rows.stride + span(&rows, band.len());
                // SAFETY: `to` is this block of `y`, and its windows lie in `x` or in the stage.
                unsafe {
                    let x = match block.width {
                        Some(width) => pad(job, x, reach, width, padded),
                        None => x.narrow(1, reach),
                    };
                    match has_phases(job) && block.width.is_some() {
                        true => copy_by_phases(job, x, to, phases),
                        false => copy(plan.isa, windows(&plan.axes, x, shape), to),
                    }
                }
            }
        }
    }
}

/// The windows of an image with no padding.
fn windows<T>([rows, columns]: &[Axis; 2], x: Strided<T, 4>, shape: [usize; 5]) -> Strided<T, 5> {
    let [_, down, across, channel] = x.strides;
    let mut strides = [down, across, down, across, channel];
    // A step that is never taken may wrap.
    for (stride, step) in
        strides.iter_mut().zip([rows.stride, columns.stride, rows.dilation, columns.dilation])
    {
        *stride = stride.wrapping_mul(step);
    }
    Strided::new(x.start, shape, strides)
}

/// Lays some rows of a padded image out densely, in the plan's layout.
///
/// # Safety
/// `x` is a readable image of the job's, and `stage` has room.
unsafe fn pad<T: Pod + Default>(
    job: &Job<T>,
    x: Strided<T, 4>,
    rows: Range<usize>,
    width: usize,
    stage: *mut T,
) -> Strided<T, 4>
where
    im2col::Args<T>: Family,
{
    let (plan, shape) = (job.plan, [1, rows.len(), width, x.shape[3]]);
    let padded = Strided::dense(stage, plan.layout.arrange(shape)).permute(plan.layout.nhwc_axes());
    let (mut from, mut to) = (x, padded);
    for (i, reach) in [rows, 0..width].into_iter().enumerate() {
        let (before, inflate) = (plan.axes[i].before, plan.inflate[i]);
        let pixel = |edge: usize| edge.saturating_sub(before).div_ceil(inflate).min(x.shape[1 + i]);
        let real = pixel(reach.start)..pixel(reach.end);
        let skipped = (before + real.start * inflate).saturating_sub(reach.start);
        to.start = to.start.wrapping_add(skipped.wrapping_mul(to.strides[1 + i]));
        to.strides[1 + i] = to.strides[1 + i].wrapping_mul(inflate);
        from = from.narrow(1 + i, real);
    }
    // SAFETY: the caller's contract, and `to` is where those pixels lie in the stage.
    unsafe {
        fill(plan.isa, job.pad, Strided::dense(stage, [shape.iter().product()]));
        copy(plan.isa, from, Strided::new(to.start, from.shape, to.strides));
    }
    padded
}

/// # Safety
/// `x` is dense planes that hold the windows of `to`, with a width that is a multiple of the stride.
/// `stage` has room for them.
unsafe fn copy_by_phases<T: Pod>(job: &Job<T>, x: Strided<T, 4>, to: Strided<T, 5>, stage: *mut T) {
    let (isa, [rows, columns]) = (job.plan.isa, job.plan.axes);
    let ([_, height, width, channels], Axis { stride, kernel, dilation, .. }) = (x.shape, columns);
    let phase = [1, channels, height, width / stride];
    let len = phase.iter().product();
    // SAFETY: the caller's contract.
    unsafe {
        copy(
            isa,
            Strided::dense(x.start, [len, stride]).transpose(),
            Strided::dense(stage, [stride, len]),
        )
    };
    // Taps that are `stride` apart read the same phase.
    for tap in 0..stride.min(kernel) {
        let start = stage.wrapping_add(tap * dilation % stride * len + tap * dilation / stride);
        let x = Strided::dense(start, phase).permute(Layout::Nchw.nhwc_axes());
        let (mut shape, mut strides) = (to.shape, to.strides);
        (shape[3], strides[3]) = ((kernel - tap).div_ceil(stride), strides[3].wrapping_mul(stride));
        let to = Strided::new(to.at([0, 0, 0, tap, 0]), shape, strides);
        // SAFETY: these are the same taps in the phase and in `to`.
        unsafe { copy(isa, windows(&[rows, Axis { stride: 1, ..columns }], x, shape), to) };
    }
}
