//! What coordinators and agents say to each other, and where.
//!
//! Calls and beats are plain messages, which are repeated and so may be lost. Notes must all arrive, and go through a
//! stream.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::hooks;
use crate::load::Slice;

pub(super) const CALLS: &str = "gatf.calls";
pub(super) const NOTES: &str = "gatf.notes";
/// How often each side shows that it is alive.
pub(super) const PULSE: Duration = Duration::from_millis(500);

/// Of a run or an agent.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Id(pub(super) u64);

impl Id {
    pub(super) fn new() -> Result<Self, String> {
        // fastrand's seed comes from the clock, and machines may start at once.
        Ok(Self(crate::http::tls::unguessable()?.iter().take(8).fold(0, |id, byte| id << 8 | u64::from(*byte))))
    }

    pub(super) fn beats(self) -> String {
        format!("gatf.beats.{}", self.0)
    }

    pub(super) fn notes(self) -> String {
        format!("{NOTES}.{}", self.0)
    }

    pub(super) fn order(self) -> String {
        format!("{}/order", self.0)
    }

    pub(super) fn suite(self) -> String {
        format!("{}/suite", self.0)
    }

    pub(super) fn artifacts(self, agent: Self) -> String {
        format!("{}/artifacts/{}", self.0, agent.0)
    }
}

/// Asks idle agents to join a run.
#[derive(Serialize, Deserialize)]
pub(super) struct Call {
    pub(super) run: Id,
    pub(super) build: Build,
    pub(super) patience: Duration,
}

/// Where a run stands.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) enum Beat {
    Gather,
    /// Those that take part, in the order of their shares.
    Prepare(Vec<Id>),
    /// With the time since the start, so that no clocks need agree.
    Go(Duration),
    Stop,
}

/// A line of what an agent tells its coordinator.
#[derive(Serialize, Deserialize)]
pub(crate) enum Note {
    Hello {
        name: String,
    },
    Unfit {
        name: String,
        reason: String,
    },
    Ready,
    Slice(Slice),
    /// It has played its share to the end.
    Whole,
    Fault(String),
    Warning(String),
    Bye {
        has_artifacts: bool,
    },
}

impl Note {
    pub(crate) fn line(&self) -> Vec<u8> {
        [json(self), vec![b'\n']].concat()
    }
}

pub(super) fn json(value: &impl Serialize) -> Vec<u8> {
    serde_json::to_vec(value).unwrap_or_default()
}

/// What must be the same on both sides, or an agent would leave out checks without anyone knowing.
#[derive(Serialize, Deserialize)]
pub(super) struct Build {
    version: String,
    /// Each function's title, and where and when it applies.
    functions: Vec<(String, String)>,
}

impl Build {
    pub(super) fn own() -> Self {
        let of_function = |own: &&hooks::Registration| {
            (own.title(), format!("{:?}", (own.module, own.tag, own.path, own.order, own.shared, own.live, own.auto)))
        };
        let world = hooks::cucumber::world().map(|_| ("a cucumber world".to_owned(), String::new()));
        let functions = hooks::all().iter().map(of_function).chain(world).collect();
        Self { version: env!("CARGO_PKG_VERSION").into(), functions }
    }

    /// Why an agent of this build cannot serve a coordinator of that one.
    pub(super) fn unfit_for(&self, wanted: &Self) -> Option<String> {
        let only_in = |one: &Self, other: &Self| {
            one.functions.iter().find(|function| !other.functions.contains(function)).map(|(title, _)| title.clone())
        };
        if self.version != wanted.version {
            Some(format!("it is gatf {}, not {}", self.version, wanted.version))
        } else if let Some(title) = only_in(wanted, self) {
            Some(format!("it lacks {title}; start it in the same package"))
        } else {
            only_in(self, wanted).map(|title| format!("it has {title}, which this suite has not"))
        }
    }
}
