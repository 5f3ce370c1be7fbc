//! Every GEMM method blocks a long sum. The operands repeat, since equal terms round all one way.

use crate::support::{is_short, isas};
use ukern::{Gemm, GemmOperands, View, ViewMut};

const VALUE: f32 = 0.1;

/// `[shape, a's strides, b's strides, y's strides]`, where the shape is `[batch, m, n]`.
const METHODS: [(&str, [[usize; 3]; 4]); 7] = [
    ("dot products", [[1, 1, 1], [0, 0, 1], [0, 1, 0], [1; 3]]),
    ("dot products of a packed b", [[1, 5, 2], [0, 0, 1], [0, 0, 1], [1, 2, 1]]),
    ("register tiles", [[1, 1, 1], [0; 3], [0; 3], [1; 3]]),
    ("GEMV in short passes", [[1, 1, 800], [0; 3], [0, 0, 1], [1; 3]]),
    ("a strided output", [[1, 2, 2], [0; 3], [0; 3], [1, 4, 2]]),
    ("a batch", [[2, 1, 2], [0; 3], [0, 0, 1], [2, 1, 1]]),
    ("an innermost batch", [[2, 1, 1], [1, 0, 0], [1, 0, 0], [1; 3]]),
];

#[test]
fn every_method_stays_within_a_ten_thousandth() {
    let max_k = if is_short() { 1 << 17 } else { 10_000_000 };
    let values = vec![VALUE; max_k];
    for (method, [[batch, m, n], a_strides, b_strides, y_strides]) in METHODS {
        let k = max_k.min(16 * max_k / n);
        let a = View::strided(&values, [batch, m, k], a_strides).unwrap();
        let b = View::strided(&values, [batch, k, n], b_strides).unwrap();
        let sum = k as f64 * f64::from(VALUE).powi(2);
        // The tolerance is relative to the products, so the bias must not outweigh them.
        let bias = vec![(sum / 2.0) as f32; n];
        // A bias would rule out the batch-last kernel.
        let (operands, expected) = match batch {
            1 => (GemmOperands::new(a, b).bias(&bias), f64::from(bias[0]) - 2.0 * sum),
            _ => (GemmOperands::new(a, b), -2.0 * sum),
        };
        for isa in isas() {
            let mut y = vec![expected as f32; 2 * batch * m * n];
            let gemm = Gemm::<f32>::new().alpha(-2.0).isa(isa);
            gemm.run(operands, ViewMut::strided(&mut y, [batch, m, n], y_strides).unwrap())
                .unwrap();
            for actual in y {
                let error = (f64::from(actual) - expected).abs() / (2.0 * sum);
                assert!(error < 1e-4, "{method} on {isa}: {actual}, expected {expected}");
            }
        }
    }
}

/// Whole numbers are exact in any order, so a group of passes that is lost or repeated shows.
#[test]
fn groups_of_passes_cover_k_once() {
    const N: usize = 800;
    let k = if is_short() { 33_001 } else { 70_001 };
    let a: Vec<f32> = (0..k).map(|index| (index % 7) as f32).collect();
    let b: Vec<f32> = (0..k + N).map(|index| (index % 5) as f32 - 1.0).collect();
    let get_sum = |column: usize| (0..k).map(|index| a[index] * b[index + column]).sum::<f32>();
    let sums = [0, 1, 2, 3, 4].map(get_sum);
    for isa in isas() {
        let operands = (View::new(&a, [1, k]).unwrap(), View::strided(&b, [k, N], [1, 1]).unwrap());
        let (gemm, mut y) = (Gemm::<f32>::new().clamp(1000.0, f32::INFINITY).isa(isa), [3.0; N]);
        gemm.run_in_place(operands, 2.0, ViewMut::new(&mut y, [1, N]).unwrap()).unwrap();
        assert!((0..N).all(|column| y[column] == sums[column % 5] + 6.0), "on {isa}: {y:?}");
    }
}
