//! The fields and child tables that hold all that is in an element.
//!
//! | a child that | becomes |
//! |---|---|
//! | stands once | a field for each of its values |
//! | repeats, as a name with a value | a field for each name |
//! | repeats, and is only a text | a List |
//! | repeats otherwise | a child table |
//!
//! An element is taken *whole*, as one String or Xml field, where its parts mean nothing by themselves.

use super::{
    MAX_COLUMNS, NodeId, Outline,
    evidence::Evidence,
    facts::{PairKey, PairValue},
    outline::trimmed,
    pairs::{HOLDER_NAMES, Pair},
    shapes::Role,
    words::is_one_of,
};
use crate::{
    Error, Result,
    step::{Context, Field, Many, Type},
    xpath,
};

/// Below this many child tables, or this many elements in one table, markup is kept as Xml. Only
/// recursion goes so deep.
pub(super) const MAX_TABLE_LEVELS: usize = 8;
const MAX_HOPS: usize = 32;
/// The longest list outside the rows that is copied to each of them.
pub(super) const MAX_COPIED_LIST: u64 = 16;

/// A field that has no name yet.
#[derive(Clone)]
pub(super) struct UnnamedField {
    pub node: NodeId,
    /// What its name can be made of, the most telling word last.
    pub words: Vec<String>,
    pub field: Field,
    /// Whether it is a copy of a header's value, which leaves a short name to the row's own.
    pub is_outside: bool,
}

impl UnnamedField {
    pub fn new(node: NodeId, words: Vec<String>, field: Field) -> UnnamedField {
        UnnamedField { node, words, field, is_outside: false }
    }

    pub fn last_word(&self) -> &str {
        self.words.last().map_or("", String::as_str)
    }

    /// A text that `position` works out.
    pub fn computed(node: NodeId, word: &str, position: &str) -> UnnamedField {
        UnnamedField::new(node, vec![word.into()], Field::new("", position))
    }
}

/// A table whose fields and child tables have no names yet.
#[derive(Default)]
pub(super) struct UnnamedTable {
    pub fields: Vec<UnnamedField>,
    pub children: Vec<UnnamedChild>,
    pub is_optional: bool,
}

impl UnnamedTable {
    /// How many columns it has, with all its tables.
    pub fn columns(&self) -> usize {
        self.fields.len() + self.children.iter().map(|child| child.table.columns()).sum::<usize>()
    }
}

pub(super) fn check_columns(count: usize) -> Result<()> {
    if count <= MAX_COLUMNS {
        return Ok(());
    }
    Err(Error::new("the rows have more than 16,384 columns, the most that discovery proposes")
        .remedy("Choose a deeper element as the row, or write the step's fields by hand."))
}

pub(super) struct UnnamedChild {
    /// From the parent's row to the child table's.
    pub path: PathFromRow,
    pub table: UnnamedTable,
}

/// The way from a row to a node.
#[derive(Clone, Default)]
pub(super) struct PathFromRow {
    /// Such as `ship/@city`. Empty for the row itself.
    pub position: String,
    /// Such as `ship` and `city`.
    pub words: Vec<String>,
    /// The keys of dictionaries on the way, joined. They are data, so every name from here on starts with them.
    pub keys: String,
    /// How many hops lead down.
    pub hops: usize,
    /// The node that they lead to, and the path from there back to where they start.
    pub end: Option<NodeId>,
    pub back: String,
}

impl PathFromRow {
    /// To the ancestor `levels` above the row.
    pub fn up(outline: &Outline, ancestor: NodeId, levels: usize) -> PathFromRow {
        let words = if levels == 0 { Vec::new() } else { vec![outline.name_for(ancestor).into()] };
        PathFromRow { position: vec![".."; levels].join("/"), words, ..PathFromRow::default() }
    }

    pub fn from_document(outline: &Outline, root: NodeId) -> PathFromRow {
        PathFromRow {
            position: format!("/{}", outline[root].name),
            words: vec![outline.name_for(root).into()],
            ..PathFromRow::default()
        }
    }

    pub fn down(&self, outline: &Outline, child: NodeId) -> PathFromRow {
        let node = &outline[child];
        let mut words = self.words.clone();
        // A word before the name tells namesakes apart: `link` and `atom_link`, or `id` and `attr_id`.
        let has_namesake = |parent| outline.elements(parent).any(|sibling| outline[sibling].local == node.local);
        let prefix = node.name.trim_start_matches('@').split_once(':').map(|(prefix, _)| prefix);
        let before = prefix.or((node.is_attribute() && node.parent.is_some_and(has_namesake)).then_some("attr"));
        words.extend(before.filter(|_| node.label.is_none()).map(String::from));
        let word = node.label.as_deref().unwrap_or_else(|| outline.name_for(child));
        let with_keys = if self.keys.is_empty() { word.into() } else { format!("{}_{word}", self.keys) };
        let is_key = node.variant.is_entry() && !word.is_empty();
        let keys = if is_key { with_keys.clone() } else { self.keys.clone() };
        words.extend((!word.is_empty()).then_some(with_keys));
        let back =
            if self.back.is_empty() { node.way_back().into() } else { format!("{}/{}", node.way_back(), self.back) };
        PathFromRow {
            position: self.position_with(&node.name),
            words,
            keys,
            hops: self.hops + 1,
            end: Some(child),
            back,
        }
    }

    /// The same element, where this predicate holds.
    pub fn with_predicate(&self, predicate: &str) -> PathFromRow {
        PathFromRow { position: format!("{}[{predicate}]", self.position), ..self.clone() }
    }

    fn position_with(&self, hop: &str) -> String {
        if self.position.is_empty() { hop.into() } else { format!("{}/{hop}", self.position) }
    }

    fn position_of_element(&self) -> String {
        if self.position.is_empty() { ".".into() } else { self.position.clone() }
    }

    /// The position of the own text of the node at its end.
    fn position_of_text(&self, outline: &Outline, node: NodeId) -> String {
        let has_others = outline[node].with_children > 0 && outline.has_elements(node) || outline[node].holds_rows;
        if has_others { self.position_with("text()") } else { self.position_of_element() }
    }

    /// The field of the node's own text or, if `whole`, of all that is in it.
    pub fn field(&self, outline: &Outline, node: NodeId, whole: bool) -> UnnamedField {
        let position = if whole { self.position_of_element() } else { self.position_of_text(outline, node) };
        let words = if self.words.is_empty() { vec![outline.name_for(node).into()] } else { self.words.clone() };
        let field = match outline[node].role {
            Role::Flag => {
                let kind = if outline.has_types { Type::Boolean } else { Type::String };
                Field { position: format!("boolean({position})"), kind, ..Field::default() }
            }
            // Only the samples were seen to be the same. Two values that differ are both kept.
            Role::Doubled => Field {
                position: format!("{position}[not(. = preceding-sibling::{})]", outline[node].name),
                many: Many::Join("; ".into()),
                ..trimmed(Field::default(), outline[node].is_indented)
            },
            _ => Field { position, ..outline.typed(node, whole) },
        };
        UnnamedField::new(node, words, field)
    }
}

impl Outline {
    /// Whether an element is one field, whatever is in it.
    pub(super) fn is_taken_whole(&self, id: NodeId) -> bool {
        self.is_prose(id) || self.needs_order(id)
    }

    /// The name of the column for one value of a name/value child: `size`, `size_unit`, `title_en` or `Date_01`.
    fn name_under_key(&self, id: NodeId, pair: &Pair, key: &PairKey, value: NodeId) -> String {
        if !self.is_language(pair.key) && key.name.contains(char::is_alphabetic) {
            let is_main = value == self.value_under(id, pair, key);
            return if is_main { key.name.to_string() } else { format!("{}_{}", key.name, self.name_for(value)) };
        }
        let says_what = !is_one_of(self.name_for(value), &HOLDER_NAMES);
        format!("{}_{}", self.name_for(if says_what { value } else { id }), key.name)
    }

    /// Whether an element that repeats can be the items of a List.
    pub(super) fn is_one_value(&self, id: NodeId) -> bool {
        self[id].children.is_empty() || self.is_prose(id) && self.attributes(id).next().is_none()
    }
}

/// A node whose own value some field reads.
pub(super) struct TakenNode {
    pub node: NodeId,
    /// Whether all that is in it is read too.
    pub whole: bool,
}

/// Adds fields and child tables to tables, and keeps count of them.
///
/// In its methods, `levels` is how many more levels of child tables there may be.
pub(super) struct TableBuilder<'a> {
    outline: &'a Outline,
    /// Whether it is outside the rows, where no child table is made and no long list is taken.
    pub is_outside: bool,
    pub taken: Vec<TakenNode>,
    columns: usize,
}

impl<'a> TableBuilder<'a> {
    pub fn new(outline: &'a Outline) -> TableBuilder<'a> {
        TableBuilder { outline, is_outside: false, taken: Vec::new(), columns: 0 }
    }

    /// Fails if it has met too many columns to go on.
    pub fn check(&self) -> Result<()> {
        check_columns(self.columns)
    }

    /// The table of all that is in a row.
    pub fn table_of(&mut self, row: NodeId, levels: usize) -> UnnamedTable {
        let outline = self.outline;
        let node = &outline[row];
        // A row that only opens with a label still has columns: `<x>label<a>1</a></x>`.
        let is_labelled = node.texts_after_child == 0 && node.with_children >= node.count;
        let whole = outline.is_prose(row) && !is_labelled || outline.has_other_names(row) || outline.needs_order(row);
        let mut table = UnnamedTable::default();
        self.add_contents(row, &PathFromRow::default(), whole, levels, &mut table);
        table
    }

    /// Adds a node that stands once at the end of `path`.
    pub fn add_single(&mut self, node: NodeId, path: &PathFromRow, levels: usize, table: &mut UnnamedTable) {
        let is_too_deep = path.hops >= MAX_HOPS && self.outline[node].with_children > 0;
        let whole = self.outline.is_taken_whole(node) || is_too_deep;
        self.add_contents(node, path, whole, levels, table);
    }

    fn add_contents(&mut self, id: NodeId, path: &PathFromRow, whole: bool, levels: usize, table: &mut UnnamedTable) {
        let outline = self.outline;
        for attribute in outline.attributes(id) {
            self.add_child(attribute, path, levels, table);
        }
        if whole || outline[id].has_value() {
            self.add_field(path.field(outline, id, whole), whole, table);
        }
        if !whole {
            for child in outline.elements(id) {
                self.add_child(child, path, levels, table);
            }
        }
    }

    /// Adds a child of the element at the end of `parent_path`.
    pub fn add_child(&mut self, id: NodeId, parent_path: &PathFromRow, levels: usize, table: &mut UnnamedTable) {
        let outline = self.outline;
        let node = &outline[id];
        if self.columns > MAX_COLUMNS || self.is_outside && outline.is_metadata(id) {
            return;
        }
        let path = parent_path.down(outline, id);
        if let Some(pair) = outline.pair(id) {
            return self.add_pairs(id, &pair, &path, table);
        }
        if node.max_per_parent < 2 {
            return self.add_single(id, &path, levels, table);
        }
        let is_one_value = outline.is_one_value(id);
        if self.is_outside {
            if is_one_value && node.max_per_parent <= MAX_COPIED_LIST {
                self.add_list(id, &path, table);
            }
        } else if is_one_value || levels == 0 {
            self.add_list(id, &path, table);
        } else {
            self.columns += 1;
            let words = if path.words.is_empty() { vec![outline.name_for(id).into()] } else { path.words.clone() };
            let path = PathFromRow { words, ..path };
            table.children.push(UnnamedChild { path, table: self.table_of(id, levels - 1) });
        }
    }

    fn add_list(&mut self, id: NodeId, path: &PathFromRow, table: &mut UnnamedTable) {
        let whole = !self.outline[id].children.is_empty();
        let mut list = path.field(self.outline, id, whole);
        list.field.many = Many::List;
        self.add_field(list, whole, table);
    }

    /// Adds the fields for each key of name/value children.
    ///
    /// `<p k="size" v="7" unit="m"/>` gives `size` at `p[@k='size']/@v`, and `size_unit` at `p[@k='size']/@unit`.
    fn add_pairs(&mut self, id: NodeId, pair: &Pair, path: &PathFromRow, table: &mut UnnamedTable) {
        let outline = self.outline;
        let mut values = outline.values_in_pair(id);
        values.retain(|&value| value != pair.key);
        for key in &outline[pair.key].keys {
            // A key such as `${home}` in a build file is no variable of the step.
            let text = Context::literal(&xpath::literal(&key.name));
            let keyed_path = path.with_predicate(&format!("{}={text}", outline[pair.key].name));
            let main_value = outline.value_under(id, pair, key);
            for &value in &values {
                let node = &outline[value];
                let is_main_value = value == main_value;
                // The main value gets its field even under a key that never has it.
                let Some(evidence) = evidence_under(key, value).or(is_main_value.then(Evidence::default)) else {
                    continue;
                };
                let way: Vec<NodeId> = outline.lineage(value).take_while(|&inner| inner != id).collect();
                let value_path = way.iter().rev().fold(keyed_path.clone(), |path, &inner| path.down(outline, inner));
                let name = outline.name_under_key(id, pair, key, value);
                let typed = node.declared.clone().unwrap_or_else(|| evidence.typed_for(&name));
                let position = value_path.position_of_text(outline, value);
                let known: Vec<&PairValue> = key.values.iter().filter(|known| known.path == value.0).collect();
                // Numbered siblings that have merged again were each noted as standing once.
                let have_merged = known.len() > 1 && way.iter().any(|&inner| outline[inner].max_per_parent > 1);
                let repeats = key.repeats || have_merged || known.iter().any(|known| known.repeats);
                let many = if repeats { Many::List } else { Many::Error };
                let field = Field { position, many, ..trimmed(typed, node.is_indented || node.with_children > 0) };
                let name = if path.keys.is_empty() { name } else { format!("{}_{name}", path.keys) };
                let words = [&path.words[..], &[name]].concat();
                self.add_field(UnnamedField::new(value, words, field), false, table);
            }
        }
        self.taken.push(TakenNode { node: id, whole: true });
    }

    pub fn add_field(&mut self, field: UnnamedField, whole: bool, table: &mut UnnamedTable) {
        self.columns += 1;
        self.taken.push(TakenNode { node: field.node, whole });
        table.fields.push(field);
    }
}

/// What a node's values have shown under one key, or `None` if it never stood there.
pub(super) fn evidence_under(key: &PairKey, node: NodeId) -> Option<Evidence> {
    // A node that was merged from several paths has an entry for each.
    let mut sum: Option<Evidence> = None;
    for value in key.values.iter().filter(|value| value.path == node.0) {
        sum.get_or_insert_default().add(&value.evidence);
    }
    sum
}
