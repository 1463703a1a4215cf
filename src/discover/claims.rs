//! The paths whose values a step's fields read. `edits` keeps `left_out` in line with them.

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
    row: Vec<Hop>,
    position: Position,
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
struct TableRows {
    spots: Vec<Spot>,
    /// Whether each element there is a row, or is turned away by a predicate.
    are_sure: bool,
}

impl TableRows {
    fn of_root(location: &Expr) -> TableRows {
        TableRows { spots: vec![Spot::ROW], are_sure: true }.inside(location, true)
    }

    fn inside(&self, location: &Expr, is_root: bool) -> TableRows {
        TableRows {
            spots: Footprint::default().add_location(location, &self.spots),
            are_sure: self.are_sure && matches!(RowChoice::of(location, is_root), RowChoice::Streamed { .. }),
        }
    }
}

pub fn claims(step: &Step, context: &Context, outline: Option<&Outline>) -> Vec<Claim> {
    let mut claims = Vec::new();
    let location = context.expand_xpath(step.content.location()).and_then(|text| Expr::parse_location(&text));
    // With a mistyped location, the fields lead to paths that no file has.
    if let Ok(location) = location
        && outline.is_none_or(|outline| !outline.selected_by(None, &location).is_empty())
    {
        add_table(&TableRows::of_root(&location), &step.fields, &step.tables, context, &mut claims);
    }
    claims
}

fn add_table(rows: &TableRows, fields: &[Field], tables: &[Table], context: &Context, claims: &mut Vec<Claim>) {
    for field in fields {
        if let Ok(position) = parse_position(&field.position, context) {
            add_field(rows, field, &position, claims);
        }
    }
    for table in tables {
        if let Ok(location) = parse_table_location(table, context) {
            let own = if table.is_root() { TableRows::of_root(&location) } else { rows.inside(&location, false) };
            add_table(&own, &table.fields, &table.tables, context, claims);
        }
    }
}

fn add_field(rows: &TableRows, field: &Field, position: &Expr, claims: &mut Vec<Claim>) {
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
                None => add_operands(&row.hops, branch, claims),
            }
        }
        if path.is_none() {
            add_footprint(&rows.spots, branch, extent, claims);
        }
    }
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
fn add_footprint(rows: &[Spot], position: &Expr, extent: Extent, claims: &mut Vec<Claim>) {
    let mut footprint = Footprint::default();
    let matches = footprint.add_position(position, rows, false);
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
        let found = outline.map(|outline| self.paths_in(outline)).unwrap_or_default();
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

    fn paths_in(&self, outline: &Outline) -> Vec<String> {
        let tops = outline.follow_position(&outline.follow_hops(None, &self.row), &self.position);
        let is_read = |&node: &NodeId| match self.extent {
            Extent::OwnText => true,
            Extent::AllText => outline[node].has_value() && !outline[node].is_attribute(),
            Extent::Markup => outline[node].has_value(),
        };
        let nodes = outline.walk(&tops, |_| self.extent != Extent::OwnText);
        nodes.into_iter().filter(is_read).map(|node| outline.location(node)).collect()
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
