//! Unrolls GEMM's register tiles: the spec's own, and each smaller one for the edges.
//!
//! One template serves every format. They differ only in how a word of `b` is loaded and in how two
//! words are multiplied.

use super::{Context, DataType, Family, Template, Variant, code, number, numbered};
use crate::codegen::{
    Result,
    spec::{Element, Fields, Format},
};
use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};
use std::rc::Rc;

pub const TEMPLATE: Template = Template {
    is_tiled: true,
    keys: &["rows", "vectors", "unroll", "by_lane", "block_depth", "block_columns", "outer_blocks"],
    read,
};

/// The vector that holds elements of `name`.
fn get_element(name: &str) -> Element {
    Element::ALL
        .into_iter()
        .find(|element| element.name() == name)
        .expect("the spec reader checks it")
}

/// The sums that keep two pipes of four stages full.
const SUMS_IN_FLIGHT: usize = 8;

struct Tile {
    data_type: String,
    args: TokenStream,
    format: Format,
    /// The vector that words are loaded into.
    words: Element,
    accumulators: Element,
    rows: usize,
    vectors: usize,
    unroll: usize,
    /// Whether `a` is loaded a vector at a time, for ISAs that can multiply by one lane.
    by_lane: bool,
    block_depth: usize,
    block_columns: usize,
    outer_blocks: usize,
}

fn read(_: &Family, data_type: &DataType, entry: &Fields) -> Result<Rc<dyn Variant>> {
    let Some(format) = data_type.format.clone() else {
        return Err(entry
            .node
            .error(format!("expected a `format` in the declaration of `{}`", data_type.name)));
    };
    Ok(Rc::new(Tile {
        data_type: data_type.name.clone(),
        args: data_type.args.clone(),
        words: get_element(&format.a),
        accumulators: get_element(&format.accumulator),
        format,
        rows: entry.require("rows")?.number(1..=32)?,
        vectors: entry.require("vectors")?.number(1..=8)?,
        unroll: entry.number_or("unroll", 1..=16, 4)?,
        by_lane: entry.flag("by_lane")?,
        block_depth: entry.number_or("block_depth", 16..=1024, 256)?,
        block_columns: entry.number_or("block_columns", 16..=1024, 256)?,
        outer_blocks: entry.number_or("outer_blocks", 1..=16, 1)?,
    }))
}

impl Variant for Tile {
    fn name(&self, lanes: usize) -> String {
        let columns = self.vectors * self.accumulators.lanes(lanes);
        format!("{}_gemm_{}x{columns}", self.data_type, self.rows)
    }

    /// The sums, a row of `b`, and one word of `a` or a vector from each of its rows.
    fn registers(&self) -> usize {
        (self.rows + 1) * self.vectors + if self.by_lane { self.rows } else { 1 }
    }

    fn tile(&self, lanes: usize) -> TokenStream {
        let columns = self.vectors * self.accumulators.lanes(lanes);
        let [rows, block_columns, block_depth, columns] =
            [self.rows, self.block_columns.next_multiple_of(columns), self.block_depth, columns]
                .map(number);
        let outer_blocks = number(self.outer_blocks);
        quote! {
            Tile {
                rows: #rows,
                columns: #columns,
                block_depth: #block_depth,
                block_columns: #block_columns,
                outer_blocks: #outer_blocks,
            }
        }
    }

    fn body(&self, &Context { lanes, ref enable, .. }: &Context) -> TokenStream {
        let lanes = self.accumulators.lanes(lanes);
        let (mut parts, mut table) = (Vec::new(), Vec::new());
        for rows in 1..=self.rows {
            let whole =
                Part { tile: self, lanes, rows, vectors: self.vectors, ragged: false, panels: 1 };
            // One-lane vectors are never partial, so their widest edge is a whole tile.
            let edge = |vectors| Part { vectors, ragged: lanes > 1, ..whole };
            let edges: Vec<_> = (1..=self.vectors).map(edge).collect();
            parts.extend(edges.iter().filter(|edge| edge.name() != whole.name()).chain([&whole]));
            let (whole, edges) = (whole.name(), edges.iter().map(Part::name));
            table.push(quote!(Strip { whole: #whole, edges: [#(#edges),*] }));
        }
        // A product one vector wide has registers for more rows, and needs them to fill the pipes.
        let is_plain = self.format.is_primitive();
        let tallest =
            if is_plain && lanes > 1 { SUMS_IN_FLIGHT.min(self.rows * self.vectors) } else { 0 };
        let narrow =
            |rows| Part { tile: self, lanes, rows, vectors: 1, ragged: lanes > 1, panels: 1 };
        parts.splice(..0, (self.rows + 1..=tallest).map(narrow));
        let narrow = (1..=tallest.max(self.rows)).map(|rows| narrow(rows).name());
        // The spec's own tile comes first, for whoever reads the code.
        let functions = parts.iter().rev().map(|part: &Part| part.function(enable));
        let lanes = number(lanes);
        quote! {
            #(#functions)*
            run::<_, _, _, _, { Cpu::PROFILE.l1_bytes }>(args, #lanes, &[#(#table),*], &[#(#narrow),*])
        }
    }
}

/// The tile, or a part of it.
#[derive(Clone, Copy)]
struct Part<'a> {
    tile: &'a Tile,
    lanes: usize,
    rows: usize,
    vectors: usize,
    /// Whether the last vector may be partial.
    ragged: bool,
    /// How many such tiles are computed side by side.
    panels: usize,
}

impl Part<'_> {
    fn name(&self) -> Ident {
        let kind = if self.ragged { "edge" } else { "tile" };
        format_ident!("{kind}_{}x{}", self.rows, self.vectors * self.lanes)
    }

    fn is_whole(&self) -> bool {
        !self.ragged && self.vectors == self.tile.vectors
    }

    fn sums(&self, row: usize) -> Vec<Ident> {
        numbered(&format!("sum{row}_"), self.vectors * self.panels)
    }

    fn function(&self, enable: &TokenStream) -> TokenStream {
        let (name, args) = (self.name(), &self.tile.args);
        let a = numbered("a", self.rows);
        let width = number(self.tile.vectors * self.lanes);
        let before_last = number((self.vectors - 1) * self.lanes);
        let last = if self.ragged {
            quote!(First(args.columns - first - #before_last))
        } else {
            quote!(Whole)
        };
        // Each extra panel takes the registers of another row of the tile. A tile is one vector wide
        // only when its loads need the rest.
        let panels = (SUMS_IN_FLIGHT / (self.rows * self.vectors))
            .min((self.tile.rows + 1) / (self.rows + 1));
        let has_room = self.is_whole() && self.vectors > 1 && panels > 1;
        let wide = has_room.then(|| Part { panels, ..*self }.tiles());
        let (single, height) = (self.tiles(), number(self.rows));
        let columns = match self.is_whole() {
            true => quote!((0, args.columns / #width * #width)),
            false => quote!(((args.columns - 1) / #width * #width, args.columns)),
        };
        let next_strip = match self.rows >= self.tile.rows {
            true => quote!(row += #height; if row >= rows.end { break }),
            false => quote!(break),
        };
        quote! {
            #enable
            #[inline(never)]
            unsafe fn #name(args: *const #args, rows: Range<usize>, items: Range<usize>) {
                let args = &*args;
                let (first, end) = #columns;
                let last = #last;
                for item in items {
                    let mut row = rows.start;
                    loop {
                        let [#(#a),*] = args.rows_of_a(item, row);
                        let (mut column, mut panel) = (first, args.panel_of_b(item, first / #width));
                        #wide
                        #single
                        #next_strip
                    }
                }
            }
        }
    }

    /// The loop over this part's tiles, from `column` to `end`.
    fn tiles(&self) -> TokenStream {
        let (words, sum) = (self.tile.words.vector(), self.tile.accumulators.vector());
        let sums: Vec<_> = (0..self.rows).map(|row| self.sums(row)).collect();
        let [panels, columns] = [self.panels, self.vectors * self.lanes].map(number);
        let before_last_panel = number((self.panels - 1) * self.vectors * self.lanes);
        let (start_prefetching, unrolled_loop) = self.unrolled_loop().unzip();
        let step = self.step(|a, _| quote!(#words::splat(*#a.add(at))));
        let finish =
            code(if self.tile.accumulators == Element::U32 { "finish_integers" } else { "finish" });
        let finishes = (0..self.panels).map(|panel| {
            let sums = sums.iter().map(|row| &row[panel * self.vectors..][..self.vectors]);
            quote! {
                args.output.#finish([#( [#(#sums),*] ),*], [item, row, column], last);
                column += #columns;
            }
        });
        // An edge is one tile, and a loop would only tempt the compiler to hoist and spill.
        let repeat =
            if self.ragged { quote!() } else { quote!(while column + #before_last_panel < end) };
        quote! {
            #repeat {
                #(#( let mut #sums = #sum::splat(Default::default()); )*)*
                let (mut b, mut run, mut at) = (panel, 0, args.indirection.run(0).unwrap_or(0));
                #start_prefetching
                loop {
                    let mut left = args.depth;
                    #unrolled_loop
                    while left > 0 {
                        #step
                        at = advance(at, args.a_column_stride);
                        left -= 1;
                    }
                    run += 1;
                    let Some(next) = args.indirection.run(run) else { break };
                    at = next;
                }
                #(#finishes)*
                panel = panel.wrapping_add(args.b_panel_stride.wrapping_mul(#panels));
            }
        }
    }

    /// The loop's set-up, and the loop. Only whole tiles of over half the height see enough work to
    /// repay unrolling and prefetching.
    fn unrolled_loop(&self) -> Option<(TokenStream, TokenStream)> {
        let Tile { by_lane, unroll, .. } = *self.tile;
        let steps = if by_lane { self.lanes } else { unroll };
        if !self.is_whole() || self.panels > 1 || 2 * self.rows <= self.tile.rows {
            return None;
        }
        let words = self.tile.words.vector();
        let (a, lanes_of_a) = (numbered("a", self.rows), numbered("lanes_of_a", self.rows));
        let loads = by_lane.then(|| quote!(#( let #lanes_of_a = #words::load(#a.add(at)); )*));
        let body = (0..steps).map(number).map(|k| {
            self.step(|a, row| match (by_lane, &lanes_of_a[row]) {
                (true, lanes) => quote!(#lanes.splat_lane(#k)),
                (false, _) => quote!(#words::splat(*#a.add(at + #k))),
            })
        });
        let [steps, rows, columns] = [steps, self.rows, self.vectors * self.lanes].map(number);
        let (b_word, tallest) = (code(&self.tile.format.b), number(self.tile.rows));
        let row_bytes = quote!({ #columns * size_of::<#b_word>() });
        let set_up = quote! {
            let is_deep = args.a_column_stride == 1 && args.depth >= PREFETCH_DEPTH;
            let mut prefetcher = Prefetcher::default();
            if is_deep {
                prefetcher = Prefetcher::new::<_, #tallest, #steps, #row_bytes>(args, a0, [#rows, row, column / #columns]);
                args.output.prefetch::<F32, #rows, #columns>([item, row, column]);
            }
        };
        // Unoptimised, each unrolled step has its own stack slots, so only the remainder loop is
        // compiled. Naming `turn` then prevents a dead-code warning.
        let turns = quote! {
            #[cfg(unoptimized)]
            let _ = Prefetcher::turn::<F32, #row_bytes>;
            #[cfg(not(unoptimized))]
            while is_deep && left >= #steps {
                prefetcher.turn::<F32, #row_bytes>(at * size_of_val(&*a0));
                #loads
                #(#body)*
                at = advance(at, #steps);
                left -= #steps;
            }
        };
        Some((set_up, turns))
    }

    /// Adds one column of `a` times one row of `b`.
    fn step(&self, word_of_a: impl Fn(&Ident, usize) -> TokenStream) -> TokenStream {
        let (words, sums) = (self.tile.words, self.tile.accumulators);
        let Format { load_b, multiply: product, .. } = &self.tile.format;
        // Only the plain formats have partial loads; the others' panels are padded.
        let has_partial_loads = self.tile.format.is_primitive();
        let (vector, load_b, product) = (words.vector(), code(load_b), code(product));
        let b = numbered("b", self.vectors * self.panels);
        let loads = (0..b.len()).map(|i| {
            let (panel, offset) = (number(i / self.vectors), number(i % self.vectors * self.lanes));
            let from = match i / self.vectors {
                0 => quote!(b.add(#offset)),
                _ => quote!(b.add(#panel * args.b_panel_stride + #offset)),
            };
            match self.ragged && has_partial_loads && i + 1 == b.len() {
                true => quote!(last.load::<#vector>(#from)),
                false => quote!(#vector::#load_b(#from)),
            }
        });
        // Unpinned, the compiler hoists later steps' loads, and reorders integer sums, until they spill.
        let pin = match sums {
            Element::U32 => quote!(.cast::<F32>().pin().cast()),
            _ => quote!(.pin()),
        };
        let products = numbered("a", self.rows).into_iter().enumerate().map(|(row, a)| {
            let (a, sums) = (word_of_a(&a, row), self.sums(row));
            quote! {
                let a = #a;
                #( #sums = a.#product(#b, #sums) #pin; )*
            }
        });
        quote! {
            #( let #b = #loads; )*
            #(#products)*
            b = b.wrapping_add(args.b_row_stride);
        }
    }
}
