//! Unpool against its definition.

use crate::{
    geometry::{LAYOUTS, any_image, arrange, to_nhwc},
    harness::{Call, cases, pick, run_planned, ways},
    support::{Rng, Sample, assert_same},
    tensor::{Tensor, positions},
};
use rand::RngExt;
use std::collections::HashMap;
use ukern::Unpool;

/// Indices are drawn freely, so many are duplicates.
#[test]
fn any_indices() {
    cases(800, |rng| {
        let size @ [height, width] = [rng.random_range(1..8), rng.random_range(1..20)];
        check(any_image(rng), size, rng, |_, rng| rng.random_range(0..height * width));
    });
}

/// As a pooling leaves them, but for a stray one now and then.
#[test]
fn indices_in_their_own_windows() {
    cases(600, |rng| {
        let mut image = any_image(rng);
        image[1] *= pick(rng, &[1, 1, 1, 12]);
        let window = pick(rng, &[[2, 2], [2, 2], [3, 3], [1, 2], [4, 1], [2, 5]]);
        let size = [0, 1].map(|i| (image[1 + i] * window[i] + rng.random_range(0..2)).max(1));
        let strays = pick(rng, &[0.0, 0.0, 0.002]);
        check(image, size, rng, |at, rng| {
            let [h, w] = [0, 1].map(|i| at[i] * window[i] + rng.random_range(0..window[i]));
            if rng.random_bool(strays) {
                rng.random_range(0..size[0] * size[1])
            } else {
                h * size[1] + w
            }
        });
    });
}

/// `draw` gives the index of an input at a row and a column.
fn check(
    image @ [batch, _, _, channels]: [usize; 4],
    size @ [height, width]: [usize; 2],
    rng: &mut Rng,
    draw: impl Fn([usize; 2], &mut Rng) -> usize,
) {
    let layout = pick(rng, &LAYOUTS);
    let x = Tensor::input(arrange(layout, image), rng, f32::any);
    let mut index = Tensor::input(x.shape, rng, |_| 0);
    for position in positions(x.shape) {
        let ([_, h, w, _], at) = (to_nhwc(layout, position), index.offset(position));
        index.buffer[at] = draw([h, w], rng) as u32;
    }
    let mut written = HashMap::new();
    for position in positions(x.shape) {
        let ([n, _, _, c], at) = (to_nhwc(layout, position), index.at(position) as usize);
        written.insert(arrange(layout, [n, at / width, at % width, c]), x.at(position));
    }
    let mut y = Tensor::output(arrange(layout, [batch, height, width, channels]), rng)
        .expecting(|position| written.get(&position).copied().unwrap_or(0.0));
    let in_task = |output| {
        let [n, _, _, c] = to_nhwc(layout, output);
        [n, 0, c]
    };

    for (isa, call) in ways(rng) {
        let operator = Unpool::new(layout, size).isa(isa);
        let plan = operator.plan(x.shape).unwrap();
        let bytes = plan.scratch_bytes();
        let outcome = match call {
            Call::OneShot => operator.run(x.view(), index.view(), y.view()).map(|()| None),
            Call::Planned => {
                run_planned(bytes, |scratch| plan.run(x.view(), index.view(), y.uninit(), scratch))
                    .map(|()| None)
            }
            Call::Cut(cut) => {
                plan.task(x.view(), index.view(), y.uninit()).and_then(|task| cut.run(task, bytes))
            }
        };
        y.check_share("y", &outcome, in_task, &(operator, call, &x, &index));
    }
}

/// The bad index sometimes lands in a gap of the view, where it must not count.
#[test]
fn one_index_outside_the_plane_is_found_before_any_write() {
    cases(400, |rng| {
        let (layout, image @ [batch, _, _, channels]) = (pick(rng, &LAYOUTS), any_image(rng));
        let x = Tensor::input(arrange(layout, image), rng, |_| 0.0);
        let mut index = Tensor::input(x.shape, rng, |_| 5);
        let at = rng.random_range(0..=index.buffer.len());
        if let Some(slot) = index.buffer.get_mut(at) {
            *slot = pick(rng, &[6, 1 << 31, u32::MAX]);
        }
        let mut y =
            Tensor::output(arrange(layout, [batch, 2, 3, channels]), rng).expecting(|_| 0.0);
        let before = y.tensor.buffer.to_vec();

        let result = Unpool::new(layout, [2, 3]).run(x.view(), index.view(), y.view());
        if positions(x.shape).any(|position| index.at(position) > 5) {
            assert_eq!(result.unwrap_err().argument(), "index");
            assert_same("y", &y.tensor.buffer, &before, &index);
        } else {
            assert_eq!(result, Ok(()));
            y.check("y", &index);
        }
    });
}
