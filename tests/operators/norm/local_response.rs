//! Local response normalization.

use crate::{
    geometry::{LAYOUTS, any_image, arrange, to_nhwc},
    harness::{cases, pick},
    near::{check_ways, run},
    support::Rng,
    tensor::{Tensor, positions},
};
use rand::RngExt;
use std::array;
use ukern::{
    Layout,
    LocalResponseKind::{CrossMap, InMap1d, InMap2d},
    LocalResponseNorm,
};

fn check(image: [usize; 4], size: usize, rng: &mut Rng) {
    let (kind, axes) = pick(rng, &[(CrossMap, &[3][..]), (InMap1d, &[2]), (InMap2d, &[1, 2])]);
    let (layout, scaled, beta) =
        (pick(rng, &LAYOUTS), rng.random(), pick(rng, &[0.5, 0.75, 0.75, 1.0, 1.3]));
    let (kappa, specials) = (pick(rng, &[0.0, 1.0, 2.5]), pick(rng, &[0.0, 0.01]));
    // Windows that overflow or underflow share vectors with ordinary windows.
    let scale = pick(rng, &[1.0, 1.0, 1.0, 1e-40, 1e-25, 1e-18, 1e16, 5e18, 1e38]);
    let scaled_share = pick(rng, &[0.05, 0.9, 1.0]);
    let x = Tensor::input(arrange(layout, image), rng, |rng| match rng.random_bool(specials) {
        true => pick(rng, &[f32::NAN, f32::INFINITY, 1e9]),
        false if rng.random_bool(scaled_share) => scale * rng.random_range(-3.0..3.0),
        false => rng.random_range(-3.0..3.0),
    });
    let want = |output| {
        let at = to_nhwc(layout, output);
        let reach = |axis| if axes.contains(&axis) { size / 2 } else { 0 };
        let first: [_; 4] = array::from_fn(|i| at[i].saturating_sub(reach(i)));
        let window =
            positions::<4>(array::from_fn(|i| image[i].min(at[i] + reach(i) + 1) - first[i]));
        let taps = window.map(|tap| x.at(arrange(layout, array::from_fn(|i| first[i] + tap[i]))));
        let sum: f64 = taps.map(|x| f64::from(x).powi(2)).sum();
        let count = if scaled { (size as f64).powi(axes.len() as i32) } else { 1.0 };
        let exact =
            f64::from(x.at(output)) * (f64::from(kappa) + 0.5 / count * sum).powf(-f64::from(beta));
        (exact, 1e-5 * exact.abs() + 1e-35)
    };
    let operator = LocalResponseNorm::new(kind, layout, size)
        .alpha(0.5)
        .beta(beta)
        .kappa(kappa)
        .scaled(scaled);
    let (y, in_task) =
        (Tensor::output(x.shape, rng), |at| [0, 1, 2].map(|i| to_nhwc(layout, at)[i]));
    check_ways(rng, y, want, in_task, &(operator, &x), |isa, call, y| {
        let operator = operator.isa(isa);
        run!(call, operator, operator.plan(x.shape), (x.view()), y)
    });
}

#[test]
fn any_window() {
    cases(1_000, |rng| check(any_image(rng), pick(rng, &[1, 3, 3, 5, 5, 9]), rng));
}

#[test]
fn images_in_several_blocks() {
    let images =
        [[1, 9, 11, 96], [2, 70, 90, 2], [1, 1, 2, 2500], [1, 2, 2500, 1], [1, 22, 24, 64]];
    cases(60, |rng| check(pick(rng, &images), pick(rng, &[3, 5]), rng));
}

#[test]
fn a_window_far_wider_than_the_image() {
    cases(30, |rng| check([1, 3, 5, 4], pick(rng, &[101, 1_000_001]), rng));
}

#[test]
fn windows_of_hundreds_of_taps() {
    cases(30, |rng| check(pick(rng, &[[1, 1, 2, 270], [1, 1, 270, 3], [1, 12, 13, 2]]), 301, rng));
}

#[test]
fn errors_name_the_argument() {
    let norm = |size| LocalResponseNorm::new(CrossMap, Layout::Nhwc, size);
    let wrong = [
        (norm(0), "size"),
        (norm(4), "size"),
        (norm(3).alpha(-1.0), "alpha"),
        (norm(3).beta(f32::NAN), "beta"),
        (norm(3).kappa(f32::INFINITY), "kappa"),
    ];
    for (norm, argument) in wrong {
        assert_eq!(norm.plan([1; 4]).unwrap_err().argument(), argument);
    }
    assert_eq!(norm(usize::MAX).plan([1, 1, 1, usize::MAX / 4]).unwrap_err().argument(), "size");
}
