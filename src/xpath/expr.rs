//! Any XPath 1.0 expression, as the parser gives it.

use super::{Function, NameTest};

/// An expression, or a part of one.
#[derive(Clone, Debug, PartialEq)]
pub enum Expr {
    Text(String),
    Number(f64),
    Or(Vec<Expr>),
    And(Vec<Expr>),
    Compare(Comparison, Box<[Expr; 2]>),
    Calculate(Arithmetic, Box<[Expr; 2]>),
    Negate(Box<Expr>),
    Call(Function, Vec<Expr>),
    Union(Vec<Expr>),
    /// `(a/b)[1]`: the predicates count through all the nodes, whatever their parents.
    Filter(Box<Expr>, Vec<Expr>),
    Path(Path),
    /// Whether the context node is one of these nodes. No syntax spells it.
    IsAmong(Box<Expr>),
}

/// The type of an expression's value. In XPath 1.0 it never depends on the data.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ValueType {
    Nodes,
    Text,
    Number,
    Boolean,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Comparison {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Path {
    pub origin: Origin,
    /// `.` is not among them, and `//` is `descendant-or-self::node()`.
    pub steps: Vec<AxisStep>,
}

/// What a path starts from.
#[derive(Clone, Debug, PartialEq)]
pub enum Origin {
    /// The row or, inside a predicate, the node that is being tested.
    Context,
    Document,
    /// As in `(a | b)/c` and `current()/@id`.
    Nodes(Box<Expr>),
}

/// One part of a path, such as `following-sibling::b[1]`.
#[derive(Clone, Debug, PartialEq)]
pub struct AxisStep {
    pub axis: Axis,
    pub test: NodeTest,
    pub predicates: Vec<Expr>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Axis {
    Child,
    Attribute,
    Parent,
    Ancestor,
    AncestorOrSelf,
    Descendant,
    DescendantOrSelf,
    FollowingSibling,
    PrecedingSibling,
    Following,
    Preceding,
    Namespace,
    Itself,
}

/// Which of the nodes on an axis are taken.
#[derive(Clone, Debug, PartialEq)]
pub enum NodeTest {
    Name(NameTest),
    /// `p:*`
    Prefix(String),
    /// `node()`
    Any,
    /// `text()`
    Text,
    /// `text()` where it gives a value: all of an element's own texts as one node.
    JoinedText,
    Comment,
    /// `processing-instruction()`, perhaps with a name.
    Instruction(Option<String>),
    /// The `name()` in `a/name()`, on the self axis: the same node, but its name is its value.
    AsName,
    /// The same for `a/local-name()`.
    AsLocalName,
}

impl Axis {
    /// Each axis with its name and what it leads to.
    pub const ALL: [(Axis, &str, &str); 13] = [
        (Axis::Ancestor, "ancestor", "The elements around this one, the nearest first"),
        (Axis::AncestorOrSelf, "ancestor-or-self", "This element and those around it"),
        (Axis::Attribute, "attribute", "Its attributes, the same as @"),
        (Axis::Child, "child", "The elements directly inside it"),
        (Axis::Descendant, "descendant", "The elements inside it, at any depth"),
        (Axis::DescendantOrSelf, "descendant-or-self", "This element and those inside it"),
        (Axis::Following, "following", "All elements that start after its end"),
        (Axis::FollowingSibling, "following-sibling", "The later elements in the same parent"),
        (Axis::Namespace, "namespace", "The namespaces that it can use"),
        (Axis::Parent, "parent", "The element directly around it"),
        (Axis::Preceding, "preceding", "All elements that end before its start, the nearest first"),
        (Axis::PrecedingSibling, "preceding-sibling", "The earlier elements in the same parent, the nearest first"),
        (Axis::Itself, "self", "This element"),
    ];

    /// Whether its predicates count against the order of the document.
    pub fn is_reverse(self) -> bool {
        matches!(self, Axis::Ancestor | Axis::AncestorOrSelf | Axis::Preceding | Axis::PrecedingSibling)
    }

    /// Whether it stays inside the node that it starts from.
    pub fn leads_down(self) -> bool {
        use Axis::*;
        matches!(self, Child | Attribute | Namespace | Descendant | DescendantOrSelf | Itself)
    }
}

impl Comparison {
    pub fn sign(self) -> &'static str {
        match self {
            Comparison::Equal => "=",
            Comparison::NotEqual => "!=",
            Comparison::Less => "<",
            Comparison::LessOrEqual => "<=",
            Comparison::Greater => ">",
            Comparison::GreaterOrEqual => ">=",
        }
    }

    pub fn holds(self, left: f64, right: f64) -> bool {
        match self {
            Comparison::Equal => left == right,
            Comparison::NotEqual => left != right,
            Comparison::Less => left < right,
            Comparison::LessOrEqual => left <= right,
            Comparison::Greater => left > right,
            Comparison::GreaterOrEqual => left >= right,
        }
    }
}

impl AxisStep {
    pub fn new(axis: Axis, test: NodeTest) -> AxisStep {
        AxisStep { axis, test, predicates: Vec::new() }
    }

    /// Whether it is `axis::node()` without predicates, as `..` and `//` are.
    pub fn is_all_of(&self, axis: Axis) -> bool {
        self.axis == axis && self.test == NodeTest::Any && self.predicates.is_empty()
    }

    /// Whether a predicate asks where a node stands among the others.
    pub fn counts(&self) -> bool {
        self.predicates.iter().any(Expr::counts)
    }
}

impl Expr {
    /// The path along these steps from the context node.
    pub fn path(steps: Vec<AxisStep>) -> Expr {
        Expr::Path(Path { origin: Origin::Context, steps })
    }

    pub fn value_type(&self) -> ValueType {
        match self {
            Expr::Text(_) => ValueType::Text,
            Expr::Number(_) | Expr::Calculate(..) | Expr::Negate(_) => ValueType::Number,
            Expr::Or(_) | Expr::And(_) | Expr::Compare(..) | Expr::IsAmong(_) => ValueType::Boolean,
            Expr::Union(_) | Expr::Filter(..) | Expr::Path(_) => ValueType::Nodes,
            Expr::Call(function, _) => function.signature().result,
        }
    }

    /// The sides of a union, or else just this expression.
    pub fn branches(&self) -> &[Expr] {
        if let Expr::Union(branches) = self { branches } else { std::slice::from_ref(self) }
    }

    /// The parts that have the same context node as this expression, and then its predicates, which have not.
    pub fn parts(&self) -> (&[Expr], Vec<&Expr>) {
        use std::slice::from_ref;
        match self {
            Expr::Text(_) | Expr::Number(_) => (&[], Vec::new()),
            Expr::Or(parts) | Expr::And(parts) | Expr::Call(_, parts) | Expr::Union(parts) => (parts, Vec::new()),
            Expr::Compare(_, sides) | Expr::Calculate(_, sides) => (&sides[..], Vec::new()),
            Expr::Negate(inner) | Expr::IsAmong(inner) => (from_ref(inner), Vec::new()),
            Expr::Filter(nodes, predicates) => (from_ref(nodes), predicates.iter().collect()),
            Expr::Path(Path { origin, steps }) => {
                let origin = if let Origin::Nodes(nodes) = origin { from_ref(&**nodes) } else { &[] };
                (origin, steps.iter().flat_map(|step| &step.predicates).collect())
            }
        }
    }

    /// Whether, as a predicate, it asks where a node stands among the others: `[2]` or `[position() < last()]`.
    pub fn counts(&self) -> bool {
        self.value_type() == ValueType::Number || self.uses_position()
    }

    pub fn uses_position(&self) -> bool {
        matches!(self, Expr::Call(Function::Position | Function::Last, _))
            || self.parts().0.iter().any(Expr::uses_position)
    }

    /// Whether it has `current()` anywhere.
    pub fn uses_current(&self) -> bool {
        self.calls(Function::Current)
    }

    /// Whether it calls this function anywhere.
    pub fn calls(&self, function: Function) -> bool {
        let (operands, predicates) = self.parts();
        matches!(self, Expr::Call(called, _) if *called == function)
            || operands.iter().chain(predicates).any(|part| part.calls(function))
    }

    /// The names of elements and attributes that it looks for, apart from those that have an alternative.
    pub fn needed_names(&self) -> Vec<&str> {
        let (operands, predicates) = self.parts();
        let mut names = Vec::new();
        if let Expr::Path(path) = self {
            let searches = |axis| {
                !matches!(axis, Axis::Itself | Axis::Parent | Axis::Ancestor | Axis::AncestorOrSelf | Axis::Namespace)
            };
            names.extend(path.steps.iter().filter(|step| searches(step.axis)).filter_map(|step| match &step.test {
                NodeTest::Name(name) if *name != NameTest::Any => Some(name.name()),
                _ => None,
            }));
        }
        if !matches!(self, Expr::Union(_) | Expr::Or(_)) {
            names.extend(operands.iter().chain(predicates).flat_map(Expr::needed_names));
        }
        names
    }

    /// Whether its value can differ from one context node to the next.
    pub fn uses_context(&self) -> bool {
        match self {
            Expr::Path(Path { origin: Origin::Context, .. }) | Expr::IsAmong(_) => true,
            Expr::Call(Function::Position | Function::Last | Function::Lang | Function::Column, _) => true,
            _ => self.parts().0.iter().any(Expr::uses_context),
        }
    }
}
