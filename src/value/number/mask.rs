//! Java's `DecimalFormat` masks, for reading.
//!
//! A mask's digits neither round nor demand padding. What counts is the text around them and
//! whether they are grouped.

use super::digits::{Digits, Grouping, Symbols, is_like};
use crate::{
    Error,
    value::{KeyAndError, MaskChar, bad_mask, mask_characters},
};

const CURRENCY: MaskChar = MaskChar::unquoted('¤');

const SYMBOLS_REMEDY: &str = "A mask always has \",\" for groups and \".\" for decimals, as in #,##0.00; \
                              set `decimal` and `group` to the symbols that the data has.";

#[derive(Clone, Debug)]
pub(super) struct NumberMask {
    /// Empty when the field has no mask.
    pub text: String,
    pub grouping: Option<Grouping>,
    positive: Affixes,
    /// When there is none, a minus sign marks a negative number.
    negative: Option<Affixes>,
}

/// The positive or the negative form of a mask. `0.00;(0.00)` has both.
struct MaskForm {
    affixes: Affixes,
    /// Such as `#,##0.00`.
    digits: String,
}

/// What stands before and after the digits.
#[derive(Clone, Debug, Default, PartialEq)]
struct Affixes {
    prefix: String,
    suffix: String,
    /// -2 for `%` and -3 for `‰`.
    exponent: i64,
}

impl NumberMask {
    pub fn new(mask: &str, currency: &str, decimal: char) -> Result<NumberMask, KeyAndError> {
        let text = mask.to_owned();
        if mask.is_empty() {
            let grouping = Some(Grouping::THOUSANDS);
            return Ok(NumberMask { text, grouping, positive: Affixes::default(), negative: None });
        }
        let characters = mask_characters(mask)?;
        if currency.is_empty() && characters.contains(&CURRENCY) {
            let error = Error::new("the mask has ¤, but the field has no currency");
            return Err(("currency", error.remedy("Set `currency` to the sign or code that the data has.")));
        }
        let mut forms = characters.split(|one| one.is_any_of(";"));
        let MaskForm { affixes: positive, digits } = parse_form(mask, forms.next().unwrap_or_default(), currency)?;
        let mut negative = None;
        if let Some(form @ [_, ..]) = forms.next() {
            let affixes = Affixes { exponent: positive.exponent, ..parse_form(mask, form, currency)?.affixes };
            if affixes != positive {
                negative = Some(affixes);
            }
        }
        if forms.next().is_some() {
            return Err(bad_mask(mask, "has more than two parts", "Keep the positive and the negative one."));
        }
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

    /// The same mask, but one that allows group symbols.
    pub fn with_grouping(&self) -> NumberMask {
        NumberMask { grouping: self.grouping.or(Some(Grouping::THOUSANDS)), ..self.clone() }
    }

    pub fn read<'a>(&self, text: &'a str, symbols: Symbols, currency: &str) -> Option<Digits<'a>> {
        let read_digits = |text: &'a str, is_negative| {
            let digits = Digits::read(text, symbols, self.grouping.unwrap_or(Grouping::THOUSANDS))?;
            Some(digits.signed(is_negative, self.positive.exponent))
        };
        if let Some(negative) = &self.negative {
            let read_form =
                |form: &Affixes, is_negative| read_digits(without_currency(form.strip(text)?, currency), is_negative);
            return read_form(&self.positive, false).or_else(|| read_form(negative, true));
        }
        // The sign may stand on either side of a prefix or currency: -$5 and $-5.
        let (mut sign, text) = self.split_sign(text);
        let mut text = without_currency(self.positive.strip(text)?, currency);
        if sign.is_none() {
            (sign, text) = self.split_sign(text);
        }
        read_digits(text, sign == Some('-'))
    }

    /// A leading sign, and the rest. A plus is allowed only where there is no mask.
    fn split_sign<'a>(&self, text: &'a str) -> (Option<char>, &'a str) {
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

/// Splits one form of a mask into its affixes and its digits: `(¤0.00)` into `($`, `0.00` and `)`.
fn parse_form(mask: &str, characters: &[MaskChar], currency: &str) -> Result<MaskForm, KeyAndError> {
    let is_digit = |one: &MaskChar| one.is_any_of("#0,.");
    let start = characters.iter().position(is_digit).unwrap_or(characters.len());
    let mut end = start + characters[start..].iter().take_while(|one| is_digit(one)).count();
    let digits: String = characters[start..end].iter().map(|one| one.character).collect();
    if !digits.contains(['#', '0']) {
        return Err(bad_mask(
            mask,
            "has no digits",
            "Write a number's mask with # and 0, as in #,##0.00, or clear it.",
        ));
    }
    // An exponent, as in `0.###E0`, is no suffix. Any number may have one.
    if characters[end..].starts_with(&[MaskChar::unquoted('E'), MaskChar::unquoted('0')]) {
        end += 1;
        end += characters[end..].iter().take_while(|one| one.is_any_of("0")).count();
    }
    if characters[end..].iter().any(|one| one.is_any_of("#0")) {
        return Err(bad_mask(mask, "has other text between its digits", SYMBOLS_REMEDY));
    }
    let has = |sign| characters.contains(&MaskChar::unquoted(sign));
    let affixes = Affixes {
        // Values lose their outer white space, so the mask must not ask for any.
        prefix: affix_text(&characters[..start], currency).trim_start().into(),
        suffix: affix_text(&characters[end..], currency).trim_end().into(),
        exponent: -2 * i64::from(has('%')) - 3 * i64::from(has('‰')),
    };
    Ok(MaskForm { affixes, digits })
}

/// The text that a prefix or suffix demands, with the currency in the place of `¤`.
fn affix_text(characters: &[MaskChar], currency: &str) -> String {
    let mut text = String::new();
    // ¤¤ is the currency's code, which the field gives in the same way as its sign.
    for run in characters.chunk_by(|a, b| *a == CURRENCY && *b == CURRENCY) {
        if run[0] == CURRENCY {
            text.push_str(currency);
        } else {
            text.push(run[0].character);
        }
    }
    text
}

/// The groups that a mask's digits allow: three and three for `#,##0`, and two and three for `#,##,##0`.
fn grouping(mask: &str, digits: &str, decimal: char) -> Result<Option<Grouping>, KeyAndError> {
    let (whole, decimals) = digits.split_once('.').unwrap_or((digits, ""));
    if decimals.contains([',', '.']) {
        return Err(bad_mask(mask, "has a symbol among its decimals", SYMBOLS_REMEDY));
    }
    let sizes: Vec<usize> = whole.split(',').skip(1).map(str::len).collect();
    match sizes[..] {
        [] => Ok(None),
        // Whoever writes 0,00 means a decimal comma, and Java would read 14,99 as 1499.
        [.., 0..3] if decimal == ',' => Ok(None),
        [.., 0..3] => Err(bad_mask(mask, "would read a decimal comma as a group symbol", SYMBOLS_REMEDY)),
        [.., last] => {
            let others = if let [.., others @ 2..4, _] = sizes[..] { others } else { last };
            Ok(Some(Grouping { last, others, padded: whole.matches('0').count() > last }))
        }
    }
}
