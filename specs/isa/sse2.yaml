# The x86-64 baseline.
arch: x86_64
features: [sse2]
rank: 20
registers: 16
lanes: 4
prelude: |
  use core::arch::x86_64::*;

  #[inline]
  #[target_feature(enable = "sse2")]
  unsafe fn pin(mut a: __m128) -> __m128 {
      core::arch::asm!("/* {} */", inout(xmm_reg) a, options(nomem, nostack, preserves_flags));
      a
  }
types: {f32: __m128, u32: __m128i, f64: __m128d, mask: __m128}
ops:
  f32:
    load: _mm_loadu_ps(from)
    store: _mm_storeu_ps(to, a)
    splat: _mm_set1_ps(x)
    add: _mm_add_ps(a, b)
    mul: _mm_mul_ps(a, b)
    greater: _mm_cmpgt_ps(a, b)
    select: _mm_or_ps(_mm_and_ps(mask, a), _mm_andnot_ps(mask, b))
    max: _mm_max_ps(a, b)
    min: _mm_min_ps(a, b)
    sub: _mm_sub_ps(a, b)
    div: _mm_div_ps(a, b)
    sqrt: _mm_sqrt_ps(a)
    at_least: _mm_cmpge_ps(a, b)
    equal: _mm_cmpeq_ps(a, b)
    # The instruction gives the least `i32` for all that does not fit.
    to_i32: |
      _mm_xor_si128(
        _mm_cvtps_epi32(_mm_and_ps(a, _mm_cmpord_ps(a, a))),
        _mm_castps_si128(_mm_cmpge_ps(a, _mm_set1_ps(2147483648.0))),
      )
    sum_lanes: |
      {
        let pairs = _mm_add_ps(a, _mm_movehl_ps(a, a));
        _mm_cvtss_f32(_mm_add_ss(pairs, _mm_shuffle_ps::<1>(pairs, pairs)))
      }
    max_lanes: |
      {
        let pairs = _mm_max_ps(a, _mm_movehl_ps(a, a));
        _mm_cvtss_f32(_mm_max_ss(pairs, _mm_shuffle_ps::<1>(pairs, pairs)))
      }
    any_nan: _mm_movemask_ps(_mm_cmpunord_ps(a, a)) != 0
    store_sums: |
      {
        let ab = _mm_add_ps(_mm_unpacklo_ps(a, b), _mm_unpackhi_ps(a, b));
        let cd = _mm_add_ps(_mm_unpacklo_ps(c, d), _mm_unpackhi_ps(c, d));
        _mm_storeu_ps(to, _mm_add_ps(_mm_movelh_ps(ab, cd), _mm_movehl_ps(cd, ab)))
      }
    load_first: |
      match count {
        1 => _mm_load_ss(from),
        2 => _mm_castsi128_ps(_mm_loadu_si64(from.cast())),
        3 => _mm_movelh_ps(_mm_castsi128_ps(_mm_loadu_si64(from.cast())), _mm_load_ss(from.add(2))),
        _ => _mm_loadu_ps(from),
      }
    load_even: _mm_shuffle_ps::<0b11_01_10_00>(_mm_loadu_ps(from), _mm_loadu_ps(from.add(3)))
    stream: _mm_stream_ps(to, a)
    fence: _mm_sfence()
    prefetch: _mm_prefetch::<_MM_HINT_T0>(at.cast())
    pin: pin(a)
    pin_offset: '{ let mut at = offset; core::arch::asm!("/* {} */", inout(reg) at, options(nomem, nostack, preserves_flags)); at }'
    zip_low: _mm_unpacklo_ps(a, b)
    zip_high: _mm_unpackhi_ps(a, b)
    load_bf16: _mm_castsi128_ps(_mm_unpacklo_epi16(_mm_setzero_si128(), _mm_loadu_si64(from.cast())))
  u32:
    load: _mm_loadu_si128(from.cast())
    store: _mm_storeu_si128(to.cast(), a)
    splat: _mm_set1_epi32(x as i32)
    add: _mm_add_epi32(a, b)
    sub: _mm_sub_epi32(a, b)
    max: _mm_xor_si128(b, _mm_and_si128(_mm_xor_si128(a, b), _mm_cmpgt_epi32(a, b)))
    min: _mm_xor_si128(a, _mm_and_si128(_mm_xor_si128(a, b), _mm_cmpgt_epi32(a, b)))
    and: _mm_and_si128(a, b)
    or: _mm_or_si128(a, b)
    xor: _mm_xor_si128(a, b)
    shift_left: _mm_sll_epi32(a, _mm_cvtsi32_si128(bits as i32))
    shift_right: _mm_srl_epi32(a, _mm_cvtsi32_si128(bits as i32))
    shift_right_signed: _mm_sra_epi32(a, _mm_cvtsi32_si128(bits as i32))
    to_f32: _mm_cvtepi32_ps(a)
    load_blocks: _mm_loadu_si128(from.cast())
    store_block: _mm_storeu_si128(to.cast(), a)
    zip_blocks: |
      match (size, half) {
        (0, 0) => _mm_unpacklo_epi8(a, b),
        (0, _) => _mm_unpackhi_epi8(a, b),
        (1, 0) => _mm_unpacklo_epi16(a, b),
        (1, _) => _mm_unpackhi_epi16(a, b),
        (2, 0) => _mm_unpacklo_epi32(a, b),
        (2, _) => _mm_unpackhi_epi32(a, b),
        (3, 0) => _mm_unpacklo_epi64(a, b),
        _ => _mm_unpackhi_epi64(a, b),
      }
    widen_u8: if half == 0 { _mm_unpacklo_epi8(a, _mm_setzero_si128()) } else { _mm_unpackhi_epi8(a, _mm_setzero_si128()) }
    widen_i8: _mm_srai_epi16::<8>(if half == 0 { _mm_unpacklo_epi8(a, a) } else { _mm_unpackhi_epi8(a, a) })
    widen_u16: if half == 0 { _mm_unpacklo_epi16(a, _mm_setzero_si128()) } else { _mm_unpackhi_epi16(a, _mm_setzero_si128()) }
    widen_i16: _mm_srai_epi32::<16>(if half == 0 { _mm_unpacklo_epi16(a, a) } else { _mm_unpackhi_epi16(a, a) })
    narrow_i32_i16: _mm_packs_epi32(a, b)
    narrow_i16_u8: _mm_packus_epi16(a, b)
    narrow_i16_i8: _mm_packs_epi16(a, b)
    add_i16: _mm_add_epi16(a, b)
    sub_i16: _mm_sub_epi16(a, b)
    saturating_add_i16: _mm_adds_epi16(a, b)
    mul: |
      {
        let (even, odd) = (_mm_mul_epu32(a, b), _mm_mul_epu32(_mm_srli_epi64::<32>(a), _mm_srli_epi64::<32>(b)));
        _mm_unpacklo_epi32(_mm_shuffle_epi32::<0b10_00>(even), _mm_shuffle_epi32::<0b10_00>(odd))
      }
    greater_i32: _mm_cmpgt_epi32(a, b)
    equal_i32: _mm_cmpeq_epi32(a, b)
    add_i8: _mm_add_epi8(a, b)
    sub_i8: _mm_sub_epi8(a, b)
    saturating_add_u8: _mm_adds_epu8(a, b)
    saturating_sub_u8: _mm_subs_epu8(a, b)
    saturating_add_i8: _mm_adds_epi8(a, b)
    saturating_sub_i8: _mm_subs_epi8(a, b)
    saturating_add_u16: _mm_adds_epu16(a, b)
    saturating_sub_u16: _mm_subs_epu16(a, b)
    saturating_sub_i16: _mm_subs_epi16(a, b)
    min_u8: _mm_min_epu8(a, b)
    max_u8: _mm_max_epu8(a, b)
    min_i16: _mm_min_epi16(a, b)
    max_i16: _mm_max_epi16(a, b)
    greater_i8: _mm_cmpgt_epi8(a, b)
    equal_i8: _mm_cmpeq_epi8(a, b)
    greater_i16: _mm_cmpgt_epi16(a, b)
    equal_i16: _mm_cmpeq_epi16(a, b)
    mul_i16: _mm_mullo_epi16(a, b)
    mul_high_i16: _mm_mulhi_epi16(a, b)
    mul_high_u16: _mm_mulhi_epu16(a, b)
    shift_left_i16: _mm_sll_epi16(a, _mm_cvtsi32_si128(bits as i32))
    shift_right_u16: _mm_srl_epi16(a, _mm_cvtsi32_si128(bits as i32))
    shift_right_i16: _mm_sra_epi16(a, _mm_cvtsi32_si128(bits as i32))
    running_sums_u8: |
      {
        let a = _mm_unpacklo_epi8(a, _mm_setzero_si128());
        let a = _mm_add_epi16(a, _mm_slli_si128::<2>(a));
        let a = _mm_add_epi16(a, _mm_slli_si128::<4>(a));
        _mm_add_epi16(a, _mm_slli_si128::<8>(a))
      }
    # It is twice the integer nearest to half the product, and one step from there toward the product.
    scale_to_odd: |
      {
        #[inline(always)]
        unsafe fn two(words: __m128i, factor: f64) -> __m128 {
          let (half, rounder) = (_mm_mul_pd(_mm_cvtepi32_pd(words), _mm_set1_pd(0.5 * factor)), _mm_set1_pd((3_u64 << 51) as f64));
          let sum = _mm_add_pd(half, rounder);
          let (bits, nearest) = (_mm_castpd_si128(sum), _mm_sub_pd(sum, rounder));
          let floor = _mm_add_epi32(bits, _mm_castpd_si128(_mm_cmplt_pd(half, nearest)));
          _mm_castsi128_ps(_mm_add_epi32(floor, _mm_sub_epi32(bits, _mm_castpd_si128(_mm_cmpgt_pd(half, nearest)))))
        }
        _mm_castps_si128(_mm_shuffle_ps::<0b10_00_10_00>(two(a, factor), two(_mm_unpackhi_epi64(a, a), factor)))
      }
    load_i8_pairs: _mm_srai_epi16::<8>(_mm_unpacklo_epi8(_mm_setzero_si128(), _mm_loadu_si64(from.cast())))
    dot_i16: _mm_add_epi32(c, _mm_madd_epi16(a, b))
  f64:
    load: _mm_loadu_pd(from)
    store: _mm_storeu_pd(to, a)
    splat: _mm_set1_pd(x)
    add: _mm_add_pd(a, b)
    mul: _mm_mul_pd(a, b)
    max: _mm_max_pd(a, b)
    min: _mm_min_pd(a, b)
    pin: _mm_castps_pd(pin(_mm_castpd_ps(a)))
    prefetch: _mm_prefetch::<_MM_HINT_T0>(at.cast())
    mul_add: _mm_add_pd(_mm_mul_pd(a, b), c)
