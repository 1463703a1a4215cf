//! SQLite. A run fills a database of its own, which then takes its place or is merged into the one there.

use std::{path::Path, time::Duration};

use arrow_array::{
    Array, RecordBatch,
    cast::AsArray,
    types::{Float64Type, Int64Type},
};
use arrow_schema::{DataType, Field, SchemaRef};
use rusqlite::{Connection, ErrorCode, OpenFlags, types::ValueRef};

use super::{
    Writer, exact_number,
    pool::{Pool, Relay},
    staged::Staged,
};
use crate::{
    Error, Result,
    batch::{PARENT_KEY, ROW_KEY},
    value::Printer,
};

/// The most that SQLite allows in a table, unless it is built otherwise.
const MOST_COLUMNS: usize = 2000;
/// How long to wait for another program's transaction.
const PATIENCE: Duration = Duration::from_secs(30);

pub struct Sqlite {
    database: Relay<Connection>,
    /// The statement that adds a row, for each table.
    inserts: Vec<String>,
}

impl Sqlite {
    pub fn new(staged: &Staged, tables: &[(String, SchemaRef)]) -> Result<Sqlite> {
        // A file that is no database should fail the run at its start.
        if staged.place.exists() {
            open(&staged.place)?.query_row("SELECT count(*) FROM sqlite_schema", [], |_| Ok(()))?;
        }
        let database = open(&staged.hidden)?;
        // After a failure the whole file is thrown away, so it needs no journal.
        database.execute_batch("PRAGMA journal_mode = OFF; BEGIN")?;
        let mut inserts = Vec::new();
        for (name, schema) in tables {
            if schema.fields().len() > MOST_COLUMNS {
                let problem = format!("a table holds {MOST_COLUMNS} columns, and there are {}", schema.fields().len());
                return Err(Error::new(problem).remedy("Remove some fields, or write Parquet."));
            }
            let columns =
                schema.fields().iter().map(|column| format!("{} {}", quoted(column.name()), declared(column)));
            let columns = columns.collect::<Vec<_>>().join(", ");
            database.execute(&format!("CREATE TABLE {} ({columns})", quoted(name)), []).map_err(|error| {
                Error::from(error).remedy("Rename the step, table or field: SQLite ignores letter case in names.")
            })?;
            index_keys(&database, name)?;
            inserts.push(format!(
                "INSERT INTO {} VALUES ({})",
                quoted(name),
                vec!["?"; schema.fields().len()].join(",")
            ));
        }
        Ok(Sqlite { database: Relay::new(database), inserts })
    }
}

impl Writer for Sqlite {
    fn write(&mut self, table: usize, records: RecordBatch, pool: &Pool) -> Result<()> {
        let sql = self.inserts[table].clone();
        self.database.then(pool, move |database| {
            let mut insert = database.prepare(&sql)?;
            let printers: Vec<_> = records.columns().iter().map(|array| Printer::whole(array)).collect();
            let mut printed = String::new();
            for row in 0..records.num_rows() {
                for (index, (array, printer)) in records.columns().iter().zip(&printers).enumerate() {
                    insert.raw_bind_parameter(index + 1, value(array, printer, row, &mut printed))?;
                }
                insert.raw_execute()?;
            }
            Ok(())
        })
    }

    fn finish(self: Box<Self>, _: &Pool) -> Result<Vec<Error>> {
        self.database.finish()?.execute_batch("COMMIT")?;
        Ok(Vec::new())
    }
}

fn declared(column: &Field) -> &'static str {
    match column.data_type() {
        DataType::Int64 | DataType::Boolean => "INTEGER",
        DataType::Float64 | DataType::Decimal128(..=15, _) => "REAL",
        // Any numeric type would round a long value. A column without a type keeps what it is given.
        DataType::Decimal128(..) => "",
        _ => "TEXT",
    }
}

fn value<'a>(array: &'a dyn Array, printer: &Printer, row: usize, printed: &'a mut String) -> ValueRef<'a> {
    match array.data_type() {
        _ if printer.is_null(row) => ValueRef::Null,
        DataType::Utf8 => array.as_string::<i32>().value(row).into(),
        DataType::Int64 => ValueRef::Integer(array.as_primitive::<Int64Type>().value(row)),
        DataType::Boolean => ValueRef::Integer(array.as_boolean().value(row).into()),
        DataType::Float64 => ValueRef::Real(array.as_primitive::<Float64Type>().value(row)),
        other => {
            printed.clear();
            printer.print(row, printed);
            let number = other.is_numeric().then(|| exact_number(printed)).flatten();
            number.map_or(printed.as_str().into(), ValueRef::Real)
        }
    }
}

/// A transaction that replaces a run's tables in an earlier database. Dropping it undoes that.
pub struct Merge(Connection);

impl Merge {
    /// Waits until no other program uses the database, and changes nothing yet.
    pub fn begin(staged: &Staged, earlier: &Path) -> Result<Merge> {
        let database = open(earlier)?;
        let hidden = ValueRef::Text(staged.hidden.as_os_str().as_encoded_bytes());
        database.execute("ATTACH ? AS run", [hidden])?;
        // With foreign keys on, dropping a table could delete rows from the tables that refer to it.
        // Readers are waited for now, since at the commit other outputs may have changed.
        database.execute_batch("PRAGMA foreign_keys = OFF; PRAGMA run.journal_mode = OFF; BEGIN EXCLUSIVE")?;
        Ok(Merge(database))
    }

    pub fn replace_tables(&self) -> Result<()> {
        let database = &self.0;
        let tables = database
            .prepare("SELECT name, sql FROM run.sqlite_schema WHERE type = 'table'")?
            .query_map([], |table| table.try_into())?
            .collect::<Result<Vec<(String, String)>, _>>()?;
        for (name, create) in tables {
            let table = quoted(&name);
            database.execute(&format!("DROP TABLE IF EXISTS main.{table}"), [])?;
            database.execute(&create, [])?;
            index_keys(database, &name)?;
            database.execute(&format!("INSERT INTO main.{table} SELECT * FROM run.{table}"), [])?;
        }
        Ok(())
    }

    /// All of it in one go.
    pub fn at_once(staged: &Staged, earlier: &Path) -> Result<()> {
        let merge = Merge::begin(staged, earlier)?;
        merge.replace_tables()?;
        merge.commit()
    }

    pub fn commit(self) -> Result<()> {
        Ok(self.0.execute_batch("COMMIT")?)
    }
}

fn open(path: &Path) -> Result<Connection> {
    let database =
        Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX)?;
    database.busy_timeout(PATIENCE)?;
    Ok(database)
}

fn index_keys(database: &Connection, table: &str) -> Result<()> {
    let mut has = database.prepare("SELECT 1 FROM pragma_table_info(?, 'main') WHERE name = ?")?;
    let mut taken = database.prepare("SELECT 1 FROM main.sqlite_schema WHERE name = ? COLLATE NOCASE")?;
    for key in [ROW_KEY, PARENT_KEY] {
        if has.exists([table, key])? {
            // An earlier table that was renamed has taken its indexes' names along.
            let mut name = format!("{table}_by{key}");
            while taken.exists([&name])? {
                name.push('_');
            }
            database.execute(&format!("CREATE INDEX main.{} ON {} ({key})", quoted(&name), quoted(table)), [])?;
        }
    }
    Ok(())
}

/// Any text as a name. SQL cannot hold a NUL.
fn quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\"").replace('\0', "\u{FFFD}"))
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
