//! Leads a kernel over operands of any rank and strides.
//!
//! | the innermost axis | method |
//! |---|---|
//! | is short, and the inputs that skip the next axis repeat along it | those are tiled, and rows joined |
//! | is contiguous or repeats in every operand, and fills a vector | a kernel call for each matrix |
//! | anything else | tiles pass through the stack |

use super::{
    operands::{MAX_OPERANDS, OperandLoop, OperandTypes, Pointers},
    program::Program,
    staged,
};
use crate::{
    kernels::simd::ISAS,
    micro::elementwise::Type,
    tensor::loops::{Loop, coalesce, for_each_offset},
};
use core::ops::Range;

/// Up to this many rows cost less one by one, however short, than any preparation.
const MAX_UNSTAGED_ROWS: usize = 8;

/// Computes the elements in `range`, counted in the order of the output's memory. `loops` is a buffer
/// with an entry for each axis of `shape`.
///
/// # Safety
/// From `starts`, `shape` and `strides` span valid elements of the kernel's types. The output's are
/// distinct, and each input is apart from it or is it. `range` is within them, and not empty.
pub unsafe fn run(
    program: &Program,
    starts: Pointers,
    shape: &[usize],
    strides: [&[usize]; MAX_OPERANDS],
    loops: &mut [OperandLoop],
    range: Range<usize>,
) {
    let depth = coalesce(loops, shape, strides);
    // SAFETY: the coalesced nest spans the same elements.
    unsafe { run_range(&OperandTypes::new(program), &mut loops[..depth], starts, range) }
}

/// Partitions `range` into whole iterations of the outermost loop, and a remainder at each end.
///
/// # Safety
/// As for [`run`], with the elements of `nest`.
unsafe fn run_range(
    types: &OperandTypes,
    nest: &mut [OperandLoop],
    pointers: Pointers,
    range: Range<usize>,
) {
    let Some((outer, inner)) = nest.split_last_mut() else {
        // SAFETY: with no loop, `pointers` are the one element.
        return unsafe { types.run_matrix(&Loop::UNIT, &Loop::UNIT, &pointers) };
    };
    let (item_len, item_count) = (inner.iter().map(|each| each.len).product::<usize>(), outer.len);
    if range.len() == item_len * item_count {
        // SAFETY: `range` is all of `nest`.
        return unsafe { run_nest(types, nest, pointers) };
    }
    let items = range.start.div_ceil(item_len)..range.end / item_len;
    let head = range.start..range.end.min(items.start * item_len);
    let tail = head.end.max(items.end * item_len)..range.end;
    for remainder in [head, tail].into_iter().filter(|remainder| !remainder.is_empty()) {
        let (item, start) = (remainder.start / item_len, remainder.start % item_len);
        // SAFETY: `remainder` is within one iteration of `outer`.
        unsafe {
            run_range(
                types,
                inner,
                types.advance(pointers, outer, item),
                start..start + remainder.len(),
            )
        };
    }
    if !items.is_empty() {
        let (pointers, last) = (types.advance(pointers, outer, items.start), nest.len() - 1);
        nest[last].len = items.len();
        // SAFETY: `items` are some iterations of the outermost loop.
        unsafe { run_nest(types, nest, pointers) };
        nest[last].len = item_count;
    }
}

/// # Safety
/// As for [`run_range`], with all of `nest`, which has at least one loop.
unsafe fn run_nest(types: &OperandTypes, nest: &mut [OperandLoop], pointers: Pointers) {
    let (columns, rows) = (&nest[0], nest.get(1).unwrap_or(&Loop::UNIT));
    let (outer, isa) = (nest.get(2..).unwrap_or_default(), types.program.isa);
    let min_element_bytes =
        types.element_bytes.iter().fold(Type::F32.size(), |min, &bytes| min.min(bytes));
    let block_len = (isa.lanes() * Type::F32.size()) >> min_element_bytes.trailing_zeros();
    // The shortest rows that the kernel does faster than tiles do.
    let min_row_len = match min_element_bytes {
        4 => block_len / 2 + 1,
        _ if ISAS[isa.position()].masks_bytes => 6,
        _ => block_len,
    };
    let has_rows = columns.strides.iter().all(|&stride| stride <= 1);
    let has_few_rows =
        nest[1..].iter().map(|each| each.len).product::<usize>() <= MAX_UNSTAGED_ROWS;
    // SAFETY: each call spans a part of `nest`, and its condition has been tested.
    unsafe {
        if has_rows && let Some(join_count) = staged::count_rows_to_join(columns, rows, block_len) {
            for_each_offset(outer, |offsets| {
                staged::run_joined(
                    types,
                    [columns, rows],
                    join_count,
                    types.offset(pointers, offsets),
                )
            })
        } else if has_rows && (has_few_rows || columns.len >= min_row_len) {
            for_each_offset(outer, |offsets| {
                types.run_matrix(columns, rows, &types.offset(pointers, offsets))
            })
        } else {
            staged::run_tiles(types, nest, pointers)
        }
    }
}
