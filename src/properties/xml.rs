//! Any bytes as a document: the verdict and the rows are roxmltree's, however the input is cut.

use super::{
    Check,
    outcome::{WHOLE, read, simple_step},
    reference,
};
use crate::{
    rows::OnFault,
    step::{Content, Type},
};

pub const CHECK: Check = Check {
    name: "xml",
    run,
    samples: &[
        "<r><x k='1' v=\"a\">one</x><x k='2' v=\"&lt;\">t&#x77;o</x><x k='3' v=\"é\"><a>3</a></x><x/></r>",
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\r\n<!-- c --><r>\r\n<x><![CDATA[<x>]]></x>\r\n<x><?p q?>b</x></r>\n",
        "<p:r xmlns:p='urn:p' xmlns='urn:d'><x p:k='1'><p:a/></x><x p:k='2' xmlns:p='urn:q'><a>&amp;</a></x></p:r>",
        "<!DOCTYPE r [<!ENTITY e '<a>&f;</a>'><!ENTITY f 'text'><!ATTLIST x k NMTOKEN ' 1 '>\
         <!ELEMENT x (#PCDATA|a)*><!ENTITY % p '<!ENTITY g \"h\">'>%p;]><r><x>&e;</x><x k='&f;'>&g;</x></r>",
        "<r><x k='1'>a & b\u{1}</x></r><?xml version='1.0'?><r><x k='1'>&nbsp;</x></r>",
    ],
};

/// Words in the errors for what the standard forbids and roxmltree lets pass, or for a wrong location.
const STRICTER: [&str; 6] = ["declaration", "instruction", "the character &#", "\":", "</:", "the location has"];

fn run(bytes: &[u8]) {
    let mut step = simple_step("//x", &["@*", ".", "a", "text()", "../@k"]);
    let block_size = 2 + bytes.len() % 61;
    let outcome = read(&step, &[bytes], OnFault::Stop, 1, WHOLE);
    // Of two faults in one tag, either may be the one that is named.
    let cut = read(&step, &[bytes], OnFault::Stop, 1 + bytes.len() % 2, block_size);
    assert_eq!(outcome.as_ref().ok(), cut.as_ref().ok());

    if let Some(text) = str::from_utf8(bytes).ok().filter(|text| is_comparable(text)) {
        match (&outcome, roxmltree::Document::parse(text)) {
            (Ok(outcome), Ok(_)) => assert_eq!(outcome.tables[0], reference::read(&step, &[text.into()])[0]),
            (Ok(_), Err(error)) => panic!("read, although {error}"),
            (Err(error), Ok(_)) => assert!(STRICTER.iter().any(|word| error.problem.contains(word)), "{error}"),
            (Err(_), Err(_)) => {}
        }
    }

    if let Content::Xml(xml) = &mut step.content {
        xml.lenient = true;
    }
    step.fields[1].kind = Type::Xml;
    // LineIndex are left out: a character that is dropped moves the later columns of its line and block.
    let repaired = |block_size| read(&step, &[bytes], OnFault::Reject, 1, block_size).unwrap().tables.swap_remove(0);
    assert_eq!(repaired(WHOLE), repaired(block_size));
}

/// Whether roxmltree has a say: it knows little of DTDs and encodings, and forgives nothing.
fn is_comparable(text: &str) -> bool {
    let declares = |encoding: &str| !encoding.starts_with("=\"UTF-8\"");
    !text.contains("<!DOCTYPE")
        && !text.split("encoding").skip(1).any(declares)
        && !text.trim_start_matches('\u{FEFF}').starts_with([' ', '\t', '\r', '\n'])
        // It keeps a carriage return that stands before a reference.
        && !text.contains("\r&")
}
