# Argmaxpool with pixels in the lanes: for NCHW, few channels and any strides.
family: argmaxpool_strided
declare:
  types: {f32: Args}
  tester:
    lines: usize = 2
    pixels: usize = 1
    channels: usize = 1
    window: "[usize; 2] = [2, 2]"
    pixel_stride: usize = 1
    output_gap: usize = 0
    dense_lines: bool = true
kernels:
  - {type: f32}
