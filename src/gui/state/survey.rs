//! The scan of the files that goes on behind the window, and how the step fits what it finds.

use std::{
    collections::{HashMap, HashSet},
    sync::{Arc, LazyLock, mpsc},
};

use super::{
    fields::Owner,
    picking::predicates,
    reading::Files,
    task::{Derived, Shared, Task, Workers},
};
use crate::{
    Error, Progress, Result, Step,
    discover::{self, Candidate, Change, ChangeKind, NodeId, Options, Outline, Proposal},
    gui::words,
    step::{Content, Context},
};

static CORES: LazyLock<usize> = LazyLock::new(|| crate::parallel::threads(0));

#[derive(Default)]
pub struct Survey {
    /// What the latest scan has found so far.
    pub outline: Option<Shared<Outline>>,
    pub error: Option<Error>,
    /// The proposal that the step last took, or was held against. What is new since then is late.
    pub offered: Option<Shared<Proposal>>,
    /// The proposal that last replaced all the fields.
    pub taken: Option<Shared<Proposal>>,
    /// Whether the fields were proposed in this window, and so take what is late without being asked.
    pub is_followed: bool,
    /// The nodes, by location, that the user has opened or closed.
    pub toggled: HashSet<String>,
    pub filter: String,
    /// Whether the outline has been scrolled to the row element.
    pub has_shown_row: bool,
    key: Option<(Arc<Files>, Options)>,
    task: Option<Task<Outline>>,
    partial: Option<mpsc::Receiver<Outline>>,
    fit: Derived<FitKey, Shared<Fit>>,
}

type FitKey = (Shared<Outline>, Shared<Step>, Context, Option<Shared<Proposal>>);

/// A step held against an outline.
pub struct Fit {
    pub outline: Shared<Outline>,
    pub candidates: Vec<Candidate>,
    /// The row element of the main table.
    pub row: Option<NodeId>,
    /// Whether the location has predicates, so that the outline counts more rows than are read.
    pub is_filtered: bool,
    /// The row elements of all tables.
    pub tables: HashMap<NodeId, Owner>,
    /// The fields that read each node, by name.
    pub readers: HashMap<NodeId, Vec<(Owner, String)>>,
    pub proposal: Option<Shared<Proposal>>,
    /// What the scan has found since the step's fields were proposed.
    pub late: Vec<Change>,
    /// The port and name of each field whose position matches nothing.
    pub vanished: HashSet<(String, String)>,
}

impl Survey {
    pub fn update(&mut self, workers: &Workers, files: &Arc<Files>, step: &Shared<Step>, context: Context) {
        let Content::Xml(_) = step.content else { return *self = Survey::default() };
        if files.sources.is_empty() {
            return *self = Survey::default();
        }
        // One core is left to the window and the preview.
        let threads = CORES.saturating_sub(1).max(1);
        let mut options = Options { sample: step.sample, threads, past_damage: true, ..Options::of(step, &context) };
        if options.sample == 0 && options.skip == 0 {
            // The outline is then the same for any rows, so choosing others needs no new scan.
            options.location.clear();
        }
        let key = (files.clone(), options);
        if self.key.as_ref() != Some(&key) {
            let ((files, options), waker, (sender, partial)) = (key.clone(), workers.clone(), mpsc::channel());
            self.task = Some(workers.start(move |progress| {
                discover::survey(&files.sources, &options, progress, |outline| {
                    _ = sender.send(outline.clone());
                    waker.wake();
                })
            }));
            (self.key, self.partial, self.outline, self.error) = (Some(key), Some(partial), None, None);
        }
        if let Some(outline) = self.partial.as_ref().and_then(|partial| partial.try_iter().last()) {
            self.outline = Some(Shared::new(outline));
        }
        if let Some(result) = Task::finish(&mut self.task) {
            self.partial = None;
            match result {
                Ok(outline) => {
                    (self.error, self.outline) = (outline.damage().first().cloned(), Some(Shared::new(outline)))
                }
                Err(error) => self.error = Some(error),
            }
        }
        match &self.outline {
            Some(outline) => {
                _ = self.fit.follow(workers, (outline.clone(), step.clone(), context, self.offered.clone()), fit)
            }
            None if self.task.is_none() => self.fit = Derived::default(),
            None => {}
        }
        if let Some(Ok(fit)) = self.fit.fresh()
            && let Some(proposal) = &fit.proposal
            && self.offered.as_ref().is_none_or(|offered| offered.location != proposal.location)
        {
            self.offered = Some(proposal.clone());
        }
    }

    /// The scan, while it runs.
    pub fn task(&self) -> Option<&Task<Outline>> {
        self.task.as_ref()
    }

    /// Whether the scan has ended, and the step has been held against all that it found.
    pub fn is_done(&self) -> bool {
        self.task.is_none() && self.is_fit_fresh()
    }

    pub fn is_fit_fresh(&self) -> bool {
        self.fit.task().is_none()
    }

    /// Ends the scan, and keeps what it has found.
    pub fn stop(&mut self) {
        self.task = None;
    }

    /// Has the files scanned again.
    pub fn expire(&mut self) {
        self.key = None;
    }

    pub fn fit(&self) -> Option<Shared<Fit>> {
        self.fit.value().cloned()
    }
}

fn fit((outline, step, context, offered): FitKey, _: &Progress) -> Result<Shared<Fit>> {
    let location = context.expand(step.content.location()).unwrap_or_default();
    let rows = outline.find(&location).unwrap_or_default();
    let (mut tables, mut readers) = (HashMap::new(), HashMap::<_, Vec<_>>::new());
    let mut rows_of = HashMap::from([(Owner::default(), rows.clone())]);
    for owner in Owner::all(&step) {
        if let (Some((parent, _)), Some(table)) = (owner.parent(), owner.table(&step)) {
            let rows = rows_of[&parent].iter().flat_map(|&row| outline.read_by(row, &table.location)).collect();
            rows_of.insert(owner.clone(), rows);
        }
        for &row in rows_of.get(&owner).into_iter().flatten() {
            tables.entry(row).or_insert_with(|| owner.clone());
            for field in owner.fields(&step).into_iter().flatten() {
                for node in outline.read_by(row, &field.position) {
                    readers.entry(node).or_default().push((owner.clone(), field.name.clone()));
                }
            }
        }
    }
    let proposal = rows.first().and_then(|_| outline.propose(&location).ok());
    let (mut late, mut vanished) = (Vec::new(), HashSet::new());
    if let Some(proposal) = &proposal {
        let earlier = offered.as_deref().filter(|offered| offered.location == proposal.location).unwrap_or(proposal);
        for change in outline.changes(proposal, &step, Some(earlier)) {
            match change.kind {
                ChangeKind::Vanished(name) => vanished.extend(outline.is_complete().then_some((change.table, name))),
                _ => late.push(change),
            }
        }
    }
    let (candidates, row, proposal) = (outline.candidates(), rows.first().copied(), proposal.map(Shared::new));
    let is_filtered = predicates(&location) > 0;
    Ok(Shared::new(Fit { outline, candidates, row, is_filtered, tables, readers, proposal, late, vanished }))
}

impl Fit {
    /// The table that a field for `node` belongs in, and that table's row element.
    pub fn home_of(&self, node: NodeId) -> Option<(Owner, NodeId)> {
        let inside = self.outline.lineage(node).find_map(|above| Some((self.tables.get(&above)?.clone(), above)));
        inside.or(self.row.map(|row| (Owner::default(), row)))
    }

    /// The row element of a table.
    pub fn row_of(&self, owner: &Owner) -> Option<NodeId> {
        self.tables.iter().filter(|(_, other)| *other == owner).map(|(&node, _)| node).min()
    }
}

/// The nodes from `start` down, in document order and with their depths, entering those that `enter` says.
pub fn walk(outline: &Outline, start: &[NodeId], mut enter: impl FnMut(NodeId, usize) -> bool) -> Vec<(NodeId, usize)> {
    let (mut nodes, mut stack) = (Vec::new(), Vec::from_iter(start.iter().rev().map(|&node| (node, 0))));
    while let Some((node, depth)) = stack.pop() {
        nodes.push((node, depth));
        if !outline[node].children.is_empty() && enter(node, depth) {
            stack.extend(outline[node].children.iter().rev().map(|&child| (child, depth + 1)));
        }
    }
    nodes
}

/// Every element as `spell` gives it, with its count, to complete what is being typed.
pub fn elements(outline: &Outline, spell: fn(&Outline, NodeId) -> String) -> Vec<(String, String)> {
    let nodes = walk(outline, outline.roots(), |_, _| true).into_iter().filter(|&(it, _)| !outline[it].is_attribute());
    nodes.map(|(node, _)| (spell(outline, node), words::count(outline[node].count, "row"))).collect()
}

/// The position and first value of everything in `row`, to complete what is being typed.
pub fn positions(outline: &Outline, row: NodeId) -> Vec<(String, String)> {
    let values = walk(outline, &[row], |_, _| true).into_iter().filter(|&(node, _)| outline.kind(node).is_some());
    let first = |node: NodeId| outline[node].samples.first().cloned().unwrap_or_default();
    values.map(|(node, _)| (outline.field(row, node, &[]).position, first(node))).collect()
}
