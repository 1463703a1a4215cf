//! Evaluates expressions on a [`Tree`].
//!
//! The type of each part of an expression is known beforehand. So there is a function for each type, which works
//! out the parts of that type and converts the others.

mod axes;
mod caches;
mod column;
mod compare;
mod functions;
mod paths;
mod program;

use std::borrow::Cow;

pub use self::program::{Compiler, Program};
use self::{caches::Caches, program::Op};
use super::{Arithmetic, NameRules, Node, Tree, ValueType, number};
use crate::{Error, Progress, Result};

/// How many nodes may be looked at for one tree, however small it is. That takes some ten seconds.
const FREE_VISITS: u64 = if cfg!(any(test, feature = "fuzz")) { 5_000_000 } else { 1_000_000_000 };
/// How many more may be for each of its nodes.
const VISITS_PER_NODE: u64 = 200;
/// So many bytes of text count as one look.
const BYTES_PER_VISIT: u64 = 64;
/// After so many looks, the limit is checked, and whether the run has been cancelled.
const VISITS_PER_CHECK: u64 = 1 << 16;

/// Runs the programs of one [`Compiler`], on one thread.
pub struct Evaluator<'p> {
    rules: &'p NameRules,
    progress: Option<&'p Progress>,
    caches: Caches,
    /// Empty lists, kept for their memory.
    spare_lists: Vec<Vec<Node>>,
    /// How many nodes have been looked at since the tree was last empty.
    visits: u64,
    next_check: u64,
    /// Whether this evaluation has calculated with a text that is neither a number nor empty.
    has_met_bad_number: bool,
    /// Once there is one, no axis has any nodes, so that the evaluation soon ends.
    failure: Option<Error>,
}

/// One evaluation.
struct Evaluation<'e, 'p, 't> {
    state: &'e mut Evaluator<'p>,
    tree: &'t Tree,
    /// What `current()` gives.
    row: Node,
}

/// XPath's context: a node, which is the so-manieth of so many.
#[derive(Clone, Copy)]
struct Focus {
    node: Node,
    position: usize,
    size: usize,
}

impl Focus {
    fn on(node: Node) -> Focus {
        Focus { node, position: 1, size: 1 }
    }
}

impl<'p> Evaluator<'p> {
    pub fn new(rules: &'p NameRules, progress: Option<&'p Progress>) -> Evaluator<'p> {
        let caches = Caches::default();
        Evaluator {
            rules,
            progress,
            caches,
            spare_lists: Vec::new(),
            visits: 0,
            next_check: 0,
            has_met_bad_number: false,
            failure: None,
        }
    }

    /// The nodes that a program selects from a row, in the document's order. Give the list back to be used again.
    pub fn nodes(&mut self, program: &Program, tree: &Tree, row: Node) -> Vec<Node> {
        Evaluation { state: self, tree, row }.nodes(program, Focus::on(row))
    }

    pub fn text<'t>(&mut self, program: &'t Program, tree: &'t Tree, row: Node) -> Cow<'t, str> {
        self.has_met_bad_number = false;
        Evaluation { state: self, tree, row }.text(program, Focus::on(row))
    }

    /// Whether the last text is NaN only because something is missing or empty, and not because it is no number.
    pub fn is_missing_number(&self, program: &Program, text: &str) -> bool {
        program.value_type == ValueType::Number && text == "NaN" && !self.has_met_bad_number
    }

    pub fn boolean(&mut self, program: &Program, tree: &Tree, row: Node) -> bool {
        Evaluation { state: self, tree, row }.boolean(program, Focus::on(row))
    }

    #[inline]
    pub fn give_back(&mut self, mut nodes: Vec<Node>) {
        nodes.clear();
        self.spare_lists.push(nodes);
    }

    /// Must be told when a node is dropped from the tree, with all after it.
    #[inline]
    pub fn forget_from(&mut self, node: Node) {
        self.caches.forget_from(node.index());
        if node.index() == 0 {
            self.visits = 0;
            self.next_check = VISITS_PER_CHECK;
        }
    }

    /// Forgets the tree, and any failure.
    pub fn clear(&mut self) {
        *self = Evaluator::new(self.rules, self.progress);
    }

    /// Why it has stopped, if it has. No result since then is right.
    pub fn failure(&self) -> Option<&Error> {
        self.failure.as_ref()
    }

    fn fail(&mut self, error: Error) {
        self.failure.get_or_insert(error);
        self.next_check = 0;
    }

    fn check(&self, tree: &Tree) -> Result<()> {
        self.progress.map_or(Ok(()), Progress::check)?;
        if self.visits <= FREE_VISITS + VISITS_PER_NODE * u64::from(tree.len()) {
            return Ok(());
        }
        let error =
            Error::new("it goes through the same nodes again for each row, and has passed the limit of a billion");
        Err(error
            .remedy("Find other records by a key, as in `//a[@id = current()/@ref]`, or take the nearest with `[1]`."))
    }
}

impl<'t> Evaluation<'_, '_, 't> {
    /// Counts a look at a node, and tells whether the evaluation may go on.
    #[inline]
    fn may_visit(&mut self) -> bool {
        self.state.visits += 1;
        self.state.visits < self.state.next_check || self.check()
    }

    #[cold]
    fn check(&mut self) -> bool {
        if self.state.failure.is_none() {
            match self.state.check(self.tree) {
                Ok(()) => self.state.next_check = self.state.visits + VISITS_PER_CHECK,
                Err(error) => self.state.fail(error),
            }
        }
        self.state.failure.is_none()
    }

    #[inline]
    fn new_list(&mut self) -> Vec<Node> {
        self.state.spare_lists.pop().unwrap_or_default()
    }

    fn boolean(&mut self, program: &'t Program, focus: Focus) -> bool {
        match (&program.op, program.value_type) {
            (Op::Or(parts), _) => parts.iter().any(|part| self.boolean(part, focus)),
            (Op::And(parts), _) => parts.iter().all(|part| self.boolean(part, focus)),
            (Op::Compare(comparison, sides), _) => self.compare(*comparison, sides, focus),
            (Op::HasText(text), _) => self.tree.read_if_equal(focus.node, text),
            (Op::IsAmong(nodes), _) => {
                self.with_nodes(nodes, focus, |_, nodes| nodes.binary_search(&focus.node).is_ok())
            }
            (Op::Remembered(remembered), ValueType::Boolean) => self.recall(remembered, focus).number != 0.0,
            (Op::Call(function, arguments), ValueType::Boolean) => self.call_for_boolean(*function, arguments, focus),
            (_, ValueType::Number) => self.number(program, focus).abs() > 0.0,
            (_, ValueType::Text) => !self.text(program, focus).is_empty(),
            _ => self.has_nodes(program, focus),
        }
    }

    fn number(&mut self, program: &'t Program, focus: Focus) -> f64 {
        match (&program.op, program.value_type) {
            (Op::Number(number), _) => *number,
            (Op::Negate(inner), _) => -self.number(inner, focus),
            (Op::Calculate(arithmetic, sides), _) => {
                let (left, right) = (self.number(&sides[0], focus), self.number(&sides[1], focus));
                match arithmetic {
                    Arithmetic::Add => left + right,
                    Arithmetic::Subtract => left - right,
                    Arithmetic::Multiply => left * right,
                    Arithmetic::Divide => left / right,
                    Arithmetic::Remainder => left % right,
                }
            }
            (Op::RunningTotal(total), _) => self.running_total(total, focus),
            (Op::Remembered(remembered), ValueType::Number) => self.recall(remembered, focus).number,
            (Op::Call(function, arguments), ValueType::Number) => self.call_for_number(*function, arguments, focus),
            (_, ValueType::Boolean) => f64::from(self.boolean(program, focus)),
            _ => {
                let text = self.text(program, focus);
                self.operand(&text)
            }
        }
    }

    /// A text as a number to calculate with.
    fn operand(&mut self, text: &str) -> f64 {
        number(text).unwrap_or_else(|| {
            self.state.has_met_bad_number |= !text.trim_ascii().is_empty();
            f64::NAN
        })
    }

    fn text(&mut self, program: &'t Program, focus: Focus) -> Cow<'t, str> {
        let text = match (&program.op, program.value_type) {
            (Op::Text(text), _) => text.into(),
            (Op::Remembered(remembered), ValueType::Text) => self.recall(remembered, focus).text.clone().into(),
            (Op::Call(function, arguments), ValueType::Text) => self.call_for_text(*function, arguments, focus),
            (_, ValueType::Boolean) => if self.boolean(program, focus) { "true" } else { "false" }.into(),
            (_, ValueType::Number) => print_number(self.number(program, focus)).into(),
            _ => self.first_node(program, focus).map_or("".into(), |node| self.tree.read(node)),
        };
        // Searching a long text again for each row is as slow as going through its nodes.
        self.state.visits += text.len() as u64 / BYTES_PER_VISIT;
        if self.may_visit() { text } else { "".into() }
    }
}

/// As XPath prints it: with the fewest digits that read back the same, and never an exponent.
fn print_number(number: f64) -> String {
    // Whole numbers are the most common, and this also takes the minus off a zero.
    let whole = number as i32;
    if f64::from(whole) == number {
        itoa::Buffer::new().format(whole).into()
    } else if number.is_infinite() {
        if number > 0.0 { "Infinity" } else { "-Infinity" }.into()
    } else if (1e-4..1e9).contains(&number.abs()) {
        // zmij is the fastest, and within this range it writes no exponent.
        zmij::Buffer::new().format_finite(number).into()
    } else {
        number.to_string()
    }
}
