//! The one value type: JSON whose numbers keep their digits and whose keys keep their order.

mod diff;
mod json;
mod number;
mod outline;
mod pairing;
#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::fmt::{self, Write};

pub use diff::{Difference, Fit, Markers, Matcher, Step, differences, equal};
pub use json::{Build, SyntaxError, parse};
pub use number::{compare_numbers, mean, sum};
pub use outline::Outline;
pub use pairing::unpaired;

/// A JSON value, which borrows from the text it was read from where it can.
#[derive(Clone, Debug)]
pub enum Value<'a> {
    Null,
    Bool(bool),
    /// The digits as written.
    Number(Cow<'a, str>),
    String(Cow<'a, str>),
    Array(Vec<Value<'a>>),
    /// The members in order, repeated keys included.
    Object(Vec<(Cow<'a, str>, Value<'a>)>),
}

impl<'a> Value<'a> {
    /// Reads strict JSON (RFC 8259).
    pub fn parse(text: &'a str) -> Result<Value<'a>, SyntaxError> {
        parse(text)
    }

    /// The member of an object. Of repeated keys, the last counts.
    pub fn get(&self, key: &str) -> Option<&Value<'a>> {
        if let Value::Object(members) = self { last_member(members, key) } else { None }
    }

    pub fn into_owned(self) -> Value<'static> {
        let own = |text: Cow<'_, str>| Cow::Owned(text.into_owned());
        match self {
            Value::Null => Value::Null,
            Value::Bool(flag) => Value::Bool(flag),
            Value::Number(digits) => Value::Number(own(digits)),
            Value::String(text) => Value::String(own(text)),
            Value::Array(items) => Value::Array(items.into_iter().map(Value::into_owned).collect()),
            Value::Object(members) => {
                Value::Object(members.into_iter().map(|(key, value)| (own(key), value.into_owned())).collect())
            }
        }
    }

    pub fn object(members: impl IntoIterator<Item = (&'a str, Value<'a>)>) -> Self {
        Value::Object(members.into_iter().map(|(key, value)| (key.into(), value)).collect())
    }

    pub fn string(text: impl Into<String>) -> Self {
        Value::String(text.into().into())
    }

    pub fn number(number: impl ToString) -> Self {
        Value::Number(number.to_string().into())
    }

    pub fn as_str(&self) -> Option<&str> {
        if let Value::String(text) = self { Some(text) } else { None }
    }

    /// Those of an object.
    pub fn members(&self) -> &[(Cow<'a, str>, Value<'a>)] {
        if let Value::Object(members) = self { members } else { &[] }
    }

    /// Its name in JSON Schema.
    pub fn type_name(&self) -> &'static str {
        match self {
            Value::Null => "null",
            Value::Bool(_) => "boolean",
            Value::Number(_) => "number",
            Value::String(_) => "string",
            Value::Array(_) => "array",
            Value::Object(_) => "object",
        }
    }

    /// JSON with a line for each member and item.
    pub fn indented(&self) -> String {
        let (brackets, lines): (_, Vec<_>) = match self {
            Value::Array(items) if !items.is_empty() => (['[', ']'], items.iter().map(Value::indented).collect()),
            Value::Object(members) if !members.is_empty() => {
                let line = |(key, value): &(Cow<'_, str>, Value<'_>)| {
                    format!("{}: {}", Value::String(key.clone()), value.indented())
                };
                (['{', '}'], members.iter().map(line).collect())
            }
            _ => return self.to_string(),
        };
        format!("{}\n  {}\n{}", brackets[0], lines.join(",\n").replace('\n', "\n  "), brackets[1])
    }

    /// A string without its quotes, nothing for null, and compact JSON for the rest.
    pub fn text(&self) -> Option<Cow<'_, str>> {
        match self {
            Value::Null => None,
            Value::Number(text) | Value::String(text) => Some(Cow::Borrowed(text)),
            _ => Some(Cow::Owned(self.to_string())),
        }
    }
}

/// What a name or an index can lead into.
pub trait Tree: Sized {
    fn member(&self, key: &str) -> Option<&Self>;
    fn items(&self) -> Option<&[Self]>;
}

impl Tree for Value<'_> {
    fn member(&self, key: &str) -> Option<&Self> {
        self.get(key)
    }

    fn items(&self) -> Option<&[Self]> {
        if let Value::Array(items) = self { Some(items) } else { None }
    }
}

fn last_member<'t, T>(mut members: &'t [(Cow<'_, str>, T)], key: &str) -> Option<&'t T> {
    while let [before @ .., (name, value)] = members {
        if **name == *key {
            return Some(value);
        }
        members = before;
    }
    None
}

/// Compact JSON.
impl fmt::Display for Value<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Value::Null => out.write_str("null"),
            Value::Bool(flag) => out.write_str(if *flag { "true" } else { "false" }),
            Value::Number(digits) => out.write_str(digits),
            Value::String(text) => write_quoted(out, text, b'"'),
            Value::Array(items) => {
                out.write_str("[")?;
                let mut separator = "";
                for item in items {
                    out.write_str(separator)?;
                    item.fmt(out)?;
                    separator = ",";
                }
                out.write_str("]")
            }
            Value::Object(members) => {
                out.write_str("{")?;
                let mut separator = "";
                for (key, value) in members {
                    out.write_str(separator)?;
                    write_quoted(out, key, b'"')?;
                    out.write_str(":")?;
                    value.fmt(out)?;
                    separator = ",";
                }
                out.write_str("}")
            }
        }
    }
}

fn write_quoted(out: &mut impl Write, text: &str, quote: u8) -> fmt::Result {
    out.write_char(quote as char)?;
    let (bytes, end, mut start, mut at) = (text.as_bytes(), text.len(), 0, 0);
    while at < end {
        let byte = bytes[at];
        if byte < b' ' || byte == quote || byte == b'\\' {
            out.write_str(&text[start..at])?;
            match byte {
                0x08 => out.write_str("\\b"),
                0x0c => out.write_str("\\f"),
                b'\n' => out.write_str("\\n"),
                b'\r' => out.write_str("\\r"),
                b'\t' => out.write_str("\\t"),
                ..b' ' => write!(out, "\\u{byte:04x}"),
                _ => write!(out, "\\{}", byte as char),
            }?;
            start = at + 1;
        }
        at += 1;
    }
    out.write_str(&text[start..])?;
    out.write_char(quote as char)
}
