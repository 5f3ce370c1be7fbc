//! The module's side of `.ci/wasm.mjs`, which runs the generated tests where libtest cannot.
//!
//! Bare WebAssembly has no output and no unwinding. So text goes to the runner through one import,
//! and a test fails by sending its panic message and trapping.

use crate::prepare_tests;
use std::panic;
use ukern::Isa;

#[link(wasm_import_module = "runner")]
unsafe extern "C" {
    /// Copies `len` bytes of UTF-8, which must be readable from `start`.
    #[link_name = "send"]
    fn send_bytes(start: *const u8, len: usize);
}

fn send(text: &str) {
    // SAFETY: these are the bytes of a live `str`.
    unsafe { send_bytes(text.as_ptr(), text.len()) }
}

// SAFETY: no other symbol has this name.
#[unsafe(no_mangle)]
extern "C" fn send_best_isa() {
    send(Isa::best().map_or("none", Isa::name));
}

/// Sends one test a line, in the order of `run_test`'s indices: its name, a tab, and the reason
/// to ignore it, if any.
// SAFETY: no other symbol has this name.
#[unsafe(no_mangle)]
extern "C" fn send_tests() {
    let lines =
        prepare_tests().map(|(name, test)| format!("{name}\t{}", test.err().unwrap_or_default()));
    send(&lines.collect::<Vec<_>>().join("\n"));
}

// SAFETY: no other symbol has this name.
#[unsafe(no_mangle)]
extern "C" fn run_test(index: usize) {
    panic::set_hook(Box::new(|panic| send(&panic.to_string())));
    let (_, test) = prepare_tests().nth(index).expect("`index` is a line of `send_tests`");
    test.expect("the runner skips ignored tests")();
}
