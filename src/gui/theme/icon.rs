//! The icons, which are characters of the Phosphor font. `assets/fonts/subset.py` reads this file.

use crate::step::Type;

pub const ADD: &str = "\u{E3D4}"; // plus
pub const ARROW: &str = "\u{E06C}"; // arrow-right
pub const ASCENDING: &str = "\u{E444}"; // sort-ascending
const BOOLEAN: &str = "\u{E674}"; // toggle-left
pub const CHECK: &str = "\u{E182}"; // check
pub const CLOSE: &str = "\u{E4F6}"; // x
pub const CLOUD: &str = "\u{E1AA}"; // cloud
pub const CODE: &str = "\u{E1BC}"; // code
pub const COLLAPSED: &str = "\u{E13A}"; // caret-right
pub const COPY: &str = "\u{E1CA}"; // copy
const DATE: &str = "\u{E10A}"; // calendar-blank
pub const DESCENDING: &str = "\u{E446}"; // sort-descending
pub const DISCOVER: &str = "\u{E6B6}"; // magic-wand
pub const DONE: &str = "\u{E184}"; // check-circle
pub const DOWN: &str = "\u{E03E}"; // arrow-down
pub const DROP: &str = "\u{E010}"; // tray-arrow-down
pub const ERROR: &str = "\u{E4E2}"; // warning-circle
pub const EXPANDED: &str = "\u{E136}"; // caret-down
pub const EXTRACT: &str = "\u{EAE0}"; // scissors
pub const FILE: &str = "\u{E23A}"; // file-text
pub const FILTER: &str = "\u{E268}"; // funnel-simple
pub const FOLDER: &str = "\u{E256}"; // folder-open
pub const GRIP: &str = "\u{EAE2}"; // dots-six-vertical
pub const INFO: &str = "\u{E2CE}"; // info
pub const LIST: &str = "\u{E2F2}"; // list-bullets
pub const NUMBER: &str = "\u{E2A2}"; // hash
pub const OPTIONS: &str = "\u{E434}"; // sliders-horizontal
pub const OUTLINE: &str = "\u{EE48}"; // tree-view
pub const PROFILE: &str = "\u{E152}"; // chart-bar-horizontal
pub const RECENT: &str = "\u{E1A0}"; // clock-counter-clockwise
pub const REDO: &str = "\u{E08C}"; // arrow-u-up-right
pub const REMOVE: &str = "\u{E4A6}"; // trash
pub const RUN: &str = "\u{E3D0}"; // play
pub const SAVE: &str = "\u{E248}"; // floppy-disk
pub const SEARCH: &str = "\u{E30C}"; // magnifying-glass
pub const SKIPPED: &str = "\u{E32C}"; // minus-circle
pub const STEP: &str = "\u{E914}"; // file-code
pub const TABLE: &str = "\u{E476}"; // table
pub const TERMINAL: &str = "\u{EAE8}"; // terminal-window
const TEXT: &str = "\u{E6EE}"; // text-aa
const TIME: &str = "\u{E19A}"; // clock
pub const UNDO: &str = "\u{E08A}"; // arrow-u-up-left
pub const UP: &str = "\u{E08E}"; // arrow-up
pub const VALIDATE: &str = "\u{E606}"; // seal-check
pub const WARNING: &str = "\u{E4E0}"; // warning

pub fn of(kind: Type) -> &'static str {
    match kind {
        Type::String => TEXT,
        Type::Integer | Type::Number | Type::Decimal => NUMBER,
        Type::Boolean => BOOLEAN,
        Type::Date => DATE,
        Type::Timestamp | Type::Instant => TIME,
        Type::Xml => CODE,
    }
}
