//! Decides which tiles go through Winograd's transforms. The others are computed directly.
//!
//! A tile is accepted if each of its windows holds an input that is close to the tile's largest, both
//! as the inputs are and with each channel weighted by its largest `|w|`, and if the largest is within
//! the [`InputLimits`]. Only inputs are examined, so every part of a task agrees.

use super::{
    blocks::GUARD_SPARE_ROWS, context::Context, tiling::Tiling, winograd_limits::InputLimits,
};
use crate::{
    micro::max_abs::{Args, Kernel},
    tensor::strided::Strided,
};
use core::{iter::zip, slice};

/// How far a window's largest input may be below its tile's: a factor of 8, in steps of [`Maxima`].
const MAX_LOG_RATIO: i16 = 3 << 7;

/// The top 16 bits of a largest magnitude and of a largest weighted one, in the order of their memory.
/// As integers, they approximate 2⁷·log₂.
type Maxima = [i16; 2];

fn get_larger([a, b]: Maxima, [c, d]: Maxima) -> Maxima {
    [a.max(c), b.max(d)]
}

/// One group's patch.
pub struct Guard<'a> {
    tiling: &'a Tiling,
    limits: InputLimits,
    /// `[sheets, height, width]`. A row of a folded pixel has one.
    maxima: &'a [Maxima],
    height: usize,
    width: usize,
    spare_rows: &'a mut [Maxima],
}

impl<'a> Guard<'a> {
    /// # Safety
    /// The contract of [`Context`] holds, and `patch` is its filled patch. `log_weights` has a value for
    /// each channel of a row of a folded pixel. No other guard of `context` is alive.
    pub unsafe fn new(
        context: &Context,
        tiling: &'a Tiling,
        limits: InputLimits,
        log_weights: &[i32],
        patch: Strided<f32, 4>,
    ) -> Self {
        let (schedule, [sheets, height, width, channels]) = (context.schedule, patch.shape);
        let (width, channels) = (width / tiling.fold, channels * tiling.fold);
        let (pixels, spare_len) = (sheets * height * width, GUARD_SPARE_ROWS * width);
        let maxima = schedule.block.winograd.maxima.get::<u32>(context.memory, pixels + spare_len);
        let args =
            Args { pixels, channels, x: patch.start, log_weights: log_weights.as_ptr(), maxima };
        // SAFETY: `patch` is dense, and the buffer is initialised before it becomes a slice.
        let (maxima, spare_rows) = unsafe {
            Kernel::best(schedule.isa).call(&args);
            maxima.add(pixels).write_bytes(0, spare_len);
            slice::from_raw_parts_mut(maxima.cast(), pixels + spare_len).split_at_mut(pixels)
        };
        Self { tiling, limits, maxima, height, width, spare_rows }
    }

    /// Sets `accepted` for one row of tiles in `sheet`. Only `[rows, columns]` of their outputs, at
    /// least one in each tile, are within the image.
    pub fn check_tiles(
        &mut self,
        sheet: usize,
        tile_row: usize,
        [rows, columns]: [usize; 2],
        accepted: &mut [bool],
    ) {
        let (&Tiling { tile, taps, fold, .. }, width) = (self.tiling, self.width);
        // A window is judged by the folded pixels that it holds whole.
        let (window, step) = ([taps, taps / fold], [tile.stride * fold, tile.stride]);
        let maxima =
            &self.maxima[(sheet * self.height + tile_row * tile.outputs * step[0]) * width..];
        let get_row = |row: usize| &maxima[row * width..][..width];
        // For each column: the maximum in the tiles, and the minimum at the centres of their windows.
        let (column_maxima, centres) = self.spare_rows.split_at_mut(width);
        column_maxima.fill([0; 2]);
        centres.fill([i16::MAX; 2]);
        for row in (0..tile.inputs * fold).map(get_row) {
            zip(column_maxima.as_flattened_mut(), row.as_flattened())
                .for_each(|(max, &x)| *max = x.max(*max));
        }
        for row in (0..rows).map(|row| get_row(row * step[0] + window[0] / 2)) {
            zip(centres.as_flattened_mut(), row.as_flattened())
                .for_each(|(min, &x)| *min = x.min(*min));
        }
        for (first_output, is_accepted) in zip((0..).step_by(tile.outputs), accepted) {
            let (left, columns) =
                (first_output * step[1], tile.outputs.min(columns - first_output));
            let largest =
                column_maxima[left..][..tile.inputs].iter().copied().fold([0; 2], get_larger);
            let is_within_ratio =
                |maxima: Maxima| (0..2).all(|i| largest[i] - maxima[i] <= MAX_LOG_RATIO);
            let get_window_maxima = |row: usize, column: usize| {
                let rows = (0..window[0])
                    .map(|u| &get_row(row * step[0] + u)[left + column * step[1]..][..window[1]]);
                rows.flatten().copied().fold([0; 2], get_larger)
            };
            // The centres usually decide it.
            *is_accepted = self.limits.contain(largest)
                && ((0..columns).all(|column| {
                    is_within_ratio(centres[left + column * step[1] + window[1] / 2])
                }) || (0..rows).all(|row| {
                    (0..columns).all(|column| is_within_ratio(get_window_maxima(row, column)))
                }));
        }
    }
}

impl InputLimits {
    fn contain(&self, largest: Maxima) -> bool {
        let bits: u32 = bytemuck::cast(largest);
        let [input, weighted] = [bits & 0xFFFF_0000, bits << 16].map(f32::from_bits);
        // Zeros are transformed exactly.
        input < self.max_input
            && (input == 0.0 || weighted >= self.min_weighted.max(self.min_weighted_ratio * input))
    }
}
