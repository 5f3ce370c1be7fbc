# 256-bit floats. Integer work goes through the two halves.
arch: x86_64
features: [avx]
detect: std::arch::is_x86_feature_detected
rank: 30
registers: 16
lanes: 8
prelude: |
  use core::arch::x86_64::*;

  /// Eight lanes from `8 - count` on are the mask of the first `count`.
  static FIRST: [i32; 16] = [-1, -1, -1, -1, -1, -1, -1, -1, 0, 0, 0, 0, 0, 0, 0, 0];

  /// Joins two halves in the load unit, which spares the shuffle ports.
  #[inline(always)]
  unsafe fn load_halves(low: *const f32, high: *const f32) -> __m256 {
      _mm256_insertf128_ps::<1>(_mm256_castps128_ps256(_mm_loadu_ps(low)), _mm_loadu_ps(high))
  }

  /// Applies a 128-bit integer instruction to each half of its vectors.
  macro_rules! by_halves {
      ($op:path, $($vector:ident),+ $(; $scalar:expr)?) => {
          _mm256_set_m128i(
              $op($(_mm256_extractf128_si256::<1>($vector)),+ $(, $scalar)?),
              $op($(_mm256_castsi256_si128($vector)),+ $(, $scalar)?),
          )
      };
  }

  #[inline(always)]
  unsafe fn half_of(a: __m256i, half: u32) -> __m128i {
      if half == 0 { _mm256_castsi256_si128(a) } else { _mm256_extractf128_si256::<1>(a) }
  }

  /// The floor plus the ceiling of half of each product, in the low bits of its `f64`.
  #[inline(always)]
  unsafe fn odd_products(words: __m128i, factor: f64) -> __m256 {
      let half = _mm256_mul_pd(_mm256_cvtepi32_pd(words), _mm256_set1_pd(0.5 * factor));
      let odd = _mm256_add_pd(_mm256_floor_pd(half), _mm256_ceil_pd(half));
      _mm256_castpd_ps(_mm256_add_pd(odd, _mm256_set1_pd((3_u64 << 51) as f64)))
  }

  macro_rules! widen {
      ($op:path, $narrow:expr) => {
          _mm256_set_m128i($op(_mm_srli_si128::<8>($narrow)), $op($narrow))
      };
  }

  macro_rules! narrow {
      ($op:path, $a:ident, $b:ident) => {
          _mm256_set_m128i($op(half_of($b, 0), half_of($b, 1)), $op(half_of($a, 0), half_of($a, 1)))
      };
  }

  /// Looks up bytes in 16 rows of 16. A shuffle gives 0 where its index has the top bit set, which
  /// picks between two rows, and blends by the other three bits pick the rest.
  macro_rules! look_up {
      ($a:ident, $row:ident, $shuffle:path, $blend:path, $add:path, $or:path, $splat:path) => {{
          let (flipped, bit_6) = ($add($a, $splat(-128)), $add($a, $a));
          let bit_5 = $add(bit_6, bit_6);
          let bit_4 = $add(bit_5, bit_5);
          macro_rules! two { ($i:expr) => { $or($shuffle($row!($i), $a), $shuffle($row!($i + 8), flipped)) } }
          macro_rules! four { ($i:expr) => { $blend(two!($i), two!($i + 1), bit_4) } }
          $blend($blend(four!(0), four!(2), bit_5), $blend(four!(4), four!(6), bit_5), bit_6)
      }};
  }

  #[inline(always)]
  unsafe fn look_up_half(a: __m128i, table: *const u32) -> __m128i {
      macro_rules! row { ($i:expr) => { _mm_loadu_si128(table.add(4 * $i).cast()) } }
      look_up!(a, row, _mm_shuffle_epi8, _mm_blendv_epi8, _mm_add_epi8, _mm_or_si128, _mm_set1_epi8)
  }

  /// Applies a float instruction to the bits of two integer vectors.
  macro_rules! as_floats {
      ($op:path, $a:ident, $b:ident) => {
          _mm256_castps_si256($op(_mm256_castsi256_ps($a), _mm256_castsi256_ps($b)))
      };
  }

  /// Folds the lanes of a float vector with a 128-bit instruction.
  macro_rules! fold {
      ($op:path, $a:ident) => {{
          let four = $op(_mm256_castps256_ps128($a), _mm256_extractf128_ps::<1>($a));
          let two = $op(four, _mm_movehl_ps(four, four));
          _mm_cvtss_f32($op(two, _mm_movehdup_ps(two)))
      }};
  }

  #[inline]
  #[target_feature(enable = "avx")]
  unsafe fn pin(mut a: __m256) -> __m256 {
      core::arch::asm!("/* {} */", inout(ymm_reg) a, options(nomem, nostack, preserves_flags));
      a
  }
types: {f32: __m256, u32: __m256i, f64: __m256d, mask: __m256}
ops:
  f32:
    load: _mm256_loadu_ps(from)
    store: _mm256_storeu_ps(to, a)
    splat: _mm256_set1_ps(x)
    add: _mm256_add_ps(a, b)
    mul: _mm256_mul_ps(a, b)
    greater: _mm256_cmp_ps::<_CMP_GT_OQ>(a, b)
    # The compiler splits `blendv` into halves when it has no AVX2.
    select: _mm256_or_ps(_mm256_and_ps(mask, a), _mm256_andnot_ps(mask, b))
    max: _mm256_max_ps(a, b)
    min: _mm256_min_ps(a, b)
    sub: _mm256_sub_ps(a, b)
    div: _mm256_div_ps(a, b)
    sqrt: _mm256_sqrt_ps(a)
    at_least: _mm256_cmp_ps::<_CMP_GE_OQ>(a, b)
    equal: _mm256_cmp_ps::<_CMP_EQ_OQ>(a, b)
    # The instruction gives the least `i32` for all that does not fit.
    to_i32: |
      _mm256_castps_si256(_mm256_xor_ps(
        _mm256_castsi256_ps(_mm256_cvtps_epi32(_mm256_and_ps(a, _mm256_cmp_ps::<_CMP_ORD_Q>(a, a)))),
        _mm256_cmp_ps::<_CMP_GE_OQ>(a, _mm256_set1_ps(2147483648.0)),
      ))
    sum_lanes: fold!(_mm_add_ps, a)
    max_lanes: fold!(_mm_max_ps, a)
    any_nan: _mm256_movemask_ps(_mm256_cmp_ps::<_CMP_UNORD_Q>(a, a)) != 0
    store_sums: |
      {
        let ab = _mm256_add_ps(_mm256_unpacklo_ps(a, b), _mm256_unpackhi_ps(a, b));
        let cd = _mm256_add_ps(_mm256_unpacklo_ps(c, d), _mm256_unpackhi_ps(c, d));
        let sums = _mm256_add_ps(_mm256_shuffle_ps::<0x44>(ab, cd), _mm256_shuffle_ps::<0xEE>(ab, cd));
        _mm_storeu_ps(to, _mm_add_ps(_mm256_castps256_ps128(sums), _mm256_extractf128_ps::<1>(sums)))
      }
    load_first: _mm256_maskload_ps(from, _mm256_loadu_si256(FIRST.as_ptr().add(8 - count).cast()))
    # A masked store is microcoded on AMD.
    store_first: |
      if count == 8 {
        _mm256_storeu_ps(to, a)
      } else {
        let (mut rest, mut to) = (_mm256_castps256_ps128(a), to);
        if count & 4 != 0 {
          _mm_storeu_ps(to, rest);
          (rest, to) = (_mm256_extractf128_ps::<1>(a), to.add(4));
        }
        if count & 2 != 0 {
          _mm_storeu_si64(to.cast(), _mm_castps_si128(rest));
          (rest, to) = (_mm_movehl_ps(rest, rest), to.add(2));
        }
        if count & 1 != 0 { _mm_store_ss(to, rest) }
      }
    load_even: _mm256_shuffle_ps::<0b11_01_10_00>(load_halves(from, from.add(8)), load_halves(from.add(3), from.add(11)))
    load_pairs: |
      {
        let (a, b) = (load_halves(from, from.add(8)), load_halves(from.add(4), from.add(12)));
        if second == 0 { _mm256_shuffle_ps::<0b10_00_10_00>(a, b) } else { _mm256_shuffle_ps::<0b11_01_11_01>(a, b) }
      }
    stream: _mm256_stream_ps(to, a)
    fence: _mm_sfence()
    prefetch: _mm_prefetch::<_MM_HINT_T0>(at.cast())
    pin: pin(a)
    pin_offset: '{ let mut at = offset; core::arch::asm!("/* {} */", inout(reg) at, options(nomem, nostack, preserves_flags)); at }'
    permute: |
      {
        let low = _mm256_permutevar_ps(_mm256_permute2f128_ps::<0x00>(a, a), order);
        let high = _mm256_permutevar_ps(_mm256_permute2f128_ps::<0x11>(a, a), order);
        let is_high = _mm256_cmp_ps::<_CMP_GT_OQ>(_mm256_cvtepi32_ps(order), _mm256_set1_ps(3.0));
        _mm256_or_ps(_mm256_and_ps(is_high, high), _mm256_andnot_ps(is_high, low))
      }
    zip_low: _mm256_permute2f128_ps::<0x20>(_mm256_unpacklo_ps(a, b), _mm256_unpackhi_ps(a, b))
    zip_high: _mm256_permute2f128_ps::<0x31>(_mm256_unpacklo_ps(a, b), _mm256_unpackhi_ps(a, b))
    transpose: |
      for half in [0, 4] {
        let (top, bottom) = (from.add(half), from.add(4 * from_stride + half));
        let r0 = load_halves(top, bottom);
        let r1 = load_halves(top.add(from_stride), bottom.add(from_stride));
        let r2 = load_halves(top.add(2 * from_stride), bottom.add(2 * from_stride));
        let r3 = load_halves(top.add(3 * from_stride), bottom.add(3 * from_stride));
        let (t0, t1) = (_mm256_unpacklo_ps(r0, r1), _mm256_unpackhi_ps(r0, r1));
        let (t2, t3) = (_mm256_unpacklo_ps(r2, r3), _mm256_unpackhi_ps(r2, r3));
        _mm256_storeu_ps(to.add(half * to_stride), _mm256_shuffle_ps::<0x44>(t0, t2));
        _mm256_storeu_ps(to.add((half + 1) * to_stride), _mm256_shuffle_ps::<0xEE>(t0, t2));
        _mm256_storeu_ps(to.add((half + 2) * to_stride), _mm256_shuffle_ps::<0x44>(t1, t3));
        _mm256_storeu_ps(to.add((half + 3) * to_stride), _mm256_shuffle_ps::<0xEE>(t1, t3));
      }
  u32:
    load: _mm256_loadu_si256(from.cast())
    store: _mm256_storeu_si256(to.cast(), a)
    splat: _mm256_set1_epi32(x as i32)
    add: by_halves!(_mm_add_epi32, a, b)
    sub: by_halves!(_mm_sub_epi32, a, b)
    max: by_halves!(_mm_max_epi32, a, b)
    min: by_halves!(_mm_min_epi32, a, b)
    max_lanes: |
      {
        let four = _mm_max_epi32(_mm256_castsi256_si128(a), _mm256_extractf128_si256::<1>(a));
        let two = _mm_max_epi32(four, _mm_shuffle_epi32::<0b11_10>(four));
        _mm_cvtsi128_si32(_mm_max_epi32(two, _mm_shuffle_epi32::<1>(two))) as u32
      }
    and: as_floats!(_mm256_and_ps, a, b)
    or: as_floats!(_mm256_or_ps, a, b)
    xor: as_floats!(_mm256_xor_ps, a, b)
    shift_left: by_halves!(_mm_sll_epi32, a; _mm_cvtsi32_si128(bits as i32))
    shift_right: by_halves!(_mm_srl_epi32, a; _mm_cvtsi32_si128(bits as i32))
    shift_right_signed: by_halves!(_mm_sra_epi32, a; _mm_cvtsi32_si128(bits as i32))
    to_f32: _mm256_cvtepi32_ps(a)
    load_blocks: _mm256_castps_si256(load_halves(from.cast(), from.byte_add(stride).cast()))
    store_block: _mm_storeu_si128(to.cast(), half_of(a, lane as u32 / 4))
    zip_blocks: |
      match (size, half) {
        (0, 0) => by_halves!(_mm_unpacklo_epi8, a, b),
        (0, _) => by_halves!(_mm_unpackhi_epi8, a, b),
        (1, 0) => by_halves!(_mm_unpacklo_epi16, a, b),
        (1, _) => by_halves!(_mm_unpackhi_epi16, a, b),
        (2, 0) => by_halves!(_mm_unpacklo_epi32, a, b),
        (2, _) => by_halves!(_mm_unpackhi_epi32, a, b),
        (3, 0) => by_halves!(_mm_unpacklo_epi64, a, b),
        _ => by_halves!(_mm_unpackhi_epi64, a, b),
      }
    widen_u8: widen!(_mm_cvtepu8_epi16, half_of(a, half))
    widen_i8: widen!(_mm_cvtepi8_epi16, half_of(a, half))
    widen_u16: widen!(_mm_cvtepu16_epi32, half_of(a, half))
    widen_i16: widen!(_mm_cvtepi16_epi32, half_of(a, half))
    narrow_i32_i16: narrow!(_mm_packs_epi32, a, b)
    narrow_i16_u8: narrow!(_mm_packus_epi16, a, b)
    narrow_i16_i8: narrow!(_mm_packs_epi16, a, b)
    add_i16: by_halves!(_mm_add_epi16, a, b)
    sub_i16: by_halves!(_mm_sub_epi16, a, b)
    saturating_add_i16: by_halves!(_mm_adds_epi16, a, b)
    mul: by_halves!(_mm_mullo_epi32, a, b)
    greater_i32: by_halves!(_mm_cmpgt_epi32, a, b)
    equal_i32: by_halves!(_mm_cmpeq_epi32, a, b)
    add_i8: by_halves!(_mm_add_epi8, a, b)
    sub_i8: by_halves!(_mm_sub_epi8, a, b)
    saturating_add_u8: by_halves!(_mm_adds_epu8, a, b)
    saturating_sub_u8: by_halves!(_mm_subs_epu8, a, b)
    saturating_add_i8: by_halves!(_mm_adds_epi8, a, b)
    saturating_sub_i8: by_halves!(_mm_subs_epi8, a, b)
    saturating_add_u16: by_halves!(_mm_adds_epu16, a, b)
    saturating_sub_u16: by_halves!(_mm_subs_epu16, a, b)
    saturating_sub_i16: by_halves!(_mm_subs_epi16, a, b)
    min_u8: by_halves!(_mm_min_epu8, a, b)
    max_u8: by_halves!(_mm_max_epu8, a, b)
    min_u16: by_halves!(_mm_min_epu16, a, b)
    max_u16: by_halves!(_mm_max_epu16, a, b)
    min_i16: by_halves!(_mm_min_epi16, a, b)
    max_i16: by_halves!(_mm_max_epi16, a, b)
    greater_i8: by_halves!(_mm_cmpgt_epi8, a, b)
    equal_i8: by_halves!(_mm_cmpeq_epi8, a, b)
    greater_i16: by_halves!(_mm_cmpgt_epi16, a, b)
    equal_i16: by_halves!(_mm_cmpeq_epi16, a, b)
    mul_i16: by_halves!(_mm_mullo_epi16, a, b)
    mul_high_i16: by_halves!(_mm_mulhi_epi16, a, b)
    mul_high_u16: by_halves!(_mm_mulhi_epu16, a, b)
    mul_q15: by_halves!(_mm_mulhrs_epi16, a, b)
    shift_left_i16: by_halves!(_mm_sll_epi16, a; _mm_cvtsi32_si128(bits as i32))
    shift_right_u16: by_halves!(_mm_srl_epi16, a; _mm_cvtsi32_si128(bits as i32))
    shift_right_i16: by_halves!(_mm_sra_epi16, a; _mm_cvtsi32_si128(bits as i32))
    look_up: by_halves!(look_up_half, a; table)
    running_sums_u8: |
      {
        let mut halves = [_mm_cvtepu8_epi16(half_of(a, 0)), _mm_unpackhi_epi8(half_of(a, 0), _mm_setzero_si128())];
        for sums in &mut halves {
          *sums = _mm_add_epi16(*sums, _mm_slli_si128::<2>(*sums));
          *sums = _mm_add_epi16(*sums, _mm_slli_si128::<4>(*sums));
          *sums = _mm_add_epi16(*sums, _mm_slli_si128::<8>(*sums));
        }
        _mm256_set_m128i(_mm_add_epi16(halves[1], _mm_shuffle_epi8(halves[0], _mm_set1_epi16(0x0F0E))), halves[0])
      }
    scale_to_odd: |
      {
        let (low, high) = (odd_products(half_of(a, 0), factor), odd_products(half_of(a, 1), factor));
        let (even, odd) = (_mm256_permute2f128_ps::<0x20>(low, high), _mm256_permute2f128_ps::<0x31>(low, high));
        _mm256_castps_si256(_mm256_shuffle_ps::<0b10_00_10_00>(even, odd))
      }
    load_i8_pairs: |
      _mm256_set_m128i(
        _mm_cvtepi8_epi16(_mm_loadu_si64(from.add(4).cast())),
        _mm_cvtepi8_epi16(_mm_loadu_si64(from.cast())),
      )
    dot_i16: |
      {
        let [a, b, c]: [[__m128i; 2]; 3] = core::mem::transmute([a, b, c]);
        _mm256_set_m128i(
          _mm_add_epi32(c[1], _mm_madd_epi16(a[1], b[1])),
          _mm_add_epi32(c[0], _mm_madd_epi16(a[0], b[0])),
        )
      }
  f64:
    load: _mm256_loadu_pd(from)
    store: _mm256_storeu_pd(to, a)
    splat: _mm256_set1_pd(x)
    add: _mm256_add_pd(a, b)
    mul: _mm256_mul_pd(a, b)
    max: _mm256_max_pd(a, b)
    min: _mm256_min_pd(a, b)
    pin: _mm256_castps_pd(pin(_mm256_castpd_ps(a)))
    prefetch: _mm_prefetch::<_MM_HINT_T0>(at.cast())
    mul_add: _mm256_add_pd(_mm256_mul_pd(a, b), c)
    load_first: _mm256_maskload_pd(from, _mm256_loadu_si256(FIRST.as_ptr().add(8 - 2 * count).cast()))
    store_sums: |
      {
        let (ab, cd) = (_mm256_hadd_pd(a, b), _mm256_hadd_pd(c, d));
        _mm256_storeu_pd(to, _mm256_add_pd(_mm256_blend_pd::<0b1100>(ab, cd), _mm256_permute2f128_pd::<0x21>(ab, cd)))
      }
