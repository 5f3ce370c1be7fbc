//! The filters: derivatives of a Gaussian, in directions all round the circle.

use std::{array, f32::consts::TAU};

pub const DIRECTIONS: usize = 32;
pub const RADIUS: u32 = 4;
pub const SIDE: usize = 2 * RADIUS as usize + 1;
pub const TAPS: usize = SIDE * SIDE;

/// The blur across an edge and along it, in pixels. A long filter prefers lines to noise.
const SIGMA: [f32; 2] = [0.9, 1.8];

/// The filter that responds most at a pixel.
#[derive(Clone, Copy, Debug)]
pub struct Edge {
    /// The way from dark to light, in [`DIRECTIONS`] steps clockwise from the right.
    pub direction: u32,
    /// About 1 for a sharp step from black to white.
    pub strength: f32,
}

pub struct Bank {
    /// A row for each tap, and a column for each filter: GEMM's `b`.
    pub weights: [[f32; DIRECTIONS]; TAPS],
}

impl Bank {
    pub fn new() -> Self {
        let filters: [_; DIRECTIONS] =
            array::from_fn(|i| filter(TAU * i as f32 / DIRECTIONS as f32));
        Self { weights: array::from_fn(|tap| filters.map(|filter| filter[tap])) }
    }
}

fn filter(angle: f32) -> [f32; TAPS] {
    let (sin, cos) = angle.sin_cos();
    let weights: [f32; TAPS] = array::from_fn(|tap| {
        let [x, y] = [tap % SIDE, tap / SIDE].map(|i| i as f32 - RADIUS as f32);
        let (across, along) = ((x * cos + y * sin) / SIGMA[0], (y * cos - x * sin) / SIGMA[1]);
        across * (-0.5 * (across * across + along * along)).exp()
    });
    let light_side: f32 = weights.iter().filter(|&&weight| weight > 0.0).sum();
    weights.map(|weight| weight / light_side)
}
