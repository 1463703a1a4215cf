//! The sums of a table's columns, which tell a row of totals from a firm that is called Total.

use super::records::Record;

/// A total may differ from the sum above it by this share, since the values may have been rounded.
const TOLERANCE: f64 = 0.001;

/// A number as it reads with a decimal point, and with a decimal comma.
type EitherWay = [f64; 2];

#[derive(Default)]
pub struct ColumnSums(Vec<EitherWay>);

impl ColumnSums {
    pub fn add(&mut self, row: &Record) {
        if self.0.len() < row.width() {
            self.0.resize(row.width(), [0.0; 2]);
        }
        for (sum, token) in self.0.iter_mut().zip(row.tokens()) {
            if let Some([with_point, with_comma]) = number(token) {
                *sum = [sum[0] + with_point, sum[1] + with_comma];
            }
        }
    }

    /// Whether one of a row's numbers is the sum above it. The others may be averages or shares.
    ///
    /// A zero under zeros proves nothing, and counts only if all are zero, as on a day without rows.
    pub fn are_in(&self, row: &Record) -> bool {
        let numbers = row.tokens().enumerate().filter_map(|(column, token)| Some((column, number(token)?)));
        let (zeros, others): (Vec<_>, Vec<_>) = numbers.partition(|(_, number)| number[0] == 0.0);
        let is_sum = |(column, number): &(usize, EitherWay)| {
            let sum = self.0.get(*column).copied().unwrap_or_default();
            number.iter().zip(sum).any(|(number, sum)| (number - sum).abs() <= sum.abs() * TOLERANCE)
        };
        if others.is_empty() { !zeros.is_empty() && zeros.iter().all(is_sum) } else { others.iter().any(is_sum) }
    }
}

/// Reads the digits before a token's first letter, whatever signs stand among them: `$1,200.50`, `(80)`, `12 kg`.
#[inline]
fn number(token: &str) -> Option<EitherWay> {
    let mut digits: Option<f64> = None;
    let mut sign = 1.0;
    // Each is 0 until its sign has come, and then ten to the number of digits after it.
    let mut divisors = [0.0; 2];
    for byte in token.bytes() {
        match byte {
            b'0'..=b'9' => {
                digits = Some(digits.unwrap_or(0.0) * 10.0 + f64::from(byte - b'0'));
                divisors = divisors.map(|divisor| divisor * 10.0);
            }
            b'.' => divisors[0] = 1.0,
            b',' => divisors[1] = 1.0,
            b'-' | b'(' => sign = -1.0,
            _ if byte.is_ascii_alphabetic() => break,
            _ => {}
        }
    }
    let digits = sign * digits?;
    Some(divisors.map(|divisor| digits / f64::max(divisor, 1.0)))
}
