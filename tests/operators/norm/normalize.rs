//! Softmax, and layer and RMS normalization.

use crate::{
    geometry::is_modest,
    harness::{cases, pick},
    near::{check_ways, run},
    support::{
        self, Rng,
        normalize::{EPSILON, FUNCTIONS, normalize_with_epsilon},
    },
    tensor::{Tensor, positions},
};
use rand::RngExt;
use std::{array, collections::HashMap};
use ukern::{LayerNorm, RmsNorm, Softmax, View, ViewMut, micro::normalize::Function};

fn check<const R: usize>(function: Function, shape: [usize; R], axis: usize, rng: &mut Rng)
where
    ukern::Rank<R>: ukern::NormRank,
{
    let (mean, specials) = (pick(rng, &[0.0, 0.0, -30.0, 1e6]), pick(rng, &[0.0, 0.0, 0.02]));
    // Lines whose squares overflow or underflow share vectors with ordinary lines.
    let extreme = pick(rng, &[1e-42, 1e-30, 1e-20, 1e19, 1e38]);
    let is_extreme = function != Function::Softmax && rng.random_bool(0.3);
    let epsilon = if is_extreme { pick(rng, &[0.0, 1e-44, EPSILON, f32::MAX]) } else { EPSILON };
    let ordinary_share = pick(rng, &[0.0, 0.1, 0.9]);
    let x = Tensor::input(shape, rng, |rng| match rng.random_bool(specials) {
        true => pick(rng, &[f32::NAN, f32::INFINITY, f32::NEG_INFINITY, f32::NEG_INFINITY]),
        false if is_extreme && !rng.random_bool(ordinary_share) => {
            extreme * rng.random_range(-3.0..3.0)
        }
        false => mean + rng.random_range(-3.0..3.0),
    });
    let [gamma, beta]: [Vec<_>; 2] =
        array::from_fn(|_| (0..shape[axis]).map(|_| rng.random_range(-1.0..1.0)).collect());
    let with = |position: [usize; R], i| {
        array::from_fn(|each| if each == axis { i } else { position[each] })
    };
    let line = |start| {
        let values: Vec<_> = (0..shape[axis]).map(|i| x.at(with(start, i))).collect();
        (start, normalize_with_epsilon(function, &values, &gamma, &beta, epsilon))
    };
    let lines: HashMap<_, _> = positions(shape).filter(|at| at[axis] == 0).map(line).collect();
    let want = |position: [usize; R]| {
        let exact = lines[&with(position, 0)][position[axis]];
        (exact, 3e-6 * exact.abs() + if function == Function::Layer { 3e-6 } else { 1e-35 })
    };
    let in_task = |position: [usize; R]| {
        let mut others = (0..R).rev().filter(|&each| each != axis).map(|each| position[each]);
        let [inner, middle, outer] = array::from_fn(|_| others.next().unwrap_or(0));
        [outer, middle, inner]
    };
    let y = Tensor::output(shape, rng);
    check_ways(rng, y, want, in_task, &(function, axis, epsilon, &x), |isa, call, y| {
        let (softmax, layer) = (Softmax::new(axis).isa(isa), LayerNorm::new(epsilon).isa(isa));
        let rms = RmsNorm::new(epsilon).isa(isa);
        match function {
            Function::Softmax => run!(call, softmax, softmax.plan(shape), (x.view()), y),
            Function::Layer => run!(call, layer, layer.plan(shape), (x.view(), &gamma, &beta), y),
            Function::Rms => run!(call, rms, rms.plan(shape), (x.view(), &gamma), y),
        }
    });
}

fn check_any<const R: usize>(sizes: &[usize], rng: &mut Rng)
where
    ukern::Rank<R>: ukern::NormRank,
{
    let (function, shape) = (pick(rng, &FUNCTIONS), array::from_fn(|_| pick(rng, sizes)));
    let axis = if function == Function::Softmax { rng.random_range(0..R) } else { R - 1 };
    if is_modest(&shape) {
        check::<R>(function, shape, axis, rng);
    }
}

#[test]
fn any_shape_and_axis() {
    cases(800, |rng| check_any::<4>(&[0, 1, 1, 1, 2, 2, 3, 3, 4, 5, 9, 21, 40], rng));
}

#[test]
fn many_lines_and_long_ones() {
    cases(200, |rng| check_any::<2>(&[1, 2, 3, 17, 64, 300, 1000, 4096, 4097], rng));
}

#[test]
fn in_place_gives_the_same_bits() {
    cases(100, |rng| {
        let (shape, axis) = ([(); 3].map(|()| pick(rng, &[1, 3, 8, 37])), rng.random_range(0..3));
        let scale = pick(rng, &[1.0, 1.0, 4e18, 1e38]);
        let x: Vec<f32> = positions(shape).map(|_| scale * rng.random_range(-3.0..3.0)).collect();
        let (input, table) = (View::new(&x, shape).unwrap(), &x[..shape[2]]);
        macro_rules! compare {
            ($operator:expr $(, $table:expr)*) => {
                let (mut apart, mut in_place) = (x.clone(), x.clone());
                $operator.run(input, $($table,)* ViewMut::new(&mut apart, shape).unwrap()).unwrap();
                $operator.run_in_place(ViewMut::new(&mut in_place, shape).unwrap() $(, $table)*).unwrap();
                support::assert_same("x", &in_place, &apart, &($operator, shape));
            };
        }
        for isa in support::isas() {
            compare!(Softmax::new(axis).isa(isa));
            compare!(LayerNorm::new(EPSILON).isa(isa), table, table);
            compare!(RmsNorm::new(EPSILON).isa(isa), table);
        }
    });
}

#[test]
fn a_long_sum_stays_accurate() {
    let length = if support::is_short() { 20_000 } else { 500_000 };
    for (isa, lines) in support::isas().into_iter().flat_map(|isa| [(isa, 1), (isa, 2)]) {
        let mut x = vec![-2.3; length * lines];
        x[0] = 0.0;
        Softmax::new(0)
            .isa(isa)
            .run_in_place(ViewMut::new(&mut x, [length, lines]).unwrap())
            .unwrap();
        let sum: f64 = x.iter().step_by(lines).map(|&share| f64::from(share)).sum();
        assert!((sum - 1.0).abs() < 2e-6, "{sum} on {isa}");
    }
}

#[test]
fn huge_empty_shapes_are_quick() {
    let shape = [1 << (usize::BITS / 2 - 1), 0, 1 << (usize::BITS / 2 - 1)];
    for axis in 0..3 {
        assert_eq!(Softmax::new(axis).run_in_place(ViewMut::new(&mut [], shape).unwrap()), Ok(()));
    }
}

#[test]
fn errors_name_the_argument() {
    assert_eq!(Softmax::new(2).plan([1, 1]).unwrap_err().argument(), "axis");
    assert_eq!(RmsNorm::new(f32::NAN).plan([1]).unwrap_err().argument(), "epsilon");
    let mut x = [7.0; 2];
    for (gamma, beta, argument) in [(1, 2, "gamma"), (2, 3, "beta")] {
        let view = ViewMut::new(&mut x, [2]).unwrap();
        let outcome = LayerNorm::new(0.0).run_in_place(view, &[1.0; 3][..gamma], &[1.0; 3][..beta]);
        assert_eq!((outcome.unwrap_err().argument(), x), (argument, [7.0; 2]));
    }
}
