//! Reads Dates, Timestamps and Instants, as ISO 8601 or by a mask.

pub(crate) mod calendar;
mod cursor;
mod iso;
mod mask;

use std::sync::LazyLock;

use calendar::{DAY, SECOND};
pub(crate) use iso::{parse_iso, plain_date, plain_timestamp};
pub(super) use mask::DateMask;

use super::{DATE_MASKS, KeyAndError, bad_mask};
use crate::{
    Error, Result,
    error::quote,
    step::{Field, Type},
};

/// A date as it was written.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct ParsedDate {
    /// From 1970-01-01.
    pub days: i32,
    /// Microseconds from midnight.
    pub time: Option<i64>,
    /// Seconds east of UTC.
    pub offset: Option<i32>,
}

/// Why a text is no [`ParsedDate`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum DateProblem {
    /// It is not written as ISO 8601 or the mask demands.
    Shape,
    /// It has the right shape, like the 30th of February.
    Impossible,
    WrongWeekday,
    /// It has a part of a microsecond.
    TooFine,
}

/// How a field's dates are written.
#[derive(Clone, Debug)]
pub(super) struct DateFormat {
    mask: Option<DateMask>,
    kind: Type,
    /// Whether the day and time count as written, whatever the offset.
    is_local: bool,
}

impl DateFormat {
    pub fn new(field: &Field) -> Result<DateFormat, KeyAndError> {
        let text = field.format.trim();
        let is_local = field.local && field.kind != Type::Instant;
        if text.is_empty() {
            return Ok(DateFormat { mask: None, kind: field.kind, is_local });
        }
        let mask = DateMask::new(text)?;
        let kind = match (field.kind, mask.kind()) {
            (of_field, _) if is_local => of_field,
            (_, Type::Instant) => Type::Instant,
            (Type::Instant, _) if !mask.spells_utc() => {
                let remedy = "Add XXX or Z where the data has its offset, or use the type Timestamp.";
                return Err(bad_mask(text, "has no offset, which an Instant needs", remedy));
            }
            (Type::Date, of_mask) => of_mask,
            (of_field, _) => of_field,
        };
        Ok(DateFormat { mask: Some(mask), kind, is_local })
    }

    /// The field's type, widened to hold all that its mask reads unless it is local.
    pub fn kind(&self) -> Type {
        self.kind
    }

    pub fn is_iso(&self) -> bool {
        self.mask.is_none()
    }

    /// The value of a Date. XML Schema lets one name its zone, which does not change the day.
    pub fn days(&self, text: &str) -> Result<i32> {
        // A time that is dropped may be finer than a microsecond, as those of .NET are.
        let is_too_fine = self.is_local && self.is_iso() && parse_iso(text.as_bytes()) == Err(DateProblem::TooFine);
        let text = if is_too_fine { &text[.."2024-01-31".len()] } else { text };
        match self.read(text)? {
            ParsedDate { days, .. } if self.is_local => Ok(days),
            ParsedDate { days, time: None, .. } | ParsedDate { days, time: Some(0), offset: None | Some(0) } => {
                Ok(days)
            }
            ParsedDate { offset: None, .. } => {
                Err(needs_local(text, "has a time, which a Date would lose", "day", "Timestamp"))
            }
            _ => Err(needs_local(text, "has a time and an offset, which a Date would lose", "day", "Instant")),
        }
    }

    /// The value of a Timestamp or an Instant.
    pub fn microseconds(&self, text: &str) -> Result<i64> {
        let ParsedDate { days, time, offset } = self.read(text)?;
        let offset = offset.filter(|_| !self.is_local);
        match (self.kind, offset) {
            (Type::Timestamp, Some(_)) => {
                Err(needs_local(text, "has an offset, which a Timestamp would lose", "time", "Instant"))
            }
            (Type::Instant, None) if self.is_iso() => {
                Err(needs_type(text, "has no offset, which an Instant needs", "Timestamp"))
            }
            _ => Ok(i64::from(days) * DAY + time.unwrap_or(0) - i64::from(offset.unwrap_or(0)) * SECOND),
        }
    }

    fn read(&self, text: &str) -> Result<ParsedDate> {
        let parsed = match &self.mask {
            Some(mask) => mask.parse(text),
            None => parse_iso(text.as_bytes()),
        };
        parsed.map_err(|problem| self.explain(text, problem))
    }

    #[cold]
    fn explain(&self, text: &str, problem: DateProblem) -> Error {
        let shown = quote(text);
        let message = match (problem, &self.mask) {
            (DateProblem::TooFine, _) => return needs_type(text, "is finer than a microsecond", "String"),
            (DateProblem::WrongWeekday, _) => {
                return needs_type(text, "has a weekday that does not fit its date", "String");
            }
            (DateProblem::Shape, None) => format!("{shown} is not a date as ISO 8601 writes it (2024-01-31T10:11:12)"),
            (DateProblem::Shape, Some(mask)) => format!("{shown} does not fit the mask {}", quote(mask.text())),
            (DateProblem::Impossible, None) => format!("{shown} is no real date or time"),
            (DateProblem::Impossible, Some(mask)) => {
                format!("{shown} is no real date or time as {}", quote(mask.text()))
            }
        };
        let masks = common_masks_that_read(text);
        let remedy = if parse_iso(text.as_bytes()).is_ok() {
            "Clear `format`: ISO 8601 needs no mask.".into()
        } else if !masks.is_empty() {
            format!("Set `format` to {}.", masks.join(" or "))
        } else if problem == DateProblem::Impossible {
            "Correct the value, or use the type String to keep it.".into()
        } else {
            "Set `format` to the mask that the data has, or use the type String.".into()
        };
        Error::new(message).remedy(remedy)
    }
}

/// Those of [`DATE_MASKS`] that read a text, each in quotes.
fn common_masks_that_read(text: &str) -> Vec<String> {
    static COMMON: LazyLock<Vec<DateMask>> =
        LazyLock::new(|| DATE_MASKS.iter().filter_map(|mask| DateMask::new(mask).ok()).collect());
    let mut masks: Vec<_> =
        COMMON.iter().filter(|mask| mask.parse(text).is_ok()).map(|mask| quote(mask.text())).collect();
    // `yy` reads four digits too, and would only repeat the others.
    if masks.iter().any(|mask| mask.contains("yyyy") && !mask.contains("yyyyMM")) {
        masks.retain(|mask| mask.contains("yyyy"));
    }
    masks
}

/// The error for a text that only the type `kind` can hold.
fn needs_type(text: &str, problem: &str, kind: &str) -> Error {
    Error::new(format!("{} {problem}", quote(text))).remedy(format!("Use the type {kind}."))
}

/// The error for a text of which `local` would take a `part`, and the type `kind` all.
fn needs_local(text: &str, problem: &str, part: &str, kind: &str) -> Error {
    Error::new(format!("{} {problem}", quote(text)))
        .remedy(format!("Use the type {kind}, or set `local: true` to take the {part} as it is written."))
}
