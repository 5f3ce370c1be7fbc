//! Puts a target's source files together.

mod caps;
mod formats;
pub mod isa;
mod op_tests;
mod ops;
mod registry;
mod testers;

pub use registry::kernel;

use super::{Error, Result, Specs, Target};
use proc_macro2::{Delimiter, TokenStream, TokenTree};
use std::{fs, mem, path::Path};

/// Every generated file of `target`, by name.
pub fn files(specs: &Specs, target: &Target) -> Vec<(String, TokenStream)> {
    let isas = specs.isas_of(target);
    let mut files = vec![
        ("simd.rs".into(), isa::index(&specs.ops, &isas)),
        ("caps.rs".into(), caps::emit_table(specs, target)),
        ("registry.rs".into(), registry::index(specs, target)),
        ("formats.rs".into(), formats::emit_types(specs)),
        ("testers.rs".into(), testers::file(specs, target)),
        ("oracles.rs".into(), testers::oracles(specs)),
    ];
    files.extend(isas.iter().map(|isa| (isa::file_name(isa), isa::layer(&specs.ops, isa))));
    for family in &specs.families {
        files.push((format!("{}.rs", family.name), registry::family(family, specs, target)));
    }
    files
}

pub fn write(
    files: Vec<(String, TokenStream)>,
    folder: &Path,
    format: impl Fn(TokenStream) -> String,
) -> Result<()> {
    fs::create_dir_all(folder).map_err(|error| Error::in_file(folder, error))?;
    files.into_iter().try_for_each(|(name, code)| {
        let path = folder.join(name);
        fs::write(&path, format(code)).map_err(|error| Error::in_file(&path, error))
    })
}

/// One statement a line: enough for the compiler to quote a spec's faulty expression alone, and
/// far cheaper to build than a formatter.
pub fn lines(code: TokenStream) -> String {
    let mut text = String::new();
    let mut line = Vec::new();
    let take = |line: &mut Vec<TokenTree>| TokenStream::from_iter(mem::take(line));
    for token in code {
        match &token {
            TokenTree::Group(group) if group.delimiter() == Delimiter::Brace => {
                text += &format!("{} {{\n{}}}\n", take(&mut line), lines(group.stream()));
            }
            TokenTree::Punct(punct) if punct.as_char() == ';' => {
                text += &format!("{};\n", take(&mut line));
            }
            _ => line.push(token),
        }
    }
    if !line.is_empty() {
        text += &format!("{}\n", take(&mut line));
    }
    text
}
