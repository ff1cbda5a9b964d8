//! Work that one test does for the whole run.

use std::collections::BTreeSet;
use std::sync::Mutex;
use std::time::Duration;

use gatf_harness::Once;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::environment::Environment;
use super::question::to_json;
use crate::diagnostic::{Problem, render};
use crate::hooks::Context;
use crate::util::lock;

/// The keys that a task of this process is asking for.
static ASKED: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());

/// Waiting for a value blocks the thread, and with it the task that may be making that value. So tasks wait here.
struct Turn<'a>(&'a str);

impl<'a> Turn<'a> {
    async fn at(key: &'a str) -> Self {
        while !lock(&ASKED).insert(key.to_owned()) {
            tokio::time::sleep(Duration::from_millis(1)).await;
        }
        Self(key)
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        lock(&ASKED).remove(self.0);
    }
}

impl Environment<'_> {
    /// The first test to ask does `work`, and all get its result. A failure is shared too, so that a wrong password
    /// is not sent by every test; only a retry has another go.
    pub(super) async fn once<T: Serialize + DeserializeOwned>(
        &self,
        key: &str,
        context: &Context,
        work: impl Future<Output = Result<T, Vec<Problem>>>,
    ) -> Result<T, Problem> {
        let shown_from = &context.config().site.shown_from;
        let work = async { work.await.map_err(|problems| render(&problems, &context.secrets(), shown_from)) };
        self.once_judged(key, Result::is_err, Box::pin(work)).await?.map_err(Problem::rendered)
    }

    /// The same for work whose result is wanted whole even if it has failed.
    pub(super) async fn once_judged<T: Serialize + DeserializeOwned>(
        &self,
        key: &str,
        has_failed: fn(&T) -> bool,
        work: impl Future<Output = T>,
    ) -> Result<T, Problem> {
        let shares_its_thread = self.stack.context().state().shares_its_thread;
        let _turn = if shares_its_thread { Some(Turn::at(key).await) } else { None };
        let mut round = 1;
        let lease = loop {
            match self.attempt.once(&format!("{round} {key}")).map_err(Problem::rendered)? {
                Once::Yours(lease) => break lease,
                Once::Known(json) => match serde_json::from_str(&json).map_err(|error| error.to_string())? {
                    result if has_failed(&result) && round < self.attempt.number() => round += 1,
                    result => return Ok(result),
                },
            }
        };
        let result = work.await;
        lease.fulfil(to_json(&result));
        Ok(result)
    }

    /// What sets apart, in a key, something that comes from `url` if that is on a server of this test alone.
    pub(super) fn owner(&self, url: &str, context: &Context) -> String {
        let is_own = context.state().has_own_server
            && context.base_url().is_some_and(|base| url.starts_with(base.trim_end_matches('/')));
        if is_own { format!("{} {}", context.test_name(), self.attempt.number()) } else { String::new() }
    }
}
