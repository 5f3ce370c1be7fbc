# The largest of some indices, for unpool's bounds check.
family: max_index
declare:
  types: {u32: Args}
  tester:
    rows: usize = 1
    columns: usize = 1
    row_gap: usize = 0
kernels:
  - {type: u32}
