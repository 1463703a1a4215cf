//! Makes an element's markup well-formed by itself.
//!
//! In `<r xmlns:p="urn:p"><x><p:a>&firm;</p:a></x></r>`, the element `x` needs its parent's prefix and the
//! DTD's entity. As a fragment it is `<x xmlns:p="urn:p"><p:a>Quay</p:a></x>`.

use quick_xml::escape::escape;

use super::{
    dtd::Dtd,
    leniency::Leniency,
    listener::CurrentTag,
    references::{Reference, push_lines, read_reference},
    undeclared::{made_up_uri, prefixes_from_outside},
};
use crate::step::Repair;

impl CurrentTag<'_> {
    /// The `markup` of this tag's element as a document of its own.
    ///
    /// It gets the inherited prefixes that it uses and, if `default_namespace`, that one too.
    /// References that only its DTD or a repair made sense of are written out.
    pub fn fragment(&self, markup: &str, default_namespace: bool) -> String {
        let mut whole = String::with_capacity(markup.len());
        if markup.contains('&') {
            expand_references(markup, self.dtd, false, &mut whole);
        } else {
            whole.push_str(markup);
        }
        let declarations = self.inherited_declarations(&whole, default_namespace);
        whole.insert_str("<".len() + self.tree.name(self.element).len(), &declarations);
        if whole.contains('\r') {
            let lines = std::mem::take(&mut whole);
            push_lines(&mut whole, &lines);
        }
        whole
    }

    /// The namespace declarations that `markup` needs from this element's ancestors, as attributes.
    fn inherited_declarations(&self, markup: &str, default_namespace: bool) -> String {
        let mut declarations = String::new();
        // The innermost declaration of a prefix comes first, and hides the others.
        let mut seen = Vec::new();
        for element in self.tree.declaring(self.element) {
            for (prefix, uri) in self.tree.declarations(element) {
                let is_default = prefix.is_empty();
                let is_needed = if is_default { default_namespace && !uri.is_empty() } else { may_use(markup, prefix) };
                if is_needed && element != self.element && !seen.contains(&prefix) {
                    let colon = if is_default { "" } else { ":" };
                    declarations.extend([" xmlns", colon, prefix, "=\"", &escape(uri), "\""]);
                }
                // `xmlns=""` is never needed, but it hides an outer default too.
                if is_needed || is_default {
                    seen.push(prefix);
                }
            }
        }
        if self.resolver.leniency.allows(Repair::UndeclaredPrefixes) && markup.contains(':') {
            let parent = self.tree.get(self.element).parent;
            for prefix in prefixes_from_outside(markup).iter().filter(|prefix| self.tree.uri(parent, prefix).is_none())
            {
                declarations.extend([" xmlns:", prefix, "=\"", &made_up_uri(prefix), "\""]);
            }
        }
        declarations
    }
}

/// Whether a name in `markup`, or an attribute's value such as that of `xsi:type`, may have `prefix`.
fn may_use(markup: &str, prefix: &str) -> bool {
    markup.match_indices(prefix).any(|(at, _)| {
        markup[at + prefix.len()..].starts_with(':') && markup[..at].ends_with(['<', ' ', '\t', '\n', '\r', '"', '\''])
    })
}

/// Copies `text` to `out`, and writes out each reference that needs the DTD or a repair.
///
/// `text` is markup that has been scanned or, if `in_value`, the text of an entity in an attribute's value.
/// There its quotes are escaped, so that they do not end the value.
fn expand_references(text: &str, dtd: &Dtd, in_value: bool, out: &mut String) {
    let mut at = 0;
    let mut in_tag = in_value;
    let mut open_quote = None;
    while let Some(length) = text[at..].find(['&', '<', '>', '"', '\'']) {
        out.push_str(&text[at..at + length]);
        at += length;
        // What stands from `at` to `end` is copied, unless it gets a replacement.
        let mut end = at + 1;
        let mut replacement = None;
        match text.as_bytes()[at] {
            b'&' => match read_reference(text, at, dtd, Leniency::FULL) {
                Ok((Reference::Entity(entity), after)) => {
                    expand_references(entity.replacement, dtd, in_tag, out);
                    replacement = Some("");
                    end = after;
                }
                Ok((Reference::Html(plain) | Reference::Repair(plain), after)) => {
                    replacement = Some(plain);
                    end = after;
                }
                Ok((Reference::Joined(c), after)) => {
                    out.push(c);
                    replacement = Some("");
                    end = after;
                }
                _ => {}
            },
            _ if in_value => replacement = Some(&text[at..end]),
            b'<' => match literal_section_length(&text[at..]) {
                Some(length) => end = at + length,
                None => in_tag = true,
            },
            b'>' if open_quote.is_none() => in_tag = false,
            b'>' => {}
            quote if open_quote == Some(quote) => open_quote = None,
            quote if in_tag && open_quote.is_none() => open_quote = Some(quote),
            _ => {}
        }
        match replacement {
            Some(replacement) => out.push_str(&escape(replacement)),
            None => out.push_str(&text[at..end]),
        }
        at = end;
    }
    out.push_str(&text[at..]);
}

/// The length of the comment, CDATA section or instruction that `text` starts with. A `&` in those is no reference.
fn literal_section_length(text: &str) -> Option<usize> {
    const SECTIONS: [(&str, &str); 3] = [("<!--", "-->"), ("<![CDATA[", "]]>"), ("<?", "?>")];
    let (opening, closing) = SECTIONS.iter().find(|(opening, _)| text.starts_with(opening))?;
    let inside = text[opening.len()..].find(closing);
    Some(inside.map_or(text.len(), |inside| opening.len() + inside + closing.len()))
}
