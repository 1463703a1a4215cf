//! A number for each distinct path, shared by all the threads of a survey.

use std::fmt::Write;

use foldhash::HashMap;

use super::{
    MOST_COLUMNS, Options,
    locate::{local_part, same_name},
};
use crate::{
    Error, Result,
    step::position::{Hop, Location, NameTest},
    xml::Name,
};

/// Bounds the memory that markup which never repeats can take.
const MOST_PATHS: usize = 100_000;

/// An element or attribute, with all its ancestors.
#[derive(Clone, Debug, Default)]
pub struct Path {
    pub parent: usize,
    pub is_attribute: bool,
    pub uri: String,
    pub local: String,
    /// One of the prefixes that the files use for it.
    pub prefix: String,
    /// Whether it is a row that `skip` counts.
    pub is_row: bool,
    in_row: bool,
    children: usize,
}

/// The paths met so far. The first is the document.
pub struct Paths {
    pub list: Vec<Path>,
    indices: HashMap<String, usize>,
    key: String,
    ignore_case: bool,
    /// Empty unless some rows are skipped.
    rows: Vec<Hop>,
}

impl Paths {
    pub fn new(options: &Options) -> Paths {
        let rows = Location::parse(&options.location).ok().filter(|_| options.skip > 0);
        Paths {
            list: vec![Path::default()],
            indices: HashMap::default(),
            key: String::new(),
            ignore_case: options.ignore_case,
            rows: rows.map(|location| location.hops).unwrap_or_default(),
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
        if self.list.len() > MOST_PATHS || self.list[parent].children == MOST_COLUMNS {
            return Err(too_many_paths());
        }
        let (index, in_row) = (self.list.len(), self.list[parent].in_row);
        let (uri, local, prefix) = (name.uri.into(), name.local.into(), name.prefix().into());
        self.list.push(Path { parent, is_attribute, uri, local, prefix, is_row: false, in_row, children: 0 });
        if !is_attribute && !in_row && self.leads_to(&self.rows, index) {
            (self.list[index].is_row, self.list[index].in_row) = (true, true);
        }
        self.list[parent].children += 1;
        self.indices.insert(self.key.clone(), index);
        Ok(index)
    }

    fn leads_to(&self, hops: &[Hop], index: usize) -> bool {
        let Some((hop, above)) = hops.split_last() else { return index == 0 };
        let path = &self.list[index];
        let fits = match &hop.name {
            NameTest::Any => true,
            NameTest::Named(name) | NameTest::Spelt(name) | NameTest::Local(name) => {
                same_name(local_part(name), &path.local, self.ignore_case)
            }
        };
        let ancestors = std::iter::successors(Some(path.parent), |&at| (at != 0).then(|| self.list[at].parent));
        let mut starts = ancestors.take(if hop.deep { usize::MAX } else { 1 });
        index != 0 && fits && starts.any(|start| self.leads_to(above, start))
    }
}

pub fn too_many_paths() -> Error {
    Error::new("the data has too many different names: discovery stops at 16,384 columns or 100,000 paths")
        .remedy("Write the step's fields by hand; `*` and `name()` read elements whose names vary.")
}
