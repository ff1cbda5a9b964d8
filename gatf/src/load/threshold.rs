//! A bound on a figure, such as `p95 < 200ms` or `Adds a lamp: errors < 1%`.

use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::totals::{Tally, Totals};

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Threshold {
    text: String,
    /// A part of the titles of the steps, for each of which it must hold.
    step: Option<String>,
    metric: Metric,
    /// Whether the figure may be below the bound, equal to it, and above it.
    allows: [bool; 3],
    /// In microseconds, per cent, per second, or a count.
    bound: f64,
    is_share: bool,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
enum Metric {
    Percentile(f64),
    Mean,
    Errors,
    Unsent,
    Rate,
    Count,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Verdict {
    pub(super) threshold: String,
    pub(super) holds: bool,
    pub(super) actual: String,
}

impl FromStr for Threshold {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let wrong =
            |why: &str| format!("`{text}` is not a threshold such as `p95 < 200ms` or `STEP: errors < 1%`: {why}");
        let (step, rule) =
            text.rsplit_once(':').map_or((None, text), |(step, rule)| (Some(step.trim().to_owned()), rule));
        let rule = rule.replace([' ', '(', ')'], "").to_ascii_lowercase();
        let (name, rest) = rule.split_at(rule.find(['<', '>', '=']).ok_or_else(|| wrong("it has no `<` or `>`"))?);
        let bound = rest.trim_start_matches(['<', '>', '=']);
        let allows = match &rest[..rest.len() - bound.len()] {
            sign @ ("<" | "<=" | "=" | "==" | ">=" | ">") => ['<', '=', '>'].map(|part| sign.contains(part)),
            _ => return Err(wrong("the signs are <, <=, ==, >= and >")),
        };
        let percentile = name
            .strip_prefix('p')
            .and_then(|number| number.parse().ok())
            .filter(|number| (0.0..=100.0).contains(number));
        let metric = match (name, percentile) {
            (_, Some(number)) => Metric::Percentile(number),
            ("min", _) => Metric::Percentile(0.0),
            ("median" | "med", _) => Metric::Percentile(50.0),
            ("max", _) => Metric::Percentile(100.0),
            ("mean" | "avg", _) => Metric::Mean,
            ("errors", _) => Metric::Errors,
            ("unsent", _) if step.is_none() => Metric::Unsent,
            ("rate", _) => Metric::Rate,
            ("count", _) => Metric::Count,
            _ => {
                return Err(wrong(
                    "the figures are p50, p99.9 and the like, min, mean, max, errors, rate, count, and of the whole run unsent",
                ));
            }
        };
        let (is_share, number) =
            (bound.ends_with('%'), bound.trim_end_matches('%').parse::<f64>().ok().filter(|number| number.is_finite()));
        let bound = match metric {
            // A bare number would be seconds here, and milliseconds to those who know k6.
            Metric::Percentile(_) | Metric::Mean if number.is_some() => return Err(wrong("a time needs its unit")),
            Metric::Percentile(_) | Metric::Mean => gatf_harness::args::duration(bound)?.as_secs_f64() * 1e6,
            Metric::Rate => super::Profile::read_rate(bound)?,
            _ if !is_share && number.is_some_and(|count| count.fract() != 0.0) => {
                return Err(wrong("a share needs its `%`"));
            }
            _ => number
                .filter(|_| !is_share || metric != Metric::Count)
                .ok_or_else(|| wrong("the bound is not a number"))?,
        };
        Ok(Self { text: text.trim().to_owned(), step, metric, allows, bound, is_share })
    }
}

impl Threshold {
    fn covers(&self, title: &str) -> bool {
        self.step.as_ref().is_none_or(|step| step == "*" || title.contains(step))
    }

    /// Whether it says how many failures of a step are too many, so that fewer are not.
    pub(super) fn allows_failures_of(&self, title: &str) -> bool {
        self.metric == Metric::Errors && !self.allows[2] && self.covers(title)
    }

    pub(super) fn allows_unsent(&self) -> bool {
        self.metric == Metric::Unsent && !self.allows[2]
    }

    /// One for the run, or one for each step that it names.
    pub(super) fn judge(&self, totals: &Totals) -> Vec<Verdict> {
        let of_steps = totals.steps.iter().filter(|(title, _)| self.step.is_some() && self.covers(title));
        let mut verdicts =
            Vec::from_iter(of_steps.map(|(title, tally)| self.verdict(Some(tally), totals, &format!(" in {title}"))));
        if verdicts.is_empty() {
            verdicts.push(self.verdict(Some(&totals.all).filter(|_| self.step.is_none()), totals, ""));
        }
        verdicts
    }

    fn verdict(&self, tally: Option<&Tally>, totals: &Totals, place: &str) -> Verdict {
        let is_time = matches!(self.metric, Metric::Percentile(_) | Metric::Mean);
        let Some(tally) = tally.filter(|tally| if is_time { tally.times.count() > 0 } else { tally.count > 0 }) else {
            return Verdict { threshold: self.text.clone(), holds: false, actual: "no samples".into() };
        };
        let part = |part: u64, whole: u64| {
            let share = 100.0 * part as f64 / whole.max(1) as f64;
            (if self.is_share { share } else { part as f64 }, format!("{part} of {whole}, {share:.2}%"))
        };
        let (time, count) = (|micros: f64| (micros, super::view::time(micros / 1e3)), tally.count);
        let (actual, shown) = match self.metric {
            Metric::Percentile(percentile) => time(tally.times.percentile(percentile)),
            Metric::Mean => time(tally.times.mean()),
            Metric::Errors => part(tally.failures, count),
            Metric::Unsent => part(totals.unsent, totals.unsent + totals.iterations),
            Metric::Rate => (totals.rate(count), format!("{:.1}/s", totals.rate(count))),
            Metric::Count => (count as f64, count.to_string()),
        };
        let holds = self.allows[(actual.total_cmp(&self.bound) as i8 + 1) as usize];
        Verdict { threshold: self.text.clone(), holds, actual: shown + place }
    }
}
