# AVX2 with 8-bit dot products: Intel from Alder Lake, and AMD from Zen 5.
parent: avx2
features: [avxvnni]
rank: 41
ops:
  u32:
    dot_u8_i8: _mm256_dpbusd_avx_epi32(c, a, b)
