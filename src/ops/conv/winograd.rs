//! Winograd convolution: a block of tiles goes through the input transform, a batched GEMM of its
//! planes, and the output transform. Tiles that the guard rejects are computed directly.
//!
//! Tiles lie on one grid over each sheet, so a part of a task computes whole ones and writes its share.

use super::{
    blocks::Planes,
    context::Context,
    guard::Guard,
    input::{Region, Selection},
    tiling::Tiling,
    windows::{Windows, get_max_kc, select_image},
    winograd_weights::TransformedWeights,
};
use crate::{
    matmul::{
        blocking::Blocking,
        driver::{Driver, Panels, panel_blocks},
        epilogue::Destination,
        format::KernelOutput,
        operands::{Gather, Operands, PackedPart},
    },
    micro::winograd::{Args, Side},
    runtime::job::Span,
    tensor::{blocks::blocks, strided::Strided},
};
use core::{ops::Range, ptr, slice};

/// The output channels of one block of a plane's weights. It and the next stay in the L2 cache.
const PLANE_NC: usize = 64;

/// Adjacent tiles of one row, of which the guard accepts all or none.
struct TileRun {
    sheet: usize,
    row: usize,
    columns: Range<usize>,
    /// If they are accepted, the first one's row in the planes.
    plane_row: Option<usize>,
}

/// One group's share of a block.
struct Block<'a> {
    context: &'a Context<'a>,
    tiling: &'a Tiling,
    weights: &'a TransformedWeights,
    group: usize,
    /// The index of the first sheet in the batch.
    first_sheet: usize,
    /// The first output of an image's first sheet.
    origin: [usize; 2],
    /// `[sheets, rows, columns]` of tiles.
    grid: [usize; 3],
    windows: Windows,
    /// For each tile of `grid`.
    accepted: &'a mut [bool],
}

/// Computes the outputs of `region`, whose first axis counts sheets.
///
/// # Safety
/// The contract of [`Context`] holds. The tiles under `region` are at most a block, and it starts on
/// a column of them.
pub unsafe fn compute_block(
    context: &Context,
    tiling: &Tiling,
    weights: &TransformedWeights,
    region: &Region,
) {
    let ([sheets, rows, columns, channels], span) = (region, tiling.span());
    let origin = [rows.start / span * span, columns.start];
    let grid = [sheets.len(), (rows.end - origin[0]).div_ceil(span), columns.len().div_ceil(span)];
    let (outputs, tile_count) = (
        [grid[0], grid[1] * tiling.tile.outputs, grid[2] * tiling.tile.outputs],
        grid.iter().product(),
    );
    let buffers = &context.schedule.block;
    let accepted = buffers.winograd.accepted.get::<bool>(context.memory, tile_count);
    for (group, channels) in context.iterate_groups(channels) {
        let patch = context.allocate_patch(outputs, context.get_group_channels(group));
        // SAFETY: the block's buffers hold the patch, the planes and a flag for each tile of `grid`.
        unsafe {
            accepted.write_bytes(0, tile_count);
            let (windows, accepted) =
                (patch.get_windows(), slice::from_raw_parts_mut(accepted, tile_count));
            let mut block = Block {
                context,
                tiling,
                weights,
                group,
                first_sheet: sheets.start,
                origin,
                grid,
                windows,
                accepted,
            };
            for sheets in block.iterate_dense_sheets() {
                let (image, first_output) = block.locate_sheet(sheets.start);
                patch.fill(sheets.start, image..image + sheets.len(), first_output);
            }
            block.run_guard(patch.words.cast());
            let accepted_count = block.transform_inputs(patch.words.cast());
            for channels in panel_blocks(channels, weights.matrix.nr, buffers.channels) {
                block.multiply_planes(accepted_count, &channels);
                block.write_outputs([rows, columns], &channels);
            }
        }
    }
}

impl Block<'_> {
    /// The block's sheets in ranges that are one strided box of pixels.
    fn iterate_dense_sheets(&self) -> impl Iterator<Item = Range<usize>> + use<> {
        blocks(self.grid[0], if self.tiling.sheet_count() == 1 { usize::MAX } else { 1 })
    }

    /// The image of one of the block's sheets, and its first output.
    fn locate_sheet(&self, sheet: usize) -> (usize, [usize; 2]) {
        let [image, row, column] = self.tiling.locate_sheet(self.first_sheet + sheet);
        (image, [self.origin[0] + row, self.origin[1] + column])
    }

    /// Sets `accepted`. It stays false for tiles outside the image.
    ///
    /// # Safety
    /// `patch` is the block's, and is filled.
    unsafe fn run_guard(&mut self, patch: Strided<f32, 4>) {
        let (Self { context, tiling, weights, .. }, [sheets, rows, columns]) = (&*self, self.grid);
        let (tiling, axes, side) = (*tiling, &context.schedule.axes, tiling.tile.outputs);
        let mut guard = weights.guard.as_ref().map(|(limits, log_weights)| {
            let log_weights = &log_weights[self.group * tiling.fold * patch.shape[3]..];
            // SAFETY: these are the group's weights, and this is the only guard.
            unsafe { Guard::new(context, tiling, *limits, log_weights, patch) }
        });
        for sheet in 0..sheets {
            let (_, first_output) = self.locate_sheet(sheet);
            let [height, width] =
                [0, 1].map(|i| tiling.find_in_sheet(first_output[i], 0..axes[i].outputs).end);
            for row in 0..rows.min(height.div_ceil(side)) {
                let accepted = &mut self.accepted[(sheet * rows + row) * columns..]
                    [..columns.min(width.div_ceil(side))];
                match &mut guard {
                    Some(guard) => guard.check_tiles(
                        sheet,
                        row,
                        [side.min(height - row * side), width],
                        accepted,
                    ),
                    None => accepted.fill(true),
                }
            }
        }
    }

    /// Visits the tiles of `sheets`, whose first accepted one is in `plane_row`. Returns the next row.
    fn for_each_tile_run(
        &self,
        sheets: Range<usize>,
        mut plane_row: usize,
        mut visit: impl FnMut(TileRun),
    ) -> usize {
        let [_, rows, columns] = self.grid;
        for (sheet, row) in sheets.flat_map(|sheet| (0..rows).map(move |row| (sheet, row))) {
            let mut column = 0;
            for run in self.accepted[(sheet * rows + row) * columns..][..columns].chunk_by(bool::eq)
            {
                visit(TileRun {
                    sheet,
                    row,
                    columns: column..column + run.len(),
                    plane_row: run[0].then_some(plane_row),
                });
                (column, plane_row) =
                    (column + run.len(), plane_row + if run[0] { run.len() } else { 0 });
            }
        }
        plane_row
    }

    /// `[planes, tiles, channels]`
    fn get_planes(&self, planes: &Planes, tiles: usize, channels: usize) -> Strided<f32, 3> {
        let (count, Planes { buffer, plane_stride, tile_stride }) =
            (self.tiling.plane_count(), *planes);
        let start =
            buffer.get(self.context.memory, (count - 1) * plane_stride + tiles * tile_stride);
        Strided { start, shape: [count, tiles, channels], strides: [plane_stride, tile_stride, 1] }
    }

    /// Transforms between `side` and the rows `tiles` of `planes`, from their channel `first_channel`.
    ///
    /// # Safety
    /// The planes have those rows, with whole vectors of `channels`. `side` meets its contract.
    unsafe fn transform(
        &self,
        planes: &Planes,
        tiles: Range<usize>,
        channels: Range<usize>,
        side: Side,
    ) {
        let start =
            self.get_planes(planes, tiles.end, channels.end).at([0, tiles.start, channels.start]);
        let (Planes { plane_stride, tile_stride, .. }, tiles, channels) =
            (*planes, tiles.len(), channels.len());
        // SAFETY: the caller vouches for the planes and for `side`.
        unsafe {
            self.tiling.kernel.call(&Args {
                tiles,
                channels,
                planes: start,
                plane_stride,
                tile_stride,
                side,
            })
        };
    }

    /// Transforms the accepted tiles, and returns their number.
    ///
    /// # Safety
    /// `patch` is the block's, is filled, and is followed by a spare vector.
    unsafe fn transform_inputs(&self, patch: Strided<f32, 4>) -> usize {
        let (&Tiling { tile, fold, .. }, schedule) = (self.tiling, self.context.schedule);
        let (step, channels) = (tile.outputs * tile.stride * fold, fold * patch.shape[3]);
        let strides = self.windows.tap_strides.map(|stride| stride * fold);
        // SAFETY: the spare vector follows the patch.
        unsafe {
            patch.start.add(patch.shape.iter().product()).write_bytes(0, schedule.isa.lanes())
        };
        self.for_each_tile_run(0..self.grid[0], 0, |TileRun { sheet, row, columns, plane_row }| {
            let Some(plane_row) = plane_row else { return };
            // Each row of a folded pixel overwrites what the one before it wrote past its end.
            for phase in 0..fold {
                let x = patch.at([sheet, row * step + phase, columns.start * step, 0]);
                let (tiles, channels) = (
                    plane_row..plane_row + columns.len(),
                    phase * channels..(phase + 1) * channels,
                );
                // SAFETY: the tiles are in the patch. A pixel's last vector ends in the next, or the spare.
                unsafe {
                    self.transform(
                        &schedule.block.winograd.input_planes,
                        tiles,
                        channels,
                        Side::Input { x, strides },
                    )
                };
            }
        })
    }

    /// Multiplies each plane of `tile_count` tiles by its weights for `channels`.
    ///
    /// # Safety
    /// That many tiles have been transformed, and `channels` are the group's, at most a block's.
    unsafe fn multiply_planes(&self, tile_count: usize, channels: &Range<usize>) {
        let (TransformedWeights { kernel, matrix, .. }, buffers) =
            (self.weights, &self.context.schedule.block.winograd);
        if tile_count == 0 {
            return;
        }
        let a = self.get_planes(&buffers.input_planes, tile_count, matrix.k_words);
        let y = self.get_planes(&buffers.output_planes, tile_count, channels.len());
        if !channels.len().is_multiple_of(kernel.isa.lanes()) {
            // SAFETY: these are the output planes. The output transform reads their whole vectors.
            unsafe { y.start.write_bytes(0, y.shape[0] * y.strides[0]) };
        }
        let first_item = self.group * y.shape[0];
        let next_column = if channels.end < matrix.n { channels.end } else { 0 };
        let packed = PackedPart { matrix, origin: [first_item, 0, channels.start], item_step: 1 };
        let driver = Driver {
            blocking: &Blocking::in_place(*kernel, get_max_kc(kernel), PLANE_NC),
            operands: &Operands::with_packed(a.into(), packed, channels.len()),
            gather: Gather::NONE,
            final_hint: Panels::of_packed(matrix, [first_item, 0, next_column])
                .to_prefetch_hint(kernel.format.b_word_bytes),
            destination: &Destination::plain(kernel.isa, y.into()),
            memory: ptr::null_mut(),
        };
        // SAFETY: `a` and `y` are the planes, in the format's words, and the blocking packs nothing.
        unsafe { driver.run() };
    }

    /// Writes `[rows, columns]` of the output, for the group's `channels`.
    ///
    /// # Safety
    /// The output planes hold the products for `channels`, and the ranges are the block's.
    unsafe fn write_outputs(&self, outputs: [&Range<usize>; 2], channels: &Range<usize>) {
        let (tiling, mut plane_row) = (self.tiling, 0);
        let first_channel = self.group * self.context.schedule.filters.outputs + channels.start;
        for sheets in self.iterate_dense_sheets() {
            let (image, first_output) = self.locate_sheet(sheets.start);
            let [rows, columns] =
                [0, 1].map(|i| tiling.find_in_sheet(first_output[i], outputs[i].clone()));
            if !rows.is_empty() && !columns.is_empty() {
                let selection = Selection {
                    origin: [
                        image,
                        first_output[0] + rows.start * tiling.dilation,
                        first_output[1],
                        first_channel,
                    ],
                    shape: [sheets.len(), rows.len(), columns.len(), channels.len()],
                    steps: [tiling.dilation; 2],
                };
                let windows = self.select_windows([sheets.clone(), rows.clone(), columns]);
                let compute = |destination: &Destination<4>| {
                    self.for_each_tile_run(sheets.clone(), plane_row, |run| {
                        // SAFETY: `destination` has `sheets`, from `rows.start`.
                        unsafe {
                            self.write_tiles(
                                &run,
                                [sheets.start, rows.start, channels.start],
                                destination,
                            )
                        }
                    });
                };
                // SAFETY: `selection` is a part of the block, and its tiles cover it.
                unsafe { self.context.write(&selection, Some(&windows), &compute) };
            }
            plane_row = self.for_each_tile_run(sheets, plane_row, drop);
        }
    }

    fn select_windows(&self, [sheets, rows, columns]: Span) -> Windows {
        let first_taps = self.windows.first_taps;
        Windows {
            first_taps: first_taps.part(&[sheets, rows, columns, 0..first_taps.shape[3]]),
            ..self.windows
        }
    }

    /// Writes the outputs of `run` that `destination` has.
    ///
    /// # Safety
    /// `destination` meets its contract. It starts at this sheet, row of outputs and channel of the
    /// group, and at the block's first column. The output planes hold the products for its channels.
    unsafe fn write_tiles(
        &self,
        run: &TileRun,
        [first_sheet, first_row, first_channel]: [usize; 3],
        destination: &Destination<4>,
    ) {
        let (side, [_, height, width, channels]) = (self.tiling.tile.outputs, destination.shape());
        let rows = (run.row * side).max(first_row)..((run.row + 1) * side).min(first_row + height);
        let columns = run.columns.start * side..width.min(run.columns.end * side);
        if rows.is_empty() || columns.is_empty() {
            return;
        }
        let (image, items) =
            (run.sheet - first_sheet, rows.start - first_row..rows.end - first_row);
        let Some(plane_row) = run.plane_row else {
            let region = [image..image + 1, items, columns.clone(), 0..channels];
            let windows = self.select_windows([run.sheet..run.sheet + 1, rows, columns]);
            let (matrix, destination) = (
                &self.context.schedule.filters.matrix,
                destination.map(|pixels| pixels.part(&region)),
            );
            // SAFETY: these are the windows of the destination's pixels.
            return unsafe {
                self.context.multiply(&windows, matrix, [self.group, first_channel], &destination)
            };
        };
        let rows = [rows.start, rows.end].map(|row| row - run.row * side);
        let compute = |[_, pixels, _]: &Span, output: KernelOutput| {
            let first = plane_row + (pixels.start - columns.start) / side;
            let tiles = first..first + pixels.len().div_ceil(side);
            let side = Side::Output { rows, pixels: pixels.len(), output: output.cast() };
            // SAFETY: the chunk starts on a tile, and has all the `rows`.
            unsafe {
                self.transform(
                    &self.context.schedule.block.winograd.output_planes,
                    tiles,
                    0..channels,
                    side,
                )
            };
        };
        let (destination, span) = (
            destination.map(|pixels| select_image(pixels, image)),
            [items, columns.clone(), 0..channels],
        );
        // SAFETY: `span` is within `destination`, and `compute` writes each chunk.
        unsafe { destination.write(&span, [side, side], compute) };
    }
}
