//! Holds a response to its operation: the one that the case names, or else the one in the config's `openapi`.

use std::sync::Arc;

use super::question::Question;
use super::verify::Verifier;
use crate::config::Config;
use crate::contract::{Operation, Reply, Spec};
use crate::diagnostic::Problem;
use crate::http::Request;
use crate::http::url::Target;
use crate::model::TestFile;
use crate::util::lock;

pub(crate) fn of_suite(config: &Config) -> Option<Result<Arc<Spec>, Problem>> {
    let name = config.openapi.as_ref()?;
    let read =
        || config.resource(&name.value.value).and_then(|path| Spec::read(&path)).map_err(|problem| name.blame(problem));
    Some(config.contract.get_or_init(read).clone())
}

/// The spec of a case's `contract`, and the pointer into it. Nothing for `none`.
pub(crate) fn of_case<'c>(
    written: &'c str,
    file: &TestFile,
    config: &Config,
) -> Result<Option<(Arc<Spec>, &'c str)>, Problem> {
    let Some((name, pointer)) = written.split_once('#') else { return Ok(None) };
    Ok(Some((Spec::read(&config.script_file(name, &file.source.path)?)?, pointer)))
}

impl Verifier<'_> {
    pub(super) fn contract(&self, request: &Request) -> Result<(), Problem> {
        let (case, config) = (self.exchange.case, self.exchange.context.config());
        if let Some(written) = &case.contract {
            let check = || match of_case(&written.value, self.exchange.file, config)? {
                Some((spec, pointer)) => self.judge(&spec, spec.at(pointer)?, request),
                None => Ok(()),
            };
            return check().map_err(|problem| problem.at(&written.span));
        }
        let Some(spec) = of_suite(config).filter(|_| case.soap.is_none()).transpose()? else { return Ok(()) };
        let (target, base) = (Target::parse(self.response.url())?, self.exchange.base());
        let is_own = self.exchange.is_for_the_suite(&target);
        let method = self.response.last_method.as_deref().unwrap_or(&request.method);
        let base_path = base.as_ref().map_or("", |base| base.path.trim_end_matches('/'));
        let verdict = match spec.find(method, target.path.split('?').next().unwrap_or_default(), base_path) {
            Ok(operation) if is_own || base.as_ref().is_some_and(|base| base.is_same_origin(&target)) => {
                self.judge(&spec, operation, request)
            }
            // A refusal is the right answer to what the contract does not have.
            Err(problem) if is_own && !matches!(self.response.status(), 101 | 404 | 405) => {
                Err(problem.help("if it is rightly outside the contract, set the case's `contract` to `none`"))
            }
            _ => Ok(()),
        };
        verdict.map_err(|problem| problem.at(&case.span))
    }

    fn judge(&self, spec: &Arc<Spec>, operation: &Operation, request: &Request) -> Result<(), Problem> {
        let (response, content_type) = (self.response, self.response.content_type());
        let is_head = request.method == "HEAD" || response.holds_messages;
        let reply = Reply {
            status: response.status(),
            content_type: content_type.as_deref(),
            headers: &Vec::from_iter(response.headers()),
            body: if is_head { "" } else { self.body.text()? },
            is_head,
            hide_values: self.exchange.case.hides_body,
        };
        let (status, verdict) = spec.judge(operation, &reply);
        if of_suite(self.exchange.context.config()).is_some_and(|own| own.is_ok_and(|own| Arc::ptr_eq(&own, spec))) {
            // Under nextest this process's own set holds what it has told the keeper.
            let (environment, reached) =
                (self.exchange.environment, (operation.name.clone(), status.map(str::to_owned)));
            if !lock(&environment.suite.ending.reached).contains(&reached) {
                Question::Reached(reached.0.clone(), reached.1.clone()).put::<()>(environment.attempt)?;
                lock(&environment.suite.ending.reached).insert(reached);
            }
        }
        verdict
    }
}
