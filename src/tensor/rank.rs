//! Bounds that turn an unsupported rank into a type error at the call.

/// The rank `R` as a type, for the bounds [`MatrixRank`], [`AddendRank`] and [`NormRank`].
///
/// ```
/// use ukern::{Gemm, MatrixRank, Rank, View, ViewMut};
///
/// fn square<const R: usize>(a: View<f32, R>, y: ViewMut<f32, R>) -> ukern::Result<()>
/// where
///     Rank<R>: MatrixRank,
/// {
///     Gemm::<f32>::new().run((a, a), y)
/// }
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Rank<const R: usize>;

mod sealed {
    pub trait Sealed {}

    impl<const R: usize> Sealed for super::Rank<R> {}
}

macro_rules! rank_bound {
    ($(#[$attribute:meta])* $name:ident: $($rank:literal),+) => {
        $(#[$attribute])*
        pub trait $name: sealed::Sealed {}

        $(impl $name for Rank<$rank> {})+
    };
}

rank_bound! {
    /// The rank of a GEMM operand: 2 for a matrix, or 3 for a batch.
    ///
    /// ```compile_fail,E0277
    /// # use ukern::{Gemm, View, ViewMut};
    /// let (a, mut y) = (View::new(&[1.0], [1, 1])?, [0.0]);
    /// Gemm::<f32>::new().run((a, a), ViewMut::new(&mut y, [1, 1, 1, 1])?)?;
    /// # Ok::<(), ukern::Error>(())
    /// ```
    #[diagnostic::on_unimplemented(
        message = "expected a view of rank 2 or 3, found `{Self}`",
        note = "`reshape` merges the leading axes into one batch axis"
    )]
    MatrixRank: 2, 3
}

rank_bound! {
    /// The rank of a GEMM addend, which broadcasts: 0 to 3.
    #[diagnostic::on_unimplemented(message = "expected a view of rank 0 to 3, found `{Self}`")]
    AddendRank: 0, 1, 2, 3
}

rank_bound! {
    /// The rank of an input of softmax, layer normalization or RMS normalization: 1 to 4.
    ///
    /// ```compile_fail
    /// let plan = ukern::Softmax::new(0).plan([1; 5]);
    /// ```
    #[diagnostic::on_unimplemented(
        message = "expected a view of rank 1 to 4, found `{Self}`",
        note = "`reshape` merges the axes before and after the normalized one"
    )]
    NormRank: 1, 2, 3, 4
}
