//! The mean of each pixel and its eight neighbours.
//!
//! Even and odd pixels are summed apart, each in the 16-bit numbers that hold them, so no byte
//! changes lane. Four rows are made at once, from the sums of three pixels in each of six.

use super::chunks::{load, next_aligned, store};
use crate::kernels::{
    elementwise::fill_word,
    simd::{FloatOps, Simd, U32Ops, Vector},
};

/// The most rows that are made at once. `ROWS` is even.
const MAX_ROWS: usize = 8;
/// ⌊n / 9⌋ is n·NINTH >> 16 for any n under 2¹⁵.
const NINTH: u32 = 7282;

/// What a filter sees past the edges of an image, here those of `abcd`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Border {
    /// This value: `x|abcd|x`.
    Constant(u8),
    /// The pixel on the edge: `a|abcd|d`.
    #[default]
    Replicate,
    /// The pixel next to that, or on an axis of length 1 the only one: `b|abcd|c`.
    Reflect101,
}

impl Border {
    /// The positions that stand for those before and after an axis of `len`, or else the constant.
    #[cfg_attr(not(unoptimized), inline(always))]
    pub(crate) fn outside(self, len: usize) -> Result<[usize; 2], u8> {
        let inward = match self {
            Self::Constant(value) => return Err(value),
            Self::Replicate => 0,
            Self::Reflect101 => usize::from(len > 1),
        };
        Ok([inward, len - 1 - inward])
    }
}

/// The arguments of a 3×3 box kernel, which filters whole rows of an image.
///
/// # Safety
///
/// - `columns` bytes are readable in each row of `input`, at `above` and at `below`.
/// - As many are writable in each row of `output`, apart from those and from each other.
#[derive(Clone, Copy, Debug, Default)]
pub struct Args {
    /// The rows to filter.
    pub rows: usize,
    /// The pixels of a row.
    pub columns: usize,
    /// The first row.
    pub input: *const u8,
    /// From one row of the input to the next.
    pub input_stride: usize,
    /// The row before the first.
    pub above: *const u8,
    /// The row after the last.
    pub below: *const u8,
    /// What is to the left and right of each row.
    pub border: Border,
    /// Whether a mean is rounded to the nearest integer, or else down.
    pub nearest: bool,
    /// The first row of the output.
    pub output: *mut u8,
    /// From one row of the output to the next.
    pub output_stride: usize,
}

/// Rows that are made together, and those that they read.
struct Band<const ROWS: usize> {
    inputs: [*const u8; MAX_ROWS + 2],
    /// Past the last row, that one again. They are written from the end, so its own mean stays.
    outputs: [*mut u8; ROWS],
    /// What is added to each sum before dividing.
    bias: u32,
    /// How far the next band is in the input and the output, if it is to be prefetched.
    ahead: Option<[usize; 2]>,
}

#[cfg_attr(not(unoptimized), inline(always))]
pub unsafe fn run<S: Simd, const ROWS: usize>(_: S, args: &Args) {
    let Args { rows, columns, .. } = *args;
    if columns == 0 {
        return;
    }
    let (vector, outside) = (size_of::<S::U32>(), args.border.outside(columns));
    for top in (0..rows).step_by(ROWS) {
        let band = Band::<ROWS>::at::<S>(args, top);
        let [left, right] = [outside.map(|ends| ends[0]), outside.map(|ends| ends[1])];
        let inner = columns.saturating_sub(2);
        if inner >= vector {
            band.chunks::<S>(inner, vector);
        } else if const { size_of::<S::U32>() > 32 } && inner >= 32 {
            band.chunks::<S>(inner, 32);
        } else if const { size_of::<S::U32>() > 16 } && inner >= 16 {
            band.chunks::<S>(inner, 16);
        } else if const { size_of::<S::U32>() > 4 } && inner >= 4 {
            band.chunks::<S>(inner, 4);
        } else {
            for x in 1..inner + 1 {
                band.column(x, [Ok(x - 1), Ok(x + 1)]);
            }
        }
        band.column(0, [left, if columns > 1 { Ok(1) } else { right }]);
        if columns > 1 {
            band.column(columns - 1, [Ok(columns - 2), right]);
        }
    }
}

impl<const ROWS: usize> Band<ROWS> {
    #[cfg_attr(not(unoptimized), inline(always))]
    unsafe fn at<S: Simd>(args: &Args, top: usize) -> Self {
        // Such an image comes from memory, whose prefetcher loses track of so many rows.
        let is_large = args.rows * args.columns >= S::PROFILE.l3_bytes / 3;
        let ahead = is_large.then_some([ROWS * args.input_stride, ROWS * args.output_stride]);
        let (inputs, outputs) = ([args.above; MAX_ROWS + 2], [args.output; ROWS]);
        let mut band = Self { ahead, inputs, outputs, bias: if args.nearest { 4 } else { 0 } };
        for i in 0..ROWS + 2 {
            band.inputs[i] = match (top + i).checked_sub(1) {
                None => args.above,
                Some(row) if row < args.rows => args.input.add(row * args.input_stride),
                Some(_) => args.below,
            };
        }
        for i in 0..ROWS {
            band.outputs[i] = args.output.add((top + i).min(args.rows - 1) * args.output_stride);
        }
        band
    }

    /// Makes column `x`. Each of its `sides` is a column or else a constant.
    #[cfg_attr(not(unoptimized), inline(always))]
    unsafe fn column(&self, x: usize, sides: [Result<usize, u8>; 2]) {
        let mut sums = [0; MAX_ROWS + 2];
        for side in [Ok(x), sides[0], sides[1]] {
            for i in 0..ROWS + 2 {
                sums[i] += u32::from(side.map_or_else(|value| value, |x| *self.inputs[i].add(x)));
            }
        }
        for i in (0..ROWS).rev() {
            let sum = sums[i] + sums[i + 1] + sums[i + 2] + self.bias;
            *self.outputs[i].add(x) = ((sum * NINTH) >> 16) as u8;
        }
    }

    /// Makes the `count` columns from the second on. They fill a chunk of `bytes`.
    #[cfg_attr(not(unoptimized), inline(always))]
    unsafe fn chunks<S: Simd>(&self, count: usize, bytes: usize) {
        let (mut x, last) = (1, 1 + count - bytes);
        // Aligning takes one more chunk, which a short row does not repay.
        let mut next =
            if count >= 4 * bytes { next_aligned(self.outputs[0], x, bytes) } else { x + bytes };
        loop {
            self.chunk::<S>(x, bytes);
            if bytes == size_of::<S::U32>()
                && let Some([input, output]) = self.ahead
            {
                for i in 0..ROWS {
                    S::F32::prefetch(self.inputs[i + 2].wrapping_add(x + input).cast());
                    S::F32::prefetch(self.outputs[i].wrapping_add(x + output).cast());
                }
            }
            if x == last {
                return;
            }
            (x, next) = (next.min(last), next + bytes);
        }
    }

    #[cfg_attr(not(unoptimized), inline(always))]
    unsafe fn chunk<S: Simd>(&self, x: usize, bytes: usize) {
        let (bias, ninth) =
            (S::U32::splat(fill_word(self.bias, 2)), S::U32::splat(fill_word(NINTH, 2)));
        let mut sums = [[bias; 2]; MAX_ROWS + 2];
        for i in 0..ROWS + 2 {
            let [before, even] = split::<S>(load::<S>(self.inputs[i].add(x - 1), bytes));
            let [odd, after] = split::<S>(load::<S>(self.inputs[i].add(x + 1), bytes));
            // Each three rows hold exactly one of these.
            let both = if i % 3 == 2 { even.add_i16(odd).add_i16(bias) } else { even.add_i16(odd) };
            sums[i] = [both.add_i16(before), both.add_i16(after)];
        }
        for i in (0..ROWS).rev() {
            // Two rows share the sum of the middle pair.
            let (pair, other) = (i | 1, if i % 2 == 0 { i } else { i + 2 });
            let mut means = [bias; 2];
            for k in 0..2 {
                let sum = sums[pair][k].add_i16(sums[pair + 1][k]).add_i16(sums[other][k]);
                // Unpinned, the compiler merges this with the shift below into 32-bit products.
                means[k] = sum.mul_high_u16(ninth).cast::<S::F32>().pin().cast();
            }
            let [low, high] = in_memory_order(means);
            store::<S>(low.or(high.shift_left_i16(8)), self.outputs[i].add(x), bytes);
        }
    }
}

/// The even and the odd bytes, as 16-bit numbers.
#[cfg_attr(not(unoptimized), inline(always))]
unsafe fn split<S: Simd>(bytes: S::U32) -> [S::U32; 2] {
    in_memory_order([bytes.and(S::U32::splat(0x00FF_00FF)), bytes.shift_right_u16(8)])
}

/// Turns the low and high byte of a number into the first and second, or back.
#[cfg_attr(not(unoptimized), inline(always))]
fn in_memory_order<V>([low, high]: [V; 2]) -> [V; 2] {
    if cfg!(target_endian = "little") { [low, high] } else { [high, low] }
}
