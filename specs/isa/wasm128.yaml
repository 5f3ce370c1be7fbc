# WebAssembly SIMD128, which a module has or lacks as a whole: build with `-C target-feature=+simd128`.
# It has no fused multiply-add, and the engine maps its values onto as few as 16 registers.
arch: wasm32
features: [simd128]
rank: 20
registers: 16
lanes: 4
prelude: |
  use core::arch::wasm32::*;

  /// Folds the lanes of a vector into its first.
  macro_rules! fold {
      ($op:path, $a:ident) => {{
          let two = $op($a, i32x4_shuffle::<2, 3, 2, 3>($a, $a));
          $op(two, i32x4_shuffle::<1, 1, 1, 1>(two, two))
      }};
  }

  #[inline(always)]
  unsafe fn upper_halves(a: v128, b: v128) -> v128 {
      i16x8_shuffle::<1, 3, 5, 7, 9, 11, 13, 15>(a, b)
  }
types: {f32: v128, u32: v128, f64: v128, mask: v128}
ops:
  f32:
    load: v128_load(from.cast())
    store: v128_store(to.cast(), a)
    splat: f32x4_splat(x)
    add: f32x4_add(a, b)
    mul: f32x4_mul(a, b)
    greater: f32x4_gt(a, b)
    select: v128_bitselect(a, b, mask)
    # These keep their first operand on NaN and on a tie.
    max: f32x4_pmax(b, a)
    min: f32x4_pmin(b, a)
    sub: f32x4_sub(a, b)
    div: f32x4_div(a, b)
    sqrt: f32x4_sqrt(a)
    abs: f32x4_abs(a)
    at_least: f32x4_ge(a, b)
    equal: f32x4_eq(a, b)
    to_i32: i32x4_trunc_sat_f32x4(f32x4_nearest(a))
    sum_lanes: f32x4_extract_lane::<0>(fold!(f32x4_add, a))
    max_lanes: f32x4_extract_lane::<0>(fold!(f32x4_pmax, a))
    any_nan: v128_any_true(f32x4_ne(a, a))
    store_sums: |
      {
        let ab = f32x4_add(i32x4_shuffle::<0, 4, 1, 5>(a, b), i32x4_shuffle::<2, 6, 3, 7>(a, b));
        let cd = f32x4_add(i32x4_shuffle::<0, 4, 1, 5>(c, d), i32x4_shuffle::<2, 6, 3, 7>(c, d));
        v128_store(to.cast(), f32x4_add(i64x2_shuffle::<0, 2>(ab, cd), i64x2_shuffle::<1, 3>(ab, cd)))
      }
    load_first: |
      match count {
        1 => v128_load32_zero(from.cast()),
        2 => v128_load64_zero(from.cast()),
        3 => v128_load32_lane::<2>(v128_load64_zero(from.cast()), from.add(2).cast()),
        _ => v128_load(from.cast()),
      }
    store_first: |
      match count {
        1 => v128_store32_lane::<0>(a, to.cast()),
        2 => v128_store64_lane::<0>(a, to.cast()),
        3 => {
          v128_store64_lane::<0>(a, to.cast());
          v128_store32_lane::<2>(a, to.add(2).cast())
        }
        _ => v128_store(to.cast(), a),
      }
    load_even: i32x4_shuffle::<0, 2, 5, 7>(v128_load(from.cast()), v128_load(from.add(3).cast()))
    splat_lane: |
      match lane {
        0 => i32x4_shuffle::<0, 0, 0, 0>(a, a),
        1 => i32x4_shuffle::<1, 1, 1, 1>(a, a),
        2 => i32x4_shuffle::<2, 2, 2, 2>(a, a),
        _ => i32x4_shuffle::<3, 3, 3, 3>(a, a),
      }
    permute: u8x16_swizzle(a, u32x4_add(u32x4_mul(order, u32x4_splat(0x0404_0404)), u32x4_splat(0x0302_0100)))
    zip_low: i32x4_shuffle::<0, 4, 1, 5>(a, b)
    zip_high: i32x4_shuffle::<2, 6, 3, 7>(a, b)
    load_bf16: u32x4_shl(u32x4_load_extend_u16x4(from), 16)
  u32:
    load: v128_load(from.cast())
    store: v128_store(to.cast(), a)
    splat: u32x4_splat(x)
    add: u32x4_add(a, b)
    sub: u32x4_sub(a, b)
    max: i32x4_max(a, b)
    min: i32x4_min(a, b)
    max_lanes: u32x4_extract_lane::<0>(fold!(i32x4_max, a))
    and: v128_and(a, b)
    or: v128_or(a, b)
    xor: v128_xor(a, b)
    shift_left: u32x4_shl(a, bits)
    shift_right: u32x4_shr(a, bits)
    shift_right_signed: i32x4_shr(a, bits)
    to_f32: f32x4_convert_i32x4(a)
    load_blocks: v128_load(from.cast())
    store_block: v128_store(to.cast(), a)
    zip_blocks: |
      match (size, half) {
        (0, 0) => i8x16_shuffle::<0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23>(a, b),
        (0, _) => i8x16_shuffle::<8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31>(a, b),
        (1, 0) => i16x8_shuffle::<0, 8, 1, 9, 2, 10, 3, 11>(a, b),
        (1, _) => i16x8_shuffle::<4, 12, 5, 13, 6, 14, 7, 15>(a, b),
        (2, 0) => i32x4_shuffle::<0, 4, 1, 5>(a, b),
        (2, _) => i32x4_shuffle::<2, 6, 3, 7>(a, b),
        (3, 0) => i64x2_shuffle::<0, 2>(a, b),
        _ => i64x2_shuffle::<1, 3>(a, b),
      }
    widen_u8: if half == 0 { u16x8_extend_low_u8x16(a) } else { u16x8_extend_high_u8x16(a) }
    widen_i8: if half == 0 { i16x8_extend_low_i8x16(a) } else { i16x8_extend_high_i8x16(a) }
    widen_u16: if half == 0 { u32x4_extend_low_u16x8(a) } else { u32x4_extend_high_u16x8(a) }
    widen_i16: if half == 0 { i32x4_extend_low_i16x8(a) } else { i32x4_extend_high_i16x8(a) }
    narrow_i32_i16: i16x8_narrow_i32x4(a, b)
    narrow_i16_u8: u8x16_narrow_i16x8(a, b)
    narrow_i16_i8: i8x16_narrow_i16x8(a, b)
    add_i16: i16x8_add(a, b)
    sub_i16: i16x8_sub(a, b)
    saturating_add_i16: i16x8_add_sat(a, b)
    mul: u32x4_mul(a, b)
    greater_i32: i32x4_gt(a, b)
    equal_i32: i32x4_eq(a, b)
    add_i8: i8x16_add(a, b)
    sub_i8: i8x16_sub(a, b)
    saturating_add_u8: u8x16_add_sat(a, b)
    saturating_sub_u8: u8x16_sub_sat(a, b)
    saturating_add_i8: i8x16_add_sat(a, b)
    saturating_sub_i8: i8x16_sub_sat(a, b)
    saturating_add_u16: u16x8_add_sat(a, b)
    saturating_sub_u16: u16x8_sub_sat(a, b)
    saturating_sub_i16: i16x8_sub_sat(a, b)
    min_u8: u8x16_min(a, b)
    max_u8: u8x16_max(a, b)
    min_u16: u16x8_min(a, b)
    max_u16: u16x8_max(a, b)
    min_i16: i16x8_min(a, b)
    max_i16: i16x8_max(a, b)
    greater_i8: i8x16_gt(a, b)
    equal_i8: i8x16_eq(a, b)
    greater_i16: i16x8_gt(a, b)
    equal_i16: i16x8_eq(a, b)
    mul_i16: i16x8_mul(a, b)
    mul_high_i16: upper_halves(i32x4_extmul_low_i16x8(a, b), i32x4_extmul_high_i16x8(a, b))
    mul_high_u16: upper_halves(u32x4_extmul_low_u16x8(a, b), u32x4_extmul_high_u16x8(a, b))
    # The instruction saturates the square of the least `i16`.
    mul_q15: v128_xor(i16x8_q15mulr_sat(a, b), i16x8_eq(i16x8_max(a, b), i16x8_splat(i16::MIN)))
    shift_left_i16: i16x8_shl(a, bits)
    shift_right_u16: u16x8_shr(a, bits)
    shift_right_i16: i16x8_shr(a, bits)
    # An index past a row of the table gives 0.
    look_up: |
      {
        let mut found = u8x16_splat(0);
        for row in 0..16 {
          let index = v128_xor(a, u8x16_splat(16 * row as u8));
          found = v128_or(found, u8x16_swizzle(v128_load(table.add(4 * row).cast()), index));
        }
        found
      }
    running_sums_u8: |
      {
        let a = u16x8_extend_low_u8x16(a);
        let a = i16x8_add(a, i64x2_shl(a, 16));
        let a = i16x8_add(a, i64x2_shl(a, 32));
        i16x8_add(a, i16x8_shuffle::<8, 8, 8, 8, 3, 3, 3, 3>(a, i16x8_splat(0)))
      }
    # It is the floor plus the ceiling of half the product. The last term moves that to the low bits.
    scale_to_odd: |
      {
        let mut halves = [a, i64x2_shuffle::<1, 1>(a, a)];
        for words in &mut halves {
          let half = f64x2_mul(f64x2_convert_low_i32x4(*words), f64x2_splat(0.5 * factor));
          *words = f64x2_add(f64x2_add(f64x2_floor(half), f64x2_ceil(half)), f64x2_splat((3_u64 << 51) as f64));
        }
        i32x4_shuffle::<0, 2, 4, 6>(halves[0], halves[1])
      }
    load_i8_pairs: i16x8_load_extend_i8x8(from.cast())
    dot_i16: i32x4_add(c, i32x4_dot_i16x8(a, b))
  f64:
    load: v128_load(from.cast())
    store: v128_store(to.cast(), a)
    splat: f64x2_splat(x)
    add: f64x2_add(a, b)
    mul: f64x2_mul(a, b)
    mul_add: f64x2_add(f64x2_mul(a, b), c)
    max: f64x2_pmax(b, a)
    min: f64x2_pmin(b, a)
