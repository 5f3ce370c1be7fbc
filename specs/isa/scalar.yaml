# Plain Rust, one lane wide. It runs everywhere.
rank: 0
registers: 16
lanes: 1
# The defaults of every ISA. The rates are those of one Zen 3 core.
profile:
  l1_bytes: 32768
  l2_bytes: 524288
  l3_bytes: 33554432
  line_bytes: 64
  multiply_add_picoseconds: 170
  cache_byte_picoseconds: 20
  memory_byte_picoseconds: 55
types: {f32: f32, u32: u32, mask: bool}
ops:
  f32:
    load: from.read()
    store: to.write(a)
    splat: x
    add: a + b
    mul: a * b
    greater: a > b
    select: core::hint::select_unpredictable(mask, a, b)
    sub: a - b
    abs: a.abs()
    at_least: a >= b
    equal: a == b
  u32:
    load: from.read()
    store: to.write(a)
    splat: x
    add: a.wrapping_add(b)
    select: core::hint::select_unpredictable(mask, a, b)
