//! Writes locations and positions as XPath that reads back the same.

use std::fmt::{self, Display, Formatter};

use super::{Hop, Leaf, Location, NameTest, Position, Predicate, Start};

impl Display for Location {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let starts_deep = self.hops.first().is_some_and(|hop| hop.any_depth);
        let start = if starts_deep { Start::Document } else { Start::Up(0) };
        Position { start, hops: self.hops.clone(), leaf: Leaf::Element }.fmt(f)
    }
}

impl Display for Position {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let mut parts = match self.start {
            Start::Document => vec![String::new()],
            Start::Up(0) if self.hops.first().is_some_and(|hop| hop.any_depth) => vec![".".into()],
            Start::Up(levels) => vec!["..".into(); levels],
        };
        parts.extend(self.hops.iter().map(Hop::to_string));
        parts.extend(match &self.leaf {
            Leaf::Element => parts.iter().all(String::is_empty).then(|| ".".into()),
            Leaf::OwnText => Some("text()".into()),
            Leaf::Attribute(name) => Some(format!("@{name}")),
            Leaf::Name => Some("name()".into()),
            Leaf::LocalName => Some("local-name()".into()),
        });
        f.write_str(&parts.join("/"))
    }
}

impl Display for Hop {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "{}{}", if self.any_depth { "/" } else { "" }, self.name)?;
        self.predicates.iter().try_for_each(|predicate| match predicate {
            Predicate::Nth(n) => write!(f, "[{n}]"),
            Predicate::Count(comparison, n) => write!(f, "[position(){}{n}]", comparison.sign()),
            Predicate::Column(n) => write!(f, "[column()={n}]"),
            Predicate::Last => write!(f, "[last()]"),
            Predicate::Equals(key, text) => write!(f, "[{key}={}]", literal(text)),
            Predicate::EqualsNumber(key, number) => write!(f, "[{key}={number}]"),
            Predicate::Has(key) => write!(f, "[{key}]"),
        })
    }
}

impl Display for NameTest {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            NameTest::Any | NameTest::Named(_) => f.write_str(self.name()),
            NameTest::Qualified(name) => write!(f, "*[name()={}]", literal(name)),
            NameTest::Local(name) => write!(f, "*[local-name()={}]", literal(name)),
        }
    }
}

/// The expression for a text. XPath has no escapes, so one with both kinds of quote is joined from pieces.
pub fn literal(text: &str) -> String {
    match (text.contains('\''), text.contains('"')) {
        (false, _) => format!("'{text}'"),
        (true, false) => format!("\"{text}\""),
        (true, true) => format!("concat('{}')", text.replace('\'', "', \"'\", '")),
    }
}
