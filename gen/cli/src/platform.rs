//! What the compiler knows of a target, or of this CPU.

use crate::{
    Result,
    codegen::{probe::rustc, spec::Isa},
};

pub struct Platform {
    pub arch: String,
    features: Vec<String>,
}

impl Platform {
    /// The target `triple`, or else this machine.
    pub fn of(triple: Option<&str>) -> Result<Self> {
        let which =
            triple.map_or("-Ctarget-cpu=native".into(), |triple| format!("--target={triple}"));
        let output = rustc()
            .args(["--print=cfg", &which])
            .output()
            .map_err(|error| format!("rustc: {error}"))?;
        let cfg = String::from_utf8(output.stdout)?;
        let values = |key: &str| {
            let values = cfg.lines().filter_map(|line| line.strip_prefix(key)?.strip_prefix('='));
            values.map(|value| value.trim_matches('"').to_owned()).collect::<Vec<_>>()
        };
        let Some(arch) = values("target_arch").pop() else {
            return Err(format!(
                "rustc refuses `{which}`; expected one of `rustc --print target-list`"
            )
            .into());
        };
        Ok(Self { arch, features: values("target_feature") })
    }

    /// `yes` or `no`, and what a build needs to hold `isa`.
    pub fn runs(&self, isa: &Isa) -> String {
        if !isa.is_for(&self.arch) || !isa.features.iter().all(|name| self.features.contains(name))
        {
            return "no".into();
        }
        match &isa.opt_in {
            Some(opt_in) if opt_in.arch.contains(&self.arch) => {
                format!("yes, with --features {}", opt_in.cargo_feature)
            }
            _ => "yes".into(),
        }
    }
}
