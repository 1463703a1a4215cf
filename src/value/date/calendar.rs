//! The proleptic Gregorian calendar, counted in days from 1970-01-01.
//!
//! The formulas are Howard Hinnant's. They count years from March, which puts the leap day last.

/// In microseconds, as all times here are.
pub(crate) const SECOND: i64 = 1_000_000;
pub(crate) const DAY: i64 = 86_400 * SECOND;

/// Days from 0000-03-01 to 1970-01-01.
const EPOCH: i32 = 719_468;

/// The calendar repeats after an era of 400 years.
const DAYS_PER_ERA: i64 = 146_097;

/// The day of a date from the year 1 to 9999, if there is such a date.
#[inline]
pub(crate) fn days(year: u32, month: u32, day: u32) -> Option<i32> {
    const LENGTHS: [u32; 13] = [0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];
    let is_leap_year = || year.is_multiple_of(if year.is_multiple_of(100) { 400 } else { 4 });
    let is_leap_day = || month == 2 && day == 29 && is_leap_year();
    if !(1..=9999).contains(&year) {
        return None;
    }
    // Day 0 wraps to a huge number, so one comparison checks both ends of the month.
    if day.wrapping_sub(1) >= *LENGTHS.get(month as usize)? && !is_leap_day() {
        return None;
    }
    // March is month 0, so January 2024 is month 10 of 2023.
    let (year, month) = if month > 2 { (year, month - 3) } else { (year - 1, month + 9) };
    let days_before_year = year * 365 + year / 4 - year / 100 + year / 400;
    Some((days_before_year + days_before_month(month) + day - 1) as i32 - EPOCH)
}

/// 0 for March (month 0), 31 for April, 61 for May: from March on, each five months have 153 days.
#[inline]
fn days_before_month(month_from_march: u32) -> u32 {
    (153 * month_from_march + 2) / 5
}

/// The year, month and day of a day.
#[inline]
pub(crate) fn year_month_day(days: i64) -> (i64, u32, u32) {
    let days = days + i64::from(EPOCH);
    let era = days.div_euclid(DAYS_PER_ERA);
    let day_of_era = days.rem_euclid(DAYS_PER_ERA) as u32;
    // Without the leap days of each 4, 100 and 400 years, every year has 365 days.
    let year_of_era = (day_of_era - day_of_era / 1460 + day_of_era / 36_524 - day_of_era / 146_096) / 365;
    let day_of_year = day_of_era - (365 * year_of_era + year_of_era / 4 - year_of_era / 100);
    let month_from_march = (5 * day_of_year + 2) / 153;

    let is_january_or_february = month_from_march >= 10;
    let year = era * 400 + i64::from(year_of_era + u32::from(is_january_or_february));
    let month = (month_from_march + 2) % 12 + 1;
    let day = day_of_year - days_before_month(month_from_march) + 1;
    (year, month, day)
}

/// Microseconds from midnight, if there is such a time.
#[inline]
pub(super) fn time(hour: u32, minute: u32, second: u32) -> Option<i64> {
    (hour < 24 && minute < 60 && second < 60).then(|| i64::from(hour * 3600 + minute * 60 + second) * SECOND)
}
