//! Finds the path in the data that a position or a location was most likely meant to be.

use std::collections::BTreeSet;

use super::name_log::DataPath;
use crate::{
    error::{nearest, quote},
    read::xml::XmlSource,
    rows::{ColumnId, PerTable, TableId, Tables},
    xpath::{Hop, Leaf, Position, Start},
};

/// Each suggestion compares with every path in the data, which is too slow for thousands of fields.
const MAX_SUGGESTIONS: usize = 50;

/// The paths that the data has, beside those that the step asks for.
#[derive(Default)]
pub struct NearestPaths {
    in_data: BTreeSet<DataPath>,
    /// One for each field, if that has a plain path.
    wanted: PerTable<Vec<Option<DataPath>>>,
}

impl NearestPaths {
    pub fn new(in_data: BTreeSet<DataPath>, source: &XmlSource, tables: &Tables) -> NearestPaths {
        let mut wanted = PerTable::new();
        for (id, table) in tables.iter() {
            let data_path = |position: &Position| {
                let paths = &source.paths[id];
                let within = match position.start {
                    Start::Up(0) if paths.is_enclosing => {
                        let hops = [paths.location(), &position.hops].concat();
                        return DataPath { table: None, text: spell(&hops, &position.leaf) };
                    }
                    Start::Up(0) => Some(id),
                    Start::Up(_) => table.parent,
                    Start::Document => None,
                };
                DataPath { table: within, text: spell(&position.hops, &position.leaf) }
            };
            wanted.push(
                source.paths[id]
                    .fields
                    .iter()
                    .map(|field| field.plain.as_ref().or(field.streamed.first()).map(data_path))
                    .collect(),
            );
        }
        NearestPaths { in_data, wanted }
    }

    /// The remedy for a field that has matched nothing, if there have not been too many `earlier` warnings.
    pub fn remedy_for(&self, column: ColumnId, earlier: usize) -> String {
        match self.wanted.get(column.table).and_then(|wanted| wanted[column.index].as_ref()) {
            Some(wanted) if earlier < MAX_SUGGESTIONS => self.remedy(wanted.table, &wanted.text),
            _ => String::new(),
        }
    }

    /// The remedy for a name in an expression of a table, which has matched nothing.
    pub fn remedy_for_name(&self, table: TableId, wanted: &str) -> String {
        let paths = || self.paths_in(Some(table)).chain(self.in_data.iter().map(|path| path.text.as_str()));
        let name = nearest(last_name(wanted), paths().map(last_name));
        let path = paths().find(|path| Some(last_name(path)) == name);
        path.map_or_else(String::new, |path| format!("The nearest in the data is {}.", quote(path)))
    }

    /// The remedy that names the other path which is most like `wanted`. It is empty if there is none.
    pub fn remedy(&self, within: Option<TableId>, wanted: &str) -> String {
        // A path that another field reads is not this one under a new name.
        let read: BTreeSet<&str> = self.wanted.iter().flatten().flatten().map(|path| path.text.as_str()).collect();
        let mut paths: Vec<&str> = self.paths_in(within).filter(|&path| path != wanted).collect();
        if paths.iter().any(|path| !read.contains(path)) {
            paths.retain(|path| !read.contains(path));
        }
        // The right name in another place is likelier than a path of similar letters.
        let name = nearest(last_name(wanted), paths.iter().copied().map(last_name));
        let path = nearest(wanted, paths.into_iter().filter(|path| Some(last_name(path)) == name));
        path.map_or_else(String::new, |path| format!("The nearest in the data is {}.", quote(path)))
    }

    /// The paths that were seen in the rows of a table, or else outside all rows.
    pub fn paths_in(&self, table: Option<TableId>) -> impl Iterator<Item = &str> {
        self.in_data.iter().filter(move |path| path.table == table).map(|path| path.text.as_str())
    }
}

/// A path without its predicates: `a/b/@c`.
pub fn spell(hops: &[Hop], leaf: &Leaf) -> String {
    let mut names: Vec<String> = hops.iter().map(|hop| hop.name.name().into()).collect();
    if let Leaf::Attribute(name) = leaf {
        names.push(format!("@{}", name.name()));
    }
    names.join("/")
}

/// `id` for `order/@p:id`.
fn last_name(path: &str) -> &str {
    path.rsplit(['/', '@', ':']).next().unwrap_or(path)
}
