//! The variables of the request that a mock is answering. Each is made when it is first read.

use std::borrow::Cow;
use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use super::super::Res;
use super::super::response::describe_request;
use super::super::value::Val;
use crate::http::multipart::{self, Decoded};
use crate::http::{Request, Response, decode_text, header_parameter, media_type, url};
use crate::mock::Incoming;
use crate::value::Value;

type Make = fn(&Exchange) -> Res<Val>;

/// The body comes first. Those of the response are as a scenario finds them.
const VARIABLES: [(&str, Make); 16] = [
    ("request", |exchange| Ok(exchange.body())),
    ("requestBytes", |exchange| Ok(Val::Bytes(exchange.request.body.clone()))),
    ("requestMethod", |exchange| Ok(exchange.request.head.method.to_string().into())),
    ("requestPath", |exchange| Ok(exchange.request.path().to_owned().into())),
    ("requestUri", |exchange| Ok(exchange.request.target().into())),
    ("requestUrlBase", |exchange| Ok(exchange.request.origin().into())),
    ("requestHeaders", |exchange| {
        Ok(Val::headers(exchange.request.headers().map(|(name, value)| (name.to_owned(), value))))
    }),
    ("requestCookies", Exchange::cookies),
    ("requestParams", |exchange| {
        grouped(exchange.params().iter().map(|(name, value)| Ok((name, value.clone().into()))))
    }),
    ("requestParts", |exchange| grouped(exchange.parts()?.iter().map(|part| Ok((&part.name, describe_part(part)?))))),
    ("$request", |exchange| {
        describe_request(&exchange.copy_for(&exchange.request.origin()), None, Some(exchange.body()))
    }),
    ("response", |_| Ok(Val::null())),
    ("responseStatus", |_| Ok(Val::number(200))),
    ("responseStatusText", |_| Ok(Val::null())),
    ("responseHeaders", |_| Val::map(Vec::new())),
    ("responseDelay", |_| Ok(Val::number(0))),
];

pub(super) struct Exchange {
    pub(super) request: Rc<Incoming>,
    pub(super) path_params: RefCell<Option<Val>>,
    /// What `karate.proceed` has got, and what it has returned.
    pub(super) forwarded: RefCell<Option<(Rc<Response>, Val)>>,
    made: [OnceCell<Val>; VARIABLES.len()],
    params: OnceCell<Vec<(String, String)>>,
}

impl Exchange {
    pub(super) fn new(request: Rc<Incoming>) -> Self {
        let (path_params, forwarded, made, params) = Default::default();
        Self { request, path_params, forwarded, made, params }
    }

    fn index(name: &str) -> Option<usize> {
        VARIABLES.iter().position(|(own, _)| *own == name)
    }

    pub(super) fn gives(name: &str) -> bool {
        name == "pathParams" || (name.starts_with("re") && Self::index(name).is_some())
    }

    pub(super) fn variable(&self, name: &str) -> Res<Option<Val>> {
        if name == "pathParams" {
            return Ok(Some(self.path_params.borrow_mut().get_or_insert_with(|| Value::object([]).into()).clone()));
        }
        let Some(index) = Self::index(name) else { return Ok(None) };
        if self.made[index].get().is_none() {
            let _ = self.made[index].set(VARIABLES[index].1(self)?);
        }
        Ok(self.made[index].get().cloned())
    }

    /// A variable, if something has read it and so may have changed it.
    pub(super) fn touched(&self, name: &str) -> Option<Val> {
        self.made[Self::index(name)?].get().cloned()
    }

    fn content_type(&self) -> Cow<'_, str> {
        self.request.values("content-type").next().unwrap_or_default()
    }

    pub(super) fn body(&self) -> Val {
        let parse = || match (&self.request.body[..], self.content_type()) {
            ([], _) => Val::null(),
            (bytes, content_type) => Val::of_body(&content_type, bytes, || decode_text(&content_type, bytes)),
        };
        self.made[0].get_or_init(parse).clone()
    }

    /// The same request, for the same path below `base`.
    pub(super) fn copy_for(&self, base: &str) -> Request {
        let mut copy = Request::get(url::join(base, &self.request.target()));
        (copy.method, copy.body) = (self.request.head.method.to_string(), self.request.body.clone());
        self.request.headers().for_each(|(name, value)| copy.add_header(name, value));
        copy
    }

    pub(super) fn param(&self, name: &str) -> Option<&str> {
        self.params().iter().find(|(own, _)| own == name).map(|(_, value)| &**value)
    }

    /// Of the query, then of a form, then the parts that are no files.
    fn params(&self) -> &[(String, String)] {
        self.params.get_or_init(|| {
            let mut params = url::decode_form(self.request.head.uri.query().unwrap_or_default());
            if media_type(&self.content_type()) == "application/x-www-form-urlencoded" {
                params.extend(url::decode_form(&String::from_utf8_lossy(&self.request.body)));
            }
            for part in self.parts().unwrap_or_default().into_iter().filter(|part| part.filename.is_none()) {
                let text = decode_text(part.content_type.as_deref().unwrap_or_default(), &part.bytes).into_owned();
                params.push((part.name, text));
            }
            params
        })
    }

    fn parts(&self) -> Result<Vec<Decoded>, String> {
        let content_type = self.content_type();
        if !media_type(&content_type).starts_with("multipart/") {
            return Ok(Vec::new());
        }
        multipart::decode(&content_type, &self.request.body)
    }

    fn cookies(&self) -> Res<Val> {
        let header = Vec::from_iter(self.request.values("cookie")).join(";");
        let cookies = header.split(';').filter_map(|pair| pair.trim().split_once('=')).map(|(name, value)| {
            (name, Value::object([("name", Value::string(name)), ("value", Value::string(value.trim_matches('"')))]))
        });
        Ok(Value::object(cookies).into())
    }
}

fn describe_part(part: &Decoded) -> Res<Val> {
    let text = |text: Option<&str>| text.map_or_else(Val::null, |text| text.to_owned().into());
    let content_type = part.content_type.as_deref().unwrap_or("text/plain");
    Val::record([
        ("name", part.name.clone().into()),
        ("filename", text(part.filename.as_deref())),
        ("contentType", media_type(content_type).into()),
        ("charset", text(header_parameter(content_type, "charset").or(Some("UTF-8")))),
        ("transferEncoding", text(part.transfer_encoding.as_deref().or(Some("binary")))),
        ("value", Val::Bytes(part.bytes.clone())),
    ])
}

/// A list of values for each name, in the order of their first appearance.
fn grouped<'a>(all: impl Iterator<Item = Res<(&'a String, Val)>>) -> Res<Val> {
    let (mut groups, mut places) = (Vec::new(), std::collections::HashMap::new());
    for one in all {
        let (name, value) = one?;
        let place = *places.entry(name).or_insert(groups.len());
        groups.extend((place == groups.len()).then(|| (name, Vec::new())));
        groups[place].1.push(value);
    }
    Val::map(groups.into_iter().map(|(name, values)| Ok((name.clone(), Val::list(values)?))).collect::<Res<_>>()?)
}
