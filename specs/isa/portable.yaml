# The `wide` crate, for targets with no file of their own. It picks its instructions at compile time.
opt_in: {cargo_feature: portable, arch: [x86_64, aarch64]}
rank: 10
registers: 16
lanes: 4
prelude: |
  // Globs, so that a child may import the same names.
  use core::mem::*;
  use wide::*;
types: {f32: f32x4, u32: u32x4, mask: f32x4}
ops:
  f32:
    load: f32x4::new(from.cast::<[f32; 4]>().read())
    store: to.cast::<[f32; 4]>().write(a.to_array())
    splat: f32x4::splat(x)
    add: a + b
    mul: a * b
    greater: a.simd_gt(b)
    select: mask.select(a, b)
    mul_add: a.mul_add(b, c)
    sub: a - b
    div: a / b
    sqrt: a.sqrt()
    abs: a.abs()
    neg_mul_add: a.mul_neg_add(b, c)
    at_least: a.simd_ge(b)
    equal: a.simd_eq(b)
    # `round_int` leaves ties unspecified, and without SIMD rounds them away from zero.
    to_i32: transmute(a.round_ties_even().round_int())
    sum_lanes: a.reduce_add()
    any_nan: a.is_nan().any()
  u32:
    load: u32x4::new(from.cast::<[u32; 4]>().read())
    store: to.cast::<[u32; 4]>().write(a.to_array())
    splat: u32x4::splat(x)
    add: a + b
    sub: a - b
    max: transmute(i32x4::max(transmute(a), transmute(b)))
    min: transmute(i32x4::min(transmute(a), transmute(b)))
    and: a & b
    or: a | b
    xor: a ^ b
    shift_left: a << bits
    shift_right: a >> bits
    shift_right_signed: transmute(transmute::<_, i32x4>(a) >> bits)
    to_f32: f32x4::from_i32x4(transmute(a))
    add_i16: transmute(transmute::<_, i16x8>(a) + transmute::<_, i16x8>(b))
    sub_i16: transmute(transmute::<_, i16x8>(a) - transmute::<_, i16x8>(b))
    saturating_add_i16: transmute(i16x8::saturating_add(transmute(a), transmute(b)))
