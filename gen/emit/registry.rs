//! Each family's kernels and dispatch tables, and the list of them all.

use super::isa;
use crate::codegen::{
    Specs, Target,
    family::{Context, Template, number},
    spec::{DataType, Family, Isa, Kernel},
};
use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use std::rc::Rc;

/// One kernel's function.
pub fn kernel(kernel: &Kernel, isa: &Isa) -> TokenStream {
    let (name, args) = (format_ident!("{}", kernel.name), &kernel.data_type.args);
    let context = Context { lanes: isa.lanes, enable: isa::enable(isa), unroll: kernel.unroll };
    let (body, enable) = (kernel.variant.body(&context), &context.enable);
    quote! {
        #enable
        pub unsafe fn #name(args: &#args) { #body }
    }
}

/// `FAMILY.rs`. A module for each ISA lets the compiler work on them in parallel.
pub fn family(family: &Family, specs: &Specs, target: &Target) -> TokenStream {
    let [group, name] = [&family.group, &family.name].map(|name| format_ident!("{name}"));
    // A group with one family is that family's module.
    let is_alone = specs.families.iter().filter(|other| other.group == family.group).count() == 1;
    let algorithm = if is_alone && group == name { quote!(#name) } else { quote!(#group::#name) };
    let isas = specs.isas_of(target);
    let kernels: Vec<_> = isas.iter().flat_map(|isa| specs.kernels_of(isa, target)).collect();
    let kernels: Vec<_> =
        kernels.into_iter().filter(|each| each.family.name == family.name).collect();
    let modules = isas.iter().map(|isa| {
        let module = isa::module(isa);
        let functions = kernels.iter().filter(|each| each.isa == isa.name).map(|each| kernel(each, isa));
        quote! {
            #[allow(unused, unsafe_op_in_unsafe_fn, clippy::all)]
            mod #module {
                use crate::kernels::{#algorithm::*, simd::{*, #module::{Cpu, F32, F64, U32}, width::*}};
                #(#functions)*
            }
        }
    });
    let types = family.types.iter().filter(|each| target.has(each.feature.as_deref()));
    let tables = types.map(|data_type| table(family, data_type, &kernels, specs, &isas));
    let shared = kernels.iter().filter(|each| each.isa == "scalar").filter_map(|scalar| {
        let (items, stem) = (scalar.variant.shared()?, scalar.variant.name(1));
        let twins: Vec<_> =
            kernels.iter().filter(|each| Rc::ptr_eq(&each.variant, &scalar.variant)).collect();
        let row = isas.iter().map(|isa| {
            let sources = specs.kernel_sources(isa).iter();
            let kernel =
                sources.flat_map(|name| twins.iter().find(|each| each.isa == *name)).next();
            entry(kernel.map_or(scalar, |kernel| kernel), &isas)
        });
        let name = format_ident!("{}_KERNELS", stem.to_uppercase());
        Some(quote! {
            pub const #name: Kernels = {
                static TABLE: [Kernel; crate::kernels::simd::ISAS.len()] = [#(#row),*];
                &TABLE
            };
            #items
        })
    });
    let shared: Vec<_> = shared.collect();
    let shared = (!shared.is_empty()).then(|| {
        quote! {
            #[allow(unused, non_camel_case_types, unsafe_op_in_unsafe_fn, clippy::all)]
            pub(crate) mod shared {
                use {super::*, crate::kernels::#algorithm::*};
                pub type Kernels = &'static [Kernel];
                #(#shared)*
            }
        }
    });
    quote!(#shared #(#modules)* #(#tables)*)
}

/// A value of `Kernel`. Its ISA is one of `isas`.
fn entry(Kernel { name, variant, family, isa, .. }: &Kernel, isas: &[&Isa]) -> TokenStream {
    let position = isas.iter().position(|each| each.name == *isa).expect("its ISA is built");
    let (module, function) = (isa::module(isas[position]), format_ident!("{name}"));
    let (family, tile, position) =
        (&family.name, variant.tile(isas[position].lanes), number(position));
    quote!(Kernel::new(#name, #family, #position, #tile, #module::#function))
}

fn table(
    family: &Family,
    data_type: &DataType,
    kernels: &[&Kernel],
    specs: &Specs,
    isas: &[&Isa],
) -> TokenStream {
    let entries = |isa_name: &str| {
        let is_wanted =
            |each: &&&Kernel| each.isa == isa_name && each.data_type.name == data_type.name;
        kernels.iter().filter(is_wanted).map(|each| entry(each, isas)).collect::<Vec<_>>()
    };
    let rows = isas.iter().map(|isa| {
        // An ISA that shares kernels goes on with its parent's, and one with none has `scalar`'s.
        let row: Vec<_> = specs.kernel_sources(isa).iter().flat_map(|name| entries(name)).collect();
        let row = if row.is_empty() { entries("scalar") } else { row };
        quote!(&[#(#row),*])
    });
    let (args, tile) =
        (&data_type.args, if Template::of(family).is_tiled { quote!(Tile) } else { quote!(()) });
    quote! {
        impl super::kernel::sealed::Sealed for #args {}

        impl super::kernel::Family for #args {
            type Tile = #tile;

            #[inline]
            fn by_isa() -> &'static [&'static [super::kernel::Kernel<Self>]] {
                static TABLE: &[&[super::kernel::Kernel<#args>]] = &[#(#rows),*];
                TABLE
            }
        }
    }
}

/// `registry.rs`
pub fn index(specs: &Specs, target: &Target) -> TokenStream {
    let tables = specs.families.iter().flat_map(|family| {
        family.types.iter().filter(|each| target.has(each.feature.as_deref())).map(|data_type| {
            let (module, args) = (format_ident!("{}", family.name), &data_type.args);
            quote!({
                use #module::*;
                kernels.extend(self::Kernel::<#args>::all().map(self::Kernel::info));
            })
        })
    });
    quote! {
        fn every_kernel() -> alloc::vec::Vec<&'static KernelInfo> {
            let mut kernels = alloc::vec::Vec::new();
            #(#tables)*
            kernels
        }
    }
}
