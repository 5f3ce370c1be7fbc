# Fast filters: each gives `outputs` × `outputs` results of a square of `taps` at once. The transforms
# come from `points`, to which infinity is added. A plan takes the one that it expects to be fastest.
family: winograd
declare:
  cargo_feature: conv
  types: {f32: Args, i16: Integers}
  tester:
    tiles: usize = 1
    channels: usize = 1
    skipped_rows: "[usize; 2] = [0, 0]"
    skipped_pixels: usize = 0
    gap: usize = 0
    terms: Terms = Terms::default()
kernels:
  # In the worst case these points lose a ninth of what 0, ±1 and ±2 do.
  - {outputs: 4, taps: 3, points: &five [0, sqrt(2), -sqrt(2), 1/sqrt(2), -1/sqrt(2)]}
  - {outputs: 2, taps: 3, points: [0, 1, -1]}
  - {type: i16, outputs: 2, taps: 3, points: [0, 1, -1]}
  - {outputs: 3, taps: 4, points: *five}
  - {outputs: 2, taps: 5, points: *five}
  - {outputs: 4, taps: 3, stride: 2, points: [sqrt(2), -sqrt(2), 1/sqrt(2), -1/sqrt(2)]}
