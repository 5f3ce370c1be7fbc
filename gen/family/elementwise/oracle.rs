//! What an entry's kernels are tested against: its reference in `f64`, its tolerance and domain.

use super::{
    entry::{MAX_DEFINITIONS, entries},
    syntax::{Term, parse, quoted},
    types::Type,
    vector_code::real,
};
use crate::codegen::{
    Result,
    error::list,
    family::number,
    spec::{Fields, Node},
};
use proc_macro2::TokenStream;
use quote::{format_ident, quote};

/// The functions of `tests/kernels/elementwise/exact.rs`, by how many arguments they take.
const FUNCTIONS: [&[&str]; 3] = [
    &[
        "abs", "sqrt", "exp", "expm1", "log", "log1p", "tanh", "erf", "erfc", "floor", "round",
        "trunc", "look_up",
    ],
    &["min", "max", "pow"],
    &["select"],
];
const TOLERANCES: [&str; 4] = ["ulp", "absolute", "relative", "flush"];
const DEFAULT_DOMAIN: [f64; 2] = [-8.0, 8.0];

/// The fields of an `Oracle`. `names` are the inputs and then the parameters.
pub fn read(entry: &Fields, names: &[&str]) -> Result<TokenStream> {
    let (mut names, mut definitions) = (names.to_vec(), Vec::new());
    let body = |node: &Node, names: &[&str]| {
        write(&parse(node)?, names).map_err(|problem| node.error(problem))
    };
    for (name, node) in entries(entry, "where", MAX_DEFINITIONS)? {
        if names.contains(&name) {
            return Err(node.error(format!("a second `{name}`; expected a new name")));
        }
        let value = body(&node, &names)?;
        definitions.push(quote!(let values = &[values, &[#value]].concat()[..];));
        names.push(name);
    }
    let function =
        |node: &Node| body(node, &names).map(|body| quote!(|values| { #(#definitions)* #body }));
    let reference = function(entry.require("reference")?)?;
    let tolerance = entry.require("tolerance")?.fields(&[&TOLERANCES[..], &["scale"]].concat())?;
    let scale = tolerance.optional("scale", function)?;
    let scale = scale.map_or(quote!(None), |scale| quote!(Some(#scale)));
    let mut amounts = Vec::new();
    for key in TOLERANCES {
        let (name, amount) =
            (format_ident!("{key}"), tolerance.optional(key, amount)?.unwrap_or(0.0));
        amounts.push(quote!(#name: #amount));
    }
    let domain = match entry.get("domain") {
        Some(node) if node.text() == Some("all") => None,
        Some(node) => Some(range(node).map_err(|_| node.expected("`all` or `[least, greatest]`"))?),
        None => Some(DEFAULT_DOMAIN),
    };
    let domain = domain.map_or(quote!(None), |[min, max]| quote!(Some(#min..=#max)));
    Ok(quote!(reference: #reference, scale: #scale, domain: #domain, #(#amounts),*))
}

pub fn range(node: &Node) -> Result<[f64; 2]> {
    match &node.items()[..] {
        [min, max] if min.real()? <= max.real()? => Ok([min.real()?, max.real()?]),
        _ => Err(node.expected("`[least, greatest]`")),
    }
}

fn amount(node: &Node) -> Result<f64> {
    let amount = node.real()?;
    if amount < 0.0 { Err(node.expected("a number from 0")) } else { Ok(amount) }
}

fn write(term: &Term, names: &[&str]) -> Result<TokenStream, String> {
    let (name, arguments) = match term {
        Term::Number(value) => return Ok(real(*value)),
        Term::Name(name) => {
            let Some(position) = names.iter().position(|known| known == name).map(number) else {
                return Err(format!(
                    "unknown name {}; expected one of {}",
                    quoted(name),
                    list(names)
                ));
            };
            return Ok(quote!(values[#position]));
        }
        Term::Call(name, arguments) => (*name, arguments),
    };
    let arguments =
        arguments.iter().map(|term| write(term, names)).collect::<Result<Vec<_>, _>>()?;
    let (function, count) = match (name, FUNCTIONS.iter().position(|names| names.contains(&name))) {
        (_, Some(position)) => (name.into(), position + 1),
        ("-", _) if arguments.len() == 1 => ("negate".into(), 1),
        ("~", _) => ("not".into(), 1),
        _ if Type::wrapped_by(name).is_some() => (name.into(), 1),
        _ if Type::named(name).is_some() => (format!("to_{name}"), 1),
        _ => match operator(name) {
            Some(function) => (function.into(), 2),
            None => {
                let known = list(FUNCTIONS.concat());
                return Err(format!(
                    "unknown function {}; expected a type or one of {known}",
                    quoted(name)
                ));
            }
        },
    };
    if arguments.len() != count {
        let expected = ["one value", "two values", "three values"][count - 1];
        return Err(format!("`{name}` expected {expected}, found {}", arguments.len()));
    }
    let function = format_ident!("{function}");
    Ok(quote!(exact::#function(#(#arguments),*)))
}

fn operator(sign: &str) -> Option<&'static str> {
    Some(match sign {
        "+" => "add",
        "-" => "subtract",
        "*" => "multiply",
        "/" => "divide",
        "<<" => "shift_left",
        ">>" => "shift_right",
        "&" => "and",
        "|" => "or",
        "^" => "xor",
        "<" => "less",
        "<=" => "at_most",
        ">" => "greater",
        ">=" => "at_least",
        "==" => "equal",
        _ => return None,
    })
}
