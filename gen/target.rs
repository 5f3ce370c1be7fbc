//! What a build is for, which decides the ISAs that it holds.

use super::spec::Isa;
use std::env;

pub struct Target {
    /// As in `cfg(target_arch)`.
    pub arch: String,
    /// Whether it has the standard library, and so run-time detection.
    pub has_std: bool,
    /// The CPU features that are on at compile time, or `None` for all of them.
    pub cpu_features: Option<Vec<String>>,
    /// The crate's features that are on, or `None` for all of them.
    pub cargo_features: Option<Vec<String>>,
}

impl Target {
    /// The target of the running build script. `cfg!` would describe the host.
    pub fn from_cargo() -> Self {
        let read = |name| env::var(name).unwrap_or_default();
        let read_list = |name| Some(read(name).split(',').map(String::from).collect());
        Self {
            arch: read("CARGO_CFG_TARGET_ARCH"),
            has_std: read("CARGO_CFG_TARGET_OS") != "none",
            cpu_features: read_list("CARGO_CFG_TARGET_FEATURE"),
            cargo_features: read_list("CARGO_CFG_FEATURE"),
        }
    }

    /// Every ISA that some build for `arch` can hold.
    pub fn widest(arch: &str) -> Self {
        Self { arch: arch.into(), has_std: true, cpu_features: None, cargo_features: None }
    }

    pub fn holds(&self, isa: &Isa) -> bool {
        let may_run =
            isa.detect.is_some() || isa.features.iter().all(|name| is_on(&self.cpu_features, name));
        let wanted = isa.opt_in.as_ref().is_none_or(|opt_in| {
            !opt_in.arch.contains(&self.arch) || self.has(Some(&opt_in.cargo_feature))
        });
        isa.is_for(&self.arch) && may_run && wanted
    }

    /// Whether the Cargo feature, if there is one, is on.
    pub fn has(&self, feature: Option<&str>) -> bool {
        feature.is_none_or(|feature| is_on(&self.cargo_features, feature))
    }
}

fn is_on(on: &Option<Vec<String>>, name: &str) -> bool {
    on.as_ref().is_none_or(|on| on.iter().any(|each| each == name))
}
