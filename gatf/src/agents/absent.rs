//! Stands in for the module in a build without the feature `agents`.

use crate::config::{AgentArguments, Choices, Config, Load};
use crate::diagnostic::Problem;
use crate::load::{Summary, Totals};

fn absent() -> Problem {
    Problem::new("this needs gatf's feature `agents`").help("add it to the `features` of gatf in Cargo.toml")
}

pub(crate) fn serve(_: &AgentArguments) -> Result<(), Problem> {
    Err(absent())
}

pub(crate) fn coordinate(
    _: (&Config, &Choices),
    _: &Load,
    _: &[gatf_harness::Test<crate::plan::Job>],
    _: &mut dyn FnMut(&Totals),
) -> Result<Summary, Problem> {
    Err(absent())
}
