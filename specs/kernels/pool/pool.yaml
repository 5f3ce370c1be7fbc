# The maximum, sum or sum of squares of each window.
family: pool
declare:
  cargo_feature: layers
  types: {f32: Args}
  tester:
    lines: usize = 2
    pixels: usize = 1
    channels: usize = 1
    window: "[usize; 2] = [2, 2]"
    line_step: usize = 2
    pixel_stride: usize = 1
    output_gap: usize = 0
kernels:
  - {type: f32}
