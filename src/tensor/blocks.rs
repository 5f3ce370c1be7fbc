//! Partitions index ranges into blocks.

use core::{array, iter, ops::Range};

/// `0..len` in blocks of `size`. The last block may be shorter.
#[inline]
pub fn blocks(len: usize, size: usize) -> impl Iterator<Item = Range<usize>> + Clone {
    range_blocks(0..len, size)
}

/// `range` in blocks of `size`. The last block may be shorter.
#[inline]
pub fn range_blocks(
    range: Range<usize>,
    size: usize,
) -> impl Iterator<Item = Range<usize>> + Clone {
    let mut next = range.start;
    iter::from_fn(move || {
        let start = next;
        (start < range.end).then(|| {
            next += size.min(range.end - start);
            start..next
        })
    })
}

/// The size of the fewest equal blocks of at most `max_size` that cover `len`.
#[inline]
pub fn even_block_size(len: usize, max_size: usize) -> usize {
    if len <= max_size { len } else { len.div_ceil(len.div_ceil(max_size)) }
}

/// `range` in the fewest blocks of at most `max_size`, so that the last one is not much shorter.
#[inline]
pub fn even_blocks(
    range: Range<usize>,
    max_size: usize,
) -> impl Iterator<Item = Range<usize>> + Clone {
    let size = even_block_size(range.len(), max_size);
    range_blocks(range, size)
}

/// [`even_blocks`] of at most `max_units` units, clipped to `range`. Units start at multiples of
/// `unit`.
#[inline]
pub fn aligned_blocks(
    Range { start, end }: Range<usize>,
    unit: usize,
    max_units: usize,
) -> impl Iterator<Item = Range<usize>> + Clone {
    let units = if start < end { start / unit..end.div_ceil(unit) } else { 0..0 };
    even_blocks(units, max_units)
        .map(move |units| start.max(units.start * unit)..end.min(units.end * unit))
}

/// `region` in boxes of at most `shape`, in row-major order.
#[inline]
pub fn block_grid<const R: usize>(
    region: &[Range<usize>; R],
    shape: [usize; R],
) -> impl Iterator<Item = [Range<usize>; R]> {
    let mut next = (!region.iter().any(Range::is_empty)).then(|| origin_of(region));
    iter::from_fn(move || {
        let mut origin = next.take()?;
        let block: [Range<usize>; R] = array::from_fn(|axis| {
            origin[axis]..origin[axis] + shape[axis].min(region[axis].end - origin[axis])
        });
        for axis in (0..R).rev() {
            if block[axis].end < region[axis].end {
                origin[axis] = block[axis].end;
                next = Some(origin);
                break;
            }
            origin[axis] = region[axis].start;
        }
        Some(block)
    })
}

/// The first index of `region`.
#[cfg_attr(not(unoptimized), inline(always))]
pub fn origin_of<const R: usize>(region: &[Range<usize>; R]) -> [usize; R] {
    array::from_fn(|axis| region[axis].start)
}

/// The length of each axis of `region`.
#[cfg_attr(not(unoptimized), inline(always))]
pub fn shape_of<const R: usize>(region: &[Range<usize>; R]) -> [usize; R] {
    array::from_fn(|axis| region[axis].len())
}

/// The region that covers `shape`.
#[cfg_attr(not(unoptimized), inline(always))]
pub fn region_of<const R: usize>(shape: [usize; R]) -> [Range<usize>; R] {
    array::from_fn(|axis| 0..shape[axis])
}
