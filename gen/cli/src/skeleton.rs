//! The file that a port starts from. It works as written, on arrays, so each edit can be tested.

use crate::{
    Result,
    codegen::{
        Folders,
        spec::{Element, Kind, Op, check_isa_name},
    },
};
use std::{fmt::Write, fs, path::PathBuf};

const HEAD: &str = "\
# An ISA for ukern: docs/porting.md walks through it, and docs/specs.md defines every key.
# This file is trusted `unsafe` code. Test it before you ship it.

# The target architecture, and the CPU features that the operations need. With `detect` they are
# checked at run time; without it, the ISA is built only when they are on at compile time.
# arch: x86_64
# features: [sse4.1]
# detect: std::arch::is_x86_feature_detected

rank: 1        # The highest that the CPU runs is the default. Built-in ISAs have 0 to 52.
registers: 16  # Vector registers, which bound the tiles.
lanes: 4       # 32-bit lanes in a vector.

# Cache sizes and rates. specs/isa/scalar.yaml has all the keys, and their defaults.
# profile: {l1_bytes: 32768, l2_bytes: 524288}

# Rust items for the expressions below.
# prelude: use core::arch::x86_64::*;

# Vectors hold their lanes in memory order. A mask is whatever `greater` gives and `select` takes.
types:
  f32: \"[f32; LANES]\"
  u32: \"[u32; LANES]\"
  mask: \"[bool; LANES]\"
  # f64: \"[f64; 2]\"

# Each operation is a Rust expression over its parameters. Those in comments have defaults: give
# the ones that your ISA has an instruction for.
ops:
";

pub fn write(folders: &Folders, name: &str) -> Result<PathBuf> {
    check_isa_name(name).map_err(|problem| format!("{name:?}: {problem}"))?;
    for folder in [&folders.built_in].into_iter().chain(&folders.user) {
        let paths = ["yaml", "yml"].map(|ending| folder.join(format!("isa/{name}.{ending}")));
        if let Some(path) = paths.iter().find(|path| path.exists()) {
            return Err(format!("{} exists; expected a new name", path.display()).into());
        }
    }
    let folder = folders.user.as_ref().unwrap_or(&folders.built_in).join("isa");
    let (path, text) = (folder.join(format!("{name}.yaml")), text(&folders.ops()?)?);
    fs::create_dir_all(folder)
        .and_then(|()| fs::write(&path, text))
        .map_err(|error| format!("{}: {error}", path.display()))?;
    Ok(path)
}

fn text(ops: &[Op]) -> Result<String> {
    let mut text = String::from(HEAD);
    for element in Element::ALL {
        writeln!(text, "  {}:", element.name())?;
        for op in ops.iter().filter(|op| op.element == element) {
            let parameters: Vec<_> = op.takes.iter().map(|(name, _)| name.as_str()).collect();
            let expression = match op.returns {
                Some(Kind::Vector(_) | Kind::Mask) => {
                    format!("core::array::from_fn(|i| {})", op.meaning_text)
                }
                _ => op.meaning_text.clone(),
            };
            writeln!(text, "    # ({}) {}", parameters.join(", "), op.doc)?;
            writeln!(
                text,
                "    {}{}: {expression:?}",
                if op.required { "" } else { "# " },
                op.name
            )?;
        }
    }
    Ok(text)
}
