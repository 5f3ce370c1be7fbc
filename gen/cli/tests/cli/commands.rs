//! What each command does with good specs.

use crate::{Folder, MINIMAL, OPTIONAL, assert_holds, run, run_for_isas};
use std::{collections::BTreeMap, fs};

/// `scalar`'s kernels, less the GEMM formats that need an optional operation.
fn kernels_for_every_isa(folder: &Folder) -> Vec<String> {
    let is_optional = |name: &str| OPTIONAL.iter().any(|(_, start)| name.starts_with(start));
    folder.kernels("", "_scalar").into_iter().filter(|name| !is_optional(name)).collect()
}

#[test]
fn the_built_in_specs_pass_the_check() {
    assert_holds(&run("", &["check"]).unwrap(), &["ok: ", "scalar"]);
}

#[test]
fn a_child_may_reuse_the_names_of_its_parents_helpers() {
    let prelude = |returns: &str| {
        format!(
            "prelude: 'fn add() -> {returns} {{ Default::default() }} fn at() -> *const f32 {{ &0.0 }}'"
        )
    };
    let parent = format!("{MINIMAL}    max_lanes: a[0].max(a[1]) + add()\n{}", prelude("u32"));
    let child =
        format!("parent: minimal\nrank: 3\nops: {{f32: {{any_nan: add()}}}}\n{}", prelude("bool"));
    let folder = Folder::with(&[("isa/minimal.yaml", &parent), ("isa/child.yaml", &child)]);
    assert_holds(&folder.run(&["check"]).unwrap(), &["ok: ", "child"]);
}

#[test]
fn list_says_which_kernels_this_cpu_runs() {
    let list = run("", &["list"]).unwrap();
    let row = |name: &str| {
        let row = list.lines().find(|line| line.starts_with(name)).unwrap();
        row.split_whitespace().skip(1).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(row("x32_im2col_scalar"), "im2col scalar yes");
    let on_arm = if cfg!(target_arch = "aarch64") { "yes" } else { "no" };
    assert_eq!(row("f32_argmaxpool_9p8x_c16_neon"), format!("argmaxpool neon {on_arm}"));
}

#[test]
fn a_tile_in_yaml_shapes_the_kernel_and_its_test() {
    let tile = "family: gemm\nkernels: [{isa: avx2, rows: 4, vectors: 3}]";
    let folder = Folder::with(&[("kernels/mine.yaml", tile)]);
    assert_eq!(folder.kernels("f32_gemm", "_avx2")[0], "f32_gemm_4x24_avx2");
    let code = folder.run(&["show", "f32_gemm_4x24_avx2"]).unwrap();
    assert_holds(&code, &["avx,avx2,fma,f16c", "  sum3_2 = a.mul_add(b2, sum3_2).pin();\n"]);
    assert!(!code.contains("sum4_1"), "only tiles one vector wide are taller");

    let testers = folder.emitted("x86_64-unknown-linux-gnu", "testers.rs");
    assert_holds(&testers, &["fn f32_gemm_4x24_avx2()"]);
}

#[test]
fn show_says_where_the_algorithm_is() {
    for (kernel, path) in [
        ("x8_im2col_neon", "kernels/layout/im2col.rs"),
        ("f32_pool_neon", "kernels/pool/pool.rs"),
        ("f32_relu_neon", "kernels/elementwise"),
    ] {
        assert_holds(&run("", &["show", kernel]).unwrap(), &[&format!(" is in {path}.\n")]);
    }
}

#[test]
fn the_table_has_a_users_isa_and_tiles() {
    let folder = Folder::with(&[
        ("isa/mine.yaml", "parent: neondot\nrank: 1000"),
        ("kernels/mine.yaml", "family: dot\nkernels: [{isa: mine, type: f64, rows: 1}]"),
    ]);
    let table = folder.run(&["table"]).unwrap();
    let row = |start| table.lines().find(|line| line.starts_with(start)).unwrap().split(" | ");
    let cell = |start, isa| row(start).nth(row("| family").position(|it| it == isa).unwrap());
    assert!(cell("| `dot` | f64", "mine").unwrap().starts_with("1x4"), "{table}");
    assert_eq!(cell("| `dot` | f64", "neondot"), Some("*neon*"));
    assert_eq!(cell("| `gemm` | i8 ", "sse2"), Some("–"));
    assert_holds(&table, &["| `im2col` | x32, x16, x8 | one |", " f32_relu,"]);
}

#[test]
fn a_build_holds_the_isas_that_it_names_and_those_whose_kernels_they_share() {
    let emit = |isas| {
        let folder = Folder::with(&[]);
        let out = folder.path("out");
        let target = "x86_64-unknown-linux-gnu";
        run_for_isas(isas, "", &["emit", "--target", target, "--out", out.to_str().unwrap()])?;
        let [tests, tables] =
            ["testers.rs", "gemm.rs"].map(|file| fs::read_to_string(out.join(file)).unwrap());
        let all = ["scalar", "sse2", "avx", "avx2", "avxvnni", "avx512"].into_iter();
        let held = |text: &str| {
            all.clone().filter(|isa| text.contains(&format!("_{isa}("))).collect::<Vec<_>>()
        };
        assert_eq!(held(&tests), held(&tables));
        Ok::<_, String>(held(&tables).join(" "))
    };
    assert_eq!(emit(" AVXVNNI, sse2 neon").unwrap(), "scalar sse2 avx2 avxvnni");
    assert_eq!(emit("scalar").unwrap(), "scalar");
    assert_holds(&emit("avx2 mmx").unwrap_err(), &["UKERN_BUILD_ISAS", "\"mmx\"", "`avx512`"]);
}

#[test]
fn show_and_emit_refuse_unknown_names() {
    assert_holds(&run("", &["show", "gemm"]).unwrap_err(), &["no kernel \"gemm\""]);
    assert_holds(&run("", &["emit", "--target", "z80", "--out", "unused"]).unwrap_err(), &["z80"]);
}

#[test]
fn emit_writes_one_targets_isas_and_the_same_bytes_each_time() {
    let [first, second] = [(); 2].map(|()| {
        let folder = Folder::with(&[("isa/minimal.yaml", MINIMAL)]);
        let out = folder.path("out");
        folder
            .run(&["emit", "--target", "aarch64-apple-darwin", "--out", out.to_str().unwrap()])
            .unwrap();
        let files = fs::read_dir(out).unwrap().map(Result::unwrap);
        files
            .map(|file| (file.file_name(), fs::read(file.path()).unwrap()))
            .collect::<BTreeMap<_, _>>()
    });
    assert!(first == second);
    let has = |name: &str| first.contains_key(std::ffi::OsStr::new(name));
    assert_eq!(["isa_neon.rs", "isa_minimal.rs", "isa_avx2.rs"].map(has), [true, true, false]);
}

#[test]
fn a_skeleton_compiles_and_gets_every_kernel() {
    let folder = Folder::with(&[]);
    folder.run(&["new-isa", "mine"]).unwrap();
    assert_holds(&folder.run(&["check"]).unwrap(), &["mine"]);
    assert_eq!(folder.kernels("", "_mine").len(), kernels_for_every_isa(&folder).len());

    // The operations that it offers in comments compile too.
    let path = folder.path("isa/mine.yaml");
    let text = fs::read_to_string(&path)
        .unwrap()
        .replace("\n    # (", "\n    #(")
        .replace("\n    # ", "\n    ");
    fs::write(path, text).unwrap();
    assert_holds(&folder.run(&["check"]).unwrap(), &["mine"]);
}

#[test]
fn a_skeleton_overwrites_nothing_and_stays_in_its_folder() {
    let folder = Folder::with(&[("isa/mine.yml", "broken: [")]);
    for (name, problem) in
        [("mine", "exists"), ("neon", "exists"), ("../up", "expected an ISA name")]
    {
        assert_holds(&folder.run(&["new-isa", name]).unwrap_err(), &[problem]);
    }
    assert_eq!(fs::read_dir(folder.path("isa")).unwrap().count(), 1);
}

#[test]
fn a_child_inherits_its_parents_tiles() {
    let folder = Folder::with(&[("isa/child.yaml", "parent: neon\nrank: 21")]);
    let of_parent =
        folder.kernels("", "_neon").into_iter().map(|name| name.replace("_neon", "_child"));
    assert_eq!(folder.kernels("", "_child"), of_parent.collect::<Vec<_>>());
}

#[test]
fn the_fewest_registers_still_get_every_family() {
    let folder =
        Folder::with(&[("isa/tight.yaml", &MINIMAL.replace("registers: 16", "registers: 8"))]);
    for kernel in kernels_for_every_isa(&folder) {
        let is_tile = |word: &str| word.starts_with(|c: char| c.is_ascii_digit());
        let family: Vec<_> =
            kernel.split('_').take_while(|&word| !is_tile(word) && word != "scalar").collect();
        assert!(!folder.kernels(&family.join("_"), "_tight").is_empty(), "{kernel}");
    }
    assert_eq!(folder.kernels("f32_argmaxpool_9p8x", "_tight").len(), 1);
}

#[test]
fn a_users_isa_wins_a_tie_in_rank() {
    let folder = Folder::with(&[("isa/a.yaml", "parent: sse2\nrank: 52")]);
    assert_eq!(folder.kernels("x8_stream", "").pop().unwrap(), "x8_stream_a");
}
