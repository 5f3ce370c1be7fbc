//! Sums whose error does not grow with their length.

use super::F32Ops;

/// How many terms are added plainly before their sum joins a [`Compensated`] one.
pub const CHAIN: usize = 64;

/// A sum and its rounding error. It becomes NaN after an overflow or an infinite term.
#[derive(Clone, Copy)]
pub struct Compensated<V> {
    sum: V,
    lost: V,
}

impl<V: F32Ops> Compensated<V> {
    #[cfg_attr(not(unoptimized), inline(always))]
    pub unsafe fn new(first: V) -> Self {
        Self { sum: first, lost: V::splat(0.0) }
    }

    /// Knuth's two-sum. The error is fed into the next `term`: a separate sum of the errors would
    /// itself lose accuracy with the length.
    #[cfg_attr(not(unoptimized), inline(always))]
    pub unsafe fn add(&mut self, term: V) {
        let term = term.add(self.lost);
        let sum = self.sum.add(term);
        let taken = sum.sub(self.sum);
        let lost = self.sum.sub(sum.sub(taken)).add(term.sub(taken));
        *self = Self { sum, lost };
    }

    #[cfg_attr(not(unoptimized), inline(always))]
    pub unsafe fn total(self) -> V {
        self.sum.add(self.lost)
    }
}
