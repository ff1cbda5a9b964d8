//! Providers: named tables of rows, from the config or from Rust.

mod builtin;
mod file;

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock};

use crate::config::{Config, Placed, ProviderDefinition};
use crate::database::Table;
use crate::diagnostic::Problem;
use crate::hooks::{self, Kind, Registration};
use crate::model::{Row, UNSET};
use crate::util::lock;
use crate::value::Value;

pub(crate) use builtin::file_of;
pub(crate) use file::from_file;

pub(crate) type Rows = Arc<Vec<Row>>;

/// What a provider's name stands for.
#[derive(Clone, Copy)]
pub(crate) struct Provider<'a> {
    definition: Option<&'a Placed<ProviderDefinition>>,
    pub(crate) function: Option<&'static Registration>,
    /// What it is if the config does not say.
    enabled: bool,
}

impl<'a> Provider<'a> {
    /// A definition in the config wins; its class may in turn name a Rust function.
    pub(crate) fn named(name: &str, config: &'a Config) -> Option<Self> {
        let definition = config.providers.iter().find(|provider| provider.value.value.name == name);
        let class = definition.map_or(name, |definition| &definition.value.value.class);
        let function =
            hooks::all().iter().copied().find(|function| function.kind == Kind::Provider && function.name == class);
        (definition.is_some() || function.is_some()).then_some(Self { definition, function, enabled: false })
    }

    pub(crate) fn names(config: &Config) -> impl Iterator<Item = &str> {
        let functions =
            hooks::all().iter().filter(|function| function.kind == Kind::Provider).map(|function| function.name);
        config.providers.iter().map(|provider| provider.value.value.name.as_str()).chain(functions)
    }

    pub(crate) fn unknown(name: &str, config: &Config) -> Problem {
        Problem::new(format!("there is no provider named `{name}`")).suggest(name, Self::names(config))
    }

    /// Its rows are fetched on every use, inside the test.
    pub(crate) fn is_live(self) -> bool {
        self.definition.is_some_and(|definition| definition.value.value.live)
            || self.function.is_some_and(|function| function.live)
    }

    /// Its definition, if its rows come from a data source.
    pub(crate) fn of_database(self) -> Option<&'a Placed<ProviderDefinition>> {
        self.definition.filter(|definition| {
            definition.value.value.data_source.is_some() && definition.value.value.class.is_empty()
        })
    }

    /// Only a run can tell its rows.
    pub(crate) fn needs_a_run(self) -> bool {
        self.is_live() || self.of_database().is_some()
    }

    /// To a script, a provider that does not say whether it is enabled is. Nothing if it says so, either way.
    pub(crate) fn if_not_disabled(self) -> Option<Self> {
        self.definition?.value.value.enabled.is_none().then_some(Self { enabled: true, ..self })
    }

    /// Refuses a provider that is switched off.
    pub(crate) fn check_enabled(self) -> Result<(), Problem> {
        match self.definition.filter(|definition| !definition.value.value.enabled.unwrap_or(self.enabled)) {
            Some(definition) => {
                let problem = Problem::new(format!("the provider `{}` is disabled", definition.value.value.name));
                Err(definition.blame(problem.help("set `enabled` to true; absent means disabled")))
            }
            None => Ok(()),
        }
    }

    pub(crate) fn is_per_user(self) -> bool {
        self.function.is_none()
            && self.definition.is_some_and(|definition| builtin::is_per_user(&definition.value.value))
    }

    /// The rows of a user of a load run, who is counted from 0.
    pub(crate) fn fetch_for(self, user: usize, config: &Config) -> Result<Vec<Row>, Problem> {
        let Some(definition) = self.definition else { return Ok(Vec::new()) };
        file::rows(&definition.value.value, config, Some(user)).map_err(|problem| definition.blame(problem))
    }

    /// Fetches the rows now. A Rust function runs on a thread and runtime of its own.
    pub(crate) fn fetch(self, config: &Arc<Config>, seed: u64) -> Result<Vec<Row>, Problem> {
        self.check_enabled()?;
        match (self.function, self.definition) {
            (Some(function), _) => self.rows_from_rust(&hooks::provide_alone(function, config)?),
            (None, Some(definition)) => {
                builtin::rows(&definition.value.value, config, seed).map_err(|problem| definition.blame(problem))
            }
            (None, None) => Ok(Vec::new()),
        }
    }

    /// A struct or map gives its fields; a tuple its items by `providerProperties`; anything else `value`.
    pub(crate) fn rows_from_rust(self, serialized: &[String]) -> Result<Vec<Row>, Problem> {
        let properties = self.definition.map_or(&[][..], |definition| &definition.value.value.properties);
        let row = |json: &String| match Value::parse(json).map_err(|error| Problem::new(error.message))? {
            object @ Value::Object(_) => Ok(members(&object)),
            Value::Array(items) if !properties.is_empty() => {
                by_position(properties, items.iter().map(|item| item.text().unwrap_or_default()))
            }
            other => Ok(other.text().map(|text| ("value".to_owned(), text.into_owned())).into_iter().collect()),
        };
        serialized.iter().map(row).collect()
    }
}

/// Names the columns of a query by their position. NULL leaves a variable unset.
pub(crate) fn from_table(table: Table, names: &[String]) -> Result<Vec<Row>, Problem> {
    let names = if names.is_empty() { &table.columns } else { names };
    if table.rows.first().is_some_and(|row| row.len() != names.len()) {
        let (found, wanted) = (table.columns.join(","), names.join(","));
        return Err(Problem::new(format!(
            "the query gives the columns `{found}`, which are not as many as the names `{wanted}`"
        )));
    }
    let named = |(name, cell): (&String, Option<String>)| {
        (name != "_")
            .then(|| cell.map_or_else(|| (format!("{UNSET}{name}"), String::new()), |text| (name.clone(), text)))
    };
    Ok(table.rows.into_iter().map(|cells| names.iter().zip(cells).filter_map(named).collect()).collect())
}

/// The members of a JSON object as a row. Null means absent.
pub(crate) fn members(object: &Value<'_>) -> Row {
    let Value::Object(members) = object else { return Row::new() };
    members.iter().filter_map(|(name, value)| Some((name.to_string(), value.text()?.into_owned()))).collect()
}

/// Names cells by their position. Extra ones are ignored, and `_` drops one.
fn by_position(properties: &[String], cells: impl ExactSizeIterator<Item = impl Into<String>>) -> Result<Row, Problem> {
    if cells.len() < properties.len() {
        let (found, names) = (cells.len(), properties.join(","));
        return Err(Problem::new(format!("a row has {found} of the {} values that `{names}` needs", properties.len())));
    }
    Ok(properties
        .iter()
        .zip(cells)
        .filter(|(name, _)| *name != "_")
        .map(|(name, cell)| (name.clone(), cell.into()))
        .collect())
}

pub(crate) fn cell<'a>(rows: &'a [Row], provider: &str, row: usize, column: &str) -> Result<&'a str, String> {
    let cells = rows
        .get(row)
        .ok_or_else(|| format!("`{provider}` has {} rows, so no row {row} (they count from 0)", rows.len()))?;
    let cell = cells.iter().find(|(name, _)| name == column).map(|(_, value)| value.as_str());
    cell.ok_or_else(|| format!("row {row} of `{provider}` has no column `{column}`"))
}

/// Rows that are fetched once.
#[derive(Default)]
pub(crate) struct Cache(Mutex<HashMap<String, Arc<Slot>>>);

type Slot = OnceLock<Result<Rows, Problem>>;

impl Cache {
    pub(crate) fn get(&self, name: &str, fetch: impl FnOnce() -> Result<Vec<Row>, Problem>) -> Result<Rows, Problem> {
        let slot = lock(&self.0).entry(name.to_owned()).or_default().clone();
        slot.get_or_init(|| fetch().map(Arc::new)).clone()
    }
}
