# Register tiles of one vector of channels for so many `pixels`.
family: depthwise
declare:
  cargo_feature: conv
  types: {f32: Args}
  tester:
    lines: usize = 1
    pixels: usize = 1
    channels: usize = 1
    group: "[usize; 2] = [1, 1]"
    skipped: usize = 0
    taps: "[usize; 2] = [3, 3]"
    stride: usize = 1
    dilation: usize = 1
    padding: "[usize; 2] = [0, 0]"
    bytes: Option<[u8; 2]> = None
    gap: usize = 0
    terms: Terms = Terms::default()
kernels:
  - {isa: scalar, pixels: 4}
fallbacks:
  - {pixels: 14}
  - {pixels: 10}
  - {pixels: 2}
