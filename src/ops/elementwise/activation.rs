//! Functions of one float.

use super::{plan::operator_methods, program::Program};
use crate::{
    matmul::epilogue::FusedActivation,
    micro::elementwise::shared::*,
    runtime::{Isa, Result, error::refuse},
};

/// What an [`Activation`] computes. Parameters are finite, unless stated.
///
/// Those with no stated accuracy are correctly rounded.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each formula names its parameters")]
pub enum Function {
    /// 1 / (1 + e⁻ˣ), within 4 ULP and never outside [0, 1].
    Logistic,
    /// a·tanh(b·x), within 4 ULP and never beyond ±a.
    Tanh { a: f32, b: f32 },
    /// max(0, x)
    Relu,
    /// min(a, max(0, x)), where a may be +∞.
    BoundedRelu { a: f32 },
    /// ln(1 + eˣ), within 8 ULP.
    SoftRelu,
    /// |x|
    Abs,
    /// x²
    Square,
    /// √x, which is NaN below 0.
    Sqrt,
    /// a·x + b, with the product rounded unless the ISA fuses the two.
    Linear { a: f32, b: f32 },
    /// x if x > 0, else a·x.
    LeakyRelu { a: f32 },
    /// x·min(6, max(0, x + 3)) / 6, within 3 ULP.
    HardSwish,
    /// x / (1 + e⁻ˣ), within 8 ULP.
    Silu,
    /// f = x·(1 + erf(x / √2)) / 2, within 10⁻⁶·(1 + |f|).
    Gelu,
    /// eˣ, within 4 ULP.
    Exp,
    /// ln x, within 4 ULP. It is −∞ at 0, and NaN below.
    Log,
}

impl Function {
    /// The plain tanh x.
    pub const TANH: Self = Self::Tanh { a: 1.0, b: 1.0 };

    /// The kernel and the checked parameters, for an epilogue.
    pub(crate) fn find_fused_kernel(self, isa: Isa) -> Result<FusedActivation> {
        let program = Activation::new(self).isa(isa).program()?;
        let [a, b, ..] = program.args().parameters;
        Ok(FusedActivation { kernel: program.kernel, parameters: [a as f32, b as f32] })
    }
}

/// Applies a [`Function`] to each element.
///
/// NaN gives NaN, and a huge or infinite input gives the function's limit. A result under 10⁻³⁵ may
/// be 0. Results that are not correctly rounded may differ between ISAs.
///
/// ```
/// use ukern::{Activation, Function, InPlace, View, ViewMut};
///
/// let mut y = [0.0; 4];
/// let x = View::new(&[-1.0, 0.0, 4.0, f32::INFINITY], [2, 2])?;
/// Activation::new(Function::BoundedRelu { a: 9.0 }).run(x, ViewMut::new(&mut y, [2, 2])?)?;
/// Activation::new(Function::Sqrt).run(InPlace, ViewMut::new(&mut y, [4])?)?;
/// assert_eq!(y, [0.0, 0.0, 2.0, 3.0]);
/// # Ok::<(), ukern::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Activation {
    function: Function,
    isa: Option<Isa>,
}

impl Activation {
    /// Applies `function`.
    pub const fn new(function: Function) -> Self {
        Self { function, isa: None }
    }

    operator_methods!(f32 => f32);

    #[inline]
    fn program(&self) -> Result<Program> {
        let (kernels, values): (_, &[f64]) = match self.function {
            // A zero factor would turn infinity into NaN, so these have kernels without it.
            Function::Tanh { a, b: 0.0 } if !a.is_finite() => {
                refuse!(Invalid, "a", "expected a finite number, found {a}")
            }
            Function::Tanh { b: 0.0, .. } => (F32_CONSTANT_KERNELS, &[0.0]),
            Function::Linear { a: 0.0, b } => (F32_CONSTANT_KERNELS, &[b.into()]),
            Function::Relu
            | Function::LeakyRelu { a: 0.0 }
            | Function::BoundedRelu { a: f32::INFINITY } => (F32_RELU_KERNELS, &[]),
            Function::Logistic => (F32_LOGISTIC_KERNELS, &[]),
            Function::Tanh { a, b } => (F32_TANH_KERNELS, &[a.into(), b.into()]),
            Function::BoundedRelu { a } => (F32_BOUNDED_RELU_KERNELS, &[a.into()]),
            Function::SoftRelu => (F32_SOFT_RELU_KERNELS, &[]),
            Function::Abs => (F32_ABS_KERNELS, &[]),
            Function::Square => (F32_SQUARE_KERNELS, &[]),
            Function::Sqrt => (F32_SQRT_KERNELS, &[]),
            Function::Linear { a, b } => (F32_LINEAR_KERNELS, &[a.into(), b.into()]),
            Function::LeakyRelu { a } => (F32_LEAKY_RELU_KERNELS, &[a.into()]),
            Function::HardSwish => (F32_HARD_SWISH_KERNELS, &[]),
            Function::Silu => (F32_SILU_KERNELS, &[]),
            Function::Gelu => (F32_GELU_KERNELS, &[]),
            Function::Exp => (F32_EXP_KERNELS, &[]),
            Function::Log => (F32_LOG_KERNELS, &[]),
        };
        Program::new(self.isa, kernels, values)
    }
}
