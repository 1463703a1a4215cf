//! What a file's name says about it.

use std::path::Path;

use regex::Regex;

use super::remote::without_query;
use crate::{Error, Result, error::quote, step::Content};

pub const XML_EXTENSIONS: &[&str] = &["xml", "rss", "atom", "gpx", "kml", "gml", "osm", "xbrl"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Compression {
    Gzip,
    Bzip2,
    Zstd,
}

/// A name without the ending that says how it is compressed, and that compression.
pub(super) fn split_compression(name: &str) -> (&str, Option<Compression>) {
    let name = without_query(name);
    for (ending, compression) in [(".gz", Compression::Gzip), (".bz2", Compression::Bzip2), (".zst", Compression::Zstd)]
    {
        if let Some(start) = without_ending(name, ending) {
            return (start, Some(compression));
        }
    }
    (name, None)
}

/// The name without this ending, if it has it in any letter case.
fn without_ending<'a>(name: &'a str, ending: &str) -> Option<&'a str> {
    let (start, end) = name.split_at_checked(name.len().checked_sub(ending.len())?)?;
    end.eq_ignore_ascii_case(ending).then_some(start)
}

pub fn is_compressed(name: &str) -> bool {
    let (_, compression) = split_compression(name);
    compression.is_some()
}

pub fn is_step(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("ron"))
}

pub fn is_zip(name: &str) -> bool {
    without_ending(without_query(name), ".zip").is_some()
}

/// The extension of what a file holds: `XML` for `in/a.XML.gz`. Empty when it has none.
pub fn extension(name: &str) -> &str {
    let (name, _) = split_compression(name);
    match name.rsplit_once('.') {
        // In `v1.2/data` the dot is a folder's.
        Some((_, end)) if !end.contains(['/', '\\']) => end,
        _ => "",
    }
}

/// The extensions of the files that a folder or an archive gives for this content, when there is no wildcard.
pub(super) fn extensions(content: &Content) -> &'static [&'static str] {
    match content {
        Content::Xml(_) => XML_EXTENSIONS,
        Content::Delimited(_) => &["csv", "tsv", "tab", "psv", "txt", "dat"],
        Content::FixedWidth(_) => &["txt", "dat", "prn", "fwf"],
    }
}

/// Whether a file's extension is one that this content usually has.
pub fn has_usual_extension(name: &str, content: &Content) -> bool {
    let extension = extension(name);
    extensions(content).iter().any(|usual| usual.eq_ignore_ascii_case(extension))
}

/// Whether a file that does not suit is worth a word: it is neither hidden nor a schema or a step.
pub(super) fn may_be_data(name: &str) -> bool {
    !name.starts_with('.') && !["xsd", "dtd", "ron"].iter().any(|other| other.eq_ignore_ascii_case(extension(name)))
}

/// Whether a file or folder is something that macOS, Windows or Office leaves beside the data.
pub(super) fn is_junk(name: &str) -> bool {
    name.starts_with("._")
        || name.starts_with("~$")
        || matches!(name, "__MACOSX" | ".DS_Store" | "Thumbs.db" | "desktop.ini")
}

/// A `wildcard` or `exclude`: a test of a whole file name.
#[derive(Clone, Debug)]
pub struct Pattern {
    text: String,
    whole: Regex,
}

impl Pattern {
    /// Whether a pattern is plainly a glob, and so is not taken as a regular expression.
    ///
    /// `*.xml` and `day*` are globs, while `day.*` and `[ab]*` are not.
    pub fn is_glob(text: &str) -> bool {
        !text.contains(['\\', '[', ']', '(', ')', '{', '}'])
            && text.match_indices('*').any(|(at, _)| !text[..at].ends_with('.'))
    }

    /// The pattern as a regular expression.
    pub fn expression(text: &str) -> String {
        if Pattern::is_glob(text) { glob_expression(text) } else { text.into() }
    }

    pub fn new(text: &str) -> Result<Pattern> {
        let expression = Pattern::expression(text);
        // It is compiled alone first, since `a)(b` would pass once it is wrapped.
        let whole = Regex::new(&expression).and_then(|_| Regex::new(&format!("^(?s:{expression})$")));
        whole.map(|whole| Pattern { text: text.into(), whole }).map_err(|error| {
            // The library draws the pattern over several lines, and its reason comes last.
            let report = error.to_string();
            let reason = report.rsplit("error: ").next().unwrap_or_default().trim_end_matches('.');
            Error::new(format!("the pattern {} is not a regular expression: {reason}", quote(text)))
                .remedy(r"Write one such as `orders.*\.xml`, or a plain glob such as `orders*.xml`.")
        })
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn matches(&self, name: &str) -> bool {
        self.whole.is_match(name)
    }
}

/// The regular expression for a name with `*` and `?`.
pub fn glob_expression(glob: &str) -> String {
    let part = |c: char| match c {
        '*' => ".*".into(),
        '?' => ".".into(),
        _ => regex::escape(c.encode_utf8(&mut [0; 4])),
    };
    glob.chars().map(part).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_plain_globs_are_globs() {
        for glob in ["*.xml", "stmt*.xml", "draft_*", "*.*", "*"] {
            assert!(Pattern::is_glob(glob), "{glob}");
        }
        for expression in [".*", "day.*", r"\d*\.xml", "[ab]*", "(a|b)*", "a.xml", "a{2}b*"] {
            assert!(!Pattern::is_glob(expression), "{expression}");
        }
    }

    #[test]
    fn patterns_match_whole_names() {
        let matches = |pattern, name| Pattern::new(pattern).unwrap().matches(name);
        assert!(matches("a+b?*.xml", "a+b1.xml") && !matches("*.xml", "a.xml.bak") && !matches("*.xml", "axml"));
        assert!(matches("a|b", "b") && !matches("a|b", "ab"));
        assert!(Pattern::new("a)(b").unwrap_err().problem.contains("unopened group"));
    }

    #[test]
    fn extensions_are_found_under_compression() {
        assert_eq!(["in/a.XML.GZ", "a.csv", "v1.2/data", "é", "a.zst"].map(extension), ["XML", "csv", "", "", ""]);
    }
}
