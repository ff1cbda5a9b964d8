//! The expected strings that stand for a rule, such as `#string` or `#[] item`.

use std::borrow::Cow;
use std::cell::{Cell, RefCell};

use super::value::{Val, deeper};
use super::{Fault, Res, Session};
use crate::cache::Cache;
use crate::karate::expression::{name_at, outside_quotes};
use crate::pattern::Pattern;
use crate::value::{Fit, Markers, Matcher, Step, Value};

thread_local! {
    static PATTERNS: Cache<Pattern> = Cache::new();
}

const TYPES: [&str; 11] =
    ["ignore", "null", "notnull", "present", "notpresent", "string", "number", "boolean", "array", "object", "uuid"];

/// Each with whether it is negated. A spelling comes before those that it starts with.
const OPERATORS: [(&str, bool, Fit); 8] = [
    ("^^", false, Fit::Only),
    ("^*", false, Fit::Any),
    ("^+", false, Fit::ContainsDeep),
    ("^", false, Fit::Contains),
    ("!^", true, Fit::Contains),
    ("!=", true, Fit::Equal),
    ("<", false, Fit::Within),
    ("!<", true, Fit::Within),
];

enum Marker<'a> {
    /// With a predicate, if there is one.
    Type(&'a str, Option<&'a str>),
    Regex(&'a str),
    Expression(&'a str),
    /// What is in the brackets, and after them.
    List(&'a str, &'a str),
}

impl<'a> Marker<'a> {
    /// With whether it is optional.
    fn parse(text: &'a str) -> Option<(Self, bool)> {
        let rest = text.strip_prefix('#')?;
        let (rest, is_optional) = rest.strip_prefix('#').map_or((rest, false), |rest| (rest, true));
        let (name, rest) = (name_at(rest), rest.trim_end());
        let marker = match (name, rest[name.len()..].trim_start()) {
            _ if name.starts_with("regex") => Self::Regex(rest["regex".len()..].trim_start()),
            (_, "") if TYPES.contains(&name) => Self::Type(name, None),
            (_, after) if after.starts_with('?') && (name.is_empty() || TYPES.contains(&name)) => {
                Self::Type(name, Some(after[1..].trim_start()))
            }
            ("", _) if rest.starts_with('(') => Self::Expression(rest[1..].strip_suffix(')')?.trim()),
            ("", _) if rest.starts_with('[') => {
                let (size, item) = rest.split_at(outside_quotes(rest).next().unwrap_or(rest.len()));
                Self::List(size[1..].strip_suffix(']')?.trim(), item.trim_start())
            }
            _ => return None,
        };
        Some((marker, is_optional))
    }

    fn has_code(&self) -> bool {
        !matches!(self, Self::Type(_, None) | Self::Regex(_) | Self::List("", ""))
    }
}

pub(super) fn is_marker(text: &str) -> bool {
    Marker::parse(text).is_some()
}

/// Whether `list contains MARKER` looks for an item.
pub(super) fn is_about_an_item(text: &str) -> bool {
    match Marker::parse(text) {
        Some((Marker::Expression(js), _)) => js.starts_with('^'),
        Some((Marker::Type(name, _), _)) => !matches!(name, "array" | "object"),
        other => matches!(other, Some((Marker::Regex(_), _))),
    }
}

/// What an expression in a marker starts with, and the rest of it.
pub(super) fn operator(js: &str) -> Option<(bool, Fit, &str)> {
    OPERATORS.iter().find_map(|(sign, negated, fit)| Some((*negated, *fit, js.strip_prefix(sign)?.trim_start())))
}

/// Whether a negation has anything to say. A misspelt path, or an error page in place of JSON, must not pass it.
pub(super) fn can_differ(fit: Fit, expected: &Value<'_>, actual: Option<&Value<'_>>) -> bool {
    match (fit, expected, actual) {
        (_, _, None) => false,
        (Fit::Equal, ..) | (Fit::Within, Value::Array(_), _) => true,
        (_, _, Some(Value::Array(_))) => fit != Fit::Within,
        (_, _, Some(actual)) => {
            matches!(actual, Value::String(_) | Value::Object(_)) && actual.type_name() == expected.type_name()
        }
    }
}

fn is_of_type(name: &str, actual: Option<&Value<'_>>) -> bool {
    match (name, actual) {
        ("ignore", _) => true,
        ("notpresent", _) | (_, None) => name == "notpresent" && actual.is_none(),
        ("" | "present", _) => true,
        ("notnull", Some(value)) => !matches!(value, Value::Null),
        ("number", Some(Value::Number(digits))) => digits != "NaN",
        ("uuid", Some(value)) => {
            let is_hex = |group: &str| !group.is_empty() && group.bytes().all(|digit| digit.is_ascii_hexdigit());
            value.as_str().is_some_and(|text| text.split('-').count() == 5 && text.split('-').all(is_hex))
        }
        (_, Some(value)) => value.type_name() == name,
    }
}

pub(super) struct KarateMarkers<'a> {
    session: &'a Session,
    root: Option<&'a Val>,
    /// XML is compared without its prefixes.
    is_bare: bool,
    depth: Cell<usize>,
    /// A marker that cannot be evaluated fails the step, even under `!=`.
    fault: RefCell<Option<Fault>>,
}

impl<'a> KarateMarkers<'a> {
    pub(super) fn new(session: &'a Session, root: Option<&'a Val>, is_bare: bool) -> Self {
        Self { session, root, is_bare, depth: Cell::new(0), fault: RefCell::default() }
    }

    pub(super) fn into_fault(self) -> Res<()> {
        self.fault.into_inner().map_or(Ok(()), Err)
    }

    pub(super) fn value_of<'v>(&self, value: &'v Val) -> Res<Cow<'v, Value<'static>>> {
        if let Val::Xml(document) = value { Ok(Cow::Owned(document.root.to_value(self.is_bare))) } else { value.json() }
    }

    pub(super) fn each(
        &self,
        matcher: &mut Matcher<'_>,
        expected: &Value<'_>,
        actual: Option<&Value<'_>>,
        one: &dyn Fn(&mut Matcher<'_>, Option<&Value<'_>>) -> bool,
    ) -> bool {
        match actual {
            Some(Value::Array(items)) if items.is_empty() => {
                self.session.scope().settings().is_on("matchEachEmptyAllowed")
                    || matcher.differ(
                        Some(expected),
                        actual,
                        Some(&"the list is empty, and `matchEachEmptyAllowed` is not set"),
                    )
            }
            Some(Value::Array(items)) => matcher.all(items.len(), &mut |matcher, index| {
                let (item, step) = (&items[index], || Step::Index(index));
                self.session.with_locals(&[("_$", item.clone().into())], || {
                    matcher.at(&step, &mut |matcher| one(matcher, Some(item)))
                })
            }),
            _ => matcher.differ(Some(expected), actual, Some(&"it is not a list")),
        }
    }

    fn evaluate(&self, js: &str, own: &Value<'_>) -> Res<Val> {
        if name_at(js) == js && !js.starts_with('_') {
            return self.session.js(js);
        }
        let root = self.root.cloned().unwrap_or_else(Val::null);
        self.session.with_locals(&[("_", own.clone().into()), ("$", root)], || self.session.js(js))
    }

    fn holds(
        &self,
        matcher: &mut Matcher<'_>,
        marker: &Marker<'_>,
        fit: Fit,
        expected: &Value<'_>,
        actual: Option<&Value<'_>>,
    ) -> Res<bool> {
        let fits = match (marker, actual) {
            (Marker::Type(name, None), _) => is_of_type(name, actual),
            (Marker::Type(name, Some(js)), Some(value)) => {
                is_of_type(name, actual) && is_truthy(&self.evaluate(js, value)?)?
            }
            (Marker::Regex(source), _) => {
                let pattern = PATTERNS.with(|cache| cache.get(source, Pattern::whole))?;
                actual.and_then(Value::as_str).map_or(Ok(false), |text| pattern.matches(text))?
            }
            (Marker::Expression(js), _) => {
                let has_operator = operator(js).is_some();
                let (negated, fit, js) = operator(js).unwrap_or((false, fit, js));
                let result = self.evaluate(js, actual.unwrap_or(&Value::Null))?;
                let wanted = self.value_of(&result)?;
                match (&*wanted, actual) {
                    // The operator is then about each item.
                    (Value::Object(_), Some(Value::Array(items)))
                        if has_operator && matches!(fit, Fit::Contains | Fit::Any) =>
                    {
                        items.iter().any(|item| matcher.fits(fit, &wanted, Some(item))) != negated
                    }
                    _ if negated => can_differ(fit, &wanted, actual) && !matcher.fits(fit, &wanted, actual),
                    _ => return Ok(matcher.compare(fit, &wanted, actual)),
                }
            }
            (Marker::List(size, item), Some(Value::Array(items))) => {
                let verdict =
                    (!size.is_empty()).then(|| self.evaluate(size, &Value::number(items.len()))).transpose()?;
                if verdict.is_some_and(|verdict| !verdict.is_true() && verdict.as_number() != Some(items.len() as f64))
                {
                    return Ok(matcher.differ(Some(expected), actual, Some(&format!("its length is {}", items.len()))));
                }
                let item = Value::string(match item.as_bytes().first() {
                    None => return Ok(true),
                    Some(b'#') => item.to_string(),
                    Some(b'?') => format!("#{item}"),
                    _ => format!("#({item})"),
                });
                self.session.vouch_for(item.as_str().unwrap_or_default());
                return Ok(
                    self.each(matcher, expected, actual, &|matcher, one| matcher.compare(Fit::Equal, &item, one))
                );
            }
            _ => false,
        };
        Ok(fits || matcher.differ(Some(expected), actual, None))
    }
}

fn is_truthy(value: &Val) -> Res<bool> {
    Ok(match value.plain() {
        None if value.function().is_some() => {
            return Err("the predicate is a function; call it, as in `#? isValid(_)`".into());
        }
        Some(Value::Null | Value::Bool(false)) => false,
        Some(Value::String(text)) => !text.is_empty(),
        _ => value.as_number().is_none_or(|number| number != 0.0 && !number.is_nan()),
    })
}

impl Markers for KarateMarkers<'_> {
    fn judge(
        &self,
        matcher: &mut Matcher<'_>,
        fit: Fit,
        expected: &Value<'_>,
        actual: Option<&Value<'_>>,
    ) -> Option<bool> {
        let text = expected.as_str()?;
        if actual.is_none() && text.strip_prefix("##").is_some_and(|rest| rest.starts_with(char::is_alphabetic)) {
            return Some(true);
        }
        let (marker, is_optional) =
            Marker::parse(text).filter(|(own, _)| !own.has_code() || self.session.may_run(text))?;
        if self.fault.borrow().is_some() || (is_optional && matches!(actual, None | Some(Value::Null))) {
            return Some(true);
        }
        let depth = self.depth.get();
        let verdict = deeper(depth).and_then(|deeper| {
            self.depth.set(deeper);
            self.holds(matcher, &marker, fit, expected, actual)
        });
        self.depth.set(depth);
        Some(verdict.unwrap_or_else(|fault| {
            self.fault
                .borrow_mut()
                .get_or_insert(fault.map(|problem| problem.note("in", format!("the marker `{text}`"))));
            false
        }))
    }
}
