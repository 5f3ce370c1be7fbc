//! The pointwise operators other than arithmetic, on every value.

use super::{OVERFLOWS, Pairs, Pixel, assert_gives, row};
use crate::{errors::assert_refused, support};
use ukern::{
    Accumulate, Bitwise, BitwiseNot, Depth, DepthConvert, ErrorKind::Invalid, Logic,
    Overflow::Saturate, Threshold,
};

#[test]
fn bitwise() {
    let (bytes, pairs) = (u8::all(), Pairs::of(&u8::all(), &u8::all()));
    assert_gives!(Bitwise::new(Logic::And), pairs.views(), pairs.map(|a, b| (a & b) as u8));
    assert_gives!(Bitwise::new(Logic::Or), pairs.views(), pairs.map(|a, b| (a | b) as u8));
    assert_gives!(Bitwise::new(Logic::Xor), pairs.views(), pairs.map(|a, b| (a ^ b) as u8));
    assert_gives!(BitwiseNot::new(), row(&bytes), Vec::from_iter(bytes.iter().map(|x| !x)));
}

#[test]
fn every_threshold_and_range() {
    let bytes = u8::all();
    let marks = |passes: &dyn Fn(u8) -> bool, values: [u8; 2]| {
        Vec::from_iter(bytes.iter().map(|&x| values[usize::from(!passes(x))]))
    };
    for &lower in &bytes {
        assert_gives!(Threshold::binary(lower), row(&bytes), marks(&|x| x > lower, [255, 0]));
        for &upper in &bytes {
            let range = Threshold::range(lower, upper).values(upper, 9);
            assert_gives!(range, row(&bytes), marks(&|x| lower <= x && x <= upper, [upper, 9]));
        }
    }
}

#[test]
fn sums() {
    let pairs = Pairs::of(&i16::some(&mut support::rng(support::seed())), &u8::all());
    assert_gives!(
        Accumulate::sum(),
        pairs.views(),
        pairs.map(|acc, x| i16::narrow(acc + x, Saturate))
    );
    for shift in 0..=15 {
        let want = pairs.map(|acc, x| i16::narrow(acc + ((x * x) >> shift), Saturate));
        assert_gives!(Accumulate::squared(shift), pairs.views(), want);
    }
}

#[test]
fn weighted_follows_its_formula_and_its_bound() {
    let pairs = Pairs::of(&u8::all(), &u8::all());
    for alpha in [0.0, 1e-9, 1.6e-5, 0.003, 0.1, 0.408, 0.5, 0.99998, 1.0] {
        let weight = (f64::from(alpha) * 32768.0 + 0.5).floor() as i64;
        let want = pairs.map(|acc, x| {
            let mean = acc + (((x - acc) * weight + (1 << 14)) >> 15);
            assert!(
                (mean as f64 - (acc as f64 + f64::from(alpha) * (x - acc) as f64)).abs() <= 0.504
            );
            mean as u8
        });
        assert_gives!(Accumulate::weighted(alpha), pairs.views(), want);
    }
}

fn check_depth<X: Pixel + Depth<Y>, Y: Pixel>() {
    let x = X::all();
    for (shift, overflow) in (0..=7).flat_map(|shift| OVERFLOWS.map(|overflow| (shift, overflow))) {
        let shifted =
            |x: i64| if size_of::<X>() < size_of::<Y>() { x << shift } else { x >> shift };
        let want = Vec::from_iter(x.iter().map(|&x| Y::narrow(shifted(x.into()), overflow)));
        assert_gives!(DepthConvert::<X, Y>::new().shift(shift).overflow(overflow), row(&x), want);
    }
    assert_refused(DepthConvert::<X, Y>::new().shift(8).plan([1]), Invalid, "shift");
}

#[test]
fn depths() {
    check_depth::<u8, u16>();
    check_depth::<u8, i16>();
    check_depth::<u8, i32>();
    check_depth::<u16, u32>();
    check_depth::<i16, i32>();
    check_depth::<u16, u8>();
    check_depth::<i16, u8>();
}

#[test]
fn mistakes_are_named() {
    let error = Accumulate::squared(16).plan([1]).unwrap_err();
    assert_eq!(error.to_string(), "shift: expected a whole number from 0 to 15, found 16.0");
    for alpha in [-1e-9, 1.000_000_1, f32::NAN] {
        assert_refused(Accumulate::weighted(alpha).plan([1]), Invalid, "alpha");
    }
}

/// Operands this large are streamed, from an output that starts anywhere.
#[test]
fn a_row_larger_than_the_caches() {
    let x = Vec::from_iter((0..7_000_003_u32).map(|at| (at % 251) as u8));
    let want =
        Vec::from_iter([-1].into_iter().chain(x.iter().map(|&x| i32::from(x) << 3)).chain([-1]));
    for isa in support::isas() {
        let mut y = vec![-1; want.len()];
        let slots = ukern::ViewMut::new(&mut y[1..=x.len()], [x.len()]).unwrap();
        DepthConvert::<u8, i32>::new().shift(3).isa(isa).run(row(&x), slots).unwrap();
        support::assert_same("y", &y, &want, &isa);
    }
}
