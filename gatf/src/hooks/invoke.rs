//! Calls the user's functions, and drops what they return.

use std::any::Any;
use std::future::poll_fn;
use std::sync::{Arc, Mutex, mpsc};
use std::task::{Poll, Waker};

use futures_util::FutureExt;
use gatf_harness::panic;

use super::runtime::{drive, outside, spawn_thread, wait_for};
use super::{Call, Carried, Context, Registration, Stack};
use crate::config::Config;
use crate::diagnostic::Problem;
use crate::util::lock;
use crate::value::Value;

/// What a function returned.
pub(crate) type Kept = Box<dyn Any>;

impl Registration {
    /// Calls the function. Its error, its panic and what it passed to [`Context::fail`] are all problems.
    pub(super) async fn run(&self, call: Call<'_>) -> Result<Kept, Vec<Problem>> {
        let (complaints, mut running) = (call.complaints(), (self.call)(call));
        let mut poll = |task: &mut std::task::Context<'_>| match panic::catch(|| running.as_mut().poll(task)) {
            Ok(poll) => poll.map_err(|error| format!("failed: {error}")),
            Err(panic) => Poll::Ready(Err(panic)),
        };
        let at_once = if self.is_async {
            Poll::Pending
        } else {
            outside(|| poll(&mut std::task::Context::from_waker(Waker::noop()))).await
        };
        let result = match at_once {
            Poll::Ready(result) => result,
            Poll::Pending => poll_fn(poll).await,
        };
        let mut problems = self.take_complaints(&complaints);
        match result {
            Ok(kept) if problems.is_empty() => return Ok(kept),
            Ok(kept) => problems.extend(self.release(kept).await),
            Err(what) => problems.push(self.problem(&what)),
        }
        Err(problems)
    }

    pub(super) fn take_complaints(&self, complaints: &Mutex<Vec<String>>) -> Vec<Problem> {
        lock(complaints).drain(..).map(|text| self.problem(&format!("failed: {text}"))).collect()
    }

    /// Calls a `#[gatf::function]` from a template, which gets a string as it is, and anything else as JSON.
    pub(crate) fn evaluate(&self, arguments: Vec<String>) -> Result<String, String> {
        Ok(self.value(arguments)?.text().unwrap_or_default().into_owned())
    }

    /// Calls a `#[gatf::function]`, which is never async.
    pub(crate) fn value(&self, arguments: Vec<String>) -> Result<Value<'static>, String> {
        self.check_arguments(&arguments.iter().map(|text| Some(text.as_str())).collect::<Vec<_>>())
            .map_err(|problem| problem.message)?;
        let call = Call { parameters: arguments.into_iter(), ..Call::default() };
        match panic::catch(|| (self.call)(call).now_or_never()) {
            Ok(Some(Ok(json))) => Value::parse(json.downcast_ref().map_or("null", String::as_str))
                .map(Value::into_owned)
                .map_err(|error| format!("{} gave a value that cannot be read: {}", self.title(), error.message)),
            Ok(Some(Err(error))) => Err(format!("{} failed: {error}", self.title())),
            Ok(None) => Err(format!("{} did not return", self.title())),
            Err(panic) => Err(format!("{} {panic}", self.title())),
        }
    }

    /// Drops what the function returned, in the kind of place where it was made.
    pub(super) async fn release(&self, kept: Kept) -> Option<Problem> {
        if self.is_async || kept.is::<()>() { self.drop_here(kept) } else { outside(|| self.drop_here(kept)).await }
    }

    /// Mocks check their expectations when they are dropped, by panicking.
    pub(super) fn drop_here(&self, kept: Kept) -> Option<Problem> {
        panic::catch(|| drop(kept)).err().map(|panic| self.problem(&format!("returned a value whose drop {panic}")))
    }
}

/// The rows of a provider, each as JSON.
pub(crate) async fn provide(
    function: &'static Registration,
    context: &Context,
    stack: &Stack,
) -> Result<Vec<String>, Problem> {
    let kept =
        stack.run(function, Call::new(&mut context.same())).await.map_err(|mut problems| problems.swap_remove(0))?;
    kept.downcast().map(|rows| *rows).map_err(|_| function.problem("gave no rows"))
}

/// The same outside any test, on a thread of its own, so that a provider that hangs is given up.
pub(crate) fn provide_alone(function: &'static Registration, config: &Arc<Config>) -> Result<Vec<String>, Problem> {
    let (sender, reply) = mpsc::channel();
    let context = Context::of_run(config.clone(), Carried::default());
    spawn_thread(function.name, move || {
        let rows = drive(provide(function, &context, &Stack::new(&context, [].into_iter()))).flatten();
        context.config().add_provider_secrets(&context.state().carried.secrets);
        let _ = sender.send(rows);
    })?;
    wait_for(&reply, &function.title(), config)?
}
