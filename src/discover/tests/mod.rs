mod editing;
mod layout;
mod lossless;
mod name_rules;
mod proposals;
mod row_choice;
mod shapes;
mod types;

use super::{DiscoveryOptions, Outline, Proposal, survey};
use crate::{
    Progress,
    files::Source,
    step::{Field, Many, Table, Trim, Type},
};

fn sources(documents: &[impl AsRef<str>]) -> Vec<Source> {
    let source = |(index, text): (usize, &str)| Source::from_bytes(&format!("{index}.xml"), text.as_bytes());
    documents.iter().map(AsRef::as_ref).enumerate().map(source).collect()
}

fn outline_with(documents: &[impl AsRef<str>], options: &DiscoveryOptions) -> Outline {
    let outline = survey(&sources(documents), options, &Progress::default(), |_| {}).unwrap();
    assert_eq!(outline.damage(), []);
    outline
}

fn outline(document: &str) -> Outline {
    outline_with(&[document], &DiscoveryOptions::default())
}

/// Fields and tables in short: `name=position:Type` with `*` for a List and `~` for a trim.
fn brief(fields: &[Field], tables: &[Table]) -> String {
    let field = |field: &Field| {
        let position = if field.position == field.name { String::new() } else { format!("={}", field.position) };
        let kind = if field.kind == Type::String { String::new() } else { format!(":{:?}", field.kind) };
        let (list, trim) =
            (if field.many == Many::List { "*" } else { "" }, if field.trim == Trim::Both { "~" } else { "" });
        format!("{}{position}{kind}{list}{trim}", field.name)
    };
    let table = |table: &Table| format!("{}={}({})", table.name, table.location, brief(&table.fields, &table.tables));
    fields.iter().map(field).chain(tables.iter().map(table)).collect::<Vec<_>>().join(" ")
}

fn briefly(proposal: &Proposal) -> String {
    brief(&proposal.fields, &proposal.tables)
}
