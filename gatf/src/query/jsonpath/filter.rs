//! Decides whether a value satisfies the condition of a filter.

use std::borrow::Cow;
use std::cmp::Ordering;

use super::function::{count, length};
use super::select::{Evaluator, Found, Node};
use super::syntax::{Dialect, Operand, Operator, Test};
use crate::pattern::Pattern;
use crate::value::{self, Value, compare_numbers};

impl<'v> Evaluator<'v> {
    pub fn test(&self, test: &Test, dialect: Dialect, current: Node<'v>) -> Result<bool, String> {
        self.spend(1)?;
        match test {
            Test::Any(tests) => any(tests, |test| self.test(test, dialect, current)),
            Test::All(tests) => Ok(!any(tests, |test| Ok(!self.test(test, dialect, current)?))?),
            Test::Not(test) => Ok(!self.test(test, dialect, current)?),
            Test::Exists(query) if self.filters_always_exist && query.ends_in_a_filter() => Ok(true),
            Test::Exists(query) => Ok(!self.nodes(query, current)?.is_empty()),
            Test::Compare(left, operator, right) => {
                let (left, right) = (self.operand(left, current)?, self.operand(right, current)?);
                self.compare(left.get(), *operator, right.get(), dialect)
            }
            Test::Regex(operand, pattern) => {
                let matches = |value: &Value| match value {
                    Value::Array(_) | Value::Object(_) => Ok(false),
                    _ => value.text().map_or(Ok(false), |text| pattern.matches(&text)),
                };
                match self.operand(operand, current)?.get() {
                    Some(Value::Array(items)) => any(items, matches),
                    other => other.map_or(Ok(false), matches),
                }
            }
            Test::Match { text, pattern, whole } => {
                match (self.operand(text, current)?.get(), self.operand(pattern, current)?.get()) {
                    (Some(Value::String(text)), Some(Value::String(source))) => {
                        rfc_pattern(source, *whole)?.matches(text)
                    }
                    _ => Ok(false),
                }
            }
        }
    }

    fn operand<'p>(&self, operand: &'p Operand, current: Node<'v>) -> Result<Side<'p, 'v>, String> {
        Ok(Side::Found(match operand {
            Operand::Literal(value) => return Ok(Side::Literal(value)),
            // To the operators that take a list, no matches are an empty one.
            Operand::Query(query) => match self.value(query, current)? {
                None if !query.is_definite() => Some(Cow::Owned(Value::Array(Vec::new()))),
                found => found,
            },
            Operand::Length(inner) => self.operand(inner, current)?.get().and_then(length).map(count),
            Operand::Count(query) => Some(count(self.nodes(query, current)?.len())),
            Operand::Value(query) => match self.nodes(query, current)?[..] {
                [node] => Some(Cow::Borrowed(node)),
                _ => None,
            },
        }))
    }

    fn compare(
        &self,
        left: Option<&Value>,
        operator: Operator,
        right: Option<&Value>,
        dialect: Dialect,
    ) -> Result<bool, String> {
        let among = |value: Option<&Value>, list: &[Value]| {
            self.spend(list.len()).map(|()| list.iter().any(|item| equal(value, Some(item), dialect)))
        };
        Ok(match (operator, left, right) {
            (Operator::Equal, ..) => equal(left, right, dialect),
            (Operator::NotEqual, ..) => !equal(left, right, dialect),
            (Operator::StrictEqual, ..) => left.is_some() && equal(left, right, Dialect::Rfc),
            (Operator::StrictNotEqual, ..) => left.is_none() || !equal(left, right, Dialect::Rfc),
            (Operator::Less, ..) => order(left, right, dialect) == Some(Ordering::Less),
            (Operator::Greater, ..) => order(left, right, dialect) == Some(Ordering::Greater),
            (Operator::LessOrEqual, ..) => order(left, right, dialect).is_some_and(Ordering::is_le),
            (Operator::GreaterOrEqual, ..) => order(left, right, dialect).is_some_and(Ordering::is_ge),
            (Operator::In, _, Some(Value::Array(list))) => among(left, list)?,
            (Operator::NotIn, _, Some(Value::Array(list))) => !among(left, list)?,
            (Operator::NotIn, ..) => true,
            (Operator::SubsetOf, Some(Value::Array(items)), Some(Value::Array(list))) => {
                !any(items, |item| Ok(!among(Some(item), list)?))?
            }
            (Operator::AnyOf, Some(Value::Array(items)), Some(Value::Array(list))) => {
                any(items, |item| among(Some(item), list))?
            }
            (Operator::NoneOf, Some(Value::Array(items)), Some(Value::Array(list))) => {
                !any(items, |item| among(Some(item), list))?
            }
            (Operator::Size, Some(value), Some(size)) => length(value).is_some_and(|n| value::equal(&count(n), size)),
            (Operator::Empty, Some(value), Some(Value::Bool(empty))) => {
                length(value).is_some_and(|n| (n == 0) == *empty)
            }
            (Operator::Contains, Some(Value::String(text)), Some(Value::String(part))) => text.contains(&**part),
            (Operator::Contains, Some(Value::Array(items)), _) => among(right, items)?,
            _ => false,
        })
    }
}

/// The value of an operand, which borrows from either the path or the document.
enum Side<'p, 'v> {
    Literal(&'p Value<'static>),
    Found(Found<'v>),
}

impl Side<'_, '_> {
    fn get(&self) -> Option<&Value<'_>> {
        match self {
            Side::Literal(value) => Some(value),
            Side::Found(found) => found.as_deref(),
        }
    }
}

fn any<T>(items: &[T], test: impl Fn(&T) -> Result<bool, String>) -> Result<bool, String> {
    for item in items {
        if test(item)? {
            return Ok(true);
        }
    }
    Ok(false)
}

fn equal(left: Option<&Value>, right: Option<&Value>, dialect: Dialect) -> bool {
    match (left, right, dialect) {
        // Jayway converts the right side to the type of the left, so the string "007" is not 7.
        (Some(Value::Number(a)), Some(Value::String(b)), Dialect::Jayway) => {
            compare_numbers(a, b) == Some(Ordering::Equal)
        }
        (Some(Value::String(a)), Some(Value::Number(b)), Dialect::Jayway) => a == b,
        (Some(a), Some(b), _) => value::equal(a, b),
        (None, None, Dialect::Rfc) => true,
        _ => false,
    }
}

fn order(left: Option<&Value>, right: Option<&Value>, dialect: Dialect) -> Option<Ordering> {
    match (left, right) {
        (Some(Value::Number(a)), Some(Value::Number(b))) => compare_numbers(a, b),
        (Some(Value::String(a)), Some(Value::String(b))) => Some(a.cmp(b)),
        _ => (dialect == Dialect::Rfc && equal(left, right, dialect)).then_some(Ordering::Equal),
    }
}

/// The pattern of `match()` or `search()`, whose `.` leaves out fewer line ends than Java's, and whose `$` none.
pub fn rfc_pattern(source: &str, whole: bool) -> Result<Pattern, String> {
    let mut java = String::new();
    let (mut escaped, mut in_class) = (false, false);
    for c in source.chars() {
        match c {
            '.' if !escaped && !in_class => java.push_str(r"[^\n\r]"),
            '$' if !escaped && !in_class => java.push_str(r"\z"),
            _ => java.push(c),
        }
        if !escaped && (c == '[' || c == ']') {
            in_class = c == '[';
        }
        escaped = c == '\\' && !escaped;
    }
    if whole { Pattern::whole(&java) } else { Pattern::anywhere(&java) }
}
