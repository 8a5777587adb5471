//! Reads the workspace's source, and holds it to the map in docs/architecture.md: no modules import each other in a
//! circle.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use syn::visit::Visit;

/// A module's or an item's path from its crate's root.
type ItemPath = Vec<String>;

#[derive(Default)]
struct Module {
    /// What each `use` calls a name, and where that leads. Glob imports are under `*`.
    imports: Vec<(String, ItemPath)>,
    /// Every path that it spells out, but for those that it only exports again.
    mentions: Vec<ItemPath>,
    /// The names of the items that it defines.
    items: BTreeSet<String>,
}

impl Module {
    fn add_use(&mut self, mut path: ItemPath, tree: &syn::UseTree) {
        match tree {
            syn::UseTree::Path(step) => {
                path.push(step.ident.to_string());
                self.add_use(path, &step.tree);
            }
            syn::UseTree::Group(group) => group
                .items
                .iter()
                .for_each(|tree| self.add_use(path.clone(), tree)),
            syn::UseTree::Glob(_) => self.imports.push(("*".into(), path)),
            syn::UseTree::Name(syn::UseName { ident })
            | syn::UseTree::Rename(syn::UseRename { ident, .. }) => {
                if ident != "self" {
                    path.push(ident.to_string());
                }
                self.imports.push((path[path.len() - 1].clone(), path));
            }
        }
    }
}

impl Visit<'_> for Module {
    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        let known = self.imports.len();
        self.add_use(Vec::new(), &item.tree);
        if matches!(item.vis, syn::Visibility::Inherited) {
            self.mentions
                .extend(self.imports[known..].iter().map(|(_, path)| path.clone()));
        }
    }

    /// Modules inside a file are its tests, which may use anything.
    fn visit_item_mod(&mut self, _: &syn::ItemMod) {}

    fn visit_visibility(&mut self, _: &syn::Visibility) {}

    fn visit_item(&mut self, item: &syn::Item) {
        let name = match item {
            syn::Item::Const(item) => Some(&item.ident),
            syn::Item::Enum(item) => Some(&item.ident),
            syn::Item::Fn(item) => Some(&item.sig.ident),
            syn::Item::Struct(item) => Some(&item.ident),
            syn::Item::Trait(item) => Some(&item.ident),
            syn::Item::Type(item) => Some(&item.ident),
            _ => None,
        };
        self.items.extend(name.map(ToString::to_string));
        syn::visit::visit_item(self, item);
    }

    fn visit_path(&mut self, path: &syn::Path) {
        self.mentions.push(
            path.segments
                .iter()
                .map(|segment| segment.ident.to_string())
                .collect(),
        );
        syn::visit::visit_path(self, path);
    }
}

#[derive(Default)]
struct Crate(BTreeMap<ItemPath, Module>);

impl Crate {
    fn add(&mut self, path: ItemPath, source: &str) {
        let mut module = Module::default();
        module.visit_file(&syn::parse_file(source).unwrap());
        self.0.insert(path, module);
    }

    fn add_folder(&mut self, folder: &Path, path: &[String]) {
        for entry in entries(folder) {
            let name = entry.file_stem().unwrap().to_str().unwrap().to_owned();
            let is_folders_own = ["lib", "main", "mod"].contains(&name.as_str());
            let below = [path, &[name]].concat();
            if entry.is_dir() {
                self.add_folder(&entry, &below);
            } else {
                let path = if is_folders_own { path.to_vec() } else { below };
                self.add(path, &std::fs::read_to_string(entry).unwrap());
            }
        }
    }

    /// The module that defines what `path` means in `module`, through any exports. `None` if that is in another crate.
    fn home(&self, module: &[String], path: &[String]) -> Option<ItemPath> {
        let Some((name, rest)) = path.split_first() else {
            return Some(module.to_vec());
        };
        let child = [module, std::slice::from_ref(name)].concat();
        match name.as_str() {
            "crate" => return self.home(&[], rest),
            "super" => return self.home(module.split_last()?.1, rest),
            _ if self.0.contains_key(&child) => return self.home(&child, rest),
            _ => {}
        }
        let Module { imports, items, .. } = &self.0[module];
        if items.contains(name) {
            return Some(module.to_vec());
        }
        if let Some((_, target)) = imports.iter().find(|(imported, _)| imported == name) {
            if target[0] == *name {
                return None;
            }
            return self.home(module, &[target, rest].concat());
        }
        let mut globbed = imports
            .iter()
            .filter(|(imported, _)| imported == "*")
            .filter_map(|(_, target)| {
                let is_inside = ["crate", "super"].contains(&target[0].as_str())
                    || self.0.contains_key(&[module, &target[..1]].concat());
                if is_inside {
                    self.home(module, target)
                } else {
                    None
                }
            });
        globbed.find_map(|other| self.home(&other, path))
    }

    fn uses(&self, module: &ItemPath) -> BTreeSet<ItemPath> {
        // One word alone may be a variable. If it is an import, its `use` has been counted, unless that also exports it.
        let is_path = |path: &&ItemPath| path.len() > 1 || path[0].starts_with(char::is_uppercase);
        let homes = self.0[module]
            .mentions
            .iter()
            .filter(is_path)
            .filter_map(|path| self.home(module, path));
        homes.filter(|home| home != module).collect()
    }

    /// Circles between files, and between neighbours with everything below them.
    fn circles(&self) -> BTreeSet<String> {
        let mut by_file = Uses::new();
        let mut by_folder = Uses::new();
        for module in self.0.keys() {
            for used in self.uses(module) {
                let parting = module.iter().zip(&used).position(|(a, b)| a != b);
                if let Some(depth) = parting {
                    let of_folder = by_folder.entry(module[..=depth].to_vec()).or_default();
                    of_folder.insert(used[..=depth].to_vec());
                }
                by_file.entry(module.clone()).or_default().insert(used);
            }
        }
        &circles_in(&by_file) | &circles_in(&by_folder)
    }
}

type Uses = BTreeMap<ItemPath, BTreeSet<ItemPath>>;

/// For each module that is in a circle, the shortest one through it.
fn circles_in(uses: &Uses) -> BTreeSet<String> {
    let mut circles = BTreeSet::new();
    for start in uses.keys() {
        let mut seen = BTreeSet::new();
        let mut routes = std::collections::VecDeque::from([vec![start]]);
        while let Some(mut route) = routes.pop_front() {
            let Some(onward) = uses.get(route[route.len() - 1]) else {
                continue;
            };
            if onward.contains(start) {
                let first = (0..route.len()).min_by_key(|place| route[*place]).unwrap();
                route.rotate_left(first);
                let names: Vec<String> = route
                    .iter()
                    .map(|module| format!("::{}", module.join("::")))
                    .collect();
                circles.insert(names.join(" → "));
                break;
            }
            let unseen = onward.iter().filter(|next| seen.insert(*next));
            routes.extend(unseen.map(|next| [&route[..], &[next]].concat()));
        }
    }
    circles
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    std::fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path())
}

#[test]
fn no_modules_import_each_other_in_a_circle() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
    let mut circles = Vec::new();
    let crates = entries(&root.join("shared"))
        .chain(entries(&root.join("functions")))
        .chain([root.join("tests"), root.join("fuzz")]);
    for folder in crates {
        let mut modules = Crate::default();
        modules.add_folder(&folder.join("src"), &[]);
        circles.extend(
            modules
                .circles()
                .iter()
                .map(|circle| format!("{}: {circle}", folder.display())),
        );
    }
    assert!(circles.is_empty(), "\n{}", circles.join("\n"));
}

#[test]
fn a_circle_is_found_through_an_export() {
    let mut modules = Crate::default();
    modules.add(vec![], "mod a; mod b; pub use a::*;");
    modules.add(vec!["a".into()], "pub struct A; fn f() { crate::b::g() }");
    modules.add(vec!["b".into()], "use crate::A; pub fn g() {}");
    assert_eq!(Vec::from_iter(modules.circles()), ["::a → ::b"]);
}

#[test]
fn a_circle_is_found_between_folders_whose_files_make_none() {
    let mut modules = Crate::default();
    modules.add(vec![], "mod a; mod b;");
    modules.add(vec!["a".into()], "mod high; pub mod low;");
    modules.add(vec!["a".into(), "high".into()], "use crate::b::B;");
    modules.add(vec!["a".into(), "low".into()], "pub struct Low;");
    modules.add(vec!["b".into()], "use crate::a::low::Low; pub struct B;");
    assert_eq!(Vec::from_iter(modules.circles()), ["::a → ::b"]);
}
