//! The scan of the files that goes on behind the window, and which of the nodes that it finds the step reads.

use std::{
    collections::{HashMap, HashSet},
    sync::{Arc, mpsc},
};

use super::{
    fields::FieldOwner,
    path_text::starts_with_predicates,
    reading::ListedFiles,
    task::{Derived, Shared, Task, Workers, background_threads},
};
use crate::{
    Error, Progress, Result, Step,
    discover::{self, Candidate, Change, ChangeKind, DiscoveryOptions, NodeId, Outline, Proposal, ReadShare, RowPath},
    gui::words,
    step::Context,
    xpath::Location,
};

#[derive(Default)]
pub struct Survey {
    /// What the latest scan has found so far.
    outline: Option<Shared<Outline>>,
    error: Option<Error>,
    /// The proposal that the step last took, or was compared with. What is new since then is late.
    offered: Option<Shared<Proposal>>,
    /// The proposal that last replaced all the fields.
    taken: Option<Shared<Proposal>>,
    is_followed: bool,
    /// Whether discovery chose the rows of `taken`, and not the user.
    pub has_chosen_rows: bool,
    pub tree: OutlineTree,
    /// What the latest scan was started for.
    key: Option<(Arc<ListedFiles>, DiscoveryOptions)>,
    task: Option<Task<Outline>>,
    /// The outlines that the scan sends while it runs.
    partial: Option<mpsc::Receiver<Outline>>,
    coverage: Derived<CoverageRequest, Shared<Coverage>>,
}

/// How the outline pane is being looked at.
#[derive(Default)]
pub struct OutlineTree {
    /// Whether a node is open, by its location, if the user has opened or closed it.
    chosen: HashMap<String, bool>,
    /// The locations around the matches of the path that was typed last. They stay open, or a click on a match,
    /// which ends the typing, would miss it.
    pub revealed: HashSet<String>,
    pub filter: String,
    /// Whether the outline has been scrolled to the row element.
    pub has_shown_row: bool,
}

impl OutlineTree {
    pub fn set_open(&mut self, location: &str, is_open: bool) {
        self.revealed.remove(location);
        self.chosen.insert(location.into(), is_open);
    }

    /// Whether a node is open, if that is not left to its place in the outline.
    pub fn is_open(&self, outline: &Outline, node: NodeId) -> Option<bool> {
        // Spelling a location takes time, and most often there is none to compare it with.
        if self.chosen.is_empty() && self.revealed.is_empty() {
            return None;
        }
        let location = outline.location(node);
        if self.revealed.contains(&location) { Some(true) } else { self.chosen.get(&location).copied() }
    }
}

/// All that a [`Coverage`] depends on.
#[derive(Clone, PartialEq)]
struct CoverageRequest {
    outline: Shared<Outline>,
    step: Shared<Step>,
    context: Context,
    offered: Option<Shared<Proposal>>,
}

/// Which nodes of an outline a step reads, and what it lacks.
pub struct Coverage {
    pub outline: Shared<Outline>,
    pub candidates: Vec<Candidate>,
    /// The row element of the main table.
    pub row: Option<NodeId>,
    /// Whether the location has predicates, so that the outline counts more rows than are read.
    pub is_filtered: bool,
    /// The row elements of each table.
    rows: HashMap<FieldOwner, Vec<NodeId>>,
    /// How many rows each table has, where the outline can tell.
    pub row_counts: HashMap<FieldOwner, u64>,
    /// The table of each of those rows, unless it is off.
    pub tables: HashMap<NodeId, FieldOwner>,
    /// The fields that read each node, by name.
    pub readers: HashMap<NodeId, Vec<(FieldOwner, String)>>,
    /// The rows of the tables that are off, and the nodes in those that they would read.
    pub switched_off: HashMap<NodeId, FieldOwner>,
    pub share: ReadShare,
    pub proposal: Option<Shared<Proposal>>,
    /// What the scan has found since the step's fields were proposed.
    pub late: Vec<Change>,
    /// The port and name of each field whose position matches nothing.
    pub vanished: HashSet<(String, String)>,
}

impl Survey {
    pub fn update(&mut self, workers: &Workers, files: &Arc<ListedFiles>, step: &Shared<Step>, context: Context) {
        if step.content.as_xml().is_none() || files.sources.is_empty() {
            *self = Survey::default();
            return;
        }
        let options = scan_options(step, &context);
        let is_scanned = self.key.as_ref().is_some_and(|(scanned, with)| scanned == files && *with == options);
        if !is_scanned {
            self.start_scan(workers, files.clone(), options);
        }
        self.collect_scan();
        self.update_coverage(workers, step, context);
    }

    fn start_scan(&mut self, workers: &Workers, files: Arc<ListedFiles>, options: DiscoveryOptions) {
        self.key = Some((files.clone(), options.clone()));
        self.outline = None;
        self.error = None;
        let (sender, partial) = mpsc::channel();
        let waker = workers.clone();
        self.task = Some(workers.start(move |progress| {
            discover::survey(&files.sources, &options, progress, |outline| {
                _ = sender.send(outline.clone());
                waker.wake();
            })
        }));
        self.partial = Some(partial);
    }

    fn collect_scan(&mut self) {
        if let Some(outline) = self.partial.as_ref().and_then(|partial| partial.try_iter().last()) {
            self.outline = Some(Shared::new(outline));
        }
        let Some(result) = Task::finish(&mut self.task) else { return };
        self.partial = None;
        match result {
            Ok(outline) => {
                self.error = outline.damage().first().cloned();
                self.outline = Some(Shared::new(outline));
            }
            Err(error) => self.error = Some(error),
        }
    }

    fn update_coverage(&mut self, workers: &Workers, step: &Shared<Step>, context: Context) {
        if let Some(outline) = self.outline.clone() {
            let request = CoverageRequest { outline, step: step.clone(), context, offered: self.offered.clone() };
            self.coverage.update(workers, request, find_coverage);
        } else if self.task.is_none() {
            self.coverage = Derived::default();
        }
        // The first proposal for these rows is the one that later ones are compared with.
        if let Some(Ok(coverage)) = self.coverage.fresh()
            && let Some(proposal) = &coverage.proposal
            && self.offered.as_ref().is_none_or(|offered| offered.row_path() != proposal.row_path())
        {
            self.offered = Some(proposal.clone());
        }
    }

    pub fn outline(&self) -> Option<&Shared<Outline>> {
        self.outline.as_ref()
    }

    /// Why the scan failed, or the first damage that it met.
    pub fn error(&self) -> Option<&Error> {
        self.error.as_ref()
    }

    pub fn offered(&self) -> Option<&Proposal> {
        self.offered.as_deref()
    }

    /// The earlier proposal whose fields and tables the step has, if the user has edited none of them.
    pub fn proposal_equal_to(&self, step: &Step) -> Option<Shared<Proposal>> {
        let mut proposals = self.offered.iter().chain(&self.taken);
        proposals.find(|proposal| proposal.fields == step.fields && proposal.tables == step.tables).cloned()
    }

    /// Whether the fields were proposed in this window, and so take what is late without being asked.
    pub fn is_followed(&self) -> bool {
        self.is_followed
    }

    /// Notes that a proposal has replaced all the step's fields.
    pub fn note_taken(&mut self, proposal: Shared<Proposal>) {
        self.taken = Some(proposal.clone());
        self.note_merged(proposal);
    }

    /// Notes that the step has taken what was new in a proposal.
    pub fn note_merged(&mut self, proposal: Shared<Proposal>) {
        self.offered = Some(proposal);
        self.is_followed = true;
    }

    /// From here on, what the scan finds is only offered.
    pub fn unfollow(&mut self) {
        self.is_followed = false;
    }

    /// From here on, only a scan that is already under way adds fields without being asked.
    pub fn unfollow_unless_scanning(&mut self) {
        if self.task.is_none() {
            self.is_followed = false;
        }
    }

    /// Whether the scan has ended before the end of the files, although they are not damaged.
    pub fn has_only_sampled(&self) -> bool {
        self.task.is_none()
            && self.outline.as_ref().is_some_and(|outline| !outline.is_complete() && outline.damage().is_empty())
    }

    /// The scan, while it runs.
    pub fn task(&self) -> Option<&Task<Outline>> {
        self.task.as_ref()
    }

    /// Whether the scan has ended, and the step has been compared with all that it found.
    pub fn is_done(&self) -> bool {
        self.task.is_none() && self.is_coverage_fresh()
    }

    pub fn is_coverage_fresh(&self) -> bool {
        self.coverage.task().is_none()
    }

    /// Ends the scan, and keeps what it has found.
    pub fn stop(&mut self) {
        self.task = None;
    }

    /// Has the files scanned again.
    pub fn expire(&mut self) {
        self.key = None;
    }

    pub fn coverage(&self) -> Option<Shared<Coverage>> {
        self.coverage.value().cloned()
    }
}

fn scan_options(step: &Step, context: &Context) -> DiscoveryOptions {
    let threads = background_threads();
    let mut options =
        DiscoveryOptions { sample: step.sample, threads, past_damage: true, ..DiscoveryOptions::of(step, context) };
    if options.sample == 0 && options.skip == 0 {
        // The outline is then the same for any rows, so choosing others needs no new scan.
        options.location.clear();
    }
    options
}

/// The main rows of a step, given its location without variables.
pub fn row_path<'a>(step: &Step, location: &'a str) -> RowPath<'a> {
    RowPath { location, outermost: step.content.as_xml().is_some_and(|xml| xml.outermost) }
}

fn find_coverage(request: CoverageRequest, _: &Progress) -> Result<Shared<Coverage>> {
    let CoverageRequest { outline, step, context, offered } = request;
    let location = context.expand_xpath(step.content.location()).unwrap_or_default();
    let path = row_path(&step, &location);
    let rows = outline.find(path).unwrap_or_default();
    let proposal = if rows.is_empty() { None } else { outline.propose_whole(path).ok() };
    let mut coverage = Coverage {
        candidates: outline.candidates(),
        share: outline.read_share(&step, &context, proposal.as_ref()),
        outline,
        row: rows.first().copied(),
        is_filtered: !starts_with_predicates(&location).is_empty(),
        rows: HashMap::from([(FieldOwner::default(), rows)]),
        row_counts: HashMap::new(),
        tables: HashMap::new(),
        switched_off: HashMap::new(),
        readers: HashMap::new(),
        proposal: proposal.map(Shared::new),
        late: Vec::new(),
        vanished: HashSet::new(),
    };
    coverage.find_readers(&step, &context);
    coverage.count_rows(&step, &context);
    coverage.find_changes(&step, offered.as_deref());
    Ok(Shared::new(coverage))
}

impl Coverage {
    /// Fills `rows`, `tables`, `readers` and `switched_off`. Parents come first, since their rows lead to a child's.
    fn find_readers(&mut self, step: &Step, context: &Context) {
        let outline = &self.outline;
        for owner in FieldOwner::all(step) {
            if let Some((parent, _)) = owner.parent()
                && let Some(table) = owner.table(step)
            {
                let rows = outline.rows_of(&self.rows[&parent], table, context);
                self.rows.insert(owner.clone(), rows);
            }
            let Some(rows) = self.rows.get(&owner) else { continue };
            let is_off = owner.is_off(step);
            for &row in rows {
                let tables = if is_off { &mut self.switched_off } else { &mut self.tables };
                tables.entry(row).or_insert_with(|| owner.clone());
            }
            for field in owner.fields(step).into_iter().flatten() {
                for node in outline.reach_of(rows, &field.position, context).read {
                    if !is_off {
                        self.readers.entry(node).or_default().push((owner.clone(), field.name.clone()));
                    } else if outline.lineage(node).any(|above| rows.contains(&above)) {
                        self.switched_off.entry(node).or_insert_with(|| owner.clone());
                    }
                }
            }
        }
    }

    /// Fills `row_counts`. The outline counts elements, which are the rows only where nothing chooses among them.
    fn count_rows(&mut self, step: &Step, context: &Context) {
        let takes_all = |owner: &FieldOwner| {
            let location = context.expand_xpath(owner.location(step).0).and_then(|text| Location::parse(&text));
            let is_cut = *owner == FieldOwner::default() && (step.skip > 0 || step.limit > 0);
            !is_cut && location.is_ok_and(|location| location.hops.iter().all(|hop| hop.predicates.is_empty()))
        };
        for (owner, rows) in &self.rows {
            if self.outline.is_complete() && owner.lineage(step).iter().all(takes_all) {
                self.row_counts.insert(owner.clone(), rows.iter().map(|&row| self.outline[row].count).sum());
            }
        }
    }

    /// Fills `late` and `vanished`.
    fn find_changes(&mut self, step: &Step, offered: Option<&Proposal>) {
        let Some(proposal) = self.proposal.as_deref() else { return };
        let earlier = offered.filter(|offered| offered.row_path() == proposal.row_path()).unwrap_or(proposal);
        for change in self.outline.changes(proposal, step, Some(earlier)) {
            match change.kind {
                ChangeKind::Vanished(name) if self.outline.is_complete() => {
                    self.vanished.insert((change.table, name));
                }
                // The rest of the files may still hold it.
                ChangeKind::Vanished(_) => {}
                _ => self.late.push(change),
            }
        }
    }

    /// The table that a field for `node` belongs in, and that table's row element.
    pub fn table_for(&self, node: NodeId) -> Option<(FieldOwner, NodeId)> {
        let main = self.row.map(|row| (FieldOwner::default(), row));
        // A value in a group of the main rows is nearer to those than to a header further out.
        let holds_main_row = |above: NodeId| self.row.is_some_and(|row| self.outline.is_within(row, above));
        let nearest =
            self.outline.lineage(node).find(|&above| self.tables.contains_key(&above) || holds_main_row(above));
        nearest.and_then(|above| Some((self.tables.get(&above)?.clone(), above))).or(main)
    }

    /// The row elements of a table.
    pub fn rows_of(&self, owner: &FieldOwner) -> Vec<NodeId> {
        self.rows.get(owner).cloned().unwrap_or_default()
    }
}

/// The nodes from `start` down, in document order and with their depths, entering those that `enter` says.
pub fn walk(outline: &Outline, start: &[NodeId], mut enter: impl FnMut(NodeId, usize) -> bool) -> Vec<(NodeId, usize)> {
    let mut nodes = Vec::new();
    let mut stack = Vec::from_iter(start.iter().rev().map(|&node| (node, 0)));
    while let Some((node, depth)) = stack.pop() {
        nodes.push((node, depth));
        if !outline[node].children.is_empty() && enter(node, depth) {
            stack.extend(outline[node].children.iter().rev().map(|&child| (child, depth + 1)));
        }
    }
    nodes
}

/// The name of every element with its count, to complete what is being typed.
pub fn element_names(outline: &Outline) -> Vec<(String, String)> {
    let nodes =
        walk(outline, outline.roots(), |_, _| true).into_iter().filter(|&(node, _)| !outline[node].is_attribute());
    nodes.map(|(node, _)| (outline[node].name.clone(), words::count(outline[node].count, "row"))).collect()
}
