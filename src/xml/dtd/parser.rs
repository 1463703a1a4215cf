//! Reads a document type declaration, and the `.dtd` file beside the document that it names.

use foldhash::HashMap;

use super::{Dtd, Entity, cursor::Cursor};
use crate::{
    Error, Result,
    error::Place,
    files::Source,
    xml::{
        blocks,
        damage::{Damage, Scan},
        prolog,
        references::{self, Reference, Resolver, push_lines},
        scanner::comment,
    },
};

/// Reads the `<!DOCTYPE` at `at` in `document`, and gives its end.
///
/// `doctypedecl ::= '<!DOCTYPE' S Name (S ExternalID)? S? ('[' intSubset ']' S?)? '>'`
pub fn parse(
    text: &str,
    at: usize,
    document: Option<&Source>,
    standalone: bool,
    resolver: &mut Resolver,
) -> Scan<(Dtd, usize)> {
    let mut parser =
        Parser { dtd: Dtd::default(), parameters: HashMap::default(), resolver, standalone, external: false };
    let mut cursor = Cursor { text, at: at + "<!DOCTYPE".len() };
    let system = parser.doctype(&mut cursor);
    let system = system.map_err(|damage| if damage.cut_short { Damage { offset: at, ..damage } } else { damage })?;
    if let Some(system) = system {
        let name = system.rsplit(['/', '\\']).next().filter(|name| name.to_ascii_lowercase().ends_with(".dtd"));
        match name.and_then(|name| document?.beside(name)) {
            Some(file) => parser.file(&file).map_err(|error| Damage::new(at, error.in_file(&file.name)))?,
            None => parser.dtd.incomplete |= !standalone,
        }
    }
    let mut dtd = parser.dtd;
    dtd.attributes
        .retain(|_, declared| !declared.defaults.is_empty() || declared.tokens.values().any(|&tokens| tokens));
    Ok((dtd, cursor.at))
}

struct Parser<'a> {
    dtd: Dtd,
    parameters: HashMap<String, Entity>,
    resolver: &'a mut Resolver,
    standalone: bool,
    /// Whether the `.dtd` file is being read, where parameter entities may stand inside declarations.
    external: bool,
}

impl Parser<'_> {
    /// Gives the system identifier.
    fn doctype<'t>(&mut self, cursor: &mut Cursor<'t>) -> Scan<Option<&'t str>> {
        cursor.space()?;
        cursor.name()?;
        let has_id = cursor.blanks() && !cursor.rest().starts_with(['[', '>']);
        let system = if has_id { Some(cursor.external_id(false)?) } else { None };
        cursor.blanks();
        if cursor.eat("[") {
            self.declarations(cursor)?;
            cursor.expect("]")?;
        }
        cursor.close().map(|()| system)
    }

    fn file(&mut self, file: &Source) -> Result<()> {
        let bytes = blocks::bytes_of(file)?;
        let placed = |damage: Damage| -> Error { damage.error.at(Place::START.after(&bytes[..damage.offset])) };
        let (text, damage) = blocks::check(&bytes, true);
        damage.map_or(Ok(()), Err).map_err(placed)?;
        self.external = true;
        self.resolver.begin_block(text.len());
        let declaration = text.find("?>").filter(|_| prolog::is_declaration(text.as_bytes()));
        self.all_of(Cursor { text, at: declaration.map_or(0, |end| end + 2) }).map_err(placed)
    }

    fn all_of(&mut self, mut cursor: Cursor) -> Scan<()> {
        self.declarations(&mut cursor)?;
        if cursor.rest().is_empty() { Ok(()) } else { Err(cursor.expected("a declaration")) }
    }

    /// Reads as far as there are declarations.
    ///
    /// `intSubset ::= (markupdecl | PEReference | S)*`
    fn declarations(&mut self, cursor: &mut Cursor) -> Scan<()> {
        let mut included = 0;
        loop {
            cursor.blanks();
            let at = cursor.at;
            if cursor.eat("<!--") {
                cursor.at = comment(cursor.text, cursor.at)?;
            } else if cursor.rest().starts_with("<?") {
                cursor.at = prolog::instruction(cursor.text, at)?;
            } else if cursor.rest().starts_with('%') {
                self.parameter(cursor, |parser, text| parser.all_of(Cursor { text, at: 0 }))?;
            } else if self.external && cursor.eat("<![") {
                included += usize::from(self.conditional(cursor)?);
            } else if included > 0 && cursor.eat("]]>") {
                included -= 1;
            } else if !cursor.rest().starts_with('<') {
                return Ok(());
            } else if self.external {
                let mut text = String::new();
                if self.expand(cursor, '>', &mut text)? {
                    self.declaration(&mut Cursor { text: &text, at: 0 })
                        .map_err(|damage| Damage::new(at, damage.error))?;
                }
            } else {
                self.declaration(cursor)?;
            }
        }
    }

    /// Reads a parameter entity's reference, and hands over its text. Tells whether that is at hand.
    fn parameter(&mut self, cursor: &mut Cursor, take: impl FnOnce(&mut Self, &str) -> Scan<()>) -> Scan<bool> {
        let at = cursor.at;
        cursor.expect("%")?;
        let name = cursor.name()?;
        cursor.expect(";")?;
        let text = match self.parameters.get(name) {
            Some(Entity::Internal(text)) => text.clone(),
            None if self.standalone && !self.external => {
                return Err(Damage::syntax(at, format!("the entity %{name}; is not declared")));
            }
            _ => {
                self.dtd.incomplete |= !self.standalone;
                return Ok(false);
            }
        };
        self.resolver.spend(text.len(), at)?;
        self.resolver.enter(&format!("%{name}"), at)?;
        take(self, &text).map_err(|damage| Damage::new(at, damage.error))?;
        self.resolver.leave();
        Ok(true)
    }

    /// Copies up to and with `end`, expanding parameter entities. Tells whether all were at hand.
    fn expand(&mut self, cursor: &mut Cursor, end: char, out: &mut String) -> Scan<bool> {
        let mut whole = true;
        while let Some(c) = cursor.rest().chars().next() {
            let at = cursor.at;
            if c == '%' && !cursor.rest()[1..].starts_with(char::is_whitespace) {
                out.push(' ');
                let known = self.parameter(cursor, |parser, text| {
                    parser.expand(&mut Cursor { text, at: 0 }, '\0', out).map(|known| whole &= known)
                })?;
                whole &= known;
                out.push(' ');
                continue;
            } else if cursor.is_at_literal() {
                cursor.literal()?;
            } else {
                cursor.at += c.len_utf8();
            }
            out.push_str(&cursor.text[at..cursor.at]);
            if c == end {
                break;
            }
        }
        Ok(whole)
    }

    /// Reads what follows `<![`: passes over an ignored section, or tells that one is included.
    fn conditional(&mut self, cursor: &mut Cursor) -> Scan<bool> {
        let mut keyword = String::new();
        self.expand(cursor, '[', &mut keyword)?;
        if keyword.trim_end_matches('[').trim() == "INCLUDE" {
            return Ok(true);
        }
        let mut depth = 1;
        while depth > 0 {
            let length = cursor.rest().find("]]>").ok_or_else(|| cursor.expected("`]]>`"))?;
            depth = depth + cursor.rest()[..length].matches("<![").count() - 1;
            cursor.at += length + "]]>".len();
        }
        Ok(false)
    }

    fn declaration(&mut self, cursor: &mut Cursor) -> Scan<()> {
        if cursor.eat("<!ELEMENT") {
            cursor.element()
        } else if cursor.eat("<!ATTLIST") {
            self.attribute_list(cursor)
        } else if cursor.eat("<!ENTITY") {
            self.entity(cursor)
        } else if cursor.eat("<!NOTATION") {
            cursor.notation()
        } else {
            Err(cursor.expected("a declaration"))
        }
    }

    /// `AttlistDecl ::= '<!ATTLIST' S Name (S Name S AttType S DefaultDecl)* S? '>'`
    fn attribute_list(&mut self, cursor: &mut Cursor) -> Scan<()> {
        cursor.space()?;
        let element = cursor.name()?;
        while cursor.blanks() && !cursor.rest().starts_with('>') {
            let name = cursor.name()?;
            cursor.space()?;
            let tokens = cursor.attribute_type()?;
            cursor.space()?;
            let mut default = None;
            if !cursor.eat("#REQUIRED") && !cursor.eat("#IMPLIED") {
                if cursor.eat("#FIXED") {
                    cursor.space()?;
                }
                let (at, literal) = (cursor.at, cursor.literal()?);
                self.resolver.resolved.clear();
                self.resolver.whole_value(literal, &self.dtd).map_err(|damage| Damage::new(at, damage.error))?;
                default = Some((name.into(), self.resolver.resolved.clone()));
            }
            // The first declaration of an attribute is the one that counts.
            let declared = self.dtd.attributes.entry(element.into()).or_default();
            if !declared.tokens.contains_key(name) {
                declared.tokens.insert(name.into(), tokens);
                declared.defaults.extend(default);
            }
        }
        cursor.close()
    }

    /// `EntityDecl ::= '<!ENTITY' S ('%' S)? Name S (EntityValue | ExternalID NDataDecl?) S? '>'`
    fn entity(&mut self, cursor: &mut Cursor) -> Scan<()> {
        cursor.space()?;
        let is_parameter = cursor.eat("%");
        if is_parameter {
            cursor.space()?;
        }
        let name = cursor.local_name()?;
        cursor.space()?;
        let entity = if cursor.is_at_literal() {
            let (at, literal) = (cursor.at, cursor.literal()?);
            let (mut lines, mut text) = (String::new(), String::new());
            push_lines(&mut lines, literal);
            self.entity_value(&lines, &mut text).map_err(|damage| Damage::new(at, damage.error))?;
            Entity::Internal(text)
        } else {
            cursor.external_id(false)?;
            if !is_parameter && cursor.blanks() && cursor.eat("NDATA") {
                cursor.space()?;
                cursor.name()?;
            }
            Entity::External
        };
        let entities = if is_parameter { &mut self.parameters } else { &mut self.dtd.entities };
        entities.entry(name.into()).or_insert(entity);
        cursor.close()
    }

    /// Appends an entity's replacement text, in which other general entities stay as references.
    fn entity_value(&mut self, text: &str, out: &mut String) -> Scan<()> {
        let mut cursor = Cursor { text, at: 0 };
        while let Some(length) = cursor.rest().find(['&', '%']) {
            out.push_str(&cursor.rest()[..length]);
            cursor.at += length;
            let at = cursor.at;
            if cursor.rest().starts_with("&#") {
                let (found, end) = references::character(text, at, false)?;
                out.extend(if let Reference::Char(c) = found { Some(c) } else { None });
                cursor.at = end;
            } else if cursor.eat("&") {
                cursor.name()?;
                cursor.expect(";")?;
                out.push_str(&text[at..cursor.at]);
            } else if !self.external {
                return Err(Damage::syntax(at, "a `%` in an entity's value must be written `&#37;`"));
            } else if !self.parameter(&mut cursor, |parser, text| parser.entity_value(text, out))? {
                // Left as a reference, it is an error wherever it is used and never a silent gap.
                out.push_str(&text[at..cursor.at].replacen('%', "&", 1));
            }
        }
        out.push_str(cursor.rest());
        Ok(())
    }
}
