//! Analyses `f32` filters for the inputs on which Winograd's transforms keep their accuracy.
//!
//! The transforms mix all of a tile's inputs and all of a filter's taps. So an output's rounding error
//! follows the largest of each, even where they never multiply in its own sum.

use crate::{
    matmul::packed::PackedMatrix,
    micro::winograd::Tile,
    runtime::{Result, scratch::room_for},
};
use alloc::{vec, vec::Vec};
use core::{iter::zip, slice};

/// A weight is *significant* if it is within this factor of its filter's largest. In ResNet-18 and
/// ResNet-50, the factor that makes every filter pass is 72 in the first layer and 17 in the others.
const MAX_WEIGHT_RATIO: f32 = 128.0;
/// A filter needs this many significant weights, or a quarter of its size. Fewer may all meet zeros,
/// and leave an error that is large beside the rest of the sum.
const MIN_SIGNIFICANT_WEIGHTS: usize = 32;
/// A channel is *even* if its relative weights in all filters are within this factor. At 32, the guard
/// starts to reject tiles of ResNet-18.
const MAX_EVEN_SPREAD: f32 = 48.0;
/// How far an uneven channel's weighted input may exceed those of all the even channels in a tile.
const MAX_UNEVEN_RATIO: f32 = 8.0;

/// The largest `|w|` on one input channel.
#[derive(Clone, Copy)]
struct ChannelWeights {
    /// Of all the group's filters.
    max: f32,
    /// Of one filter, over that filter's largest: the minimum and maximum over the nonzero filters.
    relative: [f32; 2],
}

impl ChannelWeights {
    /// An *uneven* channel matters to some filters only. It is left out of the weighted maxima, where
    /// its large inputs would hide the outliers of the channels that the other filters use.
    fn is_even(&self) -> bool {
        self.relative[0] * MAX_EVEN_SPREAD >= self.relative[1]
    }
}

/// What the limits depend on, whatever the transform.
pub struct FilterStatistics {
    /// `[groups, inputs]`: 2²³·log₂ of each even channel's largest `|w|` over that of its group.
    log_weights: Vec<i32>,
    /// The largest such ratio, not its logarithm, of an uneven channel.
    max_uneven_weight: f32,
    /// The least and the largest Σ|w| of the filters that are not all zero.
    abs_sums: [f64; 2],
    /// Whether every filter is finite, and is all zero or has enough significant weights, and every
    /// group has an even channel that is not far below its largest.
    is_balanced: bool,
}

/// The range of a tile's largest input `m`, and of its largest weighted input `q`, in which nothing
/// overflows and underflow is negligible. The default accepts no tile.
#[derive(Clone, Copy, Default)]
pub struct InputLimits {
    /// `m` is below this.
    pub max_input: f32,
    /// `q` is at least this.
    pub min_weighted: f32,
    /// `q / m` is at least this.
    pub min_weighted_ratio: f32,
}

/// Each panel of `matrix`, with its item and its first column.
///
/// # Safety
/// The elements of `matrix` are `W`s.
pub unsafe fn iterate_panels<'a, W: 'a>(
    matrix: &'a PackedMatrix,
    items: usize,
) -> impl Iterator<Item = (usize, usize, &'a [W])> {
    let len = matrix.panel_bytes() / size_of::<W>();
    (0..items).flat_map(move |item| {
        (0..matrix.n).step_by(matrix.nr).map(move |column| {
            // SAFETY: this is a whole panel, which packing has initialised.
            (item, column, unsafe {
                slice::from_raw_parts(matrix.at([item, 0, column]).cast(), len)
            })
        })
    })
}

fn update_maxima(maxima: &mut [f32], weights: &[f32]) {
    zip(maxima, weights).for_each(|(max, weight)| *max = max.max(weight.abs()));
}

impl FilterStatistics {
    /// # Safety
    /// `matrix` has `groups` items of `f32`s, with a row for each of `inputs` channels of each tap.
    pub unsafe fn new(matrix: &PackedMatrix, groups: usize, inputs: usize) -> Result<Self> {
        let mut channels = room_for("w", groups * inputs)?;
        channels.resize(groups * inputs, ChannelWeights { max: 0.0, relative: [1.0, 0.0] });
        let min_significant = MIN_SIGNIFICANT_WEIGHTS.min(matrix.k_words.div_ceil(4));
        let (mut abs_sums, mut is_balanced) = ([f64::INFINITY, 0.0], true);
        // SAFETY: the elements are `f32`s.
        for (group, _, panel) in unsafe { iterate_panels::<f32>(matrix, groups) } {
            let (mut sums, mut maxima) = (vec![0.0; matrix.nr], vec![0.0_f32; matrix.nr]);
            for row in panel.chunks_exact(matrix.nr) {
                zip(&mut sums, row).for_each(|(sum, weight)| *sum += f64::from(weight.abs()));
                update_maxima(&mut maxima, row);
            }
            let mut weights = vec![0.0; matrix.nr];
            for (index, channel) in channels[group * inputs..][..inputs].iter_mut().enumerate() {
                weights.fill(0.0);
                let taps = panel.chunks_exact(matrix.nr).skip(index).step_by(inputs);
                taps.for_each(|row| update_maxima(&mut weights, row));
                for (weight, max) in zip(&weights, &maxima).filter(|&(_, &max)| max > 0.0) {
                    let ([low, high], relative) = (channel.relative, weight / max);
                    channel.relative = [low.min(relative), high.max(relative)];
                    channel.max = channel.max.max(*weight);
                }
            }
            let mut counts = vec![0_usize; matrix.nr];
            for row in panel.chunks_exact(matrix.nr) {
                for (count, (weight, max)) in zip(&mut counts, zip(row, &maxima)) {
                    *count += usize::from(weight.abs() * MAX_WEIGHT_RATIO >= *max);
                }
            }
            for (sum, count) in zip(sums, counts).filter(|&(sum, _)| sum != 0.0) {
                is_balanced &= sum.is_finite() && count >= min_significant;
                abs_sums = [sum.min(abs_sums[0]), sum.max(abs_sums[1])];
            }
        }
        let (mut log_weights, mut max_uneven_weight) = (room_for("w", groups * inputs)?, 0.0);
        for group in channels.chunks_exact(inputs) {
            let [even_max, uneven_max] = [true, false].map(|is_even| {
                let selected = group.iter().filter(|channel| channel.is_even() == is_even);
                selected.fold(0.0, |max, channel| channel.max.max(max))
            });
            let group_max = even_max.max(uneven_max);
            is_balanced &= even_max * (MAX_UNEVEN_RATIO / 2.0) >= uneven_max;
            // `max` discards the NaN of a group of zeros.
            max_uneven_weight = (uneven_max / group_max).max(max_uneven_weight);
            // As `f64`s, subnormal weights have an exponent too. The bits approximate the logarithm.
            let get_log = |weight: f32| (f64::from(weight).to_bits() >> (52 - 23)) as i64;
            log_weights.extend(group.iter().map(|channel| {
                let weight = if channel.is_even() { channel.max } else { 0.0 };
                (get_log(weight) - get_log(group_max)).max(i32::MIN.into()) as i32
            }));
        }
        Ok(Self { log_weights, max_uneven_weight, abs_sums, is_balanced })
    }

    /// `[groups, fold, inputs]`: the weights of the max-abs kernel, for rows of `fold` pixels.
    pub fn repeat_log_weights(&self, inputs: usize, fold: usize) -> Result<Vec<i32>> {
        let mut repeated = room_for("w", self.log_weights.len() * fold)?;
        for group in self.log_weights.chunks_exact(inputs) {
            (0..fold).for_each(|_| repeated.extend_from_slice(group));
        }
        Ok(repeated)
    }

    /// `None` if the transforms of `tile` suit no ordinary input.
    pub fn get_limits(&self, tile: &Tile) -> Option<InputLimits> {
        let [min_sum, max_sum] = self.abs_sums;
        let max_input = f64::from(f32::MAX) / (tile.gain * max_sum.max(1.0));
        // An operation that underflows errs by up to 2⁻¹⁵⁰, which the transforms then amplify. Beside a
        // value of at least `tiny`, that is less than one rounding error. It must hold for the inputs,
        // for the products, and for the weights that multiply `m`.
        let tiny = f64::from(f32::MIN_POSITIVE) * tile.gain;
        let min_weighted_ratio = tiny / min_sum;
        (self.is_balanced && max_input > 1.0 && min_weighted_ratio < 1.0).then(|| InputLimits {
            max_input: max_input as f32,
            min_weighted: tiny.max(min_weighted_ratio) as f32,
            min_weighted_ratio: (self.max_uneven_weight / MAX_UNEVEN_RATIO)
                .max(min_weighted_ratio as f32),
        })
    }
}
