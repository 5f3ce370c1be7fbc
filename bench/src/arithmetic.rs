//! The limit of a product: a loop of its kernel's vector operation that never leaves the registers.

use std::hint::black_box;
use std::time::Duration;

use ukern::Isa;
use ukern::micro::KernelInfo;
use ukern::simd::{FloatOps, Routine, Simd, U32Ops, Vector};

use crate::timing::measure;

/// Small enough that no sum grows, and large enough that no product is denormal.
const FACTOR: f32 = 1e-10;

/// The vector operation that a product's kernel is built on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    MulAddF32,
    MulAddF64,
    DotBf16,
    DotI16,
    DotU8I8,
    DotI8,
}

impl Operation {
    /// The operation of a product's kernel, whose name starts with its format.
    ///
    /// # Panics
    /// If the format is new, since a guess would hold it to the wrong limit.
    pub fn of(kernel: &KernelInfo) -> Self {
        match kernel.name().split_once(kernel.family()).map(|(format, _)| format) {
            Some("f32_" | "f32_f16_" | "f32_bf16_") => Self::MulAddF32,
            Some("f64_") => Self::MulAddF64,
            Some("bf16_") => Self::DotBf16,
            Some("i16_i8_" | "i16_") => Self::DotI16,
            Some("u8_i8_") => Self::DotU8I8,
            Some("i8_") => Self::DotI8,
            _ => panic!("the format of {} has no limit", kernel.name()),
        }
    }

    /// The unit of throughput, in which a multiply-add counts twice.
    pub fn unit(self) -> &'static str {
        match self {
            Self::MulAddF32 | Self::MulAddF64 | Self::DotBf16 => "FLOP/s",
            Self::DotI16 | Self::DotU8I8 | Self::DotI8 => "OP/s",
        }
    }

    /// Times `count` scalar multiply-adds, done in whole vectors.
    pub(crate) fn time(self, isa: Isa, count: u64) -> Duration {
        let time = |few_chains| {
            // SAFETY: the routine asks only for an ISA that the CPU runs, as every `Isa` is.
            measure(|| unsafe { isa.run(BareLoop { operation: self, count, few_chains }) }).1
        };
        match self {
            Self::MulAddF32 | Self::MulAddF64 => time(false),
            // An ISA may spell a dot product in several steps, whose registers many chains spill.
            _ => time(false).min(time(true)),
        }
    }
}

#[derive(Clone, Copy)]
struct BareLoop {
    operation: Operation,
    count: u64,
    few_chains: bool,
}

impl Routine for BareLoop {
    type Output = ();

    #[inline(always)]
    unsafe fn run<S: Simd>(self) {
        // In every step the product uses the sum, or it could be hoisted out of the loop.
        macro_rules! chains {
            ($group:literal, $one:expr, $factor:expr, |$sum:ident, $by:ident| $step:expr) => {{
                let $by = $factor;
                // Latency times pipes is at most 16 where there are 32 registers, and 12 where
                // there are 16. One more register holds the factor.
                match if self.few_chains { 0 } else { S::REGISTERS } {
                    32.. => chains!(@ $group, [$one; 24], $sum, $step),
                    16.. => chains!(@ $group, [$one; 14], $sum, $step),
                    _ => chains!(@ $group, [$one; 6], $sum, $step),
                }
            }};
            // A macro, since a closure would not have the ISA's features.
            (@ $group:literal, $ones:expr, $sum:ident, $step:expr) => {{
                // Chains that were known to start equal would be merged. They are hidden one by one,
                // since a hidden array would stay partly in memory.
                let mut sums = $ones;
                for chain in &mut sums {
                    *chain = black_box(*chain);
                }
                for _ in 0..self.count.div_ceil($group * lanes(&sums)) {
                    for chain in &mut sums {
                        let $sum = *chain;
                        *chain = $step;
                    }
                }
                for chain in sums {
                    black_box(chain);
                }
            }};
        }

        let factor = black_box(FACTOR);
        // SAFETY: the caller promises that the CPU runs `S`; no operation here touches memory.
        unsafe {
            let (one, words) = (S::F32::splat(1.0), S::U32::splat(factor.to_bits()));
            match self.operation {
                Operation::MulAddF32 => {
                    chains!(1, one, S::F32::splat(factor), |sum, by| mul_add(sum, by))
                }
                Operation::MulAddF64 => {
                    let one = S::F64::splat(1.0);
                    chains!(1, one, S::F64::splat(factor.into()), |sum, by| mul_add(sum, by))
                }
                Operation::DotBf16 => {
                    chains!(2, one, words, |sum, by| sum.cast::<S::U32>().dot_bf16(by, sum))
                }
                Operation::DotI16 => chains!(2, words, words, |sum, by| sum.dot_i16(by, sum)),
                Operation::DotU8I8 => {
                    chains!(4, words, words, |sum, by| sum.dot_u8_i8(by, sum))
                }
                Operation::DotI8 => chains!(4, words, words, |sum, by| sum.dot_i8(by, sum)),
            }
        }
    }
}

fn lanes<V: Vector>(vectors: &[V]) -> u64 {
    (vectors.len() * V::LANES) as u64
}

/// # Safety
/// The CPU must run `V`'s ISA.
#[inline(always)]
unsafe fn mul_add<V: FloatOps>(sum: V, factor: V) -> V {
    // NEON's FMA overwrites its addend, so that is the sum too; but on a two-operand ISA this
    // takes a copy of each chain, and 16 registers would spill.
    let addend = if V::Isa::REGISTERS >= 32 { sum } else { factor };
    // SAFETY: the caller's promise.
    unsafe { sum.mul_add(factor, addend) }
}
