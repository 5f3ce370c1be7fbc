//! The float methods that `std` has and `core` lacks, for targets without `std`.

use libm::Libm;

/// Each method is the one of the same name in `std`.
#[allow(dead_code, reason = "which ones are called depends on the Cargo features and the ISAs")]
pub trait FloatMath: Sized {
    fn sqrt(self) -> Self;
    fn floor(self) -> Self;
    fn ceil(self) -> Self;
    fn trunc(self) -> Self;
    fn round(self) -> Self;
    fn round_ties_even(self) -> Self;
    fn exp(self) -> Self;
    fn log2(self) -> Self;
    fn powf(self, exponent: Self) -> Self;
    fn mul_add(self, factor: Self, addend: Self) -> Self;
}

macro_rules! impl_float_math {
    ($float:ty) => {
        impl_float_math! { $float:
            sqrt() = sqrt, floor() = floor, ceil() = ceil, trunc() = trunc, round() = round,
            round_ties_even() = rint, exp() = exp, log2() = log2, powf(exponent) = pow,
            mul_add(factor, addend) = fma
        }
    };
    ($float:ty: $($method:ident($($argument:ident),*) = $function:ident),*) => {
        impl FloatMath for $float {$(
            #[inline]
            fn $method(self, $($argument: Self),*) -> Self {
                Libm::<Self>::$function(self, $($argument),*)
            }
        )*}
    };
}
impl_float_math!(f32);
impl_float_math!(f64);
