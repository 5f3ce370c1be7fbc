//! `caps.rs`: the ISAs that each value of `UKERN_ISA` allows.

use crate::codegen::{Specs, Target, family::number};
use proc_macro2::TokenStream;
use quote::quote;

/// Has an entry for every ISA that a spec defines, whether or not the build for `target` holds it.
pub fn emit_table(specs: &Specs, target: &Target) -> TokenStream {
    let built = specs.isas_of(target);
    let mut built_so_far = 0;
    let entries = specs.defined_isas.iter().map(|isa| {
        let name = &isa.name;
        built_so_far += usize::from(built.iter().any(|each| each.name == *name));
        // Ranks are comparable only within an architecture.
        let count = number(if isa.is_for(&target.arch) { built_so_far } else { built.len() });
        quote!((#name, #count))
    });
    quote! {
        /// Each valid `UKERN_ISA`, and the length of the prefix of `ISAS` that it allows.
        const CAPS: &[(&str, usize)] = &[#(#entries),*];
    }
}
