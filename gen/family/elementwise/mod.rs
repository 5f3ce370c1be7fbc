//! The elementwise family, whose entries are expressions.
//!
//! [`entry`] reads an entry's keys, and [`syntax`] its expressions. [`steps`] gives the expression
//! types and turns it into the vector operations of [`functions`], which [`vector_code`] writes out.
//! [`oracle`] writes the reference in `f64`, and shares nothing with those but the syntax.

mod entry;
mod functions;
mod oracle;
mod steps;
mod syntax;
mod types;
mod vector_code;

use super::{Context, Template, Variant, number};
use entry::Entry;
use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};
use std::rc::Rc;

pub const TEMPLATE: Template = Template {
    is_tiled: true,
    keys: entry::KEYS,
    read: |_, _, fields| Ok(Rc::new(Entry::read(fields)?)),
};

impl Entry {
    /// Its types, once if they are all one, and its name. A user's are kept apart, so that they
    /// neither change a built-in operator nor clash with a later one.
    fn stem(&self) -> String {
        let mut types: Vec<_> = self.inputs.iter().map(|input| input.ty.name).collect();
        types.push(self.output.name);
        if types.iter().all(|name| *name == self.output.name) {
            types.truncate(1);
        }
        format!("{}{}_{}", types.join("_"), if self.from_user { "_user" } else { "" }, self.name)
    }

    fn expression_type(&self) -> Ident {
        format_ident!("{}", self.stem())
    }

    fn operator_static(&self) -> Ident {
        format_ident!("{}_OPERATOR", self.stem().to_uppercase())
    }

    /// A value of `Operator`.
    fn description(&self) -> TokenStream {
        let (name, output) = (&self.name, self.output.variant());
        let inputs = self.inputs.iter().map(|input| {
            let (name, ty) = (&input.name, input.ty.variant());
            quote!((#name, #ty))
        });
        let parameters = self.parameters.iter().map(|parameter| {
            let entry::Parameter { name, default, range: [min, max], ty } = parameter;
            let ty = ty.variant();
            quote!(Parameter { name: #name, number: #ty, default: #default, range: #min..=#max })
        });
        quote! {
            Operator { name: #name, inputs: &[#(#inputs),*], output: #output, parameters: &[#(#parameters),*] }
        }
    }
}

impl Variant for Entry {
    fn name(&self, _: usize) -> String {
        self.stem()
    }

    fn tile(&self, _: usize) -> TokenStream {
        let operator = self.operator_static();
        quote!(&shared::#operator)
    }

    fn body(&self, context: &Context) -> TokenStream {
        let expression = self.expression_type();
        let bundle = match self
            .steps
            .unroll()
            .min(context.unroll.filter(|_| context.lanes > 1).unwrap_or(1))
        {
            1 => quote!(F32),
            2 => quote!(Pair<F32>),
            _ => quote!(Pair<Pair<F32>>),
        };
        // Unoptimised, each temporary has its own stack slot, as large as the bundle.
        quote! {
            #[cfg(unoptimized)]
            type Wide = F32;
            #[cfg(not(unoptimized))]
            type Wide = #bundle;
            run::<Cpu, Wide, super::shared::#expression, _, _>(args)
        }
    }

    fn shared(&self) -> Option<TokenStream> {
        let (expression, operator) = (self.expression_type(), self.operator_static());
        let description = self.description();
        let (inputs, parts) = (number(self.inputs.len()), number(self.steps.parts(self.output)));
        let sizes = self.inputs.iter().map(|input| number(input.ty.size));
        let (narrowest, code) = (number(self.steps.narrowest()), vector_code::write(&self.steps));
        let aligns = self.steps.gains_by_aligning();
        Some(quote! {
            pub static #operator: Operator = #description;
            pub struct #expression;

            impl Expression<#inputs, #parts> for #expression {
                const SIZES: [usize; #inputs] = [#(#sizes),*];
                const NARROWEST: usize = #narrowest;
                const ALIGNS: bool = #aligns;

                #[cfg_attr(not(unoptimized), inline(always))]
                unsafe fn apply<V: Floats>(inputs: &[Stream; #inputs], args: &Args) -> [V::Words; #parts] {
                    #code
                }
            }
        })
    }

    fn oracle(&self) -> Option<TokenStream> {
        let (stem, fields) = (self.stem(), &self.oracle);
        Some(quote!(Oracle { stem: #stem, #fields }))
    }

    fn is_replaceable(&self) -> bool {
        false
    }
}
