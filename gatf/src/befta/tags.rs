//! The tags that mean something: `@S-…`, `@Retryable(…)` and `@FeatureToggle(…)`.

use std::time::Duration;

use crate::diagnostic::Problem;
use crate::pattern::Pattern;

pub(crate) struct Retryable {
    /// The first included.
    pub(crate) attempts: u32,
    pub(crate) delay: Duration,
    pub(crate) statuses: Vec<u16>,
    /// Of the body.
    pub(crate) patterns: Vec<Pattern>,
}

pub(crate) struct Toggle<'t> {
    pub(crate) domain: &'t str,
    pub(crate) flag: &'t str,
    pub(crate) must_be_on: bool,
}

pub(crate) fn data_id(tags: &[String]) -> Result<&str, Problem> {
    match Vec::from_iter(tags.iter().filter(|tag| tag.starts_with("S-")))[..] {
        [id] => Ok(id),
        [] => Err(Problem::new("the scenario has no `@S-…` tag to name its data")),
        [first, second, ..] => Err(format!("both `@{first}` and `@{second}` name the scenario's data").into()),
    }
}

/// What stands in the brackets of each tag of this name.
fn called<'t>(tags: &'t [String], name: &str) -> impl Iterator<Item = Result<&'t str, String>> {
    let rests = tags.iter().filter_map(move |tag| tag.strip_prefix(name));
    rests.filter(|rest| rest.is_empty() || rest.starts_with('(')).map(|rest| {
        let inner = rest.strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
        inner.ok_or_else(|| "its settings must follow in brackets".to_owned())
    })
}

pub(crate) fn toggles(tags: &[String]) -> Result<Vec<Toggle<'_>>, Problem> {
    let toggles = called(tags, "FeatureToggle").map(|inner| {
        let (name, state) = inner.map(|inner| inner.split_once('=').unwrap_or((inner, "on")))?;
        let (domain, flag) = name.split_once(':').unwrap_or(("LD", name));
        let must_be_on = match &*state.trim().to_ascii_lowercase() {
            _ if flag.trim().is_empty() => return Err("it names no flag".to_owned()),
            "on" => true,
            "off" => false,
            other => return Err(format!("the state is on or off, not `{other}`")),
        };
        let domain = if domain.trim() == "LaunchDarkly" { "LD" } else { domain.trim() };
        Ok(Toggle { domain, flag: flag.trim(), must_be_on })
    });
    toggles.collect::<Result<_, _>>().map_err(|why| format!("`@FeatureToggle` is not valid: {why}").into())
}

/// The innermost counts.
pub(crate) fn retryable(tags: &[String]) -> Result<Option<Retryable>, Problem> {
    called(tags, "Retryable").last().map(|inner| Retryable::parse(inner?)).transpose().map_err(|why| {
        Problem::new(format!("`@Retryable` is not valid: {why}"))
            .help(r#"write `@Retryable(statusCodes={409,500}, maxAttempts=3, delay=1000, match={"regex"})`"#)
    })
}

impl Retryable {
    fn parse(settings: &str) -> Result<Self, String> {
        let mut policy =
            Self { attempts: 3, delay: Duration::from_secs(1), statuses: Vec::new(), patterns: Vec::new() };
        for setting in split(settings) {
            let (name, value) = setting.split_once('=').ok_or_else(|| format!("`{setting}` has no value"))?;
            let (name, value) = (name.trim(), value.trim());
            let items = || split(value.strip_prefix('{').and_then(|list| list.strip_suffix('}')).unwrap_or(value));
            let pattern = |item: &str| {
                let source = item.strip_prefix('"').and_then(|item| item.strip_suffix('"'));
                Pattern::anywhere(source.ok_or_else(|| format!("the pattern `{item}` must stand in double quotes"))?)
            };
            match name {
                "maxAttempts" => policy.attempts = number(name, value)?,
                "delay" => policy.delay = Duration::from_millis(number::<u32>(name, value)?.into()),
                "statusCodes" => policy.statuses = items().map(|item| number(name, item)).collect::<Result<_, _>>()?,
                "match" => policy.patterns = items().map(pattern).collect::<Result<_, _>>()?,
                _ => return Err(format!("it has no setting `{name}`")),
            }
        }
        if policy.statuses.is_empty() { Err("it needs `statusCodes`".into()) } else { Ok(policy) }
    }
}

pub(crate) fn number<T: std::str::FromStr>(name: &str, text: &str) -> Result<T, String> {
    text.trim().parse().map_err(|_| format!("`{name}` takes a whole number, not `{text}`"))
}

/// At the commas outside braces and quotes.
fn split(list: &str) -> impl Iterator<Item = &str> {
    let (mut depth, mut is_quoted, mut is_escaped) = (0, false, false);
    let separates = move |letter| {
        is_quoted ^= letter == '"' && !is_escaped;
        is_escaped = letter == '\\' && !is_escaped;
        if !is_quoted {
            depth += i32::from(letter == '{') - i32::from(letter == '}');
        }
        letter == ',' && depth == 0 && !is_quoted
    };
    list.split(separates).map(str::trim).filter(|item| !item.is_empty())
}
