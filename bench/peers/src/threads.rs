//! Gives every contestant the same threads, and the cores to itself during its turn.

use std::time::{Duration, Instant};
use std::{env, fs, thread};

use anyhow::Result;
use rayon::{ThreadPool, ThreadPoolBuilder};

/// What the peers size their own pools by. The shims read the first.
const VARIABLES: [&str; 4] =
    ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "MATMUL_NUM_THREADS"];
/// As much as a main thread has, which C libraries count on.
const STACK_BYTES: usize = 8 << 20;
/// Longer than any peer spins, unless it was told never to sleep.
const PATIENCE: Duration = Duration::from_millis(250);

/// Sets everyone's thread count. The race must run inside the pool: from outside it, rayon would
/// hand each call to another thread and wait for it.
///
/// # Safety
/// The process has no other thread yet, since this writes to the environment.
pub unsafe fn start(count: usize) -> Result<ThreadPool> {
    for variable in VARIABLES {
        // SAFETY: the caller's promise.
        unsafe { env::set_var(variable, count.to_string()) };
    }
    Ok(ThreadPoolBuilder::new().num_threads(count).stack_size(STACK_BYTES).build()?)
}

/// Waits for the last contestant's workers, which spin for a while in the hope of more work.
pub fn wait_until_idle() {
    let start = Instant::now();
    while running_threads("self") > 1 && start.elapsed() < PATIENCE {
        thread::yield_now();
    }
}

/// Counts those of a process and its descendants. One that has just ended counts as asleep.
fn running_threads(process: &str) -> usize {
    let threads = fs::read_dir(format!("/proc/{process}/task")).into_iter().flatten().flatten();
    let count = |thread: fs::DirEntry| {
        let read = |file| fs::read_to_string(thread.path().join(file)).unwrap_or_default();
        let in_children: usize = read("children").split_whitespace().map(running_threads).sum();
        usize::from(read("stat").contains(") R ")) + in_children
    };
    threads.map(count).sum()
}
