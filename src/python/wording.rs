//! The engine's advice names the command line's flags. In Python it names the arguments of `read`.

use std::sync::LazyLock;

use regex::Regex;

const REPLACEMENTS: [(&str, &str); 7] = [
    (r" \((or )?`--[a-z-]+`\)", ""),
    (r"`--var ([^=`]*)=\.\.\.`", r#"`variables={"$1": ...}`"#),
    (r"`-i PATH`", "`path`"),
    (r"pass `?--(location|xsd|encoding|lenient)`?", "pass `$1`"),
    (r"`xmlstep run`", "`read(step=...)`"),
    (r"`xmlstep convert`", "`read(path)`"),
    (r"`xmlstep discover`", "`read(path).step`"),
];

pub fn for_python(message: &str) -> String {
    static PATTERNS: LazyLock<[(Regex, &str); REPLACEMENTS.len()]> =
        LazyLock::new(|| REPLACEMENTS.map(|(pattern, new)| (Regex::new(pattern).expect("it is valid"), new)));
    PATTERNS.iter().fold(message.into(), |message, (pattern, new)| pattern.replace_all(&message, *new).into())
}
