//! What an operator implements to become a task.

use core::ops::Range;

/// A range of each axis of a job.
pub type Span = [Range<usize>; 3];

/// An operator's checked operands, and all that it has chosen for them.
pub trait Job: Copy {
    fn extent(&self) -> [usize; 3];

    /// The scratch memory that any part takes.
    fn scratch_bytes(&self) -> usize;

    /// Roughly how long all of it takes, in nanoseconds.
    #[cfg_attr(not(feature = "rayon"), allow(dead_code))]
    fn duration(&self) -> f32;

    /// How the second and third axes like to be cut. The first, a batch, is preferred.
    fn grain(&self) -> [Grain; 2] {
        [Grain::ANYWHERE; 2]
    }

    /// Writes the outputs of `span`, and no others.
    ///
    /// # Safety
    /// The operands are valid, `span` is within the extent and not empty, and `memory` is aligned
    /// scratch of [`scratch_bytes`](Self::scratch_bytes).
    unsafe fn run(&self, span: Span, memory: *mut u8);
}

#[derive(Clone, Copy)]
pub struct Grain {
    /// Cuts fall on multiples of this.
    pub step: usize,
    /// Of two axes that divide fairly, the one that is longer by this weight is cut.
    pub weight: f32,
}

impl Grain {
    pub const ANYWHERE: Self = Self { step: 1, weight: 1.0 };

    /// For rows, then channels. Contiguous channels are split only when there are few rows, and then
    /// between cache lines.
    pub fn rows_and_channels(has_contiguous_channels: bool) -> [Self; 2] {
        let lines = Self { step: 16, weight: 1.0 / 256.0 };
        [Self::ANYWHERE, if has_contiguous_channels { lines } else { Self::ANYWHERE }]
    }
}
