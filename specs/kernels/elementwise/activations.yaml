# docs/elementwise.md gives the keys and the grammar. NaN gives NaN, and infinity the limit.
family: elementwise
kernels:
  - &exact
    name: relu
    expression: max(0, x)
    reference: select(x < 0, 0, x)
    tolerance: {ulp: 0}
    domain: all
  - <<: *exact
    name: bounded_relu
    parameters: {a: 6}
    expression: min(a, max(0, x))
    reference: select(x > a, a, select(x < 0, 0, x))
  - {<<: *exact, name: abs, expression: abs(x), reference: "select(x < 0, -x, x)"}
  # What a function becomes when a zero multiplies x, so that infinity does not give NaN.
  - <<: *exact
    name: constant
    parameters: {b: 1}
    expression: select(x == x, b, x)
    reference: b + 0 * tanh(x)

  - &rounded
    name: leaky_relu
    parameters: {a: 0.01}
    expression: select(x <= 0, a * x, x)
    reference: max(x, 0) + a * min(x, 0)
    tolerance: {ulp: 0.5}
    domain: all
  - {<<: *rounded, name: square, parameters: {}, expression: x * x, reference: "pow(x, 2)"}
  - {<<: *rounded, name: sqrt, parameters: {}, expression: sqrt(x), reference: sqrt(x)}
  - name: linear
    parameters: {a: 1, b: 0.5}
    expression: a * x + b
    reference: a * x + b
    tolerance: {ulp: 1, scale: abs(a * x) + abs(b)}
    domain: all
  - name: hard_swish
    let: {clipped: "max(x, -3)"}
    expression: clipped * (min(clipped + 3, 6) * 0.16666667)
    reference: select(x <= -3, 0, select(x >= 3, x, x * (x + 3) / 6))
    tolerance: {ulp: 3}
    domain: all

  - &four_ulp
    name: exp
    expression: exp(x)
    reference: exp(x)
    tolerance: {ulp: 4, flush: 1e-35}
    domain: all
  - {<<: *four_ulp, name: log, expression: log(x), reference: log(x)}
  - {<<: *four_ulp, name: logistic, expression: logistic(x), reference: 1 / (1 + exp(-x))}
  - <<: *four_ulp
    name: tanh
    parameters: {a: 1, b: 1}
    expression: a * tanh(b * x)
    reference: a * tanh(b * x)

  - &eight_ulp
    name: silu
    expression: silu(x)
    reference: select(x == -inf, 0, x / (1 + exp(-x)))
    tolerance: {ulp: 8, flush: 1e-35}
    domain: all
  # The polynomial is ln(1 + t) / t on [0, 1].
  - <<: *eight_ulp
    name: soft_relu
    let: {t: exp(-abs(x))}
    expression: >
      t * polynomial(t, 1, -0.49999648, 0.33321324, -0.24857163, 0.19153655, -0.137538, 0.07920451,
                     -0.030065775, 0.0053648194) + max(0, x)
    reference: select(x > 40, x, log1p(exp(x)))

  # It is max(0, x) − |x|·Φ(−|x|). The polynomial is the 16th root of Φ(−t), and is cut off where
  # that power of it underflows to 0.
  - name: gelu
    let:
      t: min(abs(x), 7.809)
      p: polynomial(t, 0.9576033, -0.047758944, -0.017826647, -0.0013207096, 0.00064541533, -3.174782e-5, -1.5288836e-6)
      p2: p * p
      p4: p2 * p2
      p8: p4 * p4
    expression: max(0, x) - t * (p8 * p8)
    reference: select(x == -inf, 0, x * erfc(-x / sqrt(2)) / 2)
    tolerance: {absolute: 1e-6, relative: 1e-6}
    domain: all
