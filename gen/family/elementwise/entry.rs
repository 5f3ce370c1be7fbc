//! The keys of one elementwise operator.

use super::{
    oracle,
    steps::{Source, Steps},
    syntax::{is_name, parse},
    types::{F32, NUMBERS, Type},
};
use crate::codegen::{
    Result,
    spec::{Fields, Node, is_plain_name},
};
use proc_macro2::TokenStream;

pub const KEYS: &[&str] = &[
    "name",
    "inputs",
    "output",
    "parameters",
    "let",
    "expression",
    "where",
    "reference",
    "tolerance",
    "domain",
];

/// The room in the family's `Args`.
const MAX_INPUTS: usize = 6;
const MAX_PARAMETERS: usize = 8;
pub const MAX_DEFINITIONS: usize = 64;

pub struct Entry {
    pub name: String,
    pub from_user: bool,
    pub inputs: Vec<Input>,
    pub output: Type,
    pub parameters: Vec<Parameter>,
    pub steps: Steps,
    pub oracle: TokenStream,
}

pub struct Input {
    pub name: String,
    pub ty: Type,
}

pub struct Parameter {
    pub name: String,
    pub ty: Type,
    pub default: f64,
    pub range: [f64; 2],
}

impl Entry {
    pub fn read(entry: &Fields) -> Result<Self> {
        // An operator has one place in every ISA's table, by which the safe API finds it.
        if let Some(node) = entry.get("isa").or(entry.get("type")) {
            return Err(node.error(
                "an operator is built for every ISA, and `inputs` and `output` give its types; \
                 expected no such key",
            ));
        }
        let name = entry.require("name")?;
        let Some(name) = name.text().filter(|text| is_plain_name(text)) else {
            return Err(name
                .expected("a name of up to 32 characters from a-z, 0-9 and `_`, a letter first"));
        };
        let output = entry.optional("output", read_type)?.unwrap_or(F32);

        let mut steps = Steps::default();
        let inputs = read_inputs(entry, &mut steps)?;
        let mut parameters = Vec::new();
        for (name, node) in entries(entry, "parameters", MAX_PARAMETERS)? {
            let parameter = read_parameter(new_name(name, &node, &steps)?, &node)?;
            steps.declare(name, parameter.ty, Source::Parameter(parameters.len(), parameter.range));
            parameters.push(parameter);
        }
        for (name, node) in entries(entry, "let", MAX_DEFINITIONS)? {
            let name = new_name(name, &node, &steps)?;
            steps.define(name, &parse(&node)?).map_err(|problem| node.error(problem))?;
        }
        let node = entry.require("expression")?;
        steps.finish(&parse(node)?, output).map_err(|problem| node.error(problem))?;

        let names = inputs.iter().map(|input| &input.name[..]);
        let names: Vec<_> = names.chain(parameters.iter().map(|each| &each.name[..])).collect();
        let (oracle, from_user) = (oracle::read(entry, &names)?, entry.node.is_from_user());
        Ok(Self { name: name.into(), from_user, inputs, output, parameters, steps, oracle })
    }
}

pub fn entries<'a>(entry: &Fields<'a>, key: &str, most: usize) -> Result<Vec<(&'a str, Node<'a>)>> {
    let Some(node) = entry.get(key) else { return Ok(Vec::new()) };
    let entries = node.entries()?;
    if entries.len() > most {
        return Err(node.error(format!("expected at most {most} names, found {}", entries.len())));
    }
    Ok(entries)
}

fn new_name<'a>(name: &'a str, node: &Node, steps: &Steps) -> Result<&'a str> {
    if !is_name(name) {
        return Err(node.error(
            "expected a name of up to 32 ASCII letters, digits and `_`, a letter first, and not `inf` or `pi`",
        ));
    }
    if steps.knows(name) {
        return Err(node.error(format!("a second `{name}`; expected a new name")));
    }
    Ok(name)
}

fn read_type(node: &Node) -> Result<Type> {
    node.one_of(NUMBERS, |ty| ty.name)
}

/// Names of floats, or a map from names to types.
fn read_inputs(entry: &Fields, steps: &mut Steps) -> Result<Vec<Input>> {
    let mut inputs = Vec::new();
    let mut add = |name: &str, ty: Type, node: &Node| {
        steps.declare(new_name(name, node, steps)?, ty, Source::Input(inputs.len()));
        inputs.push(Input { name: name.into(), ty });
        Ok(())
    };
    let Some(node) = entry.get("inputs") else {
        return add("x", F32, &entry.node).map(|()| inputs);
    };
    let count = if node.is_map() { node.entries()?.len() } else { node.items().len() };
    if !(1..=MAX_INPUTS).contains(&count) {
        return Err(node.error(format!("expected 1 to {MAX_INPUTS} inputs, found {count}")));
    }
    if node.is_map() {
        node.entries()?.iter().try_for_each(|(name, node)| add(name, read_type(node)?, node))?;
    } else {
        node.items().iter().try_for_each(|node| add(node.text().unwrap_or_default(), F32, node))?;
    }
    Ok(inputs)
}

/// A default, or a map that holds one.
fn read_parameter(name: &str, node: &Node) -> Result<Parameter> {
    let (mut ty, mut range, mut default) = (F32, F32.bounds, node.clone());
    if node.is_map() {
        let fields = node.fields(&["default", "type", "range"])?;
        ty = fields.optional("type", read_type)?.unwrap_or(F32);
        range = fields.optional("range", oracle::range)?.unwrap_or(ty.bounds);
        if !range.iter().all(|bound| ty.holds(*bound)) {
            return Err(fields
                .require("range")?
                .error(format!("expected values of `{}`", ty.name)));
        }
        default = fields.require("default")?.clone();
    }
    let (value, [min, max]) = (default.real()?, range);
    if !ty.holds(value) || value < min || value > max {
        return Err(default.expected(format!("a value of `{}` from {min:?} to {max:?}", ty.name)));
    }
    Ok(Parameter { name: name.into(), ty, default: value, range })
}
