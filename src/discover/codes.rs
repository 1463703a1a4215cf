//! Knows the names of columns whose digits are no quantity: postcodes, phones, accounts and dates.
//! It also knows those of money.

use super::words::{ends_in, has_word, last_word_is, words_of};

#[rustfmt::skip]
const CODES: &[&str] = &[
    // Postcodes
    "zip", "postcode", "postal", "postalcode", "pincode", "plz", "postleitzahl", "postnummer", "postnr", "postinumero",
    "cep", "npa", "pocztowy", "postale", "codepostal", "codigopostal", "pstcd", "邮编", "郵便番号",
    // Phones
    "phone", "telephone", "tel", "mobile", "cellphone", "mobilephone", "homephone", "workphone", "fax", "telefax",
    "msisdn", "phne", "telefon", "telefono", "teléfono", "telefone", "telefoon", "téléphone", "tél", "handy", "mobil",
    "movil", "móvil", "celular", "cellulare", "rufnummer", "телефон", "电话", "電話番号",
    // Accounts
    "account", "acct", "acctid", "accno", "bankaccount", "iban", "bban", "sortcode", "routingnumber", "konto", "kto",
    "bankkonto", "blz", "bankleitzahl", "compte", "cuenta", "conta", "conto", "rekening",
];
/// What may follow a code's name, as a word or joined to it: `phone_home`, `zipcode`.
const ENDINGS: &[&str] = &[
    "number", "num", "no", "nr", "nbr", "nb", "nummer", "numero", "code", "cd", "home", "work", "office", "business",
    "billing", "shipping", "from", "to",
];
/// A name with one of these is about an amount: `total_per_account`, `saldo_cuenta`.
const QUANTITIES: &[&str] =
    &["count", "total", "sum", "amount", "balance", "price", "per", "anzahl", "saldo", "solde", "montant", "importe"];

#[rustfmt::skip]
const DATES: &[&str] = &["date", "day", "dt", "dob", "born", "dated", "datum", "fecha", "дата", "日期", "日付"];
/// These say so also as the start or the end of a longer word: `DTPOSTED`, `Buchungsdatum`, `birthday`.
const DATE_PARTS: [&str; 4] = ["date", "day", "datum", "dt"];
const NO_DATES: [&str; 5] = ["update", "candidate", "mandate", "validate", "days"];
const KEYS: [&str; 5] = ["id", "key", "no", "number", "code"];

#[rustfmt::skip]
const MONEY: &[&str] = &[
    "amount", "amt", "price", "cost", "total", "subtotal", "sum", "balance", "fee", "fees", "tax", "debit", "credit",
    "net", "gross", "paid", "due", "salary", "revenue", "betrag", "preis", "summe", "saldo", "montant", "prix", "solde",
    "importe", "precio", "importo", "prezzo", "bedrag", "prijs", "kwota", "cena", "сумма", "цена",
];
/// These say so also as the end of a longer word: `TRNAMT`, `Nettobetrag`.
const JOINED_MONEY: [&str; 6] = ["amount", "amt", "price", "balance", "betrag", "preis"];
/// A name with one of these is about a measure: `net_weight`, `tax_rate`.
const MEASURES: &[&str] = &["rate", "percent", "ratio", "weight", "time", "hours", "distance", "quantity", "energy"];

/// Whether a name has a word for money, as `unitPrice` and `amount_due` do.
pub fn names_money(name: &str) -> bool {
    (has_word(name, MONEY) || ends_in(name, &JOINED_MONEY)) && !has_word(name, MEASURES)
}

/// Whether a name has a word for a date, as `postedDate` and `date_of_birth` do, and is no `date_id`.
pub fn names_a_date(name: &str) -> bool {
    let is_date = |word: &String| {
        let is_joined = DATE_PARTS.iter().any(|part| word.starts_with(part) || word.ends_with(part));
        DATES.contains(&word.as_str()) || is_joined && !NO_DATES.contains(&word.as_str())
    };
    words_of(name).iter().any(is_date) && !last_word_is(name, &KEYS)
}

/// Whether a name ends in that of a code: `billingZip` and `Account No.` do, but `account_balance` does not.
pub fn names_a_code(name: &str) -> bool {
    let words = words_of(name);
    if words.iter().any(|word| QUANTITIES.contains(&word.as_str())) {
        return false;
    }
    (0..words.len()).any(|first| {
        let last_words = words[first..].concat();
        CODES.iter().any(|code| last_words.strip_prefix(code).is_some_and(is_only_endings))
    })
}

fn is_only_endings(text: &str) -> bool {
    text.is_empty() || ENDINGS.iter().any(|ending| text.strip_prefix(ending).is_some_and(is_only_endings))
}
