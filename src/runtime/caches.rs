//! Detects the sizes of the data caches.

/// The sizes of levels 1 to 3 of the first CPU, from sysfs. It does not allocate.
#[cfg(any(target_os = "linux", target_os = "android"))]
pub fn detect_cache_bytes() -> [Option<usize>; 3] {
    use std::{fs::File, io::Read};

    fn read_kib(path: &str) -> Option<usize> {
        let mut text = [0; 16];
        let len = File::open(path).ok()?.read(&mut text).ok()?;
        str::from_utf8(&text[..len]).ok()?.trim_ascii_end().strip_suffix('K')?.parse().ok()
    }

    // Index 1 is the instruction cache.
    let paths = [
        "/sys/devices/system/cpu/cpu0/cache/index0/size",
        "/sys/devices/system/cpu/cpu0/cache/index2/size",
        "/sys/devices/system/cpu/cpu0/cache/index3/size",
    ];
    paths.map(|path| read_kib(path)?.checked_mul(1 << 10))
}

/// Other platforms use the sizes in the ISA's spec.
#[cfg(not(any(target_os = "linux", target_os = "android")))]
pub fn detect_cache_bytes() -> [Option<usize>; 3] {
    [None; 3]
}
