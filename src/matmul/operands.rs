//! A and B of a batched GEMM.

use super::packed::PackedMatrix;
use crate::{
    runtime::job::Span,
    tensor::{strided::Strided, untyped::Untyped},
};
use core::ops::Range;

/// A is `[batch, m, k]` and B is `[batch, k, n]`. An operand that the batch shares has a batch stride
/// of 0. Functions that take `Operands` need every element readable.
#[derive(Clone, Copy)]
pub struct Operands<'a> {
    pub a: Untyped<3>,
    /// If `packed` is set, only the shape counts, and the strides are `[0, 0, 1]`.
    pub b: Untyped<3>,
    pub packed: Option<PackedPart<'a>>,
}

/// A part of a [`PackedMatrix`].
#[derive(Clone, Copy)]
pub struct PackedPart<'a> {
    pub matrix: &'a PackedMatrix,
    /// `[item, row of words, column]`
    pub origin: [usize; 3],
    /// 0 if the batch shares one item, else 1.
    pub item_step: usize,
}

impl PackedPart<'_> {
    /// The index in the matrix of an index in the part.
    #[cfg_attr(not(unoptimized), inline(always))]
    pub fn resolve(&self, [item, row, column]: [usize; 3]) -> [usize; 3] {
        [self.origin[0] + item * self.item_step, self.origin[1] + row, self.origin[2] + column]
    }
}

impl<'a> Operands<'a> {
    /// A that is already in the format's words, and `n` columns of a packed B.
    #[cfg(feature = "conv")]
    pub fn with_packed(a: Untyped<3>, packed: PackedPart<'a>, n: usize) -> Self {
        let (shape, start) = ([a.shape[0], a.shape[2], n], core::ptr::null_mut());
        Self {
            a,
            b: Untyped { start, shape, strides: [0, 0, 1], element_bytes: 0 },
            packed: Some(packed),
        }
    }

    /// `[batch, m, n]`
    #[cfg_attr(not(unoptimized), inline(always))]
    pub fn output_shape(&self) -> [usize; 3] {
        [self.a.shape[0], self.a.shape[1], self.b.shape[2]]
    }

    #[cfg_attr(not(unoptimized), inline(always))]
    pub fn k(&self) -> usize {
        self.a.shape[2]
    }

    #[cfg_attr(not(unoptimized), inline(always))]
    pub fn shares_b(&self) -> bool {
        self.a.shape[0] == 1
            || self.packed.map_or(self.b.strides[0] == 0, |packed| packed.item_step == 0)
    }

    /// The rows of A that multiply each element of B.
    #[cfg_attr(not(unoptimized), inline(always))]
    pub fn rows_per_b(&self) -> usize {
        let [batch, m, _] = self.a.shape;
        if self.shares_b() { batch * m } else { m }
    }

    /// The operands of `span` of the output.
    #[inline]
    pub fn part(&self, span: &Span) -> Self {
        self.block(span, 0..self.k())
    }

    /// The operands of `span` of the output, over `k_range`, which starts on a word.
    #[inline]
    pub fn block(&self, [items, rows, columns]: &Span, k_range: Range<usize>) -> Self {
        let packed = self.packed.map(|packed| {
            let row = if k_range.start > 0 { k_range.start / packed.matrix.format.kr } else { 0 };
            PackedPart { origin: packed.resolve([items.start, row, columns.start]), ..packed }
        });
        Self {
            a: self.a.part(&[items.clone(), rows.clone(), k_range.clone()]),
            b: self.b.part(&[items.clone(), k_range, columns.clone()]),
            packed,
        }
    }

    /// The operands of `yᵀ = bᵀ·aᵀ`. B must not be packed.
    pub fn transposed(&self) -> Self {
        Self { a: self.b.map(transpose_matrices), b: self.a.map(transpose_matrices), packed: None }
    }

    /// One tall GEMM, if the batch shares B and the rows of A are evenly spaced.
    pub fn stacked(&self) -> Option<Self> {
        let a = self.a.try_map(stack_rows).filter(|_| self.shares_b())?;
        Some(Self { a, b: self.b.map(|b| b.narrow(0, 0..1)), ..*self })
    }
}

pub fn transpose_matrices(matrices: Strided<u8, 3>) -> Strided<u8, 3> {
    matrices.permute([0, 2, 1])
}

/// A batch as one matrix, if all its rows are evenly spaced.
pub fn stack_rows(matrices: Strided<u8, 3>) -> Option<Strided<u8, 3>> {
    let ([batch, rows, columns], strides) = (matrices.shape, matrices.strides);
    let row_stride = if rows == 1 { strides[0] } else { strides[1] };
    (strides[0] == rows * row_stride).then(|| {
        Strided::new(matrices.start, [1, batch * rows, columns], [1, row_stride, strides[2]])
    })
}

/// Gathers each row of A from an image, as a grid of runs. The shape of A is then that of one run, and
/// B has the rows of each run in turn. Offsets count words.
#[derive(Clone, Copy)]
pub struct Gather {
    /// Unless null, the offset of each row from its item's start, which replaces the row stride.
    pub row_offsets: *const usize,
    pub run_counts: [usize; 2],
    pub run_strides: [usize; 2],
}

impl Gather {
    /// Each row is one run, at its stride.
    pub const NONE: Self =
        Self { row_offsets: core::ptr::null(), run_counts: [1, 1], run_strides: [0, 0] };
}
