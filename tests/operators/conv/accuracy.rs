//! Each of Winograd's transforms keeps its bound on the data that is hardest for it.

use super::{
    layer::Layer,
    reference::{Sum, is_within, sums},
};
use crate::{
    geometry::Geometry,
    harness::{cases, pick},
    support::{Rng, Sample, isas},
    tensor::positions,
};
use rand::RngExt;
use std::array;
use ukern::{ConvAlgorithm::Winograd, Isa, Padding, View, ViewMut, micro::winograd::Kernel};

/// A tensor whose channels are last.
struct Dense {
    shape: [usize; 4],
    values: Vec<f32>,
}

impl Dense {
    fn from_fn(shape: [usize; 4], value: impl FnMut([usize; 4]) -> f32) -> Self {
        Self { shape, values: positions(shape).map(value).collect() }
    }

    fn random(shape: [usize; 4], rng: &mut Rng) -> Self {
        Self::from_fn(shape, |_| rng.random_range(-1.0..1.0))
    }

    fn scaled(mut self, factor: f32) -> Self {
        self.values.iter_mut().for_each(|value| *value *= factor);
        self
    }

    /// With a few elements replaced.
    fn sprinkled(mut self, rng: &mut Rng, mut draw: impl FnMut(&mut Rng) -> f32) -> Self {
        for _ in 0..rng.random_range(1..6) {
            let at = rng.random_range(0..self.values.len());
            self.values[at] = draw(rng);
        }
        self
    }

    fn with_equal_channels(self) -> Self {
        Self::from_fn(self.shape, |[n, i, j, _]| self.at([n, i, j, 0]))
    }

    fn at(&self, position: [usize; 4]) -> f32 {
        self.values[(0..4).fold(0, |offset, axis| offset * self.shape[axis] + position[axis])]
    }

    fn view(&self) -> View<'_, f32, 4> {
        View::new(&self.values, self.shape).unwrap()
    }
}

/// A layer whose plan takes `kernel`, since its output is one tile high and a few wide.
fn layer_for(kernel: &Kernel, rng: &mut Rng) -> Layer {
    let (tile, pad) = (kernel.tile(), rng.random_range(0..2));
    let spreads = [[1, 1], [1, 1], [1, 1], [2, 1], [3, 1], [1, 2]];
    let [fold, dilation] = if tile.stride == 1 { pick(rng, &spreads) } else { [1, 1] };
    let (taps, stride) = (tile.taps * fold - rng.random_range(0..fold), tile.stride * fold);
    let dense = Geometry::new([taps; 2], [stride; 2], Padding::Explicit([pad; 4]));
    let geometry = Geometry { dilation: [dilation; 2], ..dense };
    let [height, width] = [1, 5].map(|tiles| {
        (tiles * tile.outputs * dilation - 1) * stride + (taps - 1) * dilation + 1 - 2 * pad
    });
    Layer::new([3, height, width], geometry, [1, pick(rng, &[1, 1, 2, 3, 7, 17, 33]), 4])
}

/// Each output of a layer, and its exact sum.
fn outputs(isa: Isa, kernel: &Kernel, layer: Layer, x: &Dense, w: &Dense) -> Vec<(f32, Sum)> {
    let conv = layer.conv(isa).algorithm(Winograd);
    let filters = conv.pack(layer.filter_layout, w.view()).unwrap();
    assert_eq!(conv.plan(x.shape, &filters).unwrap().kernel(), kernel.info(), "{layer:?}");
    run(conv, layer, x, w)
}

fn run(conv: ukern::Conv, layer: Layer, x: &Dense, w: &Dense) -> Vec<(f32, Sum)> {
    let filters = conv.pack(layer.filter_layout, w.view()).unwrap();
    let mut y = Dense::from_fn(layer.y_shape(), |_| f32::UNWRITTEN);
    conv.run(x.view(), &filters, ViewMut::new(&mut y.values, y.shape).unwrap()).unwrap();
    let sums = sums(layer, &|at| x.at(at).into(), &|at| w.at(at).into());
    positions(y.shape).map(|at| (y.at(at), sums(at))).collect()
}

fn each_transform(count: usize, check: impl Fn(Isa, &Kernel, Layer, &mut Rng)) {
    let isas = isas();
    cases(count, |rng| {
        let isa = pick(rng, &isas);
        Kernel::of(isa).iter().for_each(|kernel| check(isa, kernel, layer_for(kernel, rng), rng));
    });
}

/// Checks the bound on what `data` makes of a random image and of any filters.
fn keeps_the_bound(data: impl Fn(Dense, Dense, &mut Rng) -> (Dense, Dense)) {
    each_transform(30, |isa, kernel, layer, rng| {
        let (x, w) = data(Dense::random(layer.x_shape(), rng), any_filters(layer, rng), rng);
        for (offset, (got, sum)) in outputs(isa, kernel, layer, &x, &w).into_iter().enumerate() {
            let (want, tolerance) = (sum.value, sum.tolerance(Winograd));
            assert!(
                sum.may_overflow() || is_within(got, want, tolerance),
                "y[{offset}] is {got:e}, expected {want:e} ± {tolerance:e}, by {kernel:?} in {layer:?}"
            );
        }
    });
}

/// One tap leaves the bound no other weights to hide behind, and equal channels err all one way. With
/// few channels, it is transformed only if the other taps are not much smaller.
fn any_filters(layer: Layer, rng: &mut Rng) -> Dense {
    let (w, taps) = (Dense::random(layer.w_shape(), rng), layer.geometry.kernel[0]);
    let kept: Vec<[usize; 2]> =
        (0..layer.outputs).map(|_| array::from_fn(|_| rng.random_range(0..taps))).collect();
    let one_tap =
        Dense::from_fn(w.shape, |at @ [o, u, v, _]| if [u, v] == kept[o] { w.at(at) } else { 0.0 });
    let dominant_tap =
        Dense::from_fn(w.shape, |[o, u, v, _]| if [u, v] == kept[o] { 1.0 } else { 0.008 });
    match rng.random_range(0..6) {
        0 => w,
        1 => Dense::from_fn(w.shape, |_| 0.1),
        2 => one_tap.with_equal_channels(),
        3 | 4 => dominant_tap,
        _ => one_tap,
    }
}

fn power_of_two(rng: &mut Rng, exponents: std::ops::Range<f32>) -> f32 {
    rng.random_range(exponents).exp2() * pick(rng, &[-1.0, 1.0])
}

#[test]
fn random_data_is_within_a_hundred_thousandth_of_the_largest_output() {
    each_transform(20, |isa, kernel, layer, rng| {
        let layer = Layer { inputs: pick(rng, &[1, 3, 16, 64, 256]), ..layer };
        let [x, w] = [layer.x_shape(), layer.w_shape()].map(|shape| Dense::random(shape, rng));
        let outputs = outputs(isa, kernel, layer, &x, &w);
        let largest = outputs.iter().fold(0.0, |largest, (_, sum)| sum.value.abs().max(largest));
        for (got, Sum { value, .. }) in outputs {
            assert!(is_within(got, value, 1e-5 * largest), "{got} for {value} by {kernel:?}");
        }
    });
}

#[test]
fn outliers_of_many_sizes() {
    for exponents in [1.0..4.0, 4.0..12.0, 12.0..120.0] {
        keeps_the_bound(|x, w, rng| {
            (x.sprinkled(rng, |rng| power_of_two(rng, exponents.clone())), w)
        });
    }
}

#[test]
fn nan_and_infinite_inputs() {
    let specials = [f32::NAN, -f32::NAN, f32::INFINITY, f32::NEG_INFINITY];
    keeps_the_bound(|x, w, rng| (x.sprinkled(rng, |rng| pick(rng, &specials)), w));
}

#[test]
fn huge_inputs_and_weights() {
    for exponents in
        [[100.0..127.9, -30.0..0.0], [-30.0..0.0, 100.0..127.9], [45.0..64.0, 45.0..64.0]]
    {
        keeps_the_bound(|x, w, rng| {
            let [for_x, for_w] = exponents.clone().map(|range| power_of_two(rng, range));
            (x.scaled(for_x), w.scaled(for_w))
        });
    }
}

#[test]
fn constant_images() {
    keeps_the_bound(|x, w, rng| {
        let level = power_of_two(rng, -20.0..20.0);
        (Dense::from_fn(x.shape, |_| level), w)
    });
}

/// A window of zeros has a bound of zero.
#[test]
fn zero_backgrounds() {
    keeps_the_bound(|x, w, rng| {
        (x.scaled(0.0).sprinkled(rng, |rng| power_of_two(rng, -9.0..9.0)), w)
    });
}

#[test]
fn equal_channels() {
    keeps_the_bound(|x, w, _| (x.with_equal_channels(), w.with_equal_channels()));
}

/// The worst that the guard lets through is a quiet window amid signs that the transforms add up.
#[test]
fn quiet_windows_in_loud_tiles() {
    for contrast in [3.9, 7.99, 8.01, 15.9, 100.0] {
        keeps_the_bound(|x, w, rng| {
            let ([_, height, ..], taps) = (x.shape, w.shape[1]);
            let [top, left] = [0; 2].map(|_| rng.random_range(0..=height.saturating_sub(taps)));
            let x = Dense::from_fn(x.shape, |at @ [_, i, j, _]| {
                let is_quiet = (top..top + taps).contains(&i) && (j + left) % (2 * taps) < taps;
                let level = if is_quiet { 1.0 } else { contrast };
                (level * rng.random_range(0.999..1.0_f32)).copysign(x.at(at))
            });
            (x.with_equal_channels(), w)
        });
    }
}

/// The guard must weigh each channel, or the largest one hides the outliers of the others.
#[test]
fn outliers_in_channels_of_any_scale() {
    keeps_the_bound(|x, w, rng| {
        let scales: Vec<_> = (0..x.shape[3])
            .map(|channel| if channel == 0 { 1e6 } else { power_of_two(rng, -2.0..2.0) })
            .collect();
        let x = x.sprinkled(rng, |rng| power_of_two(rng, 3.0..20.0));
        (
            Dense::from_fn(x.shape, |at| x.at(at) * scales[at[3]]),
            Dense::from_fn(w.shape, |at| w.at(at) / scales[at[3]]),
        )
    });
}

/// The products stay normal, so the direct sum keeps its bound.
#[test]
fn subnormal_inputs_and_weights() {
    for scales in [[1e-42, 1e9], [1e9, 1e-42], [1e-37, 1e6], [1e6, 1e-37], [1e-17, 1e-17]] {
        keeps_the_bound(|x, w, _| (x.scaled(scales[0]), w.scaled(scales[1])));
        // Only in one channel, which then decides the weighted bound.
        keeps_the_bound(|x, w, _| {
            let others = [1e-18, 1e-18];
            [(x, 0), (w, 1)]
                .map(|(tensor, i)| {
                    Dense::from_fn(tensor.shape, |at| {
                        tensor.at(at) * if at[3] == 0 { scales[i] } else { others[i] }
                    })
                })
                .into()
        });
    }
}

/// With the default algorithm and with Winograd, against each output's own Σ|w·x|.
fn assert_as_accurate_as_direct(layer: Layer, x: &Dense, w: &Dense) {
    for conv in
        isas().into_iter().flat_map(|isa| [layer.conv(isa), layer.conv(isa).algorithm(Winograd)])
    {
        for (index, (actual, Sum { value, abs_sum, .. })) in
            run(conv, layer, x, w).into_iter().enumerate()
        {
            assert!(
                is_within(actual, value, 1e-4 * abs_sum),
                "y[{index}] is {actual}, expected {value}, by {conv:?}"
            );
        }
    }
}

#[test]
fn a_large_channel_with_no_weights_hides_no_outlier() {
    let layer = Layer::new([1, 16, 16], Geometry::new([3, 3], [1, 1], Padding::Valid), [1, 32, 16]);
    let x = Dense::from_fn(layer.x_shape(), |at| match at {
        [.., 0] => 1e6,
        [_, 6, 6, 1] => 4e6,
        _ => 1.0,
    });
    for used_channels in [1..2, 1..32] {
        let w = Dense::from_fn(layer.w_shape(), |at| f32::from(used_channels.contains(&at[3])));
        assert_as_accurate_as_direct(layer, &x, &w);
    }
}

#[test]
fn a_large_channel_that_other_filters_use_hides_no_outlier() {
    let layer = Layer::new([1, 16, 16], Geometry::new([3, 3], [1, 1], Padding::Valid), [1, 32, 32]);
    for (level, residual_weight) in
        [(1e6, 0.0), (1e6, 1e-5), (1e6, 0.01), (1e6, 0.025), (1e3, 0.0), (7.0, 0.0)]
    {
        let x = Dense::from_fn(layer.x_shape(), |at| match at {
            [.., 0] => level,
            [_, 6, 6, 1] => 4.0 * level,
            _ => 1.0,
        });
        for (used_channels, first_user) in [(1..5, 31), (1..32, 31), (1..32, 1)] {
            let w = Dense::from_fn(layer.w_shape(), |at| match at {
                [filter, .., 0] if filter >= first_user => 1.0,
                [.., 0] => residual_weight,
                [.., channel] => f32::from(used_channels.contains(&channel)),
            });
            assert_as_accurate_as_direct(layer, &x, &w);
        }
    }
}

/// Each filter ignores other channels, so that none is common to all.
#[test]
fn pruned_filters_cost_no_accuracy() {
    let layer = Layer::new([1, 16, 16], Geometry::new([3, 3], [1, 1], Padding::Valid), [1, 32, 32]);
    let x = Dense::from_fn(layer.x_shape(), |at| match at {
        [.., 0] => 1e6,
        [_, 6, 6, 1] => 4e6,
        _ => 1.0,
    });
    let w = Dense::from_fn(layer.w_shape(), |[filter, .., channel]| f32::from(filter != channel));
    assert_as_accurate_as_direct(layer, &x, &w);
}

#[test]
fn a_few_dominant_weights_cost_no_accuracy() {
    cases(6, |rng| {
        let geometry = Geometry::new([3, 3], [1, 1], Padding::Same);
        let layer = Layer::new([1, 12, 12], geometry, [1, pick(rng, &[1, 4, 16, 64]), 16]);
        let x = Dense::from_fn(layer.x_shape(), |_| rng.random_range(-1.0..1.0_f32).max(0.0));
        let mut w = Dense::random(layer.w_shape(), rng);
        for filter in w.values.chunks_mut(9 * layer.inputs) {
            for _ in 0..pick(rng, &[1, 1, 2]) {
                filter[rng.random_range(0..filter.len())] = 1e4;
            }
        }
        assert_as_accurate_as_direct(layer, &x, &w);
    });
}

/// Otherwise every test above could pass with the guard rejecting all tiles. With whole numbers, only a
/// transform with irrational points rounds.
#[test]
fn ordinary_data_is_transformed() {
    each_transform(5, |isa, kernel, layer, rng| {
        let layer = Layer { inputs: 17, ..layer };
        let [x, w] = [layer.x_shape(), layer.w_shape()]
            .map(|shape| Dense::from_fn(shape, |_| f32::small(rng)));
        let is_exact = outputs(isa, kernel, layer, &x, &w)
            .iter()
            .all(|(actual, sum)| f64::from(*actual) == sum.value);
        let has_exact_points =
            kernel.tile().filter.iter().all(|factor| (factor * 4.0).fract() == 0.0);
        assert_eq!(is_exact, has_exact_points, "{kernel:?} in {layer:?}");
    });
}
