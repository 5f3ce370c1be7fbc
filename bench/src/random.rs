//! Operands of any type, with none of the denormals that slow some CPUs.

use bytemuck::Pod;
use fastrand::Rng;
use ukern::{bf16, f16};

/// An element that can be drawn at random: a float from −1 to 1, or any byte.
pub trait Random: Pod {
    fn random(rng: &mut Rng) -> Self;
}

macro_rules! random {
    ($($element:ty: |$rng:ident| $value:expr;)*) => {$(
        impl Random for $element {
            fn random($rng: &mut Rng) -> Self {
                $value
            }
        }
    )*};
}

random! {
    f32: |rng| 2.0 * rng.f32() - 1.0;
    f64: |rng| 2.0 * rng.f64() - 1.0;
    f16: |rng| f16::from_f32(f32::random(rng));
    bf16: |rng| bf16::from_f32(f32::random(rng));
    u8: |rng| rng.u8(..);
    // A kernel's words. These bits are also a normal `f16`, and as good as any for integers.
    u16: |rng| bf16::random(rng).to_bits();
    u32: |rng| bytemuck::cast([u16::random(rng), u16::random(rng)]);
}
