//! How names are spelt in a step, and the namespaces that it must list to tell two of them apart.

use std::collections::BTreeMap;

use super::{paths::Path, tally::Tally};
use crate::step::position::is_local_name;

/// Adds to `listed` the namespaces of siblings that share a local name, all but one each time.
pub fn list_namespaces(listed: &mut BTreeMap<String, String>, children: &[Vec<usize>], tally: &Tally) {
    let paths = tally.paths();
    // Roots are not siblings: files that differ only there hold two versions of one format.
    for (parent, siblings) in children.iter().enumerate().skip(1).filter(|(_, siblings)| siblings.len() > 1) {
        let name = |&path: &usize| (paths[path].is_attribute, paths[path].local.to_lowercase());
        let mut siblings = siblings.clone();
        siblings.sort_by_cached_key(name);
        for namesakes in siblings.chunk_by(|a, b| name(a) == name(b)) {
            let mut bare: Vec<&Path> = namesakes.iter().map(|&path| &paths[path]).collect();
            bare.retain(|path| prefix_of(listed, &path.uri).is_none());
            bare.sort_by_key(|path| (!path.uri.is_empty(), !path.prefix.is_empty(), path.uri != paths[parent].uri));
            let [kept, others @ ..] = &bare[..] else { continue };
            // So do parents that each have one of them, spelt alike, as a wrapper's payload is.
            let parents: u64 = namesakes.iter().map(|&path| tally.facts(path).parents).sum();
            let are_versions = !kept.uri.is_empty()
                && kept.uri != paths[parent].uri
                && others.iter().all(|other| other.prefix == kept.prefix)
                && parents <= tally.facts(parent).count;
            for other in others.iter().filter(|other| !are_versions && other.uri != kept.uri) {
                list(listed, other);
            }
        }
    }
}

/// Lists every namespace that has a prefix, for a step in which a bare name would not reach it.
pub fn list_prefixed(listed: &mut BTreeMap<String, String>, children: &[Vec<usize>], tally: &Tally) {
    let mut paths: Vec<&Path> = children.iter().flatten().map(|&path| &tally.paths()[path]).collect();
    paths.retain(|path| !path.prefix.is_empty());
    paths.sort_by_key(|path| (&path.uri, &path.prefix));
    paths.into_iter().for_each(|path| list(listed, path));
}

fn list(listed: &mut BTreeMap<String, String>, path: &Path) {
    if !path.uri.is_empty() && prefix_of(listed, &path.uri).is_none() {
        let stem = if path.prefix.is_empty() { "ns" } else { &path.prefix };
        let mut prefixes = std::iter::once(stem.to_owned()).chain((2..).map(|number| format!("{stem}{number}")));
        let free = prefixes.find(|prefix| !listed.contains_key(prefix));
        listed.extend(free.map(|prefix| (prefix, path.uri.clone())));
    }
}

fn prefix_of<'a>(listed: &'a BTreeMap<String, String>, uri: &str) -> Option<&'a str> {
    listed.iter().find(|(_, listed)| *listed == uri).map(|(prefix, _)| prefix.as_str())
}

/// The name with which a step that lists these namespaces reaches the path from its parent.
pub fn spell(listed: &BTreeMap<String, String>, path: &Path) -> String {
    let (mark, local) = (if path.is_attribute { "@" } else { "" }, &path.local);
    match prefix_of(listed, &path.uri) {
        _ if !is_local_name(local) => format!("{mark}*[local-name()='{local}']"),
        Some(prefix) => format!("{mark}{prefix}:{local}"),
        None => format!("{mark}{local}"),
    }
}
