//! Workloads for the kernels of convolution.

use ukern::micro::gemm::Output;
use ukern::micro::{Family, depthwise, max_abs, winograd};

use super::{Builder, Workload, build};
use crate::Buffer;
use crate::limits::{Operation, Work};

pub const FAMILIES: &[Builder] = &[
    |name| build(name, depthwise),
    |name| build(name, max_abs),
    |name| build(name, |kernel| winograd(kernel, std::convert::identity)),
    |name| build(name, |kernel| winograd(kernel, winograd::Integers)),
];

/// 3×3 windows over a few lines of a dense image.
fn depthwise(kernel: &'static depthwise::Kernel) -> Workload {
    const TAPS: usize = 3;
    let tile = kernel.tile();
    let [lines, pixels, channels] =
        [8, 24_usize.next_multiple_of(tile.pixels), 64_usize.next_multiple_of(tile.channels)];
    let line_stride = (pixels + TAPS - 1) * channels;
    let [x, w] = [(lines + TAPS - 1) * line_stride, TAPS * TAPS * channels].map(Buffer::random);
    let mut y = Buffer::zeroed(lines * pixels * channels);
    let axis = |outputs, step| {
        let end = (outputs + TAPS - 1) * step;
        depthwise::Axis { first: 0, stride: step, dilation: step, taps: TAPS, end }
    };
    let args = depthwise::Args {
        lines,
        pixels,
        channels,
        input: x.as_ptr(),
        axes: [axis(lines, line_stride), axis(pixels, channels)],
        weights: w.as_ptr(),
        weight_strides: [TAPS * channels, channels, 0],
        output: dense(&mut y, pixels, channels),
        ..Default::default()
    };
    let work = Work::MultiplyAdds(Operation::of(kernel), y.len() * TAPS * TAPS);
    let description = format!("3×3 to {lines}×{pixels} × {channels} channels");
    // SAFETY: the tensors are dense, and the image has a border for the last windows.
    unsafe { Workload::new(kernel, vec![args], [x, w, y], work, description) }
}

/// The pixels of a patch.
fn max_abs(kernel: &'static max_abs::Kernel) -> Workload {
    let [pixels, channels] = [400, 64];
    let (x, log_weights) =
        (Buffer::<f32>::random(pixels * channels), Buffer::<i32>::zeroed(channels));
    let mut maxima = Buffer::zeroed(pixels);
    let args = max_abs::Args {
        pixels,
        channels,
        x: x.as_ptr(),
        log_weights: log_weights.as_ptr(),
        maxima: maxima.as_mut_ptr(),
    };
    let work = Work::Pass { read: size_of_val(&*x), written: size_of_val(&*maxima) };
    let description = format!("{pixels} pixels × {channels} channels");
    // SAFETY: the buffers have `pixels` and `channels`.
    unsafe { Workload::new(kernel, vec![args], (x, log_weights, maxima), work, description) }
}

/// A row of tiles, from the image to the planes and back. To the integer kernels any bits will do.
fn winograd<A: Family<Tile = winograd::Tile>>(
    kernel: &'static winograd::Kernel<A>,
    typed: fn(winograd::Args) -> A,
) -> Workload {
    const TILES: usize = 7;
    const CHANNELS: usize = 64;
    // A spare cache line keeps the planes in different sets, as the operator does.
    const PLANE: usize = TILES * CHANNELS + 16;
    let winograd::Tile { stride, inputs, products, outputs, .. } = kernel.tile();
    let (row_len, pixels) = (((TILES - 1) * outputs * stride + inputs) * CHANNELS, TILES * outputs);
    let x = Buffer::random(inputs * row_len);
    let [mut planes, mut y] =
        [products * products * PLANE, outputs * pixels * CHANNELS].map(Buffer::zeroed);
    let forth = winograd::Args {
        tiles: TILES,
        channels: CHANNELS,
        planes: planes.as_mut_ptr(),
        plane_stride: PLANE,
        tile_stride: CHANNELS,
        side: winograd::Side::Input { x: x.as_ptr(), strides: [row_len, CHANNELS] },
    };
    let output = dense(&mut y, pixels, CHANNELS);
    let back = winograd::Args {
        side: winograd::Side::Output { rows: [0, outputs], pixels, output },
        ..forth
    };
    let between = products * products * TILES * CHANNELS * size_of::<f32>();
    let work = Work::Pass { read: size_of_val(&*x) + between, written: between + size_of_val(&*y) };
    let description = format!("{TILES} tiles × {CHANNELS} channels, both ways");
    // SAFETY: the tensors are dense and hold the tiles, and the channels are whole vectors.
    unsafe {
        Workload::new(kernel, vec![typed(forth), typed(back)], [x, planes, y], work, description)
    }
}

fn dense(y: &mut [f32], pixels: usize, channels: usize) -> Output {
    let (y_item_stride, y_row_stride) = (pixels * channels, channels);
    Output { y: y.as_mut_ptr(), y_item_stride, y_row_stride, ..Default::default() }
}
