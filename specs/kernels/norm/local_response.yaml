# Scales each element by a power of the sum of the squares around it.
family: local_response
declare:
  cargo_feature: layers
  types: {f32: Args}
  # The vectors of outputs that are computed together.
  unroll: {default: 4, choices: [1, 2, 4]}
  tester:
    lines: usize = 2
    length: usize = 1
    window: "[usize; 2] = [1, 5]"
    beta: f32 = 0.75
kernels:
  - {type: f32}
