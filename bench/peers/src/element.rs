//! The types of elements, as values, so that one suite serves them all.

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use serde::{Deserialize, Serialize};
use ukern::{bf16, f16};
use ukern_bench::{Buffer, Random};

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
#[repr(u8)]
pub enum Element {
    F64,
    F32,
    F16,
    Bf16,
    U8,
    I8,
    /// An `i8` from −64 to 63, so that two of its products with a byte fit in an `i16`.
    #[serde(skip_deserializing)]
    I7,
    I32,
    U16,
    I16,
    U32,
}

impl Element {
    pub fn size(self) -> usize {
        match self {
            Self::F64 => 8,
            Self::F32 | Self::I32 | Self::U32 => 4,
            Self::F16 | Self::Bf16 | Self::U16 | Self::I16 => 2,
            Self::U8 | Self::I8 | Self::I7 => 1,
        }
    }

    /// The bytes of `len` elements: floats from −1 to 1, or integers from all their range.
    pub fn random(self, len: usize) -> Buffer<u8> {
        fn fill<T: Random>(bytes: &mut [u8]) {
            let elements = cast_slice_mut::<_, T>(bytes);
            elements.copy_from_slice(&Buffer::random(elements.len()));
        }
        let mut bytes = Buffer::zeroed(len * self.size());
        match self {
            Self::F64 => fill::<f64>(&mut bytes),
            Self::F32 => fill::<f32>(&mut bytes),
            Self::F16 => fill::<f16>(&mut bytes),
            Self::Bf16 => fill::<bf16>(&mut bytes),
            _ => fill::<u8>(&mut bytes),
        }
        if self == Self::I7 {
            cast_slice_mut::<_, i8>(&mut bytes).iter_mut().for_each(|weight| *weight >>= 1);
        }
        bytes
    }

    /// All the elements of `bytes`, rounded to `f32`.
    pub fn widen(self, bytes: &[u8]) -> Vec<f32> {
        (0..bytes.len() / self.size()).map(|index| self.read(bytes, index) as f32).collect()
    }

    /// The element at `index` of `bytes`.
    pub fn read(self, bytes: &[u8], index: usize) -> f64 {
        fn read<T: Pod + Into<f64>>(bytes: &[u8], index: usize) -> f64 {
            cast_slice::<_, T>(bytes)[index].into()
        }
        match self {
            Self::F64 => read::<f64>(bytes, index),
            Self::F32 => read::<f32>(bytes, index),
            Self::F16 => read::<f16>(bytes, index),
            Self::Bf16 => read::<bf16>(bytes, index),
            Self::U8 => read::<u8>(bytes, index),
            Self::I8 | Self::I7 => read::<i8>(bytes, index),
            Self::I32 => read::<i32>(bytes, index),
            Self::U16 => read::<u16>(bytes, index),
            Self::I16 => read::<i16>(bytes, index),
            Self::U32 => read::<u32>(bytes, index),
        }
    }
}
