//! y = a·b in any types, planned beforehand: against packed weights, or as a batch.

use std::hint::black_box;

use anyhow::{Result, ensure};
use bytemuck::{Pod, cast_slice, cast_slice_mut};
use ukern::{Gemm, Isa, QGemm, Scratch, View, ViewMut, Weights, bf16, f16};
use ukern_bench::Buffer;
use ukern_bench::limits::{Operation, Work};

use crate::contest::{Entry, Operands, Problem, repeat, run_plan, self_timed};
use crate::element::Element::{Bf16, F16, F32, F64, I8, U8};
use crate::peers::Peer;
use crate::product::{Product, ProductCase};

/// Everyone packs b beforehand.
pub type GemmPacked = Planned<true>;
/// Each item has a b of its own, as in attention, so nobody packs it beforehand.
pub type GemmBatch = Planned<false>;

pub struct Planned<const PACKED: bool> {
    product: Product,
    a: Buffer<u8>,
    b: Buffer<u8>,
    y: Buffer<u8>,
}

/// Evaluates `$body` with ukern's operator for the product's types, and the type of its output.
/// A macro, since `Gemm` and `QGemm` share no trait.
macro_rules! with_operator {
    ($product:expr, $isa:expr, |$operator:ident, $Y:ident| $body:expr) => {
        with_operator!(@ $product, $isa, $operator, $Y, $body,
            [F64, F64, _] => Gemm<f64> => f64,
            [F32, F32, _] => Gemm<f32> => f32,
            [F32, F16, _] => Gemm<f32, f16> => f32,
            [F32, Bf16, _] => Gemm<f32, bf16> => f32,
            [F16, F16, _] => Gemm<f16> => f16,
            [Bf16, Bf16, _] => Gemm<bf16> => f32,
            [U8, I8, _] => QGemm<u8, i32> => i32,
            [I8, I8, _] => QGemm<i8, i32> => i32
        )
    };
    (@ $product:expr, $isa:expr, $operator:ident, $Y:ident, $body:expr,
        $($types:pat => $Operator:ty => $Output:ty),*
    ) => {
        match $product.types {
            $($types => {
                type $Y = $Output;
                let $operator = <$Operator>::new().isa($isa);
                $body
            })*
            types => unreachable!("no case resolves to {types:?}"),
        }
    };
}

impl<const PACKED: bool> Problem for Planned<PACKED> {
    const SUITE: &str = if PACKED { "gemm-packed" } else { "gemm-batch" };
    const PEERS: &[Peer<Self>] = &[
        Peer::Native("onednn"),
        if PACKED { Peer::Native("xnnpack") } else { Peer::Python("pytorch") },
        Peer::Native("libxsmm"),
    ];

    type Case = ProductCase;
    type Params = Product;

    fn params(case: ProductCase) -> Result<Product> {
        ensure!(!PACKED || case.batch.is_none(), "`batch` belongs in gemm-batch");
        case.resolve()
    }

    fn new(product @ Product { batch, m, n, k, types: [a, b, y], .. }: Product) -> Self {
        Self {
            product,
            a: a.random(batch * m * k),
            b: b.random(batch * k * n),
            y: Buffer::zeroed(batch * m * n * y.size()),
        }
    }

    fn operands(&mut self) -> Operands<'_, Product> {
        Operands {
            params: &self.product,
            inputs: vec![&self.a, &self.b],
            outputs: vec![&mut self.y],
        }
    }

    fn ukern<const PARALLEL: bool>(&self, isa: Isa) -> Result<Entry<Self>> {
        let p @ Product { batch, m, n, k, .. } = self.product;
        let mut scratch = Scratch::new();
        with_operator!(p, isa, |operator, Y| {
            let plan = operator.plan([m, n, k])?;
            let pack = || operator.pack(View::strided(cast_slice(&self.b), [k, n], p.b_strides())?);
            let packed = PACKED.then(pack).transpose()?;
            Ok(self_timed(move |Self { a, b, y, .. }, calls| {
                // The peers, too, are bound to their operands outside the timing.
                let a = matrices(a, [batch, m, k], p.a_strides())?;
                let b = match &packed {
                    Some(packed) => Weights::from(packed),
                    None => matrices(b, [batch, k, n], p.b_strides())?.into(),
                };
                let operands = (a, b);
                let mut y = ViewMut::<Y, 3>::new(cast_slice_mut(y), [batch, m, n])?;
                repeat(calls, || {
                    let (plan, operands, y) =
                        (black_box(&plan), *black_box(&operands), black_box(&mut y));
                    run_plan!(PARALLEL, plan(operands, y.reborrow()), &mut scratch)
                })
            }))
        })
    }

    fn limit(&self, isa: Isa) -> Result<Entry<Self>> {
        let p = self.product;
        let kernel =
            with_operator!(p, isa, |operator, _Y| operator.plan([p.m, p.n, p.k])?.kernel());
        Ok(Box::new(Work::MultiplyAdds(Operation::of(kernel), p.multiply_adds()).limit(isa)))
    }

    fn check(&self) -> Result<()> {
        self.product.check(&self.a, &self.b, &self.y)
    }

    fn stand_ins(&self) -> Vec<(&'static str, Product)> {
        self.product.stand_ins()
    }

    fn classes(&self) -> Vec<&'static str> {
        self.product.classes()
    }
}

fn matrices<T: Pod>(
    bytes: &[u8],
    shape @ [_, rows, columns]: [usize; 3],
    [row_stride, column_stride]: [usize; 2],
) -> ukern::Result<View<'_, T, 3>> {
    View::strided(cast_slice(bytes), shape, [rows * columns, row_stride, column_stride])
}
