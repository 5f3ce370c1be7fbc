//! Reduces windows that hold no padding to their maximum, their sum or their sum of squares.
//!
//! The lanes hold adjacent outputs: channels, or several narrow pixels. Where windows are wide and
//! far apart they hold adjacent taps instead.
//!
//! A sum that overflows or underflows leaves a non-finite output, which is then recomputed in `f64`.

use super::{
    nest::{Loop, Nest, TILE},
    taps::{Load, Taps},
};
#[cfg(target_os = "none")]
use crate::kernels::simd::float_math::FloatMath as _;
use crate::kernels::simd::{
    F32Ops, FloatOps, MAX_LANES, Routine, Simd, Vector,
    fold::{Fold, Max, Squares, Sum},
};
use core::marker::PhantomData;

/// What a window is reduced to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Reduction {
    /// NaN if a tap is, or else the first maximum in row order.
    #[default]
    Max,
    /// The sum of the taps.
    Sum,
    /// The sum of their squares.
    Squares,
}

/// The arguments of a pool kernel. Strides count elements.
///
/// The kernel reduces a window for each channel of each pixel in `shape`. The error of a sum does not
/// grow past that of 64 terms. Only the result has to be in the range of `f32`: the sum and the
/// squares may overflow or underflow.
///
/// # Safety
///
/// - `window` has no 0, and its product does not overflow.
/// - `channels` elements are readable at each tap of each pixel's window. With `dense_lines`, so is
///   all that lies between a tap of a line's first pixel and the same tap of its last.
/// - `channels` elements are writable at each pixel of `output`, and overlap neither each other nor
///   the input.
#[derive(Clone, Copy, Debug, Default)]
pub struct Args {
    /// What to compute.
    pub reduction: Reduction,
    /// `[planes, lines, pixels]`
    pub shape: [usize; 3],
    /// The adjacent elements of a pixel.
    pub channels: usize,
    /// The rows and columns of a window.
    pub window: [usize; 2],
    /// The first tap of the first window.
    pub input: *const f32,
    /// The distance between windows, along each axis of `shape`.
    pub input_strides: [usize; 3],
    /// The distance between the rows of a window, and between its columns.
    pub tap_strides: [usize; 2],
    /// Whether the kernel may read between the pixels of a line, which lets several share a vector.
    pub dense_lines: bool,
    /// The first result.
    pub output: *mut f32,
    /// The distance between results, along each axis of `shape`.
    pub output_strides: [usize; 3],
    /// The factor of a sum.
    pub scale: f32,
    /// Whether a sum's square root is then taken.
    pub root: bool,
}

/// What the lanes hold.
type Fill = u8;
/// Adjacent elements.
const RUN: Fill = 0;
/// Every second element.
const EVEN: Fill = 1;
/// The stretch of a line that holds a few pixels, which are moved together once they are reduced.
const SPAN: Fill = 2;
/// The same, so far from the line's end that whole vectors fit. Later pixels overwrite what spills.
const SPILL: Fill = 3;
/// The taps of one window.
const TAPS: Fill = 4;

/// The windows of a tile. The common ones are unrolled, and give the same bits.
type Windows = usize;
const ANY: Windows = 0;
/// 3×3, each one row below the last, so that they share rows.
const STACKED_BY_1: Windows = 1;
const STACKED_BY_2: Windows = 2;
const TWO_BY_TWO: Windows = 3;
const THREE_BY_THREE: Windows = 4;

#[cfg_attr(not(unoptimized), inline(always))]
pub unsafe fn run<S: Simd>(_: S, args: &Args) {
    if args.shape.contains(&0) || args.channels == 0 {
        return;
    }
    let (mut rest, mut has_non_finite) = (Some(*args), false);
    while let Some(args) = rest {
        let job = Job::new(args, S::LANES);
        has_non_finite |= match args.reduction {
            Reduction::Max => job.run::<S, Max, true>(),
            Reduction::Sum => job.run::<S, Sum, true>(),
            Reduction::Squares => job.run::<S, Squares, false>(),
        };
        rest = job.rest();
    }
    if has_non_finite {
        recompute_non_finite(*args);
    }
}

/// Recomputes in `f64` each sum whose output is not finite. No other output changes, so a result
/// does not depend on the other windows of the call.
///
/// # Safety
/// `args` meets the contract of [`Args`], and all of `args.output` has been written.
#[cold]
#[inline(never)]
unsafe fn recompute_non_finite(mut args: Args) {
    args.simplify_window();
    let [planes, lines, pixels] = args.shape;
    for plane in 0..planes {
        for line in 0..lines {
            for pixel in 0..pixels {
                let [input_offset, output_offset] = [args.input_strides, args.output_strides]
                    .map(|strides| plane * strides[0] + line * strides[1] + pixel * strides[2]);
                for channel in 0..args.channels {
                    let output = args.output.add(output_offset + channel);
                    if !output.read().is_finite() {
                        output.write(sum_window_f64(&args, args.input.add(input_offset + channel)));
                    }
                }
            }
        }
    }
}

/// # Safety
/// Each tap of `args.window` is readable from `first_tap`.
unsafe fn sum_window_f64(args: &Args, first_tap: *const f32) -> f32 {
    /// `scale` is rounded, which can put the mean of `f32::MAX`s slightly above it.
    const MAX_WITH_ROUNDING: f64 = f32::MAX as f64 * (1.0 + 4.0 * f32::EPSILON as f64);

    let ([rows, columns], [row_stride, column_stride]) = (args.window, args.tap_strides);
    let mut sum = 0.0;
    for row in 0..rows {
        for column in 0..columns {
            let tap = f64::from(*first_tap.add(row * row_stride + column * column_stride));
            sum += if args.reduction == Reduction::Squares { tap * tap } else { tap };
        }
    }
    let scaled = sum * f64::from(args.scale);
    let result = if args.root { scaled.sqrt() } else { scaled };
    match result.abs() <= MAX_WITH_ROUNDING {
        true => (result as f32).clamp(f32::MIN, f32::MAX),
        false => result as f32,
    }
}

/// Returns whether a sum may have left a non-finite output.
type SweepFn = unsafe fn(&Job, *const f32, *mut f32) -> bool;

struct Job {
    args: Args,
    fill: Fill,
    windows: Windows,
    nest: Nest,
    /// The pixels of a [`SPAN`].
    group: usize,
    /// The pixels at the end of each line that a [`SPILL`] leaves.
    left: usize,
}

impl Job {
    #[inline(never)]
    fn new(mut args: Args, lanes: usize) -> Self {
        args.simplify_window();
        let ([planes, lines, mut pixels], mut channels) = (args.shape, args.channels);
        let ([.., step], [.., output_step]) = (args.input_strides, args.output_strides);
        let is_packed = output_step == channels;
        let is_dense = args.dense_lines && is_packed && step >= channels;
        let group = match is_dense {
            true => pixels.min(lanes.saturating_sub(channels) / step + 1),
            false => 1,
        };
        let [rows, columns] = args.window;
        // Summing across the lanes costs about as much as this many taps.
        let taps_pay = || (rows * columns.div_ceil(lanes) + 8) < rows * columns / group;
        let along_taps = channels == 1 && args.tap_strides[1] == 1 && taps_pay();
        if step == channels && is_packed && !along_taps {
            (pixels, channels) = (1, pixels * channels);
            args.channels = channels;
        }
        let near_end = lanes.div_ceil(channels).saturating_sub(group);
        let (fill, group) = match channels {
            _ if along_taps => (TAPS, 1),
            _ if channels >= lanes => (RUN, 1),
            1 if step == 2 && group > 1 && pixels >= lanes => (EVEN, lanes),
            _ if is_dense && pixels > group + 3 * near_end => (SPILL, group),
            _ => (SPAN, group.min(pixels)),
        };
        let left = if fill == SPILL { near_end } else { 0 };
        let axis =
            |i, len, step| Loop::new(len, step, args.input_strides[i], args.output_strides[i]);
        let run = Loop::new(channels, channels.min(lanes), 1, 1);
        let loops = [axis(0, planes, 1), axis(1, lines, 1), axis(2, pixels - left, group), run];
        let ([_, line, _], [row, _]) = (args.input_strides, args.tap_strides);
        let lines_fill_tiles = lines >= TILE && lines != TILE + 1;
        let windows = match (fill, args.window) {
            (EVEN, _) if args.tap_strides[1] != 1 => ANY,
            (RUN, [3, 3]) if lines_fill_tiles && line == row => STACKED_BY_1,
            // Nine rows of wide pixels often want the same cache set, so those are not stacked.
            (EVEN | SPILL, [3, 3]) if lines_fill_tiles && line == 2 * row => STACKED_BY_2,
            (_, [2, 2]) => TWO_BY_TWO,
            (_, [3, 3]) => THREE_BY_THREE,
            _ => ANY,
        };
        let is_stacked = matches!(windows, STACKED_BY_1 | STACKED_BY_2);
        let nest = if is_stacked { Nest::along(1, loops) } else { Nest::new(loops) };
        Self { args, fill, windows, nest, group, left }
    }

    fn rest(&self) -> Option<Args> {
        let args @ Args { shape: [planes, lines, pixels], .. } = self.args;
        (self.left > 0).then(|| Args {
            shape: [planes, lines, self.left],
            input: args.input.wrapping_add((pixels - self.left) * args.input_strides[2]),
            output: args.output.wrapping_add((pixels - self.left) * args.output_strides[2]),
            ..args
        })
    }

    /// `UNROLLS` says whether this reduction is common enough to repay that code.
    #[cfg_attr(not(unoptimized), inline(always))]
    unsafe fn run<S: Simd, F: Fold, const UNROLLS: bool>(&self) -> bool {
        let sweep = if const { S::LANES == 1 } {
            Self::sweep::<S, F, RUN, ANY>
        } else if UNROLLS {
            match (self.fill, self.windows) {
                (RUN, STACKED_BY_1) => Self::sweep::<S, F, RUN, STACKED_BY_1>,
                (RUN, THREE_BY_THREE) => Self::sweep::<S, F, RUN, THREE_BY_THREE>,
                (EVEN, STACKED_BY_2) => Self::sweep::<S, F, EVEN, STACKED_BY_2>,
                (SPILL, STACKED_BY_2) => Self::sweep::<S, F, SPILL, STACKED_BY_2>,
                (RUN, TWO_BY_TWO) => Self::sweep::<S, F, RUN, TWO_BY_TWO>,
                (EVEN, TWO_BY_TWO) => Self::sweep::<S, F, EVEN, TWO_BY_TWO>,
                (SPILL, TWO_BY_TWO) => Self::sweep::<S, F, SPILL, TWO_BY_TWO>,
                _ => self.general_sweep::<S, F>(),
            }
        } else {
            self.general_sweep::<S, F>()
        };
        self.each_sweep(sweep)
    }

    fn general_sweep<S: Simd, F: Fold>(&self) -> SweepFn {
        match self.fill {
            RUN => Self::sweep::<S, F, RUN, ANY>,
            EVEN => Self::sweep::<S, F, EVEN, ANY>,
            SPAN | SPILL => Self::sweep::<S, F, SPAN, ANY>,
            _ => Self::sweep::<S, F, TAPS, ANY>,
        }
    }

    /// The outer two loops.
    #[inline(never)]
    unsafe fn each_sweep(&self, sweep: SweepFn) -> bool {
        let mut has_non_finite = false;
        for [from, to] in self.nest.loops[0].offsets() {
            let (input, output) = (self.args.input.add(from), self.args.output.add(to));
            for [from, to] in self.nest.loops[1].offsets() {
                has_non_finite |= sweep(self, input.add(from), output.add(to));
            }
        }
        has_non_finite
    }

    unsafe fn sweep<S: Simd, F: Fold, const FILL: Fill, const WINDOWS: Windows>(
        &self,
        input: *const f32,
        output: *mut f32,
    ) -> bool {
        S::run(Sweep::<F, FILL, WINDOWS> { job: self, input, output, fold: PhantomData })
    }

    /// The lanes of a [`SPAN`] that hold its pixels.
    #[inline(never)]
    fn order(&self, lanes: &mut [u32]) {
        let Args { channels, input_strides: [.., step], .. } = self.args;
        for (pixel, lanes) in lanes.chunks_mut(channels).take(self.group).enumerate() {
            lanes.iter_mut().zip(pixel * step..).for_each(|(lane, from)| *lane = from as u32);
        }
    }
}

impl Args {
    /// Counts a repeated tap once, and makes the inner loop as long as row order allows.
    fn simplify_window(&mut self) {
        for axis in 0..2 {
            if self.tap_strides[axis] == 0 {
                self.scale *= self.window[axis] as f32;
                self.window[axis] = 1;
            }
        }
        let ([rows, columns], [down, across]) = (self.window, self.tap_strides);
        if columns == 1 {
            (self.window, self.tap_strides) = ([1, rows], [0, down]);
        } else if columns.checked_mul(across) == Some(down) {
            self.window = [1, rows * columns];
        }
    }
}

/// The inner two loops.
struct Sweep<'a, F, const FILL: Fill, const WINDOWS: Windows> {
    job: &'a Job,
    input: *const f32,
    output: *mut f32,
    fold: PhantomData<F>,
}

impl<F: Fold, const FILL: Fill, const WINDOWS: Windows> Routine for Sweep<'_, F, FILL, WINDOWS> {
    type Output = bool;

    #[cfg_attr(not(unoptimized), inline(always))]
    unsafe fn run<S: Simd>(self) -> bool {
        let Job { args, nest: Nest { loops, inputs, outputs }, group, .. } = *self.job;
        let mut order = [0; MAX_LANES];
        let load = match FILL {
            EVEN if WINDOWS == ANY => Load::Even,
            EVEN => Load::Pairs,
            SPAN => Load::First((group - 1) * args.input_strides[2] + args.channels),
            _ => Load::Whole,
        };
        if FILL == SPAN || FILL == SPILL {
            self.job.order(&mut order);
        }
        let order = S::U32::from_slice(&order);
        // Both a sum of squares and its product with `scale` must be well above the subnormals.
        let tap_count = (args.window[0] * args.window[1]) as f32;
        let min_square_sum = f32::MIN_POSITIVE * tap_count.max(args.scale.abs().recip());
        // It stays finite only if each output is. A false alarm only costs a scan of the outputs.
        let mut checksum = S::F32::splat(1.0);
        for [from, to] in loops[2].offsets() {
            let (input, output) = (self.input.add(from), self.output.add(to));
            for [from, to] in loops[3].offsets() {
                let (first, output) = (input.add(from), output.add(to));
                let (window, strides) = (args.window, args.tap_strides);
                let taps = Taps { load, first, offsets: inputs, window, strides };
                if FILL == TAPS {
                    let results = along_taps::<S, F>(taps, &args, min_square_sum);
                    for i in 0..TILE {
                        output.add(outputs[i]).write(results[i]);
                    }
                    if F::IS_SUM {
                        checksum = checksum.add(S::F32::splat(results.iter().sum()));
                    }
                    continue;
                }
                let mut results = match WINDOWS {
                    ANY => taps.reduce::<S, F>(),
                    TWO_BY_TWO => Taps { window: [2, 2], ..taps }.reduce::<S, F>(),
                    THREE_BY_THREE => Taps { window: [3, 3], ..taps }.reduce::<S, F>(),
                    _ => taps.reduce_stacked::<S, F, WINDOWS>(),
                };
                if F::CAN_UNDERFLOW {
                    // `min` returns its second operand on NaN, so this order skips NaN sums.
                    let limit = S::F32::splat(min_square_sum);
                    let min = results[3].min(results[2].min(results[1].min(results[0].min(limit))));
                    // The lanes past a span are zeros.
                    let min = if FILL == SPAN { min.permute(order) } else { min };
                    if S::F32::select(limit.greater(min), S::F32::splat(f32::NAN), min).any_nan() {
                        let bits = taps.or_taps::<S>();
                        for i in 0..TILE {
                            results[i] = mark_underflow(results[i], bits[i], min_square_sum);
                        }
                    }
                }
                let mut results = finish::<S, F, TILE>(results, &args);
                if F::IS_SUM {
                    checksum = results[0].mul_add(results[1], checksum);
                    checksum = results[2].mul_add(results[3], checksum);
                }
                if (FILL == SPAN || FILL == SPILL) && group > 1 {
                    for i in 0..TILE {
                        results[i] = results[i].permute(order);
                    }
                }
                for i in 0..TILE {
                    match FILL {
                        SPAN => {
                            results[i].store_first(output.add(outputs[i]), group * args.channels)
                        }
                        _ => results[i].store(output.add(outputs[i])),
                    }
                }
            }
        }
        F::IS_SUM && checksum.sub(checksum).any_nan()
    }
}

#[cfg_attr(not(unoptimized), inline(always))]
unsafe fn finish<S: Simd, F: Fold, const N: usize>(
    mut sums: [S::F32; N],
    args: &Args,
) -> [S::F32; N] {
    if F::IS_SUM {
        for i in 0..N {
            sums[i] = sums[i].mul(S::F32::splat(args.scale));
        }
        if args.root {
            for i in 0..N {
                // Pinned, the root is not taken in case it is needed.
                sums[i] = sums[i].pin().sqrt();
            }
        }
    }
    sums
}

/// Replaces `sums` below `min_sum` by NaN, unless `tap_bits`, the OR of their taps, is zero. Windows
/// of zeros are common after a ReLU, and need no recomputing.
///
/// # Safety
/// The CPU runs `V`.
#[cfg_attr(not(unoptimized), inline(always))]
unsafe fn mark_underflow<V: F32Ops>(sums: V, tap_bits: V, min_sum: f32) -> V {
    let zero = V::splat(0.0);
    let limit = V::select(tap_bits.equal(zero), zero, V::splat(min_sum));
    V::select(limit.greater(sums), V::splat(f32::NAN), sums)
}

/// Reduces a tile of windows whose columns are adjacent.
#[cfg_attr(not(unoptimized), inline(always))]
unsafe fn along_taps<S: Simd, F: Fold>(
    taps: Taps,
    args: &Args,
    min_square_sum: f32,
) -> [f32; TILE] {
    let Taps { first, window: [rows, columns], strides: [down, _], .. } = taps;
    let (vectors, strides) = ((columns - 1) / S::LANES, [down, S::LANES]);
    let (load, last) = (Load::Tail(columns - vectors * S::LANES), first.add(vectors * S::LANES));
    let window = [if vectors > 0 { rows } else { 0 }, vectors];
    let body_taps = Taps { window, strides, ..taps };
    let mut values = body_taps.reduce::<S, F>();
    let tail_taps = Taps { load, first: last, window: [1, rows], strides: [0, down], ..taps };
    let tails = tail_taps.reduce::<S, F>();
    let mut results = [0.0; TILE];
    if F::IS_SUM {
        for i in 0..TILE {
            values[i] = values[i].add(tails[i]);
        }
        values[0].store_sums(values[1], values[2], values[3], results.as_mut_ptr());
        if F::CAN_UNDERFLOW && results.iter().any(|&sum| sum < min_square_sum) {
            let (body_bits, tail_bits) = (body_taps.or_taps::<S>(), tail_taps.or_taps::<S>());
            for i in 0..TILE {
                let sums = mark_underflow(S::F32::splat(results[i]), body_bits[i], min_square_sum);
                if mark_underflow(sums, tail_bits[i], min_square_sum).any_nan() {
                    results[i] = f32::NAN;
                }
            }
        }
        for i in 0..TILE {
            results[i] =
                finish::<S, F, 1>([S::F32::splat(results[i])], args)[0].to_lanes().as_ref()[0];
        }
        return results;
    }
    for i in 0..TILE {
        results[i] = match values[i].any_nan() || tails[i].any_nan() {
            true => f32::NAN,
            false => values[i].max(tails[i]).max_lanes(),
        };
        if results[i] == 0.0 {
            results[i] = first_zero(first.add(taps.offsets[i]), [rows, columns], down);
        }
    }
    results
}

/// The lanes lose the order of the taps, which only the sign of a zero shows.
#[inline(never)]
unsafe fn first_zero(first: *const f32, [rows, columns]: [usize; 2], down: usize) -> f32 {
    let rows = (0..rows).map(|row| core::slice::from_raw_parts(first.add(row * down), columns));
    rows.flatten().copied().find(|&tap| tap == 0.0).unwrap_or_default()
}
