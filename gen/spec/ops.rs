//! `ops.yaml`: the vector operations.

use super::yaml::{File, Node};
use crate::codegen::Result;
use proc_macro2::TokenStream;

/// The type of a vector's lanes.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Element {
    F32,
    U32,
    F64,
}

impl Element {
    pub const ALL: [Self; 3] = [Self::F32, Self::U32, Self::F64];
    /// The types that every ISA declares.
    pub const REQUIRED: [Self; 2] = [Self::F32, Self::U32];

    pub fn name(self) -> &'static str {
        match self {
            Self::F32 => "f32",
            Self::U32 => "u32",
            Self::F64 => "f64",
        }
    }

    /// The lanes of a vector of this type, on an ISA with `lanes` of 32 bits.
    pub fn lanes(self, lanes: usize) -> usize {
        if self == Self::F64 { lanes.div_ceil(2) } else { lanes }
    }
}

/// What a parameter or a result is.
pub enum Kind {
    Vector(Element),
    /// A u32 vector of lane numbers.
    Order,
    Mask,
    /// One element of the operation's own type.
    Scalar,
    Bool,
    /// From 1 to `LANES`.
    Count,
    /// Below `LANES`.
    Lane,
    Stride,
    /// An `f64` from 0 to 2¹⁸.
    Factor,
    /// A `u32` under this bound.
    Below(TokenStream),
    /// A pointer to `len` elements: the operation's own, or `u16`s if `narrow`.
    Source {
        len: TokenStream,
        narrow: bool,
    },
    Target {
        len: TokenStream,
        narrow: bool,
        aligned: bool,
    },
}

pub struct Op {
    pub element: Element,
    pub name: String,
    pub doc: String,
    pub takes: Vec<(String, Kind)>,
    pub returns: Option<Kind>,
    pub meaning: TokenStream,
    /// `meaning` as text.
    pub meaning_text: String,
    pub default: Option<TokenStream>,
    pub required: bool,
    pub rounds: bool,
    /// Whether both float types have it.
    pub floats_share: bool,
    pub optional: bool,
}

impl Op {
    /// Where an ISA file gives this operation.
    pub fn key(&self) -> String {
        format!("ops.{}.{}", self.element.name(), self.name)
    }
}

pub fn read(file: &File) -> Result<Vec<Op>> {
    let sections = file.root().fields(&Element::REQUIRED.map(Element::name))?;
    let mut ops = Vec::new();
    for element in Element::REQUIRED {
        for (name, node) in sections.require(element.name())?.entries()? {
            let op = read_op(element, name, &node)?;
            if op.floats_share {
                ops.push(read_op(Element::F64, name, &node)?);
            }
            ops.push(op);
        }
    }
    ops.sort_by_key(|op| op.element);
    Ok(ops)
}

fn read_op(element: Element, name: &str, node: &Node) -> Result<Op> {
    let op = node.fields(&[
        "doc", "takes", "returns", "meaning", "default", "required", "rounds", "also_f64",
        "optional", "as",
    ])?;
    let text = |key| {
        let node = op.require(key)?;
        node.text().map(String::from).ok_or_else(|| node.expected("text"))
    };
    let derived = element == Element::F64;
    let read_kind = |node: &Node| match read_kind(node)? {
        Kind::Vector(_) if derived => Ok(Kind::Vector(element)),
        kind => Ok(kind),
    };
    let parameter = |(name, node): (&str, Node)| Ok((identifier(name, &node)?, read_kind(&node)?));
    let takes: Vec<_> =
        op.require("takes")?.entries()?.into_iter().map(parameter).collect::<Result<_>>()?;
    op.require("meaning")?.expression()?;
    let meaning_text = match op.optional("as", |node| node.one_of(PARTS, |part| part))? {
        Some(part) => on_parts(&text("meaning")?, part, &takes),
        None => text("meaning")?,
    };
    Ok(Op {
        element,
        name: identifier(name, node)?,
        doc: text("doc")?,
        takes,
        returns: op.optional("returns", read_kind)?,
        meaning: meaning_text.parse().expect("the meaning has been parsed"),
        meaning_text,
        default: op.optional("default", Node::expression)?.filter(|_| !derived),
        required: op.flag("required")? && !derived,
        rounds: op.flag("rounds")?,
        floats_share: element != Element::U32 && op.flag("also_f64")?,
        optional: op.flag("optional")?,
    })
}

/// The types that an operation may see a `u32` lane as.
const PARTS: [&str; 5] = ["u8", "i8", "u16", "i16", "i32"];

/// The meaning of a lane, from that of each `part` in it.
fn on_parts(meaning: &str, part: &str, takes: &[(String, Kind)]) -> String {
    let count = 32 / part[1..].parse::<usize>().expect("a type's name ends in its bits");
    let vectors = takes.iter().filter(|(_, kind)| matches!(kind, Kind::Vector(_)));
    let split = |(name, _): &(String, _)| {
        format!("let {name} = core::mem::transmute::<u32, [{part}; {count}]>({name}[i]); ")
    };
    // A loop would be unrolled anew wherever the operation is used, which slows the build.
    let parts = (0..count).map(|i| format!("{{ let i = {i}; {meaning} }}, "));
    let (split, parts) = (vectors.map(split).collect::<String>(), parts.collect::<String>());
    format!("{{ {split}core::mem::transmute::<[{part}; {count}], u32>([{parts}]) }}")
}

fn identifier(name: &str, node: &Node) -> Result<String> {
    match syn::parse_str::<syn::Ident>(name) {
        Ok(ident) => Ok(ident.to_string()),
        Err(_) => Err(node.error("expected a Rust identifier as the key")),
    }
}

fn read_kind(node: &Node) -> Result<Kind> {
    let mut tokens = node.expression()?.into_iter();
    let head = tokens.next().map(|token| token.to_string()).unwrap_or_default();
    let (len, narrow): (TokenStream, _) = (tokens.collect(), head.ends_with("16"));
    Ok(match (head.as_str(), len.is_empty()) {
        ("f32", true) => Kind::Vector(Element::F32),
        ("u32", true) => Kind::Vector(Element::U32),
        ("order", true) => Kind::Order,
        ("mask", true) => Kind::Mask,
        ("element", true) => Kind::Scalar,
        ("bool", true) => Kind::Bool,
        ("count", true) => Kind::Count,
        ("lane", true) => Kind::Lane,
        ("stride", true) => Kind::Stride,
        ("factor", true) => Kind::Factor,
        ("below", false) => Kind::Below(len),
        ("source" | "source16", false) => Kind::Source { len, narrow },
        ("target" | "target16", false) => Kind::Target { len, narrow, aligned: false },
        ("aligned_target", false) => Kind::Target { len, narrow, aligned: true },
        _ => {
            return Err(node.expected(
                "f32, u32, order, mask, element, bool, count, lane, stride, factor, below(N), \
                 source(N), target(N) or aligned_target(N)",
            ));
        }
    })
}
