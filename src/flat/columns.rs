//! The columns that one file has, and the rows that do not fit them.

use std::collections::HashSet;

use super::{Layout, Shape, delimited::USUAL, records::Record};
use crate::{
    Error, Result,
    error::{nearest, quote},
};

pub struct Columns<'a> {
    layout: &'a Layout,
    pub names: Vec<String>,
    header: Option<Record>,
    /// Whether a space follows each delimiter of the header, as in `a, b, c`, and so belongs to it.
    spaced: bool,
}

impl<'a> Columns<'a> {
    /// The columns of a file that begins with the record `first`.
    pub fn new(layout: &'a Layout, first: &Record) -> Result<Columns<'a>> {
        if let Some(error) = first.fault.clone().filter(|_| layout.header).or_else(|| other_delimiter(layout, first)) {
            return Err(error.at(first.place()));
        }
        let names = match layout.header {
            _ if !layout.names.is_empty() => layout.names.clone(),
            true if 2 * first.values() < first.filled() => {
                return Err(Error::new("most of the header's cells are empty").at(first.place()).remedy(
                    "If the names are on a later line, pass over this one with `skip_lines`. If not, set `names`.",
                ));
            }
            true => unique(first.tokens().take(first.filled())),
            false => (0..first.width()).map(unnamed).collect(),
        };
        let spaced = layout.header && first.filled() > 1 && first.tokens().skip(1).all(|name| name.starts_with(' '));
        Ok(Columns { layout, names, header: layout.header.then(|| first.clone()), spaced })
    }

    /// A row's text in the column with this index.
    pub fn value<'r>(&self, row: &'r Record, index: usize) -> Option<&'r str> {
        let token = row.get(index)?;
        Some(token.strip_prefix(' ').filter(|_| self.spaced && index > 0).unwrap_or(token))
    }

    /// Whether the step or a header says how many columns there are.
    fn named(&self) -> bool {
        self.layout.header || !self.layout.names.is_empty()
    }

    /// The index of the column that a field's position means: a name, or else a number from 1.
    pub fn find(&self, position: &str) -> Result<usize> {
        let wanted = position.trim();
        let by = |same: &dyn Fn(&str) -> bool| self.names.iter().position(|name| same(name));
        let number = || {
            let digits = if self.named() { wanted } else { wanted.trim_start_matches(UNNAMED) };
            digits.parse::<usize>().ok()?.checked_sub(1).filter(|&index| !self.named() || index < self.names.len())
        };
        let found = by(&|name| name == wanted).or_else(|| by(&|name| name.to_lowercase() == wanted.to_lowercase()));
        // Past the header's last name, a column is called after its number.
        let nameless = || {
            let index = wanted.strip_prefix(UNNAMED)?.rsplit('_').next()?.parse::<usize>().ok()?.checked_sub(1)?;
            (self.header.is_some() && index >= self.names.len()).then_some(index)
        };
        found.or_else(number).or_else(nameless).ok_or_else(|| {
            let nearest = quote(nearest(wanted, self.names.iter().map(String::as_str)).unwrap_or_default());
            let error = Error::new(format!("there is no column {}", quote(wanted)));
            match &self.header {
                Some(header) if self.layout.names.is_empty() => error.at(header.place()).remedy(format!(
                    "The nearest in the header is {nearest}. If this line is a title, pass over it with `skip_lines`."
                )),
                _ if self.named() => error.remedy(format!("The nearest name is {nearest}.")),
                _ => error.remedy("Write its number from 1, or set `header` or `names`."),
            }
        })
    }

    /// The most tokens that a row may have when these columns are read.
    pub fn limit(&self, read: &[usize]) -> Result<usize> {
        if !self.named() {
            return Ok(if self.layout.every_column { read.len() } else { usize::MAX });
        }
        let read: HashSet<usize> = read.iter().copied().collect();
        match (0..self.names.len()).find(|index| self.layout.every_column && !read.contains(index)) {
            Some(index) => Err(Error::new(format!("the first file has no column {}", quote(&self.names[index])))
                .remedy("List the columns to read in `fields`.")),
            None => Ok(read.iter().map(|index| index + 1).fold(self.names.len(), usize::max)),
        }
    }

    /// What is wrong with a row that may have `limit` tokens.
    pub fn misfit(&self, row: &Record, limit: usize) -> Option<Error> {
        let header = self.header.as_ref();
        // A spreadsheet pads the header and the rows alike with empty cells.
        let padded = || row.filled() <= limit && header.is_some_and(|header| row.width() <= header.width());
        if row.width() > limit && !padded() {
            let (giver, remedy) = match header {
                _ if !self.layout.names.is_empty() => ("`names` has".into(), "add to `names`"),
                Some(header) => (
                    format!("the header on line {} names", header.line),
                    "name every column in `names`, or pass over a title with `skip_lines`",
                ),
                None => ("the first row has".into(), "name every column in `names`"),
            };
            let problem = format!("the row has {} values, but {giver} {limit}", row.width());
            return Some(Error::new(problem).remedy(format!("Quote any value that holds the delimiter, {remedy}.")));
        }
        let header = header.filter(|header| header.tokens().eq(row.tokens()) && header.filled() > 1)?;
        Some(
            Error::new(format!("the row repeats the header on line {}", header.line))
                .remedy("Remove it, or give port `rejects` an output."),
        )
    }
}

/// A first line that stays whole, although another delimiter would split it as the step expects.
fn other_delimiter(layout: &Layout, first: &Record) -> Option<Error> {
    let Shape::Delimited(dialect) = &layout.shape else { return None };
    let line = first.get(0).filter(|line| first.width() == 1 && first.bytes <= line.len() + "\r\n".len())?;
    let fits = |count: usize| count > 1 && (count == layout.names.len() || layout.header && layout.names.is_empty());
    let other = USUAL.into_iter().find(|&other| other != dialect.delimiter && fits(line.split(other).count()))?;
    let (used, other) = (quote(&dialect.delimiter), quote(other));
    Some(
        Error::new(format!("the line has no delimiter {used}, but it has {other}"))
            .remedy(format!("Set `delimiter` to {other} or, if the line is a title, pass over it with `skip_lines`.")),
    )
}

const UNNAMED: &str = "column";

/// The name of a column that has none.
pub fn unnamed(index: usize) -> String {
    format!("{UNNAMED}{}", index + 1)
}

/// A header's names, made unique whatever their letter case.
pub fn unique<'a>(header: impl Iterator<Item = &'a str>) -> Vec<String> {
    let mut taken = HashSet::new();
    let name = |(index, name): (usize, &str)| {
        let mut name = if name.trim().is_empty() { unnamed(index) } else { name.trim().into() };
        while !taken.insert(name.to_lowercase()) {
            name = format!("{name}_{}", index + 1);
        }
        name
    };
    header.enumerate().map(name).collect()
}
