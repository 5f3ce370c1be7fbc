//! The body of `Expression::apply`: a statement for each vector of each step.

use super::{
    steps::{Source, Step, Steps},
    types::{F32, Type},
};
use crate::codegen::family::{code, number};
use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, format_ident, quote};
use std::cmp::Ordering;

pub fn write(steps: &Steps) -> TokenStream {
    // A step that no input leads to is the same in every part, and so is written once.
    let mut varies = Vec::<bool>::new();
    for step in &steps.steps {
        varies.push(match &step.source {
            Source::Input(_) => true,
            Source::Same(step) => varies[*step],
            Source::Call(_, arguments) => arguments.iter().any(|step| varies[*step]),
            _ => false,
        });
    }
    let vector =
        |step: usize, part: usize| format_ident!("v{step}_{}", if varies[step] { part } else { 0 });
    let statements = steps.steps.iter().enumerate().flat_map(|(position, step)| {
        (0..if varies[position] { steps.parts(step.ty) } else { 1 }).map(move |part| {
            let (name, value) = (vector(position, part), value(step, part, vector));
            quote!(let #name = #value;)
        })
    });
    let parts = 0..steps.parts(steps.steps[steps.result].ty);
    let results = parts.map(|part| vector(steps.result, part));
    quote!(#(#statements)* [#(#results.cast()),*])
}

/// A double, infinite or not.
pub fn real(value: f64) -> TokenStream {
    match value {
        f64::INFINITY => quote!(f64::INFINITY),
        f64::NEG_INFINITY => quote!(f64::NEG_INFINITY),
        _ => code(&format!("{value:?}_f64")),
    }
}

fn value(
    Step { ty, source }: &Step,
    part: usize,
    vector: impl Fn(usize, usize) -> Ident,
) -> TokenStream {
    match source {
        Source::Input(input) => {
            let bundle = if *ty == F32 { quote!(V) } else { quote!(V::Words) };
            let (input, part) = (number(*input), number(part));
            quote!(inputs[#input].load::<#bundle>(#part))
        }
        Source::Scalar(number) => code(number),
        Source::Parameter(parameter, _) => {
            let parameter = number(*parameter);
            splat(*ty, quote!(args.parameters[#parameter]))
        }
        Source::Same(step) => vector(*step, part).into_token_stream(),
        Source::Constant(value) => splat(*ty, real(*value)),
        Source::Call(function, arguments) => {
            let (path, first) = (code(function.path), arguments[0]);
            match ty.size.cmp(&function.takes[0].size) {
                Ordering::Equal => {
                    let arguments = arguments.iter().map(|step| vector(*step, part));
                    quote!(#path(#(#arguments),*))
                }
                Ordering::Greater => {
                    let (narrow, half) = (vector(first, part / 2), number(part % 2));
                    quote!(#path(#narrow, #half))
                }
                Ordering::Less => {
                    let [low, high] = [0, 1].map(|half| vector(first, 2 * part + half));
                    quote!(#path(#low, #high))
                }
            }
        }
    }
}

fn splat(ty: Type, value: TokenStream) -> TokenStream {
    let size = number(ty.size);
    if ty == F32 {
        quote!(V::splat(#value as f32))
    } else {
        quote!(V::Words::splat(fill_word(#value as i64 as u32, #size)))
    }
}
