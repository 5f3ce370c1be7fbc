# Register tiles of `rows` × `vectors` sums. The operator packs `b` in blocks of `block_depth` words
# by `block_columns`, which should fill about half of the L2 cache.
family: gemm
declare:
  types:
    # The format table. `a` and `b` are the types of a word, which holds `kr` elements along k.
    # `load_b` loads a vector of them, and `a.multiply(b, accumulators)` is one step.
    f32:
      args: Args<f32>
      format: {name: f32, a: f32, b: f32, accumulator: f32, kr: 1, load_b: load, multiply: mul_add}
    f64:
      args: Args<f64>
      cargo_feature: f64
      format: {name: f64, a: f64, b: f64, accumulator: f64, kr: 1, load_b: load, multiply: mul_add}
    f32_f16:
      args: Args<F32xF16>
      cargo_feature: half
      format: {name: F32xF16, a: f32, b: u16, accumulator: f32, kr: 1, load_b: load_f16, multiply: mul_add,
               doc: "`f32` by the bits of `f16`"}
    f32_bf16:
      args: Args<F32xBf16>
      cargo_feature: half
      format: {name: F32xBf16, a: f32, b: u16, accumulator: f32, kr: 1, load_b: load_bf16, multiply: mul_add,
               doc: "`f32` by the bits of `bf16`"}
    bf16:
      args: Args<Bf16Pairs>
      cargo_feature: half
      needs: ops.u32.dot_bf16
      format: {name: Bf16Pairs, a: u32, b: u32, accumulator: f32, kr: 2, load_b: load, multiply: dot_bf16,
               doc: "Two `bf16`s by two"}
    i16_i8:
      args: Args<I16xI8Pairs>
      cargo_feature: int8
      format: {name: I16xI8Pairs, a: u32, b: u16, accumulator: u32, kr: 2, load_b: load_i8_pairs, multiply: dot_i16,
               doc: "Two `i16`s by two `i8`s"}
    i16:
      args: Args<I16Pairs>
      cargo_feature: int8
      format: {name: I16Pairs, a: u32, b: u32, accumulator: u32, kr: 2, load_b: load, multiply: dot_i16,
               doc: "Two `i16`s by two"}
    u8_i8:
      args: Args<U8xI8Quads>
      cargo_feature: int8
      needs: ops.u32.dot_u8_i8
      format: {name: U8xI8Quads, a: u32, b: u32, accumulator: u32, kr: 4, load_b: load, multiply: dot_u8_i8,
               doc: "Four `u8`s by four `i8`s"}
    i8:
      args: Args<I8Quads>
      cargo_feature: int8
      needs: ops.u32.dot_i8
      format: {name: I8Quads, a: u32, b: u32, accumulator: u32, kr: 4, load_b: load, multiply: dot_i8,
               doc: "Four `i8`s by four"}
  tester:
    rows: usize = 1
    columns: usize = 1
    depth: usize = 1
    batch: usize = 1
    row_gap: usize = 0
    a_column_stride: usize = 1
    packed_b: bool = false
    shared_b: bool = false
    scattered_rows: bool = false
    runs: usize = 0
    terms: Terms = Terms::default()
kernels:
  - {isa: neon, type: [f32, f32_f16, f32_bf16], rows: 5, vectors: 4, by_lane: true}
  - {isa: neon, type: f64, rows: 5, vectors: 4, by_lane: true, block_columns: 128}
  # The second takes seven or eight rows through an unpacked `b` in one strip.
  - {isa: avx512, type: f32, rows: 6, vectors: 4, block_depth: 512}
  - {isa: avx512, type: f32, rows: 8, vectors: 3, block_depth: 512}
  # With no `sdot`, each product needs registers of its own.
  - {isa: neon, type: i8, rows: 3, vectors: 4, unroll: 1}
  - {isa: neon, type: [i16_i8, i16], rows: 4, vectors: 2, unroll: 1, block_depth: 512}
  - {isa: neondot, type: i8, rows: 6, vectors: 4, unroll: 2}
  # With no fused multiply-add, each product needs a register of its own.
  - {isa: scalar, type: f64, rows: 4, vectors: 2, block_columns: 128}
  - {isa: sse2, type: f32, rows: 3, vectors: 3}
  - {isa: sse2, type: f32_bf16, rows: 3, vectors: 2}
  - {isa: sse2, type: f64, rows: 4, vectors: 2, block_columns: 128}
  - {isa: avx, type: f32, rows: 5, vectors: 2, unroll: 2}
  - {isa: avx, type: f32_bf16, rows: 5, vectors: 2, unroll: 1}
  - {isa: avx, type: f64, rows: 5, vectors: 2, block_columns: 128}
  # Widening with no instruction for it takes about half of the registers.
  - {isa: sse2, type: f32_f16, rows: 4, vectors: 1, unroll: 1}
  - {isa: avx, type: f32_f16, rows: 3, vectors: 1, unroll: 1}
  # These formats are slow without vectors whatever the tile, and a larger one takes longer to build.
  - {isa: scalar, type: [f32_f16, f32_bf16, i16_i8, i16], rows: 2, vectors: 2, unroll: 1, block_depth: 512}
  - {isa: scalar, type: [bf16, u8_i8, i8], rows: 2, vectors: 1, unroll: 1}
  # These CPUs have small L2 caches, so a narrow block would read a large `a` too often.
  - {isa: avx2, type: f32, rows: 6, vectors: 2, block_depth: 384, block_columns: 128, outer_blocks: 16}
  - {isa: avx2, type: [f32_f16, f32_bf16], rows: 6, vectors: 2, block_depth: 512, outer_blocks: 8}
  - {isa: avx2, type: f64, rows: 6, vectors: 2, block_columns: 64, outer_blocks: 16}
  # AVX has only 128-bit integers, so each sum takes two registers.
  - {isa: avx, type: [i16_i8, i16], rows: 4, vectors: 1, unroll: 1, block_depth: 512}
  - {isa: avx2, type: [i16_i8, i16], rows: 6, vectors: 2, unroll: 2, block_depth: 512}
fallbacks:
  - {type: [f32, f32_f16, f32_bf16, bf16, u8_i8, i8], rows: 6, vectors: 4, block_depth: 512}
  - {type: [f32, u8_i8, i8, bf16], rows: 6, vectors: 2}
  - {type: [f32_f16, f32_bf16], rows: 6, vectors: 2, block_depth: 512}
  - {type: f64, rows: 6, vectors: 4}
  - {type: f64, rows: 6, vectors: 2, block_columns: 128}
  - {type: [i16_i8, i16], rows: 6, vectors: 4, unroll: 2, block_depth: 512}
  - {type: [i16_i8, i16], rows: 4, vectors: 2, unroll: 1, block_depth: 512}
  - {type: [f32, f64, f32_f16, f32_bf16, bf16, i16_i8, i16, u8_i8, i8], rows: 2, vectors: 2}
