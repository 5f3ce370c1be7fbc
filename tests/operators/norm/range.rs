//! Known results whose intermediate sums, squares or powers are outside the range of `f32`.

use crate::{geometry::LAYOUTS, support::isas};
use ukern::{
    LayerNorm, Layout, LocalResponseKind, LocalResponseNorm, Padding, Pool, PoolKind, RmsNorm,
    Softmax, View, ViewMut, Window,
};

#[track_caller]
fn assert_close(actual: &[f32], expected: &[f32], context: &dyn std::fmt::Debug) {
    let is_close = |(actual, expected): (&f32, &f32)| (actual / expected - 1.0).abs() < 2e-6;
    let matches = actual.iter().zip(expected).all(is_close);
    assert!(matches, "expected {expected:?}, found {actual:?}, in {context:?}");
}

#[test]
fn norms_are_scale_invariant() {
    let expected = [-1.341_640_8, -0.447_213_6, 0.447_213_6, 1.341_640_8];
    for isa in isas() {
        for scale in [f32::from_bits(1), 1e-30, 1e-21, 1.0, 1e19, 1e38] {
            let [mut layer, mut rms] = [[-3.0, -1.0, 1.0, 3.0].map(|x| x * scale); 2];
            let view = ViewMut::new(&mut layer, [4]).unwrap();
            LayerNorm::new(0.0).isa(isa).run_in_place(view, &[1.0; 4], &[0.0; 4]).unwrap();
            assert_close(&layer, &expected, &(isa, scale));
            let view = ViewMut::new(&mut rms, [4]).unwrap();
            RmsNorm::new(0.0).isa(isa).run_in_place(view, &[1.0; 4]).unwrap();
            assert_close(&rms, &expected, &(isa, scale));
        }
    }
}

#[test]
fn softmax_spans_the_whole_range() {
    for isa in isas() {
        let mut x = [f32::MAX, f32::MIN, f32::MAX, 0.0];
        Softmax::new(0).isa(isa).run_in_place(ViewMut::new(&mut x, [4]).unwrap()).unwrap();
        assert_eq!(x, [0.5, 0.0, 0.5, 0.0], "{isa}");
    }
}

#[test]
fn pooling_a_constant_returns_it() {
    let shape = [1, 12, 12, 12];
    for (isa, layout) in isas().into_iter().flat_map(|isa| LAYOUTS.map(|layout| (isa, layout))) {
        for value in [f32::from_bits(1), 1e-30, 1e20, f32::MAX] {
            let x = vec![value; shape.iter().product()];
            for kind in [PoolKind::Average, PoolKind::L2] {
                let [small, large] = [3, 9].map(|side| {
                    Pool::new(kind, layout, Window::new([side; 2]).padding(Padding::Same))
                });
                for pool in [small, large, Pool::global(kind, layout)].map(|pool| pool.isa(isa)) {
                    let output_shape = pool.plan(shape).unwrap().output_shape();
                    let mut y = vec![0.0; output_shape.iter().product()];
                    let output = ViewMut::new(&mut y, output_shape).unwrap();
                    pool.run(View::new(&x, shape).unwrap(), output).unwrap();
                    assert_close(&y, &x, &pool);
                }
            }
        }
    }
}

#[test]
fn local_response_is_scale_invariant() {
    let norm = LocalResponseNorm::new(LocalResponseKind::CrossMap, Layout::Nhwc, 3);
    let (norm, shape) = (norm.scaled(false).beta(0.5).kappa(0.0), [1, 1, 1, 2]);
    for isa in isas() {
        for scale in [f32::from_bits(1), 1e-30, 1e-15, 1.0, 4e18, 1e30] {
            for alpha in [1e-40, 1e-20, 1.0, 1e20] {
                let (x, mut y, norm) = ([3.0 * scale, 4.0 * scale], [0.0; 2], norm.alpha(alpha));
                let output = ViewMut::new(&mut y, shape).unwrap();
                norm.isa(isa).run(View::new(&x, shape).unwrap(), output).unwrap();
                assert_close(&y, &[0.6, 0.8].map(|y| y / alpha.sqrt()), &(isa, scale, alpha));
            }
        }
    }
}
