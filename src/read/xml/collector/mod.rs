//! The listener that turns XML into chunks of rows. It carries out what the planner has planned.

mod nesting;
mod on_tree;
mod refusal;

use std::mem;

use self::{on_tree::Waiting, refusal::Refusal};
use super::{
    XmlSource,
    action::{Action, TextTarget},
    hints::{Seen, SightingCounter, SpanSightings, wrong_case_error},
    inner_rows::InnerRows,
    late_cells::LateCells,
    planner::Planner,
    slots::{Slots, is_true, pack_places},
    tree_builder::TreeBuilder,
    unread::{Surroundings, UnreadCollector},
};
use crate::{
    Error, Progress, Result,
    error::Place,
    rows::{
        AncestorEvent, AncestorTexts, Chunk, ColumnId, DocumentSpan, MAIN, PerTable, Scope, TableId, TableRows, Tables,
    },
    step::Unread,
    value::Matches,
    xml::{self, ChunkListener, CurrentTag, ElementKind, LineIndex, Listener, Remark, Tag, TextPiece},
    xpath::{CellSpan, Evaluator, Node, local_part},
    xsd::SchemaDefaults,
};

/// A chunk, and what was seen on the way that helps to explain a path which matches nothing.
pub struct XmlChunk {
    pub rows: Chunk,
    pub seen: Seen,
    pub sightings: Vec<SpanSightings>,
}

/// What is wanted besides the values.
#[derive(Clone, Copy, Default)]
pub struct CollectorOptions<'p> {
    /// Whether to say where each row starts.
    pub wants_places: bool,
    /// Whether rows and files may be rejected. Each column is then given as text too.
    pub may_reject: bool,
    /// Whether to note the elements outside the rows that have the name of the rows.
    pub finds_moved_rows: bool,
    /// Whether to note those beside the way to the rows too.
    pub compares_files: bool,
    pub defaults: Option<&'p SchemaDefaults>,
    /// It lets a long evaluation be cancelled.
    pub progress: Option<&'p Progress>,
}

pub struct RowCollector<'p> {
    source: &'p XmlSource,
    tables: &'p Tables,
    wants_places: bool,
    may_reject: bool,
    planner: Planner<'p>,
    slots: Slots,
    unread: UnreadCollector,
    inner: InnerRows,

    builder: TreeBuilder,
    evaluator: Evaluator<'p>,
    /// By the depth of the element whose end they wait for.
    waiting: Vec<Vec<Waiting>>,
    late: PerTable<LateCells>,
    /// Whether the document's node in the tree has had a root element.
    has_root: bool,
    /// What has gone wrong at a tag. It ends the document once the block has been read.
    failure: Option<Error>,
    refusal: Option<Refusal>,

    /// Whether the end of a row must be recorded for other tables, or for columns from an ancestor.
    records_row_ends: bool,
    /// How many rows of all tables have ended in this chunk.
    next_rank: u32,
    /// The rows of this chunk, so far without their columns.
    rows: PerTable<TableRows>,
    spans: Vec<DocumentSpan>,
    landmarks: SightingCounter,
    sightings: Vec<SpanSightings>,
    /// The document that is being read.
    document: Option<usize>,
    /// The first element in this span that is in the wrong letter case, and where its tag ends.
    wrong_case: Option<(ElementKind, u64)>,
}

impl<'p> RowCollector<'p> {
    pub fn new(source: &'p XmlSource, tables: &'p Tables, options: CollectorOptions<'p>) -> RowCollector<'p> {
        let planner = Planner::new(source, tables, options);
        let mut slots = Slots::new(tables);
        slots.grow(&planner.slots, planner.counts);
        RowCollector {
            source,
            tables,
            wants_places: options.wants_places,
            may_reject: options.may_reject,
            planner,
            records_row_ends: tables.count() > 1 || slots.has_ancestor_columns(),
            slots,
            unread: UnreadCollector::default(),
            inner: InnerRows::new(tables),
            builder: TreeBuilder::default(),
            evaluator: Evaluator::new(&source.rules, options.progress),
            waiting: Vec::new(),
            late: tables.map(LateCells::new),
            has_root: false,
            failure: None,
            refusal: None,
            next_rank: 0,
            rows: tables.map(|_| TableRows::default()),
            spans: Vec::new(),
            landmarks: SightingCounter::default(),
            sightings: Vec::new(),
            document: None,
            wrong_case: None,
        }
    }

    fn record_row_end(&mut self, table: TableId, depth: usize) {
        self.record_rank(table);
        if self.slots.has_ancestor_columns() {
            if let Some(rowless) = &mut self.slots.rowless
                && table == MAIN
            {
                rowless.end_row(depth as u32);
            }
            self.slots.log_event(AncestorEvent::Rows { table, depth, count: 1 });
        }
    }

    /// Notes a row's parent, and its order among the rows of all tables.
    #[inline]
    fn record_rank(&mut self, table: TableId) {
        if self.tables.count() > 1 {
            let rows = &mut self.rows[table];
            if let Some(parent) = self.tables[table].parent {
                rows.parents.push(self.slots.row_count(parent));
            }
            rows.ranks.push(self.next_rank);
            self.next_rank += 1;
        }
    }

    /// The actions that most steps do not need. They are kept out of the scanner's loop, which stays small.
    #[inline(never)]
    fn on_rare_action(&mut self, action: Action, tag: &CurrentTag) {
        let slots = &mut self.slots;
        match action {
            Action::Attribute { .. } | Action::Close(_) | Action::EndRow { .. } => self.on_tag(action, tag),
            Action::StartRow(table) => self.rows[table].places.push(tag.at()),
            Action::CloseIfAny { slot, is_read } => {
                if slots.close_if_any(slot, tag) && is_read {
                    slots.get(slot).matches.mark_last_as_read();
                }
            }
            Action::MarkRead(slot) => slots.get(slot).matches.mark_last_as_read(),
            Action::MarkReadBehind { slot, gate } => {
                if slots.counters[gate as usize] == 1 {
                    slots.get(slot).matches.mark_last_as_read();
                }
            }
            Action::Nil { index, slot } => slots.get(slot).set_nil(is_true(&tag.attribute(index as usize))),
            Action::Name { slot, local } => {
                let name = if local { local_part(tag.name()) } else { tag.name() };
                slots.get(slot).matches.extend(name);
                slots.close(slot, tag);
            }
            Action::MarkPlace(slot) => slots.get(slot).mark_place(tag),
            Action::OpenMarkup(slot) => slots.get(slot).open_markup(tag),
            Action::CloseMarkup(slot) => {
                slots.get(slot).end_markup(tag);
                slots.close(slot, tag);
            }
            Action::Move { from, to } => {
                slots.move_matches(from, to);
                self.check_expected(to);
            }
            Action::CheckExpected(slot) => self.check_expected(slot),
            Action::MoveSorted { from, to } => {
                slots.get(from).matches.sort_by_place(LineIndex::order);
                slots.move_matches(from, to);
            }
            Action::TestPredicates(set) => self.test_predicates(set as usize),
            Action::ResetCounters { from, to } => slots.counters[from as usize..to as usize].fill(0),
            Action::ResetSpan(span) => slots.spans[span as usize] = CellSpan::default(),
            Action::NextSpan(span) => slots.spans[span as usize] = slots.spans[span as usize].next(),
            Action::MoveSpan { span, attribute, index } => {
                let value = tag.attribute(index as usize);
                if let Err(error) = slots.spans[span as usize].apply(attribute, value.text()) {
                    self.refuse(error, value.at);
                }
            }
            Action::LogMatches(slot) => slots.log_matches(slot),
            Action::LogRowStart(table) => slots.log_event(AncestorEvent::RowStart { table, place: tag.at() }),
            Action::EndEnclosingRow { table, depth } => {
                slots.note_logged(depth as usize);
                self.on_tag(Action::EndRow { table, depth }, tag);
            }
            Action::LogLeave(depth) => self.leave_ancestor(depth),
            Action::WrongCase(kind) => {
                self.wrong_case.get_or_insert((kind, tag.at()));
            }
            Action::NoteLandmark(kind) => self.landmarks.add(kind, tag.at()),
            Action::DefaultAttribute { element, index, slot } => {
                slots.get(slot).matches.extend(self.planner.default_attribute(element, index).1);
                slots.close(slot, tag);
            }
            Action::DefaultText { element, slot } => {
                let matches = &mut slots.get(slot).matches;
                if matches.unclosed().is_empty() {
                    matches.extend(self.planner.default_text(element));
                }
            }
            Action::SeparateChild(slot) => slots.get(slot).separate_child(),
            Action::PartText(slot) => slots.get(slot).part_text(),
            Action::UnreadAttribute { index, path } => {
                let value = tag.attribute(index as usize);
                let (unread, around) = self.unread();
                unread.add(path, value.text(), value.at, around);
            }
            Action::EndUnreadText => {
                let (unread, around) = self.unread();
                unread.end_text(around);
            }
            Action::NoteName(kind) => self.planner.note_name(kind, tag.name()),
            Action::StartInnerRow { slots, parent } => self.start_inner_row(slots, parent, tag.at()),
            Action::EndInnerRow { slots, depth } => self.end_inner_row(slots, depth),
            Action::ReleaseInnerRows(table) if self.inner.has_any(table) => self.release_inner_rows(table),
            Action::ReleaseInnerRows(_) => {}
            Action::Tree(action) => self.on_tree_action(action, tag),
        }
    }

    #[inline(never)]
    fn add_text_to_tree(&mut self, element: ElementKind, piece: TextPiece) {
        let plan = self.planner.plan(element);
        self.builder.add_text(&piece, plan.has_unread_text());
        for &slot in &plan.text_slots {
            self.slots.get(slot).add_text(&piece);
        }
    }

    /// Reports the values in an element of the tree that no expression has read.
    fn add_unread_nodes(&mut self, element: ElementKind, node: Node) {
        let RowCollector { tables, planner, slots, inner, unread, .. } = self;
        let around = Surroundings { tables, planner, slots, inner, document: self.document.unwrap_or_default() };
        for value in self.builder.unread_in(node) {
            unread.add_node(element, &value, around);
        }
    }

    /// Drops what belongs to open rows, after damage.
    fn drop_unfinished(&mut self) {
        self.slots.drop_unfinished();
        self.unread.drop_unfinished();
        self.inner.clear();
        self.builder.clear();
        self.evaluator.clear();
        self.waiting.clear();
        self.late.iter_mut().for_each(LateCells::drop_unfinished);
        self.failure = None;
        for (table, rows) in self.rows.iter_mut_enumerated() {
            rows.places.truncate(self.slots.row_count(table) as usize);
        }
    }

    #[inline(always)]
    fn unread(&mut self) -> (&mut UnreadCollector, Surroundings<'_>) {
        let document = self.document.unwrap_or_default();
        (
            &mut self.unread,
            Surroundings {
                tables: self.tables,
                planner: &self.planner,
                slots: &self.slots,
                inner: &self.inner,
                document,
            },
        )
    }

    #[inline(never)]
    fn add_unread_text(&mut self, element: ElementKind, piece: TextPiece) {
        let (unread, around) = self.unread();
        unread.add_text(element, &piece, around);
    }

    #[inline]
    fn test_predicates(&mut self, set: usize) {
        self.slots.test_predicates(&self.planner.predicate_sets[set]);
        while let Some(slot) = self.slots.to_check.pop() {
            self.check_expected(slot);
        }
        if self.tables.unread != Unread::Ignore {
            let (unread, around) = self.unread();
            unread.add_unused(&around.planner.predicate_sets[set], around);
            self.slots.account_for_read(&self.planner.predicate_sets[set]);
        }
        self.slots.clear_temporary(&self.planner.predicate_sets[set]);
    }

    fn leave_ancestor(&mut self, depth: u32) {
        self.slots.log_event(AncestorEvent::Leave { depth: depth as usize });
        if let Some(rowless) = &mut self.slots.rowless {
            let values = rowless.leave(depth);
            let (unread, around) = self.unread();
            unread.add_rowless(values, around);
        }
    }

    fn end_span(&mut self, document: usize, end: Option<Result<u64>>, lines: &mut LineIndex) {
        let mut error_if_empty = None;
        if let Some((kind, at)) = self.wrong_case.take()
            && let Some(wrong_case) = &self.planner.plan(kind).wrong_case
        {
            error_if_empty = Some(wrong_case_error(wrong_case).at(lines.of_tag(at)));
        }
        let rows_before = self.spans.last().map_or(0, |span| span.row_ends[MAIN]);
        let has_rows = self.slots.row_count(MAIN) as usize > rows_before;
        let sightings = self.landmarks.take(|kind| self.planner.landmark(kind), (!has_rows).then_some(lines));
        self.sightings.push(SpanSightings { document, sightings, has_rows, ending: end.as_ref().map(Result::is_ok) });
        self.spans.push(DocumentSpan { document, row_ends: self.row_ends(), error_if_empty, end });
    }

    /// How many rows of each table have ended in this chunk.
    fn row_ends(&self) -> PerTable<usize> {
        self.tables.ids().map(|table| self.slots.row_count(table) as usize).collect()
    }

    fn take_log(&mut self, lines: &mut LineIndex) -> Vec<AncestorEvent> {
        let mut log = mem::take(&mut self.slots.log);
        for event in &mut log {
            if let AncestorEvent::RowStart { table, place } = event {
                *place = self.source.paths[*table].place_of_row(*place, lines);
            }
        }
        log
    }

    /// Moves the rows of a table that have ended into `chunk`, converted. The open row stays.
    fn take_rows(&mut self, table: TableId, lines: &mut LineIndex, chunk: &mut XmlChunk) {
        let count = self.slots.row_count(table) as usize;
        let mut rows = TableRows { count, ..mem::take(&mut self.rows[table]) };
        for place in rows.places.iter_mut().filter(|place| !Place::is_packed(**place)) {
            *place = self.source.paths[table].place_of_row(*place, lines);
        }
        if rows.places.len() > count {
            self.rows[table].places = rows.places.split_off(count);
        }

        chunk.rows.late_texts.extend(self.late[table].take(table, lines));
        let mut has_matched = Vec::with_capacity(self.tables[table].columns.len());
        for (index, column) in self.tables[table].columns.iter().enumerate() {
            let id = ColumnId { table, index };
            let slot = self.slots.get(self.planner.column_slot(id));
            if column.is_from_ancestor() {
                // Which rows get these matches is worked out when the log is replayed.
                let mut matches = slot.matches.take_rows(1);
                has_matched.push(!matches.list().is_empty());
                pack_places(&mut matches, lines);
                chunk.rows.ancestor_texts.push(AncestorTexts { column: id, matches });
                rows.add_column(column, Matches::default(), self.may_reject, Place::unpack);
            } else if column.scope == Scope::Late {
                let texts = chunk.rows.late_texts.iter().find(|texts| texts.column == id);
                has_matched.push(texts.is_some_and(|texts| !texts.matches.list().is_empty()));
                rows.add_column(column, Matches::default(), self.may_reject, Place::unpack);
            } else {
                let matches = slot.matches.take_rows(count);
                has_matched.push(!matches.list().is_empty());
                rows.add_column(column, matches, self.may_reject, |at| lines.of(at));
            }
        }
        chunk.rows.tables.push(rows);
        chunk.seen.has_matched.push(has_matched);
    }
}

impl Listener for RowCollector<'_> {
    type TagAction = Action;
    type TextAction = TextTarget;

    fn plan_start(&mut self, parent: ElementKind, tag: &Tag, actions: &mut Vec<Action>) -> Result<ElementKind> {
        let kind = self.planner.start_tag(parent, tag, &mut self.builder.tree, actions)?;
        self.slots.grow(&self.planner.slots, self.planner.counts);
        Ok(kind)
    }

    fn plan_end(&mut self, element: ElementKind, actions: &mut Vec<Action>) {
        self.planner.end_tag(element, actions);
    }

    fn plan_text(&mut self, element: ElementKind) -> Option<TextTarget> {
        self.planner.text_target(element)
    }

    fn wants_blanks(&self, element: ElementKind) -> bool {
        let plan = self.planner.plan(element);
        !plan.text_slots.is_empty() || plan.has_content_in_tree()
    }

    #[inline(always)]
    fn on_tag(&mut self, action: Action, tag: &CurrentTag) {
        match action {
            Action::Close(slot) => self.slots.close(slot, tag),
            Action::Attribute { index, slot } => self.slots.add_match(slot, &tag.attribute(index as usize)),
            Action::EndRow { table, depth } => {
                if self.records_row_ends {
                    self.record_row_end(table, depth as usize);
                }
                self.slots.end_row(table);
            }
            // It gets a copy, so that `tag` can stay in registers for the actions above.
            _ => self.on_rare_action(action, &tag.clone()),
        }
    }

    #[inline(always)]
    fn on_text(&mut self, target: TextTarget, piece: TextPiece) {
        match target {
            TextTarget::Slot(slot) => self.slots.get(slot).add_text(&piece),
            TextTarget::Unread(element) => self.add_unread_text(element, piece.clone()),
            TextTarget::Tree(element) => self.add_text_to_tree(element, piece.clone()),
            TextTarget::AllOf(element) => {
                for &slot in &self.planner.plan(element).text_slots {
                    self.slots.get(slot).add_text(&piece);
                }
            }
        }
    }

    fn on_remark(&mut self, element: ElementKind, remark: Remark) {
        if self.planner.plan(element).has_content_in_tree() {
            self.builder.add_remark(&remark);
        }
    }
}

impl ChunkListener for RowCollector<'_> {
    type Chunk = XmlChunk;

    fn begin(&mut self, document: usize, _open: &[ElementKind]) {
        self.document = Some(document);
        self.unread.drop_unfinished();
        if let Some(rowless) = &mut self.slots.rowless {
            rowless.clear();
        }
        self.open_document();
    }

    fn end(&mut self, mut outcome: Result<u64>, lines: &mut LineIndex) {
        if outcome.is_ok() {
            self.close_document();
            outcome = self.check_held().and(outcome);
        }
        if outcome.is_err() {
            self.drop_unfinished();
        }
        if let Some(document) = self.document.take() {
            self.end_span(document, Some(outcome), lines);
            self.end_at_refusal(lines);
        }
    }

    fn check(&self, lines: &LineIndex) -> Result<()> {
        if self.unread.open_length() > xml::MAX_VALUE {
            return Err(xml::too_long());
        }
        self.check_refusal()?;
        self.check_held()?;
        self.slots.check_limits(lines)
    }

    fn take(&mut self, lines: &mut LineIndex) -> XmlChunk {
        if let Some(document) = self.document {
            self.end_span(document, None, lines);
        }
        let spans = mem::take(&mut self.spans);
        let ancestor_log = self.take_log(lines);
        let mut chunk = XmlChunk {
            rows: Chunk { spans, ancestor_log, unread: self.unread.take(lines), ..Chunk::default() },
            seen: Seen { names: self.planner.name_log.take(), has_matched: PerTable::new() },
            sightings: mem::take(&mut self.sightings),
        };
        for table in self.tables.ids() {
            self.take_rows(table, lines, &mut chunk);
        }
        self.slots.start_chunk(lines);
        self.builder.pin(lines);
        self.inner.pin(lines, &self.source.paths);
        self.next_rank = 0;
        chunk
    }

    fn may_cut_before(&self, element: ElementKind) -> bool {
        self.planner.plan(element).may_cut_before
    }
}
