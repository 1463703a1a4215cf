//! What is evaluated on a tree, at any block size and on any number of threads.

use super::{
    Check,
    outcome::{WHOLE, read},
    tape::Tape,
};
use crate::{
    Step,
    rows::OnFault,
    step::{Field, Table, Type, Unread},
};

/// Plain paths give the same rows when they are spelt so that they need a tree.
pub const PLAIN: Check = Check { name: "trees", run: plain, samples: &[] };

/// Any expression gives the same rows however the input is cut, and with the whole document in the tree.
pub const EXPRESSIONS: Check = Check { name: "expressions", run: expressions, samples: &[] };

/// An expression that needs every node of the document, and is always true.
const NEEDS_ALL: &str = "[/. or //@* or //node() or /. = 1]";

fn plain(choices: &[u8]) {
    let mut tape = Tape(choices.iter());
    let cut = tape.cut();
    let mut step = tape.step();
    // Under `Keep`, an element gives only its own text.
    step.unread = tape.pick(&[Unread::Ignore, Unread::Keep]);
    for field in &mut step.fields {
        field.kind = tape.pick(&[Type::String, Type::String, Type::String, Type::Xml]);
    }
    let mut on_tree = step.clone();
    for_each_table(&mut on_tree, &mut |location, fields| {
        let spelling = tape.pick(&["{}", "{}[true()]", "{}/self::*", "({})[true()]", "{} | {}", "{}[last() > 0]"]);
        *location = spelling.replace("{}", location);
        for field in fields.iter_mut().filter(|_| tape.below(3) > 0) {
            field.position = format!("{0} | {0}", field.position);
        }
    });
    let documents = [tape.document(), tape.document()];

    let expected = own_tables(&step, &documents, (1, WHOLE));
    for cut in [(1, WHOLE), cut] {
        assert_eq!(own_tables(&on_tree, &documents, cut), expected, "{}\n{documents:#?}", on_tree.to_ron());
    }
}

fn expressions(choices: &[u8]) {
    let mut tape = Tape(choices.iter());
    let (threads, block_size) = tape.cut();
    let mut step = tape.step();
    step.unread = tape.pick(&[Unread::Ignore, Unread::Keep]);
    for_each_table(&mut step, &mut |location, fields| {
        if tape.below(3) == 1 {
            *location = format!("{location}/{}", any_step(&mut tape));
        }
        for field in fields {
            field.position = any_position(&mut tape);
        }
    });
    let mut on_whole_tree = step.clone();
    let location = &mut on_whole_tree.content.as_xml_mut().unwrap().location;
    *location = format!("({location}){NEEDS_ALL}");
    let mut documents = [tape.document(), tape.document()];
    let expected = own_tables(&on_whole_tree, &documents, (1, WHOLE));
    assert_eq!(own_tables(&step, &documents, (1, WHOLE)), expected, "{}\n{documents:#?}", step.to_ron());

    if tape.below(2) == 1 {
        documents[0] = documents[0].replacen("</x", "</y", 1 + tape.below(3));
    }
    for on_fault in [OnFault::Stop, OnFault::Reject] {
        let whole = read(&step, &documents, on_fault, 1, WHOLE);
        assert_eq!(read(&step, &documents, on_fault, threads, block_size), whole, "{}\n{documents:#?}", step.to_ron());
    }
}

/// The rows of the step's tables, without those of `unread` and `rejects`.
fn own_tables(step: &Step, documents: &[String], (threads, block_size): (usize, usize)) -> Vec<Vec<Vec<String>>> {
    let mut tables = read(step, documents, OnFault::Stop, threads, block_size).unwrap().tables;
    tables.truncate(tables.len() - 1 - usize::from(step.has_unread_table()));
    tables
}

/// Calls `change` with the location and the fields of each table.
fn for_each_table(step: &mut Step, change: &mut impl FnMut(&mut String, &mut [Field])) {
    fn descend(tables: &mut [Table], change: &mut impl FnMut(&mut String, &mut [Field])) {
        for table in tables {
            change(&mut table.location, &mut table.fields);
            descend(&mut table.tables, change);
        }
    }
    change(&mut step.content.as_xml_mut().unwrap().location, &mut step.fields);
    descend(&mut step.tables, change);
}

fn any_position(tape: &mut Tape) -> String {
    let mut path = tape.pick(&["", "", "", "../", "//", "/r/", ".//"]).to_owned() + &any_step(tape);
    for _ in 0..tape.below(3) {
        path = format!("{path}/{}", any_step(tape));
    }
    let uses = ["{}", "{}", "count({})", "sum({})", "name({})", "string({})", "({})[last()]", "{} = ../@k", "@v | {}"];
    tape.pick(&uses).replace("{}", &path)
}

fn any_step(tape: &mut Tape) -> String {
    let axes = [
        "",
        "",
        "",
        "parent::",
        "ancestor::",
        "ancestor-or-self::",
        "descendant::",
        "following-sibling::",
        "preceding-sibling::",
        "following::",
        "preceding::",
        "self::",
    ];
    let tests = ["x", "a", "*", "*", "node()", "text()", "comment()"];
    let plain = [
        "",
        "",
        "",
        "",
        "[1]",
        "[last()]",
        "[position() < 3]",
        "[@k > 1]",
        "[not(a)]",
        "[../@k]",
        "[. = 1]",
        "[column() > 2]",
    ];
    let by_key =
        ["[@k = current()/@v]", "[@k = current()/@v or @v = current()/@v]", "[@k = current()/@k][@v = current()/@v]"];
    let predicates = [&plain[..], &by_key].concat();
    match tape.below(8) {
        7 => tape.pick(&["@k", "@*", "@*[1]"]).into(),
        _ => [tape.pick(&axes), tape.pick(&tests), tape.pick(&predicates)].concat(),
    }
}
