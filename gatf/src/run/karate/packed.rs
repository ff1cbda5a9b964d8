//! A value in a form that another thread or process can take.

use std::rc::Rc;

use serde::{Deserialize, Serialize};

use super::js::convert;
use super::scope::Scope;
use super::session::Frame;
use super::value::{Val, deeper};
use super::{Res, Session};
use crate::karate::xml::Element;

/// Flat, since serde_json reads no deep trees: a list or a map is followed by its values.
#[derive(Serialize, Deserialize)]
pub(crate) struct Packed(Vec<Piece>);

#[derive(Serialize, Deserialize)]
enum Piece {
    Json(String),
    Headers(Vec<(String, String)>),
    Xml(String),
    /// In Base64.
    Bytes(String),
    Feature(String),
    /// The source of one that sees nothing but variables.
    Function(String),
    /// A closure or an instance, by its place among those that stay in this thread.
    Local(usize),
    List(usize),
    Map(Vec<String>),
}

impl Packed {
    pub(super) fn of(value: &Val, locals: &mut Vec<Val>) -> Res<Self> {
        let mut packed = Self(Vec::new());
        packed.add(value, locals, 0)?;
        Ok(packed)
    }

    pub(crate) fn of_json(text: String) -> Self {
        Self(vec![Piece::Json(text)])
    }

    fn add(&mut self, value: &Val, locals: &mut Vec<Val>, depth: usize) -> Res<()> {
        let mut inner = Vec::new();
        self.0.push(match (value, value.kind()) {
            (Val::Json(data), _) if data.any_case => {
                let values = |(name, all): (String, Val)| {
                    all.each().unwrap_or_default().into_iter().map(move |one| Ok((name.clone(), one.text()?)))
                };
                Piece::Headers(value.entries()?.into_iter().flat_map(values).collect::<Res<_>>()?)
            }
            _ if value.plain().is_some() => Piece::Json(value.json()?.to_string()),
            (Val::Feature(target), _) => Piece::Feature(target.to_string()),
            (_, "xml") => Piece::Xml(value.text()?),
            (_, "bytes") => Piece::Bytes(base64::Engine::encode(&base64::prelude::BASE64_STANDARD, value.bytes()?)),
            (Val::Js(js), "function") if convert::is_portable(js) => Piece::Function(value.text()?),
            (Val::Js(js), "function" | "map") if !convert::is_plain_object(js) => {
                locals.push(value.clone());
                Piece::Local(locals.len() - 1)
            }
            (_, "list") => {
                inner = value.items()?;
                Piece::List(inner.len())
            }
            _ => {
                let keys;
                (keys, inner) = value.entries()?.into_iter().unzip();
                Piece::Map(keys)
            }
        });
        inner.iter().try_for_each(|value| self.add(value, locals, deeper(depth)?))
    }

    pub(super) fn has_locals(&self) -> bool {
        self.0.iter().any(|piece| matches!(piece, Piece::Local(_)))
    }

    /// A fresh copy. What is not among `locals` becomes null.
    pub(super) fn unpack(&self, session: &Session, locals: &[Val]) -> Res<Val> {
        let has_functions = self.0.iter().any(|piece| matches!(piece, Piece::Function(_)));
        Unpacking { session, locals, pieces: self.0.iter() }.next(has_functions.then(Rc::default).as_ref())
    }
}

struct Unpacking<'a> {
    session: &'a Session,
    locals: &'a [Val],
    pieces: std::slice::Iter<'a, Piece>,
}

impl Unpacking<'_> {
    /// The members of the maps around a function stand for the variables of the feature that has made it.
    fn next(&mut self, home: Option<&Rc<Scope>>) -> Res<Val> {
        let damaged = "a stored result is damaged";
        Ok(match self.pieces.next().ok_or(damaged)? {
            Piece::Json(text) => Val::owned(crate::karate::json::parse(text).map_err(|_| damaged)?),
            Piece::Headers(all) => Val::headers(all.iter().map(|(name, value)| (name.clone(), value.into()))),
            Piece::Xml(text) => Element::parse(text)?.into(),
            Piece::Bytes(text) => {
                Val::Bytes(base64::Engine::decode(&base64::prelude::BASE64_STANDARD, text).map_err(|_| damaged)?.into())
            }
            Piece::Feature(target) => Val::Feature(target.as_str().into()),
            Piece::Local(index) => self.locals.get(*index).cloned().unwrap_or_else(Val::null),
            Piece::Function(source) => {
                let (session, running) = (self.session, self.session.frame());
                session.within(Frame::new(home.ok_or(damaged)?.clone(), &running.feature, running.place), || {
                    session.js(source)
                })?
            }
            Piece::List(count) => Val::list((0..*count).map(|_| self.next(home)).collect::<Res<_>>()?)?,
            Piece::Map(keys) => {
                let (own, mut entries) = (home.map(Scope::below), Vec::new());
                for key in keys {
                    let value = self.next(own.as_ref())?;
                    self.session.learn_secrets(key, &value);
                    own.iter().for_each(|own| own.set(key, value.clone()));
                    entries.push((key.clone(), value));
                }
                Val::map(entries)?
            }
        })
    }
}
