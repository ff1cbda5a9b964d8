//! What `configure` sets.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use super::session::milliseconds;
use super::value::Val;
use super::{Res, Session};
use crate::diagnostic::Problem;
use crate::http::{Identity, Jar, Proxies, Proxy, Route};
use crate::util::lock;

/// Each with the kinds of value that it takes besides null; with none, it takes all.
const KEYS: &[(&str, &[&str])] = &[
    ("headers", &["map", "function"]),
    ("cookies", &["map", "function"]),
    ("url", &["string"]),
    ("connectTimeout", &["number", "string"]),
    ("readTimeout", &["number", "string"]),
    ("followRedirects", &["boolean"]),
    ("retry", &["map"]),
    ("charset", &["string"]),
    ("ssl", &["boolean", "string", "map"]),
    ("proxy", &["string", "map"]),
    ("auth", &["map"]),
    ("ntlmAuth", &["map"]),
    ("matchEachEmptyAllowed", &["boolean"]),
    ("continueOnStepFailure", &["boolean", "map"]),
    ("beforeScenario", &["function"]),
    ("afterScenario", &["function"]),
    ("afterScenarioOutline", &["function"]),
    ("afterFeature", &["function"]),
    ("onStepFailure", &["function"]),
    ("callSingleCache", &["map"]),
    ("logging", &["map"]),
    ("lowerCaseResponseHeaders", &["boolean"]),
    ("cors", &["boolean"]),
    ("responseHeaders", &["map", "function"]),
    ("responseDelay", &["number"]),
    ("driver", &["map"]),
];

/// These change what Karate reports or how it schedules, and no verdict.
const WITHOUT_EFFECT: &[&str] = &[
    "report",
    "logPrettyRequest",
    "logPrettyResponse",
    "printEnabled",
    "abortedStepsShouldPass",
    "abortSuiteOnFailure",
    "httpRetryEnabled",
    "xmlNamespaceAware",
    "pauseIfNotPerf",
    "imageComparison",
    "robot",
];

const UNSUPPORTED: [&str; 3] = ["localAddress", "logModifier", "driverTarget"];

#[derive(Clone, Default)]
pub(super) struct Settings {
    /// A null is kept, since for `charset` it is not the default.
    pub(super) values: BTreeMap<&'static str, Val>,
    /// Unless it is that of gatf.toml.
    pub(super) route: Option<Arc<Route>>,
}

impl Settings {
    pub(super) fn get(&self, key: &str) -> Option<&Val> {
        self.values.get(key).filter(|value| !value.is_null())
    }

    pub(super) fn is_on(&self, key: &str) -> bool {
        self.get(key).is_some_and(Val::is_true)
    }

    pub(super) fn part(&self, key: &str, member: &str) -> Res<Option<Val>> {
        self.get(key).map_or(Ok(None), |value| value.get(member))
    }

    /// How often in all, and how long apart.
    pub(super) fn retry(&self) -> Res<(usize, Duration)> {
        let count = self
            .part("retry", "count")?
            .map(|count| count.as_number().ok_or_else(|| count.is_no("number")))
            .transpose()?;
        let interval = self.part("retry", "interval")?.as_ref().map(milliseconds).transpose()?;
        Ok((count.map_or(3, |count| count as usize), interval.unwrap_or(Duration::from_secs(3))))
    }
}

pub(super) fn known(key: &str) -> Result<(&'static str, &'static [&'static str]), Problem> {
    let all = || KEYS.iter().copied().chain(WITHOUT_EFFECT.iter().chain(&UNSUPPORTED).map(|key| (*key, &[][..])));
    all()
        .find(|(own, _)| *own == key)
        .ok_or_else(|| Problem::new(format!("`configure` has no key `{key}`")).suggest(key, all().map(|(own, _)| own)))
}

impl Session {
    pub(super) fn configure(&self, key: &str, mut value: Val) -> Res<()> {
        let ((key, kinds), scope) = (known(key)?, self.scope());
        if !(value.is_null() || kinds.is_empty() || kinds.contains(&value.kind())) {
            return Err(
                format!("`{key}` takes a {}, but the value is of type {}", kinds.join(" or a "), value.kind()).into()
            );
        } else if UNSUPPORTED.contains(&key) && !value.is_null() {
            return Err(Problem::unsupported(&format!("`configure {key}`")).into());
        }
        let mut settings = Settings::clone(&scope.settings());
        match key {
            "cookies" if value.is_null() => *lock(&scope.jar) = Jar::default(),
            "retry" => {
                let (old, new) = (settings.get(key).map_or(Ok(Vec::new()), Val::entries)?, value.entries()?);
                value = Val::map(BTreeMap::from_iter(old.into_iter().chain(new)).into_iter().collect())?;
            }
            "readTimeout" if !value.is_null() => drop(milliseconds(&value)?),
            "auth" | "ntlmAuth" | "proxy" | "ssl" if value.kind() == "map" => {
                value.entries()?.iter().for_each(|(name, value)| self.learn_secrets(name, value));
            }
            _ => {}
        }
        settings.values.insert(key, value);
        if matches!(key, "connectTimeout" | "ssl" | "proxy") {
            settings.route = Some(Arc::new(self.route(&settings)?));
        }
        scope.settings.replace(Rc::new(settings));
        Ok(())
    }

    fn route(&self, settings: &Settings) -> Res<Route> {
        let mut route = Route::clone(&self.stage.config().route);
        if let Some(time) = settings.get("connectTimeout") {
            route.connect_timeout = milliseconds(time)?;
        }
        match settings.get("ssl") {
            Some(ssl) if ssl.kind() == "map" => {
                route.tls.accept_all = ssl.get_text("trustAll")?.is_some_and(|flag| flag == "true");
                if let Some(store) = ssl.get_text("trustStore")?.filter(|_| !route.tls.accept_all) {
                    route.tls.authorities.push(self.pem_file(&store)?);
                }
                if let Some(store) = ssl.get_text("keyStore")? {
                    let (certificate, password) = (self.pem_file(&store)?, ssl.get_text("keyStorePassword")?);
                    route.tls.identity = Some(Identity { certificate, key: None, password });
                }
            }
            Some(ssl) => route.tls.accept_all = ssl.text()? != "false",
            None => {}
        }
        if let Some(proxy) = settings.get("proxy") {
            let uri = proxy.as_str().map_or_else(|| proxy.get_text("uri"), |uri| Ok(Some(uri.to_owned())))?;
            let (uri, user) =
                (uri.ok_or("`proxy` needs a `uri`")?, [proxy.get_text("username")?, proxy.get_text("password")?]);
            route.proxies = Proxies::all(Proxy::new(&uri, user[0].as_deref(), user[1].as_deref()));
            route.proxies.bypass = proxy
                .get("nonProxyHosts")?
                .map_or(Ok(Vec::new()), |hosts| hosts.each()?.iter().map(Val::text).collect())?;
        }
        Ok(route)
    }

    fn pem_file(&self, written: &str) -> Res<PathBuf> {
        let path = self.find_file(written)?;
        if memchr::memmem::find(&super::files::bytes(&path)?, b"-----BEGIN ").is_some() {
            return Ok(path);
        }
        let problem = Problem::new(format!("`{written}` is not a PEM file; gatf reads neither JKS nor PKCS #12"));
        Err(problem.help("convert it with `openssl pkcs12 -in store.p12 -out store.pem -nodes`").into())
    }
}
