//! `cargo gen`. It does not link the library, so it works when the specs break that build.

// The build script uses the rest of the generator.
#[allow(dead_code)]
#[path = "../../mod.rs"]
mod codegen;

mod platform;
mod skeleton;
mod table;

use clap::Parser;
use codegen::{Folders, Specs, Target, emit, probe, spec::Family};
use platform::Platform;
use proc_macro2::TokenStream;
use std::{
    error::Error,
    io::{self, Write},
    path::{Path, PathBuf},
    process::ExitCode,
};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// Works on the built-in specs, and on those in the folder that UKERN_SPECS names.
#[derive(Parser)]
#[command(name = "cargo gen", bin_name = "cargo gen")]
enum Command {
    /// Validates the specs, and type-checks the ISAs of one target
    Check {
        /// A target whose standard library is installed [default: this machine]
        #[arg(long, value_name = "TRIPLE")]
        target: Option<String>,
    },
    /// Prints every kernel's name, family and ISA, and whether this CPU runs it
    List,
    /// Prints the tiles of every family and ISA, as docs/kernels.md has them
    Table,
    /// Prints a kernel's Rust
    Show { kernel: String },
    /// Writes all the source that is generated for a target, and for the ISAs in UKERN_BUILD_ISAS
    Emit {
        #[arg(long, value_name = "TRIPLE")]
        target: String,
        #[arg(long, value_name = "DIR")]
        out: PathBuf,
    },
    /// Writes a working ISA file to fill in: into UKERN_SPECS if it is set, else into specs/
    NewIsa { name: String },
}

fn main() -> ExitCode {
    match run(Command::parse(), &mut io::stdout().lock()) {
        Ok(()) => ExitCode::SUCCESS,
        // The reader has seen enough, as `head` does.
        Err(error)
            if error.downcast_ref().map(io::Error::kind) == Some(io::ErrorKind::BrokenPipe) =>
        {
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run(command: Command, out: &mut impl Write) -> Result<()> {
    let checkout =
        Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).expect("this is gen/cli");
    let folders = Folders::with_env(checkout.join("specs"))?;
    match command {
        Command::Check { target } => check(&Specs::read(&folders)?, target.as_deref(), out),
        Command::List => list(&Specs::read(&folders)?, out),
        Command::Table => Ok(table::write(&Specs::read(&folders)?, out)?),
        Command::Show { kernel } => show(&Specs::read(&folders)?, &kernel, checkout, out),
        Command::Emit { target, out: folder } => {
            let target = Target::widest(&Platform::of(Some(&target))?.arch);
            emit::write(
                emit::files(&Specs::to_build(&folders, &target)?, &target),
                &folder,
                format,
            )?;
            Ok(writeln!(out, "wrote {}", folder.display())?)
        }
        Command::NewIsa { name } => {
            Ok(writeln!(out, "wrote {}", skeleton::write(&folders, &name)?.display())?)
        }
    }
}

fn check(specs: &Specs, triple: Option<&str>, out: &mut impl Write) -> Result<()> {
    let target = Target::widest(&Platform::of(triple)?.arch);
    let folder = tempfile::tempdir()?;
    let compiled = probe::check(&specs.ops, specs.isas_of(&target), triple, folder.path())?;
    let (isas, kernels) = (specs.isas.len(), specs.kernels.len());
    Ok(writeln!(
        out,
        "ok: {isas} ISAs and {kernels} kernels; type-checked [{}]",
        compiled.join(", ")
    )?)
}

fn list(specs: &Specs, out: &mut impl Write) -> Result<()> {
    let host = Platform::of(None)?;
    let mut rows = vec![["kernel", "family", "isa", "runs here"].map(String::from)];
    for kernel in &specs.kernels {
        let runs = host.runs(specs.isa_of(kernel));
        rows.push([&kernel.name, &kernel.family.name, &kernel.isa, &runs].map(String::from));
    }
    let [a, b, c] = [0, 1, 2].map(|i| rows.iter().map(|row| row[i].len()).max().unwrap_or(0));
    for [name, family, isa, runs] in rows {
        writeln!(out, "{name:a$}  {family:b$}  {isa:c$}  {runs}")?;
    }
    Ok(())
}

fn show(specs: &Specs, name: &str, checkout: &Path, out: &mut impl Write) -> Result<()> {
    let Some(kernel) = specs.kernels.iter().find(|kernel| kernel.name == name) else {
        return Err(format!("there is no kernel {name:?}; `cargo gen list` names them all").into());
    };
    let Family { name, group, .. } = &*kernel.family;
    let paths = [format!("{group}/{name}.rs"), format!("{group}/{name}"), group.clone()];
    if let Some(path) = paths.iter().find(|path| checkout.join("kernels").join(path).exists()) {
        writeln!(out, "// The rest of the algorithm is in kernels/{path}.")?;
    }
    let mut code = emit::kernel(kernel, specs.isa_of(kernel));
    code.extend(kernel.variant.shared());
    Ok(write!(out, "{}", format(code))?)
}

fn format(code: TokenStream) -> String {
    prettyplease::unparse(&syn::parse2(code).expect("the generator emits Rust items"))
}
