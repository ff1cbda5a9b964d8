//! JSON in which each value knows where it was written, since inheritance mixes many files.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::Arc;

use crate::diagnostic::{Problem, SourceFile, Span};
use crate::value::{self, Build, Value};

pub(super) type Members = Vec<(String, Node)>;

#[derive(Clone)]
pub(crate) struct Node {
    pub(super) shape: Shape,
    span: Span,
    pub(super) source: Arc<SourceFile>,
}

#[derive(Clone)]
pub(super) enum Shape {
    Scalar(Value<'static>),
    Array(Vec<Node>),
    /// No key repeats.
    Object(Members),
}

/// What the parser builds, which knows no file.
enum Parsed {
    Scalar(Value<'static>, Span),
    Array(Vec<Parsed>, Span),
    Object(Vec<(String, Parsed)>, Span),
}

impl<'a> Build<'a> for Parsed {
    type Key = String;

    fn key(name: Cow<'a, str>, _: Span) -> String {
        name.into_owned()
    }

    fn scalar(value: Value<'a>, span: Span) -> Self {
        Self::Scalar(value.into_owned(), span)
    }

    fn array(items: impl FnOnce() -> Vec<Self>, span: Span) -> Self {
        Self::Array(items(), span)
    }

    fn object(members: impl FnOnce() -> Vec<(String, Self)>, span: Span) -> Self {
        Self::Object(members(), span)
    }
}

impl Node {
    /// As BEFTA does, this ignores text after the first value, and keeps the last of two equal keys.
    pub(super) fn parse(source: &Arc<SourceFile>) -> Result<Self, Problem> {
        let parsed = value::parse(&source.text).or_else(|error| {
            value::parse(&source.text[..error.offset])
                .map_err(|_| Problem::new(error.message).at(&(error.offset..error.offset)).in_file(source))
        });
        Ok(Self::of(parsed?, source))
    }

    fn of(parsed: Parsed, source: &Arc<SourceFile>) -> Self {
        let (shape, span) = match parsed {
            Parsed::Scalar(value, span) => (Shape::Scalar(value), span),
            Parsed::Array(items, span) => {
                (Shape::Array(items.into_iter().map(|item| Self::of(item, source)).collect()), span)
            }
            Parsed::Object(written, span) => {
                let (mut members, mut places) = (Members::new(), HashMap::new());
                for (key, value) in written {
                    let (place, value) = (*places.entry(key.clone()).or_insert(members.len()), Self::of(value, source));
                    match members.get_mut(place) {
                        Some((_, earlier)) => *earlier = value,
                        None => members.push((key, value)),
                    }
                }
                (Shape::Object(members), span)
            }
        };
        Self { shape, span, source: source.clone() }
    }

    /// Another value at the same place.
    pub(super) fn with(&self, shape: Shape) -> Self {
        Self { shape, span: self.span.clone(), source: self.source.clone() }
    }

    pub(crate) fn blame(&self, problem: impl Into<Problem>) -> Problem {
        problem.into().at(&self.span).in_file(&self.source)
    }

    pub(super) fn place(&self) -> String {
        let file = self.source.path.file_name().unwrap_or_default().to_string_lossy();
        format!("{file}:{}", self.source.line(self.span.start))
    }

    pub(super) fn members(&self) -> &[(String, Node)] {
        if let Shape::Object(members) = &self.shape { members } else { &[] }
    }

    pub(super) fn items(&self) -> &[Node] {
        if let Shape::Array(items) = &self.shape { items } else { &[] }
    }

    pub(super) fn children(&self) -> impl Iterator<Item = &Node> {
        self.items().iter().chain(self.members().iter().map(|(_, member)| member))
    }

    /// A member, unless it is null.
    pub(super) fn get(&self, key: &str) -> Option<&Node> {
        let (_, member) = self.members().iter().find(|(own, _)| own == key)?;
        Some(member).filter(|member| !matches!(member.shape, Shape::Scalar(Value::Null)))
    }

    pub(super) fn as_str(&self) -> Option<&str> {
        if let Shape::Scalar(value) = &self.shape { value.as_str() } else { None }
    }

    pub(super) fn value(&self) -> Value<'static> {
        match &self.shape {
            Shape::Scalar(value) => value.clone(),
            Shape::Array(items) => Value::Array(items.iter().map(Self::value).collect()),
            Shape::Object(members) => {
                Value::Object(members.iter().map(|(key, member)| (key.clone().into(), member.value())).collect())
            }
        }
    }
}
