//! Random steps on random documents, at any block size and on any number of threads.

use super::{
    Check,
    outcome::{WHOLE, read},
    reference,
    tape::Tape,
};
use crate::{
    Step,
    rows::OnFault,
    step::{Many, Table, Type, Unread},
};

/// The rows equal those of the reference.
pub const VALUES: Check = Check { name: "rows", run: values, samples: &[] };

/// Faults, rejects, unread values and places are the same however the input is cut.
pub const FAULTS: Check = Check { name: "faults", run: faults, samples: &[] };

/// Root tables that are read in one pass have the rows that each has when it is read alone.
pub const ROOTS: Check = Check { name: "roots", run: roots, samples: &[] };

/// A table whose rows hold those of others gives the same when its fields are logged, however the input is cut.
pub const ENCLOSING: Check = Check { name: "enclosing", run: enclosing, samples: &[] };

/// `expect` refuses just the files in which its path matches another text, however the input is cut.
pub const EXPECTED: Check = Check { name: "expected", run: expected, samples: &[] };

fn values(choices: &[u8]) {
    let mut tape = Tape(choices.iter());
    let cut = tape.cut();
    let step = tape.step();
    let documents = [tape.document(), tape.document()];
    let mut expected = reference::read(&step, &documents);
    expected.push(Vec::new());
    for (threads, block_size) in [(1, WHOLE), cut] {
        let found = read(&step, &documents, OnFault::Stop, threads, block_size).unwrap().tables;
        assert_eq!(found, expected, "{}\n{documents:#?}", step.to_ron());
    }
}

fn faults(choices: &[u8]) {
    let mut tape = Tape(choices.iter());
    let cut = tape.cut();
    let mut step = tape.step();
    step.unread = tape.pick(&[Unread::Ignore, Unread::Keep]);
    let documents = invite_faults(&mut tape, &mut step);
    assert_same_when_cut(&step, &documents, cut);
}

/// Changes some fields so that they may fail, and gives documents of which one may be damaged.
fn invite_faults(tape: &mut Tape, step: &mut Step) -> [Vec<u8>; 3] {
    for field in step.fields.iter_mut().chain(step.tables.iter_mut().flat_map(|table| &mut table.fields)) {
        match tape.below(10) {
            0 => field.kind = Type::Integer,
            1 => field.many = Many::Error,
            2 => field.kind = Type::Xml,
            3 => field.repeat = true,
            _ => {}
        }
        field.required = tape.below(6) == 1;
    }
    let mut documents = [tape.document(), tape.document(), tape.document()].map(String::into_bytes);
    if tape.below(2) == 1 {
        let at = tape.below(256) * documents[1].len() / 256;
        documents[1][at] = b"<&\"\xFF\x01>"[tape.below(6)];
    }
    documents
}

fn assert_same_when_cut(step: &Step, documents: &[Vec<u8>; 3], (threads, block_size): (usize, usize)) {
    for on_fault in [OnFault::Stop, OnFault::Reject] {
        assert_eq!(
            read(step, documents, on_fault, 1, WHOLE),
            read(step, documents, on_fault, threads, block_size),
            "{}\n{:#?}",
            step.to_ron(),
            documents.each_ref().map(|bytes| String::from_utf8_lossy(bytes))
        );
    }
}

fn roots(choices: &[u8]) {
    let mut tape = Tape(choices.iter());
    let cut = tape.cut();
    let main = tape.step();
    let mut other = Step { skip: 0, limit: 0, ..tape.step() };
    // The namespaces are those of all tables, and each table needs a name of its own.
    other.content.as_xml_mut().unwrap().namespaces = main.content.as_xml().unwrap().namespaces.clone();
    let documents = [tape.document(), tape.document()];

    let mut expected = reference::read(&main, &documents);
    expected.extend(reference::read(&other, &documents));
    expected.push(Vec::new());
    let xml = other.content.as_xml().unwrap();
    let location = if xml.location.starts_with('/') { xml.location.clone() } else { format!("/{}", xml.location) };
    let table =
        Table { location, outermost: xml.outermost, fields: other.fields, tables: other.tables, ..Table::default() };
    let mut both = main;
    both.tables.push(renamed(table));
    for (threads, block_size) in [(1, WHOLE), cut] {
        let found = read(&both, &documents, OnFault::Stop, threads, block_size).unwrap().tables;
        assert_eq!(found, expected, "{}\n{documents:#?}", both.to_ron());
    }
}

fn enclosing(choices: &[u8]) {
    let mut tape = Tape(choices.iter());
    let cut = tape.cut();
    let mut step = Step { tables: Vec::new(), ..tape.step() };
    step.unread = tape.pick(&[Unread::Ignore, Unread::Keep]);
    step.content.as_xml_mut().unwrap().location = tape.pick(&["r/*/x", "r/g/x", "r/x", "r/*/*/*", "//a"]).into();
    for (name, locations) in
        [("head", ["/r", "/r", "/*"]), ("group", ["/r/*", "/r/g", "/r/x"]), ("list", ["/r/*/a"; 3])]
    {
        let mut fields = tape.fields();
        // Most random fields hold state, and the file would then not be cut.
        fields.truncate(1 + tape.below(3));
        step.tables.push(Table {
            name: name.into(),
            location: tape.pick(&locations).into(),
            fields,
            ..Table::default()
        });
    }
    step.fields.truncate(1 + tape.below(3));
    let documents = invite_faults(&mut tape, &mut step);
    assert_same_when_cut(&step, &documents, cut);

    // A table with a predicate is not logged.
    let mut gathered = step.clone();
    for table in &mut gathered.tables {
        table.location += "[name()]";
    }
    let tables = |step: &Step| {
        let outcome = read(step, &documents, OnFault::Reject, 1, WHOLE);
        outcome.map(|outcome| outcome.tables[..=step.tables.len()].to_vec())
    };
    assert_eq!(tables(&step), tables(&gathered), "{}\n{documents:?}", step.to_ron());
}

fn expected(choices: &[u8]) {
    let mut tape = Tape(choices.iter());
    let cut = tape.cut();
    let mut step = Step { limit: 0, ..tape.step() };
    let predicates = ["", "", "[1]", "[2]", "[@k]", "[@k='1']", "[a]", "[last()]", "[@v][1]"];
    let mut path = tape.pick(&["/r", "/r", "/r[@k]", "/r[@v]", "/"]).to_owned();
    for _ in 0..1 + tape.below(3) {
        path += &format!("/{}{}", tape.pick(&["*", "*", "x", "a"]), tape.pick(&predicates));
    }
    path += tape.pick(&["", "/@k", "/@v", "/text()"]);
    step.content.as_xml_mut().unwrap().namespaces.clear();
    step.expect.insert(path.clone(), " 1".into());

    let document = [tape.document()];
    let matches = reference::matches(&document[0], &path);
    let are_all_equal = matches.iter().all(|found| found.as_deref().map(str::trim) == Some("1"));
    let outcome = read(&step, &document, OnFault::Stop, 1, WHOLE);
    assert_eq!(outcome.is_ok(), are_all_equal, "{matches:?}\n{}\n{document:#?}", step.to_ron());

    step.unread = tape.pick(&[Unread::Ignore, Unread::Keep]);
    let documents = invite_faults(&mut tape, &mut step);
    let both = |on_fault| [(1, WHOLE), cut].map(|(threads, size)| read(&step, &documents, on_fault, threads, size));
    let [whole, in_parts] = both(OnFault::Reject);
    assert_eq!(whole, in_parts, "{}\n{documents:?}", step.to_ron());
    // If a row that is open at the wrong text has a faulty child row too, either may be what stops the run.
    let [whole, in_parts] = both(OnFault::Stop);
    assert_eq!(whole.ok(), in_parts.ok(), "{}\n{documents:?}", step.to_ron());
}

fn renamed(table: Table) -> Table {
    Table { name: format!("other {}", table.name), tables: table.tables.into_iter().map(renamed).collect(), ..table }
}
