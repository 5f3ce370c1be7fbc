# `one` is the raw number that stands for 1, and `step` is what a raw 1 stands for.
family: elementwise
cargo_feature: fixed
kernels:
  - &to_fixed
    name: to_fixed
    output: i8
    parameters: {one: 16}
    expression: i8(round_i16(x * one))
    reference: i8(trunc(f32(x * one) + select(x < 0, -0.5, 0.5)))
    tolerance: {ulp: 0}
    domain: all
  - <<: *to_fixed
    output: i16
    expression: round_i16(x * one)
    reference: i16(trunc(f32(x * one) + select(x < 0, -0.5, 0.5)))
  - name: from_fixed
    inputs: {x: i16}
    parameters: {step: 0.0625}
    expression: f32(x) * step
    reference: f32(x * step)
    tolerance: {ulp: 0}

  # Before it is shifted, a product gains `offset` and a masked copy of its own bits from `probe` up:
  # its sign to round toward zero, or the last bit that stays to round halves to even.
  - &multiply_i8
    name: fixed_multiply
    inputs: {a: i8, b: i8}
    output: i8
    parameters:
      shift: {type: i16, default: 7, range: [1, 15]}
      offset: {type: i16, default: 63, range: [0, 8192]}
      probe: {type: i16, default: 7, range: [0, 15]}
      mask: {type: i16, default: 1, range: [0, 32767]}
    let:
      product: i16(a) * i16(b)
      rounded: product + offset + (product >> probe & mask) >> shift
    expression: i8(rounded)
    reference: i8(wrap_i16(a * b + offset + (a * b >> probe & mask)) >> shift)
    tolerance: {ulp: 0}
  - <<: *multiply_i8
    name: fixed_multiply_wrap
    expression: wrap_i8(rounded)
    reference: wrap_i8(wrap_i16(a * b + offset + (a * b >> probe & mask)) >> shift)
  - name: fixed_multiply
    inputs: {a: i16, b: i16}
    output: i16
    parameters:
      shift: {type: i32, default: 15, range: [1, 30]}
      offset: {type: i32, default: 16383, range: [0, 536870912]}
      probe: {type: i32, default: 15, range: [0, 31]}
      mask: {type: i32, default: 1, range: [0, 1073741823]}
    let:
      product: i32(a) * i32(b)
      rounded: product + offset + (product >> probe & mask) >> shift
    expression: i16(rounded)
    reference: i16(wrap_i32(a * b + offset + (a * b >> probe & mask)) >> shift)
    tolerance: {ulp: 0}
  # Only a shift under 16 can overflow, and the bits that it leaves need no wider type.
  - name: fixed_multiply_wrap
    inputs: {a: i16, b: i16}
    output: i16
    parameters:
      shift: {type: i16, default: 9, range: [1, 15]}
      offset: {type: i16, default: 255, range: [0, 16384]}
      if_negative: {type: i16, default: 0, range: [0, 32767]}
      if_odd: {type: i16, default: 1, range: [0, 1]}
    let:
      low: wrap_u16(a * b)
      floor: mul_high(a, b) << 16 - shift | wrap_i16(low >> shift)
      fraction: low & ~(u16(65535) << shift)
      gain: offset + ((a ^ b) >> 15 & if_negative) + (floor & if_odd)
    expression: floor + wrap_i16(fraction + wrap_u16(gain) >> shift)
    reference: >
      wrap_i16((a * b >> shift) + (wrap_u16(a * b - (a * b >> shift << shift) + offset
        + select(a ^ b < 0, if_negative, 0) + (a * b >> shift & if_odd)) >> shift))
    tolerance: {ulp: 0}

  - &of_i16
    name: fixed_exp
    inputs: {x: i16}
    output: i16
    parameters: {step: 0.001, one: 1000}
    expression: round_i16(exp(f32(x) * step) * one)
    reference: i16(exp(x * step) * one)
    tolerance: {ulp: 1}
  - <<: *of_i16
    name: fixed_log
    expression: round_i16(log(f32(x) * step) * one)
    reference: i16(log(x * step) * one)
  - <<: *of_i16
    name: fixed_inv_sqrt
    parameters: {numerator: 32768}
    expression: round_i16(numerator / sqrt(f32(x)))
    reference: i16(numerator / sqrt(x))
  - <<: *of_i16
    name: fixed_reciprocal
    parameters: {numerator: 1e6}
    expression: round_i16(numerator / f32(x))
    reference: i16(numerator / x)

  - {name: look_up, inputs: {x: i8}, output: i8, expression: look_up(x), reference: look_up(x), tolerance: {ulp: 0}}

  - name: batch_norm
    inputs: {x: i8, mean: f32, scale: f32, beta: f32}
    output: i8
    expression: i8(round_i16((f32(x) - mean) * scale + beta))
    reference: i8((x - mean) * scale + beta)
    tolerance: {ulp: 1}
  - name: batch_norm_prescaled
    inputs: {x: i8, mean: f32, scale: f32, beta: f32, prescale: f32}
    output: i8
    expression: i8(round_i16((f32(x) * prescale - mean) * scale + beta))
    reference: i8((x * prescale - mean) * scale + beta)
    tolerance: {ulp: 1}
