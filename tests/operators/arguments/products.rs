//! Matrix products.

use super::{Case, Outcome, calls::Value, drivers, ways};
use crate::{
    real::{Real, every_pair},
    support::Sample,
    tensor::Tensor,
};
use ukern::{Gemm, GemmOperands, Isa, Multiply, PackedWeights, Result, View, Weights};

drivers!(
    gemm,
    #[cfg(feature = "int8")]
    qgemm
);

/// The `b` of a batch.
pub enum Right<A, B> {
    Plain(Tensor<B, 3>),
    Packed(PackedWeights<A, B>),
}

impl<A, B: Sample> Right<A, B> {
    pub fn draw(
        case: &mut Case,
        shape @ [_, k, n]: [usize; 3],
        pack: impl Fn(Isa, View<B, 2>) -> Result<PackedWeights<A, B>>,
    ) -> Outcome<Self> {
        Ok(match case.flag() {
            true => Self::Packed(pack(case.packing_isa(), case.input([k, n])?.view())?),
            false => Self::Plain(case.input(shape)?),
        })
    }

    pub fn weights(&self) -> Weights<'_, A, B> {
        match self {
            Self::Plain(b) => b.view().into(),
            Self::Packed(b) => b.into(),
        }
    }
}

/// `[batch, M, N, K]`
pub fn sizes(case: &mut Case) -> [usize; 4] {
    let (items, [m, n, k]) = (case.length(&[1, 1, 1, 2, 3, 17, 90]), case.shape());
    case.each_output_takes(&[k]);
    [items, m, n, k]
}

/// Operands with a batch of 1 suit an output of any batch.
pub fn for_batch(
    case: &mut Case,
    items: usize,
    call: impl FnOnce(&mut Case) -> Outcome,
) -> Outcome {
    if items == 1 { case.faultless(|case| call(case)) } else { call(case) }
}

fn gemm(case: &mut Case) -> Outcome {
    fn of<A, B>(case: &mut Case) -> Outcome
    where
        A: Real + Multiply<B, Output: Value>,
        B: Real + Sync,
    {
        let ([items, m, n, k], beta) = (sizes(case), case.real(&[1.0, 0.0, -2.0]));
        let gemm = Gemm::<A, B>::new().alpha(case.real(&[1.0, 0.5, 0.0])).isa(case.isa);
        let gemm = case.clamp().map_or(gemm, |[low, high]| gemm.clamp(low, high));
        let plan = case.note(gemm).plan([m, n, k])?;
        assert!(plan.kernel().is_supported());
        let a = case.input([items, m, k])?;
        let b = Right::draw(case, [items, k, n], |isa, b| gemm.isa(isa).pack(b))?;
        let bias = case.maybe(|case| case.slice_of(n, Sample::small))?;
        let (shape, operands) = ([items, m, n], GemmOperands::new(a.view(), b.weights()));
        let operands = bias.as_ref().map_or(operands, |bias| operands.bias(bias));
        if case.flag() {
            return for_batch(case, items, |case| {
                case.updates::<A::Output, 3>(
                    shape,
                    ways!(gemm, plan, |y| in_place(operands, beta, y)),
                )
            });
        }
        let c = case.maybe(|case| case.input(shape))?;
        let operands = c.as_ref().map_or(operands, |c| operands.plus(beta, c.view()));
        for_batch(case, items, |case| {
            case.writes::<A::Output, 3>(shape, ways!(gemm, plan, |y| (operands, y)))
        })
    }
    let drivers = every_pair!(of);
    let any = case.pick(&drivers);
    case.pick(&[drivers[0], any])(case)
}

#[cfg(feature = "int8")]
fn qgemm(case: &mut Case) -> Outcome {
    use ukern::{QGemm, QGemmOperands, QuantizedInput, QuantizedOutput};

    fn of<A: Value + QuantizedInput, Y: Value + QuantizedOutput>(case: &mut Case) -> Outcome {
        let ([items, m, n, k], zeros) = (sizes(case), (A::any(&mut case.rng), case.pick(&[0, -7])));
        let gemm = QGemm::<A, Y>::new().a_zero(zeros.0).b_zero(zeros.1).isa(case.isa);
        let (plan, a) = (case.note(gemm).plan([m, n, k])?, case.input([items, m, k])?);
        assert!(plan.kernel().is_supported());
        let b = Right::draw(case, [items, k, n], |isa, b| gemm.isa(isa).pack(b))?;
        let (bias, scale) = bias_and_scale::<Y>(case, n)?;
        let operands = QGemmOperands::new(a.view(), b.weights());
        let operands = bias.as_ref().map_or(operands, |bias| operands.bias(bias));
        let operands = scale.as_ref().map_or(operands, |scale| operands.scale(scale));
        for_batch(case, items, |case| {
            case.writes::<Y, 3>([items, m, n], ways!(gemm, plan, |y| (operands, y)))
        })
    }
    case.pick::<super::Driver>(&[of::<u8, i32>, of::<i8, u8>])(case)
}

#[cfg(feature = "int8")]
type Optional<T> = Option<crate::support::Buffer<T>>;

/// The terms of a quantized product whose output is a byte or an `i32`.
#[cfg(feature = "int8")]
pub fn bias_and_scale<Y>(case: &mut Case, len: usize) -> Outcome<(Optional<i32>, Optional<f32>)> {
    let (shift, scale) = (case.pick(&[20, 20, 9, 0]), case.real(&[0.002]));
    let bias = case.maybe(|case| case.slice_of(len, |rng| i32::any(rng) >> shift))?;
    Ok((bias, (size_of::<Y>() == 1).then(|| case.slice_of(len, |_| scale)).transpose()?))
}
