//! Users' entries for the families of convolution.

use crate::{Folder, mistakes::refuses};
use std::{fs, process::Command};

#[track_caller]
fn refuses_entry(family: &str, entry: &str, parts: &[&str]) {
    refuses("kernels/mine.yaml", &format!("family: {family}\nkernels: [{{{entry}}}]"), parts);
}

#[test]
fn mistakes_in_a_depthwise_entry() {
    for (entry, message) in [
        ("isa: avx2", "kernels[0].pixels: missing"),
        ("rows: 2, pixels: 1", "kernels[0].rows: unknown key"),
        ("pixels: 0", "from 1 to 32"),
        ("isa: avx2, pixels: 11", "16 that `avx2`"),
    ] {
        refuses_entry("depthwise", entry, &["kernels[0]", message]);
    }
}

#[test]
fn mistakes_in_a_winograd_entry() {
    for (entry, parts) in [
        ("outputs: 2, taps: 3", ["kernels[0].points", "missing"]),
        ("outputs: 1, taps: 3, points: [0, 1]", ["kernels[0].outputs", "from 2 to 8"]),
        ("outputs: 2, taps: 8, points: [0, 1]", ["kernels[0].taps", "from 2 to 7"]),
        ("outputs: 2, taps: 5, stride: 3, points: [0, 1]", ["kernels[0].stride", "from 1 to 2"]),
        ("outputs: 4, taps: 3, points: [0, 1]", ["kernels[0].points", "5 points, found 2"]),
        (
            "outputs: 2, taps: 3, points: [0, 1, 2/2]",
            ["points[2]", "at least 1/16 from the others"],
        ),
    ] {
        refuses_entry("winograd", entry, &parts);
    }
    for point in ["17", ".inf", ".nan", "1/0", "0/0", "sqrt(-1)", "sqrt(2", "pi", "[1]"] {
        let entry = format!("outputs: 2, taps: 3, points: [0, {point}, 1]");
        refuses_entry("winograd", &entry, &["kernels[0].points[1]", "within ±16", "`1/2`"]);
    }
}

/// A build of the library is slow, so the generated transforms are compiled alone, on scalars.
#[test]
fn a_users_points_give_a_right_filter() {
    let entries = [
        ("4x3", "outputs: 4, taps: 3, points: [0, 1, -1, 2, -2]"),
        ("3x2", "outputs: 3, taps: 2, points: [1/2, -sqrt(3), 0.25]"),
        ("2x3s2", "outputs: 2, taps: 3, stride: 2, points: [0, -1]"),
        ("3x5s2", "outputs: 3, taps: 5, stride: 2, points: [1, 0, -1, 2]"),
        ("6x3", "outputs: 6, taps: 3, points: [0, 1, -1, 2, -2, 1/2, -1/2]"),
    ];
    let list = entries.map(|(_, entry)| format!("{{{entry}}}")).join(", ");
    let folder =
        Folder::with(&[("kernels/mine.yaml", &format!("family: winograd\nkernels: [{list}]"))]);
    let registry = folder.emitted("x86_64-unknown-linux-gnu", "winograd.rs");
    let checks = entries.map(|(shape, _)| {
        let name = format!("f32_winograd_{shape}_scalar");
        let code = folder.run(&["show", &name]).unwrap();
        let transform = between(&code, "struct Points;", "run::<");
        let tile = between(&registry, &format!("\"{name}\""), "gain");
        let filter = between(&tile[tile.find("filter").unwrap()..], "[", "]");
        format!("{{ struct Points; {transform} check({name:?}, Points, &[{filter}]); }}")
    });

    let (source, program) = (folder.path("filters.rs"), folder.path("filters"));
    fs::write(&source, format!("{SCALAR_FILTER} fn main() {{ {} }}", checks.concat())).unwrap();
    let mut compile = Command::new("rustc");
    compile.args(["-Awarnings", "--edition=2024", "-o"]).args([&program, &source]);
    for mut command in [compile, Command::new(&program)] {
        let output = command.output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    }
}

fn between<'a>(text: &'a str, start: &str, end: &str) -> &'a str {
    text.split_once(start).and_then(|(_, rest)| rest.split_once(end)).expect(start).0
}

/// A filter is bilinear, so it is right if it is for each tap and each input alone.
const SCALAR_FILTER: &str = r#"
trait F32Ops: Copy + From<f32> + Into<f64> {
    fn splat(x: f32) -> Self { x.into() }
    fn mul_add(self, b: Self, c: Self) -> Self {
        Self::splat((self.into() * b.into() + c.into()) as f32)
    }
    fn neg_mul_add(self, b: Self, c: Self) -> Self { c.sub(self.mul(b)) }
    fn mul(self, b: Self) -> Self { self.mul_add(b, Self::splat(0.0)) }
    fn add(self, b: Self) -> Self { b.mul_add(Self::splat(1.0), self) }
    fn sub(self, b: Self) -> Self { b.mul_add(Self::splat(-1.0), self) }
}
impl F32Ops for f32 {}

trait Transform<const I: usize, const P: usize, const O: usize> {
    const STRIDE: usize;
    unsafe fn input<V: F32Ops>(x: [V; I]) -> [V; P];
    unsafe fn output<V: F32Ops>(x: [V; P]) -> [V; O];
}

fn check<T: Transform<I, P, O>, const I: usize, const P: usize, const O: usize>(
    name: &str, _: T, filter: &[f32],
) {
    let taps = filter.len() / P;
    for (tap, input) in (0..taps).flat_map(|tap| (0..I).map(move |input| (tap, input))) {
        let planes = unsafe { T::input::<f32>(std::array::from_fn(|i| f32::from(i == input))) };
        let y = unsafe { T::output::<f32>(std::array::from_fn(|i| planes[i] * filter[i * taps + tap])) };
        let is_right = |o: usize| (y[o] - f32::from(o * T::STRIDE + tap == input)).abs() < 1e-4;
        assert!((0..O).all(is_right), "{name} gives {y:?} for tap {tap} and input {input}");
    }
}
"#;
