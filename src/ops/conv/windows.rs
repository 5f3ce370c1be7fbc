//! Convolution windows as the rows of A: each is a grid of runs, which the microkernel reads in place.

use super::algorithm::ConvAlgorithm;
use crate::{
    matmul::{
        blocking::Blocking,
        driver::{Driver, MAX_RUNS},
        epilogue::Destination,
        format::Microkernel,
        operands::{Gather, Operands, PackedPart},
    },
    micro::gemm::Ahead,
    tensor::strided::Strided,
};
use core::ptr;

/// The most filters in one block, however short its k is.
const MAX_NC: usize = 512;
/// Rows of this many pixels lose less to their remainder tiles than a table of offsets costs.
const MIN_UNJOINED_PIXELS: usize = 96;

/// One block that is a little long is faster than two short ones.
pub fn get_max_kc(kernel: &Microkernel) -> usize {
    kernel.tile.block_depth * 3 / 2
}

/// The windows of `[images, rows, columns]` of outputs, whose pixels are adjacent 32-bit words.
#[derive(Clone, Copy)]
pub struct Windows {
    /// The first tap of each.
    pub first_taps: Strided<f32, 4>,
    pub tap_strides: [usize; 2],
}

/// A window as runs of adjacent words.
#[derive(Clone, Copy)]
pub struct WindowRuns {
    /// `[rows, columns]`
    counts: [usize; 2],
    words: usize,
}

impl WindowRuns {
    /// For a `window` of taps of `tap_words` each.
    pub fn new(window: [usize; 2], tap_words: usize, algorithm: ConvAlgorithm) -> Self {
        match algorithm {
            ConvAlgorithm::FewChannels => {
                Self { counts: [window[0], 1], words: window[1] * tap_words }
            }
            _ => Self { counts: window, words: tap_words },
        }
    }

    /// The filters whose weights for one block of k stay in the L2 cache.
    pub fn get_nc(&self, kernel: &Microkernel) -> usize {
        let max_kc = get_max_kc(kernel);
        let runs =
            (max_kc / self.words.max(1)).clamp(1, MAX_RUNS).min(self.counts[0] * self.counts[1]);
        let nc = kernel.tile.block_depth * kernel.tile.block_columns
            / (runs * self.words.clamp(1, max_kc));
        nc.clamp(1, MAX_NC).next_multiple_of(kernel.nr())
    }
}

/// The GEMM of some windows and some filters.
pub struct WindowGemm<'a> {
    pub kernel: Microkernel,
    pub windows: &'a Windows,
    pub runs: WindowRuns,
    pub filters: PackedPart<'a>,
    pub final_hint: Ahead,
    /// Scratch memory for an offset for each window.
    pub row_offsets: *mut usize,
}

impl WindowGemm<'_> {
    /// # Safety
    /// - The windows are readable, and `row_offsets` is writable for each of them.
    /// - `destination` meets its contract, and has the windows' pixels. `filters` have its channels,
    ///   and a row for each word of the runs.
    pub unsafe fn run(&self, destination: &Destination<4>) {
        // SAFETY: `row_offsets` is writable for each window.
        let (a, row_offsets, destination) = unsafe { self.join_short_rows(*destination) };
        let [images, _, _, n] = destination.shape();
        let blocking = &Blocking::in_place(self.kernel, get_max_kc(&self.kernel), usize::MAX);
        let gather = Gather {
            row_offsets,
            run_counts: self.runs.counts,
            run_strides: self.windows.tap_strides,
        };
        for image in 0..images {
            let mut a = select_image(a, image);
            (a.shape[2], a.strides[2]) = (self.runs.words, 1);
            let operands = &Operands::with_packed(a.into(), self.filters, n);
            let destination = &destination.map(|pixels| select_image(pixels, image));
            let (final_hint, memory) = (self.final_hint, ptr::null_mut());
            // SAFETY: the runs are taps of the windows, and the blocking packs nothing.
            unsafe { Driver { blocking, operands, gather, final_hint, destination, memory }.run() };
        }
    }

    /// Joins short rows of pixels as far as `destination` allows. If the windows are then not evenly
    /// spaced, it also returns their offsets, and otherwise null.
    ///
    /// # Safety
    /// `row_offsets` is writable for each window.
    unsafe fn join_short_rows<'d>(
        &self,
        mut destination: Destination<'d, 4>,
    ) -> (Strided<f32, 4>, *const usize, Destination<'d, 4>) {
        let (mut a, mut is_even) = (self.windows.first_taps, true);
        while (a.shape[0] > 1 || a.shape[1] > 1)
            && let Some(joined) = destination.try_map(join_rows)
        {
            a = match join_rows(a).filter(|_| is_even) {
                Some(a) => a,
                None if a.shape[2] >= MIN_UNJOINED_PIXELS => break,
                None => {
                    is_even = false;
                    Strided::new(a.start, joined.shape(), [1, a.strides[0], 1, 1])
                }
            };
            destination = joined;
        }
        if is_even {
            return (a, ptr::null(), destination);
        }
        let Strided { shape: [_, rows, columns, _], strides, .. } = self.windows.first_taps;
        for line in 0..a.shape[2] / columns {
            let start = line / rows * strides[0] + line % rows * strides[1];
            for column in 0..columns {
                // SAFETY: a joined row has at most all of the windows.
                unsafe {
                    self.row_offsets.add(line * columns + column).write(start + column * strides[2])
                };
            }
        }
        (a, self.row_offsets, destination)
    }
}

/// `[rows, columns, channels]` of one image.
pub fn select_image<T>(pixels: Strided<T, 4>, image: usize) -> Strided<T, 3> {
    let ([_, shape @ ..], [_, strides @ ..]) = (pixels.shape, pixels.strides);
    Strided { start: pixels.at([image, 0, 0, 0]), shape, strides }
}

/// Each image as one row, and the batch as one image, if an image's pixels are evenly spaced.
fn join_rows<T>(pixels: Strided<T, 4>) -> Option<Strided<T, 4>> {
    let ([images, rows, columns, channels], strides) = (pixels.shape, pixels.strides);
    let pixel_stride = if columns == 1 { strides[1] } else { strides[2] };
    (rows == 1 || strides[1] == columns.wrapping_mul(pixel_stride)).then(|| {
        Strided::new(
            pixels.start,
            [1, images, rows * columns, channels],
            [1, strides[0], pixel_stride, strides[3]],
        )
    })
}
