//! Runs a part on the current `rayon` pool.

use super::{
    error::Result,
    job::Job,
    partition::Part,
    scratch::{ALIGN, Scratch},
};

pub fn run<J: Job>(part: Part<J>, scratch: &mut Scratch) -> Result<()> {
    let get_volume = |shape: [usize; 3]| shape.iter().map(|&len| len as f32).product::<f32>();
    let job = &part.job;
    let duration = job.duration() * get_volume(part.get_shape()) / get_volume(job.extent());
    let (thread_count, bytes) = match (duration / get_min_nanoseconds_per_thread()) as usize {
        0 | 1 => (1, job.scratch_bytes()),
        count => {
            (count.min(rayon::current_num_threads()), job.scratch_bytes().next_multiple_of(ALIGN))
        }
    };
    scratch.lend(bytes.saturating_mul(thread_count), |memory| {
        // SAFETY: `memory` has an aligned share of the job's size for each thread.
        unsafe { Team { part, thread_count, memory, bytes }.run() }
    })
}

/// The least work that repays another thread. A caller within the pool has probably just used its
/// threads, which then need no waking.
fn get_min_nanoseconds_per_thread() -> f32 {
    if rayon::current_thread_index().is_some() { 3_000.0 } else { 60_000.0 }
}

/// A part for some threads, with `bytes` of `memory` for each.
struct Team<'a, J> {
    part: Part<'a, J>,
    thread_count: usize,
    memory: *mut u8,
    bytes: usize,
}

// SAFETY: `part` is `Send`, and no other team has this `memory`.
unsafe impl<J: Job> Send for Team<'_, J> {}

impl<J: Job> Team<'_, J> {
    /// `join`, unlike `scope`, allocates nothing.
    ///
    /// # Safety
    /// Each thread's share of `memory` is aligned scratch of the job's size.
    unsafe fn run(self) {
        let Self { part, thread_count, memory, bytes } = self;
        if thread_count == 1 {
            // SAFETY: all of `memory` is this thread's share.
            return unsafe { part.run_in(memory) };
        }
        let ((before, after), half) = (part.bisect(thread_count), thread_count / 2);
        let first = Self { part: before, thread_count: half, memory, bytes };
        let memory = memory.wrapping_add(half * bytes);
        let second = Self { part: after, thread_count: thread_count - half, memory, bytes };
        // SAFETY: the two teams have their own shares of the memory.
        rayon::join(move || unsafe { first.run() }, move || unsafe { second.run() });
    }
}
