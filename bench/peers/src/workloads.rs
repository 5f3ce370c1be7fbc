//! The workloads file: a map from each suite's name to its list of cases.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use serde_json::{Map, Value};

/// The cases stay untyped until their suite runs, so a file may hold suites that are unknown here.
pub struct Workloads(Map<String, Value>);

impl Workloads {
    /// Reads `path`, or else `bench/workloads.yaml`.
    pub fn load(path: Option<&Path>) -> Result<Self> {
        let default = concat!(env!("CARGO_MANIFEST_DIR"), "/../workloads.yaml");
        let path = path.unwrap_or(Path::new(default));
        let read = || anyhow::Ok(serde_yaml::from_str(&fs::read_to_string(path)?)?);
        read().map(Self).with_context(|| format!("cannot read {}", path.display()))
    }

    pub fn cases(&self, suite: &str) -> Result<&[Value]> {
        let cases = self.0.get(suite).and_then(Value::as_array).filter(|cases| !cases.is_empty());
        Ok(cases.with_context(|| format!("the workloads list no cases under `{suite}`"))?)
    }
}

/// A case on one short line, such as `x 1×28×28×64, kernel 2, nchw`.
pub fn label(case: &Value) -> String {
    let field = |(key, value): (&String, &Value)| match value {
        Value::Bool(true) => key.clone(),
        Value::String(word) => word.clone(),
        _ => format!("{key} {}", label(value)),
    };
    match case {
        Value::Object(fields) => fields.iter().map(field).collect::<Vec<_>>().join(", "),
        Value::Array(items) => items.iter().map(label).collect::<Vec<_>>().join("×"),
        Value::String(word) => word.clone(),
        scalar => scalar.to_string(),
    }
}
