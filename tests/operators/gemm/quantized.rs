//! Quantized GEMM against its definition, which leaves no room for rounding.

use super::batch::{Batch, test_every_shape};
use crate::{
    errors::{assert_refused, repeated, untouched},
    harness::{Call, pick, run_planned, ways},
    quantized_terms::OptionalTerms,
    support::{Buffer, Guard, Rng, Sample, isas},
};
use rand::RngExt;
use std::convert::identity;
use ukern::{
    ErrorKind::{Invalid, TooLarge},
    QGemm, QGemmOperands, QuantizedInput, QuantizedOutput, View, ViewMut, Weights,
};

pub trait Number: Sample + Into<f64> {
    /// The only output that takes no scale is the total itself.
    const IS_TOTAL: bool;
    const IS_BYTE: bool = size_of::<Self>() == 1;

    fn saturating(value: f64) -> Self;

    fn requantized(total: f64, scaled: f32, zero: Self, clamp: Option<[Self; 2]>) -> Self {
        let scaled = f64::from(scaled);
        let value = match (Self::IS_TOTAL, Self::IS_BYTE) {
            (true, _) => total,
            (_, true) => scaled.round_ties_even() + zero.into(),
            _ => scaled,
        };
        Self::saturating(clamp.map_or(value, |[low, high]| value.clamp(low.into(), high.into())))
    }
}

macro_rules! numbers {
    ($($type:ty: $is_total:literal),*) => {$(
        impl Number for $type {
            const IS_TOTAL: bool = $is_total;

            fn saturating(value: f64) -> Self {
                value as Self
            }
        }
    )*};
}
numbers!(u8: false, i8: false, f32: false, i32: true);

#[derive(Clone, Copy, Debug)]
pub enum Data {
    Anything,
    /// Where a sum of two products overflows 16 bits.
    Ends,
    /// With a scale of ½, every other result is a tie.
    NearZero,
}

impl Data {
    pub fn draw<T: Number>(self, zero: T, rng: &mut Rng) -> T {
        match self {
            Self::Anything => T::any(rng),
            Self::Ends => T::saturating(pick(rng, &[f64::MIN, f64::MAX])),
            Self::NearZero => T::saturating(zero.into() + f64::from(rng.random_range(-2..=2))),
        }
    }

    /// A scale that spreads the totals a little past a byte, or now and then far past.
    pub fn scale(self, depth: usize, rng: &mut Rng) -> f32 {
        match self {
            Self::NearZero => pick(rng, &[0.5, -0.5]),
            _ if rng.random_bool(0.05) => pick(rng, &[0.0, 1e3, f32::MAX, f32::MIN]),
            _ => rng.random_range(-0.02..0.02) / (depth as f32 + 1.0),
        }
    }
}

pub fn zero_point<T: Number>(rng: &mut Rng) -> T {
    let [anything, end] = [Data::Anything, Data::Ends].map(|data| data.draw(T::default(), rng));
    pick(rng, &[T::default(), anything, anything, end])
}

fn check<A: Number + QuantizedInput, Y: Number + QuantizedOutput>(batch: Batch, rng: &mut Rng) {
    let ([m, n, k], guard) = (batch.shape, pick(rng, &Guard::BOTH));
    let data = pick(rng, &[Data::Anything, Data::Anything, Data::Ends, Data::NearZero]);
    let (a_zero, b_zero): (A, i8) = (zero_point(rng), zero_point(rng));
    let y_zero = if Y::IS_BYTE { zero_point(rng) } else { Y::default() };
    let clamp = rng.random_bool(0.3).then(|| [-20.0, 90.0].map(Y::saturating));
    let a = batch.input([m, k], rng, |rng| data.draw(a_zero, rng));
    let b = batch.input([k, n], rng, |rng| data.draw(b_zero, rng));
    let (reach, has_bias) = (pick(rng, &[9, 5000, 1 << 23]), rng.random());
    let bias = Buffer::from_fn(n, guard, |_| rng.random_range(-reach..=reach));
    let scale = Buffer::from_fn(pick(rng, &[1, n]), guard, |_| data.scale(k, rng));
    let packs_b = b.shape[0] == 1 && rng.random();

    let y = batch.output(rng, |_| Y::UNWRITTEN);
    // The rows' terms are for one matrix, or for the whole batch.
    let row_count = pick(rng, &[m, y.shape[0] * m]);
    let terms = OptionalTerms::<A, Y, 3>::draw([row_count, n], y.shape, rng);
    let get_row = |[item, row, _]: [usize; 3]| (item * m + row) % row_count;
    let sums = batch.product(
        &|at| Into::<f64>::into(a.in_batch(at)) - terms.get_a_zero(get_row(at), a_zero),
        &|at| f64::from(b.in_batch(at)) - terms.get_b_zero(at[2], b_zero),
    );
    let mut y = y.expecting(|index @ [_, _, column]| {
        let total = sums(index) + if has_bias { bias[column].into() } else { 0.0 };
        let scaled = total as f32 * scale[column % scale.len()];
        Y::requantized(total, terms.apply(scaled, [get_row(index), column], index), y_zero, clamp)
    });

    let mut operator = QGemm::new().a_zero(a_zero).b_zero(b_zero).y_zero(y_zero);
    if let Some([low, high]) = clamp {
        operator = operator.clamp(low, high);
    }
    for (isa, call) in ways(rng) {
        // Packed weights serve any zero points and output type.
        let packed = packs_b.then(|| QGemm::<A, i32>::new().isa(isa).pack(b.matrix()).unwrap());
        let weights = packed.as_ref().map_or(b.view().into(), Weights::from);
        let mut operands = QGemmOperands::new(a.view(), weights);
        if has_bias {
            operands = operands.bias(&bias);
        }
        if !Y::IS_TOTAL {
            operands = operands.scale(&scale);
        }
        operands = terms.a_zeros.iter().fold(operands, |operands, zeros| operands.a_zeros(zeros));
        operands =
            terms.a_scales.iter().fold(operands, |operands, scales| operands.a_scales(scales));
        operands = terms.b_zeros.iter().fold(operands, |operands, zeros| operands.b_zeros(zeros));
        operands =
            terms.float_bias.iter().fold(operands, |operands, bias| operands.float_bias(bias));
        if let Some((residual, scale, zero)) = &terms.residual {
            operands = operands.residual(residual.view(), *scale, *zero);
        }
        let (operator, plan) = (operator.isa(isa), operator.isa(isa).plan(batch.shape).unwrap());
        let bytes = plan.scratch_bytes();
        let outcome = match call {
            Call::OneShot => operator.run(operands, y.view()).map(|()| None),
            Call::Planned => {
                run_planned(bytes, |scratch| plan.run(operands, y.uninit(), scratch)).map(|()| None)
            }
            Call::Cut(cut) => plan.task(operands, y.uninit()).and_then(|task| cut.run(task, bytes)),
        };
        let context = (operator, batch, call, data, packs_b, has_bias, &a, &b);
        y.check_share("y", &outcome, identity, &context);
    }
}

test_every_shape!([
    check::<u8, i32>,
    check::<i8, i8>,
    check::<u8, u8>,
    check::<i8, f32>,
    check::<i8, i32>,
    check::<u8, i8>,
    check::<i8, u8>,
    check::<u8, f32>,
]);

/// Every product is ±255², and the bias pushes the same way.
#[test]
fn the_greatest_promised_total_is_exact() {
    const DEPTH: usize = 32_768;
    fn check<A: QuantizedInput>([a, a_zero]: [A; 2], [b, b_zero]: [i8; 2]) {
        let product = (a.into() - a_zero.into()) * (i32::from(b) - i32::from(b_zero));
        let bias = [product.signum() << 23; 3];
        let (a, b) = (vec![a; 2 * DEPTH], vec![b; DEPTH * 3]);
        let (a, b) = (View::new(&a, [2, DEPTH]).unwrap(), View::new(&b, [DEPTH, 3]).unwrap());
        for isa in isas() {
            let operator = QGemm::<A, i32>::new().a_zero(a_zero).b_zero(b_zero).isa(isa);
            let packed = operator.pack(b).unwrap();
            for b in [Weights::from(b), Weights::from(&packed)] {
                let (operands, mut y) = (QGemmOperands::new(a, b).bias(&bias), [0; 6]);
                operator.run(operands, ViewMut::new(&mut y, [2, 3]).unwrap()).unwrap();
                assert_eq!(y, [product * DEPTH as i32 + bias[0]; 6], "on {isa}");
            }
        }
    }
    for b in [[127, -128], [-128, 127]] {
        [[255_u8, 0], [0, 255]].into_iter().for_each(|a| check(a, b));
        [[127_i8, -128], [-128, 127]].into_iter().for_each(|a| check(a, b));
    }
}

#[test]
fn totals_that_could_overflow_are_refused() {
    let (operator, greatest_product) = (QGemm::<u8, i32>::new(), 255 * 128);
    let deepest = (i32::MAX / greatest_product) as usize;
    assert_eq!(operator.plan([1, 1, deepest]).map(drop), Ok(()));
    assert_refused(operator.plan([1, 1, deepest + 1]), TooLarge, "a");
    assert_refused(operator.b_zero(1).plan([1, 1, deepest]), TooLarge, "a");

    let longest = QGemmOperands::new(repeated(&1, [1, deepest]), repeated(&1, [deepest, 1]));
    assert_refused(
        untouched::<i32, 2>([1, 1], |y| operator.run(longest.b_zeros(&[1]), y)),
        TooLarge,
        "b_zeros",
    );

    let operands = QGemmOperands::new(repeated(&255, [1, 1]), repeated(&-128, [1, 1]));
    let (limit, mut y) = (i32::MAX - greatest_product, [0]);
    operator.run(operands.bias(&[-limit]), ViewMut::new(&mut y, [1, 1]).unwrap()).unwrap();
    assert_eq!(y, [-i32::MAX]);
    for bias in [limit + 1, -limit - 1, i32::MIN] {
        let result = untouched::<i32, 2>([1, 1], |y| operator.run(operands.bias(&[bias]), y));
        assert_refused(result, TooLarge, "bias");
    }
}

#[test]
fn bad_settings_and_operands() {
    #[track_caller]
    fn refuses<Y: Number + QuantizedOutput>(
        operator: QGemm<u8, Y>,
        operands: QGemmOperands<u8>,
        argument: &str,
    ) {
        assert_refused(untouched::<Y, 2>([2, 3], |y| operator.run(operands, y)), Invalid, argument);
    }
    let ones = |a, b| QGemmOperands::new(repeated(&1, a), repeated(&1, b));
    let (plain, totals) = (ones([2, 4], [4, 3]), QGemm::<u8, i32>::new());
    let scaled = plain.scale(&[1.0]);

    refuses(totals, ones([2, 4], [5, 3]), "b");
    refuses(totals, ones([1, 4], [4, 3]), "y");
    refuses(totals, plain.bias(&[0]), "bias");
    refuses(totals, scaled, "scale");
    refuses(QGemm::<u8, i8>::new(), plain, "scale");
    for scale in [&[][..], &[1.0; 2], &[f32::NAN], &[1.0, 1.0, f32::INFINITY]] {
        refuses(QGemm::<u8, f32>::new(), plain.scale(scale), "scale");
    }
    refuses(totals, plain.a_zeros(&[0; 3]), "a_zeros");
    refuses(totals, plain.b_zeros(&[0]), "b_zeros");
    refuses(totals, plain.a_scales(&[1.0; 2]), "a_scales");
    refuses(totals, plain.float_bias(&[1.0; 3]), "float_bias");
    refuses(totals, plain.residual(repeated(&1, [2, 3]), 1.0, 0), "residual");
    let (floats, residual) = (QGemm::<u8, f32>::new(), repeated(&1.0_f32, [2, 3]));
    refuses(floats, scaled.a_scales(&[1.0]), "a_scales");
    refuses(floats, scaled.a_scales(&[1.0, f32::NAN]), "a_scales");
    refuses(floats, scaled.float_bias(&[1.0]), "float_bias");
    refuses(floats, scaled.residual(residual, f32::INFINITY, 0.0), "residual");
    refuses(floats, scaled.residual(residual, 1.0, 1.0), "residual");
    refuses(floats, scaled.residual(residual.transposed(), 1.0, 0.0), "residual");
    refuses(floats, scaled.residual(repeated(&1_u8, [2, 3]), 1.0, 0), "residual");
    refuses(totals.y_zero(1), plain, "y_zero");
    refuses(QGemm::new().y_zero(1.0_f32), scaled, "y_zero");
    refuses(totals.clamp(1, 0), plain, "clamp");
    refuses(QGemm::new().clamp(0.0, f32::NAN), scaled, "clamp");
}
