//! Lets a child's prelude shadow its ancestors' items, so that a new helper in a built-in ISA breaks
//! no user's file.

use proc_macro2::{Group, Ident, TokenStream, TokenTree};
use quote::format_ident;
use std::mem;

const KEYWORDS: &[&str] =
    &["fn", "macro_rules", "static", "const", "struct", "enum", "union", "type", "trait", "mod"];
const NOT_NAMES: &[&str] = &["unsafe", "extern", "mut"];

/// The names of the items in `prelude`.
pub fn declared(prelude: &TokenStream) -> Vec<Ident> {
    let (mut names, mut is_next, mut in_type) = (Vec::new(), false, false);
    for token in prelude.clone() {
        match &token {
            TokenTree::Ident(word) if KEYWORDS.iter().any(|each| word == each) => {
                is_next = !in_type
            }
            TokenTree::Ident(word) if NOT_NAMES.iter().any(|each| word == each) => {}
            TokenTree::Ident(word) if mem::take(&mut is_next) && word != "_" => {
                names.push(word.clone())
            }
            _ => {}
        }
        // As in `*const` and `'static`.
        in_type = matches!(token, TokenTree::Punct(mark) if "*'".contains(mark.as_char()));
    }
    names
}

/// `code` with each of `names` moved out of the way of `child`'s. A method, a field, the end of a path
/// and a macro's parameter are other things of the same name.
pub fn shadowed(code: &TokenStream, names: &[Ident], child: &str) -> TokenStream {
    let mut before = String::new();
    let rename = |token: TokenTree| {
        let is_other = before.ends_with("::") || before.ends_with('$') || before == ".";
        match &token {
            TokenTree::Punct(mark) => before.push(mark.as_char()),
            _ => before.clear(),
        }
        match token {
            TokenTree::Ident(name) if names.contains(&name) && !is_other => {
                format_ident!("{}_before_{child}", name).into()
            }
            TokenTree::Group(group) => {
                Group::new(group.delimiter(), shadowed(&group.stream(), names, child)).into()
            }
            other => other,
        }
    };
    code.clone().into_iter().map(rename).collect()
}
