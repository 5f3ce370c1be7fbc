//! Workloads of the pooling kernels.

use ukern::micro::{argmaxpool, argmaxpool_strided, max_index, pool, unpool};

use super::{Builder, Workload, build};
use crate::Buffer;
use crate::limits::Work;

pub const FAMILIES: &[Builder] = &[
    |name| build(name, argmaxpool),
    |name| build(name, argmaxpool_strided),
    |name| build(name, max_index),
    |name| build(name, pool),
    |name| build(name, unpool),
];

/// About the number of inputs, whatever the tile.
const INPUTS: usize = 32 << 10;

/// Windows that do not overlap, and fill the primary pass and two of any incremental ones.
fn argmaxpool(kernel: &'static argmaxpool::Kernel) -> Workload {
    let tile = kernel.tile();
    let taps = tile.primary + 2 * tile.incremental.unwrap_or(0);
    let channels = 128_usize.next_multiple_of(tile.channels);
    let pixels = INPUTS.div_ceil(taps * channels);
    let mut tensors = Tensors::new(pixels * channels, taps);
    let pointers: Vec<_> = tensors.x.chunks(channels).map(<[f32]>::as_ptr).collect();
    let args = argmaxpool::Args {
        output_pixels: pixels,
        pooling_elements: taps,
        channels,
        input: pointers.as_ptr(),
        step: taps,
        output: tensors.y.as_mut_ptr(),
        output_stride: channels,
        index: tensors.index.as_mut_ptr(),
        ..Default::default()
    };
    let (work, description) =
        (tensors.work(), format!("{pixels} × {taps} taps × {channels} channels"));
    // SAFETY: the tile takes `taps`, each has its pointer to `channels` values, and the outputs
    // are dense.
    unsafe { Workload::new(kernel, vec![args], (tensors, pointers), work, description) }
}

/// 2×2 windows that do not overlap, in NCHW.
fn argmaxpool_strided(kernel: &'static argmaxpool_strided::Kernel) -> Workload {
    const SIDE: usize = 128;
    const HALF: usize = SIDE / 2;
    let planes = INPUTS / (SIDE * SIDE);
    let mut tensors = Tensors::new(planes * HALF * HALF, 4);
    let args = argmaxpool_strided::Args {
        shape: [planes, HALF, HALF],
        channels: 1,
        window: [2, 2],
        input: tensors.x.as_ptr(),
        input_strides: [SIDE * SIDE, 2 * SIDE, 2],
        tap_strides: [SIDE, 1],
        dense_lines: true,
        output: tensors.y.as_mut_ptr(),
        output_strides: [HALF * HALF, HALF, 1],
        index: tensors.index.as_mut_ptr(),
        index_strides: [HALF * HALF, HALF, 1],
        label: 0,
        label_steps: [0, 2 * SIDE as u32, 2],
        tap_label_steps: [SIDE as u32, 1],
    };
    let (work, description) = (tensors.work(), format!("2×2 over {planes} planes of {SIDE}²"));
    // SAFETY: the windows tile the dense input exactly, and the outputs are dense.
    unsafe { Workload::new(kernel, vec![args], tensors, work, description) }
}

fn pool(kernel: &'static pool::Kernel) -> Workload {
    const SIDE: usize = 12;
    const CHANNELS: usize = 64;
    const ROW: usize = (2 * SIDE + 1) * CHANNELS;
    let (x, mut y) =
        (Buffer::<f32>::random((2 * SIDE + 1) * ROW), Buffer::zeroed(SIDE * SIDE * CHANNELS));
    let work = Work::Pass { read: size_of_val(&*x), written: size_of_val(&*y) };
    let args = pool::Args {
        shape: [1, SIDE, SIDE],
        channels: CHANNELS,
        window: [3, 3],
        input: x.as_ptr(),
        input_strides: [0, 2 * ROW, 2 * CHANNELS],
        tap_strides: [ROW, CHANNELS],
        output: y.as_mut_ptr(),
        output_strides: [0, SIDE * CHANNELS, CHANNELS],
        ..Default::default()
    };
    let description = format!("3×3 maxima by 2, to {SIDE}² × {CHANNELS} channels");
    // SAFETY: the windows cover the dense input exactly, and the output is dense.
    unsafe { Workload::new(kernel, vec![args], (x, y), work, description) }
}

fn max_index(kernel: &'static max_index::Kernel) -> Workload {
    let (indices, mut max) = (Buffer::<u32>::zeroed(INPUTS), Buffer::zeroed(1));
    let args = max_index::Args {
        rows: 1,
        columns: INPUTS,
        input: indices.as_ptr(),
        input_stride: 0,
        max: max.as_mut_ptr(),
    };
    let work = Work::Pass { read: size_of_val(&*indices), written: 0 };
    // SAFETY: `indices` is one row, and `max` is initialised.
    unsafe { Workload::new(kernel, vec![args], (indices, max), work, format!("{INPUTS} indices")) }
}

/// 2×2 windows in NHWC, each with its value at the top left.
fn unpool(kernel: &'static unpool::Kernel) -> Workload {
    const SIDE: usize = 12;
    const CHANNELS: usize = 64;
    let len = SIDE * SIDE * CHANNELS;
    let (x, mut index, mut y) =
        (Buffer::<f32>::random(len), Buffer::zeroed(len), Buffer::zeroed(4 * len));
    for (pixel, indices) in index.chunks_mut(CHANNELS).enumerate() {
        indices.fill((pixel / SIDE * 4 * SIDE + pixel % SIDE * 2) as u32);
    }
    let (mut all_found, strides) = (vec![false], [0, SIDE * CHANNELS, CHANNELS]);
    let args = unpool::Args {
        shape: [1, SIDE, SIDE],
        channels: CHANNELS,
        window: [2, 2],
        input: x.as_ptr(),
        input_strides: strides,
        index: index.as_ptr(),
        index_strides: strides,
        output: y.as_mut_ptr(),
        output_strides: [0, 2 * SIDE * CHANNELS, CHANNELS],
        first_index: 0,
        index_row_step: 2 * SIDE as u32,
        all_found: all_found.as_mut_ptr(),
    };
    let work =
        Work::Pass { read: size_of_val(&*x) + size_of_val(&*index), written: size_of_val(&*y) };
    let description = format!("2×2 from {SIDE}² × {CHANNELS} channels");
    // SAFETY: the tensors are dense, and `y` has a window for each input.
    unsafe { Workload::new(kernel, vec![args], (x, index, y, all_found), work, description) }
}

struct Tensors {
    x: Buffer<f32>,
    y: Buffer<f32>,
    index: Buffer<u32>,
}

impl Tensors {
    fn new(outputs: usize, taps: usize) -> Self {
        let (y, index) = (Buffer::zeroed(outputs), Buffer::zeroed(outputs));
        Self { x: Buffer::random(outputs * taps), y, index }
    }

    fn work(&self) -> Work {
        let written = size_of_val(&*self.y) + size_of_val(&*self.index);
        Work::Pass { read: size_of_val(&*self.x), written }
    }
}
