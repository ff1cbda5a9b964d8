//! What the terminal shows during a run and after it. Its tables are those of the page too.

use std::fmt::Write as _;
use std::io::{IsTerminal, Write};

use super::{Figures, Summary, Totals};

/// Of a terminal. The page and the files have all.
const MOST_ROWS: usize = 30;
const MOST_SAMPLES: usize = 5;
/// Where nothing can be drawn over, a line is added after this many seconds.
const LOG_EVERY: u64 = 10;

/// The header first.
pub(super) type Table = Vec<Vec<String>>;

pub(super) fn time(milliseconds: f64) -> String {
    match milliseconds {
        ..10.0 => format!("{milliseconds:.2} ms"),
        ..1000.0 => format!("{milliseconds:.1} ms"),
        _ => format!("{:.2} s", milliseconds / 1e3),
    }
}

impl Figures {
    pub(crate) fn in_a_line(&self) -> String {
        Vec::from_iter(Self::TIMES.iter().zip(self.times()).map(|(name, value)| format!("{name} {}", time(value))))
            .join(", ")
    }
}

fn figures<'a>(first: &str, rows: impl Iterator<Item = &'a Figures>) -> Table {
    let header = [first, "count", "errors", "per second"].into_iter().chain(Figures::TIMES).map(String::from).collect();
    let row = |row: &Figures| {
        let counts = [row.name.clone(), row.count.to_string(), row.errors.to_string(), format!("{:.1}", row.rate)];
        counts.into_iter().chain(row.times().map(|own| if row.max > 0.0 { time(own) } else { "-".into() })).collect()
    };
    [header].into_iter().chain(rows.map(row)).collect()
}

impl Summary {
    pub(super) fn headline(&self) -> String {
        let unsent = if self.unsent > 0 { format!("; {} not sent", self.unsent) } else { String::new() };
        let rate = self.requests as f64 / self.seconds.max(1e-3);
        let [requests, passes] = [(self.requests, "request", "requests"), (self.iterations, "pass", "passes")]
            .map(|(count, one, several)| format!("{count} {}", if count == 1 { one } else { several }));
        format!("{requests} in {:.1} s, {rate:.1} per second; {passes}{unsent}", self.seconds)
    }

    /// Those that have rows.
    pub(super) fn tables(&self, earlier: Option<&Self>) -> Vec<Table> {
        let words = |words: &[&str]| Vec::from_iter(words.iter().map(|word| word.to_string()));
        let mut failures = vec![words(&["failures of", "kind", "count"])];
        failures.extend(
            self.failures.iter().map(|failure| words(&[&failure.step, &failure.kind, &failure.count.to_string()])),
        );
        let mut thresholds = vec![words(&["threshold", "verdict", "actual"])];
        thresholds.extend(
            self.thresholds
                .iter()
                .map(|own| words(&[&own.threshold, if own.holds { "holds" } else { "FAILS" }, &own.actual])),
        );
        // So that none that fails is among the rows that are left out.
        thresholds[1..].sort_by_key(|row| row[1] == "holds");
        let mut changes = vec![words(&["against the earlier run", "per second", "p50", "p95", "p99", "errors"])];
        for (now, before) in earlier.map(|earlier| self.beside(earlier)).unwrap_or_default() {
            let change = |figure: fn(&Figures) -> f64| {
                Some(100.0 * (figure(now) / figure(before) - 1.0))
                    .filter(|change| change.is_finite())
                    .map_or("-".into(), |change| format!("{change:+.1}%"))
            };
            let errors = format!("{} → {}", before.errors, now.errors);
            changes.push(vec![
                now.name.clone(),
                change(|own| own.rate),
                change(|own| own.p50),
                change(|own| own.p95),
                change(|own| own.p99),
                errors,
            ]);
        }
        let steps = figures("step", Some(&self.all).filter(|_| self.steps.len() != 1).into_iter().chain(&self.steps));
        [steps, figures("agent", self.agents.iter()), failures, changes, thresholds]
            .into_iter()
            .filter(|table| table.len() > 1)
            .collect()
    }

    pub(crate) fn text(&self, earlier: Option<&Self>) -> String {
        let mut text = String::new();
        for failure in self.failures.iter().take(MOST_SAMPLES) {
            let _ = writeln!(
                text,
                "{} × {}: {}\n{}\n",
                failure.count,
                failure.kind,
                failure.step,
                failure.sample.as_deref().unwrap_or_default()
            );
        }
        self.tables(earlier).iter().for_each(|table| text.extend([aligned(table), "\n".into()]));
        text.extend([self.headline(), "\n".into()]);
        self.faults.iter().for_each(|fault| text.extend(["error: ", fault, "\n"]));
        text + if self.passed { "the load run has passed\n" } else { "the load run has failed\n" }
    }
}

fn aligned(table: &Table) -> String {
    let (shown, mut text) = (&table[..table.len().min(MOST_ROWS + 1)], String::new());
    let width = |column: usize| shown.iter().map(|row| row[column].chars().count()).max().unwrap_or(0).min(200);
    for row in shown {
        for (column, cell) in row.iter().map(|cell| cell.replace(char::is_control, " ")).enumerate() {
            let _ = if column == 0 {
                write!(text, "{cell:<0$}", width(0))
            } else {
                write!(text, "  {cell:>0$}", width(column))
            };
        }
        text.push('\n');
    }
    if table.len() > shown.len() {
        let _ = writeln!(text, "and {} more in the report", table.len() - shown.len());
    }
    text
}

/// Draws on standard error.
#[derive(Default)]
pub(crate) struct Live {
    lines: usize,
    shown: usize,
}

impl Live {
    pub(crate) fn show(&mut self, totals: &Totals) {
        let Some(point) = totals.timeline.last().filter(|_| totals.timeline.len() > self.shown) else { return };
        self.shown = totals.timeline.len();
        let line = format!(
            "{:>5} s  {} users  {} requests/s  p50 {}  p99 {}  {} errors\n",
            point.second + 1,
            point.users,
            point.requests,
            time(point.p50),
            time(point.p99),
            totals.all.failures
        );
        if !std::io::stderr().is_terminal() {
            return draw(if (point.second + 1).is_multiple_of(LOG_EVERY) { &line } else { "" });
        }
        let recent = &totals.timeline[totals.timeline.len().saturating_sub(60)..];
        let most = recent.iter().map(|point| point.requests).max().unwrap_or(0).max(1);
        let bars: String = recent
            .iter()
            .map(|point| ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'][(7 * point.requests / most) as usize])
            .collect();
        let of_agents = totals.agents.iter().take(10).map(|(name, (tally, requests))| {
            format!("         {name}: {requests} requests, {} errors\n", tally.failures)
        });
        let text = format!("{line}         {bars}\n{}", of_agents.collect::<String>());
        self.clear();
        self.lines = text.lines().count();
        // Without wrapping, or the lines could not be counted.
        draw(&format!("\x1b[?7l{text}\x1b[?7h"));
    }

    pub(crate) fn clear(&mut self) {
        draw(&"\x1b[1A\x1b[2K".repeat(std::mem::take(&mut self.lines)));
    }
}

fn draw(text: &str) {
    let _ = std::io::stderr().write_all(text.as_bytes());
}
