//! Convolution in thin groups, on the depthwise kernel. It is often bound by memory, so the input
//! is read in place where it can be.

use super::{
    context::Context,
    depthwise_weights::{DepthwiseWeights, MAX_FOLDED_CHANNELS, to_kernel_axis},
    filters::PackedFilters,
    input::{Region, Selection},
    patch::Channels,
    windows::select_image,
};
use crate::{
    copy::strided::copy,
    matmul::{epilogue::Destination, format::KernelOutput},
    micro::{
        depthwise::{Args, Axis, Bytes, Kernel},
        gemm::Output,
    },
    runtime::job::Span,
    tensor::{
        blocks::{even_blocks, region_of},
        strided::Strided,
        untyped::Untyped,
        window,
    },
};
use core::mem::MaybeUninit;

/// A line of fewer pixels leaves most of a tile idle.
const MIN_LINE_PIXELS: usize = 7;
const MAX_TILE_PIXELS: f64 = 32.0;
/// The lines in a chunk of the epilogue. They share most of their inputs.
const CHUNK_LINES: usize = 4;

/// Whether offsets tell the padding of `x` from its pixels, as they do unless they repeat or overflow.
fn has_distinct_offsets<T>(x: &Strided<T, 4>, axes: &[window::Axis; 2]) -> bool {
    axes.iter().zip(&x.strides[1..]).all(|(axis, &step)| {
        let outputs = axis.outputs as f64 + MAX_TILE_PIXELS;
        let span = axis.kernel as f64 * axis.dilation as f64 + axis.before as f64;
        step > 0 && (outputs * axis.stride as f64 + span) * step as f64 <= (isize::MAX / 2) as f64
    })
}

/// Computes the outputs of `region`.
///
/// # Safety
/// The contract of [`Context`] holds, and the pixels of `region` are at most a block.
pub unsafe fn compute_block(context: &Context, weights: &DepthwiseWeights, region: &Region) {
    let (schedule, [images, rows, columns, channels]) = (context.schedule, region);
    let (filters @ &PackedFilters { inputs, outputs, .. }, axes) =
        (&*schedule.filters, &schedule.axes);
    let (unit, pixels) = (weights.tile_channels, [rows, columns]);
    let is_transposed = axes[1].outputs < MIN_LINE_PIXELS.min(axes[0].outputs);
    let words = context.input.as_words().filter(|x| has_distinct_offsets(x, axes));
    let bytes = context
        .input
        .as_bytes()
        .filter(|(x, _)| inputs == 1 && outputs == 1 && has_distinct_offsets(x, axes));
    for units in
        even_blocks(0..channels.len().div_ceil(unit), schedule.block.channels.div_ceil(unit))
    {
        let channels = channels.start + units.start * unit
            ..channels.end.min(channels.start + units.end * unit);
        let range = channels.start / outputs * inputs..channels.end.div_ceil(outputs) * inputs;
        let bytes = bytes.filter(|_| channels.len() >= filters.isa().lanes());
        let in_place = words.map(Untyped::from).or(bytes.map(|(x, _)| x.into()));
        let (x, axes) = match in_place {
            Some(x) => {
                let x = x.part(&[images.clone(), 0..axes[0].size, 0..axes[1].size, range]);
                (x, [0, 1].map(|i| to_kernel_axis(&axes[i], pixels[i].start, x.strides[i + 1])))
            }
            None => {
                let inputs = Channels { words: range.len(), range, fill_words: true };
                let patch =
                    context.allocate_patch([images.len(), rows.len(), columns.len()], inputs);
                // SAFETY: `images` are within the input, and are all of the patch.
                unsafe { patch.fill(0, images.clone(), [rows.start, columns.start]) };
                let get_axis = |i: usize| patch.lines[i].get_patch_axis(pixels[i].len());
                (
                    patch.words.into(),
                    [0, 1].map(|i| to_kernel_axis(&get_axis(i), 0, patch.words.strides[i + 1])),
                )
            }
        };
        let bytes = bytes.map(|(_, bytes)| bytes);
        let call =
            Call { filters, weights, first_channel: channels.start, is_transposed, bytes, x, axes };
        let selection =
            Selection::dense(&[images.clone(), rows.clone(), columns.clone(), channels]);
        // SAFETY: `destination` has the pixels of the windows that `axes` describe in `x`.
        unsafe { context.write(&selection, None, &|destination| call.run(destination)) };
    }
}

/// The filters from `first_channel` on, and their input.
struct Call<'a> {
    filters: &'a PackedFilters,
    weights: &'a DepthwiseWeights,
    first_channel: usize,
    /// Tiles lie along a line, so in a narrow image the lines are its columns.
    is_transposed: bool,
    /// Set if `x` has bytes.
    bytes: Option<Bytes>,
    x: Untyped<4>,
    axes: [Axis; 2],
}

/// `axis` from its output `first` on.
fn skip_outputs(axis: Axis, first: usize) -> Axis {
    Axis { first: axis.first + (first * axis.stride) as isize, ..axis }
}

impl Call<'_> {
    /// # Safety
    /// `x` is readable, and has the inputs of `destination`, which meets its contract.
    unsafe fn run(&self, destination: &Destination<4>) {
        let (&PackedFilters { inputs, outputs, .. }, [images, .., channels]) =
            (self.filters, destination.shape());
        let (mut axes, mut weight_strides, mut order) =
            (self.axes, self.weights.strides, [0, 1, 2]);
        if self.is_transposed {
            axes.swap(0, 1);
            weight_strides.swap(0, 1);
            order.swap(0, 1);
        }
        let kernel = Kernel::best(self.filters.isa());
        for image in 0..images {
            let compute = |[lines, pixels, _]: &Span, output: KernelOutput| {
                let args = Args {
                    lines: lines.len(),
                    pixels: pixels.len(),
                    channels,
                    group_inputs: inputs,
                    group_outputs: outputs,
                    skipped: self.first_channel % outputs,
                    input: self.x.at([image, 0, 0, 0]).cast(),
                    bytes: self.bytes,
                    axes: [skip_outputs(axes[0], lines.start), skip_outputs(axes[1], pixels.start)],
                    weights: self.weights.start.wrapping_add(self.first_channel),
                    weight_strides,
                    output: output.cast(),
                };
                // SAFETY: `args` are the windows of a chunk, and its output.
                unsafe {
                    if self.may_fold(&args) {
                        self.call_folded(kernel, &args)
                    } else {
                        kernel.call(&args)
                    }
                };
            };
            let destination = destination.map(|pixels| select_image(pixels, image).permute(order));
            let granularity = [CHUNK_LINES, kernel.tile().pixels * self.weights.fold];
            // SAFETY: the span is all of `destination`, and `compute` writes each chunk.
            unsafe { destination.write(&region_of(destination.shape()), granularity, compute) };
        }
    }

    /// Whether the pixels of the input and the output are dense, with all the channels.
    fn may_fold(&self, Args { channels, axes, output, .. }: &Args) -> bool {
        self.weights.fold > 1
            && !self.is_transposed
            && [
                axes[1].stride,
                self.x.strides[2],
                self.filters.groups,
                output.y_row_stride,
                output.c_row_stride,
            ] == [*channels; 5]
    }

    /// Runs the kernel with several pixels as one, wherever the windows have no padding along the line.
    ///
    /// # Safety
    /// `args` meets its contract, and [`may_fold`](Self::may_fold).
    unsafe fn call_folded(&self, kernel: &Kernel, args: &Args) {
        let (&Args { pixels, channels, axes: [rows, columns], mut output, .. }, fold) =
            (args, self.weights.fold);
        let start = (columns.first.min(0).unsigned_abs() / channels).min(pixels);
        let last_tap = columns.first + ((columns.taps - 1) * columns.dilation) as isize;
        let end = (columns.end.saturating_add_signed(-last_tap) / channels).clamp(start, pixels);
        let mut bias = [MaybeUninit::<f32>::uninit(); MAX_FOLDED_CHANNELS];
        if !output.bias.is_null() {
            let repeated = Strided::dense(bias.as_mut_ptr().cast(), [fold, channels]);
            let original = Strided::new(output.bias.cast_mut(), repeated.shape, [0, 1]);
            // SAFETY: the bias has `channels` values, and the buffer holds `fold` copies.
            unsafe { copy(self.filters.isa(), original, repeated) };
            output.bias = repeated.start;
        }
        let remainder = (end - start) % fold;
        let parts = [
            (0..start, 1),
            (start..end - remainder, fold),
            (end - remainder..end, remainder),
            (end..pixels, 1),
        ];
        for (part, fold) in parts.into_iter().filter(|(part, _)| !part.is_empty()) {
            let (offset, channels) = (part.start * channels, fold * channels);
            let output = Output {
                y: output.y.wrapping_add(offset),
                y_row_stride: channels,
                c: if output.c.is_null() { output.c } else { output.c.wrapping_add(offset) },
                c_row_stride: channels,
                ..output
            };
            let axes = [rows, Axis { stride: channels, ..skip_outputs(columns, part.start) }];
            // SAFETY: the parts have the elements of `args`, and the weights and the bias repeat to match.
            unsafe {
                kernel.call(&Args { pixels: part.len() / fold, channels, axes, output, ..*args })
            };
        }
    }
}
