//! Copies or fills a grid of equal runs of bytes.
//!
//! A `memcpy` for each run would spend longer choosing its method than moving a short run. Here
//! the choice is made once: the widest chunk that fits, with the last chunk of a run stepping back
//! to end on its last byte. All element sizes share the code.

use crate::kernels::simd::{FloatOps, MAX_LANES, Routine, Simd};
use core::{
    marker::PhantomData,
    sync::atomic::{Ordering, compiler_fence},
};

/// The grid: `counts[0]` groups of `counts[1]` runs of `bytes` each. Strides count bytes.
#[derive(Clone, Copy)]
pub struct Runs {
    pub to: *mut u8,
    pub bytes: usize,
    pub counts: [usize; 2],
    pub strides: [usize; 2],
}

impl Runs {
    /// The runs are writable, and those at `from` are readable and apart from them.
    #[cfg_attr(not(unoptimized), inline(always))]
    pub unsafe fn copy<S: Simd>(&self, from: *const u8, strides: [usize; 2]) {
        S::run(Move { runs: self, source: Memory { from, strides } });
    }

    /// The runs are writable. They start and end on multiples of the period of `pattern`'s bytes.
    #[cfg_attr(not(unoptimized), inline(always))]
    pub unsafe fn fill<S: Simd>(&self, pattern: u32) {
        if self.bytes > 0 && self.counts[1] > 0 {
            S::run(Move { runs: self, source: Pattern(pattern) });
        }
    }
}

trait Source: Copy {
    /// Whether it is common enough to repay a loop for each length.
    const UNROLLS: bool;

    /// The distance between groups, and between the runs of one.
    fn strides(self) -> [usize; 2];
    /// Whether a step along `axis` leads to the end of a run of `bytes`.
    fn continues(self, axis: usize, bytes: usize) -> bool;
    fn moved(self, bytes: usize) -> Self;
    /// `C` is plain bytes, no wider than a vector.
    unsafe fn read<C: Copy>(self, offset: usize) -> C;
}

#[derive(Clone, Copy)]
struct Memory {
    from: *const u8,
    strides: [usize; 2],
}

impl Source for Memory {
    const UNROLLS: bool = true;

    #[cfg_attr(not(unoptimized), inline(always))]
    fn strides(self) -> [usize; 2] {
        self.strides
    }

    #[cfg_attr(not(unoptimized), inline(always))]
    fn continues(self, axis: usize, bytes: usize) -> bool {
        self.strides[axis] == bytes
    }

    #[cfg_attr(not(unoptimized), inline(always))]
    fn moved(self, bytes: usize) -> Self {
        Self { from: self.from.wrapping_add(bytes), ..self }
    }

    #[cfg_attr(not(unoptimized), inline(always))]
    unsafe fn read<C: Copy>(self, offset: usize) -> C {
        self.from.add(offset).cast::<C>().read_unaligned()
    }
}

#[derive(Clone, Copy)]
struct Pattern(u32);

impl Source for Pattern {
    const UNROLLS: bool = false;

    #[cfg_attr(not(unoptimized), inline(always))]
    fn strides(self) -> [usize; 2] {
        [0, 0]
    }

    #[cfg_attr(not(unoptimized), inline(always))]
    fn continues(self, _: usize, _: usize) -> bool {
        true
    }

    #[cfg_attr(not(unoptimized), inline(always))]
    fn moved(self, _: usize) -> Self {
        self
    }

    #[cfg_attr(not(unoptimized), inline(always))]
    unsafe fn read<C: Copy>(self, _: usize) -> C {
        let mut words = core::mem::MaybeUninit::<[u32; MAX_LANES]>::uninit();
        for word in 0..size_of::<C>().div_ceil(4) {
            words.as_mut_ptr().cast::<u32>().add(word).write(self.0);
        }
        words.as_ptr().cast::<C>().read_unaligned()
    }
}

struct Move<'a, From> {
    runs: &'a Runs,
    source: From,
}

impl<From: Source> Routine for Move<'_, From> {
    type Output = ();

    #[cfg_attr(not(unoptimized), inline(always))]
    unsafe fn run<S: Simd>(self) {
        let (mut runs, source) = (*self.runs, self.source);
        // Runs that follow each other on both sides are one.
        for axis in [1, 0] {
            if runs.strides[axis] == runs.bytes && source.continues(axis, runs.bytes) {
                runs.bytes *= core::mem::replace(&mut runs.counts[axis], 1);
            }
        }
        let vector = size_of::<S::U32>();
        match runs.bytes {
            64.. if vector == 64 => wide::<S, S::U32, [u128; 2], _>(runs, source),
            64.. if vector > 64 => wide::<S, [u128; 4], [u128; 2], _>(runs, source),
            32.. if vector > 32 => narrow::<[u128; 2], [u32; 4]>(runs, source),
            32.. if vector == 32 => wide::<S, S::U32, [u32; 4], _>(runs, source),
            16.. if vector < 32 => wide::<S, [u32; 4], u64, _>(runs, source),
            16.. => narrow::<[u32; 4], u64>(runs, source),
            8.. => narrow::<u64, u32>(runs, source),
            4.. => narrow::<u32, u16>(runs, source),
            2.. => narrow::<u16, u8>(runs, source),
            1 => narrow::<u8, u8>(runs, source),
            0 => {}
        }
    }
}

/// A run is one chunk `C` and less than another. `Half` is half a chunk.
#[cfg_attr(not(unoptimized), inline(always))]
unsafe fn narrow<C: Copy, Half: Copy>(runs: Runs, source: impl Source) {
    match runs.bytes - size_of::<C>() {
        0 => each(runs, source, Chunks::<C, (), 1>(PhantomData)),
        tail if tail <= size_of::<Half>() => each(runs, source, Chunks::<C, Half, 1>(PhantomData)),
        _ => each(runs, source, Chunks::<C, C, 1>(PhantomData)),
    }
}

/// A run is at least one chunk `C`. `Half` is half a chunk.
#[cfg_attr(not(unoptimized), inline(always))]
unsafe fn wide<S: Simd, C: Copy, Half: Copy, From: Source>(runs: Runs, source: From) {
    let size = size_of::<C>();
    match (runs.bytes - 1) / size_of::<Half>() {
        _ if runs.bytes < 2 * size => narrow::<C, Half>(runs, source),
        _ if !From::UNROLLS => each(runs, source, Long::<S, C>(PhantomData)),
        3 => each(runs, source, Chunks::<C, (), 2>(PhantomData)),
        4 => each(runs, source, Chunks::<C, Half, 2>(PhantomData)),
        5 => each(runs, source, Chunks::<C, C, 2>(PhantomData)),
        6 | 7 => each(runs, source, Chunks::<C, C, 3>(PhantomData)),
        8 => each(runs, source, Chunks::<C, Half, 4>(PhantomData)),
        _ => each(runs, source, Long::<S, C>(PhantomData)),
    }
}

/// One flat loop: the compiler would unroll an inner one, whose few turns never repay the set-up.
#[cfg_attr(not(unoptimized), inline(always))]
unsafe fn each<M: Method, From: Source>(runs: Runs, mut source: From, method: M) {
    let Runs { mut to, bytes, counts: [groups, count], strides } = runs;
    if const { M::IS_SHORT && From::UNROLLS } && count == 3 {
        // The rows of the commonest window, on which the loop would cost more than the moves.
        for _ in 0..groups {
            for run in 0..3 {
                method.put(
                    to.add(run * strides[1]),
                    source.moved(run * source.strides()[1]),
                    bytes,
                );
            }
            (to, source) = (to.wrapping_add(strides[0]), source.moved(source.strides()[0]));
            compiler_fence(Ordering::SeqCst);
        }
        return;
    }
    let to_next_group = |[group, run]: [usize; 2]| group.wrapping_sub(run.wrapping_mul(count));
    let (to_jump, from_jump) = (to_next_group(strides), to_next_group(source.strides()));
    let mut left = count;
    for _ in 0..groups * count {
        method.put(to, source, bytes);
        (to, source) = (to.wrapping_add(strides[1]), source.moved(source.strides()[1]));
        left -= 1;
        if left == 0 {
            // This emits nothing, but keeps a predicted branch from becoming three selects.
            compiler_fence(Ordering::SeqCst);
            left = count;
            (to, source) = (to.wrapping_add(to_jump), source.moved(from_jump));
        }
    }
}

/// A way to move one run.
trait Method: Copy {
    const IS_SHORT: bool = false;

    unsafe fn put(self, to: *mut u8, source: impl Source, bytes: usize);
}

#[cfg_attr(not(unoptimized), inline(always))]
unsafe fn put<C: Copy>(to: *mut u8, source: impl Source, offset: usize) {
    to.add(offset).cast::<C>().write_unaligned(source.read(offset));
}

/// `N` chunks `C`, and a `Tail` that ends the run.
#[derive(Clone, Copy)]
struct Chunks<C, Tail, const N: usize>(PhantomData<(C, Tail)>);

impl<C: Copy, Tail: Copy, const N: usize> Method for Chunks<C, Tail, N> {
    const IS_SHORT: bool = N == 1;

    #[cfg_attr(not(unoptimized), inline(always))]
    unsafe fn put(self, to: *mut u8, source: impl Source, bytes: usize) {
        // Loads go first, so that none waits on a store that only looks like its address.
        let mut chunks = [source.read::<C>(0); N];
        for chunk in 1..N {
            chunks[chunk] = source.read(chunk * size_of::<C>());
        }
        let last = bytes - size_of::<Tail>();
        let tail = source.read::<Tail>(last);
        for chunk in 0..N {
            to.cast::<C>().add(chunk).write_unaligned(chunks[chunk]);
        }
        to.add(last).cast::<Tail>().write_unaligned(tail);
    }
}

/// Aligns the stores, since one that crosses a cache line costs two.
#[derive(Clone, Copy)]
struct Long<S, C>(PhantomData<(S, C)>);

/// How far ahead of the stores their cache lines are asked for, in bytes.
const PREFETCH_DISTANCE: usize = 1024;

impl<S: Simd, C: Copy> Method for Long<S, C> {
    #[cfg_attr(not(unoptimized), inline(always))]
    unsafe fn put(self, to: *mut u8, source: impl Source, bytes: usize) {
        let (size, step) = (size_of::<C>(), size_of::<C>().max(64));
        put::<C>(to, source, 0);
        let mut offset = size - to.addr() % size;
        while offset + step < bytes {
            S::F32::prefetch(to.wrapping_add(offset + PREFETCH_DISTANCE).cast());
            for chunk in 0..step / size {
                put::<C>(to, source, offset + chunk * size);
            }
            offset += step;
        }
        for _ in 1..step / size {
            if offset + size < bytes {
                put::<C>(to, source, offset);
                offset += size;
            }
        }
        put::<C>(to, source, bytes - size);
    }
}
