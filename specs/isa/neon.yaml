# The AArch64 baseline. `max` and `min` keep their defaults: FMAX and FMIN treat NaN and zeros otherwise.
arch: aarch64
features: [neon]
rank: 20
registers: 32
lanes: 4
prelude: |
  // Globs, so that a child may import the same names.
  use core::{arch::aarch64::*, mem::*};

  macro_rules! widen {
      ($op:path, $a:ident, $half:ident) => {
          transmute($op(transmute(if $half == 0 { vget_low_u32($a) } else { vget_high_u32($a) })))
      };
  }

  /// Applies an instruction to the bits of two vectors, whatever type it gives them.
  macro_rules! typed {
      ($op:path, $a:ident, $b:ident) => {
          transmute($op(transmute($a), transmute($b)))
      };
  }
types: {f32: float32x4_t, u32: uint32x4_t, f64: float64x2_t, mask: uint32x4_t}
ops:
  f32:
    load: vld1q_f32(from)
    store: vst1q_f32(to, a)
    splat: vdupq_n_f32(x)
    add: vaddq_f32(a, b)
    mul: vmulq_f32(a, b)
    greater: vcgtq_f32(a, b)
    select: vbslq_f32(mask, a, b)
    mul_add: vfmaq_f32(c, a, b)
    sub: vsubq_f32(a, b)
    div: vdivq_f32(a, b)
    sqrt: vsqrtq_f32(a)
    abs: vabsq_f32(a)
    neg_mul_add: vfmsq_f32(c, a, b)
    at_least: vcgeq_f32(a, b)
    equal: vceqq_f32(a, b)
    to_i32: vreinterpretq_u32_s32(vcvtnq_s32_f32(a))
    round_i16: transmute(vqmovn_high_s32(vqmovn_s32(vcvtaq_s32_f32(a)), vcvtaq_s32_f32(b)))
    sum_lanes: vaddvq_f32(a)
    max_lanes: vmaxvq_f32(a)
    any_nan: vmaxvq_f32(a).is_nan()
    store_sums: vst1q_f32(to, vpaddq_f32(vpaddq_f32(a, b), vpaddq_f32(c, d)))
    load_first: |
      match count {
        1 => vld1q_lane_f32::<0>(from, vdupq_n_f32(0.0)),
        2 => vcombine_f32(vld1_f32(from), vdup_n_f32(0.0)),
        3 => vcombine_f32(vld1_f32(from), vld1_lane_f32::<0>(from.add(2), vdup_n_f32(0.0))),
        _ => vld1q_f32(from),
      }
    load_even: vuzp1q_f32(vld1q_f32(from), vrev64q_f32(vld1q_f32(from.add(3))))
    pin_offset: '{ let mut at = offset; core::arch::asm!("/* {} */", inout(reg) at, options(nomem, nostack, preserves_flags)); at }'
    prefetch: core::arch::asm!("prfm pldl1keep, [{}]", in(reg) at, options(nostack, readonly, preserves_flags))
    splat_lane: |
      match lane {
        0 => vdupq_laneq_f32::<0>(a),
        1 => vdupq_laneq_f32::<1>(a),
        2 => vdupq_laneq_f32::<2>(a),
        _ => vdupq_laneq_f32::<3>(a),
      }
    permute: |
      {
        let bytes = vmlaq_n_u32(vdupq_n_u32(0x0302_0100), order, 0x0404_0404);
        vreinterpretq_f32_u8(vqtbl1q_u8(vreinterpretq_u8_f32(a), vreinterpretq_u8_u32(bytes)))
      }
    zip_low: vzip1q_f32(a, b)
    zip_high: vzip2q_f32(a, b)
    load_f16: |
      {
        let singles: float32x4_t;
        core::arch::asm!("fcvtl {:v}.4s, {:v}.4h", lateout(vreg) singles, in(vreg) vld1_u16(from), options(pure, nomem, nostack));
        singles
      }
    store_f16: |
      {
        let halves: uint16x4_t;
        core::arch::asm!("fcvtn {:v}.4h, {:v}.4s", lateout(vreg) halves, in(vreg) a, options(pure, nomem, nostack));
        vst1_u16(to, halves)
      }
    load_bf16: vreinterpretq_f32_u32(vshll_n_u16::<16>(vld1_u16(from)))
  u32:
    load: vld1q_u32(from)
    store: vst1q_u32(to, a)
    splat: vdupq_n_u32(x)
    add: vaddq_u32(a, b)
    select: vbslq_u32(mask, a, b)
    sub: vsubq_u32(a, b)
    max: vreinterpretq_u32_s32(vmaxq_s32(vreinterpretq_s32_u32(a), vreinterpretq_s32_u32(b)))
    min: vreinterpretq_u32_s32(vminq_s32(vreinterpretq_s32_u32(a), vreinterpretq_s32_u32(b)))
    max_lanes: vmaxvq_s32(vreinterpretq_s32_u32(a)) as u32
    and: vandq_u32(a, b)
    or: vorrq_u32(a, b)
    xor: veorq_u32(a, b)
    shift_left: vshlq_u32(a, vdupq_n_s32(bits as i32))
    shift_right: vshlq_u32(a, vdupq_n_s32(-(bits as i32)))
    shift_right_signed: vreinterpretq_u32_s32(vshlq_s32(vreinterpretq_s32_u32(a), vdupq_n_s32(-(bits as i32))))
    to_f32: vcvtq_f32_s32(vreinterpretq_s32_u32(a))
    load_blocks: vreinterpretq_u32_u8(vld1q_u8(from.cast()))
    store_block: vst1q_u8(to.cast(), vreinterpretq_u8_u32(a))
    zip_blocks: |
      match (size, half) {
        (0, 0) => typed!(vzip1q_u8, a, b),
        (0, _) => typed!(vzip2q_u8, a, b),
        (1, 0) => typed!(vzip1q_u16, a, b),
        (1, _) => typed!(vzip2q_u16, a, b),
        (2, 0) => typed!(vzip1q_u32, a, b),
        (2, _) => typed!(vzip2q_u32, a, b),
        (3, 0) => typed!(vzip1q_u64, a, b),
        _ => typed!(vzip2q_u64, a, b),
      }
    widen_u8: widen!(vmovl_u8, a, half)
    widen_i8: widen!(vmovl_s8, a, half)
    widen_u16: widen!(vmovl_u16, a, half)
    widen_i16: widen!(vmovl_s16, a, half)
    narrow_i32_i16: transmute(vqmovn_high_s32(vqmovn_s32(transmute(a)), transmute(b)))
    narrow_i16_u8: transmute(vqmovun_high_s16(vqmovun_s16(transmute(a)), transmute(b)))
    narrow_i16_i8: transmute(vqmovn_high_s16(vqmovn_s16(transmute(a)), transmute(b)))
    add_i16: typed!(vaddq_s16, a, b)
    sub_i16: typed!(vsubq_s16, a, b)
    saturating_add_i16: typed!(vqaddq_s16, a, b)
    mul: typed!(vmulq_u32, a, b)
    greater_i32: typed!(vcgtq_s32, a, b)
    equal_i32: typed!(vceqq_s32, a, b)
    add_i8: typed!(vaddq_s8, a, b)
    sub_i8: typed!(vsubq_s8, a, b)
    saturating_add_u8: typed!(vqaddq_u8, a, b)
    saturating_sub_u8: typed!(vqsubq_u8, a, b)
    saturating_add_i8: typed!(vqaddq_s8, a, b)
    saturating_sub_i8: typed!(vqsubq_s8, a, b)
    saturating_add_u16: typed!(vqaddq_u16, a, b)
    saturating_sub_u16: typed!(vqsubq_u16, a, b)
    saturating_sub_i16: typed!(vqsubq_s16, a, b)
    min_u8: typed!(vminq_u8, a, b)
    max_u8: typed!(vmaxq_u8, a, b)
    min_u16: typed!(vminq_u16, a, b)
    max_u16: typed!(vmaxq_u16, a, b)
    min_i16: typed!(vminq_s16, a, b)
    max_i16: typed!(vmaxq_s16, a, b)
    greater_i8: typed!(vcgtq_s8, a, b)
    equal_i8: typed!(vceqq_s8, a, b)
    greater_i16: typed!(vcgtq_s16, a, b)
    equal_i16: typed!(vceqq_s16, a, b)
    mul_i16: typed!(vmulq_s16, a, b)
    mul_high_i16: transmute(vuzp2q_s16(transmute(vmull_s16(transmute(vget_low_u32(a)), transmute(vget_low_u32(b)))), transmute(vmull_high_s16(transmute(a), transmute(b)))))
    mul_high_u16: transmute(vuzp2q_u16(transmute(vmull_u16(transmute(vget_low_u32(a)), transmute(vget_low_u32(b)))), transmute(vmull_high_u16(transmute(a), transmute(b)))))
    # The instruction saturates the square of the least `i16`.
    mul_q15: veorq_u32(typed!(vqrdmulhq_s16, a, b), transmute(vceqq_s16(typed!(vmaxq_s16, a, b), vdupq_n_s16(i16::MIN))))
    shift_left_i16: transmute(vshlq_s16(transmute(a), vdupq_n_s16(bits as i16)))
    shift_right_u16: transmute(vshlq_u16(transmute(a), vdupq_n_s16(-(bits as i16))))
    shift_right_i16: transmute(vshlq_s16(transmute(a), vdupq_n_s16(-(bits as i16))))
    # An index past a quarter of the table leaves its lane as it was.
    look_up: |
      {
        let (index, table) = (vreinterpretq_u8_u32(a), table.cast::<u8>());
        let mut found = vqtbl4q_u8(vld1q_u8_x4(table), index);
        for start in [64, 128, 192] {
          found = vqtbx4q_u8(found, vld1q_u8_x4(table.add(start as usize)), veorq_u8(index, vdupq_n_u8(start)));
        }
        vreinterpretq_u32_u8(found)
      }
    running_sums_u8: |
      {
        let (a, zero) = (vmovl_u8(transmute(vget_low_u32(a))), vdupq_n_u16(0));
        let a = vaddq_u16(a, vextq_u16::<7>(zero, a));
        let a = vaddq_u16(a, vextq_u16::<6>(zero, a));
        vreinterpretq_u32_u16(vaddq_u16(a, vextq_u16::<4>(zero, a)))
      }
    # It is the floor plus the ceiling of half the product.
    scale_to_odd: |
      {
        let mut halves = [vmovl_s32(transmute(vget_low_u32(a))), vmovl_high_s32(transmute(a))];
        for wide in &mut halves {
          let half = vmulq_n_f64(vcvtq_f64_s64(*wide), 0.5 * factor);
          *wide = vaddq_s64(vcvtmq_s64_f64(half), vcvtpq_s64_f64(half));
        }
        vuzp1q_u32(transmute(halves[0]), transmute(halves[1]))
      }
    load_i8_pairs: vreinterpretq_u32_s16(vmovl_s8(vld1_s8(from.cast())))
    dot_i16: |
      {
        let (a, b) = (vreinterpretq_s16_u32(a), vreinterpretq_s16_u32(b));
        let (low, high) = (vmull_s16(vget_low_s16(a), vget_low_s16(b)), vmull_high_s16(a, b));
        vaddq_u32(c, vreinterpretq_u32_s32(vpaddq_s32(low, high)))
      }
    dot_i8: |
      {
        let (a, b) = (vreinterpretq_s8_u32(a), vreinterpretq_s8_u32(b));
        let (low, high) = (vmull_s8(vget_low_s8(a), vget_low_s8(b)), vmull_high_s8(a, b));
        let mut sums = vaddq_u32(c, vreinterpretq_u32_s32(vpaddq_s32(vpaddlq_s16(low), vpaddlq_s16(high))));
        // Unpinned, all of a tile's products are started together, and spill.
        core::arch::asm!("/* {:v} */", inout(vreg) sums, options(nomem, nostack, preserves_flags));
        sums
      }
  f64:
    load: vld1q_f64(from)
    store: vst1q_f64(to, a)
    splat: vdupq_n_f64(x)
    add: vaddq_f64(a, b)
    mul: vmulq_f64(a, b)
    mul_add: vfmaq_f64(c, a, b)
    max: vbslq_f64(vcgtq_f64(a, b), a, b)
    min: vbslq_f64(vcltq_f64(a, b), a, b)
    splat_lane: if lane == 0 { vdupq_laneq_f64::<0>(a) } else { vdupq_laneq_f64::<1>(a) }
