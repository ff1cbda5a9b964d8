//! Features that are served instead of run. One session holds a mock's variables from request to request.

mod proceed;
mod reply;
mod request;
mod route;
mod start;
mod trust;

use std::cell::{OnceCell, RefCell};
use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;

use super::js::Code;
use super::session::Frame;
use super::settings::Settings;
use super::value::Val;
use super::{Fault, Res, Session};
use crate::diagnostic::Problem;
use crate::gherkin::{Dialect, Feature, Place, Step, Values};
use crate::karate::Statement;
use crate::mock::{Incoming, Reply};
use crate::run::feature::Stage;
use crate::run::mock::{Files, Order};
use crate::util::lock;
use request::Exchange;
use route::Route;
use trust::Trust;

/// How many scopes of ended calls are kept for the functions that requests may have stored.
const KEPT_HOMES: usize = 256;

/// A session's part in mocks.
#[derive(Default)]
pub(super) struct Mocking {
    /// Only in the session of a mock.
    served: OnceCell<Served>,
    started: start::Started,
}

struct Served {
    exchange: RefCell<Option<Rc<Exchange>>>,
    functions: route::Functions,
    trust: Trust,
    depth: usize,
}

pub(in crate::run) struct Features {
    session: Rc<Session>,
    routes: Vec<Route>,
    /// As the Backgrounds have left them.
    settings: Rc<Settings>,
    homes: usize,
}

fn place(scenario: usize) -> Place {
    Place { scenario, examples: None, row: None }
}

fn backgrounds(feature: &Feature) -> impl Iterator<Item = &Step> {
    feature.background.iter().chain(feature.rules.iter().flat_map(|rule| &rule.background))
}

/// Outlines are not served.
fn scenarios(feature: &Feature) -> impl Iterator<Item = usize> {
    (0..feature.scenarios.len()).filter(|&index| feature.scenarios[index].examples.is_empty())
}

fn read(stage: &Stage, path: &Path) -> Res<Arc<Feature>> {
    let feature = stage.suite.karate.feature(path)?;
    if scenarios(&feature).next().is_none() {
        return Err(feature.blame(Problem::new("the mock has no scenario to serve"), &feature.heading.span).into());
    }
    Ok(feature)
}

fn wrong_steps(stage: &Stage, feature: &Feature, is_checked: impl Fn(&Step) -> bool) -> Vec<Problem> {
    let steps = backgrounds(feature).chain(scenarios(feature).flat_map(|index| &feature.scenarios[index].steps));
    let check = |step: &Step| {
        Some(feature.blame(super::check(stage.config(), feature, step, &Values::new()).err()?, &step.span))
    };
    steps.filter(|step| is_checked(step)).filter_map(check).collect()
}

impl Features {
    /// What can be found wrong without running a step.
    pub(in crate::run) fn problems(stage: &Rc<Stage>, path: &Path) -> Vec<Problem> {
        let check = |feature: Arc<Feature>| {
            let session = Session::new(stage, &feature, place(0));
            let of_name = |index: usize| {
                let heading = &feature.scenarios[index].heading;
                let fault = session.run(&format!("() => ({}\n)", heading.name), Code::Value).err();
                let cause = fault.filter(|_| !heading.name.is_empty())?.message();
                let problem = Problem::new("this name is not JavaScript, so no request can match it");
                Some(feature.blame(problem.note("note", cause), &heading.span))
            };
            scenarios(&feature).filter_map(of_name).chain(wrong_steps(stage, &feature, |_| true)).collect()
        };
        read(stage, path).map_or_else(|fault| fault.0, check)
    }

    /// Runs the Backgrounds. Nothing if there are no features.
    pub(in crate::run) fn start(
        stage: &Rc<Stage>,
        paths: &[&Path],
        order: &Order,
        files: Arc<Files>,
    ) -> Result<Option<Self>, Vec<Problem>> {
        let features = paths.iter().map(|path| read(stage, path)).collect::<Res<Vec<_>>>().map_err(|fault| fault.0)?;
        let Some(first) = features.first() else { return Ok(None) };
        // A file that a step reads may be there by the time that the step runs.
        let is_unreadable = |feature: &Feature, step: &Step| {
            !feature.fill(step, &[], Dialect::Karate).is_ok_and(|step| matches!(Statement::parse(&step), Some(Ok(_))))
        };
        let wrong =
            features.iter().flat_map(|feature| wrong_steps(stage, feature, |step| is_unreadable(feature, step)));
        let wrong = Vec::from_iter(wrong);
        if !wrong.is_empty() {
            return Err(wrong);
        }
        let (session, trust) = (Session::new(stage, first, place(0)), Trust::new(files));
        let served = Served { exchange: RefCell::default(), functions: Default::default(), trust, depth: order.depth };
        let _ = session.mocking.served.set(served);
        session.run_backgrounds(&features, order).map_err(|fault| fault.0)?;
        let routes = features.iter().flat_map(|feature| scenarios(feature).map(|index| Route::new(feature, index)));
        let (settings, homes) = (session.scope().settings(), session.homes.borrow().len());
        Ok(Some(Self { routes: routes.collect(), session, settings, homes }))
    }

    pub(in crate::run) fn allow_any_origin(&self) -> bool {
        self.settings.is_on("cors")
    }

    /// Nothing if no scenario matches.
    pub(in crate::run) fn answer(&self, request: &Rc<Incoming>) -> Result<Option<Reply>, Vec<Problem>> {
        let (session, exchange) = (&self.session, Rc::new(Exchange::new(request.clone())));
        session.mocking.served.get().inspect(|served| drop(served.exchange.replace(Some(exchange.clone()))));
        session.scope().forget(Exchange::gives);
        let answer = |route: &Route| {
            let blame = |problem| route.feature.blame(problem, &route.heading().span);
            self.by(route, &exchange).map_err(|fault| fault.map(blame).0).transpose()
        };
        let reply = self.routes.iter().filter(|route| route.may_match(&exchange)).find_map(answer).transpose();
        self.tidy_up();
        reply
    }

    fn by(&self, route: &Route, exchange: &Exchange) -> Res<Option<Reply>> {
        // A setting that a script has held may be a function, or may have been changed.
        let is_fixed = route.is_fixed && self.settings.values.values().all(|value| value.plain().is_some());
        let (session, known) = (&self.session, route.reply.get().filter(|_| is_fixed));
        session.within(Frame::new(session.scope(), &route.feature, place(route.scenario)), || {
            if !route.rest_holds(session)? {
                return Ok(None);
            } else if known.is_some() {
                return Ok(known.cloned());
            }
            session.hook("beforeScenario")?;
            session.play(&route.feature.scenarios[route.scenario].steps)?;
            session.hook("afterScenario")?;
            let reply = session.reply(exchange)?;
            Ok(Some(if is_fixed { route.reply.get_or_init(|| reply).clone() } else { reply }))
        })
    }

    /// Only variables outlast a request.
    fn tidy_up(&self) {
        let (session, scope) = (&self.session, self.session.scope());
        session.fatal.take();
        scope.settings.replace(self.settings.clone());
        std::mem::take(&mut *lock(&scope.jar));
        let mut homes = session.homes.borrow_mut();
        let oldest_kept = homes.len().saturating_sub(KEPT_HOMES).max(self.homes);
        homes.drain(self.homes..oldest_kept);
    }
}

impl Session {
    fn run_backgrounds(&self, features: &[Arc<Feature>], order: &Order) -> Res<()> {
        order.argument.iter().try_for_each(|argument| self.set_all(&argument.unpack(self, &[])?))?;
        features.iter().try_for_each(|feature| {
            self.within(Frame::new(self.scope(), feature, place(0)), || self.play(backgrounds(feature)))
        })
    }

    fn play<'a>(&self, steps: impl IntoIterator<Item = &'a Step>) -> Res<()> {
        let frame = self.frame();
        let mut steps = steps.into_iter().take_while(|_| !frame.is_aborted.get());
        let done = steps.try_for_each(|step| self.step(step, const { &Values::new() }));
        let mut problems = frame.deferred.take();
        problems.extend(done.err().into_iter().flat_map(|fault| fault.0));
        if problems.is_empty() { Ok(()) } else { Err(Fault(problems)) }
    }

    fn being_answered(&self) -> Option<Rc<Exchange>> {
        self.mocking.served.get()?.exchange.borrow().clone()
    }

    /// A variable of the request or the response, or a routing function.
    pub(super) fn mock_variable(&self, name: &str) -> Res<Option<Val>> {
        let Some(served) = self.mocking.served.get() else { return Ok(None) };
        match self.being_answered().map_or(Ok(None), |exchange| exchange.variable(name))? {
            None => served.functions.get(name, self),
            found => Ok(found),
        }
    }

    /// The members of `karate` that are about mocks, and the routing functions.
    pub(super) fn mock_member(&self, name: &str, arguments: &[Val]) -> Res<Val> {
        let first = arguments.first().filter(|value| !value.is_null());
        let exchange = || self.being_answered().ok_or_else(|| format!("`{name}` is for the scenarios of a mock"));
        match name {
            "start" => self.start_mock(first.ok_or("`karate.start` needs the path of a mock")?),
            "stopMock" => self.stop_mock(first.and_then(Val::as_str).unwrap_or_default()).map(|()| Val::null()),
            "proceed" => self.proceed(&*exchange()?, first.map(Val::text).transpose()?),
            _ => route::call(name, &arguments.iter().map(Val::text).collect::<Res<Vec<_>>>()?, &*exchange()?),
        }
    }
}

pub(super) fn is_member(name: &str) -> bool {
    matches!(name, "start" | "stopMock" | "proceed") || route::is_function(name)
}
