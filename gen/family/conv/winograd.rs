//! Derives Winograd's transforms from a spec's interpolation points.

use super::{
    linear::{self, Adder},
    toom_cook::Matrices,
};
use crate::codegen::{
    Result,
    family::{Context, DataType, Family, Template, Variant, number},
    spec::{Fields, Node},
};
use proc_macro2::{Literal, TokenStream};
use quote::quote;
use std::rc::Rc;

pub const TEMPLATE: Template =
    Template { is_tiled: true, keys: &["outputs", "taps", "stride", "points"], read };

/// Points that are farther out, or closer together, would lose every digit of an `f32`.
const WIDEST: f64 = 16.0;

struct Filter {
    is_exact: bool,
    outputs: usize,
    taps: usize,
    stride: usize,
    matrices: Matrices,
}

fn read(_: &Family, data_type: &DataType, entry: &Fields) -> Result<Rc<dyn Variant>> {
    let outputs = entry.require("outputs")?.number(2..=8)?;
    let taps = entry.require("taps")?.number(2..=7)?;
    let stride = entry.number_or("stride", 1..=(taps - 1).min(2), 1)?;
    let (list, count) = (entry.require("points")?, Matrices::points(outputs, taps, stride));
    let items = list.items();
    if items.len() != count {
        return Err(list.error(format!("expected {count} points, found {}", items.len())));
    }
    let (mut points, is_exact) = (Vec::<f64>::new(), data_type.name == "i16");
    for item in &items {
        let point = read_point(item)?;
        if points.iter().any(|other| (other - point).abs() < 1.0 / WIDEST) {
            return Err(item.expected(format!("a point at least 1/{WIDEST} from the others")));
        }
        if is_exact && ![0.0, 1.0, -1.0].contains(&point) {
            return Err(item.expected("0, 1 or -1, which keep integers exact"));
        }
        points.push(point);
    }
    let matrices = Matrices::new(outputs, taps, stride, &points);
    Ok(Rc::new(Filter { is_exact, outputs, taps, stride, matrices }))
}

fn read_point(node: &Node) -> Result<f64> {
    let point = node.real().ok().or_else(|| formula(&node.text()?.replace(' ', "")));
    point.filter(|point| point.abs() <= WIDEST).ok_or_else(|| {
        node.expected(format!("a number within ±{WIDEST}, such as `-1`, `1/2` or `-1/sqrt(2)`"))
    })
}

/// A number or a quotient of two, where either or the whole may be under `sqrt(…)`.
fn formula(text: &str) -> Option<f64> {
    fn rooted(text: &str, inner: fn(&str) -> Option<f64>) -> Option<f64> {
        let root = || Some(inner(text.strip_prefix("sqrt(")?.strip_suffix(')')?)?.sqrt());
        root().or_else(|| inner(text))
    }
    fn quotient(text: &str) -> Option<f64> {
        let (above, below) = text.split_once('/').unwrap_or((text, "1"));
        let factor = |text| rooted(text, |text| text.parse().ok());
        Some(factor(above)? / factor(below)?)
    }
    let (sign, size) = text.strip_prefix('-').map_or((1.0, text), |size| (-1.0, size));
    Some(sign * rooted(size, quotient)?)
}

impl Filter {
    /// The inputs, products and outputs along an axis.
    fn sizes(&self) -> [Literal; 3] {
        [self.matrices.input[0].len(), self.matrices.input.len(), self.outputs].map(number)
    }
}

impl Variant for Filter {
    fn name(&self, _: usize) -> String {
        let stride = if self.stride > 1 { format!("s{}", self.stride) } else { String::new() };
        let data_type = if self.is_exact { "i16" } else { "f32" };
        format!("{data_type}_winograd_{}x{}{stride}", self.outputs, self.taps)
    }

    fn tile(&self, _: usize) -> TokenStream {
        let [inputs, products, outputs] = self.sizes();
        let [taps, stride] = [self.taps, self.stride].map(number);
        let scale = if self.is_exact { 2.0 } else { 1.0 };
        let filter =
            self.matrices.filter.iter().flatten().map(|&x| Literal::f64_unsuffixed(scale * x));
        // Both axes, and a margin for the shared parts of twin rows, which are scaled.
        let gain = Literal::f64_unsuffixed((self.matrices.gain() * WIDEST).powi(2).ceil());
        quote! {
            #[allow(clippy::approx_constant)]
            Tile {
                taps: #taps,
                stride: #stride,
                inputs: #inputs,
                products: #products,
                outputs: #outputs,
                filter: &[#(#filter),*],
                gain: #gain,
            }
        }
    }

    fn body(&self, _: &Context) -> TokenStream {
        let ([inputs, products, outputs], stride) = (self.sizes(), number(self.stride));
        let input = linear::sharing_rows(
            &self.matrices.input,
            &Adder::new(if self.is_exact { "_i16" } else { "" }),
        );
        let output = linear::sharing_columns(&self.matrices.output, &Adder::new(""));
        let (input, output, args) = match self.is_exact {
            false => (input, output, quote!(args)),
            // The shift undoes the doubling of the filter.
            true => (
                quote!(let x = cast::<V, U32, _>(x); cast({ #input })),
                quote!(let x = cast::<V, U32, _>(x); cast(halved({ #output }))),
                quote!(&args.0),
            ),
        };
        quote! {
            struct Points;

            impl Transform<#inputs, #products, #outputs> for Points {
                const STRIDE: usize = #stride;

                #[cfg_attr(not(unoptimized), inline(always))]
                unsafe fn input<V: F32Ops>(x: [V; #inputs]) -> [V; #products] { #input }

                #[cfg_attr(not(unoptimized), inline(always))]
                unsafe fn output<V: F32Ops>(x: [V; #products]) -> [V; #outputs] { #output }
            }

            run::<F32, Points, #inputs, #products, #outputs>(#args)
        }
    }
}
