//! Loop nests over strided operands, and axis coalescing.

use core::array;

/// A loop, and its stride in each of `N` operands. A nest is a slice of them, innermost first.
#[derive(Clone, Copy, Debug)]
pub struct Loop<const N: usize> {
    pub len: usize,
    pub strides: [usize; N],
}

impl<const N: usize> Loop<N> {
    pub const UNIT: Self = Self { len: 1, strides: [0; N] };

    /// Whether a step of `outer` is, in `operand`, the step after this loop's last.
    #[cfg(feature = "elementwise")]
    #[inline]
    pub fn is_continued_by(&self, outer: &Self, operand: usize) -> bool {
        outer.strides[operand] == self.strides[operand] * self.len
    }

    /// `offsets` after `step_count` iterations.
    #[inline]
    pub fn advance(&self, offsets: [usize; N], step_count: usize) -> [usize; N] {
        array::from_fn(|i| offsets[i].wrapping_add(step_count.wrapping_mul(self.strides[i])))
    }
}

/// Writes the nest over `shape` to the start of `loops`, and returns its depth. Loops are ordered by
/// the first operand's strides. Axes of length 1 are dropped, and adjacent ones are merged where
/// every operand allows.
///
/// It writes each loop in place, where a sort would move whole loops: a wide load of the narrow stores
/// that built them misses store forwarding, and waits for all earlier stores.
#[cfg_attr(not(unoptimized), inline(always))]
pub fn coalesce<const N: usize>(
    loops: &mut [Loop<N>],
    shape: &[usize],
    strides: [&[usize]; N],
) -> usize {
    let (mut depth, mut min_stride, mut min_axis) = (0, 0, 0);
    loop {
        // The least `(stride, axis)` that has not been taken.
        let (mut stride, mut axis) = (usize::MAX, usize::MAX);
        for (i, (&len, &candidate)) in shape.iter().zip(strides[0]).enumerate() {
            if len != 1 && candidate < stride && (candidate, i) >= (min_stride, min_axis) {
                (stride, axis) = (candidate, i);
            }
        }
        if axis >= shape.len() {
            return depth;
        }
        (min_stride, min_axis) = (stride, axis + 1);
        match loops[..depth].last_mut() {
            Some(inner)
                if (0..N).all(|i| strides[i][axis] == inner.strides[i].wrapping_mul(inner.len)) =>
            {
                inner.len *= shape[axis];
            }
            _ => {
                loops[depth] =
                    Loop { len: shape[axis], strides: array::from_fn(|i| strides[i][axis]) };
                depth += 1;
            }
        }
    }
}

/// Calls `visit` with the operands' offsets at each iteration of `loops`, none of which is empty.
#[inline]
pub fn for_each_offset<const N: usize>(loops: &[Loop<N>], mut visit: impl FnMut([usize; N])) {
    let (inner, outer_loops) = loops.split_first().unwrap_or((&Loop::UNIT, &[]));
    for mut index in 0..outer_loops.iter().map(|outer| outer.len).product() {
        let mut offsets = [0; N];
        for outer in outer_loops {
            if index < outer.len {
                offsets = outer.advance(offsets, index);
                break;
            }
            (offsets, index) = (outer.advance(offsets, index % outer.len), index / outer.len);
        }
        for step_count in 0..inner.len {
            visit(inner.advance(offsets, step_count));
        }
    }
}
