//! y = a·b in f32, as one-shot calls: any packing is inside the timing.

use anyhow::{Result, ensure};
use bytemuck::{cast_slice, cast_slice_mut};
use ukern::{Isa, Scratch, Task, View, ViewMut};
use ukern_bench::Buffer;
use ukern_bench::limits::{Operation, Work};

use crate::contest::{Entry, Operands, Problem, entry};
use crate::peers::{self, Peer};
use crate::product::{Product, ProductCase};

pub struct Gemm {
    pub product: Product,
    pub a: Buffer<f32>,
    pub b: Buffer<f32>,
    pub y: Buffer<f32>,
}

impl Problem for Gemm {
    const SUITE: &str = "gemm";
    const PEERS: &[Peer<Self>] = &[
        Peer::Native("onednn"),
        Peer::Native("openblas"),
        Peer::Crate("faer", peers::faer::gemm),
        Peer::Crate("gemm", peers::gemm::gemm),
        Peer::Crate("rten", peers::rten::gemm),
        Peer::Crate("matrixmultiply", peers::matrixmultiply::gemm),
    ];

    type Case = ProductCase;
    type Params = Product;

    fn params(case: ProductCase) -> Result<Product> {
        ensure!(case.batch.is_none(), "`batch` belongs in gemm-batch");
        ensure!(case.types.is_none(), "`types` belongs in gemm-packed or gemm-batch");
        case.resolve()
    }

    fn new(product @ Product { m, n, k, .. }: Product) -> Self {
        Self {
            product,
            a: Buffer::random(m * k),
            b: Buffer::random(k * n),
            y: Buffer::zeroed(m * n),
        }
    }

    fn operands(&mut self) -> Operands<'_, Product> {
        Operands {
            params: &self.product,
            inputs: vec![cast_slice(&self.a), cast_slice(&self.b)],
            outputs: vec![cast_slice_mut(&mut self.y)],
        }
    }

    fn ukern<const PARALLEL: bool>(&self, isa: Isa) -> Result<Entry<Self>> {
        Ok(entry(move |Self { product: p, a, b, y }| {
            let a = View::strided(a, [p.m, p.k], p.a_strides())?;
            let b = View::strided(b, [p.k, p.n], p.b_strides())?;
            let (gemm, y) = (ukern::Gemm::new().isa(isa), ViewMut::new(y, [p.m, p.n])?);
            Ok(match PARALLEL {
                true => {
                    gemm.plan([p.m, p.n, p.k])?.task((a, b), y)?.run_parallel(&mut Scratch::new())
                }
                false => gemm.run((a, b), y),
            }?)
        }))
    }

    fn limit(&self, isa: Isa) -> Result<Entry<Self>> {
        let work = Work::MultiplyAdds(Operation::MulAddF32, self.product.multiply_adds());
        Ok(Box::new(work.limit(isa)))
    }

    fn check(&self) -> Result<()> {
        self.product.check(cast_slice(&self.a), cast_slice(&self.b), cast_slice(&self.y))
    }

    fn classes(&self) -> Vec<&'static str> {
        self.product.classes()
    }
}
