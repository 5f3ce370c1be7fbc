//! The elementwise operators: on every input, and on any strides.

use super::{Raw, check_ways, in_f32, is_nearest};
use crate::{
    elementwise::{any_shape, check, in_task, run},
    geometry::{LAYOUTS, to_nhwc},
    harness::{cases, pick, ways},
    support::{Rng, Sample, assert_same, is_short, isas},
    tensor::{Storage, Tensor, positions},
};
use rand::RngExt;
use ukern::{
    Activation, BatchNorm, Elementwise, Fixed, FixedFunction, FixedMath, FixedMultiply, FromFixed,
    Function, InPlace, Overflow, Result, Rounding, ToFixed, View, ViewMut,
};

type Exact = fn(f64) -> f64;

const MATHS: [(FixedFunction, Exact); 4] = [
    (FixedFunction::Exp, f64::exp),
    (FixedFunction::Log, f64::ln),
    (FixedFunction::InvSqrt, |x| 1.0 / x.sqrt()),
    (FixedFunction::Reciprocal, f64::recip),
];
const ROUNDINGS: [Rounding; 3] = [Rounding::HalfUp, Rounding::HalfEven, Rounding::TowardZero];
const OVERFLOWS: [Overflow; 2] = [Overflow::Saturate, Overflow::Wrap];

fn row<T>(values: &[T]) -> View<'_, T, 1> {
    View::new(values, [values.len()]).unwrap()
}

fn output<T: Sample>(len: usize, run: impl FnOnce(ViewMut<T, 1>) -> Result<()>) -> Vec<T> {
    let mut y = vec![T::UNWRITTEN; len];
    run(ViewMut::new(&mut y, [len]).unwrap()).unwrap();
    y
}

/// Every number of fraction bits, or in a short run the least and the most.
fn each_bits<T: Raw>() -> impl Iterator<Item = u32> {
    (1..=T::MOST_BITS).filter(|&bits| !is_short() || bits == 1 || bits == T::MOST_BITS)
}

fn convert_every_number<T: Raw>() {
    let raws = T::every();
    for bits in each_bits::<T>() {
        let reals: Vec<_> = raws.iter().map(|raw| raw.real(bits) as f32).collect();
        let half = 0.5 / (1 << bits) as f32;
        let ties = reals.iter().flat_map(|real| [real - half, real + half]);
        let ends = [f32::INFINITY, f32::MAX, 4e9, 1e-40, 0.0, f32::NAN];
        let floats: Vec<_> = (ties.flat_map(|tie| [tie.next_down(), tie, tie.next_up()]))
            .chain(ends.into_iter().flat_map(|end| [end, -end]))
            .chain(reals.iter().copied())
            .collect();
        let rounded: Vec<_> = floats.iter().map(|&x| T::of(x.into(), bits)).collect();
        for isa in isas() {
            let got = output(raws.len(), |y| FromFixed::new(bits).isa(isa).run(row(&raws), y));
            assert_same("floats", &got, &reals, &(isa, bits));
            let got = output(floats.len(), |y| ToFixed::new(bits).isa(isa).run(row(&floats), y));
            assert_same("raws", &got, &rounded, &(isa, bits));
        }
    }
}

#[test]
fn conversions_of_every_number_and_tie() {
    convert_every_number::<i8>();
    convert_every_number::<i16>();
}

fn compute_every_number<T: Raw>(slack: i64) {
    let x = T::every();
    for (bits, (function, exact)) in each_bits::<T>().flat_map(|bits| MATHS.map(|m| (bits, m))) {
        let want: Vec<_> = x.iter().map(|x| T::of(exact(x.real(bits)), bits)).collect();
        for isa in isas() {
            let math = FixedMath::<T>::new(function, bits).isa(isa);
            let plan = math.plan([x.len()]).unwrap();
            let got = output::<T>(x.len(), |y| plan.run(row(&x), y, &mut Default::default()));
            assert_same("one shot", &output(x.len(), |y| math.run(row(&x), y)), &got, &isa);
            for ((x, &got), &want) in x.iter().zip(&got).zip(&want) {
                let error = Into::<i64>::into(got) - Into::<i64>::into(want);
                let slack = if exact(x.real(bits)).is_finite() { slack } else { 0 };
                assert!(
                    error.abs() <= slack,
                    "{function:?} of {x:?} at {bits} is {got:?} on {isa}"
                );
            }
        }
    }
}

#[test]
fn math_of_every_number() {
    compute_every_number::<i8>(0);
    compute_every_number::<i16>(1);
}

#[derive(Clone, Copy, Debug)]
struct Product {
    bits: u32,
    shift: u32,
    rounding: Rounding,
    overflow: Overflow,
}

impl Product {
    fn operator<T: Raw>(self) -> FixedMultiply<T> {
        let Self { bits, shift, rounding, overflow } = self;
        FixedMultiply::new(bits).shift(shift).rounding(rounding).overflow(overflow)
    }

    fn of<T: Raw>(self, a: T, b: T) -> T {
        let real = a.real(self.bits) * b.real(self.shift);
        let whole = match self.rounding {
            Rounding::HalfUp => (real + 0.5).floor(),
            Rounding::HalfEven => real.round_ties_even(),
            _ => real.trunc(),
        };
        match self.overflow {
            Overflow::Saturate => T::saturating(whole),
            Overflow::Wrap => T::wrapping(whole as i64),
        }
    }
}

/// Checks every pair of `values`, at each total of the fraction bits and the shift.
fn multiply_pairs<T: Raw>(values: &[T]) {
    let pairs = values.iter().flat_map(|&a| values.iter().map(move |&b| (a, b)));
    let (a, b): (Vec<_>, Vec<_>) = pairs.unzip();
    for total in (1..=T::MOST_BITS + 15).step_by(if is_short() { 7 } else { 1 }) {
        for (rounding, overflow) in ROUNDINGS.into_iter().flat_map(|r| OVERFLOWS.map(|o| (r, o))) {
            let bits = total.min(T::MOST_BITS);
            let product = Product { bits, shift: total - bits, rounding, overflow };
            let want: Vec<_> = a.iter().zip(&b).map(|(&a, &b)| product.of(a, b)).collect();
            for isa in isas() {
                let got =
                    output(a.len(), |y| product.operator().isa(isa).run((row(&a), row(&b)), y));
                assert_same("y", &got, &want, &(product, isa));
            }
        }
    }
}

#[test]
fn products_of_every_pair_of_bytes() {
    multiply_pairs(&i8::every());
}

/// Powers of two and their neighbours make the ties and the ends.
#[test]
fn products_of_awkward_words() {
    let near = |power: i64| [power - 1, power, power + 1, 3 * power, 12_345 % power];
    let values = (0..16).flat_map(|bits| near(1 << bits)).flat_map(|value| [value, -value]);
    multiply_pairs(&values.map(i16::wrapping).collect::<Vec<_>>());
}

fn convert_and_multiply<T: Raw>(rng: &mut Rng) {
    let (shape, bits) = (any_shape::<3>(rng), T::any_bits(rng));
    let (rounding, overflow) = (pick(rng, &ROUNDINGS), pick(rng, &OVERFLOWS));
    let product = Product { bits, shift: pick(rng, &[0, 0, 2, 15]), rounding, overflow };
    let (floats, a) = (Tensor::input(shape, rng, f32::any), Tensor::input(shape, rng, T::any));
    let (b, start) = (Tensor::input(shape, rng, T::any), T::any(rng));
    let mut raws = Tensor::output(shape, rng).expecting(|at| T::of(floats.at(at).into(), bits));
    let mut reals = Tensor::output(shape, rng).expecting(|at| a.at(at).real(bits) as f32);
    let mut products = Tensor::output(shape, rng).expecting(|at| product.of(a.at(at), b.at(at)));
    let mut in_place = Tensor::new(shape, Storage::of_output(rng), rng, |_| start)
        .expecting(|at| product.of(a.at(at), start));
    for (isa, call) in ways(rng) {
        let (multiply, context) = (product.operator::<T>().isa(isa), (product, isa, call));
        let outcome = run!(ToFixed::<T>::new(bits).isa(isa), call, floats.view(), raws.uninit);
        check(&mut raws, &outcome, &context);
        let outcome = run!(FromFixed::<T>::new(bits).isa(isa), call, a.view(), reals.uninit);
        check(&mut reals, &outcome, &context);
        let outcome = run!(multiply, call, (a.view(), b.view()), products.uninit);
        check(&mut products, &outcome, &context);
        let outcome = run!(multiply, call, (a.view(), InPlace), in_place.view);
        check(&mut in_place, &outcome, &context);
    }
}

#[test]
fn conversions_and_products_on_any_strides() {
    cases(60, convert_and_multiply::<i8>);
    cases(60, convert_and_multiply::<i16>);
}

/// The shapes lie on both sides of the size from which a one-shot call makes a table.
#[test]
fn tables_on_any_strides_and_in_place() {
    cases(200, |rng| {
        let (shape, bits, (function, exact)) =
            (any_shape::<3>(rng), i8::any_bits(rng), pick(rng, &MATHS));
        let (x, own) = (
            Tensor::input(shape, rng, i8::any),
            Tensor::new(shape, Storage::of_output(rng), rng, i8::any),
        );
        let want = |x: i8| i8::of(exact(x.real(bits)), bits);
        let mut y = Tensor::output(shape, rng).expecting(|at| want(x.at(at)));
        let mut results =
            positions(shape).map(|at| want(own.at(at))).collect::<Vec<_>>().into_iter();
        let mut in_place = own.expecting(|_| results.next().unwrap());
        for (isa, call) in ways(rng) {
            let math = FixedMath::<i8>::new(function, bits).isa(isa);
            let outcome = run!(math, call, x.view(), y.uninit);
            check(&mut y, &outcome, &(math, &x, call));
            let outcome = run!(math, call, InPlace, in_place.view);
            check(&mut in_place, &outcome, &(math, call));
        }
    });
}

#[test]
fn a_table_can_be_given_by_name() {
    let (table, x) = (std::array::from_fn(|i| (7 * i + 3) as i8), i8::every());
    for isa in isas() {
        let look_up = Elementwise::<i8, i8>::new("look_up").isa(isa);
        assert_eq!(output::<i8>(256, |y| look_up.run(row(&x), y)), x);
        assert_eq!(output::<i8>(256, |y| look_up.table(&table).run(row(&x), y)), table);
    }
}

#[test]
fn activations_of_every_byte() {
    use Function::*;
    let x = i8::every().repeat(2);
    let functions: [(Function, Exact); 15] = [
        (Logistic, |x| 1.0 / (1.0 + (-x).exp())),
        (Tanh { a: 1.5, b: 0.75 }, |x| 1.5 * (0.75 * x).tanh()),
        (Relu, |x| x.max(0.0)),
        (BoundedRelu { a: 0.7 }, |x| x.clamp(0.0, 0.7)),
        (SoftRelu, |x| x.exp().ln_1p()),
        (Abs, f64::abs),
        (Square, |x| x * x),
        (Sqrt, f64::sqrt),
        (Linear { a: -0.3, b: 0.25 }, |x| 0.25 - 0.3 * x),
        (LeakyRelu { a: 0.1 }, |x| x.max(0.1 * x)),
        (HardSwish, |x| x * (x + 3.0).clamp(0.0, 6.0) / 6.0),
        (Silu, |x| x / (1.0 + (-x).exp())),
        (Gelu, |x| x * libm::erfc(-x / 2_f64.sqrt()) / 2.0),
        (Exp, f64::exp),
        (Log, f64::ln),
    ];
    for (bits, (function, exact)) in (1..=7).flat_map(|bits| functions.map(|each| (bits, each))) {
        for isa in isas() {
            let layer = Fixed::new(Activation::new(function).isa(isa), bits);
            let got = output(x.len(), |y| layer.run(row(&x), y));
            for (x, &got) in x.iter().zip(&got) {
                assert!(is_nearest(got, exact(x.real(bits)), bits), "{layer:?} of {x} is {got}");
            }
            let untabled = x.chunks(37).flat_map(|x| output(x.len(), |y| layer.run(row(x), y)));
            assert_same("a few", &untabled.collect::<Vec<i8>>(), &got, &layer);
        }
    }
}

#[test]
fn batch_norm_in_both_layouts_and_in_place() {
    cases(150, |rng| {
        let (shape, layout, bits) = (any_shape::<4>(rng), pick(rng, &LAYOUTS), i8::any_bits(rng));
        let mut statistic = |range: std::ops::Range<f32>| -> Vec<f32> {
            (0..to_nhwc(layout, shape)[3]).map(|_| rng.random_range(range.clone())).collect()
        };
        let [mean, variance, gamma, beta] =
            [-2.0..2.0, 0.1..9.0, -2.0..2.0, -1.0..1.0].map(&mut statistic);
        let norm = BatchNorm::new(layout, &mean, &variance).gamma(&gamma).beta(&beta);
        let (x, is_in_place) =
            (Tensor::new(shape, Storage::of_output(rng), rng, i8::any), rng.random());
        let want = in_f32(&x, bits, shape, |x, y| norm.run(x, y));
        let (x, y) = if is_in_place { (None, x) } else { (Some(x), Tensor::output(shape, rng)) };
        let in_task = in_task(shape, y.view().strides());
        check_ways(rng, y, (want, bits), in_task, &(layout, &x), |isa, call, y| {
            let layer = Fixed::new(norm.isa(isa), bits);
            match &x {
                Some(x) => run!(layer, call, x.view(), y.uninit),
                None => run!(layer, call, InPlace, y.view),
            }
        });
    });
}
