//! What the collector is told to do at a tag, and with text.

use crate::xml::ElementKind;

/// An index into the collector's slots. The fields of all tables come first, in order.
pub type Slot = u32;

#[derive(Clone, Copy)]
pub enum Action {
    Attribute {
        index: u32,
        slot: Slot,
    },
    /// Ends the text that a slot has been reading.
    Close(Slot),
    EndRow {
        table: u32,
        depth: u32,
    },
    StartRow(u32),
    /// Ends it, unless there was none.
    CloseIfAny(Slot),
    Nil {
        index: u32,
        slot: Slot,
    },
    Name {
        slot: Slot,
        local: bool,
    },
    /// Takes the tag as the place of a slot's next match.
    Mark(Slot),
    OpenMarkup(Slot),
    CloseMarkup(Slot),
    Move {
        from: Slot,
        to: Slot,
    },
    /// Moves matches in the order of the document.
    Sort {
        from: Slot,
        to: Slot,
    },
    Gate(u32),
    /// Sets counters back to zero.
    Reset {
        from: u32,
        to: u32,
    },
    /// Logs the matches in the slot of an ancestor of rows.
    Report(Slot),
    /// Logs the end of an ancestor of rows.
    Leave(u32),
    Miscased(ElementKind),
}

#[derive(Clone, Copy)]
pub enum Reading {
    Into(Slot),
    /// Into all the slots that this kind of element lists.
    AllOf(ElementKind),
}
