//! Data sources: their providers and their hooks.
//!
//! The connections of the run's sources are in the process that outlives the tests, so an in-memory database is the
//! same for all. Those of a fixture's source end with its test.

use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::environment::Environment;
use super::question::{Question, to_json};
use super::scope::{Scope, Undefined};
use crate::config::{Config, DataHook, Placed, ProviderDefinition};
use crate::database::{Address, Databases, Query, Table, Work};
use crate::diagnostic::{Problem, Span, Spanned, render};
use crate::hooks::{self, Call, Context, Kind};
use crate::model::Row;
use crate::providers::{self, Provider};
use crate::template::Template;

const STATEMENT_LIMIT: Duration = Duration::from_secs(120);

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Source {
    name: String,
    address: Address,
    pool_size: usize,
    is_own: bool,
}

impl Source {
    /// That of a fixture comes first, then that of `before_all`, then that of the config.
    pub(super) fn named(name: &str, context: &Context) -> Result<Self, Problem> {
        let (config, state) = (context.config(), context.state());
        let configured = config.sources.iter().find(|source| source.value.value.name == name);
        let unusable = |cause| Problem::new(format!("the data source `{name}` cannot be used: {cause}"));
        let address = match (state.own_sources.get(name).or(state.carried.sources.get(name)), configured) {
            (Some(url), _) => Address::parse(url, None, None, &config.site.root).map_err(unusable)?,
            (None, Some(source)) => {
                source.value.value.address(&config.site.root).map_err(|cause| source.blame(unusable(cause)))?
            }
            (None, None) => {
                let known =
                    config.sources.iter().map(|source| &source.value.value.name).chain(state.own_sources.keys());
                return Err(Problem::new(format!("there is no data source named `{name}`"))
                    .suggest(name, known.map(String::as_str)));
            }
        };
        let pool_size = configured.map_or(1, |source| source.value.value.pool_size.max(1));
        Ok(Self { name: name.to_owned(), address, pool_size, is_own: state.own_sources.contains_key(name) })
    }

    pub(super) fn run(&self, work: Work, databases: &Databases, config: &Config) -> Result<Table, String> {
        let is_select = matches!(work, Work::Select(_));
        let work = match work {
            Work::Select(query) => Work::Select(query.with_lists_apart()),
            Work::Execute(query) => Work::Execute(query.with_lists_apart()),
            find @ Work::Find { .. } => find,
        };
        let limit = config.timeout.filter(|limit| !limit.is_zero()).unwrap_or(STATEMENT_LIMIT);
        match databases.run(&self.address, self.pool_size, work, limit) {
            Ok(table) if is_select && table.columns.is_empty() => {
                Err("this statement is not a query, so it has no rows".into())
            }
            table => table.map_err(|cause| format!("the data source `{}` failed: {cause}", self.name)),
        }
    }

    /// The query of a `select` or, with a collection, a MongoDB filter.
    pub(super) fn reading(&self, query: Query, collection: Option<&str>, fields: Vec<String>) -> Result<Work, Problem> {
        match (self.address.is_mongo(), collection) {
            (true, Some(collection)) => Ok(Work::Find { collection: collection.to_owned(), filter: query, fields }),
            (true, None) => Err(format!("`{}` is a MongoDB source, so the query needs a collection", self.name).into()),
            (false, _) => Ok(Work::Select(query)),
        }
    }
}

impl Environment<'_> {
    /// Off the test's thread, where its server may have to go on meanwhile.
    pub(super) async fn query(&self, source: Source, work: Work, context: &Context) -> Result<Table, Problem> {
        let own = source.is_own.then(|| context.state().own_databases.get_or_insert_default().clone());
        let (attempt, config) = (self.attempt.clone(), context.config().clone());
        attempt.renew(STATEMENT_LIMIT);
        let run = move || match own {
            Some(databases) => source.run(work, &databases, &config).map_err(Problem::new),
            None => {
                Question::Query(source, work).put_on_the_clock::<Result<Table, String>>(&attempt)?.map_err(Problem::new)
            }
        };
        tokio::task::spawn_blocking(run).await.map_err(|error| error.to_string())?
    }

    pub(super) fn bound(&self, template: &Template, span: &Span, context: &Context) -> Result<Query, Problem> {
        Scope::new(*self, context).when_undefined(Undefined::Fail).query(template).map_err(|problem| problem.at(span))
    }

    fn reading_of(&self, placed: &Placed<ProviderDefinition>, context: &Context) -> Result<(Source, Work), Problem> {
        let provider = &placed.value.value;
        let source = Source::named(provider.data_source.as_deref().unwrap_or_default(), context)?;
        let query = self.bound(&provider.query_template()?, &placed.value.span, context)?;
        let fields = if provider.fields.is_empty() { &provider.properties } else { &provider.fields }.clone();
        let work = source.reading(query, provider.args.first().map(|name| name.trim()), fields)?;
        Ok((source, work))
    }

    pub(super) async fn database_rows(
        &self,
        provider: &Placed<ProviderDefinition>,
        context: &Context,
    ) -> Result<Vec<Row>, Problem> {
        let read = async {
            let (source, work) = self.reading_of(provider, context)?;
            providers::from_table(self.query(source, work, context).await?, &provider.value.value.properties)
        };
        read.await.map_err(|problem| provider.blame(problem))
    }

    pub(super) async fn run_data_hook(&self, name: &Spanned<String>, context: &Context) -> Result<(), Vec<Problem>> {
        let all = &context.config().data_hooks;
        let Some(hook) = all.iter().find(|hook| hook.value.value.name == name.value) else {
            let problem = Problem::new(format!("there is no data source hook named `{}`", name.value));
            return Err(vec![
                problem.at(&name.span).suggest(&name.value, all.iter().map(|hook| &*hook.value.value.name)),
            ]);
        };
        self.data_hook(hook, context).await
    }

    async fn data_hook(&self, placed: &Placed<DataHook>, context: &Context) -> Result<(), Vec<Problem>> {
        let hook = &placed.value.value;
        context.log(format_args!("hook {}", hook.name));
        let blame = |mut problem: Problem| {
            problem.message = format!("the hook `{}` failed: {}", hook.name, problem.message);
            vec![placed.blame(problem)]
        };
        if let Some(class) = &hook.class {
            let help = format!("it is a Java class; write it in Rust, as `#[gatf::step(name = \"{class}\")]`");
            let step = hooks::named(Kind::Step, class).map_err(|problem| blame(problem.help(help)))?;
            let problems = self.stack.call(step, Call::new(&mut context.same())).await;
            return if problems.is_empty() { Ok(()) } else { Err(problems) };
        }
        let source = Source::named(hook.source.as_deref().unwrap_or_default(), context).map_err(blame)?;
        for Spanned { value, span } in &hook.statements {
            let work = Work::Execute(self.bound(value, span, context).map_err(blame)?);
            self.query(source.clone(), work, context).await.map_err(|problem| blame(problem.at(span)))?;
        }
        Ok(())
    }

    async fn is_down(&self, hook: &DataHook, context: &Context) -> bool {
        let Some(source) = hook.source.as_ref().and_then(|name| Source::named(name, context).ok()) else {
            return false;
        };
        let text = if source.address.is_mongo() { "{_id: null}" } else { "select 1" }.to_owned();
        match source.reading(Query { text, values: Vec::new() }, Some("gatf"), Vec::new()) {
            Ok(work) => self.query(source, work, context).await.is_err(),
            Err(_) => false,
        }
    }

    /// Runs the start hooks and reads the providers that are not live: once per run, and on a test's own sources.
    pub(super) async fn start_data(&self, context: &Context) -> Result<(), Vec<Problem>> {
        let (config, carried) = (context.config(), context.state().carried.clone());
        let for_the_run = async {
            let due = hooks_of(context, false, |hook| hook.on_shutdown).map(|(index, _)| index).collect();
            Question::AtShutdown(due, carried.clone()).put::<()>(self.attempt).map_err(|problem| vec![problem])?;
            for (_, hook) in hooks_of(context, false, |hook| hook.on_start) {
                match self.data_hook(hook, context).await {
                    // The tests that use the source fail by themselves, and the rest are worth running.
                    Err(problems) if self.is_down(&hook.value.value, context).await => {
                        let failure = render(&problems, &context.secrets(), &config.site.shown_from);
                        Question::FailTheRun(failure).put::<()>(self.attempt).map_err(|problem| vec![problem])?;
                    }
                    result => result?,
                }
            }
            for provider in fixed_providers(config) {
                // Where this fails, so does each test that reads the provider, and no other.
                if let Some((source, work)) =
                    self.reading_of(provider, context).ok().filter(|(source, _)| !source.is_own)
                {
                    let name = provider.value.value.name.clone();
                    Question::KeepRows(name, source, work).put::<()>(self.attempt).map_err(|problem| vec![problem])?;
                }
            }
            Ok(())
        };
        let sources = to_json(&(&carried.sources, Vec::from_iter(context.state().own_sources.keys().cloned())));
        self.once(&format!("data {sources}"), context, for_the_run).await.map_err(|problem| vec![problem])?;
        for (_, hook) in hooks_of(context, true, |hook| hook.on_start) {
            self.data_hook(hook, context).await?;
        }
        Ok(())
    }

    /// Runs each of these hooks, whatever the others do.
    pub(super) async fn shut_down_data(&self, due: &[usize], context: &Context) -> Vec<Problem> {
        let mut problems = Vec::new();
        for &index in due {
            problems
                .extend(self.data_hook(&context.config().data_hooks[index], context).await.err().unwrap_or_default());
        }
        problems
    }

    /// Before the fixtures go, which may drop their databases.
    pub(super) async fn end_own_data(&self, context: &Context) -> Vec<Problem> {
        let due: Vec<_> = hooks_of(context, true, |hook| hook.on_shutdown).map(|(index, _)| index).collect();
        let problems = self.shut_down_data(&due, context).await;
        let own: Option<Arc<Databases>> = context.state().own_databases.take();
        own.inspect(|databases| databases.close());
        problems
    }
}

/// Whether anything is to be done with data sources before the first test.
pub(super) fn has_a_start(config: &Config) -> bool {
    config.data_hooks.iter().any(|hook| hook.value.value.on_start || hook.value.value.on_shutdown)
        || fixed_providers(config).next().is_some()
}

fn fixed_providers(config: &Config) -> impl Iterator<Item = &Placed<ProviderDefinition>> {
    let provider = |placed: &Placed<ProviderDefinition>| Provider::named(&placed.value.value.name, config);
    let is_off = |placed: &&Placed<ProviderDefinition>| placed.value.value.enabled == Some(false);
    config
        .providers
        .iter()
        .filter(move |placed| !is_off(placed))
        .filter_map(provider)
        .filter(|one| !one.is_live())
        .filter_map(Provider::of_database)
}

/// The hooks on the test's own sources, or the rest. A source that waits for a fixture's URL has none without it.
fn hooks_of(
    context: &Context,
    own: bool,
    is_wanted: fn(&DataHook) -> bool,
) -> impl Iterator<Item = (usize, &Placed<DataHook>)> {
    context.config().data_hooks.iter().enumerate().filter(move |(_, hook)| {
        let (name, state) = (hook.value.value.source.as_deref().unwrap_or_default(), context.state());
        let is_awaited = context
            .config()
            .sources
            .iter()
            .any(|source| source.value.value.name == name && source.value.value.is_only_a_name());
        let is_own = state.own_sources.contains_key(name);
        is_wanted(&hook.value.value)
            && is_own == own
            && (is_own || !is_awaited || state.carried.sources.contains_key(name))
    })
}
