# AVX-512 with 8-bit dot products: Intel from Cascade Lake, and AMD from Zen 4.
parent: avx512
features: [avx512vnni]
rank: 51
ops:
  u32:
    dot_u8_i8: _mm512_dpbusd_epi32(c, a, b)
