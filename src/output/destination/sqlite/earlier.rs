//! Whose tables a database holds, and so what a run may replace or drop there.
//!
//! SQLite keeps the statement that made a table, with its comments. Each of ours has a [`mark`] there:
//!
//! ```sql
//! CREATE TABLE "orders_lines" (/* xmlstep step=orders table=orders_lines columns=5f1c09e2 */ "_parent" INTEGER, ...
//! ```
//!
//! A list of our tables would go on naming one that someone has dropped and made anew. The mark goes with
//! its table, and stops fitting when that is renamed or gets another column.

use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use rusqlite::Connection;

use super::tables::is_key_index;
use crate::{
    Result,
    batch::PARENT_KEY,
    error::{quote, some_of},
    output::{
        loss::{Loss, fingerprint},
        spec::OutputSpec,
    },
};

const MARK_START: &str = "(/* xmlstep step=";
const MAX_COLUMNS_NAMED: usize = 5;

/// The start of a table's list of columns, which says which step wrote it.
pub fn mark(step: &str, table: &str, columns: &[String]) -> String {
    format!("{}{} */", mark_before_columns(step, table), fingerprint(columns))
}

fn mark_before_columns(step: &str, table: &str) -> String {
    /// No name may end the comment, or pass for the next part of it.
    const ESCAPED: &AsciiSet = &CONTROLS.add(b' ').add(b'*').add(b'%');
    // SQLite ignores the case of ASCII letters in names, so steps `Orders` and `orders` have the same tables.
    let [step, table] = [step, table].map(|name| utf8_percent_encode(&name.to_ascii_lowercase(), ESCAPED).to_string());
    format!("{MARK_START}{step} table={table} columns=")
}

/// What a run writes to one database.
#[derive(Clone)]
pub struct NewTables {
    /// The database, as messages show it.
    pub file: String,
    pub step: String,
    pub tables: Vec<NewTable>,
    /// Whether any has rows that others join to. If only rejects go there, the step's other tables still fit each other.
    has_keyed_table: bool,
    pub force: bool,
}

#[derive(Clone)]
pub struct NewTable {
    pub name: String,
    pub columns: Vec<String>,
    /// An optional table is not written until it has rows.
    pub is_written: bool,
}

impl NewTables {
    pub fn new(file: String, spec: &OutputSpec) -> NewTables {
        let mut tables = Vec::new();
        for table in &spec.tables {
            let columns = table.column_names().iter().map(|name| storable(name)).collect();
            let name = storable(&spec.full_name(table));
            tables.push(NewTable { name, columns, is_written: !spec.is_optional(table) });
        }
        let has_keyed_table = spec.tables.iter().any(|table| spec.ports.role(table.port).is_table());
        NewTables { file, step: storable(spec.step_name()), tables, has_keyed_table, force: spec.force }
    }
}

/// SQL cannot hold a NUL.
fn storable(name: &str) -> String {
    name.replace('\0', "\u{FFFD}")
}

/// A row of `sqlite_schema`.
#[derive(Clone)]
pub struct SchemaEntry {
    /// `table`, `view`, `index` or `trigger`.
    pub kind: String,
    pub name: String,
    /// The table that an index or a trigger is on.
    table: String,
    pub sql: String,
}

/// What a merge does to an earlier database, apart from adding tables.
#[derive(Default)]
pub struct Changes {
    pub to_drop: Vec<SchemaEntry>,
    /// The indexes and triggers that people have put on the tables that are replaced.
    pub to_restore: Vec<SchemaEntry>,
    pub losses: Vec<Loss>,
}

impl Changes {
    pub fn find(database: &Connection, new: &NewTables) -> Result<Changes> {
        let entries = schema_entries(database)?;
        let mut search = Search { database, new, entries: &entries, changes: Changes::default() };
        // Triggers have names of their own, which no table can be in the way of.
        for entry in entries.iter().filter(|entry| entry.kind != "trigger") {
            match new.tables.iter().find(|table| table.name.eq_ignore_ascii_case(&entry.name)) {
                Some(table) if table.is_written => search.replace(entry, table)?,
                Some(table) => search.drop_optional(entry, table)?,
                None if new.has_keyed_table && entry.kind == "table" => search.drop_if_stale(entry)?,
                None => {}
            }
        }
        Ok(search.changes)
    }
}

struct Search<'a> {
    database: &'a Connection,
    new: &'a NewTables,
    entries: &'a [SchemaEntry],
    changes: Changes,
}

impl Search<'_> {
    fn replace(&mut self, earlier: &SchemaEntry, table: &NewTable) -> Result<()> {
        self.changes.losses.extend(self.loss_by_replacing(earlier, table)?);
        self.changes.to_drop.push(earlier.clone());
        if earlier.kind != "table" {
            return Ok(());
        }
        for entry in self.entries.iter().filter(|entry| entry.table.eq_ignore_ascii_case(&earlier.name)) {
            if entry.kind == "trigger" {
                self.changes.to_restore.push(entry.clone());
            } else if entry.kind == "index" && !is_key_index(&entry.name, &earlier.name) {
                let columns = self.names("SELECT name FROM pragma_index_info(?, 'main') WHERE name NOT NULL", entry)?;
                match self.loss_of_columns(entry, &columns, table) {
                    Some(loss) => self.changes.losses.push(loss),
                    None => self.changes.to_restore.push(entry.clone()),
                }
            }
        }
        Ok(())
    }

    /// Deals with what has the name of a table that has no rows so far.
    fn drop_optional(&mut self, earlier: &SchemaEntry, table: &NewTable) -> Result<()> {
        if self.is_ours(earlier)? {
            self.changes.to_drop.push(earlier.clone());
        } else if let Some(mut loss) = self.loss_by_replacing(earlier, table)? {
            loss.needs_unread = true;
            self.changes.losses.push(loss);
        }
        Ok(())
    }

    /// Deals with a table that the run does not write.
    fn drop_if_stale(&mut self, earlier: &SchemaEntry) -> Result<()> {
        if self.is_ours(earlier)? {
            self.changes.to_drop.push(earlier.clone());
        } else if self.was_ours(earlier) || self.is_unmarked_child(earlier)? {
            let what = format!("{}, an earlier table of this step that it does not write", self.describe(earlier));
            self.changes.losses.push(Loss::new(what));
            self.changes.to_drop.push(earlier.clone());
        }
        Ok(())
    }

    fn loss_by_replacing(&self, earlier: &SchemaEntry, table: &NewTable) -> Result<Option<Loss>> {
        if earlier.kind != "table" {
            return Ok(Some(Loss::new(self.describe(earlier))));
        }
        if self.is_ours(earlier)? {
            return Ok(None);
        }
        Ok(self.loss_of_columns(earlier, &self.columns(earlier)?, table))
    }

    /// The loss of a table or an index that has these `columns`, unless `table` has them all too.
    fn loss_of_columns(&self, earlier: &SchemaEntry, columns: &[String], table: &NewTable) -> Option<Loss> {
        let is_lost = |column: &&String| !table.columns.iter().any(|new| new.eq_ignore_ascii_case(column));
        let lost: Vec<String> = columns.iter().filter(is_lost).map(|column| quote(column)).collect();
        let names = some_of(&lost, MAX_COLUMNS_NAMED);
        (!lost.is_empty()).then(|| Loss::new(format!("{}, which has other columns ({names})", self.describe(earlier))))
    }

    /// Whether this step wrote the table, under this name. People may have changed its columns since.
    fn was_ours(&self, earlier: &SchemaEntry) -> bool {
        earlier.kind == "table" && earlier.sql.contains(&mark_before_columns(&self.new.step, &earlier.name))
    }

    fn is_ours(&self, earlier: &SchemaEntry) -> Result<bool> {
        Ok(self.was_ours(earlier)
            && earlier.sql.contains(&mark(&self.new.step, &earlier.name, &self.columns(earlier)?)))
    }

    /// Whether it looks like a child table that version 0.1, which left no marks, wrote for this step.
    ///
    /// A copy or a renamed table has no index named after itself. And `orders_2025_lines` is not of step
    /// `orders` if there is a main table `orders_2025`.
    fn is_unmarked_child(&self, earlier: &SchemaEntry) -> Result<bool> {
        let has_own_index = self.entries.iter().any(|entry| {
            entry.kind == "index" && entry.table == earlier.name && is_key_index(&entry.name, &earlier.name)
        });
        let is_candidate = is_named_after(&earlier.name, &self.new.step) && !earlier.sql.contains(MARK_START);
        if !is_candidate || !has_own_index || !self.has_parent_key(earlier)? {
            return Ok(false);
        }
        for other in self.entries.iter().filter(|other| other.kind == "table") {
            let is_between = is_named_after(&other.name, &self.new.step) && is_named_after(&earlier.name, &other.name);
            if is_between && !self.has_parent_key(other)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn has_parent_key(&self, table: &SchemaEntry) -> Result<bool> {
        Ok(self.columns(table)?.iter().any(|column| column == PARENT_KEY))
    }

    fn columns(&self, table: &SchemaEntry) -> Result<Vec<String>> {
        self.names("SELECT name FROM pragma_table_xinfo(?, 'main')", table)
    }

    /// The result of a query that takes the name of `entry`.
    fn names(&self, query: &str, entry: &SchemaEntry) -> Result<Vec<String>> {
        Ok(self.database.prepare(query)?.query_map([&entry.name], |row| text(row, 0))?.collect::<Result<_, _>>()?)
    }

    fn describe(&self, entry: &SchemaEntry) -> String {
        format!("{} {} in {}", entry.kind, quote(&entry.name), self.new.file)
    }
}

/// Whether `name` is `start`, an underscore and more.
fn is_named_after(name: &str, start: &str) -> bool {
    name.to_ascii_lowercase().starts_with(&format!("{}_", start.to_ascii_lowercase()))
}

/// All but the indexes that SQLite makes by itself, which have no statement.
fn schema_entries(database: &Connection) -> rusqlite::Result<Vec<SchemaEntry>> {
    let mut query = database.prepare("SELECT type, name, tbl_name, sql FROM main.sqlite_schema WHERE sql NOT NULL")?;
    let entries = query.query_map([], |row| {
        Ok(SchemaEntry { kind: text(row, 0)?, name: text(row, 1)?, table: text(row, 2)?, sql: text(row, 3)? })
    })?;
    entries.collect()
}

/// Another program's names need not be UTF-8.
fn text(row: &rusqlite::Row, column: usize) -> rusqlite::Result<String> {
    Ok(String::from_utf8_lossy(row.get_ref(column)?.as_bytes().unwrap_or_default()).into())
}
