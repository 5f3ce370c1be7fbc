//! `isa/NAME.yaml`: one instruction set, with its parent's keys filled in.

use super::{
    ops::{Element, Op},
    prelude,
    yaml::{Fields, File, Node},
};
use crate::codegen::{Error, Result, error::list, profile::CpuProfile};
use proc_macro2::TokenStream;
use quote::quote;
use std::{collections::BTreeMap, path::PathBuf};

const KEYS: &[&str] = &[
    "parent",
    "arch",
    "features",
    "detect",
    "opt_in",
    "rank",
    "registers",
    "lanes",
    "profile",
    "prelude",
    "types",
    "ops",
];

/// The values of `cfg(target_arch)`. A misspelt one would silently drop the ISA from every build.
#[rustfmt::skip]
const ARCHES: &[&str] = &[
    "aarch64", "amdgpu", "arm", "arm64ec", "avr", "bpf", "csky", "hexagon", "loongarch32",
    "loongarch64", "m68k", "mips", "mips32r6", "mips64", "mips64r6", "msp430", "nvptx64",
    "powerpc", "powerpc64", "riscv32", "riscv64", "s390x", "sparc", "sparc64", "wasm32", "wasm64",
    "x86", "x86_64", "xtensa",
];

#[derive(Clone, Default)]
pub struct Isa {
    pub name: String,
    /// This ISA's name, then its parent's, and so on.
    pub lineage: Vec<String>,
    pub file: PathBuf,
    pub from_user: bool,
    /// Empty for any.
    pub arch: Vec<String>,
    pub features: Vec<String>,
    /// The macro that asks the CPU for a feature. Without it, features are known at compile time.
    pub detect: Option<TokenStream>,
    pub opt_in: Option<OptIn>,
    pub rank: usize,
    pub registers: usize,
    /// Of 32 bits each.
    pub lanes: usize,
    /// The values of [`CpuProfile::FIELDS`].
    pub profile: [usize; CpuProfile::FIELDS.len()],
    pub prelude: TokenStream,
    pub vectors: BTreeMap<Element, TokenStream>,
    pub mask: TokenStream,
    /// By [`Op::key`].
    pub ops: BTreeMap<String, TokenStream>,
    /// The keys of the operations in its own file.
    pub own_ops: Vec<String>,
    /// Whether its file gives optional operations alone, so that its parent's other kernels serve.
    pub shares_kernels: bool,
}

/// On these architectures the ISA is built only with a Cargo feature.
#[derive(Clone)]
pub struct OptIn {
    pub cargo_feature: String,
    pub arch: Vec<String>,
}

/// Whether `name` can be a part of a kernel's name.
pub fn is_plain_name(name: &str) -> bool {
    let is_plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '_';
    name.starts_with(|c: char| c.is_ascii_lowercase())
        && name.chars().all(is_plain)
        && name.len() <= 32
}

/// An ISA's name ends its kernels' names.
pub fn check_isa_name(name: &str) -> Result<(), &'static str> {
    if is_plain_name(name) {
        return Ok(());
    }
    Err("expected an ISA name of up to 32 characters from a-z, 0-9 and `_`, a letter first")
}

type Files<'a> = BTreeMap<String, &'a File>;

/// Every ISA, from the last choice to the first.
pub fn read(files: &[File], ops: &[Op]) -> Result<Vec<Isa>> {
    let mut by_name = Files::new();
    for file in files {
        let name = file.path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        check_isa_name(&name).map_err(|problem| Error::in_file(&file.path, problem))?;
        if let Some(other) = by_name.insert(name.clone(), file) {
            return Err(file.root().error(format!(
                "{} defines `{name}` already; expected a new name, with `parent: {name}` to extend it",
                other.path.display()
            )));
        }
    }
    let mut isas = Vec::new();
    for name in by_name.keys() {
        let mut isa = Isa { lineage: lineage(name, &by_name)?, ..Isa::default() };
        if let Some(scalar) = by_name.get("scalar") {
            isa.read_profile(&scalar.root().fields(KEYS)?)?;
        }
        for ancestor in isa.lineage.clone().iter().rev() {
            isa.apply(ancestor, by_name[ancestor], ops)?;
        }
        isas.push(isa);
    }
    isas.sort_by_key(|isa| (isa.rank, isa.from_user, isa.lineage.len()));
    Ok(isas)
}

fn lineage(name: &str, files: &Files) -> Result<Vec<String>> {
    let (mut names, mut file) = (vec![name.to_owned()], files[name]);
    while let Some(node) = file.root().fields(KEYS)?.get("parent") {
        let parent = node.one_of(files.keys(), |name| name)?;
        if names.contains(parent) {
            let cycle = format!("{} → {parent}", names.join(" → "));
            return Err(
                node.error(format!("inheritance cycle {cycle}; expected a chain that ends"))
            );
        }
        names.push(parent.clone());
        file = files[parent];
    }
    Ok(names)
}

impl Isa {
    pub fn is_for(&self, arch: &str) -> bool {
        self.arch.is_empty() || self.arch.iter().any(|own| own == arch)
    }

    /// Lays a file over what its ancestors have set.
    fn apply(&mut self, name: &str, file: &File, ops: &[Op]) -> Result<()> {
        let spec = file.root().fields(KEYS)?;
        (self.name, self.file, self.from_user) = (name.into(), file.path.clone(), file.from_user);
        // Rank 0 keeps `scalar` first, where `Isa::SCALAR` points.
        self.rank = spec.require("rank")?.number(usize::from(name != "scalar")..=1000)?;
        if spec.get("parent").is_none() {
            self.read_vectors(&spec)?;
        } else if let Some(node) = spec.get("lanes").or(spec.get("types")) {
            return Err(node.error("a child has its parent's vectors; expected this or `parent`"));
        }
        self.registers = spec.number_or("registers", 8..=256, self.registers)?;
        self.read_platform(&spec)?;
        self.read_profile(&spec)?;
        self.add_prelude(spec.optional("prelude", Node::rust_items)?.unwrap_or_default());
        self.own_ops.clear();
        if let Some(node) = spec.get("ops") {
            self.read_ops(node, ops)?;
        }
        let is_optional = |key: &String| ops.iter().any(|op| op.optional && op.key() == *key);
        self.shares_kernels = !self.own_ops.is_empty() && self.own_ops.iter().all(is_optional);
        let required = ops.iter().filter(|op| op.required).map(Op::key);
        let missing: Vec<_> = required.filter(|key| !self.ops.contains_key(key)).collect();
        if missing.is_empty() {
            return Ok(());
        }
        Err(spec.node.error(format!("missing required operation; expected {}", list(missing))))
    }

    fn add_prelude(&mut self, items: TokenStream) {
        let (mut names, taken) = (prelude::declared(&items), prelude::declared(&self.prelude));
        names.retain(|name| taken.contains(name));
        let inherited = self.ops.values_mut().chain(self.vectors.values_mut());
        for code in inherited.chain([&mut self.prelude, &mut self.mask]) {
            *code = prelude::shadowed(code, &names, &self.name);
        }
        self.prelude.extend(items);
    }

    fn read_vectors(&mut self, spec: &Fields) -> Result<()> {
        spec.require("registers")?;
        let lanes = spec.require("lanes")?;
        self.lanes = lanes.number(1..=64)?;
        if !self.lanes.is_power_of_two() {
            return Err(lanes.expected("a power of two"));
        }
        let types = spec.require("types")?.fields(&["f32", "u32", "f64", "mask"])?;
        for element in Element::REQUIRED {
            self.vectors.insert(element, types.require(element.name())?.rust_type()?);
        }
        // The compiler usually vectorises lane-by-lane operations on an array.
        let doubles = Element::F64.lanes(self.lanes);
        let declared = types.optional("f64", Node::rust_type)?;
        self.vectors.insert(Element::F64, declared.unwrap_or(quote!([f64; #doubles])));
        self.mask = types.require("mask")?.rust_type()?;
        Ok(())
    }

    fn read_profile(&mut self, spec: &Fields) -> Result<()> {
        let Some(node) = spec.get("profile") else { return Ok(()) };
        let fields = node.fields(&CpuProfile::FIELDS.map(|(name, _)| name))?;
        for (value, (name, range)) in self.profile.iter_mut().zip(CpuProfile::FIELDS) {
            *value = fields.number_or(name, range, *value)?;
        }
        Ok(())
    }

    fn read_platform(&mut self, spec: &Fields) -> Result<()> {
        if let Some(node) = spec.get("arch") {
            self.arch = read_arches(node)?;
        }
        for feature in spec.optional("features", Node::words)?.unwrap_or_default() {
            if !self.features.contains(&feature) {
                self.features.push(feature);
            }
        }
        if let Some(node) = spec.get("features").filter(|_| !self.features.is_empty())
            && self.arch.is_empty()
        {
            return Err(node.error("CPU features belong to an architecture; expected `arch` too"));
        }
        if let Some(node) = spec.get("detect") {
            self.detect = Some(node.rust_path()?);
        }
        if let Some(node) = spec.get("opt_in") {
            let opt_in = node.fields(&["cargo_feature", "arch"])?;
            self.opt_in = Some(OptIn {
                cargo_feature: opt_in.require("cargo_feature")?.word()?,
                arch: read_arches(opt_in.require("arch")?)?,
            });
        }
        Ok(())
    }

    fn read_ops(&mut self, node: &Node, ops: &[Op]) -> Result<()> {
        let sections = node.fields(&Element::ALL.map(Element::name))?;
        for element in Element::ALL {
            let Some(section) = sections.get(element.name()) else { continue };
            let ops: Vec<_> = ops.iter().filter(|op| op.element == element).collect();
            let given =
                section.fields(&ops.iter().map(|op| op.name.as_str()).collect::<Vec<_>>())?;
            for op in ops {
                if let Some(expression) = given.optional(&op.name, Node::expression)? {
                    self.ops.insert(op.key(), expression);
                    self.own_ops.push(op.key());
                }
            }
        }
        Ok(())
    }
}

fn read_arches(node: &Node) -> Result<Vec<String>> {
    node.items().iter().map(|item| Ok(item.one_of(ARCHES, |arch| arch)?.to_string())).collect()
}
