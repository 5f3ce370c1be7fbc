//! A run allocates nothing, on any thread. The allocator counts for the whole process, so this test
//! has one to itself.

mod made_up;

use std::alloc::{GlobalAlloc, Layout, System};
use std::fs;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use classify::{IMAGE_SHAPE, Model, Network, Threads};
use ukern::Isa;

/// Counts the allocations of a pool's threads, and so not those of the test harness.
struct Counting(AtomicUsize);

// SAFETY: the system's allocator does the work.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        self.0.fetch_add(rayon::current_thread_index().is_some().into(), Relaxed);
        // SAFETY: the caller's contract.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: the caller's contract.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATIONS: Counting = Counting(AtomicUsize::new(0));

#[test]
fn a_run_allocates_nothing_and_threads_change_no_bit() {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("classify-allocation");
    fs::create_dir_all(&folder).unwrap();
    fs::write(folder.join("model.safetensors"), made_up::mobilenetv2()).unwrap();
    let layers = Model::Mobilenetv2.load(Some(&folder)).unwrap();
    let image: Vec<_> = (0..IMAGE_SHAPE.iter().product()).map(|i| (i as f32).sin()).collect();

    let pool = rayon::ThreadPoolBuilder::new().num_threads(2).build().unwrap();
    pool.broadcast(|_| rayon::yield_now()); // A thread allocates as it first looks for work.
    let [serial, parallel] = [Threads::One, Threads::CurrentPool].map(|threads| {
        pool.install(|| {
            let mut network = Network::new(&layers, Isa::best().unwrap(), threads).unwrap();
            let before = ALLOCATIONS.0.load(Relaxed);
            let logits = network.run(&image).unwrap();
            assert_eq!(ALLOCATIONS.0.load(Relaxed), before);
            logits.to_vec()
        })
    });
    assert_eq!(serial, parallel);
}
