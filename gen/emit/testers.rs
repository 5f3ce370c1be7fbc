//! `testers.rs`: a builder for each family, and a named test for each kernel and operation.
//!
//! The builders' `test` and `sweep` methods are written out in `tests/kernels/`.

use super::op_tests;
use crate::codegen::{Specs, Target, family::code, spec::Family};
use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};

pub fn file(specs: &Specs, target: &Target) -> TokenStream {
    let families = specs
        .families
        .iter()
        .filter(|family| family.types.iter().any(|each| target.has(each.feature.as_deref())));
    let builders = families.map(|family| builder(family));
    let checks = specs.ops.iter().map(op_tests::check);
    let mut tests = Vec::new();
    for isa in specs.isas_of(target) {
        for op in &specs.ops {
            let (name, check) = (op_tests::test_name(op, isa), op_tests::check_name(op));
            let isa = &isa.name;
            tests.push((name.clone(), isa, quote!(prepare_op_test::<#check>(#name, #isa))));
        }
        for kernel in specs.kernels_of(isa, target) {
            let (name, tester) = (&kernel.name, tester_name(&kernel.family));
            let module = format_ident!("{}", kernel.family.name);
            let args = &kernel.data_type.args;
            let body = quote! {
             use ukern::micro::#module::*;
             prepare_kernel_test::<#args>(#name, #tester::sweep)
            };
            tests.push((name.clone(), &isa.name, body));
        }
    }
    let names: Vec<_> = tests.iter().map(|(name, ..)| name).collect();
    let isas = tests.iter().map(|(_, isa, _)| isa);
    let bodies = tests.iter().map(|(.., body)| body);
    let functions: Vec<_> = names.iter().map(|name| format_ident!("{name}")).collect();
    quote! {
        #(#builders)*
        #(#checks)*
        #( fn #functions() -> PreparedTest { #bodies } )*

        const TESTS: &[GeneratedTest] = &[#( (#names, #isas, #functions) ),*];
    }
}

/// `oracles.rs`: what the specs say that their kernels compute.
pub fn oracles(specs: &Specs) -> TokenStream {
    let scalar = specs.kernels.iter().filter(|kernel| kernel.isa == "scalar");
    let oracles = scalar.filter_map(|kernel| kernel.variant.oracle());
    quote!(pub const ORACLES: &[Oracle] = &[#(#oracles),*];)
}

/// `argmaxpool_strided` has an `ArgmaxpoolStridedTester`.
fn tester_name(family: &Family) -> Ident {
    let words = family.name.split('_').map(|word| word[..1].to_uppercase() + &word[1..]);
    format_ident!("{}Tester", words.collect::<String>())
}

fn builder(family: &Family) -> TokenStream {
    let tester = tester_name(family);
    let own = family.tester.iter().map(|each| (&*each.name, &*each.rust_type, &*each.default));
    let settings: Vec<_> =
        own.chain([("iterations", "usize", "1"), ("seed", "u64", "seed()")]).collect();
    let names: Vec<_> = settings.iter().map(|setting| code(setting.0)).collect();
    let types: Vec<_> = settings.iter().map(|setting| code(setting.1)).collect();
    let defaults = settings.iter().map(|setting| code(setting.2));
    quote! {
        #[derive(Clone, Copy, Debug)]
        pub struct #tester { #( #names: #types ),* }

        impl Default for #tester {
            fn default() -> Self { Self { #( #names: #defaults ),* } }
        }

        impl #tester {
            #( pub fn #names(mut self, #names: #types) -> Self { self.#names = #names; self } )*
        }
    }
}
