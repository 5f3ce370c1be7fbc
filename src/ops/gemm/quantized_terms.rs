//! The types, zero points and scales of quantized GEMM and convolution, and their checks.

use super::checks::{check_clamp, check_len};
use crate::{
    matmul::{
        epilogue::{FloatBias, Quantization},
        format::Format,
    },
    micro::requantize::{Conversion, Kernel},
    runtime::{Isa, Result, error::refuse},
    tensor::{strided::Strided, untyped::Untyped},
};
use bytemuck::Pod;
use core::{fmt::Debug, slice};

/// A type of `a` for [`QGemm`](crate::QGemm), and of `x` for `QConv`: `u8` or `i8`.
pub trait QuantizedInput: sealed::Input {}

/// A type of `y` for [`QGemm`](crate::QGemm) and `QConv`: `i32`, `f32`, `i8` or `u8`.
pub trait QuantizedOutput: sealed::Output {}

mod sealed {
    use super::{Conversion, Debug, Pod};

    pub trait Input: Pod + Default + Send + Sync + Into<i32> {
        const RANGE: [i32; 2];
        const IS_SIGNED: bool = Self::RANGE[0] < 0;
    }

    pub trait Output: Pod + Default + PartialOrd + Send + Sync + Debug + Into<f64> {
        const NAME: &'static str;
        const RANGE: [Self; 2];

        fn get_conversion(zero: Self, clamp: [Self; 2]) -> Conversion;
    }
}

macro_rules! output_type {
    ($output:ty, $range:expr, |$zero:pat_param, $clamp:ident| $conversion:expr) => {
        impl QuantizedOutput for $output {}

        impl sealed::Output for $output {
            const NAME: &'static str = stringify!($output);
            const RANGE: [Self; 2] = $range;

            fn get_conversion($zero: Self, $clamp: [Self; 2]) -> Conversion {
                $conversion
            }
        }
    };
}

macro_rules! byte_type {
    ($byte:ty) => {
        impl QuantizedInput for $byte {}

        impl sealed::Input for $byte {
            const RANGE: [i32; 2] = [<$byte>::MIN as i32, <$byte>::MAX as i32];
        }

        output_type!($byte, [<$byte>::MIN, <$byte>::MAX], |zero, clamp| Conversion::Byte {
            is_signed: <$byte as sealed::Input>::IS_SIGNED,
            zero: zero.into(),
            limits: clamp.map(i32::from),
        });
    };
}

byte_type!(u8);
byte_type!(i8);
output_type!(i32, [i32::MIN, i32::MAX], |_, clamp| Conversion::I32(clamp));
output_type!(f32, [f32::NEG_INFINITY, f32::INFINITY], |_, clamp| Conversion::F32(clamp));

/// What is known when an operator is planned.
#[derive(Clone, Copy, Debug)]
pub struct QuantizedSettings<A, Y> {
    pub a_zero: A,
    pub b_zero: i8,
    pub y_zero: Y,
    pub clamp: [Y; 2],
}

/// What is given with the operands. The operator checks the lengths of the per-row terms.
#[derive(Clone, Copy, Debug, Default)]
pub struct Terms<'a, A> {
    pub bias: Option<&'a [i32]>,
    pub scale: Option<&'a [f32]>,
    pub float_bias: Option<FloatBias<'a>>,
    pub a_zeros: Option<&'a [A]>,
    pub a_scales: Option<&'a [f32]>,
    pub b_zeros: Option<&'a [i8]>,
    pub residual: Option<ResidualTerms>,
}

#[derive(Clone, Copy, Debug)]
pub struct ResidualTerms {
    type_name: &'static str,
    scale: f32,
    zero: f64,
}

impl ResidualTerms {
    pub fn new<Y: QuantizedOutput>(scale: f32, zero: Y) -> Self {
        Self { type_name: Y::NAME, scale, zero: zero.into() }
    }
}

impl<A: QuantizedInput, Y: QuantizedOutput> QuantizedSettings<A, Y> {
    const HAS_BYTE_OUTPUT: bool = size_of::<Y>() == 1;

    /// Every zero point is 0, and there is no clamp.
    pub fn new() -> Self {
        Self { a_zero: A::default(), b_zero: 0, y_zero: Y::default(), clamp: Y::RANGE }
    }

    /// Checks the settings. A `k` that could overflow the sum is laid to `argument`.
    pub fn check(&self, argument: &'static str, k: usize) -> Result<()> {
        check_clamp(self.clamp)?;
        if !Self::HAS_BYTE_OUTPUT && self.y_zero != Y::default() {
            refuse!(Invalid, "y_zero", "only an `i8` or `u8` output has a zero point");
        }
        get_max_bias(argument, k, &[self.a_zero], &[self.b_zero]).map(drop)
    }

    /// Checks `terms` for a GEMM of `[n, k]` in `format`.
    pub fn check_terms<'a>(
        &'a self,
        isa: Isa,
        format: &Format,
        [n, k]: [usize; 2],
        terms: &Terms<'a, A>,
    ) -> Result<Quantization<'a>> {
        let conversion = Y::get_conversion(self.y_zero, self.clamp);
        let b_zeros = terms.b_zeros.map(|zeros| check_len("b_zeros", zeros, n)).transpose()?;
        let b_zeros = b_zeros.unwrap_or(slice::from_ref(&self.b_zero));
        let argument = if terms.a_zeros.is_some() { "a_zeros" } else { "b_zeros" };
        let a_zeros = terms.a_zeros.unwrap_or(slice::from_ref(&self.a_zero));
        let max_bias = get_max_bias(argument, k, a_zeros, b_zeros)?;
        let bias = terms.bias.map(|bias| check_bias(bias, n, max_bias)).transpose()?;
        let float_bias = match terms.float_bias {
            Some(FloatBias::F32(bias)) => Some(check_len("float_bias", bias, n)?),
            _ => None,
        };
        let is_scaled = !matches!(conversion, Conversion::I32(_));
        let residual_scale = terms.residual.as_ref().map(|terms| slice::from_ref(&terms.scale));
        for (argument, values) in [
            ("scale", terms.scale),
            ("a_scales", terms.a_scales),
            ("float_bias", float_bias),
            ("residual", residual_scale),
        ] {
            values.map(|values| check_float_terms(argument, values, is_scaled)).transpose()?;
        }
        let scales = match terms.scale {
            None if is_scaled => refuse!(Invalid, "scale", "every output type but `i32` needs one"),
            None => &[1.0],
            Some(scale @ [_]) => scale,
            Some(scales) => check_len("scale", scales, n)?,
        };
        let residual = terms.residual.unwrap_or(ResidualTerms::new(0.0, Y::default()));
        if residual.type_name != Y::NAME {
            let (expected, found) = (Y::NAME, residual.type_name);
            refuse!(Invalid, "residual", "expected `{expected}` like `y`, found `{found}`");
        }
        if !Self::HAS_BYTE_OUTPUT && residual.zero != 0.0 {
            refuse!(Invalid, "residual", "only an `i8` or `u8` residual has a zero point");
        }
        Ok(Quantization {
            kernel: Kernel::best(isa),
            a_is_signed: A::IS_SIGNED,
            a_zero: self.a_zero.into(),
            a_offset: format.integers.as_ref().map_or(0, |integers| integers.a_offset),
            b_zeros: Some(b_zeros).filter(|zeros| zeros.iter().any(|&zero| zero != 0)),
            bias,
            scales,
            float_bias: terms.float_bias,
            residual_scale: residual.scale,
            residual_zero: residual.zero as i32,
            conversion,
            accumulates_floats: false,
        })
    }
}

/// The largest magnitude of a bias that cannot overflow a sum over `k` with any of these zero points.
pub fn get_max_bias<A: QuantizedInput>(
    argument: &'static str,
    k: usize,
    a_zeros: &[A],
    b_zeros: &[i8],
) -> Result<u32> {
    let max_product = u128::from(get_max_distance(a_zeros) * get_max_distance(b_zeros));
    match (i32::MAX as u128).checked_sub(k as u128 * max_product) {
        Some(max_bias) => Ok(max_bias as u32),
        None => refuse!(
            TooLarge,
            argument,
            "with these zero points, a sum over a depth of {k} could overflow `i32`"
        ),
    }
}

/// The largest distance of a `T` from one of `zeros`.
pub fn get_max_distance<T: QuantizedInput>(zeros: &[T]) -> u32 {
    let ([low, high], zeros) = (T::RANGE, zeros.iter().map(|&zero| zero.into()));
    zeros.fold(0, |max: i32, zero: i32| max.max(zero - low).max(high - zero)) as u32
}

fn check_bias(bias: &[i32], n: usize, max_bias: u32) -> Result<&[i32]> {
    let max_abs = bias.iter().fold(0, |max_abs, bias| bias.unsigned_abs().max(max_abs));
    if max_abs > max_bias {
        refuse!(
            TooLarge,
            "bias",
            "a magnitude of {max_abs} could overflow the sum; expected at most {max_bias}"
        );
    }
    check_len("bias", bias, n)
}

fn check_float_terms(argument: &'static str, values: &[f32], is_scaled: bool) -> Result<()> {
    if !is_scaled {
        refuse!(Invalid, argument, "an `i32` output takes none");
    }
    // The fold has no early exit, so it is vectorised.
    if !values.iter().fold(true, |all, value| all & value.is_finite()) {
        let index = values.iter().take_while(|value| value.is_finite()).count();
        refuse!(
            Invalid,
            argument,
            "expected a finite value at index {index}, found {}",
            values[index]
        );
    }
    Ok(())
}

/// `values` as a tensor of `shape`. `strides` must stay within them.
pub fn broadcast_along<T, const R: usize>(
    values: &[T],
    shape: [usize; R],
    strides: [usize; R],
) -> Untyped<R> {
    Strided::new(values.as_ptr().cast_mut(), shape, strides).into()
}
