//! Fields and tables for single nodes that a person picks from the outline.

use super::{
    NodeId, Outline,
    columns::{Collector, Column, MOST_LEVELS, Route, Sheet},
    names::Names,
};
use crate::{
    Error, Result, Step,
    step::{Field, Many, Table},
    xpath::{Leaf, NameTest, Position, Predicate, Start},
};

/// More numbered columns than this are not offered.
const MOST_NUMBERS: u64 = 1000;

/// The ways to take a node that repeats within a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Way {
    List,
    Table,
    /// `E=item/1`, `E=item/2` and so on.
    Numbered,
}

/// What to add to a step's own `fields` and `tables`. Its names are not yet in use there.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Addition {
    pub fields: Vec<Field>,
    pub tables: Vec<Table>,
}

/// The way from a row to a node: up to the ancestor that they share, and down from there.
struct Journey {
    turn: Route,
    down: Vec<NodeId>,
}

impl Outline {
    /// The field that reads `node`, inside or outside `row`, under a name that `taken` lacks.
    /// It is a List if the node can repeat, and Xml for an element that only holds other nodes.
    pub fn field(&self, row: NodeId, node: NodeId, taken: &[Field]) -> Field {
        Names::of_columns(taken, &[]).fields(vec![self.column(row, node)]).remove(0)
    }

    /// The ways to take `node`, the best first; none if it does not repeat within `row`.
    pub fn ways(&self, row: NodeId, node: NodeId) -> Vec<Way> {
        let Journey { turn, down } = self.journey(row, node);
        let repeated: Vec<NodeId> = down.into_iter().filter(|&hop| self[hop].most > 1).collect();
        let mut ways = match repeated[..] {
            [] => return Vec::new(),
            _ if !turn.position.is_empty() => vec![Way::List],
            _ if self[node].children.is_empty() => vec![Way::List, Way::Table],
            _ => vec![Way::Table, Way::List],
        };
        ways.extend(matches!(repeated[..], [only] if self[only].most <= MOST_NUMBERS).then_some(Way::Numbered));
        ways
    }

    /// Takes `node` and all that is in it in one of its [`Outline::ways`].
    pub fn take(&self, row: NodeId, node: NodeId, way: Way, step: &Step) -> Result<Addition> {
        let Journey { turn, down } = self.journey(row, node);
        let last = down.iter().rposition(|&hop| self[hop].most > 1).filter(|_| self.ways(row, node).contains(&way));
        let last = last.ok_or_else(|| Error::new(format!("{} cannot be taken that way", self.location(node))))?;
        let (repeated, inside) = (self.route(turn, &down[..=last]), &down[last + 1..]);
        let (mut collector, mut sheet) = (Collector::new(self), Sheet::default());
        match way {
            Way::List => sheet.columns.push(self.column(row, node)),
            Way::Table if inside.is_empty() => sheet.children.push((repeated, collector.row(node, MOST_LEVELS))),
            Way::Table => {
                let mut table = Sheet::default();
                collector.single(node, &self.route(Route::default(), inside), MOST_LEVELS, &mut table);
                sheet.children.push((repeated, table));
            }
            Way::Numbered => {
                for number in 1..=self[down[last]].most {
                    let (mut one, route) = (Sheet::default(), repeated.choosing(&number.to_string()));
                    collector.single(node, &self.route(route, inside), 0, &mut one);
                    sheet.columns.extend(one.columns.into_iter().map(|column| numbered(column, number)));
                }
            }
        }
        collector.check()?;
        let (fields, tables) = Names::of_main_columns(step).sheet(sheet, &mut Names::of_ports(step));
        Ok(Addition { fields, tables })
    }

    fn column(&self, row: NodeId, node: NodeId) -> Column {
        let Journey { turn, down } = self.journey(row, node);
        let mut column = self.route(turn, &down).column(self, node, self.is_prose(node) || !self[node].has_value());
        if down.iter().any(|&hop| self[hop].most > 1) {
            column.field.many = Many::List;
        }
        column
    }

    fn journey(&self, row: NodeId, node: NodeId) -> Journey {
        let above: Vec<NodeId> = self.lineage(row).collect();
        let mut down: Vec<NodeId> = self.lineage(node).take_while(|hop| !above.contains(hop)).collect();
        down.reverse();
        let shared = down.first().map_or(Some(node), |&first| self[first].parent);
        let turn = match above.iter().position(|&ancestor| Some(ancestor) == shared) {
            Some(levels) => Route::up(self, above[levels], levels),
            // Under another root, only a position from the document leads there.
            None => Route::from_document(self, down.remove(0)),
        };
        Journey { turn, down }
    }

    fn route(&self, start: Route, down: &[NodeId]) -> Route {
        down.iter().fold(start, |route, &hop| route.down(self, hop))
    }
}

fn numbered(mut column: Column, number: u64) -> Column {
    column.words.last_mut().into_iter().for_each(|word| *word += &format!("_{number}"));
    if column.field.many != Many::List
        && let Some(position) = kettle(&column.field.position)
    {
        column.field.position = position;
    }
    column
}

/// The position in Kettle's spelling, if that can say it.
fn kettle(position: &str) -> Option<String> {
    let Position { start: Start::Up(0), hops, leaf } = Position::parse(position).ok()? else { return None };
    let mut items = Vec::new();
    for hop in hops {
        items.push(match (hop.name, &hop.predicates[..]) {
            (NameTest::Named(name), []) => format!("E={name}/1"),
            (NameTest::Named(name), [Predicate::Nth(number)]) => format!("E={name}/{number}"),
            _ => return None,
        });
    }
    match leaf {
        Leaf::Element => {}
        Leaf::Attribute(NameTest::Named(name)) => items.push(format!("A={name}/1")),
        _ => return None,
    }
    Some(items.join(", "))
}
