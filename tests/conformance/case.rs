//! Reads a family's cases and their parameters.

use serde_core::de::DeserializeOwned;
use serde_json::Value;
use std::{env, fs, path::PathBuf};
use ukern::{Layout, Padding, Window};

/// The bytes of `FAMILY.EXTENSION`, in `UKERN_CASES` or else among the project's cases.
pub fn read(family: &str, extension: &str) -> Vec<u8> {
    // Relative to the package's root, so that it also holds inside an emulator's file system.
    let folder = env::var_os("UKERN_CASES").unwrap_or("tests/conformance/cases".into());
    let path = PathBuf::from(folder).join(family).with_extension(extension);
    fs::read(&path).unwrap_or_else(|error| panic!("cannot read {}: {error}", path.display()))
}

pub struct Case {
    pub name: String,
    pub op: String,
    /// `[atol, rtol]`, or nothing if the call must fail.
    pub tolerance: Option<[f64; 2]>,
    params: Value,
}

impl Case {
    pub fn all(family: &str) -> Vec<Self> {
        let lines = read(family, "jsonl");
        let values = serde_json::Deserializer::from_slice(&lines).into_iter();
        values.map(|value| Self::new(value.expect("a case should be JSON"))).collect()
    }

    fn new(case: Value) -> Self {
        let succeeds = case["error"] != true;
        Self {
            name: field(&case, "name"),
            op: field(&case, "op"),
            tolerance: succeeds.then(|| [field(&case, "atol"), field(&case, "rtol")]),
            params: field(&case, "params"),
        }
    }

    pub fn param<T: DeserializeOwned>(&self, key: &str) -> T {
        field(&self.params, key)
    }

    pub fn layout(&self) -> Layout {
        match self.param::<String>("layout").as_str() {
            "nhwc" => Layout::Nhwc,
            "nchw" => Layout::Nchw,
            unknown => panic!("unknown layout {unknown:?}"),
        }
    }

    pub fn window(&self) -> Window {
        let padding = match self.params["pad"].as_str() {
            Some("valid") => Padding::Valid,
            Some("same") => Padding::Same,
            _ => Padding::Explicit(self.param("pad")),
        };
        Window::new(self.param("kernel"))
            .stride(self.param("stride"))
            .dilation(self.param("dilation"))
            .padding(padding)
    }
}

fn field<T: DeserializeOwned>(object: &Value, key: &str) -> T {
    T::deserialize(&object[key]).unwrap_or_else(|error| panic!("{key:?} in {object}: {error}"))
}
