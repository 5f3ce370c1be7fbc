//! The running maximum and its label, which both argmaxpool families reduce with.
//!
//! `max` alone carries the value from tap to tap; the compare and the label's select hang off that
//! chain. `max` drops NaN, so a sum of the taps watches for one, and a line that trips it
//! is done again by [`Best::offer_exactly`].

use crate::kernels::simd::{F32Ops, FloatOps, Simd, U32Ops, Vector};

#[derive(Clone, Copy)]
pub struct Best<S: Simd> {
    pub value: S::F32,
    pub label: S::U32,
    /// NaN if a tap was, or if infinities of both signs met.
    pub probe: S::F32,
}

impl<S: Simd> Best<S> {
    #[cfg_attr(not(unoptimized), inline(always))]
    pub fn new(value: S::F32, label: S::U32) -> Self {
        Self { value, label, probe: value }
    }

    #[cfg_attr(not(unoptimized), inline(always))]
    pub unsafe fn offer(&mut self, tap: S::F32, label: S::U32) {
        let label = S::U32::select(tap.greater(self.value), label, self.label);
        // Unpinned, the compiler finishes one chain before the next, and spills every tap.
        self.probe = self.probe.add(tap).pin();
        self.value = tap.max(self.value).pin();
        self.label = label.cast::<S::F32>().pin().cast();
    }

    /// Keeps the last NaN, or else the first maximum, and needs no probe.
    #[cfg_attr(not(unoptimized), inline(always))]
    pub unsafe fn offer_exactly(&mut self, tap: S::F32, label: S::U32) {
        // This is true of all but NaN, and takes only the operations that every ISA has.
        let is_number = S::F32::splat(1.0).greater(S::F32::splat(0.0).min(tap));
        let unless_nan = S::U32::select(tap.greater(self.value), label, self.label);
        self.label = S::U32::select(is_number, unless_nan, label);
        self.value = S::F32::select(is_number, tap.max(self.value), tap).pin();
    }
}
