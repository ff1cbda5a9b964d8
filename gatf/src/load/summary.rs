//! The figures and the verdict of a run, as they are stored.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::threshold::Verdict;
use super::totals::Point;
use super::{Failure, Threshold, Times, Totals};
use crate::diagnostic::{Problem, SourceFile};

/// Inside the report folder.
pub(crate) const FOLDER: &str = "gatf-load";
const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
pub(crate) struct Summary {
    format: u32,
    pub(super) name: String,
    pub(crate) passed: bool,
    /// Why it has failed, besides its thresholds.
    pub(super) faults: Vec<String>,
    pub(super) thresholds: Vec<Verdict>,
    pub(super) seconds: f64,
    pub(crate) requests: u64,
    pub(super) iterations: u64,
    pub(super) unsent: u64,
    pub(crate) all: Figures,
    pub(super) steps: Vec<Figures>,
    pub(super) agents: Vec<Figures>,
    pub(crate) failures: Vec<Failure>,
    pub(super) timeline: Vec<Point>,
}

/// Times are milliseconds, and the rate is per second.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Figures {
    pub(super) name: String,
    pub(super) count: u64,
    pub(super) errors: u64,
    pub(crate) rate: f64,
    pub(super) min: f64,
    pub(crate) mean: f64,
    pub(crate) p50: f64,
    pub(crate) p90: f64,
    pub(super) p95: f64,
    pub(crate) p99: f64,
    pub(crate) max: f64,
    /// Of an agent.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) requests: Option<u64>,
}

impl Figures {
    pub(super) const TIMES: [&str; 7] = ["min", "mean", "p50", "p90", "p95", "p99", "max"];

    pub(crate) fn of(name: &str, times: &Times, errors: u64, rate: f64) -> Self {
        let [min, p50, p90, p95, p99, max] =
            [0.0, 50.0, 90.0, 95.0, 99.0, 100.0].map(|percentile| times.percentile(percentile) / 1e3);
        Self {
            name: name.to_owned(),
            count: times.count(),
            errors,
            rate,
            min,
            mean: times.mean() / 1e3,
            p50,
            p90,
            p95,
            p99,
            max,
            requests: None,
        }
    }

    pub(super) fn times(&self) -> [f64; 7] {
        [self.min, self.mean, self.p50, self.p90, self.p95, self.p99, self.max]
    }
}

impl Summary {
    /// `faults` are what has gone wrong around the run, such as an interruption.
    pub(crate) fn of(name: &str, mut totals: Totals, thresholds: &[Threshold], mut faults: Vec<String>) -> Self {
        totals.close_until(u64::MAX);
        let figures = |name: &str, tally: &super::totals::Tally| Figures {
            count: tally.count,
            ..Figures::of(name, &tally.times, tally.failures, totals.rate(tally.count))
        };
        let is_allowed = |title: &str| thresholds.iter().any(|threshold| threshold.allows_failures_of(title));
        let failures: u64 =
            totals.steps.iter().filter(|(title, _)| !is_allowed(title)).map(|(_, tally)| tally.failures).sum();
        if totals.iterations == 0 {
            faults.push("no user has made a whole pass, so some steps may never have run; give it more time".into());
        } else if totals.all.count == 0 {
            faults.push("every step was skipped".into());
        }
        if failures > 0 {
            faults.push(format!("failed steps: {failures}; a threshold such as `errors < 1%` would allow some"));
        }
        if totals.unsent > 0 && !thresholds.iter().any(Threshold::allows_unsent) {
            faults.push(format!(
                "{} passes were due but not sent, since no user was free; allow more users, or `unsent < 1%`",
                totals.unsent
            ));
        }
        let verdicts = Vec::from_iter(thresholds.iter().flat_map(|threshold| threshold.judge(&totals)));
        let mut failures = Vec::from_iter(totals.failures.values().cloned());
        failures.sort_by_key(|failure| std::cmp::Reverse(failure.count));
        Self {
            format: FORMAT,
            name: name.to_owned(),
            passed: faults.is_empty() && verdicts.iter().all(|verdict| verdict.holds),
            faults,
            thresholds: verdicts,
            seconds: totals.elapsed.as_secs_f64(),
            requests: totals.requests,
            iterations: totals.iterations,
            unsent: totals.unsent,
            all: figures("all steps", &totals.all),
            steps: totals.steps.iter().map(|(title, tally)| figures(title, tally)).collect(),
            agents: totals
                .agents
                .iter()
                .map(|(name, (tally, requests))| Figures { requests: Some(*requests), ..figures(name, tally) })
                .collect(),
            failures,
            timeline: totals.timeline,
        }
    }

    /// For what goes wrong after the run.
    pub(crate) fn fail(&mut self, fault: String) {
        self.passed = false;
        self.faults.push(fault);
    }

    pub(crate) fn read(path: &Path) -> Result<Self, Problem> {
        let source = SourceFile::read(path)?;
        match serde_json::from_str::<Self>(&source.text) {
            Ok(summary) if summary.format <= FORMAT => Ok(summary),
            Ok(_) => Err(Problem::new("a later version of gatf has written this").in_file(&source)),
            Err(error) => {
                Err(Problem::new(format!("this is not the JSON report of a load run: {error}")).in_file(&source))
            }
        }
    }

    /// Each step that both runs have, and all steps, with its figures in the earlier one.
    pub(super) fn beside<'a>(&'a self, earlier: &'a Self) -> Vec<(&'a Figures, &'a Figures)> {
        let before = std::collections::HashMap::<_, _>::from_iter(earlier.steps.iter().map(|step| (&step.name, step)));
        self.steps
            .iter()
            .filter_map(|step| Some((step, *before.get(&step.name)?)))
            .chain([(&self.all, &earlier.all)])
            .collect()
    }

    /// Returns the path of the page.
    pub(crate) fn save(&self, reports: &Path, earlier: Option<&Self>) -> Result<PathBuf, Problem> {
        let folder = reports.join(FOLDER);
        let path = |extension| folder.join(format!("{}.{extension}", gatf_harness::name::identifier(&self.name)));
        let json = serde_json::to_string_pretty(self).unwrap_or_default();
        for (extension, text) in [("json", json), ("csv", self.csv()), ("html", super::page::of(self, earlier))] {
            let written = std::fs::create_dir_all(&folder).and_then(|()| std::fs::write(path(extension), text));
            written.map_err(|error| format!("could not write {}: {error}", path(extension).display()))?;
        }
        Ok(path("html"))
    }

    fn csv(&self) -> String {
        let times = Figures::TIMES.map(|name| format!("{name}_ms"));
        let mut rows =
            vec![["step", "count", "errors", "per_second"].map(String::from).into_iter().chain(times).collect()];
        for step in self.steps.iter().chain([&self.all]) {
            let numbers = [step.rate].into_iter().chain(step.times()).map(|number| format!("{number:.3}"));
            let name = crate::report::as_text_in_a_sheet(&step.name).into_owned();
            rows.push([name, step.count.to_string(), step.errors.to_string()].into_iter().chain(numbers).collect());
        }
        crate::parse::csv::write(&rows)
    }
}
