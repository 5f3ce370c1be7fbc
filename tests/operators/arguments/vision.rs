//! The image operators.

use super::{Case, Outcome, drivers, ways};
use ukern::{
    Accumulate, Arithmetic, Border, Box3x3, DepthConvert, InPlace, Integral, Operation, Overflow,
    Rounding, Scale, Threshold,
};

drivers!(arithmetic, accumulate, threshold, depth_convert, box3x3, integral);

fn shift(case: &mut Case) -> u32 {
    case.pick(&[0, 1, 3, 5, 7, 7, 8, 15, 16, u32::MAX])
}

fn rounding(case: &mut Case) -> Rounding {
    case.pick(&[Rounding::TowardZero, Rounding::HalfUp, Rounding::HalfEven])
}

fn overflow(case: &mut Case) -> Overflow {
    case.pick(&[Overflow::Saturate, Overflow::Wrap])
}

fn arithmetic(case: &mut Case) -> Outcome {
    use Operation::*;
    let scales =
        [Scale::Over255, Scale::Shift(shift(case)), Scale::Any(case.real(&[0.3, 9.0]).into())];
    let arithmetic = match case.pick(&[Add, Subtract, AbsDiff, Multiply, Multiply]) {
        Multiply => Arithmetic::new(Multiply).scale(case.pick(&scales)),
        operation => Arithmetic::new(operation),
    };
    let arithmetic = arithmetic.rounding(rounding(case)).overflow(overflow(case)).isa(case.isa);
    let shape = case.shape::<2>();
    let (plan, repeating) =
        (case.note(arithmetic).plan(shape)?, shape.map(|len| case.pick(&[len, 1])));
    let b = case.faultless(|case| case.input::<u8, 2>(repeating))?;
    if case.flag() {
        return case
            .updates::<i16, 2>(shape, ways!(arithmetic, plan, |y| ((InPlace, b.view()), y)));
    }
    let a = case.input::<i16, 2>(shape)?;
    case.writes::<i16, 2>(shape, ways!(arithmetic, plan, |y| ((a.view(), b.view()), y)))
}

fn accumulate(case: &mut Case) -> Outcome {
    let shape = case.shape::<2>();
    let x = case.faultless(|case| case.input::<u8, 2>(shape))?;
    if case.flag() {
        let weighted = Accumulate::weighted(case.real(&[0.1, 1.0])).isa(case.isa);
        let plan = case.note(weighted).plan(shape)?;
        return case.updates::<u8, 2>(shape, ways!(weighted, plan, |y| ((InPlace, x.view()), y)));
    }
    let squared = Accumulate::squared(shift(case)).isa(case.isa);
    let plan = case.note(squared).plan(shape)?;
    case.updates::<i16, 2>(shape, ways!(squared, plan, |y| ((InPlace, x.view()), y)))
}

fn threshold(case: &mut Case) -> Outcome {
    let [lower, upper] = [(); 2].map(|()| case.pick(&[0, 90, 200, 255]));
    let threshold =
        case.pick(&[Threshold::binary(lower), Threshold::range(lower, upper)]).isa(case.isa);
    let shape = case.shape::<3>();
    let (plan, x) = (case.note(threshold).plan(shape)?, case.input(shape)?);
    case.writes::<u8, 3>(shape, ways!(threshold, plan, |y| (x.view(), y)))
}

fn depth_convert(case: &mut Case) -> Outcome {
    let convert =
        DepthConvert::<i16, u8>::new().shift(shift(case)).overflow(overflow(case)).isa(case.isa);
    let shape = case.shape::<2>();
    let (plan, x) = (case.note(convert).plan(shape)?, case.input(shape)?);
    case.writes::<u8, 2>(shape, ways!(convert, plan, |y| (x.view(), y)))
}

/// Scratch memory may hold some rows, however tall the image is.
fn stages_rows(case: &mut Case, [_, columns]: [usize; 2]) {
    case.most_scratch = columns.saturating_mul(400).saturating_add(1 << 10);
}

fn box3x3(case: &mut Case) -> Outcome {
    let border = case.pick(&[Border::Constant(77), Border::Replicate, Border::Reflect101]);
    let (filter, shape) =
        (Box3x3::new(border).rounding(rounding(case)).isa(case.isa), case.shape());
    stages_rows(case, shape);
    let plan = case.note(filter).plan(shape)?;
    if case.flag() {
        return case.updates::<u8, 2>(shape, ways!(filter, plan, |y| (InPlace, y)));
    }
    let x = case.input::<u8, 2>(shape)?;
    case.writes::<u8, 2>(shape, ways!(filter, plan, |y| (x.view(), y)))
}

fn integral(case: &mut Case) -> Outcome {
    let (integral, shape) = (Integral::new().isa(case.isa), case.shape());
    stages_rows(case, shape);
    let (plan, x) = (integral.plan(shape)?, case.input(shape)?);
    case.writes::<u32, 2>(shape, ways!(integral, plan, |y| (x.view(), y)))
}
