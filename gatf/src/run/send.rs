//! Puts a case's request on the wire, and notes what became of it.

use super::exchange::{Exchange, Report};
use super::scope::Scope;
use crate::config::Redirects;
use crate::diagnostic::{Problem, Spanned};
use crate::hooks::app_log;
use crate::http::socket::{self, Say};
use crate::http::url::{self};
use crate::http::{Failure, Messages, Policy, Request, Response, Stop};
use crate::model::{Stream, Turn};
use crate::secrets::is_secret_name;
use std::cell::RefCell;
use std::fmt::Write;
use std::sync::Mutex;

impl Exchange<'_> {
    /// Also gives the `Cookie` header that went out.
    pub(super) async fn send(&self, request: &Request) -> (Result<Response, Problem>, Option<String>) {
        let config = self.context.config();
        let is_credential =
            |name: &str, value: &str| is_secret_name(name) || !self.context.secrets().find(value).is_empty();
        let follow_redirects = self.case.follow_redirects.unwrap_or(config.redirects != Redirects::Never);
        // A YAML suite keeps no cookies.
        let no_cookies = Mutex::default();
        let policy = Policy {
            follow_redirects,
            is_credential: &is_credential,
            route: self.route(),
            time_limit: self.time_limit(),
            ..Policy::plain(
                config,
                if self.case.is_yaml() { &no_cookies } else { self.jar.unwrap_or(self.context.jar()) },
            )
        };
        match &self.case.stream {
            Some(stream) => Box::pin(self.stream(stream, request, policy)).await,
            None => {
                let sent = self.environment.client.send(request, &policy).await;
                (sent.map_err(|failure| self.no_response(failure)), policy.sent_cookies.into_inner().flatten())
            }
        }
    }

    pub(super) async fn stream(
        &self,
        stream: &Spanned<Stream>,
        request: &Request,
        policy: Policy<'_>,
    ) -> (Result<Response, Problem>, Option<String>) {
        let say = |turn: &Turn| {
            let scope = &mut Scope::new(self.environment, &self.context).when_undefined(super::scope::Undefined::Fail);
            Ok(match turn {
                Turn::Send(data) => {
                    let text = scope.value(data, &stream.span)?.text().unwrap_or_default().into_owned();
                    scope.state.carried.secrets.add_named_in(&text);
                    Say::Send(text)
                }
                Turn::Receive(count) => Say::Receive(Stop::Count(*count)),
                Turn::Until(text) => Say::Receive(Stop::Text(scope.expand_at(text, &stream.span)?.into_owned())),
            })
        };
        let mut turns = match stream.value.turns.iter().map(say).collect::<Result<Vec<_>, Problem>>() {
            Ok(turns) => turns,
            Err(problem) => return (Err(problem), None),
        };
        let events = (!stream.value.is_socket).then(|| {
            RefCell::new(Messages::until(if let Some(Say::Receive(stop)) = turns.pop() { stop } else { Stop::End }))
        });
        let policy = Policy { events: events.as_ref(), ..policy };
        let sent = if events.is_some() {
            self.environment.client.send(request, &policy).await
        } else {
            socket::talk(request, turns, &policy).await
        };
        (sent.map_err(|failure| self.no_response(failure)), policy.sent_cookies.into_inner().flatten())
    }

    pub(super) fn no_response(&self, failure: Failure) -> Problem {
        let case = self.case;
        let untrusted = failure.message.contains("invalid peer certificate");
        let mut problem = Problem::new(failure.message).at(case.url.as_ref().map_or(&case.span, |url| &url.span));
        if failure.unreachable && !url::is_absolute(&case.written_url) {
            let origin = match (self.base_url, self.context.base(&self.context.state())) {
                (None, Some(base)) => base.origin.clone(),
                _ => "the case's `baseUrl`".to_owned(),
            };
            problem = problem.note("note", format!("the base URL comes from {origin}"));
        }
        if untrusted {
            problem = problem
                .help("name the file of its CA in `tls.ca` or SSL_CERT_FILE, or set `acceptAllCerts` for a development server");
        }
        problem
    }

    pub(super) fn log(&self, request: &Request, response: Option<&Response>, report: &mut Report) {
        report.status = response.map(Response::status);
        report.waited = response.map(|response| report.waited.unwrap_or_default() + response.elapsed());
        let state = &mut *self.context.state();
        if state.user.is_some() {
            return;
        }
        let (log, method, url) = (&mut state.log, &request.method, url::encode_illegal(&request.url));
        log.push_str(&app_log::drain_own());
        let _ = match response {
            None => writeln!(log, "{method} {url} → no response"),
            Some(response) if response.redirects() > 0 => {
                writeln!(
                    log,
                    "{method} {url} → {} → {} ({} ms)",
                    response.url(),
                    response.status(),
                    response.elapsed().as_millis()
                )
            }
            Some(response) => {
                writeln!(log, "{method} {url} → {} ({} ms)", response.status(), response.elapsed().as_millis())
            }
        };
        if self.context.config().log_requests {
            let status = response.map(|response| response.status().to_string()).unwrap_or_default();
            report.facts = vec![("method".into(), method.clone()), ("url".into(), url.into()), ("code".into(), status)];
        }
    }
}
