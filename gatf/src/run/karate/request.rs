//! The request that the steps before `method` build.

use std::path::Path;

use super::files;
use super::settings::Settings;
use super::value::Val;
use super::{Res, Session};
use crate::diagnostic::Problem;
use crate::http::{BodyOrigin, Request, multipart, url};
use crate::karate::statement::Part;

type Pairs = Vec<(String, String)>;

#[derive(Clone, Default)]
pub(super) struct Draft {
    /// The only part that outlives a request.
    pub(super) url: Option<String>,
    /// Encoded, with a slash before each segment.
    path: String,
    params: Pairs,
    headers: Pairs,
    pub(super) cookies: Pairs,
    form: Pairs,
    parts: Vec<multipart::Part>,
    encodings: Vec<Option<String>>,
    pub(super) body: Option<Val>,
    pub(super) until: Option<String>,
}

/// The media type that goes with a body, and whether it is text.
pub(super) fn type_of(body: &Val) -> (&'static str, bool) {
    match body.kind() {
        "map" | "list" => ("application/json", true),
        "xml" => ("application/xml", true),
        "bytes" => ("application/octet-stream", false),
        _ => ("text/plain", true),
    }
}

impl Draft {
    /// Leaves the URL for the next request.
    pub(super) fn take(&mut self) -> Self {
        let next = Self { url: self.url.clone(), ..Self::default() };
        std::mem::replace(self, next)
    }

    pub(super) fn add_path(&mut self, value: &Val) -> Res<()> {
        for text in value.each()?.iter().map(Val::text) {
            let text = text?.replace("\\/", "\0");
            for segment in text.split('/').filter(|segment| !segment.is_empty()) {
                self.path.truncate(self.path.trim_end_matches('/').len());
                self.path.extend(["/", &url::encode_segment(&segment.replace('\0', "/"))]);
            }
            if (text.is_empty() || text.ends_with('/')) && !self.path.ends_with('/') {
                self.path.push('/');
            }
        }
        Ok(())
    }

    /// Without the settings' `auth`.
    pub(super) fn request(&self, method: &str, base: &str, settings: &Settings) -> Res<Request> {
        let (origin, query) = base.split_once('?').unwrap_or((base, ""));
        let mut address =
            if self.path.is_empty() { origin.to_owned() } else { origin.trim_end_matches('/').to_owned() + &self.path };
        let form_is_query = method == "GET";
        if !query.is_empty() {
            url::append_query(&mut address, query);
        }
        for (name, value) in self.params.iter().chain(self.form.iter().filter(|_| form_is_query)) {
            url::append_query(&mut address, &[url::encode_component(name), url::encode_component(value)].join("="));
        }
        let mut request = Request::get(address);
        (request.method, request.headers) = (method.to_owned(), self.headers.clone());
        if !self.cookies.is_empty() {
            request.add_header(
                "Cookie",
                Vec::from_iter(self.cookies.iter().map(|(name, value)| format!("{name}={value}"))).join("; "),
            );
        }
        let (own_type, has_form) =
            (request.header("Content-Type").map(str::to_owned), !self.form.is_empty() && !form_is_query);
        let has_fields = has_form || !self.parts.is_empty();
        let (media_type, is_text) = match self.body.as_ref().filter(|body| !has_fields || body.as_str() != Some("")) {
            Some(_) if has_fields => {
                return Err("a request has a `request` or form fields and parts, not both".into());
            }
            Some(body) => {
                request.body = body.bytes()?;
                type_of(body)
            }
            None if !self.parts.is_empty() => {
                let field = |(name, value): &(String, String)| multipart::Part {
                    name: name.clone(),
                    media_type: "text/plain".into(),
                    file: None,
                    bytes: value.clone().into(),
                };
                let parts = Vec::from_iter(self.parts.iter().cloned().chain(self.form.iter().map(field)));
                let (media_type, body) =
                    multipart::encode_as(own_type.as_deref().unwrap_or("multipart/form-data"), &parts, &self.encodings);
                request.set_header("Content-Type", media_type);
                request.set_body(body);
                let is_on_disk = |part: &multipart::Part| {
                    !part.name.is_empty() && part.file.as_ref().is_none_or(|(_, path)| path.is_file())
                };
                if own_type.is_none() && parts.iter().all(is_on_disk) {
                    request.body_origin = BodyOrigin::Parts(parts);
                }
                return Ok(request);
            }
            None if has_form => {
                request.set_body(url::encode_form(&self.form));
                ("application/x-www-form-urlencoded", false)
            }
            None => return Ok(request),
        };
        let charset = settings.values.get("charset").map_or(Some("UTF-8"), Val::as_str).filter(|_| is_text);
        let media_type = own_type.as_deref().unwrap_or(media_type);
        match charset.filter(|_| !media_type.to_ascii_lowercase().contains("charset") && !media_type.is_empty()) {
            Some(charset) => request.set_header("Content-Type", format_args!("{media_type}; charset={charset}")),
            None => request.set_header("Content-Type", media_type),
        }
        Ok(request)
    }
}

impl Session {
    /// Without a name, the value is a map of them.
    pub(super) fn add(&self, draft: &mut Draft, part: Part, name: Option<&str>, value: &Val) -> Res<()> {
        let Some(name) = name else {
            if part == Part::MultipartFile && value.kind() == "list" {
                return value.items()?.iter().try_for_each(|file| {
                    self.add(draft, part, Some(&file.get_text("name")?.ok_or("each file needs a `name`")?), file)
                });
            }
            return value.entries()?.iter().try_for_each(|(name, value)| self.add(draft, part, Some(name), value));
        };
        self.learn_secrets(name, value);
        let pairs =
            |value: &Val| value.each()?.iter().map(|one| Ok((name.to_owned(), one.text()?))).collect::<Res<Pairs>>();
        match part {
            Part::Param => draft.params.extend(pairs(value)?),
            Part::FormField => draft.form.extend(pairs(value)?),
            Part::Header => {
                draft.headers.retain(|(own, _)| !own.eq_ignore_ascii_case(name));
                draft.headers.extend(pairs(value)?);
            }
            Part::Cookie => {
                let text = if value.kind() == "map" {
                    value.get("value")?.ok_or("a cookie needs a `value`")?
                } else {
                    value.clone()
                };
                draft.cookies.retain(|(own, _)| own != name);
                draft.cookies.extend(pairs(&text)?);
            }
            _ if value.is_null() => {}
            _ => self.add_part(draft, part, name, value)?,
        }
        Ok(())
    }

    fn add_part(&self, draft: &mut Draft, part: Part, name: &str, given: &Val) -> Res<()> {
        const DETAILS: [&str; 7] = ["read", "value", "name", "filename", "contentType", "charset", "transferEncoding"];
        let has_details = given.kind() == "map"
            && (given.get("read")?.is_some() || given.get("value")?.is_some())
            && (part == Part::MultipartFile || given.entries()?.iter().all(|(key, _)| DETAILS.contains(&&**key)));
        if part == Part::MultipartFile && !has_details && given.kind() == "map" {
            return Err(Problem::new("a file needs `read` or `value`").into());
        }
        let detail = |key| if has_details { given.get_text(key) } else { Ok(None) };
        let path = detail("read")?.map(|written| self.find_file(&written)).transpose()?;
        let (bytes, usual_type) = match (&path, if has_details { given.get("value")? } else { Some(given.clone()) }) {
            (Some(path), _) => (files::bytes(path)?, files::media_type(path)),
            (None, value) => {
                value.map_or(Ok(Default::default()), |value| value.bytes().map(|bytes| (bytes, type_of(&value).0)))?
            }
        };
        let name = detail("name")?.filter(|_| name.is_empty()).unwrap_or_else(|| name.to_owned());
        let own_name = path.as_deref().and_then(Path::file_name).map(|name| name.to_string_lossy().into_owned());
        let file = detail("filename")?.or(own_name).map(|name| (name, path.unwrap_or_default()));
        let charset = detail("charset")?.map(|charset| format!("; charset={charset}")).unwrap_or_default();
        let media_type = detail("contentType")?.unwrap_or_else(|| usual_type.to_owned()) + &charset;
        draft.parts.push(multipart::Part { name, media_type, file, bytes });
        draft.encodings.push(detail("transferEncoding")?);
        Ok(())
    }
}
