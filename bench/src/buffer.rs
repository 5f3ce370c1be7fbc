//! Operands that start on a cache line, so that no time depends on the allocator's luck.

use std::ops::{Deref, DerefMut, Range};
use std::sync::atomic::{AtomicU64, Ordering};

use bytemuck::Pod;

use crate::Random;

const CACHE_LINE: usize = 64;

/// A 64-byte-aligned slice. A spare line follows it, since XNNPACK reads past its inputs.
pub struct Buffer<T> {
    storage: Vec<T>,
    aligned: Range<usize>,
}

impl<T: Pod> Buffer<T> {
    /// A buffer of zeros, for an output: until it is written, all its pages may be the same one.
    pub fn zeroed(len: usize) -> Self {
        let storage = vec![T::zeroed(); len + 2 * CACHE_LINE / size_of::<T>()];
        let start = storage.as_ptr().align_offset(CACHE_LINE);
        Self { storage, aligned: start..start + len }
    }

    /// A buffer of arbitrary bits, for a kernel that only moves them.
    pub fn arbitrary(len: usize) -> Self {
        let mut buffer = Self::zeroed(len);
        bytemuck::cast_slice_mut(&mut buffer).fill(0x5a_u8);
        buffer
    }
}

impl<T: Random> Buffer<T> {
    /// A buffer of random values. Each call gives new ones, and each run the same.
    pub fn random(len: usize) -> Self {
        static SEED: AtomicU64 = AtomicU64::new(0);
        let mut rng = fastrand::Rng::with_seed(SEED.fetch_add(1, Ordering::Relaxed));
        let mut buffer = Self::zeroed(len);
        buffer.fill_with(|| T::random(&mut rng));
        buffer
    }
}

impl<T> Deref for Buffer<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.storage[self.aligned.clone()]
    }
}

impl<T> DerefMut for Buffer<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.storage[self.aligned.clone()]
    }
}
