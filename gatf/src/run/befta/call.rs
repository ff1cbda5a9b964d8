//! One call, which BEFTA names a context: its data, what became of it, and the calls that it has made.

use std::collections::HashMap;
use std::rc::Rc;

use super::response::Answer;
use super::tokens::Login;
use super::{Done, PREREQUISITE_SPEC, Scenario};
use crate::befta::Data;
use crate::diagnostic::Problem;
use crate::http::Request;
use crate::value::Value;

/// Prerequisites of prerequisites.
const MAX_DEPTH: usize = 64;

pub(super) struct Call {
    pub(super) name: String,
    pub(super) data: Rc<Data>,
    /// The data, with its dynamic values resolved so far.
    pub(super) value: Value<'static>,
    pub(super) parent: Option<usize>,
    pub(super) children: Vec<usize>,
    /// By the user's place in the data.
    pub(super) logins: HashMap<usize, Login>,
    /// How many user steps there have been.
    pub(super) users_named: usize,
    pub(super) request: Option<Request>,
    pub(super) answer: Option<Answer>,
}

/// Refuses a prerequisite that one of the calls around it, from the outermost, is named as.
pub(super) fn check_nesting(around: &[&str], name: &str) -> Result<(), Problem> {
    let problem = if around.contains(&name) {
        format!("`{name}` is a prerequisite of itself")
    } else if around.len() > MAX_DEPTH {
        format!("prerequisites are nested more than {MAX_DEPTH} deep")
    } else {
        return Ok(());
    };
    Err(Problem::new(problem).note("chain", format!("{} → {name}", around.join(" → "))))
}

impl Scenario<'_> {
    pub(super) fn new_call(&mut self, name: &str, id: &str, parent: Option<usize>) -> Done<Call> {
        let mut data = self.shelf().data(id, &self.stage.suite, Some(&self.stage.attempt))?;
        std::mem::take(&mut data.warnings).into_iter().for_each(|warning| self.warn(warning));
        for password in data.users.iter().filter_map(|user| user.field("password").ok()) {
            if crate::befta::dynamic::credential_variable(password).is_none() {
                self.hide(password);
            }
        }
        let (children, logins, users_named, request, answer) = Default::default();
        let (name, value) = (name.to_owned(), data.value());
        Ok(Call { name, data: Rc::new(data), value, parent, children, logins, users_named, request, answer })
    }

    /// Of several with this name, the last.
    pub(super) fn child(&self, call: usize, name: &str) -> Option<usize> {
        self.calls[call].children.iter().copied().rfind(|&child| self.calls[child].name == name)
    }

    pub(super) fn sub_call(&mut self, parent: usize, name: &str, id: &str, spec: &str) -> Done {
        let (fresh, call) = (self.new_call(name, id, Some(parent))?, self.calls.len());
        fresh.data.check_spec(spec)?;
        self.stage.context.log(format_args!("call {name}"));
        self.calls.push(fresh);
        self.calls[parent].children.push(call);
        let done = self.aside(|scenario| {
            (0..scenario.calls[call].data.users.len()).try_for_each(|user| scenario.login(call, user).map(drop))?;
            scenario.prepare(call)?;
            scenario.submit(call)?;
            scenario.check_in_full(call)
        });
        done.map_err(|fault| fault.map(|problem| problem.note("in the call", name)))
    }

    /// A request that is prepared already stays as it is, generated values included.
    pub(super) fn prepare(&mut self, call: usize) -> Done {
        if self.calls[call].request.is_some() {
            return Ok(());
        }
        for (name, id, place) in &self.calls[call].data.clone().prerequisites {
            let around = std::iter::successors(Some(call), |&inner| self.calls[inner].parent);
            let mut around = Vec::from_iter(around.map(|outer| self.calls[outer].name.as_str()));
            around.reverse();
            check_nesting(&around, name).map_err(|problem| place.blame(problem))?;
            if self.child(call, name).is_none() {
                let done = self.sub_call(call, name, id, PREREQUISITE_SPEC);
                done.map_err(|fault| fault.map(|problem| place.blame(problem)))?;
            }
        }
        self.resolve_request(call)?;
        self.calls[call].request = Some(self.build_request(call)?);
        Ok(())
    }
}
