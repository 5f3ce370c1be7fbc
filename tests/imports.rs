//! The library's modules import in one direction, and in no cycle.

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::Path,
};

/// A layer imports only itself and those before it.
const LAYERS: [&str; 7] = ["kernels", "runtime", "tensor", "micro", "copy", "matmul", "ops"];

type ModulePath = Vec<String>;
/// For the module of each file, the others that it names.
type Graph = BTreeMap<ModulePath, BTreeSet<ModulePath>>;

fn read_modules(directory: &Path, module: &[String], sources: &mut BTreeMap<ModulePath, String>) {
    for entry in fs::read_dir(directory).unwrap() {
        let path = entry.unwrap().path();
        let name = path.file_stem().unwrap().to_string_lossy().into_owned();
        let child = if name == "mod" || name == "lib" {
            module.to_vec()
        } else {
            [module, &[name]].concat()
        };
        if path.is_dir() {
            read_modules(&path, &child, sources);
        } else {
            sources.insert(child, fs::read_to_string(path).unwrap());
        }
    }
}

/// Adds each path in `tokens` that has `::`, after `prefix`. `module` is where it is written.
fn collect_paths(
    tokens: TokenStream,
    module: &[String],
    prefix: &[String],
    paths: &mut Vec<(ModulePath, ModulePath)>,
) {
    let (mut path, mut colon_count, mut words) =
        (prefix.to_vec(), 2, [String::new(), String::new()]);
    let flush = |path: &mut ModulePath, paths: &mut Vec<_>| {
        let path = std::mem::replace(path, prefix.to_vec());
        if path.len() > prefix.len().max(1) {
            paths.push((module.to_vec(), path));
        }
    };
    for token in tokens {
        match &token {
            TokenTree::Punct(mark) if mark.as_char() == ':' => {
                colon_count += 1;
                continue;
            }
            TokenTree::Punct(mark) if mark.as_char() == '*' && colon_count == 2 => {
                path.push("*".into())
            }
            TokenTree::Ident(name) => {
                if colon_count != 2 {
                    flush(&mut path, paths);
                }
                path.push(name.to_string());
            }
            TokenTree::Group(group)
                if group.delimiter() == Delimiter::Brace && colon_count == 2 =>
            {
                collect_paths(group.stream(), module, &std::mem::take(&mut path), paths);
            }
            TokenTree::Group(group) => {
                flush(&mut path, paths);
                let inline_name = if words[0] == "mod" { &words[1..] } else { &[] };
                collect_paths(group.stream(), &[module, inline_name].concat(), &[], paths);
            }
            _ => flush(&mut path, paths),
        }
        let word =
            if let TokenTree::Ident(name) = token { name.to_string() } else { String::new() };
        (colon_count, words) = (0, [std::mem::take(&mut words[1]), word]);
    }
    flush(&mut path, paths);
}

fn build_graph(sources: &BTreeMap<ModulePath, String>) -> Graph {
    let list_imports = |(module, source): (&ModulePath, &String)| {
        let mut paths = Vec::new();
        collect_paths(source.parse().unwrap(), module, &[], &mut paths);
        let resolve = |(mut absolute, path): (ModulePath, ModulePath)| {
            assert!(
                !module.is_empty() || path.last().unwrap() != "*",
                "a glob at the crate root: {path:?}"
            );
            for segment in path {
                match &*segment {
                    "crate" => absolute.clear(),
                    "super" => drop(absolute.pop()),
                    "self" => {}
                    _ => absolute.push(segment),
                }
            }
            let mut prefixes = (0..=absolute.len()).rev().map(|len| absolute[..len].to_vec());
            prefixes.find(|prefix| sources.contains_key(prefix)).filter(|import| import != module)
        };
        (module.clone(), paths.into_iter().filter_map(resolve).collect())
    };
    sources.iter().map(list_imports).collect()
}

fn read_graph() -> Graph {
    let (root, mut sources) = (Path::new(env!("CARGO_MANIFEST_DIR")), BTreeMap::new());
    read_modules(&root.join("src"), &[], &mut sources);
    read_modules(&root.join("kernels"), &["kernels".into()], &mut sources);
    build_graph(&sources)
}

/// The modules that are in a cycle, or between two.
fn find_cycles(mut graph: Graph) -> Vec<String> {
    loop {
        let imported: BTreeSet<_> = graph.values().flatten().cloned().collect();
        let remaining: BTreeSet<_> = graph.keys().cloned().collect();
        graph.retain(|module, imports| {
            imported.contains(module) && !imports.is_disjoint(&remaining)
        });
        if graph.len() == remaining.len() {
            return graph.keys().map(|module| module.join("::")).collect();
        }
    }
}

#[test]
fn layers_import_downwards() {
    // The crate root is above them all.
    let get_rank = |module: &ModulePath| {
        module
            .first()
            .map_or(LAYERS.len(), |name| LAYERS.iter().position(|layer| layer == name).expect(name))
    };
    for (module, imports) in read_graph() {
        for import in imports {
            assert!(get_rank(&import) <= get_rank(&module), "{module:?} imports {import:?}");
        }
    }
}

#[test]
fn modules_form_no_cycle() {
    assert_eq!(find_cycles(read_graph()), [""; 0]);
}

#[test]
fn operator_groups_form_no_cycle() {
    let mut groups = Graph::new();
    for (module, imports) in read_graph().into_iter().filter(|(module, _)| module.len() > 1) {
        let others =
            imports.into_iter().filter(|import| import.len() > 1 && import[..2] != module[..2]);
        groups
            .entry(module[..2].to_vec())
            .or_default()
            .extend(others.map(|import| import[..2].to_vec()));
    }
    assert_eq!(find_cycles(groups), [""; 0]);
}

#[test]
fn a_cycle_is_found_in_any_form_of_path() {
    let sources = [
        ("a", "mod inline { use super::super::b::{c::C, B}; }"),
        ("b", "pub mod c; fn f(x: c::C) {}"),
        ("b::c", "macro_rules! m { () => { $crate::a::f() } }"),
        ("d", "/// crate::d\nuse crate::{a, b::*};"),
    ];
    let sources =
        sources.map(|(path, text)| (path.split("::").map(String::from).collect(), text.into()));
    assert_eq!(find_cycles(build_graph(&sources.into())), ["a", "b", "b::c"]);
}
