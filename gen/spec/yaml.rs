//! YAML values that know their file and key path. Only this file names `serde_yaml`.

use crate::codegen::{Error, Result, error::list};
use serde_yaml::Value;
use std::{
    fmt, fs,
    ops::RangeInclusive,
    path::{Path, PathBuf},
};

const MAX_FILE_BYTES: u64 = 256 << 10;
/// The parser's time grows with the square of the depth of `[[[…`.
const MAX_BRACKET_DEPTH: usize = 256;

pub struct File {
    pub path: PathBuf,
    pub from_user: bool,
    value: Value,
}

impl File {
    pub fn read(path: &Path, from_user: bool) -> Result<Self> {
        let value = parse(path).map_err(|problem| Error::in_file(path, problem))?;
        Ok(Self { path: path.into(), from_user, value })
    }

    pub fn root(&self) -> Node<'_> {
        Node { file: self, keys: String::new(), value: &self.value }
    }
}

fn parse(path: &Path) -> Result<Value, Box<dyn std::error::Error>> {
    let metadata = fs::metadata(path)?;
    if !metadata.is_file() || metadata.len() > MAX_FILE_BYTES {
        return Err(format!("expected a file of at most {MAX_FILE_BYTES} bytes").into());
    }
    let text = fs::read_to_string(path)?;
    if bracket_depth(&text) > MAX_BRACKET_DEPTH {
        return Err(format!("expected brackets at most {MAX_BRACKET_DEPTH} deep").into());
    }
    // The typed reader would accept duplicate keys and ignore `<<`; a `Value` does neither.
    let mut value = serde_yaml::from_str(text.trim_start_matches('\u{feff}'))
        .map_err(|error| format!("{error}{}", invisible_cause(&text).unwrap_or_default()))?;
    apply_merges(&mut value)?;
    Ok(value)
}

/// The parser does not name these two, and an editor does not show them.
fn invisible_cause(text: &str) -> Option<String> {
    text.lines().zip(1..).find_map(|(line, number)| {
        let is_tabbed = line.trim_start_matches(' ').starts_with('\t');
        let cause = if is_tabbed {
            "a tab"
        } else {
            line.contains('\u{a0}').then_some("a no-break space")?
        };
        Some(format!("; line {number} has {cause}, where YAML expects plain spaces"))
    })
}

fn bracket_depth(text: &str) -> usize {
    let depths = text.bytes().scan(0_usize, |depth, byte| {
        *depth = match byte {
            b'[' | b'{' => *depth + 1,
            b']' | b'}' => depth.saturating_sub(1),
            _ => *depth,
        };
        Some(*depth)
    });
    depths.max().unwrap_or(0)
}

/// Innermost first, since one pass of `apply_merge` leaves a merged map's own `<<` behind.
fn apply_merges(value: &mut Value) -> serde_yaml::Result<()> {
    match value {
        Value::Mapping(map) => map.values_mut().try_for_each(apply_merges)?,
        Value::Sequence(items) => items.iter_mut().try_for_each(apply_merges)?,
        _ => {}
    }
    if value.get("<<").is_some() { value.apply_merge() } else { Ok(()) }
}

#[derive(Clone)]
pub struct Node<'a> {
    file: &'a File,
    keys: String,
    value: &'a Value,
}

impl<'a> Node<'a> {
    pub fn error(&self, problem: impl fmt::Display) -> Error {
        match self.keys.as_str() {
            "" => Error::in_file(&self.file.path, problem),
            keys => Error::in_file(&self.file.path, format!("{keys}: {problem}")),
        }
    }

    pub fn is_from_user(&self) -> bool {
        self.file.from_user
    }

    pub fn is_map(&self) -> bool {
        self.value.is_mapping()
    }

    pub fn expected(&self, what: impl fmt::Display) -> Error {
        let found = match self.value {
            Value::Null => "nothing".into(),
            Value::Bool(value) => format!("`{value}`"),
            Value::Number(value) => format!("`{value}`"),
            Value::String(text) => format!("{:?}", text.chars().take(60).collect::<String>()),
            Value::Sequence(_) => "a list".into(),
            Value::Mapping(_) => "a map".into(),
            Value::Tagged(tagged) => format!("the tag `{}`", tagged.tag),
        };
        self.error(format!("expected {what}, found {found}"))
    }

    fn child(&self, key: &str, value: &'a Value) -> Self {
        let dot = if self.keys.is_empty() || key.starts_with('[') { "" } else { "." };
        Self { file: self.file, keys: format!("{}{dot}{}", self.keys, key.escape_debug()), value }
    }

    pub fn text(&self) -> Option<&'a str> {
        // `as_str` would look through a tag, and so drop the `!x` of `!x && y`.
        if let Value::String(text) = self.value { Some(text) } else { None }
    }

    /// Text that is safe in an identifier, an attribute or a `cfg`.
    pub fn word(&self) -> Result<String> {
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "_-.".contains(c);
        let word = self.text().filter(|text| !text.is_empty() && text.chars().all(is_plain));
        word.map(String::from).ok_or_else(|| self.expected("a name"))
    }

    pub fn words(&self) -> Result<Vec<String>> {
        self.items().iter().map(Node::word).collect()
    }

    pub fn one_of<T>(
        &self,
        options: impl IntoIterator<Item = T> + Clone,
        name: impl Fn(&T) -> &str,
    ) -> Result<T> {
        options.clone().into_iter().find(|option| Some(name(option)) == self.text()).ok_or_else(
            || {
                let names = options.into_iter().map(|option| name(&option).to_owned());
                self.expected(format!("one of {}", list(names)))
            },
        )
    }

    pub fn flag(&self) -> Result<bool> {
        self.value.as_bool().ok_or_else(|| self.expected("`true` or `false`"))
    }

    pub fn number(&self, range: RangeInclusive<usize>) -> Result<usize> {
        let number = self.value.as_u64().or_else(|| self.text()?.parse().ok());
        let number = number.and_then(|number| usize::try_from(number).ok());
        number.filter(|number| range.contains(number)).ok_or_else(|| {
            self.expected(format!("a whole number from {} to {}", range.start(), range.end()))
        })
    }

    /// A finite number. YAML reads some, such as `1e-5`, as text.
    pub fn real(&self) -> Result<f64> {
        let number = self.value.as_f64().or_else(|| self.text()?.parse().ok());
        number.filter(|number| number.is_finite()).ok_or_else(|| self.expected("a finite number"))
    }

    /// The items of a list. Any other value is a list of one.
    pub fn items(&self) -> Vec<Self> {
        match self.value {
            Value::Sequence(items) => {
                (0..).zip(items).map(|(i, item)| self.child(&format!("[{i}]"), item)).collect()
            }
            _ => vec![self.clone()],
        }
    }

    /// The entries of a map, in the file's order.
    pub fn entries(&self) -> Result<Vec<(&'a str, Self)>> {
        let Value::Mapping(map) = self.value else { return Err(self.expected("a map of keys")) };
        let entry = |(key, value): (&'a Value, &'a Value)| match key {
            Value::String(key) => Ok((key.as_str(), self.child(key, value))),
            _ => Err(Self { value: key, ..self.clone() }.expected("a name as a key")),
        };
        map.iter().map(entry).collect()
    }

    /// A map that has no key outside `known`.
    pub fn fields(&self, known: &[&str]) -> Result<Fields<'a>> {
        let entries = self.entries()?;
        match entries.iter().find(|(key, _)| !known.contains(key)) {
            Some((_, node)) => {
                Err(node.error(format!("unknown key; expected one of {}", list(known))))
            }
            None => Ok(Fields { node: self.clone(), entries }),
        }
    }
}

pub struct Fields<'a> {
    pub node: Node<'a>,
    entries: Vec<(&'a str, Node<'a>)>,
}

impl<'a> Fields<'a> {
    /// A key with no value counts as absent: it is what commenting out a section's lines leaves.
    pub fn get(&self, key: &str) -> Option<&Node<'a>> {
        let entry = self.entries.iter().find(|(name, node)| *name == key && !node.value.is_null());
        entry.map(|(_, node)| node)
    }

    pub fn require(&self, key: &str) -> Result<&Node<'a>> {
        self.get(key).ok_or_else(|| self.missing(key))
    }

    pub fn missing(&self, key: &str) -> Error {
        self.node.child(key, &Value::Null).error("missing; expected a value for this key")
    }

    pub fn optional<T>(
        &self,
        key: &str,
        read: impl FnOnce(&Node<'a>) -> Result<T>,
    ) -> Result<Option<T>> {
        self.get(key).map(read).transpose()
    }

    pub fn flag(&self, key: &str) -> Result<bool> {
        Ok(self.optional(key, Node::flag)?.unwrap_or(false))
    }

    pub fn number_or(&self, key: &str, range: RangeInclusive<usize>, or: usize) -> Result<usize> {
        Ok(self.optional(key, |node| node.number(range))?.unwrap_or(or))
    }
}
