//! The transforms have no meaning apart, so they are tested as the filter that they make together.

use crate::{
    Terms, WinogradTester, each_iteration,
    number::sum_of_products,
    product::Batch,
    sizes, span,
    support::{Buffer, Rng, Sample},
};
use rand::RngExt;
use ukern::micro::{
    Family,
    gemm::Output,
    winograd::{Args, Integers, Kernel, Side, Tile},
};

/// What the bits of an `f32` mean to a type of kernel.
pub trait Numbers: Family<Tile = Tile> {
    const EXACT: bool;

    fn new(args: Args) -> Self;
    fn draw_input(rng: &mut Rng) -> f32;
    fn draw_weight(rng: &mut Rng) -> f64;
    /// A linear function of an input, before or after its transform.
    fn input(bits: f32) -> f64;
    fn product(value: f64) -> f32;
    fn output(bits: f32) -> f64;
}

impl Numbers for Args {
    const EXACT: bool = false;

    fn new(args: Args) -> Self {
        args
    }

    fn draw_input(rng: &mut Rng) -> f32 {
        rng.random_range(-1.0..1.0)
    }

    fn draw_weight(rng: &mut Rng) -> f64 {
        rng.random_range(-1.0..1.0)
    }

    fn input(bits: f32) -> f64 {
        bits.into()
    }

    fn product(value: f64) -> f32 {
        value as f32
    }

    fn output(bits: f32) -> f64 {
        bits.into()
    }
}

impl Numbers for Integers {
    const EXACT: bool = true;

    fn new(args: Args) -> Self {
        Self(args)
    }

    fn draw_input(rng: &mut Rng) -> f32 {
        bytemuck::cast([(); 2].map(|()| rng.random_range(-255..=255_i16)))
    }

    fn draw_weight(rng: &mut Rng) -> f64 {
        rng.random::<i8>().into()
    }

    fn input(bits: f32) -> f64 {
        let [low, high] = bytemuck::cast::<f32, [i16; 2]>(bits).map(f64::from);
        low + 3.0 * high
    }

    fn product(value: f64) -> f32 {
        bytemuck::cast(value as i32)
    }

    fn output(bits: f32) -> f64 {
        bytemuck::cast::<f32, i32>(bits).into()
    }
}

impl WinogradTester {
    pub fn sweep<A: Numbers>(kernel: &Kernel<A>, lanes: usize) {
        for channels in sizes(&[lanes, 2 * lanes]).into_iter().chain([0]) {
            let tester = Self::default().channels(channels);
            tester.test(kernel);
            tester.tiles(2).skipped_pixels(1).gap(3).terms(Terms::ALL).test(kernel);
        }
        let (tester, outputs) = (Self::default().channels(lanes + 1), kernel.tile().outputs);
        for above in 0..=outputs {
            for below in 0..=outputs - above {
                tester.skipped_rows([above, below]).test(kernel);
            }
        }
        (0..=outputs).for_each(|skipped| tester.tiles(3).skipped_pixels(skipped).test(kernel));
        for terms in Terms::each() {
            tester.tiles(2).gap(1).terms(terms).test(kernel);
        }
        tester.tiles(0).test(kernel);
    }

    pub fn test<A: Numbers>(&self, kernel: &Kernel<A>) {
        let Self { tiles, channels, skipped_rows: [above, below], gap, terms, .. } = *self;
        let tile @ Tile { taps, stride, inputs, products, outputs, .. } = kernel.tile();
        let padded = channels.next_multiple_of(kernel.isa().unwrap().lanes());
        let image = Batch::new([inputs, span(tiles, outputs * stride, inputs), padded], gap);
        let planes = Batch::new([products * products, tiles, padded], gap);
        let shape @ [rows, pixels, _] =
            [outputs - above - below, tiles * outputs - self.skipped_pixels, channels];

        each_iteration(self.seed, self.iterations, |rng, guard| {
            let context = (kernel, self, guard);
            let x = Buffer::from_fn(image.len, guard, |_| A::draw_input(rng));
            let filter: Vec<f64> = (0..taps * taps).map(|_| A::draw_weight(rng)).collect();
            let mut values = Buffer::filled(planes.len, guard, f32::UNWRITTEN);
            let transform = |values: &mut [f32], side| {
                let (plane_stride, tile_stride) = (planes.item_stride, planes.row_stride);
                let planes = values.as_mut_ptr();
                let args = Args { tiles, channels, planes, plane_stride, tile_stride, side };
                // SAFETY: the CPU runs the kernel, and the buffers hold whole vectors that fit `args`.
                unsafe { kernel.call(&A::new(args)) }
            };
            let to_image = |output| Side::Output { rows: [above, above + rows], pixels, output };

            let strides = [image.item_stride, image.row_stride];
            transform(&mut values, Side::Input { x: x.as_ptr(), strides });
            let written = values.iter().filter(|&&value| value != f32::UNWRITTEN).count();
            assert_eq!(written, products * products * tiles * padded, "{context:?}");
            for (plane, factor) in transformed(&filter, tile).enumerate() {
                for at in indices([1, tiles, padded]).map(|[_, t, c]| planes.offset([plane, t, c]))
                {
                    values[at] = A::product(A::input(values[at]) * factor);
                }
            }

            let dense = Batch::new(shape, 0);
            let mut sums = Buffer::filled(dense.len, guard, f32::UNWRITTEN);
            let (y_item_stride, y_row_stride) = (dense.item_stride, dense.row_stride);
            let plain =
                Output { y: sums.as_mut_ptr(), y_item_stride, y_row_stride, ..Default::default() };
            transform(&mut values, to_image(plain));
            for at @ [row, pixel, channel] in indices(shape) {
                let want = sum_of_products(taps * taps, |tap| {
                    let (u, v) = ((above + row) * stride + tap / taps, pixel * stride + tap % taps);
                    (A::input(x[image.offset([u, v, channel])]), filter[tap])
                });
                let got = A::output(sums[dense.offset(at)]);
                let is_near = (got - want).abs() <= if A::EXACT { 0.0 } else { tolerance(tile) };
                assert!(is_near, "y{at:?} is {got}, expected {want}, in {context:?}");
            }

            if A::EXACT {
                return;
            }
            let sum = |at| sums[dense.offset(at)].into();
            let run = |output| transform(&mut values, to_image(output));
            terms.check((shape, gap), (rng, guard), sum, run, &context);
        });
    }
}

/// `G·g·Gᵀ`, a plane at a time.
fn transformed(filter: &[f64], tile: Tile) -> impl Iterator<Item = f64> {
    let (rows, taps) = (move || tile.filter.chunks(tile.taps), tile.taps);
    rows().flat_map(move |down| {
        rows().map(move |across| {
            let factors = |tap: usize| (down[tap / taps] * across[tap % taps], filter[tap]);
            sum_of_products(filter.len(), factors)
        })
    })
}

/// Rounding errors grow with the values on the way, which the gain overstates by a wide margin.
fn tolerance(tile: Tile) -> f64 {
    tile.gain * f64::from(f32::EPSILON) / 64.0
}

fn indices([items, rows, columns]: [usize; 3]) -> impl Iterator<Item = [usize; 3]> {
    (0..items * rows * columns).map(move |i| [i / columns / rows, i / columns % rows, i % columns])
}
