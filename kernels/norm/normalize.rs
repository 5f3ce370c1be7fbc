//! Softmax, layer normalization and RMS normalization: a few passes over lines that stay in the cache.

use super::lines::{BLOCK, Block, Pass, PerLine, Place};
#[cfg(target_os = "none")]
use crate::kernels::simd::float_math::FloatMath as _;
use crate::kernels::{
    elementwise::{self, math::exp_nonpositive},
    simd::{
        F32Ops, FloatOps, Simd,
        fold::{Max, Squares, Sum},
        mask::first_lanes,
    },
};

/// What is made of each line.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Function {
    /// `eˣ / Σeˣ`
    #[default]
    Softmax,
    /// `gamma·(x − mean) / √(variance + epsilon) + beta`
    Layer,
    /// `gamma·x / √(mean(x²) + epsilon)`
    Rms,
}

/// The arguments of a normalize kernel. Strides count elements.
///
/// A line's result depends on no other line, nor on how many there are. A line whose sums overflow,
/// or whose squares underflow, is normalized in `f64`.
///
/// # Safety
///
/// - The lines are readable at `input`, and writable at `output`, where they do not overlap.
/// - The output is apart from all that is read, or else it is the input, with the same stride.
/// - `length` elements are readable at `gamma` and at `beta`, if the function has them.
#[derive(Clone, Copy, Debug, Default)]
pub struct Args {
    /// What to compute.
    pub function: Function,
    /// The number of lines.
    pub lines: usize,
    /// The elements of a line.
    pub length: usize,
    /// Whether lines are the columns of a matrix, and not its rows.
    pub interleaved: bool,
    /// The matrix.
    pub input: *const f32,
    /// The distance between its rows.
    pub input_stride: usize,
    /// Where the results go.
    pub output: *mut f32,
    /// The distance between their rows.
    pub output_stride: usize,
    /// A factor for each position in a line.
    pub gamma: *const f32,
    /// A term for each position in a line.
    pub beta: *const f32,
    /// What is added under the root.
    pub epsilon: f32,
}

/// The mean is summed as an offset from a line's first element, so its error grows with that offset.
/// Beyond this many standard deviations, which takes a line of over 4,096, `f64` is used.
const MAX_OFFSET_RATIO: f32 = 64.0;

#[cfg_attr(not(unoptimized), inline(always))]
pub unsafe fn run<S: Simd, const UNROLL: usize>(_: S, args: &Args) {
    let Args { lines, length, interleaved, input_stride, output_stride, .. } = *args;
    if length == 0 {
        return;
    }
    // The elements that stay in the L1 cache from pass to pass.
    let cached = S::PROFILE.l1_bytes / 4 / size_of::<f32>();
    let (together, [input_step, output_step]) = match interleaved {
        true => ((2 * cached / length).next_multiple_of(64).clamp(128, BLOCK), [1, 1]),
        false => ((cached / length).clamp(1, BLOCK), [input_stride, output_stride]),
    };
    let mut numbers = [const { PerLine([0.0; BLOCK]) }; 4];
    for first in (0..lines).step_by(together) {
        let (input, output) =
            (args.input.add(first * input_step), args.output.add(first * output_step));
        let lines = together.min(lines - first);
        let block =
            Block { lines, length, interleaved, input, input_stride, output, output_stride };
        match args.function {
            Function::Softmax => softmax::<S, UNROLL>(block, &mut numbers),
            Function::Layer | Function::Rms => norm::<S, UNROLL>(block, args, &mut numbers),
        }
    }
}

/// The peak may pass over a NaN, but the sum does not. So does a line become NaN whose peak is
/// infinite.
#[cfg_attr(not(unoptimized), inline(always))]
unsafe fn softmax<S: Simd, const UNROLL: usize>(
    block: Block<UNROLL>,
    [peaks, sums, ..]: &mut [PerLine; 4],
) {
    block.pass::<S, _, 0>(Peak, [], peaks);
    block.pass::<S, _, 1>(Exponential, [peaks], sums);
    for line in (0..block.lines).step_by(S::LANES) {
        sums.set(line, S::F32::splat(1.0).div(sums.get(line)).pin());
    }
    block.again().pass::<S, _, 1>(Scale, [sums], peaks);
}

/// The mean is kept in two parts, since one `f32` may be coarser than the spread around it.
#[cfg_attr(not(unoptimized), inline(always))]
unsafe fn norm<S: Simd, const UNROLL: usize>(
    mut block: Block<UNROLL>,
    args: &Args,
    numbers: &mut [PerLine; 4],
) {
    let [high, low, scales, offsets] = numbers;
    let (length, lines) = (S::F32::splat(block.length as f32), (0..block.lines).step_by(S::LANES));
    let is_centred = args.function == Function::Layer;
    if is_centred {
        block.first_elements(high);
        block.pass::<S, _, 1>(Offset, [high], low);
        for line in lines.clone() {
            let (first, offset) = (high.get::<S::F32>(line), low.get::<S::F32>(line).div(length));
            let mean = first.add(offset).pin();
            offsets.set(line, offset);
            high.set(line, mean);
            low.set(line, first.sub(mean).add(offset));
        }
    }
    block.pass::<S, _, 2>(Deviation, [high, low], scales);
    let (zero, nan) = (S::F32::splat(0.0), S::F32::splat(f32::NAN));
    let mut probe = zero;
    for line in lines {
        let variance = scales.get::<S::F32>(line).div(length).add(S::F32::splat(args.epsilon));
        let min_deviation = offsets.get::<S::F32>(line).mul(S::F32::splat(1.0 / MAX_OFFSET_RATIO));
        let min_variance = min_deviation.mul(min_deviation).max(S::F32::splat(f32::MIN_POSITIVE));
        // `variance - variance` is NaN after an overflow.
        let marker = S::F32::select(variance.at_least(min_variance), variance.sub(variance), nan);
        scales.set(line, S::F32::splat(1.0).add(marker).div(variance.sqrt()).pin());
        let is_line = first_lanes::<S>(S::LANES.min(block.lines - line));
        probe = probe.add(S::F32::select(is_line, marker, zero));
    }
    if probe.any_nan() {
        standardize_marked_lines(block, args, [high, low, scales]);
        block = block.again();
    }
    match is_centred {
        true => block.pass::<S, _, 3>(Affine(args.gamma, args.beta), [high, low, scales], offsets),
        false => block.pass::<S, _, 1>(Weigh(args.gamma), [scales], offsets),
    }
}

/// Fills `block.output` for the last pass. A line whose scale is NaN is standardized in `f64`, and
/// gets a mean of 0 and a scale of 1. The other lines are copied, so their results keep their bits.
///
/// # Safety
/// The lines of `block` meet the contract of [`Args`].
#[cold]
#[inline(never)]
unsafe fn standardize_marked_lines<const UNROLL: usize>(
    block: Block<UNROLL>,
    args: &Args,
    [high, low, scales]: [&mut PerLine; 3],
) {
    let length = block.length;
    for line in 0..block.lines {
        let get_offset = |index: usize, stride: usize| match block.interleaved {
            true => index * stride + line,
            false => line * stride + index,
        };
        let read = |index| block.input.add(get_offset(index, block.input_stride)).read();
        let write = |index, y| block.output.add(get_offset(index, block.output_stride)).write(y);
        if !scales.0[line].is_nan() {
            (0..length).for_each(|index| write(index, read(index)));
            continue;
        }
        let values = (0..length).map(|index| f64::from(read(index)));
        let (mut first, mut offset) = (0.0, 0.0);
        if args.function == Function::Layer {
            first = f64::from(read(0));
            offset = values.clone().map(|x| x - first).sum::<f64>() / length as f64;
        }
        let deviations = values.map(|x| x - first - offset);
        let variance = deviations.clone().map(|x| x * x).sum::<f64>() / length as f64;
        let scale = (variance + f64::from(args.epsilon)).sqrt().recip();
        deviations.enumerate().for_each(|(index, x)| write(index, (x * scale) as f32));
        (high.0[line], low.0[line], scales.0[line]) = (0.0, 0.0, 1.0);
    }
}

/// Implements [`Pass`]: the fold if there is one, whether it writes, the term and any last step.
macro_rules! pass {
    ($pass:ident<$n:literal>, $fold:ident, reduces: $reduces:literal, writes: $writes:literal,
     |$this:pat, $x:ident, $numbers:pat, $place:pat_param| $term:expr $(, then $finish:ident)?) => {
        impl Pass<$n> for $pass {
            type Fold = $fold;
            const REDUCES: bool = $reduces;
            const WRITES: bool = $writes;

            #[cfg_attr(not(unoptimized), inline(always))]
            unsafe fn term<V: F32Ops>(self, $x: V, $numbers: [V; $n], $place: impl Place) -> V {
                let $this = self;
                $term
            }

            $(#[cfg_attr(not(unoptimized), inline(always))]
            unsafe fn finish<B: elementwise::Floats>(terms: B) -> B {
                $finish(terms)
            })?
        }
    };
}

#[derive(Clone, Copy)]
struct Peak;
pass!(Peak<0>, Max, reduces: true, writes: false, |_, x, [], _| x);

#[derive(Clone, Copy)]
struct Exponential;
pass!(Exponential<1>, Sum, reduces: true, writes: true, |_, x, [peak], _| x.sub(peak), then exp_nonpositive);

#[derive(Clone, Copy)]
struct Scale;
pass!(Scale<1>, Sum, reduces: false, writes: true, |_, x, [scale], _| x.mul(scale));

#[derive(Clone, Copy)]
struct Offset;
pass!(Offset<1>, Sum, reduces: true, writes: false, |_, x, [first], _| x.sub(first));

#[derive(Clone, Copy)]
struct Deviation;
pass!(Deviation<2>, Squares, reduces: true, writes: false, |_, x, [high, low], _| x.sub(high).sub(low));

#[derive(Clone, Copy)]
struct Affine(*const f32, *const f32);
pass!(Affine<3>, Sum, reduces: false, writes: true, |Self(gamma, beta), x, [high, low, scale], place| {
    x.sub(high).sub(low).mul(scale).mul_add(place.read(gamma), place.read(beta))
});

#[derive(Clone, Copy)]
struct Weigh(*const f32);
pass!(Weigh<1>, Sum, reduces: false, writes: true, |Self(gamma), x, [scale], place| {
    x.mul(scale).mul(place.read(gamma))
});
