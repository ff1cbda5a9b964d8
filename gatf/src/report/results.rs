//! `gatf-results.json`: upstream's fields, with a few more.

use std::borrow::Cow;
use std::collections::HashMap;
use std::fmt::Write;
use std::path::Path;
use std::time::{Duration, SystemTime};

use gatf_harness::report::{Layout, Totals};
use gatf_harness::{Record, Status, StepResult};
use serde::Deserialize;

use crate::value::Value;

pub(crate) const VERSION: u32 = 1;

/// What the summary says of the run besides its counts.
#[derive(Clone)]
pub(crate) struct Summary {
    pub(crate) seed: u64,
    pub(crate) workers: usize,
    pub(crate) shard: Option<String>,
}

/// The file as it is read back.
#[derive(Deserialize)]
pub(crate) struct Stored {
    pub(crate) version: u32,
    pub(crate) finished: bool,
    pub(crate) tests: Vec<Entry>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Entry {
    pub(crate) title: String,
    pub(crate) status: Status,
    pub(crate) error: Option<String>,
    pub(crate) skip_reason: Option<String>,
    pub(crate) duration_ms: u64,
}

pub(super) struct Results {
    folder: String,
    summary: Summary,
    start: SystemTime,
    pub(super) finished: bool,
    /// By test.
    pub(super) soft_failures: HashMap<String, usize>,
}

impl Results {
    pub(super) fn new(folder: &Path, summary: Summary) -> Self {
        let folder = text(folder.to_string_lossy()).to_string();
        Self { folder, summary, start: SystemTime::now(), finished: false, soft_failures: HashMap::new() }
    }
}

impl Layout for Results {
    const TAIL: &str = "\n]}\n";
    const SEPARATOR: &str = ",\n";

    fn head(&self, totals: &Totals, elapsed: Duration) -> String {
        let (Totals { passed, failed, flaky, skipped, .. }, Summary { seed, workers, shard }) = (totals, &self.summary);
        format!(
            "{{\"version\": {VERSION}, \"dir\": {}, \"seed\": {seed}, \"finished\": {},\n\"summary\": {{\"total\": {}, \"passed\": {passed}, \
             \"failed\": {failed}, \"flaky\": {flaky}, \"skipped\": {skipped}, \"softFailures\": {}, \"durationMs\": {}, \
             \"workers\": {workers}, \"shard\": {}}},\n\"tests\": [",
            self.folder,
            self.finished,
            totals.total(),
            self.soft_failures.values().sum::<usize>(),
            elapsed.as_millis(),
            shard.as_ref().map_or(Value::Null, text),
        )
    }

    /// By hand, since serde_json unoptimised takes as long over an entry as the test did over its request.
    fn entry(&self, json: &mut String, record: &Record, result: &StepResult<'_>) {
        let (step, label) = (result.step, &result.step.label);
        let _ = write!(
            json,
            "{{\"suite\":{},\"name\":{},\"title\":{},\"status\":\"{}\",\"attempts\":{},\"durationMs\":{},\"startMs\":{},\
             \"worker\":{},\"softFailures\":{},\"attachments\":{},\"test\":{},\"line\":{},\"error\":{}",
            text(&label.file),
            text(&label.name),
            text(label.title()),
            result.status.as_str(),
            record.earlier.len() + 1,
            step.duration.as_millis(),
            step.start.duration_since(self.start).unwrap_or_default().as_millis(),
            record.worker,
            step.soft_failures,
            Value::Array(result.attachments().map(text).collect()),
            text(&record.test),
            label.line,
            if result.status == Status::Failed { text(record.plain_failure(step)) } else { Value::Null },
        );
        let _ =
            write!(json, ",\"tags\":{}", Value::Array(label.tags.iter().map(|tag| text(format!("@{tag}"))).collect()));
        if !step.figures.is_empty() {
            let figures =
                step.figures.iter().map(|(name, value)| (&**name, Value::parse(value).unwrap_or_else(|_| text(value))));
            let _ = write!(json, ",\"figures\":{}", Value::object(figures));
        }
        if step.status == Status::Skipped {
            let _ = write!(json, ",\"skipReason\":{}", text(&step.message));
        }
        if !result.earlier.is_empty() {
            let errors = result.earlier.iter().map(|earlier| text(record.plain_failure(earlier))).collect();
            let _ = write!(json, ",\"earlierErrors\":{}", Value::Array(errors));
        }
        json.push('}');
    }
}

fn text<'a>(text: impl Into<Cow<'a, str>>) -> Value<'a> {
    Value::String(text.into())
}
