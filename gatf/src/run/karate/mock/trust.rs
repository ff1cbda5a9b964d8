//! Keeps what a mock's requests say from running as code, and what has failed to run from being served.
//!
//! A string does not tell where it came from: it may have been stored, decoded or cut up. So in a mock, code in a
//! string runs only if the mock's own files spell it.

use std::borrow::Cow;
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::super::markers::operator;
use super::super::value::Val;
use super::super::{Fault, Res, Session};
use crate::diagnostic::{Problem, SourceFile};
use crate::run::mock::Files;
use crate::value::Value;

pub(super) struct Trust {
    files: Arc<Files>,
    /// Those that have been searched, as [`bare`] gives them.
    texts: RefCell<BTreeMap<PathBuf, String>>,
    /// What the running `match` expects, as it is written, and the markers that have been made from that.
    expected: RefCell<Vec<String>>,
    /// A suffix that no request can know, which sets a script's own strings apart until they are filled in.
    seal: String,
    /// The embedded expressions that have failed, and why.
    unfilled: RefCell<BTreeMap<String, Fault>>,
}

/// The same for a string and for its literal.
fn bare(text: &str) -> String {
    text.replace('\\', "").replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
}

/// Whether what follows a `#(` is meant for the matcher, and is not filled in before.
fn is_for_the_matcher(js: &str) -> bool {
    operator(js).is_some() || js.starts_with(['_', '$'])
}

/// Adds the suffix to each string with a `#(` that is a whole member or item of a literal. One that the script
/// compares or joins must stay as it is.
fn seal(js: &str, suffix: &str) -> String {
    let (mut sealed, mut rest) = (String::new(), js);
    let is_literal = js.trim_start_matches(['(', ' ', '\n']).starts_with(['{', '[']);
    while let Some(start) = rest.find(['\'', '"', '`']).filter(|_| is_literal) {
        let (quote, mut is_escaped) = (char::from(rest.as_bytes()[start]), false);
        let closes = |letter| {
            !std::mem::take(&mut is_escaped) && {
                is_escaped = letter == '\\';
                letter == quote
            }
        };
        let Some(end) = rest[start + 1..].find(closes).map(|length| start + 1 + length) else { break };
        let around = (rest[..start].trim_end().chars().last(), rest[end + 1..].trim_start().chars().next());
        let is_value = matches!(around, (Some(':' | '[' | ','), Some(',' | '}' | ']')) | (Some('?'), Some(':')));
        let suffix = if is_value && rest[start..end].contains("#(") { suffix } else { "" };
        sealed.extend([&rest[..end], suffix, &rest[end..=end]]);
        rest = &rest[end + 1..];
    }
    sealed + rest
}

impl Trust {
    pub(super) fn new(files: Arc<Files>) -> Self {
        let (texts, expected, unfilled) = Default::default();
        Self { files, texts, expected, seal: format!("{:x}", fastrand::u64(..)), unfilled }
    }

    fn spells(&self, marker: &str) -> bool {
        let wanted = bare(marker);
        if self.expected.borrow().iter().any(|text| text.contains(&wanted)) {
            return true;
        }
        // The files have one of these for each value that they embed, and a request must not pick among them.
        if marker.strip_prefix("#(").is_some_and(|js| !is_for_the_matcher(js)) {
            return self.unfilled.borrow().contains_key(marker);
        }
        let read = |path: &PathBuf| SourceFile::read(path).map(|source| bare(&source.text)).unwrap_or_default();
        let texts = &mut *self.texts.borrow_mut();
        self.files.paths().into_iter().any(|path| texts.entry(path).or_insert_with_key(read).contains(&wanted))
    }
}

fn holds(value: &Value<'_>, wanted: &str) -> bool {
    match value {
        Value::String(text) => text.contains(wanted),
        Value::Array(items) => items.iter().any(|item| holds(item, wanted)),
        other => other.members().iter().any(|(_, member)| holds(member, wanted)),
    }
}

impl Session {
    fn trust(&self) -> Option<&Trust> {
        self.mocking.served.get().map(|served| &served.trust)
    }

    /// Notes a file that is being read, and returns whether the code in it may run. What `karate.write` has written
    /// may have come from a request.
    pub(in super::super) fn is_own_file(&self, path: &Path) -> bool {
        let Some(trust) = self.trust() else { return true };
        let written = self.stage.config().site.root.join("target");
        let is_written = |path: &Path| path.canonicalize().is_ok_and(|real| real.starts_with(&written));
        let is_own = !is_written(path) || self.frames().iter().all(|frame| is_written(&frame.feature.source.path));
        if is_own {
            trust.files.add(path);
        }
        is_own
    }

    /// A `match` begins that expects this.
    pub(in super::super) fn expect_markers_in(&self, written: &str) {
        self.trust().inspect(|trust| drop(trust.expected.replace(vec![bare(written)])));
    }

    /// For a marker that has been made from one that may run.
    pub(in super::super) fn vouch_for(&self, marker: &str) {
        if let Some(trust) = self.trust().filter(|trust| !trust.expected.borrow().contains(&bare(marker))) {
            trust.expected.borrow_mut().push(bare(marker));
        }
    }

    /// Whether the code in a marker may run. If not, it is just a text.
    pub(in super::super) fn may_run(&self, marker: &str) -> bool {
        let may = self.trust().is_none_or(|trust| trust.spells(marker));
        if !may {
            self.log(&format!("`{marker}` is compared as a text, since it is not written in the mock's own files"));
        }
        may
    }

    /// A script whose result will be searched for the `#(…)` that it spells. A request could spell the same.
    pub(in super::super) fn sealed<'a>(&self, js: &'a str) -> Cow<'a, str> {
        self.trust().map_or(js.into(), |trust| seal(js, &trust.seal).into())
    }

    /// A string of such a result as it was written, and whether it may have come from a request.
    pub(in super::super) fn unsealed<'a>(&self, text: &'a str) -> (&'a str, bool) {
        let Some(trust) = self.trust() else { return (text, false) };
        text.strip_suffix(&trust.seal).map_or((text, true), |own| (own, false))
    }

    /// An embedded expression has failed, and stays as it is. That is an error only if it is about to be served.
    pub(in super::super) fn note_unfilled(&self, js: &str, fault: &Fault) {
        let Some(trust) = self.trust() else { return };
        let (feature, written) = (&self.frame().feature, format!("#({js})"));
        let place = |problem: Problem| {
            let problem = problem.note("note", format!("`{written}` would have been served as it is written"));
            let own = feature.scenarios[self.frame().place.scenario].heading.span.start;
            let found =
                feature.source.text[own..].find(&written).map(|at| own + at).or(feature.source.text.find(&written));
            found.into_iter().fold(problem, |problem, at| feature.blame(problem, &(at..at + written.len())))
        };
        trust.unfilled.borrow_mut().insert(written.clone(), fault.clone().map(place));
    }

    pub(super) fn refuse_unfilled(&self, served: &Val) -> Res<()> {
        let Some(trust) = self.trust().filter(|trust| !trust.unfilled.borrow().is_empty()) else { return Ok(()) };
        let value = if served.kind() == "bytes" { Cow::Owned(Value::string(served.text()?)) } else { served.json()? };
        let unfilled = trust.unfilled.borrow();
        unfilled.iter().find(|(written, _)| holds(&value, written)).map_or(Ok(()), |(_, fault)| Err(fault.clone()))
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_the_values_of_a_literal_are_sealed() {
        for sealed in [
            r#"({ a: '#(a)!', b: ["it's #(b)!", 'plain', c ? '##(d[\'e\'])!' : '#(f)!'] })"#,
            "({ is: text.startsWith('#('), same: text == '#(a)', '#(key)': '#(' + a })",
            "(c ? '#(a)' : ['#(b)'",
        ] {
            assert_eq!(super::seal(&sealed.replace('!', ""), "!"), sealed);
        }
    }
}
