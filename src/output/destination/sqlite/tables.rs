//! The SQL that fills a run's own database with rows, and that merges its tables into another.

use std::{path::Path, time::Duration};

use arrow_array::{
    Array, RecordBatch,
    cast::AsArray,
    types::{Float64Type, Int64Type},
};
use arrow_schema::{DataType, Field, Schema};
use foldhash::HashSet;
use rusqlite::{Connection, ErrorCode, OpenFlags, types::ValueRef};

use crate::{
    Error, Result,
    batch::{PARENT_KEY, ROW_KEY},
    naming::unique_by_suffix,
    output::{
        format::{MAX_EXACT_DIGITS, exact_float},
        pool::{TaskChain, WriterPool},
        spec::OutputSpec,
    },
    value::Printer,
};

/// The most that SQLite allows in a table, unless it is built otherwise.
const MAX_COLUMNS: usize = 2000;
/// How long to wait for another program's transaction.
const MAX_BUSY_WAIT: Duration = Duration::from_secs(30);

/// Writes rows into a database that nobody else uses.
pub struct TableWriter {
    /// Until it is finished.
    database: Option<TaskChain<Connection>>,
    /// The statement that adds a row, for each table.
    inserts: Vec<String>,
}

impl TableWriter {
    /// Creates the tables in the empty file at `path`.
    pub fn new(path: &Path, spec: &OutputSpec) -> Result<TableWriter> {
        let database = open(path)?;
        // After a failure the whole file is thrown away, so it needs no journal.
        database.execute_batch("PRAGMA journal_mode = OFF; BEGIN")?;
        let mut inserts = Vec::new();
        for table in spec.tables {
            let name = spec.full_name(table);
            create_table(&database, &name, &table.schema)?;
            let parameters = vec!["?"; table.schema.fields().len()].join(",");
            inserts.push(format!("INSERT INTO {} VALUES ({parameters})", quoted(&name)));
        }
        Ok(TableWriter { database: Some(TaskChain::new(database)), inserts })
    }

    pub fn write(&mut self, table: usize, records: RecordBatch, pool: &WriterPool) -> Result<()> {
        let insert = self.inserts[table].clone();
        let database = self.database.as_mut().expect("no rows come after `finish`");
        database.then(pool, move |database| insert_rows(database, &insert, &records))
    }

    /// Waits for all rows, and closes the database.
    pub fn finish(&mut self) -> Result<()> {
        let database = self.database.take().expect("`finish` is called once").finish()?;
        Ok(database.execute_batch("COMMIT")?)
    }
}

fn create_table(database: &Connection, name: &str, schema: &Schema) -> Result<()> {
    let count = schema.fields().len();
    if count > MAX_COLUMNS {
        let problem = format!("a table holds {MAX_COLUMNS} columns, and there are {count}");
        return Err(Error::new(problem).remedy("Remove some fields, or write Parquet."));
    }
    let columns: Vec<String> =
        schema.fields().iter().map(|column| format!("{} {}", quoted(column.name()), sql_type(column))).collect();
    database.execute(&format!("CREATE TABLE {} ({})", quoted(name), columns.join(", ")), []).map_err(|error| {
        Error::from(error).remedy("Rename the step, table or field: SQLite ignores letter case in names.")
    })?;
    index_keys(database, name)
}

fn insert_rows(database: &Connection, insert: &str, records: &RecordBatch) -> Result<()> {
    let mut insert = database.prepare(insert)?;
    let printers: Vec<_> = records.columns().iter().map(|array| Printer::whole(array)).collect();
    let mut printed = String::new();
    for row in 0..records.num_rows() {
        for (index, (array, printer)) in records.columns().iter().zip(&printers).enumerate() {
            insert.raw_bind_parameter(index + 1, sql_value(array, printer, row, &mut printed))?;
        }
        insert.raw_execute()?;
    }
    Ok(())
}

fn sql_type(column: &Field) -> &'static str {
    match column.data_type() {
        DataType::Int64 | DataType::Boolean => "INTEGER",
        DataType::Float64 | DataType::Decimal128(..=MAX_EXACT_DIGITS, _) => "REAL",
        // Any numeric type would round a long value. A column without a type keeps what it is given.
        DataType::Decimal128(..) => "",
        _ => "TEXT",
    }
}

/// One cell. `printed` is a buffer for those that are stored as text.
fn sql_value<'a>(array: &'a dyn Array, printer: &Printer, row: usize, printed: &'a mut String) -> ValueRef<'a> {
    match array.data_type() {
        _ if printer.is_null(row) => ValueRef::Null,
        DataType::Utf8 => array.as_string::<i32>().value(row).into(),
        DataType::Int64 => ValueRef::Integer(array.as_primitive::<Int64Type>().value(row)),
        DataType::Boolean => ValueRef::Integer(array.as_boolean().value(row).into()),
        DataType::Float64 => ValueRef::Real(array.as_primitive::<Float64Type>().value(row)),
        other => {
            printed.clear();
            printer.print(row, printed);
            if other.is_numeric()
                && let Some(number) = exact_float(printed)
            {
                return ValueRef::Real(number);
            }
            printed.as_str().into()
        }
    }
}

/// A transaction that replaces a run's tables in an earlier database. Dropping it rolls that back.
///
/// In its SQL, `main` is the earlier database and `run` is the run's own.
pub struct Merge {
    database: Connection,
}

impl Merge {
    /// Waits until no other program uses the `earlier` database, and changes nothing yet.
    pub fn begin(own: &Path, earlier: &Path) -> Result<Merge> {
        let database = open(earlier)?;
        database.execute("ATTACH ? AS run", [ValueRef::Text(own.as_os_str().as_encoded_bytes())])?;
        // With foreign keys on, dropping a table could delete rows from the tables that refer to it.
        // EXCLUSIVE waits for readers here, since at the commit other outputs may have changed.
        database.execute_batch("PRAGMA foreign_keys = OFF; PRAGMA run.journal_mode = OFF; BEGIN EXCLUSIVE")?;
        Ok(Merge { database })
    }

    pub fn replace_tables(&self) -> Result<()> {
        let database = &self.database;
        let tables = database
            .prepare("SELECT name, sql FROM run.sqlite_schema WHERE type = 'table'")?
            .query_map([], |table| table.try_into())?
            .collect::<Result<Vec<(String, String)>, _>>()?;
        for (name, create_statement) in tables {
            let table = quoted(&name);
            database.execute(&format!("DROP TABLE IF EXISTS main.{table}"), [])?;
            database.execute(&create_statement, [])?;
            index_keys(database, &name)?;
            database.execute(&format!("INSERT INTO main.{table} SELECT * FROM run.{table}"), [])?;
        }
        Ok(())
    }

    pub fn commit(self) -> Result<()> {
        Ok(self.database.execute_batch("COMMIT")?)
    }

    /// A whole merge, from `begin` to `commit`.
    pub fn run(own: &Path, earlier: &Path) -> Result<()> {
        let merge = Merge::begin(own, earlier)?;
        merge.replace_tables()?;
        merge.commit()
    }
}

pub fn check_is_database(path: &Path) -> Result<()> {
    Ok(open(path)?.query_row("SELECT count(*) FROM sqlite_schema", [], |_| Ok(()))?)
}

fn open(path: &Path) -> Result<Connection> {
    let database =
        Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX)?;
    database.busy_timeout(MAX_BUSY_WAIT)?;
    Ok(database)
}

/// Gives each key that a table has an index, such as `orders_by_row` for `_row`.
fn index_keys(database: &Connection, table: &str) -> Result<()> {
    let mut find_column = database.prepare("SELECT 1 FROM pragma_table_info(?, 'main') WHERE name = ?")?;
    for key in [ROW_KEY, PARENT_KEY] {
        if !find_column.exists([table, key])? {
            continue;
        }
        // An earlier table that was renamed has taken its indexes' names along.
        let taken = lowercase_names(database)?;
        let name =
            unique_by_suffix(&format!("{table}_by{key}"), "_", |name| taken.contains(&name.to_ascii_lowercase()));
        database.execute(&format!("CREATE INDEX main.{} ON {} ({key})", quoted(&name), quoted(table)), [])?;
    }
    Ok(())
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
