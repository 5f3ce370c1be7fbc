//! Two-valued images from grey ones.

use crate::{
    micro::elementwise::shared::*,
    ops::elementwise::{plan::operator_methods, program::Program},
    runtime::{Isa, Result},
};

/// Gives one value where a `u8` passes a test, and another where it does not: 255 and 0 unless set.
///
/// ```
/// use ukern::{Threshold, View, ViewMut};
///
/// let (x, mut y) = (View::new(&[9, 10, 20, 21], [2, 2])?, [0; 4]);
/// Threshold::binary(10).run(x, ViewMut::new(&mut y, [2, 2])?)?;
/// assert_eq!(y, [0, 0, 255, 255]);
/// Threshold::range(10, 20).values(1, 7).run(x, ViewMut::new(&mut y, [2, 2])?)?;
/// assert_eq!(y, [7, 1, 1, 7]);
/// # Ok::<(), ukern::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Threshold {
    /// The least and greatest pixels that pass.
    bounds: [u16; 2],
    values: [u8; 2],
    isa: Option<Isa>,
}

impl Threshold {
    /// Tests x > `threshold`.
    pub const fn binary(threshold: u8) -> Self {
        Self { bounds: [threshold as u16 + 1, u8::MAX as u16], ..Self::range(0, 0) }
    }

    /// Tests `lower` ≤ x ≤ `upper`. If `lower` is the greater, no pixel passes.
    pub const fn range(lower: u8, upper: u8) -> Self {
        Self { bounds: [lower as u16, upper as u16], values: [u8::MAX, 0], isa: None }
    }

    /// Sets the results for pixels that pass and that do not.
    pub const fn values(self, true_value: u8, false_value: u8) -> Self {
        Self { values: [true_value, false_value], ..self }
    }

    operator_methods!(u8 => u8);

    #[inline]
    fn program(&self) -> Result<Program> {
        let ([least, most], [passed, failed]) = (self.bounds, self.values.map(f64::from));
        let values = match most.checked_sub(least) {
            Some(span) => [least.into(), span.into(), passed, failed],
            None => [0.0, 0.0, failed, failed],
        };
        Program::new(self.isa, U8_THRESHOLD_KERNELS, &values)
    }
}
