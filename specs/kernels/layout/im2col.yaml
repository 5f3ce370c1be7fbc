# Copies a line of windows, with padding, by element size.
family: im2col
declare:
  types: {x32: Args<u32>, x16: Args<u16>, x8: Args<u8>}
  tester:
    windows: usize = 3
    rows: usize = 3
    run: usize = 1
    padding_rows: "[usize; 2] = [0, 0]"
    padding_columns: "[usize; 2] = [0, 0]"
    window_step: usize = 1
    column_step: usize = 1
    input_gap: usize = 0
    output_gap: usize = 0
kernels:
  - {type: [x8, x16, x32]}
