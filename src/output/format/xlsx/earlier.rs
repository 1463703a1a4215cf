//! A workbook that is there already: its sheets and their columns, and whether xmlstep wrote them.
//!
//! Excel keeps a document's properties when it saves it. So the property [`PROPERTY`] is no mere mark, but a
//! fingerprint of the sheets and columns that were written. It stops fitting when someone adds either.

use std::{
    collections::BTreeMap,
    io::{BufRead, BufReader, Read, Seek},
    sync::LazyLock,
};

use quick_xml::events::{BytesStart, Event};
use regex::{Captures, Regex};
use roxmltree::Document;
use rust_xlsxwriter::utility::column_number_to_name;
use zip::ZipArchive;

use super::MAX_COLUMNS;
use crate::{
    error::{quote, some_of},
    output::loss::{self, Loss},
};

/// The name of the custom document property.
pub const PROPERTY: &str = "xmlstep";
/// The most that is read of a part that only lists sheets or properties.
const MAX_LIST_BYTES: u64 = 16 << 20;
const MAX_COLUMNS_NAMED: usize = 5;

/// A sheet's name and its first row. A column that has no name there has an empty one.
pub struct SheetHeader {
    pub name: String,
    pub columns: Vec<String>,
}

/// The value of [`PROPERTY`] for these sheets.
pub fn fingerprint(sheets: &[SheetHeader]) -> String {
    loss::fingerprint(sheets.iter().flat_map(|sheet| [sheet.name.clone(), loss::fingerprint(&sheet.columns)]))
}

pub struct EarlierWorkbook {
    sheets: Vec<SheetHeader>,
    property: Option<String>,
}

impl EarlierWorkbook {
    /// Nothing, if the file does not read as a workbook.
    pub fn read(file: impl Read + Seek) -> Option<EarlierWorkbook> {
        let mut archive = ZipArchive::new(file).ok()?;
        let mut first_rows = Vec::new();
        for (name, part) in sheet_parts(&mut archive)? {
            first_rows.push((name, first_row(PartReader::open(&mut archive, &part)?)?));
        }
        let mut shared = BTreeMap::new();
        for cell in first_rows.iter().flat_map(|(_, cells)| cells) {
            if let HeaderCell::Shared(index) = cell {
                shared.insert(*index, String::new());
            }
        }
        if !shared.is_empty() {
            read_shared_texts(PartReader::open(&mut archive, "xl/sharedStrings.xml")?, &mut shared)?;
        }
        let text_of = |cell| match cell {
            HeaderCell::Text(text) => text,
            HeaderCell::Shared(index) => shared[&index].clone(),
        };
        let header =
            |(name, cells): (_, Vec<_>)| SheetHeader { name, columns: cells.into_iter().map(text_of).collect() };
        Some(EarlierWorkbook { sheets: first_rows.into_iter().map(header).collect(), property: property(&mut archive) })
    }

    pub fn columns_of_only_sheet(mut self) -> Option<Vec<String>> {
        let sheet = self.sheets.pop()?;
        self.sheets.is_empty().then_some(sheet.columns)
    }

    /// What would be lost if the `new` sheets took its place in the `file` of this name.
    pub fn losses(&self, new: &[SheetHeader], file: &str) -> Vec<Loss> {
        if self.property == Some(fingerprint(&self.sheets)) {
            return Vec::new();
        }
        let loss_of = |sheet: &SheetHeader| {
            let what = format!("sheet {} in {file}", quote(&sheet.name));
            let Some(new) = new.iter().find(|new| new.name.to_lowercase() == sheet.name.to_lowercase()) else {
                return Some(Loss::new(what));
            };
            let lost = (0..).zip(&sheet.columns).filter(|(_, name)| !new.columns.contains(name));
            let shown = |(index, name): (u16, &String)| match name.as_str() {
                "" => column_number_to_name(index),
                name => quote(name),
            };
            let lost: Vec<String> = lost.map(shown).collect();
            let names = some_of(&lost, MAX_COLUMNS_NAMED);
            (!lost.is_empty()).then(|| Loss::new(format!("{what}, which has other columns ({names})")))
        };
        self.sheets.iter().filter_map(loss_of).collect()
    }
}

fn small_part(archive: &mut ZipArchive<impl Read + Seek>, name: &str) -> Option<String> {
    std::io::read_to_string(archive.by_name(name).ok()?.take(MAX_LIST_BYTES)).ok()
}

fn property(archive: &mut ZipArchive<impl Read + Seek>) -> Option<String> {
    let text = small_part(archive, "docProps/custom.xml")?;
    let properties = Document::parse(&text).ok()?;
    let property = properties.descendants().find(|node| node.attribute("name") == Some(PROPERTY))?;
    Some(property.first_element_child()?.text()?.into())
}

/// Each sheet's name, with the part of the archive that holds it.
fn sheet_parts(archive: &mut ZipArchive<impl Read + Seek>) -> Option<Vec<(String, String)>> {
    let workbook = small_part(archive, "xl/workbook.xml")?;
    let workbook = Document::parse(&workbook).ok()?;
    let relations = small_part(archive, "xl/_rels/workbook.xml.rels")?;
    let relations = Document::parse(&relations).ok()?;
    let mut parts = Vec::new();
    for sheet in workbook.descendants().filter(|node| node.tag_name().name() == "sheet") {
        let id = sheet.attributes().find(|attribute| attribute.name() == "id")?.value();
        let target = relations.descendants().find(|node| node.attribute("Id") == Some(id))?.attribute("Target")?;
        let part = target.strip_prefix('/').map_or_else(|| format!("xl/{target}"), String::from);
        parts.push((unescaped(sheet.attribute("name")?), part));
    }
    Some(parts)
}

#[derive(Clone)]
enum HeaderCell {
    Text(String),
    /// An index into the workbook's shared texts, where Excel keeps all texts.
    Shared(usize),
}

/// Row 1 of a sheet, with a cell for each column that the sheet uses in any row.
fn first_row(mut sheet: PartReader<impl BufRead>) -> Option<Vec<HeaderCell>> {
    let blank = HeaderCell::Text(String::new());
    let mut cells = Vec::new();
    let mut width = 0;
    let mut has_rows = false;
    while let Some(tag) = sheet.next_start_tag()? {
        match tag.local_name().as_ref() {
            // Such as `A1:H20`. An empty sheet has just `A1`.
            "dimension" => width = attribute(&tag, "ref")?.split_once(':').map_or(0, |(_, end)| column_number(end)),
            "row" if has_rows || attribute(&tag, "r").is_some_and(|number| number != "1") => {
                width = width.max(1);
                break;
            }
            "row" => has_rows = true,
            "c" => {
                let number = attribute(&tag, "r").map_or(0, |cell| column_number(&cell));
                cells.resize(cells.len().max(number.saturating_sub(1)), blank.clone());
                let text = sheet.text_until_end_of("c")?;
                let is_shared = attribute(&tag, "t").is_some_and(|kind| kind == "s");
                cells.push(if is_shared { HeaderCell::Shared(text.parse().ok()?) } else { HeaderCell::Text(text) });
            }
            _ => {}
        }
    }
    cells.resize(cells.len().max(width).min(MAX_COLUMNS), blank);
    Some(cells)
}

/// 1 for cell `A7`, and 28 for `AB7`.
fn column_number(cell: &str) -> usize {
    let letters = cell.bytes().take_while(u8::is_ascii_uppercase);
    letters.fold(0, |number, letter| (number * 26 + usize::from(letter - b'A') + 1).min(MAX_COLUMNS))
}

/// Fills in the texts at the `wanted` indices.
fn read_shared_texts(mut part: PartReader<impl BufRead>, wanted: &mut BTreeMap<usize, String>) -> Option<()> {
    for index in 0..=*wanted.last_key_value()?.0 {
        while part.next_start_tag()??.local_name().as_ref() != "si" {}
        let text = part.text_until_end_of("si")?;
        wanted.entry(index).and_modify(|wanted| *wanted = text);
    }
    Some(())
}

fn attribute(tag: &BytesStart, name: &str) -> Option<String> {
    Some(tag.try_get_attribute(name).ok()??.value.into_owned())
}

/// Reads a part that may be too large for memory. Each method gives nothing if the part is damaged.
struct PartReader<R> {
    reader: quick_xml::Reader<R>,
    buffer: Vec<u8>,
}

impl<'a> PartReader<Box<dyn BufRead + 'a>> {
    fn open(archive: &'a mut ZipArchive<impl Read + Seek>, name: &str) -> Option<Self> {
        let part: Box<dyn BufRead> = Box::new(BufReader::new(archive.by_name(name).ok()?));
        let mut reader = quick_xml::Reader::from_reader(part);
        reader.config_mut().expand_empty_elements = true;
        Some(PartReader { reader, buffer: Vec::new() })
    }
}

impl<R: BufRead> PartReader<R> {
    fn next_event(&mut self) -> Option<Event<'_>> {
        self.buffer.clear();
        self.reader.read_event_into(&mut self.buffer).ok()
    }

    /// The inner option is empty at the end of the part.
    fn next_start_tag(&mut self) -> Option<Option<BytesStart<'static>>> {
        loop {
            match self.next_event()? {
                Event::Start(tag) => return Some(Some(tag.into_owned())),
                Event::Eof => return Some(None),
                _ => {}
            }
        }
    }

    /// The value of a cell or a shared text. It stands in `<v>` or `<t>`, but `<rPh>` only tells how to say it.
    fn text_until_end_of(&mut self, element: &str) -> Option<String> {
        let mut text = String::new();
        let mut is_in_value = false;
        let mut is_phonetic = false;
        loop {
            match self.next_event()? {
                Event::Start(tag) => {
                    is_phonetic |= tag.local_name().as_ref() == "rPh";
                    is_in_value = !is_phonetic && matches!(tag.local_name().as_ref(), "v" | "t");
                }
                Event::End(tag) if tag.local_name().as_ref() == element => break,
                Event::End(_) => is_in_value = false,
                Event::Text(piece) if is_in_value => text.push_str(&piece),
                Event::GeneralRef(name) if is_in_value => text.extend(["&", &name, ";"]),
                Event::Eof => return None,
                _ => {}
            }
        }
        Some(unescaped(&quick_xml::escape::unescape(&text).ok()?))
    }
}

/// Undoes the escapes that a workbook has for control characters, such as `_x000D_`.
fn unescaped(text: &str) -> String {
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| Regex::new("_x([0-9A-Fa-f]{4})_").expect("it is sound"));
    let character = |escape: &Captures| {
        let code = u32::from_str_radix(&escape[1], 16).ok();
        code.and_then(char::from_u32).unwrap_or(char::REPLACEMENT_CHARACTER).to_string()
    };
    ESCAPE.replace_all(text, character).into()
}
