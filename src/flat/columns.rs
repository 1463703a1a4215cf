//! The columns that one file has, and the rows that do not fit them.

use std::collections::HashSet;

use super::{FlatLayout, LineFormat, delimited::USUAL_DELIMITERS, records::Record};
use crate::{
    Error, Result,
    error::{nearest, quote},
    naming,
};

/// A column without a name is called this and its number: `column3`.
const DEFAULT_NAME_STEM: &str = "column";

pub struct FileColumns<'a> {
    layout: &'a FlatLayout,
    pub names: Vec<String>,
    header: Option<Record>,
    /// Whether a space follows each delimiter of the header, as in `a, b, c`, and so belongs to it.
    is_spaced: bool,
}

impl<'a> FileColumns<'a> {
    /// The columns of a file that begins with the record `first`.
    pub fn new(layout: &'a FlatLayout, first: &Record) -> Result<FileColumns<'a>> {
        if let Some(error) = first.fault.clone().filter(|_| layout.header).or_else(|| other_delimiter(layout, first)) {
            return Err(error.at(first.place()));
        }
        let names = if !layout.names.is_empty() {
            layout.names.clone()
        } else if !layout.header {
            (0..first.width()).map(default_name).collect()
        } else if first.is_mostly_gaps() {
            return Err(Error::new("most of the header's cells are empty").at(first.place()).remedy(
                "If the names are on a later line, pass over this one with `skip_lines`. If not, set `names`.",
            ));
        } else {
            unique_names(first.tokens().take(first.filled_width()))
        };
        let is_spaced =
            layout.header && first.filled_width() > 1 && first.tokens().skip(1).all(|name| name.starts_with(' '));
        Ok(FileColumns { layout, names, header: layout.header.then(|| first.clone()), is_spaced })
    }

    /// A row's text in the column with this index.
    pub fn value<'r>(&self, row: &'r Record, index: usize) -> Option<&'r str> {
        let token = row.get(index)?;
        Some(if self.is_spaced && index > 0 { token.strip_prefix(' ').unwrap_or(token) } else { token })
    }

    /// Whether the step or a header says how many columns there are.
    fn are_named(&self) -> bool {
        self.layout.header || !self.layout.names.is_empty()
    }

    /// The index of the column that a field's position means.
    pub fn find(&self, position: &str) -> Result<usize> {
        self.index_of(position).ok_or_else(|| self.no_such_column(position.trim()))
    }

    /// The index of the column with this name, or else with this number from 1.
    pub fn index_of(&self, position: &str) -> Option<usize> {
        let wanted = position.trim();
        self.find_by_name(wanted).or_else(|| self.find_by_number(wanted)).or_else(|| self.find_past_header(wanted))
    }

    fn find_by_name(&self, wanted: &str) -> Option<usize> {
        let exact = self.names.iter().position(|name| name == wanted);
        exact.or_else(|| self.names.iter().position(|name| name.to_lowercase() == wanted.to_lowercase()))
    }

    fn find_by_number(&self, wanted: &str) -> Option<usize> {
        if self.are_named() {
            index_of_number(wanted).filter(|&index| index < self.names.len())
        } else {
            // A later row may be wider than the first, so any number will do, as `7` or as `column7`.
            index_of_number(wanted.trim_start_matches(DEFAULT_NAME_STEM))
        }
    }

    /// Past the header's last name, a column is called after its number: `column3`, or `column3_3` if
    /// the header has a `column3` of its own.
    fn find_past_header(&self, wanted: &str) -> Option<usize> {
        let index = index_of_number(wanted.strip_prefix(DEFAULT_NAME_STEM)?.rsplit('_').next()?)?;
        (self.header.is_some() && index >= self.names.len()).then_some(index)
    }

    fn no_such_column(&self, wanted: &str) -> Error {
        let nearest = quote(nearest(wanted, self.names.iter().map(String::as_str)).unwrap_or_default());
        let error = Error::new(format!("there is no column {}", quote(wanted)));
        match &self.header {
            Some(header) if self.layout.names.is_empty() => error.at(header.place()).remedy(format!(
                "The nearest in the header is {nearest}. If this line is a title, pass over it with `skip_lines`."
            )),
            _ if self.are_named() => error.remedy(format!("The nearest name is {nearest}.")),
            _ => error.remedy("Write its number from 1, or set `header` or `names`."),
        }
    }

    /// The most tokens that a row may have when the columns with these indices are read.
    pub fn max_width(&self, indices: &[usize]) -> Result<usize> {
        if !self.are_named() {
            return Ok(if self.layout.every_column { indices.len() } else { usize::MAX });
        }
        let indices: HashSet<usize> = indices.iter().copied().collect();
        if self.layout.every_column
            && let Some(unread) = (0..self.names.len()).find(|index| !indices.contains(index))
        {
            return Err(Error::new(format!("the first file has no column {}", quote(&self.names[unread])))
                .remedy("List the columns to read in `fields`."));
        }
        let width_read = indices.iter().max().map_or(0, |last| last + 1);
        Ok(width_read.max(self.names.len()))
    }

    /// The name of the column with this index.
    pub fn name(&self, index: usize) -> String {
        self.names.get(index).cloned().unwrap_or_else(|| default_name(index))
    }

    /// What is wrong with a row that may have `max_width` tokens.
    pub fn fault_of(&self, row: &Record, max_width: usize) -> Option<Error> {
        if row.width() > max_width && !self.is_only_padded(row, max_width) {
            return Some(self.too_wide(row, max_width));
        }
        let header = self.header.as_ref()?;
        // In a single column, a value may well be the same as the column's name.
        let repeats_header = header.tokens().eq(row.tokens()) && header.filled_width() > 1;
        repeats_header.then(|| {
            Error::new(format!("the row repeats the header on line {}", header.line))
                .remedy("Remove it, or give port `rejects` an output.")
        })
    }

    /// A spreadsheet pads the header and the rows alike with empty cells: `a,b,,` and then `1,2,,`.
    fn is_only_padded(&self, row: &Record, max_width: usize) -> bool {
        row.filled_width() <= max_width && self.header.as_ref().is_some_and(|header| row.width() <= header.width())
    }

    fn too_wide(&self, row: &Record, max_width: usize) -> Error {
        let error = |limit_from: &str, remedy: &str| {
            Error::new(format!("the row has {} values, but {limit_from} {max_width}", row.width()))
                .remedy(format!("Quote any value that holds the delimiter, {remedy}."))
        };
        match &self.header {
            _ if !self.layout.names.is_empty() => error("`names` has", "add to `names`"),
            Some(header) => error(
                &format!("the header on line {} names", header.line),
                "name every column in `names`, or pass over a title with `skip_lines`",
            ),
            None => error("the first row has", "name every column in `names`"),
        }
    }
}

/// The error for a first line that stays whole, although another delimiter would split it as the step expects.
fn other_delimiter(layout: &FlatLayout, first: &Record) -> Option<Error> {
    let LineFormat::Delimited(delimiters) = &layout.format else { return None };
    let line = first.get(0)?;
    // Quotes, which make the record longer than its value, show that it is meant to be one value.
    let is_one_bare_value = first.width() == 1 && first.bytes <= line.len() + "\r\n".len();
    if !is_one_bare_value {
        return None;
    }
    let fits = |count: usize| count > 1 && (count == layout.names.len() || layout.header && layout.names.is_empty());
    let other =
        USUAL_DELIMITERS.into_iter().find(|&other| other != delimiters.delimiter && fits(line.split(other).count()))?;
    let other = quote(other);
    Some(
        Error::new(format!("the line has no delimiter {}, but it has {other}", quote(&delimiters.delimiter)))
            .remedy(format!("Set `delimiter` to {other} or, if the line is a title, pass over it with `skip_lines`.")),
    )
}

/// Columns are numbered from 1, and indexed from 0.
fn index_of_number(number: &str) -> Option<usize> {
    number.parse::<usize>().ok()?.checked_sub(1)
}

/// The name of a column that has none.
pub fn default_name(index: usize) -> String {
    format!("{DEFAULT_NAME_STEM}{}", index + 1)
}

/// A header's names, made unique whatever their letter case: `,a,A` gives `column1`, `a` and `A_3`.
pub fn unique_names<'a>(header: impl Iterator<Item = &'a str>) -> Vec<String> {
    let mut taken = HashSet::new();
    let mut names = Vec::new();
    for (index, token) in header.enumerate() {
        let wanted = if token.trim().is_empty() { default_name(index) } else { token.trim().into() };
        let suffix = format!("_{}", index + 1);
        let name = naming::unique_by_suffix(&wanted, &suffix, |name| taken.contains(&name.to_lowercase()));
        taken.insert(name.to_lowercase());
        names.push(name);
    }
    names
}
