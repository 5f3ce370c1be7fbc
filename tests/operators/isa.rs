//! The choice of ISA: by name, and by `UKERN_ISA`.

use crate::errors::assert_refused;
use std::{collections::BTreeSet, env, process::Command};
use ukern::{
    Argmaxpool, ErrorKind::Unsupported, Gemm, Im2col, InsertZeros, Isa, Layout::Nhwc, Result,
    Unpool, Window,
};

/// The built-in ISAs of each architecture by ascending rank, after those of every architecture.
const RANKED_ISAS: [(&str, &[&str]); 4] = [
    ("any", &["scalar", "portable"]),
    ("x86_64", &["sse2", "avx", "avx2", "avxvnni", "avx512", "avx512vnni", "avx512bf16"]),
    ("aarch64", &["neon", "neondot"]),
    ("wasm32", &["wasm128"]),
];

fn list_built_in_names(includes_arch: fn(&str) -> bool) -> Vec<&'static str> {
    let groups = RANKED_ISAS.into_iter().filter(|(arch, _)| includes_arch(arch));
    groups.flat_map(|(_, names)| names).copied().collect()
}

/// Names that this CPU cannot run: nonsense, other architectures', and any that the build holds.
fn unusable_names() -> BTreeSet<&'static str> {
    let built = ukern::micro::kernels().map(|kernel| kernel.isa_name());
    let is_unusable = |name: &&str| Isa::supported().all(|isa| isa.name() != *name);
    built.chain(list_built_in_names(|_| true)).chain(["mmx"]).filter(is_unusable).collect()
}

#[test]
fn only_supported_names_are_found() {
    for isa in Isa::supported() {
        assert_eq!(Isa::from_name(isa.name()), Ok(isa));
    }
    for name in unusable_names() {
        assert_refused(Isa::from_name(name), Unsupported, "isa");
    }
}

/// What each operator runs on by default.
fn defaults() -> [Result<Isa>; 6] {
    let window = Window::new([1, 1]);
    [
        Isa::best(),
        Gemm::<f32>::new().plan([1; 3]).map(|plan| plan.isa()),
        Argmaxpool::new(Nhwc, window).plan([1; 4]).map(|plan| plan.isa()),
        Unpool::new(Nhwc, [1, 1]).plan([1; 4]).map(|plan| plan.isa()),
        Im2col::<u8>::new(Nhwc, window).plan([1; 4]).map(|plan| plan.isa()),
        InsertZeros::<u8>::new([1, 1]).plan([1; 2]).map(|plan| plan.isa()),
    ]
}

/// The valid defaults under `cap`: none if it is undefined, and otherwise one, unless the build has
/// a user's ISA, whose rank this test does not know.
fn list_expected_defaults(cap: &str) -> Vec<Isa> {
    let native = list_built_in_names(|arch| arch == "any" || arch == env::consts::ARCH);
    if let Ok(isa) = Isa::from_name(cap) {
        vec![isa]
    } else if let Some(index) = native.iter().position(|name| *name == cap) {
        let lower = native[..index].iter().rev().find_map(|name| Isa::from_name(name).ok());
        let upper = native[index..].iter().find_map(|name| Isa::from_name(name).ok());
        let from_lower = Isa::supported().skip_while(|&isa| Some(isa) != lower);
        from_lower.take_while(|&isa| Some(isa) != upper).collect()
    } else if cap.is_empty() || list_built_in_names(|_| true).contains(&cap) {
        Isa::supported().next_back().into_iter().collect()
    } else if ukern::micro::kernels().any(|kernel| kernel.isa_name() == cap) {
        Isa::supported().collect()
    } else {
        Vec::new()
    }
}

#[test]
fn the_default_follows_the_environment() {
    let cap = env::var("UKERN_ISA").unwrap_or_default();
    let expected = list_expected_defaults(&cap.trim().to_lowercase());
    for actual in defaults() {
        if expected.is_empty() {
            assert_refused(actual, Unsupported, "UKERN_ISA");
        } else {
            let actual = actual.unwrap();
            assert!(expected.contains(&actual), "expected one of {expected:?}, found {actual}");
        }
    }
    for isa in Isa::supported() {
        let chosen = Gemm::<f32>::new().isa(isa).plan([1; 3]).map(|plan| plan.isa());
        assert_eq!(chosen, Ok(isa), "a plan's own ISA overrides the default");
    }
}

/// The variable is read once, so each value needs a process of its own.
#[test]
#[cfg_attr(cross_compiled, ignore = "an emulated program cannot spawn itself")]
fn every_value_of_the_variable() {
    for name in Isa::supported().map(Isa::name).chain(unusable_names()).chain(["", " AVX512 "]) {
        let child = Command::new(env::current_exe().unwrap())
            .args(["--exact", "isa::the_default_follows_the_environment"])
            .env("UKERN_ISA", name)
            .output()
            .unwrap();
        let report = String::from_utf8_lossy(&child.stdout);
        assert!(report.contains("ok. 1 passed"), "with UKERN_ISA={name}: {report}");
    }
}
