//! Expected values that stand for a kind of value, such as `[[ANY_STRING_NULLABLE]]`.

use jiff::civil::{Date, Time};

use crate::diagnostic::Problem;
use crate::value::Value;

type Accepts = fn(&Value) -> bool;

const FAMILIES: [(&str, Accepts); 8] = [
    ("", |_| true),
    ("STRING_", |value| value.as_str().is_some()),
    ("NUMBER_", is_number),
    ("FLOATING_", is_number),
    ("INTEGER_", |value| numeral(value).is_some_and(|text| is_digits(text.strip_prefix(['+', '-']).unwrap_or(text)))),
    ("DATE_", |value| value.as_str().and_then(after_date).is_some()),
    ("TIMESTAMP_", |value| value.as_str().and_then(after_date).and_then(time).is_some()),
    ("OBJECT_", |value| matches!(value, Value::Object(_) | Value::Array(_))),
];

pub(super) struct Placeholder {
    accepts: Accepts,
    is_nullable: bool,
}

fn inside(text: &str) -> Option<&str> {
    text.strip_prefix("[[")?.strip_suffix("]]")
}

impl Placeholder {
    pub(super) fn parse(text: &str) -> Option<Self> {
        let name = inside(text)?.to_ascii_uppercase();
        let name = if name == "ANYTHING_PRESENT" { "ANY_NOT_NULLABLE" } else { &name };
        let family = name.strip_prefix("ANY_")?.strip_suffix("NULLABLE")?;
        let required = family.strip_suffix("NOT_");
        let (_, accepts) = FAMILIES.into_iter().find(|(own, _)| *own == required.unwrap_or(family))?;
        Some(Self { accepts, is_nullable: required.is_none() })
    }

    pub(super) fn fits(&self, actual: Option<&Value>) -> bool {
        match actual {
            None | Some(Value::Null) => self.is_nullable,
            Some(value) => (self.accepts)(value),
        }
    }
}

pub(super) fn misspelt(text: &str) -> Option<Problem> {
    let is_name = |name: &&str| name.chars().all(|letter| letter.is_ascii_alphabetic() || letter == '_');
    inside(text).filter(is_name).filter(|_| Placeholder::parse(text).is_none())?;
    let both = |(family, _): (&str, _)| ["", "NOT_"].map(|not| format!("[[ANY_{family}{not}NULLABLE]]"));
    let known = FAMILIES.map(both).concat();
    let problem = Problem::new(format!("`{text}` is no placeholder, so this very text is expected"));
    Some(problem.suggest(text, known.iter().map(String::as_str).chain(["[[ANYTHING_PRESENT]]"])))
}

fn numeral<'v>(value: &'v Value) -> Option<&'v str> {
    if let Value::Number(text) | Value::String(text) = value { Some(text) } else { None }
}

fn is_number(value: &Value) -> bool {
    // Rust also reads `inf` and `NaN`.
    numeral(value).is_some_and(|text| text.parse::<f64>().is_ok() && text.contains(|own: char| own.is_ascii_digit()))
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// The number of exactly `width` digits that follows `lead`, and the rest.
fn field<'t, T: std::str::FromStr>(text: &'t str, lead: &str, width: usize) -> Option<(T, &'t str)> {
    let (digits, rest) = text.strip_prefix(lead)?.split_at_checked(width)?;
    let is_exact = is_digits(digits) && !rest.starts_with(|next: char| next.is_ascii_digit());
    Some((digits.parse().ok().filter(|_| is_exact)?, rest))
}

fn after_date(text: &str) -> Option<&str> {
    let (year, rest) = field(text, "", 4)?;
    let (month, rest) = field(rest, "-", 2)?;
    let (day, rest) = field(rest, "-", 2)?;
    Date::new(year, month, day).ok().map(|_| rest)
}

fn time(text: &str) -> Option<Time> {
    let (hour, rest) = field(text, "T", 2)?;
    Time::new(hour, field(rest, ":", 2)?.0, 0, 0).ok()
}
