//! Writes a contiguous output with non-temporal stores.
//!
//! Those must be whole aligned cache lines, and a kernel's output is neither. So kernels write a little
//! at a time to a buffer in the L1 cache, whose complete blocks are then stored.

use crate::{
    micro::stream::{Args, BLOCK, Kernel},
    runtime::Isa,
};

pub struct NonTemporalWriter {
    kernel: &'static Kernel,
    /// Holds the bytes for `target + skip..target + len`, at the same offsets.
    buffer: *mut u8,
    /// It is aligned, so it may lie before the output.
    target: *mut u8,
    skip: usize,
    len: usize,
}

impl NonTemporalWriter {
    /// `buffer` is aligned to [`BLOCK`].
    pub fn new(isa: Isa, output: *mut u8, buffer: *mut u8) -> Self {
        let skip = output.addr() % BLOCK;
        Self {
            kernel: Kernel::best(isa),
            buffer,
            target: output.wrapping_sub(skip),
            skip,
            len: skip,
        }
    }

    /// Where the next bytes of the output go. It is within the first [`BLOCK`] of the buffer.
    #[inline]
    pub fn get_cursor(&self) -> *mut u8 {
        self.buffer.wrapping_add(self.len)
    }

    /// Appends `bytes` from the cursor to the output.
    ///
    /// # Safety
    /// They are initialised, and the output has that many more writable bytes. Nothing touches the
    /// output before [`finish`](Self::finish).
    #[inline]
    pub unsafe fn commit(&mut self, bytes: usize) {
        self.len += bytes;
        let (complete, remainder) = (self.len - self.len % BLOCK, self.len % BLOCK);
        if complete == 0 {
            return;
        }
        let first = self.skip.next_multiple_of(BLOCK);
        // SAFETY: `skip..len` is initialised in `buffer` and writable at `target`, and `finish` fences.
        unsafe {
            if self.skip > 0 {
                self.copy_with_plain_stores(BLOCK);
            }
            let (input, output) = (self.buffer.add(first), self.target.wrapping_add(first));
            self.kernel.call(&Args {
                blocks: (complete - first) / BLOCK,
                input,
                output,
                fence: false,
            });
            if remainder > 0 {
                self.buffer.copy_from_nonoverlapping(self.buffer.add(complete), remainder);
            }
        }
        (self.target, self.skip, self.len) = (self.target.wrapping_add(complete), 0, remainder);
    }

    /// Writes the last, partial block, and waits for all the stores.
    ///
    /// # Safety
    /// The output is still writable.
    pub unsafe fn finish(self) {
        let (input, output) = (self.buffer, self.buffer.wrapping_add(BLOCK));
        // SAFETY: `skip..len` is the end of the output, and the last call copies nothing.
        unsafe {
            self.copy_with_plain_stores(self.len);
            self.kernel.call(&Args { blocks: 0, input, output, fence: true });
        }
    }

    /// # Safety
    /// `skip..end` is initialised in `buffer`, and writable at `target`.
    unsafe fn copy_with_plain_stores(&self, end: usize) {
        let (from, to) = (self.buffer.wrapping_add(self.skip), self.target.wrapping_add(self.skip));
        // SAFETY: both have `end - skip` bytes, and the buffer is apart from the output.
        unsafe { to.copy_from_nonoverlapping(from, end - self.skip) };
    }
}
