//! The kernels that an [`Arithmetic`](crate::Arithmetic) on pixels takes.

use crate::{
    micro::elementwise::shared::*,
    ops::elementwise::{
        Operands, Operation, Overflow, Rounding, Scale, arithmetic::Settings, program::Program,
    },
    runtime::{Isa, Result},
};

/// The kernels of one mix of types. A pair is for [`Overflow::Saturate`] and [`Overflow::Wrap`].
struct Mix {
    add: [Kernels; 2],
    subtract: [Kernels; 2],
    absdiff: Kernels,
    /// For each kind of [`Scale`].
    multiply: [Kernels; 3],
    /// Whether the kernels that commute take `b` first.
    swaps: bool,
}

const U8_I16: Mix = Mix {
    add: [U8_I16_I16_ADD_KERNELS, U8_I16_I16_WRAPPING_ADD_KERNELS],
    subtract: [U8_I16_I16_SUBTRACT_KERNELS, U8_I16_I16_WRAPPING_SUBTRACT_KERNELS],
    absdiff: U8_I16_I16_ABSDIFF_KERNELS,
    multiply: [
        U8_I16_I16_MULTIPLY_KERNELS,
        U8_I16_I16_MULTIPLY_OVER_255_KERNELS,
        U8_I16_I16_MULTIPLY_SCALED_KERNELS,
    ],
    swaps: false,
};

macro_rules! mixes {
    ($($X:ty => $Y:ty: $mix:expr;)*) => {$(
        impl Operands<$Y> for $X {
            #[inline]
            fn program(isa: Option<Isa>, settings: &Settings) -> Result<Program> {
                const { &$mix }.program(isa, settings)
            }
        }
    )*};
}

mixes! {
    (u8, u8) => u8: Mix {
        add: [U8_ADD_KERNELS, U8_WRAPPING_ADD_KERNELS],
        subtract: [U8_SUBTRACT_KERNELS, U8_WRAPPING_SUBTRACT_KERNELS],
        absdiff: U8_ABSDIFF_KERNELS,
        multiply: [U8_MULTIPLY_KERNELS, U8_MULTIPLY_OVER_255_KERNELS, U8_MULTIPLY_SCALED_KERNELS],
        swaps: false,
    };
    (u8, u8) => i16: Mix {
        add: [U8_U8_I16_ADD_KERNELS; 2],
        subtract: [U8_U8_I16_SUBTRACT_KERNELS; 2],
        absdiff: U8_U8_I16_ABSDIFF_KERNELS,
        multiply: [U8_U8_I16_MULTIPLY_KERNELS, U8_U8_I16_MULTIPLY_OVER_255_KERNELS, U8_U8_I16_MULTIPLY_SCALED_KERNELS],
        swaps: false,
    };
    (u8, i16) => i16: U8_I16;
    (i16, u8) => i16: Mix {
        subtract: [I16_U8_I16_SUBTRACT_KERNELS, I16_U8_I16_WRAPPING_SUBTRACT_KERNELS],
        swaps: true,
        ..U8_I16
    };
    (i16, i16) => i16: Mix {
        add: [I16_ADD_KERNELS, I16_WRAPPING_ADD_KERNELS],
        subtract: [I16_SUBTRACT_KERNELS, I16_WRAPPING_SUBTRACT_KERNELS],
        absdiff: I16_ABSDIFF_KERNELS,
        multiply: [I16_MULTIPLY_KERNELS, I16_MULTIPLY_OVER_255_KERNELS, I16_MULTIPLY_SCALED_KERNELS],
        swaps: false,
    };
}

/// No pixel has this many values, so a greater scale changes nothing that this one would not.
const PERIOD: f64 = 65536.0;

impl Mix {
    #[inline]
    fn program(&self, isa: Option<Isa>, settings: &Settings) -> Result<Program> {
        let wraps = usize::from(settings.overflow == Overflow::Wrap);
        let mut program = match settings.operation {
            Operation::Subtract => return Program::new(isa, self.subtract[wraps], &[]),
            Operation::Add => Program::new(isa, self.add[wraps], &[]),
            Operation::AbsDiff => Program::new(isa, self.absdiff, &[]),
            Operation::Multiply => self.product(isa, settings),
        }?;
        program.swaps = self.swaps;
        Ok(program)
    }

    fn product(
        &self,
        isa: Option<Isa>,
        &Settings { scale, overflow, rounding, .. }: &Settings,
    ) -> Result<Program> {
        let ([shifted, over_255, scaled], wraps) = (self.multiply, overflow == Overflow::Wrap);
        let (kernels, last) = match scale {
            Scale::Shift(bits) => (shifted, bits.into()),
            Scale::Over255 => (over_255, 0.0),
            Scale::Any(scale) => match as_shift(scale) {
                Some(bits) => (shifted, bits.into()),
                None if scale <= PERIOD => (scaled, 4.0 * scale),
                None => (scaled, 4.0 * if wraps { scale % PERIOD } else { PERIOD }),
            },
        };
        let rounding = match rounding {
            Rounding::TowardZero => 0.0,
            Rounding::HalfUp => 1.0,
            Rounding::HalfEven => 2.0,
        };
        // Each kernel has the first one, two or three of these.
        Program::new(isa, kernels, &[rounding, wraps.into(), last])
    }
}

/// The shift that multiplies by `scale`, if there is one.
fn as_shift(scale: f64) -> Option<u32> {
    let steps = scale * f64::from(1 << Scale::MAX_SHIFT);
    let bits = Scale::MAX_SHIFT.checked_sub((steps as u32).trailing_zeros())?;
    (steps == f64::from(1 << (Scale::MAX_SHIFT - bits))).then_some(bits)
}
