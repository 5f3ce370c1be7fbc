//! A case of the image suite, and its exact results.

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};

use crate::element::Element::{self, F32, I16, U8, U16, U32};

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Op {
    Absdiff,
    Add,
    Subtract,
    Multiply,
    And,
    Or,
    Xor,
    Not,
    Accumulate,
    AccumulateSquared,
    AccumulateWeighted,
    Threshold,
    DepthConvert,
    Box3x3,
    Integral,
}

/// Results round to the nearest, and borders replicate.
#[derive(Clone, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Case {
    pub op: Op,
    pub size: [usize; 2],
    /// Of the inputs and then the output, for arithmetic and `depth_convert`.
    #[serde(default)]
    pub types: Vec<Element>,
    /// The width of the images whose middle columns the operands are.
    #[serde(default)]
    pub pitch: usize,
    /// What a product is divided by: exactly if it is 255 or a power of two.
    #[serde(default = "one")]
    pub divisor: f64,
    #[serde(default)]
    pub shift: u32,
    #[serde(default)]
    pub wrap: bool,
    /// Whether ukern plans in each call.
    #[serde(default)]
    pub one_shot: bool,
    #[serde(skip_deserializing, default = "threshold")]
    pub threshold: u8,
    #[serde(skip_deserializing, default = "alpha")]
    pub alpha: f32,
}

fn one() -> f64 {
    1.0
}

fn threshold() -> u8 {
    100
}

fn alpha() -> f32 {
    0.1
}

impl Case {
    pub fn resolve(mut self) -> Result<Self> {
        use Op::*;
        let usual: &[Element] = match self.op {
            Absdiff | Add | Subtract | Multiply | And | Or | Xor => &[U8, U8, U8],
            Accumulate | AccumulateSquared | DepthConvert => &[U8, I16],
            Not | AccumulateWeighted | Threshold | Box3x3 => &[U8, U8],
            Integral => &[U8, U32],
        };
        let has_choice = matches!(self.op, Absdiff | Add | Subtract | Multiply | DepthConvert);
        if self.types.is_empty() {
            self.types = usual.to_vec();
        }
        ensure!(
            self.types == usual || (has_choice && self.types.len() == usual.len()),
            "expected types such as {usual:?}"
        );
        ensure!(!self.size.contains(&0), "expected a size with no 0");
        self.pitch = self.pitch.max(self.size[1]);
        Ok(self)
    }

    pub fn inputs(&self) -> &[Element] {
        &self.types[..self.types.len() - 1]
    }

    pub fn output(&self) -> Element {
        self.types[self.types.len() - 1]
    }

    /// The first column of the crop.
    pub fn left(&self) -> usize {
        (self.pitch - self.size[1]) / 2
    }

    /// The result for the pixels `a` and `b`, before it is rounded or narrowed.
    pub fn pointwise(&self, a: f64, b: f64) -> f64 {
        let (acc, factor) =
            (if self.output() == U8 { 255.0 } else { -1.0 }, f64::from(1 << self.shift));
        match self.op {
            Op::Absdiff => (a - b).abs(),
            Op::Add => a + b,
            Op::Subtract => a - b,
            Op::Multiply => a * b / self.divisor,
            Op::And => (a as u8 & b as u8).into(),
            Op::Or => (a as u8 | b as u8).into(),
            Op::Xor => (a as u8 ^ b as u8).into(),
            Op::Not => 255.0 - a,
            Op::Accumulate => acc + a,
            Op::AccumulateSquared => acc + (a * a / factor).floor(),
            Op::AccumulateWeighted => acc + f64::from(self.alpha) * (a - acc),
            Op::Threshold => 255.0 * f64::from(a > self.threshold.into()),
            Op::DepthConvert if self.output() == U8 => (a / factor).floor(),
            Op::DepthConvert => a * factor,
            Op::Box3x3 | Op::Integral => unreachable!("these are not pointwise"),
        }
    }

    pub fn narrow(&self, value: f64) -> f64 {
        let (least, count) = match self.output() {
            U8 => (0.0, 256.0),
            U16 => (0.0, 65536.0),
            I16 => (-32768.0, 65536.0),
            _ => return value,
        };
        match self.wrap && self.op != Op::Absdiff {
            true => (value.round_ties_even() - least).rem_euclid(count) + least,
            false => value.clamp(least, least + count - 1.0),
        }
    }

    /// Half a step for rounding, and a little for a peer that works in `f32`.
    pub fn tolerance(&self) -> f64 {
        if self.output() == F32 { 1e-6 } else { 0.51 }
    }
}
