//! What every request of a test needs around it.

use super::scope::Scope;
use super::suite::Suite;
use crate::diagnostic::Problem;
use crate::hooks::{self, Context, Stack};
use crate::http::Client;
use crate::providers::{Provider, Rows};
use gatf_harness::Attempt;
use std::sync::Arc;

#[derive(Clone, Copy)]
pub(super) struct Environment<'a> {
    pub(super) suite: &'a Suite,
    pub(super) attempt: &'a Attempt,
    pub(super) client: &'a Client,
    pub(super) stack: &'a Stack,
}

impl Environment<'_> {
    /// A provider's rows, fetched now if it is live or `afresh` is set.
    pub(super) async fn rows(&self, name: &str, afresh: bool, context: &Context) -> Result<Rows, Problem> {
        let config = &self.suite.config;
        let provider = Provider::named(name, config).ok_or_else(|| Provider::unknown(name, config))?;
        self.rows_of(provider, name, afresh, context).await
    }

    pub(super) async fn rows_of(
        &self,
        provider: Provider<'_>,
        name: &str,
        afresh: bool,
        context: &Context,
    ) -> Result<Rows, Problem> {
        provider.check_enabled()?;
        let source = provider.of_database().and_then(|definition| definition.value.value.data_source.as_ref());
        // The run's rows were read at its start, unless their source could not even be named.
        let is_unread = |name: &String| {
            context.state().own_sources.contains_key(name) || super::data::Source::named(name, context).is_err()
        };
        if afresh || provider.is_live() || source.is_some_and(is_unread) {
            return self.fetch(provider, context).await;
        }
        let user = context.state().user;
        if let Some(user) = user.filter(|_| provider.is_per_user()) {
            self.suite.rows.get(&format!("{name} of user {user}"), || provider.fetch_for(user, &self.suite.config))
        } else {
            self.suite.rows(name, self.attempt)
        }
    }

    pub(super) async fn fetch(&self, provider: Provider<'_>, context: &Context) -> Result<Rows, Problem> {
        provider.check_enabled()?;
        match (provider.function, provider.of_database()) {
            (_, Some(definition)) => Box::pin(self.database_rows(definition, context)).await,
            (Some(function), _) => provider.rows_from_rust(&hooks::provide(function, context, self.stack).await?),
            _ => provider.fetch(&self.suite.config, Scope::new(*self, context).rng().u64(..)),
        }
        .map(Arc::new)
    }
}
