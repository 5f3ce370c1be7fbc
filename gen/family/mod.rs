//! The templates: what a family's spec entries hold, and the code that an entry becomes.
//!
//! Only a family whose entries shape its code has one here. The rest share [`generic`].

mod argmaxpool;
mod conv;
mod dot;
mod elementwise;
mod gemm;
mod generic;

use super::{
    Result,
    spec::{DataType, Family, Fields},
};
use proc_macro2::{Ident, Literal, TokenStream};
use quote::{format_ident, quote};
use std::rc::Rc;

pub struct Template {
    /// Whether the family's module has a `Tile`.
    pub is_tiled: bool,
    /// The keys of a spec entry, besides `isa` and `type`.
    pub keys: &'static [&'static str],
    pub read: fn(&Family, &DataType, &Fields) -> Result<Rc<dyn Variant>>,
}

impl Template {
    pub fn of(family: &Family) -> Self {
        match &*family.name {
            "argmaxpool" => argmaxpool::TEMPLATE,
            "depthwise" => conv::depthwise::TEMPLATE,
            "dot" => dot::TEMPLATE,
            "elementwise" => elementwise::TEMPLATE,
            "gemm" => gemm::TEMPLATE,
            "winograd" => conv::winograd::TEMPLATE,
            _ => generic::TEMPLATE,
        }
    }
}

/// What a kernel's body depends on, besides its entry.
pub struct Context {
    pub lanes: usize,
    /// The ISA's `#[target_feature]`.
    pub enable: TokenStream,
    /// For a family that declares an unroll factor.
    pub unroll: Option<usize>,
}

/// Rust that the generator itself holds as text.
pub fn code(text: &str) -> TokenStream {
    text.parse().expect("the generator's own snippets are Rust")
}

/// One spec entry, which makes one kernel for each ISA that it applies to.
pub trait Variant {
    /// The kernel's name, less its ISA.
    fn name(&self, lanes: usize) -> String;

    /// How many vector registers the inner loop keeps live.
    fn registers(&self) -> usize {
        0
    }

    /// A value of the family's `Tile`.
    fn tile(&self, _lanes: usize) -> TokenStream {
        quote!(())
    }

    /// The body of `unsafe fn(args: &Args)`. In scope are the family's module in `kernels/`, and
    /// the ISA's `Cpu`, `F32`, `U32` and `F64`.
    fn body(&self, context: &Context) -> TokenStream;

    /// Items that its kernels on all ISAs share, in the module `shared` beside theirs. With them
    /// goes `NAME_KERNELS`, its kernel for each ISA, by which a program links it and no others.
    fn shared(&self) -> Option<TokenStream> {
        None
    }

    /// For an entry that says what its kernels compute, their tester's `Oracle`.
    fn oracle(&self) -> Option<TokenStream> {
        None
    }

    /// Whether it gives way to a kernel of the same name in an earlier file.
    fn is_replaceable(&self) -> bool {
        true
    }
}

/// A number with no type suffix, which reads better.
pub fn number(value: usize) -> Literal {
    Literal::usize_unsuffixed(value)
}

/// The identifiers `prefix0`, `prefix1`, and so on.
fn numbered(prefix: &str, count: usize) -> Vec<Ident> {
    (0..count).map(|i| format_ident!("{prefix}{i}")).collect()
}
