# The family of the operators in this directory.
family: elementwise
declare:
  cargo_feature: elementwise
  types: {any: Args}
  # The most vectors that are computed together. A long expression takes fewer, and one lane takes 1.
  unroll: {default: 4, choices: [1, 2, 4]}
  tester:
    rows: usize = 1
    columns: usize = 1
    row_gap: usize = 0
    repeating_inputs: usize = 0
    in_place: bool = false
