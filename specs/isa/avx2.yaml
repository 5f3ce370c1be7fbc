# 256-bit integers, and fused multiply-add.
parent: avx
features: [avx2, fma, f16c]
rank: 40
ops:
  f32:
    # `max` gives back `b` bit for bit unless `a` is greater. Kernels need that `max` anyway, and AMD
    # has twice the pipes for this compare as for a float one.
    greater: |
      {
        let same = _mm256_cmpeq_epi32(_mm256_castps_si256(_mm256_max_ps(a, b)), _mm256_castps_si256(b));
        _mm256_castsi256_ps(_mm256_xor_si256(same, _mm256_set1_epi32(-1)))
      }
    select: _mm256_blendv_ps(b, a, mask)
    mul_add: _mm256_fmadd_ps(a, b, c)
    neg_mul_add: _mm256_fnmadd_ps(a, b, c)
    # As the default, but −∞ needs no clamp: it becomes NaN, which converts to the least `i32`.
    round_i16: |
      {
        macro_rules! round { ($x:ident) => {{
          let odd = _mm256_or_ps(_mm256_min_ps($x, _mm256_set1_ps(40000.0)), _mm256_set1_ps(f32::from_bits(1)));
          _mm256_cvtps_epi32(_mm256_and_ps(odd, _mm256_cmp_ps::<_CMP_ORD_Q>($x, $x)))
        }} }
        _mm256_permute4x64_epi64::<0b11_01_10_00>(_mm256_packs_epi32(round!(a), round!(b)))
      }
    load_even: |
      {
        let pairs = _mm256_shuffle_ps::<0b11_01_10_00>(_mm256_loadu_ps(from), _mm256_loadu_ps(from.add(7)));
        _mm256_castpd_ps(_mm256_permute4x64_pd::<0b11_01_10_00>(_mm256_castps_pd(pairs)))
      }
    load_pairs: |
      {
        let (a, b) = (_mm256_loadu_ps(from), _mm256_loadu_ps(from.add(8)));
        let pairs = if second == 0 { _mm256_shuffle_ps::<0b10_00_10_00>(a, b) } else { _mm256_shuffle_ps::<0b11_01_11_01>(a, b) };
        _mm256_castpd_ps(_mm256_permute4x64_pd::<0b11_01_10_00>(_mm256_castps_pd(pairs)))
      }
    permute: _mm256_permutevar8x32_ps(a, order)
    load_f16: _mm256_cvtph_ps(_mm_loadu_si128(from.cast()))
    store_f16: _mm_storeu_si128(to.cast(), _mm256_cvtps_ph::<_MM_FROUND_TO_NEAREST_INT>(a))
    load_bf16: _mm256_castsi256_ps(_mm256_slli_epi32::<16>(_mm256_cvtepu16_epi32(_mm_loadu_si128(from.cast()))))
  u32:
    add: _mm256_add_epi32(a, b)
    sub: _mm256_sub_epi32(a, b)
    max: _mm256_max_epi32(a, b)
    min: _mm256_min_epi32(a, b)
    shift_left: _mm256_sll_epi32(a, _mm_cvtsi32_si128(bits as i32))
    shift_right: _mm256_srl_epi32(a, _mm_cvtsi32_si128(bits as i32))
    shift_right_signed: _mm256_sra_epi32(a, _mm_cvtsi32_si128(bits as i32))
    zip_blocks: |
      match (size, half) {
        (0, 0) => _mm256_unpacklo_epi8(a, b),
        (0, _) => _mm256_unpackhi_epi8(a, b),
        (1, 0) => _mm256_unpacklo_epi16(a, b),
        (1, _) => _mm256_unpackhi_epi16(a, b),
        (2, 0) => _mm256_unpacklo_epi32(a, b),
        (2, _) => _mm256_unpackhi_epi32(a, b),
        (3, 0) => _mm256_unpacklo_epi64(a, b),
        _ => _mm256_unpackhi_epi64(a, b),
      }
    widen_u8: _mm256_cvtepu8_epi16(half_of(a, half))
    widen_i8: _mm256_cvtepi8_epi16(half_of(a, half))
    widen_u16: _mm256_cvtepu16_epi32(half_of(a, half))
    widen_i16: _mm256_cvtepi16_epi32(half_of(a, half))
    narrow_i32_i16: _mm256_permute4x64_epi64::<0b11_01_10_00>(_mm256_packs_epi32(a, b))
    narrow_i16_u8: _mm256_permute4x64_epi64::<0b11_01_10_00>(_mm256_packus_epi16(a, b))
    narrow_i16_i8: _mm256_permute4x64_epi64::<0b11_01_10_00>(_mm256_packs_epi16(a, b))
    add_i16: _mm256_add_epi16(a, b)
    sub_i16: _mm256_sub_epi16(a, b)
    saturating_add_i16: _mm256_adds_epi16(a, b)
    mul: _mm256_mullo_epi32(a, b)
    greater_i32: _mm256_cmpgt_epi32(a, b)
    equal_i32: _mm256_cmpeq_epi32(a, b)
    add_i8: _mm256_add_epi8(a, b)
    sub_i8: _mm256_sub_epi8(a, b)
    saturating_add_u8: _mm256_adds_epu8(a, b)
    saturating_sub_u8: _mm256_subs_epu8(a, b)
    saturating_add_i8: _mm256_adds_epi8(a, b)
    saturating_sub_i8: _mm256_subs_epi8(a, b)
    saturating_add_u16: _mm256_adds_epu16(a, b)
    saturating_sub_u16: _mm256_subs_epu16(a, b)
    saturating_sub_i16: _mm256_subs_epi16(a, b)
    min_u8: _mm256_min_epu8(a, b)
    max_u8: _mm256_max_epu8(a, b)
    min_u16: _mm256_min_epu16(a, b)
    max_u16: _mm256_max_epu16(a, b)
    min_i16: _mm256_min_epi16(a, b)
    max_i16: _mm256_max_epi16(a, b)
    greater_i8: _mm256_cmpgt_epi8(a, b)
    equal_i8: _mm256_cmpeq_epi8(a, b)
    greater_i16: _mm256_cmpgt_epi16(a, b)
    equal_i16: _mm256_cmpeq_epi16(a, b)
    mul_i16: _mm256_mullo_epi16(a, b)
    mul_high_i16: _mm256_mulhi_epi16(a, b)
    mul_high_u16: _mm256_mulhi_epu16(a, b)
    mul_q15: _mm256_mulhrs_epi16(a, b)
    shift_left_i16: _mm256_sll_epi16(a, _mm_cvtsi32_si128(bits as i32))
    shift_right_u16: _mm256_srl_epi16(a, _mm_cvtsi32_si128(bits as i32))
    shift_right_i16: _mm256_sra_epi16(a, _mm_cvtsi32_si128(bits as i32))
    look_up: |
      {
        macro_rules! row { ($i:expr) => { _mm256_broadcastsi128_si256(_mm_loadu_si128(table.add(4 * $i).cast())) } }
        look_up!(a, row, _mm256_shuffle_epi8, _mm256_blendv_epi8, _mm256_add_epi8, _mm256_or_si256, _mm256_set1_epi8)
      }
    scale_to_odd: |
      {
        let (low, high) = (odd_products(half_of(a, 0), factor), odd_products(half_of(a, 1), factor));
        _mm256_permute4x64_epi64::<0b11_01_10_00>(_mm256_castps_si256(_mm256_shuffle_ps::<0b10_00_10_00>(low, high)))
      }
    running_sums_u8: |
      {
        let a = _mm256_cvtepu8_epi16(half_of(a, 0));
        let a = _mm256_add_epi16(a, _mm256_slli_epi64::<16>(a));
        let a = _mm256_add_epi16(a, _mm256_slli_epi64::<32>(a));
        let a = _mm256_add_epi16(a, _mm256_shuffle_epi8(a, _mm256_setr_epi64x(-1, 0x0706_0706_0706_0706, -1, 0x0706_0706_0706_0706)));
        let totals = _mm256_shuffle_epi8(a, _mm256_set1_epi16(0x0F0E));
        _mm256_add_epi16(a, _mm256_permute2x128_si256::<0x08>(totals, totals))
      }
    load_i8_pairs: _mm256_cvtepi8_epi16(_mm_loadu_si128(from.cast()))
    # `maddubs` would be faster, but it saturates on full-range bytes.
    dot_i16: _mm256_add_epi32(c, _mm256_madd_epi16(a, b))
  f64:
    mul_add: _mm256_fmadd_pd(a, b, c)
