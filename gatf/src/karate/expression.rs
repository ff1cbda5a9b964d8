//! The kinds of expression, which their first characters tell apart.

use std::borrow::Cow;

use crate::util::trim;
use crate::value::{Step, Value};

pub(crate) enum Expression<'a> {
    Call {
        once: bool,
        text: &'a str,
    },
    /// With `get[i]`, one item of what the path gives.
    Path(Target<'a>, Option<usize>),
    Json(&'a str),
    Xml(&'a str),
    Js(&'a str),
}

/// A variable, and a JsonPath or an XPath into it.
pub(crate) struct Target<'a> {
    pub(crate) variable: &'a str,
    pub(crate) path: Cow<'a, str>,
}

impl<'a> Target<'a> {
    /// `name.a`, `name $.a`, `name /a` or `name count(/a)`. Without a name, it is `response`.
    pub(crate) fn parse(text: &'a str) -> Self {
        if matches!(text.as_bytes(), [b'$'] | [b'$', b'.' | b'[', ..] | [b'/', ..]) {
            return Self { variable: "response", path: text.into() };
        }
        let text = text.strip_prefix('$').unwrap_or(text);
        let (variable, path) = text.split_at(name_at(text).len());
        let path = match trim(path) {
            path @ "" => format!("${path}").into(),
            path if path.starts_with(['.', '[']) => format!("${path}").into(),
            path => path.into(),
        };
        Self { variable, path }
    }

    pub(crate) fn is_xpath(&self) -> bool {
        !self.path.starts_with('$')
    }
}

impl<'a> Expression<'a> {
    pub(crate) fn parse(text: &'a str) -> Self {
        let text = trim(text);
        let word = name_at(text);
        match (word, &text.as_bytes()[word.len()..]) {
            ("call" | "callonce", [b' ', ..]) => Self::Call { once: word != "call", text: trim(&text[word.len()..]) },
            ("get", [b' ', ..]) => Self::Path(Target::parse(trim(&text[3..])), None),
            ("get", [b'[', ..]) => {
                let indexed = text[4..].split_once("] ").and_then(|(index, rest)| Some((index.parse().ok()?, rest)));
                indexed.map_or(Self::Js(text), |(index, rest)| Self::Path(Target::parse(trim(rest)), Some(index)))
            }
            ("", [b'/', b'/' | b'*', ..]) if text.contains('\n') => Self::Js(text),
            ("", [b'$' | b'/', ..]) => Self::Path(Target::parse(text), None),
            ("", [b'{' | b'[', ..]) => Self::Json(text),
            ("", [b'<', ..]) => Self::Xml(text),
            _ => Self::Js(text),
        }
    }
}

/// The name that a text starts with, which may be empty.
pub(crate) fn name_at(text: &str) -> &str {
    let (bytes, mut end) = (text.as_bytes(), 0);
    while end < bytes.len() && matches!((bytes[end], end), (b'a'..=b'z' | b'A'..=b'Z' | b'_', _) | (b'0'..=b'9', 1..)) {
        end += 1;
    }
    &text[..end]
}

/// A variable with names and indices after it, such as `a.b[0]['c d']`.
pub(crate) fn plain_path(text: &str) -> Option<(&str, Vec<Step>)> {
    let name = Some(name_at(text)).filter(|name| !name.is_empty())?;
    let (mut rest, mut steps) = (&text[name.len()..], Vec::new());
    while !rest.is_empty() {
        if let Some(after) = rest.strip_prefix('.') {
            let key = Some(name_at(after)).filter(|key| !key.is_empty())?;
            steps.push(Step::Key(key.to_owned()));
            rest = &after[key.len()..];
        } else {
            let (inside, after) = rest.strip_prefix('[')?.split_once(']')?;
            steps.push(match literal(inside)? {
                Value::String(key) => Step::Key(key.into_owned()),
                _ => Step::Index(inside.parse().ok()?),
            });
            rest = after;
        }
    }
    Some((name, steps))
}

/// The offsets of the bytes that are in no quotes and no brackets.
pub(crate) fn outside_quotes(text: &str) -> impl Iterator<Item = usize> {
    let (bytes, mut at, mut depth) = (text.as_bytes(), 0, 0_usize);
    std::iter::from_fn(move || {
        while at < bytes.len() {
            at += 1;
            match bytes[at - 1] {
                quote @ (b'\'' | b'"' | b'`') => {
                    while at < bytes.len() && bytes[at] != quote {
                        at += if bytes[at] == b'\\' { 2 } else { 1 };
                    }
                    at += 1;
                }
                b'/' if depth > 0 && text[..at - 1].trim_end().ends_with(['(', ',']) => {
                    at += regex_length(&text[at..]).unwrap_or(0)
                }
                b'(' | b'[' | b'{' => depth += 1,
                b')' | b']' | b'}' => depth = depth.saturating_sub(1),
                _ if depth == 0 => return Some(at - 1),
                _ => {}
            }
        }
        None
    })
}

/// Of a regular expression that is an argument, from after its first slash. An XPath starts with a slash too.
fn regex_length(text: &str) -> Option<usize> {
    let (end, _) = text.match_indices('/').find(|(at, _)| !text[..*at].ends_with('\\'))?;
    text[end + 1..].trim_start_matches(['g', 'i', 'm', 's', 'u', 'y']).starts_with([',', ')', '.']).then_some(end + 1)
}

/// What follows `call`: the thing that is called, and its argument.
pub(crate) fn call_parts(text: &str) -> (&str, &str) {
    let end = outside_quotes(text).find(|&at| text.as_bytes()[at].is_ascii_whitespace()).unwrap_or(text.len());
    (&text[..end], trim(&text[end..]))
}

/// A JavaScript literal that needs no engine. A long number keeps its digits.
pub(crate) fn literal(js: &str) -> Option<Value<'_>> {
    match js.as_bytes() {
        [quote @ (b'\'' | b'"'), inside @ .., last] if last == quote => {
            let is_plain = !inside.contains(quote) && !inside.contains(&b'\\') && !inside.contains(&b'\n');
            is_plain.then(|| Value::String(js[1..js.len() - 1].into()))
        }
        [b'0'..=b'9' | b'-', ..] | b"true" | b"false" | b"null" => Value::parse(js).ok(),
        _ => None,
    }
}

/// The first `#(…)` of a text, and what is inside its brackets.
pub(crate) fn embedded(text: &str) -> Option<(std::ops::Range<usize>, &str)> {
    let start = text.find("#(")?;
    let from = &text[start + 1..];
    let end = start + 1 + outside_quotes(from).next().unwrap_or(from.len());
    // What follows may be in brackets or quotes of its own.
    let closes = |&end: &usize| {
        text[..end].ends_with(')') && outside_quotes(&format!("{} ", &text[start + 1..end])).next().is_some()
    };
    let end = (start + 3..=end).filter(|&end| text.is_char_boundary(end)).find(closes)?;
    Some((start..end, &text[start + 2..end - 1]))
}
