//! Which element or attribute each column becomes.

use arrow_schema::{DataType, Field, FieldRef};
use foldhash::{HashMap, HashSet};

use super::{check_name, escape};
use crate::{
    Error, Result, Step,
    error::quote,
    step::{Content, Type},
    value::{position_of, type_of},
    xml::XSI,
    xpath::{Hop, Leaf, Location, NameTest, Position, Predicate, Start, is_local_name, is_name_char, is_name_start},
};

/// The URIs that no prefix of a step may be declared for.
const RESERVED: [&str; 4] = ["", "http://www.w3.org/XML/1998/namespace", "http://www.w3.org/2000/xmlns/", XSI];

/// Where in an element each column of a row goes.
#[derive(Clone, Debug)]
pub struct Layout {
    pub(super) columns: Vec<FieldRef>,
    /// The first is the row's element.
    pub(super) nodes: Vec<Node>,
    /// For each column that is a nested table, the layout of its rows.
    pub(super) nested: Vec<Option<Layout>>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Node {
    pub(super) name: String,
    pub(super) attributes: Vec<(String, usize)>,
    pub(super) text: Option<usize>,
    /// Whether the column in `text` is XML that was read from here, and so is the element itself.
    pub(super) whole: bool,
    /// A list that is all there is to this element, which repeats for each item.
    pub(super) list: Option<usize>,
    /// Whether the element may have no children, as they would change what a column reads.
    closed: bool,
    pub(super) children: Vec<usize>,
}

/// What a step says about the shape of its documents, beyond its fields' positions.
#[derive(Clone, Debug, Default)]
pub struct Vocabulary {
    /// The prefixes that can be declared, each with its URI.
    namespaces: Vec<(String, String)>,
    /// By the child table's name.
    locations: HashMap<String, Location>,
}

impl Vocabulary {
    pub fn of(step: &Step) -> Vocabulary {
        let (mut vocabulary, mut tables) = (Vocabulary::default(), Vec::from_iter(&step.tables));
        while let Some(table) = tables.pop() {
            vocabulary.locations.extend(Location::parse(&table.location).ok().map(|at| (table.name.clone(), at)));
            tables.extend(&table.tables);
        }
        let Content::Xml(xml) = &step.content else { return vocabulary };
        for (prefix, uri) in &xml.namespaces {
            // Under two prefixes, one attribute could be written twice.
            let taken = vocabulary.namespaces.iter().any(|(_, other)| other == uri);
            let reserved = ["xml", "xmlns", "xsi"].contains(&prefix.as_str()) || RESERVED.contains(&uri.as_str());
            if is_local_name(prefix) && !taken && !reserved {
                vocabulary.namespaces.push((prefix.clone(), uri.clone()));
            }
        }
        vocabulary
    }

    /// The attributes that an element around the rows must have, each after a space.
    pub fn declarations(&self) -> Result<String> {
        let mut out = String::new();
        for (prefix, uri) in &self.namespaces {
            out.extend([" xmlns:", prefix, "=\""]);
            escape(uri, true, &mut out)?;
            out.push('"');
        }
        Ok(out)
    }

    fn can_spell(&self, name: &str) -> bool {
        let declared = |prefix| prefix == "xml" || self.namespaces.iter().any(|(known, _)| known == prefix);
        name.split_once(':').map_or(is_local_name(name), |(prefix, local)| declared(prefix) && is_local_name(local))
    }
}

/// A place below the row.
struct Spot {
    path: Vec<String>,
    leaf: Leaf,
    /// Whether this is the column's own position.
    own: bool,
}

impl Layout {
    /// Each column is a child element of its name, which must be fit for that.
    pub fn by_name(columns: &[FieldRef]) -> Result<Layout> {
        let spot = |column: &FieldRef| check_name(column.name()).map(|()| Spot::named(column.name()));
        Layout::new(columns, columns.iter().map(spot).collect::<Result<_>>()?, &Layout::by_name)
    }

    /// A column with a plain downward position is there, and any other is under its name, made fit.
    pub fn by_position(columns: &[FieldRef], vocabulary: &Vocabulary) -> Result<Layout> {
        let mut spots: Vec<_> = columns.iter().map(|column| Spot::own(column, vocabulary)).collect();
        // Columns that would spoil another's place give theirs up, and then need the element of their name.
        let mut users: HashMap<String, Vec<usize>> = HashMap::default();
        let mut trial = Tree::default();
        for (index, spot) in spots.iter_mut().enumerate() {
            spot.take_if(|spot| !trial.add(index, &columns[index], spot));
            if let Some(first) = spot.as_ref().and_then(|spot| spot.path.first()) {
                users.entry(first.clone()).or_default().push(index);
            }
        }
        let mut named: Vec<usize> = (0..columns.len()).filter(|&index| spots[index].is_none()).collect();
        if let Some(text) = trial.nodes[0].text.filter(|_| trial.nodes[0].closed && !named.is_empty()) {
            named.push(text);
        }
        let names = element_names(columns);
        while let Some(index) = named.pop() {
            spots[index] = None;
            named.extend(users.remove(&names[index]).unwrap_or_default());
        }
        let spots = spots.into_iter().zip(&names).map(|(spot, name)| spot.unwrap_or_else(|| Spot::named(name)));
        Layout::new(columns, spots.collect(), &|members| Layout::by_position(members, vocabulary))
    }

    fn new(columns: &[FieldRef], spots: Vec<Spot>, inner: &dyn Fn(&[FieldRef]) -> Result<Layout>) -> Result<Layout> {
        let (mut tree, mut nested) = (Tree::default(), Vec::new());
        for (index, (column, spot)) in columns.iter().zip(spots).enumerate() {
            if !tree.add(index, column, &spot) {
                return Err(Error::new(format!("two columns are named {}", quote(column.name()))).remedy("Rename one."));
            }
            nested.push(match item_of(column).data_type() {
                DataType::Struct(members) => Some(inner(members)?),
                _ => None,
            });
        }
        Ok(Layout { columns: columns.to_vec(), nodes: tree.nodes, nested })
    }
}

/// An element's name for each column: `First Name` is `First_Name`, and `2024` is `_2024`.
fn element_names(columns: &[FieldRef]) -> Vec<String> {
    let mut taken: HashSet<String> = columns.iter().map(|column| column.name().clone()).collect();
    let name = |(index, column): (usize, &FieldRef)| {
        let mut name = column.name().replace(|c| c == ':' || !is_name_char(c), "_");
        if !name.starts_with(is_name_start) {
            name.insert(0, '_');
        }
        while name != *column.name() && !taken.insert(name.clone()) {
            name = format!("{name}_{}", index + 1);
        }
        name
    };
    columns.iter().enumerate().map(name).collect()
}

/// What a list's items are, or else the column itself.
pub(super) fn item_of(column: &Field) -> &Field {
    if let DataType::List(item) = column.data_type() { item } else { column }
}

impl Spot {
    fn named(name: &str) -> Spot {
        Spot { path: vec![name.into()], leaf: Leaf::Element, own: false }
    }

    fn own(column: &Field, vocabulary: &Vocabulary) -> Option<Spot> {
        let (hops, leaf) = match item_of(column).data_type() {
            DataType::Struct(_) => (vocabulary.locations.get(column.name())?.hops.clone(), Leaf::Element),
            _ => match Position::parse(position_of(column)?).ok()? {
                Position { start: Start::Up(0), hops, leaf } => (hops, leaf),
                _ => return None,
            },
        };
        let name = |hop: Hop| match hop {
            Hop { any_depth: false, name: NameTest::Named(name), predicates }
                if matches!(predicates[..], [] | [Predicate::Nth(1)]) =>
            {
                Some(name).filter(|name| vocabulary.can_spell(name))
            }
            _ => None,
        };
        let path: Vec<String> = hops.into_iter().map(name).collect::<Option<_>>()?;
        let plain = match &leaf {
            Leaf::Element => !path.is_empty() || type_of(column) != Type::Xml,
            Leaf::OwnText => true,
            Leaf::Attribute(NameTest::Named(name)) => name != "xmlns" && vocabulary.can_spell(name),
            _ => false,
        };
        (plain && !(path.is_empty() && column.data_type().is_nested())).then_some(Spot { path, leaf, own: true })
    }
}

/// The nodes of a layout while columns are added.
struct Tree {
    nodes: Vec<Node>,
    /// By parent and name.
    index: HashMap<(usize, String), usize>,
}

impl Default for Tree {
    fn default() -> Tree {
        Tree { nodes: vec![Node::default()], index: HashMap::default() }
    }
}

impl Tree {
    /// Puts a column at a spot, unless that would change what it or an earlier column reads.
    fn add(&mut self, index: usize, column: &Field, spot: &Spot) -> bool {
        let mut at = 0;
        for name in &spot.path {
            if self.nodes[at].closed {
                return false;
            }
            let (parent, next) = (at, self.nodes.len());
            at = *self.index.entry((parent, name.clone())).or_insert(next);
            if at == next {
                self.nodes.push(Node { name: name.clone(), ..Node::default() });
                self.nodes[parent].children.push(at);
            }
        }
        let node = &mut self.nodes[at];
        let is_list = column.data_type().is_nested();
        let whole = spot.own && spot.leaf == Leaf::Element && type_of(column) == Type::Xml;
        let used = node.text.is_some() || !node.attributes.is_empty() || !node.children.is_empty();
        if node.whole || node.list.is_some() || (used && (is_list || whole)) {
            return false;
        }
        match &spot.leaf {
            Leaf::Attribute(NameTest::Named(name)) if node.attributes.iter().any(|(other, _)| other == name) => {
                return false;
            }
            Leaf::Attribute(NameTest::Named(name)) => node.attributes.push((name.clone(), index)),
            leaf if node.text.is_some() || (*leaf == Leaf::Element && !node.children.is_empty()) => return false,
            _ => node.text = Some(index),
        }
        node.closed |= is_list || spot.leaf == Leaf::Element;
        node.list = is_list.then_some(index);
        node.whole = whole;
        true
    }
}
