//! Reads the flags of `@FeatureToggle`. That is done while tests are listed, so that one which is off shows as ignored.

use std::collections::BTreeMap;
use std::sync::{Mutex, mpsc};

use super::settings;
use crate::befta::tags::{self, Toggle};
use crate::config::Config;
use crate::diagnostic::Problem;
use crate::hooks::{self, Kind, Registration};
use crate::util::lock;
use crate::value::Value;

type Answer = Result<bool, Problem>;

/// By domain and flag, since a function may ask a server.
static ANSWERS: Mutex<BTreeMap<(&str, String), Answer>> = Mutex::new(BTreeMap::new());

/// Why a scenario with these tags does not run.
pub(crate) fn why_off(tags: &[String], config: &Config) -> Result<Option<String>, Problem> {
    for Toggle { domain, flag, must_be_on } in tags::toggles(tags)? {
        let name = format!("befta.toggle.{domain}");
        let is_on = match hooks::named(Kind::Function, &name) {
            Ok(function) => {
                let mut answers = lock(&ANSWERS);
                answers
                    .entry((function.name, flag.to_owned()))
                    .or_insert_with(|| ask(function, flag, config))
                    .clone()?
            }
            Err(_) if domain != "LD" => continue,
            Err(_) if settings::global("LD_SDK_KEY", config)?.is_none_or(|key| key.is_empty()) => false,
            Err(_) => {
                return Err(Problem::new(format!(
                    "`LD_SDK_KEY` is set, but gatf cannot ask LaunchDarkly for `{flag}`"
                ))
                .help(format!("write a function with `#[gatf::function(name = {name:?})]`")));
            }
        };
        if is_on != must_be_on {
            return Ok(Some(format!("the flag {domain}:{flag} is {}", if is_on { "on" } else { "off" })));
        }
    }
    Ok(None)
}

/// On a thread of its own, so that one which hangs is given up.
fn ask(function: &'static Registration, flag: &str, config: &Config) -> Answer {
    let ((sender, reply), arguments) = (mpsc::channel(), vec![flag.to_owned()]);
    hooks::spawn_thread(function.name, move || drop(sender.send(function.value(arguments))))?;
    match hooks::wait_for(&reply, &function.title(), config)?? {
        Value::Bool(is_on) => Ok(is_on),
        _ => Err(function.problem("must return a bool")),
    }
}
