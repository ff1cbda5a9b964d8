//! Adds slices up. Its size depends on the number of steps, and on time only by a point for each second.

use std::collections::BTreeMap;
use std::time::Duration;

use hdrhistogram::Histogram;
use serde::{Deserialize, Serialize};

use super::{Failure, Slice};

/// A time is exact to one part in a thousand.
const DIGITS: u8 = 3;

/// Microseconds.
#[derive(Clone)]
pub(crate) struct Times(Histogram<u64>);

impl Default for Times {
    fn default() -> Self {
        Self(Histogram::new(DIGITS).expect("the digits are within its bounds"))
    }
}

impl Times {
    /// Each bucket that some times fall into, with their number.
    pub(super) fn buckets(mut times: Vec<u64>) -> Vec<(u64, u64)> {
        thread_local!(static SCALE: Times = Times::default());
        SCALE.with(|scale| times.iter_mut().for_each(|time| *time = scale.0.lowest_equivalent(*time)));
        times.sort_unstable();
        times.chunk_by(u64::eq).map(|same| (same[0], same.len() as u64)).collect()
    }

    pub(crate) fn add(&mut self, micros: u64, count: u64) {
        // It grows as it needs to, and no time is near the end of that.
        let _ = self.0.record_n(micros, count);
    }

    pub(crate) fn count(&self) -> u64 {
        self.0.len()
    }

    pub(super) fn percentile(&self, percentile: f64) -> f64 {
        self.0.value_at_percentile(percentile) as f64
    }

    pub(super) fn mean(&self) -> f64 {
        self.0.mean()
    }
}

#[derive(Default)]
pub(super) struct Tally {
    pub(super) times: Times,
    pub(super) count: u64,
    pub(super) failures: u64,
}

/// One second. Times are milliseconds.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Point {
    pub(super) second: u64,
    pub(super) users: usize,
    pub(super) requests: u64,
    pub(super) errors: u64,
    pub(super) p50: f64,
    pub(super) p95: f64,
    pub(super) p99: f64,
}

#[derive(Default)]
pub(crate) struct Totals {
    /// How many machines send slices.
    pub(crate) sources: usize,
    pub(super) elapsed: Duration,
    pub(super) requests: u64,
    pub(super) iterations: u64,
    pub(super) unsent: u64,
    pub(super) all: Tally,
    pub(super) steps: BTreeMap<String, Tally>,
    /// Each with its requests.
    pub(super) agents: BTreeMap<String, (Tally, u64)>,
    pub(super) failures: BTreeMap<(String, String), Failure>,
    pub(super) timeline: Vec<Point>,
    /// The seconds that some source has yet to report, each with how many have.
    open: BTreeMap<u64, (Point, Times, usize)>,
}

impl Totals {
    /// `agent` is empty for this machine.
    pub(crate) fn add(&mut self, agent: &str, slice: Slice) {
        let (point, times, reported) = self.open.entry(slice.second).or_default();
        let mut of_agent = (!agent.is_empty()).then(|| self.agents.entry(agent.to_owned()).or_default());
        for step in slice.steps {
            let own = self.steps.entry(step.title).or_default();
            for tally in [own, &mut self.all].into_iter().chain(of_agent.as_mut().map(|(tally, _)| tally)) {
                step.times.iter().for_each(|&(micros, count)| tally.times.add(micros, count));
                tally.count += step.count;
            }
            step.times.iter().for_each(|&(micros, count)| times.add(micros, count));
        }
        let failures: u64 = slice.failures.iter().map(|failure| failure.count).sum();
        for failure in slice.failures {
            self.steps.entry(failure.step.clone()).or_default().failures += failure.count;
            let known = self
                .failures
                .entry((failure.step.clone(), failure.kind.clone()))
                .or_insert(Failure { count: 0, ..failure.clone() });
            (known.count, known.sample) = (known.count + failure.count, known.sample.take().or(failure.sample));
        }
        if let Some((tally, requests)) = of_agent {
            (tally.failures, *requests) = (tally.failures + failures, *requests + slice.requests);
        }
        self.all.failures += failures;
        (self.requests, self.iterations) = (self.requests + slice.requests, self.iterations + slice.iterations);
        (self.unsent, self.elapsed) = (self.unsent + slice.unsent, self.elapsed.max(slice.elapsed));
        (point.users, point.requests, point.errors) =
            (point.users + slice.users, point.requests + slice.requests, point.errors + failures);
        *reported += 1;
        if *reported >= self.sources {
            self.close_until(slice.second);
        }
    }

    pub(super) fn close_until(&mut self, last: u64) {
        while let Some(entry) = self.open.first_entry().filter(|entry| *entry.key() <= last) {
            let (second, (point, times, _)) = entry.remove_entry();
            let [p50, p95, p99] = [50.0, 95.0, 99.0].map(|percentile| times.percentile(percentile) / 1e3);
            self.timeline.push(Point { second, p50, p95, p99, ..point });
        }
    }

    /// Per second.
    pub(super) fn rate(&self, count: u64) -> f64 {
        count as f64 / self.elapsed.as_secs_f64().max(1e-3)
    }
}
