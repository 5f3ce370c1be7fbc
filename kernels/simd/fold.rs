//! Sums and maxima as types, so that one loop serves them all.

use super::F32Ops;

/// A way to reduce terms.
pub trait Fold: Copy {
    /// The result of no terms.
    const EMPTY: f32 = -0.0;
    const IS_SUM: bool = true;
    /// Whether a nonzero term can be lost to underflow.
    const CAN_UNDERFLOW: bool = false;

    unsafe fn fold<V: F32Ops>(so_far: V, term: V) -> V;

    /// The result of one term.
    #[cfg_attr(not(unoptimized), inline(always))]
    unsafe fn first<V: F32Ops>(term: V) -> V {
        term
    }

    /// The result of two results.
    #[cfg_attr(not(unoptimized), inline(always))]
    unsafe fn join<V: F32Ops>(first: V, second: V) -> V {
        if Self::IS_SUM { first.add(second) } else { Self::fold(first, second) }
    }
}

#[derive(Clone, Copy)]
pub struct Sum;

impl Fold for Sum {
    #[cfg_attr(not(unoptimized), inline(always))]
    unsafe fn fold<V: F32Ops>(so_far: V, term: V) -> V {
        so_far.add(term)
    }
}

#[derive(Clone, Copy)]
pub struct Squares;

impl Fold for Squares {
    const CAN_UNDERFLOW: bool = true;

    #[cfg_attr(not(unoptimized), inline(always))]
    unsafe fn fold<V: F32Ops>(so_far: V, term: V) -> V {
        term.mul_add(term, so_far)
    }

    #[cfg_attr(not(unoptimized), inline(always))]
    unsafe fn first<V: F32Ops>(term: V) -> V {
        term.mul(term)
    }
}

/// The first maximum. It passes over NaN.
#[derive(Clone, Copy)]
pub struct Max;

impl Fold for Max {
    const EMPTY: f32 = f32::NEG_INFINITY;
    const IS_SUM: bool = false;

    #[cfg_attr(not(unoptimized), inline(always))]
    unsafe fn fold<V: F32Ops>(so_far: V, term: V) -> V {
        term.max(so_far)
    }
}

/// The last NaN, or else the first maximum.
#[derive(Clone, Copy)]
pub struct MaxOrNan;

impl Fold for MaxOrNan {
    const EMPTY: f32 = Max::EMPTY;
    const IS_SUM: bool = false;

    #[cfg_attr(not(unoptimized), inline(always))]
    unsafe fn fold<V: F32Ops>(so_far: V, term: V) -> V {
        let is_number = V::splat(1.0).greater(V::splat(0.0).min(term));
        V::select(is_number, term.max(so_far), term)
    }
}
