//! The `declare` key of a built-in kernel file: a family's types, unroll factors and tester.

use super::yaml::{Fields, File, Node};
use crate::codegen::{Result, error::list};
use proc_macro2::TokenStream;
use std::rc::Rc;

/// A family `f` that is declared in `specs/kernels/GROUP/` has its algorithm and `Args` in
/// `kernels/GROUP/f.rs`, its public module in `src/micro/f.rs`, and its tester's methods in
/// `tests/kernels/GROUP/f.rs`.
pub struct Family {
    pub name: String,
    pub group: String,
    /// The first is an entry's default.
    pub types: Vec<Rc<DataType>>,
    pub unroll: Option<Unroll>,
    pub tester: Vec<TesterSetting>,
}

/// One type of a family's kernels.
pub struct DataType {
    /// What their names start with.
    pub name: String,
    /// The type of their argument, in the family's module.
    pub args: TokenStream,
    /// The Cargo feature that they are built with.
    pub feature: Option<String>,
    /// The key of an optional operation, if they are built only for ISAs that give it.
    pub needs: Option<String>,
    /// Their body, if it is not the family's `run`.
    pub body: Option<TokenStream>,
    pub format: Option<Format>,
}

/// A row of GEMM's format table.
#[derive(Clone)]
pub struct Format {
    /// The type that implements the kernels' `Format`.
    pub name: String,
    pub doc: String,
    pub a: String,
    pub b: String,
    pub accumulator: String,
    pub kr: usize,
    pub load_b: String,
    pub multiply: String,
}

/// The unroll factor of a family whose entries have none.
pub struct Unroll {
    pub default: usize,
    choices: Vec<usize>,
}

pub struct TesterSetting {
    pub name: String,
    pub rust_type: String,
    pub default: String,
}

/// The families that `files` declare, by name.
pub fn read(files: &[File]) -> Result<Vec<Rc<Family>>> {
    let mut families = Vec::new();
    for file in files.iter().filter(|file| !file.from_user) {
        let spec = read_root(file)?;
        if let Some(node) = spec.get("declare") {
            let directory =
                file.path.parent().and_then(|path| path.file_name()).unwrap_or_default();
            let group = directory.to_string_lossy().into_owned();
            families.push(Rc::new(read_family(spec.require("family")?.word()?, group, node)?));
        }
    }
    families.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(families)
}

/// The keys of a kernel file. A family needs Rust in this crate, so a user's file cannot declare one.
pub fn read_root(file: &File) -> Result<Fields<'_>> {
    let keys = ["family", "kernels", "fallbacks", "cargo_feature", "unroll", "declare"];
    file.root().fields(&keys[..keys.len() - usize::from(file.from_user)])
}

fn read_family(name: String, group: String, node: &Node) -> Result<Family> {
    let fields = node.fields(&["cargo_feature", "types", "unroll", "tester"])?;
    let feature = fields.optional("cargo_feature", Node::word)?;
    let types = fields.require("types")?.entries()?.into_iter();
    let types = types.map(|(name, node)| read_type(name, &node, &feature).map(Rc::new));
    let types = types.collect::<Result<Vec<_>>>()?;
    if types.is_empty() {
        return Err(fields.missing("types"));
    }
    let read_setting = |(name, node): (&str, Node)| {
        let Some((rust_type, default)) = node.text().and_then(|text| text.split_once(" = ")) else {
            return Err(node.expected("`TYPE = DEFAULT`"));
        };
        Ok(TesterSetting {
            name: name.into(),
            rust_type: rust_type.into(),
            default: default.into(),
        })
    };
    let tester = fields
        .require("tester")?
        .entries()?
        .into_iter()
        .map(read_setting)
        .collect::<Result<_>>()?;
    Ok(Family { name, group, types, unroll: fields.optional("unroll", Unroll::read)?, tester })
}

/// The type of the argument, or a map that holds it.
fn read_type(name: &str, node: &Node, feature: &Option<String>) -> Result<DataType> {
    let (name, feature) = (name.into(), feature.clone());
    if !node.is_map() {
        return Ok(DataType {
            name,
            args: node.rust_type()?,
            feature,
            needs: None,
            body: None,
            format: None,
        });
    }
    let fields = node.fields(&["args", "cargo_feature", "needs", "body", "format"])?;
    Ok(DataType {
        name,
        args: fields.require("args")?.rust_type()?,
        feature: fields.optional("cargo_feature", Node::word)?.or(feature),
        needs: fields.optional("needs", Node::word)?,
        body: fields.optional("body", Node::expression)?,
        format: fields.optional("format", read_format)?,
    })
}

fn read_format(node: &Node) -> Result<Format> {
    let fields =
        node.fields(&["name", "doc", "a", "b", "accumulator", "kr", "load_b", "multiply"])?;
    let read_word = |key| fields.require(key)?.word();
    let read_element =
        |key| Ok(fields.require(key)?.one_of(["f32", "f64", "u32"], |name| name)?.to_owned());
    Ok(Format {
        name: read_word("name")?,
        doc: fields.get("doc").and_then(Node::text).unwrap_or_default().into(),
        a: read_element("a")?,
        b: read_word("b")?,
        accumulator: read_element("accumulator")?,
        kr: fields.require("kr")?.number(1..=64)?,
        load_b: read_word("load_b")?,
        multiply: read_word("multiply")?,
    })
}

impl Format {
    /// Whether it is a float type itself. Only those have partial loads, so the others' panels are padded.
    pub fn is_primitive(&self) -> bool {
        self.name == self.a
    }
}

impl Unroll {
    fn read(node: &Node) -> Result<Self> {
        let fields = node.fields(&["default", "choices"])?;
        let choices = fields.require("choices")?.items();
        let choices = choices.iter().map(|choice| choice.number(1..=64)).collect::<Result<_>>()?;
        let unchecked = Self { default: 1, choices };
        Ok(Self { default: unchecked.read_factor(fields.require("default")?)?, ..unchecked })
    }

    pub fn read_factor(&self, node: &Node) -> Result<usize> {
        let factor = node.number(1..=64).ok().filter(|factor| self.choices.contains(factor));
        factor.ok_or_else(|| node.expected(format!("one of {}", list(&self.choices))))
    }
}
