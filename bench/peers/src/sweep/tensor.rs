//! Operands as callers hold them, and the indexing of the plain loops.

use std::ops::{Index, IndexMut};

use bytemuck::Pod;
use fastrand::Rng;
use ukern::{View, ViewMut, bf16, f16};
use ukern_bench::Buffer;

pub trait Number: Pod + Send + Sync {
    /// A random value, from a number between −1 and 1.
    fn spread(unit: f32) -> Self;
    fn real(self) -> f32;
    fn nearest(real: f32) -> Self;
}

macro_rules! numbers {
    ($($T:ty: $scale:expr, $offset:expr;)*) => {$(
        impl Number for $T {
            fn spread(unit: f32) -> Self {
                (unit * $scale + $offset) as _
            }
            fn real(self) -> f32 {
                self as _
            }
            fn nearest(real: f32) -> Self {
                real as _
            }
        }
    )*};
    ($($Half:ty),*) => {$(
        impl Number for $Half {
            fn spread(unit: f32) -> Self {
                Self::from_f32(unit)
            }
            fn real(self) -> f32 {
                self.to_f32()
            }
            fn nearest(real: f32) -> Self {
                Self::from_f32(real)
            }
        }
    )*};
}

numbers!(f16, bf16);
numbers! {
    f32: 1.0, 0.0;
    f64: 1.0, 0.0;
    i8: 128.0, 0.0;
    u8: 128.0, 128.0;
    i16: 32768.0, 0.0;
    u16: 32768.0, 32768.0;
    i32: 1024.0, 0.0;
    u32: 1024.0, 1024.0;
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Placement {
    /// Dense, from a cache line.
    Aligned,
    /// Dense, from one element after a cache line.
    Unaligned,
    /// A part of a tensor that is larger along the last two axes.
    Cropped,
    /// Each row starts a power of two after the one before.
    PowerOfTwo,
}

/// The last axis is contiguous.
pub struct Tensor<T, const R: usize> {
    pub shape: [usize; R],
    strides: [usize; R],
    first: usize,
    data: Buffer<T>,
}

impl<T: Number, const R: usize> Tensor<T, R> {
    pub fn random(shape: [usize; R], placement: Placement) -> Self {
        /// A prime, too long for a branch predictor to learn. Drawing more would only take time.
        const PERIOD: usize = 32749;
        let (mut strides, mut len) = ([0; R], 1);
        for axis in (0..R).rev() {
            strides[axis] = len;
            len *= match (placement, R - axis) {
                (Placement::Cropped, 1 | 2) if axis > 0 => shape[axis] + 3,
                (Placement::PowerOfTwo, 1) => shape[axis].next_power_of_two(),
                _ => shape[axis],
            };
        }
        let first = usize::from(matches!(placement, Placement::Unaligned | Placement::Cropped));
        let (mut data, mut rng) = (Buffer::zeroed(first + len), Rng::with_seed(len as u64));
        let (head, rest) = data.split_at_mut(PERIOD.min(len));
        head.fill_with(|| T::spread(2.0 * rng.f32() - 1.0));
        rest.chunks_mut(PERIOD).for_each(|part| part.copy_from_slice(&head[..part.len()]));
        Self { shape, strides, first, data }
    }

    pub fn len(&self) -> usize {
        self.shape.iter().product()
    }

    pub fn bytes(&self) -> usize {
        self.len() * size_of::<T>()
    }

    #[inline]
    pub fn view(&self) -> View<'_, T, R> {
        View::strided(&self.data[self.first..], self.shape, self.strides).expect("it fits")
    }

    #[inline]
    pub fn view_mut(&mut self) -> ViewMut<'_, T, R> {
        ViewMut::strided(&mut self.data[self.first..], self.shape, self.strides).expect("it fits")
    }

    #[inline]
    fn offset(&self, at: [usize; R]) -> usize {
        (0..R - 1)
            .fold(self.first + at[R - 1], |offset, axis| offset + at[axis] * self.strides[axis])
    }

    /// The elements from `at` to the end of its row.
    #[inline]
    pub fn row(&self, at: [usize; R]) -> &[T] {
        &self.data[self.offset(at)..][..self.shape[R - 1] - at[R - 1]]
    }

    /// Gives `visit` each row in turn, and where it starts.
    #[inline]
    pub fn rows(&mut self, mut visit: impl FnMut([usize; R], &mut [T])) {
        let mut at = [0; R];
        loop {
            let start = self.offset(at);
            visit(at, &mut self.data[start..][..self.shape[R - 1]]);
            let Some(axis) = (0..R - 1).rfind(|&axis| at[axis] + 1 < self.shape[axis]) else {
                return;
            };
            at[axis] += 1;
            at[axis + 1..].fill(0);
        }
    }

    /// Sets each element, in memory order.
    #[inline]
    pub fn fill(&mut self, mut value: impl FnMut([usize; R]) -> T) {
        self.rows(|mut at, row| {
            for (position, element) in row.iter_mut().enumerate() {
                at[R - 1] = position;
                *element = value(at);
            }
        });
    }

    /// Sets each element from the same one of `x`, in a loop that the compiler can vectorise.
    #[inline]
    pub fn map<X: Number>(&mut self, x: &Tensor<X, R>, function: impl Fn(X) -> T) {
        self.rows(|at, row| row.iter_mut().zip(x.row(at)).for_each(|(y, &x)| *y = function(x)));
    }

    pub fn reals(&mut self) -> Vec<f32> {
        let mut reals = Vec::with_capacity(self.len());
        self.rows(|_, row| reals.extend(row.iter().map(|element| element.real())));
        reals
    }
}

impl<T: Number, const R: usize> Index<[usize; R]> for Tensor<T, R> {
    type Output = T;

    #[inline]
    fn index(&self, at: [usize; R]) -> &T {
        &self.data[self.offset(at)]
    }
}

impl<T: Number, const R: usize> IndexMut<[usize; R]> for Tensor<T, R> {
    #[inline]
    fn index_mut(&mut self, at: [usize; R]) -> &mut T {
        let offset = self.offset(at);
        &mut self.data[offset]
    }
}
