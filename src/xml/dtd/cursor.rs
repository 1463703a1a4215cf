//! The tokens of a DTD, and the declarations that are only checked.

use crate::{
    xml::damage::{Damage, MAX_DEPTH, Scan, skip_blanks},
    xpath::{is_local_name, is_name_char, is_name_start},
};

pub struct Cursor<'a> {
    pub text: &'a str,
    pub at: usize,
}

impl<'a> Cursor<'a> {
    pub fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    pub fn expected(&self, what: &str) -> Damage {
        match self.rest() {
            "" => Damage::unclosed(self.at, "the DTD"),
            _ => Damage::syntax(self.at, format!("the DTD needs {what} here")),
        }
    }

    pub fn eat(&mut self, token: &str) -> bool {
        let found = self.rest().starts_with(token);
        self.at += if found { token.len() } else { 0 };
        found
    }

    pub fn expect(&mut self, token: &str) -> Scan<()> {
        if self.eat(token) { Ok(()) } else { Err(self.expected(&format!("`{token}`"))) }
    }

    /// Passes over white space, and tells whether there was any.
    pub fn blanks(&mut self) -> bool {
        let after = skip_blanks(self.text, self.at);
        std::mem::replace(&mut self.at, after) < after
    }

    pub fn space(&mut self) -> Scan<()> {
        if self.blanks() { Ok(()) } else { Err(self.expected("a space")) }
    }

    /// The end of a declaration.
    pub fn close(&mut self) -> Scan<()> {
        self.blanks();
        self.expect(">")
    }

    /// `Nmtoken ::= (NameChar)+`
    fn token(&mut self) -> Scan<&'a str> {
        let rest = self.rest();
        let token = &rest[..rest.find(|c| !is_name_char(c)).unwrap_or(rest.len())];
        self.at += token.len();
        if token.is_empty() { Err(self.expected("a name")) } else { Ok(token) }
    }

    pub fn name(&mut self) -> Scan<&'a str> {
        if self.rest().starts_with(is_name_start) { self.token() } else { Err(self.expected("a name")) }
    }

    /// The name of an entity or a notation.
    pub fn local_name(&mut self) -> Scan<&'a str> {
        let name = self.name()?;
        if is_local_name(name) { Ok(name) } else { Err(Damage::syntax(self.at, "this name may not hold a colon")) }
    }

    pub fn is_at_literal(&self) -> bool {
        self.rest().starts_with(['"', '\''])
    }

    /// What stands between quotes.
    pub fn literal(&mut self) -> Scan<&'a str> {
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
    pub fn external_id(&mut self, is_notation: bool) -> Scan<&'a str> {
        if self.eat("PUBLIC") {
            self.space()?;
            let is_allowed = |c: char| c.is_ascii_alphanumeric() || " \r\n-'()+,./:=?;!*#@$_%".contains(c);
            if !self.literal()?.chars().all(is_allowed) {
                return Err(Damage::syntax(self.at, "the public identifier holds a character that it may not"));
            } else if is_notation && self.rest().trim_start().starts_with('>') {
                return Ok("");
            }
        } else if !self.eat("SYSTEM") {
            return Err(self.expected("`SYSTEM` or `PUBLIC`"));
        }
        self.space()?;
        self.literal()
    }

    /// `NotationDecl ::= '<!NOTATION' S Name S (ExternalID | PublicID) S? '>'`
    pub fn notation(&mut self) -> Scan<()> {
        self.space()?;
        self.local_name()?;
        self.space()?;
        self.external_id(true)?;
        self.close()
    }

    /// `elementdecl ::= '<!ELEMENT' S Name S ('EMPTY' | 'ANY' | Mixed | children) S? '>'`
    pub fn element(&mut self) -> Scan<()> {
        self.space()?;
        self.name()?;
        self.space()?;
        if !self.eat("EMPTY") && !self.eat("ANY") {
            self.expect("(")?;
            self.blanks();
            if self.eat("#PCDATA") {
                let has_names = self.alternatives(Cursor::name)?;
                if !self.eat("*") && has_names {
                    return Err(self.expected("`*`"));
                }
            } else {
                self.group(0)?;
            }
        }
        self.close()
    }

    /// What follows the `(` of a choice or a sequence.
    fn group(&mut self, depth: usize) -> Scan<()> {
        if depth > MAX_DEPTH {
            return Err(Damage::syntax(self.at, "a content model nests deeper than the limit of 1,000"));
        }
        let mut separators = &["|", ","][..];
        loop {
            self.blanks();
            if self.eat("(") {
                self.group(depth + 1)?;
            } else {
                self.name()?;
                self.occurrence();
            }
            self.blanks();
            match separators.iter().position(|separator| self.eat(separator)) {
                Some(index) => separators = &separators[index..=index],
                None => break,
            }
        }
        self.expect(")")?;
        self.occurrence();
        Ok(())
    }

    fn occurrence(&mut self) {
        _ = self.eat("?") || self.eat("*") || self.eat("+");
    }

    /// `(S? '|' S? item)* S? ')'`, and whether there was an item.
    fn alternatives(&mut self, item: fn(&mut Self) -> Scan<&'a str>) -> Scan<bool> {
        let mut any = false;
        self.blanks();
        while self.eat("|") {
            self.blanks();
            item(self)?;
            self.blanks();
            any = true;
        }
        self.expect(")").map(|()| any)
    }

    /// Reads an `AttType`, and tells whether its values are tokens.
    pub fn attribute_type(&mut self) -> Scan<bool> {
        let keywords = ["IDREFS", "IDREF", "ID", "ENTITY", "ENTITIES", "NMTOKENS", "NMTOKEN"];
        let item: fn(&mut Self) -> _ = if self.eat("CDATA") {
            return Ok(false);
        } else if keywords.iter().any(|keyword| self.eat(keyword)) {
            return Ok(true);
        } else if self.eat("NOTATION") {
            self.space()?;
            Cursor::name
        } else {
            Cursor::token
        };
        if !self.eat("(") {
            return Err(self.expected("an attribute's type"));
        }
        self.blanks();
        item(self)?;
        self.alternatives(item).map(|_| true)
    }
}
