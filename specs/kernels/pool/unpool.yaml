# Writes each value into its own window, with no scatter.
family: unpool
declare:
  types: {f32: Args}
  tester:
    lines: usize = 2
    pixels: usize = 1
    channels: usize = 1
    window: "[usize; 2] = [2, 2]"
    pixel_gap: usize = 0
    has_stray_index: bool = false
kernels:
  - {type: f32}
