//! The image operators.

use anyhow::Result;
use ukern::{Accumulate, Arithmetic, Bitwise, BitwiseNot, Border, Box3x3, DepthConvert, Integral};
use ukern::{Logic, Operation, Rounding, Scale, Threshold};

use super::Operator;
use crate::sweep::draw::Draw;
use crate::sweep::trial::{Job, Times, race};

pub const USUAL: [usize; 2] = [480, 640];

/// An operator of inputs of one size, with the value of its plain loop for each pixel.
macro_rules! pointwise {
    ($operator:expr, |$($x:ident: $X:ty),+| -> $Y:ty $value:block) => {
        |draw| {
            let shape = draw.sizes("size", $crate::sweep::operators::images::USUAL);
            let ($($x,)+ y) = ($(draw.tensor::<$X, 2>(shape),)+ draw.tensor::<$Y, 2>(shape));
            let operator = $operator.isa(draw.isa);
            let (plan, job) = (operator.plan(shape)?, Job::reading(draw.isa, 0 $(+ $x.bytes())+));
            race!(job.rounded(), operator, plan(($($x.view()),+)), y => y.rows(|at, y| {
                $(let $x = &$x.row(at)[..y.len()];)+
                for (i, y) in y.iter_mut().enumerate() {
                    $(let $x = $x[i];)+
                    *y = $value;
                }
            }))
        }
    };
}
pub(super) use pointwise;

#[rustfmt::skip]
pub const OPERATORS: &[Operator] = &[
    ("image_absdiff", pointwise!(Arithmetic::new(Operation::AbsDiff), |a: u8, b: u8| -> u8 { a.abs_diff(b) })),
    ("image_add_u8", pointwise!(Arithmetic::new(Operation::Add), |a: u8, b: u8| -> u8 { a.saturating_add(b) })),
    ("image_subtract_i16", pointwise!(Arithmetic::new(Operation::Subtract), |a: i16, b: u8| -> i16 {
        a.saturating_sub(b.into())
    })),
    ("image_multiply_u8", pointwise!(Arithmetic::new(Operation::Multiply).scale(Scale::Over255), |a: u8, b: u8| -> u8 {
        ((u16::from(a) * u16::from(b) + 127) / 255) as u8
    })),
    ("image_multiply_i16", pointwise!(Arithmetic::new(Operation::Multiply).scale(Scale::Shift(15)), |a: i16, b: i16| -> i16 {
        ((i32::from(a) * i32::from(b) + (1 << 14)) >> 15).min(32767) as i16
    })),
    ("image_multiply_any", pointwise!(Arithmetic::new(Operation::Multiply).scale(Scale::Any(0.003)), |a: u8, b: u8| -> u8 {
        (f64::from(a) * f64::from(b) * 0.003 + 0.5) as u8
    })),
    ("image_xor", pointwise!(Bitwise::new(Logic::Xor), |a: u8, b: u8| -> u8 { a ^ b })),
    ("image_not", pointwise!(BitwiseNot::new(), |x: u8| -> u8 { !x })),
    ("image_accumulate", pointwise!(Accumulate::squared(2), |sum: i16, x: u8| -> i16 {
        sum.saturating_add((u16::from(x).pow(2) >> 2) as i16)
    })),
    ("image_accumulate_weighted", pointwise!(Accumulate::weighted(0.25), |mean: u8, x: u8| -> u8 {
        ((3 * u16::from(mean) + u16::from(x)) / 4) as u8
    })),
    ("image_threshold", pointwise!(Threshold::binary(99), |x: u8| -> u8 { if x > 99 { 255 } else { 0 } })),
    ("image_widen", pointwise!(DepthConvert::new().shift(3), |x: u8| -> i32 { i32::from(x) << 3 })),
    ("image_narrow", pointwise!(DepthConvert::new().shift(7), |x: u16| -> u8 { (x >> 7).min(255) as u8 })),
    ("image_box3x3", box3x3),
    ("image_integral", integral),
];

fn box3x3(draw: &mut Draw) -> Result<Times> {
    let shape @ [height, width] = draw.sizes("size", USUAL);
    let [x, y] = [(); 2].map(|()| draw.tensor::<u8, 2>(shape));
    let blur = Box3x3::new(Border::Replicate).rounding(Rounding::TowardZero).isa(draw.isa);
    let (plan, near) =
        (blur.plan(shape)?, |at: usize, len: usize| [at.max(1) - 1, at, (at + 1).min(len - 1)]);
    race!(Job::reading(draw.isa, x.bytes()), blur, plan(x.view()), y => y.rows(|[row, _], y| {
        let rows = near(row, height).map(|row| x.row([row, 0]));
        for (column, y) in y.iter_mut().enumerate() {
            let sum = |row: &[u8]| near(column, width).iter().map(|&at| u16::from(row[at])).sum::<u16>();
            *y = (rows.into_iter().map(sum).sum::<u16>() / 9) as u8;
        }
    }))
}

fn integral(draw: &mut Draw) -> Result<Times> {
    let shape = draw.sizes("size", USUAL);
    let (x, y) = (draw.tensor::<u8, 2>(shape), draw.tensor::<u32, 2>(shape));
    let (integral, mut above) = (Integral::new().isa(draw.isa), vec![0_u32; shape[1]]);
    let plan = integral.plan(shape)?;
    race!(Job::reading(draw.isa, x.bytes()), integral, plan(x.view()), y => {
        above.fill(0);
        y.rows(|at, y| {
            let mut left = 0;
            for ((y, &x), above) in y.iter_mut().zip(x.row(at)).zip(&mut above) {
                left += u32::from(x);
                *above = above.wrapping_add(left);
                *y = *above;
            }
        });
    })
}
