//! Swaps the axes of a matrix.
//!
//! Shuffles are cheap within a block of 16 bytes, so each block of a vector transposes a square of
//! its own. Those squares lie in a column or in a row, and one side of the tile is whole vectors.
//! The last tile of each row and column steps back to end on the edge.

use crate::kernels::simd::{F32Ops, Simd, U32Ops};

/// The arguments of a transpose kernel, for elements of `u8`, `u16`, `u32` or `u64`. Strides count elements.
///
/// # Safety
///
/// - `rows` rows of `columns` elements are readable at `input`.
/// - `columns` rows of `rows` elements are writable at `output`, and overlap neither each other nor
///   the input.
#[derive(Clone, Copy, Debug, Default)]
pub struct Args<T> {
    /// The rows of `input`.
    pub rows: usize,
    /// The columns of `input`.
    pub columns: usize,
    /// The matrix.
    pub input: *const T,
    /// The distance between rows of `input`.
    pub input_stride: usize,
    /// Where its transpose goes.
    pub output: *mut T,
    /// The distance between rows of `output`.
    pub output_stride: usize,
}

/// The bytes of a block.
pub(crate) const BLOCK: usize = 16;
/// The bytes of a row, on either side, that are moved together.
const STRETCH: usize = 256;

/// How a tile's squares lie.
type Tile = u8;
/// In a column, so that it writes whole vectors.
const TALL: Tile = 0;
/// In a row, so that it reads whole vectors.
const WIDE: Tile = 1;
/// There is one, for matrices with no room for more.
const SINGLE: Tile = 2;
/// They fill a square of vectors of words, so that it passes each cache line only once.
const FULL: Tile = 3;

#[cfg_attr(not(unoptimized), inline(always))]
pub unsafe fn run<S: Simd, T: Copy>(_: S, args: &Args<T>) {
    let Args { rows, columns, input_stride, output_stride, .. } = *args;
    if const { S::LANES % 4 != 0 } {
        return plainly(args, [0, 0]);
    }
    // Only the common thin matrices repay shuffles of their own: pairs, and RGB and RGBA pixels.
    match (size_of::<T>(), [columns, input_stride], [rows, output_stride]) {
        _ if rows.max(columns) < 8 * S::LANES => {}
        (1 | 2 | 4, [2, 2], _) => return unzip::<T, 2>(args),
        (4, _, [2, 2]) => return zip::<T, 2>(args),
        (1 | 4, [3, 3], _) => return unzip::<T, 3>(args),
        (1 | 4, _, [3, 3]) => return zip::<T, 3>(args),
        (1 | 4, [4, 4], _) => return unzip::<T, 4>(args),
        (1 | 4, _, [4, 4]) => return zip::<T, 4>(args),
        _ => {}
    }
    let (side, vector) = (BLOCK / size_of::<T>(), size_of::<S::U32>() / size_of::<T>());
    // A block may reach past a short row if the next ones are there to be read or written.
    let covered = |len: usize, row: usize, stride: usize| match side.saturating_sub(row) {
        0 => len,
        excess if (1..=row).contains(&stride) => len.saturating_sub(excess.div_ceil(stride)),
        _ => 0,
    };
    let (height, width) =
        (covered(rows, columns, input_stride), covered(columns, rows, output_stride));
    if height < rows.min(side) || width < columns.min(side) || height.max(width) < side {
        return plainly(args, [0, 0]);
    }
    let part = Args { rows: height, columns: width, ..*args };
    let prefers_wide =
        input_stride > output_stride && sets(output_stride.wrapping_mul(size_of::<T>())) > 4;
    let fills_squares = height.min(width) == vector || height.min(width) >= 2 * vector;
    if const { size_of::<T>() == 4 && S::LANES > 4 } && fills_squares {
        tiles::<S, T, FULL>(&part, [vector, vector]);
    } else if const { S::LANES == 4 } {
        tiles::<S, T, SINGLE>(&part, [side, side]);
    } else if width >= vector && (prefers_wide || height < vector) {
        tiles::<S, T, WIDE>(&part, [side, vector]);
    } else if height >= vector {
        tiles::<S, T, TALL>(&part, [vector, side]);
    } else {
        tiles::<S, T, SINGLE>(&part, [side, side]);
    }
    if height < rows || width < columns {
        plainly(args, [height % rows, width % columns]);
    }
}

/// How many of the 64 sets of an L1 cache hold rows that are this many bytes apart.
#[cfg_attr(not(unoptimized), inline(always))]
fn sets(stride: usize) -> usize {
    4096 >> stride.trailing_zeros().clamp(6, 12)
}

/// Takes a strip of columns from top to bottom before the next, a band of rows at a time.
#[cfg_attr(not(unoptimized), inline(always))]
unsafe fn tiles<S: Simd, T: Copy, const TILE: Tile>(args: &Args<T>, [height, width]: [usize; 2]) {
    let Args { rows, columns, input, input_stride, output, output_stride } = *args;
    let (last_row, last_column) = (rows.saturating_sub(height), columns.saturating_sub(width));
    // Rows that are passed again must stay in the L1 cache, where a stride with many factors of 2
    // has few sets. Short bands write few bytes of a row, so they take few rows if those are far apart.
    let stretch = STRETCH / size_of::<T>();
    let cached = |stride: usize| stretch.min(4 * sets(stride.wrapping_mul(size_of::<T>())));
    let is_output_near = output_stride < input_stride && cached(output_stride) > 16;
    let [band, strip] = match TILE {
        WIDE => [stretch, cached(output_stride)],
        _ if cached(input_stride) <= stretch / 4 && !is_output_near => [stretch / 4; 2],
        // Rows a multiple of a page apart are written more slowly, the shorter their runs.
        _ if cached(output_stride) == 4 => [size_of::<T>().max(2) * cached(input_stride), stretch],
        _ => [cached(input_stride), stretch],
    };
    let (band, strip) = (band.next_multiple_of(height), strip.next_multiple_of(width));
    // Long rows start with a short step, which aligns their vectors.
    let skew = |start: *const T, len: usize, tile: usize, is_whole: bool| match is_whole
        && len >= 8 * tile
    {
        true => start.addr() / size_of::<T>() % tile,
        false => 0,
    };
    let up = skew(output, rows, height, TILE == TALL || TILE == FULL);
    let back = skew(input, columns, width, TILE == WIDE || TILE == FULL);
    let (rows, columns, mut top, mut left) = (rows + up, columns + back, 0, 0);
    while left < columns {
        let (bottom, right) = (rows.min(top + band), columns.min(left + strip));
        let mut next_column = left;
        while next_column < right {
            let (column, mut next_row) = (next_column.saturating_sub(back).min(last_column), top);
            while next_row < bottom {
                let row = next_row.saturating_sub(up).min(last_row);
                let from = input.add(row * input_stride + column);
                let to = output.add(column * output_stride + row);
                match TILE {
                    FULL => S::F32::transpose(from.cast(), input_stride, to.cast(), output_stride),
                    _ => tile::<S, T, TILE>(Args { input: from, output: to, ..*args }),
                }
                next_row += height;
            }
            next_column += width;
        }
        (top, left) = if bottom < rows { (bottom, left) } else { (0, right) };
    }
}

/// Repeats a statement for each row of a square. The compiler would not unroll a square of bytes,
/// and so would keep it in memory.
macro_rules! each_row {
    ($row:ident in $T:ty: $body:expr) => {
        each_row!($row, $T, $body, 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15)
    };
    ($row:ident, $T:ty, $body:expr, $($number:literal)*) => {$(
        if const { $number < BLOCK / size_of::<$T>() } {
            let $row: usize = $number;
            $body;
        }
    )*};
}

/// The first tile of a matrix. If that is thin, blocks reach past its rows, and later ones overwrite
/// what earlier ones spill.
#[cfg_attr(not(unoptimized), inline(always))]
unsafe fn tile<S: Simd, T, const TILE: Tile>(args: Args<T>) {
    let Args { rows, columns, input, input_stride, output, output_stride } = args;
    let mut vectors = [S::U32::splat(0); BLOCK];
    each_row!(row in T: {
        let from = input.wrapping_add(row.wrapping_mul(input_stride));
        if const { TILE == TALL } {
            vectors[row] = S::U32::load_blocks(from.cast(), BLOCK * input_stride);
        } else if row < rows {
            vectors[row] = match TILE {
                WIDE => from.cast::<S::U32>().read_unaligned(),
                _ => S::U32::load_blocks(from.cast(), 0),
            };
        }
    });
    let vectors = round::<S, T, 8>(round::<S, T, 4>(round::<S, T, 2>(round::<S, T, 1>(vectors))));
    let mut to = output;
    for block in 0..if TILE == WIDE { S::LANES / 4 } else { 1 } {
        each_row!(column in T: if TILE == WIDE || column < columns {
            match TILE {
                TALL => to.cast::<S::U32>().write_unaligned(vectors[column]),
                _ => vectors[column].store_block(to.cast(), 4 * block),
            }
            to = to.wrapping_add(output_stride);
        });
    }
}

/// Rotates the bits of each element's (row, column) by one, if a row's number has `BIT`.
#[cfg_attr(not(unoptimized), inline(always))]
unsafe fn round<S: Simd, T, const BIT: usize>(rows: [S::U32; BLOCK]) -> [S::U32; BLOCK] {
    let (side, size, mut zipped) = (BLOCK / size_of::<T>(), size_of::<T>().ilog2(), rows);
    if const { BIT < BLOCK / size_of::<T>() } {
        each_row!(i in T: {
            zipped[i] = rows[i / 2].zip_blocks(rows[(i + side) / 2], size, i as u32 % 2);
        });
    }
    zipped
}

/// Dense rows of `N`. The compiler turns a constant `N` into shuffles.
#[cfg_attr(not(unoptimized), inline(always))]
unsafe fn unzip<T: Copy, const N: usize>(args: &Args<T>) {
    let Args { rows, input, output, output_stride, .. } = *args;
    for row in 0..rows {
        for column in 0..N {
            output.add(column * output_stride + row).write(input.add(row * N + column).read());
        }
    }
}

/// The inverse of [`unzip`].
#[cfg_attr(not(unoptimized), inline(always))]
unsafe fn zip<T: Copy, const N: usize>(args: &Args<T>) {
    let Args { columns, input, input_stride, output, .. } = *args;
    for column in 0..columns {
        for row in 0..N {
            output.add(column * N + row).write(input.add(row * input_stride + column).read());
        }
    }
}

/// The elements from a row and a column on, one by one. The inner loop takes the long axis.
#[inline(never)]
unsafe fn plainly<T>(args: &Args<T>, [top, left]: [usize; 2]) {
    let mut axes =
        [(top..args.rows, args.input_stride, 1), (left..args.columns, 1, args.output_stride)];
    if axes[0].0.len() > axes[1].0.len() {
        axes.reverse();
    }
    let [(lines, from_line, to_line), (elements, from_step, to_step)] = axes;
    for line in lines {
        for i in elements.clone() {
            let element = args.input.add(line * from_line + i * from_step).read();
            args.output.add(line * to_line + i * to_step).write(element);
        }
    }
}
