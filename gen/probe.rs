//! Compiles one ISA's operations alone, to report a slip that only the compiler can see.
//!
//! A misspelt intrinsic or CPU feature would otherwise be a page of errors in generated code. Here
//! it is one line, with the spec's file and key.

use super::{
    Error, Result,
    emit::{self, isa},
    spec::{Isa, Op},
};
use std::{env, fs, path::Path, process::Command};

/// Type-checks `isas` in `folder`, for the host or for the target `triple`, and names those that
/// could be compiled alone.
pub fn check<'a>(
    ops: &[Op],
    mut isas: Vec<&'a Isa>,
    triple: Option<&str>,
    folder: &Path,
) -> Result<Vec<&'a str>> {
    // Parents go first, so that a slip is laid to the file that holds it.
    isas.sort_by_key(|isa| isa.lineage.len());
    let mut compiled = Vec::new();
    for isa in isas {
        if compiles(ops, isa, triple, folder)? {
            compiled.push(isa.name.as_str());
        }
    }
    Ok(compiled)
}

fn compiles(ops: &[Op], isa: &Isa, triple: Option<&str>, folder: &Path) -> Result<bool> {
    let file = isa::file_name(isa);
    let layer = emit::lines(isa::layer(ops, isa));
    // The library's dependencies are not built yet.
    if layer.contains("wide ::") || layer.contains("bytemuck ::") {
        return Ok(false);
    }
    let sources = [
        ("lib.rs", "mod profile; mod vector;"),
        ("profile.rs", include_str!("../kernels/simd/profile.rs")),
        ("vector.rs", include_str!("../kernels/simd/vector.rs")),
        ("simd.rs", &emit::lines(isa::index(ops, &[isa]))),
        (&file, &layer),
    ];
    let output = fs::create_dir_all(folder)
        .and_then(|()| {
            sources.iter().try_for_each(|(name, text)| fs::write(folder.join(name), text))
        })
        .and_then(|()| {
            rustc()
                .args(["--edition=2024", "--crate-type=lib", "--emit=metadata"])
                .args(["--cap-lints=allow", "--error-format=short", "--out-dir"])
                .args([folder, &folder.join("lib.rs")])
                .args(triple.map(|triple| format!("--target={triple}")))
                .env("OUT_DIR", folder)
                .output()
        })
        .map_err(|error| Error::in_file(folder, error))?;

    // Errors read `FILE:LINE:COLUMN: error[CODE]: MESSAGE`. One elsewhere is not the spec's.
    let errors = String::from_utf8_lossy(&output.stderr);
    let first = errors.lines().find_map(|error| {
        let (line, rest) = error.split_once(&format!("{file}:"))?.1.split_once(':')?;
        Some((line.parse().ok()?, rest.split_once(" error")?.1.split_once(": ")?.1))
    });
    let Some((line, message)) = first else { return Ok(output.status.success()) };
    let key = layer.lines().take(line).filter_map(isa::marked_key).last().unwrap_or("prelude");
    Err(Error::in_file(&isa.file, format!("{key}: expected Rust that compiles: {message}")))
}

/// The compiler that Cargo uses.
pub fn rustc() -> Command {
    Command::new(env::var_os("RUSTC").unwrap_or("rustc".into()))
}
