//! `gatf load`.

use std::sync::Arc;

use gatf_harness::{Attempt, Options, Suite as _};

use super::{Verdict, print_styled};
use crate::config::{Arguments, Choices, Config, Load, LoadChoices};
use crate::diagnostic::Problem;
use crate::load::{Live, Summary};
use crate::run::Suite;
use crate::run::load::{Passes, measure};

pub(super) fn run(config: Config, arguments: Arguments) -> Verdict {
    let choices = arguments.choices.clone();
    let (suite, options) = super::test::prepare(config, arguments);
    let suite = Arc::new(suite);
    // From here on Ctrl-C ends the run in good order.
    gatf_harness::is_interrupted();
    let passed = run_and_report(&suite, &choices, &options).map_err(|problems| suite.config.render(&problems));
    let errors = Vec::from_iter([passed.clone().err(), suite.tear_down().err()].into_iter().flatten());
    errors.iter().for_each(|error| eprintln!("{}", gatf_harness::report::plain(error)));
    if passed == Ok(true) && errors.is_empty() { Verdict::Passed } else { Verdict::Failed }
}

/// The profile that is named, or else that of upstream's switches, with the command line laid over it.
fn chosen(config: &Config, choices: &LoadChoices) -> Result<Load, Problem> {
    let known = match &choices.name {
        Some(name) => Some(config.loads.iter().find(|load| load.name == *name).ok_or_else(|| {
            Problem::new(format!("gatf.toml has no `[load.{name}]`"))
                .suggest(name, config.loads.iter().map(|load| &*load.name))
        })?),
        None => config.loads.iter().find(|load| load.replaces_tests),
    };
    let mut load = known.cloned().unwrap_or_else(|| Load { name: "load".into(), ..Load::default() });
    load.profile = load.profile.under(&choices.profile);
    load.profile
        .check()
        .map_err(|cause| Problem::new(cause).help("for instance: gatf load --users 10 --duration 30s"))?;
    Ok(load)
}

fn run_and_report(suite: &Arc<Suite>, choices: &Choices, options: &Options) -> Result<bool, Vec<Problem>> {
    let (config, one) = (&suite.config, |problem| vec![problem]);
    if !config.errors.is_empty() {
        return Err(config.errors.clone());
    }
    let load = chosen(config, &choices.load).map_err(one)?;
    // Now, since it may be the very file that this run writes.
    let earlier = choices.load.baseline.as_deref().map(Summary::read).transpose().map_err(one)?;
    let (attempt, mut live) = (Attempt::unscheduled(suite.clone()), Live::default());
    let (tests, watch) = (suite.tests_for(&load, options)?, &mut |totals: &_| live.show(totals));
    let summary = if choices.load.agents.are_wanted() {
        crate::agents::coordinate((config, choices), &load, &tests, watch)
    } else {
        measure(Passes::new(suite, tests, &attempt)?, (&load.name, &load.profile, config.seed), &attempt, watch)
    };
    live.clear();
    let summary = summary.map_err(one)?;
    print_styled(&summary.text(earlier.as_ref()), options);
    let page = summary.save(&config.report_dir, earlier.as_ref()).map_err(one)?;
    super::print(&format!("report: {}\n", config.site.shown(&page)));
    Ok(summary.passed)
}
