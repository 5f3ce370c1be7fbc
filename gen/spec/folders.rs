//! Finds the spec files.

use super::{File, Op, ops};
use crate::codegen::{Error, Result};
use std::{
    env, fs,
    path::{Path, PathBuf},
};

const PARTS: [&str; 2] = ["isa", "kernels"];

pub struct Folders {
    pub built_in: PathBuf,
    pub user: Option<PathBuf>,
}

impl Folders {
    /// The built-in folder, and the one that `UKERN_SPECS` names.
    pub fn with_env(built_in: PathBuf) -> Result<Self> {
        let user = env::var_os("UKERN_SPECS").filter(|path| !path.is_empty()).map(PathBuf::from);
        // A build script runs in the crate's folder, which is not where its user stands.
        if let Some(user) = user.as_ref().filter(|user| user.is_relative()) {
            return Err(refuse(
                user,
                "an absolute path; in Cargo's `[env]`, set `relative = true`",
            ));
        }
        Ok(Self { built_in, user })
    }

    pub fn ops(&self) -> Result<Vec<Op>> {
        ops::read(&File::read(&self.built_in.join("ops.yaml"), false)?)
    }

    /// The folders whose changes call for a new build.
    pub fn watched(&self) -> Vec<PathBuf> {
        let mut watched = vec![self.built_in.clone()];
        if let Some(user) = &self.user {
            // Watching the whole folder notices a new `isa/` or `kernels/`, but if it is a
            // project's root then it holds the build's output too, and would never be fresh.
            if user.join("Cargo.toml").exists() {
                let parts = PARTS.map(|part| user.join(part));
                watched.extend(parts.into_iter().filter(|part| part.is_dir()));
            } else {
                watched.push(user.clone());
            }
        }
        watched
    }

    /// The YAML files of one subfolder, built-in ones first, each folder's in name order. The built-in
    /// kernel files are in a directory for each group.
    pub(super) fn files(&self, part: &str) -> Result<Vec<File>> {
        let mut files = read_folder(&self.built_in.join(part), false)?;
        for group in list_directory(&self.built_in.join(part))?.iter().filter(|path| path.is_dir())
        {
            files.extend(read_folder(group, false)?);
        }
        match &self.user {
            Some(user) if user.join(part).exists() => {
                files.extend(read_folder(&user.join(part), true)?)
            }
            Some(user) if !PARTS.iter().any(|part| user.join(part).is_dir()) => {
                return Err(refuse(user, "a folder that holds `isa/`, `kernels/` or both"));
            }
            _ => {}
        }
        Ok(files)
    }
}

fn refuse(user: &Path, expected: &str) -> Error {
    Error::new(format!("UKERN_SPECS={}", user.display()), format!("expected {expected}"))
}

fn read_folder(folder: &Path, from_user: bool) -> Result<Vec<File>> {
    let paths = list_directory(folder)?;
    paths.iter().filter(|path| is_spec(path)).map(|path| File::read(path, from_user)).collect()
}

/// Its entries, in name order.
fn list_directory(directory: &Path) -> Result<Vec<PathBuf>> {
    let mut paths = fs::read_dir(directory)
        .and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>, _>>())
        .map_err(|error| Error::in_file(directory, error))?;
    paths.sort();
    Ok(paths)
}

/// Hidden files are editors' locks and macOS's metadata.
fn is_spec(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    !name.starts_with('.') && (name.ends_with(".yaml") || name.ends_with(".yml"))
}
