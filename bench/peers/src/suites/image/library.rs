//! ukern's operator for each case.

use anyhow::{Result, bail};
use bytemuck::{Pod, cast_slice, cast_slice_mut};
use ukern::{
    Accumulate, Arithmetic, Bitwise, BitwiseNot, Border, Box3x3, Depth, DepthConvert, InPlace,
    Integral, Isa, Logic, Number, Operands, Operation, Overflow, Scale, Scratch, Threshold, View,
    ViewMut,
};

use super::{Case, Image, Op};
use crate::contest::{Entry, entry, run_plan};
use crate::element::Element::{F32, I16, I32, U8, U16, U32};

/// Enters `$operator`, from the inputs `$x` to `$Y`. In `$x`, `$image` is the problem.
macro_rules! enter {
    ($operator:expr, $case:ident, $isa:ident, |$image:ident| $x:expr => $Y:ty) => {{
        let operator = $operator.isa($isa);
        let (plan, mut scratch) = (operator.plan($case.size)?, Scratch::new());
        Ok(entry(move |Image { case, inputs, y }| {
            let ($image, y) =
                (Inputs(case, inputs), &mut cast_slice_mut::<_, $Y>(y)[case.left()..]);
            let (x, y) = ($x, ViewMut::strided(y, case.size, [case.pitch, 1])?);
            if case.one_shot && !PARALLEL {
                return Ok(operator.run(x, y)?);
            }
            run_plan!(PARALLEL, plan(x, y), &mut scratch)
        }))
    }};
}

struct Inputs<'a>(&'a Case, &'a [ukern_bench::Buffer<u8>]);

impl<'a> Inputs<'a> {
    fn view<T: Pod>(&self, i: usize) -> ukern::Result<View<'a, T, 2>> {
        let Self(case, inputs) = *self;
        View::strided(&cast_slice(&inputs[i])[case.left()..], case.size, [case.pitch, 1])
    }
}

pub fn enter<const PARALLEL: bool>(case: &Case, isa: Isa) -> Result<Entry<Image>> {
    let bitwise =
        |logic| enter!(Bitwise::new(logic), case, isa, |x| (x.view(0)?, x.view(1)?) => u8);
    let sum = |sum: Accumulate<i16>| enter!(sum, case, isa, |x| (InPlace, x.view(0)?) => i16);
    match (case.op, &case.types[..]) {
        (Op::And, _) => bitwise(Logic::And),
        (Op::Or, _) => bitwise(Logic::Or),
        (Op::Xor, _) => bitwise(Logic::Xor),
        (Op::Not, _) => enter!(BitwiseNot::new(), case, isa, |x| x.view(0)? => u8),
        (Op::Accumulate, _) => sum(Accumulate::sum()),
        (Op::AccumulateSquared, _) => sum(Accumulate::squared(case.shift)),
        (Op::AccumulateWeighted, _) => {
            enter!(Accumulate::weighted(case.alpha), case, isa, |x| (InPlace, x.view(0)?) => u8)
        }
        (Op::Threshold, _) => {
            enter!(Threshold::binary(case.threshold), case, isa, |x| x.view(0)? => u8)
        }
        (Op::Box3x3, _) => enter!(Box3x3::new(Border::Replicate), case, isa, |x| x.view(0)? => u8),
        (Op::Integral, _) => enter!(Integral::new(), case, isa, |x| x.view(0)? => u32),
        (_, [U8, U16]) => depth::<u8, u16, PARALLEL>(case, isa),
        (_, [U8, I16]) => depth::<u8, i16, PARALLEL>(case, isa),
        (_, [U8, I32]) => depth::<u8, i32, PARALLEL>(case, isa),
        (_, [U16, U32]) => depth::<u16, u32, PARALLEL>(case, isa),
        (_, [I16, I32]) => depth::<i16, i32, PARALLEL>(case, isa),
        (_, [U16, U8]) => depth::<u16, u8, PARALLEL>(case, isa),
        (_, [I16, U8]) => depth::<i16, u8, PARALLEL>(case, isa),
        (_, [U8, U8, U8]) => arithmetic::<u8, u8, u8, PARALLEL>(case, isa),
        (_, [U8, U8, I16]) => arithmetic::<u8, u8, i16, PARALLEL>(case, isa),
        (_, [U8, I16, I16]) => arithmetic::<u8, i16, i16, PARALLEL>(case, isa),
        (_, [I16, U8, I16]) => arithmetic::<i16, u8, i16, PARALLEL>(case, isa),
        (_, [I16, I16, I16]) => arithmetic::<i16, i16, i16, PARALLEL>(case, isa),
        (_, [F32, F32, F32]) => arithmetic::<f32, f32, f32, PARALLEL>(case, isa),
        (op, types) => bail!("{op:?} does not take {types:?}"),
    }
}

fn overflow(case: &Case) -> Overflow {
    if case.wrap { Overflow::Wrap } else { Overflow::Saturate }
}

fn depth<X: Depth<Y> + Pod, Y: Number + Pod, const PARALLEL: bool>(
    case: &Case,
    isa: Isa,
) -> Result<Entry<Image>> {
    let convert = DepthConvert::<X, Y>::new().shift(case.shift).overflow(overflow(case));
    enter!(convert, case, isa, |x| x.view::<X>(0)? => Y)
}

fn arithmetic<A: Number + Pod, B: Number + Pod, Y: Number + Pod, const PARALLEL: bool>(
    case: &Case,
    isa: Isa,
) -> Result<Entry<Image>>
where
    (A, B): Operands<Y>,
{
    let operation = match case.op {
        Op::Add => Operation::Add,
        Op::Subtract => Operation::Subtract,
        Op::Multiply => Operation::Multiply,
        _ => Operation::AbsDiff,
    };
    let scale = if case.divisor == 255.0 { Scale::Over255 } else { Scale::Any(1.0 / case.divisor) };
    let arithmetic = Arithmetic::<(A, B), Y>::new(operation).scale(scale).overflow(overflow(case));
    enter!(arithmetic, case, isa, |x| (x.view::<A>(0)?, x.view::<B>(1)?) => Y)
}
