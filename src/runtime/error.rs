//! The one error type.

use alloc::{
    boxed::Box,
    string::{String, ToString},
};
use core::fmt;

/// The result of a call that checks its arguments.
pub type Result<T> = core::result::Result<T, Error>;

/// Why a call was refused. Its outputs are untouched.
///
/// ```
/// let error = ukern::View::new(&[0.0; 5], [2, 3]).unwrap_err();
/// assert_eq!(error.argument(), "data");
/// assert_eq!(error.to_string(), "data: shape [2, 3] needs 6 elements, but the slice has 5");
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(Box<Details>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Details {
    kind: ErrorKind,
    argument: &'static str,
    problem: String,
}

/// The class of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A value is out of range, or does not agree with another.
    Invalid,
    /// A size overflows, or is past a stated limit.
    TooLarge,
    /// This build does not hold the ISA, or this CPU does not run it.
    Unsupported,
    /// Memory could not be allocated.
    OutOfMemory,
}

impl Error {
    #[cold]
    pub(crate) fn new(kind: ErrorKind, argument: &'static str, problem: fmt::Arguments) -> Self {
        Self(Box::new(Details { kind, argument, problem: problem.to_string() }))
    }

    /// The same problem, with the name that an outer operator gives the argument.
    #[cfg(any(feature = "layers", all(feature = "conv", feature = "int8")))]
    pub(crate) fn about(mut self, argument: &'static str) -> Self {
        self.0.argument = argument;
        self
    }

    /// The class of the error.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The name of the argument or setting at fault.
    pub fn argument(&self) -> &'static str {
        self.0.argument
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}: {}", self.0.argument, self.0.problem)
    }
}

impl core::error::Error for Error {}

/// Returns an error of a kind, for an argument, with a formatted problem.
macro_rules! refuse {
    ($kind:ident, $argument:expr, $($problem:tt)+) => {
        return Err($crate::runtime::error::Error::new(
            $crate::runtime::error::ErrorKind::$kind,
            $argument,
            format_args!($($problem)+),
        ))
    };
}
pub(crate) use refuse;
