//! Java's `SimpleDateFormat` patterns, as the US locale writes them.

use jiff::ZonedDateTime;
use jiff::civil::{DateTime, Era};
use jiff::tz::{Offset, TimeZone};

const LETTERS: &str = "GyYMLwWDdFEuaHkKhmsSzZX";
const MONTHS: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];
const WEEKDAYS: [&str; 7] = ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"];

#[derive(Clone, Debug)]
pub(crate) struct DateFormat(Vec<Part>);

#[derive(Clone, Debug)]
enum Part {
    Literal(char),
    Field { letter: char, width: usize },
}

impl DateFormat {
    pub(crate) fn parse(pattern: &str) -> Result<DateFormat, String> {
        let mut parts = Vec::new();
        let mut quoted = false;
        let mut characters = pattern.chars().peekable();
        while let Some(character) = characters.next() {
            match character {
                '\'' if characters.next_if_eq(&'\'').is_some() => parts.push(Part::Literal('\'')),
                '\'' => quoted = !quoted,
                letter if letter.is_ascii_alphabetic() && !quoted => {
                    let width = 1 + std::iter::from_fn(|| characters.next_if_eq(&letter)).count();
                    if !LETTERS.contains(letter) {
                        return Err(format!("`{letter}` is not a date letter; quote it as '{letter}' to keep it"));
                    }
                    if matches!(letter, 'X' | 'z') && width > 3 {
                        return Err(format!("`{letter}` can be written at most three times in a row"));
                    }
                    parts.push(Part::Field { letter, width });
                }
                other => parts.push(Part::Literal(other)),
            }
        }
        if quoted { Err("a `'` in the format is never closed".into()) } else { Ok(DateFormat(parts)) }
    }

    pub(crate) fn write(&self, time: &ZonedDateTime) -> String {
        let mut text = String::new();
        for part in &self.0 {
            match *part {
                Part::Literal(character) => text.push(character),
                Part::Field { letter, width } => text.push_str(&field(time, letter, width)),
            }
        }
        text
    }

    /// The time that `text` gives in this format, in the local zone. What it leaves out is as on 1 January 1970.
    pub(crate) fn read(&self, text: &str) -> Option<ZonedDateTime> {
        Some(self.read_in(text, TimeZone::system())?.with_time_zone(TimeZone::system()))
    }

    /// `zone` is for a text that names none.
    pub(crate) fn read_in(&self, mut text: &str, mut zone: TimeZone) -> Option<ZonedDateTime> {
        let (mut year, mut month, mut day, mut hour, mut minute, mut second, mut milli) = (1970, 1, 1, 0, 0, 0, 0);
        let (mut afternoon, mut on_dial) = (0, false);
        for (index, part) in self.0.iter().enumerate() {
            let (letter, width) = match *part {
                Part::Literal(character) => {
                    text = text.strip_prefix(character)?;
                    continue;
                }
                Part::Field { letter, width } => (letter, width),
            };
            // Only the width can part two fields that touch, as in `yyyyMMdd`.
            let most = if matches!(self.0.get(index + 1), Some(Part::Field { .. })) { width } else { 4 };
            match (letter, width) {
                ('M' | 'L', 3..) => month = read_name(&mut text, &MONTHS)? + 1,
                ('E', _) => _ = read_name(&mut text, &WEEKDAYS)?,
                ('a', _) => afternoon = read_name(&mut text, &["AM", "PM"])?,
                ('X' | 'Z' | 'z', _) => zone = TimeZone::fixed(read_offset(&mut text)?),
                ('y' | 'Y', _) => {
                    year = read_number(&mut text, most)?;
                    if width <= 2 && year < 100 {
                        // Java's century ends twenty years from now.
                        year += if year + 2000 < ZonedDateTime::now().year() + 20 { 2000 } else { 1900 };
                    }
                }
                ('M' | 'L', _) => month = read_number(&mut text, most)?,
                ('d', _) => day = read_number(&mut text, most)?,
                ('H', _) => hour = read_number(&mut text, most)?,
                ('k', _) => hour = read_number(&mut text, most)? % 24,
                ('h' | 'K', _) => (hour, on_dial) = (read_number(&mut text, most)? % 12, true),
                ('m', _) => minute = read_number(&mut text, most)?,
                ('s', _) => second = read_number(&mut text, most)?,
                ('S', _) => milli = read_number(&mut text, most.min(3))?,
                _ => return None,
            }
        }
        let hour = if on_dial { hour + 12 * afternoon } else { hour };
        let [month, day, hour, minute, second] = [month, day, hour, minute, second].map(|n| i8::try_from(n).ok());
        let time = DateTime::new(year, month?, day?, hour?, minute?, second?, i32::from(milli) * 1_000_000).ok()?;
        text.is_empty().then_some(time.to_zoned_datetime(zone).ok()?)
    }
}

fn read_number(text: &mut &str, most_digits: usize) -> Option<i16> {
    let digits;
    (digits, *text) = text.split_at(text.bytes().take(most_digits).take_while(u8::is_ascii_digit).count());
    digits.parse().ok()
}

/// The position of the name that comes next, whole or as its first three letters.
fn read_name(text: &mut &str, names: &[&str]) -> Option<i16> {
    let rest = *text;
    let (position, name) = (0..)
        .zip(names)
        .flat_map(|(position, name)| [(position, *name), (position, name.get(..3).unwrap_or(name))])
        .find(|(_, name)| rest.get(..name.len()).is_some_and(|start| start.eq_ignore_ascii_case(name)))?;
    *text = &rest[name.len()..];
    Some(position)
}

fn read_offset(text: &mut &str) -> Option<Offset> {
    let is_named = read_name(text, &["Z", "UTC", "GMT"]).is_some();
    let Some(sign) = read_name(text, &["-", "+"]) else { return is_named.then_some(Offset::UTC) };
    let hours = read_number(text, 2)?;
    *text = text.strip_prefix(':').unwrap_or(text);
    let minutes = hours * 60 + read_number(text, 2).unwrap_or(0);
    Offset::from_seconds(i32::from((sign * 2 - 1) * minutes) * 60).ok()
}

fn field(time: &ZonedDateTime, letter: char, width: usize) -> String {
    let name = |names: &[&str], index: i8| {
        let name = names[usize::from(index.unsigned_abs())];
        if width > 3 { name } else { &name[..3] }.to_owned()
    };
    let offset = time.offset().seconds();
    let sign = if offset < 0 { '-' } else { '+' };
    let (hours, minutes) = (offset.abs() / 3600, offset.abs() / 60 % 60);
    match (letter, width) {
        ('G', _) => if time.era_year().1 == Era::CE { "AD" } else { "BC" }.to_owned(),
        ('M' | 'L', 3..) => name(&MONTHS, time.month() - 1),
        ('E', _) => name(&WEEKDAYS, time.weekday().to_sunday_zero_offset()),
        ('a', _) => if time.hour() < 12 { "AM" } else { "PM" }.to_owned(),
        ('z', _) => time.time_zone().to_offset_info(time.timestamp()).abbreviation().to_owned(),
        ('X', _) if offset == 0 => "Z".to_owned(),
        ('X', 1) => format!("{sign}{hours:02}"),
        ('X', 2) | ('Z', _) => format!("{sign}{hours:02}{minutes:02}"),
        ('X', _) => format!("{sign}{hours:02}:{minutes:02}"),
        ('y' | 'Y', 2) => format!("{:02}", number(time, letter) % 100),
        _ => {
            // `format!` panics on a width past 65,535.
            let digits = number(time, letter).to_string();
            "0".repeat(width.saturating_sub(digits.len())) + &digits
        }
    }
}

fn number(time: &ZonedDateTime, letter: char) -> i16 {
    let (day, hour) = (i16::from(time.day()), i16::from(time.hour()));
    // Weeks run from Sunday to Saturday, and the one that holds 1 January is the first of the new year.
    let to_saturday = 6 - i16::from(time.weekday().to_sunday_zero_offset());
    let week = |day: i16| (day + to_saturday + 6) / 7;
    let week_ends_next_year = time.day_of_year() + to_saturday > time.days_in_year();
    match letter {
        'y' => time.era_year().0,
        'Y' => time.era_year().0 + i16::from(week_ends_next_year),
        'M' | 'L' => time.month().into(),
        'w' if week_ends_next_year => 1,
        'w' => week(time.day_of_year()),
        'W' => week(day),
        'D' => time.day_of_year(),
        'd' => day,
        'F' => (day + 6) / 7,
        'u' => time.weekday().to_monday_one_offset().into(),
        'H' => hour,
        'k' => (hour + 23) % 24 + 1,
        'K' => hour % 12,
        'h' => (hour + 11) % 12 + 1,
        'm' => time.minute().into(),
        's' => time.second().into(),
        _ => time.millisecond(),
    }
}
