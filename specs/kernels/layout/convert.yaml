# Converts between f32 and the 16-bit floats.
family: convert
declare:
  cargo_feature: half
  types:
    f16_f32: Args<half::f16, f32>
    f32_f16: Args<f32, half::f16>
    bf16_f32: Args<half::bf16, f32>
    f32_bf16: Args<f32, half::bf16>
  tester:
    count: usize = 1
kernels:
  - {type: [f16_f32, f32_f16, bf16_f32, f32_bf16]}
