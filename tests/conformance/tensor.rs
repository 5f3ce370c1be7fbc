//! Dense tensors in guarded buffers, and their element types.

use crate::support::{Buffer, Guard, Sample};
use safetensors::{Dtype, tensor::TensorView};
use ukern::{Element, View, ViewMut};

/// An element type of the cases.
pub trait Number: Element + Sample + Into<f64> {
    const DTYPE: Dtype;
}

macro_rules! numbers {
    ($($type:ty = $dtype:ident),*) => {$(
        impl Number for $type {
            const DTYPE: Dtype = Dtype::$dtype;
        }
    )*};
}
numbers!(f32 = F32, f64 = F64, u32 = U32, i32 = I32, u8 = U8, i8 = I8, i16 = I16, u16 = U16);
#[cfg(feature = "half")]
numbers!(ukern::f16 = F16, ukern::bf16 = BF16);

pub struct Tensor<T, const R: usize> {
    pub shape: [usize; R],
    pub data: Buffer<T>,
}

impl<T: Number, const R: usize> Tensor<T, R> {
    /// Missing axes are a batch of 1. Axes past the rank are merged into the last, as im2col's
    /// `[KH, KW, C]` are.
    pub fn load(stored: &TensorView, guard: Guard) -> Self {
        // Where halves are only moved, their bits stand in for them.
        if (stored.dtype(), T::DTYPE) != (Dtype::F16, Dtype::U16) {
            assert_eq!(stored.dtype(), T::DTYPE, "the type of a tensor");
        }
        let axes = [&[1; R][..R.saturating_sub(stored.shape().len())], stored.shape()].concat();
        let mut shape: [usize; R] = *axes.first_chunk().unwrap();
        shape[R - 1] = axes[R - 1..].iter().product();
        let elements = stored.data().chunks(size_of::<T>()).map(bytemuck::pod_read_unaligned);
        Self { shape, data: Buffer::from_slice(&elements.collect::<Vec<_>>(), guard) }
    }

    pub fn unwritten(shape: [usize; R], guard: Guard) -> Self {
        Self { shape, data: Buffer::filled(shape.iter().product(), guard, T::UNWRITTEN) }
    }

    pub fn view(&self) -> View<'_, T, R> {
        View::new(&self.data, self.shape).unwrap()
    }

    pub fn view_mut(&mut self) -> ViewMut<'_, T, R> {
        ViewMut::new(&mut self.data, self.shape).unwrap()
    }

    /// The position of the element at `offset`.
    pub fn position(&self, offset: usize) -> [usize; R] {
        std::array::from_fn(|axis| offset / self.view().strides()[axis] % self.shape[axis])
    }
}
