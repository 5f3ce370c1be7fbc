//! The `gemm` crate.

use gemm::Parallelism;

use crate::contest::{Entry, entry};
use crate::suites::gemm::Gemm;

pub fn gemm(_: &Gemm) -> Vec<Entry<Gemm>> {
    let threads = match rayon::current_num_threads() {
        1 => Parallelism::None,
        count => Parallelism::Rayon(count),
    };
    vec![entry(move |Gemm { product: p, a, b, y }| {
        let [a_row, a_column] = p.a_strides().map(usize::cast_signed);
        let [b_row, b_column] = p.b_strides().map(usize::cast_signed);
        // SAFETY: the buffers are distinct, and each holds a matrix of these sizes and strides.
        #[rustfmt::skip]
        unsafe {
            gemm::gemm(
                p.m, p.n, p.k,
                y.as_mut_ptr(), 1, p.n.cast_signed(), /* read y */ false,
                a.as_ptr(), a_column, a_row,
                b.as_ptr(), b_column, b_row,
                /* scale y */ 0.0, /* scale a·b */ 1.0,
                /* conjugate */ false, false, false,
                threads,
            )
        };
        Ok(())
    })]
}
