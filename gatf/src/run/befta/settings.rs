//! BEFTA's environment variables. A variable of gatf's own comes first, so that a config or a hook can set any.

use std::str::FromStr;

use super::Scenario;
use crate::befta::tags;
use crate::config::Config;
use crate::diagnostic::Problem;
use crate::http::url;
use crate::run::request;
use crate::run::scope::Scope;

const TEST_URL: &str = "TEST_URL";

/// Outside any test.
pub(super) fn global(name: &str, config: &Config) -> Result<Option<String>, Problem> {
    Ok(config.globals.get(name)?.or_else(|| crate::config::environment::get(name)))
}

pub(super) fn unset(name: &str) -> Problem {
    Problem::new(format!("the environment variable `{name}` is not set"))
}

impl Scenario<'_> {
    pub(super) fn hide(&self, secret: &str) {
        self.stage.context.state().carried.secrets.add(secret);
    }

    pub(super) fn variable(&self, name: &str) -> Result<Option<String>, Problem> {
        let context = &self.stage.context;
        let own = context.lookup(&context.state(), name)?;
        let value = own.or_else(|| crate::config::environment::get(name));
        value.iter().for_each(|value| context.state().carried.secrets.add_if_named(name, value));
        Ok(value)
    }

    /// For `{{NAME}}`, where empty text is a value.
    pub(super) fn substitute(&self, name: &str) -> Result<String, Problem> {
        if name == TEST_URL { self.base_url()? } else { self.variable(name)? }.ok_or_else(|| unset(name))
    }

    /// Pipelines leave a setting empty to mean the default.
    pub(super) fn setting(&self, name: &str) -> Result<Option<String>, Problem> {
        Ok(self.variable(name)?.map(|value| value.trim().to_owned()).filter(|value| !value.is_empty()))
    }

    pub(super) fn required(&self, name: &str) -> Result<String, Problem> {
        self.setting(name)?.ok_or_else(|| unset(name))
    }

    pub(super) fn number<T: FromStr>(&self, name: &str, default: T) -> Result<T, Problem> {
        Ok(self.setting(name)?.map_or(Ok(default), |text| tags::number(name, &text))?)
    }

    /// The first word is the default.
    pub(super) fn choice(&self, name: &str, words: &[&'static str]) -> Result<&'static str, Problem> {
        let Some(written) = self.setting(name)? else { return Ok(words[0]) };
        let known = words.iter().copied().find(|word| word.eq_ignore_ascii_case(&written));
        known.ok_or_else(|| format!("`{name}` is one of {}, not `{written}`", words.join(", ")).into())
    }

    /// `TEST_URL` beats the config's `baseUrl`, but neither `--base-url` nor the suite's own server.
    fn base_url(&self) -> Result<Option<String>, Problem> {
        let context = &self.stage.context;
        let is_chosen = context.config().base_url_chosen || context.state().carried.base_url.is_some();
        match self.setting(TEST_URL)?.filter(|_| !is_chosen) {
            Some(url) => Ok(Some(url)),
            None => request::base(&(0..0), None, &mut Scope::new(self.stage.environment(), context))
                .map_err(Problem::unplaced),
        }
    }

    pub(super) fn full_url(&self, uri: &str) -> Result<String, Problem> {
        if url::is_absolute(uri) {
            return Ok(uri.to_owned());
        }
        let base = self.base_url()?.ok_or_else(|| url::without_base(uri).help("BEFTA's `TEST_URL` will do too"))?;
        Ok(url::join(&base, uri))
    }
}
