//! The page `docs/kernels.md`.

use crate::codegen::{
    Specs,
    spec::{DataType, Family, Isa, Kernel},
};
use std::io::{Result, Write};

const INTRODUCTION: &str = "\
# Kernels

`cargo gen table` prints this page. A kernel's name is its type, family, tile and ISA, as in
`f32_gemm_6x16_avx2`, and `cargo gen show NAME` prints its Rust. The preferred tile comes first.";

const LEGEND: &str = "\
A name in italics is the ISA whose kernels serve. With –, the ISA has no instruction for the format,
and the operators choose another.";

pub fn write(specs: &Specs, out: &mut impl Write) -> Result<()> {
    let mut isas: Vec<&Isa> = specs.isas.iter().collect();
    isas.sort_by_key(|isa| &isa.arch);

    let (mut by_isa, mut everywhere) = (Vec::new(), Vec::<[String; 3]>::new());
    for family in &specs.families {
        for data_type in &family.types {
            let row = Row { specs, family, data_type };
            let (name, tiles) = (format!("`{}`", family.name), row.tiles("scalar"));
            if isas.iter().any(|isa| row.served(isa).is_none_or(|(_, own)| own != tiles)) {
                let cells = isas.iter().map(|isa| row.cell(isa));
                by_isa.push([name, data_type.name.clone()].into_iter().chain(cells).collect());
                continue;
            }
            match everywhere.last_mut() {
                Some([last, types, same]) if *last == name && *same == tiles => {
                    *types += &format!(", {}", data_type.name);
                }
                _ => everywhere.push([name, data_type.name.clone(), tiles]),
            }
        }
    }

    writeln!(out, "{INTRODUCTION}\n\n## Shaped for each ISA\n\n{LEGEND}\n")?;
    let names = isas.iter().map(|isa| isa.name.as_str());
    table(["family", "type"].into_iter().chain(names).collect(), by_isa, out)?;
    writeln!(out, "\n## The same on every ISA\n")?;
    table(vec!["family", "types", "kernels"], everywhere.into_iter().map(Vec::from).collect(), out)
}

fn table(heading: Vec<&str>, rows: Vec<Vec<String>>, out: &mut impl Write) -> Result<()> {
    writeln!(out, "| {} |\n|{}", heading.join(" | "), "---|".repeat(heading.len()))?;
    rows.iter().try_for_each(|row| writeln!(out, "| {} |", row.join(" | ")))
}

struct Row<'a> {
    specs: &'a Specs,
    family: &'a Family,
    data_type: &'a DataType,
}

impl Row<'_> {
    /// What sets apart the kernels that are built for `isa` itself.
    fn tiles(&self, isa: &str) -> String {
        let is_ours = |kernel: &&Kernel| {
            (&kernel.family.name, &kernel.data_type.name, &*kernel.isa)
                == (&self.family.name, &self.data_type.name, isa)
        };
        let stem = format!("{}_{}", self.data_type.name, self.family.name);
        let tiles = self.specs.kernels.iter().filter(is_ours).map(|kernel| {
            let name = kernel.variant.name(self.specs.isa_of(kernel).lanes);
            match name.strip_prefix(&stem) {
                Some("") => "one".into(),
                Some(tile) => tile[1..].into(),
                None => name,
            }
        });
        tiles.collect::<Vec<_>>().join(", ")
    }

    /// The ISA whose kernels `isa` prefers, and their tiles.
    fn served<'i>(&self, isa: &'i Isa) -> Option<(&'i String, String)> {
        let sources = self.specs.kernel_sources(isa).iter();
        sources.map(|name| (name, self.tiles(name))).find(|(_, tiles)| !tiles.is_empty())
    }

    fn cell(&self, isa: &Isa) -> String {
        match self.served(isa) {
            Some((source, tiles)) if *source == isa.name => tiles,
            Some((source, _)) => format!("*{source}*"),
            None if self.data_type.needs.is_some() => "–".into(),
            None => "*scalar*".into(),
        }
    }
}
