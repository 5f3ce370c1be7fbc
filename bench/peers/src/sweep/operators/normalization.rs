//! Softmax, and the normalizations that look at neighbours.

use anyhow::Result;
use ukern::{LayerNorm, LocalResponseKind, LocalResponseNorm, RmsNorm, Softmax};

use super::{Operator, USUAL_IMAGE};
use crate::sweep::draw::{Draw, arranged, as_nhwc};
use crate::sweep::trial::{Job, Times, race};

pub const OPERATORS: &[Operator] = &[
    ("softmax", softmax),
    ("layer_norm", layer_norm),
    ("rms_norm", rms_norm),
    ("local_response_norm", local_response),
];

const USUAL_ROWS: [usize; 2] = [128, 512];
const EPSILON: f32 = 1e-2;

fn softmax(draw: &mut Draw) -> Result<Times> {
    let (shape, axis) = (draw.sizes("size", USUAL_IMAGE), draw.pick("axis", &[0, 1, 2, 2]));
    let [x, y] = [(); 2].map(|()| draw.tensor::<f32, 3>(shape));
    let softmax = Softmax::new(axis).isa(draw.isa);
    let (plan, [outer, inner]) = (softmax.plan(shape)?, [[1, 2], [0, 2], [0, 1]][axis]);
    race!(Job::reading(draw.isa, x.bytes()), softmax, plan(x.view()), y => {
        for (i, j) in (0..shape[outer]).flat_map(|i| (0..shape[inner]).map(move |j| (i, j))) {
            let line = (0..shape[axis]).map(|k| [[k, i, j], [i, k, j], [i, j, k]][axis]);
            let (most, mut total) = (line.clone().map(|at| x[at]).fold(f32::MIN, f32::max), 0.0);
            for at in line.clone() {
                y[at] = (x[at] - most).exp();
                total += y[at];
            }
            line.for_each(|at| y[at] /= total);
        }
    })
}

/// Scales `x` less `mean` by its root mean square.
fn standardize(x: &[f32], mean: f32, [gamma, beta]: [&[f32]; 2], y: &mut [f32]) {
    let square = x.iter().map(|x| (x - mean).powi(2)).sum::<f32>() / x.len() as f32;
    let scale = (square + EPSILON).sqrt().recip();
    for ((y, x), (gamma, beta)) in y.iter_mut().zip(x).zip(gamma.iter().zip(beta)) {
        *y = gamma * (x - mean) * scale + beta;
    }
}

fn layer_norm(draw: &mut Draw) -> Result<Times> {
    let shape @ [_, len] = draw.sizes("size", USUAL_ROWS);
    let ([x, y], table) = ([(); 2].map(|()| draw.tensor::<f32, 2>(shape)), vec![0.5; len]);
    let norm = LayerNorm::new(EPSILON).isa(draw.isa);
    let plan = norm.plan(shape)?;
    race!(Job::reading(draw.isa, x.bytes()), norm, plan(x.view(), &table, &table), y => {
        y.rows(|at, y| standardize(x.row(at), x.row(at).iter().sum::<f32>() / len as f32, [&table; 2], y))
    })
}

fn rms_norm(draw: &mut Draw) -> Result<Times> {
    let shape @ [_, len] = draw.sizes("size", USUAL_ROWS);
    let [x, y] = [(); 2].map(|()| draw.tensor::<f32, 2>(shape));
    let (norm, [gamma, zeros]) =
        (RmsNorm::new(EPSILON).isa(draw.isa), [0.5, 0.0].map(|value| vec![value; len]));
    let plan = norm.plan(shape)?;
    race!(Job::reading(draw.isa, x.bytes()), norm, plan(x.view(), &gamma), y => {
        y.rows(|at, y| standardize(x.row(at), 0.0, [&gamma, &zeros], y))
    })
}

fn local_response(draw: &mut Draw) -> Result<Times> {
    use LocalResponseKind::{CrossMap, InMap1d, InMap2d};
    let ((layout, shape), size) = (draw.images([27, 27, 64]), draw.pick("size", &[3, 5]));
    let (kind, beta) =
        (draw.pick("kind", &[CrossMap, InMap1d, InMap2d]), draw.pick("beta", &[0.75, 0.6]));
    let [x, y] = [(); 2].map(|()| draw.image::<f32>(layout, shape));
    let norm = LocalResponseNorm::new(kind, layout, size).alpha(0.1).beta(beta).kappa(1.0);
    let norm = norm.scaled(false).isa(draw.isa);
    let plan = norm.plan(x.shape)?;
    let spans = [false, kind == InMap2d, kind != CrossMap, kind == CrossMap];
    race!(Job::reading(draw.isa, x.bytes()), norm, plan(x.view()), y => y.fill(|at| {
        let (centre, mut sum) = (as_nhwc(layout, at), 0.0);
        let near = |axis: usize| {
            let half = if spans[axis] { size / 2 } else { 0 };
            centre[axis].saturating_sub(half)..shape[axis].min(centre[axis] + half + 1)
        };
        for h in near(1) {
            for w in near(2) {
                near(3).for_each(|c| sum += x[arranged(layout, [centre[0], h, w, c])].powi(2));
            }
        }
        x[at] * (1.0 + 0.1 * sum).powf(-beta)
    }))
}
