//! Holds a response's headers to their declarations. A header is text, so its schema says how to read it.

use super::judge::is_json;
use super::place::Place;
use super::{Operation, Reply, Spec, Version, dialect};
use crate::diagnostic::Problem;
use crate::http::media_type;
use crate::secrets::is_secret_name;
use crate::value::Value;

impl Spec {
    pub(super) fn judge_headers(
        &self,
        operation: &Operation,
        response: Place,
        reply: &Reply<'_>,
    ) -> Result<(), Problem> {
        let Some(headers) = response.resolved()?.get("headers") else { return Ok(()) };
        // OpenAPI says to ignore this one, which `content` declares.
        for (name, header) in headers.object()?.members().filter(|(name, _)| !name.eq_ignore_ascii_case("content-type"))
        {
            let header = header.resolved()?.object()?;
            let breach = |what: String, mut problem: Problem| {
                problem.message = format!("the {} response of `{}` {what}", reply.status, operation.name);
                problem.note("note", format!("the header is declared at {}", header.file_and_line()))
            };
            let is_it = |(own, _): &&(&str, _)| own.eq_ignore_ascii_case(name);
            let lines: Vec<&str> = reply.headers.iter().filter(is_it).map(|(_, line)| line.trim()).collect();
            if lines.is_empty() {
                if header.is_set("required") {
                    return Err(breach(format!("lacks the required header `{name}`"), Problem::new("")));
                }
                continue;
            }
            let content = header.members_of("content").next();
            let schema = match content {
                _ if self.version == Version::Swagger => Some(header),
                Some((_, media)) => media.resolved()?.get("schema"),
                None => header.get("schema"),
            };
            let Some(schema) = schema else { continue };
            let (compiled, reading) = (self.schema(schema)?, Reading::of(&[schema])?);
            let check = |value: &Value<'_>| compiled.check(value, reply.hide_values || is_secret_name(name));
            // A list may come in several lines.
            let joined = lines.join(",");
            for line in if reading.may_be("array") { vec![&*joined] } else { lines } {
                let text = Value::String(line.into());
                let verdict = match content {
                    Some((kind, _)) if is_json(&media_type(kind)) => match Value::parse(line) {
                        Ok(value) => check(&value),
                        Err(_) => {
                            return Err(breach(format!("has a header `{name}` that is not JSON"), Problem::new("")));
                        }
                    },
                    _ => check(&reading.value(line, header)?).or_else(|problem| match reading.may_be("string") {
                        true => check(&text).map_err(|_| problem),
                        false => Err(problem),
                    }),
                };
                verdict.map_err(|problem| {
                    breach(format!("has a header `{name}` that does not fit its schema"), problem)
                })?;
            }
        }
        Ok(())
    }
}

/// The schemas that describe one value.
struct Reading(Vec<Place>);

impl Reading {
    fn of(schemas: &[Place]) -> Result<Self, Problem> {
        dialect::parts(schemas, &["allOf", "anyOf", "oneOf"]).map(Self)
    }

    fn types(&self) -> impl Iterator<Item = &str> {
        let written = self.0.iter().filter_map(|part| part.get("type"));
        written.flat_map(|kinds| kinds.items().chain([kinds])).filter_map(|kind| kind.text())
    }

    /// With no type, it may be any that is not made of parts.
    fn may_be(&self, kind: &str) -> bool {
        self.types().any(|own| own == kind) || (self.types().next().is_none() && !["array", "object"].contains(&kind))
    }

    fn inner(&self, find: impl Fn(Place) -> Option<Place>) -> Result<Self, Problem> {
        Self::of(&Vec::from_iter(self.0.iter().copied().filter_map(find)))
    }

    fn scalar<'t>(&self, text: &'t str) -> Value<'t> {
        match Value::parse(text) {
            Ok(number @ Value::Number(_)) if self.may_be("integer") || self.may_be("number") => number,
            Ok(flag @ Value::Bool(_)) if self.may_be("boolean") => flag,
            _ => Value::String(text.into()),
        }
    }

    /// By OpenAPI's style `simple`, or Swagger's `collectionFormat`.
    fn value<'t>(&self, text: &'t str, header: Place) -> Result<Value<'t>, Problem> {
        let separator = match header.text_of("collectionFormat") {
            Some("ssv") => ' ',
            Some("tsv") => '\t',
            Some("pipes") => '|',
            _ => ',',
        };
        let items: Vec<_> = text.split(separator).filter(|_| !text.is_empty()).map(str::trim).collect();
        if self.may_be("array") {
            let item = self.inner(|part| part.get("items"))?;
            return Ok(Value::Array(items.into_iter().map(|text| item.scalar(text)).collect()));
        }
        let pairs: Option<Vec<_>> = match header.is_set("explode") {
            true => items.iter().map(|item| item.split_once('=')).collect(),
            false => items.chunks(2).map(|pair| Some((pair[0], *pair.get(1)?))).collect(),
        };
        let Some(pairs) = pairs.filter(|_| self.may_be("object")) else { return Ok(self.scalar(text)) };
        let member = |(name, text): (&'t str, &'t str)| {
            let find =
                |part: Place| part.get("properties").and_then(|all| all.get(name)).or(part.get("additionalProperties"));
            Ok((name.into(), self.inner(find)?.scalar(text)))
        };
        pairs.into_iter().map(member).collect::<Result<_, _>>().map(Value::Object)
    }
}
