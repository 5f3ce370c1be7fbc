# AVX-512 as every CPU since Skylake-SP has it.
arch: x86_64
features: [avx512f, avx512bw, avx512dq, avx512vl, avx2, fma, bmi2]
detect: std::arch::is_x86_feature_detected
rank: 50
registers: 32
lanes: 16
profile: {l2_bytes: 1048576}
prelude: |
  use core::arch::x86_64::*;

  #[inline(always)]
  unsafe fn first(count: usize) -> __mmask16 {
      _bzhi_u32(!0, count as u32) as __mmask16
  }

  /// Lanes of `a` followed by `b`, by number.
  #[inline(always)]
  unsafe fn pick(a: __m512, b: __m512, numbers: [i32; 16]) -> __m512 {
      _mm512_permutex2var_ps(a, core::mem::transmute(numbers), b)
  }

  #[inline(always)]
  unsafe fn half_of(a: __m512i, half: u32) -> __m256i {
      if half == 0 { _mm512_castsi512_si256(a) } else { _mm512_extracti64x4_epi64::<1>(a) }
  }

  /// Packing interleaves its operands by eight bytes, and this undoes that.
  #[inline(always)]
  unsafe fn in_order(packed: __m512i) -> __m512i {
      _mm512_permutexvar_epi64(_mm512_setr_epi64(0, 2, 4, 6, 1, 3, 5, 7), packed)
  }

  #[inline]
  #[target_feature(enable = "avx512f")]
  unsafe fn pin(mut a: __m512) -> __m512 {
      core::arch::asm!("/* {} */", inout(zmm_reg) a, options(nomem, nostack, preserves_flags));
      a
  }

  /// Hides what `a` is from the compiler, which may still move or drop it.
  #[inline]
  #[target_feature(enable = "avx512f")]
  unsafe fn opaque(mut a: __m512i) -> __m512i {
      core::arch::asm!("/* {} */", inout(zmm_reg) a, options(pure, nomem, nostack, preserves_flags));
      a
  }
types: {f32: __m512, u32: __m512i, f64: __m512d, mask: __mmask16}
ops:
  f32:
    load: _mm512_loadu_ps(from)
    store: _mm512_storeu_ps(to, a)
    splat: _mm512_set1_ps(x)
    add: _mm512_add_ps(a, b)
    mul: _mm512_mul_ps(a, b)
    greater: _mm512_cmp_ps_mask::<_CMP_GT_OQ>(a, b)
    select: _mm512_mask_blend_ps(mask, b, a)
    mul_add: _mm512_fmadd_ps(a, b, c)
    max: _mm512_max_ps(a, b)
    min: _mm512_min_ps(a, b)
    sub: _mm512_sub_ps(a, b)
    div: _mm512_div_ps(a, b)
    sqrt: _mm512_sqrt_ps(a)
    neg_mul_add: _mm512_fnmadd_ps(a, b, c)
    at_least: _mm512_cmp_ps_mask::<_CMP_GE_OQ>(a, b)
    equal: _mm512_cmp_ps_mask::<_CMP_EQ_OQ>(a, b)
    # The instruction gives the least `i32` for all that does not fit.
    to_i32: |
      _mm512_mask_blend_epi32(
        _mm512_cmp_ps_mask::<_CMP_GE_OQ>(a, _mm512_set1_ps(2147483648.0)),
        _mm512_maskz_cvtps_epi32(_mm512_cmp_ps_mask::<_CMP_ORD_Q>(a, a), a),
        _mm512_set1_epi32(i32::MAX),
      )
    round_i16: |
      {
        macro_rules! round { ($x:ident) => {{
          let odd = _mm512_or_ps(_mm512_min_ps($x, _mm512_set1_ps(40000.0)), _mm512_set1_ps(f32::from_bits(1)));
          _mm512_maskz_cvtps_epi32(_mm512_cmp_ps_mask::<_CMP_ORD_Q>($x, $x), odd)
        }} }
        in_order(_mm512_packs_epi32(round!(a), round!(b)))
      }
    sum_lanes: _mm512_reduce_add_ps(a)
    max_lanes: _mm512_reduce_max_ps(a)
    any_nan: _mm512_cmp_ps_mask::<_CMP_UNORD_Q>(a, a) != 0
    store_sums: |
      {
        let ab = _mm512_add_ps(_mm512_unpacklo_ps(a, b), _mm512_unpackhi_ps(a, b));
        let cd = _mm512_add_ps(_mm512_unpacklo_ps(c, d), _mm512_unpackhi_ps(c, d));
        let sums = _mm512_add_ps(_mm512_shuffle_ps::<0x44>(ab, cd), _mm512_shuffle_ps::<0xEE>(ab, cd));
        let sums = _mm256_add_ps(_mm512_castps512_ps256(sums), _mm512_extractf32x8_ps::<1>(sums));
        _mm_storeu_ps(to, _mm_add_ps(_mm256_castps256_ps128(sums), _mm256_extractf128_ps::<1>(sums)))
      }
    load_first: _mm512_maskz_loadu_ps(first(count), from)
    store_first: _mm512_mask_storeu_ps(to, first(count), a)
    load_even: |
      pick(
        _mm512_loadu_ps(from),
        _mm512_maskz_loadu_ps(0x7FFF, from.add(16)),
        [0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30],
      )
    load_pairs: |
      pick(
        _mm512_loadu_ps(from),
        _mm512_loadu_ps(from.add(16)),
        match second {
          0 => [0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30],
          _ => [1, 3, 5, 7, 9, 11, 13, 15, 17, 19, 21, 23, 25, 27, 29, 31],
        },
      )
    stream: _mm512_stream_ps(to, a)
    fence: _mm_sfence()
    prefetch: _mm_prefetch::<_MM_HINT_T0>(at.cast())
    pin: pin(a)
    pin_offset: '{ let mut at = offset; core::arch::asm!("/* {} */", inout(reg) at, options(nomem, nostack, preserves_flags)); at }'
    permute: _mm512_permutexvar_ps(order, a)
    zip_low: pick(a, b, [0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23])
    zip_high: pick(a, b, [8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31])
    load_f16: _mm512_cvtph_ps(_mm256_loadu_si256(from.cast()))
    store_f16: _mm256_storeu_si256(to.cast(), _mm512_cvtps_ph::<_MM_FROUND_TO_NEAREST_INT>(a))
    load_bf16: _mm512_castsi512_ps(_mm512_slli_epi32::<16>(_mm512_cvtepu16_epi32(_mm256_loadu_si256(from.cast()))))
  u32:
    load: _mm512_loadu_si512(from.cast())
    store: _mm512_storeu_si512(to.cast(), a)
    splat: _mm512_set1_epi32(x as i32)
    add: _mm512_add_epi32(a, b)
    select: _mm512_mask_blend_epi32(mask, b, a)
    sub: _mm512_sub_epi32(a, b)
    max: _mm512_max_epi32(a, b)
    min: _mm512_min_epi32(a, b)
    max_lanes: _mm512_reduce_max_epi32(a) as u32
    and: _mm512_and_si512(a, b)
    or: _mm512_or_si512(a, b)
    xor: _mm512_xor_si512(a, b)
    shift_left: _mm512_sll_epi32(a, _mm_cvtsi32_si128(bits as i32))
    shift_right: _mm512_srl_epi32(a, _mm_cvtsi32_si128(bits as i32))
    shift_right_signed: _mm512_sra_epi32(a, _mm_cvtsi32_si128(bits as i32))
    to_f32: _mm512_cvtepi32_ps(a)
    load_blocks: |
      {
        let a = _mm512_broadcast_i32x4(_mm_loadu_si128(from.cast()));
        let a = _mm512_inserti32x4::<1>(a, _mm_loadu_si128(from.byte_add(stride).cast()));
        let a = _mm512_inserti32x4::<2>(a, _mm_loadu_si128(from.byte_add(2 * stride).cast()));
        _mm512_inserti32x4::<3>(a, _mm_loadu_si128(from.byte_add(3 * stride).cast()))
      }
    store_block: _mm_storeu_si128(to.cast(), core::mem::transmute::<_, [__m128i; 4]>(a)[lane / 4])
    zip_blocks: |
      match (size, half) {
        (0, 0) => _mm512_unpacklo_epi8(a, b),
        (0, _) => _mm512_unpackhi_epi8(a, b),
        (1, 0) => _mm512_unpacklo_epi16(a, b),
        (1, _) => _mm512_unpackhi_epi16(a, b),
        (2, 0) => _mm512_unpacklo_epi32(a, b),
        (2, _) => _mm512_unpackhi_epi32(a, b),
        (3, 0) => _mm512_unpacklo_epi64(a, b),
        _ => _mm512_unpackhi_epi64(a, b),
      }
    widen_u8: _mm512_cvtepu8_epi16(half_of(a, half))
    widen_i8: _mm512_cvtepi8_epi16(half_of(a, half))
    widen_u16: _mm512_cvtepu16_epi32(half_of(a, half))
    widen_i16: _mm512_cvtepi16_epi32(half_of(a, half))
    narrow_i32_i16: in_order(_mm512_packs_epi32(a, b))
    narrow_i16_u8: in_order(_mm512_packus_epi16(a, b))
    narrow_i16_i8: in_order(_mm512_packs_epi16(a, b))
    add_i16: _mm512_add_epi16(a, b)
    sub_i16: _mm512_sub_epi16(a, b)
    saturating_add_i16: _mm512_adds_epi16(a, b)
    mul: _mm512_mullo_epi32(a, b)
    greater_i32: _mm512_movm_epi32(_mm512_cmpgt_epi32_mask(a, b))
    equal_i32: _mm512_movm_epi32(_mm512_cmpeq_epi32_mask(a, b))
    add_i8: _mm512_add_epi8(a, b)
    sub_i8: _mm512_sub_epi8(a, b)
    saturating_add_u8: _mm512_adds_epu8(a, b)
    saturating_sub_u8: _mm512_subs_epu8(a, b)
    saturating_add_i8: _mm512_adds_epi8(a, b)
    saturating_sub_i8: _mm512_subs_epi8(a, b)
    saturating_add_u16: _mm512_adds_epu16(a, b)
    saturating_sub_u16: _mm512_subs_epu16(a, b)
    saturating_sub_i16: _mm512_subs_epi16(a, b)
    min_u8: _mm512_min_epu8(a, b)
    max_u8: _mm512_max_epu8(a, b)
    min_u16: _mm512_min_epu16(a, b)
    max_u16: _mm512_max_epu16(a, b)
    min_i16: _mm512_min_epi16(a, b)
    max_i16: _mm512_max_epi16(a, b)
    greater_i8: _mm512_movm_epi8(_mm512_cmpgt_epi8_mask(a, b))
    equal_i8: _mm512_movm_epi8(_mm512_cmpeq_epi8_mask(a, b))
    greater_i16: _mm512_movm_epi16(_mm512_cmpgt_epi16_mask(a, b))
    equal_i16: _mm512_movm_epi16(_mm512_cmpeq_epi16_mask(a, b))
    mul_i16: _mm512_mullo_epi16(a, b)
    mul_high_i16: _mm512_mulhi_epi16(a, b)
    mul_high_u16: _mm512_mulhi_epu16(a, b)
    mul_q15: _mm512_mulhrs_epi16(a, b)
    shift_left_i16: _mm512_sll_epi16(a, _mm_cvtsi32_si128(bits as i32))
    shift_right_u16: _mm512_srl_epi16(a, _mm_cvtsi32_si128(bits as i32))
    shift_right_i16: _mm512_sra_epi16(a, _mm_cvtsi32_si128(bits as i32))
    # Bytes are looked up in pairs, since permuting them singly needs VBMI.
    look_up: |
      {
        let part = |i: usize| table.cast::<__m512i>().add(i).read_unaligned();
        let [t0, t1, t2, t3] = [part(0), part(1), part(2), part(3)];
        let (low, high) = (_mm512_srli_epi16::<1>(a), _mm512_srli_epi16::<9>(a));
        let low = _mm512_mask_blend_epi16(
          _mm512_test_epi16_mask(a, _mm512_set1_epi16(0x80)),
          _mm512_permutex2var_epi16(t0, low, t1),
          _mm512_permutex2var_epi16(t2, low, t3),
        );
        let high = _mm512_mask_blend_epi16(
          _mm512_movepi16_mask(a),
          _mm512_permutex2var_epi16(t0, high, t1),
          _mm512_permutex2var_epi16(t2, high, t3),
        );
        // Each byte now has its pair in the same place of `low` or `high`, and its last bit picks one.
        let place = _mm512_ternarylogic_epi32::<0xEA>(
          a,
          _mm512_set1_epi8(1),
          _mm512_broadcast_i32x4(_mm_setr_epi8(0, 0, 2, 2, 4, 4, 6, 6, 8, 8, 10, 10, 12, 12, 14, 14)),
        );
        _mm512_mask_shuffle_epi8(_mm512_shuffle_epi8(low, place), 0xAAAA_AAAA_AAAA_AAAA, high, place)
      }
    load_bytes: _mm512_maskz_loadu_epi8(_bzhi_u64(!0, bytes), from.cast())
    store_bytes: _mm512_mask_storeu_epi8(to.cast(), _bzhi_u64(!0, bytes), a)
    running_sums_u8: |
      {
        let a = _mm512_mullo_epi64(_mm512_cvtepu8_epi16(half_of(a, 0)), _mm512_set1_epi16(1));
        let a = _mm512_add_epi16(a, _mm512_shuffle_epi8(a, _mm512_broadcast_i32x4(_mm_set_epi64x(0x0706_0706_0706_0706, -1))));
        let eighths = _mm512_mask_set1_epi16(_mm512_set1_epi16(7), 0xFFFF_0000, 23);
        // Unless the orders are hidden from it, the compiler splits these into more instructions.
        let a = _mm512_mask_add_epi16(a, 0xFF00_FF00, a, _mm512_permutexvar_epi16(opaque(eighths), a));
        opaque(_mm512_mask_add_epi16(a, 0xFFFF_0000, a, _mm512_permutexvar_epi16(opaque(_mm512_set1_epi16(15)), a)))
      }
    # It is the floor plus the ceiling of half the product, which these sums leave in their low bits.
    scale_to_odd: |
      {
        #[inline(always)]
        unsafe fn eight(words: __m256i, factor: f64) -> __m512i {
          let (half, rounder) = (_mm512_mul_pd(_mm512_cvtepi32_pd(words), _mm512_set1_pd(0.5 * factor)), _mm512_set1_pd((3_u64 << 51) as f64));
          let floor = _mm512_add_round_pd::<{ _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC }>(half, rounder);
          let ceiling = _mm512_add_round_pd::<{ _MM_FROUND_TO_POS_INF | _MM_FROUND_NO_EXC }>(half, rounder);
          _mm512_add_epi32(_mm512_castpd_si512(floor), _mm512_castpd_si512(ceiling))
        }
        let evens = _mm512_setr_epi32(0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30);
        _mm512_permutex2var_epi32(eight(half_of(a, 0), factor), evens, eight(half_of(a, 1), factor))
      }
    load_i8_pairs: _mm512_cvtepi8_epi16(_mm256_loadu_si256(from.cast()))
    dot_i16: _mm512_add_epi32(c, _mm512_madd_epi16(a, b))
  f64:
    load: _mm512_loadu_pd(from)
    store: _mm512_storeu_pd(to, a)
    splat: _mm512_set1_pd(x)
    add: _mm512_add_pd(a, b)
    mul: _mm512_mul_pd(a, b)
    max: _mm512_max_pd(a, b)
    min: _mm512_min_pd(a, b)
    pin: _mm512_castps_pd(pin(_mm512_castpd_ps(a)))
    prefetch: _mm_prefetch::<_MM_HINT_T0>(at.cast())
    mul_add: _mm512_fmadd_pd(a, b, c)
    load_first: _mm512_maskz_loadu_pd(first(count) as __mmask8, from)
    store_first: _mm512_mask_storeu_pd(to, first(count) as __mmask8, a)
    store_sums: |
      _mm256_storeu_pd(to, _mm256_setr_pd(
        _mm512_reduce_add_pd(a), _mm512_reduce_add_pd(b), _mm512_reduce_add_pd(c), _mm512_reduce_add_pd(d),
      ))
