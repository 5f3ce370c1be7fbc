//! Walks a matrix product in register tiles, which the generator unrolls.
//!
//! A strip of rows of `a` stays in the L1 cache while it meets each panel of `b` in turn. `a` is
//! read where it lies, and so can `b` be, since a ragged edge uses partial loads. A tile loops
//! over the items of a batch itself, so that tiny products do not pay for a call each. With an
//! [`Indirection`], a row of `a` is a convolution's window, which is then never copied.

pub use super::format::*;
use super::output::Output;
use crate::kernels::simd::{F32Ops, Simd};
pub use core::ops::Range;
use core::ptr;

/// The arguments of a GEMM kernel, which computes a batch of products `a·b` into [`Output`].
/// Lengths and strides count the words of its [`Format`]. The default batch is 1.
///
/// `b` comes in panels as wide as the kernel's tile: with `w` for [`Tile::columns`], `b[k][j]` lies
/// at `b + (j / w)·b_panel_stride + k·b_row_stride + j % w`. A row-major matrix has a panel
/// stride of `w`, and a packed one has a row stride of `w`.
///
/// # Safety
///
/// - Every word of `a` and `b` is readable. If the format is [`PADDED`](Format::PADDED), so are
///   the rows of `b` up to a multiple of `w`.
/// - The contracts of [`Indirection`] and [`Output`] hold.
#[derive(Clone, Copy, Debug)]
pub struct Args<F: Format = f32> {
    /// The number of products.
    pub batch: usize,
    /// The rows of `a` and of the result.
    pub rows: usize,
    /// The columns of `b` and of the result.
    pub columns: usize,
    /// The columns of `a`, and the rows of `b`, in each run.
    pub depth: usize,
    /// The left matrix.
    pub a: *const F::A,
    /// The distance between the items of the batch in `a`.
    pub a_item_stride: usize,
    /// The distance between rows of `a`.
    pub a_row_stride: usize,
    /// The distance between columns of `a`. 1 is fastest.
    pub a_column_stride: usize,
    /// Where the rows of `a` lie, if strides do not say it all.
    pub indirection: Indirection,
    /// The right matrix.
    pub b: *const F::B,
    /// The distance between the items of the batch in `b`.
    pub b_item_stride: usize,
    /// The distance between rows of a panel of `b`.
    pub b_row_stride: usize,
    /// The distance between panels of `b`.
    pub b_panel_stride: usize,
    /// Memory that the caller needs next.
    pub ahead: Ahead,
    /// Where the result goes.
    pub output: Output<F::Sum>,
}

impl<F: Format> Default for Args<F> {
    fn default() -> Self {
        Self {
            batch: 1,
            rows: 0,
            columns: 0,
            depth: 0,
            a: ptr::null(),
            a_item_stride: 0,
            a_row_stride: 0,
            a_column_stride: 1,
            indirection: Indirection::default(),
            b: ptr::null(),
            b_item_stride: 0,
            b_row_stride: 0,
            b_panel_stride: 0,
            ahead: Ahead::default(),
            output: Output::default(),
        }
    }
}

impl Args<f64> {
    /// The same addresses and sizes, for the format `F`.
    #[cfg_attr(not(unoptimized), inline(always))]
    pub(crate) fn cast<F: Format>(&self) -> Args<F> {
        Args {
            batch: self.batch,
            rows: self.rows,
            columns: self.columns,
            depth: self.depth,
            a: self.a.cast(),
            a_item_stride: self.a_item_stride,
            a_row_stride: self.a_row_stride,
            a_column_stride: self.a_column_stride,
            indirection: self.indirection,
            b: self.b.cast(),
            b_item_stride: self.b_item_stride,
            b_row_stride: self.b_row_stride,
            b_panel_stride: self.b_panel_stride,
            ahead: self.ahead,
            output: self.output.cast(),
        }
    }
}

impl<F: Format> Args<F> {
    #[cfg_attr(not(unoptimized), inline(always))]
    pub(crate) unsafe fn rows_of_a<const ROWS: usize>(
        &self,
        item: usize,
        row: usize,
    ) -> [*const F::A; ROWS] {
        let (start, table) =
            (self.a.wrapping_add(item * self.a_item_stride), self.indirection.rows);
        let mut rows = [start.wrapping_add(row * self.a_row_stride); ROWS];
        if table.is_null() {
            for i in 1..ROWS {
                rows[i] = rows[i - 1].wrapping_add(self.a_row_stride);
            }
        } else {
            for i in 0..ROWS {
                rows[i] = start.wrapping_add(*table.add(row + i));
            }
        }
        rows
    }

    #[cfg_attr(not(unoptimized), inline(always))]
    pub(crate) fn panel_of_b(&self, item: usize, panel: usize) -> *const F::B {
        self.b.wrapping_add(item * self.b_item_stride + panel * self.b_panel_stride)
    }
}

/// Tables of offsets that gather `a` from all over an image. The default has neither.
///
/// # Safety
///
/// Unless it is null, `rows` has an offset for each row. `runs` has `run_count` offsets.
#[derive(Clone, Copy, Debug, Default)]
pub struct Indirection {
    /// The offset of each row from its item's start, in place of the row stride; or null.
    pub rows: *const usize,
    /// The offsets, from a row's start, of the runs of `depth` words that make it up. `b` has the
    /// rows of each run in turn.
    pub runs: *const usize,
    /// How many runs there are, or 0 for one with no offset.
    pub run_count: usize,
}

impl Indirection {
    /// The offset of a run, if there are that many.
    #[cfg_attr(not(unoptimized), inline(always))]
    pub(crate) unsafe fn run(&self, number: usize) -> Option<usize> {
        if number < self.run_count { Some(*self.runs.add(number)) } else { None }
    }
}

/// Memory of about the shape of `b`, which a kernel prefetches while its last strips compute. It is
/// only a hint, so any address will do. Strides count bytes.
#[derive(Clone, Copy, Debug, Default)]
pub struct Ahead {
    /// The first byte, or null for no hint.
    pub start: *const u8,
    /// The distance between rows.
    pub row_stride: usize,
    /// The distance between panels.
    pub panel_stride: usize,
}

/// A shallower tile ends before its prefetches would arrive, and takes the plain loop.
pub const PREFETCH_DEPTH: usize = 32;

/// What a tile prefetches, a little in each turn of its unrolled loop, so that the misses hide
/// behind its arithmetic. Setting it up must cost little beside a shallow tile.
#[derive(Clone, Copy, Default)]
pub struct Prefetcher {
    /// Two rows of the next strip of `a`. A strip's tiles take turns.
    a: [*const u8; 2],
    /// The starts of two rows' worth of the hint. They overlap unless there are few strips.
    ahead: [*const u8; 2],
    step: usize,
}

impl Prefetcher {
    /// For the tile of `height` from `row`, whose first row of `a` is `a`, and whose loop takes
    /// `STEPS` a turn. Only the last two strips are lower than `TALLEST`.
    #[cfg_attr(not(unoptimized), inline(always))]
    pub fn new<F: Format, const TALLEST: usize, const STEPS: usize, const ROW_BYTES: usize>(
        args: &Args<F>,
        a: *const F::A,
        [height, row, panel]: [usize; 3],
    ) -> Self {
        let next_row = height + 2 * (panel as u8 % height.div_ceil(2) as u8) as usize;
        let first = a.wrapping_add(next_row.wrapping_mul(args.a_row_stride));
        let a = [first.cast(), first.wrapping_add(args.a_row_stride).cast()];
        // The last strips share the hint. At a row a turn that takes `STEPS` of them, but a dense
        // one can be spread thinner, which main memory keeps up with.
        let Ahead { start, row_stride, panel_stride } = args.ahead;
        let (is_dense, all) = (row_stride == ROW_BYTES, args.rows.div_ceil(TALLEST));
        let strips = all.min(if is_dense { 4 * STEPS } else { STEPS });
        let later = all - row.div_ceil(TALLEST);
        if start.is_null() || later > strips {
            return Self { a, ahead: [a[0]; 2], step: 0 };
        }
        let step = match is_dense {
            true => {
                (((STEPS * ROW_BYTES) as u32).div_ceil(strips as u32) as usize).min(2 * ROW_BYTES)
            }
            false => row_stride << usize::from(strips < STEPS),
        };
        let turns = (strips - later) * args.indirection.run_count.max(1) * (args.depth / STEPS);
        let offset = turns.wrapping_mul(step).wrapping_add(panel.wrapping_mul(panel_stride));
        let first = start.wrapping_add(offset);
        Self { a, ahead: [first, first.wrapping_add(step.saturating_sub(row_stride))], step }
    }

    /// `a_bytes` is the turn's offset in the rows of `a`, and a row of a panel has `ROW_BYTES`.
    #[cfg_attr(not(unoptimized), inline(always))]
    pub unsafe fn turn<V: F32Ops, const ROW_BYTES: usize>(&mut self, a_bytes: usize) {
        V::prefetch(self.a[0].wrapping_add(a_bytes).cast());
        V::prefetch(self.a[1].wrapping_add(a_bytes).cast());
        for ahead in &mut self.ahead {
            for line in 0..ROW_BYTES.div_ceil(V::Isa::PROFILE.line_bytes) {
                V::prefetch(ahead.wrapping_add(line * V::Isa::PROFILE.line_bytes).cast());
            }
            *ahead = ahead.wrapping_add(self.step);
        }
    }
}

/// The shape of a GEMM kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Tile {
    /// The rows of the register tile.
    pub rows: usize,
    /// The columns of the register tile.
    pub columns: usize,
    /// The rows of words of `b` that the operator packs at a time.
    pub block_depth: usize,
    /// The columns of `b` that the operator packs at a time: a multiple of `columns`.
    pub block_columns: usize,
    /// How many such blocks share one packing of `a` in a large product, or 1 to read `a` in place.
    pub outer_blocks: usize,
}

/// Computes the whole tiles, or the last one, of some strips for some items of the batch. Only the
/// tallest take more than one strip. Given a reference, the compiler would begin by copying every
/// argument to the stack.
type Tiles<F> = unsafe fn(*const Args<F>, Range<usize>, Range<usize>);

/// The tiles of one height.
pub struct Strip<F: Format, const VECTORS: usize> {
    pub whole: Tiles<F>,
    /// The last tile of a strip, by how many vectors it takes, less one.
    pub edges: [Tiles<F>; VECTORS],
}

/// The next offset in the rows of `a`. It never saturates, but the compiler cannot know, and so
/// keeps one offset where it would otherwise step a pointer for each row.
#[cfg_attr(not(unoptimized), inline(always))]
pub fn advance(at: usize, by: usize) -> usize {
    at.saturating_add(by)
}

/// `strips`, and the tiles that are `narrow` as one vector, are by height, less one.
#[cfg_attr(not(unoptimized), inline(always))]
pub unsafe fn run<
    F: Format,
    const ROWS: usize,
    const VECTORS: usize,
    const NARROW_ROWS: usize,
    const L1_BYTES: usize,
>(
    args: &Args<F>,
    lanes: usize,
    strips: &[Strip<F, VECTORS>; ROWS],
    narrow: &[Tiles<F>; NARROW_ROWS],
) {
    let (height, last_column) = (args.rows.wrapping_sub(1), args.columns.wrapping_sub(1));
    // One tile is a jump, with no frame to set up.
    if height < NARROW_ROWS && last_column < lanes {
        narrow[height](args, 0..args.rows, 0..args.batch);
    } else if height < ROWS && last_column < VECTORS * lanes - 1 {
        strips[height].edges[last_column / lanes](args, 0..args.rows, 0..args.batch);
    } else {
        walk::<_, _, _, _, L1_BYTES>(args, lanes, strips, narrow);
    }
}

#[inline(never)]
unsafe fn walk<
    F: Format,
    const ROWS: usize,
    const VECTORS: usize,
    const NARROW_ROWS: usize,
    const L1_BYTES: usize,
>(
    args: &Args<F>,
    lanes: usize,
    strips: &[Strip<F, VECTORS>; ROWS],
    narrow: &[Tiles<F>; NARROW_ROWS],
) {
    let Args { batch, rows, columns, depth, .. } = *args;
    // `lanes` is a power of two, and a shift is far cheaper than a division.
    let lane_bits = lanes.trailing_zeros();
    let whole = ((columns >> lane_bits) / VECTORS * VECTORS) << lane_bits;
    // The operands that stay in the L1 cache while each kind of tile passes over them.
    let cached_words = L1_BYTES / 2 / size_of::<f32>();
    let together = match batch {
        0 | 1 => 1,
        _ => (cached_words / (rows + columns).saturating_mul(depth).max(1)).max(1),
    };
    let (is_narrow, mut item) = (columns.wrapping_sub(1) < lanes, 0);
    let tallest = if is_narrow { NARROW_ROWS } else { ROWS };
    // A call costs as much as a shallow tile, so one takes as many strips as stay in the cache.
    let row_words = depth.saturating_mul(args.indirection.run_count.max(1));
    let most_strips = (cached_words / ROWS) >> (row_words | 1).ilog2().min(15);
    while item < batch {
        let (items, mut row) = (item..batch.min(item + together), 0);
        while row < rows {
            // The last two strips share their rows: a very low one has too few sums to fill the pipes.
            let left = rows - row;
            let (height, count) = match left {
                _ if left >= 2 * tallest => {
                    let full = if is_narrow { left / NARROW_ROWS } else { left / ROWS };
                    (tallest, (full - 1).min(most_strips).max(1))
                }
                _ if left > tallest => (left.div_ceil(2), 1),
                _ => (left, 1),
            };
            let rows = row..row + height * count;
            row = rows.end;
            if is_narrow {
                narrow[height - 1](args, rows, items.clone());
                continue;
            }
            let strip = &strips[height - 1];
            if whole > 0 {
                (strip.whole)(args, rows.clone(), items.clone());
            }
            if whole < columns {
                strip.edges[(columns - whole - 1) >> lane_bits](args, rows, items.clone());
            }
        }
        item = items.end;
    }
}
