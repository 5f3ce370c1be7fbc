//! One layer as a ukern plan.

use ukern::{
    Conv, ConvOperands, Execute, FilterLayout, Isa, Layout, Pool, PoolKind, Result, View, ViewMut,
    Window,
};

use crate::activations::Inputs;
use crate::network::Workers;
use crate::{Layer, Op};

/// What a layer may read. Each plan takes its own part, by the conversions below.
#[derive(Clone, Copy)]
pub struct Operands<'a> {
    x: View<'a, f32, 4>,
    bias: &'a [f32],
    residual: Option<View<'a, f32, 4>>,
}

impl<'a> From<Operands<'a>> for View<'a, f32, 4> {
    fn from(operands: Operands<'a>) -> Self {
        operands.x
    }
}

impl<'a> From<Operands<'a>> for ConvOperands<'a> {
    fn from(Operands { x, bias, residual }: Operands<'a>) -> Self {
        residual.into_iter().fold(Self::new(x).bias(bias), Self::residual)
    }
}

/// The plan of any layer.
pub type LayerPlan = dyn for<'a> Execute<Operands<'a>, ViewMut<'a, f32, 4>>;

pub struct Step {
    pub plan: Box<LayerPlan>,
    /// The algorithm or the operator.
    pub method: String,
    input: usize,
    bias: Vec<f32>,
    residual: Option<usize>,
}

impl Step {
    /// Packs the layer's weights, and plans it for an NHWC input of `shape`.
    pub fn new(layer: &Layer, shape: [usize; 4], isa: Isa) -> Result<Self> {
        let input = layer.input;
        let plan_conv = |conv: Conv, w, bias: &[f32], residual| {
            let conv = conv.isa(isa);
            let plan = conv.plan(shape, &conv.pack(FilterLayout::Oihw, w)?)?;
            let method = plan.algorithm().to_string();
            Ok(Self { plan: Box::new(plan), method, input, bias: bias.into(), residual })
        };
        let plan_pool = |method: &str, pool: Pool| {
            let plan = Box::new(pool.isa(isa).plan(shape)?);
            Ok(Self { plan, method: method.into(), input, bias: Vec::new(), residual: None })
        };
        match layer.op {
            Op::Conv { ref parameters, window, groups, residual, clamp: [low, high] } => {
                let conv = Conv::new(Layout::Nhwc, window.into()).groups(groups);
                let conv = if low.is_finite() { conv.clamp(low, high) } else { conv };
                plan_conv(
                    conv,
                    View::new(&parameters.weights, parameters.shape)?,
                    &parameters.bias,
                    residual,
                )
            }
            Op::Maxpool(window) => {
                plan_pool("max pooling", Pool::new(PoolKind::Max, Layout::Nhwc, window.into()))
            }
            Op::Mean => plan_pool("global mean", Pool::global(PoolKind::Average, Layout::Nhwc)),
            // On one pixel, it is a 1×1 convolution.
            Op::FullyConnected(ref parameters) => {
                let [outputs, inputs] = parameters.shape;
                let w = View::new(&parameters.weights, [outputs, inputs, 1, 1])?;
                plan_conv(Conv::new(Layout::Nhwc, Window::new([1, 1])), w, &parameters.bias, None)
            }
        }
    }

    pub fn get_output_shape(&self) -> [usize; 4] {
        self.plan.output_shape().try_into().expect("a layer's output is an image")
    }

    pub fn run(&self, inputs: Inputs, y: ViewMut<f32, 4>, workers: &mut Workers) -> Result<()> {
        let residual = self.residual.map(|tensor| inputs.get(tensor)).transpose()?;
        workers.run(
            &*self.plan,
            Operands { x: inputs.get(self.input)?, bias: &self.bias, residual },
            y,
        )
    }
}
