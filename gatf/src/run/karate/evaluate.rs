//! The value of an expression.

use super::embed::Embedding;
use super::js::Code;
use super::value::Val;
use super::{Res, Session};
use crate::karate::expression::{Expression, Target, literal, outside_quotes, plain_path};
use crate::karate::json;
use crate::karate::xml::Element;
use crate::query::xpath::{Hit, Selection};
use crate::run::body::json_path;
use crate::util::trim;
use crate::value::Value;

impl Session {
    pub(super) fn evaluate(&self, text: &str) -> Res<Val> {
        self.evaluate_as(text, Embedding::Data)
    }

    pub(super) fn evaluate_as(&self, text: &str, embedding: Embedding<'_>) -> Res<Val> {
        match Expression::parse(text) {
            Expression::Js(js) if js.starts_with('(') && js.contains("#(") => self.js_literal(js),
            Expression::Js(js) => self.js(js),
            Expression::Json(text) => match json::parse(text) {
                Ok(value) => self.embed(Val::owned(value), embedding),
                Err(_) => self.js_literal(text),
            },
            Expression::Xml(text) => self.embed(Element::parse(text)?.into(), embedding),
            Expression::Call { once, text } => self.call_step(text, None, once, false),
            Expression::Path(target, index) => Ok(self.select(&target, index)?.unwrap_or_else(Val::null)),
        }
    }

    /// For a step that takes JavaScript, but that is often written as if it took JSON.
    pub(super) fn js_or_json(&self, text: &str) -> Res<Val> {
        let as_js = if text.starts_with(['[', '{']) { self.tolerate(self.js_literal(text))? } else { None };
        as_js.map_or_else(|| self.evaluate(text), Ok)
    }

    fn js_literal(&self, js: &str) -> Res<Val> {
        let js = &*self.sealed(js);
        let value = self.js(js)?;
        if js.contains("#(") && value.is_container() { self.embed(value, Embedding::Script(js)) } else { Ok(value) }
    }

    /// The value of a JavaScript expression.
    pub(super) fn js(&self, js: &str) -> Res<Val> {
        if let Some(value) = literal(js) {
            return Ok(value.into());
        }
        if let Some((name, steps)) = plain_path(js)
            && let Some(value) = self.own_variable(name)?
        {
            if steps.is_empty() {
                return value.as_changed();
            }
            // A list or a map must be the very one that the variable holds, which only JavaScript can give.
            if value.plain().is_some()
                && let Some(inner) = value.at(&steps)?.filter(|inner| !inner.is_container())
            {
                return Ok(inner);
            }
        }
        if let Some(Value::String(path)) = js.strip_prefix("read(").and_then(|rest| literal(rest.strip_suffix(')')?))
            && !self.scope().has("read")
        {
            return self.read(&path);
        }
        self.run(js, Code::Value)
    }

    /// `a, b, c`
    pub(super) fn js_list(&self, text: &str) -> Res<Vec<Val>> {
        let (mut start, mut values) = (0, Vec::new());
        for end in outside_quotes(text).filter(|&at| text.as_bytes()[at] == b',').chain([text.len()]) {
            let one = trim(&text[start..end]);
            if !one.is_empty() {
                values.push(self.js(one)?);
            }
            start = end + 1;
        }
        Ok(values)
    }

    /// Nothing if it is not present.
    pub(super) fn select(&self, target: &Target<'_>, index: Option<usize>) -> Res<Option<Val>> {
        let value = self.variable(target.variable)?;
        let found =
            if target.is_xpath() { at_xpath(&value, &target.path)? } else { at_json_path(&value, &target.path)? };
        match (found, index) {
            (Some(list), Some(index)) if list.kind() == "list" => Ok(list.items()?.into_iter().nth(index)),
            (found, _) => Ok(found),
        }
    }
}

pub(super) fn at_json_path(value: &Val, path: &str) -> Res<Option<Val>> {
    if path == "$" {
        return Ok(Some(value.clone()));
    }
    let parsed = json_path(path)?;
    if let (Val::Json(data), Some(steps)) = (value, parsed.steps())
        && data.any_case
    {
        return value.at(&steps);
    }
    let root = value.parsed()?;
    let is_list = !parsed.is_definite() && !parsed.has_function();
    let found = parsed.find_as_karate(&root)?.map(|found| Val::from(found.into_owned()));
    // What a wildcard or a filter is applied to must be there.
    let start = ["[*", "..", "[?", ".*"]
        .iter()
        .filter_map(|sign| path.find(sign))
        .min()
        .and_then(|end| json_path(&path[..end]).ok());
    let is_list = is_list
        && found.is_none()
        && start.map_or(Ok(true), |start| start.find(&root).map(|own| own.is_some() || !start.is_definite()))?;
    Ok(found.or_else(|| is_list.then(|| Val::owned(Value::Array(Vec::new())))))
}

pub(super) fn at_xpath(value: &Val, path: &str) -> Res<Option<Val>> {
    let document = value.xml()?;
    if path == "/" {
        return Ok(Some(Val::Xml(document)));
    }
    let node = |Hit { element, text, .. }: Hit| match (text, document.root.at(&element)) {
        (Some(text), _) => text.into(),
        (None, leaf) if leaf.elements().next().is_none() => leaf.text().into(),
        (None, element) => Val::from(element.clone()),
    };
    match document.root.select(path)? {
        Selection::Value(value) => Ok(Some(Val::owned(value))),
        Selection::Nodes(hits) if hits.len() > 1 => Val::list(hits.into_iter().map(node).collect()).map(Some),
        Selection::Nodes(hits) => Ok(hits.into_iter().next().map(node)),
    }
}
