//! Calls the hooks of a YAML suite.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use fnv::FnvHashSet;

use super::environment::Environment;
use super::exchange::{Exchange, Report};
use super::flow::Flow;
use super::question::Question;
use crate::diagnostic::{Problem, render};
use crate::hooks::Context;
use crate::http::{Policy, Request, multipart};
use crate::model::{Case, TestFile};
use crate::process::Running;
use crate::secrets::{MASK, is_secret_name};
use crate::value::Value;
use crate::yaml::{self, Action, Hook, Phase};

/// What a hook is told of the occasion.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Told {
    pub(crate) data: Vec<(String, String)>,
    /// These two go to web hooks alone.
    headers: Option<Vec<(String, String)>>,
    body: Option<String>,
    pub(crate) report: Option<PathBuf>,
}

impl Told {
    pub(crate) fn and(mut self, name: &str, value: impl ToString) -> Self {
        self.data.push((name.to_owned(), value.to_string()));
        self
    }

    /// With the test's status, once it has one.
    pub(super) fn of_test(case: &Case, request: &Request, status: Option<&str>, context: &Context) -> Self {
        let secrets = context.secrets();
        let is_secret = |name: &str| {
            is_secret_name(name) || ["token", "api-key"].iter().any(|word| name.to_ascii_lowercase().contains(word))
        };
        let header = |(name, value): (&str, &str)| {
            (name.to_owned(), if is_secret(name) { MASK.into() } else { secrets.mask(value).into() })
        };
        let body = status
            .filter(|_| !request.body().is_empty())
            .map(|_| secrets.mask(&String::from_utf8_lossy(request.body())).into_owned());
        let told = Self { headers: Some(request.headers().map(header).collect()), body, ..Self::default() };
        let told =
            told.and("test_name", &case.name).and("url", secrets.mask(&request.url)).and("method", &request.method);
        status.into_iter().fold(told, |told, status| told.and("test_status", status))
    }
}

impl Environment<'_> {
    /// Runs those of a phase in order, until one fails.
    pub(super) async fn call_phase(
        &self,
        file: &TestFile,
        phase: Phase,
        told: &Told,
        context: &Context,
    ) -> Result<(), Problem> {
        for (index, hook) in
            file.suite.iter().flat_map(|suite| suite.hooks.iter().enumerate()).filter(|(_, hook)| hook.phase == phase)
        {
            if hook.in_background {
                let carried = context.state().carried.clone();
                Question::InBackground(file.name.clone(), index, told.clone(), carried).put::<()>(self.attempt)?;
            } else {
                self.attempt.renew(hook.limit);
                self.call_hook(file, index, told, context).await?;
            }
        }
        Ok(())
    }

    /// For the phases whose failure the format takes as a warning.
    pub(super) async fn call_or_warn(&self, file: &TestFile, phase: Phase, told: &Told, context: &Context) {
        self.call_phase(file, phase, told, context).await.unwrap_or_else(|problem| warn(problem, context));
    }

    pub(super) async fn call_hook(
        &self,
        file: &TestFile,
        index: usize,
        told: &Told,
        context: &Context,
    ) -> Result<(), Problem> {
        let Some((suite, hook)) = file.suite.as_deref().and_then(|suite| Some((suite, suite.hooks.get(index)?))) else {
            return Ok(());
        };
        let config = context.config();
        let mut all = Told::default()
            .and("suite_name", &suite.name)
            .and("run_id", &config.run_id)
            .and("hook_id", &hook.id)
            .and("phase", hook.phase.name())
            .and("interactive", false)
            .and("timeout_seconds", hook.limit.as_secs());
        let paths = [
            ("env_file", yaml::env_file(config, &file.source.path)),
            ("report_dir", config.yaml.report_dir.clone()),
            ("report_path", told.report.clone()),
        ];
        all.data
            .extend(paths.into_iter().filter_map(|(name, path)| Some((name.to_owned(), path?.display().to_string()))));
        all.data.extend(
            config
                .yaml
                .picked
                .iter()
                .filter(|_| !told.data.iter().any(|(name, _)| name == "test_name"))
                .map(crate::config::Pick::as_data),
        );
        all.data.extend(told.data.iter().chain(&hook.data).cloned());
        let call = async {
            match &hook.action {
                Action::Script(path) => script(path, &all.data, suite).await,
                Action::Web { request, attaches_report } => {
                    let report = told.report.as_deref().filter(|_| *attaches_report);
                    self.web(request, file, &Told { data: all.data.clone(), ..told.clone() }, report, context).await
                }
            }
        };
        let called = tokio::time::timeout(hook.limit, call)
            .await
            .unwrap_or_else(|_| Err(format!("it did not end in {:?}", hook.limit)));
        called.map_err(|cause| failed(hook, &cause).in_file(&file.source))
    }

    async fn web(
        &self,
        case: &Case,
        file: &TestFile,
        told: &Told,
        report: Option<&Path>,
        context: &Context,
    ) -> Result<(), String> {
        let exchange = Exchange::new(*self, case, file, context.view(&[], Vec::new()));
        let mut request = exchange.build().await.map_err(|problem| gatf_harness::report::plain(&problem.message))?;
        fn strings(pairs: &[(String, String)]) -> impl Iterator<Item = (&str, Value<'_>)> {
            pairs.iter().map(|(name, value)| (&**name, Value::String(value.into())))
        }
        let more = [
            ("headers", told.headers.as_deref().map(|headers| Value::object(strings(headers)))),
            ("body", told.body.as_ref().map(|body| Value::String(body.into()))),
        ];
        let json =
            Value::object(strings(&told.data).chain(more.into_iter().filter_map(|(name, value)| Some((name, value?)))))
                .to_string();
        let (content_type, body) = match report {
            None => ("application/json".to_owned(), json.into_bytes()),
            Some(path) => {
                let page =
                    std::fs::read(path).map_err(|error| format!("{} cannot be read: {error}", path.display()))?;
                let part = |name: &str, media_type: &str, file, bytes: Vec<u8>| multipart::Part {
                    name: name.into(),
                    media_type: media_type.into(),
                    file,
                    bytes: bytes.into(),
                };
                let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
                multipart::encode(&[
                    part("payload", "application/json", None, json.into()),
                    part("report", "text/html", Some((name, path.into())), page),
                ])
            }
        };
        request.set_header("Content-Type", content_type);
        request.set_body(body);
        let jar = Default::default();
        let policy =
            Policy { route: exchange.route(), time_limit: Duration::ZERO, ..Policy::plain(context.config(), &jar) };
        match self.client.send(&request, &policy).await.map_err(|failure| failure.message)?.status() {
            200 | 201 => Ok(()),
            status => Err(format!("{} answered {status}, and only 200 and 201 are success", request.url)),
        }
    }
}

fn failed(hook: &Hook, cause: &str) -> Problem {
    Problem::new(format!("the {} hook `{}` failed: {cause}", hook.phase.name(), hook.id)).at(&hook.span)
}

pub(super) fn warn(problem: Problem, context: &Context) {
    let text = gatf_harness::report::plain(&render(
        &[problem.warning()],
        &context.secrets(),
        &context.config().site.shown_from,
    ));
    eprintln!("{text}\n");
    context.log(text);
}

/// Dropped at its time limit, it ends the script with all that this has started.
async fn script(path: &Path, data: &[(String, String)], suite: &yaml::Suite) -> Result<(), String> {
    let mut command = Command::new(path);
    command.args(data.iter().map(|(name, value)| format!("{name}={value}")));
    command.envs(suite.names.env.iter().filter(|(name, _)| std::env::var_os(name).is_none()));
    let unstarted = |error| format!("{} cannot be started: {error}", path.display());
    let mut running = Running::start(&mut command, Box::new(std::io::sink()), None).map_err(unstarted)?;
    loop {
        match running.child.try_wait().map_err(unstarted)? {
            Some(status) if status.success() => break,
            Some(status) => return Err(format!("it ended with {status}; {}", running.last_words())),
            None => tokio::time::sleep(Duration::from_millis(2)).await,
        }
    }
    running.release();
    Ok(())
}

impl Exchange<'_> {
    pub(super) async fn between_suite_hooks(&self, request: Request) -> Report {
        let Self { environment, case, file, context, .. } = self;
        let told = |status| Told::of_test(case, &request, status, context);
        if !case.transient
            && let Err(problem) = environment.call_phase(file, Phase::BeforeEach, &told(None), context).await
        {
            return Report { problems: [vec![problem], self.data_hook_after().await].concat(), ..Report::default() };
        }
        let (report, response) = self.finish(request.clone()).await;
        let status = if report.problems.is_empty() {
            "passed"
        } else if response.is_some() {
            "failed"
        } else {
            "error"
        };
        self.tally(status);
        if !case.transient {
            environment.call_or_warn(file, Phase::AfterEach, &told(Some(status)), context).await;
        }
        report
    }

    /// For the totals that `after-all` hooks are told.
    pub(super) fn tally(&self, status: &str) {
        if self.file.suite.as_ref().is_some_and(|suite| suite.has_hooks(Phase::AfterAll)) {
            let test = format!("{} {:?}", self.case.name, self.row);
            let _ =
                Question::Ended(self.file.name.clone(), test, status.to_owned()).put::<()>(self.environment.attempt);
        }
    }
}

impl Flow<'_> {
    /// Runs the `before-all` hooks of the YAML suites among its files.
    pub(super) async fn begin_suites(&self) -> Result<(), Problem> {
        let (environment, context, mut seen) = (self.environment, self.context, FnvHashSet::default());
        for file in self.files.iter().filter(|file| file.suite.is_some() && seen.insert(&file.name)) {
            let begin = async {
                let carried = context.state().carried.clone();
                Question::Begun(file.name.clone(), carried).put::<()>(environment.attempt)?;
                environment.call_phase(file, Phase::BeforeAll, &Told::default(), context).await
            };
            let key = format!(
                "before-all {} {}",
                file.name,
                environment.owner(&context.base_url().unwrap_or_default(), context)
            );
            environment.once(&key, context, async { begin.await.map_err(|problem| vec![problem]) }).await?;
        }
        Ok(())
    }
}
