//! XML inside a value, as a web service sends it: `<Result>&lt;list&gt;&lt;item&gt;…</Result>`.

use std::{
    panic,
    sync::{Arc, mpsc},
    thread,
};

use arrow_array::cast::AsArray;

use super::{DiscoveryOptions, NodeId, Outline, Proposal, survey_cells, words::is_one_of};
use crate::{
    Choice, Plan, Progress, Result, Step, Tap,
    files::Source,
    step::{Content, Context, Field, Many, Operation, Table, Type, Xml},
    xpath::Location,
};

const HTML_TAGS: [&str; 12] = ["p", "div", "a", "b", "i", "br", "img", "span", "ul", "table", "strong", "html"];

impl Outline {
    /// The nodes whose values look like XML.
    fn embedded_xml(&self) -> Vec<NodeId> {
        let is_tag =
            |text: &String| text.starts_with('<') && text[1..].starts_with(|c: char| c.is_alphabetic() || c == '?');
        let is_xml = |&id: &NodeId| !self[id].samples.is_empty() && self[id].samples.iter().all(is_tag);
        self.ids().filter(is_xml).filter(|&id| !self.has_elements(id)).collect()
    }

    /// The names of the main table's fields whose texts are XML documents. HTML, as in a feed, is for people.
    pub(super) fn columns_with_xml(&self, proposal: &Proposal) -> Vec<String> {
        let is_html =
            |text: &String| text[1..].split([' ', '>', '/']).next().is_some_and(|tag| is_one_of(tag, &HTML_TAGS));
        let mut nodes = self.embedded_xml();
        nodes.retain(|&node| !self[node].samples.iter().any(is_html));
        nodes.into_iter().filter_map(|node| self.field_for(node, proposal)).map(|field| field.name.clone()).collect()
    }

    /// The field of the main table that has the text of a node, once in each row.
    fn field_for<'p>(&self, node: NodeId, proposal: &'p Proposal) -> Option<&'p Field> {
        let rows = self.find(proposal.row_path()).ok()?;
        let reads_it = |field: &&Field| self.reach_of(&rows, &field.position, &Context::default()).read == [node];
        proposal.fields.iter().filter(|field| field.many == Many::Error).find(reads_it)
    }

    /// The element whose text is XML, if the documents have no other text.
    fn only_embedded_xml(&self) -> Option<NodeId> {
        let [value] = self.embedded_xml()[..] else { return None };
        let nodes = self.walk(self.roots(), |node| !self.is_description(node));
        let is_other_text = |&node: &NodeId| node != value && !self[node].is_attribute() && self[node].has_text();
        (!self[value].is_attribute() && !nodes.iter().any(is_other_text)).then_some(value)
    }

    /// Surveys the XML in the documents' only text. A text that proves to be no XML stays a text.
    pub(super) fn survey_embedded(
        &mut self,
        sources: &[Source],
        options: &DiscoveryOptions,
        progress: &Progress,
    ) -> Result<()> {
        let Some(value) = self.only_embedded_xml() else { return Ok(()) };
        let (location, namespaces) = (self.location(value), self.namespaces().clone());
        let content = Content::Xml(Xml { location, namespaces, ignore_case: options.ignore_case, ..options.reading() });
        let step = Step { content, fields: vec![Field::new("xml", ".")], ..Step::default() };
        let Ok(plan) = Plan::new(&step, &Context::default(), sources.to_vec()) else { return Ok(()) };
        let cell_options = DiscoveryOptions { types: options.types, ..DiscoveryOptions::default() };
        let inner = survey_column(Tap::new(plan, Choice::default())?, "xml", &cell_options, progress);
        progress.check()?;
        self.embedded = inner.ok().filter(Outline::is_complete).map(Arc::new);
        Ok(())
    }

    /// Adds a Parse for the XML in the documents' only text, if its one table can hold all of that XML.
    pub(super) fn with_embedded_xml(&self, mut proposal: Proposal) -> Proposal {
        let (Some(inner), Some(value)) = (&self.embedded, self.only_embedded_xml()) else { return proposal };
        let Some(column) = self.field_for(value, &proposal) else { return proposal };
        let Some(parsed) = inner.in_one_table() else { return proposal };
        let (location, left_out) = (parsed.location.clone(), parsed.left_out.clone());
        let mut fields = parsed.into_fields();
        for field in fields.iter_mut().filter(|it| proposal.fields.iter().any(|outer| outer.name == it.name)) {
            field.name = format!("{}_{}", column.name, field.name);
        }
        let column = column.name.clone();
        proposal.operations =
            vec![Operation::Parse { column, location, outermost: false, fields, complete: true, left_out, off: false }];
        proposal
    }

    /// The best rows if they and their header are all that there is, or else each document as one row.
    fn in_one_table(&self) -> Option<Proposal> {
        let fits_a_column = |table: &Table| !table.is_root() && !reads_siblings(table);
        let is_one_table = |it: &Proposal| it.tables.iter().all(fits_a_column) && it.namespaces.is_empty();
        let best = self.propose_whole("").ok().filter(is_one_table).filter(|it| Location::parse(&it.location).is_ok());
        best.or_else(|| self.propose("*").ok().filter(is_one_table))
    }
}

/// Whether a table has values that stand beside its rows. The XML of those rows would lack them.
fn reads_siblings(table: &Table) -> bool {
    let positions = table.fields.iter().map(|field| &field.position);
    let locations = table.tables.iter().map(|child| &child.location);
    positions.chain(locations).any(|path| path.contains("-sibling::"))
}

impl Proposal {
    /// Its fields for a Parse. That has no child tables, so what would be one is kept as XML.
    pub fn into_fields(self) -> Vec<Field> {
        let as_xml =
            |table: Table| Field { kind: Type::Xml, many: Many::List, ..Field::new(table.name, table.location) };
        self.fields.into_iter().chain(self.tables.into_iter().map(as_xml)).collect()
    }
}

/// Surveys the XML in all the cells of one column of a tap.
pub fn survey_column(tap: Tap, column: &str, options: &DiscoveryOptions, progress: &Progress) -> Result<Outline> {
    let (sender, batches) = mpsc::sync_channel(1);
    thread::scope(|scope| {
        let reading = scope.spawn(move || {
            tap.read(progress, |records| {
                // The survey may have ended with an error, and that is reported below.
                _ = sender.send(records);
                Ok(())
            })
        });
        let cells = batches.into_iter().flat_map(|records| {
            let cells = records.column_by_name(column).and_then(|cells| cells.as_string_opt::<i32>());
            Vec::from_iter(cells.into_iter().flatten().flatten().map(String::from))
        });
        let outline = survey_cells(cells, options);
        reading.join().unwrap_or_else(|panic| panic::resume_unwind(panic))?;
        outline
    })
}
