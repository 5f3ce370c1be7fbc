//! Bad settings, mismatched shapes, and sizes that are zero, huge or overflow.

use super::Raw;
use crate::{
    errors::{assert_refused, repeated, untouched},
    geometry::{Geometry, LAYOUTS, huge},
    harness::{cases, pick},
    heap,
    support::isas,
};
use std::array;
use ukern::{
    Activation, BatchNorm, Conv,
    ErrorKind::{Invalid, TooLarge},
    FilterLayout::Oihw,
    Fixed, FixedFunction, FixedGemmOperands, FixedMath, FixedMultiply, FromFixed, FullyConnected,
    Function, Gemm, InPlace, Isa,
    Layout::Nhwc,
    LocalResponseKind::{CrossMap, InMap2d},
    LocalResponseNorm, Pool, PoolKind, Result, Scratch, Softmax, ToFixed, ViewMut, Window,
};

const MAX: usize = usize::MAX;
const POOL: Pool = Pool::new(PoolKind::Max, Nhwc, Window::new([1, 1]));
const CONV: Conv = Conv::new(Nhwc, Window::new([1, 1]));
const RELU: Activation = Activation::new(Function::Relu);

/// Runs each operator of one input on an `x` of one channel, into a `y` that must stay untouched.
fn refusals(bits: u32, x: [usize; 4], y: [usize; 4]) -> Vec<Result<()>> {
    let (x, filters) =
        (repeated(&1, x), Fixed::new(CONV, 1).pack(Oihw, repeated(&1, [1; 4])).unwrap());
    type Run<'a> = &'a dyn Fn(ViewMut<i8, 4>) -> Result<()>;
    let runs: [Run; 7] = [
        &|y| Fixed::new(POOL, bits).run(x, y),
        &|y| Fixed::new(LocalResponseNorm::new(CrossMap, Nhwc, 3), bits).run(x, y),
        &|y| Fixed::new(Softmax::new(1), bits).run(x, y),
        &|y| Fixed::new(RELU, bits).run(x, y),
        &|y| Fixed::new(BatchNorm::new(Nhwc, &[0.0], &[1.0]), bits).run(x, y),
        &|y| Fixed::new(CONV, bits).run(x, &filters, None, y),
        &|y| FixedMath::new(FixedFunction::Exp, bits).run(x, y),
    ];
    runs.into_iter().map(|run| untouched(y, run)).collect()
}

fn refuse_bits<T: Raw>() {
    for bits in [0, T::MOST_BITS + 1, 32, u32::MAX] {
        assert_refused(ToFixed::<T>::new(bits).plan([1]), Invalid, "fraction_bits");
        assert_refused(FromFixed::<T>::new(bits).plan([1]), Invalid, "fraction_bits");
        assert_refused(FixedMultiply::<T>::new(bits).plan([1]), Invalid, "fraction_bits");
        assert_refused(
            FixedMath::<T>::new(FixedFunction::Log, bits).plan([1]),
            Invalid,
            "fraction_bits",
        );
    }
    for shift in [16, u32::MAX] {
        assert_refused(FixedMultiply::<T>::new(1).shift(shift).plan([1]), Invalid, "shift");
    }
}

#[test]
fn fraction_bits_out_of_range() {
    refuse_bits::<i8>();
    refuse_bits::<i16>();
    for bits in [0, 8, u32::MAX] {
        for result in refusals(bits, [1; 4], [1; 4]) {
            assert_refused(result, Invalid, "fraction_bits");
        }
        assert_refused(Fixed::new(Gemm::new(), bits).plan([1; 3]), Invalid, "fraction_bits");
        assert_refused(
            Fixed::new(FullyConnected::new(), bits).plan([1; 2], 1),
            Invalid,
            "fraction_bits",
        );
    }
}

#[test]
fn mismatched_shapes() {
    for width in [2, 300] {
        for result in refusals(4, [1, 1, width, 1], [1, 1, 3, 1]) {
            assert_refused(result, Invalid, "y");
        }
    }
    let (plan, x) = (Fixed::new(POOL, 4).plan([1; 4]).unwrap(), repeated(&0, [1, 1, 2, 1]));
    assert_refused(
        untouched::<i8, 4>([1; 4], |y| plan.run(x, y, &mut Scratch::new())),
        Invalid,
        "x",
    );
    let (a, b) = (repeated(&1, [2]), repeated(&1, [3]));
    assert_refused(
        untouched::<i16, 1>([2], |y| FixedMultiply::new(4).run((a, b), y)),
        Invalid,
        "b",
    );
}

#[test]
fn the_settings_of_a_layer_are_checked() {
    let linear = Fixed::new(Activation::new(Function::Linear { a: f32::NAN, b: 0.0 }), 4);
    assert_refused(linear.plan([0]), Invalid, "a");
    assert_refused(untouched::<i8, 1>([0], |y| linear.run(InPlace, y)), Invalid, "a");
    assert_refused(Fixed::new(Softmax::new(2), 4).plan([1, 1]), Invalid, "axis");
    assert_refused(
        Fixed::new(LocalResponseNorm::new(CrossMap, Nhwc, 2), 4).plan([1; 4]),
        Invalid,
        "size",
    );
    assert_refused(Fixed::new(BatchNorm::new(Nhwc, &[], &[1.0]), 4).plan([1; 4]), Invalid, "mean");

    let filters = Fixed::new(CONV, 4).pack(Oihw, repeated(&1, [1; 4])).unwrap();
    assert_refused(Fixed::new(CONV, 4).plan([1; 4], &filters, Some(&[0; 2])), Invalid, "bias");
    // Each pair would round to a valid one.
    for [low, high] in [[0.02, 0.01], [f32::NAN, 1.0]] {
        assert_refused(
            Fixed::new(CONV.clamp(low, high), 4).plan([1; 4], &filters, None),
            Invalid,
            "clamp",
        );
        assert_refused(Fixed::new(Gemm::new().clamp(low, high), 4).plan([1; 3]), Invalid, "clamp");
    }
}

#[test]
fn bad_products() {
    let (gemm, a) = (Fixed::new(Gemm::new(), 4), repeated(&1, [2, 2]));
    let (operands, wide) = (FixedGemmOperands::new(a, a), repeated(&1, [2, 3]));
    for (operands, argument) in [
        (FixedGemmOperands::new(wide, a), "b"),
        (operands.plus(1.0, wide), "c"),
        (operands.plus(f64::NAN, a), "beta"),
        (operands.plus(1e39, a), "beta"),
        (operands.bias(&[0; 3]), "bias"),
    ] {
        assert_refused(untouched::<i8, 2>([2, 2], |y| gemm.run(operands, y)), Invalid, argument);
    }
    let twice = untouched([2, 2], |c| gemm.run_in_place(operands.plus(1.0, a), 1.0, c));
    assert_refused(twice, Invalid, "c");
    assert_refused(Fixed::new(Gemm::new().alpha(1e39), 4).plan([1; 3]), Invalid, "alpha");
    assert_refused(gemm.plan([1, 1, 131_072]), TooLarge, "a");
    assert_refused(gemm.plan([MAX / 2, 3, 0]), TooLarge, "y");

    let layer = Fixed::new(FullyConnected::new(), 4);
    assert_refused(layer.plan([1, 131_072], 1), TooLarge, "x");
    assert_refused(untouched::<i8, 2>([2, 2], |y| layer.run(a, wide, None, y)), Invalid, "w");
    let (plan, scratch) = (layer.plan([2, 2], 2).unwrap(), &mut Scratch::new());
    assert_refused(
        untouched::<i8, 2>([2, 2], |y| plan.run(wide, a, None, y, scratch)),
        Invalid,
        "x",
    );
    if plan.isa() != Isa::SCALAR {
        let w = Fixed::new(FullyConnected::new().isa(Isa::SCALAR), 4).pack(a).unwrap();
        assert_refused(
            untouched::<i8, 2>([2, 2], |y| plan.run(a, &w, None, y, scratch)),
            Invalid,
            "w",
        );
    }
}

/// Whatever plans has bounded scratch, and runs at once if its output is empty.
#[test]
fn any_plan_is_usable() {
    let (isas, scratch) = (isas(), &mut Scratch::new());
    cases(20_000, |rng| {
        let (isa, layout, huge) = (pick(rng, &isas), pick(rng, &LAYOUTS), huge(rng));
        let shape: [_; 4] = array::from_fn(|_| pick(rng, &[0, 1, 1, 2, 17, 250, 4096, huge]));
        let side = pick(rng, &[1, 3, 13, 255, 1001]);
        let windows = [
            Geometry::extreme(rng, huge).window(),
            Window::new([side; 2]).padding(ukern::Padding::Same),
        ];
        macro_rules! check {
            ($layer:expr) => {
                if let Ok(plan) = Fixed::new($layer.isa(isa), 4).plan(shape) {
                    assert!(
                        plan.scratch_bytes() < 4 << 20 && plan.kernel().is_supported(),
                        "{plan:?}"
                    );
                    if let Ok(y) = ViewMut::<i8, 4>::new(&mut [], plan.output_shape()) {
                        plan.run(repeated(&0, shape), y, scratch).unwrap();
                    }
                }
            };
        }
        check!(Pool::new(PoolKind::L2, layout, pick(rng, &windows)).ceil(true));
        check!(Pool::global(PoolKind::Average, layout));
        check!(LocalResponseNorm::new(pick(rng, &[CrossMap, InMap2d]), layout, side.min(13)));
        check!(Softmax::new(side % 4));
        check!(RELU);
    });
    assert_refused(Fixed::new(RELU, 4).plan([MAX, 2]), TooLarge, "x");
    assert_refused(Fixed::new(POOL, 4).plan([MAX, 2, 1, 1]), TooLarge, "x");
    assert_refused(Fixed::new(Softmax::new(0), 4).plan([MAX, 2]), TooLarge, "x");
}

#[test]
fn a_few_elements_take_no_table() {
    let (layer, mut x) = (Fixed::new(RELU.isa(Isa::best().unwrap()), 4), [-3, 3]);
    let before = heap::allocations();
    layer.run(InPlace, ViewMut::new(&mut x, [2]).unwrap()).unwrap();
    assert_eq!((x, heap::allocations()), ([0, 3], before));
}
