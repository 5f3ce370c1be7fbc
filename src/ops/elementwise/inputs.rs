//! What an elementwise operator takes: a view or the output itself, or a tuple of those.

use crate::{
    micro::elementwise::Type,
    runtime::{Result, error::refuse},
    tensor::{View, strided::Strided},
};

mod sealed {
    pub trait Sealed {}
}
use sealed::Sealed;

/// A type that elementwise operators compute with.
pub trait Number: Sealed + Copy + Send + Sync + 'static {
    /// Its name among the microkernels.
    const TYPE: Type;
}

macro_rules! numbers {
    ($($number:ty: $type:ident),*) => {$(
        impl Sealed for $number {}

        impl Number for $number {
            const TYPE: Type = Type::$type;
        }
    )*};
}
numbers!(f32: F32, u8: U8, i8: I8, u16: U16, i16: I16, u32: U32, i32: I32);

/// Stands for an input that is the output's own elements, which must be initialised.
///
/// ```
/// use ukern::{Arithmetic, InPlace, Operation, View, ViewMut};
///
/// let (one, mut y) = (View::new(&[1.0], [])?, [0.25, 2.0]);
/// Arithmetic::new(Operation::Subtract).run((one, InPlace), ViewMut::new(&mut y, [2])?)?;
/// assert_eq!(y, [0.75, -1.0]);
/// # Ok::<(), ukern::Error>(())
/// ```
///
/// ```compile_fail,E0277
/// # use ukern::{Activation, Function, InPlace, ViewMut};
/// let mut y = [std::mem::MaybeUninit::<f32>::uninit()];
/// Activation::new(Function::Relu).run(InPlace, ViewMut::new(&mut y, [1])?)?;
/// # Ok::<(), ukern::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct InPlace;

/// One input, for an output that holds `S`: a [`View`], or [`InPlace`].
///
/// A view with fewer axes than the output lacks the leading ones. One with more is an error.
pub trait Input<S>: Sealed + Copy {
    /// The type of its elements.
    type Number: Number;

    /// Its elements at the output's rank, with a stride of 0 on each axis of length 1.
    #[doc(hidden)]
    fn elements<const R: usize>(self, output: Strided<u8, R>) -> Result<Strided<u8, R>>;
}

impl Sealed for InPlace {}

impl<S: Number> Input<S> for InPlace {
    type Number = S;

    #[inline]
    fn elements<const R: usize>(self, output: Strided<u8, R>) -> Result<Strided<u8, R>> {
        output.with_rank()
    }
}

impl<T, const Q: usize> Sealed for View<'_, T, Q> {}

impl<S, T: Number, const Q: usize> Input<S> for View<'_, T, Q> {
    type Number = T;

    #[inline]
    fn elements<const R: usize>(self, _: Strided<u8, R>) -> Result<Strided<u8, R>> {
        self.raw.cast().with_rank()
    }
}

impl<const Q: usize> Strided<u8, Q> {
    #[inline]
    fn with_rank<const R: usize>(self) -> Result<Strided<u8, R>> {
        if Q > R {
            refuse!(Invalid, "x", "expected at most the {R} axes of `y`, found {Q}");
        }
        let (mut shape, mut strides) = ([1; R], [0; R]);
        for axis in (0..Q).filter(|&axis| self.shape[axis] != 1) {
            (shape[R - Q + axis], strides[R - Q + axis]) = (self.shape[axis], self.strides[axis]);
        }
        Ok(Strided { start: self.start, shape, strides })
    }
}

/// The types of an operator's inputs: one [`Number`], or a tuple of up to six.
pub trait InputTypes: Sealed + Send + Sync {
    /// Each, in order.
    const TYPES: &[Type];
}

impl<T: Number> InputTypes for T {
    const TYPES: &[Type] = &[T::TYPE];
}

/// The `N` inputs of a call: one [`Input`], or a tuple of up to six.
///
/// They broadcast as in NumPy: an axis of length 1 repeats to the length that the others have
/// there. The shape that results must be the output's.
pub trait Inputs<S, const N: usize>: Sealed + Copy {
    /// The types of their elements.
    type Types: InputTypes;

    #[doc(hidden)]
    fn each<const R: usize>(self, output: Strided<u8, R>) -> Result<[Strided<u8, R>; N]>;
}

impl<S, I: Input<S>> Inputs<S, 1> for I {
    type Types = I::Number;

    #[inline]
    fn each<const R: usize>(self, output: Strided<u8, R>) -> Result<[Strided<u8, R>; 1]> {
        Ok([self.elements(output)?])
    }
}

macro_rules! tuples {
    ($($count:literal: $($item:ident $field:tt),*;)*) => {$(
        impl<$($item: Sealed),*> Sealed for ($($item),*) {}

        impl<$($item: Number),*> InputTypes for ($($item),*) {
            const TYPES: &[Type] = &[$($item::TYPE),*];
        }

        impl<S, $($item: Input<S>),*> Inputs<S, $count> for ($($item),*) {
            type Types = ($($item::Number),*);

            #[inline]
            fn each<const R: usize>(self, output: Strided<u8, R>) -> Result<[Strided<u8, R>; $count]> {
                Ok([$(self.$field.elements(output)?),*])
            }
        }
    )*};
}
tuples! {
    2: A 0, B 1;
    3: A 0, B 1, C 2;
    4: A 0, B 1, C 2, D 3;
    5: A 0, B 1, C 2, D 3, E 4;
    6: A 0, B 1, C 2, D 3, E 4, F 5;
}
