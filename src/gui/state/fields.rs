//! The lists of fields in a step, which of them are selected, and edits to many at once.

use std::collections::{BTreeSet, HashSet};

use crate::{
    Error, Result, Step,
    error::quote,
    gui::words::{TYPES, unused},
    port::{ROWS, UNREAD},
    step::{Field, Operation, Table, Type},
};

/// Whose fields they are. The default is the main table.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum FieldOwner {
    /// The index at each level of child tables: `[]` is the main table, and `[1, 0]` its second child's first child.
    Table(Vec<usize>),
    /// The index of a Parse operation.
    Parse(usize),
}

impl Default for FieldOwner {
    fn default() -> FieldOwner {
        FieldOwner::Table(Vec::new())
    }
}

impl FieldOwner {
    /// Every owner in a step, parents first.
    pub fn all(step: &Step) -> Vec<FieldOwner> {
        fn descend(tables: &[Table], parent: &[usize], owners: &mut Vec<FieldOwner>) {
            owners.push(FieldOwner::Table(parent.into()));
            for (index, table) in tables.iter().enumerate() {
                descend(&table.tables, &[parent, &[index]].concat(), owners);
            }
        }
        let mut owners = Vec::new();
        descend(&step.tables, &[], &mut owners);
        owners.extend((0..step.operations.len()).map(FieldOwner::Parse).filter(|owner| owner.fields(step).is_some()));
        owners
    }

    /// The table whose rows come out of this port.
    pub fn of_port(step: &Step, port: &str) -> Option<FieldOwner> {
        FieldOwner::all(step).into_iter().find(|owner| owner.port(step) == port)
    }

    pub fn port<'a>(&self, step: &'a Step) -> &'a str {
        self.table(step).map_or(ROWS, |table| &table.name)
    }

    /// How many operations its columns have been through.
    pub fn stage(&self) -> usize {
        if let FieldOwner::Parse(index) = self { index + 1 } else { 0 }
    }

    /// The child table, if it is one.
    pub fn table<'a>(&self, step: &'a Step) -> Option<&'a Table> {
        let FieldOwner::Table(path) = self else { return None };
        let (first, rest) = path.split_first()?;
        rest.iter().try_fold(step.tables.get(*first)?, |table, &index| table.tables.get(index))
    }

    pub fn table_mut<'a>(&self, step: &'a mut Step) -> Option<&'a mut Table> {
        let FieldOwner::Table(path) = self else { return None };
        let (first, rest) = path.split_first()?;
        rest.iter().try_fold(step.tables.get_mut(*first)?, |table, &index| table.tables.get_mut(index))
    }

    /// Its own child tables.
    pub fn tables_mut<'a>(&self, step: &'a mut Step) -> Option<&'a mut Vec<Table>> {
        if *self == FieldOwner::default() { Some(&mut step.tables) } else { Some(&mut self.table_mut(step)?.tables) }
    }

    /// A child table's parent, and its index there.
    pub fn parent(&self) -> Option<(FieldOwner, usize)> {
        let FieldOwner::Table(path) = self else { return None };
        path.split_last().map(|(&index, parent)| (FieldOwner::Table(parent.into()), index))
    }

    /// Itself, and then the tables in which the step lists it.
    pub fn and_holders(&self) -> impl Iterator<Item = FieldOwner> + use<> {
        std::iter::successors(Some(self.clone()), |owner| Some(owner.parent()?.0))
    }

    /// Itself, and then the tables whose rows it stands in. The last has no parent.
    pub fn lineage(&self, step: &Step) -> Vec<FieldOwner> {
        let parent =
            |owner: &FieldOwner| Some(owner.parent().filter(|_| !owner.table(step).is_some_and(Table::is_root))?.0);
        std::iter::successors(Some(self.clone()), parent).collect()
    }

    /// Whether it is switched off, or stands under a table that is.
    pub fn is_off(&self, step: &Step) -> bool {
        self.and_holders().any(|owner| owner.table(step).is_some_and(|table| table.off))
    }

    /// A table's location, and whether only the outermost rows count.
    pub fn location<'a>(&self, step: &'a Step) -> (&'a str, bool) {
        match self.table(step) {
            Some(table) => (&table.location, table.outermost),
            None => (step.content.location(), step.content.as_xml().is_some_and(|xml| xml.outermost)),
        }
    }

    pub fn fields<'a>(&self, step: &'a Step) -> Option<&'a Vec<Field>> {
        match self {
            FieldOwner::Table(path) if path.is_empty() => Some(&step.fields),
            FieldOwner::Table(_) => Some(&self.table(step)?.fields),
            FieldOwner::Parse(index) => match step.operations.get(*index)? {
                Operation::Parse { fields, .. } => Some(fields),
                _ => None,
            },
        }
    }

    pub fn fields_mut<'a>(&self, step: &'a mut Step) -> Option<&'a mut Vec<Field>> {
        match self {
            FieldOwner::Table(path) if path.is_empty() => Some(&mut step.fields),
            FieldOwner::Table(_) => Some(&mut self.table_mut(step)?.fields),
            FieldOwner::Parse(index) => match step.operations.get_mut(*index)? {
                Operation::Parse { fields, .. } => Some(fields),
                _ => None,
            },
        }
    }
}

/// The field, as its owner and index, that gave a port's column after `stage` operations.
pub fn field_of(step: &Step, stage: usize, port: &str, column: &str) -> Option<(FieldOwner, usize)> {
    // An operation's port has the main table's columns, but `unread` has its own.
    let table = FieldOwner::of_port(step, port).or_else(|| (port != UNREAD).then(FieldOwner::default))?;
    let mut owners = Vec::new();
    // A Parse adds its fields to the main table, and the latest of a name hides the earlier ones.
    if table == FieldOwner::default() {
        let is_on = |&index: &usize| step.operations.get(index).is_some_and(|operation| !operation.is_off());
        owners.extend((0..stage).rev().filter(is_on).map(FieldOwner::Parse));
    }
    owners.push(table);
    owners.into_iter().find_map(|owner| {
        let index = owner.fields(step)?.iter().position(|field| field.name == column)?;
        Some((owner, index))
    })
}

/// The state of the field grid.
#[derive(Default)]
pub struct FieldSelection {
    pub owner: FieldOwner,
    pub rows: BTreeSet<usize>,
    /// Where a range of rows starts.
    anchor: usize,
    pub filter: String,
    pub all_options: bool,
    /// A row to scroll to.
    pub reveal: Option<usize>,
    /// The port and name of each field that the last Get Fields added.
    pub new: HashSet<(String, String)>,
}

impl FieldSelection {
    pub fn show(&mut self, owner: FieldOwner) {
        if self.owner != owner {
            self.owner = owner;
            self.anchor = 0;
            self.rows.clear();
            self.filter.clear();
        }
    }

    pub fn select(&mut self, row: usize) {
        self.rows = [row].into();
        self.anchor = row;
    }

    /// Toggles a row or, with `range`, adds all the `shown` rows from the last toggled one to it.
    pub fn toggle(&mut self, row: usize, range: bool, shown: &[usize]) {
        if range {
            let between = self.anchor.min(row)..=self.anchor.max(row);
            self.rows.extend(shown.iter().filter(|&at| between.contains(at)));
        } else if self.rows.contains(&row) {
            self.rows.remove(&row);
        } else {
            self.rows.insert(row);
        }
        self.anchor = row;
    }

    /// Drops what no longer exists, as after an undo.
    pub fn forget_removed(&mut self, step: &Step) {
        match self.owner.fields(step) {
            Some(fields) => self.rows.retain(|&row| row < fields.len()),
            None => self.show(FieldOwner::default()),
        }
    }

    /// The fields that the filter lets through.
    pub fn shown(&self, fields: &[Field]) -> Vec<usize> {
        let filter = self.filter.to_lowercase();
        let holds = |text: &str| filter.is_empty() || text.to_lowercase().contains(&filter);
        (0..fields.len()).filter(|&row| holds(&fields[row].name) || holds(&fields[row].position)).collect()
    }

    /// The rows that an edit in `row` applies to: all the selected ones, if it is among them.
    pub fn rows_edited_with(&self, row: usize) -> Vec<usize> {
        if self.rows.contains(&row) { self.rows.iter().copied().collect() } else { vec![row] }
    }

    /// Puts fields at the end, under names that are not in use, and selects them.
    pub fn add(&mut self, fields: &mut Vec<Field>, added: impl IntoIterator<Item = Field>) {
        let first = fields.len();
        for field in added {
            let name = unused(&field.name, |name| fields.iter().any(|other| other.name.eq_ignore_ascii_case(name)));
            fields.push(Field { name, ..field });
        }
        self.filter.clear();
        self.rows = (first..fields.len()).collect();
        self.reveal = fields.len().checked_sub(1);
    }

    pub fn remove(&mut self, fields: &mut Vec<Field>) {
        self.take(fields);
    }

    /// Moves the selected fields, together, to before the one that is now at `target`.
    pub fn move_to(&mut self, fields: &mut Vec<Field>, target: usize) {
        let target = target.min(fields.len()) - self.rows.range(..target).count();
        let moved = self.take(fields);
        self.rows = (target..target + moved.len()).collect();
        self.reveal = Some(target);
        fields.splice(target..target, moved);
    }

    pub fn move_up(&mut self, fields: &mut Vec<Field>) {
        if let Some(&first) = self.rows.first() {
            self.move_to(fields, first.saturating_sub(1));
        }
    }

    pub fn move_down(&mut self, fields: &mut Vec<Field>) {
        if let Some(&last) = self.rows.last() {
            // To pass the next field, they go before the one after it.
            self.move_to(fields, last + 2);
        }
    }

    /// Takes the selected fields out of the list.
    fn take(&mut self, fields: &mut Vec<Field>) -> Vec<Field> {
        let mut taken = Vec::new();
        for (row, field) in std::mem::take(fields).into_iter().enumerate() {
            if self.rows.contains(&row) { taken.push(field) } else { fields.push(field) }
        }
        self.rows.clear();
        taken
    }
}

/// The masks that a type takes.
#[derive(PartialEq)]
pub enum MaskKind {
    Number,
    Date,
    None,
}

impl MaskKind {
    pub fn of(kind: Type) -> MaskKind {
        match kind {
            Type::Integer | Type::Number | Type::Decimal => MaskKind::Number,
            Type::Date | Type::Timestamp | Type::Instant => MaskKind::Date,
            Type::String | Type::Boolean | Type::Xml => MaskKind::None,
        }
    }
}

/// Whether a type can take the day and time as they are written.
pub fn has_no_zone(kind: Type) -> bool {
    matches!(kind, Type::Date | Type::Timestamp)
}

/// Gives a field the type that the user has chosen, without the mask, symbols and sizes that mean nothing to that type.
pub fn retype(field: &mut Field, kind: Type) {
    field.guessed = false;
    field.local = has_no_zone(kind);
    if field.kind == kind {
        return;
    }
    // The markup held the texts of the elements inside, and so should what takes its place.
    field.all_text = kind != Type::Xml && (field.all_text || field.kind == Type::Xml);
    if MaskKind::of(field.kind) != MaskKind::of(kind) {
        for text in [&mut field.format, &mut field.decimal, &mut field.group, &mut field.currency] {
            text.clear();
        }
    }
    field.kind = kind;
    field.length = None;
    field.precision = None;
}

/// Fields from a spreadsheet's rows of name, position, type and format. Only the name is needed.
pub fn pasted(text: &str) -> Result<Vec<Field>> {
    let mut reader = csv::ReaderBuilder::new();
    reader.delimiter(b'\t').has_headers(false).flexible(true).trim(csv::Trim::All);
    let mut fields = Vec::new();
    for record in reader.from_reader(text.as_bytes()).records() {
        let record = record.map_err(std::io::Error::from)?;
        let [name, position, kind, format] = [0, 1, 2, 3].map(|column| record.get(column).unwrap_or_default());
        let is_blank = name.is_empty() && position.is_empty();
        let is_header = name.eq_ignore_ascii_case("name") && position.eq_ignore_ascii_case("position");
        if is_blank || is_header {
            continue;
        }
        // Without a type, the field gets the first, which is String.
        let known = TYPES.iter().find(|(_, label, _)| kind.is_empty() || label.eq_ignore_ascii_case(kind));
        let Some(&(kind, ..)) = known else {
            return Err(Error::new(format!("{} is no type", quote(kind)))
                .remedy("Paste columns in the order name, position, type, format."));
        };
        let position = if position.is_empty() { name } else { position };
        fields.push(Field { kind, format: format.into(), local: has_no_zone(kind), ..Field::new(name, position) });
    }
    Ok(fields)
}
