//! What the words of each GEMM format hold.

use crate::number::{Number, Total};
use ukern::micro::gemm::{self, Format};

/// A word of `a` is `GROUP` of `Left`, and a word of `b` as many of `Right`.
pub trait Words: Format<Sum: Total> {
    type Left: Number;
    type Right: Number;
}

macro_rules! words {
    ($($format:ty: $left:ty, $right:ty;)*) => {$(
        impl Words for $format {
            type Left = $left;
            type Right = $right;
        }

        const _: () = {
            let group = <$format>::GROUP;
            assert!(size_of::<<$format as Format>::A>() == group * size_of::<$left>());
            assert!(size_of::<<$format as Format>::B>() == group * size_of::<$right>());
        };
    )*};
}

words! {
    f32: f32, f32;
    f64: f64, f64;
    gemm::I16xI8Pairs: i16, i8;
    gemm::I16Pairs: i16, i16;
    gemm::U8xI8Quads: u8, i8;
    gemm::I8Quads: i8, i8;
}
#[cfg(feature = "half")]
words! {
    gemm::F32xF16: f32, half::f16;
    gemm::F32xBf16: f32, half::bf16;
    gemm::Bf16Pairs: half::bf16, half::bf16;
}
