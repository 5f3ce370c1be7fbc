//! Workloads for softmax and the normalizations.

use ukern::micro::{local_response, normalize};

use super::{Builder, Workload, build};
use crate::Buffer;
use crate::limits::Work;

pub const FAMILIES: &[Builder] =
    &[|name| build(name, local_response), |name| build(name, normalize)];

/// An input and an output, and the work of a pass from one to the other.
fn tensors(inputs: usize, outputs: usize) -> (Buffer<f32>, Buffer<f32>, Work) {
    let [read, written] = [inputs, outputs].map(|len| len * size_of::<f32>());
    (Buffer::random(inputs), Buffer::zeroed(outputs), Work::Pass { read, written })
}

fn local_response(kernel: &'static local_response::Kernel) -> Workload {
    const LENGTH: usize = 16 << 10;
    let (x, mut y, work) = tensors(LENGTH, LENGTH);
    let squares = vec![1.0; LENGTH + 4];
    let args = local_response::Args {
        lines: 1,
        length: LENGTH,
        window: [1, 5],
        input: x.as_ptr(),
        squares: squares.as_ptr(),
        tap_strides: [0, 1],
        output: y.as_mut_ptr(),
        alpha: 1e-4,
        beta: 0.75,
        kappa: 1.0,
        ..Default::default()
    };
    // SAFETY: the squares have the four taps past the last window's first.
    unsafe {
        Workload::new(kernel, vec![args], (x, squares, y), work, format!("{LENGTH} × 5 taps"))
    }
}

fn normalize(kernel: &'static normalize::Kernel) -> Workload {
    let [lines, length] = [16, 1000];
    let (x, mut y, work) = tensors(lines * length, lines * length);
    let args = normalize::Args {
        lines,
        length,
        input: x.as_ptr(),
        input_stride: length,
        output: y.as_mut_ptr(),
        output_stride: length,
        ..Default::default()
    };
    // SAFETY: both matrices are dense, and softmax has no tables.
    unsafe {
        Workload::new(kernel, vec![args], (x, y), work, format!("softmax, {lines} × {length}"))
    }
}
