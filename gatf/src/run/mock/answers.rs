//! Finds the answer to a request: in a mock's features, and then in its contracts.

use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use gatf_harness::report::plain;
use http::{HeaderName, HeaderValue, StatusCode};

use super::openapi::Contracts;
use super::{Files, Order, Output};
use crate::diagnostic::{Problem, render};
use crate::mock::{Incoming, Reply, Settings};
use crate::run::feature::Stage;
use crate::run::karate::mock::Features;
use crate::schema::document::Document;
use crate::secrets::Secrets;

/// How much of a body is searched for secrets to mask.
const SEARCHED_BYTES: usize = 1 << 20;

pub(super) struct Answers {
    stage: Rc<Stage>,
    features: Option<Features>,
    contracts: Contracts,
    cors: bool,
    output: Output,
    /// Those of the start. What a request adds is forgotten after it, or there would be ever more.
    secrets: Secrets,
}

/// The features, and the contracts.
fn by_kind(settings: &Settings) -> (Vec<&Path>, Vec<&Path>) {
    let is_feature = |path: &&Path| path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("feature"));
    settings.files.iter().map(PathBuf::as_path).partition(is_feature)
}

/// What can be found wrong without running a step.
pub(super) fn problems(stage: &Rc<Stage>, settings: &Settings) -> Vec<Problem> {
    let (features, contracts) = by_kind(settings);
    let others = [Contracts::read(&contracts).err(), crate::mock::tls(settings).err().map(Problem::new)];
    features.iter().flat_map(|path| Features::problems(stage, path)).chain(others.into_iter().flatten()).collect()
}

impl Answers {
    pub(super) fn start(stage: Rc<Stage>, order: &Order, output: Output, files: Arc<Files>) -> Result<Self, Problem> {
        // The run's seed would give every mock the same ids.
        stage.context.state().rng = Some(fastrand::Rng::new());
        order.settings.files.iter().for_each(|path| files.add(path));
        let (features, paths) = by_kind(&order.settings);
        let contracts = Contracts::read(&paths);
        if !paths.is_empty() {
            // Those that their `$ref`s lead to.
            Document::paths().iter().for_each(|path| files.add(path));
        }
        let (contracts, cors, secrets) = (contracts?, order.settings.cors, Secrets::default());
        let mut answers = Self { stage, features: None, contracts, cors, output, secrets };
        let started = Features::start(&answers.stage, &features, order, files);
        answers.print_the_log(None);
        answers.features = started.map_err(|problems| Problem::rendered(answers.render(&problems, None)))?;
        answers.cors |= answers.features.as_ref().is_some_and(Features::allow_any_origin);
        answers.secrets = answers.stage.context.state().carried.secrets.clone();
        Ok(answers)
    }

    pub(super) fn answer(&mut self, request: Incoming) -> Reply {
        let request = Rc::new(request);
        let found = self.find(&request);
        self.print_the_log(Some(&request));
        let mut reply = found.unwrap_or_else(|problems| {
            let note = |problem: Problem| problem.note("note", format!("the mock was answering {}", request.title()));
            let cause = plain(&self.render(&Vec::from_iter(problems.into_iter().map(note)), Some(&request)));
            (self.output)(&cause);
            Reply::text(StatusCode::INTERNAL_SERVER_ERROR, cause + "\n")
        });
        if self.cors {
            reply.allow_any_origin();
        }
        reply
            .headers
            .insert(const { HeaderName::from_static("karate-mock") }, const { HeaderValue::from_static("true") });
        self.stage.context.state().carried.secrets.clone_from(&self.secrets);
        drop((self.stage.report.take(), self.stage.last.take()));
        reply
    }

    fn find(&mut self, request: &Rc<Incoming>) -> Result<Reply, Vec<Problem>> {
        if let Some(reply) = self.cors.then(|| Reply::to_preflight(request)).flatten() {
            return Ok(reply);
        } else if let Some(reply) = self.features.as_ref().map_or(Ok(None), |features| features.answer(request))? {
            return Ok(reply);
        }
        let context = &self.stage.context;
        let warn = |problem: Problem| context.log(plain(&context.config().render(&[problem.warning()])));
        Ok(self.contracts.answer(request, &warn).map_err(|problem| vec![problem])?.unwrap_or_else(|| {
            context.log(format_args!("the mock has no answer to {}", request.title()));
            Reply::empty(StatusCode::NOT_FOUND)
        }))
    }

    fn secrets(&self, request: Option<&Incoming>) -> Secrets {
        let mut secrets = self.stage.context.secrets();
        if let Some(request) = request {
            request.headers().for_each(|(name, value)| secrets.add_header(name, &value));
            secrets.add_named_in(&request.target());
            secrets.add_named_in(&String::from_utf8_lossy(&request.body[..request.body.len().min(SEARCHED_BYTES)]));
        }
        secrets
    }

    fn render(&self, problems: &[Problem], request: Option<&Incoming>) -> String {
        render(problems, &self.secrets(request), &self.stage.config().site.shown_from)
    }

    fn print_the_log(&self, request: Option<&Incoming>) {
        let log = std::mem::take(&mut self.stage.context.state().log);
        if !log.is_empty() {
            (self.output)(&self.secrets(request).mask(log.trim_end()));
        }
    }
}
