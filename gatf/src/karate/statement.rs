//! What a step says. Its expressions stay text until they are evaluated.

use super::expression::{name_at, outside_quotes};
use crate::diagnostic::Problem;
use crate::gherkin::Filled;
use crate::util::trim;
use crate::value::Fit;

pub(crate) const KEYWORDS: &[&str] = &[
    "def",
    "text",
    "string",
    "json",
    "xml",
    "xmlstring",
    "bytes",
    "csv",
    "yaml",
    "copy",
    "table",
    "set",
    "remove",
    "replace",
    "match",
    "assert",
    "print",
    "eval",
    "delete",
    "call",
    "callonce",
    "configure",
    "doc",
    "listen",
    "driver",
    "url",
    "path",
    "param",
    "params",
    "header",
    "headers",
    "cookie",
    "cookies",
    "form",
    "multipart",
    "request",
    "retry",
    "method",
    "soap",
    "status",
];

pub(crate) type Table = [Vec<String>];

pub(crate) enum Statement<'a> {
    Assign(Conversion, &'a str, &'a str),
    Table(&'a str, &'a Table),
    Set(&'a str, &'a str),
    SetTable(&'a str, &'a Table),
    Remove(&'a str),
    /// The variable, and each token with its expression.
    Replace(&'a str, Vec<(&'a str, &'a str)>),
    Match(Comparison<'a>),
    Assert(&'a str),
    Print(&'a str),
    /// With a doc string that goes on with it.
    Eval(&'a str, Option<&'a str>),
    Call {
        once: bool,
        text: &'a str,
        argument: Option<&'a str>,
    },
    Configure(&'a str, &'a str),
    Doc(&'a str),
    Listen(&'a str),
    Driver(&'a str),
    Url(&'a str),
    Path(&'a str),
    /// One by its name, or a map of them.
    Add(Part, Option<&'a str>, &'a str),
    Request(&'a str),
    RetryUntil(&'a str),
    Method(&'a str),
    SoapAction(&'a str),
    Status(u16),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Conversion {
    Def,
    Text,
    String,
    Json,
    Xml,
    XmlString,
    Bytes,
    Csv,
    Yaml,
    Copy,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Part {
    Param,
    Header,
    Cookie,
    FormField,
    MultipartField,
    MultipartFile,
    MultipartEntity,
}

pub(crate) struct Comparison<'a> {
    pub(crate) each: bool,
    pub(crate) actual: &'a str,
    pub(crate) negated: bool,
    pub(crate) fit: Fit,
    pub(crate) expected: &'a str,
}

/// A spelling comes before those that it starts with.
const OPERATORS: &[(&[&str], Fit)] = &[
    (&["contains", "only", "deep"], Fit::OnlyDeep),
    (&["contains", "any", "deep"], Fit::AnyDeep),
    (&["contains", "only"], Fit::Only),
    (&["contains", "any"], Fit::Any),
    (&["contains", "deep"], Fit::ContainsDeep),
    (&["contains"], Fit::Contains),
    (&["within"], Fit::Within),
];

/// The first word, and the rest.
fn split(text: &str) -> (&str, &str) {
    let (word, rest) = text.split_at(name_at(text).len());
    (word, trim(rest))
}

/// What follows a step's text. Each part must be taken, so that none is dropped unseen.
struct Extras<'a> {
    doc: Option<&'a str>,
    table: &'a Table,
}

impl<'a> Extras<'a> {
    fn operand(&mut self, written: &'a str) -> Result<&'a str, String> {
        if written.is_empty() {
            self.doc.take().ok_or_else(|| "a value is missing at the end".into())
        } else {
            Ok(written)
        }
    }

    fn assignment(&mut self, text: &'a str) -> Result<(&'a str, &'a str), String> {
        let sign = outside_quotes(text).find(|&at| text.as_bytes()[at] == b'=');
        let (name, value) = text.split_at(sign.ok_or("expected `=` and a value")?);
        match trim(name) {
            "" => Err("a name is missing before `=`".into()),
            name => Ok((name, self.operand(trim(&value[1..]))?)),
        }
    }

    fn table(&mut self) -> Result<&'a Table, String> {
        Some(std::mem::take(&mut self.table))
            .filter(|table| !table.is_empty())
            .ok_or_else(|| "expected a table below".into())
    }
}

impl<'a> Statement<'a> {
    /// Nothing if it is not Karate's at all.
    pub(crate) fn parse(step: &'a Filled<'_>) -> Option<Result<Self, Problem>> {
        let (text, mut extras) = (&*step.text, Extras { doc: step.doc.as_deref(), table: &step.table });
        let (word, rest) = split(text);
        let parsed = match text.as_bytes().get(word.len()) {
            _ if word.is_empty() => return None,
            Some(b'(' | b'.' | b'[') => Ok(Self::Eval(text, extras.doc.take())),
            Some(b' ' | b'\t') | None => Self::of_keyword(word, rest, text, &mut extras).transpose()?,
            _ => return None,
        };
        Some(match parsed {
            Ok(_) if extras.doc.is_some() => Err(Problem::new("nothing would read the doc string below this step")),
            Ok(_) if !extras.table.is_empty() => Err(Problem::new("nothing would read the table below this step")),
            parsed => parsed.map_err(Problem::new),
        })
    }

    fn of_keyword(word: &str, rest: &'a str, text: &'a str, extras: &mut Extras<'a>) -> Result<Option<Self>, String> {
        let mut assign = |conversion| {
            let (name, value) = extras.assignment(rest)?;
            Ok(Some(Self::Assign(conversion, variable(name)?, value)))
        };
        Ok(Some(match word {
            "def" => return assign(Conversion::Def),
            "text" => return assign(Conversion::Text),
            "string" => return assign(Conversion::String),
            "json" => return assign(Conversion::Json),
            "xml" => return assign(Conversion::Xml),
            "xmlstring" => return assign(Conversion::XmlString),
            "bytes" => return assign(Conversion::Bytes),
            "csv" => return assign(Conversion::Csv),
            "yaml" => return assign(Conversion::Yaml),
            "copy" => return assign(Conversion::Copy),
            "match" => Self::Match(Comparison::with(rest, extras)?),
            "status" => Self::Status(
                rest.parse().map_err(|_| "`status` takes a number; use `match responseStatus == …` for more")?,
            ),
            "method" => Self::Method(extras.operand(rest)?),
            "path" => Self::Path(extras.operand(rest)?),
            "url" => Self::Url(extras.operand(rest)?),
            "request" => Self::Request(extras.operand(rest)?),
            "assert" => Self::Assert(extras.operand(rest)?),
            "print" => Self::Print(extras.operand(rest).unwrap_or_default()),
            "eval" if rest.is_empty() => Self::Eval(extras.operand(rest)?, None),
            "eval" => Self::Eval(rest, extras.doc.take()),
            "if" | "delete" => Self::Eval(text, extras.doc.take()),
            "doc" => Self::Doc(extras.operand(rest)?),
            "listen" => Self::Listen(extras.operand(rest)?),
            "driver" => Self::Driver(extras.operand(rest)?),
            "call" | "callonce" => {
                Self::Call { once: word != "call", text: extras.operand(rest)?, argument: extras.doc.take() }
            }
            "configure" => extras.assignment(rest).map(|(key, value)| Self::Configure(key, value))?,
            "table" => Self::Table(variable(trim(rest.trim_end_matches('=')))?, extras.table()?),
            "set" if !extras.table.is_empty() => Self::SetTable(rest, extras.table()?),
            "set" => extras.assignment(rest).map(|(target, value)| Self::Set(target, value))?,
            "remove" => Self::Remove(extras.operand(rest)?),
            "replace" => Self::replace(rest, extras)?,
            "param" | "params" | "header" | "headers" | "cookie" | "cookies" => Self::add("", word, rest, extras)?,
            "form" | "multipart" => Self::add(word, split(rest).0, split(rest).1, extras)?,
            "retry" if split(rest).0 == "until" => Self::RetryUntil(extras.operand(split(rest).1)?),
            "soap" if split(rest).0 == "action" => Self::SoapAction(split(rest).1),
            "robot" | "compareImage" => return Err(format!("`{word}` is a module of Karate that needs a JVM")),
            _ => return Ok(None),
        }))
    }

    fn add(group: &str, word: &str, rest: &'a str, extras: &mut Extras<'a>) -> Result<Self, String> {
        let part = match (group, word.trim_end_matches('s')) {
            ("", "param") => Part::Param,
            ("", "header") => Part::Header,
            ("", "cookie") => Part::Cookie,
            ("form", "field") => Part::FormField,
            ("multipart", "field") => Part::MultipartField,
            ("multipart", "file") => Part::MultipartFile,
            ("multipart", "entity") => return Ok(Self::Add(Part::MultipartEntity, Some(""), extras.operand(rest)?)),
            ("form", _) => return Err("expected `form field` or `form fields`".into()),
            _ => return Err("`multipart` goes on with `field`, `fields`, `file`, `files` or `entity`".into()),
        };
        if word.ends_with('s') {
            return Ok(Self::Add(part, None, extras.operand(rest)?));
        }
        extras.assignment(rest).map(|(name, value)| Self::Add(part, Some(name.trim_matches(['\'', '"'])), value))
    }

    fn replace(rest: &'a str, extras: &mut Extras<'a>) -> Result<Self, String> {
        if let [header, rows @ ..] = std::mem::take(&mut extras.table) {
            let column =
                |name: &str| header.iter().position(|own| own == name).ok_or("the columns must be `token` and `value`");
            let (token, value) = (column("token")?, column("value")?);
            return Ok(Self::Replace(variable(rest)?, rows.iter().map(|row| (&*row[token], &*row[value])).collect()));
        }
        let (target, value) = extras.assignment(rest)?;
        let (name, token) = target.split_once('.').ok_or("write `replace name.token = value`")?;
        Ok(Self::Replace(variable(name)?, vec![(token, value)]))
    }
}

pub(crate) fn variable(name: &str) -> Result<&str, String> {
    match name {
        "karate" => Err("`karate` cannot be the name of a variable".into()),
        _ if name.is_empty() || name_at(name) != name => Err(format!("`{name}` cannot be the name of a variable")),
        _ => Ok(name),
    }
}

impl<'a> Comparison<'a> {
    /// What follows `match`.
    pub(crate) fn parse(text: &'a str) -> Result<Self, String> {
        Self::with(trim(text), &mut Extras { doc: None, table: &[] })
    }

    fn with(text: &'a str, extras: &mut Extras<'a>) -> Result<Self, String> {
        let (each, text) = match split(text) {
            ("each", rest) if text.as_bytes().get(4) == Some(&b' ') && !rest.starts_with(['=', '!']) => (true, rest),
            _ => (false, text),
        };
        let bytes = text.as_bytes();
        let found = outside_quotes(text).find_map(|at| match &bytes[at..] {
            [sign @ (b'=' | b'!'), b'=', ..] if at > 0 => Some((at, *sign == b'!', Fit::Equal, trim(&text[at + 2..]))),
            [b' ' | b'\t', b'c' | b'w' | b'!', ..] => {
                let negated = bytes[at + 1] == b'!';
                let after = &text[at + 1 + usize::from(negated)..];
                let strip = |rest, word: &&str| Some(split(rest)).filter(|(own, _)| own == word).map(|(_, rest)| rest);
                // A word that ends the step is the name of a variable, unless a doc string follows.
                let is_whole =
                    |words: &[&str], rest: &str| !rest.is_empty() || extras.doc.is_some() || words.len() == 1;
                OPERATORS.iter().find_map(|(words, fit)| {
                    let rest = words
                        .iter()
                        .try_fold(after, strip)
                        .filter(|rest| is_whole(words, rest) && !rest.starts_with('.'))?;
                    Some((at, negated, *fit, rest))
                })
            }
            _ => None,
        });
        let (at, negated, fit, expected) = found.ok_or("`match` needs `==`, `!=`, `contains` or `within`")?;
        if expected.starts_with('=') {
            return Err("`match` compares with `==`; `===` is for `assert`".into());
        }
        Ok(Self { each, actual: trim(&text[..at]), negated, fit, expected: extras.operand(expected)? })
    }
}
