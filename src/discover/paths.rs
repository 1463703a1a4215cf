//! A number for each distinct path, shared by all the threads of a survey.

use std::fmt::Write;

use foldhash::HashMap;

use super::{MOST_COLUMNS, Options, locate::same_name};
use crate::{
    Error, Result,
    xpath::{Hop, Location, Name, NameTest, local_part},
};

/// Bounds the memory that markup which never repeats can take.
const MOST_PATHS: usize = 100_000;
const MOST_NAME_BYTES: usize = 16 << 20;
/// Inline markup nests in endless ways but makes no columns. Past this many paths in running text,
/// all new names there count as [`OTHERS`].
const MOST_INLINE_PATHS: usize = 2_000;
pub const OTHERS: &str = "*";

/// An element or attribute, with all its ancestors.
#[derive(Clone, Debug, Default)]
pub struct Path {
    pub parent: usize,
    pub is_attribute: bool,
    pub uri: String,
    pub local: String,
    /// One of the prefixes that the files use for it.
    pub prefix: String,
    /// Whether the location leads to it, or to it or an ancestor.
    pub is_row: bool,
    in_row: bool,
    /// Whether it has been seen to be running text.
    pub is_prose: bool,
    children: usize,
}

/// The paths met so far. The first is the document.
pub struct Paths {
    pub list: Vec<Path>,
    indices: HashMap<String, usize>,
    key: String,
    ignore_case: bool,
    /// Empty while there is no location.
    rows: Vec<Hop>,
    name_bytes: usize,
    inline_paths: usize,
}

impl Paths {
    pub fn new(options: &Options) -> Paths {
        let rows = Location::parse(&options.location);
        Paths {
            list: vec![Path::default()],
            indices: HashMap::default(),
            key: String::new(),
            ignore_case: options.ignore_case,
            rows: rows.map(|location| location.hops).unwrap_or_default(),
            name_bytes: 0,
            inline_paths: 0,
        }
    }

    pub fn index(&mut self, parent: usize, name: &Name, is_attribute: bool) -> Result<usize> {
        self.key.clear();
        _ = write!(self.key, "{parent}{}{} ", if is_attribute { '@' } else { '/' }, name.uri);
        if self.ignore_case && !is_attribute {
            self.key.extend(name.local.chars().flat_map(char::to_lowercase));
        } else {
            self.key.push_str(name.local);
        }
        if let Some(&index) = self.indices.get(&self.key) {
            // Which spelling comes first depends on which thread is ahead, so they are compared.
            let path = &mut self.list[index];
            if name.local < path.local.as_str() {
                path.local = name.local.into();
            }
            if name.prefix() > path.prefix.as_str() {
                path.prefix = name.prefix().into();
            }
            return Ok(index);
        }
        if name.local != OTHERS && self.is_inline(parent, is_attribute) {
            self.inline_paths += 1;
            if self.inline_paths > MOST_INLINE_PATHS {
                return self.index(parent, &Name { qualified: OTHERS, local: OTHERS, uri: "" }, is_attribute);
            }
        }
        self.name_bytes += self.key.len();
        if self.list.len() > MOST_PATHS
            || self.list[parent].children == MOST_COLUMNS
            || self.name_bytes > MOST_NAME_BYTES
        {
            return Err(too_many_paths());
        }
        let (index, in_row) = (self.list.len(), self.list[parent].in_row);
        let (uri, local, prefix) = (name.uri.into(), name.local.into(), name.prefix().into());
        self.list.push(Path { parent, is_attribute, uri, local, prefix, in_row, ..Path::default() });
        if !is_attribute && !in_row && self.leads_to(&self.rows, index) {
            (self.list[index].is_row, self.list[index].in_row) = (true, true);
        }
        self.list[parent].children += 1;
        self.indices.insert(self.key.clone(), index);
        Ok(index)
    }

    /// Whether a child of `parent` is markup in running text, where no row is sought.
    fn is_inline(&self, parent: usize, is_attribute: bool) -> bool {
        let is_prose = |path: &Path| path.is_prose && path.parent != 0 && (path.in_row || self.rows.is_empty());
        self.list[parent].local == OTHERS || !is_attribute && self.lineage(parent).any(|at| is_prose(&self.list[at]))
    }

    /// A path and its ancestors, down to the document.
    fn lineage(&self, index: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(index), |&at| (at != 0).then(|| self.list[at].parent))
    }

    fn leads_to(&self, hops: &[Hop], index: usize) -> bool {
        let Some((hop, above)) = hops.split_last() else { return index == 0 };
        let path = &self.list[index];
        let fits = match &hop.name {
            NameTest::Any => true,
            NameTest::Named(name) | NameTest::Qualified(name) | NameTest::Local(name) => {
                same_name(local_part(name), &path.local, self.ignore_case)
            }
        };
        let mut starts = self.lineage(path.parent).take(if hop.any_depth { usize::MAX } else { 1 });
        index != 0 && fits && starts.any(|start| self.leads_to(above, start))
    }
}

pub fn too_many_paths() -> Error {
    Error::new(
        "the data has too many different names: discovery stops at 16,384 columns, 100,000 paths or 16 MiB of names",
    )
    .remedy("Write the step's fields by hand; `*` and `name()` read elements whose names vary.")
}
