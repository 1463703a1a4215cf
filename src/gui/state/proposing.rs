//! Get Fields, and the other edits that come from what discovery has found.

use arrow_schema::SchemaRef;

use super::{
    editor::{Editor, Tab},
    fields::Owner,
    outputs,
    task::{Shared, Task},
};
use crate::{
    Error, Progress, Result, Step,
    discover::{self, Change, ChangeKind, Options, Outline, Proposal},
    files,
    gui::words::{self, Tone},
    port::ROWS,
    step::{Content, Context, Field},
};

/// A Get Fields that waits for a worker.
#[derive(Default)]
pub enum Wish {
    #[default]
    None,
    /// For what kind of files these are, and a name for the step. Their fields follow.
    Content(Option<Task<(Content, String)>>),
    /// For the listing and, if the files are XML, the scan.
    Fields,
    FlatFields(Option<Task<Vec<Field>>>),
    /// For the listing, before the fields of this Parse are looked for.
    Parsed(usize),
    ParsedFields(usize, Option<Task<(Outline, SchemaRef)>>),
}

impl Editor {
    /// Proposes content, rows, fields and an output for the step's files.
    pub fn propose(&mut self) {
        if !self.may_read() {
            return;
        }
        let (step, context) = (self.document.step.clone(), self.document.context());
        self.wish = Wish::Content(Some(self.workers.start(move |_| content_and_name(&step, &context))));
    }

    pub fn get_fields(&mut self) {
        self.files.expire();
        self.wish = match self.selection.owner {
            Owner::Parse(index) if self.tab == Tab::Fields => Wish::Parsed(index),
            _ => Wish::Fields,
        };
    }

    /// What the search for fields is doing and how far it has come, if it is slow and is not the scan.
    pub fn search(&self) -> Option<(&'static str, Option<f32>)> {
        match &self.wish {
            Wish::FlatFields(Some(task)) if task.is_slow() => Some(("Finding the columns' types", task.share())),
            Wish::ParsedFields(_, Some(task)) if task.is_slow() => {
                Some(("Finding the fields of all rows", task.share()))
            }
            _ => None,
        }
    }

    pub fn is_proposing(&self) -> bool {
        !matches!(self.wish, Wish::None)
    }

    /// Whether fields may yet be added without a further click.
    pub fn may_get_fields(&self) -> bool {
        self.is_proposing() || self.survey.is_followed && (self.files.task().is_some() || !self.survey.is_done())
    }

    /// Fields that were proposed from the start of the files take what the scan has found in the rest.
    pub(super) fn keep_up(&mut self, is_typing: bool) {
        // New fields would move the one that is being typed in.
        let may_edit = self.survey.is_followed && !self.may_get_fields() && (!is_typing || self.run.is_waiting);
        if let Some(fit) = self.survey.fit().filter(|fit| may_edit && !fit.late.is_empty())
            && let Some(proposal) = fit.proposal.clone()
        {
            self.on_behalf(|editor| editor.merge(proposal, &fit.late));
        }
    }

    /// Makes an edit for the user. What one drop can bring back is no work to be asked about.
    fn on_behalf(&mut self, edit: impl FnOnce(&mut Editor)) {
        self.from_data &= !self.document.is_edited() && self.document.path.is_none();
        edit(self);
        if self.from_data {
            self.document.count_as_saved();
        }
    }

    /// Goes on with the wish, if what it waits for has come.
    pub(super) fn grant(&mut self) {
        if self.is_proposing() {
            self.on_behalf(Editor::go_on);
        }
    }

    fn go_on(&mut self) {
        let result = match &mut self.wish {
            Wish::None => return,
            Wish::Content(task) => {
                let Some(found) = Task::finish(task) else { return };
                found.map(|(content, name)| self.take_content(content, name))
            }
            Wish::Fields => self.find_fields(),
            Wish::FlatFields(task) => {
                let Some(fields) = Task::finish(task) else { return };
                fields.map(|fields| self.take_columns(fields))
            }
            &mut Wish::Parsed(index) => return self.find_parsed(index),
            Wish::ParsedFields(index, task) => {
                let (index, Some(outline)) = (*index, Task::finish(task)) else { return };
                outline.and_then(|outline| self.take_parsed(index, outline))
            }
        };
        if let Err(error) = result {
            (self.wish, self.run.is_waiting) = (Wish::None, false);
            self.show_problem(&error);
            self.fail(error);
        }
    }

    fn take_content(&mut self, content: Content, name: String) {
        let step = &mut self.document.step;
        if !matches!((&step.content, &content), (Content::Xml(_), Content::Xml(_))) {
            step.content = content;
        }
        if step.name.is_empty() {
            step.name = name;
        }
        outputs::propose_if_lacking(step, ROWS);
        self.document.amend();
        self.wish = Wish::Fields;
        if let Content::FixedWidth(_) = self.document.step.content {
            // Only a person can say where the columns are.
            (self.wish, self.tab) = (Wish::None, Tab::Content);
        }
    }

    fn find_fields(&mut self) -> Result<()> {
        let Some(files) = self.files.fresh().cloned().transpose()? else { return Ok(()) };
        if files.sources.is_empty() {
            let none = Error::new("there is no file to get fields from").remedy("Add one in the File tab.");
            return Err(files.listings.iter().find_map(|listing| listing.error.clone()).unwrap_or(none));
        }
        let step = self.document.step.clone();
        let Content::Xml(xml) = &step.content else {
            let options = Options { sample: step.sample, skip: step.skip, past_damage: true, ..Options::default() };
            let find =
                move |progress: &Progress| discover::flat_fields(&files.sources, &step.content, &options, progress);
            self.wish = Wish::FlatFields(Some(self.workers.start(find)));
            return Ok(());
        };
        // A schema has its say, on the files and on the types, only at the end of the scan.
        let (scanning, checked) = (self.survey.task().is_some(), !xml.xsd.is_empty());
        let outline = self.survey.outline.clone().filter(|outline| !outline.roots().is_empty());
        match (outline, self.survey.error.clone()) {
            (outline, _) if scanning && (checked || outline.is_none()) => Ok(()),
            (Some(outline), error) if error.is_none() || !checked => self.merge_outline(&outline),
            (_, error) => Err(error.unwrap_or_else(|| Error::new("the files hold no element"))),
        }
    }

    /// Takes the fields of flat files, and tells which of their lines are no rows.
    fn take_columns(&mut self, fields: Vec<Field>) {
        let step = &mut self.document.step;
        let are_several = self.files.value().is_some_and(|files| files.sources.len() > 1);
        if are_several && step.fields.is_empty() && step.filename_field.is_empty() {
            step.filename_field =
                words::unused("file", |name| fields.iter().any(|field| field.name.eq_ignore_ascii_case(name)));
        }
        self.merge_fields(Owner::default(), fields);
        if let (Content::Delimited(it), Some((tone, text))) = (&self.document.step.content, &mut self.notice) {
            let above = (it.skip_lines > 0).then(|| format!("{} above the table", words::count(it.skip_lines, "line")));
            let under = (!it.footer.is_empty()).then(|| format!("the footer “{}”", it.footer));
            if let Some(unread) = above.into_iter().chain(under).reduce(|above, under| above + " and " + &under) {
                (*tone, *text) = (Tone::Info, format!("{text} Not read: {unread}. The Content tab changes that."));
            }
        }
    }

    fn merge_outline(&mut self, outline: &Outline) -> Result<()> {
        self.wish = Wish::None;
        let location = self.document.context().expand(self.document.step.content.location())?;
        let (step, offered) = (&mut self.document.step, self.survey.offered.clone());
        let is_kept = |it: &&Shared<Proposal>| it.fields == step.fields && it.tables == step.tables;
        let unedited = offered.iter().chain(&self.survey.taken).find(is_kept).cloned();
        let rows = |location: &str| outline.find(location).ok();
        match &unedited {
            // The files are others now.
            Some(it) if it.location == location && rows(&location).is_none() => return self.take_rows(outline, ""),
            // Another location has been typed, in which the fields mean nothing.
            Some(it) if rows(&it.location) != rows(&location) => return self.take_rows(outline, &location),
            _ if step.fields.is_empty() && step.tables.is_empty() => return self.take_rows(outline, &location),
            _ => {}
        }
        let proposal = outline.propose(&location)?;
        // Removed fields come back, as this was asked for, but edited types stay.
        let is_new = |change: &Change| matches!(change.kind, ChangeKind::NewField(_) | ChangeKind::NewTable(_));
        let mut changes: Vec<_> = outline.changes(&proposal, step, None).into_iter().filter(is_new).collect();
        let earlier = offered.as_deref().unwrap_or(&proposal);
        changes.extend(outline.changes(&proposal, step, Some(earlier)).into_iter().filter(|change| !is_new(change)));
        if unedited.is_some() {
            // Nothing of the user's is at stake, so a schema that was set since may narrow types too.
            for (field, proposed) in step.fields.iter_mut().filter_map(|field| {
                let proposed = proposal.fields.iter().find(|proposed| proposed.position == field.position)?;
                Some((field, proposed))
            }) {
                *field = Field { name: field.name.clone(), ..proposed.clone() };
            }
        }
        self.merge(Shared::new(proposal), &changes);
        Ok(())
    }

    /// Takes what the scan has found late.
    pub fn merge(&mut self, proposal: Shared<Proposal>, changes: &[Change]) {
        proposal.merge(changes, &mut self.document.step);
        (self.survey.offered, self.survey.is_followed) = (Some(proposal), true);
        if changes.iter().any(|change| matches!(change.kind, ChangeKind::NewField(_))) {
            // The selected rows may be other fields now.
            self.selection.rows.clear();
        }
        self.selection.new.clear();
        let [mut added, mut widened, mut vanished] = [0; 3];
        for change in changes {
            match &change.kind {
                ChangeKind::NewField(field) => {
                    self.selection.new.insert((change.table.clone(), field.name.clone()));
                    added += 1;
                }
                ChangeKind::NewTable(table) => added += table.fields.len(),
                ChangeKind::Widened(_) => widened += 1,
                ChangeKind::Vanished(_) => vanished += 1,
            }
        }
        self.report_merge([(added, "added"), (widened, "widened"), (vanished, "not found in the files")]);
    }

    fn report_merge<const N: usize>(&mut self, counts: [(usize, &str); N]) {
        let parts = counts.iter().filter(|(count, _)| *count > 0);
        let parts: Vec<_> = parts.map(|(count, what)| format!("{} {what}", words::count(count, "field"))).collect();
        self.say(Tone::Done, if parts.is_empty() { "There is no new field.".into() } else { parts.join(", ") + "." });
    }

    /// Makes the elements at `location` the rows, with all that is in them.
    pub(super) fn take_rows(&mut self, outline: &Outline, location: &str) -> Result<()> {
        let proposal = outline.propose(location)?;
        let spelt = self.document.step.content.location().to_owned();
        let same = !spelt.is_empty() && self.document.context().expand(&spelt).is_ok_and(|it| it == location);
        proposal.apply(&mut self.document.step);
        if let (true, Content::Xml(xml)) = (same, &mut self.document.step.content) {
            xml.location = spelt;
        }
        let fields = words::count(proposal.fields.len(), "field");
        let taken = format!("Each {} is a row, with {fields}.", words::file_name(&proposal.location));
        match &unread(&proposal)[..] {
            [] => self.say(Tone::Done, taken),
            unread => self.say(
                Tone::Info,
                format!("{taken} Some values outside the rows are not read, in {}.", words::list(unread)),
            ),
        }
        // A long header, as a bank statement has, would fill the screen with what all rows have in common.
        let own = proposal.fields.iter().find(|field| !field.position.starts_with(".."));
        self.viewer.reveal = own.map(|field| (field.name.clone(), false));
        self.survey.taken = Some(Shared::new(proposal));
        (self.survey.offered, self.survey.is_followed) = (self.survey.taken.clone(), true);
        self.selection = Default::default();
        self.viewer.cursor = None;
        Ok(())
    }

    /// Adds the fields whose positions the owner does not read yet.
    pub(super) fn merge_fields(&mut self, owner: Owner, mut found: Vec<Field>) {
        self.wish = Wish::None;
        let Some(fields) = owner.fields_mut(&mut self.document.step) else { return };
        found.retain(|found| fields.iter().all(|field| field.position != found.position));
        let (first, added) = (fields.len(), found.len());
        self.selection.show(owner);
        self.selection.add(fields, found);
        self.selection.rows.clear();
        let new = fields[first..].iter().filter(|_| first > 0);
        self.selection.new = new.map(|field| (ROWS.into(), field.name.clone())).collect();
        self.report_merge([(added, "added")]);
    }
}

/// What the step's files hold, to judge by the first, and what to call them.
fn content_and_name(step: &Step, context: &Context) -> Result<(Content, String)> {
    let (xml, delimited) = (Content::Xml(Default::default()), Content::Delimited(Default::default()));
    let fixed = Content::FixedWidth(Default::default());
    let select = |content| files::select(&step.files, content, context);
    let sources = select(&xml).or_else(|error| select(&delimited).or_else(|_| select(&fixed)).map_err(|_| error))?;
    let name = discover::step_name(&Vec::from_iter(step.files.iter().map(|entry| entry.path.clone())), &sources);
    let Some(first) = sources.first() else { return Ok((xml, name)) };
    let content = match discover::delimited(first, step.content.encoding()) {
        Ok(settings) => settings.map_or(xml, Content::Delimited),
        Err(_) if files::suits(&first.name, &fixed) => fixed,
        // The preview says what is wrong with the file, beside the setting that may mend it.
        Err(_) => delimited,
    };
    Ok((content, name))
}

/// The names at which the paths that a proposal leaves unread branch off from the way to its rows.
fn unread(proposal: &Proposal) -> Vec<&str> {
    let mut names = Vec::new();
    for path in &proposal.unread {
        let mut way = proposal.location.split('/');
        let name = path.split('/').find(|&name| way.next() != Some(name)).unwrap_or(path);
        if !names.contains(&name) {
            names.push(name);
        }
    }
    names
}
