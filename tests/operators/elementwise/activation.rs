//! That each `Function` is the one that it names, with its limits. The kernels' tests hold them to
//! their accuracy.

use super::{any_shape, check, run};
use crate::{
    errors::{assert_refused, repeated, untouched},
    harness::{cases, pick, ways},
    support::{Sample, isas},
    tensor::Tensor,
};
use std::f32::consts::{E, LN_2};
use ukern::{
    Activation,
    ErrorKind::Invalid,
    Function::{self, *},
    Isa, View, ViewMut,
};

const INF: f32 = f32::INFINITY;
const NAN: f32 = f32::NAN;

/// The values at −∞, −1, 0, 1 and +∞.
const VALUES: [(Function, [f32; 5]); 20] = [
    (Logistic, [0.0, 1.0 / (1.0 + E), 0.5, E / (1.0 + E), 1.0]),
    (Function::TANH, [-1.0, -0.761_594_2, 0.0, 0.761_594_2, 1.0]),
    (Tanh { a: 3.0, b: -0.5 }, [3.0, 1.386_351_5, 0.0, -1.386_351_5, -3.0]),
    (Tanh { a: 3.0, b: 0.0 }, [0.0; 5]),
    (Relu, [0.0, 0.0, 0.0, 1.0, INF]),
    (BoundedRelu { a: 0.5 }, [0.0, 0.0, 0.0, 0.5, 0.5]),
    (BoundedRelu { a: INF }, [0.0, 0.0, 0.0, 1.0, INF]),
    (SoftRelu, [0.0, 0.313_261_7, LN_2, 1.313_261_7, INF]),
    (Abs, [INF, 1.0, 0.0, 1.0, INF]),
    (Square, [INF, 1.0, 0.0, 1.0, INF]),
    (Sqrt, [NAN, NAN, 0.0, 1.0, INF]),
    (Linear { a: -2.0, b: 3.0 }, [INF, 5.0, 3.0, 1.0, -INF]),
    (Linear { a: 0.0, b: 3.0 }, [3.0; 5]),
    (LeakyRelu { a: 0.25 }, [-INF, -0.25, 0.0, 1.0, INF]),
    (LeakyRelu { a: 0.0 }, [0.0, 0.0, 0.0, 1.0, INF]),
    (HardSwish, [0.0, -1.0 / 3.0, 0.0, 2.0 / 3.0, INF]),
    (Silu, [0.0, -1.0 / (1.0 + E), 0.0, E / (1.0 + E), INF]),
    (Gelu, [0.0, -0.158_655_26, 0.0, 0.841_344_7, INF]),
    (Exp, [0.0, 1.0 / E, 1.0, E, INF]),
    (Log, [NAN, NAN, -INF, 0.0, INF]),
];

fn apply(function: Function, isa: Isa, x: &[f32]) -> Vec<f32> {
    let (mut y, shape) = (vec![0.0; x.len()], [x.len()]);
    let views = (View::new(x, shape).unwrap(), ViewMut::new(&mut y, shape).unwrap());
    Activation::new(function).isa(isa).run(views.0, views.1).unwrap();
    y
}

#[test]
fn values_and_limits() {
    for (isa, (function, want)) in isas().into_iter().flat_map(|isa| VALUES.map(|each| (isa, each)))
    {
        let got = apply(function, isa, &[-INF, -1.0, 0.0, 1.0, INF, NAN]);
        let is_right = |i: usize| {
            let is_near = matches!(i, 1..=3) && (got[i] - want[i]).abs() < 1e-6;
            got[i] == want[i] || got[i].same(want[i]) || is_near
        };
        assert!((0..5).all(is_right) && got[5].is_nan(), "{function:?} on {isa} gave {got:?}");
    }
}

#[test]
fn bounded_functions_stay_in_range() {
    let x = Vec::from_iter((-4000..4000).map(|i| i as f32 / 130.0).chain([f32::MIN, f32::MAX]));
    for isa in isas() {
        assert!(apply(Logistic, isa, &x).iter().all(|y| (0.0..=1.0).contains(y)));
        assert!(apply(Tanh { a: 1.7, b: 0.7 }, isa, &x).iter().all(|y| y.abs() <= 1.7));
    }
}

#[test]
fn an_element_does_not_depend_on_its_place() {
    cases(40, |rng| {
        let (shape, (function, _)) = (any_shape::<3>(rng), pick(rng, &VALUES));
        let x = Tensor::input(shape, rng, f32::any);
        for (isa, call) in ways(rng) {
            let mut y =
                Tensor::output(shape, rng).expecting(|at| apply(function, isa, &[x.at(at)])[0]);
            let outcome = run!(Activation::new(function).isa(isa), call, x.view(), y.uninit);
            check(&mut y, &outcome, &(function, &x, isa, call));
        }
    });
}

#[test]
fn bad_arguments() {
    let run = |function, x| {
        untouched::<f32, 2>([2, 2], |y| Activation::new(function).run(repeated(&1.0, x), y))
    };
    assert_refused(run(Relu, [1, 2]), Invalid, "y");
    assert_refused(run(BoundedRelu { a: NAN }, [2, 2]), Invalid, "a");
    assert_refused(run(Tanh { a: NAN, b: 0.0 }, [2, 2]), Invalid, "a");
    assert_refused(run(Linear { a: 0.0, b: INF }, [2, 2]), Invalid, "b");
}
