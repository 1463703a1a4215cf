//! How names are spelt in a step, and the namespaces that it must list to tell two of them apart.
//!
//! A bare name reaches every namespace that the step does not list, so most steps list none. Only where
//! siblings share a local name, as `link` and `atom:link` do, are all namespaces but one listed.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::{
    DiscoveryOptions,
    paths::{OTHER_NAMES, PathInfo},
    resurvey::Variant,
    tally::Tally,
};
use crate::{naming, xpath::is_local_name};

pub struct Spelling {
    /// URIs by prefix, as the step lists them.
    pub namespaces: BTreeMap<String, String>,
    /// The same, by URI.
    listed_prefixes: HashMap<String, String>,
    /// For each URI, a prefix that the files use. A wrongly guessed cut may put a prefix on the wrong
    /// path, but never on the wrong URI.
    prefixes_in_files: HashMap<String, String>,
}

impl Spelling {
    /// `children` are those of [`Tally::children`].
    pub fn new(tally: &Tally, children: &[Vec<usize>], options: &DiscoveryOptions) -> Spelling {
        let mut prefixed: Vec<&PathInfo> = tally.paths().iter().filter(|path| !path.prefix.is_empty()).collect();
        // The greatest prefix wins, whichever thread met it first.
        prefixed.sort_by_key(|path| &path.prefix);
        let mut spelling = Spelling {
            namespaces: options.namespaces.clone(),
            listed_prefixes: options.namespaces.iter().map(|(prefix, uri)| (uri.clone(), prefix.clone())).collect(),
            prefixes_in_files: prefixed.iter().map(|path| (path.uri.clone(), path.prefix.clone())).collect(),
        };
        if options.exact_names {
            spelling.list_prefixed(children, tally);
        }
        spelling.list_namesakes(children, tally);
        spelling
    }

    /// Lists every namespace that has a prefix, for a step in which a bare name would not reach it.
    fn list_prefixed(&mut self, children: &[Vec<usize>], tally: &Tally) {
        let mut paths: Vec<&PathInfo> = children.iter().flatten().map(|&path| &tally.paths()[path]).collect();
        paths.retain(|path| !path.prefix.is_empty());
        paths.sort_by_key(|path| (&path.uri, &path.prefix));
        for path in paths {
            self.list(path);
        }
    }

    /// Lists the namespaces of siblings that share a local name, all but one each time.
    fn list_namesakes(&mut self, children: &[Vec<usize>], tally: &Tally) {
        let paths = tally.paths();
        let name = |&path: &usize| (paths[path].is_attribute, paths[path].local.to_lowercase());
        // Roots are not siblings: files that differ only there hold two versions of one format.
        for (parent, siblings) in children.iter().enumerate().skip(1).filter(|(_, siblings)| siblings.len() > 1) {
            let mut siblings = siblings.clone();
            siblings.sort_by_cached_key(name);
            for namesakes in siblings.chunk_by(|a, b| name(a) == name(b)) {
                self.tell_apart(namesakes, parent, children, tally);
            }
        }
    }

    fn tell_apart(&mut self, namesakes: &[usize], parent: usize, children: &[Vec<usize>], tally: &Tally) {
        let paths = tally.paths();
        let mut unlisted: Vec<&PathInfo> = namesakes.iter().map(|&path| &paths[path]).collect();
        unlisted.retain(|path| !self.listed_prefixes.contains_key(&path.uri));
        // The bare name goes to the one with no namespace, or else with no prefix, or else in its parent's namespace.
        unlisted.sort_by_key(|path| (!path.uri.is_empty(), !path.prefix.is_empty(), path.uri != paths[parent].uri));
        let [bare, others @ ..] = &unlisted[..] else { return };

        // Namesakes that are spelt alike may be versions of one format, which a bare name should read as one.
        // They are if all are records, or if each parent is an envelope around just one of them.
        let parents: u64 = namesakes.iter().map(|&path| tally.facts(path).parents).sum();
        let are_in_envelopes =
            !bare.uri.is_empty() && bare.uri != paths[parent].uri && parents <= tally.facts(parent).count;
        let are_records = namesakes.iter().all(|&path| !children[path].is_empty());
        if (are_in_envelopes || are_records) && others.iter().all(|other| other.prefix == bare.prefix) {
            return;
        }
        for other in others.iter().filter(|other| other.uri != bare.uri) {
            self.list(other);
        }
    }

    /// Lists a path's namespace, if possible under the prefix that the files use.
    fn list(&mut self, path: &PathInfo) {
        if path.uri.is_empty() || self.listed_prefixes.contains_key(&path.uri) {
            return;
        }
        let wanted = self.prefixes_in_files.get(&path.uri).map_or("ns", String::as_str);
        // Numbers start after the count of those listed, so that the first try is nearly always free.
        let numbered = |number: usize| format!("{wanted}{}", self.namespaces.len() + number - 1);
        let prefix = naming::unique(wanted, numbered, |prefix| self.namespaces.contains_key(prefix));
        self.namespaces.insert(prefix.clone(), path.uri.clone());
        self.listed_prefixes.insert(path.uri.clone(), prefix);
    }

    /// The name with which a step reaches the path from its parent.
    pub fn name(&self, path: &PathInfo) -> String {
        let mark = if path.is_attribute { "@" } else { "" };
        let local = &path.local;
        if path.variant == Variant::Numbered {
            return "*".into();
        }
        if local != OTHER_NAMES && !is_local_name(local) {
            return format!("{mark}*[local-name()='{local}']");
        }
        match self.listed_prefixes.get(&path.uri) {
            Some(prefix) if !prefix.is_empty() => format!("{mark}{prefix}:{local}"),
            // A namespace that is listed under the empty prefix stays open to bare names.
            _ => format!("{mark}{local}"),
        }
    }
}
