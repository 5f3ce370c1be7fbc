//! Instantiates the dot-product tile for each height up to the spec's.

use super::{Context, DataType, Family, Template, Variant, code, number};
use crate::codegen::{Result, spec::Fields};
use proc_macro2::TokenStream;
use quote::quote;
use std::rc::Rc;

pub const TEMPLATE: Template = Template { is_tiled: true, keys: &["rows"], read };

/// The operation `store_sums` fixes the width.
const COLUMNS: usize = 4;

struct Tile {
    element: String,
    rows: usize,
}

fn read(_: &Family, data_type: &DataType, entry: &Fields) -> Result<Rc<dyn Variant>> {
    Ok(Rc::new(Tile {
        element: data_type.name.clone(),
        rows: entry.require("rows")?.number(1..=8)?,
    }))
}

impl Variant for Tile {
    fn name(&self, _: usize) -> String {
        format!("{}_dot_{}x{COLUMNS}", self.element, self.rows)
    }

    /// The sums, a vector from each row of `a`, and one of `b`.
    fn registers(&self) -> usize {
        self.rows * (COLUMNS + 1) + 1
    }

    fn tile(&self, _: usize) -> TokenStream {
        let (rows, columns) = (number(self.rows), number(COLUMNS));
        quote!(Tile { rows: #rows, columns: #columns })
    }

    fn body(&self, _: &Context) -> TokenStream {
        let (rows, fewer) = (number(self.rows), (1..self.rows).map(number));
        let vector = code(&self.element.to_uppercase());
        quote! {
            let whole = args.rows - args.rows % #rows;
            for columns in column_blocks::<Cpu, _>(args, #rows) {
                strips::<#vector, #rows>(args, 0..whole, columns.clone());
                match args.rows - whole {
                    #( #fewer => strips::<#vector, #fewer>(args, whole..args.rows, columns), )*
                    _ => {}
                }
            }
        }
    }
}
