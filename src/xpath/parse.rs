//! Reads locations and positions: Kettle's `E=a/1, A=b/1`, and the XPath people write.

use super::{Hop, Leaf, Location, NameTest, Position, Predicate, Start, is_name, is_name_char, number};
use crate::{Error, Result, error::quote};

/// How deep predicates may stand inside predicates.
const MAX_NESTING: usize = 8;

impl Position {
    pub fn parse(text: &str) -> Result<Position> {
        let text = text.trim();
        let is_kettle = text.split_once('=').is_some_and(|(key, _)| key.trim().chars().count() == 1);
        let position = if is_kettle { parse_kettle(text) } else { parse_xpath(text) };
        position.map_err(|why| {
            Error::new(format!("the position {} cannot be read: {why}", quote(text)))
                .remedy("Write a path such as `a/b`, `@x`, `.`, `b[2]`, `b[@k='v']`, `../@x` or `E=b/1, A=x/1`.")
        })
    }
}

impl Location {
    pub fn parse(text: &str) -> Result<Location> {
        let text = text.trim();
        // Kettle lists the names with commas. A comma inside a predicate is none of those.
        let path = if text.contains('[') { text.into() } else { text.replace(',', "/") };
        let path = path.strip_suffix('/').unwrap_or(&path);
        parse_xpath(path).and_then(as_location).map_err(|why| {
            Error::new(format!("the location {} cannot be read: {why}", quote(text)))
                .remedy("Write the path to the row element, such as `Rows/Row`, or `//Row` for any depth.")
        })
    }
}

/// Only some paths can lead to rows.
fn as_location(Position { start, hops, leaf }: Position) -> Result<Location, String> {
    let mut after_predicate = hops.iter().skip_while(|hop| hop.predicates.is_empty()).skip(1);
    if matches!(start, Start::Up(1..)) {
        Err("it cannot lead upwards".into())
    } else if hops.iter().any(|hop| hop.predicates.contains(&Predicate::Last)) {
        Err("`[last()]` is not supported in a location".into())
    } else if after_predicate.any(|hop| hop.any_depth) {
        Err("`//` after a predicate is not supported".into())
    } else if leaf != Leaf::Element || hops.is_empty() {
        Err("it must lead to an element".into())
    } else {
        Ok(Location { hops })
    }
}

/// Reads `E=element/2, A=attribute/1` and `R=`.
fn parse_kettle(text: &str) -> Result<Position, String> {
    let mut position = Position { start: Start::Up(0), hops: Vec::new(), leaf: Leaf::Element };
    let mut items = text.split(',').map(str::trim).filter(|item| !item.is_empty()).peekable();
    while let Some(item) = items.next() {
        let (key, rest) = item.split_once('=').ok_or_else(|| format!("{} has no `=`", quote(item)))?;
        let (name, number) = rest.split_once('/').unwrap_or((rest, "1"));
        match key.trim() {
            "E" | "e" => {
                let number = number.trim().parse().ok().filter(|&number| number > 0);
                let number = number.ok_or_else(|| format!("{} needs a number from 1 after `/`", quote(item)))?;
                let predicates = vec![Predicate::Nth(number)];
                position.hops.push(Hop { any_depth: false, name: kettle_name(name)?, predicates });
            }
            "A" | "a" | "R" | "r" if items.peek().is_some() => return Err("nothing can follow `A=` or `R=`".into()),
            "A" | "a" => position.leaf = Leaf::Attribute(kettle_name(name)?),
            "R" | "r" => {}
            other => return Err(format!("`{other}=` is none of `E=`, `A=` and `R=`")),
        }
    }
    Ok(position)
}

fn kettle_name(name: &str) -> Result<NameTest, String> {
    let name = name.trim();
    if is_name(name) { Ok(NameTest::Named(name.into())) } else { Err(format!("{} is no XML name", quote(name))) }
}

fn parse_xpath(text: &str) -> Result<Position, String> {
    if text.is_empty() {
        return Err("it is empty".into());
    }
    let mut parser = PathParser { rest: text, nesting: 0 };
    let position = parser.path()?;
    if parser.rest.trim().is_empty() { Ok(position) } else { Err(parser.unsupported()) }
}

/// Reads XPath. Its errors say what is not supported, by name.
#[derive(Clone, Copy)]
struct PathParser<'a> {
    rest: &'a str,
    nesting: usize,
}

impl<'a> PathParser<'a> {
    fn path(&mut self) -> Result<Position, String> {
        let mut position = Position { start: Start::Up(0), hops: Vec::new(), leaf: Leaf::Element };
        let mut any_depth = self.eat("//");
        if any_depth || self.eat("/") {
            position.start = Start::Document;
        }
        loop {
            if self.eat("..") {
                match &mut position.start {
                    Start::Up(levels) if position.hops.is_empty() && !any_depth => *levels += 1,
                    _ => return Err("`..` is supported only at the start".into()),
                }
            } else if self.eat(".") {
                if any_depth {
                    return Err("`//.` is not supported".into());
                }
            } else if let Some(leaf) = self.leaf()? {
                position.leaf = leaf;
                return if any_depth {
                    Err("`//` must be followed by an element, as in `.//*/@x`".into())
                } else {
                    Ok(position)
                };
            } else {
                position.hops.push(self.hop(any_depth)?);
            }
            any_depth = self.eat("//");
            if any_depth && position.hops.iter().any(|hop| hop.any_depth) {
                return Err("a second `//` is not supported".into());
            } else if !any_depth && !self.eat("/") {
                return Ok(position);
            }
        }
    }

    /// `@x`, `text()`, `name()` or `local-name()`, if one of those comes next.
    fn leaf(&mut self) -> Result<Option<Leaf>, String> {
        Ok(if self.eat("@") {
            Some(Leaf::Attribute(self.name_test()?))
        } else if self.call("text") {
            Some(Leaf::OwnText)
        } else if self.call("name") {
            Some(Leaf::Name)
        } else {
            self.call("local-name").then_some(Leaf::LocalName)
        })
    }

    /// A name test with its predicates. `[a and b]` is read as `[a][b]`, which differs only for a number.
    fn hop(&mut self, any_depth: bool) -> Result<Hop, String> {
        let mut hop = Hop { any_depth, name: self.name_test()?, predicates: Vec::new() };
        while self.eat("[") {
            if hop.predicates.last() == Some(&Predicate::Last) {
                return Err("a predicate after `[last()]` is not supported".into());
            }
            loop {
                let predicate = self.predicate()?;
                let positional = matches!(predicate, Predicate::Nth(_) | Predicate::Last);
                hop.predicates.push(predicate);
                if positional || !self.eat("and ") {
                    break;
                } else if self.rest.trim_start().starts_with(|c: char| c.is_ascii_digit()) || self.call("last") {
                    return Err("a number after `and` is not supported".into());
                }
            }
            self.expect("]")?;
        }
        Ok(hop)
    }

    /// `b`, `p:b`, `*`, `*[name()='p:b']` or `*[local-name()='b']`.
    fn name_test(&mut self) -> Result<NameTest, String> {
        if !self.eat("*") {
            let length = self.rest.find(|c| !is_name_char(c)).unwrap_or(self.rest.len());
            let (name, rest) = self.rest.split_at(length);
            if !is_name(name) || rest.trim_start().starts_with('(') {
                return Err(self.unsupported());
            }
            self.rest = rest;
            return Ok(NameTest::Named(name.into()));
        }
        let mut ahead = *self;
        for (function, test) in [("name", NameTest::Qualified as fn(_) -> _), ("local-name", NameTest::Local)] {
            ahead.rest = self.rest;
            if ahead.eat("[") && ahead.call(function) && ahead.eat("=") {
                let name = ahead.literal()?;
                if ahead.eat("]") {
                    self.rest = ahead.rest;
                    return Ok(test(name.into()));
                }
            }
        }
        Ok(NameTest::Any)
    }

    /// What stands between `[` and `]`, or on one side of an `and`.
    fn predicate(&mut self) -> Result<Predicate, String> {
        self.rest = self.rest.trim_start();
        let (digits, rest) = self.rest.split_at(self.rest.find(|c: char| !c.is_ascii_digit()).unwrap_or(0));
        if !digits.is_empty() {
            self.rest = rest;
            let n = digits.parse().ok().filter(|&n| n > 0).ok_or("elements count from 1")?;
            return Ok(Predicate::Nth(n));
        }
        if self.call("last") {
            return Ok(Predicate::Last);
        }
        if self.nesting == MAX_NESTING {
            return Err(format!("predicates nested more than {MAX_NESTING} deep are not supported"));
        }
        self.nesting += 1;
        let path = self.path()?;
        self.nesting -= 1;
        if path.start != Start::Up(0) {
            return Err("a predicate that looks outside its element is not supported".into());
        }
        if !self.eat("=") {
            return Ok(Predicate::Has(path));
        }
        self.rest = self.rest.trim_start();
        let (word, rest) = self.rest.split_at(self.rest.find([']', ' ']).unwrap_or(0));
        if number(word).is_none() {
            return Ok(Predicate::Equals(path, self.literal()?.into()));
        }
        self.rest = rest;
        Ok(Predicate::EqualsNumber(path, word.into()))
    }

    fn literal(&mut self) -> Result<&'a str, String> {
        let quoted = self.rest.trim_start();
        let quote =
            quoted.chars().next().filter(|c| matches!(c, '"' | '\'')).ok_or("the value after `=` needs quotes")?;
        let (text, rest) = quoted[1..].split_once(quote).ok_or("a quote is not closed")?;
        self.rest = rest;
        Ok(text)
    }

    /// Takes `function()` or `function(.)`.
    fn call(&mut self, function: &str) -> bool {
        let mut ahead = *self;
        let found = ahead.eat(function) && ahead.eat("(") && (ahead.eat(")") || ahead.eat(".") && ahead.eat(")"));
        if found {
            self.rest = ahead.rest;
        }
        found
    }

    /// Takes `token` if it comes next, and tells whether it did.
    fn eat(&mut self, token: &str) -> bool {
        self.rest = self.rest.trim_start();
        let Some(rest) = self.rest.strip_prefix(token) else { return false };
        self.rest = rest;
        true
    }

    fn expect(&mut self, token: &str) -> Result<(), String> {
        if self.eat(token) { Ok(()) } else { Err(self.unsupported()) }
    }

    fn unsupported(&self) -> String {
        match self.rest.trim() {
            "" => "it ends too early".into(),
            rest => format!("{} is not supported", quote(rest)),
        }
    }
}
