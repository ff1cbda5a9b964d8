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
    let (config, measured) = (&suite.config, measure_here_or_there(&suite, &choices, &options));
    let torn_down = suite.tear_down().map_err(|error| eprintln!("{}", gatf_harness::report::plain(&error)));
    let reported = measured.and_then(|(mut summary, earlier)| {
        torn_down.unwrap_or_else(|()| summary.fail("the teardown has failed".into()));
        print_styled(&summary.text(earlier.as_ref()), &options);
        let page = summary.save(&config.report_dir, earlier.as_ref()).map_err(|problem| vec![problem])?;
        super::print(&format!("report: {}\n", config.site.shown(&page)));
        Ok(summary.passed)
    });
    let passed = reported.map_err(|problems| eprintln!("{}", gatf_harness::report::plain(&config.render(&problems))));
    if passed == Ok(true) { Verdict::Passed } else { Verdict::Failed }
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

/// Gives this run, and the one to compare it with.
fn measure_here_or_there(
    suite: &Arc<Suite>,
    choices: &Choices,
    options: &Options,
) -> Result<(Summary, Option<Summary>), Vec<Problem>> {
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
    Ok((summary.map_err(one)?, earlier))
}
