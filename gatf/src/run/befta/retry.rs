//! Sends a request, and again while `@Retryable` or the global policy says so.

use std::rc::Rc;
use std::sync::Mutex;
use std::time::Duration;

use super::{Done, Fault, Scenario};
use crate::befta::tags::{self, Retryable};
use crate::diagnostic::Problem;
use crate::http::Breakdown;
use crate::http::{Request, Response};
use crate::model::Case;
use crate::run::feature::Way;
use crate::run::transcript::Transcript;

const STATUS_CODES: &str = "BEFTA_RETRY_STATUS_CODES";
const USUAL_EXCEPTIONS: &str = "java.net.SocketException,java.net.ConnectException,javax.net.ssl.SSLException";

struct Policy {
    rule: Retryable,
    /// Java's names, without their packages.
    exceptions: Vec<String>,
}

impl Scenario<'_> {
    /// `is_judged` is for the service under test.
    pub(super) fn send(&self, request: Request, is_judged: bool) -> Done<Rc<Response>> {
        let (stage, config) = (self.stage, self.stage.config());
        let is_logged = self.choice("BEFTA_HTTP_LOGGING_ENABLED", &["false", "true"])? == "true";
        let logged = (is_logged && is_judged).then(|| request.clone());
        stage.attempt.renew(config.request_timeout.saturating_add(config.route.connect_timeout));
        let way = Way {
            source: &self.feature.source,
            route: None,
            time_limit: config.request_timeout,
            follow_redirects: matches!(request.method(), "GET" | "HEAD"),
            jar: &Mutex::default(),
            is_judged,
        };
        let response = stage.send(request, way).map_err(Fault)?;
        if let Some(request) = logged {
            let transcript = Transcript::new(request, None, Some(&response), &Case::default(), &stage.context);
            stage.context.log(transcript.render(&stage.context.secrets(), true));
        }
        Ok(response)
    }

    pub(super) fn send_with_retries(&self, request: &Request) -> Done<Rc<Response>> {
        let Some(Policy { rule, exceptions }) = self.policy(request.method())? else {
            return self.send(request.clone(), true);
        };
        let is_logged = self.choice("BEFTA_RETRY_ENABLE_LISTENER", &["true", "false"])? == "true";
        for attempt in 1.. {
            let fault = match self.send(request.clone(), true) {
                Ok(response) => match why_again(&rule, &response)? {
                    Some(why) => Fault::from(format!("{why}, which asks for a retry")),
                    None => return Ok(response),
                },
                Err(fault) if fault.0.iter().all(|problem| is_one_of(problem, &exceptions)) => fault,
                Err(fault) => return Err(fault),
            };
            if attempt >= rule.attempts {
                return Err(fault.map(|problem| problem.note("note", format!("attempt {attempt} was the last"))));
            } else if is_logged {
                self.stage.context.log(format_args!("attempt {attempt} of {} failed", rule.attempts));
            }
            self.sleep(rule.delay)?;
        }
        unreachable!("the last attempt ends the loop")
    }

    fn policy(&self, method: &str) -> Result<Option<Policy>, Problem> {
        if let Some(rule) = tags::retryable(self.tags)? {
            return Ok(Some(Policy { rule, exceptions: Vec::new() }));
        }
        let list = |text: String| {
            Vec::from_iter(text.split(',').map(str::trim).filter(|item| !item.is_empty()).map(str::to_owned))
        };
        // Here, empty text is the way to say "none".
        let methods = list(self.variable("BEFTA_RETRY_NON_RETRYABLE_HTTP_METHODS")?.unwrap_or_else(|| "*".into()));
        if methods.iter().any(|own| own == "*" || own.eq_ignore_ascii_case(method)) {
            return Ok(None);
        }
        let statuses = list(self.setting(STATUS_CODES)?.unwrap_or_else(|| "500,502,503,504".into()));
        let rule = Retryable {
            attempts: self.number("BEFTA_RETRY_MAX_ATTEMPTS", 1)?,
            delay: Duration::from_millis(self.number("BEFTA_RETRY_MAX_DELAY", 1000_u32)?.into()),
            statuses: statuses.iter().map(|code| tags::number(STATUS_CODES, code)).collect::<Result<_, _>>()?,
            patterns: Vec::new(),
        };
        let classes =
            list(self.setting("BEFTA_RETRY_RETRYABLE_EXCEPTIONS")?.unwrap_or_else(|| USUAL_EXCEPTIONS.into()));
        let exceptions = classes.iter().filter_map(|class| class.rsplit('.').next()).map(str::to_owned).collect();
        Ok(Some(Policy { rule, exceptions }))
    }
}

fn why_again(rule: &Retryable, response: &Response) -> Result<Option<String>, String> {
    if rule.statuses.contains(&response.status()) {
        return Ok(Some(format!("the status is {}", response.status())));
    }
    for pattern in &rule.patterns {
        if pattern.matches(&response.text())? {
            return Ok(Some("the body holds a pattern of `match`".into()));
        }
    }
    Ok(None)
}

/// Whether Java would have thrown one of these. What a hook or a contract has refused is none.
fn is_one_of(problem: &Problem, exceptions: &[String]) -> bool {
    let thrown: &[&str] = match Breakdown::of(&problem.message) {
        None => return false,
        Some(Breakdown::Timeout) => &["SocketTimeoutException"],
        Some(Breakdown::Tls) => &["SSLException"],
        Some(Breakdown::Broken) => &["SocketException", "NoHttpResponseException"],
        Some(_) => &["ConnectException", "SocketException"],
    };
    exceptions.iter().any(|class| thrown.contains(&&**class) || matches!(&**class, "IOException" | "Exception"))
}
