//! The plain words in a name, by which shapes are recognised whatever the format.

/// A word this short must stand by itself, since many names end in `n` or `id` by chance.
const MAX_SHORT_WORD: usize = 2;
/// What makes a list of a member's name: `orders`, `RowSet`, `Item.LIST`, `Buchungen`.
const PLURAL_ENDINGS: [&str; 10] = ["s", "es", "en", "n", "list", "liste", "set", "array", "collection", "ы"];
const PLURAL_STARTS: [&str; 3] = ["listof", "arrayof", "list"];

/// Whether a name ends in one of these words, as `FieldName`, `fieldname` and `field_name` do.
pub fn ends_in(name: &str, words: &[&str]) -> bool {
    let lower = name.to_lowercase();
    let is_last = |word: &str| match word.len() {
        1 => lower == word,
        length => lower.ends_with(word) && (length > MAX_SHORT_WORD || last_word_is(name, &[word])),
    };
    words.iter().any(|word| is_last(word))
}

/// Whether the last word of a name is one of these. `SalesOrder` ends in the word `order`, and `border` does not.
pub fn last_word_is(name: &str, words: &[&str]) -> bool {
    words_of(name).pop().is_some_and(|last| words.contains(&last.as_str()))
}

/// Whether a name is one of these words, in any letter case.
pub fn is_one_of(name: &str, words: &[&str]) -> bool {
    words.contains(&name.to_lowercase().as_str())
}

/// Whether one of these words stands anywhere in a name.
pub fn has_word(name: &str, words: &[&str]) -> bool {
    words_of(name).iter().any(|word| words.contains(&word.as_str()))
}

/// Whether `list` is the name for several of `member`: `entries` for `entry`, or `InvoiceLines` for `Line`.
pub fn is_plural_of(list: &str, member: &str) -> bool {
    let [list, member] = [list, member].map(|name| name.to_lowercase().replace(['-', '_', '.'], ""));
    let with_ending = PLURAL_ENDINGS.iter().map(|ending| format!("{member}{ending}"));
    let with_start = PLURAL_STARTS.iter().map(|start| format!("{start}{member}"));
    let with_ies = member.strip_suffix('y').map(|stem| format!("{stem}ies"));
    with_ending.chain(with_start).chain(with_ies).any(|plural| list.ends_with(&plural))
}

/// The last words of a name, in lower case: `ship`, `zip` and `code` for `shipZIPCode_2`.
pub fn words_of(name: &str) -> Vec<String> {
    const MAX_CHARACTERS: usize = 64;
    let characters: Vec<char> = name.chars().collect();
    let mut spaced = String::new();
    for (index, &character) in characters.iter().enumerate().skip(characters.len().saturating_sub(MAX_CHARACTERS)) {
        let is_lower = |index: usize| characters.get(index).is_some_and(|other| other.is_lowercase());
        if character.is_uppercase() && (is_lower(index.wrapping_sub(1)) || is_lower(index + 1)) {
            spaced.push(' ');
        }
        spaced.extend(character.to_lowercase());
    }
    spaced.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty()).map(String::from).collect()
}
