//! The cases of `tests/operators/arguments`. An input's first byte chooses the operator.

#![no_main]
// The other tests use the rest of these modules.
#![allow(dead_code, unused_imports, unused_macros)]

#[path = "../operators/arguments/mod.rs"]
mod arguments;
#[path = "../operators/cut.rs"]
mod cut;
#[path = "../operators/geometry.rs"]
mod geometry;
#[path = "../operators/harness.rs"]
mod harness;
#[path = "../operators/heap.rs"]
mod heap;
#[path = "../operators/real.rs"]
mod real;
#[path = "../support/mod.rs"]
mod support;
#[path = "../operators/tensor.rs"]
mod tensor;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    if let [operator, choices @ ..] = input {
        let drivers = arguments::every_driver();
        let driver = drivers[usize::from(*operator) % drivers.len()];
        arguments::check(driver, &support::isas(), choices);
    }
});
