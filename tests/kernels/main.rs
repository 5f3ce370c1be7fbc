//! The generated tests: one for each kernel, and one for each operation of each ISA.
//!
//! The generator emits the tests and each family's builder. The modules here give the builders
//! their `test`, which checks one case against plain Rust, and `sweep`, which chooses the cases.
//!
//! The suite has its own harness, so `#[test]` has no effect here: see `prepare_tests`.

#[path = "../support/mod.rs"]
mod support;

#[cfg(not(target_family = "wasm"))]
mod harness;
#[cfg(feature = "layers")]
mod near;
mod number;
mod product;
#[cfg(target_family = "wasm")]
mod wasm;

#[cfg(feature = "conv")]
mod conv;
#[cfg(feature = "elementwise")]
mod elementwise;
#[cfg(feature = "vision")]
mod image;
mod layout;
mod matmul;
#[cfg(feature = "layers")]
mod norm;
mod pool;
mod simd;

use product::Terms;
use simd::ops::{OpCheck, Trial, prepare_op_test};
use support::{Guard, Rng, seed};
use ukern::{
    Isa,
    micro::{self, Family, Kernel},
    simd::{F32Ops, FloatOps, Simd, U32Ops, Vector},
};

include!(concat!(env!("OUT_DIR"), "/testers.rs"));

/// A test's body, or the reason why this run ignores it.
type PreparedTest = Result<Box<dyn FnOnce() + Send>, String>;

/// A test's name, its ISA's name, and the function that prepares it.
type GeneratedTest = (&'static str, &'static str, fn() -> PreparedTest);

const REGISTRY_TESTS: &[(&str, fn())] = &[
    ("every_kernel_has_a_test", every_kernel_has_a_test),
    ("every_isa_has_vector_kernels", every_isa_has_vector_kernels),
    ("detection_finds_the_best_isa", detection_finds_the_best_isa),
];

/// The tests that run by default, by name.
fn prepare_tests() -> impl Iterator<Item = (&'static str, PreparedTest)> {
    let registry = REGISTRY_TESTS.iter().map(|&(name, test)| (name, Ok(Box::new(test) as _)));
    registry.chain(TESTS.iter().map(|&(name, _, prepare)| (name, prepare())))
}

/// `.ci/wasm.mjs` calls the exports of `wasm` instead.
#[cfg(target_family = "wasm")]
fn main() {}

#[cfg(not(target_family = "wasm"))]
fn main() -> std::process::ExitCode {
    let slow_tests: &[(&str, fn())] = &[
        #[cfg(feature = "elementwise")]
        ("elementwise::every_float::every_float", elementwise::every_float::every_float),
    ];
    harness::run_tests(prepare_tests(), slow_tests)
}

/// Why this run ignores a test of the ISA `isa_name`.
fn format_ignore_reason(isa_name: &str) -> String {
    match Isa::supported().any(|isa| isa.name() == isa_name) {
        true => format!("{isa_name} is not selected"),
        false => format!("the CPU lacks {isa_name}"),
    }
}

/// Sweeps a kernel if one of the ISAs under test would run it, as its own or by inheritance.
fn prepare_kernel_test<A: Family>(name: &str, sweep: fn(&Kernel<A>, usize)) -> PreparedTest
where
    Kernel<A>: Sync,
{
    let kernel = Kernel::<A>::named(name).expect("a kernel with a test is registered");
    let is_used =
        support::isas().into_iter().flat_map(Kernel::<A>::of).any(|used| used.name() == name);
    match kernel.isa() {
        Some(isa) if is_used => Ok(Box::new(move || sweep(kernel, isa.lanes()))),
        _ => Err(format_ignore_reason(kernel.isa_name())),
    }
}

/// How many `T`s fill a vector of `lanes` `f32`s.
fn lanes_of<T>(lanes: usize) -> usize {
    (lanes * size_of::<f32>()).div_ceil(size_of::<T>())
}

/// Calls `case` for each iteration and each guarded end, with data that depends on `seed` alone.
fn each_iteration(seed: u64, iterations: usize, mut case: impl FnMut(&mut Rng, Guard)) {
    let mut rng = support::rng(seed);
    for _ in 0..iterations {
        Guard::BOTH.into_iter().for_each(|guard| case(&mut rng, guard));
    }
}

/// The sizes from 1 that are below, at and above each of `tiles`. A full run has all up to the
/// greatest.
fn sizes(tiles: &[usize]) -> Vec<usize> {
    let mut sizes: Vec<_> =
        tiles.iter().flat_map(|&tile| [1, tile.max(2) - 1, tile.max(1), tile + 1]).collect();
    sizes.sort_unstable();
    sizes.dedup();
    if support::is_short() { sizes } else { (1..=sizes[sizes.len() - 1]).collect() }
}

/// The length of a slice that ends on the last of `count` runs of `len`, `stride` apart.
fn span(count: usize, stride: usize, len: usize) -> usize {
    if count == 0 || len == 0 { 0 } else { (count - 1) * stride + len }
}

fn every_kernel_has_a_test() {
    for kernel in micro::kernels() {
        assert!(TESTS.iter().any(|test| (test.0, test.1) == (kernel.name(), kernel.isa_name())));
    }
}

/// Only the formats that need an optional operation may fall back on `scalar`.
fn every_isa_has_vector_kernels() {
    fn check<A: Family>() {
        for isa in Isa::supported() {
            let kernel = Kernel::<A>::best(isa);
            assert_eq!(kernel.isa().map(Isa::lanes), Some(isa.lanes()), "{kernel:?} on {isa}");
        }
    }
    check::<micro::argmaxpool::Args>();
    check::<micro::argmaxpool_strided::Args>();
    check::<micro::batch_last::Args>();
    check::<micro::dot::Args>();
    check::<micro::gemm::Args>();
    check::<micro::im2col::Args<u32>>();
    check::<micro::spread::Args<u32>>();
    check::<micro::stream::Args>();
    check::<micro::transpose::Args<u32>>();
    #[cfg(feature = "f64")]
    check::<micro::gemm::Args<f64>>();
    #[cfg(feature = "half")]
    check::<micro::gemm::Args<micro::gemm::F32xF16>>();
    #[cfg(feature = "half")]
    check::<micro::convert::Args<f32, half::f16>>();
}

/// `UKERN_EXPECT_ISA` lets a script prove that an emulated CPU runs the ISA that it means to test.
fn detection_finds_the_best_isa() {
    let best = Isa::supported().next_back().unwrap();
    if std::env::var_os("UKERN_ISA").is_none() {
        assert_eq!(Isa::best(), Ok(best));
    }
    if let Ok(expected) = std::env::var("UKERN_EXPECT_ISA") {
        assert_eq!(best.name(), expected);
    }
}
