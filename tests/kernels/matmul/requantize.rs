use crate::{
    RequantizeTester, each_iteration, sizes, span,
    support::{Buffer, Guard, Rng, Sample, assert_same},
};
use rand::RngExt;
use std::ptr;
use ukern::micro::requantize::{Args, Conversion, Kernel, RowTerms};

/// A type of output.
trait Output: Sample + Into<f64> {
    fn draw_conversion(rng: &mut Rng) -> Conversion;

    /// `value` is within the type's range.
    fn from_f64(value: f64) -> Self;
}

macro_rules! output {
    ($type:ty, |$rng:ident| $conversion:expr) => {
        impl Output for $type {
            fn draw_conversion($rng: &mut Rng) -> Conversion {
                $conversion
            }

            fn from_f64(value: f64) -> Self {
                value as Self
            }
        }
    };
}

output!(i32, |rng| Conversion::I32([rng.random_range(i32::MIN..0), rng.random_range(0..i32::MAX)]));
output!(f32, |rng| Conversion::F32([rng.random_range(-300.0..0.0), f32::INFINITY]));
output!(i8, |rng| draw_byte_conversion(rng, -128));
output!(u8, |rng| draw_byte_conversion(rng, 0));

fn draw_byte_conversion(rng: &mut Rng, min: i32) -> Conversion {
    let limits = [min + rng.random_range(0..3), min + 255 - rng.random_range(0..3)];
    Conversion::Byte { is_signed: min < 0, zero: min + rng.random_range(0..256), limits }
}

fn as_ptr_or_null<T>(buffer: &Option<Buffer<T>>) -> *const T {
    buffer.as_ref().map_or(ptr::null(), |buffer| buffer.as_ptr())
}

impl RequantizeTester {
    pub fn sweep(kernel: &Kernel, lanes: usize) {
        for columns in sizes(&[lanes, 2 * lanes, 4 * lanes, 6 * lanes]).into_iter().chain([0]) {
            let tester = Self::default().columns(columns).row_gap(columns % 3).seed(columns as u64);
            tester.iterations(3).test(kernel);
        }
    }

    /// Each iteration draws which of the optional terms are given.
    pub fn test(&self, kernel: &Kernel) {
        each_iteration(self.seed, self.iterations, |rng, guard| {
            self.check::<i32>(kernel, rng, guard);
            self.check::<f32>(kernel, rng, guard);
            self.check::<i8>(kernel, rng, guard);
            self.check::<u8>(kernel, rng, guard);
        });
    }

    fn check<Y: Output>(&self, kernel: &Kernel, rng: &mut Rng, guard: Guard) {
        let Self { rows, columns, row_gap, .. } = *self;
        let (stride, conversion) = (columns + row_gap, Y::draw_conversion(rng));
        let len = span(rows, stride, columns);
        let probability = if rng.random_bool(0.3) { 0.0 } else { 0.6 };
        let [has_rows, has_sums, has_zeros, has_bias, has_residual] =
            [(); 5].map(|()| rng.random_bool(probability));
        let mut draw_integers =
            |len, max: i32| Buffer::from_fn(len, guard, |_| rng.random_range(-max..max));
        let [accumulators, offsets] = [len, columns].map(|len| draw_integers(len, 3000_i32));
        let [sums, zeros] = [has_sums, has_zeros]
            .map(|is_given| (is_given && has_rows).then(|| draw_integers(columns, 40)));
        // Eighths make ties, which must round to even.
        let scale_stride = rng.random_range(0..2);
        let scales = Buffer::from_fn((columns * scale_stride).max(1), guard, |_| {
            rng.random_range(-2..3) as f32 / 8.0 + 0.0625
        });
        let bias =
            has_bias.then(|| Buffer::from_fn(columns, guard, |_| rng.random_range(-9.0..9.0_f32)));
        let row_terms = has_rows.then(|| {
            Buffer::from_fn(rows, guard, |_| RowTerms {
                zero: rng.random_range(-40..40),
                sum: rng.random_range(-40..40),
                scale: rng.random_range(0.3..1.0),
            })
        });
        let has_residual = has_residual && !matches!(conversion, Conversion::I32(_));
        let (residual_scale, residual_zero) =
            (rng.random_range(-1.0..1.0_f32), if size_of::<Y>() == 1 { 77 } else { 0 });
        // The residual is the output itself.
        let mut y = Buffer::from_fn(len, guard, |_| Y::any(rng));

        let mut expected = y.to_vec();
        for (row, column) in (0..rows).flat_map(|row| (0..columns).map(move |column| (row, column)))
        {
            let terms = row_terms
                .as_ref()
                .map_or(RowTerms { zero: 0, sum: 0, scale: 1.0 }, |terms| terms[row]);
            let [sum, zero] =
                [&sums, &zeros].map(|values| values.as_ref().map_or(0, |values| values[column]));
            let index = row * stride + column;
            let total = accumulators[index] + offsets[column] - terms.zero * sum - terms.sum * zero;
            let mut value = total as f32 * scales[column * scale_stride] * terms.scale;
            if let Some(bias) = &bias {
                value += bias[column];
            }
            if has_residual {
                value += residual_scale * (y[index].into() - f64::from(residual_zero)) as f32;
            }
            expected[index] = Y::from_f64(match conversion {
                Conversion::I32([low, high]) => total.clamp(low, high).into(),
                Conversion::F32([low, high]) => value.clamp(low, high).into(),
                Conversion::Byte { zero, limits: [low, high], .. } => {
                    (value.round_ties_even() as i32 + zero).clamp(low, high).into()
                }
                other => unreachable!("{other:?} is never drawn"),
            });
        }

        let output = y.as_mut_ptr().cast::<u8>();
        let args = Args {
            rows,
            columns,
            accumulators: accumulators.as_ptr().cast(),
            accumulator_stride: stride,
            column_offsets: offsets.as_ptr(),
            row_terms: as_ptr_or_null(&row_terms),
            row_terms_stride: 1,
            column_sums: as_ptr_or_null(&sums),
            column_zeros: as_ptr_or_null(&zeros),
            scales: scales.as_ptr(),
            scale_stride,
            bias: as_ptr_or_null(&bias),
            residual: if has_residual { output } else { ptr::null() },
            residual_stride: stride,
            residual_scale,
            residual_zero,
            conversion,
            y: output,
            y_stride: stride,
        };
        // SAFETY: the CPU runs the kernel, and the buffers have `rows` and `columns`.
        unsafe { kernel.call(&args) };
        assert_same("y", &y, &expected, &(kernel, self, args, guard));
    }
}
