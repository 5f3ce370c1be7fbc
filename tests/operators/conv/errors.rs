//! Each refusal names its argument and leaves the output untouched.

use crate::errors::{assert_refused, repeated, untouched};
use ukern::{
    Conv,
    ConvAlgorithm::{Depthwise, FewChannels, Gemm, Winograd},
    ConvOperands,
    ErrorKind::{Invalid, Unsupported},
    FilterLayout::{Ohwi, Oihw},
    Isa,
    Layout::{Nchw, Nhwc},
    Scratch, Window,
};

const WINDOW: Window = Window::new([3, 3]);
const CONV: Conv = Conv::new(Nchw, WINDOW);
const X: [usize; 4] = [1, 2, 9, 9];
const W: [usize; 4] = [4, 2, 3, 3];
const Y: [usize; 4] = [1, 4, 7, 7];

#[test]
fn bad_weights() {
    let w = repeated(&1.0, W);
    assert_refused(CONV.pack(Ohwi, w), Invalid, "w");
    assert_refused(Conv::new(Nchw, Window::new([3, 2])).pack(Oihw, w), Invalid, "w");
    for groups in [0, 3, 8] {
        assert_refused(CONV.groups(groups).pack(Oihw, w), Invalid, "groups");
    }
}

#[test]
fn the_depthwise_kernel_refuses_thick_groups() {
    let filters = CONV.pack(Oihw, repeated(&1.0, [65, 2, 3, 3])).unwrap();
    assert_refused(CONV.algorithm(Depthwise).plan(X, &filters), Unsupported, "algorithm");
}

#[test]
fn bad_settings() {
    let (x, filters) = (repeated(&1.0, X), CONV.pack(Oihw, repeated(&1.0, W)).unwrap());
    let by = |window| Conv::new(Nchw, window);
    for (conv, kind, argument) in [
        (by(Window::new([1, 9])), Invalid, "filters"),
        (CONV.groups(2), Invalid, "filters"),
        (CONV.groups(0), Invalid, "filters"),
        (Conv::new(Nhwc, WINDOW), Invalid, "x"),
        (by(WINDOW.stride([0, 1])), Invalid, "stride"),
        (by(WINDOW.dilation([1, 0])), Invalid, "dilation"),
        (by(WINDOW.dilation([5, 1])), Invalid, "kernel"),
        (CONV.clamp(1.0, 0.0), Invalid, "clamp"),
        (CONV.clamp(0.0, f32::NAN), Invalid, "clamp"),
        (CONV.algorithm(Gemm), Unsupported, "algorithm"),
        (by(WINDOW.dilation([1, 2])).algorithm(FewChannels), Unsupported, "algorithm"),
        (by(WINDOW.stride([1, 4])).algorithm(FewChannels), Unsupported, "algorithm"),
        (by(WINDOW.dilation([2, 1])).algorithm(Winograd), Unsupported, "algorithm"),
        (by(WINDOW.stride([1, 2])).algorithm(Winograd), Unsupported, "algorithm"),
    ] {
        assert_refused(untouched::<f32, 4>(Y, |y| conv.run(x, &filters, y)), kind, argument);
    }
    for isa in Isa::supported().filter(|&isa| isa != filters.isa()) {
        assert_refused(CONV.isa(isa).plan(X, &filters), Invalid, "filters");
    }
}

#[test]
fn bad_operands() {
    let plan = CONV.plan(X, &CONV.pack(Oihw, repeated(&1.0, W)).unwrap()).unwrap();
    let plain = ConvOperands::new(repeated(&1.0, X));
    for (operands, shape, argument) in [
        (repeated(&1.0, [2, 2, 9, 9]).into(), Y, "x"),
        (plain, [1, 7, 7, 4], "y"),
        (plain.bias(&[]), Y, "bias"),
        (plain.bias(&[0.0; 5]), Y, "bias"),
        (plain.residual(repeated(&1.0, [1, 4, 7, 1])), Y, "residual"),
    ] {
        let result = untouched::<f32, 4>(shape, |y| plan.run(operands, y, &mut Scratch::new()));
        assert_refused(result, Invalid, argument);
    }
}
