//! `karate.proceed`: a mock as a proxy.

use std::sync::Mutex;

use bytes::Bytes;

use super::super::session::milliseconds;
use super::super::value::Val;
use super::super::{Res, Session};
use super::request::Exchange;
use crate::http::header_title;
use crate::mock::is_of_the_connection;
use crate::run::feature::Way;

/// The variables that it sets, each with its key in what it returns.
const PARTS: [(&str, &str); 3] = [("responseStatus", "status"), ("responseHeaders", "headers"), ("response", "body")];

impl Session {
    /// Sets the variables of the response, as in version 1, and returns them for `response`, as in version 2.
    pub(super) fn proceed(&self, exchange: &Exchange, base: Option<String>) -> Res<Val> {
        let mut request = exchange.copy_for(&base.unwrap_or_else(|| exchange.request.origin()));
        // The body must come in a coding that can be undone, since the scenario may read it.
        let is_ours = |name: &str| is_of_the_connection(name) || matches!(name, "host" | "accept-encoding" | "expect");
        request.headers.retain(|(name, _)| !is_ours(name));
        request.add_header("Via", exchange.request.via());
        let (frame, settings, jar) = (self.frame(), self.scope().settings(), Mutex::default());
        let usual = self.stage.config().karate.request_timeout;
        let time_limit = settings.get("readTimeout").map_or(Ok(usual), milliseconds)?;
        let (source, route) = (&frame.feature.source, settings.route.clone());
        let way = Way { source, route, time_limit, follow_redirects: false, jar: &jar, is_judged: false };
        let response = self.waiting(time_limit, || self.stage.send(request, way))?;

        let is_undone = |name: &str| name == "content-encoding" && response.unknown_coding().is_none();
        let headers = response.headers().filter(|(name, _)| !is_of_the_connection(name) && !is_undone(name));
        let headers = Val::headers(headers.map(|(name, value)| (header_title(name), value)));
        // Through JavaScript, so that the variable and the member are one value.
        let values = [Val::number(response.status()), Val::Js(headers.js()?), Val::of_response(&response)];
        let mut members = Vec::new();
        for ((name, key), value) in PARTS.into_iter().zip(values) {
            self.set(name, value.clone());
            members.push((key.to_owned(), value));
        }
        let result = Val::map(members)?;
        exchange.forwarded.replace(Some((response, result.clone())));
        Ok(result)
    }

    /// Takes `response` apart if it is what `proceed` has returned. Gives the body as it came, if it is unchanged.
    pub(super) fn unpack_forwarded(&self, exchange: &Exchange) -> Res<Option<Bytes>> {
        let (Some((response, result)), scope) = (exchange.forwarded.take(), self.scope()) else { return Ok(None) };
        if scope.get("response")?.is_some_and(|own| own.is(&result)) {
            let status = scope.get("responseStatus")?.filter(|own| own.as_number() != Some(response.status().into()));
            let headers = scope.get("responseHeaders")?.map_or(Ok(Vec::new()), |own| own.entries())?;
            for (name, key) in PARTS {
                scope.set(name, result.get(key)?.unwrap_or_else(Val::null));
            }
            // What the scenario has put in the variables since then still counts.
            status.into_iter().for_each(|status| scope.set("responseStatus", status));
            let forwarded = result.get("headers")?.map_or(Ok(Vec::new()), |own| own.entries())?;
            let others = forwarded.into_iter().filter(|(name, _)| headers.iter().all(|(own, _)| own != name));
            scope.set("responseHeaders", Val::map(Vec::from_iter(others).into_iter().chain(headers).collect())?);
        }
        let (before, now) = (Val::of_response(&response), scope.get("response")?.unwrap_or_else(Val::null));
        let is_same = match before.kind() {
            kind if kind != now.kind() => false,
            "map" | "list" => crate::value::equal(&*before.json()?, &*now.json()?),
            _ => before.bytes()? == now.bytes()?,
        };
        Ok(is_same.then(|| Bytes::copy_from_slice(response.body())))
    }
}
