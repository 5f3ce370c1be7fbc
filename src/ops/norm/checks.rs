//! The checks that the normalizations share.

use crate::runtime::{Result, error::refuse};

pub fn check_not_negative(argument: &'static str, value: f32) -> Result<()> {
    if !(0.0..f32::INFINITY).contains(&value) {
        refuse!(Invalid, argument, "expected a finite number from 0 up, found {value}");
    }
    Ok(())
}
