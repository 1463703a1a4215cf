//! Makes an element's markup well-formed by itself.

use quick_xml::escape::escape;

use super::{
    dtd::Dtd,
    listener::CurrentTag,
    references::{Reference, push_lines, reference},
};

impl CurrentTag<'_> {
    /// The `markup` of this tag's element as a document of its own.
    ///
    /// It gets the inherited prefixes that it uses and, if `default_namespace`, that one too.
    /// References that only its DTD or `lenient` made sense of are written out.
    pub fn fragment(&self, markup: &str, default_namespace: bool) -> String {
        let mut whole = String::with_capacity(markup.len());
        if markup.contains('&') {
            write_out(markup, self.dtd, false, &mut whole);
        } else {
            whole.push_str(markup);
        }
        let (mut declarations, mut seen) = (String::new(), Vec::new());
        for element in self.tree.declaring(self.element) {
            for (prefix, uri) in self.tree.declarations(element) {
                let wanted =
                    if prefix.is_empty() { default_namespace && !uri.is_empty() } else { uses(&whole, prefix) };
                if wanted && element != self.element && !seen.contains(&prefix) {
                    let colon = if prefix.is_empty() { "" } else { ":" };
                    declarations.extend([" xmlns", colon, prefix, "=\"", &escape(uri), "\""]);
                }
                seen.extend((wanted || prefix.is_empty()).then_some(prefix));
            }
        }
        whole.insert_str(1 + self.tree.name(self.element).len(), &declarations);
        if whole.contains('\r') {
            let lines = std::mem::take(&mut whole);
            push_lines(&mut whole, &lines);
        }
        whole
    }
}

/// Whether a name in `markup`, or an attribute's value such as that of `xsi:type`, may have `prefix`.
fn uses(markup: &str, prefix: &str) -> bool {
    markup.match_indices(prefix).any(|(at, _)| {
        markup[at + prefix.len()..].starts_with(':') && markup[..at].ends_with(['<', ' ', '\t', '\n', '\r', '"', '\''])
    })
}

/// Copies markup that has been scanned, or with `in_value` an entity's text in an attribute.
fn write_out(text: &str, dtd: &Dtd, in_value: bool, out: &mut String) {
    const OPAQUE: [(&str, &str); 3] = [("<!--", "-->"), ("<![CDATA[", "]]>"), ("<?", "?>")];
    let (mut at, mut in_tag, mut quote) = (0, in_value, None);
    while let Some(length) = text[at..].find(['&', '<', '>', '"', '\'']) {
        out.push_str(&text[at..at + length]);
        at += length;
        let (rest, mut end) = (&text[at..], at + 1);
        let mut replacement = None;
        match rest.as_bytes()[0] {
            b'&' => match reference(text, at, dtd, true) {
                Ok((Reference::Entity(_, entity), after)) => {
                    write_out(entity, dtd, in_tag, out);
                    (replacement, end) = (Some(""), after);
                }
                Ok((Reference::Text(plain) | Reference::Repair(plain), after)) => {
                    (replacement, end) = (Some(plain), after)
                }
                _ => {}
            },
            _ if in_value => replacement = Some(&rest[..1]),
            b'<' => match OPAQUE.iter().find(|(opening, _)| rest.starts_with(opening)) {
                Some((opening, closing)) => {
                    let inside = rest[opening.len()..].find(closing);
                    end = inside.map_or(text.len(), |inside| at + opening.len() + inside + closing.len());
                }
                None => in_tag = true,
            },
            b'>' => in_tag &= quote.is_some(),
            byte if quote == Some(byte) => quote = None,
            byte => quote = quote.or(in_tag.then_some(byte)),
        }
        out.push_str(&replacement.map_or(text[at..end].into(), escape));
        at = end;
    }
    out.push_str(&text[at..]);
}
