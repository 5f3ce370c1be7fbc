//! The same filter bank as a plain loop, to check the pipeline.

use crate::{
    bank::{Bank, DIRECTIONS, Edge, SIDE, TAPS},
    picture::Plane,
};

/// Covers two sums of `TAPS` terms whose sizes add up to at most 2, in any order.
const TOLERANCE: f32 = 2.0 * TAPS as f32 * f32::EPSILON;

/// Whether `edge` is the best for the window whose corner is at `[x, y]`. Rounding may break a
/// near tie either way, so this asks only that its filter responds as much as any.
pub fn agrees(bank: &Bank, tile: &Plane, [x, y]: [u32; 2], edge: Edge) -> bool {
    let mut responses = [0.0; DIRECTIONS];
    for (tap, weights) in bank.weights.iter().enumerate() {
        let pixel = tile[(x + (tap % SIDE) as u32, y + (tap / SIDE) as u32)][0];
        for (response, weight) in responses.iter_mut().zip(weights) {
            *response += pixel * weight;
        }
    }
    let is_close = |response: &f32| (response - edge.strength).abs() <= TOLERANCE;
    let greatest = responses.into_iter().fold(f32::NEG_INFINITY, f32::max);
    is_close(&greatest) && responses.get(edge.direction as usize).is_some_and(is_close)
}
