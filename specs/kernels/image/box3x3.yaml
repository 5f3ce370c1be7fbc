# The mean of each pixel and its eight neighbours.
family: box3x3
declare:
  cargo_feature: vision
  types: {u8: Args}
  # The rows of outputs that are computed together.
  unroll: {default: 4, choices: [2, 4, 6, 8]}
  tester:
    rows: usize = 1
    columns: usize = 1
    input_gap: usize = 0
    output_gap: usize = 0
kernels:
  - {type: u8}
