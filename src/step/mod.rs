//! The definition of a step, as it is saved.
//!
//! Everything here is plain data and may be unfinished or wrong; [`crate::Plan`] checks it. An
//! empty text or a zero means "not set", so that a step file needs no `Some(...)`.

mod field;
mod migrate;
pub(crate) mod moving;
mod operation;
mod ron;
pub(crate) mod secrets;
pub(crate) mod url;
mod variables;

use std::collections::BTreeMap;

pub use field::{Field, Many, Trim, Type};
pub use operation::{Check, ExtractPort, Operation};
use serde::{Deserialize, Serialize};
pub use variables::Context;

pub use crate::error::Repair;
use crate::xpath::{Expr, NameRules};

/// The newest version of the step file.
pub const VERSION: u32 = 2;

/// The path that stands for standard input or standard output.
pub(crate) const STANDARD: &str = "-";

/// A job that turns files into tables.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Step {
    /// The version of the file format; [`VERSION`] for a new step.
    pub version: u32,
    /// Names the main sheet or database table.
    pub name: String,
    /// Free text.
    #[serde(default, skip_serializing_if = "is_default")]
    pub description: String,
    /// Defaults for `${NAME}` in paths, wildcards and locations.
    #[serde(default, skip_serializing_if = "is_default")]
    pub variables: BTreeMap<String, String>,
    /// What to read, in order.
    #[serde(default, skip_serializing_if = "is_default")]
    pub files: Vec<FileEntry>,
    /// How to read it.
    pub content: Content,
    /// The name of a column for each row's file, in the main table and in the others without a parent.
    #[serde(default, skip_serializing_if = "is_default")]
    pub filename_field: String,
    /// The name of a column that counts rows from 1, across files.
    #[serde(default, skip_serializing_if = "is_default")]
    pub rownum_field: String,
    /// Rows to drop from the start of each file.
    #[serde(default, skip_serializing_if = "is_default")]
    pub skip: u64,
    /// The most rows to read across all files; 0 is no limit.
    #[serde(default, skip_serializing_if = "is_default")]
    pub limit: u64,
    /// How many rows the designer looks at to find fields and types; 0 is all. A run does not use it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub sample: u64,
    /// Whether a file may have no row although other elements stand in their place.
    #[serde(default, skip_serializing_if = "is_default")]
    pub allow_empty: bool,
    /// What becomes of a value that no field reads, unless its path is in `left_out`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub unread: Unread,
    /// The columns of the main table.
    #[serde(default, skip_serializing_if = "is_default")]
    pub fields: Vec<Field>,
    /// Its child tables.
    #[serde(default, skip_serializing_if = "is_default")]
    pub tables: Vec<Table>,
    /// Texts by their plain path from the document. A file that has another text there counts as damaged.
    #[serde(default, skip_serializing_if = "is_default")]
    pub expect: BTreeMap<String, String>,
    /// The paths from the root, or a flat file's columns, that are known and not wanted.
    #[serde(default, skip_serializing_if = "is_default")]
    pub left_out: Vec<String>,
    /// What is done to its rows, in order.
    #[serde(default, skip_serializing_if = "is_default")]
    pub operations: Vec<Operation>,
    /// Where the ports go.
    #[serde(default, skip_serializing_if = "is_default")]
    pub outputs: Vec<Output>,
}

impl Default for Step {
    fn default() -> Step {
        Step {
            version: VERSION,
            name: String::new(),
            description: String::new(),
            variables: BTreeMap::new(),
            files: Vec::new(),
            content: Content::Xml(Xml::default()),
            filename_field: String::new(),
            rownum_field: String::new(),
            skip: 0,
            limit: 0,
            sample: 0,
            allow_empty: false,
            unread: Unread::Ignore,
            fields: Vec::new(),
            tables: Vec::new(),
            expect: BTreeMap::new(),
            left_out: Vec::new(),
            operations: Vec::new(),
            outputs: Vec::new(),
        }
    }
}

impl Step {
    /// The names of the tables that are off, or stand under one that is.
    pub(crate) fn tables_that_are_off(&self) -> Vec<String> {
        let mut names = Vec::new();
        let mut pending = Vec::from_iter(self.tables.iter().map(|table| (table, table.off)));
        while let Some((table, is_off)) = pending.pop() {
            if is_off {
                names.push(table.name.clone());
            }
            pending.extend(table.tables.iter().map(|child| (child, is_off || child.off)));
        }
        names
    }

    /// Whether a run may have rows for the table `unread`: values that it keeps, or lines that it sets aside.
    pub(crate) fn has_unread_table(&self) -> bool {
        let sets_lines_aside = match &self.content {
            Content::Xml(_) => false,
            // A step that looks for unread values also sets aside a total that `footer` does not name.
            Content::Delimited(it) => it.skip_lines > 0 || !it.footer.is_empty() || self.unread == Unread::Fail,
            Content::FixedWidth(it) => it.skip_lines > 0,
        };
        self.unread == Unread::Keep || sets_lines_aside
    }
}

/// What becomes of a value that no field reads.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Unread {
    /// Nothing: the step reads what it names.
    #[default]
    Ignore,
    /// It becomes a row of the table `unread`, and a warning names its path.
    Keep,
    /// The run stops there.
    Fail,
}

/// A file, or a folder with the patterns that choose its files.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct FileEntry {
    /// A file, a folder, an archive or a URL. A relative one starts at the step's folder.
    #[serde(skip_serializing_if = "is_default")]
    pub path: String,
    /// A regular expression or a glob for the whole names of a folder's files.
    #[serde(skip_serializing_if = "is_default")]
    pub wildcard: String,
    /// The same, for files to leave out.
    #[serde(skip_serializing_if = "is_default")]
    pub exclude: String,
    /// Whether to look in the folder's folders.
    #[serde(skip_serializing_if = "is_default")]
    pub subfolders: bool,
    /// Whether finding nothing is an error. True by default.
    #[serde(skip_serializing_if = "is_true")]
    pub required: bool,
}

impl FileEntry {
    /// An entry with a path and no other setting.
    pub fn new(path: impl Into<String>) -> FileEntry {
        FileEntry { path: path.into(), ..FileEntry::default() }
    }

    /// The entry for a file's own path, in which `${` starts no variable.
    pub fn literal(path: &str) -> FileEntry {
        FileEntry::new(Context::literal(path))
    }
}

impl Default for FileEntry {
    fn default() -> FileEntry {
        FileEntry {
            path: String::new(),
            wildcard: String::new(),
            exclude: String::new(),
            subfolders: false,
            required: true,
        }
    }
}

/// What the files hold.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Content {
    /// XML documents.
    Xml(Xml),
    /// Lines of separated values.
    Delimited(Delimited),
    /// Lines whose columns stand at fixed places.
    FixedWidth(FixedWidth),
}

impl Content {
    /// Each kind of content with no settings, in the order in which they are tried on files of unknown content.
    pub(crate) fn each_kind() -> impl Iterator<Item = Content> {
        // A match, and not a list, so that the compiler asks where a new kind belongs.
        let next = |content: &Content| match content {
            Content::Xml(_) => Some(Content::Delimited(Delimited::default())),
            Content::Delimited(_) => Some(Content::FixedWidth(FixedWidth::default())),
            Content::FixedWidth(_) => None,
        };
        std::iter::successors(Some(Content::Xml(Xml::default())), next)
    }

    /// The same kind of content, with no settings.
    pub fn blank(&self) -> Content {
        match self {
            Content::Xml(_) => Content::Xml(Xml::default()),
            Content::Delimited(_) => Content::Delimited(Delimited::default()),
            Content::FixedWidth(_) => Content::FixedWidth(FixedWidth::default()),
        }
    }

    /// The settings for XML, if that is what the files hold.
    pub(crate) fn as_xml(&self) -> Option<&Xml> {
        if let Content::Xml(xml) = self { Some(xml) } else { None }
    }

    /// The same, to change them.
    pub(crate) fn as_xml_mut(&mut self) -> Option<&mut Xml> {
        if let Content::Xml(xml) = self { Some(xml) } else { None }
    }

    /// The path to the row element. A flat file has none.
    pub fn location(&self) -> &str {
        match self {
            Content::Xml(xml) => &xml.location,
            Content::Delimited(_) | Content::FixedWidth(_) => "",
        }
    }

    /// Whether the files are lines with columns, which are all read if the step has no fields.
    pub(crate) fn is_flat(&self) -> bool {
        match self {
            Content::Xml(_) => false,
            Content::Delimited(_) | Content::FixedWidth(_) => true,
        }
    }

    /// The `encoding` of any kind of content.
    pub fn encoding(&self) -> &str {
        let (Content::Xml(Xml { encoding, .. })
        | Content::Delimited(Delimited { encoding, .. })
        | Content::FixedWidth(FixedWidth { encoding, .. })) = self;
        encoding
    }

    /// The same, to change it.
    pub fn encoding_mut(&mut self) -> &mut String {
        let (Content::Xml(Xml { encoding, .. })
        | Content::Delimited(Delimited { encoding, .. })
        | Content::FixedWidth(FixedWidth { encoding, .. })) = self;
        encoding
    }
}

/// How to read XML.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Xml {
    /// The path to the row element.
    #[serde(skip_serializing_if = "is_default")]
    pub location: String,
    /// Whether `//` leads only to the outermost of elements that nest.
    #[serde(skip_serializing_if = "is_default")]
    pub outermost: bool,
    /// URIs by prefix.
    #[serde(skip_serializing_if = "is_default")]
    pub namespaces: BTreeMap<String, String>,
    /// Whether element names match in any letter case.
    #[serde(skip_serializing_if = "is_default")]
    pub ignore_case: bool,
    /// Whether a name without a prefix matches only where the file has none either, as in Kettle.
    #[serde(skip_serializing_if = "is_default")]
    pub exact_names: bool,
    /// The path of a schema that each file must fit.
    #[serde(skip_serializing_if = "is_default")]
    pub xsd: String,
    /// Overrides what a file declares. A byte order mark overrides both.
    #[serde(skip_serializing_if = "is_default")]
    pub encoding: String,
    /// Whether to repair common damage, such as a bare `&`.
    #[serde(skip_serializing_if = "is_default")]
    pub lenient: bool,
    /// The repairs to make without `lenient`, which makes them all.
    #[serde(skip_serializing_if = "is_default")]
    pub repairs: Vec<Repair>,
}

impl Xml {
    /// How the names in its locations and positions match those in a file.
    pub(crate) fn name_rules(&self) -> NameRules {
        NameRules { namespaces: self.namespaces.clone(), ignore_case: self.ignore_case, exact_names: self.exact_names }
    }
}

/// How to read lines of separated values.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Delimited {
    /// A comma when not set.
    #[serde(skip_serializing_if = "is_default")]
    pub delimiter: String,
    /// A double quote when not set.
    #[serde(skip_serializing_if = "is_default")]
    pub quote: String,
    /// Lines to pass over at the top of each file, such as a title.
    #[serde(skip_serializing_if = "is_default")]
    pub skip_lines: u64,
    /// The labels of rows to pass over at the end of each file, such as `Total`, separated by commas.
    #[serde(skip_serializing_if = "is_default")]
    pub footer: String,
    /// Whether each file's first line names the columns.
    #[serde(skip_serializing_if = "is_default")]
    pub header: bool,
    /// Column names, separated by commas.
    #[serde(skip_serializing_if = "is_default")]
    pub names: String,
    /// UTF-8 when not set.
    #[serde(skip_serializing_if = "is_default")]
    pub encoding: String,
}

/// How to read lines whose columns stand at fixed places.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct FixedWidth {
    /// Character ranges, such as `1-3,4-6,7`.
    #[serde(skip_serializing_if = "is_default")]
    pub columns: String,
    /// Lines to pass over at the top of each file, such as a title.
    #[serde(skip_serializing_if = "is_default")]
    pub skip_lines: u64,
    /// Column names, separated by commas.
    #[serde(skip_serializing_if = "is_default")]
    pub names: String,
    /// Whether a line must have the length that the ranges give. True by default.
    #[serde(skip_serializing_if = "is_true")]
    pub strict: bool,
    /// Whether values lose their padding. True by default.
    #[serde(skip_serializing_if = "is_true")]
    pub trim: bool,
    /// UTF-8 when not set.
    #[serde(skip_serializing_if = "is_default")]
    pub encoding: String,
}

impl Default for FixedWidth {
    fn default() -> FixedWidth {
        FixedWidth {
            columns: String::new(),
            skip_lines: 0,
            names: String::new(),
            strict: true,
            trim: true,
            encoding: String::new(),
        }
    }
}

/// A table of what repeats inside each row of its parent, or else [in the document](Table::is_root).
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Table {
    /// Also the name of its port.
    #[serde(skip_serializing_if = "is_default")]
    pub name: String,
    /// From the parent's row or, if it starts with `/`, from the document.
    #[serde(skip_serializing_if = "is_default")]
    pub location: String,
    /// Whether `//` leads only to the outermost of elements that nest.
    #[serde(skip_serializing_if = "is_default")]
    pub outermost: bool,
    /// Whether it may have no row in a whole run without a warning.
    #[serde(skip_serializing_if = "is_default")]
    pub optional: bool,
    /// Whether it is switched off. It and its child tables are then not checked or read, and have no ports.
    #[serde(skip_serializing_if = "is_default")]
    pub off: bool,
    /// Its columns.
    #[serde(skip_serializing_if = "is_default")]
    pub fields: Vec<Field>,
    /// Its own child tables.
    #[serde(skip_serializing_if = "is_default")]
    pub tables: Vec<Table>,
}

impl Table {
    /// Whether it stands by itself, with no parent. Its location then starts with `/`, and has no `current()`, which
    /// stands for the parent's row.
    pub fn is_root(&self) -> bool {
        let uses_current = || match Expr::parse_location(&self.location) {
            Ok(location) => location.uses_current(),
            // With a variable outside quotes, it cannot be parsed yet.
            Err(_) => self.location.contains("current("),
        };
        self.location.trim_start().starts_with('/') && !uses_current()
    }
}

/// Where the rows of a port go.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Output {
    /// `rows` by default.
    #[serde(skip_serializing_if = "is_rows")]
    pub port: String,
    /// `-` is standard output, and an empty path discards the port on purpose.
    pub path: String,
    /// Taken from the path's extension when not set.
    #[serde(skip_serializing_if = "is_default")]
    pub format: String,
    /// Free text.
    #[serde(skip_serializing_if = "is_default")]
    pub description: String,
    /// Whether child tables are columns of their parent.
    #[serde(skip_serializing_if = "is_default")]
    pub nest: bool,
    /// For CSV; a comma when not set.
    #[serde(skip_serializing_if = "is_default")]
    pub delimiter: String,
    /// Whether CSV starts with the names of the columns. True by default.
    #[serde(skip_serializing_if = "is_true")]
    pub header: bool,
    /// Whether CSV gets a byte order mark and has its formulas guarded.
    #[serde(skip_serializing_if = "is_default")]
    pub spreadsheet: bool,
    /// The root element of XML; `rows` when not set.
    #[serde(skip_serializing_if = "is_default")]
    pub root: String,
    /// The row element of XML; `row` when not set.
    #[serde(skip_serializing_if = "is_default")]
    pub row: String,
}

impl Default for Output {
    fn default() -> Output {
        Output {
            port: crate::port::ROWS.into(),
            path: String::new(),
            format: String::new(),
            description: String::new(),
            nest: false,
            delimiter: String::new(),
            header: true,
            spreadsheet: false,
            root: String::new(),
            row: String::new(),
        }
    }
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

fn is_true(value: &bool) -> bool {
    *value
}

fn is_rows(port: &str) -> bool {
    port == crate::port::ROWS
}
