//! A step is discovered on one document and run on a changed one. No value may be lost or altered without an error.

use super::{
    Check,
    outcome::{WHOLE, read},
    tape::Tape,
};
use crate::{DiscoveryOptions, Progress, Step, discover::survey, files::Source, rows::OnFault, step::Table};

pub const CHECK: Check = Check { name: "drift", run, samples: &[] };

const NAMES: [&str; 8] = ["amount", "city", "day", "note", "part", "size", "tax", "who"];
const KEYS: [&str; 4] = ["colour", "finish", "origin", "weight"];

/// An element or, if its name starts with `@`, an attribute.
#[derive(Clone, Debug, Default)]
struct Node {
    name: String,
    text: String,
    children: Vec<Node>,
}

#[derive(Clone, Copy)]
enum ValueKind {
    Text,
    Integer,
    Money,
    Float,
    Date,
    /// These only look like numbers, or have more digits than a float holds.
    LeadingZero,
    Phone,
    Exponent,
    Long,
}

const USUAL_KINDS: [ValueKind; 5] =
    [ValueKind::Text, ValueKind::Integer, ValueKind::Money, ValueKind::Float, ValueKind::Date];
const ODD_KINDS: [ValueKind; 4] = [ValueKind::LeadingZero, ValueKind::Phone, ValueKind::Exponent, ValueKind::Long];

/// What all the nodes of one name in one kind of record look like.
enum Shape {
    Value {
        name: String,
        kind: ValueKind,
    },
    List {
        name: String,
        kind: ValueKind,
    },
    Record {
        name: String,
        parts: Vec<Shape>,
        repeats: bool,
    },
    /// `<p name="colour">red</p>`
    Pairs,
    /// `<about>one <b>two</b> three</about>`
    Prose,
}

/// Draws documents in which no value is a part of another, so that each can be looked for in the output.
struct Author<'a> {
    tape: Tape<'a>,
    values_made: usize,
}

fn run(choices: &[u8]) {
    let mut author = Author { tape: Tape(choices.iter()), values_made: 0 };
    let (threads, block_size) = author.tape.cut();
    let header = author.parts(0);
    let group = author.parts(0);
    let row = author.parts(2);
    let has_groups = author.tape.below(2) == 1;
    let location = author.tape.pick(&[if has_groups { "r/g/x" } else { "r/x" }, "", "//x"]);

    let mut root = author.record("r", &header);
    for _ in 0..2 + author.tape.below(2) {
        let rows: Vec<Node> = (0..1 + author.tape.below(3)).map(|_| author.record("x", &row)).collect();
        if has_groups {
            root.children.push(author.record("g", &group));
            root.children.last_mut().unwrap().children.extend(rows);
        } else {
            root.children.extend(rows);
        }
    }
    let first_day = [root.markup()];
    let step = discover(&first_day[0], location);
    let context = format!("{}\n{first_day:#?}", step.to_ron());
    let tables = read(&step, &first_day, OnFault::Stop, 1, WHOLE).expect(&context).tables;
    assert_eq!(tables[tables.len() - 2], Vec::<Vec<String>>::new(), "the same data has unread values: {context}");

    for _ in 0..1 + author.tape.below(3) {
        author.change(&mut root);
    }
    let tonight = [root.markup()];
    let context = format!("{context}\n{tonight:#?}");
    let outcome = read(&step, &tonight, OnFault::Stop, 1, WHOLE).ok();
    assert_eq!(read(&step, &tonight, OnFault::Stop, threads, block_size).ok(), outcome, "{context}");
    let Some(outcome) = outcome else { return };
    let cells: Vec<String> = outcome.tables.concat().concat();
    // A file without any row is no loss if it is only a quiet day, and that is judged by other tests.
    if !outcome.tables[0].is_empty() {
        assert_is_kept(&root, "", &step, &cells.join("\n"), &context);
    }
}

fn discover(document: &str, location: &str) -> Step {
    let sources = [Source::from_bytes("0.xml", document.as_bytes())];
    let options = DiscoveryOptions { location: location.into(), ..DiscoveryOptions::default() };
    let outline = survey(&sources, &options, &Progress::default(), |_| {}).unwrap();
    let mut step = Step::default();
    outline.propose(location).unwrap().apply(&mut step);
    step
}

fn assert_is_kept(node: &Node, parent_path: &str, step: &Step, output: &str, context: &str) {
    let path = format!("{parent_path}/{}", node.name);
    let is_left_out = step.left_out.iter().any(|left_out| is_match(left_out, &path[1..]));
    let main = Table { fields: step.fields.clone(), tables: step.tables.clone(), ..Table::default() };
    let is_kept = output.contains(&node.text) || is_left_out || names_a_column(&main, &node.text);
    assert!(is_kept, "{path} has lost {}: {context}\n{output}", node.text);
    for child in &node.children {
        assert_is_kept(child, &path, step, output, context);
    }
}

fn is_match(pattern: &str, path: &str) -> bool {
    if let Some(element) = pattern.strip_suffix("/**") {
        let start: Vec<&str> = path.split('/').take(element.split('/').count()).collect();
        return is_match(element, &start.join("/"));
    }
    let same_length = pattern.split('/').count() == path.split('/').count();
    same_length && pattern.split('/').zip(path.split('/')).all(|(wanted, name)| wanted == name || wanted == "*")
}

/// The key of a name/value child stands in no cell, but in its field's position.
fn names_a_column(table: &Table, key: &str) -> bool {
    let quoted = format!("'{key}'");
    table.fields.iter().any(|field| field.position.contains(&quoted))
        || table.tables.iter().any(|child| names_a_column(child, key))
}

impl Author<'_> {
    /// The parts of a kind of record, which may hold further records so many levels down.
    fn parts(&mut self, levels: usize) -> Vec<Shape> {
        let first_name = self.tape.below(NAMES.len());
        let mut parts = Vec::new();
        for index in 0..1 + self.tape.below(4) {
            let name = NAMES[(first_name + index) % NAMES.len()].to_owned();
            let kind = self.tape.pick(&USUAL_KINDS);
            parts.push(match self.tape.below(8) {
                0 | 1 => Shape::Value { name: format!("@{name}"), kind },
                2 => Shape::List { name, kind },
                3 if index == 0 => Shape::Pairs,
                3 if index == 1 => Shape::Prose,
                4 | 5 if levels > 0 => {
                    Shape::Record { name, parts: self.parts(levels - 1), repeats: self.tape.below(2) == 1 }
                }
                _ => Shape::Value { name, kind },
            });
        }
        parts
    }

    fn record(&mut self, name: &str, parts: &[Shape]) -> Node {
        let mut children = Vec::new();
        for part in parts {
            match part {
                Shape::Value { name, kind } => children.push(self.leaf(name, *kind)),
                Shape::List { name, kind } => {
                    children.extend((0..self.tape.below(3)).map(|_| self.leaf(name, *kind)));
                }
                Shape::Record { name, parts, repeats } => {
                    let count = if *repeats { self.tape.below(3) } else { 1 };
                    children.extend((0..count).map(|_| self.record(name, parts)));
                }
                Shape::Pairs => children.extend(KEYS[..2 + self.tape.below(2)].iter().map(|key| self.pair(key))),
                Shape::Prose => {
                    let inner = self.leaf("b", ValueKind::Text);
                    children.push(Node { children: vec![inner], ..self.leaf("about", ValueKind::Text) });
                }
            }
        }
        Node { name: name.into(), text: String::new(), children }
    }

    fn pair(&mut self, key: &str) -> Node {
        let key = Node { name: "@name".into(), text: key.into(), children: Vec::new() };
        Node { children: vec![key], ..self.leaf("p", ValueKind::Text) }
    }

    fn leaf(&mut self, name: &str, kind: ValueKind) -> Node {
        Node { name: name.into(), text: self.value(kind), children: Vec::new() }
    }

    fn value(&mut self, kind: ValueKind) -> String {
        self.values_made += 1;
        let number = 1000 + self.values_made;
        match kind {
            ValueKind::Text => format!("text {number};"),
            ValueKind::Integer => format!("7{number}7"),
            ValueKind::Money => format!("8{number}.25"),
            ValueKind::Float => format!("9{number}.{}", self.tape.pick(&["5", "0625"])),
            ValueKind::Date => format!("{}-03-14", 1000 + number),
            ValueKind::LeadingZero => format!("0{number}"),
            ValueKind::Phone => format!("+49{number}"),
            ValueKind::Exponent => format!("{number}E3"),
            ValueKind::Long => format!("1234567890123{number}.89"),
        }
    }

    /// Changes one element below the root, or one of its children.
    fn change(&mut self, root: &mut Node) {
        let element = self.pick_element(root);
        let kind = self.tape.pick(&USUAL_KINDS);
        let new_name = self.tape.pick(&["fresh", "x", "p", "day", "g"]);
        let child = self.tape.below(element.children.len().max(1));
        match self.tape.below(10) {
            0 => element.children.push(self.leaf(new_name, kind)),
            1 => element.children.push(self.leaf(&format!("@{new_name}"), kind)),
            2 => element.children.push(self.pair(KEYS[3])),
            3 => element.text = self.value(kind),
            _ if element.children.is_empty() => element.text = self.any_value(),
            4 => {
                let mark = if element.children[child].is_attribute() { "@" } else { "" };
                element.children[child].name = format!("{mark}{new_name}");
            }
            5 => {
                let moved = element.children.remove(child);
                self.pick_element(root).children.push(moved);
            }
            6 => {
                let inner = element.children.remove(child);
                element
                    .children
                    .insert(child, Node { name: new_name.into(), text: String::new(), children: vec![inner] });
            }
            7 => element.children.retain(|child| child.name != "x"),
            _ => element.children[child].text = self.any_value(),
        }
    }

    fn any_value(&mut self) -> String {
        let kind = self.tape.pick(&[&USUAL_KINDS[..], &ODD_KINDS].concat());
        self.value(kind)
    }

    fn pick_element<'n>(&mut self, from: &'n mut Node) -> &'n mut Node {
        let elements = from.children.iter().filter(|child| !child.is_attribute()).count();
        if elements == 0 || self.tape.below(4) == 0 {
            return from;
        }
        let index = self.tape.below(elements);
        self.pick_element(from.children.iter_mut().filter(|child| !child.is_attribute()).nth(index).unwrap())
    }
}

impl Node {
    fn is_attribute(&self) -> bool {
        self.name.starts_with('@')
    }

    fn markup(&mut self) -> String {
        // A change may have given an element one attribute twice.
        let mut names = std::collections::HashSet::new();
        self.children.retain(|child| !child.is_attribute() || names.insert(child.name.clone()));
        let mut attributes = String::new();
        let mut content = self.text.clone();
        for child in &mut self.children {
            match child.name.strip_prefix('@') {
                Some(name) => attributes += &format!(" {name}='{}'", child.text),
                None => content += &child.markup(),
            }
        }
        format!("<{0}{attributes}>{content}</{0}>", self.name)
    }
}
