//! Which scenario a request belongs to.

use std::cell::OnceCell;
use std::sync::Arc;

use percent_encoding::percent_decode_str;

use super::super::evaluate::{at_json_path, at_xpath};
use super::super::js::rooted;
use super::super::value::Val;
use super::super::{Res, Session};
use super::request::Exchange;
use crate::gherkin::{Dialect, Feature, Heading, Step};
use crate::karate::expression::{Expression, literal, outside_quotes};
use crate::karate::statement::Conversion;
use crate::karate::{Statement, json};
use crate::mock::Reply;
use crate::value::Value;

type Test = fn(&Exchange, &[String]) -> bool;

/// Each with the number of its arguments.
const TESTS: [(&str, usize, Test); 6] = [
    ("pathMatches", 1, |exchange, given| path_matches(exchange, &given[0])),
    ("methodIs", 1, |exchange, given| {
        given.iter().any(|method| method.eq_ignore_ascii_case(exchange.request.head.method.as_str()))
    }),
    ("typeContains", 1, |exchange, given| header_contains(exchange, "content-type", &given[0])),
    ("acceptContains", 1, |exchange, given| header_contains(exchange, "accept", &given[0])),
    ("headerContains", 2, |exchange, given| header_contains(exchange, &given[0], &given[1])),
    ("paramExists", 1, |exchange, given| exchange.param(&given[0]).is_some()),
];
const READERS: [&str; 3] = ["paramValue", "headerValue", "bodyPath"];

fn names() -> impl Iterator<Item = &'static str> {
    TESTS.iter().map(|(name, ..)| *name).chain(READERS)
}

pub(super) fn is_function(name: &str) -> bool {
    names().any(|own| own == name)
}

fn header_contains(exchange: &Exchange, name: &str, text: &str) -> bool {
    exchange.request.values(name).any(|value| value.contains(text))
}

fn segments(path: &str) -> impl Iterator<Item = &str> {
    path.split('/').filter(|segment| !segment.is_empty())
}

fn path_matches(exchange: &Exchange, pattern: &str) -> bool {
    let (mut actual, mut found) = (segments(exchange.request.path()), Vec::new());
    for wanted in segments(pattern.split_once('?').map_or(pattern, |(path, _)| path)) {
        let Some(written) = actual.next() else { return false };
        let decoded = || percent_decode_str(written).decode_utf8_lossy();
        match wanted.strip_prefix('{').and_then(|rest| rest.strip_suffix('}')) {
            Some(name) => found.push((name.to_owned().into(), Value::string(decoded()))),
            None if wanted == written || (written.contains('%') && wanted == decoded()) => {}
            None => return false,
        }
    }
    actual.next().is_none() && {
        exchange.path_params.replace(Some(Val::owned(Value::Object(found))));
        true
    }
}

pub(super) fn call(name: &str, given: &[String], exchange: &Exchange) -> Res<Val> {
    let test = TESTS.iter().find(|(own, ..)| *own == name);
    if given.len() < test.map_or(1, |(_, count, _)| *count) {
        return Err(format!("`{name}` lacks argument {}", given.len() + 1).into());
    }
    let found = match (test, name) {
        (Some((.., test)), _) => Some(Val::owned(Value::Bool(test(exchange, given)))),
        (_, "paramValue") => exchange.param(&given[0]).map(|value| value.to_owned().into()),
        (_, "headerValue") => exchange.request.values(&given[0]).next().map(|value| value.into_owned().into()),
        _ => match (exchange.body(), given[0].starts_with('/')) {
            (body @ Val::Xml(_), true) => at_xpath(&body, &given[0])?,
            (body, false) if body.is_container() => at_json_path(&body, &rooted(given[0].clone()))?,
            _ => None,
        },
    };
    Ok(found.unwrap_or_else(Val::null))
}

/// The routing functions as scripts see them, each made when it is first needed.
#[derive(Default)]
pub(super) struct Functions([OnceCell<Val>; TESTS.len() + READERS.len()]);

impl Functions {
    pub(super) fn get(&self, name: &str, session: &Session) -> Res<Option<Val>> {
        let Some((_, cell)) = names().zip(&self.0).find(|(own, _)| *own == name) else { return Ok(None) };
        if cell.get().is_none() {
            let _ = cell.set(session.helper("member", &[name.to_owned().into()])?);
        }
        Ok(cell.get().cloned())
    }
}

pub(super) struct Route {
    pub(super) feature: Arc<Feature>,
    pub(super) scenario: usize,
    /// The calls that its name starts with, as far as they need no JavaScript.
    tests: Vec<(Test, Vec<String>)>,
    /// What else must be true.
    rest: String,
    /// Its steps only give the response literal values, so the first reply will do for all.
    pub(super) is_fixed: bool,
    pub(super) reply: OnceCell<Reply>,
}

/// Such as `pathMatches('/cats')`.
fn plain_test(js: &str) -> Option<(Test, Vec<String>)> {
    let (name, inside) = js.trim().strip_suffix(')')?.split_once('(')?;
    let given =
        inside.split(',').map(|one| Some(literal(one.trim())?.as_str()?.to_owned())).collect::<Option<Vec<_>>>()?;
    TESTS.iter().find(|(own, count, _)| *own == name && given.len() >= *count).map(|(.., test)| (*test, given))
}

/// The plain tests that a name starts with, and what follows their `&&`.
fn split(name: &str) -> (Vec<(Test, Vec<String>)>, &str) {
    let (mut tests, mut rest) = (Vec::new(), name);
    while !rest.is_empty() {
        let end = outside_quotes(rest).find(|&at| rest.as_bytes()[at..].starts_with(b"&&"));
        let Some(test) = plain_test(&rest[..end.unwrap_or(rest.len())]) else { break };
        tests.push(test);
        rest = end.map_or("", |end| &rest[end + 2..]).trim_start();
    }
    // These bind more loosely than `&&`, so the name may be true although a test has failed.
    let is_loose =
        rest.contains("||") || rest.contains(['?', ';']) || outside_quotes(rest).any(|at| rest.as_bytes()[at] == b',');
    if is_loose || name.ends_with("&&") { (Vec::new(), name) } else { (tests, rest) }
}

fn sets_a_constant(feature: &Feature, step: &Step) -> bool {
    let Ok(filled) = feature.fill(step, &[], Dialect::Karate) else { return false };
    let Some(Ok(Statement::Assign(conversion, name, text))) = Statement::parse(&filled) else { return false };
    let is_literal = || match Expression::parse(text) {
        Expression::Js(js) => literal(js).is_some(),
        Expression::Json(text) => json::parse(text).is_ok_and(|value| !value.to_string().contains("#(")),
        Expression::Xml(text) => !text.contains('#'),
        _ => false,
    };
    name.starts_with("response")
        && Exchange::gives(name)
        && (conversion == Conversion::Text || (conversion == Conversion::Def && is_literal()))
}

impl Route {
    pub(super) fn new(feature: &Arc<Feature>, scenario: usize) -> Self {
        let (tests, rest) = split(&feature.scenarios[scenario].heading.name);
        let is_fixed = feature.scenarios[scenario].steps.iter().all(|step| sets_a_constant(feature, step));
        Self { feature: feature.clone(), scenario, tests, rest: rest.to_owned(), is_fixed, reply: OnceCell::new() }
    }

    pub(super) fn heading(&self) -> &Heading {
        &self.feature.scenarios[self.scenario].heading
    }

    pub(super) fn may_match(&self, exchange: &Exchange) -> bool {
        exchange.path_params.take();
        self.tests.iter().all(|(test, given)| test(exchange, given))
    }

    /// A name that throws does not match.
    pub(super) fn rest_holds(&self, session: &Session) -> Res<bool> {
        if self.rest.is_empty() {
            return Ok(true);
        }
        let verdict = session.js(&self.rest);
        if let (Err(fault), false) = (&verdict, session.is_dying()) {
            session.log(&format!("`{}` does not match, since it has failed: {}", self.heading().name, fault.message()));
        }
        Ok(session.tolerate(verdict)?.is_some_and(|verdict| verdict.is_true()))
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_what_must_be_true_is_taken_from_a_name() {
        for (name, count, rest) in [
            ("", 0, ""),
            ("pathMatches('/a&&b') && methodIs(\"get\")", 2, ""),
            (
                "headerContains('a', 'b')&&paramValue('c') == 'd' && methodIs('get')",
                1,
                "paramValue('c') == 'd' && methodIs('get')",
            ),
        ] {
            let (tests, left) = super::split(name);
            assert_eq!((tests.len(), left), (count, rest));
        }
        for name in [
            "pathMatches('/a') && methodIs('get') || true",
            "pathMatches('/a') && b ? false : true",
            "pathMatches('/a') || pathMatches('/b')",
            "pathMatches('/a' + '/b')",
            "!methodIs('get')",
            "headerContains('a')",
            "methodIs('get') &&",
        ] {
            assert_eq!(super::split(name).1, name);
        }
    }
}
