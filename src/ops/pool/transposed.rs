//! Moves planes whose rows would fill the lanes badly to NHWC and back, a few at a time.

use super::region::most_taps;
use crate::{
    micro::transpose::{Args, Kernel},
    runtime::{
        Isa,
        scratch_layout::{Buffer, ScratchLayout},
    },
    tensor::{blocks::blocks, strided::Strided, window::Axis},
};
use core::{array, ops::Range};

/// The pixels of the largest plane that is transposed.
const SMALL_PLANE: usize = 4 << 10;

/// A tensor with its axes in NHWC order.
type Tensor = Strided<f32, 4>;

#[derive(Clone, Copy, Debug)]
pub struct Transposed {
    /// The planes that go together.
    pub channels: usize,
    /// The pixels of an input plane, and of an output plane.
    pixels: [usize; 2],
}

impl Transposed {
    /// If it pays.
    pub fn new(isa: Isa, axes @ [rows, columns]: &[Axis; 2], channels: usize) -> Option<Self> {
        let lanes = isa.lanes();
        if lanes == 1 || channels < 2 {
            return None;
        }
        // Each clipped column goes an element at a time, and each line of outputs has a set-up. So
        // the width that repays those grows with the square of the window's.
        let is_clipped =
            columns.real_taps(0).len().min(columns.real_taps(columns.outputs - 1).len())
                < columns.kernel;
        let overhang = (most_taps(axes)[1] - 1).max(1) as f32;
        let least_width = overhang * overhang * if is_clipped { 10.0 } else { 8.0 };
        let waste = channels.next_multiple_of(lanes) as f32 / channels as f32;
        // Padding can make the output plane the larger one.
        let pixel_count = (rows.size * columns.size).max(rows.outputs * columns.outputs);
        // The number of channels can change the order of a sum.
        let together = (isa.spec_profile().l1_bytes / size_of::<f32>() / pixel_count)
            .clamp(1, channels.min(128));
        Self::of(axes, together.next_multiple_of(lanes.max(16)))
            .filter(|_| columns.size as f32 * waste < least_width)
    }

    /// For so many `channels` at a time, if the planes are small.
    pub fn of([rows, columns]: &[Axis; 2], channels: usize) -> Option<Self> {
        let pixels = [rows.size * columns.size, rows.outputs * columns.outputs];
        (pixels[0].max(pixels[1]) <= SMALL_PLANE).then_some(Self { channels, pixels })
    }

    /// Adds the buffers of the input and of `N` outputs.
    pub fn add_buffers<const N: usize>(&self, layout: &mut ScratchLayout) -> (Buffer, [Buffer; N]) {
        let mut add = |pixel_count: usize| layout.add::<f32>(pixel_count * self.channels);
        (add(self.pixels[0]), array::from_fn(|_| add(self.pixels[1])))
    }

    /// Writes `rows` of each `y`, by way of `pool`, which gets tensors with adjacent channels.
    ///
    /// # Safety
    /// `x` is readable, and `ys` are writable, not empty and apart. `memory` holds the `buffers` of
    /// [`add_buffers`](Self::add_buffers). `pool` writes `rows` from their windows along `down`, and `copy`
    /// copies its first box to its second.
    pub unsafe fn run<const N: usize>(
        &self,
        copy: impl Fn(Tensor, Tensor),
        down: &Axis,
        rows: &Range<usize>,
        (x, ys): (Tensor, [Tensor; N]),
        (buffers, memory): ((Buffer, [Buffer; N]), *mut u8),
        pool: impl Fn(Tensor, [Tensor; N]),
    ) {
        let stage = |buffer: Buffer, shape @ [_, height, width, _]: [usize; 4]| Strided {
            start: buffer.get(memory, height * width * self.channels),
            shape,
            strides: [0, width * self.channels, self.channels, 1],
        };
        let taps = down.reach(rows);
        for image in 0..x.shape[0] {
            for channels in blocks(x.shape[3], self.channels) {
                let part =
                    |all: Tensor| all.narrow(0, image..image + 1).narrow(3, channels.clone());
                let (x, ys) = (part(x), ys.map(part));
                let input = stage(buffers.0, x.shape);
                let results = array::from_fn(|i| stage(buffers.1[i], ys[i].shape));
                copy(x.narrow(1, taps.clone()), input.narrow(1, taps.clone()));
                pool(input, results);
                for (result, y) in results.iter().zip(ys) {
                    copy(result.narrow(1, rows.clone()), y.narrow(1, rows.clone()));
                }
            }
        }
    }
}

/// Copies one image to or from a stage. The general `copy` would link the transposes of every
/// element size, about 170 KB on x86-64, into a program that only calls argmaxpool.
///
/// # Safety
/// The two have one shape and are apart, `from` is readable, and `to` is writable.
#[inline(never)]
pub unsafe fn copy_image(isa: Isa, from: Tensor, to: Tensor) {
    let [_, height, width, channels] = to.shape;
    let is_one_line = |each: Tensor| each.strides[1] == width * each.strides[2];
    let lines = if is_one_line(from) && is_one_line(to) { 1 } else { height };
    for line in 0..lines {
        let mut pair = [from, to].map(|each| Strided {
            start: each.at([0, line, 0, 0]).cast::<u32>(),
            shape: [height / lines * width, channels],
            strides: [each.strides[2], each.strides[3]],
        });
        let suits = |[from, to]: [Strided<u32, 2>; 2]| [from.strides[1], to.strides[0]] == [1; 2];
        if !suits(pair) {
            pair = pair.map(Strided::transpose);
        }
        let ([from, to], [rows, columns]) = (pair, pair[0].shape);
        // SAFETY: the two matrices are the same pixels of the two images.
        unsafe {
            if suits(pair) {
                let (input, input_stride) = (from.start.cast_const(), from.strides[0]);
                let (output, output_stride) = (to.start, to.strides[1]);
                let args = Args { rows, columns, input, input_stride, output, output_stride };
                Kernel::<u32>::best(isa).call(&args);
                continue;
            }
            for row in 0..rows {
                (0..columns).for_each(|at| to.at([row, at]).write(from.at([row, at]).read()));
            }
        }
    }
}
