//! `Convert` against the `half` crate.

use crate::{
    errors::{assert_refused, repeated, untouched},
    harness::{Call, cases, cases_in_turn, pick, run_planned, ways},
    real::Real,
    support::{Rng, assert_same, isas},
    tensor::Tensor,
};
use rand::RngExt;
use ukern::{
    Convert,
    ErrorKind::Invalid,
    Scratch, View, ViewMut, bf16, f16,
    micro::{Family, convert::Args},
};

fn check_values<From: Real, To: Real>(x: &[From], reference: fn(From) -> To)
where
    Args<From, To>: Family,
{
    let (want, shape) = (Vec::from_iter(x.iter().copied().map(reference)), [1, x.len()]);
    for isa in isas() {
        let mut y = vec![To::UNWRITTEN; x.len()];
        let views = (View::new(x, shape).unwrap(), ViewMut::new(&mut y, shape).unwrap());
        Convert::<From, To>::new().isa(isa).run(views.0, views.1).unwrap();
        assert_same("y", &y, &want, &isa);
    }
}

#[test]
fn every_value_widens_exactly() {
    check_values(&Vec::from_iter((0..=u16::MAX).map(f16::from_bits)), f16::to_f32);
    check_values(&Vec::from_iter((0..=u16::MAX).map(bf16::from_bits)), bf16::to_f32);
}

/// Each value and each tie between two, with the `f32`s on both sides. The infinities bring the
/// NaNs whose payload is all in the bits that are dropped.
fn boundaries(widen: impl Fn(u16) -> f32) -> Vec<f32> {
    let value_and_tie = |bits: u16| {
        let [below, value, above] = [-1, 0, 1].map(|step| widen(bits.wrapping_add_signed(step)));
        let gap = if above.is_finite() { above - value } else { value - below };
        [value, value + gap / 2.0]
    };
    let neighbours = |x: f32| [-1, 0, 1].map(|step| x.to_bits().wrapping_add_signed(step));
    (0..=u16::MAX).flat_map(value_and_tie).flat_map(neighbours).map(f32::from_bits).collect()
}

#[test]
fn narrowing_rounds_half_to_even_at_every_boundary() {
    let mut x = boundaries(|bits| f16::from_bits(bits).to_f32());
    x.extend([f32::MAX, f32::MIN, 65536.0, 1e10, f32::MIN_POSITIVE, -1e-20]);
    check_values(&x, f16::from_f32);
    check_values(&boundaries(|bits| bf16::from_bits(bits).to_f32()), bf16::from_f32);
}

fn check_strides<From: Real, To: Real, const R: usize>(
    shape: [usize; R],
    to_task: fn([usize; R]) -> [usize; 3],
    rng: &mut Rng,
) where
    Args<From, To>: Family,
{
    let x = Tensor::input(shape, rng, |rng| From::nearest(rng.random_range(-100_i8..100).into()));
    let mut y = Tensor::output(shape, rng).expecting(|at| To::nearest(x.at(at).into()));
    for (isa, call) in ways(rng) {
        let operator = Convert::<From, To>::new().isa(isa);
        let plan = operator.plan(shape).unwrap();
        let bytes = plan.scratch_bytes();
        let outcome = match call {
            Call::OneShot => operator.run(x.view(), y.view()).map(|()| None),
            Call::Planned => {
                run_planned(bytes, |scratch| plan.run(x.view(), y.uninit(), scratch)).map(|()| None)
            }
            Call::Cut(cut) => plan.task(x.view(), y.uninit()).and_then(|task| cut.run(task, bytes)),
        };
        y.check_share("y", &outcome, to_task, &(operator, call, &x));
    }
}

#[test]
fn any_strides() {
    let checks = [
        check_strides::<f32, f16, 2>,
        check_strides::<f16, f32, 2>,
        check_strides::<f32, bf16, 2>,
        check_strides::<bf16, f32, 2>,
    ];
    cases_in_turn(600, checks, |check, rng| {
        let most = pick(rng, &[[5, 5], [9, 40], [80, 150], [200, 9]]);
        check(most.map(|most| rng.random_range(0..most)), |[i, j]| [0, i, j], rng);
    });
}

#[test]
fn any_rank() {
    let (x, mut y) = (View::new(&[1.5], []).unwrap(), [f16::ZERO]);
    Convert::<f32, f16>::new().run(x, ViewMut::new(&mut y, []).unwrap()).unwrap();
    assert_eq!(y[0].to_f32(), 1.5);
    cases(40, |rng| {
        check_strides::<f16, f32, 1>([rng.random_range(0..99)], |[i]| [0, 0, i], rng);
        check_strides::<f32, bf16, 3>([3, 2, 17], |index| index, rng);
        check_strides::<bf16, f32, 6>([2, 4, 1, 9, 2, 3], |[_, i, _, j, _, k]| [i, j, k], rng);
    });
}

#[test]
fn wrong_shapes() {
    let (plan, scratch) = (Convert::<f32, f16>::new().plan([2, 3]).unwrap(), &mut Scratch::new());
    for (x, y, argument) in [([3, 2], [2, 3], "x"), ([2, 3], [2, 4], "y")] {
        let result = untouched::<f16, 2>(y, |y| plan.run(repeated(&1.0, x), y, scratch));
        assert_refused(result, Invalid, argument);
    }
}
