//! What `configure driver` says.

use std::time::Duration;

use serde_json::{Map, Value};

use super::super::Res;
use super::super::session::milliseconds;
use super::super::value::Val;
use crate::config::DriverSettings;
use crate::diagnostic::Problem;

/// Each `type` with its browser.
const TYPES: &[(&str, &str)] = &[
    ("chrome", "chrome"),
    ("chromedriver", "chrome"),
    ("playwright", "chrome"),
    ("msedge", "edge"),
    ("msedgedriver", "edge"),
    ("geckodriver", "firefox"),
    ("safaridriver", "safari"),
    ("iedriver", "ie"),
];

const KEYS: &str = "type addOptions userAgent timeout webDriverUrl webDriverSession capabilities screenshotOnFailure";
/// These say how Karate starts, shows, polls and logs a browser, which is for gatf's own settings to say.
const WITHOUT_EFFECT: &str = "headless executable start stop port host pollAttempts pollInterval showDriverLog \
    showProcessLog showBrowserLog httpConfig webDriverPath highlight highlightDuration userDataDir videoFile scope \
    retryCount retryInterval pageLoadStrategy maxPayloadSize";
/// The run shares a browser, whose profile and connection are gatf's.
const OUR_ARGUMENTS: [&str; 3] = ["--user-data-dir", "--remote-debugging", "--headless"];

#[derive(Default)]
pub(super) struct Options {
    pub(super) browser: &'static str,
    pub(super) timeout: Option<Duration>,
    pub(super) shows_failures: bool,
    arguments: Vec<String>,
    grid: Option<String>,
    capabilities: Map<String, Value>,
}

pub(super) fn serde_value(value: &Val) -> Res<Value> {
    Ok(serde_json::from_str(&value.json()?.to_string()).map_err(|error| error.to_string())?)
}

impl Options {
    /// A later map wins.
    pub(super) fn read<'a>(maps: impl Iterator<Item = &'a Val>) -> Res<Self> {
        let (mut options, mut is_native) = (Self { browser: "chrome", shows_failures: true, ..Self::default() }, true);
        let (entries, mut added) = (maps.map(Val::entries).collect::<Res<Vec<_>>>()?.concat(), Vec::new());
        for (key, value) in entries.into_iter().filter(|(_, value)| !value.is_null()) {
            match &*key {
                "type" => {
                    let written = value.text()?;
                    let unknown = || {
                        let known = Vec::from_iter(TYPES.iter().map(|(own, _)| *own)).join(", ");
                        format!("the driver's type `{written}` is none of {known}")
                    };
                    options.browser = TYPES.iter().find(|(own, _)| *own == written).ok_or_else(unknown)?.1;
                    is_native = !written.ends_with("driver");
                }
                "addOptions" => added = value.items()?.iter().map(Val::text).collect::<Res<_>>()?,
                "userAgent" => options.arguments.push(format!("--user-agent={}", value.text()?)),
                "timeout" => options.timeout = Some(milliseconds(&value)?),
                "screenshotOnFailure" => options.shows_failures = value.text()? != "false",
                "webDriverUrl" => options.grid = Some(value.text()?),
                "capabilities" => options.add_capabilities(&serde_value(&value)?),
                "webDriverSession" => {
                    let session = serde_value(&value)?;
                    let asked = &session["capabilities"];
                    for part in [&session["desiredCapabilities"], asked, &asked["firstMatch"][0], &asked["alwaysMatch"]]
                    {
                        options.add_capabilities(part);
                    }
                }
                _ if WITHOUT_EFFECT.split(' ').any(|own| own == key) => {}
                _ => {
                    let problem = Problem::new(format!("gatf has no driver option `{key}`"));
                    return Err(problem.suggest(&key, KEYS.split(' ').chain(WITHOUT_EFFECT.split(' '))).into());
                }
            }
        }
        // With a WebDriver type they are for the driver's program.
        added.retain(|argument: &String| is_native && !OUR_ARGUMENTS.iter().any(|ours| argument.starts_with(ours)));
        options.arguments.extend(added);
        Ok(options)
    }

    fn add_capabilities(&mut self, given: &Value) {
        let fields = given.as_object().into_iter().flatten();
        let own = fields.filter(|(name, _)| !matches!(name.as_str(), "alwaysMatch" | "firstMatch"));
        self.capabilities.extend(own.map(|(name, value)| (name.clone(), value.clone())));
    }

    /// They hold for the browser that they name, not for one that `--browser` puts in its place.
    pub(super) fn adjust(&self, browser: &str, settings: &mut DriverSettings) {
        if browser == self.browser {
            settings.arguments.extend(self.arguments.clone());
            settings.capabilities.extend(self.capabilities.clone());
            settings.url = self.grid.clone().or(settings.url.take());
        }
    }
}
