//! An allocator that counts, that can run out, and that catches writes past a block, since scratch
//! memory has no guard pages.

use std::{
    alloc::{GlobalAlloc, Layout, System},
    cell::Cell,
    process, thread,
};

const CANARY: [u8; 256] = [0xFB; 256];

thread_local! {
    static ALLOCATIONS: Cell<usize> = const { Cell::new(0) };
    static BYTES: Cell<usize> = const { Cell::new(0) };
    static LIMIT: Cell<Limit> = const { Cell::new(Limit { bytes: usize::MAX, spared: 0 }) };
}

/// Allocations of over `bytes` fail, after the first `spared` of them.
#[derive(Clone, Copy)]
struct Limit {
    bytes: usize,
    spared: usize,
}

/// Calls `work`, while this thread's allocations of over `bytes` fail.
pub fn limited<T>(bytes: usize, work: impl FnOnce() -> T) -> T {
    within(Limit { bytes, spared: 0 }, work)
}

/// Calls `work`, while this thread may make only so many `allocations` of over a page.
#[cfg(feature = "conv")]
pub fn running_out<T>(allocations: usize, work: impl FnOnce() -> T) -> T {
    within(Limit { bytes: 4096, spared: allocations }, work)
}

fn within<T>(limit: Limit, work: impl FnOnce() -> T) -> T {
    struct Restore(Limit);

    impl Drop for Restore {
        fn drop(&mut self) {
            LIMIT.set(self.0);
        }
    }
    let _restore = Restore(LIMIT.replace(limit));
    work()
}

fn allows(bytes: usize) -> bool {
    let limit = LIMIT.get();
    if bytes <= limit.bytes || thread::panicking() {
        return true;
    }
    LIMIT.set(Limit { spared: limit.spared.saturating_sub(1), ..limit });
    limit.spared > 0
}

/// How many times this thread has allocated.
pub fn allocations() -> usize {
    ALLOCATIONS.get()
}

/// How much this thread has been given, freed or not.
#[cfg(feature = "conv")]
pub fn allocated_bytes() -> usize {
    BYTES.get()
}

struct Watched;

#[global_allocator]
static HEAP: Watched = Watched;

fn with_canary(layout: Layout) -> Option<Layout> {
    Some(layout.extend(Layout::for_value(&CANARY)).ok()?.0)
}

// SAFETY: every block is the start of a longer one from `System`, of the same alignment.
unsafe impl GlobalAlloc for Watched {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(allocations() + 1);
        let Some(longer) = with_canary(layout).filter(|_| allows(layout.size())) else {
            return std::ptr::null_mut();
        };
        // SAFETY: the longer block is not empty, and ends in room for the canary.
        unsafe {
            let block = System.alloc(longer);
            if !block.is_null() {
                BYTES.set(BYTES.get().wrapping_add(layout.size()));
                block.add(layout.size()).cast::<[u8; _]>().write(CANARY);
            }
            block
        }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: `alloc` made this block with the longer layout, and wrote its canary.
        unsafe {
            if CANARY != block.add(layout.size()).cast::<[u8; CANARY.len()]>().read() {
                // An allocator must not unwind.
                eprintln!("a write past a heap block of {} bytes", layout.size());
                process::abort();
            }
            System.dealloc(block, with_canary(layout).unwrap_unchecked());
        }
    }
}
