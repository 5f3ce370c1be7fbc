//! Convolutions, worked out independently of ukern so that they can check it.

use anyhow::{Result, bail, ensure};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::element::Element::{self, F32, I7, I8, I32, U8};
use crate::geometry::{Geometry, Pair, WindowCase};

/// A convolution as the workloads file gives it.
#[derive(Deserialize)]
pub struct ConvolutionCase {
    out: usize,
    groups: Option<usize>,
    /// Those of x and the filters.
    types: Option<[Element; 2]>,
    #[serde(flatten)]
    pub window: Map<String, Value>,
}

impl ConvolutionCase {
    pub fn resolve(self) -> Result<Convolution> {
        let geometry = WindowCase::from_fields(self.window)?.resolve(Pair::Both(1))?;
        let (outputs, groups) = (self.out, self.groups.unwrap_or(1));
        ensure!(outputs.min(groups) > 0, "out and groups start at 1");
        ensure!(
            geometry.channels.is_multiple_of(groups) && outputs.is_multiple_of(groups),
            "groups must divide the channels of x, and out"
        );
        match self.types.unwrap_or([F32; 2]) {
            types @ ([F32, F32] | [U8 | I8, I8]) => {
                Ok(Convolution { geometry, outputs, groups, types })
            }
            [x, w] => bail!("ukern does not convolve {x:?} with {w:?}"),
        }
    }
}

/// y = scale·(bias + x ∗ w), for OHWI filters w. y has the type and layout of x. Each output channel
/// has its own scale, which is 1 in f32, and no type has a zero point.
#[derive(Clone, Copy, Serialize)]
#[repr(C)]
pub struct Convolution {
    pub geometry: Geometry,
    pub outputs: usize,
    pub groups: usize,
    /// Those of x and w.
    pub types: [Element; 2],
}

impl Convolution {
    pub fn is_quantized(&self) -> bool {
        self.types[0] != F32
    }

    pub fn bias_type(&self) -> Element {
        if self.is_quantized() { I32 } else { F32 }
    }

    pub fn filter_shape(&self) -> [usize; 4] {
        let g = self.geometry;
        [self.outputs, g.height.kernel, g.width.kernel, g.channels / self.groups]
    }

    /// The products in one output.
    pub fn depth(&self) -> usize {
        self.filter_shape()[1..].iter().product()
    }

    /// The windows, over as many channels as y has.
    pub fn output_geometry(&self) -> Geometry {
        Geometry { channels: self.outputs, ..self.geometry }
    }

    pub fn output_len(&self) -> usize {
        self.output_geometry().output_shape().iter().product()
    }

    pub fn multiply_adds(&self) -> usize {
        self.output_len() * self.depth()
    }

    /// The nearest work for peers that lack these types, each with how it differs.
    pub fn stand_ins(&self) -> Vec<(&'static str, Self)> {
        let with = |types| Self { types, ..*self };
        let halved =
            |x| ("has 7-bit weights, since it saturates on 8 with this CPU", with([x, I7]));
        match self.types[0] {
            U8 => vec![halved(U8), ("runs in i8, having no u8 × i8", with([I8, I8]))],
            I8 => vec![halved(I8)],
            _ => vec![],
        }
    }

    /// y by the definition, before it is rounded to bytes.
    pub fn reference(&self, x: &[f32], w: &[f32], bias: &[f32], scales: &[f32]) -> Vec<f32> {
        let (g, depth) = (self.geometry, self.depth());
        let (inputs, outputs) = (g.channels / self.groups, self.outputs / self.groups);
        let of_y = self.output_geometry();
        let (mut y, mut patch) = (vec![0.0; self.output_len()], Vec::new());
        for (image, pixel, taps) in g.windows() {
            for group in 0..self.groups {
                patch.clear();
                for tap in &taps {
                    patch.extend((group * inputs..(group + 1) * inputs).map(|channel| {
                        tap.map_or(0.0, |tap| x[g.offset(g.input_pixels(), image, tap, channel)])
                    }));
                }
                for o in group * outputs..(group + 1) * outputs {
                    let sum = bias[o] + dot(&patch, &w[o * depth..][..depth]);
                    y[of_y.offset(g.output_pixels(), image, pixel, o)] = scales[o] * sum;
                }
            }
        }
        y
    }
}

/// In many partial sums, which is both quick and accurate.
fn dot(a: &[f32], b: &[f32]) -> f32 {
    const WAYS: usize = 32;
    let ((a_blocks, a_rest), (b_blocks, b_rest)) = (a.as_chunks::<WAYS>(), b.as_chunks::<WAYS>());
    let mut sums = [0.0; WAYS];
    for (a, b) in a_blocks.iter().zip(b_blocks) {
        (0..WAYS).for_each(|way| sums[way] += a[way] * b[way]);
    }
    a_rest.iter().zip(b_rest).map(|(a, b)| a * b).chain(sums).sum()
}
