//! Rows as XML elements, always well-formed, and such that reading them gives the same values.

use arrow_array::{Array, ArrayRef, cast::AsArray};
use arrow_schema::{DataType, Field, FieldRef};
use foldhash::HashMap;

use crate::{
    Error, Result,
    error::quote,
    step::{
        Type,
        position::{Hop, Leaf, NameTest, Position, Start, Test, is_local_name},
    },
    value::{Printer, position_of, type_of},
};

const NIL: &str = r#" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:nil="true""#;

/// Fails unless `name` can name an element. A name is never rewritten.
pub fn check_name(name: &str) -> Result<()> {
    if is_local_name(name) {
        return Ok(());
    }
    Err(Error::new(format!("{} cannot be the name of an XML element", quote(name)))
        .remedy("Use letters, digits, `_`, `-` and `.`, and start with a letter or `_`."))
}

/// Appends an element's text or an attribute's value. It fails for a character that XML cannot hold.
pub fn escape(text: &str, in_attribute: bool, out: &mut String) -> Result<()> {
    // 0xEF starts U+FFFE and U+FFFF. A loop without an early exit runs in vectors.
    let suspect =
        |byte: u8| (byte < b' ') | (byte == b'<') | (byte == b'>') | (byte == b'&') | (byte == b'"') | (byte == 0xEF);
    let mut done = 0;
    if text.bytes().fold(false, |any, byte| any | suspect(byte)) {
        for (at, _) in text.bytes().enumerate().filter(|&(_, byte)| suspect(byte)) {
            // A reader would turn a bare carriage return, and white space in an attribute, into something else.
            let reference = match text[at..].chars().next().unwrap_or_default() {
                '<' => "&lt;",
                '>' => "&gt;",
                '&' => "&amp;",
                '\r' => "&#13;",
                '"' if in_attribute => "&quot;",
                '\n' if in_attribute => "&#10;",
                '\t' if in_attribute => "&#9;",
                '\n' | '\t' | ' '..='\u{FFFD}' => continue,
                forbidden => {
                    let problem =
                        format!("XML cannot hold the character U+{:04X} in {}", forbidden as u32, quote(text));
                    return Err(Error::new(problem).remedy("Remove it from the data, or write another format."));
                }
            };
            out.push_str(&text[done..at]);
            out.push_str(reference);
            done = at + 1;
        }
    }
    out.push_str(&text[done..]);
    Ok(())
}

/// Where in an element each column of a row goes.
#[derive(Clone, Debug)]
pub struct Layout {
    columns: Vec<FieldRef>,
    /// The first is the row's element.
    nodes: Vec<Node>,
    /// For each column that is a nested table, the layout of its rows.
    nested: Vec<Option<Layout>>,
}

#[derive(Clone, Debug, Default)]
struct Node {
    name: String,
    attributes: Vec<(String, usize)>,
    text: Option<usize>,
    /// Whether the column in `text` is XML that was read from here, and so is the element itself.
    whole: bool,
    /// A list that is all there is to this element, which repeats for each item.
    list: Option<usize>,
    /// Whether the element may have no children, as they would change what a column reads.
    closed: bool,
    children: Vec<usize>,
}

/// A place below the row.
#[derive(Clone)]
struct Spot {
    path: Vec<String>,
    leaf: Leaf,
    /// Whether this is the column's own position.
    own: bool,
}

impl Layout {
    /// Each column is a child element of its name.
    pub fn by_name(columns: &[FieldRef]) -> Result<Layout> {
        Layout::new(columns, vec![None; columns.len()], Layout::by_name)
    }

    /// A column with a plain downward position is there, and any other is under its name.
    pub fn by_position(columns: &[FieldRef]) -> Result<Layout> {
        let mut spots: Vec<_> = columns.iter().map(|column| Spot::own(column)).collect();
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
        while let Some(index) = named.pop() {
            spots[index] = None;
            named.extend(users.remove(columns[index].name()).unwrap_or_default());
        }
        Layout::new(columns, spots, Layout::by_position)
    }

    fn new(columns: &[FieldRef], spots: Vec<Option<Spot>>, inner: fn(&[FieldRef]) -> Result<Layout>) -> Result<Layout> {
        let (mut tree, mut nested) = (Tree::default(), Vec::new());
        for (index, (column, spot)) in columns.iter().zip(spots).enumerate() {
            let name = column.name();
            let spot = match spot {
                Some(spot) => spot,
                None => {
                    check_name(name).map(|()| Spot { path: vec![name.clone()], leaf: Leaf::Element, own: false })?
                }
            };
            if !tree.add(index, column, &spot) {
                return Err(Error::new(format!("two columns are named {}", quote(name))).remedy("Rename one."));
            }
            nested.push(match item_of(column).data_type() {
                DataType::Struct(members) => Some(inner(members)?),
                _ => None,
            });
        }
        Ok(Layout { columns: columns.to_vec(), nodes: tree.nodes, nested })
    }

    /// What writes the rows of `arrays`, which has one array for each column.
    pub fn writer<'a>(&'a self, arrays: &'a [ArrayRef]) -> ElementWriter<'a> {
        let cells = self.columns.iter().zip(arrays).zip(&self.nested).map(|((column, array), nested)| {
            let (lists, item) = (array.as_list_opt::<i32>(), item_of(column));
            let values = lists.map_or(array, |lists| lists.values());
            Cells {
                offsets: lists.map_or(&[][..], |lists| lists.value_offsets()),
                values,
                printer: Printer::new(item, values),
                is_xml: values.data_type() == &DataType::Utf8 && type_of(column) == Type::Xml,
                nested: nested.as_ref().map(|layout| layout.writer(values.as_struct().columns())),
            }
        });
        ElementWriter { layout: self, cells: cells.collect() }
    }
}

/// What a list's items are, or else the column itself.
fn item_of(column: &Field) -> &Field {
    if let DataType::List(item) = column.data_type() { item } else { column }
}

impl Spot {
    fn own(column: &Field) -> Option<Spot> {
        let Position { start: Start::Up(0), hops, leaf } = Position::parse(position_of(column)?).ok()? else {
            return None;
        };
        let name = |hop: Hop| match hop {
            Hop { deep: false, name: NameTest::Named(name), tests } if matches!(tests[..], [] | [Test::Nth(1)]) => {
                Some(name).filter(|name| is_local_name(name))
            }
            _ => None,
        };
        let path: Vec<String> = hops.into_iter().map(name).collect::<Option<_>>()?;
        let plain = match &leaf {
            Leaf::Element => !path.is_empty() || type_of(column) != Type::Xml,
            Leaf::OwnText => true,
            Leaf::Attribute(NameTest::Named(name)) => {
                name != "xmlns" && is_local_name(name.strip_prefix("xml:").unwrap_or(name))
            }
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

/// Writes the rows of one batch.
pub struct ElementWriter<'a> {
    layout: &'a Layout,
    cells: Vec<Cells<'a>>,
}

/// One column's values. For a list they are its items, and `offsets` says which are whose.
struct Cells<'a> {
    offsets: &'a [i32],
    values: &'a ArrayRef,
    printer: Printer<'a>,
    is_xml: bool,
    nested: Option<ElementWriter<'a>>,
}

impl ElementWriter<'_> {
    /// Appends a row as an element, whose `name` has passed [`check_name`]. Nulls are left out.
    pub fn write(&self, name: &str, row: usize, out: &mut String) -> Result<()> {
        self.element(name, &self.layout.nodes[0], row, true, out)
    }

    /// An element with nothing in it is left out, unless it is `needed`.
    fn element(&self, name: &str, node: &Node, row: usize, needed: bool, out: &mut String) -> Result<()> {
        let has = |column: &usize| !self.cells[*column].printer.is_null(row);
        let text = node.text.filter(has);
        if let Some(cells) = text.map(|column| &self.cells[column]) {
            if let Some(nested) = &cells.nested {
                return nested.write(name, row, out);
            }
            if let Some(markup) = node.whole.then(|| cells.markup(row)).flatten() {
                out.push_str(markup);
                return Ok(());
            }
        }
        let start = out.len();
        out.push('<');
        out.push_str(name);
        let bare = out.len();
        for (attribute, column) in node.attributes.iter().filter(|(_, column)| has(column)) {
            out.extend([" ", attribute, "=\""]);
            self.value(*column, row, true, out)?;
            out.push('"');
        }
        let tag = out.len();
        out.push('>');
        match text.map(|column| (column, self.cells[column].markup(row))) {
            Some((_, Some(markup))) => out.push_str(markup),
            Some((column, None)) => self.value(column, row, false, out)?,
            None => {}
        }
        for child in node.children.iter().map(|&child| &self.layout.nodes[child]) {
            match child.list.map(|column| self.cells[column].offsets) {
                Some(offsets) => (offsets[row]..offsets[row + 1])
                    .try_for_each(|item| self.element(&child.name, child, item as usize, true, out))?,
                None => self.element(&child.name, child, row, false, out)?,
            }
        }
        if out.len() > tag + 1 {
            out.extend(["</", name, ">"]);
        } else if needed || text.is_some() || tag > bare {
            // An empty element would read as an empty text, so a null says that it is one.
            out.truncate(tag);
            out.extend([if node.text.is_some() && text.is_none() { NIL } else { "" }, "/>"]);
        } else {
            out.truncate(start);
        }
        Ok(())
    }

    fn value(&self, column: usize, row: usize, in_attribute: bool, out: &mut String) -> Result<()> {
        let cells = &self.cells[column];
        match cells.values.as_string_opt::<i32>() {
            Some(texts) => escape(texts.value(row), in_attribute, out)
                .map_err(|error| error.in_field(self.layout.columns[column].name())),
            None => {
                cells.printer.print(row, out);
                Ok(())
            }
        }
    }
}

impl Cells<'_> {
    /// The cell, if it is of type Xml and can stand inside another element. Otherwise it is only text.
    fn markup(&self, row: usize) -> Option<&str> {
        let text = self.is_xml.then(|| self.values.as_string::<i32>().value(row))?;
        (text.starts_with('<') && !text.starts_with("<?") && roxmltree::Document::parse(text).is_ok()).then_some(text)
    }
}
