//! Convolution with a bias, planned and with its filters prepared beforehand.

use std::cell::OnceCell;

use anyhow::Result;
use bytemuck::{cast_slice, cast_slice_mut};
use ukern::{Conv, ConvOperands, FilterLayout, QConv, QConvOperands, QGemm};
use ukern::{Isa, Scratch, View, ViewMut};
use ukern_bench::Buffer;
use ukern_bench::limits::{Operation, Work};

use crate::check;
use crate::contest::{Entry, Operands, Problem, entry, run_plan};
use crate::convolution::{Convolution, ConvolutionCase};
use crate::element::Element::{F32, I7, U8};
use crate::peers::Peer;

/// The kernel is 3×3 and the padding `same`, which suits Winograd.
pub type Conv3x3 = Convolve<true>;
pub type AnyConv = Convolve<false>;

pub struct Convolve<const THREE_BY_THREE: bool> {
    conv: Convolution,
    x: Buffer<u8>,
    w: Buffer<u8>,
    bias: Buffer<u8>,
    scales: Buffer<f32>,
    y: Buffer<u8>,
    expected: OnceCell<Vec<f32>>,
}

impl<const THREE_BY_THREE: bool> Problem for Convolve<THREE_BY_THREE> {
    const SUITE: &str = if THREE_BY_THREE { "conv3x3" } else { "conv" };
    const PEERS: &[Peer<Self>] = &[
        Peer::Native("onednn"),
        if THREE_BY_THREE { Peer::Python("ncnn") } else { Peer::Native("xnnpack") },
    ];

    type Case = ConvolutionCase;
    type Params = Convolution;

    fn params(mut case: ConvolutionCase) -> Result<Convolution> {
        if THREE_BY_THREE {
            case.window.entry("kernel").or_insert(3.into());
            case.window.entry("pad").or_insert("same".into());
        }
        case.resolve()
    }

    fn new(conv @ Convolution { geometry, outputs, types: [x, w], .. }: Convolution) -> Self {
        let mut problem = Self {
            conv,
            x: x.random(geometry.input_shape().iter().product()),
            w: w.random(outputs * conv.depth()),
            bias: conv.bias_type().random(outputs),
            scales: Buffer::random(outputs),
            y: Buffer::zeroed(conv.output_len() * x.size()),
            expected: OnceCell::new(),
        };
        problem.scales.iter_mut().for_each(|scale| {
            // A sum of bytes is near 74²·√depth, so few outputs saturate.
            let to_bytes = (3.0 + *scale) / (512.0 * (conv.depth() as f32).sqrt());
            *scale = if conv.is_quantized() { to_bytes } else { 1.0 };
        });
        if conv.is_quantized() {
            cast_slice_mut::<_, i32>(&mut problem.bias).iter_mut().for_each(|bias| *bias >>= 16);
        }
        if w == I7 {
            // For a signed x, the kernels that would saturate halve the weights first.
            problem.w.iter_mut().for_each(|weight| *weight &= !1);
        }
        problem
    }

    fn operands(&mut self) -> Operands<'_, Convolution> {
        Operands {
            params: &self.conv,
            inputs: vec![&self.x, &self.w, &self.bias, cast_slice(&self.scales)],
            outputs: vec![&mut self.y],
        }
    }

    fn ukern<const PARALLEL: bool>(&self, isa: Isa) -> Result<Entry<Self>> {
        let Convolution { geometry: g, groups, types, .. } = self.conv;
        let mut scratch = Scratch::new();
        // A macro, since `Conv` and `QConv` share no trait.
        macro_rules! enter {
            ($Operator:ty, $X:ty, |$x:ident, $problem:ident| $operands:expr) => {{
                let operator = <$Operator>::new(g.layout(), g.window()).groups(groups).isa(isa);
                let w = View::new(cast_slice(&self.w), self.conv.filter_shape())?;
                let plan = operator.plan(g.input_shape(), &operator.pack(FilterLayout::Ohwi, w)?)?;
                Ok(entry(move |$problem: &mut Self| {
                    let $x = View::<$X, 4>::new(cast_slice(&$problem.x), g.input_shape())?;
                    let y = ViewMut::<$X, 4>::new(cast_slice_mut(&mut $problem.y), plan.output_shape())?;
                    run_plan!(PARALLEL, plan($operands, y), &mut scratch)
                }))
            }};
            ($X:ty) => {
                enter!(QConv<$X, $X>, $X, |x, p| {
                    QConvOperands::new(x).bias(cast_slice(&p.bias)).scale(&p.scales)
                })
            };
        }
        match types[0] {
            F32 => enter!(Conv, f32, |x, p| ConvOperands::new(x).bias(cast_slice(&p.bias))),
            U8 => enter!(u8),
            _ => enter!(i8),
        }
    }

    /// All the multiply-adds of the definition, so Winograd can beat it.
    fn limit(&self, isa: Isa) -> Result<Entry<Self>> {
        let operation = match self.conv.types[0] {
            F32 => Operation::MulAddF32,
            U8 => Operation::of(QGemm::<u8, i32>::new().isa(isa).plan([64; 3])?.kernel()),
            _ => Operation::of(QGemm::<i8, i32>::new().isa(isa).plan([64; 3])?.kernel()),
        };
        Ok(Box::new(Work::MultiplyAdds(operation, self.conv.multiply_adds()).limit(isa)))
    }

    fn check(&self) -> Result<()> {
        let [x, w] = self.conv.types;
        let expected = self.expected.get_or_init(|| {
            let bias = self.conv.bias_type().widen(&self.bias);
            self.conv.reference(&x.widen(&self.x), &w.widen(&self.w), &bias, &self.scales)
        });
        let (y, expected) = (x.widen(&self.y), expected.iter().copied());
        match x {
            F32 => check::in_f32(&y, expected),
            U8 => check::within(1.0, &y, expected.map(|y| y.clamp(0.0, 255.0))),
            _ => check::within(1.0, &y, expected.map(|y| y.clamp(-128.0, 127.0))),
        }
    }

    fn stand_ins(&self) -> Vec<(&'static str, Convolution)> {
        self.conv.stand_ins()
    }
}
