//! `kernels/*.yaml`: which variants of each family are built for which ISA.

use super::{
    Isa,
    family::{DataType, Family, read_root},
    yaml::{Fields, File, Node},
};
use crate::codegen::{
    Result,
    family::{Template, Variant},
};
use std::rc::Rc;

/// Each entry costs compile time for every ISA.
const MAX_ENTRIES: usize = 64;

pub struct Kernel {
    pub name: String,
    pub family: Rc<Family>,
    pub data_type: Rc<DataType>,
    pub isa: String,
    /// The Cargo feature that its file asks for.
    pub feature: Option<String>,
    pub variant: Rc<dyn Variant>,
    /// For a family that declares an unroll factor.
    pub unroll: Option<usize>,
}

struct Entry<'a> {
    node: Node<'a>,
    data_type: Rc<DataType>,
    /// Empty for every ISA that has the registers.
    isas: Vec<&'a Isa>,
    variant: Rc<dyn Variant>,
}

impl Entry<'_> {
    fn fits(&self, isa: &Isa) -> bool {
        self.variant.registers() <= isa.registers
    }

    fn names(&self, isa: &str) -> bool {
        self.isas.iter().any(|named| named.name == isa)
    }
}

/// Every kernel, by family and then by ISA. A user's come first, and replace any of the same name.
pub fn read(files: &[File], families: &[Rc<Family>], isas: &[Isa]) -> Result<Vec<Kernel>> {
    let (built_in, user): (Vec<_>, Vec<_>) = files.iter().partition(|file| !file.from_user);
    let (mut kernels, mut factors) = (Vec::<Kernel>::new(), Vec::new());
    for file in user.into_iter().chain(built_in) {
        let spec = read_root(file)?;
        let family = spec.require("family")?.one_of(families, |family| &family.name)?;
        factors.extend(
            spec.optional("unroll", |node| read_unroll(node, family, isas))?.unwrap_or_default(),
        );
        for kernel in read_file(&spec, family, isas)? {
            if kernels.iter().all(|known| known.name != kernel.name) {
                kernels.push(kernel);
            } else if !kernel.variant.is_replaceable() {
                let problem = format!("another file has `{}`; expected a new name", kernel.name);
                return Err(file.root().error(format!("kernels: {problem}")));
            }
        }
    }
    for kernel in &mut kernels {
        let find_factor = |isa: &String| {
            factors.iter().find(|factor| (factor.family, factor.isa) == (&kernel.family.name, isa))
        };
        let mut lineage =
            isas.iter().filter(|isa| isa.name == kernel.isa).flat_map(|isa| &isa.lineage);
        kernel.unroll = lineage.find_map(find_factor).map(|factor| factor.value).or(kernel.unroll);
    }
    let isa_order = |kernel: &Kernel| isas.iter().position(|isa| isa.name == kernel.isa);
    kernels.sort_by_cached_key(|kernel| (kernel.family.name.clone(), isa_order(kernel)));
    Ok(kernels)
}

struct UnrollFactor<'a> {
    family: &'a str,
    isa: &'a str,
    value: usize,
}

/// A map from ISAs to factors.
fn read_unroll<'a>(
    node: &Node,
    family: &'a Family,
    isas: &'a [Isa],
) -> Result<Vec<UnrollFactor<'a>>> {
    let Some(unroll) = &family.unroll else {
        return Err(node.error(format!(
            "`{}` has no factor for a whole ISA; expected no such key",
            family.name
        )));
    };
    let fields = node.fields(&isas.iter().map(|isa| &*isa.name).collect::<Vec<_>>())?;
    let factors = isas.iter().filter_map(|isa| {
        let value = unroll.read_factor(fields.get(&isa.name)?);
        Some(value.map(|value| UnrollFactor { family: &family.name, isa: &isa.name, value }))
    });
    factors.collect()
}

fn read_file(spec: &Fields, family: &Rc<Family>, isas: &[Isa]) -> Result<Vec<Kernel>> {
    let feature = spec.optional("cargo_feature", |node| {
        node.text().map(String::from).ok_or_else(|| node.expected("a feature of the crate"))
    })?;
    let read_entries = |key| {
        let Some(node) = spec.get(key) else { return Ok(Vec::new()) };
        let items = node.items();
        if items.len() > MAX_ENTRIES {
            return Err(node.expected(format!("at most {MAX_ENTRIES} entries")));
        }
        let entries = items.iter().map(|item| read_entry(item, family, isas));
        Ok(entries.collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
    };
    let (entries, fallbacks) = (read_entries("kernels")?, read_entries("fallbacks")?);

    let mut kernels: Vec<Kernel> = Vec::new();
    for (isa, data_type) in
        isas.iter().flat_map(|isa| family.types.iter().map(move |each| (isa, each)))
    {
        let mut chosen = applicable(&entries, isa, data_type);
        if chosen.is_empty() {
            chosen.extend(applicable(&fallbacks, isa, data_type).first());
        }
        for Entry { node, variant, .. } in chosen {
            let name = format!("{}_{}", variant.name(isa.lanes), isa.name);
            if kernels.iter().any(|kernel| kernel.name == name) {
                return Err(node.error(format!("a second `{name}`; expected each kernel once")));
            }
            kernels.push(Kernel {
                name,
                family: family.clone(),
                data_type: data_type.clone(),
                isa: isa.name.clone(),
                feature: feature.clone(),
                variant: variant.clone(),
                unroll: family.unroll.as_ref().map(|unroll| unroll.default),
            });
        }
    }
    Ok(kernels)
}

/// The entries that name no ISA, and those that name this one or else its nearest named ancestor.
fn applicable<'a>(entries: &'a [Entry], isa: &Isa, data_type: &DataType) -> Vec<&'a Entry<'a>> {
    let entries = entries.iter().filter(|entry| entry.data_type.name == data_type.name);
    let nearest = isa.lineage.iter().find(|name| entries.clone().any(|entry| entry.names(name)));
    // `scalar` has every type, so that no table is empty.
    let has_own = match &data_type.needs {
        Some(op) if isa.shares_kernels => isa.own_ops.iter().any(|own| own == op),
        Some(op) => isa.ops.contains_key(op) || isa.name == "scalar",
        None => !isa.shares_kernels,
    };
    let applies = |entry: &&Entry| {
        let is_general = entry.isas.is_empty() || nearest.is_some_and(|name| entry.names(name));
        entry.fits(isa) && (entry.names(&isa.name) || (has_own && is_general))
    };
    entries.filter(applies).collect()
}

/// An entry for each of its types.
fn read_entry<'a>(node: &Node<'a>, family: &Family, isas: &'a [Isa]) -> Result<Vec<Entry<'a>>> {
    let template = Template::of(family);
    let fields = node.fields(&[&["isa", "type"], template.keys].concat())?;
    let items = |key| fields.get(key).map(Node::items).unwrap_or_default().into_iter();
    let named: Vec<_> =
        items("isa").map(|name| name.one_of(isas, |isa| &isa.name)).collect::<Result<_>>()?;
    let mut types: Vec<_> = items("type")
        .map(|name| name.one_of(&family.types, |each| &each.name))
        .collect::<Result<_>>()?;
    if types.is_empty() {
        types.push(&family.types[0]);
    }

    let tightest = named.iter().copied().min_by_key(|isa| isa.registers);
    let budget = tightest.or(isas.iter().max_by_key(|isa| isa.registers));
    let entry = |data_type: &Rc<DataType>| {
        let variant = (template.read)(family, data_type, &fields)?;
        match budget {
            Some(isa) if variant.registers() > isa.registers => Err(node.error(format!(
                "the tile needs {} registers; expected at most the {} that `{}` has",
                variant.registers(),
                isa.registers,
                isa.name
            ))),
            _ => Ok(Entry {
                node: node.clone(),
                data_type: data_type.clone(),
                isas: named.clone(),
                variant,
            }),
        }
    };
    types.into_iter().map(entry).collect()
}
