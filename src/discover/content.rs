//! What kind of files these are: XML, delimited or fixed-width. The first file's name and start decide.

use std::io::Read;

use crate::{
    Error, Result,
    files::{self, Source},
    flat::{self, FileStart, FlatLayout},
    step::{Content, Delimited, FixedWidth, Xml},
};

/// A file with such an extension is delimited, whatever it holds.
const DELIMITED_EXTENSIONS: [&str; 3] = ["csv", "tsv", "psv"];
/// How many bytes are searched for a file's first visible character.
const MAX_LEADING_BYTES: u64 = 4096;
/// Up to this size a file's end is reached at once, so its footer is looked for even where time is short.
const MAX_QUICK_BYTES: u64 = 32 << 20;

/// What a file seems to hold.
pub struct ContentGuess {
    /// Delimited content has the settings that were found. Any other has the default ones.
    pub content: Content,
    /// Why the file cannot be read like that until a person has corrected the settings.
    pub problem: Option<Error>,
}

/// What a file holds. It is quick, and so looks for a footer only in a small file.
pub fn guess_content(source: &Source, encoding: &str) -> ContentGuess {
    let start = FileStart::new(source);
    let mut guess = ContentGuess::from_start(&start, encoding);
    if let ContentGuess { content: Content::Delimited(settings), problem: None } = &mut guess
        && looks_for_footer(source)
    {
        match flat::guess_footer(&start, settings) {
            Ok(footer) => settings.footer = footer,
            Err(problem) => return ContentGuess::unreadable(source, problem),
        }
    }
    guess
}

/// Whether a quick look guesses this file's footer. It is at the file's end, which such a look must not wait for.
pub(super) fn looks_for_footer(source: &Source) -> bool {
    source.size.is_some_and(|size| size <= MAX_QUICK_BYTES)
}

impl ContentGuess {
    /// The guess from a file's name and start alone, and so without a footer.
    pub(super) fn from_start(start: &FileStart, encoding: &str) -> ContentGuess {
        let source = start.source;
        let extension = files::extension(&source.name);
        if DELIMITED_EXTENSIONS.iter().any(|usual| usual.eq_ignore_ascii_case(extension)) {
            return match flat::sniff(start, encoding) {
                Ok(settings) => ContentGuess::readable(Content::Delimited(settings)),
                Err(problem) => ContentGuess::unreadable(source, problem),
            };
        }
        // What cannot be read as a table counts as XML, whose reader says best what is wrong with it.
        let xml = Content::Xml(Xml::default());
        if files::has_usual_extension(&source.name, &xml) || !starts_like_a_table(start) {
            return ContentGuess::readable(xml);
        }
        let Ok(settings) = flat::sniff(start, encoding) else { return ContentGuess::readable(xml) };
        // The name does not tell, and any text is a table of one column. So only one of several counts.
        let columns = FlatLayout::delimited(&settings).and_then(|layout| layout.filled_columns(start));
        if columns.is_ok_and(|columns| columns.len() > 1) {
            ContentGuess::readable(Content::Delimited(settings))
        } else if may_be_fixed_width(source) {
            let problem = Error::new("this is not XML, and no delimiter splits its lines")
                .in_file(&source.name)
                .remedy("If its columns stand at fixed places, write a step with `FixedWidth`.");
            ContentGuess::unreadable(source, problem)
        } else {
            ContentGuess::readable(xml)
        }
    }

    fn readable(content: Content) -> ContentGuess {
        ContentGuess { content, problem: None }
    }

    /// A flat file for which no settings were found.
    fn unreadable(source: &Source, problem: Error) -> ContentGuess {
        let content = if may_be_fixed_width(source) {
            Content::FixedWidth(FixedWidth::default())
        } else {
            Content::Delimited(Delimited::default())
        };
        ContentGuess { content, problem: Some(problem) }
    }

    /// For a caller that has no person to ask.
    pub(super) fn into_result(self) -> Result<Content> {
        match self.problem {
            Some(problem) => Err(problem),
            None => Ok(self.content),
        }
    }
}

fn may_be_fixed_width(source: &Source) -> bool {
    files::has_usual_extension(&source.name, &Content::FixedWidth(FixedWidth::default()))
}

/// Whether a file has a visible character, and the first is none that XML or JSON opens with.
fn starts_like_a_table(start: &FileStart) -> bool {
    let Ok(bytes) = start.open() else { return false };
    let mut leading = Vec::new();
    // The bytes before an error still tell.
    _ = bytes.take(MAX_LEADING_BYTES).read_to_end(&mut leading);
    leading.iter().find(|byte| byte.is_ascii_graphic()).is_some_and(|first| !b"<{[".contains(first))
}
