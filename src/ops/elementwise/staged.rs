//! Makes long contiguous rows on the stack, for operands that have none.

use super::operands::{MAX_OPERANDS, OperandLoop, OperandTypes, Pointers};
use crate::{
    copy::strided::copy_untyped,
    runtime::scratch::Stack,
    tensor::{
        blocks::{block_grid, region_of, shape_of},
        loops::{Loop, for_each_offset},
        untyped::Untyped,
    },
};
use core::array;

const BUFFER_BYTES: usize = 16 << 10;
const MAX_ELEMENT_BYTES: usize = 4;
const MAX_JOINED_LEN: usize = 512;
/// Rows of this many blocks gain so little that only [`MIN_LONG_ROW_COUNT`] of them are joined.
const LONG_ROW_BLOCKS: usize = 8;
const MIN_LONG_ROW_COUNT: usize = 128;
/// The rows of a tile that is transposed, so that whole cache lines are read.
const TRANSPOSED_ROWS: usize = 32;
const TILE_RANK: usize = 4;

const _: () = assert!(MAX_OPERANDS * MAX_JOINED_LEN * MAX_ELEMENT_BYTES <= BUFFER_BYTES);

/// A buffer of `len` elements for each operand.
fn divide_stack(stack: &mut Stack<BUFFER_BYTES>, len: usize) -> Pointers {
    let start = stack.start::<u8>();
    array::from_fn(|i| start.wrapping_add(i * len * MAX_ELEMENT_BYTES))
}

/// How many rows to join into one, if that pays and every operand's are adjacent or all the same.
/// It is a power of two, which keeps the joined rows aligned.
pub fn count_rows_to_join(
    columns: &OperandLoop,
    rows: &OperandLoop,
    block_len: usize,
) -> Option<usize> {
    let can_join = |i| columns.is_continued_by(rows, i) || rows.strides[i] == 0;
    let gains_little = columns.len >= LONG_ROW_BLOCKS * block_len && rows.len < MIN_LONG_ROW_COUNT;
    if gains_little || rows.len < 16 || !(0..MAX_OPERANDS).all(can_join) {
        return None;
    }
    let max_count = (MAX_JOINED_LEN / columns.len).min(rows.len / 4);
    (max_count >= 4).then(|| 1 << max_count.ilog2())
}

/// Computes a matrix, with `join_count` rows as one.
///
/// # Safety
/// As for [`OperandTypes::run_matrix`], and `join_count` is from [`count_rows_to_join`].
pub unsafe fn run_joined(
    types: &OperandTypes,
    [columns, rows]: [&OperandLoop; 2],
    join_count: usize,
    mut pointers: Pointers,
) {
    let mut stack = const { Stack::new() };
    let buffers = divide_stack(&mut stack, MAX_JOINED_LEN);
    for i in (1..types.operand_count).filter(|&i| !columns.is_continued_by(rows, i)) {
        let (buffer, row_bytes) = (buffers[i], columns.len * types.element_bytes[i]);
        // SAFETY: the input's one row is contiguous, and `buffer` holds `join_count` of them.
        unsafe {
            buffer.copy_from_nonoverlapping(pointers[i], row_bytes);
            for filled in (0..join_count.ilog2()).map(|doublings| row_bytes << doublings) {
                buffer.add(filled).copy_from_nonoverlapping(buffer, filled);
            }
        }
        pointers[i] = buffer;
    }
    let groups = Loop {
        len: rows.len / join_count,
        strides: rows.strides.map(|stride| stride * join_count),
    };
    let remainder = Loop { len: columns.len * (rows.len % join_count), ..*columns };
    // SAFETY: these are the same elements as the matrix has.
    unsafe {
        types.run_matrix(&Loop { len: columns.len * join_count, ..*columns }, &groups, &pointers);
        types.run_matrix(&remainder, &Loop::UNIT, &types.advance(pointers, &groups, groups.len));
    }
}

/// Computes `nest` in tiles, each as one row. It leaves `nest` as it was.
///
/// # Safety
/// From `pointers`, `nest` spans valid elements of the kernel's types. The output's are distinct, and
/// each input is apart from it or is it.
pub unsafe fn run_tiles(types: &OperandTypes, nest: &mut [OperandLoop], pointers: Pointers) {
    let capacity = BUFFER_BYTES / MAX_ELEMENT_BYTES / types.operand_count.next_power_of_two();
    // A loop along which a transposed input is contiguous goes second.
    let is_transposed = |each: &OperandLoop| {
        (1..MAX_OPERANDS).any(|i| nest[0].strides[i] > 1 && each.strides[i] == 1)
    };
    let (transposed, mut max_len) = (nest.iter().position(is_transposed), capacity);
    if let Some(depth) = transposed {
        nest.swap(1, depth);
        max_len /= nest[1].len.min(TRANSPOSED_ROWS).next_power_of_two();
    }
    // These arrays have the outermost loop first, as tensors do.
    let loops: [_; TILE_RANK] =
        array::from_fn(|axis| *nest.get(TILE_RANK - 1 - axis).unwrap_or(&Loop::UNIT));
    let (mut tile_shape, mut free_len) = ([1; TILE_RANK], capacity);
    for axis in (0..TILE_RANK).rev() {
        tile_shape[axis] = loops[axis].len.min(max_len);
        free_len /= tile_shape[axis];
        max_len = free_len;
    }
    let mut stack = const { Stack::new() };
    let buffers = divide_stack(&mut stack, capacity);
    for_each_offset(nest.get(TILE_RANK..).unwrap_or_default(), |offsets| {
        for tile in block_grid(&region_of(loops.each_ref().map(|each| each.len)), tile_shape) {
            let mut offsets = offsets;
            for (each, range) in loops.iter().zip(&tile).filter(|(_, range)| range.start > 0) {
                offsets = each.advance(offsets, range.start);
            }
            // SAFETY: `tile` is within `nest`, and has at most the `capacity` of a buffer.
            unsafe {
                run_tile(types, &loops, shape_of(&tile), types.offset(pointers, offsets), &buffers)
            };
        }
    });
    if let Some(depth) = transposed {
        nest.swap(1, depth);
    }
}

/// # Safety
/// As for [`run_tiles`], with `shape` iterations of `loops`. Each of `buffers` holds that many.
unsafe fn run_tile(
    types: &OperandTypes,
    loops: &[OperandLoop; TILE_RANK],
    shape: [usize; TILE_RANK],
    pointers: Pointers,
    buffers: &Pointers,
) {
    let (isa, dense) = (types.program.isa, Untyped::dense(buffers[0], shape, 1));
    let get_staged =
        |i: usize| Untyped { start: buffers[i], element_bytes: types.element_bytes[i], ..dense };
    let get_original = |i: usize| Untyped {
        start: pointers[i],
        strides: loops.each_ref().map(|each| each.strides[i]),
        ..get_staged(i)
    };
    let is_row = |i: usize, step| {
        (0..TILE_RANK)
            .all(|axis| shape[axis] == 1 || loops[axis].strides[i] == step * dense.strides[axis])
    };
    let (mut row, mut starts) =
        (Loop { len: shape.iter().product(), strides: [1; MAX_OPERANDS] }, pointers);
    // SAFETY: the copies are between the tile and a buffer, and `row` has the tile's elements.
    unsafe {
        for i in (0..types.operand_count).filter(|&i| !is_row(i, 1)) {
            if is_row(i, 0) {
                row.strides[i] = 0;
                continue;
            }
            starts[i] = buffers[i];
            if i > 0 {
                copy_untyped(isa, get_original(i), get_staged(i));
            }
        }
        types.run_matrix(&row, &Loop::UNIT, &starts);
        if starts[0] != pointers[0] {
            copy_untyped(isa, get_staged(0), get_original(0));
        }
    }
}
