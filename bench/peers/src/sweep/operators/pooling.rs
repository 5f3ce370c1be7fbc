//! Pooling, with and without indices, and unpooling.

use anyhow::Result;
use ukern::{Argmaxpool, Layout, Pool, PoolKind, Unpool};

use super::{Operator, USUAL_IMAGE};
use crate::sweep::draw::{Draw, Taps, arranged, as_nhwc};
use crate::sweep::tensor::{Number, Tensor};
use crate::sweep::trial::{Job, Times, race};

pub const OPERATORS: &[Operator] =
    &[("argmaxpool", argmaxpool), ("unpool", unpool), ("pool", pool), ("global_pool", global)];

pub const WINDOWS: &[[usize; 3]] =
    &[[2, 2, 1], [3, 2, 1], [3, 1, 1], [3, 3, 1], [5, 1, 1], [7, 7, 1]];
pub const KINDS: &[PoolKind] = &[PoolKind::Max, PoolKind::Average, PoolKind::L2];

fn argmaxpool(draw: &mut Draw) -> Result<Times> {
    let ((layout, shape @ [_, height, width, _]), taps) =
        (draw.images(USUAL_IMAGE), draw.taps(WINDOWS));
    let (x, plane) = (draw.image::<f32>(layout, shape), taps.on([height, width]));
    let pool = Argmaxpool::new(layout, taps.window()).isa(draw.isa);
    let plan = pool.plan(x.shape)?;
    let (mut y, index) =
        (draw.tensor::<f32, 4>(plan.output_shape()), draw.tensor(plan.output_shape()));
    race!(Job::reading(draw.isa, x.bytes() + y.bytes()), pool, plan(x.view(), y.view_mut()), index => {
        index.fill(|at| {
            let ([n, row, column, c], mut best) = (as_nhwc(layout, at), (f32::NEG_INFINITY, 0));
            plane.visit([row, column], |_, [h, w]| {
                let value = x[arranged(layout, [n, h, w, c])];
                best = if value > best.0 { (value, h * width + w) } else { best };
            });
            y[at] = best.0;
            best.1 as u32
        })
    })
}

fn unpool(draw: &mut Draw) -> Result<Times> {
    let (layout, shape @ [batch, height, width, channels]) = draw.images([20, 20, 64]);
    let (x, mut index) = (draw.image::<f32>(layout, shape), draw.image::<u32>(layout, shape));
    index.fill(|at| {
        let ([_, h, w, _], tap) = (as_nhwc(layout, at), x[at].to_bits() as usize >> 8);
        ((2 * h + tap % 2) * 2 * width + 2 * w + tap / 2 % 2) as u32
    });
    let unpool = Unpool::new(layout, [2 * height, 2 * width]).isa(draw.isa);
    let plan = unpool.plan(x.shape)?;
    let y = draw.image(layout, [batch, 2 * height, 2 * width, channels]);
    let mut sources = draw.image::<u8>(layout, shape);
    race!(Job::reading(draw.isa, 2 * x.bytes()), unpool, plan(x.view(), index.view()), y => {
        y.rows(|_, row| row.fill(0.0));
        sources.rows(|mut at, row| {
            for position in 0..row.len() {
                at[3] = position;
                let ([n, .., c], to, width) = (as_nhwc(layout, at), index[at], 2 * width as u32);
                y[arranged(layout, [n, (to / width) as usize, (to % width) as usize, c])] = x[at];
            }
        });
    })
}

/// Pools `x`, over `taps` or else over whole planes.
pub fn plain<T: Number>(
    (kind, layout, taps): (PoolKind, Layout, Option<Taps>),
    x: &Tensor<T, 4>,
    y: &mut Tensor<T, 4>,
) {
    let [_, height, width, _] = as_nhwc(layout, x.shape);
    let plane = taps.map(|taps| taps.on([height, width]));
    y.fill(|at| {
        let [n, row, column, c] = as_nhwc(layout, at);
        let (mut total, mut count) = (if kind == PoolKind::Max { f32::MIN } else { 0.0 }, 0.0);
        let mut take = |[h, w]: [usize; 2]| {
            let value = x[arranged(layout, [n, h, w, c])].real();
            count += 1.0;
            total = match kind {
                PoolKind::Max => total.max(value),
                PoolKind::Average => total + value,
                _ => total + value * value,
            };
        };
        match plane {
            Some(plane) => plane.visit([row, column], |_, position| take(position)),
            None => (0..height).for_each(|h| (0..width).for_each(|w| take([h, w]))),
        }
        T::nearest(match kind {
            PoolKind::Max => total,
            PoolKind::Average => total / count,
            _ => (total / count).sqrt(),
        })
    });
}

fn pool(draw: &mut Draw) -> Result<Times> {
    let taps = draw.taps(WINDOWS);
    any_pool(draw, Some(taps))
}

fn global(draw: &mut Draw) -> Result<Times> {
    any_pool(draw, None)
}

fn any_pool(draw: &mut Draw, taps: Option<Taps>) -> Result<Times> {
    let ((layout, shape), kind) = (draw.images(USUAL_IMAGE), draw.pick("kind", KINDS));
    let pool =
        taps.map_or(Pool::global(kind, layout), |taps| Pool::new(kind, layout, taps.window()));
    let (pool, x) = (pool.count_pad(false).isa(draw.isa), draw.image::<f32>(layout, shape));
    let plan = pool.plan(x.shape)?;
    let y = draw.tensor(plan.output_shape());
    race!(Job::reading(draw.isa, x.bytes()), pool, plan(x.view()), y => plain((kind, layout, taps), &x, y))
}
