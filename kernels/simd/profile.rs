//! The CPU profile. The generator loads this file too, to check the values in the ISA specs.

use core::ops::RangeInclusive;

/// The cache sizes and rates of one core, from which operators derive their blocks and cost models.
///
/// `Isa::profile` reads it, and `Isa::with_profile` overrides it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct CpuProfile {
    /// The size of the L1 data cache, from 4 KiB to 1 MiB.
    pub l1_bytes: usize,
    /// The size of the L2 cache, from 16 KiB to 64 MiB.
    pub l2_bytes: usize,
    /// The size of the last-level cache, from 16 KiB to 1 GiB. Outputs that would not stay in it are
    /// written with non-temporal stores.
    pub l3_bytes: usize,
    /// The size of a cache line, from 16 to 256.
    pub line_bytes: usize,
    /// The time of one vector multiply-add at full throughput. Like the other two, it is from 1 to 10⁶.
    pub multiply_add_picoseconds: usize,
    /// The time to read or write one byte in the caches.
    pub cache_byte_picoseconds: usize,
    /// The time to read one byte from main memory.
    pub memory_byte_picoseconds: usize,
}

impl CpuProfile {
    /// The name and the valid range of each field, in the order of declaration.
    pub(crate) const FIELDS: [(&str, RangeInclusive<usize>); 7] = [
        ("l1_bytes", 4 << 10..=1 << 20),
        ("l2_bytes", 16 << 10..=64 << 20),
        ("l3_bytes", 16 << 10..=1 << 30),
        ("line_bytes", 16..=256),
        ("multiply_add_picoseconds", 1..=1_000_000),
        ("cache_byte_picoseconds", 1..=1_000_000),
        ("memory_byte_picoseconds", 1..=1_000_000),
    ];

    /// The values of [`FIELDS`](Self::FIELDS).
    pub(crate) fn to_array(self) -> [usize; 7] {
        [
            self.l1_bytes,
            self.l2_bytes,
            self.l3_bytes,
            self.line_bytes,
            self.multiply_add_picoseconds,
            self.cache_byte_picoseconds,
            self.memory_byte_picoseconds,
        ]
    }

    /// The nanoseconds to read or write `bytes` in the caches.
    #[inline]
    pub(crate) fn time_bytes(&self, bytes: f32) -> f32 {
        bytes * self.cache_byte_picoseconds as f32 * 1e-3
    }

    /// The nanoseconds for `count` vector multiply-adds.
    #[inline]
    pub(crate) fn time_multiply_adds(&self, count: f32) -> f32 {
        count * self.multiply_add_picoseconds as f32 * 1e-3
    }

    /// The bytes that stay in the L1 cache between two passes, beside a stream of other data.
    #[inline]
    pub(crate) const fn l1_block_bytes(&self) -> usize {
        self.l1_bytes * 2 / 3
    }

    /// The bytes that stay in the L2 cache between two passes, and are soon read again. A larger
    /// block already repays its set-up.
    #[inline]
    pub(crate) fn l2_block_bytes(&self) -> usize {
        (self.l2_bytes / 4).min(128 << 10)
    }
}
