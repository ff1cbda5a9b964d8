//! Java's methods on strings, lists and maps, and the dates behind its time classes.

use std::borrow::Cow;

use jiff::tz::{Offset, TimeZone};
use jiff::{Span, Timestamp};

use super::super::Res;
use super::super::value::Val;
use crate::generate::DateFormat;
use crate::karate::expression::name_at;

/// Those that `java.js` has.
const METHODS: &[&str] = &[
    "add",
    "addAll",
    "clear",
    "compareTo",
    "contains",
    "containsAll",
    "containsKey",
    "containsValue",
    "doubleValue",
    "entrySet",
    "equals",
    "equalsIgnoreCase",
    "get",
    "getBytes",
    "getOrDefault",
    "intValue",
    "isBlank",
    "isEmpty",
    "keySet",
    "length",
    "longValue",
    "matches",
    "put",
    "putAll",
    "remove",
    "replaceFirst",
    "size",
    "strip",
    "subList",
    "toArray",
    "values",
];

/// Turns `a.size()` into `a.size$java()`, which calls `a.size` if that is a function. Were `size` itself on every
/// object, a response would seem to have members that it lacks.
pub(super) fn with_java_methods(source: &str) -> Cow<'_, str> {
    let (bytes, mut at, mut done, mut copied) = (source.as_bytes(), 0, String::new(), 0);
    // The braces that are open, each with whether it is that of a template's `${`.
    let (mut braces, mut last) = (Vec::new(), b'(');
    let until = |from: usize, ends: &dyn Fn(&[u8]) -> bool| {
        let mut at = from;
        while at < bytes.len() && !ends(&bytes[at..]) {
            at += if bytes[at] == b'\\' { 2 } else { 1 };
        }
        at
    };
    while let Some(&byte) = bytes.get(at) {
        match (byte, bytes.get(at + 1)) {
            (b'\'' | b'"', _) => at = until(at + 1, &|rest| rest[0] == byte || rest[0] == b'\n'),
            (b'/', Some(b'/')) => at = until(at, &|rest| rest[0] == b'\n'),
            (b'/', Some(b'*')) => at = until(at + 2, &|rest| rest.starts_with(b"*/")) + 1,
            (b'/', _) if b"(,=:[!&|?{;+".contains(&last) || source[..at].trim_end().ends_with("return") => {
                at = until(at + 1, &|rest| matches!(rest[0], b'/' | b'\n'));
            }
            (b'{', _) => braces.push(false),
            (b'`' | b'}', _) if byte == b'`' || braces.pop() == Some(true) => {
                at = until(at + 1, &|rest| rest[0] == b'`' || rest.starts_with(b"${"));
                if bytes.get(at) == Some(&b'$') {
                    braces.push(true);
                    at += 1;
                }
            }
            (b'.', _) => {
                let (before, name) = (&source[..at], name_at(&source[at + 1..]));
                let end = at + 1 + name.len();
                let is_ours = ["karate", "super", "Object", "Reflect", "."].iter().any(|owner| before.ends_with(owner));
                if bytes.get(end) == Some(&b'(') && METHODS.contains(&name) && !is_ours {
                    done.extend([&source[copied..end], "$java"]);
                    copied = end;
                }
            }
            _ => {}
        }
        last = if byte.is_ascii_whitespace() { last } else { byte };
        at += 1;
    }
    if copied == 0 { source.into() } else { (done + &source[copied..]).into() }
}

/// Null is that of the machine.
fn zone(name: &Val) -> Res<TimeZone> {
    let Some(name) = name.as_str() else { return Ok(TimeZone::system()) };
    let offset = name.trim_start_matches("UTC").trim_start_matches("GMT").trim_start_matches('Z');
    if offset.is_empty() {
        return Ok(TimeZone::UTC);
    }
    let fixed = offset.strip_prefix(['+', '-']).and_then(|digits| {
        let (hours, minutes) = digits.split_once(':').unwrap_or(digits.split_at_checked(2).unwrap_or((digits, "")));
        let minutes = i32::from(hours.parse::<u8>().ok()?) * 60 + i32::from(minutes.parse::<u8>().unwrap_or(0));
        Offset::from_seconds(minutes * if offset.starts_with('-') { -60 } else { 60 }).ok()
    });
    Ok(fixed.map_or_else(
        || TimeZone::get(name).map_err(|_| format!("`{name}` is not a time zone")),
        |offset| Ok(TimeZone::fixed(offset)),
    )?)
}

/// The arguments start with milliseconds since 1970, or a text to parse, and a zone.
pub(super) fn date(work: &str, arguments: &[Val]) -> Res<Val> {
    let [time, zone_name, detail, rest @ ..] = arguments else { return Err("a date lacks an argument".into()) };
    let (zone, detail) = (zone(zone_name)?, detail.text()?);
    if work == "dateParse" {
        let read = DateFormat::parse(&detail)?.read_in(&time.text()?, zone);
        return Ok(Val::number(
            read.ok_or(format!("`{}` is not a date of the form `{detail}`", time.text()?))?
                .timestamp()
                .as_millisecond(),
        ));
    }
    let millis = time.as_number().filter(|millis| millis.is_finite()).ok_or_else(|| time.is_no("date"))?;
    let time = Timestamp::from_millisecond(millis as i64).map_err(|error| error.to_string())?.to_zoned_datetime(zone);
    let Some(amount) = rest.first() else { return Ok(DateFormat::parse(&detail)?.write(&time).into()) };
    let (span, amount) = (Span::new(), amount.as_number().ok_or_else(|| amount.is_no("number"))? as i64);
    let span = match &*detail {
        "years" => span.try_years(amount),
        "months" => span.try_months(amount),
        "weeks" => span.try_weeks(amount),
        "days" => span.try_days(amount),
        "hours" => span.try_hours(amount),
        "minutes" => span.try_minutes(amount),
        "seconds" => span.try_seconds(amount),
        "millis" => span.try_milliseconds(amount),
        _ => return Err(format!("`{detail}` is not a unit of time").into()),
    };
    Ok(Val::number(
        span.and_then(|span| time.checked_add(span)).map_err(|error| error.to_string())?.timestamp().as_millisecond(),
    ))
}

#[cfg(test)]
mod tests {
    use super::with_java_methods;

    #[test]
    fn only_calls_in_code_are_renamed() {
        let source = "a.size() + a.size + 'b.size()' + `c.get(1) ${d.get({})} e.get(2)` + /'.get(/.test(f.get(1)) // g.get(\nkarate.get(h.put(1))";
        let renamed = "a.size$java() + a.size + 'b.size()' + `c.get(1) ${d.get$java({})} e.get(2)` + /'.get(/.test(f.get$java(1)) // g.get(\nkarate.get(h.put$java(1))";
        assert_eq!(with_java_methods(source), renamed);
        assert_eq!(with_java_methods(renamed), renamed);
    }

    #[test]
    fn no_text_breaks_the_search() {
        let (mut rng, pieces) =
            (fastrand::Rng::with_seed(7), ["'", "`", "${", "}", "/", "*", "\\", "é", ".get(", "\n", "("]);
        for _ in 0..5000 {
            let source: String = (0..rng.usize(..12)).filter_map(|_| rng.choice(pieces)).collect();
            assert_eq!(with_java_methods(&source).replace("$java", ""), source);
        }
    }
}
