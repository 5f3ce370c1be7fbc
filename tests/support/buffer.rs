//! Buffers that catch an access outside them.

use std::{
    ops::{Deref, DerefMut},
    slice,
};

/// The end of a buffer that touches a guard page.
#[derive(Clone, Copy, Debug)]
pub enum Guard {
    Before,
    After,
}

impl Guard {
    pub const BOTH: [Self; 2] = [Self::Before, Self::After];
}

/// A slice at one end of a guarded region. The rest of the region is a canary, checked on drop, so
/// a stray write is caught at either end, and also where there are no guard pages.
pub struct Buffer<T> {
    region: region::Region,
    start: *mut T,
    len: usize,
}

// SAFETY: it owns its elements, like a `Vec`.
unsafe impl<T: Sync> Sync for Buffer<T> {}

const CANARY: u8 = 0xFB;
/// How much of the canary is checked on each side.
const MARGIN: usize = 512;

impl<T: Copy> Buffer<T> {
    pub fn from_fn(len: usize, guard: Guard, mut element: impl FnMut(usize) -> T) -> Self {
        let bytes = len * size_of::<T>();
        let region = region::Region::new(bytes + 2 * MARGIN);
        let offset = match guard {
            Guard::Before => region::SLACK,
            Guard::After => region.len() - region::SLACK - bytes,
        };
        let buffer = Self { start: region.start().wrapping_add(offset).cast(), region, len };
        // SAFETY: the margins and the elements lie within the region, which is aligned at both ends.
        unsafe {
            buffer.margins().into_iter().for_each(|(start, len)| start.write_bytes(CANARY, len));
            (0..len).for_each(|i| buffer.start.add(i).write(element(i)));
        }
        buffer
    }

    pub fn filled(len: usize, guard: Guard, value: T) -> Self {
        Self::from_fn(len, guard, |_| value)
    }

    pub fn from_slice(values: &[T], guard: Guard) -> Self {
        Self::from_fn(values.len(), guard, |i| values[i])
    }
}

impl<T> Buffer<T> {
    fn margins(&self) -> [(*mut u8, usize); 2] {
        let (start, end) =
            (self.start.cast::<u8>(), self.start.wrapping_add(self.len).cast::<u8>());
        let before = MARGIN.min(start.addr() - self.region.start().addr());
        let after = MARGIN.min(self.region.start().addr() + self.region.len() - end.addr());
        [(start.wrapping_sub(before), before), (end, after)]
    }
}

impl<T> Deref for Buffer<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        // SAFETY: `from_fn` initialised the elements, and the region is this buffer's alone.
        unsafe { slice::from_raw_parts(self.start, self.len) }
    }
}

impl<T> DerefMut for Buffer<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as for `deref`.
        unsafe { slice::from_raw_parts_mut(self.start, self.len) }
    }
}

impl<T> Drop for Buffer<T> {
    fn drop(&mut self) {
        for ((start, len), side) in self.margins().into_iter().zip(["before", "after"]) {
            // SAFETY: `from_fn` initialised the margins.
            let intact = unsafe { slice::from_raw_parts(start, len) } == &[CANARY; MARGIN][..len];
            assert!(intact || std::thread::panicking(), "a write {side} a buffer");
        }
    }
}

#[cfg(unix)]
mod region {
    use std::{cell::RefCell, ptr};

    /// The distance from a buffer to the end of its region.
    pub const SLACK: usize = 0;
    /// A multiple of every page size in use.
    const PAGE: usize = 64 << 10;

    /// Memory between two pages that fault.
    pub struct Region(*mut u8, usize);

    thread_local! {
        /// Regions of one page, kept since mapping is slow, above all under emulation.
        static SPARE: RefCell<Vec<*mut u8>> = const { RefCell::new(Vec::new()) };
    }

    impl Region {
        pub fn new(bytes: usize) -> Self {
            let len = bytes.next_multiple_of(PAGE);
            if len == PAGE
                && let Some(start) = SPARE.with_borrow_mut(Vec::pop)
            {
                return Self(start, len);
            }
            let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
            // SAFETY: this makes a new mapping, and opens its middle.
            unsafe {
                let all =
                    libc::mmap(ptr::null_mut(), len + 2 * PAGE, libc::PROT_NONE, flags, -1, 0);
                assert_ne!(all, libc::MAP_FAILED);
                assert_eq!(
                    libc::mprotect(all.add(PAGE), len, libc::PROT_READ | libc::PROT_WRITE),
                    0
                );
                Self(all.add(PAGE).cast(), len)
            }
        }

        pub fn start(&self) -> *mut u8 {
            self.0
        }

        pub fn len(&self) -> usize {
            self.1
        }
    }

    impl Drop for Region {
        fn drop(&mut self) {
            if self.1 == PAGE {
                return SPARE.with_borrow_mut(|spare| spare.push(self.0));
            }
            // SAFETY: this is the mapping that `new` made, and its buffer is gone.
            unsafe { libc::munmap(self.0.sub(PAGE).cast(), self.1 + 2 * PAGE) };
        }
    }
}

#[cfg(not(unix))]
mod region {
    use std::alloc::{Layout, alloc, dealloc};

    /// The distance from a buffer to the end of its region: room for the canary.
    pub const SLACK: usize = super::MARGIN;

    /// Plain memory, for targets with no guard pages.
    pub struct Region(*mut u8, Layout);

    impl Region {
        pub fn new(bytes: usize) -> Self {
            let layout = Layout::from_size_align(bytes, SLACK).unwrap().pad_to_align();
            // SAFETY: the margins make the size more than zero.
            let start = unsafe { alloc(layout) };
            assert!(!start.is_null());
            Self(start, layout)
        }

        pub fn start(&self) -> *mut u8 {
            self.0
        }

        pub fn len(&self) -> usize {
            self.1.size()
        }
    }

    impl Drop for Region {
        fn drop(&mut self) {
            // SAFETY: `new` allocated this with this layout.
            unsafe { dealloc(self.0, self.1) };
        }
    }
}
