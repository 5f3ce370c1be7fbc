# Many small matrix products at once, with the batch in the lanes.
family: batch_last
declare:
  types:
    f32: {args: Args<f32>, body: "run::<F32>(args)"}
    f64: {args: Args<f64>, body: "run::<F64>(args)", cargo_feature: f64}
  tester:
    rows: usize = 1
    columns: usize = 1
    depth: usize = 1
    batch: usize = 1
    gap: usize = 0
    terms: Terms = Terms::default()
kernels:
  - {type: [f32, f64]}
