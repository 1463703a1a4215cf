//! What the planner tells the collector to do at a tag, and with text.

use super::{inner_rows::RowSlotsId, planner::PathRef};
use crate::{
    rows::TableId,
    xml::ElementKind,
    xpath::{CellAttribute, NameId},
};

/// An index into the collector's slots.
pub type SlotId = u32;

/// An index into the collector's spans, each of which says where the latest cell of some row stands.
pub type SpanId = u32;

/// How deep an element stands. The document has 0, and its root 1.
pub type Depth = u16;

/// Its tag is a plain number, which the scanner's loop tells apart the quickest.
#[derive(Clone, Copy)]
#[repr(u32)]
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
    /// Like `Close`, but no text is no match. This is how `text()` ends. With `is_read`, a match is marked.
    CloseIfAny {
        slot: SlotId,
        is_read: bool,
    },
    /// Another path reads the slot's last match for certain, or leaves it out. So it is never unread.
    MarkRead(SlotId),
    /// The same, if the gate with this counter is open.
    MarkReadBehind {
        slot: SlotId,
        gate: u32,
    },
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
    /// An element starts whose children are cells.
    ResetSpan(SpanId),
    /// A cell starts.
    NextSpan(SpanId),
    /// The cell's attribute with this index bears on the columns.
    MoveSpan {
        span: SpanId,
        attribute: CellAttribute,
        index: u32,
    },
    /// Logs the matches in a slot that belongs to an ancestor of rows.
    LogMatches(SlotId),
    /// Checks and drops the matches in a slot for `expect`.
    CheckExpected(SlotId),
    /// Logs where a row of an enclosing table starts.
    LogRowStart(TableId),
    /// A row of an enclosing table has ended.
    EndEnclosingRow {
        table: TableId,
        depth: u32,
    },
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
    /// A row starts that must wait for one around it. `parent` is set if its parent's row is such a one.
    StartInnerRow {
        slots: RowSlotsId,
        parent: Option<RowSlotsId>,
    },
    EndInnerRow {
        slots: RowSlotsId,
        depth: Depth,
    },
    /// The rows that have waited for the one which has just ended are the table's next.
    ReleaseInnerRows(TableId),
    Tree(TreeAction),
}

/// Something to do with the tree that expressions are evaluated on.
#[derive(Clone, Copy)]
pub enum TreeAction {
    /// The root starts, in a tree that has the document's node.
    StartRoot,
    /// Adds the element.
    Open {
        name: NameId,
        kept_for: Depth,
    },
    /// The same for a kind that several names share.
    OpenShared {
        kept_for: Depth,
    },
    /// Adds the attribute with this index.
    Attribute {
        index: u32,
        name: NameId,
        kept_for: Depth,
    },
    /// The attribute that has just been added is unread unless an expression reads it.
    WatchAttribute,
    /// The attribute that has just been added is the element's ID.
    MarkId,
    /// The attribute with this index is `xsi:nil`.
    Nil {
        index: u32,
    },
    /// Adds the schema's default with this index, for an attribute that the tag lacks.
    DefaultAttribute {
        element: ElementKind,
        index: u32,
        kept_for: Depth,
    },
    /// Adds the schema's default for this kind of element, if it has no text.
    DefaultText(ElementKind),
    Namespaces,
    /// The element's markup is in this slot.
    Markup(SlotId),
    /// Evaluates a row's columns and child tables. Late columns wait for the end of the element at `ready_at`.
    EndRow {
        table: TableId,
        ready_at: Depth,
    },
    EndInnerRow {
        slots: RowSlotsId,
        ready_at: Depth,
    },
    /// Selects rows from the element, when the one at `ready_at` ends.
    EndAnchor {
        table: TableId,
        ready_at: Depth,
    },
    /// Evaluates what has waited for the element, and ends it.
    Close {
        element: ElementKind,
        depth: Depth,
    },
}

/// Where the text that stands directly in an element goes.
#[derive(Clone, Copy)]
pub enum TextTarget {
    Slot(SlotId),
    /// Into all the slots that the plan for this kind of element lists.
    AllOf(ElementKind),
    /// No field reads the text of this kind of element.
    Unread(ElementKind),
    /// Into the tree, and into all the slots that the plan for this kind of element lists.
    Tree(ElementKind),
}
