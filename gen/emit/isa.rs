//! The operations' traits, each ISA's implementation of them, and the table of ISAs.

use crate::codegen::{
    family::number,
    profile::CpuProfile,
    spec::{Element, Isa, Op},
};
use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};
use std::collections::BTreeMap;

/// The prefix keeps a name such as `loop` from being a keyword.
pub fn module(isa: &Isa) -> Ident {
    format_ident!("isa_{}", isa.name)
}

pub fn file_name(isa: &Isa) -> String {
    format!("{}.rs", module(isa))
}

/// The attribute that lets a function use the ISA. Its list is the one that detection checks.
pub fn enable(isa: &Isa) -> TokenStream {
    let features = isa.features.join(",");
    if features.is_empty() { quote!() } else { quote!(#[target_feature(enable = #features)]) }
}

/// A doc comment that ties the items after it to a key of the spec.
fn mark(key: &str) -> TokenStream {
    let doc = format!(" From `{key}`.");
    quote!(#[doc = #doc])
}

/// The key that a line of a layer is marked with.
pub fn marked_key(line: &str) -> Option<&str> {
    Some(line.split_once("\" From `")?.1.split_once('`')?.0)
}

fn detection(isa: &Isa) -> TokenStream {
    match &isa.detect {
        Some(detect) if !isa.features.is_empty() => {
            let checks = isa.features.iter().map(|feature| quote!(#detect!(#feature)));
            quote!(#(#checks)&&*)
        }
        _ => quote!(true),
    }
}

/// `simd.rs`
pub fn index(ops: &[Op], isas: &[&Isa]) -> TokenStream {
    let traits = [
        ("FloatOps", "both float types", quote!(Vector<Element: Sum>)),
        ("F32Ops", "`f32` alone", quote!(FloatOps + Vector<Element = f32>)),
        ("U32Ops", "`u32`", quote!(Vector<Element = u32>)),
    ];
    let traits = traits.map(|(name, types, bounds)| ops_trait(name, types, bounds, ops));
    let modules: Vec<_> = isas.iter().map(|isa| module(isa)).collect();
    let files = isas.iter().map(|isa| file_name(isa));
    let (names, lanes) =
        (isas.iter().map(|isa| &isa.name), isas.iter().map(|isa| number(isa.lanes)));
    let positions: Vec<_> = (0..isas.len()).map(number).collect();
    let owners = isas.iter().map(|isa| {
        let mut built =
            isa.lineage.iter().filter_map(|name| isas.iter().find(|isa| isa.name == *name));
        module(built.find(|isa| !isa.shares_kernels).unwrap_or(isa))
    });
    quote! {
        #(#traits)*
        #(
            #[allow(warnings, clippy::all, clippy::restriction)]
            pub(crate) mod #modules { include!(#files); }
        )*

        /// The ISAs of this build, from the last choice to the first.
        pub(crate) const ISAS: &[IsaInfo] = &[
            #( IsaInfo { name: #names, lanes: #lanes, masks_bytes: #modules::Cpu::MASKS_BYTES, profile: #modules::Cpu::PROFILE, detect: #modules::detect } ),*
        ];

        /// Runs `routine` on `ISAS[position]`.
        ///
        /// # Safety
        /// As for [`Simd::run`].
        pub(crate) unsafe fn run_on<R: Routine>(position: usize, routine: R) -> R::Output {
            match position {
                #( #positions => #modules::Cpu::run(routine), )*
                _ => unreachable!("an `Isa` is a position in `ISAS`"),
            }
        }

        /// Runs `routine` on the ISA whose kernels `ISAS[position]` shares, or else on itself.
        ///
        /// # Safety
        /// As for [`Simd::run`].
        pub(crate) unsafe fn run_shared<R: Routine>(position: usize, routine: R) -> R::Output {
            match position {
                #( #positions => #owners::Cpu::run(routine), )*
                _ => unreachable!("an `Isa` is a position in `ISAS`"),
            }
        }
    }
}

fn ops_trait(name: &str, types: &str, bounds: TokenStream, ops: &[Op]) -> TokenStream {
    let (name, doc) = (format_ident!("{name}"), format!(" The operations on vectors of {types}."));
    let ops = ops.iter().filter(|op| op.element != Element::F64 && op.trait_name() == name);
    let methods = ops.map(|op| {
        let (doc, signature) = (format!(" {}", op.doc), op.signature());
        quote!(#[doc = #doc] #signature;)
    });
    quote! {
        #[doc = #doc]
        ///
        /// Each needs a CPU that runs the ISA, and pointers that are valid for the elements that
        /// `specs/ops.yaml` gives.
        #[allow(clippy::missing_safety_doc)]
        pub trait #name: #bounds { #(#methods)* }
    }
}

/// `isa_NAME.rs`
pub fn layer(ops: &[Op], isa: &Isa) -> TokenStream {
    let Isa { prelude, mask, .. } = isa;
    let (lanes, registers) = (number(isa.lanes), number(isa.registers));
    let (enable, detection) = (enable(isa), detection(isa));
    let masks_bytes =
        ["load", "store"].iter().all(|op| isa.ops.contains_key(&format!("ops.u32.{op}_bytes")));
    let profile = CpuProfile::FIELDS.iter().zip(isa.profile).map(|((name, _), value)| {
        let (name, value) = (format_ident!("{name}"), number(value));
        quote!(#name: #value)
    });
    let vectors = Element::ALL.map(|element| vector(element, ops, isa));
    let [from_detect, from_mask, from_features] = ["detect", "types.mask", "features"].map(mark);
    quote! {
        use super::{F32Ops, FloatOps, Routine, Simd, U32Ops, Vector};
        #[cfg(target_os = "none")]
        use crate::kernels::simd::float_math::FloatMath as _;
        #prelude

        pub const LANES: usize = #lanes;

        #from_detect
        pub fn detect() -> bool { #detection }

        #[derive(Clone, Copy)]
        pub struct Cpu;

        impl Simd for Cpu {
            const LANES: usize = LANES;
            const REGISTERS: usize = #registers;
            const MASKS_BYTES: bool = #masks_bytes;
            const PROFILE: super::CpuProfile = super::CpuProfile { #(#profile),* };
            type F32 = F32;
            type U32 = U32;
            type F64 = F64;
            #from_mask
            type Mask = #mask;

            #from_features
            #enable
            #[inline(never)]
            unsafe fn run<R: Routine>(routine: R) -> R::Output { routine.run::<Self>() }
        }

        #(#vectors)*
    }
}

fn vector(element: Element, ops: &[Op], isa: &Isa) -> TokenStream {
    let (vector, scalar, register) = (element.vector(), element.scalar(), &isa.vectors[&element]);
    let lanes = number(element.lanes(isa.lanes));
    let wrong_size = format!("the type does not have exactly {lanes} lanes");
    let from_type = mark(&format!("types.{scalar}"));
    let mut traits = BTreeMap::<Ident, TokenStream>::new();
    for op in ops.iter().filter(|op| op.element == element) {
        let mark = isa.ops.contains_key(&op.key()).then(|| mark(&op.key()));
        traits
            .entry(op.trait_name())
            .or_default()
            .extend(mark.into_iter().chain([op.definition(isa)]));
    }
    let (names, methods) = (traits.keys(), traits.values());
    quote! {
        #from_type
        #[derive(Clone, Copy)]
        #[repr(transparent)]
        pub struct #vector(#register);

        const _: () = {
            const LANES: usize = #lanes;
            assert!(size_of::<#vector>() == size_of::<[#scalar; LANES]>(), #wrong_size);

            unsafe impl Vector for #vector {
                const LANES: usize = LANES;
                type Isa = Cpu;
                type Element = #scalar;
                type Lanes = [#scalar; LANES];
            }

            #( impl #names for #vector { #methods } )*
        };
    }
}
