//! A function of one `i8`, as a table of its results.

use super::{
    convert::{FromFixed, ToFixed},
    format::{FixedPoint, Format},
};
use crate::{
    micro::elementwise::shared::I8_LOOK_UP_KERNELS,
    ops::elementwise::{ElementwisePlan, Input, program::Program},
    runtime::{Isa, Result},
    tensor::{Slot, View, ViewMut, strided::Strided},
};
use core::{array, mem::MaybeUninit, slice};

const ENTRIES: usize = 256;

#[derive(Clone, Copy)]
pub struct Table<'a> {
    pub isa: Isa,
    pub format: Format,
    /// Replaces each real number by its result.
    pub function: &'a dyn Fn(&mut [f32]) -> Result<()>,
}

impl Table<'_> {
    /// The kernel that looks up the results.
    pub fn program(&self) -> Result<Program> {
        let (every_byte, mut table) = (array::from_fn::<_, ENTRIES, _>(|i| i as i8), [0; ENTRIES]);
        self.compute::<i8, _, _>(
            View::new(&every_byte, [ENTRIES])?,
            ViewMut::new(&mut table, [ENTRIES])?,
        )?;
        Ok(Program::new(Some(self.isa), I8_LOOK_UP_KERNELS, &[])?.with_table(&table))
    }

    /// Applies the function, with no table if that would have more entries than `x`.
    ///
    /// # Panics
    /// Unless `T` is `i8`.
    #[inline]
    pub fn run_once<T: FixedPoint, S: Slot<T>, const R: usize>(
        &self,
        x: impl Input<S, Number = T>,
        y: ViewMut<S, R>,
    ) -> Result<()> {
        assert_eq!(size_of::<T>(), 1);
        let elements = x.elements(y.raw.cast())?;
        if elements.shape.iter().product::<usize>() > ENTRIES {
            return ElementwisePlan::<T, T, R>::run_once(self.program()?, x, y);
        }
        // If `x` is `y`, all of it is read before any is written.
        self.compute::<T, _, _>(View::of(elements.cast()), y)
    }

    /// `x` has at most [`ENTRIES`] elements.
    fn compute<T: FixedPoint, S: Slot<T>, const R: usize>(
        &self,
        x: View<T, R>,
        y: ViewMut<S, R>,
    ) -> Result<()> {
        let (Self { isa, format, function }, len) = (*self, x.shape().iter().product());
        assert!(len <= ENTRIES);
        let mut room = MaybeUninit::<[f32; ENTRIES]>::uninit();
        let reals = Strided::dense(room.as_mut_ptr().cast::<f32>(), x.shape());
        FromFixed::<T>::new(format.bits).isa(isa).run(x, ViewMut::of(reals))?;
        // SAFETY: the conversion has written these.
        function(unsafe { slice::from_raw_parts_mut(reals.start, len) })?;
        ToFixed::<T>::new(format.bits).isa(isa).run(View::of(reals), y)
    }
}
