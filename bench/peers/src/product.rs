//! Matrix products, worked out independently of ukern so that they can check it.

use anyhow::{Result, bail, ensure};
use serde::{Deserialize, Serialize};
use ukern::f16;
use ukern_bench::Buffer;

use crate::element::Element::{self, Bf16, F16, F32, F64, I7, I8, I32, U8};

/// A product as the workloads file gives it.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ProductCase {
    pub batch: Option<usize>,
    mnk: [usize; 3],
    /// Those of a and b.
    pub types: Option<[Element; 2]>,
    #[serde(default)]
    trans_a: bool,
    #[serde(default)]
    trans_b: bool,
}

impl ProductCase {
    pub fn resolve(&self) -> Result<Product> {
        let Self { mnk: [m, n, k], trans_a, trans_b, .. } = *self;
        let batch = self.batch.unwrap_or(1);
        ensure!(batch.min(m).min(n).min(k) > 0, "the product is empty");
        let [a, b] = self.types.unwrap_or([F32; 2]);
        let y = match [a, b] {
            [F64, F64] | [F16, F16] => a,
            [F32, F32 | F16 | Bf16] | [Bf16, Bf16] => F32,
            [U8 | I8, I8] => I32,
            _ => bail!("ukern does not multiply {a:?} by {b:?}"),
        };
        Ok(Product { batch, m, n, k, scale: 1.0, types: [a, b, y], trans_a, trans_b })
    }
}

/// y = scale·a·b, where a is [batch, m, k], b is [batch, k, n] and y is [batch, m, n]. Each matrix
/// is row-major unless transposed.
#[derive(Clone, Copy, Serialize)]
#[repr(C)]
pub struct Product {
    pub batch: usize,
    pub m: usize,
    pub n: usize,
    pub k: usize,
    /// 1, unless y is in bytes.
    scale: f32,
    /// Those of a, b and y.
    pub types: [Element; 3],
    trans_a: bool,
    trans_b: bool,
}

impl Product {
    /// The strides from row to row and from column to column.
    pub fn a_strides(&self) -> [usize; 2] {
        if self.trans_a { [1, self.m] } else { [self.k, 1] }
    }

    pub fn b_strides(&self) -> [usize; 2] {
        if self.trans_b { [1, self.k] } else { [self.n, 1] }
    }

    pub fn multiply_adds(&self) -> usize {
        self.batch * self.m * self.n * self.k
    }

    /// The nearest work for peers that lack these types, each with how it differs.
    pub fn stand_ins(&self) -> Vec<(&'static str, Self)> {
        let with = |types| Self { types, ..*self };
        match self.types {
            [F64, ..] | [F32, F32, _] => vec![],
            [a, _, I32] => {
                // A sum is near 74²·√k, so a byte then holds six standard deviations.
                let scale = 1.0 / (256.0 * (self.k as f32).sqrt());
                let halved = "has 7-bit weights, since it saturates on 8 with this CPU";
                let requantized = "runs i8 × i8 requantized to i8, having no i32 output";
                vec![(halved, with([a, I7, I32])), (requantized, Self { scale, ..with([I8; 3]) })]
            }
            _ => vec![("runs in f32", with([F32; 3]))],
        }
    }

    /// The classes of products that have targets of their own.
    pub fn classes(&self) -> Vec<&'static str> {
        let Self { m, n, k, types: [a, b, y], .. } = *self;
        let classes = [
            ("tiny: up to 32³", m * n * k <= 32_usize.pow(3)),
            ("every dimension ≥ 256", m.min(n).min(k) >= 256),
            ("from 1024³ up", m * n * k >= 1024_usize.pow(3)),
            ("bf16 and int8 with M ≥ 128", (a == Bf16 || y == I32) && m >= 128),
            ("f32 by f16 weights", [a, b] == [F32, F16]),
        ];
        classes.into_iter().filter_map(|(class, is_member)| is_member.then_some(class)).collect()
    }

    /// Freivalds' test, y·r = a·(b·r) for a random r, which spares a slow reference product.
    pub fn check(&self, a: &[u8], b: &[u8], y: &[u8]) -> Result<()> {
        let Self { m, n, k, types: [a_type, b_type, y_type], .. } = *self;
        // Far from 0, so that no column's error is hidden.
        let r: Vec<_> = Buffer::<f64>::random(n).iter().map(|r| (r + r.signum()) / 2.0).collect();
        for item in 0..self.batch {
            let apply = |element: Element, matrices, rows, strides: [usize; 2], vector: &[f64]| {
                let first = item * rows * vector.len();
                let at = |i, j| element.read(matrices, first + i * strides[0] + j * strides[1]);
                let dot = |i| vector.iter().enumerate().map(|(j, v)| at(i, j) * v).sum();
                (0..rows).map(dot).collect::<Vec<f64>>()
            };
            let br = apply(b_type, b, k, self.b_strides(), &r);
            let abr = apply(a_type, a, m, self.a_strides(), &br);
            for (row, (yr, abr)) in apply(y_type, y, m, [n, 1], &r).iter().zip(abr).enumerate() {
                let error = (yr - f64::from(self.scale) * abr).abs();
                ensure!(error <= self.tolerance(), "row {row} of y[{item}] is off by {error:e}");
            }
        }
        Ok(())
    }

    /// How far an element of y·r may be off.
    fn tolerance(&self) -> f64 {
        let (n, k) = (self.n as f64, self.k as f64);
        // A float sums k roundings of either sign, on partial sums near √k.
        let summing = |epsilon: f64| 2.0 * epsilon * k;
        let (of_element, greatest_product) = match self.types[2] {
            F64 => (summing(f64::EPSILON), 1.0),
            F16 => (summing(f32::EPSILON.into()) + f64::from(f16::EPSILON) * k.sqrt(), 1.0),
            I32 => (0.0, 255.0 * 128.0),
            I8 => (1.5, 1.0),
            _ => (summing(f32::EPSILON.into()), 1.0),
        };
        let of_this_test = 2.0 * f64::EPSILON * greatest_product * (n * k).sqrt() * (n + k).sqrt();
        of_element * n.sqrt() + of_this_test
    }
}
