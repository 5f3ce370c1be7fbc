//! `formats.rs`: a type for each row of GEMM's format table.

use crate::codegen::{
    Specs,
    family::{code, number},
};
use proc_macro2::TokenStream;
use quote::quote;

pub fn emit_types(specs: &Specs) -> TokenStream {
    let types = specs.families.iter().flat_map(|family| &family.types);
    let items = types.filter_map(|data_type| {
        let format = data_type.format.as_ref()?;
        let [name, a, b, accumulator] =
            [&format.name, &format.a, &format.b, &format.accumulator].map(|text| code(text));
        let (kr, is_padded) = (number(format.kr), !format.is_primitive());
        let doc = format!(" {}, in kernels named `{}_gemm`.", format.doc, data_type.name);
        let marker = is_padded.then(
            || quote!(#[doc = #doc] #[derive(Clone, Copy, Debug, Default)] pub struct #name;),
        );
        Some(quote! {
            #marker

            impl Format for #name {
                type A = #a;
                type B = #b;
                type Sum = #accumulator;
                const GROUP: usize = #kr;
                const PADDED: bool = #is_padded;
            }
        })
    });
    items.collect()
}
