//! Fills in the `#(…)` of a literal or a file.

use super::value::{Val, deeper};
use super::{Res, Session};
use crate::diagnostic::Problem;
use crate::karate::expression::{embedded, plain_path};
use crate::karate::xml::{Child, Element};
use crate::value::Value;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Embedding<'a> {
    Data,
    /// The right side of `match`, where `##(schema)` stays a marker.
    Expected,
    /// The result of this script. Only a string that it spells out is code; the others may come from anywhere.
    Script(&'a str),
}

fn holds_embedded(value: &Value<'_>) -> bool {
    match value {
        Value::String(text) => text.contains("#("),
        Value::Array(items) => items.iter().any(holds_embedded),
        other => other.members().iter().any(|(_, value)| holds_embedded(value)),
    }
}

impl Session {
    pub(super) fn embed(&self, value: Val, embedding: Embedding<'_>) -> Res<Val> {
        Ok(self.embed_in(value, embedding, 0)?.unwrap_or_else(Val::null))
    }

    /// Nothing if it is to be removed.
    fn embed_in(&self, value: Val, embedding: Embedding<'_>, depth: usize) -> Res<Option<Val>> {
        let inner = |value| self.embed_in(value, embedding, deeper(depth)?);
        Ok(Some(match (&value, value.kind()) {
            _ if value.plain().is_some_and(|plain| !holds_embedded(plain)) => value,
            (_, "string") => return self.embed_text(value.as_str().unwrap_or_default(), embedding),
            (_, "list") => {
                Val::list(value.items()?.into_iter().filter_map(|item| inner(item).transpose()).collect::<Res<_>>()?)?
            }
            (_, "map") => {
                let entry = |(key, value)| inner(value).map(|value| Some((key, value?))).transpose();
                Val::map(value.entries()?.into_iter().filter_map(entry).collect::<Res<_>>()?)?
            }
            (Val::Xml(document), _) if depth == 0 => {
                let mut root = document.root.clone();
                self.embed_xml(&mut root, embedding)?;
                root.into()
            }
            _ => value,
        }))
    }

    fn embed_text(&self, text: &str, embedding: Embedding<'_>) -> Res<Option<Val>> {
        let (text, is_foreign) = self.unsealed(text);
        let (is_optional, unchanged) = (text.starts_with("##("), || Ok(Some(text.to_owned().into())));
        let whole = &text[usize::from(is_optional)..];
        if matches!(embedding, Embedding::Script(source) if is_foreign || !source.contains(text)) {
            return unchanged();
        }
        if let Some(js) = whole.strip_prefix("#(").and_then(|rest| rest.strip_suffix(')'))
            && embedded(whole).is_none_or(|(range, _)| range.end == whole.len())
        {
            return match self.try_embedded(js, is_optional && embedding != Embedding::Expected)? {
                Some(value) if is_optional && value.is_null() => Ok(None),
                Some(value) if !(is_optional && value.is_container() && embedding != Embedding::Data) => {
                    Ok(Some(value))
                }
                _ => unchanged(),
            };
        }
        // Such as `#[] #(item)`.
        if text.starts_with('#') && !text.starts_with("#(") {
            return unchanged();
        }
        let (mut done, mut rest) = (String::new(), text);
        while let Some((range, js)) = embedded(rest) {
            done.push_str(&rest[..range.start]);
            done.push_str(
                &self
                    .try_embedded(js, false)?
                    .map_or_else(|| Ok(rest[range.clone()].to_owned()), |value| value.text())?,
            );
            rest = &rest[range.end..];
        }
        Ok(Some((done + rest).into()))
    }

    /// One that throws stays as it is, since it may be meant for the matcher.
    fn try_embedded(&self, js: &str, may_go: bool) -> Res<Option<Val>> {
        if super::markers::operator(js).is_some() {
            return Ok(None);
        }
        let fault = match self.js(js.trim()) {
            Ok(value) => return Ok(Some(value)),
            // A feature that it has called has failed.
            Err(fault) if fault.0.iter().any(Problem::is_placed) => return Err(fault),
            Err(fault) => fault,
        };
        // A bare name may be that of a schema which is yet to be defined.
        let is_absent = may_go
            && plain_path(js).is_none()
            && fault.0.iter().all(|problem| {
                problem.message.ends_with("` is not defined")
                    && !problem.message.starts_with("`_")
                    && !problem.message.starts_with("`$")
            });
        if is_absent {
            return Ok(Some(Val::null()));
        }
        self.note_unfilled(js, &fault);
        if !js.trim_start().starts_with(['_', '$']) {
            self.log(&format!("`#({js})` stays as it is: {}", fault.message()));
        }
        self.tolerate(Err(fault))
    }

    /// Returns whether the element stays.
    fn embed_xml(&self, element: &mut Element, embedding: Embedding<'_>) -> Res<bool> {
        let text_of = |value: Val| if value.is_null() { Ok(String::new()) } else { value.text() };
        for (name, text) in std::mem::take(&mut element.attributes) {
            let text = if text.contains("#(") {
                self.embed_text(&text, embedding)?.map(text_of).transpose()?
            } else {
                Some(text)
            };
            element.attributes.extend(text.map(|text| (name, text)));
        }
        let is_leaf = element.elements().next().is_none();
        for mut child in std::mem::take(&mut element.children) {
            let is_data = matches!(child, Child::Data(_));
            if let Child::Element(inner) = &mut child
                && !self.embed_xml(inner, embedding)?
            {
                continue;
            }
            match &mut child {
                Child::Text(text) | Child::Data(text) if text.contains("#(") => {
                    match self.embed_text(text.trim(), embedding)? {
                        None if is_leaf => return Ok(false),
                        None => continue,
                        Some(Val::Xml(document)) if !is_data => child = Child::Element(document.root.clone()),
                        Some(value) => *text = text_of(value)?,
                    }
                }
                _ => {}
            }
            element.children.push(child);
        }
        Ok(true)
    }
}
