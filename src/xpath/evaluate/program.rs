//! Makes an expression ready to be evaluated for many rows.
//!
//! Taken as they are written, three kinds of expression would go through the same nodes again for each row:
//!
//! ```text
//! sum(../line/qty)                      Remembered      worked out once for each parent
//! //customer[@id = current()/@by]       Lookup          the customers get an index
//! count(preceding-sibling::order)       RunningTotal    it goes on from the last row's count
//! ```

use std::slice;

use crate::xpath::{Arithmetic, Axis, AxisStep, Comparison, Expr, Function, NodeTest, Origin, Path, ValueType};

/// An expression that an [`Evaluator`](super::Evaluator) can run.
pub struct Program {
    pub(super) op: Op,
    pub value_type: ValueType,
}

/// The variants mean what those of [`Expr`] do.
pub(super) enum Op {
    Text(String),
    Number(f64),
    Or(Vec<Program>),
    And(Vec<Program>),
    Compare(Comparison, Box<[Program; 2]>),
    Calculate(Arithmetic, Box<[Program; 2]>),
    Negate(Box<Program>),
    Call(Function, Vec<Program>),
    IsAmong(Box<Program>),
    Union(Vec<Program>),
    Filter(Box<Program>, Vec<Program>),
    Context,
    Document,
    Path(Box<Program>, Vec<ProgramStep>),
    Remembered(Box<Remembered>),
    Lookup(Box<Lookup>),
    RunningTotal(Box<RunningTotal>),
    /// The predicate `[.='Name']`. A node that it turns away stays unread, as it does under a plain path.
    HasText(String),
}

pub(super) struct ProgramStep {
    pub axis: Axis,
    pub test: NodeTest,
    /// The predicates before the first that counts. Each node can be tested as it is found.
    pub conditions: Vec<Program>,
    /// How many nodes are enough: one for `following-sibling::a[1]`.
    pub enough: usize,
    pub later_predicates: Vec<Program>,
}

/// A value that stays the same as long as `anchor` selects the same nodes.
pub(super) struct Remembered {
    pub cache: usize,
    pub anchor: Program,
    pub value: Program,
}

/// Those of some remembered records that pass predicates which depend on the row.
pub(super) struct Lookup {
    pub records: Remembered,
    /// Each entry is one condition, with a key for each side of its `or`. That with the fewest records is used.
    pub keys: Vec<Vec<LookupKey>>,
    pub predicates: Vec<Program>,
    /// Whether the predicates count in each parent anew.
    pub counts_by_parent: bool,
}

/// The two sides of `[@id = current()/@by]`.
pub(super) struct LookupKey {
    /// Without it, a record's key is its position.
    pub of_record: Option<Program>,
    pub wanted: Program,
    pub is_number: bool,
}

/// The total of a number over all nodes on a preceding axis.
pub(super) struct RunningTotal {
    pub cache: usize,
    /// The node that the axis starts from.
    pub from: Program,
    pub axis: Axis,
    /// What one node adds.
    pub each: Program,
}

/// What the value of an expression depends on.
#[derive(PartialEq)]
enum Dependence {
    Nothing,
    Document,
    /// The nodes that this path leads up to, and perhaps the document.
    Anchor(Path),
    Context,
}

/// Compiles the programs of one evaluator, and gives each a cache of its own where it needs one.
#[derive(Default)]
pub struct Compiler {
    cache_count: usize,
}

impl Compiler {
    pub fn compile(&mut self, expr: &Expr) -> Program {
        if searches(expr)
            && let Some(remembered) = self.remembered(expr)
        {
            return Program { op: Op::Remembered(Box::new(remembered)), value_type: expr.value_type() };
        }
        self.as_written(expr)
    }

    fn all(&mut self, exprs: &[Expr]) -> Vec<Program> {
        exprs.iter().map(|expr| self.compile(expr)).collect()
    }

    fn boxed(&mut self, expr: &Expr) -> Box<Program> {
        Box::new(self.compile(expr))
    }

    fn both(&mut self, sides: &[Expr; 2]) -> Box<[Program; 2]> {
        Box::new(sides.each_ref().map(|side| self.compile(side)))
    }

    fn new_cache(&mut self) -> usize {
        self.cache_count += 1;
        self.cache_count - 1
    }

    fn as_written(&mut self, expr: &Expr) -> Program {
        let op = match expr {
            Expr::Text(text) => Op::Text(text.clone()),
            Expr::Number(number) => Op::Number(*number),
            Expr::Or(parts) => Op::Or(self.all(parts)),
            Expr::And(parts) => Op::And(self.all(parts)),
            Expr::Compare(comparison, sides) => Op::Compare(*comparison, self.both(sides)),
            Expr::Calculate(arithmetic, sides) => Op::Calculate(*arithmetic, self.both(sides)),
            Expr::Negate(inner) => Op::Negate(self.boxed(inner)),
            Expr::IsAmong(nodes) => Op::IsAmong(self.boxed(nodes)),
            Expr::Union(branches) => Op::Union(self.all(branches)),
            Expr::Call(function, arguments) => match self.running_total(*function, arguments) {
                Some(total) => Op::RunningTotal(Box::new(total)),
                None => Op::Call(*function, self.all(arguments)),
            },
            Expr::Filter(nodes, predicates) => {
                let lookup = if expr.uses_current() { self.lookup(nodes, predicates, false) } else { None };
                lookup.unwrap_or_else(|| Op::Filter(self.boxed(nodes), self.all(predicates)))
            }
            Expr::Path(path) => self.path(path),
        };
        Program { op, value_type: expr.value_type() }
    }

    fn path(&mut self, path: &Path) -> Op {
        let (start, steps) = self.start_with_lookup(path).unwrap_or_else(|| {
            let start = match &path.origin {
                Origin::Context => Op::Context,
                Origin::Document => Op::Document,
                Origin::Nodes(nodes) => self.compile(nodes).op,
            };
            (start, &path.steps)
        });
        if steps.is_empty() {
            return start;
        }
        let mut compiled = Vec::new();
        let mut steps = steps.iter().peekable();
        while let Some(step) = steps.next() {
            // `//a` need not list every node first, unless `a` is counted in each parent.
            let is_double_slash = step.is_all_of(Axis::DescendantOrSelf);
            let may_merge =
                |next: &&AxisStep| next.axis == Axis::Child && !next.counts() && next.test != NodeTest::JoinedText;
            compiled.push(match steps.next_if(|next| is_double_slash && may_merge(next)) {
                Some(child) => self.step(Axis::Descendant, child),
                None => self.step(step.axis, step),
            });
        }
        Op::Path(Box::new(Program { op: start, value_type: ValueType::Nodes }), compiled)
    }

    fn step(&mut self, axis: Axis, step: &AxisStep) -> ProgramStep {
        let (conditions, later) = step.predicates.split_at(count_conditions(&step.predicates));
        ProgramStep {
            axis,
            test: step.test.clone(),
            conditions: conditions.iter().map(|condition| self.condition(axis, condition)).collect(),
            enough: later.first().and_then(last_position).map_or(usize::MAX, |last| last as usize),
            later_predicates: self.all(later),
        }
    }

    /// Many rows test the same ancestor, so what has been found out about the last one is remembered.
    fn condition(&mut self, axis: Axis, condition: &Expr) -> Program {
        if let Some(text) = wanted_text(condition) {
            return Program { op: Op::HasText(text.into()), value_type: ValueType::Boolean };
        }
        if !leads_up(axis) || !searches(condition) || condition.uses_current() {
            return self.compile(condition);
        }
        let value = self.compile(&Expr::Call(Function::Boolean, vec![condition.clone()]));
        let anchor = Program { op: Op::Context, value_type: ValueType::Nodes };
        let remembered = Remembered { cache: self.new_cache(), anchor, value };
        Program { op: Op::Remembered(Box::new(remembered)), value_type: ValueType::Boolean }
    }

    fn remembered(&mut self, expr: &Expr) -> Option<Remembered> {
        let anchor = match dependence(expr) {
            Dependence::Document => Path { origin: Origin::Document, steps: Vec::new() },
            Dependence::Anchor(path) => path,
            Dependence::Nothing | Dependence::Context => return None,
        };
        let anchor = self.as_written(&Expr::Path(anchor));
        Some(Remembered { cache: self.new_cache(), anchor, value: self.as_written(expr) })
    }

    /// The path as far as its first predicate with `current()`, if that can be a lookup, and the steps after it.
    fn start_with_lookup<'e>(&mut self, path: &'e Path) -> Option<(Op, &'e [AxisStep])> {
        let first_with_current = |step: &AxisStep| step.predicates.iter().position(Expr::uses_current);
        let (index, split) =
            path.steps.iter().enumerate().find_map(|(index, step)| Some((index, first_with_current(step)?)))?;
        let mut records = Path { origin: path.origin.clone(), steps: path.steps[..=index].into() };
        let predicates = records.steps[index].predicates.split_off(split);
        let is_child = path.steps[index].axis == Axis::Child;
        if !is_child && predicates.iter().any(Expr::counts) {
            return None;
        }
        Some((self.lookup(&Expr::Path(records), &predicates, is_child)?, &path.steps[index + 1..]))
    }

    fn lookup(&mut self, records: &Expr, predicates: &[Expr], counts_by_parent: bool) -> Option<Op> {
        let records = self.remembered(records)?;
        // `[a and b]` is `[a][b]`, as long as neither part would count.
        let (conditions, later) = predicates.split_at(count_conditions(predicates));
        let split = conditions.iter().flat_map(|condition| match condition {
            Expr::And(parts) if !parts.iter().any(Expr::counts) => parts,
            _ => slice::from_ref(condition),
        });
        let mut predicates: Vec<&Expr> = split.chain(later).collect();
        let condition_count = predicates.len() - later.len();

        let mut keyed: Vec<(usize, Vec<LookupKey>)> = Vec::new();
        if let Some(wanted) = predicates.first().copied().and_then(wanted_position) {
            keyed.push((0, vec![LookupKey { of_record: None, wanted: self.compile(wanted), is_number: true }]));
        }
        for (index, condition) in predicates[..condition_count].iter().enumerate() {
            keyed.extend(self.keys_of(condition).map(|keys| (index, keys)));
        }
        // Of several it is not known yet which will be used, so each is tested too.
        if let [(only, _)] = keyed[..] {
            predicates.remove(only);
        }
        let keys = keyed.into_iter().map(|(_, keys)| keys).collect();
        let predicates = predicates.into_iter().map(|predicate| self.compile(predicate)).collect();
        Some(Op::Lookup(Box::new(Lookup { records, keys, predicates, counts_by_parent })))
    }

    /// The keys that find all records which meet a condition: one for `a = current()/x`, or one for each side of `or`.
    fn keys_of(&mut self, condition: &Expr) -> Option<Vec<LookupKey>> {
        let sides = if let Expr::Or(sides) = condition { sides } else { slice::from_ref(condition) };
        let pairs: Vec<_> = sides.iter().map(key_and_wanted).collect::<Option<_>>()?;
        let key = |(key, wanted): (&Expr, &Expr)| LookupKey {
            of_record: Some(self.compile(key)),
            wanted: self.compile(wanted),
            is_number: [key, wanted].iter().any(|side| side.value_type() == ValueType::Number),
        };
        Some(pairs.into_iter().map(key).collect())
    }

    /// For `count(preceding::a)`, and for `count` or `sum` of a path such as `../preceding-sibling::a/b/@c`.
    fn running_total(&mut self, function: Function, arguments: &[Expr]) -> Option<RunningTotal> {
        let [Expr::Path(Path { origin, steps })] = arguments else { return None };
        let is_from_one_node = match origin {
            Origin::Nodes(nodes) => matches!(**nodes, Expr::Call(Function::Current, _)),
            Origin::Context | Origin::Document => true,
        };
        let (upward, steps) = steps.split_at(steps.iter().take_while(|step| step.axis == Axis::Parent).count());
        let (back, downward) = steps.split_first()?;
        let adds_up = match (function, back.axis) {
            (Function::Count | Function::Sum, Axis::PrecedingSibling) => {
                downward.iter().all(|step| step.axis.leads_down())
            }
            // A predicate could not be tested yet on an element that is still open.
            (Function::Count, Axis::Preceding) => downward.is_empty() && back.predicates.iter().all(is_about_tag),
            _ => false,
        };
        let from_one = Expr::path([&[AxisStep { axis: Axis::Itself, ..back.clone() }], downward].concat());
        if !is_from_one_node || !adds_up || back.counts() || from_one.uses_current() {
            return None;
        }
        Some(RunningTotal {
            cache: self.new_cache(),
            from: self.compile(&Expr::Path(Path { origin: origin.clone(), steps: upward.into() })),
            axis: back.axis,
            each: self.compile(&Expr::Call(function, vec![from_one])),
        })
    }
}

/// Whether an expression asks only about the attributes of its context node.
fn is_about_tag(expr: &Expr) -> bool {
    match expr {
        Expr::Path(Path { origin: Origin::Context, steps }) => {
            matches!(&steps[..], [step] if step.axis == Axis::Attribute && step.predicates.is_empty())
        }
        Expr::Path(_) | Expr::Filter(..) | Expr::Call(Function::Id, _) => false,
        _ => expr.parts().0.iter().all(is_about_tag),
    }
}

/// How many predicates stand before the first that counts.
fn count_conditions(predicates: &[Expr]) -> usize {
    predicates.iter().take_while(|predicate| !predicate.counts()).count()
}

/// The last position that can pass a predicate, if that is plain to see: 3 for `[3]` and for `[position() <= 3]`.
fn last_position(predicate: &Expr) -> Option<f64> {
    use Comparison::{Equal, Less, LessOrEqual};
    match predicate {
        Expr::Number(only) => Some(*only),
        Expr::Compare(Equal | Less | LessOrEqual, sides) => match &**sides {
            [Expr::Call(Function::Position, _), Expr::Number(last)] => Some(*last),
            _ => None,
        },
        _ => None,
    }
}

/// The text in `[.='Name']`.
fn wanted_text(predicate: &Expr) -> Option<&str> {
    let Expr::Compare(Comparison::Equal, sides) = predicate else { return None };
    match &**sides {
        [itself, Expr::Text(text)] if *itself == Expr::path(Vec::new()) => Some(text),
        _ => None,
    }
}

/// The number in `[current()/@n + 1]` or `[position() = current()/@n + 1]`.
fn wanted_position(predicate: &Expr) -> Option<&Expr> {
    let wanted = match predicate {
        Expr::Compare(Comparison::Equal, sides) => match &**sides {
            [Expr::Call(Function::Position, _), other] | [other, Expr::Call(Function::Position, _)] => other,
            _ => return None,
        },
        number if number.value_type() == ValueType::Number => number,
        _ => return None,
    };
    Some(wanted).filter(|wanted| !wanted.uses_context() && wanted.value_type() != ValueType::Boolean)
}

/// The sides of an `=` of which one depends only on the record and the other only on the row.
fn key_and_wanted(condition: &Expr) -> Option<(&Expr, &Expr)> {
    match condition {
        Expr::Compare(Comparison::Equal, sides) if sides.iter().all(|side| side.value_type() != ValueType::Boolean) => {
            let [left, right] = &**sides;
            let will_do =
                |(key, wanted): &(&Expr, &Expr)| !key.uses_current() && wanted.uses_current() && !wanted.uses_context();
            [(left, right), (right, left)].into_iter().find(will_do)
        }
        _ => None,
    }
}

/// Whether it may go through many nodes, so that its value is worth remembering.
fn searches(expr: &Expr) -> bool {
    let is_search = |step: &AxisStep| !leads_up(step.axis) && !matches!(step.axis, Axis::Attribute | Axis::Itself);
    let (operands, predicates) = expr.parts();
    matches!(expr, Expr::Path(path) if path.steps.iter().any(is_search))
        || operands.iter().chain(predicates).any(searches)
}

fn leads_up(axis: Axis) -> bool {
    matches!(axis, Axis::Parent | Axis::Ancestor | Axis::AncestorOrSelf)
}

/// The first steps, as far as they lead up. Of `ancestor::a[@k]/..` that is `ancestor::a`, which decides the rest.
fn way_up(steps: &[AxisStep]) -> Vec<AxisStep> {
    let mut upward = Vec::new();
    for step in steps.iter().take_while(|step| leads_up(step.axis)) {
        upward.push(AxisStep::new(step.axis, step.test.clone()));
        if !step.predicates.is_empty() {
            break;
        }
    }
    upward
}

fn dependence(expr: &Expr) -> Dependence {
    let (operands, predicates) = expr.parts();
    if predicates.into_iter().any(Expr::uses_current) {
        return Dependence::Context;
    }
    let own = match expr {
        Expr::Path(Path { origin, steps }) => {
            let upward = Path { origin: origin.clone(), steps: way_up(steps) };
            match origin {
                Origin::Document => Dependence::Document,
                Origin::Context if upward.steps.is_empty() => Dependence::Context,
                Origin::Context => Dependence::Anchor(upward),
                Origin::Nodes(nodes) if matches!(**nodes, Expr::Call(Function::Current, _)) => {
                    return Dependence::Anchor(upward);
                }
                Origin::Nodes(_) => Dependence::Nothing,
            }
        }
        Expr::Call(Function::Id, _) => Dependence::Document,
        Expr::Call(Function::Position | Function::Last | Function::Lang | Function::Column | Function::Current, _)
        | Expr::IsAmong(_) => Dependence::Context,
        _ => Dependence::Nothing,
    };
    operands.iter().map(dependence).fold(own, |a, b| match (a, b) {
        (Dependence::Nothing, other) | (other, Dependence::Nothing) => other,
        (Dependence::Document, other) | (other, Dependence::Document) => other,
        (a, b) if a == b => a,
        _ => Dependence::Context,
    })
}
