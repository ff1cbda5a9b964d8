//! Follows the segments of a formula, through calls and then into their data.

use super::{Done, Scenario};
use crate::befta::dynamic::names;
use crate::diagnostic::Problem;
use crate::value::Value;

const OF_CALL: &[&str] = &[
    "testData",
    "childContexts",
    "parentContext",
    "siblingContexts",
    "theInvokingUser",
    "theResponse",
    "contextId",
    "customValues",
];
const OF_DATA: &[&str] = &[
    "request",
    "expectedResponse",
    "actualResponse",
    "invokingUser",
    "user",
    "users",
    "_guid_",
    "_extends_",
    "title",
    "specs",
    "productName",
    "operationName",
    "method",
    "uri",
    "s2sClientId",
    "userTokenClientId",
    "prerequisites",
];
const OF_REQUEST: &[&str] = &["headers", "pathVariables", "queryParams", "body"];
const OF_RESPONSE: &[&str] = &["responseCode", "responseMessage", "headers", "body"];
const OF_USER: &[&str] = &["id", "username", "password", "accessToken"];

type Found = Done<Value<'static>>;

impl Scenario<'_> {
    pub(super) fn formula(&mut self, call: usize, segments: &[&str]) -> Found {
        let (own, (first, rest)) = (&self.calls[call], property(segments, OF_CALL)?);
        let (other, rest) = match (first, rest) {
            ("testData", _) => return self.in_data(call, rest),
            ("theInvokingUser", _) => return self.in_user(call, own.data.invoking_user(), rest),
            ("theResponse", _) => return self.in_data(call, &[&["actualResponse"], rest].concat()),
            ("contextId", _) => return within(Some(&Value::string(&own.name)), rest),
            ("customValues", [name, rest @ ..]) => return self.custom(call, name, rest),
            ("parentContext", _) => (own.parent, rest),
            ("childContexts", [name, rest @ ..]) => (self.child(call, name), rest),
            ("siblingContexts", [name, rest @ ..]) => (own.parent.and_then(|parent| self.child(parent, name)), rest),
            _ => return Err(format!("a name must follow `[{first}]`").into()),
        };
        match other {
            Some(other) => self.formula(other, rest),
            None => {
                let way = segments[..segments.len() - rest.len()].join("][");
                self.warn_aloud(&format!("`{}` has no `[{way}]`, so a formula gives null", own.name));
                Ok(Value::Null)
            }
        }
    }

    pub(super) fn in_data(&mut self, call: usize, segments: &[&str]) -> Found {
        let (own, (key, rest)) = (&self.calls[call], property(segments, OF_DATA)?);
        match (key, rest) {
            ("request", _) => in_message(own.value.get(key), rest, OF_REQUEST),
            ("expectedResponse", _) => in_message(own.value.get(key), rest, OF_RESPONSE),
            ("actualResponse", _) => in_message(own.answer.as_ref().map(|answer| &answer.value), rest, OF_RESPONSE),
            ("user" | "invokingUser", _) => self.in_user(call, own.data.invoking_user(), rest),
            ("users", [name, rest @ ..]) => {
                self.in_user(call, own.data.users.iter().position(|user| user.name == *name), rest)
            }
            _ => within(own.value.get(key), rest),
        }
    }

    fn in_user(&mut self, call: usize, user: Option<usize>, segments: &[&str]) -> Found {
        let Some(user) = user else { return Ok(Value::Null) };
        let (key, rest) = property(segments, OF_USER)?;
        let text = match key {
            "id" => self.login(call, user)?.id,
            "accessToken" => self.login(call, user)?.token,
            _ => self.credential(&self.calls[call].data.users[user], key)?,
        };
        within(Some(&Value::string(text)), rest)
    }

    /// A call as JSON, for the user's functions: with the calls that it has made, and with those that led to it.
    pub(super) fn call_as_json(&self, call: usize, with_parent: bool) -> Value<'_> {
        let own = &self.calls[call];
        let actual = own.answer.as_ref().map_or(Value::Null, |answer| answer.value.clone());
        let data = own.value.members().iter().cloned().chain([("actualResponse".into(), actual)]);
        let child = |&child: &usize| (self.calls[child].name.as_str(), self.call_as_json(child, false));
        let user = own.data.invoking_user().and_then(|user| own.logins.get(&user)).map(|login| {
            Value::object([("id", Value::string(&login.id)), ("accessToken", Value::string(&login.token))])
        });
        let parent = own.parent.filter(|_| with_parent).map(|parent| self.call_as_json(parent, true));
        Value::object([
            ("contextId", Value::string(&own.name)),
            ("testData", Value::Object(data.collect())),
            ("theInvokingUser", user.unwrap_or(Value::Null)),
            ("childContexts", Value::object(own.children.iter().map(child))),
            ("parentContext", parent.unwrap_or(Value::Null)),
        ])
    }
}

/// The one that the first segment names, and the other segments.
fn property<'s, 't>(segments: &'s [&'t str], known: &[&'static str]) -> Done<(&'static str, &'s [&'t str])> {
    let choices = || format!("here it can go on with {}", known.join(", "));
    let (first, rest) =
        segments.split_first().ok_or_else(|| Problem::new("the formula ends before a value").help(choices()))?;
    match known.iter().find(|property| names(first, property)) {
        Some(property) => Ok((property, rest)),
        None => Err(Problem::new(format!("the formula has an unknown property, `{first}`")).help(choices()).into()),
    }
}

fn in_message(message: Option<&Value<'static>>, segments: &[&str], known: &[&'static str]) -> Found {
    if segments.is_empty() {
        return within(message, segments);
    }
    let (key, rest) = property(segments, known)?;
    let part = message.and_then(|message| message.get(key));
    match (key, part, rest) {
        ("headers", Some(headers), [name, rest @ ..]) => within(
            headers.members().iter().rfind(|(own, _)| own.eq_ignore_ascii_case(name)).map(|(_, value)| value),
            rest,
        ),
        _ => within(part, rest),
    }
}

pub(super) fn within(mut value: Option<&Value<'static>>, segments: &[&str]) -> Found {
    for segment in segments {
        value = match value {
            None | Some(Value::Null) => None,
            Some(object @ Value::Object(_)) => object.get(segment),
            Some(Value::Array(items)) if items.is_empty() => None,
            Some(Value::Array(items)) => {
                let item = segment.parse().ok().and_then(|index: usize| items.get(index));
                let last = items.len() - 1;
                Some(
                    item.ok_or_else(|| format!("the formula has `[{segment}]` where an index up to {last} is needed"))?,
                )
            }
            Some(other) => return Err(format!("the formula looks for `{segment}` in a {}", other.type_name()).into()),
        };
    }
    Ok(value.cloned().unwrap_or(Value::Null))
}
