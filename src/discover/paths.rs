//! A number for each distinct path, shared by all the threads of a survey.

use std::fmt::Write;

use foldhash::HashMap;

use super::{
    DiscoveryOptions, MAX_COLUMNS,
    facts::{NO_SIBLING, SIBLING_IN_EARLIER_CHUNK, SiblingSet},
    resurvey::Variant,
};
use crate::{
    Error, Result,
    xpath::{Expr, Hop, Matcher, Name, NameRules, NameTest, Pending, RowChoice, fold_case, split_name},
};

/// The number of the path above the root element.
pub const DOCUMENT: usize = crate::xml::DOCUMENT as usize;

/// These two bound the memory that markup which never repeats can take.
const MAX_PATHS: usize = 100_000;
const MAX_NAME_BYTES: usize = 16 << 20;
/// Inline markup nests in endless ways but makes no columns. Past this many paths in running text,
/// all new names there count as [`OTHER_NAMES`].
const MAX_INLINE_PATHS: usize = 2_000;
pub const OTHER_NAMES: &str = "*";

/// Fewer numbered names are not why a survey has run out of paths.
const MIN_FOLDED_NAMES: usize = 1_000;
/// The local name of the one path for those.
const NUMBERED: &str = "value";

/// An element or attribute, with all its ancestors.
#[derive(Clone, Debug, Default)]
pub struct PathInfo {
    pub parent: usize,
    pub is_attribute: bool,
    pub uri: String,
    pub local: String,
    /// One of the prefixes that the files use for it.
    pub prefix: String,
    /// Which of the elements with this name it stands for.
    pub variant: Variant,
    /// Its place in a set of its parent's children.
    pub bit: SiblingSet,
    /// Whether the location leads to it, and to none of its ancestors.
    pub is_row: bool,
    /// Whether the location leads to it or to an ancestor.
    in_row: bool,
    /// For each rest of the location that is pending inside it, how many hops have been taken.
    hops_taken: Vec<usize>,
    /// Whether it has been seen to be running text.
    pub is_prose: bool,
    child_count: usize,
    /// Whether its children with a digit in their names are one path.
    folds_numbered: bool,
}

/// The paths met so far. A path's number is its index in `list`.
pub struct PathList {
    pub list: Vec<PathInfo>,
    /// The numbers by a key such as `7/urn:shop order`: the parent's number, `/` or `@`, the URI and the local name.
    numbers: HashMap<String, usize>,
    /// A buffer for such a key.
    key: String,
    rules: NameRules,
    /// The hops to the rows. Empty unless the location has one path to them.
    location: Vec<Hop>,
    name_bytes: usize,
    inline_paths: usize,
    /// The paths that fold their numbered children, each as its local names from the innermost up.
    pub folded: Vec<Vec<String>>,
}

impl PathList {
    pub fn new(options: &DiscoveryOptions) -> PathList {
        let rules = options.name_rules();
        let mut location = match Expr::parse_location(&options.location).map(|rows| RowChoice::of(&rows, true)) {
            Ok(RowChoice::Streamed { mut paths, .. }) if paths.len() == 1 => paths.remove(0).hops,
            _ => Vec::new(),
        };
        for hop in &mut location {
            hop.name = before_spelling(&hop.name, &rules);
        }
        let hops_taken = if location.is_empty() { Vec::new() } else { vec![0] };
        PathList {
            list: vec![PathInfo { hops_taken, ..PathInfo::default() }],
            numbers: HashMap::default(),
            key: String::new(),
            rules,
            location,
            name_bytes: 0,
            inline_paths: 0,
            folded: Vec::new(),
        }
    }

    /// The number of a child of `parent`. It fails only if the path is new and there are too many.
    pub fn number(&mut self, parent: usize, name: &Name, is_attribute: bool, variant: &Variant) -> Result<usize> {
        if self.list[parent].folds_numbered && !is_attribute && has_digit(name.local) {
            return self.number(
                parent,
                &Name { qualified: NUMBERED, local: NUMBERED, uri: "" },
                false,
                &Variant::Numbered,
            );
        }
        self.key.clear();
        if *variant != Variant::All {
            _ = write!(self.key, "{variant:?}");
        }
        _ = write!(self.key, "{parent}{}{} ", if is_attribute { '@' } else { '/' }, name.uri);
        if self.rules.ignore_case && !is_attribute {
            self.key.extend(fold_case(name.local));
        } else {
            self.key.push_str(name.local);
        }
        if let Some(&number) = self.numbers.get(&self.key) {
            // Which spelling comes first depends on which thread is ahead, so they are compared.
            let path = &mut self.list[number];
            if name.local < path.local.as_str() {
                path.local = name.local.into();
            }
            if name.prefix() > path.prefix.as_str() {
                path.prefix = name.prefix().into();
            }
            return Ok(number);
        }
        if name.local != OTHER_NAMES && self.is_inline(parent, is_attribute) {
            self.inline_paths += 1;
            if self.inline_paths > MAX_INLINE_PATHS {
                let other = Name { qualified: OTHER_NAMES, local: OTHER_NAMES, uri: "" };
                return self.number(parent, &other, is_attribute, &Variant::All);
            }
        }
        self.add(parent, name, is_attribute, variant)
    }

    /// Adds the path whose key is in `self.key`.
    fn add(&mut self, parent: usize, name: &Name, is_attribute: bool, variant: &Variant) -> Result<usize> {
        self.name_bytes += self.key.len();
        if self.list.len() > MAX_PATHS
            || self.list[parent].child_count == MAX_COLUMNS
            || self.name_bytes > MAX_NAME_BYTES
        {
            return Err(too_many_paths());
        }
        let mut path = PathInfo {
            parent,
            is_attribute,
            uri: name.uri.into(),
            local: name.local.into(),
            prefix: name.prefix().into(),
            variant: variant.clone(),
            bit: bit_of_child(self.list[parent].child_count),
            in_row: self.list[parent].in_row,
            ..PathInfo::default()
        };
        if !is_attribute {
            self.follow_location(&mut path, name);
        }
        let number = self.list.len();
        self.list.push(path);
        self.list[number].folds_numbered = !self.folded.is_empty() && self.folded.contains(&self.names_upwards(number));
        self.list[parent].child_count += 1;
        self.numbers.insert(self.key.clone(), number);
        Ok(number)
    }

    /// Takes the location from an element's parent down to the element, which may prove to be a row.
    fn follow_location(&self, element: &mut PathInfo, name: &Name) {
        let rest = |&taken: &usize| Pending { hops: &self.location[taken..], goal: () };
        let at_parent = self.list[element.parent].hops_taken.iter().map(rest).collect();
        let pending = Matcher::new(at_parent, &self.rules).paths_at(name);
        if pending.iter().any(Pending::has_arrived) {
            // Nothing stays pending, since no row is sought inside a row.
            element.is_row = true;
            element.in_row = true;
        } else {
            element.hops_taken = pending.iter().map(|path| self.location.len() - path.hops.len()).collect();
        }
    }

    /// Whether a child of `parent` is markup in running text, where no row is sought.
    fn is_inline(&self, parent: usize, is_attribute: bool) -> bool {
        // Rows may stand between the texts of a root, or of any element that is above the location's.
        let is_prose =
            |path: &PathInfo| path.is_prose && path.parent != DOCUMENT && (path.in_row || self.location.is_empty());
        self.list[parent].local == OTHER_NAMES || !is_attribute && self.lineage(parent).any(is_prose)
    }

    /// The element whose children have so many numbered names, such as `u1001`, that there is no room for them all.
    pub fn crowded_by_numbered(&self) -> Option<Vec<String>> {
        let mut counts = HashMap::<usize, usize>::default();
        for path in self.list.iter().filter(|path| !path.is_attribute && has_digit(&path.local)) {
            *counts.entry(path.parent).or_default() += 1;
        }
        let (parent, count) = counts.into_iter().max_by_key(|&(parent, count)| (count, parent))?;
        let is_full = self.list.len() > MAX_PATHS || self.list[parent].child_count == MAX_COLUMNS;
        (is_full && count >= MIN_FOLDED_NAMES && parent != DOCUMENT).then(|| self.names_upwards(parent))
    }

    fn names_upwards(&self, number: usize) -> Vec<String> {
        self.lineage(number).map(|path| path.local.clone()).collect()
    }

    /// A path and its ancestors, up to the document.
    fn lineage(&self, number: usize) -> impl Iterator<Item = &PathInfo> {
        let parent = |&number: &usize| (number != DOCUMENT).then(|| self.list[number].parent);
        std::iter::successors(Some(number), parent).map(|number| &self.list[number])
    }
}

fn has_digit(name: &str) -> bool {
    name.contains(|c: char| c.is_ascii_digit())
}

fn bit_of_child(index: usize) -> SiblingSet {
    if index < SIBLING_IN_EARLIER_CHUNK.ilog2() as usize { 1 << index } else { NO_SIBLING }
}

/// A test that accepts whatever a name in the location may come to mean.
///
/// The namespaces that the step lists are known only after the survey, and the location is then corrected
/// to fit them: `x` may become `a:x`. So only a prefix that is listed already narrows a name down.
fn before_spelling(test: &NameTest, rules: &NameRules) -> NameTest {
    let (prefix, local) = split_name(test.name());
    match test {
        NameTest::Any => NameTest::Any,
        NameTest::Named(_) if !prefix.is_empty() && rules.namespaces.contains_key(prefix) => test.clone(),
        _ => NameTest::Local(local.into()),
    }
}

fn too_many_paths() -> Error {
    Error::new(
        "the data has too many different names: discovery stops at 16,384 columns, 100,000 paths or 16 MiB of names",
    )
    .remedy("Write the step's fields by hand; `*` and `name()` read elements whose names vary.")
}
