//! The floating-point types, and the pairs of them that multiply.

use crate::support::Sample;
use bytemuck::Pod;

pub trait Real: Sample + Pod + Into<f64> {
    fn nearest(value: f64) -> Self;
}

macro_rules! reals {
    ($($type:ty = $nearest:expr),*) => {$(
        impl Real for $type {
            fn nearest(value: f64) -> Self {
                $nearest(value)
            }
        }
    )*};
}
reals!(f32 = |value| value as f32, f64 = f64::from);
#[cfg(feature = "half")]
reals!(ukern::f16 = Self::from_f64, ukern::bf16 = Self::from_f64);

/// An array of `$function::<A, B>` for each pair of types in this build.
macro_rules! every_pair {
    ($function:ident) => {
        [
            $function::<f32, f32>,
            #[cfg(feature = "f64")]
            $function::<f64, f64>,
            #[cfg(feature = "half")]
            $function::<ukern::f16, ukern::f16>,
            #[cfg(feature = "half")]
            $function::<ukern::bf16, ukern::bf16>,
            #[cfg(feature = "half")]
            $function::<f32, ukern::f16>,
            #[cfg(feature = "half")]
            $function::<f32, ukern::bf16>,
        ]
    };
}
pub(crate) use every_pair;
