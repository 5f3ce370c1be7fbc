# Swaps the axes of a matrix, by element size.
family: transpose
declare:
  types: {x32: Args<u32>, x16: Args<u16>, x8: Args<u8>, x64: {args: Args<u64>, cargo_feature: f64}}
  tester:
    rows: usize = 1
    columns: usize = 1
    input_gap: usize = 0
    output_gap: usize = 0
kernels:
  - {type: [x8, x16, x32, x64]}
