//! Activations, softmax, normalization and pooling, planned beforehand.

use anyhow::Result;
use bytemuck::{cast_slice, cast_slice_mut};
use ukern::{
    Activation, BatchNorm, Function, Isa, LayerNorm, LocalResponseKind, LocalResponseNorm, Pool,
    PoolKind, RmsNorm, Scratch, Softmax, View, ViewMut,
};
use ukern_bench::{Buffer, limits};

use crate::check;
use crate::contest::{Entry, Operands, Problem, entry, run_plan};
use crate::layer::{Layer, LayerCase, Op};
use crate::peers::Peer;

pub struct Layers {
    layer: Layer,
    x: Buffer<f32>,
    /// Each channel's gamma, beta, mean and variance.
    statistics: [Buffer<f32>; 4],
    y: Buffer<f32>,
}

impl Problem for Layers {
    const SUITE: &str = "layers";
    const PEERS: &[Peer<Self>] = &[Peer::Native("onednn"), Peer::Python("pytorch")];

    type Case = LayerCase;
    type Params = Layer;

    fn params(case: LayerCase) -> Result<Layer> {
        case.resolve()
    }

    fn new(layer @ Layer { geometry: g, op, .. }: Layer) -> Self {
        // From −4 to 4 spans the bend of every activation.
        let mut x = Buffer::<f32>::random(g.input_shape().iter().product());
        let is_positive = matches!(op, Op::Sqrt | Op::Log);
        x.iter_mut().for_each(|x| *x = if is_positive { 4.01 + 4.0 * *x } else { 4.0 * *x });
        let mut statistics = [(); 4].map(|()| Buffer::<f32>::random(g.channels));
        statistics[3].iter_mut().for_each(|variance| *variance += 2.0);
        Self { layer, x, statistics, y: Buffer::zeroed(g.output_shape().iter().product()) }
    }

    fn operands(&mut self) -> Operands<'_, Layer> {
        let inputs = [&self.x].into_iter().chain(&self.statistics);
        Operands {
            params: &self.layer,
            inputs: inputs.map(|input| cast_slice(input)).collect(),
            outputs: vec![cast_slice_mut(&mut self.y)],
        }
    }

    fn ukern<const PARALLEL: bool>(&self, isa: Isa) -> Result<Entry<Self>> {
        let layer @ Layer { geometry: g, a, b, epsilon, .. } = self.layer;
        // Enters an operator whose runs also take the first few of the statistics.
        macro_rules! enter {
            ($operator:expr $(, $vector:ident)*) => {{
                let plan = $operator.isa(isa).plan(g.input_shape())?;
                let (x_shape, y_shape) = (g.input_shape(), plan.output_shape());
                let mut scratch = Scratch::new();
                Ok(entry(move |Self { x, statistics: [$($vector,)* ..], y, .. }| {
                    let (x, y) = (View::new(x, x_shape)?, ViewMut::new(y, y_shape)?);
                    run_plan!(PARALLEL, plan(x, $($vector,)* y), &mut scratch)
                }))
            }};
        }
        let activation = |function| enter!(Activation::new(function));
        let pool = |kind| enter!(Pool::new(kind, g.layout(), g.window()).count_pad(false));
        match layer.op {
            Op::Logistic => activation(Function::Logistic),
            Op::Tanh => activation(Function::TANH),
            Op::Relu => activation(Function::Relu),
            Op::BoundedRelu => activation(Function::BoundedRelu { a }),
            Op::SoftRelu => activation(Function::SoftRelu),
            Op::Abs => activation(Function::Abs),
            Op::Square => activation(Function::Square),
            Op::Sqrt => activation(Function::Sqrt),
            Op::Linear => activation(Function::Linear { a, b }),
            Op::LeakyRelu => activation(Function::LeakyRelu { a }),
            Op::HardSwish => activation(Function::HardSwish),
            Op::Silu => activation(Function::Silu),
            Op::Gelu => activation(Function::Gelu),
            Op::Exp => activation(Function::Exp),
            Op::Log => activation(Function::Log),
            Op::Softmax => enter!(Softmax::new(if g.nchw { 1 } else { 3 })),
            Op::BatchNorm => {
                let [gamma, beta, mean, variance] = &self.statistics;
                let norm = BatchNorm::new(g.layout(), mean, variance);
                enter!(norm.gamma(gamma).beta(beta).epsilon(epsilon))
            }
            Op::LayerNorm => enter!(LayerNorm::new(epsilon), gamma, beta),
            Op::RmsNorm => enter!(RmsNorm::new(epsilon), gamma),
            Op::LocalResponseNorm => {
                let norm =
                    LocalResponseNorm::new(LocalResponseKind::CrossMap, g.layout(), layer.size);
                enter!(norm.alpha(layer.alpha).beta(layer.beta).kappa(layer.kappa).scaled(true))
            }
            Op::Maxpool => pool(PoolKind::Max),
            Op::Avgpool => pool(PoolKind::Average),
            Op::L2pool => pool(PoolKind::L2),
        }
    }

    fn limit(&self, isa: Isa) -> Result<Entry<Self>> {
        Ok(entry(move |Self { x, y, .. }| {
            limits::pass(isa, x, [y]);
            Ok(())
        }))
    }

    fn check(&self) -> Result<()> {
        let statistics = self.statistics.each_ref().map(|vector| &vector[..]);
        check::in_f32(&self.y, self.layer.reference(&self.x, statistics).into_iter())
    }
}
