//! Drives `cargo gen` as a user does, on spec folders made for each test.

mod commands;
mod conv;
mod expressions;
mod formats;
mod mistakes;
mod reading;
mod tuning;

use std::{fs, path::PathBuf, process::Command};
use tempfile::TempDir;

const MINIMAL: &str = include_str!("../../../../tests/fixtures/minimal/isa/minimal.yaml");

/// Each optional operation, and how the names of the kernels that need it start.
const OPTIONAL: [(&str, &str); 3] =
    [("dot_bf16", "bf16_gemm"), ("dot_u8_i8", "u8_i8_gemm"), ("dot_i8", "i8_gemm")];

/// A user's spec folder.
struct Folder(TempDir);

impl Folder {
    fn with(files: &[(&str, &str)]) -> Self {
        let folder = Self(TempDir::new().unwrap());
        fs::create_dir(folder.path("isa")).unwrap();
        fs::create_dir(folder.path("kernels")).unwrap();
        files.iter().for_each(|(name, text)| fs::write(folder.path(name), text).unwrap());
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn run(&self, arguments: &[&str]) -> Result<String, String> {
        run(self.0.path().to_str().unwrap(), arguments)
    }

    /// One of the files that are generated for `target`.
    fn emitted(&self, target: &str, file: &str) -> String {
        let out = self.path("out");
        self.run(&["emit", "--target", target, "--out", out.to_str().unwrap()]).unwrap();
        fs::read_to_string(out.join(file)).unwrap()
    }

    /// The names of the kernels that start and end so, in order of preference.
    fn kernels(&self, start: &str, end: &str) -> Vec<String> {
        let list = self.run(&["list"]).unwrap();
        let names = list.lines().filter_map(|line| line.split(' ').next());
        names
            .filter(|name| name.starts_with(start) && name.ends_with(end))
            .map(String::from)
            .collect()
    }
}

/// The command's output, or its error, which must be one line and no panic.
fn run(specs: &str, arguments: &[&str]) -> Result<String, String> {
    run_for_isas("", specs, arguments)
}

fn run_for_isas(isas: &str, specs: &str, arguments: &[&str]) -> Result<String, String> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_ukern-gen"));
    let variables = [("UKERN_SPECS", specs), ("UKERN_BUILD_ISAS", isas)];
    let output = command.args(arguments).envs(variables).output().unwrap();
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    if output.status.success() {
        return Ok(stdout);
    }
    assert_eq!((output.status.code(), stderr.lines().count()), (Some(1), 1), "{stderr}");
    Err(stderr)
}

#[track_caller]
fn assert_holds(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part:?} is not in {text:?}");
    }
}
