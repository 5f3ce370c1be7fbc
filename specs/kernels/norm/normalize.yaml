# Softmax, layer normalization and RMS normalization.
family: normalize
declare:
  cargo_feature: layers
  types: {f32: Args}
  # The vectors of a line that have their own accumulators.
  unroll: {default: 4, choices: [1, 2, 4]}
  tester:
    lines: usize = 3
    length: usize = 1
    interleaved: bool = false
    gap: usize = 0
kernels:
  - {type: f32}
