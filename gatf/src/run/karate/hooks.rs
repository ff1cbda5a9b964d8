//! The functions that `configure` sets to run around a scenario that is a test.

use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::packed::Packed;
use super::value::Val;
use super::{Fault, Res, Session};
use crate::diagnostic::{Problem, render};
use crate::gherkin::Place;
use crate::hooks::Carried;
use crate::run::Suite;
use crate::run::feature::Stage;
use crate::run::question::Question;
use crate::value::Value;

/// An `afterFeature` or `afterScenarioOutline`. No test knows that it is the last, so it runs at the end of the run.
#[derive(Serialize, Deserialize)]
pub(in crate::run) struct LateHook {
    key: String,
    source: String,
    feature: PathBuf,
    place: Place,
    variables: Packed,
    carried: Carried,
}

impl Session {
    pub(super) fn hook(&self, key: &str) -> Res<()> {
        let Some(function) = self.scope().settings().get(key).cloned() else { return Ok(()) };
        self.call_hook(key, &function)
    }

    fn call_hook(&self, key: &str, function: &Val) -> Res<()> {
        let fault = self.invoke(function, &[]).err().or(self.frame().failure.take());
        fault.map_or(Ok(()), |fault| Err(fault.map(|problem| problem.note("in", format!("the `{key}` function")))))
    }

    pub(super) fn after_scenario(&self) -> Res<()> {
        let (frame, done) = (self.frame(), self.hook("afterScenario"));
        let (settings, feature, place) = (frame.scope.settings(), &frame.feature.source.path, frame.place);
        // The run's hooks go in the order of their names, so that the feature's comes last.
        for (key, order) in
            [("afterScenarioOutline", place.examples.map(|_| place.scenario)), ("afterFeature", Some(usize::MAX))]
        {
            let (Some(function), Some(order)) = (settings.get(key), order) else { continue };
            let variables = Packed::of(&Val::map(frame.scope.own()?)?, &mut Vec::new())?;
            let carried = self.stage.context.state().carried.clone();
            let hook = LateHook {
                key: key.to_owned(),
                source: function.text()?,
                feature: feature.clone(),
                place,
                variables,
                carried,
            };
            Question::AtTheEnd(format!("{} {order:020}", feature.display()), hook).put::<()>(&self.stage.attempt)?;
        }
        done
    }

    /// Whether the steps go on, if the function says.
    pub(super) fn on_step_failure(&self, fault: &Fault, step: &str) -> Res<Option<bool>> {
        let (frames, settings) = (self.frames(), self.scope().settings());
        let (Some(function), [frame]) = (settings.get("onStepFailure"), &frames[..]) else { return Ok(None) };
        let facts = Value::object([
            ("error", Value::string(fault.message())),
            ("step", Value::object([("text", Value::string(step))])),
            ("scenarioName", Value::string(self.scenario_name()?)),
            ("featureName", Value::string(&frame.feature.heading.name)),
        ]);
        let verdict = self.helper("onStepFailure", &[function.clone(), facts.into()]);
        let verdict = verdict.map_err(|own| Fault([fault.0.clone(), own.0].concat()))?;
        Ok((!verdict.is_null()).then(|| verdict.is_true()))
    }
}

impl LateHook {
    pub(in crate::run) fn run(self, suite: Arc<Suite>) -> Result<(), String> {
        let run = |stage: &Rc<Stage>| {
            let feature = stage.suite.karate.feature(&self.feature)?;
            if self.place.scenario >= feature.scenarios.len() {
                return Err(Problem::new(format!("{} has changed during the run", self.feature.display())).into());
            }
            let session = Session::new(stage, &feature, self.place);
            let called = session.run_configs().and_then(|()| {
                // The configuration files have made again what could not be packed.
                let variables = self.variables.unpack(&session, &[])?.entries()?;
                variables
                    .into_iter()
                    .filter(|(_, value)| !value.is_null())
                    .for_each(|(name, value)| session.set(&name, value));
                let configured = session.scope().settings().get(&self.key).cloned();
                let same = configured.filter(|function| function.text().is_ok_and(|source| source == self.source));
                session.call_hook(&self.key, &same.map_or_else(|| session.js(&self.source), Ok)?)
            });
            called.map_err(|fault| fault.map(|problem| feature.blame(problem, &feature.heading.span)))
        };
        let done = Stage::alone(suite, self.carried.clone(), |stage| {
            let stage = Rc::new(stage);
            run(&stage)
                .map_err(|fault: Fault| render(&fault.0, &stage.context.secrets(), &stage.config().site.shown_from))
        });
        done.map_err(|problem| problem.message)?
    }
}
