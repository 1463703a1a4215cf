//! The records of a file up to its footer.

use std::{collections::VecDeque, io::Read, mem};

use super::{
    FileStart, FlatLayout,
    footer::{TableSoFar, name_footer},
    records::{Record, RecordReader},
};
use crate::{Result, step::Delimited};

/// Stays as many records ahead as a footer may have, so that it meets the end of the file before it gives any of those.
pub struct BodyReader<'a> {
    layout: &'a FlatLayout,
    pub records: RecordReader<'a>,
    ahead: VecDeque<Record>,
    /// What follows `ahead`, once that is known: the end of the file, or an error.
    end: Option<Result<()>>,
    /// It is `None` before the first record.
    table: Option<TableSoFar>,
    /// The footer, once all other records have been read.
    pub footer: Vec<Record>,
    /// The last record so far, if it is data only because it does not add up.
    pub false_total: Option<Record>,
}

impl<'a> BodyReader<'a> {
    pub fn new(layout: &'a FlatLayout, bytes: impl Read + 'a) -> Result<BodyReader<'a>> {
        let records = RecordReader::new(layout, bytes)?;
        let (ahead, footer) = (VecDeque::new(), Vec::new());
        Ok(BodyReader { layout, records, ahead, end: None, table: None, footer, false_total: None })
    }

    /// Reads the next record that is neither blank nor in the footer, and says whether there was one.
    pub fn read(&mut self, record: &mut Record) -> Result<bool> {
        let rules = &self.layout.footer;
        if rules.max_rows() == 0 {
            return self.records.read(record);
        }
        self.read_ahead(mem::take(record));
        let Some(next) = self.ahead.front() else { return self.end.clone().unwrap_or(Ok(())).map(|()| false) };
        let is_header = self.table.is_none() && self.layout.header;
        let table = self.table.get_or_insert_with(|| TableSoFar { width: next.width(), ..TableSoFar::default() });
        if matches!(self.end, Some(Ok(()))) {
            if rules.is_footer(&self.ahead, table) {
                self.footer = self.ahead.drain(..).collect();
                return Ok(false);
            }
            self.false_total = (!is_header && rules.is_false_total(next, table)).then(|| next.clone());
        }
        if !is_header {
            table.has_short_rows |= next.width() < table.width;
            table.sums.add(next);
        }
        *record = self.ahead.pop_front().unwrap_or_default();
        Ok(true)
    }

    /// The memory of `spare` is used again.
    fn read_ahead(&mut self, mut spare: Record) {
        while self.end.is_none() && self.ahead.len() <= self.layout.footer.max_rows() {
            match self.records.read(&mut spare) {
                Ok(true) => self.ahead.push_back(mem::take(&mut spare)),
                outcome => self.end = Some(outcome.map(|_| ())),
            }
        }
    }
}

/// The `footer` setting that sets a file's totals and closing remarks aside. It reads the whole file.
///
/// A caller that reads the rows anyway gets the same from [`FlatLayout::guessing_footer`].
pub fn guess_footer(start: &FileStart, settings: &Delimited) -> Result<String> {
    let layout = FlatLayout::delimited(settings)?.guessing_footer();
    let mut body = BodyReader::new(&layout, start.open()?)?;
    let mut record = Record::default();
    // Reading the rows meets any error again.
    while let Ok(true) = body.read(&mut record) {}
    let mut setting = String::new();
    name_footer(&mut setting, &body.footer);
    Ok(setting)
}
