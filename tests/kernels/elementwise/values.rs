//! Numbers of a type that is known only at run time, held in `f64`.

use super::exact;
use crate::support::{Rng, Sample};
use rand::RngExt;
use std::ops::RangeInclusive;
use ukern::micro::elementwise::{Parameter, Type};

/// Evaluates `$body` with `$number` as the Rust type of `$type`.
macro_rules! with_number {
    ($type:expr, $number:ident => $body:expr) => {
        with_number!($type, $number => $body; F32: f32, U8: u8, I8: i8, U16: u16, I16: i16, U32: u32, I32: i32)
    };
    ($type:expr, $number:ident => $body:expr; $($variant:ident: $rust:ty),*) => {
        match $type {
            $(Type::$variant => {
                type $number = $rust;
                $body
            })*
            other => panic!("the tester does not know {other}"),
        }
    };
}

pub fn read(number: Type, bytes: &[u8], position: usize) -> f64 {
    let bytes = &bytes[position * number.size()..][..number.size()];
    with_number!(number, T => T::from_ne_bytes(bytes.try_into().unwrap()).into())
}

pub fn write(number: Type, bytes: &mut [u8], position: usize, value: f64) {
    let bytes = &mut bytes[position * number.size()..][..number.size()];
    with_number!(number, T => bytes.copy_from_slice(&(value as T).to_ne_bytes()))
}

/// Any integer, or a float in `domain`.
pub fn input(number: Type, domain: &Option<RangeInclusive<f64>>, rng: &mut Rng) -> f64 {
    if number != Type::F32 {
        let any = read(number, &rng.random::<[u8; 4]>(), 0);
        let (min, max) = with_number!(number, T => (T::MIN.into(), T::MAX.into()));
        return [any, any, any, (any / 256.0).trunc(), min, max][rng.random_range(0..6)];
    }
    exact::to_f32(match (domain, rng.random_range(0..5)) {
        (Some(domain), _) => rng.random_range(domain.clone()),
        (None, 0) => f32::any(rng).into(),
        (None, 1) => f32::from_bits(rng.random()).into(),
        // Ties, and the corners of piecewise functions.
        (None, 2) => f64::from(rng.random_range(-320..320)) / 32.0,
        (None, 3) => rng.random_range(-110.0..110.0),
        (None, _) => rng.random_range(-6.0..6.0),
    })
}

/// The default, or else any value of a bounded parameter, and one near the default of another.
pub fn parameter(Parameter { number, default, range, .. }: &Parameter, rng: &mut Rng) -> f64 {
    let value = match (rng.random(), range.end() - range.start() < f32::MAX.into()) {
        (true, _) => *default,
        (false, true) => rng.random_range(range.clone()),
        (false, false) => {
            (default * rng.random_range(0.5..2.0)).clamp(*range.start(), *range.end())
        }
    };
    if *number == Type::F32 { exact::to_f32(value) } else { value.round() }
}
