# Sums and differences of pixels. An operator that commutes has no (i16, u8): its operands swap.
family: elementwise
cargo_feature: vision
kernels:
  - &bytes
    name: add
    inputs: {a: u8, b: u8}
    output: u8
    expression: saturating_add(a, b)
    reference: u8(a + b)
    tolerance: {ulp: 0}
  - {<<: *bytes, name: wrapping_add, expression: a + b, reference: wrap_u8(a + b)}
  - {<<: *bytes, name: subtract, expression: "saturating_sub(a, b)", reference: u8(a - b)}
  - {<<: *bytes, name: wrapping_subtract, expression: a - b, reference: wrap_u8(a - b)}
  - {<<: *bytes, name: absdiff, expression: "absdiff(a, b)", reference: abs(a - b)}

  - &widened {<<: *bytes, output: i16, expression: i16(a) + i16(b), reference: a + b}
  - {<<: *widened, name: subtract, expression: i16(a) - i16(b), reference: a - b}
  - {<<: *widened, name: absdiff, expression: "i16(absdiff(a, b))", reference: abs(a - b)}

  - &add
    <<: *widened
    inputs: {a: i16, b: i16}
    expression: saturating_add(i16(a), i16(b))
    reference: i16(a + b)
  - &wrapping_add
    {<<: *add, name: wrapping_add, expression: i16(a) + i16(b), reference: wrap_i16(a + b)}
  - &subtract
    {<<: *add, name: subtract, expression: "saturating_sub(i16(a), i16(b))", reference: i16(a - b)}
  - &wrapping_subtract
    {<<: *add, name: wrapping_subtract, expression: i16(a) - i16(b), reference: wrap_i16(a - b)}
  - &absdiff
    {<<: *add, name: absdiff, expression: "absdiff(i16(a), i16(b))", reference: i16(abs(a - b))}

  - {<<: *add, inputs: {a: u8, b: i16}}
  - {<<: *wrapping_add, inputs: {a: u8, b: i16}}
  - {<<: *subtract, inputs: {a: u8, b: i16}}
  - {<<: *subtract, inputs: {a: i16, b: u8}}
  - {<<: *wrapping_subtract, inputs: {a: u8, b: i16}}
  - {<<: *wrapping_subtract, inputs: {a: i16, b: u8}}
  - {<<: *absdiff, inputs: {a: u8, b: i16}}
