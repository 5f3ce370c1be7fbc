//! What the testers of products share: the terms after the sum, and the expected result.
//!
//! Floats are small whole numbers and integers wrap, so every order of summing gives the same answer.

use crate::{
    number::{Number, Total},
    span,
    support::{Buffer, Guard, Rng, assert_same},
};
use rand::RngExt;
use std::{fmt::Debug, ptr};
use ukern::micro::gemm::Output;

const ALPHA: f64 = -0.5;
const BETA: f64 = 3.0;
const CLAMP: [f64; 2] = [-7.0, 9.0];

#[derive(Clone, Copy, Debug, Default)]
pub struct Terms {
    alpha: bool,
    c: Option<Addend>,
    bias: bool,
    clamp: bool,
    /// Whether the operands hold a few of their type's extremes.
    specials: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Addend {
    Separate,
    InPlace,
}

impl Terms {
    pub const ALL: Self =
        Self { alpha: true, c: Some(Addend::Separate), bias: true, clamp: true, specials: true };

    /// Each term alone, and all together in place.
    pub fn each() -> [Self; 7] {
        let none = Self::default();
        [
            Self { alpha: true, ..none },
            Self { c: Some(Addend::Separate), ..none },
            Self { c: Some(Addend::InPlace), ..none },
            Self { bias: true, ..none },
            Self { clamp: true, ..none },
            Self { specials: true, ..none },
            Self { c: Some(Addend::InPlace), ..Self::ALL },
        ]
    }

    pub fn operand<T: Number>(&self, len: usize, rng: &mut Rng, guard: Guard) -> Buffer<T> {
        let mut buffer = Buffer::from_fn(len, guard, |_| T::small(rng));
        if self.specials && len > 0 {
            for at in [rng.random_range(0..len), len - 1] {
                buffer[at] = T::EXTREMES[rng.random_range(0..T::EXTREMES.len())];
            }
        }
        buffer
    }

    /// Checks what `run` writes against `sum` of each item, row and column, and these terms. `gap`
    /// lies between rows, and again between items.
    pub fn check<T: Total>(
        &self,
        (shape @ [items, rows, columns], gap): ([usize; 3], usize),
        (rng, guard): (&mut Rng, Guard),
        sum: impl Fn([usize; 3]) -> f64,
        run: impl FnOnce(Output<T>),
        context: &dyn Debug,
    ) {
        let in_place = self.c == Some(Addend::InPlace);
        let y_layout = Batch::new(shape, gap);
        let c_layout = if in_place { y_layout } else { Batch::new(shape, 2 * gap) };
        let c = self.operand::<T>(c_layout.len, rng, guard);
        let bias = self.operand::<T>(columns, rng, guard);

        let mut want = if in_place { c.to_vec() } else { vec![T::UNWRITTEN; y_layout.len] };
        let mut y = Buffer::from_slice(&want, guard);
        for (item, row) in (0..items).flat_map(|item| (0..rows).map(move |row| (item, row))) {
            for column in 0..columns {
                let at = [item, row, column];
                want[y_layout.offset(at)] =
                    self.apply(sum(at), c[c_layout.offset(at)], bias[column]);
            }
        }

        let output = y.as_mut_ptr();
        run(Output {
            y: output,
            y_row_stride: y_layout.row_stride,
            y_item_stride: y_layout.item_stride,
            alpha: T::from_exact(if self.alpha { ALPHA } else { 1.0 }),
            beta: T::from_exact(BETA),
            c: self
                .c
                .map_or(ptr::null(), |_| if in_place { output.cast_const() } else { c.as_ptr() }),
            c_row_stride: c_layout.row_stride,
            c_item_stride: c_layout.item_stride,
            bias: if self.bias { bias.as_ptr() } else { ptr::null() },
            clamp: self.clamp.then(|| CLAMP.map(T::from_exact)),
        });
        // The sign of a zero sum depends on the order.
        let zero = T::default();
        y.iter_mut()
            .chain(&mut want)
            .filter(|value| **value == zero)
            .for_each(|value| *value = zero);
        assert_same("y", &y, &want, context);
    }

    fn apply<T: Total>(&self, sum: f64, c: T, bias: T) -> T {
        let c = self.c.map_or(0.0, |_| c.into());
        if T::IS_INTEGER {
            return T::from_exact(sum + c);
        }
        let scaled = if self.alpha { ALPHA * sum } else { sum };
        let rounded: f64 = T::from_exact(scaled + BETA * c).into();
        let value = rounded + if self.bias { bias.into() } else { 0.0 };
        T::from_exact(if self.clamp { value.clamp(CLAMP[0], CLAMP[1]) } else { value })
    }
}

/// Where the elements of a batch of row-major matrices lie.
#[derive(Clone, Copy)]
pub struct Batch {
    pub row_stride: usize,
    pub item_stride: usize,
    /// Up to the last element.
    pub len: usize,
}

impl Batch {
    pub fn new([items, rows, columns]: [usize; 3], gap: usize) -> Self {
        let row_stride = columns + gap;
        let item_stride = rows * row_stride + gap;
        Self {
            row_stride,
            item_stride,
            len: span(items, item_stride, span(rows, row_stride, columns)),
        }
    }

    pub fn offset(&self, [item, row, column]: [usize; 3]) -> usize {
        item * self.item_stride + row * self.row_stride + column
    }
}
