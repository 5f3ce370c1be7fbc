//! The other libraries, and the three ways of calling them.

pub mod faer;
pub mod gemm;
pub mod matrixmultiply;
mod native;
mod python;
pub mod rten;

use std::path::PathBuf;
use std::process::{Command, Stdio};

use anyhow::{Result, ensure};

use crate::contest::{Entry, Problem};

pub enum Peer<P> {
    /// A Rust crate, with the function that lists its variants for a problem.
    Crate(&'static str, fn(&P) -> Vec<Entry<P>>),
    /// A C or C++ library behind `native/NAME.cpp`, which is linked in at run time.
    Native(&'static str),
    /// A Python package behind `python/NAME_peer.py`, which times itself in a helper process.
    Python(&'static str),
}

/// Sets up each of a peer's ways to solve a problem, of which the fastest counts. There are none
/// if it cannot do the case. The entries are for that problem alone, and must not outlive it.
pub type Entrant<P> = Box<dyn Fn(&mut P) -> Result<Vec<Entry<P>>>>;

impl<P: Problem> Peer<P> {
    pub fn name(&self) -> &'static str {
        let (Self::Crate(name, _) | Self::Native(name) | Self::Python(name)) = self;
        name
    }

    /// Installs the peer if need be, and starts it.
    pub fn load(&self) -> Result<Entrant<P>> {
        match *self {
            Self::Crate(_, variants) => Ok(Box::new(move |problem| Ok(variants(problem)))),
            Self::Native(name) => native::load(&install(name)?),
            Self::Python(name) => python::load(&install(name)?, name),
        }
    }
}

/// Returns the peer's shim or interpreter.
fn install(name: &str) -> Result<PathBuf> {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/install");
    let output = Command::new(script).arg(name).stderr(Stdio::inherit()).output()?;
    ensure!(output.status.success(), "`{script} {name}` failed");
    Ok(str::from_utf8(&output.stdout)?.trim_end().into())
}
