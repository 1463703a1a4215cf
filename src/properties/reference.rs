//! The reference: what a step means, worked out slowly on a tree.

use roxmltree::{Document, Node};

use crate::{
    step::{Field, Many, Step, Table},
    value::print_json_string,
    xml::XSI,
    xpath::{Hop, Leaf, Location, Name, NameRules, Position, Predicate, Start, number},
};

/// A row with each cell as JSON.
pub type JsonRow = Vec<String>;
/// The rows of each table.
pub type JsonTables = Vec<Vec<JsonRow>>;

pub fn read(step: &Step, documents: &[String]) -> JsonTables {
    let xml = step.content.as_xml().unwrap();
    let rules = xml.name_rules();
    let limit = if step.limit == 0 { usize::MAX } else { step.limit as usize };
    let main = Table {
        location: xml.location.clone(),
        fields: step.fields.clone(),
        tables: step.tables.clone(),
        ..Table::default()
    };
    let mut tables = vec![Vec::new(); count(&main)];
    for text in documents {
        let document = Document::parse(text).unwrap();
        for row in rows(&rules, document.root(), &xml.location, xml.outermost).into_iter().skip(step.skip as usize) {
            if tables[0].len() < limit {
                add_row(&rules, row, &main, None, &mut tables);
            }
        }
    }
    tables
}

/// What a path matches from the document, under the default rules for names. A null is `None`.
pub fn matches(document: &str, path: &str) -> Vec<Option<String>> {
    values(&NameRules::default(), Document::parse(document).unwrap().root(), &Position::parse(path).unwrap())
}

/// How many tables this is, with its descendants.
fn count(table: &Table) -> usize {
    1 + table.tables.iter().map(count).sum::<usize>()
}

fn add_row(rules: &NameRules, row: Node, table: &Table, parent: Option<usize>, out: &mut [Vec<JsonRow>]) {
    let key = out[0].len() + 1;
    let mut cells = Vec::new();
    if !table.tables.is_empty() {
        cells.push(key.to_string());
    }
    if let Some(parent) = parent {
        cells.push(parent.to_string());
    }
    cells.extend(table.fields.iter().map(|field| cell(rules, row, field)));
    out[0].push(cells);
    let mut first = 1;
    for child in &table.tables {
        for node in rows(rules, row, &child.location, child.outermost) {
            add_row(rules, node, child, Some(key), &mut out[first..]);
        }
        first += count(child);
    }
}

/// The elements that a location leads to.
pub fn rows<'a>(rules: &NameRules, from: Node<'a, 'a>, location: &str, outermost: bool) -> Vec<Node<'a, 'a>> {
    let all = follow(rules, from, &Location::parse(location).unwrap().hops);
    let is_inner = |row: &Node| row.ancestors().skip(1).any(|above| all.contains(&above));
    all.iter().copied().filter(|row| !(outermost && is_inner(row))).collect()
}

/// The value of a field in a row, as JSON.
fn cell(rules: &NameRules, row: Node, field: &Field) -> String {
    let position = Position::parse(&field.position).unwrap();
    let values: Vec<String> = values(rules, row, &position).into_iter().map(json).collect();
    match field.many {
        _ if values.is_empty() || values == ["null"] => "null".into(),
        Many::First => values[0].clone(),
        Many::Last => values[values.len() - 1].clone(),
        _ => format!("[{}]", values.join(",")),
    }
}

fn json(text: Option<String>) -> String {
    let Some(text) = text else { return "null".into() };
    let mut json = String::new();
    print_json_string(&text, &mut json);
    json
}

/// Each match's text, or `None` for `xsi:nil`.
fn values(rules: &NameRules, row: Node, position: &Position) -> Vec<Option<String>> {
    let start = match position.start {
        Start::Up(levels) => row.ancestors().nth(levels),
        Start::Document => Some(row.document().root()),
    };
    let Some(start) = start else { return Vec::new() };
    let nodes = follow(rules, start, &position.hops);
    nodes.into_iter().flat_map(|node| leaf_values(rules, node, &position.leaf)).collect()
}

fn leaf_values(rules: &NameRules, node: Node, leaf: &Leaf) -> Vec<Option<String>> {
    match leaf {
        Leaf::Element if node.has_attribute((XSI, "nil")) => vec![None],
        Leaf::Element => vec![Some(text_of(node.descendants()))],
        Leaf::OwnText => {
            let text = text_of(node.children());
            if text.is_empty() { Vec::new() } else { vec![Some(text)] }
        }
        Leaf::Name | Leaf::LocalName if !node.is_element() => Vec::new(),
        Leaf::Name => vec![Some(name(node).qualified.into())],
        Leaf::LocalName => vec![Some(name(node).local.into())],
        Leaf::Attribute(test) => {
            let matching = node.attributes().filter(|attribute| {
                let qualified = &node.document().input_text()[attribute.range_qname()];
                let uri = attribute.namespace().unwrap_or("");
                rules.attribute(test, &Name { qualified, local: attribute.name(), uri })
            });
            matching.map(|attribute| Some(attribute.value().into())).collect()
        }
    }
}

fn text_of<'a>(nodes: impl Iterator<Item = Node<'a, 'a>>) -> String {
    nodes.filter(Node::is_text).filter_map(|node| node.text()).collect()
}

/// The elements that some hops lead to, in the order of the document.
pub fn follow<'a>(rules: &NameRules, from: Node<'a, 'a>, hops: &[Hop]) -> Vec<Node<'a, 'a>> {
    let Some((hop, rest)) = hops.split_first() else { return vec![from] };
    let parents: Vec<Node> = if hop.any_depth { from.descendants().collect() } else { vec![from] };
    let mut found = Vec::new();
    for parent in parents {
        let elements = parent.children().filter(Node::is_element);
        let mut nodes: Vec<Node> = elements.filter(|&node| rules.element(&hop.name, &name(node))).collect();
        for predicate in &hop.predicates {
            keep_passing(rules, predicate, &mut nodes);
        }
        found.extend(nodes.into_iter().flat_map(|node| follow(rules, node, rest)));
    }
    found.sort();
    found.dedup();
    found
}

fn keep_passing(rules: &NameRules, predicate: &Predicate, nodes: &mut Vec<Node>) {
    match predicate {
        Predicate::Nth(n) => *nodes = Vec::from_iter(nodes.get(*n as usize - 1).copied()),
        Predicate::Count(comparison, n) => {
            let mut positions = 1..;
            nodes.retain(|_| comparison.holds(f64::from(positions.next().unwrap()), f64::from(*n)));
        }
        Predicate::Column(n) => nodes.retain(|&node| column(node) == *n),
        Predicate::Last => *nodes = Vec::from_iter(nodes.pop()),
        Predicate::Has(key) => nodes.retain(|&node| !values(rules, node, key).is_empty()),
        Predicate::Equals(key, text) => nodes.retain(|&node| values(rules, node, key).contains(&Some(text.clone()))),
        Predicate::EqualsNumber(key, text) => {
            nodes.retain(|&node| values(rules, node, key).iter().flatten().any(|value| number(value) == number(text)))
        }
    }
}

fn column(cell: Node) -> u32 {
    let number = |node: Node, name| {
        let attribute = node.attributes().find(|attribute| attribute.name() == name)?;
        Some(attribute.value().parse::<u32>().unwrap())
    };
    let is_namesake = |node: &Node| node.is_element() && node.tag_name().name() == cell.tag_name().name();
    let width = |node| number(node, "MergeAcross").map(|merged| merged + 1).or(number(node, "colspan")).unwrap_or(1);
    let previous = cell.prev_siblings().skip(1).find(is_namesake);
    number(cell, "Index").unwrap_or_else(|| previous.map_or(1, |previous| column(previous) + width(previous)))
}

pub fn name<'a>(node: Node<'a, 'a>) -> Name<'a> {
    let tag = &node.document().input_text()[node.range().start + 1..];
    let qualified = tag.split([' ', '\n', '/', '>']).next().unwrap();
    Name { qualified, local: node.tag_name().name(), uri: node.tag_name().namespace().unwrap_or("") }
}
