//! Makes the reply from the variables that a mock's scenario has left.

use http::header::{CONTENT_ENCODING, CONTENT_TYPE, TRANSFER_ENCODING};
use http::{HeaderValue, StatusCode};

use super::super::request::type_of;
use super::super::session::milliseconds;
use super::super::value::Val;
use super::super::{Fault, Res, Session};
use super::request::Exchange;
use crate::mock::Reply;

impl Session {
    pub(super) fn reply(&self, exchange: &Exchange) -> Res<Reply> {
        let scope = self.scope();
        let original = self.unpack_forwarded(exchange)?;
        let variable = |name: &str| -> Res<_> {
            Ok(scope.get(name)?.or_else(|| exchange.touched(name)).filter(|value| !value.is_null()))
        };
        let within =
            |name: &'static str| move |fault: Fault| fault.map(|problem| problem.note("in", format!("`{name}`")));
        let (settings, mut reply) = (scope.settings(), Reply::default());
        if let Some(status) = variable("responseStatus")? {
            reply.status = status_of(&status)?;
        }
        // A request that the scenario has sent sets these too.
        let is_received =
            |name, value: &Val| scope.received().and_then(|last| last.variable(name)).is_some_and(|own| own.is(value));
        if let Some(text) = variable("responseStatusText")?.filter(|text| !is_received("responseStatusText", text)) {
            let reason = text.text()?.try_into().map_err(|_| "`responseStatusText` holds a control character")?;
            reply.reason = Some(reason);
        }
        let usual = settings.get("responseHeaders").cloned();
        let usual = usual.map(|own| if own.function().is_some() { self.invoke(&own, &[]) } else { Ok(own) });
        for headers in usual.transpose()?.into_iter().chain(variable("responseHeaders")?) {
            self.refuse_unfilled(&headers)?;
            set_headers(&mut reply, &headers).map_err(within("responseHeaders"))?;
            if is_received("responseHeaders", &headers) {
                // Its body has been unpacked.
                reply.headers.remove(CONTENT_ENCODING);
            }
        }
        if let Some(delay) = variable("responseDelay")?.as_ref().or(settings.get("responseDelay")) {
            reply.delay = milliseconds(delay).map_err(within("responseDelay"))?;
        }
        if let Some(body) = variable("response")? {
            if matches!(body.kind(), "function" | "feature") {
                return Err(format!("`response` is a {}, which cannot be sent", body.kind()).into());
            }
            self.refuse_unfilled(&body)?;
            reply.body = original.map_or_else(|| body.bytes().map_err(within("response")), Ok)?;
            if !reply.body.is_empty() {
                reply.headers.entry(CONTENT_TYPE).or_insert(HeaderValue::from_static(type_of(&body).0));
            }
        }
        reply.headers.remove(TRANSFER_ENCODING);
        Ok(reply)
    }
}

fn status_of(value: &Val) -> Res<StatusCode> {
    let number = value.as_number().filter(|number| number.fract() == 0.0 && *number >= 200.0);
    match number.and_then(|number| StatusCode::from_u16(number as u16).ok()) {
        Some(status) => Ok(status),
        None => Err(format!("`responseStatus` is {}, not a number from 200 to 999", value.text()?).into()),
    }
}

/// Each takes the place of those of its name, so null removes one.
fn set_headers(reply: &mut Reply, headers: &Val) -> Res<()> {
    for (name, values) in headers.entries()? {
        reply.headers.remove(&*name);
        values.each()?.iter().try_for_each(|value| Ok::<_, Fault>(reply.add_header(&name, &value.text()?)?))?;
    }
    Ok(())
}
