//! Karate's `driver`: the browser of a scenario and of all that it calls.
//!
//! `driver.js` has the names and their chaining, and calls [`Session::browse`] for all that reaches the browser.

mod element;
mod locator;
mod options;
mod page;

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::HashMap;
use std::pin::pin;
use std::rc::Rc;
use std::time::{Duration, Instant};

use gatf_browser::Error;
use gatf_browser::driver::LOAD_LIMIT;

use super::session::{PATIENCE, milliseconds};
use super::value::Val;
use super::{Fault, Res, Session};
use crate::browser::{TO_OPEN, Window, seconds};
use crate::diagnostic::Problem;
use crate::karate::expression::name_at;
use options::Options;

const LONGEST_WAIT: Duration = Duration::from_secs(24 * 60 * 60);

#[derive(Default)]
pub(super) struct Browser {
    window: RefCell<Option<Rc<Window>>>,
    options: RefCell<Options>,
    /// The names that exist while the window is open.
    globals: OnceCell<Val>,
    /// What `retry` has asked for the next operation.
    retry: Cell<Option<Duration>>,
    /// What `timeout` has set.
    timeout: Cell<Option<Duration>>,
    /// Whether each member's name was last written as a call. `e.text` of version 1 is `e.text()` in version 2.
    called: RefCell<HashMap<String, bool>>,
}

/// One operation that `driver.js` has asked for.
struct Operation<'a> {
    session: &'a Session,
    window: Rc<Window>,
    arguments: &'a [Val],
    retry: Option<Duration>,
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        let problem = Problem::new(error.to_string());
        Self::from(match error {
            Error::Dialog(_) => problem.help("answer it with `dialog(true)` or `dialog(false)`"),
            Error::TabClosed => problem.help("switch to another with `switchPage`"),
            _ => problem,
        })
    }
}

/// Advice for a name that is not defined.
pub(super) fn help_for(name: &str) -> Option<&'static str> {
    let is_common = matches!(name, "driver" | "Key" | "click" | "input" | "locate") || name.starts_with("waitFor");
    is_common.then_some("the browser's names exist from a `driver 'url'` step until `quit()`")
}

impl Session {
    fn window(&self) -> Option<Rc<Window>> {
        self.browser.window.borrow().clone()
    }

    /// The `driver` step, which takes a URL or more options.
    pub(super) fn drive(&self, target: &Val) -> Res<Val> {
        let more = Some(target).filter(|target| target.kind() == "map");
        if more.is_none() && target.as_str().is_none() {
            return Err(target.is_no("URL"));
        } else if self.window().is_none() {
            self.open_browser(Options::read(self.scope().settings().get("driver").into_iter().chain(more))?)?;
        }
        if more.is_some() { Ok(Val::null()) } else { self.browse("go", std::slice::from_ref(target)) }
    }

    fn open_browser(&self, options: Options) -> Res<()> {
        let (stage, chosen) = (&self.stage, &self.stage.config().browsing.browsers);
        let name = chosen.first().map_or(options.browser, String::as_str);
        if chosen.len() > 1 {
            self.log(&format!("a scenario has one browser, so this one runs only in {name}"));
        }
        let window = {
            let opening =
                pin!(stage.windows.open(name, |own| options.adjust(name, own), &stage.context, &stage.attempt));
            // It is no failure of the service, so `@fail` must not take it for one.
            self.waiting(TO_OPEN, || stage.wait(opening))?.map_err(|problem| self.die(problem))?
        };
        self.browser.window.replace(Some(window));
        self.browser.options.replace(options);
        if self.browser.globals.get().is_none() {
            let globals = self.helper("module", &["driver".to_owned().into()])?.get("globals")?;
            self.browser.globals.get_or_init(|| globals.unwrap_or_else(Val::null));
        }
        Ok(())
    }

    pub(super) fn close_browser(&self) {
        if self.browser.window.take().is_some() {
            let closing = pin!(self.stage.windows.close_all(&self.stage.attempt));
            let _ = self.waiting(Duration::ZERO, || self.stage.wait(closing));
        }
    }

    pub(super) fn browser_global(&self, name: &str) -> Res<Option<Val>> {
        self.browser.globals.get().filter(|_| self.window().is_some()).map_or(Ok(None), |globals| globals.get(name))
    }

    /// Whether a path leads through an element, whose members only a script can read.
    pub(super) fn may_ask_the_browser(&self, path: &str) -> Res<bool> {
        let Some(globals) = self.browser.globals.get() else { return Ok(false) };
        let is_object = |value: &Val| value.plain().is_none() && matches!(value.kind(), "list" | "map");
        let Some(value) = self.own_variable(name_at(path))?.filter(is_object) else { return Ok(false) };
        let test = globals.get("__holdsAnElement")?.unwrap_or_else(Val::null);
        Ok(self.invoke(&test, &[value])?.is_true())
    }

    /// Learns from a script that is about to run which members it calls, and which it reads.
    pub(super) fn note_members(&self, source: &str) {
        if self.window().is_none() && self.scope().settings().get("driver").is_none() {
            return;
        }
        // These two are not elements of ours.
        for (at, _) in
            source.match_indices('.').filter(|(at, _)| !["driver", "_"].iter().any(|own| source[..*at].ends_with(own)))
        {
            let name = name_at(&source[at + 1..]);
            self.browser.called.borrow_mut().insert(name.to_owned(), source[at + 1 + name.len()..].starts_with('('));
        }
    }

    /// Adds the state of the page to a step's own failure, before any hook changes it.
    pub(super) fn show_page(&self, mut fault: Fault, line: impl FnOnce() -> usize) -> Fault {
        let wanted = self.browser.options.borrow().shows_failures && !self.stage.is_stopped();
        if let Some(window) = self.window().filter(|_| wanted)
            && let Some(first) = fault.0.first_mut().filter(|first| !first.is_placed())
        {
            let attached = self.stage.report.borrow().attachments.len();
            let showing = pin!(window.show(first.clone(), &self.stage.context, line(), attached));
            if let Ok((shown, screenshot)) = self.waiting(Duration::ZERO, || self.stage.wait(showing)) {
                *first = shown;
                self.stage.report.borrow_mut().attachments.extend(screenshot);
            }
        }
        fault
    }

    pub(super) fn browse(&self, name: &str, arguments: &[Val]) -> Res<Val> {
        let browser = &self.browser;
        if let ("isCalled", [member]) = (name, arguments) {
            return Ok(crate::value::Value::Bool(browser.called.borrow().get(&member.text()?) == Some(&true)).into());
        }
        let window = self.window().ok_or("the browser has been closed")?;
        // Hiding a secret is only the start of an action.
        let retry = if name == "hide" { None } else { browser.retry.take() };
        let operation = Operation { session: self, window, arguments, retry };
        match name {
            "quit" => self.close_browser(),
            "retry" => browser.retry.set(Some(operation.retrying(operation.given(0), operation.given(1))?)),
            "timeout" => browser.timeout.set(operation.given(0).map(milliseconds).transpose()?),
            "until" => return operation.until(),
            _ => return operation.on_element(name)?.map_or_else(|| operation.on_page(name), Ok),
        }
        Ok(Val::null())
    }
}

impl Operation<'_> {
    fn given(&self, index: usize) -> Option<&Val> {
        self.arguments.get(index).filter(|value| !value.is_null())
    }

    fn needed(&self, index: usize) -> Res<&Val> {
        Ok(self.given(index).ok_or("an argument is missing, or is null")?)
    }

    fn text(&self, index: usize) -> Res<String> {
        self.needed(index)?.text()
    }

    fn is_on(&self, index: usize) -> bool {
        self.given(index).is_some_and(Val::is_true)
    }

    /// Karate's tries become one span of time, in which the page is asked far more often.
    fn retrying(&self, count: Option<&Val>, interval: Option<&Val>) -> Res<Duration> {
        let usual = self.session.scope().settings().retry()?;
        let count = count.map_or(Ok(usual.0), position)?;
        let interval = interval.map_or(Ok(usual.1), milliseconds)?;
        Ok(interval.saturating_mul(count.try_into().unwrap_or(u32::MAX)).min(LONGEST_WAIT))
    }

    /// For what is named a wait.
    fn wait_budget(&self) -> Res<Duration> {
        let (browser, settings) = (&self.session.browser, self.session.scope().settings());
        let configured = browser.options.borrow().timeout.filter(|_| settings.get("retry").is_none());
        let chosen = self.retry.or(browser.timeout.get()).or(configured);
        chosen.map_or_else(|| self.retrying(None, None), |time| Ok(time.min(LONGEST_WAIT)))
    }

    /// For all else that needs an element, a frame, a tab or a dialog.
    fn budget(&self) -> Duration {
        let browsing = &self.session.stage.config().browsing;
        self.retry.unwrap_or(if browsing.auto_wait { browsing.action_timeout } else { Duration::ZERO })
    }

    /// Awaits work that waits for at most `budget`, and may then load a page.
    fn wait<T, E: Into<Fault>>(&self, budget: Duration, work: impl Future<Output = Result<T, E>>) -> Res<T> {
        let stage = &self.session.stage;
        let (longest, mut work) = (budget + stage.config().browsing.action_timeout + LOAD_LIMIT, Box::pin(work));
        self.session.waiting(longest, || stage.wait(work.as_mut()))?.map_err(Into::into)
    }

    /// Calls a function until it gives neither null nor false. Another gives the failure, and what was last seen.
    fn until(&self) -> Res<Val> {
        let (session, start, budget) = (self.session, Instant::now(), self.wait_budget()?);
        let may_extend = session.script.since().is_none_or(|since| since.elapsed() < PATIENCE);
        loop {
            let (left, value) = (budget.saturating_sub(start.elapsed()), session.invoke(self.needed(0)?, &[])?);
            if !matches!(value.plain(), Some(crate::value::Value::Null | crate::value::Value::Bool(false))) {
                return Ok(value);
            } else if left.is_zero() {
                break;
            }
            session.sleep((start.elapsed() / 10).clamp(Duration::from_millis(20), Duration::from_millis(500)))?;
            if may_extend {
                session.stage.attempt.renew(left);
            }
        }
        let told = session.invoke(self.needed(1)?, &[])?;
        let problem = Problem::new(format!("{} in {}", told.get_text("what")?.unwrap_or_default(), seconds(budget)));
        let seen = told.get_text("seen")?.map(|seen| crate::run::verify::shown(&seen).to_string());
        Err(seen.into_iter().fold(problem, |problem, seen| problem.note("last seen", seen)).into())
    }
}

fn position(value: &Val) -> Res<usize> {
    let text = value.text()?;
    Ok(text.parse().map_err(|_| format!("expected a whole number from 0, but the value is {text}"))?)
}
