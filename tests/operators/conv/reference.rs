//! The plain sums, and how far from them an `f32` result may be.

use super::layer::Layer;
use crate::{
    geometry::{arrange, to_nhwc},
    tensor::positions,
};
use std::iter::zip;
use ukern::{ConvAlgorithm, Layout};

type Elements<'a> = &'a dyn Fn([usize; 4]) -> f64;

#[derive(Clone, Copy)]
pub struct Sum {
    pub value: f64,
    /// Σ|w·x|
    pub abs_sum: f64,
    /// The largest `|x|` in the window times `Σ|w|`, or the same with the channels weighted if that is
    /// less, and the magnitude of each other term.
    size: f64,
    products: usize,
}

impl Sum {
    pub fn plus(self, term: f32) -> Self {
        let term = f64::from(term);
        Self { value: self.value + term, size: self.size + term.abs(), ..self }
    }

    /// What `Conv` promises. NaN and the infinities are exact, unless a partial sum may overflow.
    pub fn tolerance(&self, algorithm: ConvAlgorithm) -> f64 {
        let factor = if algorithm == ConvAlgorithm::Winograd { 16.0 } else { 1.0 };
        match self.value.is_finite() {
            true => factor * self.products.max(64) as f64 * 0.5_f64.powi(24) * self.size,
            false => 0.0,
        }
    }

    pub fn may_overflow(&self) -> bool {
        self.value.is_finite() && self.size > f64::from(f32::MAX) * 0.999
    }
}

pub fn is_within(got: f32, want: f64, tolerance: f64) -> bool {
    let got = f64::from(got);
    got == want || (got.is_nan() && want.is_nan()) || (got - want).abs() <= tolerance
}

/// The sum at each output. All positions are in the layer's layouts.
pub fn sums(layer: Layer, x: Elements, w: Elements) -> impl Fn([usize; 4]) -> Sum + use<> {
    let Layer { layout, images: [_, height, width], groups, inputs, outputs, .. } = layer;
    let x = channels_last(layout, layer.x_shape(), x);
    let w = channels_last(layer.w_layout(), layer.w_shape(), w);
    let ([down, across], products) = (layer.axes().unwrap(), layer.taps() * inputs);
    let filter = |number: usize| &w[number * products..][..products];
    let magnitudes: Vec<f64> =
        (0..layer.filters()).map(|number| filter(number).iter().map(|w| w.abs()).sum()).collect();

    // The largest `|w|` of each input channel, and each filter's `Σ|w|` over those.
    let mut channel_weights = vec![0.0; groups * inputs];
    for (index, w) in w.iter().enumerate() {
        let weight = &mut channel_weights[index / products / outputs * inputs + index % inputs];
        *weight = w.abs().max(*weight);
    }
    let get_weights = |group: usize| channel_weights[group * inputs..][..inputs].iter().cycle();
    let sum_weighted = |number: usize| {
        let terms = zip(filter(number), get_weights(number / outputs)).filter(|(_, s)| **s > 0.0);
        terms.map(|(w, s)| w.abs() / s).sum()
    };
    let weighted_magnitudes: Vec<f64> = (0..layer.filters()).map(sum_weighted).collect();

    let (mut sums, [batch, rows, columns, filters]) = (vec![], to_nhwc(layout, layer.y_shape()));
    for [image, row, column, group] in positions([batch, rows, columns, groups]) {
        let mut window = Vec::with_capacity(products);
        for [u, v] in positions(layer.geometry.kernel) {
            match down.position(row, u).zip(across.position(column, v)) {
                Some((i, j)) => {
                    let pixel = (image * height + i) * width + j;
                    window.extend_from_slice(&x[(pixel * groups + group) * inputs..][..inputs]);
                }
                None => window.resize(window.len() + inputs, 0.0),
            }
        }
        let peak = window.iter().fold(0.0, |peak, x| x.abs().max(peak));
        let weighted_peak =
            zip(&window, get_weights(group)).fold(0.0, |peak, (x, s)| (x * s).abs().max(peak));
        sums.extend((group * outputs..(group + 1) * outputs).map(|number| Sum {
            value: zip(&window, filter(number)).fold(0.0, |sum, (x, w)| sum + x * w),
            abs_sum: zip(&window, filter(number)).fold(0.0, |sum, (x, w)| sum + (x * w).abs()),
            size: f64::min(peak * magnitudes[number], weighted_peak * weighted_magnitudes[number]),
            products,
        }));
    }
    move |position| {
        let [image, row, column, filter] = to_nhwc(layout, position);
        sums[((image * rows + row) * columns + column) * filters + filter]
    }
}

fn channels_last(layout: Layout, shape: [usize; 4], elements: Elements) -> Vec<f64> {
    positions(to_nhwc(layout, shape)).map(|position| elements(arrange(layout, position))).collect()
}
