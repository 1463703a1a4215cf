//! The paths whose values a step's fields read. `edits` keeps `left_out` in line with them.

use std::iter;

use super::{
    NodeId, Outline,
    reach::{is_value, parse_position, parse_table_location},
    targets::plain,
};
use crate::{
    Step,
    step::{Context, Field, Table, Type},
    xpath::{
        AND_ALL_INSIDE, Base, Expr, Footprint, Function, Hop, Leaf, Location, NameTest, Part, Position, RowChoice,
        Spot, Start,
    },
};

/// A field that reads more paths than this is left out as one, which ends in `/**`.
const MAX_PATHS_OF_FIELD: usize = 100;

/// One plain path that a field reads.
#[derive(PartialEq, Eq, Hash)]
pub struct Claim {
    /// From the document to the field's row. It has no predicates, since a row that fails one reports nothing.
    pub row: Vec<Hop>,
    pub position: Position,
    extent: Extent,
    taking: Taking,
}

/// How much of an element is read.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Extent {
    OwnText,
    AllText,
    Markup,
}

/// Which of the values on a path are read.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Taking {
    Each,
    /// The first in each row, as `qty * price` takes them.
    First,
    /// Only the data can tell.
    Some,
}

/// Where the rows of a table are, from the document.
pub struct TableRows {
    spots: Vec<Spot>,
    /// Whether each element there is a row, or is turned away by a predicate.
    are_sure: bool,
    /// Whether each element there is a row.
    pub are_all: bool,
    /// The values that the predicates of its location test.
    pub tested: Vec<Claim>,
}

impl TableRows {
    /// The rows of a table in those of its parent, or else in the document.
    fn new(parent: Option<&TableRows>, location: &Expr, outermost: bool, outline: Option<&Outline>) -> TableRows {
        let mut footprint = Footprint::default();
        let spots = footprint.add_location(location, parent.map_or(&[Spot::ROW], |parent| &parent.spots));
        let choice = RowChoice::of(location, parent.is_none());
        let has_no_predicate = matches!(&choice, RowChoice::Streamed { paths, filter: None }
            if paths.iter().flat_map(|path| &path.hops).all(|hop| hop.predicates.is_empty()));
        let nest_in = |outline: &Outline| {
            let rows: Vec<NodeId> = spots.iter().flat_map(|spot| outline.follow_hops(None, &spot.hops)).collect();
            outline.outermost(rows.clone()) != rows
        };
        let drops_inner_rows = outermost && outline.is_none_or(nest_in);
        TableRows {
            are_sure: parent.is_none_or(|parent| parent.are_sure) && matches!(choice, RowChoice::Streamed { .. }),
            are_all: parent.is_none_or(|parent| parent.are_all) && has_no_predicate && !drops_inner_rows,
            tested: footprint_claims(&footprint, &[], Extent::AllText),
            spots,
        }
    }
}

pub fn claims(step: &Step, context: &Context, outline: Option<&Outline>) -> Vec<Claim> {
    let tables = read_tables(step, context, outline);
    tables
        .iter()
        .flat_map(|(rows, fields)| fields.iter().flat_map(|field| field_claims(rows, field, context)))
        .collect()
}

/// The rows and the fields of each table that is on, parents first.
pub fn read_tables<'a>(step: &'a Step, context: &Context, outline: Option<&Outline>) -> Vec<(TableRows, &'a [Field])> {
    let location = context.expand_xpath(step.content.location()).and_then(|text| Expr::parse_location(&text));
    // With a mistyped location, the fields lead to paths that no file has.
    let is_found = |location: &Expr| outline.is_none_or(|outline| !outline.selected_by(None, location).is_empty());
    let Some(location) = location.ok().filter(is_found) else { return Vec::new() };
    let mut main = TableRows::new(None, &location, step.content.as_xml().is_some_and(|xml| xml.outermost), outline);
    main.are_all &= step.skip == 0 && step.limit == 0;
    let others = tables_under(&main, &step.tables, context, outline);
    iter::once((main, &step.fields[..])).chain(others).collect()
}

fn tables_under<'a>(
    parent: &TableRows,
    tables: &'a [Table],
    context: &Context,
    outline: Option<&Outline>,
) -> Vec<(TableRows, &'a [Field])> {
    let mut found = Vec::new();
    for table in tables.iter().filter(|table| !table.off) {
        if let Ok(location) = parse_table_location(table, context) {
            let rows = TableRows::new((!table.is_root()).then_some(parent), &location, table.outermost, outline);
            let children = tables_under(&rows, &table.tables, context, outline);
            found.push((rows, &table.fields[..]));
            found.extend(children);
        }
    }
    found
}

pub fn field_claims(rows: &TableRows, field: &Field, context: &Context) -> Vec<Claim> {
    let mut claims = Vec::new();
    let Ok(position) = parse_position(&field.position, context) else { return claims };
    let extent = match field.kind {
        Type::Xml => Extent::Markup,
        _ if field.all_text => Extent::AllText,
        _ => Extent::OwnText,
    };
    for branch in position.branches() {
        let path = plain(branch).filter(|_| rows.are_sure);
        for row in rows.spots.iter().filter(|_| rows.are_sure) {
            match &path {
                Some(path) => claims.extend(Claim::of(&row.hops, path.clone(), extent, Taking::Each)),
                None => add_operands(&row.hops, branch, &mut claims),
            }
        }
        if path.is_none() {
            let mut footprint = Footprint::default();
            let matches = footprint.add_position(branch, &rows.spots, false);
            claims.extend(footprint_claims(&footprint, &matches, extent));
        }
    }
    claims
}

/// Claims the plain paths whose values a computation always takes.
fn add_operands(row: &[Hop], computed: &Expr, claims: &mut Vec<Claim>) {
    let taking = match computed {
        Expr::Call(Function::Sum, _) => Taking::Each,
        Expr::Call(function, _) if function.reads_values() => Taking::First,
        Expr::Calculate(..) | Expr::Negate(_) => Taking::First,
        _ => return,
    };
    for operand in computed.parts().0 {
        match plain(operand) {
            Some(path) if has_predicates(&path) => {}
            Some(path) => claims.extend(Claim::of(row, path, Extent::OwnText, taking)),
            None => add_operands(row, operand, claims),
        }
    }
}

/// Claims all that an expression may read. `extent` is how much of its matches the field takes.
fn footprint_claims(footprint: &Footprint, matches: &[Spot], extent: Extent) -> Vec<Claim> {
    let mut claims = Vec::new();
    // The rows were found from the document, so nothing is above that.
    let is_in_document = |spot: &&Spot| matches!(spot.base, Base::Up(0) | Base::Document);
    for spot in footprint.spots.iter().filter(is_in_document).filter(|spot| is_value(spot)) {
        let leaf = match &spot.part {
            Part::Attribute(name) => Leaf::Attribute(name.clone()),
            Part::Content => Leaf::OwnText,
            _ => Leaf::Element,
        };
        let is_match = matches.iter().any(|found| found.hops == spot.hops);
        let path = Position { start: Start::Document, hops: spot.hops.clone(), leaf };
        claims.extend(Claim::of(&[], path, if is_match { extent } else { Extent::AllText }, Taking::Some));
    }
    claims
}

fn has_predicates(position: &Position) -> bool {
    position.hops.iter().any(|hop| !hop.predicates.is_empty())
}

/// A position as `left_out` spells it: `../@id` from the row `shop/order` is `shop/@id`.
///
/// There is none for a name, which is no value, nor where `..` leads up through a `//`.
pub fn spell(row: &[Hop], position: &Position) -> Option<String> {
    let start = match position.start {
        Start::Document => &[],
        Start::Up(levels) => {
            let (above, passed) = row.split_at(row.len().checked_sub(levels)?);
            passed.iter().all(|hop| !hop.any_depth).then_some(above)?
        }
    };
    let hops = [start, &position.hops].concat();
    let element = (!hops.is_empty()).then(|| Location { hops }.to_string())?;
    match &position.leaf {
        Leaf::Element | Leaf::OwnText => Some(element),
        Leaf::Attribute(name) => Some(format!("{element}/@{name}")),
        Leaf::Name | Leaf::LocalName => None,
    }
}

impl Claim {
    fn of(row: &[Hop], position: Position, extent: Extent, taking: Taking) -> Option<Claim> {
        let extent = match position.leaf {
            Leaf::Name | Leaf::LocalName => return None,
            Leaf::Element => extent,
            Leaf::OwnText | Leaf::Attribute(_) => Extent::OwnText,
        };
        Some(Claim { row: row.into(), position, extent, taking })
    }

    /// The paths of the outline where those say the same, and otherwise the one that the field spells.
    pub fn paths(&self, outline: Option<&Outline>) -> Vec<String> {
        let paths_in =
            |outline: &Outline| self.nodes_in(outline).into_iter().map(|node| outline.location(node)).collect();
        let found: Vec<String> = outline.map(paths_in).unwrap_or_default();
        // What an expression may read need not exist.
        let is_spelt = if self.taking == Taking::Some && outline.is_some() {
            found.len() > MAX_PATHS_OF_FIELD
        } else {
            has_predicates(&self.position) || !(1..=MAX_PATHS_OF_FIELD).contains(&found.len())
        };
        let ending = if self.extent == Extent::OwnText { "" } else { AND_ALL_INSIDE };
        match spell(&self.row, &self.position) {
            Some(path) if is_spelt => vec![Context::literal(&path) + ending],
            _ => found,
        }
    }

    /// The nodes whose values it reads, whatever its predicates say.
    pub fn nodes_in(&self, outline: &Outline) -> Vec<NodeId> {
        let tops = outline.follow_position(&outline.follow_hops(None, &self.row), &self.position);
        let is_read = |&node: &NodeId| match self.extent {
            Extent::OwnText => true,
            Extent::AllText => outline[node].has_value() && !outline[node].is_attribute(),
            Extent::Markup => outline[node].has_value(),
        };
        let nodes = outline.walk(&tops, |_| self.extent != Extent::OwnText);
        nodes.into_iter().filter(is_read).collect()
    }

    /// Whether it reads its values wherever they stand. `../@name` misses the name of a group without rows.
    pub fn is_sure(&self, outline: Option<&Outline>) -> bool {
        let Some(outline) = outline else { return self.taking == Taking::Each };
        let rows = outline.follow_hops(None, &self.row);
        let takes_all = match self.taking {
            Taking::Each => true,
            Taking::First => !outline.passes_a_list(&rows, &self.position) && self.is_one_path(),
            Taking::Some => false,
        };
        let Start::Up(levels @ 1..) = self.position.start else { return takes_all };
        let is_in_every_parent =
            |node: NodeId| outline[node].parent.is_none_or(|parent| outline[node].parents == outline[parent].count);
        takes_all && rows.into_iter().all(|row| outline.lineage(row).take(levels).all(is_in_every_parent))
    }

    /// Whether it has neither `*` nor `//`, so that it leads to one node of an outline from each row.
    fn is_one_path(&self) -> bool {
        spell(&[], &Position { start: Start::Document, ..self.position.clone() })
            .is_none_or(|path| !path.contains('*') && !path.contains("//"))
    }

    /// The name that its position ends in.
    pub fn last_name(&self) -> Option<&NameTest> {
        match &self.position.leaf {
            Leaf::Attribute(name) => Some(name),
            _ => self.position.hops.last().map(|hop| &hop.name),
        }
    }
}
