//! Reads a document type declaration, and the `.dtd` file beside the document that it names.

use foldhash::HashMap;

use super::{AttributeDefault, Dtd, Entity, cursor::DtdCursor};
use crate::{
    Error, Result,
    error::Place,
    files::Source,
    xml::{
        blocks,
        damage::{Damage, ScanResult},
        leniency::Leniency,
        prolog,
        references::{self, Reference, Resolver, push_lines},
        scanner::skip_comment,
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
) -> ScanResult<(Dtd, usize)> {
    let mut parser =
        DtdParser { dtd: Dtd::default(), parameters: HashMap::default(), resolver, standalone, in_dtd_file: false };
    let mut cursor = DtdCursor { text, at: at + "<!DOCTYPE".len() };
    let system_id = parser.doctype(&mut cursor);
    // If the block ends inside the DTD, all of it is read again with the next block.
    let system_id =
        system_id.map_err(|damage| if damage.cut_short { Damage { offset: at, ..damage } } else { damage })?;
    if let Some(system_id) = system_id {
        // `https://example.org/dtds/r.dtd` means `r.dtd` in the document's folder. Nothing is fetched.
        let name = system_id.rsplit(['/', '\\']).next().filter(|name| name.to_ascii_lowercase().ends_with(".dtd"));
        match name.and_then(|name| document?.beside(name)) {
            Some(file) => parser.dtd_file(&file).map_err(|error| Damage::new(at, error.in_file(&file.name)))?,
            None => parser.dtd.incomplete |= !standalone,
        }
    }
    let mut dtd = parser.dtd;
    dtd.attributes.retain(|_, declared| declared.has_effect());
    Ok((dtd, cursor.at))
}

struct DtdParser<'a> {
    dtd: Dtd,
    /// The parameter entities, such as `%name;`, which only the DTD itself can use.
    parameters: HashMap<String, Entity>,
    resolver: &'a mut Resolver,
    standalone: bool,
    /// Whether the `.dtd` file is being read, where parameter entities may stand inside declarations.
    in_dtd_file: bool,
}

impl DtdParser<'_> {
    /// Gives the system identifier.
    fn doctype<'t>(&mut self, cursor: &mut DtdCursor<'t>) -> ScanResult<Option<&'t str>> {
        cursor.expect_blanks()?;
        cursor.name()?;
        let has_id = cursor.eat_blanks() && !cursor.rest().starts_with(['[', '>']);
        let system_id = if has_id { Some(cursor.external_id(false)?) } else { None };
        cursor.eat_blanks();
        if cursor.eat("[") {
            self.declarations(cursor)?;
            cursor.expect("]")?;
        }
        cursor.expect_end()?;
        Ok(system_id)
    }

    /// Reads the declarations of the `.dtd` file.
    fn dtd_file(&mut self, file: &Source) -> Result<()> {
        let bytes = blocks::bytes_of(file)?;
        let placed = |damage: Damage| -> Error { damage.error.at(Place::START.after(&bytes[..damage.offset])) };
        let (text, damage) = blocks::valid_text(&bytes, true);
        if let Some(damage) = damage {
            return Err(placed(damage));
        }
        self.in_dtd_file = true;
        self.resolver.begin_block(text.len());
        let declaration = text.find("?>").filter(|_| prolog::is_declaration(text.as_bytes()));
        self.only_declarations(DtdCursor { text, at: declaration.map_or(0, |end| end + 2) }).map_err(placed)
    }

    /// Reads a text that must be declarations to its end.
    fn only_declarations(&mut self, mut cursor: DtdCursor) -> ScanResult<()> {
        self.declarations(&mut cursor)?;
        if cursor.rest().is_empty() { Ok(()) } else { Err(cursor.expected("a declaration")) }
    }

    /// Reads as far as there are declarations.
    ///
    /// `intSubset ::= (markupdecl | PEReference | S)*`
    fn declarations(&mut self, cursor: &mut DtdCursor) -> ScanResult<()> {
        // How many `<![INCLUDE[` wait for their `]]>`.
        let mut open_sections = 0;
        loop {
            cursor.eat_blanks();
            let at = cursor.at;
            if cursor.eat("<!--") {
                cursor.at = skip_comment(cursor.text, cursor.at)?;
            } else if cursor.rest().starts_with("<?") {
                cursor.at = prolog::skip_instruction(cursor.text, at)?;
            } else if cursor.rest().starts_with('%') {
                self.parameter(cursor, |parser, text| parser.only_declarations(DtdCursor { text, at: 0 }))?;
            } else if self.in_dtd_file && cursor.eat("<![") {
                let is_included = self.conditional_section(cursor)?;
                if is_included {
                    open_sections += 1;
                }
            } else if open_sections > 0 && cursor.eat("]]>") {
                open_sections -= 1;
            } else if !cursor.rest().starts_with('<') {
                return Ok(());
            } else if self.in_dtd_file {
                let mut text = String::new();
                let all_known = self.expand(cursor, '>', &mut text)?;
                if all_known {
                    self.declaration(&mut DtdCursor { text: &text, at: 0 })
                        .map_err(|damage| Damage::new(at, damage.error))?;
                }
            } else {
                self.declaration(cursor)?;
            }
        }
    }

    /// Reads a parameter entity's reference, and hands over its text. Tells whether that is at hand.
    fn parameter(
        &mut self,
        cursor: &mut DtdCursor,
        read_text: impl FnOnce(&mut Self, &str) -> ScanResult<()>,
    ) -> ScanResult<bool> {
        let at = cursor.at;
        cursor.expect("%")?;
        let name = cursor.name()?;
        cursor.expect(";")?;
        let text = match self.parameters.get(name) {
            Some(Entity::Internal(text)) => text.clone(),
            None if self.standalone && !self.in_dtd_file => {
                return Err(Damage::syntax(at, format!("the entity %{name}; is not declared")));
            }
            _ => {
                self.dtd.incomplete |= !self.standalone;
                return Ok(false);
            }
        };
        self.resolver.count_expansion(text.len(), at)?;
        self.resolver.enter_entity(&format!("%{name}"), at)?;
        read_text(self, &text).map_err(|damage| Damage::new(at, damage.error))?;
        self.resolver.leave_entity();
        Ok(true)
    }

    /// Copies up to and with `end`, expanding parameter entities. Tells whether all were at hand.
    ///
    /// If `%a;` is `k CDATA #IMPLIED`, then `<!ATTLIST x %a;>` becomes `<!ATTLIST x  k CDATA #IMPLIED >`.
    fn expand(&mut self, cursor: &mut DtdCursor, end: char, out: &mut String) -> ScanResult<bool> {
        let mut all_known = true;
        while let Some(c) = cursor.rest().chars().next() {
            let at = cursor.at;
            if c == '%' && !cursor.rest()[1..].starts_with(char::is_whitespace) {
                out.push(' ');
                let known = self.parameter(cursor, |parser, text| {
                    // No text holds a zero, so all of it is copied.
                    all_known &= parser.expand(&mut DtdCursor { text, at: 0 }, '\0', out)?;
                    Ok(())
                })?;
                all_known &= known;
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
        Ok(all_known)
    }

    /// Reads what follows `<![`: passes over an ignored section, or tells that one is included.
    fn conditional_section(&mut self, cursor: &mut DtdCursor) -> ScanResult<bool> {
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

    fn declaration(&mut self, cursor: &mut DtdCursor) -> ScanResult<()> {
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
    fn attribute_list(&mut self, cursor: &mut DtdCursor) -> ScanResult<()> {
        cursor.expect_blanks()?;
        let element = cursor.name()?;
        while cursor.eat_blanks() && !cursor.rest().starts_with('>') {
            let name = cursor.name()?;
            cursor.expect_blanks()?;
            let is_id = cursor.rest().strip_prefix("ID").is_some_and(|rest| rest.starts_with(char::is_whitespace));
            let is_tokens = cursor.attribute_type()?;
            cursor.expect_blanks()?;
            let mut default = None;
            if !cursor.eat("#REQUIRED") && !cursor.eat("#IMPLIED") {
                if cursor.eat("#FIXED") {
                    cursor.expect_blanks()?;
                }
                let at = cursor.at;
                let literal = cursor.literal()?;
                self.resolver.resolved.clear();
                self.resolver.append_whole_value(literal, &self.dtd).map_err(|damage| Damage::new(at, damage.error))?;
                default = Some(AttributeDefault { name: name.into(), value: self.resolver.resolved.clone() });
            }
            // The first declaration of an attribute is the one that counts.
            let declared = self.dtd.attributes.entry(element.into()).or_default();
            if !declared.tokens.contains_key(name) {
                declared.tokens.insert(name.into(), is_tokens);
                if is_id {
                    declared.id.get_or_insert_with(|| name.into());
                }
                declared.defaults.extend(default);
            }
        }
        cursor.expect_end()
    }

    /// `EntityDecl ::= '<!ENTITY' S ('%' S)? Name S (EntityValue | ExternalID NDataDecl?) S? '>'`
    fn entity(&mut self, cursor: &mut DtdCursor) -> ScanResult<()> {
        cursor.expect_blanks()?;
        let is_parameter = cursor.eat("%");
        if is_parameter {
            cursor.expect_blanks()?;
        }
        let name = cursor.local_name()?;
        cursor.expect_blanks()?;
        let entity = if cursor.is_at_literal() {
            let at = cursor.at;
            let literal = cursor.literal()?;
            let mut lines = String::new();
            push_lines(&mut lines, literal);
            let mut text = String::new();
            self.entity_value(&lines, &mut text).map_err(|damage| Damage::new(at, damage.error))?;
            Entity::Internal(text)
        } else {
            cursor.external_id(false)?;
            if !is_parameter && cursor.eat_blanks() && cursor.eat("NDATA") {
                cursor.expect_blanks()?;
                cursor.name()?;
            }
            Entity::External
        };
        let entities = if is_parameter { &mut self.parameters } else { &mut self.dtd.entities };
        entities.entry(name.into()).or_insert(entity);
        cursor.expect_end()
    }

    /// Appends an entity's replacement text, in which other general entities stay as references.
    fn entity_value(&mut self, text: &str, out: &mut String) -> ScanResult<()> {
        let mut cursor = DtdCursor { text, at: 0 };
        while let Some(length) = cursor.rest().find(['&', '%']) {
            out.push_str(&cursor.rest()[..length]);
            cursor.at += length;
            let at = cursor.at;
            if cursor.rest().starts_with("&#") {
                let (found, end) = references::character_reference(text, at, Leniency::default())?;
                if let Reference::Char(c) = found {
                    out.push(c);
                }
                cursor.at = end;
            } else if cursor.eat("&") {
                cursor.name()?;
                cursor.expect(";")?;
                out.push_str(&text[at..cursor.at]);
            } else if !self.in_dtd_file {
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
