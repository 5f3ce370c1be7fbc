//! Turns `specs/`, and the folder in `UKERN_SPECS`, into Rust in `OUT_DIR`.

// `cargo gen` uses the rest of the generator.
#[allow(dead_code, unused_imports)]
#[path = "gen/mod.rs"]
mod codegen;

use std::{env, path::PathBuf};

fn main() {
    if let Err(error) = generate() {
        println!("cargo::error={}", error.to_string().replace('\n', " "));
    }
}

fn generate() -> codegen::Result<()> {
    println!("cargo::rerun-if-env-changed=UKERN_SPECS");
    println!("cargo::rerun-if-env-changed=UKERN_BUILD_ISAS");
    set_cfg("cross_compiled", env::var_os("HOST") != env::var_os("TARGET"));
    // At level 0 LLVM gives each inlined call its own stack slots, so forced inlining is turned off.
    set_cfg("unoptimized", get_opt_level() == "0");
    let folders = codegen::Folders::with_env("specs".into())?;
    for path in folders.watched() {
        println!("cargo::rerun-if-changed={}", path.display());
    }
    let target = codegen::Target::from_cargo();
    let specs = codegen::Specs::to_build(&folders, &target)?;
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("Cargo sets OUT_DIR"));
    // Without `std`, the operations need `libm`, which is not built yet.
    let is_probed = |isa: &&codegen::spec::Isa| isa.from_user && target.has_std;
    let users_isas = specs.isas_of(&target).into_iter().filter(is_probed).collect();
    codegen::probe::check(
        &specs.ops,
        users_isas,
        env::var("TARGET").ok().as_deref(),
        &out.join("probe"),
    )?;
    codegen::emit::write(codegen::emit::files(&specs, &target), &out, codegen::emit::lines)
}

fn set_cfg(name: &str, is_set: bool) {
    println!("cargo::rustc-check-cfg=cfg({name})");
    if is_set {
        println!("cargo::rustc-cfg={name}");
    }
}

/// The profile's level, unless `RUSTFLAGS` overrides it.
fn get_opt_level() -> String {
    let flags = env::var("CARGO_ENCODED_RUSTFLAGS").unwrap_or_default();
    let from_flags = flags.rsplit('\x1f').find_map(|flag| match flag {
        "-O" => Some("3"),
        _ => Some(flag.split_once("opt-level=")?.1),
    });
    from_flags.map_or_else(|| env::var("OPT_LEVEL").unwrap_or_default(), String::from)
}
