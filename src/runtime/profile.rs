//! The CPU profiles in use: the detected ones, and the caller's overrides.

use super::{
    error::{Result, refuse},
    sync::{Mutex, lock},
};
use crate::kernels::simd::{ISAS, profile::CpuProfile};
use alloc::{boxed::Box, vec::Vec};

/// The spec's profile of `ISAS[position]`, with the cache sizes that the system reports.
#[cfg(not(target_os = "none"))]
#[inline]
pub fn get_detected(position: usize) -> &'static CpuProfile {
    static PROFILES: std::sync::OnceLock<[CpuProfile; ISAS.len()]> = std::sync::OnceLock::new();

    #[cold]
    fn detect_profiles() -> [CpuProfile; ISAS.len()] {
        let sizes = super::caches::detect_cache_bytes();
        let [l1, l2, l3] = [0, 1, 2]
            .map(|level| sizes[level].filter(|size| CpuProfile::FIELDS[level].1.contains(size)));
        core::array::from_fn(|position| {
            let spec = ISAS[position].profile;
            CpuProfile {
                l1_bytes: l1.unwrap_or(spec.l1_bytes),
                l2_bytes: l2.unwrap_or(spec.l2_bytes),
                l3_bytes: l3.unwrap_or(spec.l3_bytes),
                ..spec
            }
        })
    }

    &PROFILES.get_or_init(detect_profiles)[position]
}

/// Nothing is detected without an operating system.
#[cfg(target_os = "none")]
#[inline]
pub fn get_detected(position: usize) -> &'static CpuProfile {
    &ISAS[position].profile
}

/// Checks `profile`, and returns its one static copy. That keeps an `Isa` small and `Copy`.
pub fn intern(profile: CpuProfile) -> Result<&'static CpuProfile> {
    static INTERNED: Mutex<Vec<&CpuProfile>> = Mutex::new(Vec::new());

    for ((name, range), value) in CpuProfile::FIELDS.into_iter().zip(profile.to_array()) {
        if !range.contains(&value) {
            refuse!(Invalid, name, "expected {} to {}, found {value}", range.start(), range.end());
        }
    }
    let mut interned = lock(&INTERNED);
    let index = interned.binary_search_by_key(&profile.to_array(), |known| known.to_array());
    let index = index.unwrap_or_else(|index| {
        interned.insert(index, Box::leak(Box::new(profile)));
        index
    });
    Ok(interned[index])
}
