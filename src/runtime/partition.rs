//! A box of a job's work, and how it is divided between threads.

use super::job::{Grain, Job, Span};
use core::{marker::PhantomData, ops::Range};

/// The part of a job in `span`, with the borrow of its operands.
pub struct Part<'a, J> {
    pub(super) job: J,
    span: Span,
    borrow: PhantomData<&'a mut ()>,
}

// SAFETY: a part reads shared plain numbers, and writes outputs that no other part has.
unsafe impl<J: Job> Send for Part<'_, J> {}

impl<J: Job> Part<'_, J> {
    /// # Safety
    /// For the part's lifetime the job's inputs stay readable and unchanged, and its outputs
    /// writable and its alone.
    #[inline]
    pub unsafe fn whole(job: J) -> Self {
        Self { job, span: job.extent().map(|len| 0..len), borrow: PhantomData }
    }

    pub(super) fn get_shape(&self) -> [usize; 3] {
        self.span.each_ref().map(Range::len)
    }

    /// `position` is within `axis`.
    pub(super) fn divide_at(self, axis: usize, position: usize) -> (Self, Self) {
        let (mut before, mut after) = (Self { span: self.span.clone(), ..self }, self);
        before.span[axis].end = before.span[axis].start + position;
        after.span[axis].start = before.span[axis].end;
        (before, after)
    }

    /// The work for the first half of `count` threads, and for the rest.
    pub(super) fn bisect(self, count: usize) -> (Self, Self) {
        let (axis, position) = select_split(self.get_shape(), self.job.grain(), count);
        self.divide_at(axis, position)
    }

    /// Number `index` of `count` parts that together are this one.
    ///
    /// # Safety
    /// The caller runs neither `self`, nor a second part with this `index` or with another `count`.
    pub(super) unsafe fn get_share(&self, mut index: usize, mut count: usize) -> Self {
        let mut part = Self { span: self.span.clone(), ..*self };
        while count > 1 {
            let ((before, after), half) = (part.bisect(count), count / 2);
            (part, count, index) = if index < half {
                (before, half, index)
            } else {
                (after, count - half, index - half)
            };
        }
        part
    }

    /// # Safety
    /// `memory` is aligned scratch of the job's size.
    #[inline]
    pub(super) unsafe fn run_in(self, memory: *mut u8) {
        if !self.span.iter().any(Range::is_empty) {
            // SAFETY: `whole` vouched for the operands, and `span` stays within the extent.
            unsafe { self.job.run(self.span, memory) };
        }
    }
}

/// The axis and the position that give `count / 2` of `count` threads their share of `shape`.
fn select_split(shape: [usize; 3], [rows, columns]: [Grain; 2], count: usize) -> (usize, usize) {
    let (grain, share) = ([Grain::ANYWHERE, rows, columns], (count / 2) as f64 / count as f64);
    let get_position = |axis: usize| {
        let steps = (shape[axis] as f64 * share / grain[axis].step as f64 + 0.5) as usize;
        (steps * grain[axis].step).min(shape[axis])
    };
    // It is quantized, so that the order of preference decides between near values.
    let get_imbalance = |axis: usize| {
        ((get_position(axis) as f64 / shape[axis] as f64 - share).abs() * 32.0) as u32
    };
    let weigh = |axis: usize| shape[axis] as f32 * grain[axis].weight;
    let by_preference = if weigh(1) > weigh(2) { [0, 1, 2] } else { [0, 2, 1] };
    let axis = by_preference.into_iter().min_by_key(|&axis| get_imbalance(axis)).unwrap_or(0);
    (axis, get_position(axis))
}
