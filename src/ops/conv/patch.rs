//! Copies a block's windows to a dense patch that holds the padding too.

use super::{
    input::{Input, Selection},
    windows::Windows,
};
use crate::{
    copy::fill::fill,
    runtime::Isa,
    tensor::{strided::Strided, window::Axis},
};
use core::ops::Range;

/// How one axis of a patch holds the taps of some outputs.
#[derive(Clone, Copy)]
pub struct Lines {
    axis: Axis,
    kind: Kind,
}

#[derive(Clone, Copy)]
enum Kind {
    /// One line, of every position from the first tap to the last.
    Contiguous,
    /// A line for each tap, with a position for each output.
    ByTap,
    /// One line, for outputs that are a dilation apart. Their taps are then adjacent in it.
    Sheet,
}

/// Positions of a patch, and where the real ones are in the input.
struct Line {
    real: Range<usize>,
    padding: [Range<usize>; 2],
    source: usize,
    step: usize,
}

impl Lines {
    /// The stride or the dilation of `axis` is 1.
    pub fn for_sheet(axis: Axis) -> Self {
        Self { axis, kind: Kind::Sheet }
    }

    /// The shorter form for this many outputs. Wide strides and dilations skip most positions.
    pub fn shortest(axis: Axis, outputs: usize) -> Self {
        let [contiguous, by_tap] = [Kind::Contiguous, Kind::ByTap].map(|kind| Self { axis, kind });
        if by_tap.len(outputs) < contiguous.len(outputs) { by_tap } else { contiguous }
    }

    pub fn len(&self, outputs: usize) -> usize {
        let (kernel, [output_step, tap_step]) = (self.axis.kernel, self.get_steps(outputs));
        match self.kind {
            Kind::ByTap => outputs.saturating_mul(kernel),
            _ => (outputs - 1) * output_step + (kernel - 1) * tap_step + 1,
        }
    }

    /// The positions between outputs, and between taps.
    fn get_steps(&self, outputs: usize) -> [usize; 2] {
        match self.kind {
            Kind::Contiguous => [self.axis.stride, self.axis.dilation],
            Kind::ByTap => [1, outputs],
            Kind::Sheet => [self.axis.stride, 1],
        }
    }

    /// The windows of this many outputs, with the patch as their input.
    pub fn get_patch_axis(&self, outputs: usize) -> Axis {
        let ([stride, dilation], size) = (self.get_steps(outputs), self.len(outputs));
        // The stride of a single window may be vast, and is never stepped by.
        let stride = if outputs > 1 { stride } else { 1 };
        Axis { size, stride, dilation, before: 0, outputs, ..self.axis }
    }

    fn iterate(&self, first_output: usize, outputs: usize) -> impl Iterator<Item = Line> {
        let axis = self.axis;
        let (count, len, step) = match self.kind {
            Kind::Contiguous => (1, self.len(outputs), 1),
            Kind::ByTap => (axis.kernel, outputs, axis.stride),
            Kind::Sheet => (1, self.len(outputs), axis.dilation),
        };
        (0..count).map(move |tap| {
            let (start, offset) = (first_output * axis.stride + tap * axis.dilation, tap * len);
            let real = axis.real(start, step, len);
            let source = (start + real.start * step).saturating_sub(axis.before);
            let padding = [offset..offset + real.start, offset + real.end..offset + len];
            Line { real: offset + real.start..offset + real.end, padding, source, step }
        })
    }
}

/// What a pixel of a patch holds.
pub struct Channels {
    pub range: Range<usize>,
    /// The words that they take, and whether they fill the last one.
    pub words: usize,
    pub fill_words: bool,
}

/// Scratch memory for the windows of a box of outputs, which may extend past the image.
pub struct Patch<'a> {
    pub isa: Isa,
    pub input: &'a Input,
    pub padding_word: u32,
    pub lines: &'a [Lines; 2],
    /// `[images, rows, columns]`
    pub outputs: [usize; 3],
    pub channels: Channels,
    /// Dense, in the shape from [`get_shape`](Self::get_shape).
    pub words: Strided<u32, 4>,
}

impl Patch<'_> {
    pub fn get_shape(
        lines: &[Lines; 2],
        [images, rows, columns]: [usize; 3],
        words: usize,
    ) -> [usize; 4] {
        [images, lines[0].len(rows), lines[1].len(columns), words]
    }

    /// Copies the windows of `images` from the output `origin` to the patch's images from `first_index`.
    ///
    /// # Safety
    /// The input is readable, and has `images` and the channels. `words` is writable, and has that many
    /// images from `first_index`.
    pub unsafe fn fill(&self, first_index: usize, images: Range<usize>, origin: [usize; 2]) {
        let Channels { ref range, words, fill_words } = self.channels;
        let patch = self.words.narrow(0, first_index..first_index + images.len());
        let lines = |axis: usize| self.lines[axis].iterate(origin[axis], self.outputs[axis + 1]);
        // SAFETY: every box is a part of the patch, and every selection is of real positions.
        unsafe {
            let pad = |part| fill(self.isa, self.padding_word, part);
            if fill_words {
                for axis in 0..2 {
                    lines(axis)
                        .flat_map(|line| line.padding)
                        .for_each(|padding| pad(patch.narrow(axis + 1, padding)));
                }
            } else {
                pad(patch);
            }
            for row in lines(0).filter(|line| !line.real.is_empty() && words > 0) {
                for column in lines(1).filter(|line| !line.real.is_empty()) {
                    let to = patch.narrow(1, row.real.clone()).narrow(2, column.real);
                    let selection = Selection {
                        origin: [images.start, row.source, column.source, range.start],
                        shape: [images.len(), to.shape[1], to.shape[2], range.len()],
                        steps: [row.step, column.step],
                    };
                    let [strides @ .., _] = to.strides;
                    self.input.pack(self.isa, &selection, to.start, strides);
                }
            }
        }
    }

    pub fn get_windows(&self) -> Windows {
        let ([images, rows, columns], [_, height, width, words]) = (self.outputs, self.words.shape);
        let ([row_step, tap_row_step], [column_step, tap_column_step]) =
            (self.lines[0].get_steps(rows), self.lines[1].get_steps(columns));
        let row_len = width * words;
        // The stride of a single window may be vast, and is never stepped by.
        let strides =
            [height * row_len, row_step.wrapping_mul(row_len), column_step.wrapping_mul(words), 1];
        Windows {
            first_taps: Strided::new(
                self.words.start.cast(),
                [images, rows, columns, words],
                strides,
            ),
            tap_strides: [tap_row_step * row_len, tap_column_step * words],
        }
    }
}
