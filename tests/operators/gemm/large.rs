//! Products large enough to pack `a` once for several blocks of `b`, and to be worth sharing out.

use crate::support::{self, Sample};
use rand::RngExt;
use ukern::{Gemm, GemmOperands, Task, View, ViewMut, Weights};

#[test]
fn large_products_are_exact_on_whole_numbers() {
    let mut rng = support::rng(support::seed());
    let shapes = [([203, 2101, 41], true), ([797, 301, 1003], false)];
    for ([m, n, k], trans_a) in shapes.into_iter().take(if support::is_short() { 1 } else { 2 }) {
        let [a, b] =
            [m * k, k * n].map(|len| (0..len).map(|_| f32::small(&mut rng)).collect::<Vec<_>>());
        let a_strides = if trans_a { [1, m] } else { [k, 1] };
        let views = (View::strided(&a, [m, k], a_strides).unwrap(), View::new(&b, [k, n]).unwrap());
        for gemm in support::isas().into_iter().map(|isa| Gemm::<f32>::new().isa(isa)) {
            let packed = gemm.pack(views.1).unwrap();
            for weights in [Weights::from(views.1), Weights::from(&packed)] {
                let mut y = vec![f32::UNWRITTEN; m * n];
                gemm.run(
                    GemmOperands::new(views.0, weights),
                    ViewMut::new(&mut y, [m, n]).unwrap(),
                )
                .unwrap();
                // Every column, on a random row and on the last.
                for (i, j) in (0..n).flat_map(|j| [(rng.random_range(0..m), j), (m - 1, j)]) {
                    let want: f32 =
                        (0..k).map(|l| a[i * a_strides[0] + l * a_strides[1]] * b[l * n + j]).sum();
                    assert_eq!(
                        y[i * n + j],
                        want,
                        "at [{i}, {j}] of {gemm:?}, seed {}",
                        support::seed()
                    );
                }
            }
        }
    }
}

#[test]
fn a_narrow_product_still_divides_fairly() {
    for (isa, n) in support::isas().into_iter().flat_map(|isa| [8, 16, 64].map(|n| (isa, n))) {
        let (m, k) = (2 * n - 1, 50_000);
        let [a, b] =
            [[m, k], [k, n]].map(|shape| View::strided(&[0.0_f32], shape, [0, 0]).unwrap());
        let (plan, mut y) = (Gemm::new().isa(isa).plan([m, n, k]).unwrap(), vec![0.0; m * n]);
        for part in plan.task((a, b), ViewMut::new(&mut y, [m, n]).unwrap()).unwrap().split(2) {
            assert!(
                !part.extent().contains(&0),
                "{m}×{n} on {isa} has a part of {:?}",
                part.extent()
            );
        }
    }
}
