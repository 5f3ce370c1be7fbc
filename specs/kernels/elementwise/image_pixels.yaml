# The image operators that are not arithmetic. Types that give the same bits share a kernel.
family: elementwise
cargo_feature: vision
kernels:
  # `both` keeps the bits that both have and `one` those that one has, which makes and, or and xor.
  - &bytes
    name: bitwise
    inputs: {a: u8, b: u8}
    output: u8
    parameters: {both: {type: u8, default: 255}, one: {type: u8, default: 0}}
    expression: a & b & both | (a ^ b) & one
    reference: (a & b & both) + (a + b - 2 * (a & b) & one)
    tolerance: {ulp: 0}
  - {<<: *bytes, name: not, inputs: {x: u8}, parameters: {}, expression: ~x, reference: 255 - x}

  - <<: *bytes
    name: threshold
    inputs: {x: u8}
    parameters:
      least: {type: u8, default: 100}
      span: {type: u8, default: 80}
      true_value: {type: u8, default: 255}
      false_value: {type: u8, default: 0}
    expression: select(x - least <= span, true_value, false_value)
    reference: select(wrap_u8(x - least) <= span, true_value, false_value)

  - &accumulate
    <<: *bytes
    name: accumulate
    inputs: {acc: i16, x: u8}
    output: i16
    parameters: {}
    expression: saturating_add(acc, i16(x))
    reference: i16(acc + x)
  # A square may not fit an `i16`, so the sum is made unsigned.
  - <<: *accumulate
    name: accumulate_squared
    parameters: {shift: {type: u16, default: 4, range: [0, 15]}}
    expression: wrap_i16(saturating_add(wrap_u16(acc) ^ 32768, u16(x) * u16(x) >> shift) ^ 32768)
    reference: i16(acc + (x * x >> shift))
  # The weight is negated, since an `i16` holds -32768 but not 32768.
  - <<: *bytes
    name: accumulate_weighted
    inputs: {acc: u8, x: u8}
    parameters: {weight: {type: u16, default: 3277, range: [0, 32768]}}
    expression: u8(i16(acc) + mul_q15(i16(acc) - i16(x), -wrap_i16(weight)))
    reference: floor(acc + (x - acc) * weight / 32768 + 0.5)

  - &widen
    <<: *bytes
    name: widen
    inputs: {x: u8}
    output: u16
    parameters: {shift: {type: u16, default: 2, range: [0, 7]}}
    expression: u16(x) << shift
    reference: x << shift
  - {<<: *widen, output: i32, expression: i32(x) << shift}
  - {<<: *widen, inputs: {x: u16}, output: u32, expression: u32(x) << shift}
  - {<<: *widen, inputs: {x: i16}, output: i32, expression: i32(x) << shift}
  - &narrow
    <<: *widen
    name: narrow
    inputs: {x: u16}
    output: u8
    expression: u8(x >> shift)
    reference: u8(x >> shift)
  - {<<: *narrow, inputs: {x: i16}}
  - <<: *narrow
    name: wrapping_narrow
    expression: wrap_u8(x >> shift)
    reference: wrap_u8(x >> shift)
