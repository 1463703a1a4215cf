//! Tells, without a document, which kinds of node an expression may select.

use super::{Axis, AxisStep, Expr, Function, NodeTest, Origin, Path};

/// The kinds of node that an expression may select from an element or the document.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Selection {
    pub elements: bool,
    pub attributes: bool,
    /// Texts, comments, instructions, namespaces, and the names of `a/name()`.
    pub others: bool,
}

const NOTHING: Selection = Selection { elements: false, attributes: false, others: false };
const ELEMENTS: Selection = Selection { elements: true, ..NOTHING };

impl Selection {
    /// The document counts as an element. An expression that gives a value selects nothing.
    pub fn of(expr: &Expr) -> Selection {
        match expr {
            Expr::Union(branches) => branches.iter().map(Selection::of).fold(NOTHING, Selection::with),
            Expr::Filter(nodes, _) => Selection::of(nodes),
            Expr::Call(Function::Current | Function::Id, _) => ELEMENTS,
            Expr::Path(Path { origin, steps }) => {
                let start = if let Origin::Nodes(nodes) = origin { Selection::of(nodes) } else { ELEMENTS };
                steps.iter().fold(start, Selection::along)
            }
            _ => NOTHING,
        }
    }

    fn with(self, other: Selection) -> Selection {
        Selection {
            elements: self.elements || other.elements,
            attributes: self.attributes || other.attributes,
            others: self.others || other.others,
        }
    }

    fn along(self, step: &AxisStep) -> Selection {
        let others = Selection { others: true, ..NOTHING };
        match (step.axis, &step.test) {
            (Axis::Attribute, _) => Selection { attributes: true, ..NOTHING },
            (Axis::Namespace, _) => others,
            (_, NodeTest::Name(_) | NodeTest::Prefix(_)) | (Axis::Parent | Axis::Ancestor, NodeTest::Any) => ELEMENTS,
            (Axis::Itself, NodeTest::Any) => self,
            (Axis::AncestorOrSelf, NodeTest::Any) => self.with(ELEMENTS),
            (Axis::DescendantOrSelf, NodeTest::Any) => self.with(ELEMENTS).with(others),
            (_, NodeTest::Any) => ELEMENTS.with(others),
            _ => others,
        }
    }
}
