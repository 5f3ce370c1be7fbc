# Copies cache lines to memory past the caches.
family: stream
declare:
  types: {x8: Args}
  tester:
    blocks: usize = 1
kernels:
  - {type: x8}
