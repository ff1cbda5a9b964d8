//! What users note as they go, and the slices in which that leaves them.

use std::collections::BTreeMap;
use std::hash::BuildHasher;
use std::time::Duration;

use fnv::{FnvBuildHasher, FnvHashMap};
use serde::{Deserialize, Serialize};

use super::Times;

const NO_TIME: u64 = u64::MAX;

/// What one machine has seen in one second. Slices add up exactly, in any order.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Slice {
    pub(crate) second: u64,
    /// From the start to its end.
    pub(crate) elapsed: Duration,
    pub(crate) users: usize,
    pub(crate) requests: u64,
    pub(crate) iterations: u64,
    /// Passes that were due, but for which no user was free.
    pub(crate) unsent: u64,
    pub(crate) steps: Vec<StepSlice>,
    pub(crate) failures: Vec<Failure>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct StepSlice {
    pub(super) title: String,
    /// Each bucket of microseconds that is not empty, with its count.
    pub(super) times: Vec<(u64, u64)>,
    /// With those that have no time.
    pub(super) count: u64,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Failure {
    pub(crate) step: String,
    pub(crate) kind: String,
    pub(crate) count: u64,
    /// The first, as a test would show it.
    pub(crate) sample: Option<String>,
}

/// That of one thread.
#[derive(Default)]
pub(super) struct Meter {
    numbers: FnvHashMap<u64, usize>,
    /// The title of each step, and its times since the last slice.
    steps: Vec<(String, Vec<u64>)>,
    /// By step and kind. An entry stays, so that one sample is drawn.
    failures: BTreeMap<(usize, String), (u64, Option<String>)>,
    pub(super) requests: u64,
    pub(super) iterations: u64,
}

impl Meter {
    /// Returns the number of the step.
    pub(super) fn add(&mut self, file: &str, name: &str, time: Option<Duration>) -> usize {
        let number = *self.numbers.entry(FnvBuildHasher::default().hash_one((file, name))).or_insert(self.steps.len());
        if number == self.steps.len() {
            self.steps.push((
                if file.is_empty() || file == name { name.to_owned() } else { format!("{file} › {name}") },
                Vec::new(),
            ));
        }
        self.steps[number].1.push(time.map_or(NO_TIME, |time| time.as_micros() as u64));
        number
    }

    pub(super) fn fail(&mut self, step: usize, kind: String, sample: &dyn Fn() -> String) {
        self.failures.entry((step, kind)).or_insert_with(|| (0, Some(sample()))).0 += 1;
    }

    /// Moves what is new to `slice`, but for the times, which are slow to sort and go to `times`.
    pub(super) fn drain(&mut self, slice: &mut Slice, times: &mut Vec<(String, Vec<u64>)>) {
        slice.requests += std::mem::take(&mut self.requests);
        slice.iterations += std::mem::take(&mut self.iterations);
        for ((step, kind), (count, sample)) in self.failures.iter_mut().filter(|(_, (count, _))| *count > 0) {
            let (step, kind) = (self.steps[*step].0.clone(), kind.clone());
            slice.failures.push(Failure { step, kind, count: std::mem::take(count), sample: sample.take() });
        }
        let fresh = self.steps.iter_mut().filter(|(_, own)| !own.is_empty());
        times.extend(fresh.map(|(title, own)| (title.clone(), std::mem::take(own))));
    }
}

impl Slice {
    pub(super) fn add_times(&mut self, times: Vec<(String, Vec<u64>)>) {
        let mut by_step = BTreeMap::<_, Vec<_>>::new();
        times.into_iter().for_each(|(title, own)| by_step.entry(title).or_default().extend(own));
        for (title, mut own) in by_step {
            let count = own.len() as u64;
            own.retain(|time| *time != NO_TIME);
            self.steps.push(StepSlice { title, times: Times::buckets(own), count });
        }
    }
}
