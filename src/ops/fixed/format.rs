//! Where the point is.

#[cfg(target_os = "none")]
use crate::kernels::simd::float_math::FloatMath as _;
use crate::{
    ops::{elementwise::Number, gemm::nonlinearity::NonlinearitySettings},
    runtime::{Isa, Result, error::refuse},
};

/// The raw type of a fixed-point number: `i8`, with 1 to 7 fraction bits, or `i16`, with 1 to 15.
pub trait FixedPoint: Number {}

impl FixedPoint for i8 {}
impl FixedPoint for i16 {}

/// A number of fraction bits that suits its type.
#[derive(Clone, Copy, Debug)]
pub struct Format {
    pub bits: u32,
}

impl Format {
    #[inline]
    pub fn new<T: FixedPoint>(bits: u32) -> Result<Self> {
        let (number, most) = (T::TYPE, 8 * size_of::<T>() as u32 - 1);
        if !(1..=most).contains(&bits) {
            refuse!(Invalid, "fraction_bits", "expected 1 to {most} in `{number}`, found {bits}");
        }
        Ok(Self { bits })
    }

    /// The raw number that stands for 1.
    #[inline]
    pub fn one(self) -> f32 {
        (1 << self.bits) as f32
    }

    /// What a raw 1 stands for.
    #[inline]
    pub fn step(self) -> f32 {
        self.one().recip()
    }

    /// The raw limits of a layer's real clamp. A fused activation must be a clamp too.
    pub fn limits(self, settings: &NonlinearitySettings) -> Result<[i8; 2]> {
        let nonlinearity = settings.resolve(Isa::SCALAR)?;
        if nonlinearity.activation.is_some() {
            refuse!(Unsupported, "activation", "expected `Relu` or `BoundedRelu` in fixed point");
        }
        let raw = |limit: f64| (limit * f64::from(self.one())).round() as i8;
        Ok(nonlinearity.clamp.map_or([i8::MIN, i8::MAX], |limits| limits.map(raw)))
    }
}

/// The one of two things that is for `T`.
#[inline]
pub fn by_width<T: FixedPoint, V>(for_i8: V, for_i16: V) -> V {
    if size_of::<T>() == 1 { for_i8 } else { for_i16 }
}
