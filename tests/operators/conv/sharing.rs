//! Filters are shared between plans, and both between threads.

use super::{
    layer::{Layer, Sums},
    reference::{is_within, sums},
};
use crate::{
    errors::repeated,
    geometry::{Geometry, LAYOUTS},
    harness::{cases, pick},
    support::{self, Sample, isas},
    tensor::{Output, Tensor, positions},
};
use rand::RngExt;
use std::thread;
use ukern::{
    Conv, ConvAlgorithm, ConvPlan, FilterLayout, Filters, Layout, Padding, Scratch, ViewMut, Window,
};

const _: () = {
    const fn is_send_and_sync<T: Send + Sync>() {}
    is_send_and_sync::<(Filters, ConvPlan)>();
    #[cfg(feature = "int8")]
    is_send_and_sync::<(Filters<i8>, ukern::QConvPlan<u8, i8>)>();
};

/// The threads race to transform the weights, and each one's scratch passes from plan to plan.
#[test]
fn filters_serve_any_plans_on_any_threads() {
    cases(4, |rng| {
        let (isa, geometry) = (pick(rng, &isas()), Geometry::new([3, 3], [1, 1], Padding::Same));
        let base = Layer::new([1; 3], geometry, [2, 9, 17]);
        let w = Tensor::input(base.w_shape(), rng, f32::small);
        let filters = &base.conv(isa).pack(base.filter_layout, w.view()).unwrap();
        let weights = &positions(w.shape).map(|at| f64::from(w.at(at))).collect::<Vec<_>>();
        let work = move |seed| {
            let (rng, scratch) = (&mut support::rng(seed), &mut Scratch::new());
            for _ in 0..6 {
                let any = Layer::fast_filter(rng);
                let geometry = Geometry { kernel: [3, 3], padding: Padding::Same, ..any.geometry };
                let layer =
                    Layer { layout: pick(rng, &LAYOUTS), images: any.images, geometry, ..base };
                let x = Tensor::input(layer.x_shape(), rng, f32::small);
                let weight =
                    |[o, u, v, i]: [usize; 4]| weights[((o * 3 + u) * 3 + v) * base.inputs + i];
                let sums = sums(layer, &|at| x.at(at).into(), &weight);
                for algorithm in layer.algorithms(isa, Sums::Floats).flatten() {
                    let plan = layer.conv(isa).algorithm(algorithm).plan(x.shape, filters).unwrap();
                    let mut y = Output::unchanged(Tensor::<f32, 4>::output(layer.y_shape(), rng));
                    plan.run(x.view(), y.view(), scratch).unwrap();
                    let is_right = |at| {
                        is_within(y.tensor.at(at), sums(at).value, sums(at).tolerance(algorithm))
                    };
                    assert!(positions(layer.y_shape()).all(is_right), "{plan:?}");
                }
            }
        };
        thread::scope(|scope| {
            for seed in rng.random::<[u64; 3]>() {
                scope.spawn(move || work(seed));
            }
        });
    });
}

#[test]
fn plans_keep_the_filters_alive_and_transform_them_once() {
    let conv = Conv::new(Layout::Nchw, Window::new([3, 3]));
    let (conv, ones) = (conv.algorithm(ConvAlgorithm::Winograd), [8, 8, 3, 3]);
    let filters = conv.pack(FilterLayout::Oihw, repeated(&1.0, ones)).unwrap();
    assert_eq!(filters.shape(), ones);
    let (packed, x) = (filters.bytes(), repeated(&1.0, [1, 8, 6, 6]));
    let plan = conv.plan(x.shape(), &filters).unwrap();
    let transformed = filters.bytes();
    conv.plan(x.shape(), &filters.clone()).unwrap();
    assert!(packed < transformed && filters.bytes() == transformed);

    drop(filters);
    let mut y = [0.0; 8 * 4 * 4];
    plan.run(x, ViewMut::new(&mut y, plan.output_shape()).unwrap(), &mut Scratch::new()).unwrap();
    assert!(y.iter().all(|&sum| is_within(sum, 72.0, 1e-3)), "{y:?}");
}

#[test]
fn transformed_weights_are_freed_with_their_last_plan() {
    let conv = Conv::new(Layout::Nchw, Window::new([3, 3])).algorithm(ConvAlgorithm::Winograd);
    let filters = conv.pack(FilterLayout::Oihw, repeated(&1.0, [32, 32, 3, 3])).unwrap();
    let (packed_bytes, shapes) = (filters.bytes(), [[1, 32, 4, 4], [1, 32, 18, 18]]);
    let plans = shapes.map(|shape| conv.plan(shape, &filters).unwrap());
    assert_ne!(plans[0].kernel(), plans[1].kernel());
    let both_bytes = filters.bytes();
    drop(plans);
    assert_eq!(filters.bytes(), packed_bytes);

    // One-shot runs keep one transform, so that the next need not make it again.
    for shape @ [_, _, size, _] in shapes {
        let mut y = vec![0.0; 32 * (size - 2).pow(2)];
        let y = ViewMut::new(&mut y, [1, 32, size - 2, size - 2]).unwrap();
        conv.run(repeated(&1.0, shape), &filters, y).unwrap();
        assert!((packed_bytes + 1..both_bytes).contains(&filters.bytes()));
    }
}
