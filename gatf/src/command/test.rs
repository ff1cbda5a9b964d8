//! `gatf test`, and what `cargo test` and nextest run.

use std::path::Path;

use gatf_harness::{Conclusion, Label, Options, Part};

use super::Verdict;
use crate::config::{Arguments, Choices, Config};
use crate::diagnostic::SourceFile;
use crate::hooks;
use crate::pattern::Pattern;
use crate::report::{RESULTS, github};
use crate::run::Suite;

/// Tests wait on the network, so the cores say little. This is what browsers allow themselves per server, and with
/// more, one whose backlog is 5, as Python's is, drops connections that then wait a second to try again.
const WORKERS: usize = 6;

pub(super) fn run(config: Config, arguments: Arguments) -> Conclusion {
    let prints_json = arguments.choices.prints_json;
    let (suite, options) = prepare(config, arguments);
    run_prepared(suite, &options, prints_json)
}

pub(super) fn run_prepared(suite: Suite, options: &Options, prints_json: bool) -> Conclusion {
    // A runner reads standard output itself.
    if !prints_json || !options.standalone || options.list {
        return gatf_harness::run(suite, options);
    }
    let path = suite.config.report_dir.join(RESULTS);
    let conclusion = gatf_harness::with_stdout_on_stderr(|| gatf_harness::run(suite, options));
    // A target that has none of the tests leaves an earlier run's results.
    if conclusion.matched + conclusion.failed > 0 {
        super::print(&std::fs::read_to_string(path).unwrap_or_default());
    }
    conclusion
}

pub(super) fn verdict(conclusion: Conclusion) -> Verdict {
    match conclusion {
        _ if conclusion.failed > 0 => Verdict::Failed,
        _ if conclusion.matched == 0 => Verdict::NothingSelected,
        _ => Verdict::Passed,
    }
}

/// Fills in what the command line leaves to the config, and turns paths and `--grep` into the harness's filters.
pub(super) fn prepare(mut config: Config, arguments: Arguments) -> (Suite, Options) {
    let Arguments { mut options, mut choices, .. } = arguments;
    choices.reporters.json |= choices.prints_json || choices.yaml.report_dir.is_some();
    let by_default = || match std::env::var("NEXTEST_TEST_THREADS")
        .ok()
        .filter(|_| gatf_harness::nextest_run_id(&options).is_some())
    {
        Some(threads) => threads.parse().unwrap_or(1),
        // Upstream runs one case at a time, and its suites count on that.
        None if config.upstream => 1,
        None if hooks::tests_bring_their_servers(&config) => gatf_harness::cores().max(WORKERS),
        None => WORKERS,
    };
    options.workers = Some(options.workers.or(config.workers).unwrap_or_else(by_default));
    options.retries = options.retries.or(config.retries);
    options.timeout = options.timeout.or(config.timeout);
    config.timeout = options.timeout;
    options.annotate = github::annotator(&config).filter(|_| choices.reporters.github);

    let Choices { grep, grep_invert, paths, lines, .. } = choices.clone();
    if !grep.is_empty() {
        options.also = Some(Box::new(move |part| has_match(&grep, &part.label)));
    }
    if !grep_invert.is_empty() || !paths.is_empty() {
        let test_dir = config.test_dir.canonicalize().unwrap_or_else(|_| config.test_dir.clone());
        let lines = Vec::from_iter(lines.into_iter().map(|(path, line)| (tests_at(&path, line), path)));
        let in_paths = move |part: &Part| {
            let file = test_dir.join(&part.label.file);
            let mut named = lines.iter().filter(|(_, path)| *path == file && !part.opaque).peekable();
            (paths.is_empty() || paths.iter().any(|path| file.starts_with(path)))
                && (named.peek().is_none() || named.any(|(lines, _)| lines.contains(&part.label.line)))
        };
        // A result without a file is a failure of the whole suite, which no path may hide.
        let is_wanted = move |part: &Part| {
            (part.label.file.is_empty() || in_paths(part)) && (part.opaque || !has_match(&grep_invert, &part.label))
        };
        options.only = Some(Box::new(is_wanted));
    }
    (Suite::new(config, choices, &options), options)
}

/// The lines of the tests that a line of a feature stands for.
fn tests_at(path: &Path, line: usize) -> Vec<usize> {
    let Ok(feature) = SourceFile::read(path).and_then(|source| crate::gherkin::parse(&source)) else {
        return Vec::new();
    };
    feature.places_at(line).into_iter().map(|place| feature.line_of(place)).collect()
}

/// The title that is searched has the description's tags after it, and no row number.
fn has_match(patterns: &[Pattern], label: &Label) -> bool {
    let mut title = label.title();
    title.truncate(title.rfind(" [row ").unwrap_or(title.len()));
    for tag in &label.tags {
        if !label.name.split_whitespace().any(|word| crate::model::tag_in(word) == Some(tag)) {
            title.extend([" @", tag]);
        }
    }
    patterns.iter().any(|pattern| pattern.matches(&title) == Ok(true))
}
