//! The tokens of a DTD, and the declarations that are only checked.

use crate::{
    xml::damage::{Damage, MAX_DEPTH, ScanResult, skip_blanks},
    xpath::{is_local_name, is_name_char, is_name_start},
};

/// A position in the text of a DTD. Each method reads something there, and moves past it.
pub struct DtdCursor<'a> {
    pub text: &'a str,
    pub at: usize,
}

impl<'a> DtdCursor<'a> {
    pub fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    /// The damage if `what` is missing here.
    pub fn expected(&self, what: &str) -> Damage {
        match self.rest() {
            "" => Damage::unclosed(self.at, "the DTD"),
            _ => Damage::syntax(self.at, format!("the DTD needs {what} here")),
        }
    }

    /// Passes over `token` if it stands here, and tells whether it did.
    pub fn eat(&mut self, token: &str) -> bool {
        let found = self.rest().starts_with(token);
        if found {
            self.at += token.len();
        }
        found
    }

    /// Passes over the first of `tokens` that stands here, and gives its index.
    fn eat_any(&mut self, tokens: &[&str]) -> Option<usize> {
        let index = tokens.iter().position(|token| self.rest().starts_with(token))?;
        self.at += tokens[index].len();
        Some(index)
    }

    pub fn expect(&mut self, token: &str) -> ScanResult<()> {
        if self.eat(token) { Ok(()) } else { Err(self.expected(&format!("`{token}`"))) }
    }

    /// Passes over white space, and tells whether there was any.
    pub fn eat_blanks(&mut self) -> bool {
        let before = self.at;
        self.at = skip_blanks(self.text, self.at);
        self.at > before
    }

    pub fn expect_blanks(&mut self) -> ScanResult<()> {
        if self.eat_blanks() { Ok(()) } else { Err(self.expected("a space")) }
    }

    /// The end of a declaration.
    pub fn expect_end(&mut self) -> ScanResult<()> {
        self.eat_blanks();
        self.expect(">")
    }

    /// `Nmtoken ::= (NameChar)+`
    fn token(&mut self) -> ScanResult<&'a str> {
        let rest = self.rest();
        let token = &rest[..rest.find(|c| !is_name_char(c)).unwrap_or(rest.len())];
        self.at += token.len();
        if token.is_empty() { Err(self.expected("a name")) } else { Ok(token) }
    }

    pub fn name(&mut self) -> ScanResult<&'a str> {
        if self.rest().starts_with(is_name_start) { self.token() } else { Err(self.expected("a name")) }
    }

    /// The name of an entity or a notation.
    pub fn local_name(&mut self) -> ScanResult<&'a str> {
        let name = self.name()?;
        if is_local_name(name) { Ok(name) } else { Err(Damage::syntax(self.at, "this name may not hold a colon")) }
    }

    pub fn is_at_literal(&self) -> bool {
        self.rest().starts_with(['"', '\''])
    }

    /// What stands between quotes.
    pub fn literal(&mut self) -> ScanResult<&'a str> {
        if !self.is_at_literal() {
            return Err(self.expected("a quoted text"));
        }
        let (quote, rest) = self.rest().split_at(1);
        let (literal, _) = rest.split_once(quote).ok_or_else(|| Damage::unclosed(self.at, "a quote in the DTD"))?;
        self.at += literal.len() + 2;
        Ok(literal)
    }

    /// Gives the system identifier, which only a notation may leave out.
    ///
    /// `ExternalID ::= 'SYSTEM' S SystemLiteral | 'PUBLIC' S PubidLiteral S SystemLiteral`
    pub fn external_id(&mut self, is_notation: bool) -> ScanResult<&'a str> {
        if self.eat("PUBLIC") {
            self.expect_blanks()?;
            let is_allowed = |c: char| c.is_ascii_alphanumeric() || " \r\n-'()+,./:=?;!*#@$_%".contains(c);
            if !self.literal()?.chars().all(is_allowed) {
                return Err(Damage::syntax(self.at, "the public identifier holds a character that it may not"));
            } else if is_notation && self.rest().trim_start().starts_with('>') {
                return Ok("");
            }
        } else if !self.eat("SYSTEM") {
            return Err(self.expected("`SYSTEM` or `PUBLIC`"));
        }
        self.expect_blanks()?;
        self.literal()
    }

    /// `NotationDecl ::= '<!NOTATION' S Name S (ExternalID | PublicID) S? '>'`
    pub fn notation(&mut self) -> ScanResult<()> {
        self.expect_blanks()?;
        self.local_name()?;
        self.expect_blanks()?;
        self.external_id(true)?;
        self.expect_end()
    }

    /// `elementdecl ::= '<!ELEMENT' S Name S ('EMPTY' | 'ANY' | Mixed | children) S? '>'`
    pub fn element(&mut self) -> ScanResult<()> {
        self.expect_blanks()?;
        self.name()?;
        self.expect_blanks()?;
        if !self.eat("EMPTY") && !self.eat("ANY") {
            self.expect("(")?;
            self.eat_blanks();
            if self.eat("#PCDATA") {
                let has_names = self.alternatives(DtdCursor::name)?;
                if !self.eat("*") && has_names {
                    return Err(self.expected("`*`"));
                }
            } else {
                self.group(0)?;
            }
        }
        self.expect_end()
    }

    /// What follows the `(` of a choice or a sequence.
    fn group(&mut self, depth: usize) -> ScanResult<()> {
        if depth > MAX_DEPTH {
            return Err(Damage::syntax(self.at, "a content model nests deeper than the limit of 1,000"));
        }
        let mut separators = &["|", ","][..];
        loop {
            self.eat_blanks();
            if self.eat("(") {
                self.group(depth + 1)?;
            } else {
                self.name()?;
                self.occurrence();
            }
            self.eat_blanks();
            match self.eat_any(separators) {
                // The first separator decides: `(a|b,c)` is not allowed.
                Some(index) => separators = &separators[index..=index],
                None => break,
            }
        }
        self.expect(")")?;
        self.occurrence();
        Ok(())
    }

    /// Passes over the sign for how often something may stand, if there is one.
    fn occurrence(&mut self) {
        self.eat_any(&["?", "*", "+"]);
    }

    /// `(S? '|' S? item)* S? ')'`, and whether there was an item.
    fn alternatives(&mut self, item: fn(&mut Self) -> ScanResult<&'a str>) -> ScanResult<bool> {
        let mut any = false;
        self.eat_blanks();
        while self.eat("|") {
            self.eat_blanks();
            item(self)?;
            self.eat_blanks();
            any = true;
        }
        self.expect(")")?;
        Ok(any)
    }

    /// Reads an `AttType`, and tells whether its values are tokens.
    pub fn attribute_type(&mut self) -> ScanResult<bool> {
        // A keyword comes before those that it starts with.
        let keywords = ["IDREFS", "IDREF", "ID", "ENTITY", "ENTITIES", "NMTOKENS", "NMTOKEN"];
        let item: fn(&mut Self) -> _ = if self.eat("CDATA") {
            return Ok(false);
        } else if self.eat_any(&keywords).is_some() {
            return Ok(true);
        } else if self.eat("NOTATION") {
            self.expect_blanks()?;
            DtdCursor::name
        } else {
            DtdCursor::token
        };
        if !self.eat("(") {
            return Err(self.expected("an attribute's type"));
        }
        self.eat_blanks();
        item(self)?;
        self.alternatives(item)?;
        Ok(true)
    }
}
