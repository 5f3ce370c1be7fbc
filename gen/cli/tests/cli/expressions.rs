//! A user's elementwise operators, and the message for each mistake in one.

use crate::{Folder, assert_holds};

const ENTRY: &str = "family: elementwise
kernels:
  - name: mine
    inputs: [x, y]
    parameters: {a: 1}
    expression: a * x + y
    reference: y + x * a
    tolerance: {ulp: 1}
";

#[track_caller]
fn refuses(from: &str, to: &str, parts: &[&str]) {
    assert!(ENTRY.contains(from));
    let folder = Folder::with(&[("kernels/mine.yaml", &ENTRY.replacen(from, to, 1))]);
    let error = folder.run(&["list"]).unwrap_err();
    assert_holds(&error, &["mine.yaml: kernels[0]"]);
    assert_holds(&error, parts);
}

#[track_caller]
fn refuses_expression(expression: &str, problem: &str) {
    refuses("a * x + y", &format!("{expression:?}"), &[".expression: ", problem]);
}

#[test]
fn an_entry_becomes_one_fused_kernel() {
    let folder = Folder::with(&[("kernels/mine.yaml", ENTRY)]);
    assert_eq!(folder.kernels("f32_user_", "_neon"), ["f32_user_mine_neon"]);
    assert_holds(&folder.run(&["show", "f32_user_mine_neon"]).unwrap(), &["V::mul_add("]);
}

#[test]
fn only_the_grammar_is_accepted() {
    refuses_expression("z", "unknown name `z`; expected one of `x`, `y`, `a`");
    refuses_expression("sin(x)", "unknown function `sin`; expected one of `abs`");
    refuses_expression("x.sqrt()", "expected an operator or the end, found `.sqrt()`");
    refuses_expression("x +\n", "found the end");
    refuses_expression("x × y", "found `× y`");
    refuses_expression("(x", "`)`");
    refuses_expression("1f32", "a finite decimal number");
    refuses_expression("x * 1e39", "`*` expected `f32`, `f32`, found `f32`, `1e39`");
    refuses_expression("min(x)", "`min` expected `f32`, `f32`, found `f32`");
    refuses_expression("x < y", "expected the output's `f32`, found `condition`");
    refuses_expression("f32(x < y)", "found `condition`");
    refuses("y + x * a", "erf(x, y)", &[".reference: `erf` expected one value, found 2"]);
}

#[test]
fn size_is_bounded() {
    refuses_expression(&format!("{}x", "-".repeat(100_000)), "at most 32 deep");
    refuses_expression(&format!("{}x", "x+".repeat(100_000)), "at most 512 tokens");
    refuses_expression(&format!("{}x", "log(x)+".repeat(50)), "at most 1024 instructions");
    refuses("[x, y]", "[x, y, b, c, d, e, f]", &[".inputs: expected 1 to 6 inputs"]);
}

#[test]
fn names_and_keys() {
    refuses("mine", "My Op", &[".name: expected a name"]);
    refuses("[x, y]", "[x, 2]", &[".inputs[1]: expected a name"]);
    refuses("{a: 1}", "{a b: 1}", &[".parameters.a b: expected a name"]);
    refuses("{a: 1}", "{x: 1}", &[".parameters.x: a second `x`"]);
    refuses("{a: 1}", "{a: {default: 2, range: [0, 1]}}", &[".a.default: expected a value"]);
    refuses("{ulp: 1}", "{ulp: -1}", &[".tolerance.ulp: expected a number from 0"]);
    refuses("reference:", "# reference:", &[".reference: missing"]);
    refuses("inputs:", "isa: avx2\n    inputs:", &[".isa: an operator is built for every ISA"]);

    let twice = Folder::with(&[("kernels/a.yaml", ENTRY), ("kernels/b.yaml", ENTRY)]);
    assert_holds(&twice.run(&["list"]).unwrap_err(), &["b.yaml", "expected a new name"]);
}
