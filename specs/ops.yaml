# The vector operations that kernels are written in, by element type.
#
#   takes     the parameters in order. A first one named `a` is the method's `self`.
#             source(N) and target(N) point to N elements that may be read or written;
#             source16(N) and target16(N) to N `u16`s. below(N) is a number under N.
#             A factor is an `f64` from 0 to 2¹⁸.
#   meaning   the definition, which every ISA is tested against. Vectors and masks are arrays in it,
#             and where the result is one too, it gives lane `i`.
#   as        the integer type that `meaning` sees the vectors as arrays of, and gives.
#   required  every ISA must give this one. The list never grows.
#   default   the operation in terms of others. Without it, `meaning` runs lane by lane.
#   rounds    ISAs may round differently, so the test uses small integers.
#   also_f64  `f64` has this operation too, lane by lane unless an ISA gives it.
#   optional  only the GEMM formats that need it use it, and only on ISAs that give it.

f32:
  load: &load
    doc: Reads a vector, aligned or not.
    takes: {from: source(LANES)}
    returns: f32
    meaning: "*from.add(i)"
    required: true
    also_f64: true
  store: &store
    doc: Writes a vector, aligned or not.
    takes: {a: f32, to: target(LANES)}
    meaning: for i in 0..LANES { *to.add(i) = a[i] }
    required: true
    also_f64: true
  splat: &splat
    doc: Puts `x` in every lane.
    takes: {x: element}
    returns: f32
    meaning: x
    required: true
    also_f64: true
  add:
    doc: The sum.
    takes: {a: f32, b: f32}
    returns: f32
    meaning: a[i] + b[i]
    required: true
    also_f64: true
  mul:
    doc: The product.
    takes: {a: f32, b: f32}
    returns: f32
    meaning: a[i] * b[i]
    required: true
    also_f64: true
  greater:
    doc: Where `a > b`, which is false if either is NaN.
    takes: {a: f32, b: f32}
    returns: mask
    meaning: a[i] > b[i]
    required: true
  select: &select
    doc: The bits of `a` where `mask` is set, and of `b` elsewhere.
    takes: {mask: mask, a: f32, b: f32}
    returns: f32
    meaning: if mask[i] { a[i] } else { b[i] }
    required: true

  mul_add:
    doc: "`a * b + c`, fused or not."
    takes: {a: f32, b: f32, c: f32}
    returns: f32
    meaning: a[i] * b[i] + c[i]
    default: a.mul(b).add(c)
    rounds: true
    also_f64: true
  max:
    doc: "`a` where it is greater, else `b`: so `b` on NaN, and on zeros of either sign."
    takes: {a: f32, b: f32}
    returns: f32
    meaning: if a[i] > b[i] { a[i] } else { b[i] }
    default: F32::select(a.greater(b), a, b)
    also_f64: true
  min:
    doc: "`a` where it is less, else `b`: so `b` on NaN, and on zeros of either sign."
    takes: {a: f32, b: f32}
    returns: f32
    meaning: if a[i] < b[i] { a[i] } else { b[i] }
    default: F32::select(b.greater(a), a, b)
    also_f64: true
  sub:
    doc: The difference.
    takes: {a: f32, b: f32}
    returns: f32
    meaning: a[i] - b[i]
    default: b.mul(F32::splat(-1.0)).add(a)
  div:
    doc: The quotient, correctly rounded.
    takes: {a: f32, b: f32}
    returns: f32
    meaning: a[i] / b[i]
  sqrt:
    doc: The square root, correctly rounded.
    takes: {a: f32}
    returns: f32
    meaning: a[i].sqrt()
  abs:
    doc: "`a` with its sign bit clear."
    takes: {a: f32}
    returns: f32
    meaning: a[i].abs()
    default: a.cast::<U32>().and(U32::splat(0x7FFF_FFFF)).cast()
  neg_mul_add:
    doc: "`c - a * b`, fused or not."
    takes: {a: f32, b: f32, c: f32}
    returns: f32
    meaning: c[i] - a[i] * b[i]
    default: c.sub(a.mul(b))
    rounds: true
  at_least:
    doc: Where `a >= b`, which is false if either is NaN.
    takes: {a: f32, b: f32}
    returns: mask
    meaning: a[i] >= b[i]
  equal:
    doc: Where `a == b`, which is false if either is NaN.
    takes: {a: f32, b: f32}
    returns: mask
    meaning: a[i] == b[i]
  to_i32:
    doc: The nearest `i32`, with halves to even. It saturates, and NaN gives 0.
    takes: {a: f32}
    returns: u32
    meaning: a[i].round_ties_even() as i32 as u32
  round_i16:
    doc: The nearest `i16`s to `a` and then `b`, with halves away from zero. It saturates, and NaN gives 0.
    takes: {a: f32, b: f32}
    returns: u32
    meaning: |
      {
        let round = |n: usize| [&a, &b][n / LANES][n % LANES].round() as i16;
        core::mem::transmute::<[i16; 2], u32>([round(2 * i), round(2 * i + 1)])
      }
    # Setting the last bit moves a half away from zero, and nothing onto a half.
    default: |
      {
        let mut words = [a.cast::<U32>(), b.cast()];
        for word in &mut words {
          let finite = F32::splat(40000.0).min(F32::splat(-40000.0).max(word.cast()));
          *word = finite.cast::<U32>().or(U32::splat(1)).cast::<F32>().to_i32();
        }
        words[0].narrow_i32_i16(words[1])
      }
  sum_lanes:
    doc: The sum of the lanes, added in any order. It is NaN if a lane is.
    takes: {a: f32}
    returns: element
    meaning: a.iter().sum::<f32>()
    rounds: true
  max_lanes:
    doc: The greatest lane. If a lane is NaN it is any lane, so it cannot be used to find NaN.
    takes: {a: f32}
    returns: element
    meaning: a.iter().fold(a[0], |most, &x| if x > most { x } else { most })
    rounds: true
  any_nan:
    doc: Whether some lane is NaN.
    takes: {a: f32}
    returns: bool
    meaning: a.iter().any(|x| x.is_nan())
  store_sums:
    doc: Writes the sums of the lanes of four vectors, added in any order.
    takes: {a: f32, b: f32, c: f32, d: f32, to: target(4)}
    meaning: for (i, v) in [&a, &b, &c, &d].into_iter().enumerate() { *to.add(i) = v.iter().sum() }
    rounds: true
    also_f64: true

  load_first:
    doc: Reads the first `count` lanes, from 1 to all, and zeroes the rest.
    takes: {from: source(count), count: count}
    returns: f32
    meaning: if i < count { *from.add(i) } else { 0.0 }
    also_f64: true
  store_first: &store_first
    doc: Writes the first `count` lanes, from 1 to all.
    takes: {a: f32, to: target(count), count: count}
    meaning: for i in 0..LANES { if i < count { *to.add(i) = a[i] } }
    also_f64: true
  load_even:
    doc: Reads every second element.
    takes: {from: source(2 * LANES - 1)}
    returns: f32
    meaning: "*from.add(2 * i)"
  load_pairs:
    doc: Reads pairs, and gives the first or the second of each. The two calls may share their loads.
    takes: {from: source(2 * LANES), second: below(2)}
    returns: f32
    meaning: "*from.add(2 * i + second as usize)"
    default: F32::load_even(from.add(second as usize))
  gather:
    doc: Reads `count` elements `stride` apart, and repeats the last in the other lanes.
    takes: {from: source((count - 1) * stride + 1), stride: stride, count: count}
    returns: f32
    meaning: "*from.add(i.min(count - 1) * stride)"
  stream:
    doc: Writes a vector to an address aligned to its size, past the caches if the ISA can.
    takes: {a: f32, to: aligned_target(LANES)}
    meaning: for i in 0..LANES { *to.add(i) = a[i] }
    default: a.store(to)
  fence:
    doc: Orders earlier `stream`s before any later access.
    takes: {}
    meaning: "{}"
  prefetch:
    doc: Hints that `at`, which may be any address, is needed soon.
    takes: {at: source(0)}
    meaning: "{}"
    also_f64: true
  pin:
    doc: "`a`, which the compiler must have computed by this point. It keeps a schedule from spilling."
    takes: {a: f32}
    returns: f32
    meaning: a[i]
    default: a
    also_f64: true
  pin_offset:
    doc: "`offset`, with its origin hidden. A walk then stays a chain of additions, where the compiler would hoist and spill a product for each step."
    takes: {offset: stride}
    returns: stride
    meaning: offset
    default: offset

  splat_lane: &splat_lane
    doc: Puts one lane, known after inlining, in every lane.
    takes: {a: f32, lane: lane}
    returns: f32
    meaning: a[lane]
    also_f64: true
  permute: &permute
    doc: Picks lanes by the numbers in `order`, each below `LANES`.
    takes: {a: f32, order: order}
    returns: f32
    meaning: a[order[i] as usize % LANES]
  zip_low:
    doc: The first half of `a[0], b[0], a[1], b[1], …`.
    takes: {a: f32, b: f32}
    returns: f32
    meaning: "[&a, &b][i % 2][i / 2]"
  zip_high:
    doc: The second half of `a[0], b[0], a[1], b[1], …`.
    takes: {a: f32, b: f32}
    returns: f32
    meaning: "[&a, &b][(LANES + i) % 2][(LANES + i) / 2]"
  transpose:
    doc: Transposes a square of `LANES` rows.
    takes:
      from: source((LANES - 1) * from_stride + LANES)
      from_stride: stride
      to: target((LANES - 1) * to_stride + LANES)
      to_stride: stride
    meaning: for i in 0..LANES { for j in 0..LANES { *to.add(j * to_stride + i) = *from.add(i * from_stride + j) } }
    # Each round of zips rotates the bits of (row, lane) by one.
    default: |
      {
        let mut rows = [F32::splat(0.0); LANES];
        for i in 0..LANES { rows[i] = F32::load(from.add(i * from_stride)) }
        for _ in 0..LANES.ilog2() {
          let old = rows;
          for i in 0..LANES / 2 {
            rows[2 * i] = old[i].zip_low(old[i + LANES / 2]);
            rows[2 * i + 1] = old[i].zip_high(old[i + LANES / 2]);
          }
        }
        for i in 0..LANES { rows[i].store(to.add(i * to_stride)) }
      }

  load_f16:
    doc: Reads IEEE half-precision numbers.
    takes: {from: source16(LANES)}
    returns: f32
    meaning: |
      {
        let half = u32::from(*from.add(i));
        let magnitude = (half & 0x7FFF) << 13;
        let subnormal = f32::from_bits(magnitude + (113 << 23)) - f32::from_bits(113 << 23);
        let exponent_shift = if magnitude >= 31 << 23 { 224 << 23 } else { 112 << 23 };
        let bits = if magnitude < 1 << 23 { subnormal.to_bits() } else { magnitude + exponent_shift };
        f32::from_bits(bits | (half & 0x8000) << 16)
      }
  store_f16:
    doc: Writes IEEE half-precision numbers, rounding half to even.
    takes: {a: f32, to: target16(LANES)}
    meaning: |
      for i in 0..LANES {
        let (sign, magnitude) = (a[i].to_bits() >> 16 & 0x8000, a[i].to_bits() & 0x7FFF_FFFF);
        // Adding a half makes the adder round to the last place of a subnormal.
        let subnormal = (f32::from_bits(magnitude) + 0.5).to_bits().wrapping_sub(126 << 23);
        let normal = (magnitude.wrapping_sub(112 << 23).wrapping_add(0xFFF + (magnitude >> 13 & 1))) >> 13;
        let finite = if magnitude < 113 << 23 { subnormal } else if magnitude < 143 << 23 { normal } else { 0x7C00 };
        let half = if magnitude > 255 << 23 { 0x7E00 | magnitude >> 13 & 0x3FF } else { finite };
        *to.add(i) = (sign | half) as u16;
      }
  load_bf16:
    doc: Reads bfloat16 numbers.
    takes: {from: source16(LANES)}
    returns: f32
    meaning: f32::from_bits(u32::from(*from.add(i)) << 16)

u32:
  load: {<<: *load, returns: u32}
  store: {<<: *store, takes: {a: u32, to: target(LANES)}}
  splat: {<<: *splat, returns: u32}
  add:
    doc: The sum, wrapping.
    takes: {a: u32, b: u32}
    returns: u32
    meaning: a[i].wrapping_add(b[i])
    required: true

  sub:
    doc: The difference, wrapping.
    takes: {a: u32, b: u32}
    returns: u32
    meaning: a[i].wrapping_sub(b[i])
  max:
    doc: The greater as an `i32`, which is also the order of floats whose sign bit is clear.
    takes: {a: u32, b: u32}
    returns: u32
    meaning: (a[i] as i32).max(b[i] as i32) as u32
  min:
    doc: The lesser as an `i32`.
    takes: {a: u32, b: u32}
    returns: u32
    meaning: (a[i] as i32).min(b[i] as i32) as u32
  max_lanes:
    doc: The greatest lane as an `i32`.
    takes: {a: u32}
    returns: element
    meaning: a.iter().fold(i32::MIN, |most, &x| most.max(x as i32)) as u32
  and:
    doc: The bits that are set in both.
    takes: {a: u32, b: u32}
    returns: u32
    meaning: a[i] & b[i]
  or:
    doc: The bits that are set in either.
    takes: {a: u32, b: u32}
    returns: u32
    meaning: a[i] | b[i]
  xor:
    doc: The bits that differ.
    takes: {a: u32, b: u32}
    returns: u32
    meaning: a[i] ^ b[i]
  shift_left:
    doc: "`a << bits`."
    takes: {a: u32, bits: below(32)}
    returns: u32
    meaning: a[i] << bits
  shift_right:
    doc: "`a >> bits`, filling with zeros."
    takes: {a: u32, bits: below(32)}
    returns: u32
    meaning: a[i] >> bits
  shift_right_signed:
    doc: "`a >> bits`, filling with the sign bit."
    takes: {a: u32, bits: below(32)}
    returns: u32
    meaning: (a[i] as i32 >> bits) as u32
  to_f32:
    doc: The float nearest to `a` as an `i32`.
    takes: {a: u32}
    returns: f32
    meaning: a[i] as i32 as f32

  select:
    <<: *select
    takes: {mask: mask, a: u32, b: u32}
    returns: u32
    required: false
    default: F32::select(mask, a.cast(), b.cast()).cast()
  store_first:
    <<: *store_first
    takes: {a: u32, to: target(count), count: count}
    default: a.cast::<F32>().store_first(to.cast(), count)
  permute:
    <<: *permute
    takes: {a: u32, order: order}
    returns: u32
    default: a.cast::<F32>().permute(order).cast()
  splat_lane:
    <<: *splat_lane
    takes: {a: u32, lane: lane}
    returns: u32
    default: a.cast::<F32>().splat_lane(lane).cast()

  # These see a vector as blocks of 16 bytes. Their pointers need no alignment.
  load_blocks:
    doc: Reads blocks that are `stride` bytes apart.
    takes: {from: source(((LANES - 1) / 4 * stride).div_ceil(4) + LANES.min(4)), stride: stride}
    returns: u32
    meaning: from.byte_add(i / 4 * stride).add(i % 4).read_unaligned()
  store_block:
    doc: Writes the block that holds `lane`, which is known after inlining.
    takes: {a: u32, to: target(LANES.min(4)), lane: lane}
    meaning: for i in 0..LANES.min(4) { to.add(i).write_unaligned(a[(lane / 4 * 4 + i) % LANES]) }
  zip_blocks:
    doc: In each block, interleaves the first or second halves of `a` and `b`, by `1 << size` bytes.
    takes: {a: u32, b: u32, size: below(4), half: below(2)}
    returns: u32
    meaning: |
      {
        let byte = |n: usize| {
          let (part, within) = (n % 16 >> size, n % (1 << size));
          let from = n / 16 * 16 + half as usize * 8 + (part / 2 << size) + within;
          [&a, &b][part % 2][from / 4 % LANES].to_ne_bytes()[from % 4]
        };
        u32::from_ne_bytes([byte(4 * i), byte(4 * i + 1), byte(4 * i + 2), byte(4 * i + 3)])
      }

  # These see a vector as its bytes or 16-bit numbers, in memory order.
  widen_u8:
    doc: The first or second half of the `u8`s, as 16-bit numbers.
    takes: {a: u32, half: below(2)}
    returns: u32
    meaning: |
      {
        let wide = |n: usize| a[n / 4].to_ne_bytes()[n % 4] as u16;
        let first = 2 * (half as usize * LANES + i);
        core::mem::transmute::<[u16; 2], u32>([wide(first), wide(first + 1)])
      }
  widen_i8:
    doc: The first or second half of the `i8`s, as `i16`s.
    takes: {a: u32, half: below(2)}
    returns: u32
    meaning: |
      {
        let wide = |n: usize| a[n / 4].to_ne_bytes()[n % 4] as i8 as i16;
        let first = 2 * (half as usize * LANES + i);
        core::mem::transmute::<[i16; 2], u32>([wide(first), wide(first + 1)])
      }
  widen_u16:
    doc: The first or second half of the `u16`s, as 32-bit numbers.
    takes: {a: u32, half: below(2)}
    returns: u32
    meaning: |
      {
        let n = half as usize * LANES + i;
        core::mem::transmute::<u32, [u16; 2]>(a[n / 2])[n % 2] as u32
      }
  widen_i16:
    doc: The first or second half of the `i16`s, as `i32`s.
    takes: {a: u32, half: below(2)}
    returns: u32
    meaning: |
      {
        let n = half as usize * LANES + i;
        core::mem::transmute::<u32, [i16; 2]>(a[n / 2])[n % 2] as u32
      }
  narrow_i32_i16:
    doc: The `i32`s of `a` and then `b`, saturated to `i16`.
    takes: {a: u32, b: u32}
    returns: u32
    meaning: |
      {
        let narrow = |n: usize| ([&a, &b][n / LANES][n % LANES] as i32).clamp(-0x8000, 0x7FFF) as i16;
        core::mem::transmute::<[i16; 2], u32>([narrow(2 * i), narrow(2 * i + 1)])
      }
  narrow_i16_u8:
    doc: The `i16`s of `a` and then `b`, saturated to `u8`.
    takes: {a: u32, b: u32}
    returns: u32
    meaning: |
      {
        let pair = |n: usize| core::mem::transmute::<u32, [i16; 2]>([&a, &b][n / LANES][n % LANES]);
        let ([w, x], [y, z], narrow) = (pair(2 * i), pair(2 * i + 1), |x: i16| x.clamp(0, 255) as u8);
        u32::from_ne_bytes([narrow(w), narrow(x), narrow(y), narrow(z)])
      }
  narrow_i16_i8:
    doc: The `i16`s of `a` and then `b`, saturated to `i8`.
    takes: {a: u32, b: u32}
    returns: u32
    meaning: |
      {
        let pair = |n: usize| core::mem::transmute::<u32, [i16; 2]>([&a, &b][n / LANES][n % LANES]);
        let ([w, x], [y, z], narrow) = (pair(2 * i), pair(2 * i + 1), |x: i16| x.clamp(-128, 127) as u8);
        u32::from_ne_bytes([narrow(w), narrow(x), narrow(y), narrow(z)])
      }
  add_i16:
    doc: The sums of the `i16`s, wrapping.
    <<: &binary {takes: {a: u32, b: u32}, returns: u32}
    as: i16
    meaning: a[i].wrapping_add(b[i])
  sub_i16:
    doc: The differences of the `i16`s, wrapping.
    <<: *binary
    as: i16
    meaning: a[i].wrapping_sub(b[i])
  saturating_add_i16:
    doc: The sums of the `i16`s, saturated.
    <<: *binary
    as: i16
    meaning: a[i].saturating_add(b[i])
  mul:
    doc: The product, wrapping.
    <<: *binary
    meaning: a[i].wrapping_mul(b[i])
  greater_i32:
    doc: All ones in the `i32`s where `a > b`, and else 0.
    <<: *binary
    as: i32
    meaning: -i32::from(a[i] > b[i])
  equal_i32:
    doc: All ones in the `i32`s that are equal, and else 0.
    <<: *binary
    as: i32
    meaning: -i32::from(a[i] == b[i])
  add_i8:
    doc: The sums of the `i8`s, wrapping.
    <<: *binary
    as: i8
    meaning: a[i].wrapping_add(b[i])
  sub_i8:
    doc: The differences of the `i8`s, wrapping.
    <<: *binary
    as: i8
    meaning: a[i].wrapping_sub(b[i])
  saturating_add_u8:
    doc: The sums of the `u8`s, saturated.
    <<: *binary
    as: u8
    meaning: a[i].saturating_add(b[i])
  saturating_sub_u8:
    doc: The differences of the `u8`s, saturated.
    <<: *binary
    as: u8
    meaning: a[i].saturating_sub(b[i])
  saturating_add_i8:
    doc: The sums of the `i8`s, saturated.
    <<: *binary
    as: i8
    meaning: a[i].saturating_add(b[i])
  saturating_sub_i8:
    doc: The differences of the `i8`s, saturated.
    <<: *binary
    as: i8
    meaning: a[i].saturating_sub(b[i])
  saturating_add_u16:
    doc: The sums of the `u16`s, saturated.
    <<: *binary
    as: u16
    meaning: a[i].saturating_add(b[i])
  saturating_sub_u16:
    doc: The differences of the `u16`s, saturated.
    <<: *binary
    as: u16
    meaning: a[i].saturating_sub(b[i])
  saturating_sub_i16:
    doc: The differences of the `i16`s, saturated.
    <<: *binary
    as: i16
    meaning: a[i].saturating_sub(b[i])
  min_u8:
    doc: The lesser of each two `u8`s.
    <<: *binary
    as: u8
    meaning: a[i].min(b[i])
  max_u8:
    doc: The greater of each two `u8`s.
    <<: *binary
    as: u8
    meaning: a[i].max(b[i])
  min_u16:
    doc: The lesser of each two `u16`s.
    <<: *binary
    as: u16
    meaning: a[i].min(b[i])
    default: a.sub_i16(a.saturating_sub_u16(b))
  max_u16:
    doc: The greater of each two `u16`s.
    <<: *binary
    as: u16
    meaning: a[i].max(b[i])
    default: b.add_i16(a.saturating_sub_u16(b))
  min_i16:
    doc: The lesser of each two `i16`s.
    <<: *binary
    as: i16
    meaning: a[i].min(b[i])
  max_i16:
    doc: The greater of each two `i16`s.
    <<: *binary
    as: i16
    meaning: a[i].max(b[i])
  greater_i8:
    doc: All ones in the `i8`s where `a > b`, and else 0.
    <<: *binary
    as: i8
    meaning: -i8::from(a[i] > b[i])
  equal_i8:
    doc: All ones in the `i8`s that are equal, and else 0.
    <<: *binary
    as: i8
    meaning: -i8::from(a[i] == b[i])
  greater_i16:
    doc: All ones in the `i16`s where `a > b`, and else 0.
    <<: *binary
    as: i16
    meaning: -i16::from(a[i] > b[i])
  equal_i16:
    doc: All ones in the `i16`s that are equal, and else 0.
    <<: *binary
    as: i16
    meaning: -i16::from(a[i] == b[i])
  mul_i16:
    doc: The products of the `i16`s, wrapping.
    <<: *binary
    as: i16
    meaning: a[i].wrapping_mul(b[i])
  mul_high_i16:
    doc: The upper halves of the products of the `i16`s.
    <<: *binary
    as: i16
    meaning: (a[i] as i32 * b[i] as i32 >> 16) as i16
  mul_high_u16:
    doc: The upper halves of the products of the `u16`s.
    <<: *binary
    as: u16
    meaning: (a[i] as u32 * b[i] as u32 >> 16) as u16
  mul_q15:
    doc: The products of the `i16`s over 2¹⁵, with halves rounded up, wrapping.
    <<: *binary
    as: i16
    meaning: (a[i] as i32 * b[i] as i32 + 0x4000 >> 15) as i16
    default: a.mul_high_i16(b).shift_left_i16(1).add_i16(a.mul_i16(b).shift_right_u16(14).add_i16(U32::splat(0x1_0001)).shift_right_u16(1))
  shift_left_i16:
    doc: The `i16`s, shifted left.
    takes: {a: u32, bits: below(16)}
    returns: u32
    as: i16
    meaning: a[i] << bits
  shift_right_u16:
    doc: The `u16`s, shifted right.
    takes: {a: u32, bits: below(16)}
    returns: u32
    as: u16
    meaning: a[i] >> bits
  shift_right_i16:
    doc: The `i16`s, shifted right.
    takes: {a: u32, bits: below(16)}
    returns: u32
    as: i16
    meaning: a[i] >> bits
  load_bytes:
    doc: Reads the first `bytes`, which need no alignment, and zeroes the rest.
    takes: {from: source(bytes.div_ceil(4) as usize), bytes: below(4 * LANES + 1)}
    returns: u32
    meaning: u32::from_ne_bytes([0, 1, 2, 3].map(|k| if 4 * i + k < bytes as usize { *from.cast::<u8>().add(4 * i + k) } else { 0 }))
  store_bytes:
    doc: Writes the first `bytes`, which need no alignment. Kernels use these two only if an ISA gives both.
    takes: {a: u32, to: target(bytes.div_ceil(4) as usize), bytes: below(4 * LANES + 1)}
    meaning: to.cast::<u8>().copy_from_nonoverlapping(a.as_ptr().cast(), bytes as usize)
  running_sums_u8:
    doc: Each of the first half of the `u8`s plus all those before it, as 16-bit numbers.
    takes: {a: u32}
    returns: u32
    meaning: |
      {
        let sum = |last: usize| (0..last + 1).map(|n| u16::from(a[n / 4].to_ne_bytes()[n % 4])).sum();
        core::mem::transmute::<[u16; 2], u32>([sum(2 * i), sum(2 * i + 1)])
      }
  scale_to_odd:
    doc: The `i32`s times `factor` in `f64`, each rounded to an odd integer unless it is whole, wrapping.
    takes: {a: u32, factor: factor}
    returns: u32
    meaning: |
      {
        let product = f64::from(a[i] as i32) * factor;
        let whole = product as i64;
        (whole - i64::from(product < whole as f64) | i64::from(product != whole as f64)) as u32
      }

  look_up:
    doc: For each `u8`, the byte at that place in a table of 256, which needs no alignment.
    takes: {a: u32, table: source(64)}
    returns: u32
    as: u8
    meaning: "*table.cast::<u8>().add(a[i] as usize)"

  load_i8_pairs:
    doc: Reads two `i8`s for each lane, and widens them to its two `i16`s.
    takes: {from: source16(LANES)}
    returns: u32
    meaning: |
      {
        let pair = *from.add(i);
        u32::from(pair as i8 as u16) | u32::from((pair >> 8) as i8 as u16) << 16
      }
  dot_i16:
    doc: "`c` plus the products of each lane's two `i16`s, wrapping."
    takes: {a: u32, b: u32, c: u32}
    returns: u32
    meaning: |
      {
        let product = |shift: u32| (i32::from((a[i] >> shift) as i16) * i32::from((b[i] >> shift) as i16)) as u32;
        c[i].wrapping_add(product(0)).wrapping_add(product(16))
      }
  dot_i8:
    doc: "`c` plus the products of each lane's four `i8`s, wrapping."
    takes: {a: u32, b: u32, c: u32}
    returns: u32
    meaning: |
      {
        let product = |shift: u32| i32::from((a[i] >> shift) as i8) * i32::from((b[i] >> shift) as i8);
        c[i].wrapping_add_signed(product(0) + product(8) + product(16) + product(24))
      }
    optional: true
  dot_u8_i8:
    doc: "`c` plus the products of each lane's four `u8`s of `a` and `i8`s of `b`, wrapping."
    takes: {a: u32, b: u32, c: u32}
    returns: u32
    meaning: |
      {
        let product = |shift: u32| i32::from((a[i] >> shift) as u8) * i32::from((b[i] >> shift) as i8);
        c[i].wrapping_add_signed(product(0) + product(8) + product(16) + product(24))
      }
    optional: true
  dot_bf16:
    doc: "`c` plus the products of each lane's two bfloat16s. Subnormals may count as zero."
    takes: {a: u32, b: u32, c: f32}
    returns: f32
    meaning: |
      {
        let product = |shift: u32| f32::from_bits(a[i] >> shift << 16) * f32::from_bits(b[i] >> shift << 16);
        c[i] + product(16) + product(0)
      }
    rounds: true
    optional: true
