//! The network layers.

use super::{Case, Outcome, calls::Value, drivers, ways};
use crate::{geometry::to_nhwc, support::Sample};
use ukern::{
    Element, FullyConnected, FullyConnectedWeights, LayerNorm, LocalResponseKind,
    LocalResponseNorm, Pool, PoolKind, RmsNorm, Softmax, Transpose,
};

drivers!(pool, local_response, softmax, layer_norm, rms_norm, fully_connected, transpose);

pub fn any_pool(case: &mut Case) -> (Pool, [usize; 4]) {
    let kind = case.pick(&[PoolKind::Max, PoolKind::Average, PoolKind::L2]);
    let (layout, mut geometry, shape) = (case.layout(), case.geometry(), case.shape());
    let mut pool = Pool::new(kind, layout, geometry.window());
    if case.pick(&[false, false, true]) {
        (pool, geometry.kernel) = (Pool::global(kind, layout), [usize::MAX; 2]);
    }
    let pool = pool.ceil(case.flag()).count_pad(case.flag()).isa(case.isa);
    case.each_output_takes(&geometry.most_real_taps(to_nhwc(layout, shape)));
    (case.note(pool), shape)
}

fn pool(case: &mut Case) -> Outcome {
    let (pool, shape) = any_pool(case);
    let (plan, x) = (pool.plan(shape)?, case.input(shape)?);
    case.most_scratch = 2 << 20;
    case.rounds();
    case.writes::<f32, 4>(plan.output_shape(), ways!(pool, plan, |y| (x.view(), y)))
}

pub fn any_local_response(case: &mut Case) -> (LocalResponseNorm, [usize; 4]) {
    use LocalResponseKind::*;
    let (kind, size) =
        (case.pick(&[CrossMap, InMap1d, InMap2d]), case.length(&[3, 5, 1, 2, 9, 41]));
    let norm = LocalResponseNorm::new(kind, case.layout(), size).scaled(case.flag()).isa(case.isa);
    let norm = norm.alpha(case.real(&[0.1])).beta(case.real(&[0.75, 0.5, 1.0, 0.3]));
    let (norm, shape) = (norm.kappa(case.real(&[1.0, 2.0])), case.shape());
    let reach = size.min(shape.into_iter().max().unwrap());
    case.each_output_takes(&[reach, if kind == InMap2d { reach } else { 1 }]);
    case.most_scratch = usize::MAX;
    (case.note(norm), shape)
}

fn local_response(case: &mut Case) -> Outcome {
    let (norm, shape) = any_local_response(case);
    let (plan, x) = (norm.plan(shape)?, case.input(shape)?);
    case.rounds();
    case.writes::<f32, 4>(shape, ways!(norm, plan, |y| (x.view(), y)))
}

pub fn any_softmax(case: &mut Case) -> Softmax {
    let softmax = Softmax::new(case.length(&[2, 3, 1, 0, 4])).isa(case.isa);
    case.note(softmax)
}

fn softmax(case: &mut Case) -> Outcome {
    let (softmax, shape) = (any_softmax(case), case.shape::<4>());
    let plan = softmax.plan(shape)?;
    case.rounds();
    if case.flag() {
        return case.updates::<f32, 4>(shape, ways!(softmax, plan, |y| in_place(y)));
    }
    let x = case.input(shape)?;
    case.writes::<f32, 4>(shape, ways!(softmax, plan, |y| (x.view(), y)))
}

fn layer_norm(case: &mut Case) -> Outcome {
    let (norm, shape) = (LayerNorm::new(case.real(&[0.1])).isa(case.isa), case.shape::<3>());
    let (plan, x) = (case.note(norm).plan(shape)?, case.input(shape)?);
    let (gamma, beta) =
        (case.slice_of(shape[2], f32::small)?, case.slice_of(shape[2], f32::small)?);
    case.rounds();
    case.writes::<f32, 3>(shape, ways!(norm, plan, |y| (x.view(), &gamma, &beta, y)))
}

fn rms_norm(case: &mut Case) -> Outcome {
    let (norm, shape) = (RmsNorm::new(case.real(&[0.1])).isa(case.isa), case.shape::<2>());
    let (plan, gamma) = (case.note(norm).plan(shape)?, case.slice_of(shape[1], f32::small)?);
    case.rounds();
    case.updates::<f32, 2>(shape, ways!(norm, plan, |y| in_place(y, &gamma)))
}

fn fully_connected(case: &mut Case) -> Outcome {
    let (layer, [batch, outputs, depth]) = (FullyConnected::new().isa(case.isa), case.shape());
    let layer = case.clamp().map_or(layer, |[low, high]| layer.clamp(low, high));
    let plan = case.note(layer).plan([batch, depth], outputs)?;
    let (x, w) = (case.input([batch, depth])?, case.input([outputs, depth])?);
    let packed = case.maybe(|case| Ok(layer.isa(case.packing_isa()).pack(w.view())?))?;
    let w = packed.as_ref().map_or(w.view().into(), FullyConnectedWeights::from);
    let bias = case.maybe(|case| case.slice_of(outputs, f32::small))?;
    case.each_output_takes(&[depth]);
    case.writes::<f32, 2>(
        [batch, outputs],
        ways!(layer, plan, |y| (x.view(), w, bias.as_deref(), y)),
    )
}

fn transpose(case: &mut Case) -> Outcome {
    fn of<T: Value + Element>(case: &mut Case) -> Outcome {
        let transpose = Transpose::new(case.layout(), case.layout()).isa(case.isa);
        let shape = case.shape();
        let (plan, x) = (case.note(transpose).plan(shape)?, case.input(shape)?);
        case.writes::<T, 4>(plan.output_shape(), ways!(transpose, plan, |y| (x.view(), y)))
    }
    case.pick::<super::Driver>(&[of::<u8>, of::<u16>, of::<f32>])(case)
}
