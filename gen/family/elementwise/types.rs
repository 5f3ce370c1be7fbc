//! The types of an expression's values.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};

#[derive(Clone, Copy, PartialEq)]
pub struct Type {
    pub name: &'static str,
    /// The bytes of one element.
    pub size: usize,
    /// The least and greatest finite values.
    pub bounds: [f64; 2],
}

macro_rules! types {
    ($($constant:ident: $type:ident),*) => {
        $(pub const $constant: Type = Type {
            name: stringify!($type),
            size: size_of::<$type>(),
            bounds: [$type::MIN as f64, $type::MAX as f64],
        };)*
        /// The types that an input, an output or a parameter may have.
        pub const NUMBERS: [Type; 7] = [$($constant),*];
    };
}
types!(F32: f32, U8: u8, I8: i8, U16: u16, I16: i16, U32: u32, I32: i32);

/// The result of comparing floats.
pub const CONDITION: Type = Type::without_numbers("condition", 4);
/// How far to shift. It is one number and not a vector.
pub const COUNT: Type = Type::without_numbers("count", 0);
/// A parameter in `f64`, likewise.
pub const FACTOR: Type = Type::without_numbers("parameter", 0);

impl Type {
    const fn without_numbers(name: &'static str, size: usize) -> Self {
        Self { name, size, bounds: [f64::INFINITY, f64::NEG_INFINITY] }
    }

    /// The result of comparing integers of this type: all ones, or zeros.
    pub fn condition(self) -> Self {
        let names = ["8-bit condition", "16-bit condition", "32-bit condition"];
        Self::without_numbers(names[self.size / 2], self.size)
    }

    pub fn is_integer(self) -> bool {
        self != F32 && NUMBERS.contains(&self)
    }

    /// The type that a name such as `wrap_u8` wraps to.
    pub fn wrapped_by(name: &str) -> Option<Self> {
        Self::named(name.strip_prefix("wrap_")?).filter(|ty| ty.is_integer())
    }

    pub fn named(name: &str) -> Option<Self> {
        NUMBERS.into_iter().find(|number| number.name == name)
    }

    pub fn holds(self, value: f64) -> bool {
        let is_within = (self.bounds[0]..=self.bounds[1]).contains(&value);
        if self == F32 {
            is_within || value.is_infinite()
        } else {
            is_within && value.fract() == 0.0
        }
    }

    pub fn covers(self, other: Self) -> bool {
        self.bounds[0] <= other.bounds[0] && other.bounds[1] <= self.bounds[1]
    }

    /// `Type::F32`
    pub fn variant(self) -> TokenStream {
        let variant = format_ident!("{}", self.name.to_uppercase());
        quote!(Type::#variant)
    }
}
