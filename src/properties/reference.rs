//! The slow twin: what a step means, spelt out on a tree.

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
        for row in rows(&rules, document.root(), &main.location).into_iter().skip(step.skip as usize) {
            if tables[0].len() < limit {
                add_row(&rules, row, &main, None, &mut tables);
            }
        }
    }
    tables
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
        for node in rows(rules, row, &child.location) {
            add_row(rules, node, child, Some(key), &mut out[first..]);
        }
        first += count(child);
    }
}

/// The outermost of the elements that a location leads to.
pub fn rows<'a>(rules: &NameRules, from: Node<'a, 'a>, location: &str) -> Vec<Node<'a, 'a>> {
    let all = follow(rules, from, &Location::parse(location).unwrap().hops);
    all.iter().copied().filter(|row| !row.ancestors().skip(1).any(|above| all.contains(&above))).collect()
}

fn cell(rules: &NameRules, row: Node, field: &Field) -> String {
    let json = |text: &Option<String>| {
        let mut json = String::new();
        text.iter().for_each(|text| print_json_string(text, &mut json));
        if json.is_empty() { "null".into() } else { json }
    };
    let values: Vec<String> = values(rules, row, &Position::parse(&field.position).unwrap()).iter().map(json).collect();
    match field.many {
        _ if values.is_empty() || values == ["null"] => "null".into(),
        Many::First => values[0].clone(),
        Many::Last => values[values.len() - 1].clone(),
        _ => format!("[{}]", values.join(",")),
    }
}

/// Each match's text, or `None` for `xsi:nil`.
fn values(rules: &NameRules, row: Node, position: &Position) -> Vec<Option<String>> {
    let start = match position.start {
        Start::Up(levels) => row.ancestors().nth(levels),
        Start::Document => Some(row.document().root()),
    };
    let text = |nodes: &mut dyn Iterator<Item = Node>| {
        nodes.filter(Node::is_text).filter_map(|it| it.text().map(String::from)).collect::<String>()
    };
    let mut found: Vec<(usize, Option<String>)> = Vec::new();
    for node in start.into_iter().flat_map(|start| follow(rules, start, &position.hops)) {
        let at = node.range().start;
        match &position.leaf {
            Leaf::Element => {
                found.push((at, node.attribute((XSI, "nil")).is_none().then(|| text(&mut node.descendants()))))
            }
            Leaf::OwnText => {
                found.extend(Some(text(&mut node.children())).filter(|own| !own.is_empty()).map(|own| (at, Some(own))))
            }
            Leaf::Name => found.extend(node.is_element().then(|| (at, Some(name(node).qualified.into())))),
            Leaf::LocalName => found.extend(node.is_element().then(|| (at, Some(name(node).local.into())))),
            Leaf::Attribute(test) => {
                for attribute in node.attributes() {
                    let qualified = &node.document().input_text()[attribute.range_qname()];
                    if rules.attribute(
                        test,
                        &Name { qualified, local: attribute.name(), uri: attribute.namespace().unwrap_or("") },
                    ) {
                        found.push((at, Some(attribute.value().into())));
                    }
                }
            }
        }
    }
    found.into_iter().map(|(_, text)| text).collect()
}

pub fn follow<'a>(rules: &NameRules, from: Node<'a, 'a>, hops: &[Hop]) -> Vec<Node<'a, 'a>> {
    let Some((hop, rest)) = hops.split_first() else { return vec![from] };
    let mut found = Vec::new();
    for parent in from.descendants().take(if hop.any_depth { usize::MAX } else { 1 }) {
        let mut nodes: Vec<Node> =
            parent.children().filter(|node| node.is_element() && rules.element(&hop.name, &name(*node))).collect();
        for predicate in &hop.predicates {
            match predicate {
                Predicate::Nth(n) => nodes = nodes.get(*n as usize - 1).copied().into_iter().collect(),
                Predicate::Last => nodes = nodes.pop().into_iter().collect(),
                Predicate::EqualsNumber(key, text) => nodes.retain(|&node| {
                    values(rules, node, key).iter().flatten().any(|value| number(value) == number(text))
                }),
                Predicate::Has(key) => nodes.retain(|&node| !values(rules, node, key).is_empty()),
                Predicate::Equals(key, text) => {
                    nodes.retain(|&node| values(rules, node, key).contains(&Some(text.clone())))
                }
            }
        }
        found.extend(nodes.into_iter().flat_map(|node| follow(rules, node, rest)));
    }
    found.sort();
    found
}

pub fn name<'a>(node: Node<'a, 'a>) -> Name<'a> {
    let tag = &node.document().input_text()[node.range().start + 1..];
    let qualified = tag.split([' ', '\n', '/', '>']).next().unwrap();
    Name { qualified, local: node.tag_name().name(), uri: node.tag_name().namespace().unwrap_or("") }
}
