# A pass of `primary` taps, then passes of `incremental` taps if given, over `vectors` of channels at once.
family: argmaxpool
declare:
  types: {f32: Args}
  tester:
    output_pixels: usize = 1
    step: usize = 1
    input_offset: usize = 0
    input_stride: usize = 0
    pooling_elements: usize = 1
    pooling_tile: (usize, Option<usize>) = (usize::MAX, None)
    channels: usize = 1
    output_stride: Option<usize> = None
    index_gap: usize = 0
    labels: bool = false
kernels:
  - {primary: 4, vectors: 4}
  - {primary: 9, vectors: 4}
  - {primary: 9, incremental: 8, vectors: 4}
fallbacks:
  - {primary: 9, incremental: 8, vectors: 1}
