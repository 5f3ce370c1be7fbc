//! Puts the squares of a block where zeros surround them, so that no window is clipped.

use super::{fallback::normalize_f64, settings::Settings};
use crate::{
    copy::strided::copy,
    kernels::{
        norm::local_response::MAX_UNROLL,
        simd::{
            F32Ops, Routine, Simd,
            width::{First, Whole, Width},
        },
    },
    micro::local_response::{Args, Kernel},
    runtime::{
        Result,
        scratch_layout::{Buffer, ScratchLayout},
    },
    tensor::strided::{Strided, checked_len},
};
use core::{array, ops::Range};

/// The elements of a buffer, unless the window needs more.
const MIN_BUFFER_LEN: usize = 4 << 10;
/// The taps of the largest window that is staged, which takes 3 MiB.
const MAX_TAPS: usize = 16 << 10;

type Block = [Range<usize>; 4];

/// A buffer holds at least 16 windows. It is 0 for a window that is too large to stage.
pub fn get_buffer_len(reach: [usize; 4]) -> Result<usize> {
    let [_, height, width, channels] = reach.map(|reach| 2 * reach + 1);
    checked_len("size", &[height, width, channels, 16])?;
    let tap_count = height * width * channels;
    let min_len = if height > 1 { 4 * MIN_BUFFER_LEN } else { MIN_BUFFER_LEN };
    Ok(if tap_count > MAX_TAPS { 0 } else { min_len.max(16 * tap_count) })
}

/// The buffers of a block with its halo, its squares and its results, and their total size.
fn lay_out_buffers(plan: &Settings) -> ([Buffer; 3], usize) {
    let mut layout = ScratchLayout::default();
    (array::from_fn(|_| layout.add::<f32>(plan.buffer_len)), layout.bytes())
}

pub fn get_scratch_bytes(plan: &Settings) -> usize {
    lay_out_buffers(plan).1
}

/// Every array here, and the plan's `reach`, has its axes from the outermost in.
pub struct PaddedSquares {
    plan: Settings,
    tensors: [Strided<f32, 4>; 2],
    /// The axes of the window's rows and columns. Their order is the sum's, whatever the strides.
    window: [usize; 2],
    /// The most outputs along each axis.
    pub block: [usize; 4],
    /// Whether the kernel can take the tensors' own rows. Otherwise it takes a buffer as one line.
    is_direct: bool,
    /// The first buffer: a block with its surroundings.
    padded: Strided<f32, 4>,
    /// The part of it that the last block filled. On the window's axes, the rest is zero.
    filled: Option<Block>,
    /// The other two buffers, if it is not direct.
    line_buffers: [*mut f32; 2],
}

impl PaddedSquares {
    pub fn new(
        plan: Settings,
        tensors: [Strided<f32, 4>; 2],
        window: [usize; 2],
        outputs: [usize; 4],
        memory: *mut u8,
    ) -> Self {
        let (reach, tile) = (plan.reach, MAX_UNROLL * plan.isa.lanes());
        // The window's axes get a few windows each first. What room is left goes from the inside out.
        let room = plan.buffer_len;
        let mut shape: [_; 4] = array::from_fn(|i| 2 * reach[i] + outputs[i].min(5 * reach[i] + 1));
        for i in (0..4).rev() {
            let most = room / (shape.iter().product::<usize>() / shape[i]) - 2 * reach[i];
            let is_cut_in_tiles = i == 3 && (tile..outputs[i]).contains(&most);
            shape[i] = 2 * reach[i]
                + if is_cut_in_tiles { most - most % tile } else { most.min(outputs[i]) };
        }
        let block @ [.., row]: [_; 4] = array::from_fn(|i| shape[i] - 2 * reach[i]);
        // The kernel repeats work to end a row on a whole tile.
        let wastes_little = row >= tile && 3 * row.next_multiple_of(tile) <= 4 * row;
        let is_direct = wastes_little && tensors.iter().all(|each| each.strides[3] == 1);
        let [padded, line_buffers @ ..] = lay_out_buffers(&plan)
            .0
            .map(|buffer| buffer.get::<f32>(memory, shape.iter().product()));
        let mut padded = Strided::dense(padded, shape);
        // The other buffers' room lets each row's squares start on a cache line.
        if is_direct && row >= 32 {
            shape[3] = shape[3].next_multiple_of(16);
            padded.strides = Strided::dense(padded.start, shape).strides;
            padded.start = padded.start.wrapping_add(reach[3].wrapping_neg() % 16);
        }
        Self { plan, tensors, window, block, is_direct, padded, filled: None, line_buffers }
    }

    /// # Safety
    /// `x` is readable, `block` of `y` is writable and fits the stage, and so is the stage's memory.
    pub unsafe fn normalize(&mut self, block: &Block) {
        let Settings { isa, reach, alpha, beta, kappa, checks_underflow, .. } = self.plan;
        let (padded, [x, y]) = (self.padded, self.tensors.map(|each| each.part(block)));
        let call = |squares, squares_stride, x: Strided<f32, 2>, y: Strided<f32, 2>| {
            let args = Args {
                lines: y.shape[0],
                length: y.shape[1],
                input: x.start,
                input_stride: x.strides[0],
                window: self.window.map(|axis| 2 * reach[axis] + 1),
                squares,
                squares_stride,
                tap_strides: self.window.map(|axis| padded.strides[axis]),
                output: y.start,
                output_stride: y.strides[0],
                alpha: alpha as f32,
                beta,
                kappa,
            };
            // SAFETY: each call below gives lines whose windows are in a filled buffer.
            unsafe { Kernel::best(isa).call(&args) }
        };
        let from: Block = array::from_fn(|i| {
            block[i].start.saturating_sub(reach[i])
                ..self.tensors[0].shape[i].min(block[i].end + reach[i])
        });
        let to: Block = array::from_fn(|i| {
            let start = from[i].start + reach[i] - block[i].start;
            start..start + from[i].len()
        });
        let (source, target) = (self.tensors[0].part(&from), padded.part(&to));
        let len = (0..4).map(|i| (padded.shape[i] - 1) * padded.strides[i]).sum::<usize>() + 1;
        let is_surrounded = |last: &Block| (0..4).all(|i| reach[i] == 0 || last[i] == to[i]);
        let mut has_lost_square = false;
        // SAFETY: the caller's contract. Each buffer has `len` elements.
        unsafe {
            if !self.filled.as_ref().is_some_and(is_surrounded) {
                padded.start.write_bytes(0, len);
            }
            if self.is_direct {
                for [x, y] in matrices([source, target]) {
                    has_lost_square |= isa.run_plain(Square { x, y, checks_underflow });
                }
                for [x, y, squares] in matrices([x, y, padded]) {
                    call(squares.start, squares.strides[0], x, y);
                }
            } else {
                // One line fills the lanes best, though it also has results for the padding.
                let line = |start, len| Strided::dense(start, [1, len]);
                let [squares, results] = self.line_buffers;
                let length =
                    (0..4).map(|i| (y.shape[i] - 1) * padded.strides[i]).sum::<usize>() + 1;
                copy(isa, source, target);
                has_lost_square = isa.run_plain(Square {
                    x: line(padded.start, len),
                    y: line(squares, len),
                    checks_underflow,
                });
                call(squares, 0, line(padded.at(reach), length), line(results, length));
                copy(isa, Strided::new(results, y.shape, padded.strides), y);
            }
            if has_lost_square {
                normalize_f64(&self.plan, self.tensors, self.window, block, |x| {
                    let underflows = checks_underflow && x != 0.0 && x * x < f32::MIN_POSITIVE;
                    x * x == f32::INFINITY || underflows
                });
            }
        }
        self.filled = Some(to);
    }
}

/// The last two axes of each box, at every position of the first box's first two.
fn matrices<const N: usize>(
    boxes: [Strided<f32, 4>; N],
) -> impl Iterator<Item = [Strided<f32, 2>; N]> {
    let [outer, inner, ..] = boxes[0].shape;
    (0..outer * inner).map(move |i| {
        boxes.map(
            |each @ Strided { shape: [_, _, shape @ ..], strides: [_, _, strides @ ..], .. }| {
                Strided { start: each.at([i / inner, i % inner, 0, 0]), shape, strides }
            },
        )
    })
}

/// Writes the squares of `x` to `y`. Returns whether one is infinite or, if `checks_underflow`,
/// whether that of a nonzero element is below the normal range.
///
/// # Safety
/// `x` and `y` have the same shape and contiguous rows. `x` is readable, and `y` writable and apart.
struct Square {
    x: Strided<f32, 2>,
    y: Strided<f32, 2>,
    checks_underflow: bool,
}

impl Square {
    /// Returns the squares, with infinity for those that underflow if `CHECKS_UNDERFLOW`.
    ///
    /// # Safety
    /// The CPU runs `V`, and `width` elements are readable at `x` and writable at `y`.
    #[inline(always)]
    unsafe fn square_vector<V: F32Ops, const CHECKS_UNDERFLOW: bool>(
        [x, y]: [*mut f32; 2],
        width: impl Width,
    ) -> V {
        // SAFETY: only `width` elements of `x` and `y` are accessed.
        unsafe {
            let x: V = width.load(x);
            let (square, zero) = (x.mul(x), V::splat(0.0));
            width.store(square, y);
            if !CHECKS_UNDERFLOW {
                return square;
            }
            let limit = V::select(x.equal(zero), zero, V::splat(f32::MIN_POSITIVE));
            V::select(limit.greater(square), V::splat(f32::INFINITY), square)
        }
    }

    /// # Safety
    /// The CPU runs `V`, and `self` meets its contract.
    #[inline(always)]
    unsafe fn square_rows<V: F32Ops, const CHECKS_UNDERFLOW: bool>(self) -> bool {
        let [rows, length] = self.x.shape;
        // SAFETY: each vector is within the `length` elements of its `row`.
        unsafe {
            let mut maxima = [V::splat(0.0); MAX_UNROLL];
            for row in 0..rows {
                let (x, y, mut column) = (self.x.at([row, 0]), self.y.at([row, 0]), 0);
                let at = |column: usize| [x.add(column), y.add(column)];
                while column + MAX_UNROLL * V::LANES <= length {
                    for max in &mut maxima {
                        let squares = Self::square_vector::<V, CHECKS_UNDERFLOW>(at(column), Whole);
                        (*max, column) = (squares.max(*max), column + V::LANES);
                    }
                }
                while column < length {
                    let squares: V = match length.checked_sub(V::LANES) {
                        Some(last) => {
                            Self::square_vector::<V, CHECKS_UNDERFLOW>(at(column.min(last)), Whole)
                        }
                        None => Self::square_vector::<V, CHECKS_UNDERFLOW>(at(0), First(length)),
                    };
                    (maxima[0], column) = (squares.max(maxima[0]).pin(), column + V::LANES);
                }
            }
            maxima[0].max(maxima[1]).max(maxima[2].max(maxima[3])).max_lanes() == f32::INFINITY
        }
    }
}

impl Routine for Square {
    type Output = bool;

    #[inline(always)]
    unsafe fn run<S: Simd>(self) -> bool {
        // SAFETY: the CPU runs `S`, and `self` meets its contract.
        unsafe {
            match self.checks_underflow {
                true => self.square_rows::<S::F32, true>(),
                false => self.square_rows::<S::F32, false>(),
            }
        }
    }
}
