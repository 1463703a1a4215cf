//! Any text as a position and as a location: what is accepted means what the reference says.

use roxmltree::{Document, Node};

use super::{
    Check,
    outcome::{WHOLE, read, simple_step},
    parts, reference,
};
use crate::{
    read::TableReader,
    rows::OnFault,
    step::Context,
    xpath::{Location, NameRules, Position},
};

pub const CHECK: Check = Check {
    name: "positions",
    run,
    samples: &[
        "r/x\na[@k='1' and b=\"2\"][1]/b/text()",
        "r, g, x\nE=a/2, A=k/1",
        "//x\n../*[name()='p:a'][last()]/@*",
        "/r/g[@k=2]/x[a]\n/r//*[local-name()='b']/name()",
        "r/*[2]/*\n.//a[b[.='2']]/local-name()",
        "//x[a/b > 1 or not(@k)] | r/g\nconcat(name(..), count(preceding::*) div 2, substring(., 2))",
        "r/*[last()]/@*\n//a[@k = current()/../@k]/following-sibling::node()[1]",
    ],
};

const DOCUMENT: &str = "<r xmlns:p='urn:p' k='0'><x k='1'><a k='1'>one<b>2</b></a><a k='2' p:k='3'><b>3</b><b/></a></x>\
    <g k='2'><p:a k='4'>4</p:a><x><a><a><b>2</b></a></a>5</x><x k='1'><x/></x><b>6</b></g><x/><a>7</a></r>";

fn run(input: &[u8]) {
    let Some([location, position]) = parts(input) else { return };
    let rows = Location::parse(location);
    let field = Position::parse(position);
    if let Ok(rows) = &rows {
        assert_eq!(Location::parse(&rows.to_string()).as_ref(), Ok(rows));
    }
    if let Ok(field) = &field {
        assert_eq!(Position::parse(&field.to_string()).as_ref(), Ok(field));
    }
    // Any other text must be refused, or give the same rows however the input is cut.
    let step = simple_step(location, &[position]);
    if TableReader::new(&step, &Context::default(), &[]).is_ok() {
        assert_eq!(read(&step, &[DOCUMENT], OnFault::Stop, 1, WHOLE), read(&step, &[DOCUMENT], OnFault::Stop, 2, 16));
    }
    let location = if rows.is_ok() && !location.contains("${") { location } else { "//x" };
    let step = simple_step(location, &[if field.is_ok() && !position.contains("${") { position } else { "." }]);
    let expected = reference::read(&step, &[DOCUMENT.into()]).swap_remove(0);
    match read(&step, &[DOCUMENT], OnFault::Stop, 1, WHOLE) {
        Ok(outcome) => assert_eq!(outcome.tables[0], expected),
        Err(error) => {
            // A location that finds no row may be refused for its root or for its letter case.
            assert!(expected.is_empty() && has_wrong_name(location), "{error}");
        }
    }
}

/// Whether the root is not the location's first name, or some name is in the document but for its letter case.
fn has_wrong_name(location: &str) -> bool {
    let document = Document::parse(DOCUMENT).unwrap();
    let hops = Location::parse(location).unwrap().hops;
    let rules = NameRules::default();
    let is_wrong_root = !hops[0].any_depth && !rules.element(&hops[0].name, &reference::name(document.root_element()));
    let mut names = document.descendants().filter(Node::is_element).map(reference::name);
    is_wrong_root || names.any(|name| hops.iter().any(|hop| rules.differs_only_in_case(&hop.name, &name)))
}
