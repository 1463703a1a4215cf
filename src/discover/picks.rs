//! Fields and tables for single nodes that a person picks from the outline.

use super::{
    NodeId, Outline,
    columns::{MAX_TABLE_LEVELS, PathFromRow, TableBuilder, UnnamedChild, UnnamedField, UnnamedTable},
    names::TakenNames,
};
use crate::{
    Error, Result, Step,
    step::{Field, Many, Table},
    xpath::{Leaf, NameTest, Position, Predicate, Start},
};

/// More numbered columns than this are not offered.
const MAX_NUMBERED: u64 = 1000;

/// The ways to take a node that repeats within a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RepeatedAs {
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
struct UpAndDown {
    up: PathFromRow,
    /// The nodes below that ancestor, of which the last is the one sought.
    down: Vec<NodeId>,
}

impl Outline {
    /// The field that reads `node`, inside or outside `row`, under a name that `taken` lacks.
    /// It is a List if the node can repeat, and Xml for an element that only holds other nodes.
    pub fn field(&self, row: NodeId, node: NodeId, taken: &[Field]) -> Field {
        TakenNames::of_columns(taken, &[]).name_fields(vec![self.unnamed_field(row, node)]).remove(0)
    }

    /// The path from one node to another, such as `../head/day`.
    pub fn path_between(&self, from: NodeId, to: NodeId) -> String {
        let UpAndDown { up, down } = self.up_and_down(from, to);
        self.path_down(up, &down).position
    }

    /// The ways to take `node`, the best first; none if it does not repeat within `row`.
    pub fn ways(&self, row: NodeId, node: NodeId) -> Vec<RepeatedAs> {
        let UpAndDown { up, down } = self.up_and_down(row, node);
        let repeated: Vec<NodeId> = down.into_iter().filter(|&hop| self[hop].max_per_parent > 1).collect();
        if repeated.is_empty() {
            return Vec::new();
        }
        let is_outside_row = !up.position.is_empty();
        let mut ways = if is_outside_row {
            // A child table's location cannot lead upwards.
            vec![RepeatedAs::List]
        } else if self[node].children.is_empty() {
            vec![RepeatedAs::List, RepeatedAs::Table]
        } else {
            vec![RepeatedAs::Table, RepeatedAs::List]
        };
        if let [only] = repeated[..]
            && self[only].max_per_parent <= MAX_NUMBERED
        {
            ways.push(RepeatedAs::Numbered);
        }
        ways
    }

    /// Takes `node` and all that is in it in one of its [`Outline::ways`].
    pub fn take(&self, row: NodeId, node: NodeId, way: RepeatedAs, step: &Step) -> Result<Addition> {
        let UpAndDown { up, down } = self.up_and_down(row, node);
        let innermost_repeated = match down.iter().rposition(|&hop| self[hop].max_per_parent > 1) {
            Some(index) if self.ways(row, node).contains(&way) => index,
            _ => return Err(Error::new(format!("{} cannot be taken that way", self.location(node)))),
        };
        // For `lines/line/sku`, `to_repeated` is `lines/line` and `inside` is `sku`.
        let to_repeated = self.path_down(up, &down[..=innermost_repeated]);
        let inside = &down[innermost_repeated + 1..];
        let mut builder = TableBuilder::new(self);
        let mut added = UnnamedTable::default();
        match way {
            RepeatedAs::List => added.fields.push(self.unnamed_field(row, node)),
            RepeatedAs::Table if inside.is_empty() => {
                added
                    .children
                    .push(UnnamedChild { path: to_repeated, table: builder.table_of(node, MAX_TABLE_LEVELS) });
            }
            RepeatedAs::Table => {
                let mut table = UnnamedTable::default();
                builder.add_single(node, &self.path_down(PathFromRow::default(), inside), MAX_TABLE_LEVELS, &mut table);
                added.children.push(UnnamedChild { path: to_repeated, table });
            }
            RepeatedAs::Numbered => {
                for number in 1..=self[down[innermost_repeated]].max_per_parent {
                    let path = self.path_down(to_repeated.with_predicate(&number.to_string()), inside);
                    let mut one = UnnamedTable::default();
                    builder.add_single(node, &path, 0, &mut one);
                    added.fields.extend(one.fields.into_iter().map(|field| numbered(field, number)));
                }
            }
        }
        builder.check()?;
        let Table { fields, tables, .. } =
            TakenNames::of_main_columns(step).name_contents(added, &mut TakenNames::of_ports(step));
        Ok(Addition { fields, tables })
    }

    fn unnamed_field(&self, row: NodeId, node: NodeId) -> UnnamedField {
        let UpAndDown { up, down } = self.up_and_down(row, node);
        let whole = self.is_prose(node) || !self[node].has_value();
        let mut unnamed = self.path_down(up, &down).field(self, node, whole);
        if down.iter().any(|&hop| self[hop].max_per_parent > 1) {
            unnamed.field.many = Many::List;
        }
        unnamed
    }

    fn up_and_down(&self, row: NodeId, node: NodeId) -> UpAndDown {
        let above: Vec<NodeId> = self.lineage(row).collect();
        let mut down: Vec<NodeId> = self.lineage(node).take_while(|hop| !above.contains(hop)).collect();
        down.reverse();
        let shared = match down.first() {
            Some(&first) => self[first].parent,
            None => Some(node),
        };
        let up = match above.iter().position(|&ancestor| Some(ancestor) == shared) {
            Some(levels) => PathFromRow::up(self, above[levels], levels),
            // Under another root, only a position from the document leads there.
            None => PathFromRow::from_document(self, down.remove(0)),
        };
        UpAndDown { up, down }
    }

    fn path_down(&self, start: PathFromRow, down: &[NodeId]) -> PathFromRow {
        down.iter().fold(start, |path, &hop| path.down(self, hop))
    }
}

/// The field for the element with this number, such as `sku_2` at `E=line/2, E=sku/1`.
fn numbered(mut unnamed: UnnamedField, number: u64) -> UnnamedField {
    if let Some(word) = unnamed.words.last_mut() {
        *word = format!("{word}_{number}");
    }
    if unnamed.field.many != Many::List
        && let Some(position) = in_kettle_spelling(&unnamed.field.position)
    {
        unnamed.field.position = position;
    }
    unnamed
}

/// The position in Kettle's spelling, if that can say it: `line[2]/@n` is `E=line/2, A=n/1`.
fn in_kettle_spelling(position: &str) -> Option<String> {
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
