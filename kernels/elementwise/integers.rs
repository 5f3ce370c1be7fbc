//! The integer functions that a few vector operations make up.

use super::{bundle::Words, rows::fill_word};

const SIGNS_8: u32 = 0x8080_8080;
const SIGNS_16: u32 = 0x8000_8000;
const SIGN_32: u32 = 0x8000_0000;

macro_rules! integers {
    ($($name:ident($a:ident $(, $other:ident: $type:ty)*) = $value:expr;)*) => {
        /// More operations of a bundle of integers. Each needs a CPU that runs the ISA.
        #[allow(dead_code, reason = "only users' expressions need some")]
        pub trait Integers: Words {
            $(#[cfg_attr(not(unoptimized), inline(always))]
            unsafe fn $name(self $(, $other: $type)*) -> Self {
                let $a = self;
                $value
            })*
        }
    };
}

impl<W: Words> Integers for W {}

integers! {
    // Flipping the sign bits turns the signed order into the unsigned one, and back.
    flip(a, bits: u32) = a.xor(Self::splat(bits));
    not(a) = a.flip(!0);
    select_bits(mask, a: Self, b: Self) = mask.and(a).or(mask.not().and(b));

    negate_i8(a) = Self::splat(0).sub_i8(a);
    negate_i16(a) = Self::splat(0).sub_i16(a);
    negate_i32(a) = Self::splat(0).sub(a);

    shift_left_i8(a, bits: u32) = a.shift_left_i16(bits).and(Self::splat(fill_word(0xFF << bits, 1)));
    shift_right_u8(a, bits: u32) = a.shift_right_u16(bits).and(Self::splat(fill_word(0xFF >> bits, 1)));
    shift_right_i8(a, bits: u32) = a.flip(SIGNS_8).shift_right_u8(bits).sub_i8(Self::splat(SIGNS_8 >> bits));

    greater_u8(a, b: Self) = b.at_least_u8(a).not();
    greater_u16(a, b: Self) = a.flip(SIGNS_16).greater_i16(b.flip(SIGNS_16));
    greater_u32(a, b: Self) = a.flip(SIGN_32).greater_i32(b.flip(SIGN_32));
    at_least_u8(a, b: Self) = a.max_u8(b).equal_i8(a);
    at_least_i8(a, b: Self) = b.greater_i8(a).not();
    at_least_u16(a, b: Self) = a.max_u16(b).equal_i16(a);
    at_least_i16(a, b: Self) = b.greater_i16(a).not();
    at_least_u32(a, b: Self) = b.greater_u32(a).not();
    at_least_i32(a, b: Self) = b.greater_i32(a).not();

    min_i8(a, b: Self) = a.flip(SIGNS_8).min_u8(b.flip(SIGNS_8)).flip(SIGNS_8);
    max_i8(a, b: Self) = a.flip(SIGNS_8).max_u8(b.flip(SIGNS_8)).flip(SIGNS_8);
    min_u32(a, b: Self) = a.flip(SIGN_32).min(b.flip(SIGN_32)).flip(SIGN_32);
    max_u32(a, b: Self) = a.flip(SIGN_32).max(b.flip(SIGN_32)).flip(SIGN_32);

    absdiff_u8(a, b: Self) = a.max_u8(b).sub_i8(a.min_u8(b));
    absdiff_i8(a, b: Self) = a.max_i8(b).saturating_sub_i8(a.min_i8(b));
    absdiff_u16(a, b: Self) = a.saturating_sub_u16(b).or(b.saturating_sub_u16(a));
    absdiff_i16(a, b: Self) = a.max_i16(b).saturating_sub_i16(a.min_i16(b));

    // Conversions that saturate.
    unsigned_i8(a) = a.flip(SIGNS_8).saturating_sub_u8(Self::splat(SIGNS_8));
    unsigned_i16(a) = a.max_i16(Self::splat(0));
    unsigned_i32(a) = a.max(Self::splat(0));
    signed_u8(a) = a.min_u8(Self::splat(!SIGNS_8));
    signed_u16(a) = a.min_u16(Self::splat(!SIGNS_16));
    signed_u32(a) = a.min_u32(Self::splat(!SIGN_32));
    narrow_i32_u16(a, b: Self) = {
        let middle = Self::splat(0x8000);
        a.unsigned_i32().sub(middle).narrow_i32_i16(b.unsigned_i32().sub(middle)).flip(SIGNS_16)
    };

    // Conversions that wrap.
    low_bytes(a, b: Self) = a.and(Self::splat(0x00FF_00FF)).narrow_i16_u8(b.and(Self::splat(0x00FF_00FF)));
    low_halves(a, b: Self) =
        a.shift_left(16).shift_right_signed(16).narrow_i32_i16(b.shift_left(16).shift_right_signed(16));
}
