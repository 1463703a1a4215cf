//! Tells whether a file has ended as the step expects, or may be cut short.

use super::{FlatLayout, body::BodyReader, records::Record};
use crate::{
    Error, Result,
    error::{Setting, quote},
};

const MAY_BE_EMPTY: &str = "Check that the file is whole, or set `allow_empty: true` if it may lack its header.";

/// Gives the warning for a file without any record, if it needs one. An error is damage.
pub fn check_empty(layout: &FlatLayout, has_title: bool) -> Result<Option<Error>> {
    if !layout.requires_header {
        return Ok(None);
    }
    // `skip_lines` would otherwise take all of a short error page for a title.
    if has_title {
        let error = Error::new("the file has no header after the lines that `skip_lines` passes over");
        return Err(error.remedy(MAY_BE_EMPTY).about(Setting::Content("skip_lines")));
    }
    Ok(Some(Error::new("the file is empty, without even a header").remedy(MAY_BE_EMPTY)))
}

/// Gives the warning for a file that has had rows and has been read to its end, if it needs one.
pub fn check_footer(layout: &FlatLayout, body: &BodyReader) -> Option<Error> {
    match &body.false_total {
        Some(row) => Some(false_total(layout, row)),
        None => layout.footer.misses_all(&body.footer).then(missing_footer),
    }
}

fn false_total(layout: &FlatLayout, row: &Record) -> Error {
    let line = quote(&layout.line_of(row));
    Error::new(format!("the line {line} is not the sum of the rows above it, and so is read as a row"))
        .at(row.place())
        .remedy("If it is meant as their total, check that the file is whole.")
        .about(Setting::Content("footer"))
}

fn missing_footer() -> Error {
    Error::new("the file does not end in a line that `footer` names")
        .remedy("Check that it is whole, and that its last row is no total.")
        .about(Setting::Content("footer"))
}
