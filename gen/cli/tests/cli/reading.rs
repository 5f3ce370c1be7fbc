//! A file as people really save it reads like a clean one.

use crate::{Folder, MINIMAL};

fn layer(files: &[(&str, &str)]) -> String {
    Folder::with(files).emitted("riscv64gc-unknown-linux-gnu", "isa_mine.rs")
}

#[test]
fn saved_forms_of_an_isa() {
    let clean = layer(&[("isa/mine.yaml", MINIMAL)]);
    let anchored = MINIMAL
        .replacen("splat: ", "splat: &splat ", 1)
        .replace("splat: \"[x; 2]\"", "splat: *splat");
    let merged = MINIMAL.replacen("  f32:\n", "  f32:\n    <<: {<<: {splat: '[x; 2]'}}\n", 1);
    let forms = [
        ("isa/mine.yml", MINIMAL.into()),
        ("isa/mine.YAML", MINIMAL.into()),
        ("isa/mine.yaml", MINIMAL.replace('\n', "\r\n")),
        ("isa/mine.yaml", format!("\u{feff}{MINIMAL}")),
        ("isa/mine.yaml", format!("---\n{MINIMAL}...\n")),
        ("isa/mine.yaml", MINIMAL.replace('\n', "  # a comment, café\n\n")),
        ("isa/mine.yaml", MINIMAL.replace("\"[x; 2]\"", "|\n      [x; 2] // every lane")),
        ("isa/mine.yaml", format!("{MINIMAL}features:\n# - none yet")),
        ("isa/mine.yaml", MINIMAL.replace("lanes: 2", "lanes: \"2\"")),
        ("isa/mine.yaml", anchored),
        ("isa/mine.yaml", merged.replacen("    splat: \"[x; 2]\"\n", "", 1)),
    ];
    for (name, text) in forms {
        assert!(layer(&[(name, &text)]) == clean, "{name}:\n{text}");
    }
}

#[test]
fn other_files_in_the_folder_are_passed_over() {
    let strays = ["isa/._mine.yaml", "isa/mine.yaml~", "isa/README.md"].map(|name| (name, "\0["));
    let files = [&strays[..], &[("isa/mine.yaml", MINIMAL)]].concat();
    assert!(layer(&files) == layer(&[("isa/mine.yaml", MINIMAL)]));
}

#[test]
fn tiles_merge_from_an_anchor() {
    let tiles = "family: gemm\nkernels:\n  - &base {isa: neon, rows: 2, vectors: 1}\n  - {<<: *base, rows: 3}";
    let kernels = Folder::with(&[("kernels/mine.yml", tiles)]).kernels("f32_gemm", "_neon");
    assert_eq!(kernels[..2], ["f32_gemm_2x4_neon", "f32_gemm_3x4_neon"]);
}
