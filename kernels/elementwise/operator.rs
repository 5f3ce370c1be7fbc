//! What an elementwise kernel takes and gives, as its spec entry says.

use alloc::format;
use core::{fmt, ops::RangeInclusive};

/// The signature of an elementwise kernel.
#[derive(Debug)]
#[non_exhaustive]
pub struct Operator {
    /// The name in the spec.
    pub name: &'static str,
    /// Each input's name and type.
    pub inputs: &'static [(&'static str, Type)],
    /// The type of the output.
    pub output: Type,
    /// The numbers that are the same for every element.
    pub parameters: &'static [Parameter],
}

/// A parameter of an [`Operator`].
#[derive(Debug)]
#[non_exhaustive]
pub struct Parameter {
    /// The name in the spec.
    pub name: &'static str,
    /// The type that the expression sees.
    pub number: Type,
    /// The value that it has unless it is set.
    pub default: f64,
    /// The values that it may have.
    pub range: RangeInclusive<f64>,
}

/// The type of an element.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Type {
    F32,
    U8,
    I8,
    U16,
    I16,
    U32,
    I32,
}

impl Type {
    /// The bytes of an element.
    #[inline]
    pub const fn size(self) -> usize {
        match self {
            Self::U8 | Self::I8 => 1,
            Self::U16 | Self::I16 => 2,
            Self::F32 | Self::U32 | Self::I32 => 4,
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}
