//! Divides scratch memory into buffers. One description gives both the total size and the offsets.

use super::scratch::ALIGN;

/// Buffers that follow each other, each aligned to [`ALIGN`]. A size that overflows saturates.
#[derive(Clone, Copy, Default)]
pub struct ScratchLayout {
    bytes: usize,
}

impl ScratchLayout {
    /// Appends a buffer for `len` elements of `T`.
    #[inline]
    pub fn add<T>(&mut self, len: usize) -> Buffer {
        let buffer = Buffer { offset: self.bytes, capacity: len.saturating_mul(size_of::<T>()) };
        let padded = buffer.capacity.checked_next_multiple_of(ALIGN).unwrap_or(usize::MAX);
        self.bytes = self.bytes.saturating_add(padded);
        buffer
    }

    #[inline]
    pub fn bytes(&self) -> usize {
        self.bytes
    }
}

/// One buffer of a [`ScratchLayout`]. The default is empty.
#[derive(Clone, Copy, Debug, Default)]
pub struct Buffer {
    offset: usize,
    /// In bytes.
    capacity: usize,
}

impl Buffer {
    /// The buffer's address in `memory`, for `len` elements of `T`.
    #[inline]
    #[track_caller]
    pub fn get<T>(&self, memory: *mut u8, len: usize) -> *mut T {
        let (bytes, capacity) = (len * size_of::<T>(), self.capacity);
        debug_assert!(bytes <= capacity, "{bytes} bytes exceed a scratch buffer of {capacity}");
        memory.wrapping_add(self.offset).cast()
    }
}
