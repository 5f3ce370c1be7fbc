//! Operators by name.

use crate::errors::assert_refused;
use ukern::{
    Elementwise,
    ErrorKind::{Invalid, Unsupported},
    InPlace, View, ViewMut,
};

#[test]
fn parameters_have_defaults_and_the_last_setting_counts() {
    let mut y = [2.0_f32];
    let linear = Elementwise::new("linear").parameter("a", 9).parameter("a", 3.0);
    linear.run(InPlace, ViewMut::new(&mut y, []).unwrap()).unwrap();
    assert_eq!(y, [6.5]);
}

#[test]
fn bad_names_types_and_parameters() {
    let linear = Elementwise::<f32>::new("linear");
    assert_refused(Elementwise::<f32>::new("Linear").plan([1]), Unsupported, "name");
    assert_refused(Elementwise::<f32, u8>::new("linear").plan([1]), Invalid, "name");
    assert_refused(Elementwise::<(f32, f32)>::new("linear").plan([1]), Invalid, "name");
    assert_refused(linear.parameter("a", 1e39).plan([1]), Invalid, "a");
    let many = "a b c d e f g h i j k".split(' ').fold(linear, |op, name| op.parameter(name, 1));
    assert_refused(many.plan([1]), Invalid, "parameter");
    for zero in [0.5, 256.0] {
        let quantize = Elementwise::<f32, u8>::new("quantize").parameter("zero", zero);
        assert_refused(quantize.plan([1]), Invalid, "zero");
    }
}

#[test]
#[ignore = "needs UKERN_SPECS to name tests/fixtures/expressions"]
fn a_users_operators_run_by_name() {
    let (x, gate, mut y) = ([1.0_f32, 2.0, 3.0, 4.0], [0.0_f32, 100.0], [0.0_f32; 4]);
    let inputs = (View::new(&x, [2, 2]).unwrap(), View::new(&gate, [2]).unwrap());
    let gated = Elementwise::new("gated").parameter("gain", 4.0);
    gated.run(inputs, ViewMut::new(&mut y, [2, 2]).unwrap()).unwrap();
    assert_eq!(y, [2.0, 8.0, 6.0, 16.0]);

    // A user's `relu` comes first by name, and leaves the built-in operator as it was.
    let by_name = Elementwise::<f32>::new("relu").plan([1]).unwrap();
    let built_in = ukern::Activation::new(ukern::Function::Relu).plan([1]).unwrap();
    assert!(by_name.kernel().name().starts_with("f32_user_relu_"));
    assert!(built_in.kernel().name().starts_with("f32_relu_"));
}
