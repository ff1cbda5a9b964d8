//! What a variable holds.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::rc::Rc;

use bytes::Bytes;
use rquickjs::Function;

use super::Res;
use super::js::convert;
use crate::js::Js;
use crate::karate::json;
use crate::karate::xml::Element;
use crate::value::{Step, Tree, Value};

/// Past this, a value most likely holds itself.
const DEEPEST: usize = 256;

#[derive(Clone)]
pub(super) enum Val {
    Json(Rc<Data>),
    Xml(Rc<Document>),
    Bytes(Bytes),
    /// Its absolute path, and any tag or line after that.
    Feature(Rc<str>),
    /// An object or a function. Strings and numbers are always `Json`.
    Js(Js),
}

pub(super) struct Data {
    pub(super) value: Value<'static>,
    /// Once JavaScript has the value it may change it, and this is the truth.
    pub(super) js: OnceCell<Js>,
    /// Its keys are the names of headers.
    pub(super) any_case: bool,
}

pub(super) struct Document {
    pub(super) root: Element,
    pub(super) js: OnceCell<Js>,
}

pub(super) type Entries = Vec<(String, Val)>;

impl From<Value<'_>> for Val {
    fn from(value: Value<'_>) -> Self {
        Self::owned(value.into_owned())
    }
}

impl From<Element> for Val {
    fn from(root: Element) -> Self {
        Self::Xml(Rc::new(Document { root, js: OnceCell::new() }))
    }
}

impl From<String> for Val {
    fn from(text: String) -> Self {
        Self::owned(Value::string(text))
    }
}

pub(super) fn deeper(depth: usize) -> Res<usize> {
    if depth < DEEPEST {
        Ok(depth + 1)
    } else {
        Err(format!("a value holds itself, or is nested more than {DEEPEST} deep").into())
    }
}

impl Val {
    pub(super) fn owned(value: Value<'static>) -> Self {
        Self::Json(Rc::new(Data { value, js: OnceCell::new(), any_case: false }))
    }

    pub(super) fn null() -> Self {
        Self::owned(Value::Null)
    }

    pub(super) fn number(number: impl ToString) -> Self {
        Self::owned(Value::number(number))
    }

    /// A list of values for each name.
    pub(super) fn headers<'a>(all: impl Iterator<Item = (String, Cow<'a, str>)>) -> Self {
        let mut members = Vec::<(Cow<'_, str>, _)>::new();
        for (name, value) in all {
            match members.iter_mut().find(|(own, _)| own.eq_ignore_ascii_case(&name)) {
                Some((_, Value::Array(values))) => values.push(Value::string(value)),
                _ => members.push((name.into(), Value::Array(vec![Value::string(value)]))),
            }
        }
        Self::Json(Rc::new(Data { value: Value::Object(members), js: OnceCell::new(), any_case: true }))
    }

    pub(super) fn list(items: Vec<Self>) -> Res<Self> {
        if items.iter().any(|item| item.plain().is_none()) {
            return convert::list(&items);
        }
        Ok(Self::owned(Value::Array(items.into_iter().map(Self::into_plain).collect())))
    }

    pub(super) fn map(entries: Entries) -> Res<Self> {
        if entries.iter().any(|(_, value)| value.plain().is_none()) {
            return convert::map(&entries);
        }
        Ok(Self::owned(Value::Object(
            entries.into_iter().map(|(key, value)| (key.into(), value.into_plain())).collect(),
        )))
    }

    pub(super) fn record<const N: usize>(entries: [(&str, Self); N]) -> Res<Self> {
        Self::map(entries.map(|(key, value)| (key.to_owned(), value)).into())
    }

    fn into_plain(self) -> Value<'static> {
        let Self::Json(data) = self else { return Value::Null };
        Rc::try_unwrap(data).map_or_else(|shared| shared.value.clone(), |own| own.value)
    }

    /// JSON that JavaScript has had no chance to change.
    pub(super) fn plain(&self) -> Option<&Value<'static>> {
        match self {
            Self::Json(data) if data.js.get().is_none() => Some(&data.value),
            _ => None,
        }
    }

    /// XML is in its map form.
    pub(super) fn json(&self) -> Res<Cow<'_, Value<'static>>> {
        Ok(match (self.plain(), self) {
            (Some(value), _) => Cow::Borrowed(value),
            (_, Self::Xml(document)) => Cow::Owned(document.root.to_value(false)),
            _ => Cow::Owned(convert::to_value(&self.js()?)?),
        })
    }

    /// As [`json`](Self::json), but a string is parsed.
    pub(super) fn parsed(&self) -> Res<Cow<'_, Value<'static>>> {
        match self.as_str().map(str::trim_start) {
            Some(text) if text.starts_with('<') => Ok(Cow::Owned(Element::parse(text)?.to_value(false))),
            Some(text) => Ok(Cow::Owned(
                json::parse(text).map_err(|at| format!("the text is not JSON, from character {}", at + 1))?,
            )),
            None => self.json(),
        }
    }

    pub(super) fn xml(&self) -> Res<Rc<Document>> {
        let root = match self {
            Self::Xml(document) => return Ok(document.clone()),
            _ if matches!(self.kind(), "string" | "bytes") => Element::parse(&self.text()?)?,
            _ => Element::from_value(&*self.json()?)?,
        };
        Ok(Rc::new(Document { root, js: OnceCell::new() }))
    }

    /// XML with what scripts have changed in its map form.
    pub(super) fn as_changed(&self) -> Res<Self> {
        let Self::Xml(document) = self else { return Ok(self.clone()) };
        let form = document.js.get().map(convert::to_value).transpose()?;
        match form.filter(|form| !crate::value::equal(form, &document.root.to_value(false))) {
            Some(form) => Ok(Element::from_value(&form)?.into()),
            None => Ok(self.clone()),
        }
    }

    /// As `karate.typeOf` says.
    pub(super) fn kind(&self) -> &'static str {
        match self {
            Self::Json(data) => match &data.value {
                Value::Array(_) => "list",
                Value::Object(_) => "map",
                other => other.type_name(),
            },
            Self::Xml(_) => "xml",
            Self::Bytes(_) => "bytes",
            Self::Feature(_) => "feature",
            Self::Js(js) if js.is_function() => "function",
            Self::Js(js) if js.is_array() => "list",
            Self::Js(js) if js.as_object().is_some_and(|object| object.is_typed_array::<u8>()) => "bytes",
            Self::Js(_) => "map",
        }
    }

    /// Whether the two are the very same.
    pub(super) fn is(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Json(own), Self::Json(other)) => Rc::ptr_eq(own, other),
            (Self::Js(own), Self::Js(other)) => own == other,
            _ => false,
        }
    }

    pub(super) fn is_null(&self) -> bool {
        matches!(self.plain(), Some(Value::Null))
    }

    pub(super) fn is_true(&self) -> bool {
        matches!(self.plain(), Some(Value::Bool(true)))
    }

    pub(super) fn is_container(&self) -> bool {
        matches!(self.kind(), "list" | "map" | "xml")
    }

    pub(super) fn as_str(&self) -> Option<&str> {
        self.plain()?.as_str()
    }

    /// Of a number, or of a string that spells one.
    pub(super) fn as_number(&self) -> Option<f64> {
        if let Value::Number(digits) | Value::String(digits) = self.plain()? {
            digits.trim().parse().ok()
        } else {
            None
        }
    }

    pub(super) fn function(&self) -> Option<&Function<'static>> {
        if let Self::Js(js) = self { js.as_function() } else { None }
    }

    /// A string as it is, and all else as it would be written.
    pub(super) fn text(&self) -> Res<String> {
        Ok(match self {
            Self::Xml(document) => document.root.to_string(),
            _ if self.kind() == "bytes" => String::from_utf8_lossy(&self.bytes()?).into_owned(),
            _ => self.json()?.text().map_or("null".to_owned(), Cow::into_owned),
        })
    }

    pub(super) fn pretty(&self) -> Res<String> {
        match self {
            Self::Xml(document) => Ok(document.root.indented()),
            _ if self.is_container() => Ok(self.json()?.indented()),
            _ => self.text(),
        }
    }

    pub(super) fn bytes(&self) -> Res<Bytes> {
        let own = match self {
            Self::Bytes(bytes) => return Ok(bytes.clone()),
            Self::Js(js) => js.as_object().and_then(crate::js::bytes),
            _ => None,
        };
        Ok(own.map_or_else(|| self.text().map(String::into_bytes), Ok)?.into())
    }

    pub(super) fn items(&self) -> Res<Vec<Self>> {
        match self.plain() {
            Some(Value::Array(items)) => Ok(items.iter().cloned().map(Self::owned).collect()),
            _ if self.kind() == "list" => convert::items(&self.js()?),
            _ => Err(self.is_no("list")),
        }
    }

    /// The items of a list, nothing for null, and else the value itself.
    pub(super) fn each(&self) -> Res<Vec<Self>> {
        let mut all = if self.kind() == "list" { self.items()? } else { vec![self.clone()] };
        all.retain(|one| !one.is_null());
        Ok(all)
    }

    /// Null has none.
    pub(super) fn entries(&self) -> Res<Entries> {
        match self.plain() {
            Some(value @ (Value::Object(_) | Value::Null)) => {
                Ok(value.members().iter().map(|(key, value)| (key.to_string(), Self::owned(value.clone()))).collect())
            }
            _ if self.kind() == "map" => convert::entries(&self.js()?),
            _ => Err(self.is_no("map")),
        }
    }

    pub(super) fn is_no(&self, wanted: &str) -> super::Fault {
        format!("expected a {wanted}, but the value is of type {}", self.kind()).into()
    }

    /// A member that is not null.
    pub(super) fn get(&self, key: &str) -> Res<Option<Self>> {
        Ok(self.at(&[Step::Key(key.to_owned())])?.filter(|value| !value.is_null()))
    }

    pub(super) fn get_text(&self, key: &str) -> Res<Option<String>> {
        self.get(key)?.map(|value| value.text()).transpose()
    }

    /// What names and indices lead to, as in JavaScript. Of plain JSON it is a copy.
    pub(super) fn at(&self, steps: &[Step]) -> Res<Option<Self>> {
        let Some(mut value) = self.plain() else { return convert::at(self.js()?, steps) };
        for (index, step) in steps.iter().enumerate() {
            let next = match (step, value) {
                (Step::Key(key), _) if index == 0 && matches!(self, Self::Json(data) if data.any_case) => {
                    value.members().iter().find(|(own, _)| own.eq_ignore_ascii_case(key)).map(|(_, value)| value)
                }
                (Step::Key(key), Value::Object(_)) => value.get(key),
                (Step::Index(at), Value::Object(_)) => value.get(&at.to_string()),
                (Step::Index(at), Value::Array(_)) => value.items().and_then(|items| items.get(*at)),
                (Step::Key(key), Value::Array(items)) if key == "length" => {
                    return Self::number(items.len()).at(&steps[index + 1..]);
                }
                (_, Value::Array(_) | Value::String(_)) => {
                    return convert::at(Self::owned(value.clone()).js()?, &steps[index..]);
                }
                _ => None,
            };
            let Some(next) = next else { return Ok(None) };
            value = next;
        }
        Ok(Some(Self::owned(value.clone())))
    }

    /// Of as many levels. Functions stay the same ones.
    pub(super) fn copy(&self, levels: usize) -> Res<Self> {
        self.copy_from(0, levels)
    }

    fn copy_from(&self, depth: usize, levels: usize) -> Res<Self> {
        let inner = |value: Self| value.copy_from(deeper(depth)?, levels);
        match (self, self.kind()) {
            _ if depth == levels => Ok(self.clone()),
            (Self::Json(data), _) if data.any_case => Ok(self.clone()),
            (Self::Json(data), _) if levels == usize::MAX && self.plain().is_some() => {
                Ok(Self::owned(data.value.clone()))
            }
            (_, "list") => Self::list(convert::items(&self.js()?)?.into_iter().map(inner).collect::<Res<_>>()?),
            (Self::Js(js), "map") if !convert::is_plain_object(js) => Ok(self.clone()),
            (_, "map") => {
                let entries = convert::entries(&self.js()?)?.into_iter();
                Self::map(entries.map(|(key, value)| Ok((key, inner(value)?))).collect::<Res<_>>()?)
            }
            _ => Ok(self.clone()),
        }
    }
}
