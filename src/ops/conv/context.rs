//! What every algorithm works with during a run: the input, the epilogue and the scratch memory.

use super::{
    input::{Input, Selection},
    patch::{Channels, Patch},
    schedule::Schedule,
    windows::{WindowGemm, Windows},
};
use crate::{
    matmul::{
        driver::Panels,
        epilogue::{Destination, Epilogue, Producer},
        operands::PackedPart,
        packed::PackedMatrix,
    },
    micro::gemm::Ahead,
    tensor::strided::Strided,
};
use core::ops::Range;

/// # Safety
/// Functions that take one need `input` readable and `epilogue` to meet its contract, both in the
/// schedule's shapes, and `memory` to be the scratch memory of its block. Regions are within the
/// output, and are not empty.
pub struct Context<'a> {
    pub schedule: &'a Schedule,
    pub input: Input,
    pub padding_word: u32,
    pub epilogue: &'a Epilogue<'a, 4>,
    pub memory: *mut u8,
}

impl Context<'_> {
    /// Each group that has some of the output `channels`, with their indices in the group.
    pub fn iterate_groups(
        &self,
        channels: &Range<usize>,
    ) -> impl Iterator<Item = (usize, Range<usize>)> {
        let (size, Range { start, end }) = (self.schedule.filters.outputs, channels.clone());
        (start / size..end.div_ceil(size)).map(move |group| {
            (group, start.saturating_sub(group * size)..size.min(end - group * size))
        })
    }

    /// The input channels of `group`.
    pub fn get_group_channels(&self, group: usize) -> Channels {
        let filters = &self.schedule.filters;
        let (range, words) = (group * filters.inputs..(group + 1) * filters.inputs, filters.words);
        Channels { range, words, fill_words: filters.inputs == words * filters.kernel.format.kr }
    }

    /// The patch for the windows of `[images, rows, columns]` outputs, at most a block's.
    pub fn allocate_patch(&self, outputs: [usize; 3], channels: Channels) -> Patch<'_> {
        let (block, isa) = (&self.schedule.block, self.schedule.isa);
        let shape = Patch::get_shape(&block.lines, outputs, channels.words);
        let start = block.patch.get(self.memory, shape.iter().product::<usize>() + isa.lanes());
        let (input, padding_word, words) =
            (&self.input, self.padding_word, Strided::dense(start, shape));
        Patch { isa, input, padding_word, lines: &block.lines, outputs, channels, words }
    }

    /// Writes `selection` of the output, by having `compute` fill a destination of its shape.
    ///
    /// # Safety
    /// The type's contract holds, and `selection` is at most a block. `windows` are its readable
    /// windows, unless the depthwise kernel runs. `compute` writes every element.
    pub unsafe fn write(
        &self,
        selection: &Selection,
        windows: Option<&Windows>,
        compute: &dyn Fn(&Destination<4>),
    ) {
        let (Schedule { block, .. }, [.., channel]) = (self.schedule, selection.origin);
        let epilogue = Epilogue {
            first_column: channel,
            ..self.epilogue.map(|pixels| selection.apply(pixels))
        };
        let channels = channel..channel + selection.shape[3];
        let producer = BlockProducer { context: self, channels, windows, compute };
        // SAFETY: `epilogue` is a part of the output that fits the block's buffers.
        unsafe { epilogue.write(self.schedule.isa, &block.epilogue, self.memory, &producer) };
    }

    /// Multiplies `windows` by the columns of `item` of `matrix` from `first_column`, as many as
    /// `destination` has channels.
    ///
    /// # Safety
    /// The type's contract holds. The two have the same pixels, at most a block's. `matrix` is laid out
    /// like the filters, and has those columns.
    pub unsafe fn multiply(
        &self,
        windows: &Windows,
        matrix: &PackedMatrix,
        [item, first_column]: [usize; 2],
        destination: &Destination<4>,
    ) {
        let (Schedule { filters, block, runs, .. }, [images, rows, columns, n]) =
            (self.schedule, destination.shape());
        let final_hint = match first_column + n < matrix.n {
            true => Panels::of_packed(matrix, [item, 0, first_column + n])
                .to_prefetch_hint(matrix.format.b_word_bytes),
            false => Ahead::default(),
        };
        let gemm = WindowGemm {
            kernel: filters.kernel,
            windows,
            runs: *runs,
            filters: PackedPart { matrix, origin: [item, 0, first_column], item_step: 0 },
            final_hint,
            row_offsets: block.row_offsets.get(self.memory, images * rows * columns),
        };
        // SAFETY: the caller vouches for the operands, and the buffer has an offset for each pixel.
        unsafe { gemm.run(destination) };
    }
}

#[cfg_attr(not(feature = "int8"), allow(dead_code))]
struct BlockProducer<'a> {
    context: &'a Context<'a>,
    channels: Range<usize>,
    windows: Option<&'a Windows>,
    compute: &'a dyn Fn(&Destination<4>),
}

impl Producer<4> for BlockProducer<'_> {
    unsafe fn compute(&self, destination: &Destination<4>) {
        (self.compute)(destination);
    }

    #[cfg(feature = "int8")]
    unsafe fn sum_b_columns(&self, sums: *mut i32) {
        // The sums of the groups follow each other.
        let filter_sums = self.context.schedule.filters.matrix.column_sums(0, self.channels.start);
        // SAFETY: the matrix has a sum for each output channel, and `sums` is writable for these.
        unsafe { sums.copy_from_nonoverlapping(filter_sums, self.channels.len()) };
    }

    /// The sum of a window is its product with a filter of ones, in any format.
    #[cfg(feature = "int8")]
    unsafe fn sum_a_rows(&self, sums: Strided<i32, 4>) -> usize {
        let filters = &self.context.schedule.filters;
        let (windows, zeros) = (self.windows.zip(filters.zero_points.as_ref()))
            .expect("only windows meet weights that are packed without their zero points");
        let destination = Destination::plain(filters.isa(), sums.into());
        // SAFETY: `sums` has the pixels of `windows`, and the one column of `ones`.
        unsafe { self.context.multiply(windows, &zeros.ones, [0, 0], &destination) };
        filters.window[0] * filters.window[1] * filters.inputs
    }
}
