//! The mistakes that people make in XPath, each with its likely fix.

use crate::{
    error::{nearest, quote},
    xpath::{Axis, FUNCTIONS, Signature, is_name_char},
};

pub struct Mistake {
    /// Its offset in the text.
    pub at: usize,
    pub problem: String,
    pub fix: Option<String>,
}

/// What other languages, XML files and word processors write, and XPath's spelling. The longest come first.
const FOREIGN_SIGNS: [(&str, &str); 24] = [
    ("&lt;", "<"),
    ("&gt;", ">"),
    ("&quot;", "\""),
    ("&apos;", "'"),
    ("==", "="),
    ("<>", "!="),
    ("=>", ">="),
    ("=<", "<="),
    ("&&", "and"),
    ("||", "or"),
    ("&", "and"),
    ("!", "not(…)"),
    ("%", "mod"),
    ("\\", "/"),
    ("‘", "'"),
    ("’", "'"),
    ("“", "\""),
    ("”", "\""),
    ("„", "\""),
    ("`", "'"),
    ("–", "-"),
    ("≠", "!="),
    ("≤", "<="),
    ("≥", ">="),
];

/// The same for whole words, in any letter case.
const FOREIGN_WORDS: [(&str, &str); 10] = [
    ("and", "and"),
    ("or", "or"),
    ("div", "div"),
    ("mod", "mod"),
    ("eq", "="),
    ("ne", "!="),
    ("lt", "<"),
    ("le", "<="),
    ("gt", ">"),
    ("ge", ">="),
];

/// The functions of later versions that people try most, and how XPath 1.0 does the same.
const LATER_FUNCTIONS: [(&[&str], &str); 14] = [
    (&["ends-with"], "Write `substring(a, string-length(a) - 3) = '.xml'`, with the ending's length less one."),
    (&["lower-case", "lower"], "Write `translate(a, 'ABC', 'abc')`, with all the letters that matter."),
    (&["upper-case", "upper"], "Write `translate(a, 'abc', 'ABC')`, with all the letters that matter."),
    (&["string-join", "join"], "Write only the path, and set the field's `many` to `Join`."),
    (&["exists"], "Write `boolean(a)`."),
    (&["empty"], "Write `not(a)`."),
    (&["max"], "Write `a[not(. < ../a)][1]`."),
    (&["min"], "Write `a[not(. > ../a)][1]`."),
    (&["avg"], "Write `sum(a) div count(a)`."),
    (&["matches", "tokenize"], "Use `contains`, `starts-with`, `substring-before` or `substring-after`."),
    (&["replace", "trim"], "Use `translate` or `normalize-space`."),
    (&["if"], "Write `a[condition] | b[not(condition)]`."),
    (&["doc", "document"], "A position reads only the row's own file."),
    // An import writes this for a token that it cannot translate.
    (
        &["replace-this-kettle-token"],
        "Write the XPath of the value that Kettle's token stood for, such as `current()/@id`.",
    ),
];

impl Mistake {
    pub fn new(at: usize, problem: impl Into<String>) -> Mistake {
        Mistake { at, problem: problem.into(), fix: None }
    }

    pub fn fix(self, fix: impl Into<String>) -> Mistake {
        Mistake { fix: Some(fix.into()), ..self }
    }

    /// `rest` starts with a spelling that XPath does not have, if it is a known one.
    pub fn foreign_sign(at: usize, rest: &str) -> Option<Mistake> {
        let (sign, ours) = FOREIGN_SIGNS.iter().find(|(sign, _)| rest.starts_with(sign) && !rest.starts_with("!="))?;
        let for_texts = if *sign == "||" { ", or `concat(a, b)` to join texts" } else { "" };
        Some(Mistake::new(at, format!("XPath has no {}", quote(sign))).fix(format!("Write `{ours}`{for_texts}.")))
    }

    /// `rest` stands where a name or a value should.
    pub fn no_value(at: usize, rest: &str) -> Mistake {
        if let Some(variable) = rest.strip_prefix('$') {
            let name = first_word(variable.trim_start_matches('{'));
            let fix = format!("Write `${{{name}}}`, in quotes if it is a text, and add it to the step's variables.");
            return Mistake::new(at, "this variable has no value").fix(fix);
        }
        match Mistake::foreign_sign(at, rest) {
            Some(mistake) => mistake,
            None if rest.starts_with(|c: char| c.is_ascii_digit()) => {
                Mistake::new(at, "a name cannot start with a digit")
                    .fix("Write `b[2]` for the second, or `div` to divide.")
            }
            None if rest.starts_with('[') => {
                Mistake::new(at, "a predicate needs a name before it").fix("Write `a[1]` or `*[1]`.")
            }
            None => Mistake::new(at, "a name or a value is missing"),
        }
    }

    /// `rest` stands after a whole value, where an operator or the end should.
    pub fn no_operator(at: usize, rest: &str) -> Mistake {
        let word = first_word(rest);
        if let Some((_, ours)) = FOREIGN_WORDS.iter().find(|(foreign, _)| foreign.eq_ignore_ascii_case(word)) {
            return Mistake::new(at, format!("XPath 1.0 has no {}", quote(word))).fix(format!("Write `{ours}`."));
        }
        let stray = |fix: &str| Mistake::new(at, "this cannot stand here").fix(fix);
        match rest.chars().next() {
            Some(closing @ (')' | ']')) => {
                Mistake::new(at, format!("this `{closing}` closes nothing")).fix("Remove it.")
            }
            Some('@') => stray("Put a `/` before it, as in `a/@x`."),
            Some(',') => stray("Write `a | b` for both, or `concat(a, b)` for one text."),
            Some(':') => stray("Write a name as `b` or `p:b`."),
            _ => Mistake::foreign_sign(at, rest)
                .unwrap_or_else(|| stray("Put a `/` or an operator before it, or quotes around a text.")),
        }
    }

    pub fn unknown_axis(at: usize, name: &str) -> Mistake {
        let names = Axis::ALL.map(|(_, name, _)| name);
        let likely = nearest(name, names).unwrap_or_default();
        Mistake::new(at, format!("there is no axis {}", quote(name))).fix(format!("Did you mean `{likely}::`?"))
    }

    pub fn unknown_function(at: usize, name: &str) -> Mistake {
        let mistake = Mistake::new(at, format!("XPath 1.0 has no function {}", quote(name)));
        let name = name.strip_prefix("fn:").unwrap_or(name);
        if let Some((_, fix)) = LATER_FUNCTIONS.iter().find(|(names, _)| names.contains(&name)) {
            return mistake.fix(*fix);
        }
        if Axis::ALL.iter().any(|(_, axis, _)| *axis == name) {
            return mistake.fix(format!("It is an axis, as in `{name}::a`."));
        }
        let names = FUNCTIONS.iter().map(Signature::name).chain(["text", "node", "comment"]);
        mistake.fix(format!("Did you mean `{}`?", nearest(name, names).unwrap_or_default()))
    }

    /// A function has been given the wrong number or kind of arguments.
    pub fn in_call(at: usize, signature: &Signature, problem: &str) -> Mistake {
        let problem = format!("`{}` {problem}", signature.name());
        Mistake::new(at, problem).fix(format!("Write it like `{}`.", signature.example))
    }
}

fn first_word(text: &str) -> &str {
    &text[..text.find(|c| !is_name_char(c)).unwrap_or(text.len())]
}
