//! Get Fields, and the other edits that come from what discovery has found.

use super::{
    editor::{Editor, Tab},
    fields::Owner,
    run::proposed_path,
    sheet::Sheet,
    survey::Fit,
    task::{Shared, Task},
};
use crate::{
    Error, Progress, Result, Step,
    batch::ROWS,
    discover::{self, Change, ChangeKind, NodeId, Options, Outline, Proposal, Way},
    error::quote,
    files,
    gui::words::{self, Tone},
    step::{Content, Context, Field, Many, Operation, Output, Table, Type},
};

/// A Get Fields that waits for a worker.
#[derive(Default)]
pub enum Wish {
    #[default]
    None,
    /// For what kind of files these are. Their fields follow.
    Content(Option<Task<Content>>),
    /// For the listing and, if the files are XML, the scan.
    Fields,
    FlatFields(Option<Task<Vec<Field>>>),
    /// For the outline of the column that this operation parses.
    Parsed(usize),
}

impl Editor {
    /// Proposes content, rows, fields and an output for the step's files.
    pub fn propose(&mut self) {
        if !self.may_read() {
            return;
        }
        let (step, context) = (self.document.step.clone(), self.document.context());
        self.wish = Wish::Content(Some(self.workers.start(move |_| content_of(&step, &context))));
    }

    pub fn get_fields(&mut self) {
        self.files.expire();
        self.wish = match self.selection.owner {
            Owner::Parse(index) if self.tab == Tab::Fields => Wish::Parsed(index),
            _ => Wish::Fields,
        };
    }

    /// Get Fields for a Parse operation.
    pub fn get_parsed_fields(&mut self, operation: usize) {
        self.wish = Wish::Parsed(operation);
    }

    /// The search for a flat file's fields, while it runs.
    pub fn flat_scan(&self) -> Option<&Task<Vec<Field>>> {
        if let Wish::FlatFields(task) = &self.wish { task.as_ref() } else { None }
    }

    pub fn is_proposing(&self) -> bool {
        !matches!(self.wish, Wish::None)
    }

    /// Goes on with the wish, if what it waits for has come.
    pub(super) fn grant(&mut self) {
        let pristine = !self.document.is_edited() && self.document.path.is_none();
        let result = match &mut self.wish {
            Wish::None => return,
            Wish::Content(task) => {
                let Some(content) = Task::finish(task) else { return };
                content.map(|content| self.take_content(content))
            }
            Wish::Fields => self.find_fields(),
            Wish::FlatFields(task) => {
                let Some(fields) = Task::finish(task) else { return };
                fields.map(|fields| self.merge_fields(Owner::default(), fields))
            }
            &mut Wish::Parsed(index) => self.find_parsed(index),
        };
        if let Err(error) = result {
            self.wish = Wish::None;
            self.show_problem(&error);
            self.fail(error);
        }
        if pristine && self.from_data {
            // What one drop can bring back is no work to be asked about.
            self.document.count_as_saved();
        }
        self.from_data &= self.is_proposing();
    }

    fn take_content(&mut self, content: Content) {
        let step = &mut self.document.step;
        if !matches!((&step.content, &content), (Content::Xml(_), Content::Xml(_))) {
            step.content = content;
        }
        if let Some(first) = step.files.first().filter(|_| step.name.is_empty()) {
            let name = words::file_name(&first.path);
            step.name = name.split('.').find(|part| !part.is_empty()).unwrap_or("rows").into();
        }
        if step.outputs.is_empty() {
            step.outputs.push(Output { path: proposed_path(step, ROWS), ..Output::default() });
        }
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

    fn merge_outline(&mut self, outline: &Outline) -> Result<()> {
        self.wish = Wish::None;
        let location = self.document.context().expand(self.document.step.content.location())?;
        let (step, offered) = (&mut self.document.step, self.survey.offered.clone());
        let unedited = offered.as_ref().is_some_and(|it| it.fields == step.fields && it.tables == step.tables);
        if step.fields.is_empty() && step.tables.is_empty() || unedited && outline.find(&location).is_err() {
            return self.take_rows(outline, if unedited { "" } else { &location });
        }
        let proposal = outline.propose(&location)?;
        // Removed fields come back, as this was asked for, but edited types stay.
        let is_new = |change: &Change| matches!(change.kind, ChangeKind::NewField(_) | ChangeKind::NewTable(_));
        let mut changes: Vec<_> = outline.changes(&proposal, step, None).into_iter().filter(is_new).collect();
        let earlier = offered.as_deref().unwrap_or(&proposal);
        changes.extend(outline.changes(&proposal, step, Some(earlier)).into_iter().filter(|change| !is_new(change)));
        if unedited {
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
        self.survey.offered = Some(proposal);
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
    pub fn take_rows(&mut self, outline: &Outline, location: &str) -> Result<()> {
        let proposal = outline.propose(location)?;
        let spelt = self.document.step.content.location().to_owned();
        let same = !spelt.is_empty() && self.document.context().expand(&spelt).is_ok_and(|it| it == location);
        proposal.apply(&mut self.document.step);
        if let (true, Content::Xml(xml)) = (same, &mut self.document.step.content) {
            xml.location = spelt;
        }
        let fields = words::count(proposal.fields.len(), "field");
        self.say(Tone::Done, format!("Each {} is a row, with {fields}.", words::file_name(&proposal.location)));
        self.survey.offered = Some(Shared::new(proposal));
        self.selection = Default::default();
        self.viewer.cursor = None;
        Ok(())
    }

    fn find_parsed(&mut self, index: usize) -> Result<()> {
        let outline = match self.column_outline(index) {
            Some(outline) if self.column.task().is_none() => outline?,
            _ => return Ok(()),
        };
        let Some(Operation::Parse { location, .. }) = self.document.step.operations.get_mut(index) else {
            self.wish = Wish::None;
            return Ok(());
        };
        let (chosen, fields) = parsed_fields(&outline, location)?;
        *location = chosen;
        self.merge_fields(Owner::Parse(index), fields);
        Ok(())
    }

    /// Adds the fields whose positions the owner does not read yet.
    fn merge_fields(&mut self, owner: Owner, mut found: Vec<Field>) {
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

    /// Adds the field that reads a node or, for one that repeats, takes it in the way given.
    pub fn take_node(&mut self, fit: &Fit, node: NodeId, way: Option<Way>) -> Result<()> {
        let Some((owner, row)) = fit.home_of(node) else { return Ok(()) };
        let step = &mut self.document.step;
        let taken = owner.fields(step).cloned().unwrap_or_default();
        let addition = match way {
            Some(way) => fit.outline.take(row, node, way, &Step { fields: taken, ..step.clone() })?,
            None => discover::Addition { fields: vec![fit.outline.field(row, node, &taken)], tables: Vec::new() },
        };
        if let Content::Xml(xml) = &mut step.content {
            xml.namespaces.extend(fit.outline.namespaces().clone());
        }
        let port = addition.tables.first().map_or(owner.port(step), |table| &table.name).to_owned();
        self.viewer.show_port(&port);
        self.viewer.reveal = addition.fields.first().map(|field| (field.name.clone(), false));
        owner.tables_mut(step).into_iter().for_each(|tables| tables.extend(addition.tables.clone()));
        if let Some(fields) = owner.fields_mut(step) {
            self.selection.show(owner);
            self.selection.add(fields, addition.fields);
        }
        Ok(())
    }

    /// Removes the fields that read a node, and the child table whose row it is.
    pub fn drop_node(&mut self, fit: &Fit, node: NodeId) {
        for (owner, name) in fit.readers.get(&node).into_iter().flatten() {
            owner
                .fields_mut(&mut self.document.step)
                .into_iter()
                .for_each(|fields| fields.retain(|it| it.name != *name));
        }
        self.selection.rows.clear();
        if let Some(owner) = fit.tables.get(&node) {
            self.remove_table(owner);
        }
    }

    /// Removes a child table, with the outputs that were for it and the tables under it.
    pub fn remove_table(&mut self, owner: &Owner) {
        let step = &mut self.document.step;
        let before = step.clone();
        if let Some((parent, index)) = owner.parent()
            && let Some(tables) = parent.tables_mut(step).filter(|tables| index < tables.len())
        {
            tables.remove(index);
            self.selection.show(parent);
        }
        let after = step.clone();
        step.outputs
            .retain(|it| Owner::of_port(&before, &it.port).is_none() || Owner::of_port(&after, &it.port).is_some());
    }
}

/// What the step's files hold, to judge by the first.
fn content_of(step: &Step, context: &Context) -> Result<Content> {
    let (xml, delimited) = (Content::Xml(Default::default()), Content::Delimited(Default::default()));
    let fixed = Content::FixedWidth(Default::default());
    let select = |content| files::select(&step.files, content, context);
    let sources = select(&xml).or_else(|error| select(&delimited).or_else(|_| select(&fixed)).map_err(|_| error))?;
    let Some(first) = sources.first() else { return Ok(xml) };
    match discover::delimited(first, step.content.encoding()) {
        Ok(settings) => Ok(settings.map_or(xml, Content::Delimited)),
        Err(_) if files::suits(&first.name, &fixed) => Ok(fixed),
        // The preview says what is wrong with the file, beside the setting that may mend it.
        Err(_) => Ok(delimited),
    }
}

/// The location and fields of a Parse. It has no child tables, so what would be one is kept as XML.
fn parsed_fields(outline: &Outline, location: &str) -> Result<(String, Vec<Field>)> {
    // A cell is one record, unless the user has said what repeats in it.
    let root = outline.roots().first().map(|&root| outline.location(root)).unwrap_or_default();
    let location = if location.is_empty() { root } else { location.into() };
    let Proposal { mut fields, tables, .. } = outline.propose(&location)?;
    let kept = |table: Table| Field { kind: Type::Xml, many: Many::List, ..Field::new(table.name, table.location) };
    fields.extend(tables.into_iter().map(kept));
    Ok((location, fields))
}

/// The outline of the XML in a previewed column.
pub fn outline_of((sheet, column): (Shared<Sheet>, String), _: &Progress) -> Result<Shared<Outline>> {
    let none = || Error::new("no column is chosen").remedy("Choose the column that holds the XML.");
    let mut cells = Vec::new();
    sheet.each_value(sheet.column(&column).ok_or_else(none)?, |_, text| cells.push(text.to_owned()));
    let options = Options { past_damage: true, ..Options::default() };
    let outline =
        discover::survey_cells(cells.iter().map(String::as_str).filter(|it| !it.trim().is_empty()), &options)?;
    if outline.roots().is_empty() {
        return Err(Error::new(format!("the column {} holds no XML", quote(&column))).remedy("Choose another."));
    }
    Ok(Shared::new(outline))
}
