//! What a coordinator knows of its agents, from their notes. A run passes only if each has said that its share is whole.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::broker::Piece;
use super::protocol::{Id, Note};
use crate::load::{Slice, Totals};

const LONGEST_NOTE: usize = 64 << 20;
const LONGEST_NAME: usize = 64;
/// An agent that counts a second later than this has stood still, or is overloaded.
const LATEST_SLICE: Duration = Duration::from_secs(2);

#[derive(Default)]
pub(super) struct Crew {
    wanted: usize,
    pub(super) members: Vec<Member>,
    /// Each agent that cannot serve this run, with the reason.
    pub(super) unfit: Vec<String>,
    /// No agent can join or leave any more.
    pub(super) is_complete: bool,
    pub(super) totals: Totals,
    pub(super) faults: Vec<String>,
    pub(super) warnings: Vec<String>,
    /// Where each agent's folder of artifacts will be, as it is shown.
    artifacts: PathBuf,
}

pub(super) struct Member {
    pub(super) id: Id,
    /// Fit to be a folder's.
    pub(super) name: String,
    heard: Instant,
    pieces: u64,
    /// The start of a note whose rest has yet to come.
    unread: Vec<u8>,
    seconds: u64,
    pub(super) is_ready: bool,
    is_whole: bool,
    was_late: bool,
    pub(super) is_gone: bool,
    pub(super) has_artifacts: bool,
}

impl Crew {
    pub(super) fn new(wanted: usize, artifacts: &Path) -> Self {
        let mut crew = Self { wanted, artifacts: artifacts.to_owned(), ..Self::default() };
        crew.totals.sources = wanted;
        crew
    }

    pub(super) fn take(&mut self, piece: Piece) {
        let index = match self.members.iter().position(|member| member.id == piece.agent) {
            Some(index) => index,
            None if self.admits(&piece) => self.members.len() - 1,
            None => return,
        };
        let member = &mut self.members[index];
        // The broker drops a repeat only within its window, and may forget that in a restart.
        if member.is_gone || piece.number < member.pieces {
            return;
        } else if piece.number > member.pieces {
            return self.give_up(index, "has sent figures that the broker has lost");
        } else if member.unread.len() > LONGEST_NOTE {
            return self.give_up(index, &format!("has sent more than {} MiB for one second", LONGEST_NOTE >> 20));
        }
        (member.pieces, member.heard) = (member.pieces + 1, Instant::now());
        member.unread.extend_from_slice(&piece.bytes);
        for line in whole_lines(&mut member.unread).split(|byte| *byte == b'\n').filter(|line| !line.is_empty()) {
            match serde_json::from_slice(line) {
                Ok(note) => self.read(index, note),
                Err(error) => return self.give_up(index, &format!("has sent what cannot be read: {error}")),
            }
        }
    }

    fn admits(&mut self, piece: &Piece) -> bool {
        let first = piece.bytes.split(|byte| *byte == b'\n').next().filter(|_| piece.number == 0);
        match first.and_then(|line| serde_json::from_slice(line).ok()) {
            Some(Note::Hello { name }) if !self.is_complete && self.members.len() < self.wanted => {
                let name = plain_name(&name);
                let mut names = std::iter::once(name.clone()).chain((2..).map(|count| format!("{name}-{count}")));
                let is_free = |name: &String| self.members.iter().all(|other| !other.name.eq_ignore_ascii_case(name));
                self.members.push(Member {
                    id: piece.agent,
                    name: names.find(is_free).unwrap_or_default(),
                    heard: Instant::now(),
                    pieces: 0,
                    unread: Vec::new(),
                    seconds: 0,
                    is_ready: false,
                    is_whole: false,
                    was_late: false,
                    is_gone: false,
                    has_artifacts: false,
                });
                return true;
            }
            Some(Note::Unfit { name, reason }) => self.unfit.push(format!("{}: {reason}", plain_name(&name))),
            _ => {}
        }
        false
    }

    fn read(&mut self, index: usize, note: Note) {
        let member = &mut self.members[index];
        match note {
            Note::Hello { .. } | Note::Unfit { .. } => {}
            Note::Ready => member.is_ready = true,
            Note::Slice(slice) if slice.second != member.seconds => self.give_up(index, "has skipped a second"),
            Note::Slice(mut slice) => {
                let (there, here) = (super::part::attachments(), self.artifacts.join(&member.name));
                for sample in slice.failures.iter_mut().filter_map(|failure| failure.sample.as_mut()) {
                    *sample = sample.replace(&*there.to_string_lossy(), &here.to_string_lossy());
                }
                member.seconds += 1;
                let lateness = slice.elapsed.saturating_sub(Duration::from_secs(member.seconds));
                if lateness > LATEST_SLICE && !std::mem::replace(&mut member.was_late, true) {
                    let name = &member.name;
                    self.warnings
                        .push(format!("agent `{name}` stood still for {lateness:.1?}, and so may its load have"));
                }
                self.totals.add(&member.name, slice);
                self.pad();
            }
            Note::Whole => member.is_whole = true,
            Note::Fault(cause) => self.blame(index, &format!("has failed: {cause}")),
            Note::Warning(text) => self.warnings.push(format!("agent `{}`: {text}", member.name)),
            Note::Bye { has_artifacts } => {
                (member.is_gone, member.has_artifacts) = (true, has_artifacts);
                // After a fault, all are told to stop.
                if !member.is_whole && self.faults.is_empty() {
                    self.blame(index, "was stopped before the end");
                }
            }
        }
    }

    /// A second is shown once all have reported it, so this reports for those that have left.
    fn pad(&mut self) {
        let reached = self.members.iter().map(|member| member.seconds).max().unwrap_or(0);
        for member in self.members.iter_mut().filter(|member| member.is_gone) {
            for second in std::mem::replace(&mut member.seconds, reached)..reached {
                self.totals.add(&member.name, Slice { second, ..Slice::default() });
            }
        }
    }

    /// Gives up those that have been silent for too long, and takes no more once there are enough.
    pub(super) fn review(&mut self, is_overdue: impl Fn(Instant) -> bool) {
        for index in 0..self.members.len() {
            let Member { is_gone, heard, seconds, .. } = self.members[index];
            if !is_gone && is_overdue(heard) {
                self.give_up(index, &format!("has fallen silent; the report has its first {seconds} s"));
            }
        }
        if !self.is_complete {
            self.members.retain(|member| !member.is_gone);
            self.is_complete = self.members.len() == self.wanted;
        }
    }

    pub(super) fn give_up(&mut self, index: usize, what: &str) {
        self.members[index].is_gone = true;
        self.blame(index, what);
    }

    /// Until the crew is complete, another can take its place.
    fn blame(&mut self, index: usize, what: &str) {
        self.faults.extend(self.is_complete.then(|| format!("agent `{}` {what}", self.members[index].name)));
    }
}

/// Takes them out of `bytes`.
pub(super) fn whole_lines(bytes: &mut Vec<u8>) -> Vec<u8> {
    let end = memchr::memrchr(b'\n', bytes).map_or(0, |last| last + 1);
    bytes.drain(..end).collect()
}

fn plain_name(name: &str) -> String {
    let plain = |letter: char| if letter.is_ascii_alphanumeric() || letter == '_' { letter } else { '-' };
    if name.is_empty() { "agent".into() } else { name.chars().take(LONGEST_NAME).map(plain).collect() }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::load::Summary;

    /// The name, the requests and the faults after these pieces of one agent's whole run.
    fn check(numbers: &[usize]) -> (String, u64, Vec<String>) {
        let slice = |second| Note::Slice(Slice { second, requests: 5, ..Slice::default() }).line();
        let (first, end) = (slice(0), [Note::Whole.line(), Note::Bye { has_artifacts: false }.line()].concat());
        let pieces = [&Note::Hello { name: "../a".into() }.line(), &first[..9], &first[9..], &slice(1), &end];
        let mut crew = Crew::new(1, Path::new(""));
        for &number in numbers {
            crew.take(Piece { agent: Id(1), number: number as u64, bytes: pieces[number].to_vec().into() });
            crew.review(|_| false);
        }
        (crew.members.remove(0).name, Summary::of("", crew.totals, &[], Vec::new()).requests, crew.faults)
    }

    #[test]
    fn a_repeat_counts_once_and_a_gap_is_a_fault() {
        assert_eq!(check(&[0, 0, 1, 1, 2, 3, 2, 3, 4, 4]), ("---a".into(), 10, Vec::new()));
        let (_, requests, faults) = check(&[0, 1, 2, 4]);
        assert!(requests == 5 && faults[0].contains("the broker has lost"));
    }

    #[test]
    fn an_agent_that_stood_still_is_named_once() {
        let slice =
            |second, elapsed| Note::Slice(Slice { second, elapsed: Duration::from_secs(elapsed), ..Slice::default() });
        let notes = [Note::Hello { name: "a".into() }, slice(0, 1), slice(1, 6), slice(2, 6)];
        let mut crew = Crew::new(1, Path::new(""));
        crew.take(Piece { agent: Id(1), number: 0, bytes: notes.map(|note| note.line()).concat().into() });
        assert_eq!(crew.warnings, ["agent `a` stood still for 4.0s, and so may its load have"]);
    }
}
