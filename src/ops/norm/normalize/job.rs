//! Brings the lines of any tensor to the kernel, as the rows or the columns of matrices.

use crate::{
    copy::strided::copy,
    micro::normalize::{Args, Function, Kernel},
    ops::norm::axes::coalesce_free_axes,
    runtime::{
        Isa,
        job::{Grain, Job, Span},
    },
    tensor::{blocks::blocks, strided::Strided},
};
use core::array;

/// The elements that pass through scratch memory at once.
const STAGE: usize = 4 << 10;
pub const SCRATCH_BYTES: usize = STAGE * size_of::<f32>();

/// The lines run along the last axis. `y` is apart from `x`, or is `x`.
#[derive(Clone, Copy)]
pub struct Normalization {
    isa: Isa,
    /// All but the matrices. Rows and columns round differently, so that choice precedes any cut.
    args: Args,
    tensors: [Strided<f32, 4>; 2],
}

impl Normalization {
    /// `args` has the function and its parameters.
    pub fn new(isa: Isa, args: Args, x: Strided<f32, 4>, y: Strided<f32, 4>) -> Self {
        let ([x_lines, y_lines], length, lanes) = (simplified([x, y]), x.shape[3], isa.lanes());
        let is_adjacent = |axis: usize| [x_lines.strides[axis], y_lines.strides[axis]] == [1; 2];
        let lines = x.shape[..3].iter().product::<usize>();
        // Transposing a short line costs less than a partial vector and a sum across the lanes.
        let longest = if args.function == Function::Softmax { 3 * lanes } else { 3 * lanes / 2 };
        let is_one_vector = length == lanes && lanes > 1 && args.function == Function::Softmax;
        let has_tail = length < longest && length % lanes != 0;
        let is_short = (has_tail || is_one_vector) && lines >= lanes / 2;
        let has_columns = is_adjacent(2) && x_lines.shape[2] >= lanes;
        let interleaved = is_short || (!is_adjacent(3) && (has_columns || length > STAGE));
        Self { isa, args: Args { length, interleaved, ..args }, tensors: [x, y] }
    }

    /// # Safety
    /// The matrices are of `[lines, length]`, and adjacent along the axis that `args` needs.
    unsafe fn call(&self, x: Strided<f32, 2>, y: Strided<f32, 2>) {
        let rows = usize::from(self.args.interleaved);
        let (input, input_stride) = (x.start.cast_const(), x.strides[rows]);
        let (output, output_stride) = (y.start, y.strides[rows]);
        let args =
            Args { lines: x.shape[0], input, input_stride, output, output_stride, ..self.args };
        // SAFETY: the caller's contract, and the job's.
        unsafe { Kernel::best(self.isa).call(&args) };
    }

    /// # Safety
    /// The two are the same part of the job's tensors, and `stage` holds [`STAGE`] elements.
    unsafe fn matrices(&self, x: Strided<f32, 3>, y: Strided<f32, 3>, stage: *mut f32) {
        let ([matrices, lines, length], interleaved) = (x.shape, self.args.interleaved);
        let adjacent = if interleaved { 1 } else { 2 };
        let is_adjacent = [x.strides[adjacent], y.strides[adjacent]] == [1; 2];
        // Several small matrices are joined, since each partial vector would wait on the one before.
        let lanes = self.isa.lanes();
        let is_ragged = lines < 128 && y.strides[2] < lines.next_multiple_of(lanes);
        let is_small = matrices > 1 && is_ragged && 2 * lines * length <= STAGE;
        let is_narrow = interleaved && (lines < lanes || is_small);
        if length > STAGE || (is_adjacent && !is_narrow) {
            for item in 0..matrices {
                for lines in blocks(lines, if is_adjacent { lines } else { 1 }) {
                    let [x, y] = [x, y].map(|each| each.matrix(item).narrow(0, lines.clone()));
                    // SAFETY: only interleaved lines can be apart here, and those go one by one.
                    unsafe { self.call(x, y) };
                }
            }
            return;
        }
        let room = match STAGE / length {
            room @ 16.. => room - room % 16,
            room => room,
        };
        let [line, element] = if interleaved { [1, room] } else { [length, 1] };
        for items in blocks(matrices, (room / lines).max(1)) {
            for lines in blocks(lines, room) {
                let [x, y] =
                    [x, y].map(|each| each.narrow(0, items.clone()).narrow(1, lines.clone()));
                let staged = Strided::new(stage, x.shape, [lines.len() * line, line, element]);
                let matrix =
                    Strided::new(stage, [items.len() * lines.len(), length], [line, element]);
                // SAFETY: the stage has room for these lines, and the kernel works in place.
                unsafe {
                    copy(self.isa, x, staged);
                    self.call(matrix, matrix);
                    copy(self.isa, staged, y);
                }
            }
        }
    }
}

/// The same lines, with as many as can be on the last axis but one.
fn simplified(mut tensors: [Strided<f32, 4>; 2]) -> [Strided<f32, 4>; 2] {
    let mut others = coalesce_free_axes(&mut tensors, [true, true, true, false])
        .into_iter()
        .filter(|&axis| axis < 3);
    let order = array::from_fn(|_| others.next().unwrap_or(3));
    tensors.map(|each| each.permute(order))
}

impl Job for Normalization {
    fn extent(&self) -> [usize; 3] {
        [0, 1, 2].map(|axis| self.tensors[1].shape[axis])
    }

    fn scratch_bytes(&self) -> usize {
        SCRATCH_BYTES
    }

    fn duration(&self) -> f32 {
        self.isa.profile().time_bytes(4.0 * self.tensors[1].bytes())
    }

    fn grain(&self) -> [Grain; 2] {
        Grain::rows_and_channels(self.tensors[1].strides[2] == 1)
    }

    unsafe fn run(&self, [outer, middle, inner]: Span, stage: *mut u8) {
        if self.args.length == 0 {
            return;
        }
        let span = [outer, middle, inner, 0..self.args.length];
        let tensors = simplified(self.tensors.map(|each| each.part(&span)));
        for item in 0..tensors[1].shape[0] {
            let [x, y] = tensors.map(
                |each @ Strided { shape: [_, shape @ ..], strides: [_, strides @ ..], .. }| {
                    Strided::new(each.at([item, 0, 0, 0]), shape, strides)
                },
            );
            // SAFETY: these are the same part of the two tensors, and the scratch is the stage.
            unsafe { self.matrices(x, y, stage.cast()) };
        }
    }
}
