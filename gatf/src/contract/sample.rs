//! The response that an operation may give: its example, or else values that are made from its schema.

use super::judge::is_json;
use super::place::Place;
use super::{Operation, Spec, Version, listed, route};
use crate::diagnostic::Problem;
use crate::http::media_type;
use crate::karate::xml::Element;
use crate::value::Value;

/// Past this many values, or this depth, only what a schema requires is made.
const GENEROUS_VALUES: usize = 2000;
const GENEROUS_DEPTH: usize = 8;
const MOST_VALUES: usize = 100_000;
/// A long text counts as several values.
const BYTES_OF_A_VALUE: usize = 100;
const DEEPEST: usize = 64;

const FORMATS: &[(&str, &str)] = &[
    ("date-time", "2024-01-31T12:00:00Z"),
    ("date", "2024-01-31"),
    ("time", "12:00:00Z"),
    ("duration", "P1D"),
    ("email", "user@example.com"),
    ("hostname", "example.com"),
    ("ipv4", "192.0.2.1"),
    ("ipv6", "2001:db8::1"),
    ("uri", "https://example.com/"),
    ("url", "https://example.com/"),
    ("uuid", "00000000-0000-4000-8000-000000000000"),
    ("byte", "c3RyaW5n"),
    ("int32", "0"),
    ("int64", "0"),
];

/// What the client would like.
#[derive(Default)]
pub(crate) struct Wish<'a> {
    pub(crate) status: Option<&'a str>,
    pub(crate) example: Option<&'a str>,
    pub(crate) accept: &'a str,
}

pub(crate) struct Sample {
    pub(crate) status: u16,
    pub(crate) headers: Vec<(&'static str, String)>,
    pub(crate) body: String,
}

impl Spec {
    /// Those that an encoded path has operations for.
    pub(crate) fn methods_at(&self, path: &str) -> Vec<&str> {
        let segments = route::segments(path);
        let fitting = self.operations.iter().filter(|operation| operation.route.fit(&segments, &[]).is_some());
        let mut methods = Vec::from_iter(fitting.map(|operation| &*operation.method));
        methods.sort_unstable();
        methods.dedup();
        methods
    }

    pub(crate) fn sample(&self, operation: &Operation, wish: &Wish<'_>) -> Result<Sample, Problem> {
        let (status, response) = operation.response(wish.status)?;
        let (response, mut sample) =
            (response.resolved()?, Sample { status, headers: Vec::new(), body: String::new() });
        for (name, header) in response.members_of("headers").filter(|(name, _)| !is_made_by_the_server(name)) {
            let header = header.resolved()?;
            // In Swagger a header is its own schema.
            let value = example(header, None)?.map_or_else(|| make(header.get("schema").unwrap_or(header)), Ok)?;
            let items = if let Value::Array(items) = &value { &items[..] } else { std::slice::from_ref(&value) };
            sample.headers.push((name, Vec::from_iter(items.iter().filter_map(Value::text)).join(",")));
        }
        let contents = self.contents(operation, response, None)?;
        let rank = |(range, _): &&(&str, _)| (!wish.accept.contains(&media_type(range)), !is_json(&media_type(range)));
        let Some(&(range, schema)) = contents.iter().min_by_key(rank) else { return Ok(sample) };
        let written = if self.version == Version::Swagger {
            response.get("examples").and_then(|all| all.get(range)).map(|example| example.node.to_value())
        } else {
            let media = response.get("content").and_then(|all| all.get(range)).map(Place::resolved).transpose()?;
            media.map_or(Ok(None), |media| example(media, wish.example))?
        };
        let value = match (written, schema) {
            (Some(value), _) => value,
            (None, Some(schema)) => make(schema)?,
            (None, None) if is_json(&media_type(range)) => Value::Object(Vec::new()),
            (None, None) => Value::string(""),
        };
        let content_type = match (range.contains('*'), value.as_str()) {
            (false, _) => range,
            (true, Some(_)) => "text/plain",
            (true, None) => "application/json",
        };
        sample.body = body(&value, &media_type(content_type), schema)?;
        sample.headers.push(("Content-Type", content_type.to_owned()));
        Ok(sample)
    }
}

impl Operation {
    /// Without a wish, the lowest success, or else `default`, or else the lowest of all.
    fn response(&self, wish: Option<&str>) -> Result<(u16, Place), Problem> {
        let code = |status: &str| status.replace(['X', 'x'], "0").parse().ok().filter(|code| (200..600).contains(code));
        let found = match wish {
            Some(wish) => code(wish).and_then(|code| Some((code, self.declared(code)?.1))),
            None => {
                let rank = |(status, response)| match code(status) {
                    Some(code) => Some((if code < 300 { 0 } else { 2 }, code, response)),
                    None => (status == "default").then_some((1, 200, response)),
                };
                let ranked = self.place.members_of("responses").filter_map(rank);
                let best = ranked.min_by_key(|(rank, code, _)| (*rank, *code));
                // OpenAPI 3.1 lets an operation declare no response.
                return Ok(best.map_or((200, self.place), |(_, code, response)| (code, response)));
            }
        };
        found.ok_or_else(|| {
            Problem::new(format!("`{}` has no response with the status {}", self.name, wish.unwrap_or_default()))
                .note("note", format!("it declares {}", listed(self.statuses.iter().map(String::as_str))))
        })
    }
}

fn is_made_by_the_server(header: &str) -> bool {
    ["content-type", "content-length", "content-encoding", "transfer-encoding", "connection", "date"]
        .iter()
        .any(|own| own.eq_ignore_ascii_case(header))
}

fn body(value: &Value<'_>, media_type: &str, schema: Option<Place>) -> Result<String, Problem> {
    Ok(match value.as_str() {
        // An example of JSON is often written as a text.
        Some(text) if !is_json(media_type) || (text.starts_with(['{', '[']) && Value::parse(text).is_ok()) => {
            text.to_owned()
        }
        None if media_type.ends_with("xml") => {
            let own = schema.map(Place::resolved).transpose()?.and_then(|schema| schema.get("xml")?.text_of("name"));
            let name = own.or_else(|| schema?.text_of("$ref")?.rsplit('/').next()).unwrap_or("response");
            let items = matches!(value, Value::Array(_)).then(|| Value::object([("item", value.clone())]));
            Element::with(name, items.as_ref().unwrap_or(value)).to_string()
        }
        _ => value.to_string(),
    })
}

/// That of a media type or a header: the one of this name, or else the first.
fn example(owner: Place, name: Option<&str>) -> Result<Option<Value<'static>>, Problem> {
    let mut all = owner.members_of("examples");
    let chosen = match name {
        Some(name) => Some(all.find(|(own, _)| *own == name).ok_or_else(|| {
            let problem = Problem::new(format!("there is no example named `{name}`"));
            owner.blame(problem.suggest(name, owner.members_of("examples").map(|(own, _)| own)))
        })?),
        None => all.next(),
    };
    let named = chosen.map(|(_, example)| example.resolved()).transpose()?.and_then(|example| example.get("value"));
    Ok(named.or_else(|| owner.get("example")).map(|example| example.node.to_value()))
}

fn make(schema: Place) -> Result<Value<'static>, Problem> {
    Ok(Maker::default().value(schema)?.unwrap_or(Value::Null))
}

#[derive(Default)]
struct Maker {
    /// The schemas whose values are being made, by [`Place::id`].
    within: Vec<usize>,
    count: usize,
}

/// The schemas that a value must fit at once.
struct Parts(Vec<Place>);

impl Parts {
    /// Of alternatives, the first that is not just null.
    fn of(schema: Place) -> Result<Self, Problem> {
        let (mut parts, mut done) = (vec![schema], 0);
        while let Some(&part) = parts.get(done) {
            let first = |name| part.items_of(name).find(|one| one.text_of("type") != Some("null"));
            let referred = part.chain()?.into_iter().skip(1);
            for next in referred.chain(part.items_of("allOf")).chain(first("oneOf")).chain(first("anyOf")) {
                parts.extend(parts.iter().all(|known| known.id() != next.id()).then_some(next));
            }
            done += 1;
        }
        Ok(Self(parts))
    }

    fn get(&self, keyword: &str) -> Option<Place> {
        self.0.iter().find_map(|part| part.get(keyword))
    }

    fn number(&self, keyword: &str) -> Option<f64> {
        self.get(keyword)?.text()?.parse().ok()
    }

    fn count(&self, keyword: &str) -> Option<usize> {
        self.number(keyword).map(|count| (count as usize).min(MOST_VALUES))
    }

    fn written(&self) -> Option<Place> {
        let first = |keyword| self.get(keyword)?.items().next();
        let example = || self.get("example").or_else(|| first("examples"));
        self.get("const").or_else(example).or_else(|| self.get("default")).or_else(|| first("enum"))
    }

    fn kind(&self) -> &'static str {
        let of = |written: Place| {
            written.text().or_else(|| written.items().filter_map(Place::text).find(|one| *one != "null"))
        };
        self.get("type").and_then(of).unwrap_or(if self.get("items").is_some() { "array" } else { "object" })
    }

    fn text(&self) -> String {
        let format = self.get("format").and_then(Place::text);
        FORMATS.iter().find(|(own, _)| Some(*own) == format).map(|(_, text)| text.to_string()).unwrap_or_else(|| {
            let length = self.count("minLength").unwrap_or(0).max(6).min(self.count("maxLength").unwrap_or(usize::MAX));
            "string".chars().cycle().take(length).collect()
        })
    }

    /// The nearest to 0 of a few candidates that is within the bounds.
    fn amount(&self, is_whole: bool) -> f64 {
        // Before OpenAPI 3.1, the exclusive keyword is a flag for the other.
        let bound = |plain, exclusive| match self.number(exclusive) {
            Some(limit) => Some((limit, true)),
            None => Some((self.number(plain)?, self.get(exclusive).and_then(Place::flag) == Some(true))),
        };
        let (low, low_is_out) = bound("minimum", "exclusiveMinimum").unwrap_or((f64::MIN, false));
        let (high, high_is_out) = bound("maximum", "exclusiveMaximum").unwrap_or((f64::MAX, false));
        let step = self.number("multipleOf").filter(|step| *step > 0.0).unwrap_or(1.0);
        let (near, middle) = ((0_f64.max(low).min(high) / step).round(), low / 2.0 + high / 2.0);
        let fits = |number: &f64| {
            (low..=high).contains(number) && !(low_is_out && *number == low) && !(high_is_out && *number == high)
        };
        let found = [near, near + 1.0, near - 1.0].map(|times| times * step).into_iter().find(fits);
        // Adding 0 turns -0 into 0.
        found.unwrap_or(if is_whole { middle.round() } else { middle }) + 0.0
    }
}

impl Maker {
    /// Nothing for a schema that is within itself.
    fn value(&mut self, schema: Place) -> Result<Option<Value<'static>>, Problem> {
        let (parts, id) = (Parts::of(schema)?, schema.resolved()?.id());
        self.count += 1 + parts.count("minLength").unwrap_or(0) / BYTES_OF_A_VALUE;
        if self.count > MOST_VALUES || self.within.len() > DEEPEST {
            let problem = format!("a value for this schema has over {MOST_VALUES} parts or {DEEPEST} levels");
            return Err(schema.blame(Problem::new(problem).help("give the response an `example`")));
        } else if let Some(written) = parts.written() {
            return Ok(Some(written.node.to_value()));
        } else if self.within.contains(&id) {
            return Ok(None);
        }
        self.within.push(id);
        let value = match parts.kind() {
            "object" => self.object(&parts)?,
            "array" => self.array(&parts)?,
            kind @ ("integer" | "number") => Value::number(parts.amount(kind == "integer")),
            "boolean" => Value::Bool(true),
            "null" => Value::Null,
            _ => Value::string(parts.text()),
        };
        self.within.pop();
        Ok(Some(value))
    }

    fn is_generous(&self) -> bool {
        self.count < GENEROUS_VALUES && self.within.len() < GENEROUS_DEPTH
    }

    fn object(&mut self, parts: &Parts) -> Result<Value<'static>, Problem> {
        let required =
            Vec::from_iter(parts.0.iter().flat_map(|part| part.items_of("required")).filter_map(Place::text));
        let mut members = Vec::<(&str, _)>::new();
        for (name, schema) in parts.0.iter().flat_map(|part| part.members_of("properties")) {
            let (is_required, is_made) = (required.contains(&name), members.iter().any(|(own, _)| *own == name));
            if !is_made
                && (is_required || self.is_generous())
                && !schema.chain()?.iter().any(|one| one.is_set("writeOnly"))
            {
                members.extend(self.value(schema)?.or(is_required.then_some(Value::Null)).map(|value| (name, value)));
            }
        }
        let is_described =
            |name: &str| parts.0.iter().any(|part| part.members_of("properties").any(|(own, _)| own == name));
        for name in required.into_iter().filter(|name| !is_described(name)) {
            let others = parts.get("additionalProperties").filter(|others| others.flag().is_none());
            let value =
                others.map_or(Ok(None), |others| self.value(others))?.unwrap_or_else(|| Value::string("string"));
            members.extend(members.iter().all(|(own, _)| *own != name).then_some((name, value)));
        }
        Ok(Value::object(members))
    }

    fn array(&mut self, parts: &Parts) -> Result<Value<'static>, Problem> {
        let fewest = parts.count("minItems").unwrap_or(0).max(self.is_generous().into());
        let wanted = fewest.min(parts.count("maxItems").unwrap_or(usize::MAX));
        let first = Vec::from_iter(parts.get("prefixItems").into_iter().flat_map(Place::items));
        let rest = parts.get("items").into_iter().cycle().take(wanted.saturating_sub(first.len()));
        let items = first.into_iter().chain(rest).filter_map(|item| self.value(item).transpose());
        items.collect::<Result<_, _>>().map(Value::Array)
    }
}
