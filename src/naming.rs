//! Makes a name unique by giving it a number.

/// `wanted` if it is free, or else the first free one of `numbered(2)`, `numbered(3)` and so on.
pub fn unique(wanted: &str, numbered: impl FnMut(usize) -> String, mut is_taken: impl FnMut(&str) -> bool) -> String {
    if !is_taken(wanted) {
        return wanted.into();
    }
    (2..).map(numbered).find(|name| !is_taken(name)).expect("only so many names can be taken")
}

/// `wanted` with `suffix` added as often as it takes to be free: `id`, `id_3`, `id_3_3`.
pub fn unique_by_suffix(wanted: &str, suffix: &str, is_taken: impl FnMut(&str) -> bool) -> String {
    unique(wanted, |number| format!("{wanted}{}", suffix.repeat(number - 1)), is_taken)
}
