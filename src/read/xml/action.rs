//! What the planner tells the collector to do at a tag, and with text.

use super::planner::PathRef;
use crate::{rows::TableId, xml::ElementKind};

/// An index into the collector's slots.
pub type SlotId = u32;

#[derive(Clone, Copy)]
pub enum Action {
    /// The value of the tag's attribute with this index is a match.
    Attribute {
        index: u32,
        slot: SlotId,
    },
    /// The text that a slot has been given since its last match is a match.
    Close(SlotId),
    /// A row at this depth has ended. Later matches belong to the table's next row.
    EndRow {
        table: TableId,
        depth: u32,
    },

    /// Notes where a row starts.
    StartRow(TableId),
    /// Like `Close`, but no text is no match. This is how `text()` ends.
    CloseIfAny(SlotId),
    /// The attribute with this index is `xsi:nil`. If it is true, the slot's next match is a null.
    Nil {
        index: u32,
        slot: SlotId,
    },
    /// The element's name is a match, without its prefix if `local`.
    Name {
        slot: SlotId,
        local: bool,
    },
    /// Takes this tag as the place of the slot's next match.
    MarkPlace(SlotId),
    /// The element's markup, from its start tag to its end tag, is a match.
    OpenMarkup(SlotId),
    CloseMarkup(SlotId),
    /// Moves all matches to another slot.
    Move {
        from: SlotId,
        to: SlotId,
    },
    /// The same, after sorting them by their places.
    MoveSorted {
        from: SlotId,
        to: SlotId,
    },
    /// Tests the element with the predicate set that has this index.
    TestPredicates(u32),
    /// Sets a range of the counters for `[n]` back to zero.
    ResetCounters {
        from: u32,
        to: u32,
    },
    /// Logs the matches in a slot that belongs to an ancestor of rows.
    LogMatches(SlotId),
    /// Logs the end of an ancestor of rows, at this depth.
    LogLeave(u32),
    /// This kind of element would be on the way to the rows, but for its letter case.
    WrongCase(ElementKind),
    /// This kind of element helps to judge a file that has no rows.
    NoteLandmark(ElementKind),
    /// The tag lacks an attribute, and the schema's default with this index is a match in its place.
    DefaultAttribute {
        element: ElementKind,
        index: u32,
        slot: SlotId,
    },
    /// If the slot has been given no text, it gets the schema's default for this kind of element.
    DefaultText {
        element: ElementKind,
        slot: SlotId,
    },
    /// A child starts or ends in an element whose text a slot takes as one number or date.
    SeparateChild(SlotId),
    /// A child starts in an element whose own text a slot takes as a String.
    PartText(SlotId),
    /// No field reads the attribute with this index.
    UnreadAttribute {
        index: u32,
        path: PathRef,
    },
    /// An element has ended whose text no field reads.
    EndUnreadText,
    /// Notes the name of an element that shares its kind with others.
    NoteName(ElementKind),
}

/// Where the text that stands directly in an element goes.
#[derive(Clone, Copy)]
pub enum TextTarget {
    Slot(SlotId),
    /// Into all the slots that the plan for this kind of element lists.
    AllOf(ElementKind),
    /// No field reads the text of this kind of element.
    Unread(ElementKind),
}
