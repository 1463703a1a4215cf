//! The grammar of XPath 1.0. Each function is headed by its rule.

use super::mistake::Mistake;
use crate::xpath::{
    Arithmetic, Axis, AxisStep, Comparison, Expr, FUNCTIONS, Function, NameTest, NodeTest, Origin, Path, ValueType,
    is_name_char, is_name_start,
};

/// The longest expression, in bytes.
const MAX_LENGTH: usize = 100_000;
/// The most steps of one path. It is twice as many as elements may nest deep.
const MAX_STEPS: usize = 2000;
/// How deep brackets, calls and operators may stand inside each other. All that reads an expression recurses.
const MAX_DEPTH: usize = 64;

#[derive(Clone, Copy)]
enum Operator {
    Or,
    And,
    Compare(Comparison),
    Calculate(Arithmetic),
}

/// Each with how tightly it binds. `<=` stands before `<`, so that it is found first.
const OPERATORS: [(&str, u8, Operator); 13] = [
    ("or", 0, Operator::Or),
    ("and", 1, Operator::And),
    ("=", 2, Operator::Compare(Comparison::Equal)),
    ("!=", 2, Operator::Compare(Comparison::NotEqual)),
    ("<=", 3, Operator::Compare(Comparison::LessOrEqual)),
    ("<", 3, Operator::Compare(Comparison::Less)),
    (">=", 3, Operator::Compare(Comparison::GreaterOrEqual)),
    (">", 3, Operator::Compare(Comparison::Greater)),
    ("+", 4, Operator::Calculate(Arithmetic::Add)),
    ("-", 4, Operator::Calculate(Arithmetic::Subtract)),
    ("*", 5, Operator::Calculate(Arithmetic::Multiply)),
    ("div", 5, Operator::Calculate(Arithmetic::Divide)),
    ("mod", 5, Operator::Calculate(Arithmetic::Remainder)),
];

const NODE_TYPES: [&str; 4] = ["node", "text", "comment", "processing-instruction"];

type Parsed<T> = Result<T, Mistake>;

pub fn parse(text: &str) -> Parsed<Expr> {
    if text.trim().is_empty() {
        return Err(Mistake::new(0, "it is empty"));
    } else if text.len() > MAX_LENGTH {
        return Err(
            Mistake::new(0, "it is longer than the limit of 100,000 bytes").fix("Split it among several fields.")
        );
    }
    let mut parser = Parser { text, rest: text.trim_start(), depth: 0 };
    let expr = parser.expression(0)?;
    if parser.rest.is_empty() { Ok(expr) } else { Err(Mistake::no_operator(parser.at(), parser.rest)) }
}

/// Makes a `text()` at the end of a path give all of an element's own texts as one.
pub fn join_texts(expr: &mut Expr) {
    match expr {
        Expr::Union(branches) => branches.iter_mut().for_each(join_texts),
        Expr::Path(Path { steps, .. }) => {
            if let Some(last) = steps.last_mut().filter(|last| **last == AxisStep::new(Axis::Child, NodeTest::Text)) {
                last.test = NodeTest::JoinedText;
            }
        }
        _ => {}
    }
}

#[derive(Clone, Copy)]
struct Parser<'a> {
    text: &'a str,
    /// It never starts with white space.
    rest: &'a str,
    depth: usize,
}

impl<'a> Parser<'a> {
    /// `Expr ::= UnaryExpr (Operator UnaryExpr)*`, with only the operators that bind at least so tightly.
    fn expression(&mut self, least_binding: u8) -> Parsed<Expr> {
        let outer_depth = self.depth;
        self.go_deeper()?;
        let mut left = self.unary()?;
        while let Some((binding, operator)) = self.operator(least_binding)? {
            let right = self.expression(binding + 1)?;
            left = self.combine(left, operator, right)?;
        }
        self.depth = outer_depth;
        Ok(left)
    }

    fn operator(&mut self, least_binding: u8) -> Parsed<Option<(u8, Operator)>> {
        if let Some(mistake) = Mistake::foreign_sign(self.at(), self.rest) {
            return Err(mistake);
        }
        let mut ahead = *self;
        let word = ahead.local_name();
        let is_next = |sign: &str| word.map_or_else(|| self.rest.starts_with(sign), |word| word == sign);
        let next = OPERATORS.iter().find(|(sign, ..)| is_next(sign));
        let Some(&(sign, binding, operator)) = next.filter(|(_, binding, _)| *binding >= least_binding) else {
            return Ok(None);
        };
        self.eat(sign);
        Ok(Some((binding, operator)))
    }

    fn combine(&mut self, left: Expr, operator: Operator, right: Expr) -> Parsed<Expr> {
        let with_right = |mut parts: Vec<Expr>, right| {
            parts.push(right);
            parts
        };
        Ok(match (operator, left) {
            (Operator::Or, Expr::Or(parts)) => Expr::Or(with_right(parts, right)),
            (Operator::Or, left) => Expr::Or(vec![left, right]),
            (Operator::And, Expr::And(parts)) => Expr::And(with_right(parts, right)),
            (Operator::And, left) => Expr::And(vec![left, right]),
            (Operator::Compare(comparison), left) => {
                self.go_deeper()?;
                let mut sides = [left, right];
                sides.iter_mut().for_each(join_texts);
                Expr::Compare(comparison, Box::new(sides))
            }
            (Operator::Calculate(arithmetic), left) => {
                self.go_deeper()?;
                Expr::Calculate(arithmetic, Box::new([left, right]))
            }
        })
    }

    /// `UnaryExpr ::= '-' UnaryExpr | PathExpr ('|' PathExpr)*`
    fn unary(&mut self) -> Parsed<Expr> {
        if self.eat("-") {
            self.go_deeper()?;
            return Ok(Expr::Negate(Box::new(self.unary()?)));
        }
        let mut at = self.at();
        let mut last = self.path()?;
        let mut branches = Vec::new();
        loop {
            let goes_on = !self.rest.starts_with("||") && self.eat("|");
            if branches.is_empty() && !goes_on {
                return Ok(last);
            } else if last.value_type() != ValueType::Nodes {
                let mistake = Mistake::new(at, "only paths can stand beside `|`");
                return Err(mistake.fix("Write `or` between conditions, or `concat(a, b)` for one text."));
            }
            branches.extend_from_slice(last.branches());
            if !goes_on {
                return Ok(Expr::Union(branches));
            }
            at = self.at();
            last = self.path()?;
        }
    }

    /// `PathExpr ::= LocationPath | PrimaryExpr Predicate* (('/' | '//') RelativeLocationPath)?`
    fn path(&mut self) -> Parsed<Expr> {
        let mut steps = Vec::new();
        let origin = if self.rest.starts_with('/') {
            let mut ahead = *self;
            ahead.eat("/");
            if !ahead.rest.starts_with(|c| is_name_start(c) || "/.@*[".contains(c)) {
                *self = ahead;
            }
            Origin::Document
        } else if let Some(value) = self.filtered_primary()? {
            if !self.rest.starts_with('/') {
                return Ok(value);
            }
            self.need_nodes(&value, "To divide, write `div`.")?;
            Origin::Nodes(Box::new(value))
        } else {
            self.step(&mut steps)?;
            Origin::Context
        };
        while self.rest.starts_with('/') {
            if self.eat("//") {
                steps.push(AxisStep::new(Axis::DescendantOrSelf, NodeTest::Any));
            } else {
                self.eat("/");
            }
            self.step(&mut steps)?;
            if steps.len() > MAX_STEPS {
                return Err(Mistake::new(self.at(), "the path has more parts than the limit of 2,000").fix("Use `//`."));
            }
        }
        Ok(Expr::Path(Path { origin, steps }))
    }

    fn filtered_primary(&mut self) -> Parsed<Option<Expr>> {
        let Some(value) = self.primary()? else { return Ok(None) };
        if !self.rest.starts_with('[') {
            return Ok(Some(value));
        }
        self.need_nodes(&value, "Put the predicate after a name, as in `a[1]`.")?;
        Ok(Some(Expr::Filter(Box::new(value), self.predicates()?)))
    }

    fn need_nodes(&self, value: &Expr, fix: &str) -> Parsed<()> {
        match value.value_type() {
            ValueType::Nodes => Ok(()),
            _ => Err(Mistake::new(self.at(), "this can follow a path, but not a value").fix(fix)),
        }
    }

    /// `PrimaryExpr ::= '(' Expr ')' | Literal | Number | FunctionCall`, if one of those comes next.
    fn primary(&mut self) -> Parsed<Option<Expr>> {
        let at = self.at();
        if self.eat("(") {
            let inner = self.expression(0)?;
            self.close(at, ")")?;
            return Ok(Some(inner));
        } else if let Some(text) = self.literal()? {
            return Ok(Some(Expr::Text(text.into())));
        } else if let Some(number) = self.number() {
            return Ok(Some(Expr::Number(number)));
        }
        let mut ahead = *self;
        match ahead.name() {
            Some(name) if ahead.rest.starts_with('(') && !NODE_TYPES.contains(&name) => {
                *self = ahead;
                self.call(at, name).map(Some)
            }
            _ => Ok(None),
        }
    }

    /// `FunctionCall ::= FunctionName '(' (Expr (',' Expr)*)? ')'`, after its name, which stands at `at`.
    fn call(&mut self, at: usize, name: &str) -> Parsed<Expr> {
        let signature = FUNCTIONS.iter().find(|signature| signature.name() == name);
        let signature = signature.ok_or_else(|| Mistake::unknown_function(at, name))?;
        let opening = self.at();
        self.eat("(");
        let mut arguments = Vec::new();
        let mut has_more = !self.rest.starts_with(')');
        while has_more {
            arguments.push(self.expression(0)?);
            has_more = self.eat(",");
        }
        self.close(opening, ")")?;

        if arguments.len() < *signature.arguments.start() {
            return Err(Mistake::in_call(at, signature, "needs more arguments"));
        } else if arguments.len() > *signature.arguments.end() {
            return Err(Mistake::in_call(at, signature, "has too many arguments"));
        } else if arguments.is_empty() && signature.arguments.contains(&1) {
            arguments.push(Expr::path(Vec::new()));
        }
        if signature.function.needs_nodes() && arguments[0].value_type() != ValueType::Nodes {
            return Err(Mistake::in_call(at, signature, "needs a path, and not a value"));
        }
        Ok(Expr::Call(signature.function, arguments))
    }

    /// `Step ::= '.' | '..' | (AxisName '::' | '@')? NodeTest Predicate*`
    ///
    /// As in later versions of XPath, `.` and `..` may have predicates, and `name()` may be a step.
    fn step(&mut self, steps: &mut Vec<AxisStep>) -> Parsed<()> {
        let mut step = if self.eat("..") {
            AxisStep::new(Axis::Parent, NodeTest::Any)
        } else if self.eat(".") {
            AxisStep::new(Axis::Itself, NodeTest::Any)
        } else if let Some(test) = self.name_as_value() {
            AxisStep::new(Axis::Itself, test)
        } else {
            AxisStep::new(self.axis()?, self.node_test()?)
        };
        step.predicates = self.predicates()?;
        take_name_from_predicate(&mut step);
        // A `.` changes nothing, except that a `text()` before it is no longer the end of its path.
        if !step.is_all_of(Axis::Itself) || steps.last().is_some_and(|last| last.test == NodeTest::Text) {
            steps.push(step);
        }
        Ok(())
    }

    /// `name()` or `local-name()`, if one of those comes next.
    fn name_as_value(&mut self) -> Option<NodeTest> {
        let mut ahead = *self;
        let test = match ahead.local_name()? {
            "name" => NodeTest::AsName,
            "local-name" => NodeTest::AsLocalName,
            _ => return None,
        };
        let is_call = ahead.eat("(") && (ahead.eat(")") || (ahead.eat(".") && ahead.eat(")")));
        is_call.then(|| {
            *self = ahead;
            test
        })
    }

    fn axis(&mut self) -> Parsed<Axis> {
        if self.eat("@") {
            return Ok(Axis::Attribute);
        }
        let mut ahead = *self;
        let Some(name) = ahead.local_name().filter(|_| ahead.eat("::")) else { return Ok(Axis::Child) };
        let known = Axis::ALL.iter().find(|(_, known, _)| *known == name);
        let &(axis, ..) = known.ok_or_else(|| Mistake::unknown_axis(self.at(), name))?;
        *self = ahead;
        Ok(axis)
    }

    /// `NodeTest ::= '*' | NCName ':' '*' | QName | NodeType '(' ')' | 'processing-instruction' '(' Literal ')'`
    fn node_test(&mut self) -> Parsed<NodeTest> {
        let at = self.at();
        if self.eat("*") {
            // `*:b` is of XPath 2.0, and much used.
            let local = if self.eat(":") { self.local_name() } else { return Ok(NodeTest::Name(NameTest::Any)) };
            let local = local.ok_or_else(|| Mistake::no_value(self.at(), self.rest))?;
            return Ok(NodeTest::Name(NameTest::Local(local.into())));
        }
        let name = self.name().ok_or_else(|| Mistake::no_value(at, self.rest))?;
        if self.eat(":*") {
            return Ok(NodeTest::Prefix(name.into()));
        }
        let opening = self.at();
        if !self.eat("(") {
            return Ok(NodeTest::Name(NameTest::Named(name.into())));
        }
        let test = match name {
            "node" => NodeTest::Any,
            "text" => NodeTest::Text,
            "comment" => NodeTest::Comment,
            "processing-instruction" => NodeTest::Instruction(self.literal()?.map(String::from)),
            _ if FUNCTIONS.iter().any(|signature| signature.name() == name) => {
                let mistake = Mistake::new(at, "a function cannot be a part of a path");
                return Err(mistake.fix(format!("Put the path inside it, as in `{name}(a/b)`.")));
            }
            _ => return Err(Mistake::unknown_function(at, name)),
        };
        self.close(opening, ")")?;
        Ok(test)
    }

    /// `Predicate ::= '[' Expr ']'`, any number of times.
    fn predicates(&mut self) -> Parsed<Vec<Expr>> {
        let mut predicates = Vec::new();
        loop {
            let opening = self.at();
            if !self.eat("[") {
                return Ok(predicates);
            }
            predicates.push(self.expression(0)?);
            self.close(opening, "]")?;
        }
    }

    /// `Literal ::= '"' [^"]* '"' | "'" [^']* "'"`, if one comes next.
    fn literal(&mut self) -> Parsed<Option<&'a str>> {
        let Some(quote) = self.rest.chars().next().filter(|c| matches!(c, '"' | '\'')) else { return Ok(None) };
        let Some((text, _)) = self.rest[1..].split_once(quote) else {
            return Err(
                Mistake::new(self.at(), "this quote is not closed").fix(format!("End the text with `{quote}`."))
            );
        };
        self.take(text.len() + 2);
        Ok(Some(text))
    }

    /// `Number ::= Digits ('.' Digits?)? | '.' Digits`, if one comes next.
    fn number(&mut self) -> Option<f64> {
        let length = self.rest.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(self.rest.len());
        let number = self.rest[..length].parse().ok()?;
        self.take(length);
        Some(number)
    }

    /// `QName ::= (NCName ':')? NCName`, if one comes next.
    fn name(&mut self) -> Option<&'a str> {
        let first = local_name_length(self.rest);
        let second = self.rest[first..].strip_prefix(':').map_or(0, local_name_length);
        (first > 0).then(|| self.take(if second > 0 { first + 1 + second } else { first }))
    }

    fn local_name(&mut self) -> Option<&'a str> {
        let length = local_name_length(self.rest);
        (length > 0).then(|| self.take(length))
    }

    /// Takes the bracket that closes the one at `opening`.
    fn close(&mut self, opening: usize, bracket: &str) -> Parsed<()> {
        if self.eat(bracket) {
            Ok(())
        } else if self.rest.is_empty() || self.rest.starts_with([')', ']']) {
            Err(Mistake::new(opening, "this bracket is not closed").fix(format!("Add a `{bracket}`.")))
        } else {
            Err(Mistake::no_operator(self.at(), self.rest))
        }
    }

    fn go_deeper(&mut self) -> Parsed<()> {
        self.depth += 1;
        if self.depth <= MAX_DEPTH {
            return Ok(());
        }
        let problem = format!("brackets and operators nest deeper than the limit of {MAX_DEPTH}");
        Err(Mistake::new(self.at(), problem).fix("Split it among several fields."))
    }

    /// Takes `token` if it comes next, and tells whether it did.
    fn eat(&mut self, token: &str) -> bool {
        let is_next = self.rest.starts_with(token);
        if is_next {
            self.take(token.len());
        }
        is_next
    }

    fn take(&mut self, length: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(length);
        self.rest = rest.trim_start();
        taken
    }

    fn at(&self) -> usize {
        self.text.len() - self.rest.len()
    }
}

/// The length of the name without a colon that `text` starts with, or 0.
fn local_name_length(text: &str) -> usize {
    if text.starts_with(is_name_start) { text.find(|c| c == ':' || !is_name_char(c)).unwrap_or(text.len()) } else { 0 }
}

/// Makes a name test of `*[name()='p:b']` and `*[local-name()='b']`, to which the step's rules then apply.
fn take_name_from_predicate(step: &mut AxisStep) {
    let Some(Expr::Compare(Comparison::Equal, sides)) = step.predicates.first() else { return };
    let [Expr::Call(function, arguments), Expr::Text(name)] = &**sides else { return };
    if step.test != NodeTest::Name(NameTest::Any) || *arguments != [Expr::path(Vec::new())] {
        return;
    }
    step.test = NodeTest::Name(match function {
        Function::Name => NameTest::Qualified(name.clone()),
        Function::LocalName => NameTest::Local(name.clone()),
        _ => return,
    });
    step.predicates.remove(0);
}
