//! How names are spelt in a step, and the namespaces that it must list to tell two of them apart.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::{
    paths::{OTHERS, Path},
    tally::Tally,
};
use crate::xpath::is_local_name;

pub struct Spelling {
    /// URIs by prefix, as the step lists them.
    pub namespaces: BTreeMap<String, String>,
    prefixes: HashMap<String, String>,
    /// For each URI, a prefix that the files use. A wrongly guessed cut may put a prefix on the wrong
    /// path, but never on the wrong URI.
    used: HashMap<String, String>,
}

impl Spelling {
    pub fn new(namespaces: BTreeMap<String, String>, paths: &[Path]) -> Spelling {
        let prefixes = namespaces.iter().map(|(prefix, uri)| (uri.clone(), prefix.clone())).collect();
        let mut used: Vec<_> =
            paths.iter().map(|path| (&path.uri, &path.prefix)).filter(|it| !it.1.is_empty()).collect();
        used.sort();
        let used = used.into_iter().map(|(uri, prefix)| (uri.clone(), prefix.clone())).collect();
        Spelling { namespaces, prefixes, used }
    }

    /// Lists the namespaces of siblings that share a local name, all but one each time.
    pub fn list_namesakes(&mut self, children: &[Vec<usize>], tally: &Tally) {
        let paths = tally.paths();
        // Roots are not siblings: files that differ only there hold two versions of one format.
        for (parent, siblings) in children.iter().enumerate().skip(1).filter(|(_, siblings)| siblings.len() > 1) {
            let name = |&path: &usize| (paths[path].is_attribute, paths[path].local.to_lowercase());
            let mut siblings = siblings.clone();
            siblings.sort_by_cached_key(name);
            for namesakes in siblings.chunk_by(|a, b| name(a) == name(b)) {
                let mut bare: Vec<&Path> = namesakes.iter().map(|&path| &paths[path]).collect();
                bare.retain(|path| !self.prefixes.contains_key(&path.uri));
                bare.sort_by_key(|path| (!path.uri.is_empty(), !path.prefix.is_empty(), path.uri != paths[parent].uri));
                let [kept, others @ ..] = &bare[..] else { continue };
                // So do records that are spelt alike, and wrappers that each have one such name.
                let parents: u64 = namesakes.iter().map(|&path| tally.facts(path).parents).sum();
                let is_wrapped =
                    !kept.uri.is_empty() && kept.uri != paths[parent].uri && parents <= tally.facts(parent).count;
                let are_records = namesakes.iter().all(|&path| !children[path].is_empty());
                let are_versions =
                    (is_wrapped || are_records) && others.iter().all(|other| other.prefix == kept.prefix);
                others.iter().filter(|other| !are_versions && other.uri != kept.uri).for_each(|other| self.list(other));
            }
        }
    }

    /// Lists every namespace that has a prefix, for a step in which a bare name would not reach it.
    pub fn list_prefixed(&mut self, children: &[Vec<usize>], tally: &Tally) {
        let mut paths: Vec<&Path> = children.iter().flatten().map(|&path| &tally.paths()[path]).collect();
        paths.retain(|path| !path.prefix.is_empty());
        paths.sort_by_key(|path| (&path.uri, &path.prefix));
        paths.into_iter().for_each(|path| self.list(path));
    }

    fn list(&mut self, path: &Path) {
        if !path.uri.is_empty() && !self.prefixes.contains_key(&path.uri) {
            let stem = self.used.get(&path.uri).map_or("ns", String::as_str);
            let (mut prefix, mut number) = (stem.to_owned(), self.namespaces.len());
            while self.namespaces.contains_key(&prefix) {
                number += 1;
                prefix = format!("{stem}{number}");
            }
            self.namespaces.insert(prefix.clone(), path.uri.clone());
            self.prefixes.insert(path.uri.clone(), prefix);
        }
    }

    /// The name with which a step reaches the path from its parent.
    pub fn name(&self, path: &Path) -> String {
        let (mark, local) = (if path.is_attribute { "@" } else { "" }, &path.local);
        match self.prefixes.get(&path.uri) {
            _ if local != OTHERS && !is_local_name(local) => format!("{mark}*[local-name()='{local}']"),
            Some(prefix) => format!("{mark}{prefix}:{local}"),
            None => format!("{mark}{local}"),
        }
    }
}
