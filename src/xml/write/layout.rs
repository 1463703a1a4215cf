//! Which element or attribute each column becomes.
//!
//! An XML output puts each value where it was read, so that the same step can read the output again.
//! A column whose position cannot be written, or clashes with another's, gets an element of its name:
//!
//! ```text
//! column  position      <row id="1">
//! key     @id             <address><city>Rome</city></address>
//! city    address/city    <shop>north</shop>
//! shop    ../@name      </row>
//! ```

use arrow_schema::{DataType, Field, FieldRef};
use foldhash::{HashMap, HashSet};

use super::{Prefixes, check_name};
use crate::{
    Error, Result,
    error::quote,
    naming::unique_by_suffix,
    port::{PortId, Ports},
    step::Type,
    value::type_of,
    xpath::{Hop, Leaf, NameTest, Predicate, Start, is_name_char, is_name_start},
};

/// The index of the row's own element among the elements of a layout.
pub(super) const ROW_ELEMENT: usize = 0;

/// Where in a row's element each of its columns goes.
#[derive(Clone, Debug)]
pub struct XmlLayout {
    pub(super) columns: Vec<FieldRef>,
    pub(super) elements: Vec<LayoutElement>,
    /// For each column that is a nested table, the layout of its rows.
    pub(super) nested: Vec<Option<XmlLayout>>,
}

/// One element of a layout. It refers to columns and to other elements by their index.
#[derive(Clone, Debug, Default)]
pub(super) struct LayoutElement {
    pub(super) name: String,
    pub(super) attributes: Vec<LayoutAttribute>,
    pub(super) text_column: Option<usize>,
    /// Whether `text_column` is XML that was read from here, and so is the whole element with its tags.
    pub(super) is_markup: bool,
    /// A list that is all there is to this element, which repeats for each item.
    pub(super) list_column: Option<usize>,
    /// Whether children would change what a column reads: position `a` gives `12` for `<a>1<b>2</b></a>`.
    forbids_children: bool,
    pub(super) children: Vec<usize>,
}

#[derive(Clone, Debug)]
pub(super) struct LayoutAttribute {
    pub(super) name: String,
    pub(super) column: usize,
}

/// Where below the row one column goes.
struct Placement {
    /// The names of the elements that lead there.
    path: Vec<String>,
    leaf: Leaf,
    /// Whether the column was read from there.
    is_original: bool,
}

impl XmlLayout {
    /// Each column is a child element of its name, which must be fit for that.
    pub fn by_name(columns: &[FieldRef]) -> Result<XmlLayout> {
        let mut placements = Vec::new();
        for column in columns {
            check_name(column.name())?;
            placements.push(Placement::named(column.name()));
        }
        XmlLayout::new(columns, placements, &|_, members| XmlLayout::by_name(members))
    }

    /// Each column goes where it was read if it can, and else under its name, made fit.
    ///
    /// The `columns` are those of `port`, and one for each child table that is nested in it.
    pub fn by_position(columns: &[FieldRef], port: PortId, ports: &Ports, prefixes: &Prefixes) -> Result<XmlLayout> {
        let originals = columns.iter().map(|column| Placement::original(column, port, ports, prefixes)).collect();
        let placements = resolve_clashes(columns, originals);
        XmlLayout::new(columns, placements, &|column, members| match nested_port(column, port, ports) {
            Some(child) => XmlLayout::by_position(members, child, ports, prefixes),
            None => XmlLayout::by_name(members),
        })
    }

    /// `nested_layout` gets each column that is a nested table, with that table's columns.
    fn new(
        columns: &[FieldRef],
        placements: Vec<Placement>,
        nested_layout: &dyn Fn(&Field, &[FieldRef]) -> Result<XmlLayout>,
    ) -> Result<XmlLayout> {
        let mut builder = LayoutBuilder::new();
        let mut nested = Vec::new();
        for (index, (column, placement)) in columns.iter().zip(placements).enumerate() {
            let fits = builder.try_add(index, column, &placement);
            if !fits {
                return Err(Error::new(format!("two columns are named {}", quote(column.name()))).remedy("Rename one."));
            }
            nested.push(match item_of(column).data_type() {
                DataType::Struct(members) => Some(nested_layout(column, members)?),
                _ => None,
            });
        }
        Ok(XmlLayout { columns: columns.to_vec(), elements: builder.elements, nested })
    }
}

/// Gives each column its original placement, or else the element of its name.
///
/// Of two columns that clash, the later one moves. It then needs the element of its name for itself, so
/// any column that was placed in that element moves too. With `x` at `a`, `y` at `b` and `b` at `a`,
/// column `b` moves to `<b>`, and therefore `y` moves to `<y>`.
fn resolve_clashes(columns: &[FieldRef], mut placements: Vec<Option<Placement>>) -> Vec<Placement> {
    let mut trial = LayoutBuilder::new();
    let mut to_move = Vec::new();
    // For each child element of the row, the columns that are somewhere inside it.
    let mut columns_inside: HashMap<String, Vec<usize>> = HashMap::default();
    for (index, placement) in placements.iter().enumerate() {
        let Some(placement) = placement else {
            to_move.push(index);
            continue;
        };
        let fits = trial.try_add(index, &columns[index], placement);
        if !fits {
            to_move.push(index);
        } else if let Some(child_of_row) = placement.path.first() {
            columns_inside.entry(child_of_row.clone()).or_default().push(index);
        }
    }

    // A column at `.` reads all text in the row, which would include that of the columns that move.
    let row = &trial.elements[ROW_ELEMENT];
    if row.forbids_children
        && !to_move.is_empty()
        && let Some(column) = row.text_column
    {
        to_move.push(column);
    }

    let names = element_names(columns);
    while let Some(index) = to_move.pop() {
        placements[index] = None;
        if let Some(displaced) = columns_inside.remove(&names[index]) {
            to_move.extend(displaced);
        }
    }
    let placements = placements.into_iter().zip(&names);
    placements.map(|(placement, name)| placement.unwrap_or_else(|| Placement::named(name))).collect()
}

/// An element's name for each column: `First Name` is `First_Name`, and `2024` is `_2024`.
///
/// If another column has that name, the column's number is added: `First_Name_1`.
fn element_names(columns: &[FieldRef]) -> Vec<String> {
    let mut taken: HashSet<String> = columns.iter().map(|column| column.name().clone()).collect();
    let mut names = Vec::new();
    for (index, column) in columns.iter().enumerate() {
        let mut name = column.name().replace(|c| c == ':' || !is_name_char(c), "_");
        if !name.starts_with(is_name_start) {
            name.insert(0, '_');
        }
        if name != *column.name() {
            name = unique_by_suffix(&name, &format!("_{}", index + 1), |name| taken.contains(name));
            taken.insert(name.clone());
        }
        names.push(name);
    }
    names
}

/// What a list's items are, or else the column itself.
pub(super) fn item_of(column: &Field) -> &Field {
    if let DataType::List(item) = column.data_type() { item } else { column }
}

/// The child table that a column of `port` holds, if it holds one.
fn nested_port(column: &Field, port: PortId, ports: &Ports) -> Option<PortId> {
    let DataType::Struct(_) = item_of(column).data_type() else { return None };
    ports.children(port).find(|&child| ports[child].name == *column.name())
}

impl Placement {
    fn named(name: &str) -> Placement {
        Placement { path: vec![name.into()], leaf: Leaf::Element, is_original: false }
    }

    /// Where a column of `port` was read, if that is a plain way down from the row, such as `a/b/@c`.
    fn original(column: &Field, port: PortId, ports: &Ports, prefixes: &Prefixes) -> Option<Placement> {
        if let Some(child) = nested_port(column, port, ports) {
            let location = ports.xml_paths(child).location.as_ref()?;
            return Placement::at(&location.hops, &Leaf::Element, column, prefixes);
        }
        let position = ports.xml_paths(port).positions.get(column.name())?;
        if position.start != Start::Up(0) {
            return None;
        }
        Placement::at(&position.hops, &position.leaf, column, prefixes)
    }

    fn at(hops: &[Hop], leaf: &Leaf, column: &Field, prefixes: &Prefixes) -> Option<Placement> {
        let path: Vec<String> = hops.iter().map(|hop| plain_name(hop, prefixes)).collect::<Option<_>>()?;
        // The row's own element can neither repeat for a list nor be replaced by markup.
        let is_on_row = path.is_empty();
        let is_writable = match leaf {
            _ if is_on_row && column.data_type().is_nested() => false,
            Leaf::Element => !(is_on_row && type_of(column) == Type::Xml),
            Leaf::OwnText => true,
            Leaf::Attribute(NameTest::Named(name)) => name != "xmlns" && prefixes.can_write(name),
            _ => false,
        };
        is_writable.then(|| Placement { path, leaf: leaf.clone(), is_original: true })
    }
}

/// The name in a hop such as `a` or `a[1]`. From `*`, `//a` or `a[2]`, nobody can tell what to write.
fn plain_name(hop: &Hop, prefixes: &Prefixes) -> Option<String> {
    let NameTest::Named(name) = &hop.name else { return None };
    let is_plain = !hop.any_depth && matches!(hop.predicates[..], [] | [Predicate::Nth(1)]);
    (is_plain && prefixes.can_write(name)).then(|| name.clone())
}

/// The elements of a layout while columns are added.
struct LayoutBuilder {
    elements: Vec<LayoutElement>,
    by_parent_and_name: HashMap<(usize, String), usize>,
}

impl LayoutBuilder {
    fn new() -> LayoutBuilder {
        LayoutBuilder { elements: vec![LayoutElement::default()], by_parent_and_name: HashMap::default() }
    }

    /// Adds the column with this index, unless that would change what it or an earlier column reads.
    fn try_add(&mut self, index: usize, column: &Field, placement: &Placement) -> bool {
        let Some(element) = self.make_path(&placement.path) else { return false };
        let element = &mut self.elements[element];
        let is_list = column.data_type().is_nested();
        let reads_all_text = placement.leaf == Leaf::Element;
        let is_markup = placement.is_original && reads_all_text && type_of(column) == Type::Xml;

        // A list or markup needs its element for itself, whether it comes first or later.
        let is_used = element.text_column.is_some() || !element.attributes.is_empty() || !element.children.is_empty();
        if element.is_markup || element.list_column.is_some() || (is_used && (is_list || is_markup)) {
            return false;
        }
        if let Leaf::Attribute(NameTest::Named(name)) = &placement.leaf {
            if element.attributes.iter().any(|other| other.name == *name) {
                return false;
            }
            element.attributes.push(LayoutAttribute { name: name.clone(), column: index });
        } else {
            if element.text_column.is_some() || (reads_all_text && !element.children.is_empty()) {
                return false;
            }
            element.text_column = Some(index);
        }
        element.forbids_children |= is_list || reads_all_text;
        element.list_column = is_list.then_some(index);
        element.is_markup = is_markup;
        true
    }

    /// The element at the end of a path. Those that are missing are added, unless their parent forbids it.
    fn make_path(&mut self, path: &[String]) -> Option<usize> {
        let mut current = ROW_ELEMENT;
        for name in path {
            if self.elements[current].forbids_children {
                return None;
            }
            let next_free = self.elements.len();
            let child = *self.by_parent_and_name.entry((current, name.clone())).or_insert(next_free);
            if child == next_free {
                self.elements.push(LayoutElement { name: name.clone(), ..LayoutElement::default() });
                self.elements[current].children.push(child);
            }
            current = child;
        }
        Some(current)
    }
}
