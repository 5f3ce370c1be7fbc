//! The `matrixmultiply` crate.

use crate::contest::{Entry, entry};
use crate::suites::gemm::Gemm;

/// Its own pool grows no larger.
const MAX_THREADS: usize = 4;

pub fn gemm(_: &Gemm) -> Vec<Entry<Gemm>> {
    if rayon::current_num_threads() > MAX_THREADS {
        return Vec::new();
    }
    vec![entry(|Gemm { product: p, a, b, y }| {
        let [a_row, a_column] = p.a_strides().map(usize::cast_signed);
        let [b_row, b_column] = p.b_strides().map(usize::cast_signed);
        // SAFETY: the buffers are distinct, and each holds a matrix of these sizes and strides.
        #[rustfmt::skip]
        unsafe {
            matrixmultiply::sgemm(
                p.m, p.k, p.n,
                1.0, a.as_ptr(), a_row, a_column,
                b.as_ptr(), b_row, b_column,
                0.0, y.as_mut_ptr(), p.n.cast_signed(), 1,
            )
        };
        Ok(())
    })]
}
