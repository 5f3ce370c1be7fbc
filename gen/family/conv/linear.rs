//! Turns a constant matrix times the vectors `x` into few operations.
//!
//! Opposite points give rows, or columns, that differ only in their signs. Such twins share their
//! work, as the two halves of a butterfly do.

use super::toom_cook::Matrix;
use crate::codegen::family::number;
use proc_macro2::{Ident, Literal, TokenStream};
use quote::{format_ident, quote};

type Term = (f32, TokenStream);

/// The names of the two operations that need no factor. Integers have no others.
pub struct Adder {
    add: Ident,
    sub: Ident,
}

/// The product, with twin rows computed from what they have in common and what they do not.
pub fn sharing_rows(matrix: &Matrix, adder: &Adder) -> TokenStream {
    let rows = rounded(matrix);
    let inputs = || (0..rows[0].len()).map(input);
    let mut results: Vec<_> =
        rows.iter().map(|row| adder.sum(row.iter().copied().zip(inputs()))).collect();
    let mut shared = TokenStream::new();
    for [first, second] in twins(&rows) {
        let terms = rows[first].iter().zip(&rows[second]).zip(inputs());
        let (same, opposite): (Vec<_>, Vec<_>) = terms.partition(|((a, b), _)| a == b);
        let Some(&((&factor, _), _)) = opposite.last() else { continue };
        let same = adder.sum(same.into_iter().map(|((a, _), x)| (*a, x)));
        let opposite = adder.sum(opposite.into_iter().map(|((a, _), x)| (a / factor, x)));
        let (even, odd) = (format_ident!("even{first}"), format_ident!("odd{first}"));
        shared.extend(quote!(let (#even, #odd) = (#same, #opposite);));
        for (row, factor) in [(first, factor), (second, -factor)] {
            results[row] = adder.sum([(1.0, quote!(#even)), (factor, quote!(#odd))]);
        }
    }
    quote!(#shared [#(#results),*])
}

/// The product, with the inputs of twin columns added and subtracted once.
pub fn sharing_columns(matrix: &Matrix, adder: &Adder) -> TokenStream {
    let rows = rounded(matrix);
    let columns: Vec<Vec<_>> =
        (0..rows[0].len()).map(|j| rows.iter().map(|row| row[j]).collect()).collect();
    let mut terms: Vec<Vec<Term>> =
        rows.iter().map(|row| row.iter().copied().zip((0..).map(input)).collect()).collect();
    let mut shared = TokenStream::new();
    for [first, second] in twins(&columns) {
        let (even, odd) = (format_ident!("even{first}"), format_ident!("odd{first}"));
        let (a, b, Adder { add, sub }) = (input(first), input(second), adder);
        shared.extend(quote!(let (#even, #odd) = (#a.#add(#b), #a.#sub(#b));));
        for row in &mut terms {
            let half = if row[first].0 == row[second].0 { &even } else { &odd };
            (row[first].1, row[second].0) = (quote!(#half), 0.0);
        }
    }
    let results = terms.into_iter().map(|terms| adder.sum(terms));
    quote!(#shared [#(#results),*])
}

fn input(position: usize) -> TokenStream {
    let position = number(position);
    quote!(x[#position])
}

/// What cancels on paper leaves a trace in `f64`, which must not become an operation.
fn rounded(matrix: &Matrix) -> Vec<Vec<f32>> {
    let round = |&x: &f64| if x.abs() < 1e-12 { 0.0 } else { x as f32 };
    matrix.iter().map(|row| row.iter().map(round).collect()).collect()
}

/// Disjoint pairs of lines that differ, but only in their signs.
fn twins(lines: &[Vec<f32>]) -> Vec<[usize; 2]> {
    let mut pairs: Vec<[usize; 2]> = Vec::new();
    for (first, a) in lines.iter().enumerate() {
        let is_twin = |&second: &usize| {
            let is_free = pairs.iter().flatten().all(|&taken| taken != first && taken != second);
            let b = &lines[second];
            is_free && a != b && a.iter().zip(b).all(|(a, b)| a.abs() == b.abs())
        };
        let second = (first + 1..lines.len()).find(is_twin);
        pairs.extend(second.map(|second| [first, second]));
    }
    pairs
}

impl Adder {
    pub fn new(suffix: &str) -> Self {
        Self { add: format_ident!("add{suffix}"), sub: format_ident!("sub{suffix}") }
    }

    /// Starts from a term that needs no multiplication, if there is one.
    fn sum(&self, terms: impl IntoIterator<Item = Term>) -> TokenStream {
        let Self { add, sub } = self;
        let mut terms: Vec<_> = terms.into_iter().filter(|(factor, _)| *factor != 0.0).collect();
        terms.sort_by_key(|(factor, _)| *factor != 1.0);
        let splat = |factor: f32| {
            let factor = Literal::f32_suffixed(factor);
            quote!(V::splat(#factor))
        };
        let step = |sum: Option<TokenStream>, (factor, x): Term| {
            let (signed, size) = (splat(factor), splat(factor.abs()));
            Some(match (sum, factor) {
                (None, 1.0) => x,
                (None, _) => quote!(#x.mul(#signed)),
                (Some(sum), 1.0) => quote!(#sum.#add(#x)),
                (Some(sum), -1.0) => quote!(#sum.#sub(#x)),
                (Some(sum), 0.0..) => quote!(#x.mul_add(#size, #sum)),
                (Some(sum), _) => quote!(#x.neg_mul_add(#size, #sum)),
            })
        };
        terms.into_iter().fold(None, step).unwrap_or_else(|| splat(0.0))
    }
}
