//! The error of a sum must not grow with its length.

use crate::{
    geometry::arrange,
    support::{is_short, isas},
};
use ukern::{
    LayerNorm, Layout, LocalResponseKind, LocalResponseNorm, Pool, PoolKind, Scratch, Task, View,
    ViewMut,
};

/// With 2²⁰ partial sums, one for each row, even a sum of their rounding errors loses accuracy.
/// Overlapping rows save memory.
#[test]
fn global_pooling_of_millions_of_taps() {
    let (height, width) = (if is_short() { 1 << 12 } else { 1 << 20 }, 33);
    let x = vec![0.1; 3 * (height + width)];
    let cases = [
        (PoolKind::Average, Layout::Nhwc, [0, 3, 3, 1]),
        (PoolKind::L2, Layout::Nchw, [0, 1, 1, 1]),
    ];
    for isa in isas() {
        for (kind, layout, strides) in cases {
            let x = View::strided(&x, arrange(layout, [1, height, width, 2]), strides).unwrap();
            let mut y = [0.0_f32; 2];
            let output = ViewMut::new(&mut y, arrange(layout, [1, 1, 1, 2])).unwrap();
            Pool::global(kind, layout).isa(isa).run(x, output).unwrap();
            assert!(y.iter().all(|y| (y - 0.1).abs() < 2e-7), "{y:?}, {kind:?}, {layout:?}, {isa}");
        }
    }
}

/// The mean is summed relative to the first element.
#[test]
fn layer_norm_with_an_outlier_first() {
    let length = if is_short() { 1 << 14 } else { 1 << 18 };
    let (gamma, beta) = (vec![1.0; length], vec![0.0; length]);
    for isa in isas() {
        let mut x = vec![0.1; length];
        x[0] = 1000.0;
        let view = ViewMut::new(&mut x, [length]).unwrap();
        LayerNorm::new(0.0).isa(isa).run_in_place(view, &gamma, &beta).unwrap();
        let expected = -((length - 1) as f32).sqrt().recip();
        assert!((x[1] - expected).abs() < 1e-6, "expected {expected}, found {} on {isa}", x[1]);
    }
}

/// The larger window is too large to stage.
#[test]
fn local_response_with_long_windows() {
    for (isa, size) in isas().into_iter().flat_map(|isa| [(isa, 16_001), (isa, 100_001)]) {
        let (x, mut y, shape) = (vec![0.3; size], vec![0.0_f32; size], [1, 1, size, 1]);
        let norm = LocalResponseNorm::new(LocalResponseKind::InMap1d, Layout::Nhwc, size);
        let plan = norm.alpha(1.0).beta(0.5).kappa(0.0).isa(isa).plan(shape).unwrap();
        let output = ViewMut::new(&mut y, shape).unwrap();
        let task = plan.task(View::new(&x, shape).unwrap(), output).unwrap();
        let (_, center) = task.split_at(2, size / 2 + 1).unwrap().0.split_at(2, size / 2).unwrap();
        center.run(&mut Scratch::new()).unwrap();
        assert!((y[size / 2] - 1.0).abs() < 2e-6, "{} for size {size} on {isa}", y[size / 2]);
    }
}
