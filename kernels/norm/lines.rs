//! Passes over a block of lines, each of which has a few numbers of its own.
//!
//! A pass is written once, for one vector. The lanes hold a stretch of one line, or, if the lines
//! are interleaved, one element of several.

use crate::kernels::{
    elementwise::{self, Pair},
    simd::{
        F32Ops, FloatOps, Simd,
        compensated::{CHAIN, Compensated},
        fold::Fold,
        mask::first_lanes,
        width::{First, Whole, Width},
    },
};
use core::mem::MaybeUninit;

/// The most lines in a block.
pub const BLOCK: usize = 256;

/// A number for each line of a block.
#[repr(align(256))]
pub struct PerLine(pub [f32; BLOCK]);

impl PerLine {
    /// The vector from `line` on, which is a multiple of the lanes.
    #[cfg_attr(not(unoptimized), inline(always))]
    pub unsafe fn get<V: F32Ops>(&self, line: usize) -> V {
        V::load(self.0.as_ptr().add(line))
    }

    #[cfg_attr(not(unoptimized), inline(always))]
    pub unsafe fn set<V: F32Ops>(&mut self, line: usize, values: V) {
        values.store(self.0.as_mut_ptr().add(line));
    }
}

/// Maps each element, with `N` numbers of its line, to a term.
pub trait Pass<const N: usize>: Copy {
    /// How a line's terms are reduced.
    type Fold: Fold;
    const REDUCES: bool = true;
    /// Whether the terms go to the output.
    const WRITES: bool = false;

    unsafe fn term<V: F32Ops>(self, x: V, numbers: [V; N], place: impl Place) -> V;

    /// A last step for some terms, which is so long that theirs should be interleaved.
    #[cfg_attr(not(unoptimized), inline(always))]
    unsafe fn finish<B: elementwise::Floats>(terms: B) -> B {
        terms
    }
}

/// Where a vector's elements are in their lines.
pub trait Place: Copy {
    /// Their entries in a table that is as long as a line.
    unsafe fn read<V: F32Ops>(self, table: *const f32) -> V;
}

/// A stretch of one line.
impl<W: Width> Place for (usize, W) {
    #[cfg_attr(not(unoptimized), inline(always))]
    unsafe fn read<V: F32Ops>(self, table: *const f32) -> V {
        self.1.load(table.add(self.0))
    }
}

/// The same position in several lines.
impl Place for usize {
    #[cfg_attr(not(unoptimized), inline(always))]
    unsafe fn read<V: F32Ops>(self, table: *const f32) -> V {
        V::splat(*table.add(self))
    }
}

/// From 1 to [`BLOCK`] lines that are not empty. The strides are between lines, or if they are
/// `interleaved`, between the elements of one. `CHAINS` vectors of a line, 1, 2 or 4, are in flight
/// together.
#[derive(Clone, Copy)]
pub struct Block<const CHAINS: usize> {
    pub lines: usize,
    pub length: usize,
    pub interleaved: bool,
    pub input: *const f32,
    pub input_stride: usize,
    pub output: *mut f32,
    pub output_stride: usize,
}

impl<const CHAINS: usize> Block<CHAINS> {
    /// The block that reads what this one wrote.
    pub fn again(self) -> Self {
        Self { input: self.output, input_stride: self.output_stride, ..self }
    }

    #[cfg_attr(not(unoptimized), inline(always))]
    pub unsafe fn first_elements(self, firsts: &mut PerLine) {
        let stride = if self.interleaved { 1 } else { self.input_stride };
        for line in 0..self.lines {
            firsts.0[line] = *self.input.add(line * stride);
        }
    }

    #[cfg_attr(not(unoptimized), inline(always))]
    pub unsafe fn pass<S: Simd, P: Pass<N>, const N: usize>(
        self,
        pass: P,
        numbers: [&PerLine; N],
        results: &mut PerLine,
    ) {
        match self.interleaved {
            true => self.across::<S, P, N>(pass, numbers, results),
            false => self.along::<S, P, N>(pass, numbers, results),
        }
    }

    #[cfg_attr(not(unoptimized), inline(always))]
    unsafe fn along<S: Simd, P: Pass<N>, const N: usize>(
        self,
        pass: P,
        per_line: [&PerLine; N],
        results: &mut PerLine,
    ) {
        let (length, empty) = (self.length, S::F32::splat(P::Fold::EMPTY));
        let (turn, is_sum) = (CHAINS * S::LANES, P::REDUCES && P::Fold::IS_SUM);
        let next_block = self.lines.wrapping_mul(self.input_stride);
        let (turns_end, vectors_end) = (length - length % turn, length - length % S::LANES);
        let tail = First(length - vectors_end);
        for line in 0..self.lines {
            let (numbers, row) = (splat(per_line, line), self.row(line));
            let (mut result, mut earlier, mut at) = (empty, Compensated::new(empty), 0);
            while at < turns_end {
                if is_sum && at > 0 {
                    earlier.add(result);
                }
                let end = if is_sum { turns_end.min(at + CHAIN / 2 * turn) } else { turns_end };
                let mut chains = [empty; CHAINS];
                while at < end {
                    // The slowest pass fetches the next block.
                    for ahead in (0..if P::REDUCES && P::WRITES { turn } else { 0 })
                        .step_by(S::PROFILE.line_bytes / size_of::<f32>())
                    {
                        S::F32::prefetch(
                            row.input.wrapping_add(next_block).wrapping_add(at + ahead),
                        );
                    }
                    let mut terms = chains;
                    for i in 0..CHAINS {
                        let at = at + i * S::LANES;
                        terms[i] = pass.term(S::F32::load(row.input.add(at)), numbers, (at, Whole));
                    }
                    let first = terms.as_mut_ptr();
                    match CHAINS {
                        1 => *first = P::finish(*first),
                        2 => *first.cast() = P::finish::<Pair<S::F32>>(*first.cast()),
                        _ => *first.cast() = P::finish::<Pair<Pair<S::F32>>>(*first.cast()),
                    }
                    for i in 0..CHAINS {
                        if P::WRITES {
                            terms[i].store(row.output.add(at));
                        }
                        (chains[i], at) = (fold::<_, P, N>(chains[i], terms[i]), at + S::LANES);
                    }
                }
                for level in 0..CHAINS.ilog2() {
                    for i in 0..CHAINS >> (level + 1) {
                        chains[i] = P::Fold::join(chains[2 * i], chains[2 * i + 1]);
                    }
                }
                result = chains[0];
            }
            if is_sum && turns_end > CHAIN / 2 * turn {
                earlier.add(result);
                result = earlier.total();
            }
            for _ in 0..CHAINS - 1 {
                if at < vectors_end {
                    let term = row.term(pass, numbers, at, Whole, (at, Whole));
                    (result, at) = (fold::<_, P, N>(result, term), at + S::LANES);
                }
            }
            if P::REDUCES && tail.0 > 0 {
                let term = row.term(pass, numbers, at, tail, (at, tail));
                result =
                    fold::<_, P, N>(result, S::F32::select(first_lanes::<S>(tail.0), term, empty));
            }
            if P::REDUCES {
                *results.0.get_unchecked_mut(line) =
                    if is_sum { result.sum_lanes() } else { result.max_lanes() };
            }
        }
        // In place, a load would wait for the partial store that reaches over it from the line before.
        for line in (0..self.lines).filter(|_| !P::REDUCES && tail.0 > 0) {
            let numbers = splat::<S::F32, N>(per_line, line);
            self.row(line).term(pass, numbers, vectors_end, tail, (vectors_end, tail));
        }
    }

    /// Goes through memory in order, and keeps the running results in the L1 cache.
    #[cfg_attr(not(unoptimized), inline(always))]
    unsafe fn across<S: Simd, P: Pass<N>, const N: usize>(
        self,
        pass: P,
        per_line: [&PerLine; N],
        results: &mut PerLine,
    ) {
        let (whole, empty) = (self.lines - self.lines % S::LANES, S::F32::splat(P::Fold::EMPTY));
        let vectors = if P::REDUCES { self.lines.div_ceil(S::LANES) } else { 0 };
        let is_long = P::Fold::IS_SUM && self.length > CHAIN;
        let mut earlier = MaybeUninit::<[PerLine; 2]>::uninit();
        let earlier = earlier.as_mut_ptr().cast::<Compensated<S::F32>>();
        for vector in 0..vectors {
            results.set(vector * S::LANES, empty.pin());
        }
        for position in 0..self.length {
            let row = self.row(position);
            for vector in 0..whole / S::LANES {
                row.step::<S::F32, P, N>(
                    pass,
                    per_line,
                    results,
                    vector * S::LANES,
                    Whole,
                    position,
                );
            }
            if whole < self.lines {
                row.step::<S::F32, P, N>(
                    pass,
                    per_line,
                    results,
                    whole,
                    First(self.lines - whole),
                    position,
                );
            }
            let is_last = position + 1 == self.length;
            if is_long && (is_last || (position + 1) % CHAIN == 0) {
                for vector in 0..vectors {
                    let mut sum = if position < CHAIN {
                        Compensated::new(empty)
                    } else {
                        *earlier.add(vector)
                    };
                    sum.add(results.get(vector * S::LANES));
                    earlier.add(vector).write(sum);
                    results.set(vector * S::LANES, if is_last { sum.total() } else { empty }.pin());
                }
            }
        }
    }

    #[cfg_attr(not(unoptimized), inline(always))]
    unsafe fn row(self, row: usize) -> Row {
        Row {
            input: self.input.add(row * self.input_stride),
            output: self.output.add(row * self.output_stride),
        }
    }
}

/// Adjacent elements.
#[derive(Clone, Copy)]
struct Row {
    input: *const f32,
    output: *mut f32,
}

impl Row {
    #[cfg_attr(not(unoptimized), inline(always))]
    unsafe fn term<V: F32Ops, P: Pass<N>, const N: usize>(
        self,
        pass: P,
        numbers: [V; N],
        at: usize,
        width: impl Width,
        place: impl Place,
    ) -> V {
        let term = P::finish(pass.term(width.load(self.input.add(at)), numbers, place));
        if P::WRITES {
            width.store(term, self.output.add(at));
        }
        term
    }

    /// Takes one element of the interleaved lines from `line` on.
    #[cfg_attr(not(unoptimized), inline(always))]
    unsafe fn step<V: F32Ops, P: Pass<N>, const N: usize>(
        self,
        pass: P,
        per_line: [&PerLine; N],
        results: &mut PerLine,
        line: usize,
        width: impl Width,
        position: usize,
    ) {
        let mut numbers = [V::splat(0.0); N];
        for i in 0..N {
            numbers[i] = per_line[i].get(line);
        }
        let term = self.term(pass, numbers, line, width, position);
        if P::REDUCES {
            results.set(line, P::Fold::fold(results.get(line), term));
        }
    }
}

/// The numbers of one line, in every lane.
#[cfg_attr(not(unoptimized), inline(always))]
unsafe fn splat<V: F32Ops, const N: usize>(per_line: [&PerLine; N], line: usize) -> [V; N] {
    let mut numbers = [V::splat(0.0); N];
    for i in 0..N {
        numbers[i] = V::splat(*per_line[i].0.get_unchecked(line));
    }
    numbers
}

#[cfg_attr(not(unoptimized), inline(always))]
unsafe fn fold<V: F32Ops, P: Pass<N>, const N: usize>(so_far: V, term: V) -> V {
    if P::REDUCES { P::Fold::fold(so_far, term).pin() } else { so_far }
}
