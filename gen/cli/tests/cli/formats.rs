//! Which types of kernel an ISA gets, and whose it runs for the rest.

use crate::{Folder, MINIMAL, OPTIONAL, assert_holds};

/// It has no built-in ISAs but `scalar` and `portable`.
const TARGET: &str = "riscv64gc-unknown-linux-gnu";

/// `minimal`, and a child that gives these `u32` operations.
fn with_child(ops: &str, tiles: &str) -> Folder {
    Folder::with(&[
        ("isa/minimal.yaml", MINIMAL),
        ("isa/child.yaml", &format!("parent: minimal\nrank: 99\nops: {{u32: {{{ops}}}}}")),
        ("kernels/mine.yaml", &format!("family: gemm\nkernels: [{tiles}]")),
    ])
}

/// The kernels of one format that the best ISA runs: the last row of the format's table.
fn dispatched(gemm: &str, format: &str) -> Vec<String> {
    let table =
        gemm.split("static TABLE").find(|table| table.contains(&format!("\"{format}_gemm")));
    let (rows, _) = table.unwrap().split_once("];").unwrap();
    let names =
        rows.rsplit("&[").next().unwrap().split('"').filter(|text| text.starts_with(format));
    names.filter(|text| text.contains("_gemm_")).map(String::from).collect()
}

#[test]
fn an_optional_operation_brings_its_format_and_no_other() {
    for (op, format) in OPTIONAL {
        let folder = with_child(&format!("{op}: c"), "");
        assert_eq!(folder.kernels("", "_child"), [format!("{format}_6x4_child")]);
        assert_eq!(folder.kernels(format, "_minimal"), [""; 0]);
    }
}

#[test]
fn a_child_with_only_optional_operations_runs_its_parents_kernels() {
    let gemm = with_child("dot_i8: c", "").emitted(TARGET, "gemm.rs");
    assert_eq!(dispatched(&gemm, "i8"), ["i8_gemm_6x4_child"]);
    assert_eq!(dispatched(&gemm, "f32"), ["f32_gemm_6x4_minimal"]);
    assert_eq!(dispatched(&gemm, "u8_i8"), ["u8_i8_gemm_2x1_scalar"]);
}

#[test]
fn a_sharing_child_prefers_a_tile_that_names_it() {
    let folder = with_child("dot_i8: c", "{isa: child, rows: 3, vectors: 1}");
    let gemm = folder.emitted(TARGET, "gemm.rs");
    assert_eq!(dispatched(&gemm, "f32"), ["f32_gemm_3x2_child", "f32_gemm_6x4_minimal"]);
}

#[test]
fn a_child_that_changes_another_operation_shares_nothing() {
    let folder = with_child("dot_i8: c, splat: '[x, x]'", "");
    assert_eq!(folder.kernels("", "_child").len(), folder.kernels("", "_minimal").len() + 1);
    assert_eq!(dispatched(&folder.emitted(TARGET, "gemm.rs"), "f32"), ["f32_gemm_6x4_child"]);
}

#[test]
fn a_list_of_types_makes_a_kernel_of_each() {
    let tiles = |types| {
        let entry = format!("{{isa: avx2, type: {types}, rows: 3, vectors: 1}}");
        Folder::with(&[("kernels/mine.yaml", &format!("family: gemm\nkernels: [{entry}]"))])
    };
    let mut kernels = tiles("[f64, f32_f16]").kernels("", "_avx2");
    kernels.retain(|name| name.contains("_gemm_3x"));
    assert_eq!(kernels, ["f64_gemm_3x4_avx2", "f32_f16_gemm_3x8_avx2"]);

    let error = |types| tiles(types).run(&["list"]).unwrap_err();
    assert_holds(&error("[f32, f8]"), &["kernels[0].type[1]: expected one of", "`f32_bf16`"]);
    assert_holds(&error("[f64, f64]"), &["a second `f64_gemm_3x4_avx2`"]);
}

#[test]
fn an_isa_with_no_f64_type_gets_an_array_of_half_the_lanes() {
    let folder = Folder::with(&[("isa/minimal.yaml", MINIMAL)]);
    assert_eq!(folder.kernels("f64_gemm", "_minimal"), ["f64_gemm_6x2_minimal"]);
    assert_holds(&folder.emitted(TARGET, "isa_minimal.rs"), &["pub struct F64([f64; 1"]);
}
