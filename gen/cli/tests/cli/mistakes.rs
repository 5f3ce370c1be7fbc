//! Each mistake gets one line, with its file, its key and what was expected.

use crate::{Folder, MINIMAL, assert_holds, run};

#[track_caller]
pub fn refuses(file: &str, text: &str, parts: &[&str]) {
    let error = Folder::with(&[(file, text)]).run(&["check"]).unwrap_err();
    assert_holds(&error, &[file]);
    assert_holds(&error, parts);
}

#[track_caller]
fn refuses_isa(from: &str, to: &str, parts: &[&str]) {
    assert!(MINIMAL.contains(from));
    refuses("isa/mine.yaml", &MINIMAL.replacen(from, to, 1), parts);
}

#[track_caller]
fn refuses_tile(entries: &str, parts: &[&str]) {
    refuses("kernels/mine.yaml", &format!("family: gemm\nkernels: [{entries}]"), parts);
}

#[test]
fn keys() {
    refuses_isa("lanes:", "lane:", &["lane: unknown key", "`lanes`"]);
    refuses_isa("mul:", "times:", &["ops.f32.times: unknown key", "`mul_add`"]);
    refuses_isa("mul:", "add:", &["ops.f32: duplicate entry", "\"add\"", "line"]);
    refuses_isa("rank: 1", "", &["rank: missing"]);
    refuses_isa("    mul:", "    # mul:", &["missing required operation", "ops.f32.mul"]);
    refuses_tile("{rows: 2, vector: 2}", &["kernels[0].vector: unknown key", "`vectors`"]);
    refuses("kernels/mine.yaml", "family: fft", &["family: expected one of", "`gemm`"]);
}

#[test]
fn syntax() {
    refuses_isa("lanes: 2", "\tlanes: 2", &["line 5 has a tab"]);
    refuses_isa("lanes: 2", "lanes:\u{a0}2", &["line 5 has a no-break space"]);
    refuses_isa("\"[x; 2]\"", "splat(x", &["ops.f32.splat: expected a Rust expression"]);
    refuses_isa("\"[x; 2]\"", "x +", &["ops.f32.splat: expected a Rust expression"]);
    refuses_isa("\"[x; 2]\"", "x } fn other() {", &["ops.f32.splat: expected a Rust expression"]);
    refuses_isa("\"[x; 2]\"", "[x; 2]", &["ops.f32.splat", "in quotes, found a list"]);
    refuses_isa("\"[x; 2]\"", "!x + y", &["ops.f32.splat", "in quotes, found the tag"]);
    refuses("isa/mine.yaml", "", &["expected a map"]);
}

#[test]
fn rust_that_does_not_compile() {
    refuses_isa(
        "\"[x; 2]\"",
        "broadcast(x)",
        &["ops.f32.splat", "cannot find function `broadcast`"],
    );
    refuses_isa("\"[x; 2]\"", "x", &["ops.f32.splat", "mismatched types"]);
    refuses_isa("mask: \"[bool; 2]\"", "mask: Flags", &["types.mask", "`Flags`"]);
    refuses_isa("lanes: 2", "lanes: 4", &["types.f32", "exactly 4 lanes"]);
    refuses_isa("rank: 1", "rank: 1\nprelude: use nowhere::*;", &["prelude", "nowhere"]);
    let features = format!("rank: 1\narch: {}\nfeatures: [warp9]", std::env::consts::ARCH);
    refuses_isa("rank: 1", &features, &["features", "warp9"]);
}

#[test]
fn text_that_is_not_code_stays_out_of_code() {
    refuses_isa(
        "rank: 1",
        "rank: 1\narch: x86_64\nfeatures: ['a\")] fn']",
        &["features[0]: expected a name"],
    );
    refuses_isa("rank: 1", "rank: 1\narch: arm64", &["arch: expected one of", "`aarch64`"]);
    refuses("isa/My ISA.yaml", MINIMAL, &["expected an ISA name"]);
    refuses("isa/neon.yaml", MINIMAL, &["defines `neon` already", "parent: neon"]);
}

#[test]
fn inheritance() {
    refuses("isa/mine.yaml", "parent: mine\nrank: 1", &["parent: inheritance cycle mine → mine"]);
    refuses("isa/mine.yaml", "parent: avx3\nrank: 1", &["parent: expected one of", "`avx2`"]);
    refuses(
        "isa/mine.yaml",
        "parent: avx\nrank: 1\nlanes: 4",
        &["lanes: a child has its parent's"],
    );
    let cycle =
        Folder::with(&[("isa/a.yaml", "parent: b\nrank: 1"), ("isa/b.yaml", "parent: a\nrank: 1")]);
    assert_holds(&cycle.run(&["list"]).unwrap_err(), &["b.yaml", "a → b → a"]);
}

#[test]
fn sizes() {
    refuses_tile(
        "{isa: avx2, rows: 7, vectors: 2}",
        &["kernels[0]", "needs 17 registers", "16 that `avx2`"],
    );
    refuses_tile("{rows: 30, vectors: 8}", &["kernels[0]", "needs 249 registers"]);
    for rows in ["0", "-1", "2.5", "many", "4000000000", "1e30"] {
        refuses_tile(
            &format!("{{rows: {rows}, vectors: 1}}"),
            &["kernels[0].rows", "from 1 to 32"],
        );
    }
    refuses_tile(
        "{rows: 1, vectors: 1}, {rows: 1, vectors: 1}",
        &["kernels[1]: a second `f32_gemm_1x1"],
    );
    refuses_tile("{isa: mmx, rows: 1, vectors: 1}", &["kernels[0].isa: expected one of"]);
    refuses_isa("lanes: 2", "lanes: 3", &["lanes: expected a power of two"]);
    refuses_isa("registers: 16", "registers: 2", &["registers", "from 8 to 256"]);
}

#[test]
fn files_built_to_exhaust_the_reader() {
    refuses_isa("\"[x; 2]\"", &format!("'{}'", "-".repeat(16_000)), &["ops.f32.splat"]);
    refuses_isa("\"[x; 2]\"", &"x + ".repeat(5000), &["ops.f32.splat", "at most"]);
    refuses("isa/mine.yaml", &"[".repeat(100_000), &["brackets"]);
    refuses("isa/mine.yaml", &"# padding\n".repeat(100_000), &["at most"]);
    let doubling = (1..40).map(|i| format!("k{i}: &k{i} [*k{0}, *k{0}]\n", i - 1));
    refuses("isa/mine.yaml", &format!("k0: &k0 x\n{}", doubling.collect::<String>()), &["limit"]);
}

#[test]
fn the_folder() {
    assert_holds(&run("specs", &["list"]).unwrap_err(), &["UKERN_SPECS=specs", "absolute"]);
    let inner = Folder::with(&[]).path("isa");
    assert_holds(&run(inner.to_str().unwrap(), &["list"]).unwrap_err(), &["UKERN_SPECS", "`isa/`"]);
}
