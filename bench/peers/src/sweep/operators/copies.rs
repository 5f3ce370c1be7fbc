//! Operators that only move or convert elements.

use anyhow::Result;
use ukern::micro::{Family, convert::Args};
use ukern::{Convert, Im2col, InsertZeros, Layout, Transpose, bf16, f16};

use super::{Operator, USUAL_IMAGE};
use crate::sweep::draw::{Draw, arranged, as_nhwc};
use crate::sweep::tensor::Number;
use crate::sweep::trial::{Job, Times, race};

pub const OPERATORS: &[Operator] = &[
    ("im2col_x32", im2col::<f32>),
    ("im2col_x16", im2col::<u16>),
    ("im2col_x8", im2col::<u8>),
    ("transpose_x32", transpose::<f32>),
    ("transpose_x16", transpose::<u16>),
    ("transpose_x8", transpose::<u8>),
    ("insert_zeros_x32", insert_zeros::<f32>),
    ("insert_zeros_x16", insert_zeros::<u16>),
    ("insert_zeros_x8", insert_zeros::<u8>),
    ("convert_f32_f16", convert::<f32, f16>),
    ("convert_f16_f32", convert::<f16, f32>),
    ("convert_f32_bf16", convert::<f32, bf16>),
    ("convert_bf16_f32", convert::<bf16, f32>),
];

fn im2col<T: Number>(draw: &mut Draw) -> Result<Times> {
    let (layout, shape @ [_, height, width, channels]) = draw.images([28, 28, 16]);
    let taps =
        draw.taps(&[[3, 1, 1], [3, 2, 1], [3, 1, 2], [5, 1, 1], [7, 2, 1], [4, 4, 1], [1, 1, 1]]);
    let (x, plane, kernel) =
        (draw.image::<T>(layout, shape), taps.on([height, width]), taps.kernel);
    let im2col = Im2col::<T>::new(layout, taps.window()).isa(draw.isa);
    let plan = im2col.plan(x.shape)?;
    let (y, [rows, columns]) = (draw.tensor(plan.output_shape()), plan.windows());
    let tap = |[n, row, column, c]: [usize; 4], [u, v]: [usize; 2]| {
        let at = plane.position(0, row, u).zip(plane.position(1, column, v));
        at.map_or(T::zeroed(), |(h, w)| x[arranged(layout, [n, h, w, c])])
    };
    let read = x.bytes().min(y.bytes());
    race!(Job::reading(draw.isa, read), im2col, plan(x.view()), y => y.rows(|[n, line, _], y| {
        if layout == Layout::Nhwc {
            let (row, column) = (line / columns, line % columns);
            for (u, y) in y.chunks_exact_mut(kernel * channels).enumerate() {
                for (v, y) in y.chunks_exact_mut(channels).enumerate() {
                    (0..channels).for_each(|c| y[c] = tap([n, row, column, c], [u, v]));
                }
            }
        } else {
            let (c, at) = (line / kernel.pow(2), [line / kernel % kernel, line % kernel]);
            for (row, y) in (0..rows).zip(y.chunks_exact_mut(columns)) {
                (0..columns).for_each(|column| y[column] = tap([n, row, column, c], at));
            }
        }
    }))
}

fn transpose<T: Number>(draw: &mut Draw) -> Result<Times> {
    let (from, shape) = draw.images(USUAL_IMAGE);
    let to = if from == Layout::Nhwc { Layout::Nchw } else { Layout::Nhwc };
    let [x, y] = [from, to].map(|layout| draw.image::<T>(layout, shape));
    let transpose = Transpose::<T>::new(from, to).isa(draw.isa);
    let plan = transpose.plan(x.shape)?;
    race!(Job::reading(draw.isa, x.bytes()), transpose, plan(x.view()), y => {
        y.fill(|at| x[arranged(from, as_nhwc(to, at))])
    })
}

fn insert_zeros<T: Number>(draw: &mut Draw) -> Result<Times> {
    let shape = draw.sizes("size", [128, 128]);
    let factor @ [down, across] = draw.pick("factor", &[[2, 2], [1, 2], [2, 1], [3, 3], [4, 4]]);
    let (x, spread) = (draw.tensor::<T, 2>(shape), InsertZeros::<T>::new(factor).isa(draw.isa));
    let plan = spread.plan(shape)?;
    let y = draw.tensor(plan.output_shape());
    race!(Job::reading(draw.isa, x.bytes()), spread, plan(x.view()), y => y.rows(|[row, _], y| {
        y.fill(T::zeroed());
        if row % down == 0 {
            y.iter_mut().step_by(across).zip(x.row([row / down, 0])).for_each(|(y, &x)| *y = x);
        }
    }))
}

fn convert<X: Number, Y: Number>(draw: &mut Draw) -> Result<Times>
where
    Args<X, Y>: Family,
{
    let shape = draw.sizes("size", [256, 256]);
    let (x, y) = (draw.tensor::<X, 2>(shape), draw.tensor::<Y, 2>(shape));
    let convert = Convert::<X, Y>::new().isa(draw.isa);
    let plan = convert.plan(shape)?;
    race!(Job::reading(draw.isa, x.bytes()), convert, plan(x.view()), y => y.map(&x, |x| Y::nearest(x.real())))
}
