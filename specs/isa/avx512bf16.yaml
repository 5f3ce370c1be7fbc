# AVX-512 with bfloat16 dot products: Intel from Cooper Lake, and AMD from Zen 4.
parent: avx512vnni
features: [avx512bf16]
rank: 52
prelude: |
  /// The intrinsic, held to registers. Bochs 3.0, which tests this ISA, gets wrong sums from a memory
  /// operand with a displacement, and only a strip of one row would use one.
  #[inline]
  #[target_feature(enable = "avx512bf16")]
  unsafe fn dpbf16(a: __m512i, b: __m512i, mut c: __m512) -> __m512 {
      core::arch::asm!("vdpbf16ps {}, {}, {}", inout(zmm_reg) c, in(zmm_reg) a, in(zmm_reg) b, options(pure, nomem, nostack, preserves_flags));
      c
  }
ops:
  u32:
    dot_bf16: dpbf16(a, b, c)
