# Scaled products of pixels. `rounding` is 0 toward zero, 1 half up and 2 half to even, and `wraps`
# is 0 or 1. All that depends on parameters alone is computed once, before the loop.
family: elementwise
cargo_feature: vision
kernels:
  # a·b / 2^shift. Rounding adds a bias to the bits that are dropped, and keeps their carry.
  - &bytes_shifted
    name: multiply
    inputs: {a: u8, b: u8}
    output: u8
    parameters:
      rounding: {type: u16, default: 2, range: [0, 2]}
      wraps: {type: u16, default: 0, range: [0, 1]}
      shift: {type: u16, default: 7, range: [0, 15]}
    let:
      dropped: (u16(1) << shift) - 1
      to_even: select(rounding == 2, dropped & 1, 0)
      bias: select(rounding == 0, 0, (dropped + 1 >> 1) - to_even)
      product: u16(a) * u16(b)
      floor: product >> shift
      rounded: floor + ((product & dropped) + bias + (floor & to_even) >> shift)
    expression: u8(wrap_i16(min(rounded & select(wraps == 1, u16(255), 65535), 255)))
    where:
      v: a * b / pow(2, shift)
      whole: &whole select(rounding == 0, trunc(v), select(rounding == 1, floor(v + 0.5), round(v)))
    reference: select(wraps, wrap_u8(whole), u8(whole))
    tolerance: {ulp: 0}
  - <<: *bytes_shifted
    output: i16
    expression: wrap_i16(min(rounded, select(wraps == 1, u16(65535), 32767)))
    reference: &as_i16 select(wraps, wrap_i16(whole), i16(whole))

  # The two halves of a 32-bit product stay apart, which spares all widening and narrowing.
  - &words_shifted
    <<: *bytes_shifted
    inputs: {a: i16, b: i16}
    output: i16
    parameters:
      rounding: &rounding {type: i16, default: 2, range: [0, 2]}
      wraps: &wraps {type: i16, default: 0, range: [0, 1]}
      shift: {type: u16, default: 13, range: [0, 15]}
    let:
      dropped: (u16(1) << shift) - 1
      to_even: select(rounding == 2, dropped & 1, 0)
      bias: select(rounding == 0, 0, (dropped + 1 >> 1) - to_even)
      to_zero: select(rounding == 0, dropped, 0)
      low: wrap_u16(i16(a) * b)
      high: mul_high(i16(a), b)
      sign: high >> 15
      bits: wrap_u16(high) * (u16(2) << 15 - shift) | low >> shift
      carry: wrap_i16((low & dropped) + bias + (bits & to_even | wrap_u16(sign) & to_zero) >> shift)
      floor: wrap_i16(bits)
      saturated: select(high >> shift == floor >> 15, saturating_add(floor, carry), sign ^ 32767)
    expression: select(wraps == 1, floor + carry, saturated)
    reference: *as_i16
  - {<<: *words_shifted, inputs: {a: u8, b: i16}}

  # a·b / 255, which has no ties. For any u16, ⌊n / 255⌋ is n·32897 >> 23.
  - &bytes_over_255
    <<: *bytes_shifted
    name: multiply_over_255
    parameters: {rounding: *rounding}
    let:
      quotient: mul_high(u16(a) * u16(b) + select(rounding == 0, u16(0), 127), 32897) >> 7
    expression: u8(wrap_i16(quotient))
    where: {v: a * b / 255, whole: *whole}
    reference: whole
  - {<<: *bytes_over_255, output: i16, expression: wrap_i16(quotient)}

  # With a product's high half h and low bytes m and l, it is 255·(257·h + m) + (h + m + l). Adding
  # 65·255 makes the last term positive. An `h` outside -128 to 127 saturates, whatever it is.
  - &words_over_255
    <<: *bytes_over_255
    inputs: {a: i16, b: i16}
    output: i16
    parameters: {rounding: *rounding, wraps: *wraps}
    let:
      most: select(wraps == 1, i16(32767), 128)
      h: min(max(mul_high(i16(a), b), ~most), most)
      low: wrap_u16(i16(a) * b)
      m: wrap_i16(low >> 8)
      bias: (h >> 15 & select(rounding == 0, i16(254), 0)) + select(rounding == 0, i16(16575), 16702)
      rest: wrap_i16(mul_high(wrap_u16(h + m + bias) + (low & 255), 32897) >> 7) + m - 65
      half: h << 7
    expression: select(wraps == 1, half + (half + h + rest), saturating_add(half, half + h + rest))
    reference: *as_i16
  - {<<: *words_over_255, inputs: {a: u8, b: i16}}

  # a·b·quadruple / 4 in f64. Two more bits, rounded to odd, are enough to round in any way. A
  # product that is sure to saturate is first cut down, so that its multiple fits 32 bits.
  - &scaled
    <<: *bytes_shifted
    name: multiply_scaled
    parameters:
      rounding: {type: i32, default: 2, range: [0, 2]}
      wraps: {type: i32, default: 0, range: [0, 1]}
      quadruple: {default: 0.0123, range: [0, 262144]}
    let:
      most: select(wraps == 1, i32(2147483647), i32(1048576 / quadruple))
      quarters: scale_to_odd(min(i32(u16(a) * u16(b)), most), quadruple)
      to_even: select(rounding == 2, i32(1), 0)
      rounded: quarters + (select(rounding == 0, i32(0), 2) - to_even) + (quarters >> 2 & to_even) >> 2
    expression: u8(rounded & select(wraps == 1, i32(255), -1))
    where: {v: a * b * quadruple / 4, whole: *whole}
  - &words_scaled
    <<: *scaled
    inputs: {a: i16, b: i16}
    output: i16
    let:
      most: select(wraps == 1, i32(2147483647), i32(1048576 / quadruple))
      product: i32(a) * i32(b)
      quarters: scale_to_odd(min(max(product, -most), most), quadruple)
      to_even: select(rounding == 2, i32(1), 0)
      bias: (product >> 31 & select(rounding == 0, i32(3), 0)) + (select(rounding == 0, i32(0), 2) - to_even)
      rounded: quarters + bias + (quarters >> 2 & to_even) >> 2
    expression: i16((rounded + 32768 & select(wraps == 1, i32(65535), -1)) - 32768)
    reference: *as_i16
  - {<<: *words_scaled, inputs: {a: u8, b: i16}}
  - {<<: *words_scaled, inputs: {a: u8, b: u8}}
