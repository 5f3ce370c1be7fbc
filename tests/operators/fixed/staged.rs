//! Pooling, local response normalization and softmax, in one block and in many.

use super::{Raw, check_ways, in_f32, once_or_as_task};
use crate::{
    geometry::{Geometry, LAYOUTS, any_image, arrange, huge, is_modest, to_nhwc},
    harness::{cases, pick},
    near::run,
    support::{Rng, Sample},
    tensor::{Storage, Tensor},
};
use rand::RngExt;
use std::array;
use ukern::{
    Fixed, Layout,
    LocalResponseKind::{CrossMap, InMap1d, InMap2d},
    LocalResponseNorm, Padding, Pool, PoolKind, Softmax, View, ViewMut,
};

const KINDS: [PoolKind; 3] = [PoolKind::Max, PoolKind::Average, PoolKind::L2];
/// Each takes several blocks, along other axes.
const LARGE_IMAGES: [[usize; 4]; 7] = [
    [1, 50, 60, 24],
    [1, 9, 10, 800],
    [1, 200, 170, 2],
    [1, 2, 40_000, 1],
    [1, 18_000, 2, 2],
    [80, 7, 7, 20],
    [2, 20, 20, 150],
];

/// Bytes around a level, so that an average over many is not always 0, with rare maxima.
fn bytes<const R: usize>(shape: [usize; R], storage: Storage, rng: &mut Rng) -> Tensor<i8, R> {
    let (level, rarity) = (i8::any(rng), pick(rng, &[1, 1, 30, 20_000]));
    Tensor::new(shape, storage, rng, |rng| match rng.random_ratio(1, rarity) {
        true => i8::any(rng),
        false => level.saturating_add(rng.random_range(-9..9)),
    })
}

/// Gives whether the window was valid.
fn pool(image: [usize; 4], geometry: Geometry, rng: &mut Rng, fits: fn(&[usize]) -> bool) -> bool {
    let (layout, bits) = (pick(rng, &LAYOUTS), i8::any_bits(rng));
    let pool = Pool::new(pick(rng, &KINDS), layout, geometry.window());
    let (pool, shape) = (pool.ceil(rng.random()).count_pad(rng.random()), arrange(layout, image));
    let output = pool.plan(shape).map(|plan| plan.output_shape());
    assert_eq!(Fixed::new(pool, bits).plan(shape).map(|plan| plan.output_shape()), output);
    let Some(output) = output.ok().filter(|output| fits(output)) else { return false };
    let (x, y) = (bytes(shape, Storage::of_input(rng), rng), Tensor::output(output, rng));
    let want = in_f32(&x, bits, output, |x, y| pool.run(x, y));
    let in_task = |at| [0, 1, 3].map(|axis| to_nhwc(layout, at)[axis]);
    check_ways(rng, y, (want, bits), in_task, &(pool, &x), |isa, call, y| {
        let layer = Fixed::new(pool.isa(isa), bits);
        run!(call, layer, layer.plan(shape), (x.view()), y)
    });
    true
}

#[test]
fn pooling_by_any_window() {
    cases(1_500, |rng| _ = pool(any_image(rng), Geometry::any(rng), rng, |_| true));
}

#[test]
fn pooling_in_several_blocks() {
    cases(150, |rng| _ = pool(pick(rng, &LARGE_IMAGES), Geometry::any(rng), rng, |_| true));
}

#[test]
fn pooling_by_windows_larger_than_a_block() {
    cases(80, |rng| {
        let images = [[1, 300, 310, 1], [2, 40, 45, 70], [1, 36, 36, 270], [1, 2, 70_000, 2]];
        let image @ [_, height, width, _] = pick(rng, &images);
        let dilation = [pick(rng, &[1, 1, 3]), pick(rng, &[1, 1, 2])];
        let kernel = array::from_fn(|i| usize::div_ceil([height, width][i], dilation[i]));
        let padding = Padding::Explicit(array::from_fn(|_| pick(rng, &[0, 0, 1])));
        let stride = pick(rng, &[[1, 1], kernel]);
        pool(image, Geometry { kernel, stride, dilation, padding }, rng, |_| true);
    });
}

#[test]
fn pooling_by_extreme_windows() {
    let mut checked = 0;
    cases(10_000, |rng| {
        let huge = huge(rng);
        checked += u32::from(pool(any_image(rng), Geometry::extreme(rng, huge), rng, is_modest));
    });
    assert!(checked > 0, "no window was valid");
}

#[test]
fn pooling_reads_a_repeated_value_once() {
    let (side, mut y) = (1 << (usize::BITS / 2 - 2), [0]);
    let x = View::strided(&[77], [1, side, side, 1], [0; 4]).unwrap();
    for kind in KINDS {
        let pool = Fixed::new(Pool::global(kind, Layout::Nhwc), 3);
        pool.run(x, ViewMut::new(&mut y, [1; 4]).unwrap()).unwrap();
        assert_eq!(y, [77], "{kind:?}");
    }
}

fn local_response(image: [usize; 4], size: usize, rng: &mut Rng) {
    let (layout, bits) = (pick(rng, &LAYOUTS), i8::any_bits(rng));
    let norm = LocalResponseNorm::new(pick(rng, &[CrossMap, InMap1d, InMap2d]), layout, size)
        .alpha(0.1)
        .beta(pick(rng, &[0.5, 0.75, 1.3]))
        .kappa(pick(rng, &[0.0, 1.0, 1.0]))
        .scaled(rng.random());
    let x = Tensor::input(arrange(layout, image), rng, i8::any);
    let (want, y) =
        (in_f32(&x, bits, x.shape, |x, y| norm.run(x, y)), Tensor::output(x.shape, rng));
    let in_task = |at| [0, 1, 2].map(|axis| to_nhwc(layout, at)[axis]);
    check_ways(rng, y, (want, bits), in_task, &(norm, &x), |isa, call, y| {
        let layer = Fixed::new(norm.isa(isa), bits);
        run!(call, layer, layer.plan(x.shape), (x.view()), y)
    });
}

#[test]
fn local_response_by_any_window() {
    cases(400, |rng| local_response(any_image(rng), pick(rng, &[1, 3, 5, 9, 1_000_001]), rng));
}

#[test]
fn local_response_in_several_blocks() {
    cases(60, |rng| local_response(pick(rng, &LARGE_IMAGES), pick(rng, &[3, 5, 11]), rng));
}

fn softmax<const R: usize>(shape: [usize; R], axis: usize, rng: &mut Rng)
where
    ukern::Rank<R>: ukern::NormRank,
{
    let (bits, is_in_place) = (i8::any_bits(rng), rng.random());
    let storage = if is_in_place { Storage::of_output(rng) } else { Storage::of_input(rng) };
    let x = bytes(shape, storage, rng);
    let want = in_f32(&x, bits, shape, |x, y| Softmax::new(axis).run(x, y));
    let (x, y) = if is_in_place { (None, x) } else { (Some(x), Tensor::output(shape, rng)) };
    let in_task = |at: [usize; R]| {
        let mut others = (0..R).filter(|&other| other != axis).map(|other| at[other]);
        array::from_fn(|i| if i + R < 4 { 0 } else { others.next().unwrap() })
    };
    check_ways(rng, y, (want, bits), in_task, &(axis, &x), |isa, call, y| {
        let layer = Fixed::new(Softmax::new(axis).isa(isa), bits);
        if let Some(x) = &x {
            return run!(call, layer, layer.plan(shape), (x.view()), y);
        }
        let plan = layer.plan(shape)?;
        once_or_as_task!(call, layer.run_in_place(y.view()), plan, plan.task_in_place(y.view()))
    });
}

#[test]
fn softmax_along_any_axis() {
    cases(300, |rng| softmax(any_image(rng), rng.random_range(0..4), rng));
    cases(100, |rng| {
        softmax([(); 2].map(|()| rng.random_range(0..70)), rng.random_range(0..2), rng)
    });
}

#[test]
fn softmax_in_several_blocks() {
    cases(60, |rng| softmax(pick(rng, &LARGE_IMAGES), rng.random_range(0..4), rng));
}

#[test]
fn softmax_of_lines_longer_than_any_block() {
    cases(12, |rng| match rng.random() {
        true => softmax([270_000], 0, rng),
        false => softmax([270_000, 2], 0, rng),
    });
}
