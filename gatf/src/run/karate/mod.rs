//! Gives Karate's steps their effect.
//!
//! Literals, variables and plain paths are evaluated here, so that a scenario without JavaScript needs no engine.

mod call;
mod driver;
mod edit;
mod embed;
mod evaluate;
mod example;
mod files;
mod hooks;
mod js;
mod markers;
mod matching;
pub(super) mod mock;
mod once;
mod packed;
mod request;
mod response;
mod scenario;
mod scope;
mod send;
mod session;
mod settings;
mod steps;
mod template;
mod value;

pub(super) use example::Example;
pub(super) use files::Sources;
pub(super) use hooks::LateHook;
pub(crate) use packed::Packed;
pub(super) use scenario::Scenario;
pub(super) use session::Session;
pub(super) use steps::check;

use crate::diagnostic::Problem;

/// Why a step has failed.
#[derive(Clone)]
pub(super) struct Fault(pub(super) Vec<Problem>);

type Res<T> = Result<T, Fault>;

impl Fault {
    fn map(self, change: impl Fn(Problem) -> Problem) -> Self {
        Self(self.0.into_iter().map(change).collect())
    }

    /// For JavaScript to read.
    fn message(&self) -> String {
        Vec::from_iter(self.0.iter().map(Problem::in_words)).join("\n")
    }
}

impl From<Vec<Problem>> for Fault {
    fn from(problems: Vec<Problem>) -> Self {
        Self(problems)
    }
}

impl From<Problem> for Fault {
    fn from(problem: Problem) -> Self {
        Self(vec![problem])
    }
}

impl From<String> for Fault {
    fn from(message: String) -> Self {
        Problem::new(message).into()
    }
}

impl From<&str> for Fault {
    fn from(message: &str) -> Self {
        Problem::new(message).into()
    }
}
