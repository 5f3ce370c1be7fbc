//! What each operator's spec says that its kernels must give.

use super::exact;
use std::ops::RangeInclusive;
use ukern::micro::elementwise::{Kernel, Type};

/// A function of an operator's inputs and then its parameters.
type Function = fn(&[f64]) -> f64;

pub struct Oracle {
    /// A kernel's name, less its ISA.
    pub stem: &'static str,
    pub reference: Function,
    /// The floats to try, unless that is all of them.
    pub domain: Option<RangeInclusive<f64>>,
    /// What `ulp` and `relative` are of, unless that is the reference.
    pub scale: Option<Function>,
    pub ulp: f64,
    pub absolute: f64,
    pub relative: f64,
    /// A smaller result may be 0.
    pub flush: f64,
}

#[allow(unused_variables, clippy::all)]
mod generated {
    use super::{Oracle, exact};
    include!(concat!(env!("OUT_DIR"), "/oracles.rs"));
}

/// Where rounding puts infinity.
const OVERFLOW: f64 = 2.0 * (1_u128 << 127) as f64;

impl Oracle {
    pub fn of(kernel: &Kernel) -> &'static Self {
        let stem =
            kernel.name().strip_suffix(kernel.isa_name()).and_then(|name| name.strip_suffix('_'));
        generated::ORACLES
            .iter()
            .find(|oracle| Some(oracle.stem) == stem)
            .expect("an operator has a reference")
    }

    /// The error that is allowed where the reference gives `want` for `values`.
    pub fn tolerance(&self, output: Type, want: f64, values: &[f64]) -> f64 {
        let scale = self.scale.map_or(want, |scale| scale(values)).abs().min(f32::MAX.into());
        let binade = f64::from_bits(scale.to_bits() & f64::INFINITY.to_bits());
        let float_ulp = binade.max(f32::MIN_POSITIVE.into()) * f64::from(f32::EPSILON);
        self.ulp * if output == Type::F32 { float_ulp } else { 1.0 }
            + self.absolute
            + self.relative * scale
    }

    /// The error of `got` as a share of the tolerance. It is never NaN.
    pub fn error(&self, output: Type, got: f64, values: &[f64]) -> f64 {
        let want = (self.reference)(values);
        if got == want || (got.is_nan() && want.is_nan()) || (got == 0.0 && want.abs() < self.flush)
        {
            return 0.0;
        }
        let error = match got.is_infinite() {
            true => exact::max(OVERFLOW - got.signum() * want, f64::MIN_POSITIVE),
            false => (got - want).abs(),
        };
        let share = error / self.tolerance(output, want, values);
        if share.is_nan() { f64::INFINITY } else { share }
    }
}
