//! Unrolls the depthwise tile.

use crate::codegen::{
    Result,
    family::{Context, DataType, Family, Template, Variant, number},
    spec::Fields,
};
use proc_macro2::TokenStream;
use quote::quote;
use std::rc::Rc;

pub const TEMPLATE: Template = Template { is_tiled: true, keys: &["pixels"], read };

struct Tile {
    pixels: usize,
}

fn read(_: &Family, _: &DataType, entry: &Fields) -> Result<Rc<dyn Variant>> {
    Ok(Rc::new(Tile { pixels: entry.require("pixels")?.number(1..=32)? }))
}

impl Variant for Tile {
    fn name(&self, lanes: usize) -> String {
        format!("f32_depthwise_{}x{lanes}", self.pixels)
    }

    /// The sums, three weights, an input, and which of its lanes to load and to pick.
    fn registers(&self) -> usize {
        self.pixels + 6
    }

    fn tile(&self, lanes: usize) -> TokenStream {
        let [pixels, channels] = [self.pixels, lanes].map(number);
        quote!(Tile { pixels: #pixels, channels: #channels })
    }

    fn body(&self, _: &Context) -> TokenStream {
        let (pixels, inputs) = (number(self.pixels), (0..=2 * self.pixels).map(number));
        quote! {
            struct Pixels;

            impl Unrolled<#pixels> for Pixels {
                #[cfg_attr(not(unoptimized), inline(always))]
                unsafe fn walk<V: F32Ops, S: Source<V>, const TAPS: usize, const STRIDE: usize>(
                    mut walk: Walk<V, S, TAPS>,
                    sums: &mut [V; #pixels],
                ) {
                    #( if !walk.take::<STRIDE, #pixels>(#inputs, sums) { return } )*
                }
            }

            run::<F32, Pixels, #pixels>(args)
        }
    }
}
