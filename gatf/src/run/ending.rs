//! What tests leave to be done at the end of the run, in the process that outlives them.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;
use std::time::Instant;

use gatf_harness::Attempt;

use super::environment::Environment;
use super::suite::Suite;
use super::suite_hooks::{Told, warn};
use crate::diagnostic::{Problem, render};
use crate::hooks::{self, Carried, Context, Stack};
use crate::http::Client;
use crate::model::TestFile;
use crate::report::coverage::Coverage;
use crate::util::lock;
use crate::yaml::Phase;

#[derive(Default)]
pub(super) struct Ending {
    /// The data source hooks, each with the variables and sources that it is to see.
    pub(super) shutdown: Mutex<Vec<(Vec<usize>, Carried)>>,
    /// The YAML suites that have begun, by file.
    pub(super) suites: Mutex<BTreeMap<String, Tally>>,
    pub(super) late_hooks: Mutex<BTreeMap<String, super::karate::LateHook>>,
    pub(super) failures: Mutex<Vec<String>>,
    pub(super) background: Mutex<Vec<JoinHandle<()>>>,
    /// The operations and statuses of the contract.
    pub(super) reached: Mutex<HashSet<(String, Option<String>)>>,
}

pub(super) struct Tally {
    pub(super) since: Instant,
    pub(super) carried: Carried,
    /// By test, so that only the last attempt counts.
    pub(super) statuses: HashMap<String, String>,
}

/// Does work that belongs to no test, on a runtime of its own.
pub(super) fn alone<T>(
    suite: Arc<Suite>,
    carried: Carried,
    work: impl AsyncFnOnce(Environment<'_>, &Context) -> T,
) -> Result<T, Problem> {
    let (context, attempt) = (Context::of_run(suite.config.clone(), carried), Attempt::unscheduled(suite.clone()));
    hooks::drive(async {
        let (client, stack) = (Client::default(), Stack::new(&context, [].into_iter()));
        work(Environment { suite: &suite, attempt: &attempt, client: &client, stack: &stack }, &context).await
    })
}

impl Suite {
    pub(super) fn in_background(&self, file: Arc<TestFile>, hook: usize, told: Told, carried: Carried) {
        let suite = self.apart();
        let call = move || {
            let _ = alone(suite, carried, async |environment, context| {
                environment
                    .call_hook(&file, hook, &told, context)
                    .await
                    .unwrap_or_else(|problem| warn(problem, context));
            });
        };
        lock(&self.ending.background).push(std::thread::spawn(call));
    }

    /// Calls the hooks of a phase that comes outside the tests, and waits for all that still run.
    pub(crate) fn call_phase(&self, file: &TestFile, phase: Phase, told: &Told, carried: Carried) {
        if file.suite.as_ref().is_some_and(|suite| suite.has_hooks(phase)) {
            let _ = alone(self.apart(), carried, async |environment, context| {
                environment.call_or_warn(file, phase, told, context).await
            });
        }
        self.wait_for_background();
    }

    fn wait_for_background(&self) {
        let threads = std::mem::take(&mut *lock(&self.ending.background));
        threads.into_iter().for_each(|thread| drop(thread.join()));
    }

    /// Gives each failure in words.
    pub(super) fn end(&self) -> Vec<String> {
        let suites = std::mem::take(&mut *lock(&self.ending.suites));
        for (file, tally) in suites.into_iter().filter_map(|(name, tally)| Some((self.file(&name)?, tally))) {
            let count = |status: &str| tally.statuses.values().filter(|own| *own == status).count();
            let told = Told::default()
                .and("tests_total", tally.statuses.len() + file.cases.iter().filter(|case| case.skip).count());
            let told = told
                .and("tests_passed", count("passed"))
                .and("tests_failed", count("failed"))
                .and("tests_errors", count("error"));
            self.call_phase(
                &file,
                Phase::AfterAll,
                &told.and("duration_ms", tally.since.elapsed().as_millis()),
                tally.carried,
            );
        }
        self.wait_for_background();

        let (mut failures, shutdown) =
            (std::mem::take(&mut *lock(&self.ending.failures)), std::mem::take(&mut *lock(&self.ending.shutdown)));
        let late_hooks = std::mem::take(&mut *lock(&self.ending.late_hooks));
        failures.extend(late_hooks.into_values().filter_map(|hook| hook.run(self.apart()).err()));
        for (due, carried) in shutdown.into_iter().filter(|(due, _)| !due.is_empty()) {
            let failure = alone(self.apart(), carried, async |environment, context| {
                let problems = environment.shut_down_data(&due, context).await;
                (!problems.is_empty()).then(|| render(&problems, &context.secrets(), &self.config.site.shown_from))
            });
            failures.extend(failure.unwrap_or_else(|problem| Some(problem.message)));
        }
        self.databases.close();

        if let Some(Ok(spec)) = super::contract::of_suite(&self.config) {
            let coverage = Coverage::of(&spec, &lock(&self.ending.reached));
            eprint!("\n{}", coverage.summary());
            let saved = if self.config.report_dir.is_dir() { coverage.save(&self.config.report_dir) } else { Ok(()) };
            failures.extend(saved.err().map(|error| format!("error: could not write the reports: {error}")));
        }
        failures
    }
}
