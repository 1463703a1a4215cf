//! Java's `DecimalFormat` masks, for reading.
//!
//! A mask's digits neither round nor demand padding. What counts is the text around them and
//! whether they are grouped.

use super::digits::{Digits, Grouping, Symbols, is_like};
use crate::{
    Error,
    value::{Refusal, bad_mask, mask_characters},
};

#[derive(Clone, Debug)]
pub(super) struct NumberMask {
    /// Empty when the field has no mask.
    pub text: String,
    pub grouping: Option<Grouping>,
    positive: Affixes,
    /// When there is none, a minus sign marks a negative number.
    negative: Option<Affixes>,
}

/// What stands around the digits.
#[derive(Clone, Debug, Default, PartialEq)]
struct Affixes {
    prefix: String,
    suffix: String,
    /// -2 for `%` and -3 for `‰`.
    exponent: i64,
}

impl NumberMask {
    pub fn new(mask: &str, currency: &str, decimal: char) -> Result<NumberMask, Refusal> {
        let text = mask.to_owned();
        if mask.is_empty() {
            let grouping = Some(Grouping::THOUSANDS);
            return Ok(NumberMask { text, grouping, positive: Affixes::default(), negative: None });
        }
        let characters = mask_characters(mask)?;
        if currency.is_empty() && characters.contains(&('¤', false)) {
            let error = Error::new("the mask has ¤, but the field has no currency");
            return Err(("currency", error.remedy("Set `currency` to the sign or code that the data has.")));
        }
        let mut forms = characters.split(|&character| character == (';', false));
        let (positive, digits) = form(mask, forms.next().unwrap_or_default(), currency)?;
        let negative =
            forms.next().filter(|rest| !rest.is_empty()).map(|rest| form(mask, rest, currency)).transpose()?;
        if forms.next().is_some() {
            return Err(bad_mask(mask, "has more than two parts", "Keep the positive and the negative one."));
        }
        let negative = negative
            .map(|(negative, _)| Affixes { exponent: positive.exponent, ..negative })
            .filter(|negative| *negative != positive);
        if positive.prefix == "-" || positive.suffix == "-" {
            let remedy = "Write the negative form after a semicolon, as in 0.00;0.00-";
            return Err(bad_mask(mask, "would read negative numbers as positive", remedy));
        }
        Ok(NumberMask { text, grouping: grouping(mask, &digits, decimal)?, positive, negative })
    }

    /// Whether nothing but a leading minus stands around the digits.
    pub fn is_bare(&self) -> bool {
        let is_minus = |form: &Affixes| form.prefix == "-" && form.suffix.is_empty();
        self.positive == Affixes::default() && self.negative.as_ref().is_none_or(is_minus)
    }

    pub fn with_grouping(&self) -> NumberMask {
        NumberMask { grouping: self.grouping.or(Some(Grouping::THOUSANDS)), ..self.clone() }
    }

    pub fn read<'a>(&self, text: &'a str, symbols: Symbols, currency: &str) -> Option<Digits<'a>> {
        let read = |text: &'a str, negative| {
            let digits = Digits::read(text, symbols, self.grouping.unwrap_or(Grouping::THOUSANDS))?;
            Some(digits.signed(negative, self.positive.exponent))
        };
        if let Some(negative) = &self.negative {
            let read = |form: &Affixes, negative| read(without_currency(form.strip(text)?, currency), negative);
            return read(&self.positive, false).or_else(|| read(negative, true));
        }
        // The sign may stand on either side of a prefix or currency: -$5 and $-5.
        let (outer, text) = self.sign(text);
        let text = without_currency(self.positive.strip(text)?, currency);
        let (sign, text) = if outer.is_some() { (outer, text) } else { self.sign(text) };
        read(text, sign == Some('-'))
    }

    fn sign<'a>(&self, text: &'a str) -> (Option<char>, &'a str) {
        match (text.strip_prefix(['-', '−']), text.strip_prefix('+')) {
            (Some(rest), _) => (Some('-'), rest),
            (_, Some(rest)) if self.text.is_empty() => (Some('+'), rest),
            _ => (None, text),
        }
    }
}

impl Affixes {
    fn strip<'a>(&self, text: &'a str) -> Option<&'a str> {
        let text = self.prefix.chars().try_fold(text, |text, wanted| text.strip_prefix(|c| is_like(wanted, c)))?;
        self.suffix.chars().try_rfold(text, |text, wanted| text.strip_suffix(|c| is_like(wanted, c)))
    }
}

/// A currency is allowed on one side of the digits even where the mask does not demand it.
fn without_currency<'a>(text: &'a str, currency: &str) -> &'a str {
    if currency.is_empty() {
        return text;
    }
    let before = text.strip_prefix(currency).map(str::trim_start);
    before.or_else(|| text.strip_suffix(currency).map(str::trim_end)).unwrap_or(text)
}

/// Splits the positive or negative part of a mask into its affixes and its digits.
fn form(mask: &str, characters: &[(char, bool)], currency: &str) -> Result<(Affixes, String), Refusal> {
    let is_digit = |&(character, quoted): &(char, bool)| !quoted && matches!(character, '#' | '0' | ',' | '.');
    let start = characters.iter().position(is_digit).unwrap_or(characters.len());
    let mut end = start + characters[start..].iter().take_while(|character| is_digit(character)).count();
    let digits: String = characters[start..end].iter().map(|&(character, _)| character).collect();
    if !digits.contains(['#', '0']) {
        return Err(bad_mask(
            mask,
            "has no digits",
            "Write a number's mask with # and 0, as in #,##0.00, or clear it.",
        ));
    }
    if characters[end..].starts_with(&[('E', false), ('0', false)]) {
        end += 1 + characters[end + 1..].iter().take_while(|&&character| character == ('0', false)).count();
    }
    if characters[end..].iter().any(|&(character, quoted)| !quoted && matches!(character, '#' | '0')) {
        return Err(bad_mask(mask, "has other text between its digits", OWN_SYMBOLS));
    }
    let literal = |characters: &[(char, bool)]| -> String {
        let mut characters = characters.to_vec();
        // ¤¤ is the currency's code, which the field gives in the same way as its sign.
        characters.dedup_by(|a, b| a == b && *a == ('¤', false));
        characters.iter().map(|&one| if one == ('¤', false) { currency.into() } else { one.0.to_string() }).collect()
    };
    let has = |sign| characters.contains(&(sign, false));
    let affixes = Affixes {
        // Values lose their outer white space, so the mask must not ask for any.
        prefix: literal(&characters[..start]).trim_start().into(),
        suffix: literal(&characters[end..]).trim_end().into(),
        exponent: -2 * i64::from(has('%')) - 3 * i64::from(has('‰')),
    };
    Ok((affixes, digits))
}

const OWN_SYMBOLS: &str = "A mask always has \",\" for groups and \".\" for decimals, as in #,##0.00; \
                           set `decimal` and `group` to the symbols that the data has.";

fn grouping(mask: &str, digits: &str, decimal: char) -> Result<Option<Grouping>, Refusal> {
    let (whole, decimals) = digits.split_once('.').unwrap_or((digits, ""));
    if decimals.contains([',', '.']) {
        return Err(bad_mask(mask, "has a symbol among its decimals", OWN_SYMBOLS));
    }
    let sizes: Vec<usize> = whole.split(',').skip(1).map(str::len).collect();
    match sizes[..] {
        [] => Ok(None),
        // Whoever writes 0,00 means a decimal comma, and Java would read 14,99 as 1499.
        [.., 0..3] if decimal == ',' => Ok(None),
        [.., 0..3] => Err(bad_mask(mask, "would read a decimal comma as a group symbol", OWN_SYMBOLS)),
        [.., last] => {
            let others = if let [.., others @ 2..4, _] = sizes[..] { others } else { last };
            Ok(Some(Grouping { last, others, padded: whole.matches('0').count() > last }))
        }
    }
}
