//! Puts a run's tables into a database that is there already.

use std::path::Path;

use rusqlite::{Connection, types::ValueRef};

use super::{
    earlier::{Changes, NewTables},
    tables::{index_keys, open, quoted},
};
use crate::{
    Error, Result,
    error::quote,
    output::loss::{Loss, refuse},
};

/// A transaction that replaces a run's tables in an earlier database. Dropping it rolls that back.
///
/// In its SQL, `main` is the earlier database and `run` is the run's own.
pub struct Merge {
    database: Connection,
    new: NewTables,
    changes: Changes,
}

impl Merge {
    /// Waits until no other program uses the `earlier` database, and changes nothing yet.
    ///
    /// It fails if the merge would destroy something, unless it is forced.
    pub fn begin(own: &Path, earlier: &Path, new: &NewTables) -> Result<Merge> {
        let database = open(earlier)?;
        database.execute("ATTACH ? AS run", [ValueRef::Text(own.as_os_str().as_encoded_bytes())])?;
        // With foreign keys on, dropping a table could delete rows from the tables that refer to it.
        // EXCLUSIVE waits for readers here, since at the commit other outputs may have changed.
        database.execute_batch("PRAGMA foreign_keys = OFF; PRAGMA run.journal_mode = OFF; BEGIN EXCLUSIVE")?;
        let mut changes = Changes::find(&database, new)?;
        // A table that has no rows by now is not written.
        changes.losses.retain(|loss| !loss.needs_unread);
        if !new.force {
            refuse(&changes.losses)?;
        }
        Ok(Merge { database, new: new.clone(), changes })
    }

    pub fn replace_tables(&self) -> Result<()> {
        let database = &self.database;
        for entry in &self.changes.to_drop {
            database.execute(&format!("DROP {} IF EXISTS main.{}", entry.kind, quoted(&entry.name)), [])?;
        }
        let tables = database
            .prepare("SELECT name, sql FROM run.sqlite_schema WHERE type = 'table'")?
            .query_map([], |table| table.try_into())?
            .collect::<Result<Vec<(String, String)>, _>>()?;
        for (_, create_statement) in &tables {
            database.execute(create_statement, [])?;
        }
        for (name, _) in &tables {
            let table = quoted(name);
            index_keys(database, name)?;
            database.execute(&format!("INSERT INTO main.{table} SELECT * FROM run.{table}"), [])?;
        }
        self.restore_additions()
    }

    /// Makes people's indexes and triggers again. They come after the rows, so that no trigger fires.
    fn restore_additions(&self) -> Result<()> {
        let mut losses = Vec::new();
        for entry in &self.changes.to_restore {
            let Err(error) = self.database.execute(&entry.sql, []) else { continue };
            let error = Error::from(error);
            // After a fault such as a full disk, SQLite has ended the transaction.
            if self.database.is_autocommit() {
                return Err(error);
            }
            let what = format!("{} {} in {}", entry.kind, quote(&entry.name), self.new.file);
            losses.push(Loss::new(format!("{what}, which does not fit the new rows ({})", error.problem)));
        }
        if self.new.force { Ok(()) } else { refuse(&losses) }
    }

    pub fn commit(self) -> Result<()> {
        Ok(self.database.execute_batch("COMMIT")?)
    }

    /// A whole merge, from `begin` to `commit`.
    pub fn run(own: &Path, earlier: &Path, new: &NewTables) -> Result<()> {
        let merge = Merge::begin(own, earlier, new)?;
        merge.replace_tables()?;
        merge.commit()
    }
}
