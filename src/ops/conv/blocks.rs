//! How much of the output is computed at a time, and the scratch memory that this takes.

use super::{
    algorithm::ConvAlgorithm,
    cost::{Choice, Problem},
    filters::PackedFilters,
    patch::Lines,
    tiling::Tiling,
    windows::WindowRuns,
};
use crate::{
    matmul::epilogue::{self, OutputType},
    runtime::{
        Isa, Result,
        error::refuse,
        scratch_layout::{Buffer, ScratchLayout},
    },
    tensor::{Layout, blocks::even_block_size},
};

/// A block shrinks, down to one pixel or tile, until it takes no more than this.
const MAX_SCRATCH_BYTES: usize = 8 << 20;
/// Each block reads all the weights again. This many pixels, or tiles, repay that.
const MIN_PIXELS: usize = 192;
const MIN_TILES: usize = 24;
/// The rows of a patch that the guard needs besides its maxima.
pub const GUARD_SPARE_ROWS: usize = 2;

/// The largest block, and its buffers in scratch memory.
#[derive(Clone, Copy)]
pub struct Block {
    /// `[images, rows, columns]` of pixels. For Winograd, `[sheets, rows, columns]` of tiles.
    pub units: [usize; 3],
    /// Of the output.
    pub channels: usize,
    pub lines: [Lines; 2],
    pub patch: Buffer,
    /// An offset for each pixel.
    pub row_offsets: Buffer,
    pub epilogue: epilogue::Buffers,
    pub winograd: WinogradBuffers,
    pub scratch_bytes: usize,
}

#[derive(Clone, Copy, Default)]
pub struct WinogradBuffers {
    /// The guard's maximum of each pixel of the patch, and its spare rows.
    pub maxima: Buffer,
    /// Whether the guard accepts each tile.
    pub accepted: Buffer,
    pub input_planes: Planes,
    pub output_planes: Planes,
}

/// A matrix of tiles by channels for each plane. Strides count words.
#[derive(Clone, Copy, Default)]
pub struct Planes {
    pub buffer: Buffer,
    pub plane_stride: usize,
    pub tile_stride: usize,
}

impl Planes {
    fn new(isa: Isa, layout: &mut ScratchLayout, [planes, tiles, words]: [usize; 3]) -> Self {
        // Whole vectors too, so that planes stay aligned.
        let line = (isa.spec_profile().line_bytes / size_of::<f32>()).next_multiple_of(isa.lanes());
        // An odd number of cache lines apart, planes and long rows fall into different sets.
        let tile_stride = if words.is_multiple_of(8 * line) { words + line } else { words };
        let plane_stride =
            (tiles.saturating_mul(tile_stride).div_ceil(line) | 1).saturating_mul(line);
        Self {
            buffer: layout.add::<f32>(plane_stride.saturating_mul(planes)),
            plane_stride,
            tile_stride,
        }
    }
}

/// What a block should hold if memory allows.
struct Goal {
    unit_count: usize,
    /// Of a pixel of the patch.
    words: usize,
    channels: usize,
}

impl Block {
    pub fn select(
        problem: &Problem,
        layout: Layout,
        choice: &Choice,
        runs: &WindowRuns,
    ) -> Result<Self> {
        let (batch, [rows, columns]) =
            (problem.batch.max(1), problem.axes.map(|axis| axis.outputs));
        let (grid, side) = match &choice.tiling {
            Some(tiling) => {
                let [rows, columns] =
                    [rows, columns].map(|outputs| outputs.div_ceil(tiling.span()));
                ([batch.saturating_mul(tiling.sheet_count()), rows, columns], tiling.tile.outputs)
            }
            None => ([batch, rows, columns], 1),
        };
        let goal = match (&choice.tiling, choice.algorithm) {
            (Some(tiling), _) => Goal::for_winograd(problem, tiling, grid),
            (None, ConvAlgorithm::Depthwise) => Goal::for_depthwise(problem, layout),
            (None, _) => Goal::for_direct(problem, runs),
        };
        let mut units = select_shape(goal.unit_count.max(1), grid, side);
        loop {
            let block = Self::new(problem, choice.tiling.as_ref(), units, &goal);
            if block.scratch_bytes <= MAX_SCRATCH_BYTES || units == [1; 3] {
                if block.scratch_bytes > isize::MAX as usize {
                    refuse!(TooLarge, "kernel", "the size of a window overflows");
                }
                return Ok(block);
            }
            let axis = if units[0] > 1 { 0 } else { 1 + usize::from(units[2] > units[1]) };
            units[axis] = units[axis].div_ceil(2);
        }
    }

    fn new(problem: &Problem, tiling: Option<&Tiling>, units: [usize; 3], goal: &Goal) -> Self {
        let (words, channels, lanes) = (goal.words, goal.channels.max(1), problem.isa.lanes());
        let side = tiling.map_or(1, |tiling| tiling.tile.outputs);
        let lines = [0, 1].map(|i| match tiling {
            Some(tiling) => Lines::for_sheet(tiling.fold_axis(problem.axes[i])),
            None => Lines::shortest(problem.axes[i], units[i + 1]),
        });
        let [height, width] = [0, 1].map(|i| lines[i].len(units[i + 1] * side));
        let patch_pixels = units[0].saturating_mul(height).saturating_mul(width);
        let unit_count: usize = units.iter().product();
        let (pixels, mut layout) = (unit_count * side * side, ScratchLayout::default());
        // A transform reads whole vectors, even of the last pixel.
        let patch = layout.add::<u32>(patch_pixels.saturating_mul(words).saturating_add(lanes));
        let row_offsets = layout.add::<usize>(pixels);
        let output = OutputType {
            element_bytes: size_of::<f32>(),
            is_converted: problem.filters.is_quantized(),
        };
        let epilogue =
            epilogue::Buffers::new(&mut layout, output, pixels * channels, [pixels, channels]);
        let winograd = tiling.map_or_else(WinogradBuffers::default, |tiling| {
            // Each transform ends on a whole vector.
            let (planes, row_words) = (tiling.plane_count(), tiling.fold * words);
            let input_words = tiling.get_k(words) - row_words + row_words.next_multiple_of(lanes);
            WinogradBuffers {
                maxima: layout.add::<u32>(patch_pixels + GUARD_SPARE_ROWS * width),
                accepted: layout.add::<bool>(unit_count),
                input_planes: Planes::new(
                    problem.isa,
                    &mut layout,
                    [planes, unit_count, input_words],
                ),
                output_planes: Planes::new(
                    problem.isa,
                    &mut layout,
                    [planes, unit_count, channels.next_multiple_of(lanes)],
                ),
            }
        });
        Self {
            units,
            channels,
            lines,
            patch,
            row_offsets,
            epilogue,
            winograd,
            scratch_bytes: layout.bytes(),
        }
    }
}

impl Problem<'_> {
    /// The words of a block's inputs and accumulators that stay in the L2 cache, beside the weights.
    fn get_cached_words(&self) -> usize {
        self.isa.profile().l2_bytes.min(MAX_SCRATCH_BYTES) / 2 / size_of::<f32>()
    }

    /// The output pixels that stay in the cache, with `words` in an input pixel and `channels` in theirs.
    fn count_cached_pixels(&self, words: usize, channels: usize) -> usize {
        let inputs = self.axes.iter().map(|axis| axis.stride.min(axis.kernel));
        self.get_cached_words()
            / inputs.fold(words, usize::saturating_mul).saturating_add(channels).max(1)
    }
}

impl Goal {
    fn for_direct(problem: &Problem, runs: &WindowRuns) -> Self {
        let PackedFilters { outputs, words, ref kernel, .. } = *problem.filters;
        // With no filters the channels are never read, and there may be too many to hold.
        let (words, channels) =
            (if outputs == 0 { 0 } else { words }, outputs.min(runs.get_nc(kernel)));
        Self {
            unit_count: problem.count_cached_pixels(words, channels).max(MIN_PIXELS),
            words,
            channels,
        }
    }

    fn for_depthwise(problem: &Problem, layout: Layout) -> Self {
        let PackedFilters { groups, inputs, outputs, ref depthwise, .. } = *problem.filters;
        // A transposition is fastest on few channels and long rows. Reading in place has no such limit.
        let is_transposed = layout == Layout::Nchw;
        let tile_channels = depthwise.as_ref().map_or(1, |weights| weights.tile_channels);
        let channels = (groups * outputs).min(tile_channels * if is_transposed { 4 } else { 64 });
        // A task may be partitioned within a group.
        let words = groups.min(channels.div_ceil(outputs.max(1)) + 1) * inputs;
        let min_pixels = if is_transposed || problem.filters.is_quantized() { 1 } else { 1024 };
        Self {
            unit_count: problem.count_cached_pixels(words, channels).max(min_pixels),
            words,
            channels,
        }
    }

    fn for_winograd(problem: &Problem, tiling: &Tiling, grid: [usize; 3]) -> Self {
        let PackedFilters { outputs, words, ref kernel, .. } = *problem.filters;
        let plane_words = problem.get_cached_words() / tiling.plane_count();
        // A large cache affords more tiles than fit in it, since the planes are read in order.
        let unit_count =
            (plane_words / (tiling.get_k(words) + outputs)).max(plane_words / 100).max(MIN_TILES);
        // The more channels are transformed together, the less often the input planes are read.
        let tiles = grid.into_iter().fold(1, usize::saturating_mul).min(unit_count);
        let channels = (2 * plane_words / tiles).max(1).next_multiple_of(kernel.nr());
        Self { unit_count, words, channels: outputs.min(channels) }
    }
}

/// A box of about `count` units of `side` pixels in `grid`. Whole rows are best, unless so few would
/// fit that the halo were most of the patch.
fn select_shape(count: usize, [images, rows, columns]: [usize; 3], side: usize) -> [usize; 3] {
    let min_rows = rows.min(4_usize.div_ceil(side));
    let max_count = count + count / 3;
    let width = if columns <= max_count / min_rows {
        columns
    } else {
        even_block_size(columns, count.div_ceil(min_rows))
    };
    let height = even_block_size(rows, (max_count / width).max(1));
    let whole_images =
        if [height, width] == [rows, columns] { max_count / (rows * columns) } else { 1 };
    [even_block_size(images, whole_images.max(1)), height, width]
}
