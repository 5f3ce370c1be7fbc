# The sum of all pixels above and to the left.
family: integral
declare:
  cargo_feature: vision
  types: {u8: Args}
  # The rows that are summed together, so that each takes the one above from registers.
  unroll: {default: 4, choices: [1, 2, 3, 4, 6, 8]}
  tester:
    rows: usize = 1
    columns: usize = 1
    input_gap: usize = 0
    output_gap: usize = 0
kernels:
  - {type: u8}
