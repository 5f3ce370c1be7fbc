# From the integer accumulators of a quantized GEMM to its output.
family: requantize
declare:
  cargo_feature: int8
  types: {i32: Args}
  tester:
    rows: usize = 2
    columns: usize = 1
    row_gap: usize = 0
kernels:
  - {type: i32}
