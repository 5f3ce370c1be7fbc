//! Matrix products.

use anyhow::Result;
use ukern::{FullyConnected, Gemm, GemmOperands, Multiply, QGemm, QGemmOperands, View, Weights};
use ukern::{QuantizedInput, QuantizedOutput, bf16, f16};
use ukern_bench::limits::Operation;

use super::Operator;
use crate::sweep::draw::Draw;
use crate::sweep::tensor::{Number, Tensor};
use crate::sweep::trial::{Job, Times, Way, race};

pub const OPERATORS: &[Operator] = &[
    ("gemm_f32", floats::<f32, f32>),
    ("gemm_f64", floats::<f64, f64>),
    ("gemm_f16", floats::<f16, f16>),
    ("gemm_bf16", floats::<bf16, bf16>),
    ("gemm_f32_f16", floats::<f32, f16>),
    ("gemm_f32_bf16", floats::<f32, bf16>),
    ("gemm_batch", batches),
    ("qgemm_u8_i32", bytes::<u8, i32>),
    ("qgemm_i8_i8", bytes::<i8, i8>),
    ("fully_connected", fully_connected),
];

const USUAL: [usize; 3] = [128; 3];

/// A matrix, stored as it is or as its transpose.
struct Matrix<T> {
    stored: Tensor<T, 2>,
    is_transposed: bool,
}

impl<T: Number> Matrix<T> {
    fn new(draw: &Draw, [rows, columns]: [usize; 2], is_transposed: bool) -> Self {
        let shape = if is_transposed { [columns, rows] } else { [rows, columns] };
        Self { stored: draw.tensor(shape), is_transposed }
    }

    fn view(&self) -> View<'_, T, 2> {
        if self.is_transposed { self.stored.view().transposed() } else { self.stored.view() }
    }

    #[inline]
    fn at(&self, row: usize, column: usize) -> f32 {
        self.stored[if self.is_transposed { [column, row] } else { [row, column] }].real()
    }
}

/// `[M, N, K]`, `a` and `b`, and whether `b` is to be packed beforehand.
fn operands<A: Number, B: Number>(draw: &mut Draw) -> ([usize; 3], Matrix<A>, Matrix<B>, bool) {
    let shape @ [m, n, k] = draw.sizes("mnk", USUAL);
    let form = draw.pick("form", &["a·b", "a·b", "aᵀ·b", "a·bᵀ", "aᵀ·bᵀ", "packed", "packed"]);
    let a = Matrix::new(draw, [m, k], form.contains("aᵀ"));
    (shape, a, Matrix::new(draw, [k, n], form.contains("bᵀ")), form == "packed")
}

fn multiply<A: Number, B: Number, Y: Number>(
    (a, b, depth): (&Matrix<A>, &Matrix<B>, usize),
    y: &mut Tensor<Y, 2>,
    finish: impl Fn(f32) -> f32,
) {
    y.fill(|[i, j]| Y::nearest(finish((0..depth).map(|k| a.at(i, k) * b.at(k, j)).sum())));
}

fn floats<A, B>(draw: &mut Draw) -> Result<Times>
where
    A: Number + Multiply<B, Output: Number>,
    B: Number,
{
    let ([m, n, k], a, b, is_packed) = operands::<A, B>(draw);
    let gemm = Gemm::<A, B>::new().isa(draw.isa);
    let (plan, packed, y) = (gemm.plan([m, n, k])?, gemm.pack(b.view())?, draw.tensor([m, n]));
    let weights: Weights<A, B> = if is_packed { (&packed).into() } else { b.view().into() };
    let job = Job::reading(draw.isa, a.stored.bytes() + b.stored.bytes());
    let job = job.multiplying(Operation::of(plan.kernel()), m * n * k);
    let operands = GemmOperands::new(a.view(), weights);
    race!(job, gemm, plan(operands), y => multiply::<A, B, A::Output>((&a, &b, k), y, |sum| sum))
}

fn bytes<A: Number + QuantizedInput, Y: Number + QuantizedOutput>(
    draw: &mut Draw,
) -> Result<Times> {
    let ([m, n, k], a, b, is_packed) = operands::<A, i8>(draw);
    let gemm = QGemm::<A, Y>::new().isa(draw.isa);
    let (plan, packed, y) = (gemm.plan([m, n, k])?, gemm.pack(b.view())?, draw.tensor([m, n]));
    let weights: Weights<A, i8> = if is_packed { (&packed).into() } else { b.view().into() };
    let job = Job::reading(draw.isa, a.stored.bytes() + b.stored.bytes());
    let job = job.multiplying(Operation::of(plan.kernel()), m * n * k);
    let (operands, scale) = (QGemmOperands::new(a.view(), weights), [1e-3]);
    let (job, operands, scale) = match size_of::<Y>() {
        1 => (job.rounded(), operands.scale(&scale), scale[0]),
        _ => (job, operands, 1.0),
    };
    race!(job, gemm, plan(operands), y => multiply::<A, i8, Y>((&a, &b, k), y, |sum| sum * scale))
}

fn batches(draw: &mut Draw) -> Result<Times> {
    let [batch, m, n, k] = draw.sizes("bmnk", [256, 8, 8, 8]);
    let is_last = draw.pick("batch", &["first", "last"]) == "last";
    let stored = move |[item, i, j]: [usize; 3]| if is_last { [i, j, item] } else { [item, i, j] };
    let axes = if is_last { [2, 0, 1] } else { [0, 1, 2] };
    let [a, b, y] =
        [[m, k], [k, n], [m, n]].map(|[i, j]| draw.tensor::<f32, 3>(stored([batch, i, j])));
    let gemm = Gemm::<f32>::new().isa(draw.isa);
    let (plan, operands) =
        (gemm.plan([m, n, k])?, (a.view().permuted(axes)?, b.view().permuted(axes)?));
    let job = Job::reading(draw.isa, a.bytes() + b.bytes());
    job.multiplying(Operation::MulAddF32, batch * m * n * k).race(y, &mut |way, y| match way {
        Way::Planned(scratch) => plan.run(operands, y.view_mut().permuted(axes)?, scratch),
        Way::OneShot => gemm.run(operands, y.view_mut().permuted(axes)?),
        Way::Plain => {
            y.fill(|at| {
                let [item, i, j] = axes.map(|axis| at[axis]);
                (0..k).map(|k| a[stored([item, i, k])] * b[stored([item, k, j])]).sum()
            });
            Ok(())
        }
    })
}

fn fully_connected(draw: &mut Draw) -> Result<Times> {
    let [batch, outputs, depth] = draw.sizes("mnk", [4, 512, 512]);
    let [x, w, y] = [[batch, depth], [outputs, depth], [batch, outputs]]
        .map(|shape| draw.tensor::<f32, 2>(shape));
    let (layer, bias) = (FullyConnected::new().isa(draw.isa), vec![0.5; outputs]);
    let plan = layer.plan([batch, depth], outputs)?;
    let job = Job::reading(draw.isa, x.bytes() + w.bytes());
    let job = job.multiplying(Operation::MulAddF32, batch * outputs * depth);
    race!(job, layer, plan(x.view(), w.view(), Some(&bias)), y => y.fill(|[i, j]| {
        x.row([i, 0]).iter().zip(w.row([j, 0])).fold(bias[j], |sum, (x, w)| sum + x * w)
    }))
}
