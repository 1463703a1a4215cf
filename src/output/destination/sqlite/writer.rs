//! Fills a run's own database with rows.
//!
//! A column has one storage class. SQLite's only number with decimals is a float, so a column of Decimals is
//! REAL until a value comes that a float would round. The whole column then becomes TEXT.

use std::path::Path;

use arrow_array::{
    Array, RecordBatch,
    cast::AsArray,
    types::{Decimal128Type, Float64Type, Int64Type},
};
use arrow_schema::{DataType, SchemaRef};
use rusqlite::{Connection, types::ValueRef};

use super::{
    earlier::{NewTable, NewTables, mark},
    tables::{free_name, index_keys, open, quoted},
};
use crate::{
    Error, Result,
    error::quote,
    output::{
        format::{MAX_EXACT_DIGITS, exact_float},
        pool::{TaskChain, WriterPool},
        spec::OutputSpec,
    },
    value::Printer,
};

/// The most that SQLite allows in a table, unless it is built otherwise.
const MAX_COLUMNS: usize = 2000;

/// Writes rows into a database that nobody else uses.
pub struct TableWriter {
    /// Until it is finished.
    database: Option<TaskChain<OwnDatabase>>,
    /// What has been written so far.
    pub new: NewTables,
}

struct OwnDatabase {
    connection: Connection,
    tables: Vec<OwnTable>,
    warnings: Vec<Error>,
}

struct OwnTable {
    name: String,
    mark: String,
    columns: Vec<String>,
    classes: Vec<StorageClass>,
    exists: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum StorageClass {
    Integer,
    Real,
    Text,
}

impl StorageClass {
    fn of(data_type: &DataType) -> StorageClass {
        match data_type {
            DataType::Int64 | DataType::Boolean => StorageClass::Integer,
            DataType::Float64 | DataType::Decimal128(..) => StorageClass::Real,
            _ => StorageClass::Text,
        }
    }

    fn sql(self) -> &'static str {
        match self {
            StorageClass::Integer => "INTEGER",
            StorageClass::Real => "REAL",
            StorageClass::Text => "TEXT",
        }
    }
}

impl TableWriter {
    /// Creates the tables in the empty file at `path`. `file` names the database that they are meant for.
    pub fn new(path: &Path, file: String, spec: &OutputSpec) -> Result<TableWriter> {
        let connection = open(path)?;
        // After a failure the whole file is thrown away, so it needs no journal.
        connection.execute_batch("PRAGMA journal_mode = OFF; BEGIN")?;
        let new = NewTables::new(file, spec);
        let mut tables = Vec::new();
        for (new_table, table) in new.tables.iter().zip(&spec.tables) {
            let mut own = OwnTable::new(&new.step, new_table, &table.schema);
            if new_table.is_written {
                own.create(&connection)?;
            }
            tables.push(own);
        }
        let database = OwnDatabase { connection, tables, warnings: Vec::new() };
        Ok(TableWriter { database: Some(TaskChain::new(database)), new })
    }

    pub fn write(&mut self, table: usize, records: RecordBatch, pool: &WriterPool) -> Result<()> {
        self.new.tables[table].is_written = true;
        let database = self.database.as_mut().expect("no rows come after `finish`");
        database.then(pool, move |database| database.write(table, &records))
    }

    /// Waits for all rows, closes the database, and gives warnings.
    pub fn finish(&mut self) -> Result<Vec<Error>> {
        let mut database = self.database.take().expect("`finish` is called once").finish()?;
        database.connection.execute_batch("COMMIT")?;
        // Which of two tables gets its first long value first depends on the sizes of batches.
        database.warnings.sort_by_key(Error::to_string);
        Ok(database.warnings)
    }
}

impl OwnDatabase {
    fn write(&mut self, table: usize, records: &RecordBatch) -> Result<()> {
        let table = &mut self.tables[table];
        if !table.exists {
            table.create(&self.connection)?;
        }
        for (column, array) in records.columns().iter().enumerate() {
            if table.classes[column] == StorageClass::Real
                && let Some(value) = first_long_decimal(array)
            {
                table.change_to_text(column, &self.connection)?;
                self.warnings.push(text_warning(&table.name, &value).in_field(&table.columns[column]));
            }
        }
        table.insert(records, &self.connection)
    }
}

fn text_warning(table: &str, value: &str) -> Error {
    let problem = format!("SQLite would round {value}, so this column of table {} holds text", quote(table));
    Error::new(problem).remedy("Sort and compare it with `CAST(… AS REAL)`, or make the field a Number or a String.")
}

impl OwnTable {
    fn new(step: &str, table: &NewTable, schema: &SchemaRef) -> OwnTable {
        OwnTable {
            name: table.name.clone(),
            mark: mark(step, &table.name, &table.columns),
            columns: table.columns.clone(),
            classes: schema.fields().iter().map(|field| StorageClass::of(field.data_type())).collect(),
            exists: false,
        }
    }

    fn create(&mut self, database: &Connection) -> Result<()> {
        self.create_without_indexes(database)?;
        self.exists = true;
        index_keys(database, &self.name)
    }

    fn create_without_indexes(&self, database: &Connection) -> Result<()> {
        let count = self.columns.len();
        if count > MAX_COLUMNS {
            let problem = format!("a table holds {MAX_COLUMNS} columns, and there are {count}");
            return Err(Error::new(problem).remedy("Remove some fields, or write Parquet."));
        }
        let definition = |(name, class): (&String, &StorageClass)| format!("{} {}", quoted(name), class.sql());
        let columns: Vec<String> = self.columns.iter().zip(&self.classes).map(definition).collect();
        let statement = format!("CREATE TABLE {} {} {})", quoted(&self.name), self.mark, columns.join(", "));
        database.execute(&statement, []).map_err(|error| {
            Error::from(error).remedy("Rename the step, table or field: SQLite ignores letter case in names.")
        })?;
        Ok(())
    }

    fn insert_statement(&self) -> String {
        format!("INSERT INTO {} VALUES ({})", quoted(&self.name), vec!["?"; self.columns.len()].join(","))
    }

    fn insert(&self, records: &RecordBatch, database: &Connection) -> Result<()> {
        let mut insert = database.prepare(&self.insert_statement())?;
        let printers: Vec<_> = records.columns().iter().map(|array| Printer::whole(array)).collect();
        let mut printed = String::new();
        for row in 0..records.num_rows() {
            for (index, (array, printer)) in records.columns().iter().zip(&printers).enumerate() {
                let value = sql_value(array, printer, row, self.classes[index], &mut printed);
                insert.raw_bind_parameter(index + 1, value)?;
            }
            insert.raw_execute()?;
        }
        Ok(())
    }

    /// SQLite cannot change a column's type, so the rows so far are copied to a new table.
    fn change_to_text(&mut self, changed: usize, database: &Connection) -> Result<()> {
        let old_table = quoted(&free_name(database, "old")?);
        database.execute(&format!("ALTER TABLE {} RENAME TO {old_table}", quoted(&self.name)), [])?;
        self.classes[changed] = StorageClass::Text;
        self.create_without_indexes(database)?;
        self.copy_rows(&old_table, changed, database)?;
        database.execute(&format!("DROP TABLE {old_table}"), [])?;
        index_keys(database, &self.name)
    }

    fn copy_rows(&self, old_table: &str, changed: usize, database: &Connection) -> Result<()> {
        let mut insert = database.prepare(&self.insert_statement())?;
        let mut select = database.prepare(&format!("SELECT * FROM {old_table} NOT INDEXED"))?;
        let mut rows = select.query([])?;
        while let Some(row) = rows.next()? {
            for index in 0..self.columns.len() {
                match row.get_ref(index)? {
                    // Rust prints the fewest digits that give the float, which are those that it was made of.
                    ValueRef::Real(number) if index == changed => {
                        insert.raw_bind_parameter(index + 1, number.to_string())?
                    }
                    value => insert.raw_bind_parameter(index + 1, value)?,
                }
            }
            insert.raw_execute()?;
        }
        Ok(())
    }
}

/// The first Decimal that a float would round, as it is printed.
fn first_long_decimal(array: &dyn Array) -> Option<String> {
    let unscaled = array.as_primitive_opt::<Decimal128Type>()?.values();
    // Most values have few digits even with their last zeros, and need not be printed.
    let may_be_long = |row: usize| unscaled[row].unsigned_abs() >= 10_u128.pow(MAX_EXACT_DIGITS.into());
    let printer = Printer::whole(array);
    let mut printed = String::new();
    for row in (0..array.len()).filter(|&row| may_be_long(row) && !printer.is_null(row)) {
        printed.clear();
        printer.print(row, &mut printed);
        if exact_float(&printed).is_none() {
            return Some(without_last_zeros(&printed).into());
        }
    }
    None
}

/// One cell. `printed` is a buffer for those that are stored as text.
fn sql_value<'a>(
    array: &'a dyn Array,
    printer: &Printer,
    row: usize,
    class: StorageClass,
    printed: &'a mut String,
) -> ValueRef<'a> {
    match array.data_type() {
        _ if printer.is_null(row) => ValueRef::Null,
        DataType::Utf8 => array.as_string::<i32>().value(row).into(),
        DataType::Int64 => ValueRef::Integer(array.as_primitive::<Int64Type>().value(row)),
        DataType::Boolean => ValueRef::Integer(array.as_boolean().value(row).into()),
        DataType::Float64 => ValueRef::Real(array.as_primitive::<Float64Type>().value(row)),
        other => {
            printed.clear();
            printer.print(row, printed);
            match class {
                StorageClass::Real => ValueRef::Real(exact_float(printed).expect("a long value makes its column text")),
                _ if other.is_numeric() => without_last_zeros(printed).into(),
                _ => printed.as_str().into(),
            }
        }
    }
}

/// `5.1` for `5.10`, and `0` for `0.00`.
///
/// SQLite compares a TEXT column with a number by that number's text. With this spelling, `n = 5.1` and every
/// comparison with 0 come out right, since `-` sorts before `0`.
fn without_last_zeros(decimal: &str) -> &str {
    if decimal.contains('.') { decimal.trim_end_matches('0').trim_end_matches('.') } else { decimal }
}
