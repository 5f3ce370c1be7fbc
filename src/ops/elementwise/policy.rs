//! How an exact result becomes an integer of the output's type.

/// What becomes of a result that the output's type cannot hold.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Overflow {
    /// The nearest value that it can hold.
    #[default]
    Saturate,
    /// The low bits.
    Wrap,
}

/// What becomes of a result that is not whole.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Rounding {
    /// Its fraction is dropped.
    TowardZero,
    /// The nearest integer, and of two the greater: ⌊v + ½⌋.
    HalfUp,
    /// The nearest integer, and of two the even one.
    #[default]
    HalfEven,
}
