# NEON with 8-bit dot products: most cores from Cortex-A55 and A75 on.
parent: neon
features: [dotprod]
detect: std::arch::is_aarch64_feature_detected
rank: 21
prelude: |
  /// Stable Rust has no intrinsic for `sdot`.
  #[inline]
  #[target_feature(enable = "dotprod")]
  unsafe fn sdot(a: uint32x4_t, b: uint32x4_t, mut c: uint32x4_t) -> uint32x4_t {
      core::arch::asm!("sdot {:v}.4s, {:v}.16b, {:v}.16b", inout(vreg) c, in(vreg) a, in(vreg) b, options(pure, nomem, nostack));
      c
  }
ops:
  u32:
    dot_i8: sdot(a, b, c)
