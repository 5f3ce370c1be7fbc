//! The `faer` crate.

use faer::linalg::matmul::matmul;
use faer::{Accum, MatMut, MatRef, Par};

use crate::contest::{Entry, entry};
use crate::suites::gemm::Gemm;

/// faer favours column-major results, so it gets to try yᵀ = bᵀ·aᵀ too.
pub fn gemm(_: &Gemm) -> Vec<Entry<Gemm>> {
    vec![variant::<false>(), variant::<true>()]
}

fn variant<const TRANSPOSED: bool>() -> Entry<Gemm> {
    let threads = match rayon::current_num_threads() {
        1 => Par::Seq,
        count => Par::rayon(count),
    };
    entry(move |Gemm { product: p, a, b, y }| {
        let a = matrix(a, p.m, p.k, p.a_strides());
        let b = matrix(b, p.k, p.n, p.b_strides());
        let y = MatMut::from_row_major_slice_mut(y, p.m, p.n);
        if TRANSPOSED {
            matmul(y.transpose_mut(), Accum::Replace, b.transpose(), a.transpose(), 1.0, threads);
        } else {
            matmul(y, Accum::Replace, a, b, 1.0, threads);
        }
        Ok(())
    })
}

fn matrix(data: &[f32], rows: usize, columns: usize, strides: [usize; 2]) -> MatRef<'_, f32> {
    if strides == [columns, 1] {
        MatRef::from_row_major_slice(data, rows, columns)
    } else {
        MatRef::from_column_major_slice(data, rows, columns)
    }
}
