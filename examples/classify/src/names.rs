//! The names of ImageNet's classes.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use classify::{CLASSES, hub};
use serde_json::Value;

/// timm's own configurations have no names.
const REPOSITORY: &str = "microsoft/resnet-50";
const FILE: &str = "config.json";

/// The names in the configuration in `folder` if it has them, and else those on Hugging Face.
pub fn load(folder: Option<&Path>) -> Result<Vec<String>> {
    match folder.map(|folder| read(&folder.join(FILE))) {
        Some(Ok(names)) => Ok(names),
        _ => read(&hub::fetch(REPOSITORY, FILE)?),
    }
}

fn read(path: &Path) -> Result<Vec<String>> {
    let parse = || {
        let config: Value = serde_json::from_slice(&fs::read(path)?)?;
        let name = |class: usize| Some(config["id2label"][class.to_string()].as_str()?.into());
        (0..CLASSES).map(name).collect::<Option<_>>().context("`id2label` lacks a class")
    };
    parse().with_context(|| format!("cannot read {}", path.display()))
}
