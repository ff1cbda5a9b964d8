//! The variables that a response gives. Each is made when it is first read.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::rc::Rc;
use std::time::{SystemTime, UNIX_EPOCH};

use bytes::Bytes;

use super::Res;
use super::value::Val;
use crate::http::{Request, Response, header_title, media_type};
use crate::karate::xml::Element;
use crate::value::Value;

type Make = fn(&Received) -> Val;

const VARIABLES: [(&str, Make); 9] = [
    ("response", |received| Val::of_response(&received.response)),
    ("responseStatus", |received| Val::number(received.response.status())),
    ("responseHeaders", Received::headers),
    ("responseCookies", Received::cookies),
    ("responseTime", |received| Val::number(received.response.elapsed().as_millis())),
    ("responseType", Received::kind),
    ("responseBytes", |received| Val::Bytes(Bytes::copy_from_slice(received.response.body()))),
    ("responseStatusText", |received| received.response.reason().to_owned().into()),
    ("requestTimeStamp", |received| {
        Val::number(received.start.duration_since(UNIX_EPOCH).unwrap_or_default().as_millis())
    }),
];

pub(super) struct Received {
    response: Rc<Response>,
    start: SystemTime,
    is_lower_case: bool,
    made: [OnceCell<Val>; VARIABLES.len()],
}

impl Received {
    pub(super) fn new(response: Rc<Response>, start: SystemTime, is_lower_case: bool) -> Rc<Self> {
        Rc::new(Self { response, start, is_lower_case, made: Default::default() })
    }

    pub(super) fn gives(name: &str) -> bool {
        name.starts_with("re") && VARIABLES.iter().any(|(own, _)| *own == name)
    }

    pub(super) fn variable(&self, name: &str) -> Option<Val> {
        let index = VARIABLES.iter().position(|(own, _)| *own == name)?;
        Some(self.made[index].get_or_init(|| VARIABLES[index].1(self)).clone())
    }

    pub(super) fn variables(&self) -> impl Iterator<Item = (String, Val)> {
        VARIABLES.iter().filter_map(|(name, _)| Some((name.to_string(), self.variable(name)?)))
    }

    /// `karate.response`
    pub(super) fn describe(&self) -> Res<Val> {
        let parts = [
            ("status", "responseStatus"),
            ("headers", "responseHeaders"),
            ("body", "response"),
            ("bodyBytes", "responseBytes"),
            ("responseTime", "responseTime"),
        ];
        Val::record(parts.map(|(key, name)| (key, self.variable(name).unwrap_or_else(Val::null))))
    }

    /// With the cookies of its redirects.
    fn headers(&self) -> Val {
        let own = self.response.headers().filter(|(name, _)| *name != "set-cookie");
        let all = own.chain(self.response.set_cookies.iter().map(|cookie| ("set-cookie", Cow::from(&cookie.header))));
        Val::headers(
            all.map(|(name, value)| (if self.is_lower_case { name.to_owned() } else { header_title(name) }, value)),
        )
    }

    fn kind(&self) -> Val {
        let kind = match self.variable("response").as_ref().map_or("", Val::kind) {
            "map" | "list" => "json",
            "bytes" => "binary",
            other => other,
        };
        kind.to_owned().into()
    }

    fn cookies(&self) -> Val {
        let cookies = self.response.set_cookies.iter().map(|set| {
            let (cookie, text) = (&set.parsed, |text: Option<&'_ str>| text.map_or(Value::Null, Value::string));
            let attribute = |name: &str| {
                let mut pairs = set.header.split(';').skip(1).filter_map(|pair| pair.split_once('='));
                pairs.find(|(own, _)| own.trim().eq_ignore_ascii_case(name)).map(|(_, value)| value.trim())
            };
            let details = Value::object([
                ("name", Value::string(&cookie.name)),
                ("value", Value::string(cookie.value.trim_matches('"'))),
                ("domain", text(cookie.domain.as_deref())),
                ("path", text(attribute("path"))),
                (
                    "max-age",
                    attribute("max-age").and_then(|age| age.parse::<i64>().ok()).map_or(Value::Null, Value::number),
                ),
                ("secure", Value::Bool(cookie.secure)),
                ("httponly", Value::Bool(cookie.http_only)),
                ("samesite", text(cookie.same_site)),
                ("wrap", Value::Bool(cookie.value.starts_with('"'))),
            ]);
            (Cow::Owned(cookie.name.clone()), details)
        });
        Val::owned(Value::Object(cookies.collect()))
    }
}

impl Val {
    pub(super) fn of_response(response: &Response) -> Self {
        Self::of_body(&response.content_type().unwrap_or_default(), response.body(), || response.text())
    }

    pub(super) fn of_body<'a>(content_type: &str, bytes: &[u8], text: impl FnOnce() -> Cow<'a, str>) -> Self {
        let media_type = media_type(content_type);
        let (group, kind) = media_type.split_once('/').unwrap_or_default();
        let is_binary = matches!(group, "image" | "audio" | "video" | "font")
            || matches!(kind, "octet-stream" | "pdf" | "zip" | "gzip" | "x-tar" | "vnd.ms-excel")
            || kind.starts_with("vnd.openxmlformats");
        match kind {
            _ if is_binary && !bytes.is_empty() && !kind.ends_with("+xml") => {
                Self::Bytes(Bytes::copy_from_slice(bytes))
            }
            "html" if text_starts(bytes, b'<') => text().into_owned().into(),
            _ => Self::of_text(&text()),
        }
    }

    /// JSON or XML if it is that, and else the text.
    pub(super) fn of_text(text: &str) -> Self {
        let parsed = match text.trim_ascii_start().as_bytes().first() {
            Some(b'{' | b'[') => Value::parse(text).ok().map(Self::from),
            Some(b'<') => Element::parse(text).ok().map(Self::from),
            _ => None,
        };
        parsed.unwrap_or_else(|| text.to_owned().into())
    }
}

fn text_starts(bytes: &[u8], first: u8) -> bool {
    bytes.trim_ascii_start().first() == Some(&first)
}

/// `karate.prevRequest`. `cookies` is the `Cookie` header that went out, and `body` stands for the bytes.
pub(super) fn describe_request(request: &Request, cookies: Option<&str>, body: Option<Val>) -> Res<Val> {
    let own = request.headers().filter(|(name, _)| cookies.is_none() || !name.eq_ignore_ascii_case("cookie"));
    let headers =
        own.chain(cookies.map(|cookies| ("Cookie", cookies))).map(|(name, value)| (name.to_owned(), value.into()));
    let bytes = || if request.body.is_empty() { Val::null() } else { Val::Bytes(request.body.clone()) };
    let [method, url] = [&request.method, &request.url].map(|text| Val::from(text.clone()));
    let headers = Val::Js(Val::headers(headers).js()?);
    Val::record([
        ("method", method),
        ("url", url.clone()),
        ("uri", url),
        ("headers", headers),
        ("body", body.unwrap_or_else(bytes)),
    ])
}
