//! The floating-point types that multiply, and the format of each pair.

use crate::{
    matmul::{
        epilogue::{Conversion, Epilogue},
        format::{self, Format},
        method::run_if_unblocked,
        operands::Operands,
    },
    micro::Sum,
    runtime::Isa,
};
use bytemuck::Pod;
use sealed::Float;

/// A type of `a` that [`Gemm`](crate::Gemm) multiplies by `B`.
///
/// | `a` | `b` | `y`, `c` and the bias | Cargo feature |
/// |---|---|---|---|
/// | `f32` | `f32` | `f32` | |
/// | `f64` | `f64` | `f64` | `f64` |
/// | `f16` | `f16` | `f16` | `half` |
/// | `bf16` | `bf16` | `f32` | `half` |
/// | `f32` | `f16` or `bf16` | `f32` | `half` |
///
/// Every pair works on every ISA. 16-bit products are summed in `f32`, and an `f16` result is
/// rounded once. Where `bf16` × `bf16` has an instruction, subnormal numbers count as zero.
pub trait Multiply<B>: sealed::Pair<B> + Pod + Send + Sync {
    /// The type of the result.
    type Output: Float;
}

pub(super) mod sealed {
    use super::{Conversion, Epilogue, Format, Isa, Operands, Pod, Sum};

    pub trait Pair<B>: Sized {
        fn get_format(isa: Isa) -> &'static Format;

        /// Computes the GEMM if it needs no blocks, and says whether it did.
        ///
        /// # Safety
        /// The operands are readable and of these types, and the epilogue meets its contract for them.
        #[cfg_attr(not(unoptimized), inline(always))]
        unsafe fn run_if_tiny(_: Isa, _: &Operands, _: &Epilogue<3>) -> bool {
            false
        }
    }

    /// A type of result.
    pub trait Float: Pod + Send + Sync {
        type Accumulator: Sum;

        const CONVERSION: Option<&'static Conversion> = None;

        #[inline]
        fn is_zero(factor: f64) -> bool {
            Self::Accumulator::from_f64(factor) == Self::Accumulator::default()
        }
    }
}

macro_rules! uniform_type {
    ($float:ty, $format:expr) => {
        impl Multiply<$float> for $float {
            type Output = $float;
        }

        impl sealed::Pair<$float> for $float {
            #[inline]
            fn get_format(_: Isa) -> &'static Format {
                &$format
            }

            #[cfg_attr(not(unoptimized), inline(always))]
            unsafe fn run_if_tiny(isa: Isa, operands: &Operands, epilogue: &Epilogue<3>) -> bool {
                // SAFETY: the caller vouches for both arguments, and this is the format of the type.
                unsafe { run_if_unblocked::<$float>(isa, &$format, operands, epilogue) }
            }
        }

        impl Float for $float {
            type Accumulator = Self;
        }
    };
}

uniform_type!(f32, format::F32);
#[cfg(feature = "f64")]
uniform_type!(f64, format::F64);

#[cfg(feature = "half")]
mod halves {
    use super::{Conversion, Float, Format, Isa, Multiply, sealed};
    use crate::{
        copy::convert::convert,
        matmul::format::half::{F16, F32_BF16, F32_F16, select_bf16},
    };
    use half::{bf16, f16};

    macro_rules! pair {
        ($a:ty, $b:ty => $y:ty, |$isa:pat_param| $format:expr) => {
            impl Multiply<$b> for $a {
                type Output = $y;
            }

            impl sealed::Pair<$b> for $a {
                fn get_format($isa: Isa) -> &'static Format {
                    $format
                }
            }
        };
    }

    pair!(f32, f16 => f32, |_| &F32_F16);
    pair!(f32, bf16 => f32, |_| &F32_BF16);
    pair!(f16, f16 => f16, |_| &F16);
    pair!(bf16, bf16 => f32, |isa| select_bf16(isa));

    static F16_CONVERSION: Conversion = Conversion {
        // SAFETY: `from` is readable, and `to` is writable and apart from it, as `Conversion` states.
        widen: |isa, from, to| unsafe { convert::<f16, f32, 4>(isa, from.typed(), to.typed()) },
        // SAFETY: as above.
        narrow: |isa, from, to| unsafe { convert::<f32, f16, 4>(isa, from.typed(), to.typed()) },
    };

    impl Float for f16 {
        type Accumulator = f32;

        const CONVERSION: Option<&'static Conversion> = Some(&F16_CONVERSION);
    }
}
