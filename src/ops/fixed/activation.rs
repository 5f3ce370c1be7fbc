//! Activations, whose 256 results the `f32` operator computes.

use super::{layer::Fixed, table::Table};
use crate::{
    ops::elementwise::{Activation, ElementwisePlan, InPlace, Input},
    runtime::Result,
    tensor::{Slot, ViewMut},
};

/// The root or logarithm of a negative number is 0.
///
/// ```
/// use ukern::{Activation, Fixed, Function, InPlace, ViewMut};
///
/// let mut x = [-128, 0, 127];
/// Fixed::new(Activation::new(Function::Logistic), 4).run(InPlace, ViewMut::new(&mut x, [3])?)?;
/// assert_eq!(x, [0, 8, 16]);
/// # Ok::<(), ukern::Error>(())
/// ```
impl Fixed<Activation> {
    /// Plans for `shape`. The plan holds a table of the results.
    ///
    /// # Errors
    /// Those of [`Activation::plan`], or if the fraction bits are out of range.
    pub fn plan<const R: usize>(&self, shape: [usize; R]) -> Result<ElementwisePlan<i8, i8, R>> {
        ElementwisePlan::new(self.table(&|reals| self.apply(reals))?.program()?, shape)
    }

    /// Plans for `x`, a view or [`InPlace`], and runs once.
    ///
    /// # Errors
    /// Those of `plan`, or if `y` has another shape.
    pub fn run<S: Slot<i8>, const R: usize>(
        &self,
        x: impl Input<S, Number = i8>,
        y: ViewMut<S, R>,
    ) -> Result<()> {
        self.table(&|reals| self.apply(reals))?.run_once(x, y)
    }

    fn table<'a>(&self, function: &'a dyn Fn(&mut [f32]) -> Result<()>) -> Result<Table<'a>> {
        Ok(Table { format: self.format()?, isa: self.layer.plan([0])?.isa(), function })
    }

    fn apply(&self, reals: &mut [f32]) -> Result<()> {
        let shape = [reals.len()];
        self.layer.run(InPlace, ViewMut::new(reals, shape)?)
    }
}
