//! The CPU profile of an ISA, and the unroll factors of the families.

use crate::{Folder, MINIMAL, assert_holds, mistakes::refuses};

const X86_64: &str = "x86_64-unknown-linux-gnu";

#[test]
fn a_profile_starts_from_the_parent_or_from_scalar() {
    let child = "parent: avx512\nrank: 60\nprofile: {l1_bytes: 49152}";
    let directory = Folder::with(&[("isa/child.yaml", child), ("isa/minimal.yaml", MINIMAL)]);
    assert_holds(
        &directory.emitted(X86_64, "isa_child.rs"),
        &["l1_bytes: 49152", "l2_bytes: 1048576", "line_bytes: 64"],
    );
    assert_holds(
        &directory.emitted(X86_64, "isa_minimal.rs"),
        &["l1_bytes: 32768", "l2_bytes: 524288"],
    );
}

#[test]
fn an_unroll_factor_applies_to_an_isa_and_its_children() {
    let directory = Folder::with(&[
        ("kernels/box.yaml", "family: box3x3\nunroll: {avx: 8}"),
        ("kernels/elementwise.yaml", "family: elementwise\nunroll: {avx2: 2}"),
    ]);
    for (kernel, expected) in [
        ("u8_box3x3_avx2", "run::<_, 8>"),
        ("u8_box3x3_sse2", "run::<_, 4>"),
        ("f32_relu_avx2", "Wide = Pair<F32>"),
        ("f32_relu_avx", "Wide = Pair<Pair<F32>>"),
    ] {
        assert_holds(&directory.run(&["show", kernel]).unwrap(), &[expected]);
    }
}

#[test]
fn mistakes() {
    let refuses_kernels = |text, parts: &[&str]| refuses("kernels/mine.yaml", text, parts);
    refuses_kernels(
        "family: box3x3\nunroll: {avx2: 3}",
        &["unroll.avx2: expected one of `2`, `4`"],
    );
    refuses_kernels("family: box3x3\nunroll: {mmx: 2}", &["unroll.mmx: unknown key", "`avx2`"]);
    refuses_kernels("family: gemm\nunroll: {avx2: 2}", &["unroll: `gemm` has no factor"]);
    refuses_kernels("family: mine\ndeclare: {}", &["declare: unknown key"]);
    refuses(
        "isa/mine.yaml",
        "parent: avx2\nrank: 1\nprofile: {l1_bytes: 32}",
        &["profile.l1_bytes", "from 4096"],
    );
}
