//! Softmax and the norms, by their definitions.

use ukern::micro::normalize::Function;

pub const FUNCTIONS: [Function; 3] = [Function::Softmax, Function::Layer, Function::Rms];
pub const EPSILON: f32 = 1e-5;

pub fn normalized(function: Function, line: &[f32], gamma: &[f32], beta: &[f32]) -> Vec<f64> {
    normalize_with_epsilon(function, line, gamma, beta, EPSILON)
}

pub fn normalize_with_epsilon(
    function: Function,
    line: &[f32],
    gamma: &[f32],
    beta: &[f32],
    epsilon: f32,
) -> Vec<f64> {
    let x = || line.iter().map(|&x| f64::from(x));
    if function == Function::Softmax {
        let peak = x().fold(f64::NEG_INFINITY, f64::max);
        let sum: f64 = x().map(|x| (x - peak).exp()).sum();
        return x().map(|x| (x - peak).exp() / sum).collect();
    }
    let (is_centred, length) = (function == Function::Layer, line.len() as f64);
    let mean = if is_centred { x().sum::<f64>() / length } else { 0.0 };
    let variance = x().map(|x| (x - mean).powi(2)).sum::<f64>() / length;
    let spread = (variance + f64::from(epsilon)).sqrt();
    let shift = |i: usize| if is_centred { f64::from(beta[i]) } else { 0.0 };
    x().enumerate().map(|(i, x)| f64::from(gamma[i]) * (x - mean) / spread + shift(i)).collect()
}
