//! The last sheet of a workbook that has several. It lists the others, and says how their rows belong together.

use rust_xlsxwriter::{Format, Url, Worksheet};

use crate::{
    Result,
    batch::{PARENT_KEY, ROW_KEY},
};

pub const NAME: &str = "contents";
pub const COLUMNS: [&str; 5] = ["sheet", "rows", "columns", "parent sheet", "link"];
const WIDTHS: [u8; 5] = [34, 10, 11, 34, 44];

/// One of the other sheets.
pub struct Entry {
    pub name: String,
    pub rows: u32,
    pub columns: usize,
    /// The first sheet of its table's parent, if that is in this workbook.
    pub parent: Option<String>,
}

pub fn fill(sheet: &mut Worksheet, name: &str, entries: &[Entry], header: &Format) -> Result<()> {
    sheet.set_name(name)?.set_freeze_panes(1, 0)?.write_row_with_format(0, 0, COLUMNS, header)?;
    for (column, width) in (0..).zip(WIDTHS) {
        sheet.set_column_width(column, width)?;
    }
    for (row, entry) in (1..).zip(entries) {
        sheet.write_url(row, 0, link_to(&entry.name))?;
        sheet.write_number(row, 1, entry.rows)?.write_number(row, 2, entry.columns as f64)?;
        if let Some(parent) = &entry.parent {
            sheet.write_url(row, 3, link_to(parent))?;
            sheet.write_string(row, 4, format!("{PARENT_KEY} is the {ROW_KEY} of {parent}"))?;
        }
    }
    sheet.autofilter(0, 0, entries.len() as u32, COLUMNS.len() as u16 - 1)?;
    Ok(())
}

fn link_to(sheet: &str) -> Url {
    Url::new(format!("internal:'{}'!A1", sheet.replace('\'', "''"))).set_text(sheet)
}
