//! Covers a box of outputs with tiles of vectors that all have the same offsets.
//!
//! A loop's last turn steps back to end on the edge, so there are no tails, and some outputs are
//! written twice.

/// The vectors that are in flight together. The operation `store_sums` fixes it.
pub const TILE: usize = 4;

/// Positions from 0 to `last`, at most `step` apart. The strides are those of one position.
#[derive(Clone, Copy)]
pub struct Loop {
    step: usize,
    last: usize,
    input: usize,
    output: usize,
}

impl Loop {
    /// Covers `len` positions, `step` at a time. `step` is from 1 to `len`.
    pub fn new(len: usize, step: usize, input: usize, output: usize) -> Self {
        Self { step, last: len - step, input, output }
    }

    fn turns(&self) -> usize {
        self.last.div_ceil(self.step) + 1
    }

    /// The offsets in the input and in the output.
    #[cfg_attr(not(unoptimized), inline(always))]
    pub fn offsets(self) -> impl Iterator<Item = [usize; 2]> {
        let end = self.last + self.step;
        let mut next = 0;
        core::iter::from_fn(move || {
            let (done, position) = (next >= end, next.min(self.last));
            next += self.step;
            (!done).then(|| [position * self.input, position * self.output])
        })
    }
}

#[derive(Clone, Copy)]
pub struct Nest {
    /// From the outermost in. Those of one turn are first.
    pub loops: [Loop; 4],
    /// The offsets of a tile's vectors. The last repeats if there are too few.
    pub inputs: [usize; TILE],
    pub outputs: [usize; TILE],
}

impl Nest {
    /// Lays tiles along the innermost of `loops` that repeats little.
    pub fn new(loops: [Loop; 4]) -> Self {
        let waste = |&axis: &usize| {
            let turns = loops[axis].turns();
            6 * turns.next_multiple_of(TILE) / turns
        };
        Self::along((0..4).rev().min_by_key(waste).unwrap_or_default(), loops)
    }

    pub fn along(axis: usize, mut loops: [Loop; 4]) -> Self {
        let tiled = &mut loops[axis];
        let positions: [_; TILE] = core::array::from_fn(|i| tiled.last.min(i * tiled.step));
        let inputs = positions.map(|position| position * tiled.input);
        let outputs = positions.map(|position| position * tiled.output);
        (tiled.step, tiled.last) = (TILE * tiled.step, tiled.last - positions[TILE - 1]);
        let mut busy = loops.len();
        for i in (0..loops.len()).rev() {
            if loops[i].last > 0 {
                busy -= 1;
                loops.swap(i, busy);
            }
        }
        Self { loops, inputs, outputs }
    }
}
