//! A fused activation gives the bits of a separate pass.

use crate::{
    errors::assert_refused,
    support::{self, assert_same, isas},
};
use rand::RngExt;
use ukern::{Activation, ErrorKind, Function, Gemm, InPlace, Isa, View, ViewMut};

const FUNCTIONS: [Function; 17] = [
    Function::Logistic,
    Function::Tanh { a: 1.5, b: 0.5 },
    Function::Relu,
    Function::BoundedRelu { a: 0.75 },
    Function::BoundedRelu { a: -0.25 },
    Function::SoftRelu,
    Function::Abs,
    Function::Square,
    Function::Sqrt,
    Function::Linear { a: 3.0, b: 0.25 },
    Function::Linear { a: 0.0, b: 0.25 },
    Function::LeakyRelu { a: 0.1 },
    Function::HardSwish,
    Function::Silu,
    Function::Gelu,
    Function::Exp,
    Function::Log,
];
const CLAMP: [f32; 2] = [-0.125, 1.25];

fn draw_values(len: usize) -> Vec<f32> {
    let mut rng = support::rng(support::seed() + len as u64);
    (0..len).map(|_| rng.random_range(-1.0..1.0)).collect()
}

/// `run` takes the function to fuse and whether to clamp.
fn compare_with_separate_pass(isa: Isa, run: impl Fn(Option<Function>, bool) -> Vec<f32>) {
    let plain = run(None, false);
    for function in FUNCTIONS {
        let mut expected = plain.clone();
        let view = ViewMut::new(&mut expected, [plain.len()]).unwrap();
        Activation::new(function).isa(isa).run(InPlace, view).unwrap();
        assert_same("y", &run(Some(function), false), &expected, &(isa, function));
        expected.iter_mut().for_each(|value| *value = value.clamp(CLAMP[0], CLAMP[1]));
        assert_same("clamped y", &run(Some(function), true), &expected, &(isa, function));
    }
}

#[test]
fn gemm_fuses_every_function() {
    let [m, n, k] = [45, 101, 7];
    let (a, b) = (draw_values(m * k), draw_values(k * n));
    for isa in isas() {
        compare_with_separate_pass(isa, |function, has_clamp| {
            let gemm = function.into_iter().fold(Gemm::<f32>::new().isa(isa), Gemm::activation);
            let gemm = if has_clamp { gemm.clamp(CLAMP[0], CLAMP[1]) } else { gemm };
            let operands = (View::new(&a, [m, k]).unwrap(), View::new(&b, [k, n]).unwrap());
            let mut y = vec![0.0; m * n];
            gemm.run(operands, ViewMut::new(&mut y, [m, n]).unwrap()).unwrap();
            y
        });
    }
}

#[test]
#[cfg(feature = "conv")]
fn every_convolution_algorithm_fuses_every_function() {
    use ukern::{Conv, ConvAlgorithm, FilterLayout, Layout, Padding, Window};

    let (shape, algorithms) = ([1, 6, 23, 12], ConvAlgorithm::ALL.iter());
    let x = draw_values(shape.iter().product());
    for (isa, &algorithm) in
        isas().into_iter().flat_map(|isa| std::iter::repeat(isa).zip(algorithms.clone()))
    {
        let taps = if algorithm == ConvAlgorithm::Gemm { 1 } else { 3 };
        let groups = if algorithm == ConvAlgorithm::Depthwise { 12 } else { 1 };
        let window = Window::new([taps; 2]).padding(Padding::Same);
        let conv = Conv::new(Layout::Nhwc, window).groups(groups).algorithm(algorithm).isa(isa);
        let w_shape = [12, taps, taps, 12 / groups];
        let w = draw_values(w_shape.iter().product());
        let filters = conv.pack(FilterLayout::Ohwi, View::new(&w, w_shape).unwrap()).unwrap();
        compare_with_separate_pass(isa, |function, has_clamp| {
            let conv = function.into_iter().fold(conv, Conv::activation);
            let conv = if has_clamp { conv.clamp(CLAMP[0], CLAMP[1]) } else { conv };
            let mut y = vec![0.0; x.len()];
            conv.run(View::new(&x, shape).unwrap(), &filters, ViewMut::new(&mut y, shape).unwrap())
                .unwrap();
            y
        });
    }
}

#[test]
#[cfg(all(feature = "layers", feature = "half"))]
fn fully_connected_fuses_every_function_with_16_bit_weights() {
    use ukern::{FullyConnected, bf16};

    let (x, w) = (draw_values(3 * 20), draw_values(17 * 20));
    let w: Vec<_> = w.into_iter().map(bf16::from_f32).collect();
    for isa in isas() {
        let layer = FullyConnected::new().isa(isa).weight_type::<bf16>();
        let packed = layer.pack(View::new(&w, [17, 20]).unwrap()).unwrap().clone();
        let run = |function: Option<Function>, has_clamp| {
            let layer = function.into_iter().fold(layer, FullyConnected::activation);
            let layer = if has_clamp { layer.clamp(CLAMP[0], CLAMP[1]) } else { layer };
            let (x, mut y) = (View::new(&x, [3, 20]).unwrap(), vec![0.0; 3 * 17]);
            layer.run(x, &packed, None, ViewMut::new(&mut y, [3, 17]).unwrap()).unwrap();
            y
        };
        for (index, actual) in run(None, false).into_iter().enumerate() {
            let expected: f32 =
                (0..20).map(|k| x[index / 17 * 20 + k] * f32::from(w[index % 17 * 20 + k])).sum();
            assert!(
                (actual - expected).abs() < 1e-5,
                "y[{index}] is {actual}, expected {expected}"
            );
        }
        compare_with_separate_pass(isa, run);
    }
}

#[test]
fn an_activation_that_cannot_be_fused_is_an_error() {
    let invalid = Gemm::<f32>::new().activation(Function::LeakyRelu { a: f32::NAN });
    assert_refused(invalid.plan([1; 3]), ErrorKind::Invalid, "a");
    #[cfg(feature = "f64")]
    assert_refused(
        Gemm::<f64>::new().activation(Function::Silu).plan([1; 3]),
        ErrorKind::Unsupported,
        "activation",
    );
    #[cfg(feature = "fixed")]
    assert_refused(
        ukern::Fixed::new(Gemm::new().activation(Function::Silu), 4).plan([1; 3]),
        ErrorKind::Unsupported,
        "activation",
    );
}
