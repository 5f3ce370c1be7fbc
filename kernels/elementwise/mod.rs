//! The kernels of the elementwise operators: one loop, around an expression from a spec.

mod args;
mod bundle;
mod integers;
pub mod math;
mod operator;
mod rows;

pub use args::{Args, Input, MAX_INPUTS, MAX_PARAMETERS};
pub use bundle::{Bundle, Floats, Pair, Words};
#[allow(unused_imports, reason = "only expressions of integers need it")]
pub use integers::Integers;
pub use operator::{Operator, Parameter, Type};
pub use rows::{Expression, Stream, fill_word, run};
