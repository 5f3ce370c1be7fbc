//! Floating-point GEMM against its definition, and in parts against itself.

use super::batch::{Batch, test_every_shape};
use crate::{
    cut::{Cut, Share},
    harness::{Call, pick, run_planned, ways},
    real::{Real, every_pair},
    support::{Buffer, Guard, Rng, isas},
    tensor::{Output, Tensor, positions},
};
use rand::RngExt;
use std::{any::type_name, array, convert::identity, fmt};
use ukern::{Gemm, GemmOperands, Isa, Multiply, Result, Weights};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Addend {
    None,
    Separate,
    InPlace,
}

#[derive(Clone, Copy, Debug)]
struct Settings {
    batch: Batch,
    alpha: f64,
    beta: f64,
    addend: Addend,
    has_bias: bool,
    clamp: Option<[f64; 2]>,
    packs_b: bool,
    /// Whether the activation halves negative results.
    is_leaky: bool,
}

struct Case<A: Multiply<B>, B> {
    settings: Settings,
    a: Tensor<A, 3>,
    b: Tensor<B, 3>,
    c: Tensor<A::Output, 3>,
    bias: Buffer<A::Output>,
}

type Draw = fn(&mut Rng) -> f64;

/// What must not be read is NaN.
fn element<T: Real>(is_read: bool, draw: Draw) -> impl FnMut(&mut Rng) -> T {
    move |rng| T::nearest(if is_read { draw(rng) } else { f64::NAN })
}

/// It may hold an infinity or a NaN, which must reach just its own outputs.
fn input<T: Real>(
    batch: Batch,
    shape: [usize; 2],
    factor: f64,
    draw: Draw,
    rng: &mut Rng,
) -> Tensor<T, 3> {
    let mut tensor = batch.input(shape, rng, element(factor != 0.0, draw));
    let at = rng.random_range(0..=8 * tensor.buffer.len());
    if let Some(element) = tensor.buffer.get_mut(at) {
        *element = T::nearest(pick(rng, &[f64::NAN, f64::INFINITY, f64::NEG_INFINITY]));
    }
    tensor
}

impl<A: Real + Multiply<B, Output: Real>, B: Real> Case<A, B> {
    /// A case, and its `y` before the run.
    fn any(batch: Batch, draw: Draw, rng: &mut Rng) -> (Self, Tensor<A::Output, 3>) {
        let [m, n, k] = batch.shape;
        let alpha = pick(rng, &[1.0, 1.0, 1.0, 1.0, 1.0, -0.5, -0.5, 3.0, 3.0, 0.0]);
        let beta = pick(rng, &[0.0, 1.0, 0.75, -2.0]);
        let (a, b) =
            (input(batch, [m, k], alpha, draw, rng), input(batch, [k, n], alpha, draw, rng));
        let c_shape = pick(rng, &[[m, n], [m, n], [m, n], [1, n], [m, 1], [1, 1]]);
        let c = input(batch, c_shape, beta, draw, rng);
        let bias = Buffer::from_fn(n, pick(rng, &Guard::BOTH), |_| element(true, draw)(rng));
        let settings = Settings {
            batch,
            alpha,
            beta,
            addend: pick(rng, &[Addend::None, Addend::Separate, Addend::InPlace]),
            has_bias: rng.random_bool(0.35),
            clamp: pick(rng, &[None, None, Some([-20.0, 30.0]), Some([0.0, f64::INFINITY])]),
            packs_b: b.shape[0] == 1 && rng.random_bool(0.35),
            is_leaky: cfg!(feature = "elementwise") && size_of::<A>() < 8 && rng.random_bool(0.3),
        };
        let y = match settings.addend {
            Addend::InPlace => batch.output(rng, element(beta != 0.0, draw)),
            _ => batch.output(rng, element(false, draw)),
        };
        (Self { settings, a, b, c, bias }, y)
    }

    /// The results in row order, for a `y` that held `before`.
    fn definition(&self, before: &Tensor<A::Output, 3>) -> Vec<A::Output> {
        let Settings { batch, alpha, beta, addend, has_bias, clamp, is_leaky, .. } = self.settings;
        let sums =
            batch.product(&|at| self.a.in_batch(at).into(), &|at| self.b.in_batch(at).into());
        let scaled = |factor: f64, term: f64| if factor == 0.0 { 0.0 } else { factor * term };
        let result = |position: [usize; 3]| {
            let c = match addend {
                Addend::None => 0.0,
                Addend::Separate => {
                    self.c.at(array::from_fn(|axis| position[axis] % self.c.shape[axis])).into()
                }
                Addend::InPlace => before.at(position).into(),
            };
            let bias = if has_bias { self.bias[position[2]].into() } else { 0.0 };
            let sum = scaled(alpha, sums(position)) + scaled(beta, c) + bias;
            let sum = if is_leaky && sum < 0.0 { sum / 2.0 } else { sum };
            Real::nearest(clamp.map_or(sum, |[low, high]| sum.clamp(low, high)) + 0.0)
        };
        positions(before.shape).map(result).collect()
    }

    fn run(&self, isa: Isa, call: Call, y: &mut Output<A::Output, 3>) -> Result<Share> {
        let Settings { batch, alpha, beta, addend, has_bias, clamp, packs_b, .. } = self.settings;
        let mut operator = Gemm::<A, B>::new().alpha(alpha).isa(isa);
        if let Some([low, high]) = clamp {
            operator = operator.clamp(low, high);
        }
        #[cfg(feature = "elementwise")]
        if self.settings.is_leaky {
            operator = operator.activation(ukern::Function::LeakyRelu { a: 0.5 });
        }
        let packed = packs_b.then(|| operator.pack(self.b.matrix())).transpose()?;
        let b = packed.as_ref().map_or(self.b.view().into(), Weights::from);
        let mut operands = GemmOperands::new(self.a.view(), b);
        if has_bias {
            operands = operands.bias(&self.bias);
        }
        if addend == Addend::Separate {
            operands = operands.plus(beta, self.c.view());
        }
        let plan = operator.plan(batch.shape)?;
        let bytes = plan.scratch_bytes();
        match (call, addend == Addend::InPlace) {
            (Call::OneShot, true) => operator.run_in_place(operands, beta, y.view())?,
            (Call::OneShot, false) => operator.run(operands, y.view())?,
            (Call::Planned, true) => {
                run_planned(bytes, |scratch| plan.run_in_place(operands, beta, y.view(), scratch))?
            }
            (Call::Planned, false) => {
                run_planned(bytes, |scratch| plan.run(operands, y.uninit(), scratch))?
            }
            (Call::Cut(cut), true) => {
                return cut.run(plan.task_in_place(operands, beta, y.view())?, bytes);
            }
            (Call::Cut(cut), false) => return cut.run(plan.task(operands, y.uninit())?, bytes),
        }
        Ok(None)
    }
}

impl<A: Multiply<B>, B> fmt::Debug for Case<A, B> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { settings, a, b, c, .. } = self;
        write!(f, "{}, {settings:?}, a {a:?}, b {b:?}, c {c:?}", type_name::<(A, B)>())
    }
}

/// Every sum is of small whole numbers, so it is exact in any order.
mod exact {
    use super::*;

    fn check<A: Real + Multiply<B, Output: Real>, B: Real>(batch: Batch, rng: &mut Rng) {
        let (case, y) = Case::<A, B>::any(batch, |rng| rng.random_range(-4_i8..=4).into(), rng);
        let mut results = case.definition(&y).into_iter();
        let mut y = y.expecting(|_| results.next().unwrap());
        for (isa, call) in ways(rng) {
            let outcome = case.run(isa, call, &mut y);
            // The sign of a zero depends on the order of the sum.
            let zero = A::Output::default();
            y.tensor.buffer.iter_mut().filter(|value| **value == zero).for_each(|at| *at = zero);
            y.check_share("y", &outcome, identity, &(&case, isa, call));
        }
    }

    test_every_shape!(every_pair!(check));
}

/// The sums round, so their bits show any change of order.
mod same_bits_in_parts {
    use super::*;

    fn check_cuts<A: Real + Multiply<B, Output: Real>, B: Real>(
        batch: Batch,
        rng: &mut Rng,
        cuts: fn(&mut Rng) -> Vec<Cut>,
    ) {
        let (case, y) = Case::<A, B>::any(batch, |rng| rng.random_range(-1.0..1.0), rng);
        let mut y = Output::unchanged(y);
        for isa in isas() {
            assert_eq!(case.run(isa, Call::OneShot, &mut y), Ok(None), "{case:?}");
            y.expect_the_same_again();
            for cut in cuts(rng) {
                let outcome = case.run(isa, Call::Cut(cut), &mut y);
                y.check_share("y", &outcome, identity, &(&case, isa, cut));
            }
        }
    }

    fn check<A: Real + Multiply<B, Output: Real>, B: Real>(batch: Batch, rng: &mut Rng) {
        check_cuts::<A, B>(batch, rng, |rng| vec![Cut::Anywhere(rng.random()), Cut::any(rng)]);
    }

    test_every_shape!(every_pair!(check));

    #[test]
    #[cfg(feature = "rayon")]
    fn on_pools() {
        let checks = every_pair!(check_cuts);
        crate::harness::cases_in_turn(12, checks, |check, rng| {
            let sizes = match rng.random() {
                true => [1..2, 400..450, 400..450, 300..330],
                false => [3..12, 150..200, 150..200, 200..250],
            };
            check(Batch::any(sizes, rng), rng, |rng| vec![Cut::OnPool(rng.random_range(2..=5))]);
        });
    }
}

/// A tile that takes every row at once is preferred while `b` is read in place.
#[test]
fn the_plan_names_the_tile_that_runs() {
    for isa in isas() {
        let kernels = ukern::micro::gemm::Kernel::<f32>::of(isa);
        let tallest = kernels.iter().rev().max_by_key(|kernel| kernel.tile().rows).unwrap();
        let get_kernel = |m| Gemm::<f32>::new().isa(isa).plan([m, 3000, 700]).unwrap().kernel();
        assert_eq!(get_kernel(500), kernels[0].info());
        if tallest.tile().rows <= 12 {
            assert_eq!(get_kernel(tallest.tile().rows), tallest.info());
        }
    }
}
