//! Any text as a position and as a location: what is accepted means what the reference says.

use super::{
    Check,
    outcome::{WHOLE, read, simple_step},
    parts, reference,
};
use crate::{
    table::Faults,
    xpath::{Location, Position},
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
    ],
};

const DOCUMENT: &str = "<r xmlns:p='urn:p' k='0'><x k='1'><a k='1'>one<b>2</b></a><a k='2' p:k='3'><b>3</b><b/></a></x>\
    <g k='2'><p:a k='4'>4</p:a><x><a><a><b>2</b></a></a>5</x><x k='1'><x/></x><b>6</b></g><x/><a>7</a></r>";

fn run(input: &[u8]) {
    let Some([location, position]) = parts(input) else { return };
    let (rows, field) = (Location::parse(location), Position::parse(position));
    if let Ok(rows) = &rows {
        assert_eq!(Location::parse(&rows.to_string()).as_ref(), Ok(rows));
    }
    if let Ok(field) = &field {
        assert_eq!(Position::parse(&field.to_string()).as_ref(), Ok(field));
    }
    let location = if rows.is_ok() && !location.contains("${") { location } else { "//x" };
    let step = simple_step(location, &[if field.is_ok() { position } else { "." }]);
    match read(&step, &[DOCUMENT], Faults::Stop, 1, WHOLE) {
        Ok(outcome) => assert_eq!(outcome.tables[0], reference::read(&step, &[DOCUMENT.into()])[0]),
        Err(error) => assert!(error.problem.contains("the location") || error.problem.contains("nest"), "{error}"),
    }
}
