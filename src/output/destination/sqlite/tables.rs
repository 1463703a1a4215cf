//! The SQL that filling a database and merging it into another have in common.

use std::{path::Path, time::Duration};

use foldhash::HashSet;
use rusqlite::{Connection, ErrorCode, OpenFlags};

use crate::{
    Error, Result,
    batch::{PARENT_KEY, ROW_KEY},
    naming::unique_by_suffix,
};

/// How long to wait for another program's transaction.
const MAX_BUSY_WAIT: Duration = Duration::from_secs(30);

pub fn check_is_database(path: &Path) -> Result<()> {
    Ok(open(path)?.query_row("SELECT count(*) FROM sqlite_schema", [], |_| Ok(()))?)
}

pub fn open(path: &Path) -> Result<Connection> {
    let database =
        Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX)?;
    database.busy_timeout(MAX_BUSY_WAIT)?;
    Ok(database)
}

/// Gives each key that a table has an index, such as `orders_by_row` for `_row`.
pub fn index_keys(database: &Connection, table: &str) -> Result<()> {
    let mut find_column = database.prepare("SELECT 1 FROM pragma_table_info(?, 'main') WHERE name = ?")?;
    for key in [ROW_KEY, PARENT_KEY] {
        if !find_column.exists([table, key])? {
            continue;
        }
        // An earlier table that was renamed has taken its indexes' names along.
        let name = free_name(database, &format!("{table}_by{key}"))?;
        database.execute(&format!("CREATE INDEX main.{} ON {} ({key})", quoted(&name), quoted(table)), [])?;
    }
    Ok(())
}

/// Whether an index has a name that [`index_keys`] would give it.
pub fn is_key_index(index: &str, table: &str) -> bool {
    [ROW_KEY, PARENT_KEY].iter().any(|key| index.trim_end_matches('_') == format!("{table}_by{key}"))
}

/// `wanted`, with as many underscores after it as make it a new name.
pub fn free_name(database: &Connection, wanted: &str) -> Result<String> {
    let taken = lowercase_names(database)?;
    Ok(unique_by_suffix(wanted, "_", |name| taken.contains(&name.to_ascii_lowercase())))
}

/// The names of all tables, indexes and the like. SQLite ignores the case of ASCII letters in them.
fn lowercase_names(database: &Connection) -> rusqlite::Result<HashSet<String>> {
    let mut statement = database.prepare("SELECT name FROM main.sqlite_schema")?;
    let mut rows = statement.query([])?;
    let mut names = HashSet::default();
    while let Some(row) = rows.next()? {
        // A name that is not UTF-8 cannot be one that we want.
        if let Ok(name) = row.get_ref(0)?.as_str() {
            names.insert(name.to_ascii_lowercase());
        }
    }
    Ok(names)
}

/// Any text as a name.
pub fn quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Error {
        let remedy = match error.sqlite_error_code() {
            Some(ErrorCode::NotADatabase) => "Remove the file, or write to another.",
            Some(ErrorCode::DatabaseBusy) => "Close it in the program that is using it.",
            _ => "",
        };
        match error {
            // The statement that follows this message would only bury it.
            rusqlite::Error::SqlInputError { msg, .. } => Error::new(msg),
            other => Error::new(other.to_string()).remedy(remedy),
        }
    }
}
