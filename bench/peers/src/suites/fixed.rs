//! The fixed-point operators, planned beforehand. They have no peer but their own scalar kernels.

use anyhow::{Result, bail};
use bytemuck::{Pod, cast_slice, cast_slice_mut};
use serde::{Deserialize, Serialize};
use ukern::{
    Activation, BatchNorm, Conv, FilterLayout, Fixed, FixedFunction, FixedGemmOperands, FixedMath,
    FixedMultiply, FromFixed, FullyConnected, Function, Gemm, Isa, Layout, LocalResponseKind,
    LocalResponseNorm, Overflow, Padding, Pool, PoolKind, Scratch, Softmax, ToFixed, View, ViewMut,
    Window,
};
use ukern_bench::{Buffer, limits::Work};

use crate::check;
use crate::contest::{Entry, Operands, Problem, entry, run_plan};
use crate::layer::{Layer, LayerCase, Op};
use crate::peers::Peer;

/// The fraction bits, for each byte of the raw type.
const BITS: u32 = 5;

/// Products are `[M, N, K]`. A convolution keeps the shape of its NHWC input.
#[derive(Clone, Copy, Deserialize, Serialize)]
#[serde(untagged, expecting = "expected `pointwise`, `op`, `gemm`, `fully_connected` or `conv3x3`")]
pub enum Case<L> {
    Pointwise { pointwise: Pointwise, raw: Number, x: [usize; 2] },
    Gemm { gemm: [usize; 3] },
    FullyConnected { fully_connected: [usize; 3] },
    Conv { conv3x3: [usize; 4] },
    Layer(L),
}

#[derive(Clone, Copy, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Pointwise {
    ToFixed,
    FromFixed,
    Multiply,
    MultiplyWrap,
    Exp,
    Log,
    InvSqrt,
    Reciprocal,
}

/// Each is its size.
#[derive(Clone, Copy, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Number {
    I8 = 1,
    I16 = 2,
    #[serde(skip_deserializing)]
    F32 = 4,
}

pub struct FixedPoint {
    case: Case<Layer>,
    /// Every input, one after another.
    x: Buffer<u8>,
    y: Buffer<u8>,
    output: Number,
}

/// Runs a plan from the bytes of `x` to those of `y`.
type Run = Box<dyn FnMut(&[u8], &mut [u8]) -> Result<()>>;

/// The [`Run`] of `$plan` on `$operands`, which are made of the elements in `$x`.
macro_rules! run {
    ($plan:expr, |$x:ident: $input:ty| ($($operand:expr),*) -> $output:ty) => {{
        let (plan, mut scratch) = ($plan, Scratch::new());
        Ok(Box::new(move |x: &[u8], y: &mut [u8]| {
            let $x: &[$input] = cast_slice(x);
            let y = ViewMut::<$output, _>::new(cast_slice_mut(y), plan.output_shape())?;
            run_plan!(PARALLEL, plan($($operand,)* y), &mut scratch)
        }))
    }};
}

impl Problem for FixedPoint {
    const SUITE: &str = "fixed";
    const PEERS: &[Peer<Self>] = &[Peer::Crate("scalar", |problem| {
        problem.ukern::<false>(Isa::SCALAR).into_iter().collect()
    })];

    type Case = Case<LayerCase>;
    type Params = Case<Layer>;

    fn params(case: Self::Case) -> Result<Self::Params> {
        Ok(match case {
            Case::Pointwise { pointwise, raw, x } => Case::Pointwise { pointwise, raw, x },
            Case::Gemm { gemm } => Case::Gemm { gemm },
            Case::FullyConnected { fully_connected } => Case::FullyConnected { fully_connected },
            Case::Conv { conv3x3 } => Case::Conv { conv3x3 },
            Case::Layer(layer) => Case::Layer(layer.resolve()?),
        })
    }

    fn new(case: Self::Params) -> Self {
        let len = |shape: &[usize]| shape.iter().product::<usize>();
        let ([inputs, outputs], [input, output]) = match case {
            Case::Pointwise { pointwise, raw, x } => match (pointwise, len(&x)) {
                (Pointwise::ToFixed, len) => ([len; 2], [Number::F32, raw]),
                (Pointwise::FromFixed, len) => ([len; 2], [raw, Number::F32]),
                (Pointwise::Multiply | Pointwise::MultiplyWrap, len) => ([2 * len, len], [raw; 2]),
                (_, len) => ([len; 2], [raw; 2]),
            },
            Case::Gemm { gemm: [m, n, k] } => ([m * k + k * n + m * n, m * n], [Number::I8; 2]),
            Case::FullyConnected { fully_connected: [m, n, k] } => {
                ([m * k, m * n], [Number::I8; 2])
            }
            Case::Conv { conv3x3 } => ([len(&conv3x3); 2], [Number::I8; 2]),
            Case::Layer(Layer { geometry: g, .. }) => {
                ([len(&g.input_shape()), len(&g.output_shape())], [Number::I8; 2])
            }
        };
        let mut x = Buffer::<u8>::random(inputs * input as usize);
        if input == Number::F32 {
            x.copy_from_slice(cast_slice(&Buffer::<f32>::random(inputs)));
        }
        Self { case, x, y: Buffer::zeroed(outputs * output as usize), output }
    }

    fn operands(&mut self) -> Operands<'_, Self::Params> {
        Operands { params: &self.case, inputs: vec![&self.x], outputs: vec![&mut self.y] }
    }

    fn ukern<const PARALLEL: bool>(&self, isa: Isa) -> Result<Entry<Self>> {
        let mut run = self.plan::<PARALLEL>(isa)?;
        Ok(entry(move |Self { x, y, .. }| run(x, y)))
    }

    fn limit(&self, isa: Isa) -> Result<Entry<Self>> {
        Ok(Box::new(Work::Pass { read: self.x.len(), written: self.y.len() }.limit(isa)))
    }

    /// Against the scalar kernels, which the tests hold to the definitions.
    fn check(&self) -> Result<()> {
        let mut want = Buffer::zeroed(self.y.len());
        self.plan::<false>(Isa::SCALAR)?(&self.x, &mut want)?;
        let values = |bytes: &[u8]| -> Vec<f32> {
            match self.output {
                Number::I8 => bytes.iter().map(|&byte| f32::from(byte as i8)).collect(),
                Number::I16 => cast_slice::<_, i16>(bytes).iter().map(|&raw| raw.into()).collect(),
                Number::F32 => cast_slice(bytes).to_vec(),
            }
        };
        let tolerance = if self.output == Number::F32 { 0.0 } else { 1.0 };
        check::within(tolerance, &values(&self.y), values(&want).into_iter())
    }

    fn classes(&self) -> Vec<&'static str> {
        use Pointwise::{Exp, InvSqrt, Log, Reciprocal};
        vec![match self.case {
            Case::Pointwise {
                pointwise: Exp | Log | InvSqrt | Reciprocal,
                raw: Number::I16,
                ..
            } => "i16 math",
            Case::Pointwise { .. } => "pointwise",
            _ => "layers",
        }]
    }
}

impl FixedPoint {
    fn plan<const PARALLEL: bool>(&self, isa: Isa) -> Result<Run> {
        match self.case {
            Case::Pointwise { pointwise: op, raw: Number::I8, x } => {
                pointwise::<i8, PARALLEL>(op, x, isa)
            }
            Case::Pointwise { pointwise: op, x, .. } => pointwise::<i16, PARALLEL>(op, x, isa),
            Case::Layer(each) => layer::<PARALLEL>(each, isa),
            Case::Gemm { gemm: shape @ [m, n, k] } => {
                let plan = Fixed::new(Gemm::new().alpha(0.02).isa(isa), BITS).plan(shape)?;
                run!(plan, |x: i8| ({
                    let [a, b, c] = [(0, [m, k]), (m * k, [k, n]), (m * k + k * n, [m, n])]
                        .map(|(at, shape)| View::strided(&x[at..], shape, [shape[1], 1]));
                    FixedGemmOperands::new(a?, b?).plus(0.5, c?)
                }) -> i8)
            }
            Case::FullyConnected { fully_connected: [m, n, k] } => {
                let (layer, bias) = (Fixed::new(FullyConnected::new().isa(isa), BITS), weights(n));
                let w = layer.pack(View::new(&weights(n * k), [n, k])?)?;
                run!(layer.plan([m, k], n)?, |x: i8| (View::new(x, [m, k])?, &w, Some(&bias[..])) -> i8)
            }
            Case::Conv { conv3x3: shape @ [.., c] } => {
                let window = Window::new([3, 3]).padding(Padding::Same);
                let conv = Fixed::new(Conv::new(Layout::Nhwc, window).isa(isa), BITS);
                let filters =
                    conv.pack(FilterLayout::Ohwi, View::new(&weights(9 * c * c), [c, 3, 3, c])?)?;
                run!(conv.plan(shape, &filters, Some(&weights(c)))?, |x: i8| (View::new(x, shape)?) -> i8)
            }
        }
    }
}

/// The same for every contestant, and so small that few sums saturate.
fn weights(len: usize) -> Vec<i8> {
    let mut rng = fastrand::Rng::with_seed(0);
    (0..len).map(|_| rng.i8(-1..=1)).collect()
}

fn pointwise<T: ukern::FixedPoint + Pod, const PARALLEL: bool>(
    op: Pointwise,
    shape: [usize; 2],
    isa: Isa,
) -> Result<Run> {
    let (bits, len) = (BITS * size_of::<T>() as u32, shape[0] * shape[1]);
    let math = |function| -> Result<Run> {
        run!(FixedMath::<T>::new(function, bits).isa(isa).plan(shape)?, |x: T| (View::new(x, shape)?) -> T)
    };
    let multiply = |overflow| -> Result<Run> {
        let plan = FixedMultiply::<T>::new(bits).overflow(overflow).isa(isa).plan(shape)?;
        run!(plan, |x: T| ((View::new(&x[..len], shape)?, View::new(&x[len..], shape)?)) -> T)
    };
    match op {
        Pointwise::ToFixed => {
            run!(ToFixed::<T>::new(bits).isa(isa).plan(shape)?, |x: f32| (View::new(x, shape)?) -> T)
        }
        Pointwise::FromFixed => {
            run!(FromFixed::<T>::new(bits).isa(isa).plan(shape)?, |x: T| (View::new(x, shape)?) -> f32)
        }
        Pointwise::Multiply => multiply(Overflow::Saturate),
        Pointwise::MultiplyWrap => multiply(Overflow::Wrap),
        Pointwise::Exp => math(FixedFunction::Exp),
        Pointwise::Log => math(FixedFunction::Log),
        Pointwise::InvSqrt => math(FixedFunction::InvSqrt),
        Pointwise::Reciprocal => math(FixedFunction::Reciprocal),
    }
}

fn layer<const PARALLEL: bool>(layer @ Layer { geometry: g, .. }: Layer, isa: Isa) -> Result<Run> {
    let shape = g.input_shape();
    macro_rules! fixed {
        ($layer:expr) => {
            run!(Fixed::new($layer.isa(isa), BITS).plan(shape)?, |x: i8| (View::new(x, shape)?) -> i8)
        };
    }
    let pool = |kind| -> Result<Run> { fixed!(Pool::new(kind, g.layout(), g.window())) };
    match layer.op {
        Op::Logistic => fixed!(Activation::new(Function::Logistic)),
        Op::Softmax => fixed!(Softmax::new(if g.nchw { 1 } else { 3 })),
        Op::BatchNorm => {
            let mean: Vec<_> = weights(g.channels).into_iter().map(f32::from).collect();
            let variance: Vec<_> = mean.iter().map(|mean| mean + 3.0).collect();
            fixed!(BatchNorm::new(g.layout(), &mean, &variance))
        }
        Op::LocalResponseNorm => {
            let norm = LocalResponseNorm::new(LocalResponseKind::CrossMap, g.layout(), layer.size);
            fixed!(norm.alpha(layer.alpha).beta(layer.beta).kappa(layer.kappa))
        }
        Op::Maxpool => pool(PoolKind::Max),
        Op::Avgpool => pool(PoolKind::Average),
        Op::L2pool => pool(PoolKind::L2),
        other => {
            bail!("{other:?} is not in this suite, where `logistic` stands for every activation")
        }
    }
}
