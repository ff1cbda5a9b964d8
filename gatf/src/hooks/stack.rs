//! What a test, or the run, holds alive: fixtures, servers, and what `before_` hooks returned. It ends in reverse.

use std::cell::RefCell;
use std::rc::Rc;

use super::fixture::{self, Fixture, TypeKey};
use super::server::Server;
use super::{Call, Context, Kept, Kind, Registration};
use crate::diagnostic::Problem;

pub(crate) struct Stack {
    /// The test's own, since a fixture outlives the case that first needs it.
    context: Context,
    available: Vec<&'static Registration>,
    held: RefCell<Vec<Held>>,
    /// Rows that run at once must not each make the same fixture.
    making: tokio::sync::Mutex<()>,
}

enum Held {
    Value(&'static Registration, Kept),
    Fixture(&'static Registration, Fixture),
    Server(Server),
}

impl Stack {
    /// `functions` are all that apply to the test.
    pub(crate) fn new(context: &Context, functions: impl Iterator<Item = &'static Registration>) -> Self {
        let available = functions.filter(|function| function.kind == Kind::Fixture).collect();
        Self { context: context.same(), available, held: RefCell::default(), making: tokio::sync::Mutex::default() }
    }

    pub(crate) fn context(&self) -> &Context {
        &self.context
    }

    pub(crate) fn check(&self, function: &'static Registration) -> Result<(), Problem> {
        fixture::check_needs(function, &self.available)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.held.borrow().is_empty()
    }

    /// Starts a server, an `auto` fixture or a `before_` hook, and holds what it leaves.
    pub(crate) async fn start(&self, function: &'static Registration, context: &Context) -> Result<(), Vec<Problem>> {
        if let Some(gives) = function.gives {
            return self.fixture(gives()).await.map(drop);
        }
        let fixtures = self.fixtures(function).await?;
        let held = match function.kind {
            Kind::Server => Held::Server(Server::start(function, context, fixtures).await?),
            _ => Held::Value(function, set_up(function, context, fixtures).await?),
        };
        self.held.borrow_mut().push(held);
        Ok(())
    }

    /// Calls a function and returns what it gave.
    pub(crate) async fn run(&self, function: &'static Registration, call: Call<'_>) -> Result<Kept, Vec<Problem>> {
        function.run(Call { fixtures: self.fixtures(function).await?.into_iter(), ..call }).await
    }

    /// Calls a function that leaves nothing behind.
    pub(crate) async fn call(&self, function: &'static Registration, call: Call<'_>) -> Vec<Problem> {
        match self.run(function, call).await {
            Ok(kept) => function.release(kept).await.into_iter().collect(),
            Err(problems) => problems,
        }
    }

    async fn fixtures(&self, function: &'static Registration) -> Result<Vec<Fixture>, Vec<Problem>> {
        if function.needs.is_empty() {
            return Ok(Vec::new());
        }
        self.check(function).map_err(|problem| vec![problem])?;
        let _making = self.making.lock().await;
        self.needed_by(function).await
    }

    async fn needed_by(&self, function: &'static Registration) -> Result<Vec<Fixture>, Vec<Problem>> {
        let mut fixtures = Vec::new();
        for need in function.needs {
            fixtures.push(Box::pin(self.fixture(need())).await?);
        }
        Ok(fixtures)
    }

    async fn fixture(&self, wanted: TypeKey) -> Result<Fixture, Vec<Problem>> {
        let made = self.held.borrow().iter().find_map(|held| match held {
            Held::Fixture(function, value) if function.gives(wanted) => Some(value.clone()),
            _ => None,
        });
        if let Some(value) = made {
            return Ok(value);
        }
        let function = fixture::giver(wanted, &self.available);
        let function = function.ok_or_else(|| vec![Problem::new(format!("no fixture gives `{}`", wanted.name))])?;
        let value =
            Fixture(Rc::new(RefCell::new(set_up(function, &self.context, self.needed_by(function).await?).await?)));
        self.held.borrow_mut().push(Held::Fixture(function, value.clone()));
        Ok(value)
    }

    /// Ends the newest thing that is held, and returns what went wrong with it. Nothing means that all have ended.
    pub(crate) async fn pop(&self) -> Option<Vec<Problem>> {
        let newest = self.held.borrow_mut().pop()?;
        Some(match newest {
            Held::Value(function, mut kept) => {
                let crash = super::program::crash(&mut kept).map(|how| function.problem(&how));
                crash.into_iter().chain(function.release(kept).await).collect()
            }
            Held::Fixture(function, value) => function.release(Box::new(value)).await.into_iter().collect(),
            Held::Server(server) => server.stop().await,
        })
    }
}

async fn set_up(
    function: &'static Registration,
    context: &Context,
    fixtures: Vec<Fixture>,
) -> Result<Kept, Vec<Problem>> {
    let before = context.state().carried.base_url.clone();
    let kept = function.run(Call { fixtures: fixtures.into_iter(), ..Call::new(&mut context.same()) }).await?;
    // A run that was pointed at a deployment must not test the local service instead. A longer path is fine.
    let config = context.config();
    if let Some(chosen) = config.base_url.as_ref().filter(|_| config.base_url_chosen && !function.is_filtered()) {
        let set = &mut context.state().carried.base_url;
        let extends = |url: &str| format!("{url}/").starts_with(&format!("{}/", chosen.url.trim_end_matches('/')));
        if *set != before && set.as_ref().is_some_and(|set| !extends(&set.url)) {
            *set = before;
        }
    }
    Ok(kept)
}
