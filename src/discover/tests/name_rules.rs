//! Discovery means the same elements by a name as a run does.

use super::{DiscoveryOptions, briefly, outline_with, sources};
use crate::{
    Plan, Progress, Step,
    step::{Content, Context, Field, Xml},
};

/// Checks that a run and an outline both find so many rows at `location`, when it is read from the root.
#[track_caller]
fn check(document: &str, location: &str, options: DiscoveryOptions, rows: u64) {
    let outline = outline_with(&[document], &options);
    let nodes = outline.reach_of(outline.roots(), &format!("/{location}"), &Context::default()).selected;
    assert_eq!(outline.total_count(&nodes), rows, "in the outline");

    let DiscoveryOptions { ignore_case, exact_names, .. } = options;
    let namespaces = outline.namespaces().clone();
    let xml = Xml { location: location.into(), namespaces, ignore_case, exact_names, ..Xml::default() };
    let step = Step { content: Content::Xml(xml), fields: vec![Field::new("x", ".")], ..Step::default() };
    let plan = Plan::new(&step, &Context::default(), sources(&[document])).unwrap();
    let preview = plan.preview(100, &Progress::default());
    let batches = preview.ports.iter().flat_map(|(_, batches)| batches);
    assert_eq!(batches.map(|batch| batch.records.num_rows() as u64).sum::<u64>(), rows, "in a run");
}

fn listing(prefix: &str, uri: &str) -> DiscoveryOptions {
    DiscoveryOptions { namespaces: [(prefix.into(), uri.into())].into(), ..DiscoveryOptions::default() }
}

#[test]
fn letter_case_is_ignored_in_a_prefix_too() {
    check(
        "<r xmlns:p='u'><p:x/></r>",
        "r/P:X",
        DiscoveryOptions { ignore_case: true, ..DiscoveryOptions::default() },
        1,
    );
}

#[test]
fn letter_case_is_ignored_letter_by_letter() {
    // As a word, `ΟΣ` is `ος` in lower case. Letter by letter it is `οσ`.
    let options = DiscoveryOptions { ignore_case: true, ..DiscoveryOptions::default() };
    check("<r><ΟΣ/><ος/><ος/></r>", "r/οσ", options.clone(), 1);
    check("<r><ΟΣ/><ος/><ος/></r>", "r/ος", options, 2);
}

#[test]
fn an_exact_bare_name_reaches_a_listed_default_namespace() {
    check("<r><x/><x xmlns='u'/></r>", "r/x", DiscoveryOptions { exact_names: true, ..DiscoveryOptions::default() }, 2);
}

#[test]
fn a_bare_name_reaches_the_namespace_under_the_empty_prefix() {
    let document = "<r xmlns='u'><x><a>b</a></x></r>";
    check(document, "r/x", listing("", "u"), 1);
    let proposal = outline_with(&[document], &listing("", "u")).propose("r/x").unwrap();
    assert_eq!(proposal.location, "r/x");
    assert_eq!(briefly(&proposal), "a");
}

#[test]
fn skipped_rows_are_only_those_in_the_listed_namespace() {
    let document = "<r xmlns:p='u'><x/><p:x>count</p:x><p:x>1</p:x></r>";
    let options = DiscoveryOptions { location: "r/p:x".into(), skip: 1, ..listing("p", "u") };
    assert_eq!(briefly(&outline_with(&[document], &options).propose("r/p:x").unwrap()), "x=.:Integer");
}
