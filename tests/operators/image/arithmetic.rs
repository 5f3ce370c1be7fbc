//! `Arithmetic` on pixels: every pair of bytes, under every setting.

use super::{OVERFLOWS, Pairs, Pixel, assert_gives, row};
use crate::{
    elementwise::{any_shape, check, run},
    errors::{assert_refused, untouched},
    harness::{cases, pick, ways},
    support::{self, Rng, Sample},
    tensor::Tensor,
};
use ukern::{
    Arithmetic, ErrorKind::Invalid, InPlace, Operands, Operation, Overflow, Rounding, Scale, View,
};

const ROUNDINGS: [Rounding; 3] = [Rounding::TowardZero, Rounding::HalfUp, Rounding::HalfEven];

#[derive(Clone, Copy, Debug)]
struct Settings(Operation, Scale, Rounding, Overflow);

impl Settings {
    fn all() -> Vec<Self> {
        let any =
            [0.0, 1e-310, 0.001, 0.1, 1.0 / 3.0, 0.25, 0.375, 1.0, 1.5, 255.5, 65536.0, 70000.25];
        let scales = (0..=15).map(Scale::Shift).chain([Scale::Over255]).chain(any.map(Scale::Any));
        let products =
            scales.flat_map(|scale| ROUNDINGS.map(|each| (Operation::Multiply, scale, each)));
        let others = [Operation::Add, Operation::Subtract, Operation::AbsDiff]
            .map(|operation| (operation, Scale::ONE, Rounding::HalfUp));
        let with_overflows = |(operation, scale, rounding)| {
            OVERFLOWS.map(|each| Self(operation, scale, rounding, each))
        };
        products.chain(others).flat_map(with_overflows).collect()
    }

    fn operator<X: Operands<Y>, Y: Pixel>(self) -> Arithmetic<X, Y> {
        Arithmetic::new(self.0).scale(self.1).rounding(self.2).overflow(self.3)
    }

    fn apply<Y: Pixel>(self, a: i64, b: i64) -> Y {
        let Self(operation, scale, rounding, overflow) = self;
        // A quotient of numbers this small is on the same side of every half as the exact one.
        let product = match scale {
            Scale::Shift(bits) => (a * b) as f64 / f64::from(1 << bits),
            Scale::Any(scale) => (a * b) as f64 * scale,
            _ => (a * b) as f64 / 255.0,
        };
        let value = match (operation, rounding) {
            (Operation::Add, _) => a + b,
            (Operation::Subtract, _) => a - b,
            (Operation::AbsDiff, _) => return Y::narrow((a - b).abs(), Overflow::Saturate),
            (_, Rounding::TowardZero) => product as i64,
            (_, Rounding::HalfUp) => ((2.0 * product).floor() as i64 + 1) >> 1,
            _ => product.round_ties_even() as i64,
        };
        Y::narrow(value, overflow)
    }
}

fn check_values<A: Pixel, B: Pixel, Y: Pixel>()
where
    (A, B): Operands<Y>,
{
    let rng = &mut support::rng(support::seed());
    let pairs = Pairs::of(&A::some(rng), &B::some(rng));
    for settings in Settings::all() {
        assert_gives!(
            settings.operator::<(A, B), Y>(),
            pairs.views(),
            pairs.map(|a, b| settings.apply::<Y>(a, b))
        );
    }
}

#[test]
fn every_pair_of_bytes() {
    check_values::<u8, u8, u8>();
    check_values::<u8, u8, i16>();
}

#[test]
fn pairs_with_words() {
    check_values::<u8, i16, i16>();
    check_values::<i16, u8, i16>();
    check_values::<i16, i16, i16>();
}

/// Each of these products passes through all the values around those that saturate.
#[test]
fn products_at_the_edge_of_saturation() {
    let pairs = Pairs::of(&[255_i16, 256, -257], &i16::all());
    let is_exact = |each: &Settings| matches!(each.1, Scale::Over255 | Scale::Shift(8));
    for settings in Settings::all().into_iter().filter(is_exact) {
        assert_gives!(
            settings.operator::<_, i16>(),
            pairs.views(),
            pairs.map(|a, b| settings.apply::<i16>(a, b))
        );
    }
}

#[test]
fn the_greatest_scale() {
    let multiply = Arithmetic::new(Operation::Multiply).scale(Scale::Any(f64::MAX));
    let x = (row(&[0_i16, -1, 1, i16::MIN]), row(&[5_i16, 1, 1, i16::MIN]));
    assert_gives!(multiply, x, [0, i16::MIN, i16::MAX, i16::MAX]);
    assert_gives!(multiply.overflow(Overflow::Wrap), x, [0_i16; 4]);
}

fn check_strides(settings: Settings, rng: &mut Rng) {
    let shape = any_shape::<3>(rng);
    let repeating = shape.map(|len| pick(rng, &[len, len, len, 1]));
    let (a, b) = (Tensor::input(shape, rng, i16::any), Tensor::input(repeating, rng, u8::any));
    let b_at = |at: [usize; 3]| b.at([0, 1, 2].map(|axis| at[axis] % repeating[axis])).into();
    let mut y =
        Tensor::output(shape, rng).expecting(|at| settings.apply::<i16>(a.at(at).into(), b_at(at)));
    let bytes = Tensor::new(shape, crate::tensor::Storage::of_output(rng), rng, u8::any);
    let before: Vec<_> = crate::tensor::positions(shape).map(|at| bytes.at(at)).collect();
    let mut before = before.into_iter();
    let mut updated =
        bytes.expecting(|at| settings.apply::<u8>(b_at(at), before.next().unwrap().into()));
    for (isa, call) in ways(rng) {
        let context = (settings, &a, &b, isa, call);
        let outcome =
            run!(settings.operator::<_, i16>().isa(isa), call, (a.view(), b.view()), y.uninit);
        check(&mut y, &outcome, &context);
        let outcome =
            run!(settings.operator::<_, u8>().isa(isa), call, (b.view(), InPlace), updated.view);
        check(&mut updated, &outcome, &context);
    }
}

#[test]
fn any_strides_and_in_place() {
    let all = Settings::all();
    let (products, others) = all.split_at(all.len() - 6);
    cases(150, |rng| {
        let some = pick(rng, &[products, others]);
        check_strides(pick(rng, some), rng)
    });
}

#[test]
fn mistakes_are_named() {
    let with = |operation, scale| Arithmetic::<(i16, u8), i16>::new(operation).scale(scale);
    for scale in [-1e-9, f64::INFINITY, f64::NAN]
        .map(Scale::Any)
        .into_iter()
        .chain([16, !0].map(Scale::Shift))
    {
        assert_refused(with(Operation::Multiply, scale).plan([1]), Invalid, "scale");
    }
    assert_refused(with(Operation::Add, Scale::Over255).plan([1]), Invalid, "scale");

    // This kernel takes its inputs in the other order, which an error must not show.
    let (a, b) = (View::new(&[0_i16; 6], [2, 3]).unwrap(), View::new(&[0_u8; 6], [3, 2]).unwrap());
    let add = with(Operation::Add, Scale::ONE);
    assert_refused(untouched::<i16, 2>([2, 3], |y| add.run((a, b), y)), Invalid, "b");
    assert_refused(untouched::<i16, 2>([3, 2], |y| add.run((a, b.transposed()), y)), Invalid, "y");
}
