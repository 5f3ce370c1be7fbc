//! The fixed-point operators, with 4 fraction bits in `i8` and 8 in `i16`.

use anyhow::Result;
use ukern::{
    Activation, BatchNorm, Conv, FilterLayout, Fixed, FixedFunction, FixedMath, FixedMultiply,
};
use ukern::{
    FromFixed, FullyConnected, Function, Gemm, Layout, LocalResponseKind, LocalResponseNorm,
};
use ukern::{Pool, Softmax, ToFixed};

use super::convolution::{Layer, byte_products};
use super::images::pointwise;
use super::{Operator, USUAL_IMAGE, pooling};
use crate::sweep::draw::{Draw, arranged, as_nhwc};
use crate::sweep::trial::{Job, Times, Way, race};

const BITS: u32 = 4;
const ONE: f32 = 16.0;

#[rustfmt::skip]
pub const OPERATORS: &[Operator] = &[
    ("fixed_from_f32", pointwise!(ToFixed::new(8), |x: f32| -> i16 { (x * 256.0).round() as i16 })),
    ("fixed_to_f32", pointwise!(FromFixed::new(BITS), |x: i8| -> f32 { real(x) })),
    ("fixed_multiply_i8", pointwise!(FixedMultiply::new(BITS), |a: i8, b: i8| -> i8 {
        ((i16::from(a) * i16::from(b) + 8) >> 4).clamp(-128, 127) as i8
    })),
    ("fixed_multiply_i16", pointwise!(FixedMultiply::new(8), |a: i16, b: i16| -> i16 {
        ((i32::from(a) * i32::from(b) + 128) >> 8).clamp(-32768, 32767) as i16
    })),
    ("fixed_math_i8", pointwise!(FixedMath::new(FixedFunction::Exp, BITS), |x: i8| -> i8 { raw(real(x).exp()) })),
    ("fixed_math_i16", pointwise!(FixedMath::new(FixedFunction::Reciprocal, 8), |x: i16| -> i16 {
        (65536.0 / f32::from(x)).round() as i16
    })),
    ("fixed_activation", activation),
    ("fixed_batch_norm", batch_norm),
    ("fixed_pool", pool),
    ("fixed_softmax", softmax),
    ("fixed_local_response_norm", local_response),
    ("fixed_gemm", gemm),
    ("fixed_fully_connected", fully_connected),
    ("fixed_conv", conv),
];

fn real(raw: i8) -> f32 {
    f32::from(raw) / ONE
}

fn raw(real: f32) -> i8 {
    (real * ONE).round() as i8
}

/// Races a layer that keeps its images' shape.
macro_rules! same_shape {
    ($draw:ident, $layout:expr, $shape:expr, $layer:expr, |$x:ident, $y:ident| $plain:expr) => {{
        let [$x, $y] = [(); 2].map(|()| $draw.image::<i8>($layout, $shape));
        let layer = Fixed::new($layer.isa($draw.isa), BITS);
        let plan = layer.plan($x.shape)?;
        race!(Job::reading($draw.isa, $x.bytes()).rounded(), layer, plan($x.view()), $y => $plain)
    }};
}

fn activation(draw: &mut Draw) -> Result<Times> {
    let (layout, shape) = draw.images(USUAL_IMAGE);
    let table: [i8; 256] = std::array::from_fn(|byte| raw(real(byte as i8).tanh()));
    same_shape!(draw, layout, shape, Activation::new(Function::TANH), |x, y| {
        y.map(&x, |x| table[usize::from(x as u8)])
    })
}

fn batch_norm(draw: &mut Draw) -> Result<Times> {
    let (layout, shape @ [.., channels]) = draw.images(USUAL_IMAGE);
    let [mean, variance, scale] = [0.25, 4.0, 0.5].map(|value| vec![value; channels]);
    same_shape!(draw, layout, shape, BatchNorm::new(layout, &mean, &variance), |x, y| y.fill(
        |at| {
            let [.., c] = as_nhwc(layout, at);
            raw((real(x[at]) - mean[c]) * scale[c])
        }
    ))
}

fn softmax(draw: &mut Draw) -> Result<Times> {
    let [height, width, channels] = draw.sizes("hwc", USUAL_IMAGE);
    same_shape!(draw, Layout::Nhwc, [1, height, width, channels], Softmax::new(3), |x, y| {
        y.rows(|at, y| {
            let total: f32 = x.row(at).iter().map(|&x| real(x).exp()).sum();
            y.iter_mut().zip(x.row(at)).for_each(|(y, &x)| *y = raw(real(x).exp() / total));
        })
    })
}

fn local_response(draw: &mut Draw) -> Result<Times> {
    let (layout, shape @ [.., channels]) = draw.images([27, 27, 64]);
    let norm = LocalResponseNorm::new(LocalResponseKind::CrossMap, layout, 5);
    same_shape!(draw, layout, shape, norm.alpha(0.1).beta(0.75).kappa(1.0).scaled(false), |x, y| {
        y.fill(|at| {
            let [n, h, w, c] = as_nhwc(layout, at);
            let near = c.saturating_sub(2)..channels.min(c + 3);
            let sum: f32 = near.map(|c| real(x[arranged(layout, [n, h, w, c])]).powi(2)).sum();
            raw(real(x[at]) * (1.0 + 0.1 * sum).powf(-0.75))
        })
    })
}

fn pool(draw: &mut Draw) -> Result<Times> {
    let ((layout, shape), taps) = (draw.images(USUAL_IMAGE), draw.taps(pooling::WINDOWS));
    let (kind, x) = (draw.pick("kind", pooling::KINDS), draw.image::<i8>(layout, shape));
    let pool =
        Fixed::new(Pool::new(kind, layout, taps.window()).count_pad(false).isa(draw.isa), BITS);
    let plan = pool.plan(x.shape)?;
    let y = draw.tensor(plan.output_shape());
    race!(Job::reading(draw.isa, x.bytes()).rounded(), pool, plan(x.view()), y => {
        pooling::plain((kind, layout, Some(taps)), &x, y)
    })
}

fn dot(a: &[i8], b: &[i8]) -> i8 {
    let sum: i32 = a.iter().zip(b).map(|(&a, &b)| i32::from(a) * i32::from(b)).sum();
    (sum as f32 / ONE).round() as i8
}

fn gemm(draw: &mut Draw) -> Result<Times> {
    let [m, n, k] = draw.sizes("mnk", [128; 3]);
    let [a, b, y] = [[m, k], [n, k], [m, n]].map(|shape| draw.tensor::<i8, 2>(shape));
    let gemm = Fixed::new(Gemm::new().isa(draw.isa), BITS);
    let job =
        Job::reading(draw.isa, a.bytes() + b.bytes()).multiplying(byte_products(draw)?, m * n * k);
    let plan = gemm.plan([m, n, k])?;
    race!(job.rounded(), gemm, plan((a.view(), b.view().transposed())), y => {
        y.fill(|[i, j]| dot(a.row([i, 0]), b.row([j, 0])))
    })
}

fn fully_connected(draw: &mut Draw) -> Result<Times> {
    let [m, n, k] = draw.sizes("mnk", [4, 512, 512]);
    let [x, w, y] = [[m, k], [n, k], [m, n]].map(|shape| draw.tensor::<i8, 2>(shape));
    let layer = Fixed::new(FullyConnected::new().isa(draw.isa), BITS);
    let (plan, packed) = (layer.plan([m, k], n)?, layer.pack(w.view())?);
    let job =
        Job::reading(draw.isa, x.bytes() + w.bytes()).multiplying(byte_products(draw)?, m * n * k);
    race!(job.rounded(), layer, plan(x.view(), &packed, None), y => {
        y.fill(|[i, j]| dot(x.row([i, 0]), w.row([j, 0])))
    })
}

fn conv(draw: &mut Draw) -> Result<Times> {
    let layer = Layer::<i8>::dense(draw);
    let conv = Fixed::new(Conv::new(layer.layout, layer.taps.window()).isa(draw.isa), BITS);
    let filters = conv.pack(FilterLayout::Ohwi, layer.w.view())?;
    let plan = conv.plan(layer.x.shape, &filters, None)?;
    let y = draw.tensor(plan.output_shape());
    layer.job(draw, byte_products(draw)?, y.len()).rounded().race(y, &mut |way, y| match way {
        Way::Planned(scratch) => plan.run(layer.x.view(), y.view_mut(), scratch),
        Way::OneShot => conv.run(layer.x.view(), &filters, None, y.view_mut()),
        Way::Plain => {
            layer.convolve(y, |sum| sum / ONE);
            Ok(())
        }
    })
}
