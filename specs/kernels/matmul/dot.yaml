# Tiles of `rows` × 4 dot products, for matrix products too thin to repay packing.
family: dot
declare:
  types: {f32: Args<f32>, f64: {args: Args<f64>, cargo_feature: f64}}
  tester:
    rows: usize = 1
    columns: usize = 1
    depth: usize = 1
    row_gap: usize = 0
    terms: Terms = Terms::default()
fallbacks:
  - {type: [f32, f64], rows: 4}
  - {type: [f32, f64], rows: 3}
  - {type: [f32, f64], rows: 1}
