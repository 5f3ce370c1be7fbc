//! The shapes and operands of random matrix products, whatever their types.

use crate::{
    harness::pick,
    support::{Rng, Sample},
    tensor::{Storage, Tensor, positions},
};
use rand::RngExt;
use std::ops::Range;

/// Orders of `[batch, rows, columns]` in memory, from the outermost axis.
const BY_ROWS: [usize; 3] = [0, 1, 2];
const BY_COLUMNS: [usize; 3] = [0, 2, 1];
const BATCH_LAST: [usize; 3] = [1, 2, 0];

#[derive(Clone, Copy, Debug)]
pub struct Batch {
    pub items: usize,
    /// `[M, N, K]`
    pub shape: [usize; 3],
    /// Whether the batch is the innermost axis of every tensor.
    is_last: bool,
}

impl Batch {
    /// From the ranges of `[batch, M, N, K]`.
    pub fn any(sizes: [Range<usize>; 4], rng: &mut Rng) -> Self {
        let [items, shape @ ..] = sizes.map(|sizes| rng.random_range(sizes));
        Self { items, shape, is_last: items > 1 && rng.random_bool(0.25) }
    }

    /// An input that is as often stored by columns as by rows, and that the batch may share.
    pub fn input<T: Sample>(
        &self,
        [rows, columns]: [usize; 2],
        rng: &mut Rng,
        draw: impl FnMut(&mut Rng) -> T,
    ) -> Tensor<T, 3> {
        let (items, order, storage) = match self.is_last {
            true => (self.items, BATCH_LAST, pick(rng, &[Storage::Dense, Storage::Cropped])),
            false => (
                pick(rng, &[self.items, self.items, 1]),
                pick(rng, &[BY_ROWS, BY_COLUMNS]),
                Storage::of_input(rng),
            ),
        };
        Tensor::in_order([items, rows, columns], order, storage, rng, draw)
    }

    pub fn output<T: Sample>(
        &self,
        rng: &mut Rng,
        draw: impl FnMut(&mut Rng) -> T,
    ) -> Tensor<T, 3> {
        let order =
            if self.is_last { BATCH_LAST } else { pick(rng, &[BY_ROWS, BY_ROWS, BY_COLUMNS]) };
        let shape = [self.items, self.shape[0], self.shape[1]];
        Tensor::in_order(shape, order, Storage::of_output(rng), rng, draw)
    }

    /// The sums of `a·b` by position. Those of small whole numbers are exact.
    pub fn product(
        &self,
        a: &dyn Fn([usize; 3]) -> f64,
        b: &dyn Fn([usize; 3]) -> f64,
    ) -> impl Fn([usize; 3]) -> f64 + use<> {
        let Self { items, shape: [m, n, k], .. } = *self;
        let b: Vec<_> = positions([items, k, n]).map(b).collect();
        let mut sums = vec![0.0; items * m * n];
        for position @ [item, i, depth] in positions([items, m, k]) {
            let (a, b) = (a(position), &b[(item * k + depth) * n..]);
            sums[(item * m + i) * n..][..n].iter_mut().zip(b).for_each(|(sum, b)| *sum += a * b);
        }
        move |[item, i, j]| sums[(item * m + i) * n + j]
    }
}

/// A test for each class of `[batch, M, N, K]`, since each takes its own route to the kernels.
/// The cases take the `fn(Batch, &mut Rng)`s of `$checks` in turn.
macro_rules! test_every_shape {
    ($checks:expr) => {
        $crate::gemm::batch::test_every_shape! { $checks;
            tiny_or_empty: 1500 of [0..3, 0..6, 0..6, 0..6];
            no_depth: 60 of [1..3, 1..30, 1..150, 0..1];
            around_the_tiles: 900 of [1..2, 1..30, 1..140, 1..70];
            batches: 300 of [2..6, 1..15, 1..70, 1..50];
            batches_of_tiny_products: 300 of [2..70, 1..7, 1..7, 1..7];
            batches_of_packed_operands: 24 of [2..4, 1..70, 70..100, 90..130];
            batches_in_several_output_blocks: 16 of [50..70, 20..30, 40..60, 1..6];
            few_rows: 100 of [1..2, 1..15, 100..400, 20..200];
            few_columns: 64 of [1..3, 5..60, 1..7, 8..2500];
            dot_product: 64 of [1..3, 1..3, 1..3, 1..5000];
            packed_operands: 32 of [1..2, 40..130, 40..200, 60..200];
            deep: 32 of [1..2, 1..30, 5..80, 500..2400];
            deeper_than_any_block: 24 of [1..2, 1..9, 1..40, 4100..4500];
            wide: 24 of [1..2, 1..14, 4000..6000, 1..24];
            tall: 16 of [1..2, 2000..5000, 1..20, 1..20];
            several_output_blocks: 8 of [1..2, 200..250, 260..400, 1..20];
            several_blocks_each_way: 8 of [1..2, 49..54, 520..560, 520..560];
        }
    };
    ($checks:expr; $($name:ident: $count:literal of $sizes:expr;)*) => {$(
        #[test]
        fn $name() {
            let checks = $checks;
            $crate::harness::cases_in_turn($count, checks, |check, rng| {
                check($crate::gemm::batch::Batch::any($sizes, rng), rng)
            });
        }
    )*};
}
pub(crate) use test_every_shape;
