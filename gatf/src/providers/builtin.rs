//! The providers that a config can name by class.

use super::{by_position, file};
use crate::config::{Config, ProviderDefinition};
use crate::diagnostic::Problem;
use crate::generate::{Function, split_functions};
use crate::model::Row;
use crate::parse::csv;

const PACKAGE: &str = "com.gatf.executor.dataprovider.";
const INLINE: &str = "InlineValueTestDataProvider";
const RANDOM: &str = "RandomValueTestDataProvider";
const FILE: &str = "FileTestDataProvider";
const FILE_PER_USER: &str = "StateFulFileTestDataProvider";
const MOST_RANDOM_ROWS: usize = 1_000_000;

fn class(provider: &ProviderDefinition) -> &str {
    provider.class.strip_prefix(PACKAGE).unwrap_or(&provider.class)
}

pub(super) fn is_per_user(provider: &ProviderDefinition) -> bool {
    class(provider) == FILE_PER_USER
}

/// The file that a provider reads, as it is written.
pub(crate) fn file_of(provider: &ProviderDefinition) -> Option<&str> {
    provider.args.first().map(|path| path.trim()).filter(|_| matches!(class(provider), FILE | FILE_PER_USER))
}

pub(super) fn rows(provider: &ProviderDefinition, config: &Config, seed: u64) -> Result<Vec<Row>, Problem> {
    let name = &provider.name;
    match (class(provider), &provider.data_source) {
        ("", Some(_)) => Err(Problem::new(format!(
            "the rows of `{name}` cannot be had here, since its data source is made for each test"
        ))
        .help("name it in `repeatScenarioProviderName` or `#liveProviderValidation`")),
        ("", None) | (_, Some(_)) => {
            Err(format!("the provider `{name}` needs exactly one of `providerClass` and `dataSourceName`").into())
        }
        (INLINE | RANDOM | FILE | FILE_PER_USER, _) if provider.properties.is_empty() => {
            Err(format!("the provider `{name}` has no `providerProperties`").into())
        }
        (INLINE, _) => inline(provider),
        (RANDOM, _) => random(provider, &mut crate::util::rng(seed, name)),
        (FILE, _) => file::rows(provider, config, None),
        (FILE_PER_USER, _) => file::rows(provider, config, Some(0)),
        (other, _) => {
            let class = &provider.class;
            Err(Problem::new(format!("`{class}` is a Java class, and no Rust provider is registered under that name"))
                .suggest(other, [INLINE, RANDOM, FILE, FILE_PER_USER])
                .help(format!("write it in Rust, as `#[gatf::provider(name = \"{class}\")]`")))
        }
    }
}

fn inline(provider: &ProviderDefinition) -> Result<Vec<Row>, Problem> {
    let quoted = provider.args.first().is_some_and(|first| first.trim().eq_ignore_ascii_case("quoted=true"));
    let row = |line: &String| {
        if !quoted {
            return by_position(&provider.properties, line.split(',').collect::<Vec<_>>().into_iter());
        }
        let records = csv::read(line.trim(), csv::Dialect { separator: b',', comments: false, padded: true });
        if records.len() > 1 || records.iter().any(|record| record.damage.is_some()) {
            return Err(Problem::new("a row of `args` is not of the form `\"a, b\",\"c\"`"));
        }
        let cells = records.into_iter().next().map_or(vec![String::new(); line.split(',').count()], |record| {
            record.cells.into_iter().map(|cell| cell.text).collect()
        });
        by_position(&provider.properties, cells.into_iter())
    };
    provider.args.iter().skip(usize::from(quoted)).filter(|line| !line.trim().is_empty()).map(row).collect()
}

fn random(provider: &ProviderDefinition, rng: &mut fastrand::Rng) -> Result<Vec<Row>, Problem> {
    let [functions, count] = &provider.args[..] else {
        return Err(Problem::new("a random provider takes two `args`: its functions, and the number of rows"));
    };
    let functions = split_functions(functions).into_iter().map(Function::parse).collect::<Result<Vec<_>, _>>()?;
    if functions.len() != provider.properties.len() {
        return Err(format!("there are {} functions for {} names", functions.len(), provider.properties.len()).into());
    }
    let count = count.trim().parse().ok().filter(|count| *count <= MOST_RANDOM_ROWS);
    let count = count.ok_or_else(|| format!("the number of rows must be from 0 to {MOST_RANDOM_ROWS}"))?;
    let mut row = |_| {
        let values = functions.iter().map(|function| function.value(rng)).collect::<Result<Vec<_>, _>>()?;
        by_position(&provider.properties, values.into_iter())
    };
    (0..count).map(&mut row).collect()
}
