family: elementwise
kernels:
  - &quantize
    name: quantize
    output: i8
    parameters: {inverse_scale: 16, zero: {type: i16, default: 3, range: [-128, 255]}}
    expression: i8(saturating_add(i16(x * inverse_scale), zero))
    reference: i8(select(x == x, round(f32(x * inverse_scale)), 0) + zero)
    tolerance: {ulp: 0}
    domain: all
  - <<: *quantize
    output: u8
    expression: u8(saturating_add(i16(x * inverse_scale), zero))
    reference: u8(select(x == x, round(f32(x * inverse_scale)), 0) + zero)

  - &dequantize
    name: dequantize
    inputs: {x: i8}
    parameters: {scale: 0.1, zero: {type: i16, default: 3, range: [-128, 255]}}
    expression: (f32(x) - f32(zero)) * scale
    reference: f32((x - zero) * scale)
    tolerance: {ulp: 0}
  - {<<: *dequantize, inputs: {x: u8}}
