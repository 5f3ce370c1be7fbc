//! Scales each element by a power of the sum of the squares around it.
//!
//! Every window is summed afresh, so a huge value or a NaN reaches only those that hold it.
//! An output whose base or power is outside the range of `f32` is recomputed in `f64`.

#[cfg(target_os = "none")]
use crate::kernels::simd::float_math::FloatMath as _;
use crate::kernels::{
    elementwise::{
        self, Pair,
        math::{Bits, exp, log},
    },
    pool::{
        nest::TILE,
        taps::{Load, Taps, carefully},
    },
    simd::{
        F32Ops, FloatOps, MAX_LANES, Routine, Simd, U32Ops, Vector,
        fold::Sum,
        width::{First, Whole, Width},
    },
};

/// The arguments of a local response kernel. Strides count elements.
///
/// The kernel writes `x·(kappa + alpha·Σ)^−beta`, where `Σ` is over `x`'s window in `squares`. The
/// windows of a line are adjacent. `Σ` and the power may be outside the range of `f32`, and the error
/// of `Σ` does not grow past that of 256 terms.
///
/// # Safety
///
/// - `window` has no 0.
/// - `length` elements are readable at each line of `input`, and at each tap of each line's first
///   window.
/// - `length` elements are writable at each line of `output`, apart from each other and from those.
#[derive(Clone, Copy, Debug, Default)]
pub struct Args {
    /// The number of lines.
    pub lines: usize,
    /// The elements of a line.
    pub length: usize,
    /// The first `x`.
    pub input: *const f32,
    /// The distance between lines of `input`.
    pub input_stride: usize,
    /// The rows and columns of a window.
    pub window: [usize; 2],
    /// The first tap of the first window.
    pub squares: *const f32,
    /// The distance between lines of `squares`.
    pub squares_stride: usize,
    /// The distance between the rows of a window, and between its columns.
    pub tap_strides: [usize; 2],
    /// The first result.
    pub output: *mut f32,
    /// The distance between lines of `output`.
    pub output_stride: usize,
    /// The factor of the sum. It should not be negative.
    pub alpha: f32,
    /// The power, negated.
    pub beta: f32,
    /// The term beside the sum. It should not be negative.
    pub kappa: f32,
}

/// The most vectors that are in flight together. `UNROLL` is 1, 2 or this.
pub const MAX_UNROLL: usize = 4;
/// The most taps that are summed without compensation.
const MAX_PLAIN_TAPS: usize = 256;

/// A way to raise to `-beta`.
type Power = u8;
const ANY: Power = 0;
/// For 0, ½ and 1.
const HALVES: Power = 1;
const THREE_QUARTERS: Power = 2;

#[cfg_attr(not(unoptimized), inline(always))]
pub unsafe fn run<S: Simd, const UNROLL: usize>(_: S, args: &Args) {
    match args.window[0].saturating_mul(args.window[1]) <= MAX_PLAIN_TAPS {
        true => S::run(PlainSums::<UNROLL>(args)),
        false => run_compensated::<S, UNROLL>(args),
    }
}

/// Sums long windows one vector at a time, and passes the sums on as windows of one tap.
///
/// # Safety
/// The CPU runs `S`, and `args` meets the contract of [`Args`].
#[inline(never)]
unsafe fn run_compensated<S: Simd, const UNROLL: usize>(args: &Args) {
    for line in 0..args.lines {
        for start in (0..args.length).step_by(TILE * S::LANES) {
            let length = (args.length - start).min(TILE * S::LANES);
            let mut sums = [0.0; TILE * MAX_LANES];
            // The last vector steps back, and then repeats.
            let lane_count = length.min(S::LANES);
            let offsets = core::array::from_fn(|i| (i * S::LANES).min(length - lane_count));
            let taps = Taps {
                load: if length < S::LANES { Load::First(length) } else { Load::Whole },
                first: args.squares.add(line * args.squares_stride + start),
                offsets,
                window: args.window,
                strides: args.tap_strides,
            };
            for (vector, offset) in carefully::<S, Sum>(taps).into_iter().zip(offsets) {
                sums[offset..][..S::LANES].copy_from_slice(vector.to_lanes().as_ref());
            }
            S::run(PlainSums::<UNROLL>(&Args {
                lines: 1,
                length,
                input: args.input.add(line * args.input_stride + start),
                window: [1, 1],
                squares: sums.as_ptr(),
                output: args.output.add(line * args.output_stride + start),
                ..*args
            }));
            for index in (0..length).filter(|&index| !sums[index].is_finite()) {
                args.write_output_f64(line, start + index, args.sum_window(line, start + index).1);
            }
        }
    }
}

/// `x·base^−beta`, with no intermediate overflow or underflow that matters to an `f32`.
pub(crate) fn scale_by_power_f64(x: f32, base: f64, beta: f32) -> f32 {
    // The power of a positive `base` is finite, even if `f64` cannot hold it.
    let power = base.powf(-f64::from(beta));
    (f64::from(x) * if base > 0.0 && base.is_finite() { power.clamp(1e-200, 1e200) } else { power })
        as f32
}

impl Args {
    /// The largest base that, like its reciprocal, is a normal `f32` with an accurate power.
    #[cfg_attr(not(unoptimized), inline(always))]
    fn get_max_base(&self) -> f32 {
        // The error of `exp(log(base) * -beta)` grows with its argument: it is under 10⁻⁵ up to 2⁹⁴.
        let exponent =
            if self.beta == 1.0 { 125 } else { (94.0 / self.beta.abs()).min(125.0) as u32 };
        f32::from_bits((127 + exponent) << 23)
    }

    /// The sum of a window in `f32`, in the order of [`tile`], and in `f64`.
    ///
    /// # Safety
    /// `self` meets its contract, `line < self.lines` and `index < self.length`.
    unsafe fn sum_window(&self, line: usize, index: usize) -> (f32, f64) {
        let first_tap = self.squares.add(line * self.squares_stride + index);
        let mut sums = (0.0, 0.0);
        for row in 0..self.window[0] {
            for column in 0..self.window[1] {
                let tap = *first_tap.add(row * self.tap_strides[0] + column * self.tap_strides[1]);
                sums = (sums.0 + tap, sums.1 + f64::from(tap));
            }
        }
        sums
    }

    fn get_base_f64(&self, sum: f64) -> f64 {
        f64::from(self.kappa) + f64::from(self.alpha) * sum
    }

    /// # Safety
    /// `self` meets its contract, `line < self.lines` and `index < self.length`.
    unsafe fn write_output_f64(&self, line: usize, index: usize, sum: f64) {
        let x = *self.input.add(line * self.input_stride + index);
        let y = scale_by_power_f64(x, self.get_base_f64(sum), self.beta);
        self.output.add(line * self.output_stride + index).write(y);
    }

    /// Rewrites each output whose sum overflows, or whose base is out of range. That depends only on
    /// its own window, provided that this is called whenever there is such an output.
    ///
    /// # Safety
    /// `self` meets its contract.
    #[cold]
    #[inline(never)]
    unsafe fn recompute_out_of_range(&self) {
        let max_base = f64::from(self.get_max_base());
        for line in 0..self.lines {
            for index in 0..self.length {
                let (sum_f32, sum) = self.sum_window(line, index);
                let base = self.get_base_f64(sum);
                let is_tiny = base > 0.0 && base * max_base < 1.0;
                if sum_f32 == f32::INFINITY || base > max_base || is_tiny {
                    self.write_output_f64(line, index, sum);
                }
            }
        }
    }
}

/// The kernel, for windows of up to [`MAX_PLAIN_TAPS`].
struct PlainSums<'a, const UNROLL: usize>(&'a Args);

impl<const UNROLL: usize> Routine for PlainSums<'_, UNROLL> {
    type Output = ();

    #[cfg_attr(not(unoptimized), inline(always))]
    unsafe fn run<S: Simd>(self) {
        let Self(args) = self;
        // The factor of 2 covers the rounding of the bases, which are in `f32` here.
        let max_base = args.get_max_base() / 2.0;
        let is_kappa_tiny = args.kappa * max_base < 1.0;
        let mut range = BaseRange {
            min: S::F32::splat(f32::MAX),
            max: S::F32::splat(0.0),
            tracks_min: is_kappa_tiny,
        };
        match args.beta {
            0.0 | 0.5 | 1.0 => lines::<S::F32, HALVES, UNROLL>(*args, &mut range),
            // AlexNet's window, unrolled.
            0.75 if !is_kappa_tiny && args.window == [1, 5] => {
                lines::<S::F32, THREE_QUARTERS, UNROLL>(
                    Args { window: [1, 5], ..*args },
                    &mut range,
                )
            }
            0.75 if !is_kappa_tiny => lines::<S::F32, THREE_QUARTERS, UNROLL>(*args, &mut range),
            _ => lines::<S::F32, ANY, UNROLL>(*args, &mut range),
        }
        // With an `alpha` of 0, an overflow makes the base NaN, which `range` ignores.
        let may_overflow = range.max.max_lanes() > max_base || args.alpha == 0.0;
        let may_underflow = is_kappa_tiny
            && (args.kappa > 0.0
                || S::F32::splat(0.0).sub(range.min).max_lanes() * max_base > -1.0);
        if args.beta != 0.0 && (may_overflow || may_underflow) {
            args.recompute_out_of_range();
        }
    }
}

/// The extremes of the bases in each lane, ignoring NaN.
struct BaseRange<V> {
    /// Of the windows whose sum is not 0.
    min: V,
    max: V,
    /// Whether `min` is needed, because `kappa` is too small to bound the bases.
    tracks_min: bool,
}

#[cfg_attr(not(unoptimized), inline(always))]
unsafe fn lines<V: F32Ops, const POWER: Power, const UNROLL: usize>(
    args: Args,
    range: &mut BaseRange<V>,
) {
    let (length, stretch) = (args.length, UNROLL * V::LANES);
    for line in 0..args.lines {
        let mut next = 0;
        // The last tile steps back, unless it would repeat half of its work.
        while next + stretch / 2 < length && length >= stretch {
            tile::<V, POWER, UNROLL>(&args, line, next.min(length - stretch), Whole, range);
            next += stretch;
        }
        while next < length {
            tile::<V, POWER, 1>(&args, line, next, First(V::LANES.min(length - next)), range);
            next += V::LANES;
        }
    }
}

#[cfg_attr(not(unoptimized), inline(always))]
unsafe fn tile<V: F32Ops, const POWER: Power, const N: usize>(
    args: &Args,
    line: usize,
    at: usize,
    width: impl Width,
    range: &mut BaseRange<V>,
) {
    let Args { window: [rows, columns], tap_strides: [down, across], .. } = *args;
    let first = args.squares.add(line * args.squares_stride + at);
    let mut bases = [V::splat(-0.0); N];
    for row in 0..rows {
        for column in 0..columns {
            for i in 0..N {
                bases[i] = bases[i]
                    .add(width.load(first.add(row * down + column * across + i * V::LANES)))
                    .pin();
            }
        }
    }
    let sums = bases;
    for i in 0..N {
        bases[i] = sums[i].mul_add(V::splat(args.alpha), V::splat(args.kappa));
        range.max = bases[i].max(range.max);
    }
    if POWER != THREE_QUARTERS && range.tracks_min {
        for i in 0..N {
            let is_nonzero = sums[i].pin().greater(V::splat(0.0));
            range.min = V::select(is_nonzero, bases[i], V::splat(f32::MAX)).min(range.min);
        }
    }
    let mut results = bases;
    match POWER {
        HALVES if args.beta == 0.5 => {
            for i in 0..N {
                // Pinned, the root is not taken in case it is needed.
                results[i] = bases[i].pin().sqrt();
            }
        }
        THREE_QUARTERS => results = inverse_three_quarters(bases),
        // As one bundle, the long chains of a tile are interleaved.
        ANY if const { N == MAX_UNROLL } => {
            let all = results.as_mut_ptr().cast::<Pair<Pair<V>>>();
            *all = power(*all, -args.beta);
        }
        ANY if const { N == 2 } => {
            let all = results.as_mut_ptr().cast::<Pair<V>>();
            *all = power(*all, -args.beta);
        }
        ANY => results[0] = power(bases[0], -args.beta),
        _ => {}
    }
    for i in 0..N {
        let x: V = width.load(args.input.add(line * args.input_stride + at + i * V::LANES));
        results[i] = match POWER {
            HALVES if args.beta == 0.0 => x,
            HALVES => x.div(results[i]),
            _ => x.mul(results[i]),
        };
    }
    for i in 0..N {
        width.store(results[i], args.output.add(line * args.output_stride + at + i * V::LANES));
    }
}

#[cfg_attr(not(unoptimized), inline(always))]
unsafe fn power<B: elementwise::Floats>(base: B, exponent: f32) -> B {
    exp(log(base).mul(B::splat(exponent)))
}

/// x^−¾, for `x` that is normal and positive or NaN, in half the time of two roots and a division.
#[cfg_attr(not(unoptimized), inline(always))]
unsafe fn inverse_three_quarters<V: F32Ops, const N: usize>(x: [V; N]) -> [V; N] {
    /// A float's bits are nearly its logarithm, so this less a quarter of them is nearly x^−¼.
    const GUESS: u32 = 0x4F56_0000;
    /// (1 − e)^−¾ over the errors of that guess, with nearly the least greatest relative error.
    const CORRECTION: [f32; 6] =
        [1.0, 0.750_002_2, 0.656_290_6, 0.600_345_55, 0.559_382_74, 0.694_751_26];

    // Each step goes through the whole tile, since one vector's steps all wait on each other.
    let (mut cubes, mut errors) = (x, x);
    for i in 0..N {
        let root: V = Bits::<V>::splat(GUESS).sub(x[i].cast::<Bits<V>>().shift_right(2)).cast();
        let square = root.mul(root);
        errors[i] = x[i].mul(square).neg_mul_add(square, V::splat(1.0));
        cubes[i] = square.mul(root);
    }
    let mut powers = [V::splat(CORRECTION[5]); N];
    for degree in (0..5).rev() {
        for i in 0..N {
            powers[i] = powers[i].mul_add(errors[i], V::splat(CORRECTION[degree])).pin();
        }
    }
    for i in 0..N {
        powers[i] = powers[i].mul(cubes[i]);
    }
    powers
}
