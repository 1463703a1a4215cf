//! The proleptic Gregorian calendar, counted in days from 1970-01-01.
//!
//! The formulas are Howard Hinnant's. They count years from March, which puts the leap day last.

pub(crate) const SECOND: i64 = 1_000_000;
pub(crate) const DAY: i64 = 86_400 * SECOND;

/// Days from 0000-03-01 to 1970-01-01.
const EPOCH: i32 = 719_468;

/// The day of a date from the year 1 to 9999, if there is such a date.
#[inline]
pub(crate) fn days(year: u32, month: u32, day: u32) -> Option<i32> {
    const LENGTHS: [u32; 13] = [0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];
    let is_leap_day = || (month, day) == (2, 29) && year.is_multiple_of(if year.is_multiple_of(100) { 400 } else { 4 });
    if !(1..=9999).contains(&year) || day.wrapping_sub(1) >= *LENGTHS.get(month as usize)? && !is_leap_day() {
        return None;
    }
    let (year, month) = if month > 2 { (year, month - 3) } else { (year - 1, month + 9) };
    Some((year * 365 + year / 4 - year / 100 + year / 400 + (153 * month + 2) / 5 + day - 1) as i32 - EPOCH)
}

/// The year, month and day of a day.
#[inline]
pub(crate) fn civil(days: i64) -> (i64, u32, u32) {
    let days = days + i64::from(EPOCH);
    let (era, day) = (days.div_euclid(146_097), days.rem_euclid(146_097) as u32);
    let year = (day - day / 1460 + day / 36_524 - day / 146_096) / 365;
    let day = day - (365 * year + year / 4 - year / 100);
    let month = (5 * day + 2) / 153;
    (era * 400 + i64::from(year + u32::from(month >= 10)), (month + 2) % 12 + 1, day - (153 * month + 2) / 5 + 1)
}

/// Microseconds from midnight, if there is such a time.
#[inline]
pub(super) fn time(hour: u32, minute: u32, second: u32) -> Option<i64> {
    (hour < 24 && minute < 60 && second < 60).then(|| i64::from(hour * 3600 + minute * 60 + second) * SECOND)
}
