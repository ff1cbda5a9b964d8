//! `[customValues][NAME]`: a built-in value, a `#[gatf::function]` or a variable.

use super::formula::within;
use super::libraries::TOKEN_CALL_ENDING;
use super::{Done, Scenario};
use crate::befta::dynamic::{self, Piece};
use crate::diagnostic::Problem;
use crate::generate::DateFormat;
use crate::hooks::{self, Kind, Registration};
use crate::value::Value;

const SHORT_CUTS: [(&str, &[&str]); 11] = [
    ("request", &["request"]),
    ("requestbody", &["request", "body"]),
    ("requestheaders", &["request", "headers"]),
    ("requestpathvars", &["request", "pathVariables"]),
    ("requestqueryparams", &["request", "queryParams"]),
    ("expectedresponse", &["expectedResponse"]),
    ("expectedresponseheaders", &["expectedResponse", "headers"]),
    ("expectedresponsebody", &["expectedResponse", "body"]),
    ("actualresponse", &["actualResponse"]),
    ("actualresponseheaders", &["actualResponse", "headers"]),
    ("actualresponsebody", &["actualResponse", "body"]),
];
/// A function gives this key to have a token leased, which it cannot wait for itself.
const SERVICE_TOKEN_OF: &str = "__serviceTokenOf__";
/// The parameters that are filled by their names. Any other takes the rest of the value's name.
const CONTEXT: &str = "context";
const ACTUAL: &str = "actual";

pub(super) enum Custom<'n> {
    Data(&'static [&'static str]),
    CaseToken,
    Time(&'n str),
    /// With the rest of the name.
    Function(&'static Registration, &'n str),
}

/// An expected string that stands for a function which judges the actual value.
pub(super) struct OwnTest {
    pub(super) written: String,
    function: &'static Registration,
    rest: String,
}

impl<'n> Custom<'n> {
    /// A function of that very name beats a built-in value, which beats one that the name only starts with.
    pub(super) fn named(name: &'n str) -> Option<Self> {
        let calls = hooks::all().iter().filter(|function| function.kind == Kind::Function).filter_map(|&function| {
            let rest = name.strip_prefix(function.name)?;
            let takes_rest = function.parameter_names().any(|own| own != CONTEXT && own != ACTUAL);
            (rest.is_empty() || takes_rest).then_some((function, rest))
        });
        match calls.min_by_key(|(_, rest)| rest.len()) {
            Some((function, "")) => Some(Self::Function(function, "")),
            call => Self::built_in(name).or(call.map(|(function, rest)| Self::Function(function, rest.trim()))),
        }
    }

    fn built_in(name: &'n str) -> Option<Self> {
        let key = name.replace([' ', '-', '_'], "").to_ascii_lowercase();
        let pattern = ["today(", "now("].iter().find_map(|start| name.strip_prefix(start)?.strip_suffix(')'));
        match name {
            "today" => Some(Self::Time("yyyy-MM-dd")),
            "now" => Some(Self::Time("yyyy-MM-dd'T'HH:mm:ss.SSS")),
            _ if key == "tokenvaluefromaccompanyingtokencall" => Some(Self::CaseToken),
            _ => SHORT_CUTS
                .iter()
                .find(|(own, _)| *own == key)
                .map(|(_, keys)| Self::Data(keys))
                .or(pattern.map(Self::Time)),
        }
    }

    pub(super) fn unknown(name: &str) -> Problem {
        Problem::new(format!("there is no custom value `{name}`"))
            .help(format!("write a function with `#[gatf::function(name = {name:?})]`, or set a variable of that name"))
    }
}

/// The name of the custom value that a formula reads.
pub(super) fn name_in<'t>(segments: &[&'t str]) -> Option<&'t str> {
    segments.split_first().filter(|(first, _)| dynamic::names(first, "customValues"))?.1.first().copied()
}

pub(super) fn own_test(written: &str) -> Option<OwnTest> {
    let pieces = dynamic::pieces(written).ok()?;
    let [Piece::Formula(_, segments)] = &pieces[..] else { return None };
    match Custom::named(name_in(segments).filter(|_| segments.len() == 2)?)? {
        Custom::Function(function, rest) if function.parameter_names().any(|name| name == ACTUAL) => {
            Some(OwnTest { written: written.to_owned(), function, rest: rest.to_owned() })
        }
        _ => None,
    }
}

impl Scenario<'_> {
    pub(super) fn custom(&mut self, call: usize, name: &str, segments: &[&str]) -> Done<Value<'static>> {
        let value = match Custom::named(name) {
            Some(Custom::Data(keys)) => return self.in_data(call, &[keys, segments].concat()),
            Some(Custom::CaseToken) => {
                let sibling = format!("{}{TOKEN_CALL_ENDING}", self.calls[call].data.id);
                match self.formula(call, &["siblingContexts", &sibling, "theResponse", "body", "token"])? {
                    Value::Null => return Err(format!("`{name}` needs the `token` of a call `{sibling}`").into()),
                    token => token,
                }
            }
            Some(Custom::Time(pattern)) => {
                Value::string(DateFormat::parse(pattern)?.write(&jiff::ZonedDateTime::now()))
            }
            Some(Custom::Function(function, rest)) => {
                let value = self.call_function(call, function, rest, None)?;
                match value.get(SERVICE_TOKEN_OF).and_then(Value::as_str) {
                    Some(client) => Value::string(self.service_token(Some(client.to_owned()))?),
                    None => value,
                }
            }
            None => Value::string(self.stage.context.get(name).ok_or_else(|| Custom::unknown(name))?),
        };
        value.as_str().inspect(|text| self.stage.context.state().carried.secrets.add_if_named(name, text));
        within(Some(&value), segments)
    }

    /// A value that is null or missing fails.
    pub(super) fn passes(&self, call: usize, test: &OwnTest, actual: Option<&Value>) -> Result<bool, String> {
        let Some(actual) = actual.and_then(Value::text) else { return Ok(false) };
        match self.call_function(call, test.function, &test.rest, Some(&actual))? {
            Value::Bool(passes) => Ok(passes),
            _ => Err(format!("{} takes `{ACTUAL}`, so it must return a bool", test.function.title())),
        }
    }

    fn call_function(
        &self,
        call: usize,
        function: &Registration,
        rest: &str,
        actual: Option<&str>,
    ) -> Result<Value<'static>, String> {
        let argument = |name| match name {
            CONTEXT => Ok(self.call_as_json(call, true).to_string()),
            ACTUAL => actual.map(str::to_owned).ok_or_else(|| {
                format!("{} takes `{ACTUAL}`, so it must be the whole of an expected value", function.title())
            }),
            _ => Ok(rest.to_owned()),
        };
        function.value(function.parameter_names().map(argument).collect::<Result<_, _>>()?)
    }
}
