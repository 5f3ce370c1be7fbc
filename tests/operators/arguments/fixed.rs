//! The fixed-point operators. The layers take the settings of the `f32` ones.

use super::{
    Case, Driver, Outcome,
    calls::Value,
    conv::Layer,
    drivers,
    elementwise::{Statistics, any_activation},
    layers::{any_local_response, any_pool, any_softmax},
    products::{Right, for_batch, sizes},
    ways,
};
use crate::support::Sample;
use ukern::{
    FilterLayout, Fixed, FixedFunction, FixedGemmOperands, FixedMath, FixedMultiply, FixedPoint,
    FromFixed, FullyConnected, FullyConnectedWeights, Gemm, InPlace, Overflow, Rounding, ToFixed,
};

drivers!(
    convert,
    multiply,
    math,
    activation,
    batch_norm,
    pool,
    local_response,
    softmax,
    gemm,
    fully_connected,
    conv
);

fn fraction_bits(case: &mut Case) -> u32 {
    let bits = case.length(&[4, 1, 2, 5, 7, 7, 8, 15]);
    case.note(bits as u32)
}

/// Each of two ISAs is within 1 of the real result.
fn fixed<L>(case: &mut Case, layer: L) -> Fixed<L> {
    case.tolerance.absolute += 2.0;
    Fixed::new(layer, fraction_bits(case))
}

fn convert(case: &mut Case) -> Outcome {
    let (bits, shape) = (fraction_bits(case), case.shape::<3>());
    if case.flag() {
        let to = ToFixed::<i16>::new(bits).isa(case.isa);
        let (plan, x) = (to.plan(shape)?, case.input_of(shape, f32::any)?);
        case.writes::<i16, 3>(shape, ways!(to, plan, |y| (x.view(), y)))
    } else {
        let from = FromFixed::<i8>::new(bits).isa(case.isa);
        let (plan, x) = (from.plan(shape)?, case.input(shape)?);
        case.writes::<f32, 3>(shape, ways!(from, plan, |y| (x.view(), y)))
    }
}

fn multiply(case: &mut Case) -> Outcome {
    fn of<T: Value + FixedPoint>(case: &mut Case) -> Outcome {
        let multiply = FixedMultiply::<T>::new(fraction_bits(case))
            .shift(case.length(&[0, 1, 8, 15, 16]) as u32)
            .rounding(case.pick(&[Rounding::HalfUp, Rounding::HalfEven, Rounding::TowardZero]))
            .overflow(case.pick(&[Overflow::Saturate, Overflow::Wrap]));
        let (multiply, shape) = (multiply.isa(case.isa), case.shape::<2>());
        let (plan, b) = (multiply.plan(shape)?, case.input::<T, 2>(shape)?);
        case.updates::<T, 2>(shape, ways!(multiply, plan, |y| ((InPlace, b.view()), y)))
    }
    case.pick::<Driver>(&[of::<i8>, of::<i16>])(case)
}

fn math(case: &mut Case) -> Outcome {
    fn of<T: Value + FixedPoint>(case: &mut Case) -> Outcome {
        use FixedFunction::*;
        let function = case.pick(&[Exp, Log, InvSqrt, Reciprocal]);
        let math = FixedMath::<T>::new(function, fraction_bits(case)).isa(case.isa);
        let shape = case.shape::<3>();
        let (plan, x) = (case.note(math).plan(shape)?, case.input::<T, 3>(shape)?);
        case.tolerance.absolute = if size_of::<T>() == 1 { 0.0 } else { 2.0 };
        case.writes::<T, 3>(shape, ways!(math, plan, |y| (x.view(), y)))
    }
    case.pick::<Driver>(&[of::<i8>, of::<i16>])(case)
}

fn activation(case: &mut Case) -> Outcome {
    let (layer, shape) = (any_activation(case), case.shape::<3>());
    let layer = fixed(case, layer);
    let plan = layer.plan(shape)?;
    case.updates::<i8, 3>(shape, ways!(layer, plan, |y| (InPlace, y)))
}

fn batch_norm(case: &mut Case) -> Outcome {
    let statistics @ Statistics { shape, .. } = &Statistics::any(case)?;
    let layer = statistics.norm(case);
    let layer = fixed(case, layer);
    let (plan, x) = (layer.plan(*shape)?, case.input(*shape)?);
    case.writes::<i8, 4>(*shape, ways!(layer, plan, |y| (x.view(), y)))
}

fn pool(case: &mut Case) -> Outcome {
    let (layer, shape) = any_pool(case);
    let layer = fixed(case, layer);
    let (plan, x) = (layer.plan(shape)?, case.input(shape)?);
    case.writes::<i8, 4>(plan.output_shape(), ways!(layer, plan, |y| (x.view(), y)))
}

fn local_response(case: &mut Case) -> Outcome {
    let (layer, shape) = any_local_response(case);
    let layer = fixed(case, layer);
    let (plan, x) = (layer.plan(shape)?, case.input(shape)?);
    case.writes::<i8, 4>(shape, ways!(layer, plan, |y| (x.view(), y)))
}

fn softmax(case: &mut Case) -> Outcome {
    let (layer, shape) = (any_softmax(case), case.shape::<3>());
    let layer = fixed(case, layer);
    let plan = layer.plan(shape)?;
    if case.flag() {
        return case.updates::<i8, 3>(shape, ways!(layer, plan, |y| in_place(y)));
    }
    let x = case.input(shape)?;
    case.writes::<i8, 3>(shape, ways!(layer, plan, |y| (x.view(), y)))
}

fn gemm(case: &mut Case) -> Outcome {
    let ([items, m, n, k], beta) = (sizes(case), case.real(&[1.0, 0.0, -0.5]));
    let real = Gemm::new().alpha(case.real(&[0.01, 1.0, 0.0]));
    let real = case.clamp().map_or(real, |[low, high]| real.clamp(low, high));
    let gemm = fixed(case, real.isa(case.isa));
    let (plan, a) = (case.note(gemm).plan([m, n, k])?, case.input([items, m, k])?);
    let b = Right::draw(case, [items, k, n], |isa, b| Fixed::new(real.isa(isa), 1).pack(b))?;
    let bias = case.maybe(|case| case.slice_of(n, i8::any))?;
    let (shape, operands) = ([items, m, n], FixedGemmOperands::new(a.view(), b.weights()));
    let operands = bias.as_ref().map_or(operands, |bias| operands.bias(bias));
    if case.flag() {
        return for_batch(case, items, |case| {
            case.updates::<i8, 3>(shape, ways!(gemm, plan, |y| in_place(operands, beta, y)))
        });
    }
    let c = case.maybe(|case| case.input(shape))?;
    let operands = c.as_ref().map_or(operands, |c| operands.plus(beta, c.view()));
    for_batch(case, items, |case| case.writes::<i8, 3>(shape, ways!(gemm, plan, |y| (operands, y))))
}

fn fully_connected(case: &mut Case) -> Outcome {
    let (real, [batch, outputs, depth]) = (FullyConnected::new(), case.shape());
    let layer = fixed(case, real.isa(case.isa));
    let plan = layer.plan([batch, depth], outputs)?;
    let (x, w) = (case.input([batch, depth])?, case.input([outputs, depth])?);
    let packed =
        case.maybe(|case| Ok(Fixed::new(real.isa(case.packing_isa()), 1).pack(w.view())?))?;
    let w = packed.as_ref().map_or(w.view().into(), FullyConnectedWeights::from);
    let bias = case.maybe(|case| case.slice_of(outputs, i8::any))?;
    case.each_output_takes(&[depth]);
    case.writes::<i8, 2>(
        [batch, outputs],
        ways!(layer, plan, |y| (x.view(), w, bias.as_deref(), y)),
    )
}

fn conv(case: &mut Case) -> Outcome {
    let layer @ Layer { x_shape, w, .. } = &Layer::any(case)?;
    let real = layer.conv(case);
    let conv = fixed(case, real);
    let filters = Fixed::new(real.isa(case.packing_isa()), 1).pack(FilterLayout::Oihw, w.view())?;
    let bias = case.maybe(|case| case.slice_of(w.shape[0], i8::any))?;
    let (plan, x) = (conv.plan(*x_shape, &filters, bias.as_deref())?, case.input(*x_shape)?);
    case.writes::<i8, 4>(
        plan.output_shape(),
        ways!(conv, plan, |y| (x.view(), y), once(x.view(), &filters, bias.as_deref(), y)),
    )
}
