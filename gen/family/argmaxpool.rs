//! Unrolls argmaxpool's passes over the taps.

use super::{Context, DataType, Family, Template, Variant, number};
use crate::codegen::{Result, spec::Fields};
use proc_macro2::TokenStream;
use quote::quote;
use std::rc::Rc;

pub const TEMPLATE: Template =
    Template { is_tiled: true, keys: &["primary", "incremental", "vectors"], read };

/// As in `kernels/pool/argmaxpool.rs`.
const MAX_PASS: usize = 32;

struct Passes {
    primary: usize,
    incremental: Option<usize>,
    vectors: usize,
}

fn read(_: &Family, _: &DataType, entry: &Fields) -> Result<Rc<dyn Variant>> {
    Ok(Rc::new(Passes {
        primary: entry.require("primary")?.number(1..=MAX_PASS)?,
        incremental: entry.optional("incremental", |node| node.number(1..=MAX_PASS))?,
        vectors: entry.require("vectors")?.number(1..=8)?,
    }))
}

impl Variant for Passes {
    fn name(&self, lanes: usize) -> String {
        let incremental = self.incremental.map(|taps| format!("p{taps}")).unwrap_or_default();
        format!("f32_argmaxpool_{}{incremental}x_c{}", self.primary, self.vectors * lanes)
    }

    /// A maximum, a label and a NaN probe for each vector; then a tap, its label and a mask.
    fn registers(&self) -> usize {
        3 * self.vectors + 3
    }

    fn tile(&self, lanes: usize) -> TokenStream {
        let (primary, channels) = (number(self.primary), number(self.vectors * lanes));
        let incremental = self.incremental.map(number).map_or(quote!(None), |n| quote!(Some(#n)));
        quote!(Tile { primary: #primary, incremental: #incremental, channels: #channels })
    }

    fn body(&self, &Context { lanes, .. }: &Context) -> TokenStream {
        let (primary, vectors) = (number(self.primary), number(self.vectors));
        let primary_taps = (1..self.primary).map(number);
        let after_primary = match self.incremental {
            Some(_) => quote!(done = #primary;),
            None => quote!(return best;),
        };
        // After its first tap, the primary pass may be just like the later ones. Sharing their code
        // makes it far smaller, and slows only the widest vectors.
        let first_pass = (lanes >= 16 || self.incremental != Some(self.primary - 1)).then(|| {
            quote! {
                if window.taps >= #primary {
                    #( pass.offer(#primary_taps, &mut best); )*
                    #after_primary
                }
            }
        });
        let later_passes = self.incremental.map(|taps| {
            let (incremental, taps) = (number(taps), (0..taps).map(number));
            quote! {
                while window.taps - done >= #incremental {
                    let pass = window.pass(done, #incremental);
                    #( pass.offer(#taps, &mut best); )*
                    done += #incremental;
                }
            }
        });
        quote! {
            struct Unrolled;
            impl Passes<Cpu> for Unrolled {
                #[cfg_attr(not(unoptimized), inline(always))]
                unsafe fn reduce<const N: usize>(window: &Window<N, impl Width>) -> [Best<Cpu>; N] {
                    let pass = window.first_pass();
                    let (mut best, mut done) = (pass.start(), 1);
                    #first_pass
                    #later_passes
                    window.offer_rest(done, &mut best);
                    best
                }
            }
            run::<Cpu, Unrolled, #vectors>(args)
        }
    }
}
