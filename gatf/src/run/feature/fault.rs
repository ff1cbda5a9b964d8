//! Why a step has failed.

use crate::diagnostic::Problem;

#[derive(Clone)]
pub(in crate::run) struct Fault(pub(in crate::run) Vec<Problem>);

impl Fault {
    pub(in crate::run) fn map(self, change: impl FnMut(Problem) -> Problem) -> Self {
        Self(self.0.into_iter().map(change).collect())
    }

    /// For JavaScript to read.
    pub(in crate::run) fn message(&self) -> String {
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
