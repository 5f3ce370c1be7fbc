//! The layers between a network's products, worked out independently of ukern so that they can
//! check it.

use std::f64::consts::{FRAC_2_SQRT_PI, SQRT_2};

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::geometry::{Geometry, Pair, WindowCase};

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
#[repr(u8)]
pub enum Op {
    Logistic,
    Tanh,
    Relu,
    BoundedRelu,
    SoftRelu,
    Abs,
    Square,
    Sqrt,
    Linear,
    LeakyRelu,
    HardSwish,
    Silu,
    Gelu,
    Exp,
    Log,
    Softmax,
    BatchNorm,
    LayerNorm,
    RmsNorm,
    LocalResponseNorm,
    Maxpool,
    Avgpool,
    L2pool,
}

/// A layer as the workloads file gives it.
#[derive(Deserialize)]
pub struct LayerCase {
    op: Op,
    #[serde(flatten)]
    window: Map<String, Value>,
}

impl LayerCase {
    pub fn resolve(self) -> Result<Layer> {
        let Self { op, mut window } = self;
        if !matches!(op, Op::Maxpool | Op::Avgpool | Op::L2pool) {
            for key in window.keys() {
                ensure!(key == "x" || key == "layout", "this op takes no `{key}`");
            }
            window.insert("kernel".into(), 1.into());
        }
        let geometry = WindowCase::from_fields(window)?.resolve(Pair::Both(1))?;
        let needs_rows = matches!(op, Op::LayerNorm | Op::RmsNorm);
        ensure!(
            !(needs_rows && geometry.nchw),
            "this op runs along C, which must be the last axis"
        );
        let (a, b) = (if op == Op::BoundedRelu { 6.0 } else { 0.1 }, 0.5);
        Ok(Layer { geometry, op, a, b, epsilon: 1e-5, size: 5, alpha: 0.1, beta: 0.75, kappa: 2.0 })
    }
}

/// Softmax and the normalizations run along C. An average does not count padding.
#[derive(Clone, Copy, Serialize)]
#[repr(C)]
pub struct Layer {
    /// Its window is one pixel, unless it pools.
    pub geometry: Geometry,
    pub op: Op,
    /// The parameters of `bounded_relu`, `linear` and `leaky_relu`.
    pub a: f32,
    pub b: f32,
    pub epsilon: f32,
    /// The parameters of `local_response_norm`, whose `alpha` is divided by `size`.
    pub size: usize,
    pub alpha: f32,
    pub beta: f32,
    pub kappa: f32,
}

impl Layer {
    /// y by the definition. `statistics` are each channel's gamma, beta, mean and variance.
    pub fn reference(&self, x: &[f32], statistics: [&[f32]; 4]) -> Vec<f32> {
        let g = self.geometry;
        let mut y = vec![0.0; g.output_shape().iter().product()];
        for (image, pixel, taps) in g.windows() {
            let x = |tap, channel| f64::from(x[g.offset(g.input_pixels(), image, tap, channel)]);
            let window = |channel| taps.iter().flatten().map(move |&tap| x(tap, channel));
            let channels = 0..g.channels;
            let results: Vec<_> = match self.op {
                Op::Maxpool => channels.map(|c| window(c).fold(f64::MIN, f64::max)).collect(),
                Op::Avgpool => channels.map(|c| mean(window(c))).collect(),
                Op::L2pool => channels.map(|c| mean(window(c).map(|x| x * x)).sqrt()).collect(),
                _ => self.of_pixel(&Vec::from_iter(channels.map(|c| x(pixel, c))), statistics),
            };
            for (channel, result) in results.into_iter().enumerate() {
                y[g.offset(g.output_pixels(), image, pixel, channel)] = result as f32;
            }
        }
        y
    }

    fn of_pixel(&self, x: &[f64], statistics: [&[f32]; 4]) -> Vec<f64> {
        let [a, b, epsilon, alpha, power, kappa] =
            [self.a, self.b, self.epsilon, self.alpha, self.beta, self.kappa].map(f64::from);
        let sum_of_squares = |x: &[f64]| x.iter().map(|x| x * x).sum::<f64>();
        let (average, mean_square) = (mean(x.iter().copied()), sum_of_squares(x) / x.len() as f64);
        let sum_of_exps: f64 = x.iter().map(|x| x.exp()).sum();
        let near =
            |c: usize| &x[c.saturating_sub(self.size / 2)..x.len().min(c + self.size / 2 + 1)];
        let of_channel = |(c, &x): (usize, &f64)| {
            let [gamma, beta, mean, variance] = statistics.map(|vector| f64::from(vector[c]));
            let normal =
                |mean: f64, variance: f64| gamma * (x - mean) / (variance + epsilon).sqrt();
            match self.op {
                Op::Logistic => 1.0 / (1.0 + (-x).exp()),
                Op::Tanh => x.tanh(),
                Op::Relu => x.max(0.0),
                Op::BoundedRelu => x.clamp(0.0, a),
                Op::SoftRelu => x.exp().ln_1p(),
                Op::Abs => x.abs(),
                Op::Square => x * x,
                Op::Sqrt => x.sqrt(),
                Op::Linear => a * x + b,
                Op::LeakyRelu => x.max(a * x),
                Op::HardSwish => x * (x + 3.0).clamp(0.0, 6.0) / 6.0,
                Op::Silu => x / (1.0 + (-x).exp()),
                Op::Gelu => x * (1.0 + erf(x / SQRT_2)) / 2.0,
                Op::Exp => x.exp(),
                Op::Log => x.ln(),
                Op::Softmax => x.exp() / sum_of_exps,
                Op::BatchNorm => normal(mean, variance) + beta,
                Op::LayerNorm => normal(average, mean_square - average * average) + beta,
                Op::RmsNorm => normal(0.0, mean_square),
                Op::LocalResponseNorm => {
                    x * (kappa + alpha / self.size as f64 * sum_of_squares(near(c))).powf(-power)
                }
                Op::Maxpool | Op::Avgpool | Op::L2pool => unreachable!("pooling reads a window"),
            }
        };
        x.iter().enumerate().map(of_channel).collect()
    }
}

fn mean(values: impl Iterator<Item = f64> + Clone) -> f64 {
    values.clone().sum::<f64>() / values.count() as f64
}

/// By the series whose terms all have one sign, which suffices for |x| up to 4.
fn erf(x: f64) -> f64 {
    let sum = (1..64).rev().fold(1.0, |sum, n| 1.0 + sum * 2.0 * x * x / f64::from(2 * n + 1));
    FRAC_2_SQRT_PI * x * (-x * x).exp() * sum
}
