//! Picking nodes from an outline, and merging proposals into an edited step.

use super::{Field, Outline, Type, brief, briefly, outline};
use crate::{
    Step,
    discover::{Proposal, RepeatedAs, outline::Declared},
};

const ORDERS: &str = "<r><shop>a</shop><x id='1'><t>b</t><t>c</t><l n='1'><s>d</s></l><l n='2'/></x></r>";

fn step_of(proposal: &Proposal) -> Step {
    let mut step = Step::default();
    proposal.apply(&mut step);
    step
}

/// Merges, and says what changed.
fn merge(outline: &Outline, step: &mut Step, earlier: Option<&Proposal>) -> Vec<String> {
    let proposal = outline.propose("r/x").unwrap();
    let changes = outline.changes(&proposal, step, earlier);
    proposal.merge(&changes, step);
    changes.iter().map(ToString::to_string).collect()
}

#[test]
fn a_ticked_node_becomes_a_field() {
    let outline = outline(ORDERS);
    let row = outline.find("r/x").unwrap()[0];
    let field = |position| {
        outline.field(row, outline.reach_of(&[row], position, &Default::default()).read[0], &[Field::new("N", "")])
    };
    let fields = ["A=id/1", "/r/shop", "l/@n", "l", "."].map(field);
    assert_eq!(brief(&fields, &[]), "id=@id:Integer shop=../shop l_n=l/@n:Integer* l:Xml* x=.:Xml");
}

#[test]
fn a_repeated_node_can_be_taken_in_three_ways() {
    let outline = outline(ORDERS);
    let [row, leaf, line] = ["r/x", "r/x/t", "r/x/l"].map(|location| outline.find(location).unwrap()[0]);
    assert_eq!(outline.ways(row, row), []);
    assert_eq!(outline.ways(row, leaf), [RepeatedAs::List, RepeatedAs::Table, RepeatedAs::Numbered]);
    let take = |node, way| {
        let addition = outline.take(row, node, way, &Step::default()).unwrap();
        brief(&addition.fields, &addition.tables)
    };
    assert_eq!([take(leaf, RepeatedAs::List), take(leaf, RepeatedAs::Table)], ["t*", "t=t(t=.)"]);
    assert_eq!(take(leaf, RepeatedAs::Numbered), "t_1=E=t/1 t_2=E=t/2");
    assert_eq!(
        take(line, RepeatedAs::Numbered),
        "n_1=E=l/1, A=n/1:Integer s_1=E=l/1, E=s/1 n_2=E=l/2, A=n/1:Integer s_2=E=l/2, E=s/1"
    );
}

#[test]
fn a_merge_keeps_edits_and_says_what_changed() {
    let mut step = step_of(&outline("<r><x><a>1</a><b>1</b><c>007</c><gone/><d>e</d></x></r>").propose("r/x").unwrap());
    (step.fields[0].name, step.fields[0].position) = ("new".into(), "E=a/1".into());
    step.fields[2].kind = Type::Integer;
    let later = outline("<r><x><a>1</a><b>n/a</b><c>007</c><d>e</d><d/><new/><l p=''/><l/></x></r>");
    assert_eq!(
        merge(&later, &mut step, None),
        [
            "Field \"b\" needs the type String.",
            "Field \"gone\" matches nothing.",
            "Field \"d\" needs a list of the type String.",
            "Field \"new\" is new.",
            "Table \"l\" is new.",
        ]
    );
    assert_eq!(brief(&step.fields, &step.tables), "new=E=a/1:Integer b c:Integer gone d* new_2=new l=l(p=@p)");
    assert_eq!(merge(&later, &mut step, None), ["Field \"gone\" matches nothing."]);
}

#[test]
fn late_finds_leave_out_what_was_removed() {
    let early = outline("<r><x><a>1</a><b/><l n='1.5'/><l/></x></r>").propose("r/x").unwrap();
    let mut step = step_of(&early);
    step.fields.pop();
    merge(&outline("<r><x><a>1.25</a><b/><c/><l n='a' m=''/><l/></x></r>"), &mut step, Some(&early));
    assert_eq!(brief(&step.fields, &step.tables), "a:Decimal c l=l(n=@n m=@m)");
}

#[test]
fn what_was_taken_another_way_is_not_new() {
    let outline = outline(ORDERS);
    let mut step = step_of(&outline.propose("r/x").unwrap());
    let [row, line] = ["r/x", "r/x/l"].map(|location| outline.find(location).unwrap()[0]);
    step.tables.clear();
    step.fields.extend(outline.take(row, line, RepeatedAs::Numbered, &step).unwrap().fields);
    assert_eq!(merge(&outline, &mut step, None), [""; 0]);
}

#[test]
fn a_schema_has_the_last_word() {
    let mut outline = outline("<r><x><a>1</a></x></r>");
    outline.declare(outline.find("r/x/a").unwrap()[0], Declared { typed: Some(Field::default()), repeats: true });
    assert_eq!(briefly(&outline.propose("r/x").unwrap()), "a*");
}
