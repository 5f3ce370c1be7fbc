//! Checks of each operation against its `meaning`, generic over the ISA.
//!
//! `Trial`, in `tests/kernels/simd/ops.rs`, draws the arguments and compares the results.

use crate::codegen::spec::{Isa, Kind, Op};
use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};

pub fn test_name(op: &Op, isa: &Isa) -> String {
    format!("op_{}_{}_{}", op.element.name(), op.name, isa.name)
}

pub fn check_name(op: &Op) -> Ident {
    format_ident!("Check_{}_{}", op.element.name(), op.name)
}

pub fn check(op: &Op) -> TokenStream {
    let (check, rounds, meaning) = (check_name(op), op.rounds, &op.meaning);
    let (vector, method) = (op.element.vector(), format_ident!("{}", op.name));

    // Buffers come last, since their lengths depend on the other arguments.
    let is_buffer = |kind: &Kind| matches!(kind, Kind::Source { .. } | Kind::Target { .. });
    let (buffers, values): (Vec<_>, Vec<_>) =
        op.parameters().partition(|(_, kind)| is_buffer(kind));
    let draws = values.iter().chain(&buffers).map(|(name, kind)| draw(op, name, kind));
    let arguments = op.parameters().map(|(name, kind)| argument(&name, kind));
    let model_pointers = buffers.iter().map(|(name, kind)| match kind {
        Kind::Target { .. } => quote!(let #name = #name.want.as_mut_ptr();),
        _ => quote!(let #name = #name.as_ptr();),
    });
    let targets = buffers.iter().filter(|(_, kind)| matches!(kind, Kind::Target { .. }));
    let targets = targets.map(|(name, _)| name);

    let each_lane = quote!((0..LANES).map(|i| #meaning).collect::<Vec<_>>());
    let (want, compare) = match &op.returns {
        Some(Kind::Vector(_)) => {
            (each_lane, quote!(trial.compare(got.to_lanes().as_ref(), &want);))
        }
        Some(Kind::Mask) => {
            (each_lane, quote!(trial.compare(&S::mask_to_lanes(got)[..LANES], &want);))
        }
        Some(Kind::Stride) => (meaning.clone(), quote!(assert_eq!(got, want);)),
        Some(_) => (meaning.clone(), quote!(trial.compare(&[got], &[want]);)),
        None => (meaning.clone(), quote!()),
    };
    quote! {
        #[allow(non_camel_case_types)]
        struct #check;

        #[allow(unused, non_snake_case, unnecessary_transmutes, unsafe_op_in_unsafe_fn, clippy::all)]
        impl OpCheck for #check {
            const ROUNDS: bool = #rounds;

            #[cfg_attr(not(unoptimized), inline(always))]
            unsafe fn check<S: Simd>(trial: &mut Trial) {
                let LANES = S::#vector::LANES;
                #(#draws)*
                let got = S::#vector::#method(#(#arguments),*);
                S::F32::fence();
                let want = { #(#model_pointers)* #want };
                #compare
                #( trial.compare(&#targets.got, &#targets.want); )*
            }
        }
    }
}

fn draw(op: &Op, name: &Ident, kind: &Kind) -> TokenStream {
    let own = op.element.scalar();
    let value = match kind {
        Kind::Vector(element) => {
            let element = element.scalar();
            quote!(values::<#element>(LANES))
        }
        Kind::Order => quote!(order(LANES)),
        Kind::Mask => quote!(values::<bool>(LANES)),
        Kind::Scalar => quote!(values::<#own>(1)[0]),
        Kind::Bool => quote!(values::<bool>(1)[0]),
        Kind::Count => quote!(number(1..LANES + 1)),
        Kind::Lane => quote!(number(0..LANES)),
        Kind::Stride => quote!(number(LANES..LANES + 4)),
        Kind::Factor => quote!(factor()),
        Kind::Below(bound) => quote!(number(0..#bound) as u32),
        Kind::Source { len, narrow } => {
            let element = op.element.pointee(*narrow);
            quote!(source::<#element>(#len))
        }
        Kind::Target { len, narrow, aligned } => {
            let element = op.element.pointee(*narrow);
            quote!(target::<#element>(#len, #aligned))
        }
    };
    quote!(let mut #name = trial.#value;)
}

fn argument(name: &Ident, kind: &Kind) -> TokenStream {
    match kind {
        Kind::Vector(_) | Kind::Order => quote!(Vector::from_slice(&#name)),
        Kind::Mask => quote!(S::mask_from_lanes(&#name)),
        Kind::Source { .. } => quote!(#name.as_ptr()),
        Kind::Target { .. } => quote!(#name.got.as_mut_ptr()),
        _ => quote!(#name),
    }
}
