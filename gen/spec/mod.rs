//! Reads the spec folders into a checked model.

mod code;
mod family;
mod folders;
mod isa;
mod kernels;
mod ops;
mod prelude;
mod yaml;

pub use family::{DataType, Family, Format};
pub use folders::Folders;
pub use isa::{Isa, check_isa_name, is_plain_name, read as read_isas};
pub use kernels::{Kernel, read as read_kernels};
pub use ops::{Element, Kind, Op};
pub use yaml::{Fields, File, Node};

use super::{Error, Result, Target, error::list};
use std::{env, rc::Rc};

pub struct Specs {
    pub ops: Vec<Op>,
    /// From the last choice to the first.
    pub isas: Vec<Isa>,
    /// `isas` before `UKERN_BUILD_ISAS` filters them.
    pub defined_isas: Vec<Isa>,
    /// By name, whatever features are on.
    pub families: Vec<Rc<Family>>,
    /// Within one family and ISA, the preferred kernel comes first.
    pub kernels: Vec<Kernel>,
}

impl Specs {
    pub fn read(folders: &Folders) -> Result<Self> {
        let ops = folders.ops()?;
        let isas = read_isas(&folders.files("isa")?, &ops)?;
        let files = folders.files("kernels")?;
        let families = family::read(&files)?;
        let kernels = read_kernels(&files, &families, &isas)?;
        Ok(Self { ops, defined_isas: isas.clone(), isas, families, kernels })
    }

    /// The specs, less the ISAs that `UKERN_BUILD_ISAS` does not ask for, if it names any.
    pub fn to_build(folders: &Folders, target: &Target) -> Result<Self> {
        let mut specs = Self::read(folders)?;
        if !target.has_std {
            // Then an ISA is built only if its features are on at compile time.
            specs.isas.iter_mut().for_each(|isa| isa.detect = None);
        }
        specs.keep_isas(&env::var_os("UKERN_BUILD_ISAS").unwrap_or_default().to_string_lossy())?;
        Ok(specs)
    }

    fn keep_isas(&mut self, names: &str) -> Result<()> {
        let mut kept = vec!["scalar".to_owned()];
        for name in names.replace(',', " ").split_whitespace() {
            let Some(isa) = self.isas.iter().find(|isa| isa.name.eq_ignore_ascii_case(name)) else {
                let known = list(self.isas.iter().map(|isa| &isa.name));
                let problem = format!("there is no {name:?}; expected some of {known}");
                return Err(Error::new("UKERN_BUILD_ISAS", problem));
            };
            kept.extend_from_slice(self.kernel_sources(isa));
        }
        if kept.len() > 1 {
            self.isas.retain(|isa| kept.contains(&isa.name));
            self.kernels.retain(|kernel| kept.contains(&kernel.isa));
        }
        Ok(())
    }

    /// The names of `isa`, and of the ancestors whose kernels it shares.
    pub fn kernel_sources<'a>(&self, isa: &'a Isa) -> &'a [String] {
        let shares =
            |name: &&String| self.isas.iter().any(|isa| isa.name == **name && isa.shares_kernels);
        &isa.lineage[..=isa.lineage.iter().take_while(shares).count()]
    }

    pub fn isa_of(&self, kernel: &Kernel) -> &Isa {
        self.isas.iter().find(|isa| isa.name == kernel.isa).expect("a kernel is of a known ISA")
    }

    /// The kernels that are built for `isa` itself.
    pub fn kernels_of(&self, isa: &Isa, target: &Target) -> Vec<&Kernel> {
        let is_built = |kernel: &&Kernel| {
            kernel.isa == isa.name
                && target.has(kernel.data_type.feature.as_deref())
                && target.has(kernel.feature.as_deref())
        };
        self.kernels.iter().filter(is_built).collect()
    }

    pub fn isas_of(&self, target: &Target) -> Vec<&Isa> {
        self.isas.iter().filter(|isa| target.holds(isa)).collect()
    }
}
