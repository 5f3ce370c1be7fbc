//! The `rten-gemm` crate.

use rten_gemm::{GemmExecutor, GemmInputA, GemmInputB, GemmOptions};
use rten_tensor::Matrix;

use crate::contest::{Entry, entry};
use crate::suites::gemm::Gemm;

pub fn gemm(_: &Gemm) -> Vec<Entry<Gemm>> {
    // Making the executor only detects the CPU, which the others do once too.
    let executor = GemmExecutor::<f32, f32, f32>::new();
    vec![entry(move |Gemm { product: p, a, b, y }| {
        let a =
            GemmInputA::Unpacked(Matrix::from_slice_with_strides([p.m, p.k], a, p.a_strides())?);
        let b =
            GemmInputB::Unpacked(Matrix::from_slice_with_strides([p.k, p.n], b, p.b_strides())?);
        Ok(executor.gemm(y, a, b, GemmOptions::default())?)
    })]
}
