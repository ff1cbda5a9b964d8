//! A case that times its own request: `numberOfExecutions`, and `perfConfig`.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use futures_util::{StreamExt, stream};

use crate::config::Config;
use crate::diagnostic::Problem;
use crate::hooks;
use crate::http::{Breakdown, Jar, Policy, Request, Route};
use crate::load::{Figures, Times, User, Work};
use crate::model::PerfRun;
use crate::run::exchange::{Exchange, Report};
use crate::secrets::Secrets;
use crate::util::lock;

const COPIES_AT_ONCE: usize = 64;

/// Sends it as it is, and looks only at the status.
struct OneRequest {
    config: Arc<Config>,
    request: Request,
    route: Arc<Route>,
    jar: Mutex<Jar>,
    time_limit: Duration,
    name: String,
    /// It is no error, even if it is not a success.
    expected: Option<u16>,
    secrets: Mutex<Secrets>,
}

impl Work for OneRequest {
    fn blocks(&self) -> bool {
        false
    }

    async fn pass(&self, user: &User) -> bool {
        let policy =
            Policy { route: &self.route, time_limit: self.time_limit, ..Policy::plain(&self.config, &self.jar) };
        let start = Instant::now();
        let Ok(sent) = crate::util::unless(user.attempt.stopped(), user.client.send(&self.request, &policy)).await
        else {
            user.note_cut_off("", &self.name, start.elapsed());
            return false;
        };
        let breakdown = sent.as_ref().err().and_then(|failure| Breakdown::of(&failure.message));
        let time = (sent.is_ok() || breakdown == Some(Breakdown::Timeout)).then(|| start.elapsed());
        let (kind, message) = match sent {
            Ok(response) if response.status() < 400 || self.expected == Some(response.status()) => {
                (None, String::new())
            }
            Ok(response) => (Some(format!("status {}", response.status())), response.status_line()),
            Err(failure) => (Some(breakdown.map_or("no response", Breakdown::name).to_owned()), failure.message),
        };
        let sample: &dyn Fn() -> String = &|| lock(&self.secrets).mask(&message).into_owned();
        user.note("", &self.name, time, kind.map(|kind| (kind, sample)));
        true
    }
}

impl Exchange<'_> {
    /// One run, and then the copies side by side. The first that fails is the result.
    pub(in crate::run) async fn run_repeatedly(&self, count: usize) -> Report {
        let (mut times, mut failures, start) = (Times::default(), 0, Instant::now());
        let mut report = self.run_once().await;
        if !report.problems.is_empty() {
            return report;
        }
        times.add(report.waited.unwrap_or_default().as_micros() as u64, 1);
        let mut copies = stream::iter(1..count).map(|_| self.run_once()).buffer_unordered(COPIES_AT_ONCE);
        while let Some(copy) = copies.next().await {
            times.add(copy.waited.unwrap_or_default().as_micros() as u64, 1);
            failures += u64::from(!copy.problems.is_empty());
            if failures == 1 && report.problems.is_empty() {
                report = copy;
            }
        }
        let figures = Figures::of("", &times, failures, count as f64 / start.elapsed().as_secs_f64());
        self.context.log(format_args!("{count} executions, {failures} failed: {}", figures.in_a_line()));
        if let Some(last) = report.problems.pop() {
            report.problems.push(last.note("note", format!("{failures} of {count} executions failed")));
        }
        report.figures = named(&figures, count as u64);
        report
    }

    pub(in crate::run) async fn run_as_load(&self, perf: &PerfRun) -> Result<Report, Vec<Problem>> {
        let (mut request, config) = (self.start().await?, self.context.config());
        let located = |problem: Problem| vec![problem.at(&self.case.span)];
        if let Some(file) = &perf.body {
            request.set_body(
                config.resource(file).and_then(|path| crate::diagnostic::SourceFile::bytes(&path)).map_err(located)?,
            );
        }
        let jar = Mutex::new(lock(self.context.jar()).clone());
        let work = OneRequest {
            config: config.clone(),
            request,
            route: self.route().clone(),
            jar,
            time_limit: perf.time_limit.unwrap_or(self.time_limit()),
            name: self.case.name.clone(),
            expected: self.case.status.as_ref().map(|status| status.value),
            secrets: Mutex::new(self.context.secrets()),
        };
        let name = format!("{} {}", self.context.test_name(), self.case.name);
        let ((done, measured), profile, seed) = (tokio::sync::oneshot::channel(), perf.profile.clone(), config.seed);
        // The engine asks for the stop of its attempt, which would take this test's place in the wait for that.
        let (own, attempt) = (self.environment.attempt.apart(), self.environment.attempt);
        attempt.renew(profile.duration.unwrap_or_default());
        let _ends_with_the_test = Interrupt(own.clone());
        let measure =
            move || drop(done.send(super::measure(Arc::new(work), (&name, &profile, seed), &own, &mut |_| ())));
        hooks::spawn_thread("gatf-load", measure).map_err(located)?;
        let summary =
            measured.await.unwrap_or_else(|_| Err(Problem::new("the load run has panicked"))).map_err(located)?;
        let (page, text) = (summary.save(&config.report_dir, None).map_err(located)?, summary.text(None));
        self.context.log(&text);
        let count = |is_status: bool| {
            summary
                .failures
                .iter()
                .filter(|own| own.kind.starts_with("status") == is_status)
                .map(|own| own.count)
                .sum::<u64>()
        };
        let more = [
            ("transport_errors", count(false).to_string()),
            ("non_2xx", count(true).to_string()),
            ("tool", "gatf".into()),
        ];
        let figures = named(&summary.all, summary.requests)
            .into_iter()
            .chain(more.map(|(name, value)| (name.to_owned(), value)))
            .collect();
        let problems = if summary.passed {
            Vec::new()
        } else {
            located(Problem::new("the load run of `perfConfig` has failed; the log has its figures"))
        };
        let problems = [problems, self.data_hook_after().await].concat();
        Ok(Report { problems, figures, attachments: vec![page.display().to_string()], ..Report::default() })
    }
}

struct Interrupt(gatf_harness::Attempt);

impl Drop for Interrupt {
    fn drop(&mut self) {
        self.0.interrupt();
    }
}

/// By upstream's names.
fn named(figures: &Figures, requests: u64) -> Vec<(String, String)> {
    let times =
        [("avg", figures.mean), ("p50", figures.p50), ("p90", figures.p90), ("p99", figures.p99), ("max", figures.max)];
    let times = times.map(|(name, time)| (format!("lat_{name}_ms"), format!("{time:.3}")));
    [("total_requests".to_owned(), requests.to_string()), ("rps".to_owned(), format!("{:.1}", figures.rate))]
        .into_iter()
        .chain(times)
        .collect()
}
