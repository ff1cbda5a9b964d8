//! Makes a request of a call's resolved data.

use std::path::Path;

use super::{Done, Scenario};
use crate::config::portable;
use crate::diagnostic::Problem;
use crate::http::multipart::{self, Part};
use crate::http::{BodyOrigin, Request, url};
use crate::run::request::{add_default, read_file};
use crate::value::Value;

/// Wraps a body that is no object.
pub(super) const ARRAY_IN_MAP: &str = "arrayInMap";

impl Scenario<'_> {
    pub(super) fn build_request(&mut self, call: usize) -> Done<Request> {
        let (shelf, own) = (self.shelf(), &self.calls[call]);
        let (method, data) = (own.data.method()?, &own.data);
        let part = |key| own.value.get("request").and_then(|request| request.get(key)).unwrap_or(&Value::Null);

        let uri = own.value.get("uri").and_then(Value::text).ok_or_else(|| Problem::new("the `uri` is null"));
        let address = uri.and_then(|uri| self.full_url(&fill_slots(&uri, part("pathVariables"))?));
        let mut request = Request::get(address.map_err(|problem| data.blame(&["uri"], problem))?);
        request.set_method(method);
        for (name, value) in each_value(part("queryParams")) {
            let value =
                value.text().inspect(|text| self.stage.context.state().carried.secrets.add_if_named(name, text));
            let value = value.map(|text| format!("={}", url::encode_component(&text))).unwrap_or_default();
            url::append_query(&mut request.url, &(url::encode_component(name) + &value));
        }
        for (name, value) in each_value(part("headers")) {
            let is_null = || data.blame(&["request", "headers", name], format!("the header `{name}` is null"));
            request.add_header(name, value.text().ok_or_else(is_null)?);
        }

        let body = part("body").get(ARRAY_IN_MAP).unwrap_or(part("body"));
        let content_type = request.header("Content-Type").unwrap_or_default().to_owned();
        if matches!(part("body"), Value::Null) {
            return Ok(request);
        } else if content_type.to_ascii_lowercase().contains("multipart") {
            let resources = shelf.resource_root();
            let parts = one_or_many(body).iter().map(|written| self.part(written, resources));
            let parts =
                parts.collect::<Result<Vec<_>, _>>().map_err(|problem| data.blame(&["request", "body"], problem))?;
            let (content_type, bytes) = multipart::encode_as(&crate::http::media_type(&content_type), &parts, &[]);
            request.set_header("Content-Type", content_type);
            (request.body, request.body_origin) = (bytes.into(), BodyOrigin::Parts(parts));
        } else {
            let json = body.to_string();
            self.stage.context.state().carried.secrets.add_named_in(&json);
            request.set_body(json);
            add_default(&mut request, "Content-Type", "application/json");
        }
        Ok(request)
    }

    fn part(&self, written: &Value, resources: &Path) -> Result<Part, Problem> {
        let text = |key| Some(written.get(key)?.text()?.into_owned());
        let in_resources = text("filePath").map(|path| resources.join(portable(&path).trim_start_matches('/')));
        match (text("key"), in_resources.or_else(|| Some(portable(&text("localFilePath")?).into())), text("value")) {
            (Some(name), Some(path), _) => {
                let bytes = read_file(&path, &self.stage.config().site.shown(&path))?;
                let file_name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
                Ok(Part { name, media_type: "application/octet-stream".into(), file: Some((file_name, path)), bytes })
            }
            (Some(name), None, Some(value)) => {
                self.stage.context.state().carried.secrets.add_if_named(&name, &value);
                Ok(Part { name, media_type: "text/plain; charset=utf-8".into(), file: None, bytes: value.into() })
            }
            _ => Err(Problem::new("a part needs a `key`, and a `value`, a `filePath` or a `localFilePath`")),
        }
    }
}

fn one_or_many<'v>(value: &'v Value<'v>) -> &'v [Value<'v>] {
    if let Value::Array(items) = value { items } else { std::slice::from_ref(value) }
}

/// A list repeats its name.
fn each_value<'v>(map: &'v Value<'v>) -> impl Iterator<Item = (&'v str, &'v Value<'v>)> {
    map.members().iter().flat_map(|(name, value)| one_or_many(value).iter().map(move |item| (&**name, item)))
}

fn fill_slots(mut uri: &str, variables: &Value) -> Result<String, Problem> {
    let mut filled = String::new();
    while let Some((before, (name, after))) =
        uri.split_once('{').and_then(|(before, rest)| Some((before, rest.split_once('}')?)))
    {
        let lack = if variables.get(name).is_some() { "is null" } else { "is missing" };
        let value = variables.get(name).and_then(Value::text);
        filled += before;
        filled += &url::encode_component(&value.ok_or_else(|| format!("the path variable `{name}` {lack}"))?);
        uri = after;
    }
    Ok(filled + uri)
}
