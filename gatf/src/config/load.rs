//! `[load.NAME]`, and upstream's switches that run a whole suite as load.

use std::time::Duration;

use gatf_harness::args::{duration, number};
use gatf_harness::select::TagExpression;

use super::Placed;
use crate::diagnostic::Problem;
use crate::load::Profile;
use crate::parse::Node;
use crate::parse::fields::{Field, Shape, TEXTS, fields};

/// The name of the profile that upstream's switches make.
pub(crate) const OF_THE_SUITE: &str = "suite";

#[derive(Clone, Default)]
pub(crate) struct Load {
    pub(crate) name: String,
    pub(crate) profile: Profile,
    /// Files and folders of the suite. With none, it is all.
    pub(crate) paths: Vec<String>,
    pub(crate) tags: Vec<TagExpression>,
    /// It runs in place of the tests.
    pub(crate) replaces_tests: bool,
}

pub(super) const KEYS: &[Field<Load>] = fields! {
    "users": Shape::Integer => |load, node| load.profile.users = Some(number(node.raw()?)?);
    "rate": Shape::Any => |load, node| load.profile.rate = Some(Profile::read_rate(node.raw()?)?);
    "duration" => |load, node| load.profile.duration = Some(duration(node.raw()?)?);
    "rampUp" => |load, node| load.profile.ramp_up = Some(duration(node.raw()?)?);
    "iterations": Shape::Integer => |load, node| load.profile.iterations = Some(number(node.raw()?)?);
    "grace" => |load, node| load.profile.grace = Some(duration(node.raw()?)?);
    "stages": TEXTS => |load, node| load.profile.stages = parsed(node)?;
    "thresholds": TEXTS => |load, node| load.profile.thresholds = parsed(node)?;
    "paths": TEXTS => |load, node| load.paths = node.words()?;
    "tags": TEXTS => |load, node| load.tags = parsed(node)?;
};

pub(crate) fn parsed<T: std::str::FromStr<Err = String>>(list: &Node) -> Result<Vec<T>, Problem> {
    list.list()?.into_iter().map(|item| item.raw()?.parse().map_err(|cause: String| item.problem(cause))).collect()
}

#[derive(Default)]
pub(super) struct Switches {
    pub(super) users: i64,
    pub(super) ramp_up: i64,
    pub(super) is_enabled: Option<Placed<()>>,
    pub(super) time: i64,
    pub(super) passes: i64,
    pub(super) distributed: Option<Placed<()>>,
}

impl Switches {
    /// Nothing if the suite runs once, as tests.
    pub(super) fn load(&self, warnings: &mut Vec<Problem>) -> Result<Option<Load>, Problem> {
        let time = |milliseconds: i64| Duration::from_millis(milliseconds.max(0).unsigned_abs());
        let is_timed = self.is_enabled.is_some() && self.time > 10_000;
        if let Some(switch) = self.is_enabled.as_ref().filter(|_| !is_timed && self.passes <= 1) {
            warnings.push(
                switch.blame(Problem::new("this has no effect, since `loadTestingTime` is not above 10000").warning()),
            );
        } else if let Some(switch) = self.distributed.as_ref().filter(|_| is_timed) {
            let help =
                "start `gatf agent --nats URL` on each node, remove this, and run `gatf load --nats URL --agents N`";
            return Err(switch.blame(
                Problem::new("`distributedNodes` and `gatf -listener` have given way to agents on NATS").help(help),
            ));
        }
        if !is_timed && self.users <= 1 && self.passes <= 1 {
            return Ok(None);
        }
        let passes = (self.passes > 1 || !is_timed).then_some(self.passes.max(1).unsigned_abs());
        let duration = passes.is_none().then(|| time(self.time));
        let ramp_up = Some(time(self.ramp_up).min(duration.unwrap_or(Duration::MAX)));
        let profile =
            Profile { users: usize::try_from(self.users.max(1)).ok(), duration, ramp_up, passes, ..Profile::default() };
        profile.check()?;
        Ok(Some(Load { name: OF_THE_SUITE.into(), profile, replaces_tests: true, ..Load::default() }))
    }
}
