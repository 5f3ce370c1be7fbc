# The largest magnitude in each pixel, for Winograd's guard.
family: max_abs
declare:
  cargo_feature: conv
  types: {f32: Args}
  tester:
    pixels: usize = 1
    channels: usize = 1
kernels:
  - {type: f32}
