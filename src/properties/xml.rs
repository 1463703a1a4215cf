//! Any bytes as a document: the verdict and the rows are roxmltree's, however the input is cut.

use std::sync::LazyLock;

use regex::Regex;
use roxmltree::{Document, Node};

use super::{
    Check,
    outcome::{Outcome, WHOLE, read, simple_step},
    reference,
};
use crate::{
    Result, Step,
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

fn run(bytes: &[u8]) {
    let mut step = simple_step("//x", &["@*", ".", "a", "text()", "../@k"]);
    let block_size = 2 + bytes.len() % 61;
    let outcome = read(&step, &[bytes], OnFault::Stop, 1, WHOLE);
    // Of two faults in one tag, either may be the one that is named.
    let cut = read(&step, &[bytes], OnFault::Stop, 1 + bytes.len() % 2, block_size);
    assert_eq!(outcome.as_ref().ok(), cut.as_ref().ok());

    if let Ok(text) = str::from_utf8(bytes)
        && is_comparable(text)
    {
        compare_with_roxmltree(&step, text, &outcome);
    }

    if let Content::Xml(xml) = &mut step.content {
        xml.lenient = true;
    }
    step.fields[1].kind = Type::Xml;
    // Places are left out: a character that is dropped moves the later columns of its line and block.
    let repaired = |block_size| read(&step, &[bytes], OnFault::Reject, 1, block_size).unwrap().tables.swap_remove(0);
    assert_eq!(repaired(WHOLE), repaired(block_size));
}

fn compare_with_roxmltree(step: &Step, text: &str, outcome: &Result<Outcome>) {
    let reason_to_refuse = match Document::parse(text) {
        Ok(document) => stricter_rule(&document).map(String::from),
        Err(error) => Some(error.to_string()),
    };
    match (outcome, reason_to_refuse) {
        (Ok(outcome), None) => assert_eq!(outcome.tables[0], reference::read(step, &[text.into()])[0]),
        (Ok(_), Some(reason)) => panic!("read, although {reason}"),
        (Err(error), None) => panic!("refused for no reason: {error}"),
        (Err(_), Some(_)) => {}
    }
}

/// Why a document that roxmltree accepts must be refused, if it must. This looks at the input alone.
fn stricter_rule(document: &Document) -> Option<&'static str> {
    if has_malformed_declaration(document.input_text()) {
        Some("the XML declaration is malformed")
    } else if document.descendants().any(is_malformed_instruction) {
        Some("a processing instruction is malformed")
    } else if document.descendants().any(has_name_with_empty_prefix) {
        Some("a name starts with a colon")
    } else if document.descendants().any(has_forbidden_binding) {
        Some("a namespace declaration is forbidden")
    } else if has_rows_only_in_upper_case(document) {
        Some("the location has the wrong letter case")
    } else {
        None
    }
}

/// roxmltree checks neither the declaration's values nor how its names end: `<?xml versions="one"?>`.
fn has_malformed_declaration(text: &str) -> bool {
    static XML_DECL: LazyLock<Regex> = LazyLock::new(|| {
        let blank = r"[ \t\r\n]";
        let part = |name: &str, value: &str| format!(r#"{blank}+{name}{blank}*={blank}*("({value})"|'({value})')"#);
        let version = part("version", r"1\.[0-9]+");
        let encoding = part("encoding", "[A-Za-z][A-Za-z0-9._-]*");
        let standalone = part("standalone", "yes|no");
        Regex::new(&format!(r"^<\?xml{version}({encoding})?({standalone})?{blank}*\?>")).unwrap()
    });
    let text = text.trim_start_matches('\u{FEFF}');
    text.starts_with("<?xml ") && !XML_DECL.is_match(text)
}

/// A target may not hold a colon, and white space must follow it: `<?a:b?>`, `<?a"b"?>`.
fn is_malformed_instruction(node: Node) -> bool {
    let Some(instruction) = node.pi() else { return false };
    let after_target = &markup_of(node)["<?".len() + instruction.target.len()..];
    instruction.target.contains(':') || !(after_target == "?>" || after_target.starts_with([' ', '\t', '\r', '\n']))
}

/// roxmltree takes `:a` for `a`: `<:a>`, `<a :k="1">`, `</:a>`.
fn has_name_with_empty_prefix(node: Node) -> bool {
    // It passes over whole quoted values, so that a colon in one does not count.
    static IN_START_TAG: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"^<(([^"'>]|"[^"]*"|'[^']*')*[ \t\r\n])?:"#).unwrap());
    if !node.is_element() {
        return false;
    }
    let markup = markup_of(node);
    let last_tag = &markup[markup.rfind('<').unwrap()..];
    IN_START_TAG.is_match(markup) || last_tag.starts_with("</:")
}

/// A prefix may not be bound to nothing, and `xmlns` may not be bound at all: `xmlns:p=""`, `xmlns:xmlns="u"`.
fn has_forbidden_binding(node: Node) -> bool {
    node.namespaces().any(|binding| binding.name().is_some_and(|prefix| prefix == "xmlns" || binding.uri().is_empty()))
}

/// The document is well-formed, but to read no `x` from one that has an `X` is an error in the step.
fn has_rows_only_in_upper_case(document: &Document) -> bool {
    let has_element = |name: &str| document.descendants().any(|node| node.tag_name().name() == name);
    has_element("X") && !has_element("x")
}

fn markup_of<'a>(node: Node<'_, 'a>) -> &'a str {
    &node.document().input_text()[node.range()]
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

#[cfg(test)]
mod tests {
    use super::*;

    /// A random run seldom comes to these, and `run` demands that the reader agrees on each.
    #[test]
    fn each_stricter_rule_tells_a_bad_document_from_a_near_good_one() {
        for (bad, good) in [
            ("<?xml version='one'?><x/>", "<?xml version='1.1'?><x/>"),
            ("<?xml versions='1.0'?><x/>", "<?xml version = '1.0' ?><x/>"),
            ("<?xml version='1.0' standalone='maybe'?><x/>", "<?xml version='1.0' standalone='no'?><x/>"),
            ("<x><?a:b?></x>", "<x><?a :b?></x>"),
            ("<x><?a'b'?></x>", "<x><?a?></x>"),
            ("<:x/>", "<x> :x<!-- <:x/> --></x>"),
            ("<x j='>' :k='1'/>", "<x j=' :k'/>"),
            ("<x></:x>", "<x><![CDATA[</:x>]]></x>"),
            ("<x xmlns:p=''/>", "<x xmlns=''/>"),
            ("<x xmlns:xmlns='u'/>", "<x xmlns:p='u'/>"),
            ("<r><X/></r>", "<r><X/><x/></r>"),
        ] {
            assert!(stricter_rule(&Document::parse(bad).unwrap()).is_some(), "{bad}");
            assert_eq!(stricter_rule(&Document::parse(good).unwrap()), None, "{good}");
            run(bad.as_bytes());
            run(good.as_bytes());
        }
    }
}
