//! Working memory that outlives a call.

use super::error::{Result, refuse};
use alloc::vec::Vec;
use core::{fmt, mem::MaybeUninit};

/// The alignment of scratch memory, in bytes.
pub(crate) const ALIGN: usize = crate::kernels::layout::stream::BLOCK;
/// Unoptimised frames leave less of the stack.
const STACK_BYTES: usize = if cfg!(unoptimized) { 2 << 10 } else { 16 << 10 };

/// Room on the stack, aligned as scratch memory is.
#[repr(align(256))]
pub(crate) struct Stack<const BYTES: usize>(MaybeUninit<[u8; BYTES]>);

impl<const BYTES: usize> Stack<BYTES> {
    /// An unoptimised build copies the buffer at each move, so build a value that contains one in
    /// a `const` block.
    #[inline(always)]
    pub const fn new() -> Self {
        const { assert!(align_of::<Self>() == ALIGN) };
        const { Self(MaybeUninit::uninit()) }
    }

    #[inline(always)]
    pub fn start<T>(&mut self) -> *mut T {
        self.0.as_mut_ptr().cast()
    }
}

/// Working memory for plans. One serves any number of plans in turn; each thread needs its own.
///
/// It grows when a plan needs more than it has, and never shrinks. One that holds a plan's
/// `scratch_bytes()` runs that plan without allocating.
#[derive(Default)]
pub struct Scratch {
    /// Only its spare capacity is used. Aligning within it keeps to plain `malloc`.
    memory: Vec<u8>,
}

impl Scratch {
    /// An empty scratch, which has allocated nothing.
    #[inline]
    pub const fn new() -> Self {
        Self { memory: Vec::new() }
    }

    /// A scratch that holds `bytes`.
    ///
    /// # Errors
    /// If they cannot be allocated.
    pub fn with_bytes(bytes: usize) -> Result<Self> {
        let mut scratch = Self::new();
        scratch.reserve(bytes)?;
        Ok(scratch)
    }

    /// How many bytes it holds.
    pub fn bytes(&self) -> usize {
        self.memory.capacity().saturating_sub(ALIGN)
    }

    /// Grows to hold at least `bytes`.
    ///
    /// # Errors
    /// If they cannot be allocated.
    pub fn reserve(&mut self, bytes: usize) -> Result<()> {
        self.take("scratch", bytes).map(drop)
    }

    /// Room for `bytes`, aligned to [`ALIGN`] unless they are 0, until the next call.
    pub(crate) fn take(&mut self, argument: &'static str, bytes: usize) -> Result<*mut u8> {
        if bytes > self.bytes() {
            self.memory = room_for(argument, bytes.saturating_add(ALIGN))?;
        }
        Ok(self.memory.as_mut_ptr().map_addr(|address| address.next_multiple_of(ALIGN)))
    }

    /// Calls `work` with aligned room for `bytes`. A little comes from the stack, so that small
    /// calls never allocate.
    #[inline]
    pub(crate) fn lend(&mut self, bytes: usize, work: impl FnOnce(*mut u8)) -> Result<()> {
        #[inline(never)]
        fn on_stack(work: impl FnOnce(*mut u8)) {
            work(Stack::<STACK_BYTES>::new().start());
        }

        match bytes {
            1..=STACK_BYTES if bytes > self.bytes() => on_stack(work),
            _ => work(self.take("scratch", bytes)?),
        }
        Ok(())
    }
}

/// `Vec::with_capacity`, which fails where that would abort.
pub(crate) fn room_for<T>(argument: &'static str, len: usize) -> Result<Vec<T>> {
    let mut room = Vec::new();
    if room.try_reserve_exact(len).is_err() {
        match len.checked_mul(size_of::<T>()) {
            Some(bytes) => refuse!(OutOfMemory, argument, "cannot allocate {bytes} bytes"),
            None => refuse!(OutOfMemory, argument, "cannot allocate {len} elements"),
        }
    }
    Ok(room)
}

impl fmt::Debug for Scratch {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "Scratch({} bytes)", self.bytes())
    }
}
