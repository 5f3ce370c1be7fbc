//! Reduces the windows of one tile: each row from left to right, and then the rows from the top.

use super::nest::TILE;
use crate::kernels::simd::{
    F32Ops, FloatOps, Routine, Simd, U32Ops, Vector,
    compensated::{CHAIN, Compensated},
    fold::{Fold, MaxOrNan, Sum},
    mask::first_lanes,
};
use core::marker::PhantomData;

/// The elements that make a vector. A caller's constant leaves no trace of the others in its loop.
#[derive(Clone, Copy)]
pub enum Load {
    Whole,
    /// Every second.
    Even,
    /// The same, for windows of at least two adjacent columns, which then share their loads.
    Pairs,
    /// This many, and then zeros.
    First(usize),
    /// This many, and then values that change no result.
    Tail(usize),
}

impl Load {
    /// A later column of the window at `first`, moved by `offset`.
    #[cfg_attr(not(unoptimized), inline(always))]
    unsafe fn column<S: Simd, F: Fold>(
        self,
        first: *const f32,
        [column, stride]: [usize; 2],
        offset: usize,
    ) -> S::F32 {
        match self {
            Self::Pairs => S::F32::load_pairs(first.add(offset).add(column - 1), 1),
            _ => self.from::<S, F>(first.add(column * stride).add(offset)),
        }
    }

    #[cfg_attr(not(unoptimized), inline(always))]
    unsafe fn from<S: Simd, F: Fold>(self, at: *const f32) -> S::F32 {
        match self {
            Self::Whole => S::F32::load(at),
            Self::Even => S::F32::load_even(at),
            Self::Pairs => S::F32::load_pairs(at, 0),
            Self::First(count) => S::F32::load_first(at, count),
            Self::Tail(count) => {
                let (taps, empty) = (S::F32::load_first(at, count), S::F32::splat(F::EMPTY));
                S::F32::select(first_lanes::<S>(count), taps, empty)
            }
        }
    }
}

#[derive(Clone, Copy)]
pub struct Taps {
    pub load: Load,
    pub first: *const f32,
    /// From a tap to each vector of the tile.
    pub offsets: [usize; TILE],
    /// A row has at least one column.
    pub window: [usize; 2],
    pub strides: [usize; 2],
}

impl Taps {
    /// # Safety
    /// The elements of `load` are readable at each offset from each tap.
    #[cfg_attr(not(unoptimized), inline(always))]
    pub unsafe fn reduce<S: Simd, F: Fold>(self) -> [S::F32; TILE] {
        if !F::IS_SUM || self.window[0] * self.window[1] <= CHAIN {
            let (values, probe) = self.fold::<S, F>();
            if F::IS_SUM || !probe.any_nan() {
                return values;
            }
        }
        carefully::<S, F>(self)
    }

    /// The same bits as [`reduce`](Self::reduce), for 3×3 windows that are `STEP` rows apart, and so
    /// share rows.
    #[cfg_attr(not(unoptimized), inline(always))]
    pub unsafe fn reduce_stacked<S: Simd, F: Fold, const STEP: usize>(self) -> [S::F32; TILE] {
        let (mut sums, mut probe) =
            ([S::F32::splat(F::EMPTY); 3 * TILE], S::F32::splat(Sum::EMPTY));
        for row in 0..STEP * (TILE - 1) + 3 {
            let (offset, across) = (row * self.strides[0], self.strides[1]);
            let left = self.load.from::<S, F>(self.first.add(offset));
            let middle = self.load.column::<S, F>(self.first, [1, across], offset);
            let right = self.load.column::<S, F>(self.first, [2, across], offset);
            sums[row] = F::fold(F::fold(F::first(left), middle), right).pin();
            probe = probe.add(left.add(middle).add(right));
        }
        if !F::IS_SUM && probe.any_nan() {
            return carefully::<S, F>(self);
        }
        let mut values = [probe; TILE];
        for i in 0..TILE {
            values[i] = F::join(F::join(sums[STEP * i], sums[STEP * i + 1]), sums[STEP * i + 2]);
        }
        values
    }

    /// The bitwise OR of each window's taps, which is ±0 only if they all are.
    ///
    /// # Safety
    /// The elements of `self.load` are readable at each of `self.offsets` from each tap.
    #[cfg_attr(not(unoptimized), inline(always))]
    pub unsafe fn or_taps<S: Simd>(self) -> [S::F32; TILE] {
        let mut bits = [S::F32::splat(0.0); TILE];
        for row in 0..self.window[0] {
            for column in 0..self.window[1] {
                let first = self.first.add(row * self.strides[0] + column * self.strides[1]);
                for i in 0..TILE {
                    let tap = self.load.from::<S, Sum>(first.add(self.offsets[i]));
                    bits[i] = bits[i].cast::<S::U32>().or(tap.cast()).cast::<S::F32>().pin();
                }
            }
        }
        bits
    }

    /// The results, and the sum of all taps, which is NaN if a tap is. That costs less than a `max`
    /// that keeps NaN.
    #[cfg_attr(not(unoptimized), inline(always))]
    unsafe fn fold<S: Simd, F: Fold>(self) -> ([S::F32; TILE], S::F32) {
        let mut values = [S::F32::splat(F::EMPTY); TILE];
        let mut probes = [S::F32::splat(0.0); TILE];
        for row in 0..self.window[0] {
            let (first, mut so_far) = (self.first.add(row * self.strides[0]), values);
            for i in 0..TILE {
                let tap = self.load.from::<S, F>(first.add(self.offsets[i]));
                (so_far[i], probes[i]) = (F::first(tap), probes[i].add(tap));
            }
            for column in 1..self.window[1] {
                for i in 0..TILE {
                    let tap =
                        self.load.column::<S, F>(first, [column, self.strides[1]], self.offsets[i]);
                    // Pinned, the loop is not unrolled: windows are too short to repay that.
                    (so_far[i], probes[i]) = (F::fold(so_far[i], tap).pin(), probes[i].add(tap));
                }
            }
            for i in 0..TILE {
                values[i] = F::join(values[i], so_far[i]);
            }
        }
        (values, probes[0].add(probes[1]).add(probes[2].add(probes[3])))
    }
}

/// A maximum that may be NaN, or a long sum.
#[cold]
pub unsafe fn carefully<S: Simd, F: Fold>(taps: Taps) -> [S::F32; TILE] {
    let mut values = core::mem::MaybeUninit::<[S::F32; TILE]>::uninit();
    S::run(Carefully::<F>(taps, values.as_mut_ptr().cast(), PhantomData));
    values.assume_init()
}

/// Writes the tile's vectors to the pointer.
struct Carefully<F>(Taps, *mut f32, PhantomData<F>);

impl<F: Fold> Routine for Carefully<F> {
    type Output = ();

    #[cfg_attr(not(unoptimized), inline(always))]
    unsafe fn run<S: Simd>(self) {
        let Self(taps @ Taps { window: [rows, columns], strides, .. }, to, _) = self;
        if !F::IS_SUM {
            return to.cast::<[S::F32; TILE]>().write(taps.fold::<S, MaxOrNan>().0);
        }
        let mut sums = [Compensated::new(S::F32::splat(0.0)); TILE];
        let [down, across] = [(CHAIN / columns).max(1), CHAIN];
        for row in (0..rows).step_by(down) {
            for column in (0..columns).step_by(across) {
                let first = taps.first.add(row * strides[0] + column * strides[1]);
                let window = [down.min(rows - row), across.min(columns - column)];
                let (chain, _) = Taps { first, window, ..taps }.fold::<S, F>();
                for i in 0..TILE {
                    sums[i].add(chain[i]);
                }
            }
        }
        for i in 0..TILE {
            sums[i].total().store(to.add(i * S::LANES));
        }
    }
}
