//! XPath: its syntax, which names it accepts, and the two ways in which it is followed.
//!
//! Any text is read as an [`Expr`]. Most are *plain* paths: a [`Location`], which leads to the rows, or a
//! [`Position`], which leads from a row to a value. Both are a list of [`Hop`]s, and tables, Extract and
//! discovery all follow them with a [`Matcher`] while the document streams by.
//!
//! Any other expression is a [`Program`] that an [`Evaluator`] runs on a [`Tree`]. That holds only the nodes
//! in the expression's [`Footprint`].

mod column;
mod display;
mod evaluate;
mod expr;
mod footprint;
mod function;
mod left_out;
mod matcher;
mod names;
mod plain;
mod row_choice;
mod rules;
mod selection;
mod syntax;
mod tree;

pub use column::{CellAttribute, CellSpan};
pub use display::literal;
pub use evaluate::{Compiler, Evaluator, Program};
pub use expr::{Arithmetic, Axis, AxisStep, Comparison, Expr, NodeTest, Origin, Path, ValueType};
pub use footprint::{Base, Footprint, Part, Spot};
pub use function::{FUNCTIONS, Function, Signature};
pub use left_out::{AND_ALL_INSIDE, LeftOutPath};
pub use matcher::{Matcher, NameIndex, Pending};
pub use names::{Name, is_local_name, is_name, is_name_char, is_name_start, is_same, local_part, split_name};
pub use plain::KnownAncestors;
pub use row_choice::RowChoice;
pub use rules::{NameRules, fold_case};
pub use selection::Selection;
pub use syntax::is_kettle_position;
pub use tree::{Flag, NameId, Node, NodeKind, Tree, View};

/// A plain path from a row to a value.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Position {
    pub start: Start,
    pub hops: Vec<Hop>,
    pub leaf: Leaf,
}

/// A plain path from the document, or from a parent's row, to a row element.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location {
    /// At least one. None has `[last()]`, and no `//` follows a predicate.
    pub hops: Vec<Hop>,
}

/// Where a position sets out from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Start {
    /// So many elements above the row; 0 is the row itself.
    Up(usize),
    /// Above the root element.
    Document,
}

/// A move down to an element.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Hop {
    /// Written `//`: the element may be at any depth.
    pub any_depth: bool,
    pub name: NameTest,
    pub predicates: Vec<Predicate>,
}

/// The names that a hop or an attribute accepts.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum NameTest {
    /// `*`
    Any,
    /// `b` or `p:b`, under the step's rules for namespaces.
    Named(String),
    /// `*[name()='p:b']`: as the file spells it.
    Qualified(String),
    /// `*[local-name()='b']`: in any namespace.
    Local(String),
}

/// A condition in square brackets.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Predicate {
    /// `[2]`
    Nth(u32),
    /// `[position() > 2]`
    Count(Comparison, u32),
    /// `[column()=3]`, on a hop that names its element.
    Column(u32),
    /// `[last()]`
    Last,
    /// `[@k='v']` or `[c='v']`
    Equals(Position, String),
    /// `[@k=1]`, which `1.0` and ` 01` pass too.
    EqualsNumber(Position, String),
    /// `[@k]` or `[c]`
    Has(Position),
}

/// What is read from the element that the hops lead to.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Leaf {
    /// All the text inside it.
    Element,
    /// `text()`: its text without that of its children.
    OwnText,
    Attribute(NameTest),
    /// `name()`
    Name,
    /// `local-name()`
    LocalName,
}

impl NameTest {
    /// The name that it asks for, or `*`.
    pub fn name(&self) -> &str {
        match self {
            NameTest::Any => "*",
            NameTest::Named(name) | NameTest::Qualified(name) | NameTest::Local(name) => name,
        }
    }

    /// Whether some name may pass both tests, under any rules.
    pub fn may_overlap(&self, other: &NameTest) -> bool {
        let is_any = *self == NameTest::Any || *other == NameTest::Any;
        is_any || fold_case(local_part(self.name())).eq(fold_case(local_part(other.name())))
    }

    /// Whether it surely accepts every name that the other does.
    pub fn covers(&self, other: &NameTest) -> bool {
        *self == NameTest::Any || self == other
    }
}

impl Predicate {
    /// Whether it needs a counter of the elements that come to it.
    pub fn counts(&self) -> bool {
        matches!(self, Predicate::Nth(_) | Predicate::Count(..))
    }

    /// The path that it asks about, unless it only counts.
    pub fn path(&self) -> Option<&Position> {
        match self {
            Predicate::Nth(_) | Predicate::Count(..) | Predicate::Column(_) | Predicate::Last => None,
            Predicate::Equals(path, _) | Predicate::EqualsNumber(path, _) | Predicate::Has(path) => Some(path),
        }
    }
}

impl Hop {
    /// A hop without predicates.
    pub fn to(name: NameTest, any_depth: bool) -> Hop {
        Hop { any_depth, name, predicates: Vec::new() }
    }

    /// Whether an element's start tag is enough to tell if it passes the predicates.
    pub fn is_decided_by_tag(&self) -> bool {
        self.predicates.iter().all(|predicate| match predicate {
            Predicate::Nth(_) | Predicate::Count(..) | Predicate::Column(_) => true,
            Predicate::Last => false,
            Predicate::Equals(key, _) | Predicate::EqualsNumber(key, _) | Predicate::Has(key) => key.is_in_tag(),
        })
    }
}

impl Position {
    /// Whether it reads only the start tag of the element that it sets out from.
    pub fn is_in_tag(&self) -> bool {
        self.hops.is_empty() && !matches!(self.leaf, Leaf::Element | Leaf::OwnText)
    }
}

/// XPath's `Number`, with an optional minus and white space around it.
pub fn number(text: &str) -> Option<f64> {
    let text = text.trim_ascii();
    let digits = text.strip_prefix('-').unwrap_or(text);
    // Rust would also take `1e3`, `+1` and `inf`.
    let is_plain = digits.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.');
    if is_plain { text.parse().ok() } else { None }
}
