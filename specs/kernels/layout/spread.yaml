# Spaces a row's elements apart, by element size.
family: spread
declare:
  types: {x32: Args<u32>, x16: Args<u16>, x8: Args<u8>}
  tester:
    count: usize = 1
    factor: usize = 2
kernels:
  - {type: [x8, x16, x32]}
