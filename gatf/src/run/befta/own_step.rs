//! A project's own steps: each `#[gatf::step]` whose name is a phrase, with `[]` for each parameter.

use std::pin::pin;
use std::rc::Rc;

use super::{Done, Fault};
use crate::befta::phrase;
use crate::diagnostic::Problem;
use crate::hooks::{self, Call, Kind, Registration};
use crate::run::feature::Stage;

pub(super) fn all() -> impl Iterator<Item = &'static Registration> {
    hooks::all().iter().copied().filter(|function| function.kind == Kind::Step)
}

/// Of several that fit, the one with the longest name.
pub(super) fn find(text: &str) -> Option<(&'static Registration, Vec<&str>)> {
    let fitting = all().filter_map(|function| Some((function, phrase::arguments(function.name, text)?)));
    fitting.max_by_key(|(function, _)| function.name.len())
}

pub(super) fn check(function: &Registration, arguments: &[String]) -> Result<(), Problem> {
    if function.takes_page {
        return Err(function.problem("takes the page, which a BEFTA scenario does not have"));
    }
    function.check_arguments(&Vec::from_iter(arguments.iter().map(|argument| Some(argument.as_str()))))
}

pub(super) fn run(function: &'static Registration, arguments: &[String], stage: &Stage) -> Done {
    check(function, arguments)?;
    let (mut context, mut last) = (stage.context.same(), stage.last.borrow_mut());
    let exchanged = last.as_mut().and_then(|sent| Some((&mut sent.request, Rc::get_mut(sent.response.as_mut()?)?)));
    if function.takes_response && exchanged.is_none() {
        return Err(function.problem("takes the request or the response, but none has been submitted").into());
    }
    let ((request, response), parameters) = (exchanged.unzip(), Vec::from(arguments).into_iter());
    let call = Call { request, response, parameters, ..Call::new(&mut context) };
    let problems = stage.wait(pin!(stage.stack.call(function, call)))?;
    if problems.is_empty() { Ok(()) } else { Err(Fault(problems)) }
}
