//! `BatchNorm`, on numbers for which every step of its formula is exact.

use super::{any_shape, check, run};
use crate::{
    errors::{assert_refused, repeated, untouched},
    harness::{cases, pick, ways},
    support::{Rng, Sample},
    tensor::{Storage, Tensor},
};
use ukern::{
    BatchNorm,
    ErrorKind::Invalid,
    Layout::{self, Nchw, Nhwc},
};

/// So large that x·scale − mean·scale would round.
const MEAN: f32 = 16e6;
const EPSILON: f32 = 0.125;

struct Statistics([Vec<f32>; 4]);

impl Statistics {
    fn new(channels: usize, mean: f32, rng: &mut Rng) -> Self {
        let mut draw =
            |value: &dyn Fn(&mut Rng) -> f32| (0..channels).map(|_| value(rng)).collect();
        Self([
            draw(&|rng| mean + f32::small(rng)),
            draw(&|rng| pick(rng, &[0.25, 1.0, 16.0]) - EPSILON),
            draw(&|rng| 2.0 * f32::small(rng) + 1.0),
            draw(&|rng| f32::small(rng) + 0.125),
        ])
    }

    fn operator(&self, layout: Layout) -> BatchNorm<'_> {
        let [mean, variance, gamma, beta] = &self.0;
        BatchNorm::new(layout, mean, variance).gamma(gamma).beta(beta).epsilon(EPSILON)
    }

    fn apply(&self, channel: usize, x: f32) -> f32 {
        let [mean, variance, gamma, beta] = self.0.each_ref().map(|values| values[channel]);
        gamma * (x - mean) / (variance + EPSILON).sqrt() + beta
    }
}

#[test]
fn a_large_mean_costs_no_accuracy() {
    cases(150, |rng| {
        let (shape, (layout, axis)) = (any_shape::<4>(rng), pick(rng, &[(Nhwc, 3), (Nchw, 1)]));
        let statistics = Statistics::new(shape[axis], MEAN, rng);
        let x = Tensor::input(shape, rng, |rng| MEAN + f32::small(rng));
        let mut y = Tensor::output(shape, rng).expecting(|at| statistics.apply(at[axis], x.at(at)));
        for (isa, call) in ways(rng) {
            let outcome = run!(statistics.operator(layout).isa(isa), call, x.view(), y.uninit);
            check(&mut y, &outcome, &(layout, &x, isa, call));
        }
    });
}

#[test]
fn folding_scales_each_output_channel() {
    cases(40, |rng| {
        let (shape, storage) = (any_shape::<4>(rng), Storage::of_output(rng));
        let statistics = Statistics::new(shape[0], 0.0, rng);
        let scale = |channel| statistics.apply(channel, 1.0) - statistics.apply(channel, 0.0);
        let before = Tensor::new(shape, storage, &mut rng.clone(), f32::small);
        let mut weights = Tensor::new(shape, storage, rng, f32::small)
            .expecting(|at| before.at(at) * scale(at[0]));
        let mut bias = vec![3.0; shape[0]];
        statistics.operator(Nhwc).fold(weights.view(), &mut bias).unwrap();
        weights.check("weights", &before);
        assert_eq!(
            bias,
            Vec::from_iter((0..shape[0]).map(|channel| statistics.apply(channel, 3.0)))
        );
    });
}

#[test]
fn huge_statistics_do_not_overflow() {
    let huge = 2.0_f32.powi(127);
    let (mean, variance, mut weights, mut bias) = ([-huge], [huge], [1.0], [huge]);
    let norm = BatchNorm::new(Nhwc, &mean, &variance).epsilon(huge);
    norm.fold(ukern::ViewMut::new(&mut weights, [1]).unwrap(), &mut bias).unwrap();
    assert_eq!((weights, bias), ([2.0_f32.powi(-64)], [2.0_f32.powi(64)]));
}

#[test]
fn no_step_overflows_unless_the_result_does() {
    // x, mean, variance and gamma: a difference that overflows, a scale that overflows and one that
    // underflows, an infinite scale times 0, and an ordinary channel.
    let channels = [
        [3e38, -3e38, 1e20, 1.0],
        [1e-15, 0.0, 1e-30, 1e30],
        [1e20, 5e19, 1e30, 1e-30],
        [1e30, 1e30, 1e-30, 1e30],
        [5.0, 1.0, 4.0, 3.0_f32],
    ];
    let [x, mean, variance, gamma] = [0, 1, 2, 3].map(|i| channels.map(|channel| channel[i]));
    for isa in crate::support::isas() {
        let (norm, mut y) =
            (BatchNorm::new(Nhwc, &mean, &variance).gamma(&gamma).epsilon(0.0), [0.0; 5]);
        let x = ukern::View::new(&x, [1, 1, 1, 5]).unwrap();
        norm.isa(isa).run(x, ukern::ViewMut::new(&mut y, x.shape()).unwrap()).unwrap();
        for (actual, channel) in y.into_iter().zip(channels) {
            let [x, mean, variance, gamma] = channel.map(f64::from);
            let expected = (x - mean) * gamma / variance.sqrt();
            let is_near = (f64::from(actual) - expected).abs() <= 1e-6 * expected.abs();
            assert!(is_near, "{actual} on {isa}, expected {expected} for {channel:?}");
        }
    }
}

#[test]
fn bad_arguments() {
    let (two, shape) = (&[1.0; 2][..], [1, 1, 1, 2]);
    let good = BatchNorm::new(Nhwc, two, two);
    for (norm, argument) in [
        (BatchNorm::new(Nchw, two, two), "mean"),
        (BatchNorm::new(Nhwc, two, &[1.0]), "variance"),
        (BatchNorm::new(Nhwc, two, &[1.0, -1.0]), "variance"),
        (good.gamma(&[]), "gamma"),
        (good.beta(&[1.0; 3]), "beta"),
        (good.epsilon(f32::NAN), "epsilon"),
    ] {
        assert_refused(
            untouched::<f32, 4>(shape, |y| norm.run(repeated(&1.0, shape), y)),
            Invalid,
            argument,
        );
    }
    assert_refused(untouched([2, 3], |weights| good.fold(weights, &mut [0.0])), Invalid, "bias");
}

#[test]
fn statistics_that_cannot_be_copied_are_an_error() {
    let ones = [1.0; 4096];
    let norm = ukern::BatchNorm::new(ukern::Layout::Nhwc, &ones, &ones);
    let plan = crate::heap::limited(4096, || norm.plan([1, 1, 1, ones.len()]));
    assert_refused(plan, ukern::ErrorKind::OutOfMemory, "mean");
}
