family: elementwise
kernels:
  - &rounded
    name: add
    inputs: [a, b]
    expression: a + b
    reference: f32(a + b)
    tolerance: {ulp: 0}
    domain: all
  - {<<: *rounded, name: subtract, expression: a - b, reference: f32(a - b)}
  - {<<: *rounded, name: multiply, expression: a * b, reference: f32(a * b)}
  - {<<: *rounded, name: absdiff, expression: abs(a - b), reference: abs(f32(a - b))}
  - <<: *rounded
    name: multiply_over_255
    expression: a * b / 255
    reference: f32(f32(a * b) / 255)
  - <<: *rounded
    name: multiply_scaled
    parameters: {scale: 0.3}
    expression: a * b * scale
    reference: f32(f32(a * b) * scale)

  # Subtracting first keeps it accurate when the mean is large.
  - name: batch_norm
    inputs: [x, mean, scale, beta]
    expression: (x - mean) * scale + beta
    reference: (x - mean) * scale + beta
    tolerance: {ulp: 2, scale: abs((x - mean) * scale) + abs(beta)}
  # For statistics whose terms would leave the range of f32. `prescale` is a power of two.
  - name: batch_norm_prescaled
    inputs: [x, mean, scale, beta, prescale]
    expression: (x * prescale - mean) * scale + beta
    reference: (x * prescale - mean) * scale + beta
    tolerance: {ulp: 3, scale: (abs(x * prescale) + abs(mean)) * abs(scale) + abs(beta)}
