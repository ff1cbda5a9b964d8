//! Users' tokens from IDAM, and services' tokens from S2S. One test fetches each for the whole run.

use std::time::{Duration, SystemTime};

use futures_util::FutureExt;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::call::Call;
use super::{Done, Fault, Scenario, totp};
use crate::befta::{User, dynamic};
use crate::diagnostic::Problem;
use crate::hooks::{self, Kind};
use crate::http::{Request, basic, url};
use crate::run::question::to_json;
use crate::value::Value;

/// The functions that stand in for the two services.
const OWN_LOGIN: &str = "befta.login";
const OWN_SERVICE_TOKEN: &str = "befta.serviceToken";

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Login {
    pub(super) token: String,
    pub(super) id: String,
}

/// An OAuth2 client of IDAM.
#[derive(Serialize)]
struct Client {
    base: String,
    id: String,
    secret: String,
    grant: Grant,
}

#[derive(Serialize)]
enum Grant {
    Code { redirect_uri: String },
    Password { scope: String },
}

impl Call {
    pub(super) fn client(&self, key: &str) -> Option<String> {
        Some(self.value.get(key)?.text()?.into_owned()).filter(|client| !client.is_empty())
    }
}

fn unix_seconds() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs()
}

impl Scenario<'_> {
    /// `username` or `password`.
    pub(super) fn credential(&self, user: &User, key: &str) -> Result<String, Problem> {
        let written = user.field(key)?;
        let value =
            dynamic::credential_variable(written).map_or(Ok(written.to_owned()), |name| self.substitute(name))?;
        if key == "password" {
            self.hide(&value);
        }
        Ok(value)
    }

    pub(super) fn login(&mut self, call: usize, user: usize) -> Done<Login> {
        let (data, client) = (self.calls[call].data.clone(), self.calls[call].client("userTokenClientId"));
        if let Some(login) = self.calls[call].logins.get(&user) {
            return Ok(login.clone());
        }
        let entry = &data.users[user];
        let credential = |key| self.credential(entry, key).map_err(|problem| entry.node.blame(problem));
        let (name, password) = (credential("username")?, credential("password")?);
        let life = "BEFTA_USER_TOKEN_CACHE_TTL_SECONDS";
        let login = if let Ok(function) = hooks::named(Kind::Function, OWN_LOGIN) {
            let arguments = Vec::from_iter([name, password].into_iter().chain(client));
            self.shared(&(OWN_LOGIN, &arguments), "", life, |_| {
                let given = function.value(arguments.clone())?;
                Ok(Login {
                    token: member(&given, "token", &function.title())?,
                    id: member(&given, "id", &function.title())?,
                })
            })
        } else {
            let client = self.idam_client(client)?;
            self.shared(&(&client, &name, &password), &client.base, life, |scenario| {
                let login = scenario.with_retries(|| scenario.ask_idam(&client, &name, &password));
                login.map_err(|fault| fault.map(|problem| problem.note("note", format!("`{name}` could not log in"))))
            })
        }?;
        self.hide(&login.token);
        self.calls[call].logins.insert(user, login.clone());
        Ok(login)
    }

    /// Without a client, that of the environment.
    pub(super) fn service_token(&mut self, client: Option<String>) -> Done<String> {
        let (life, usual) = ("BEFTA_S2S_TOKEN_CACHE_TTL_SECONDS", "BEFTA_S2S_CLIENT_ID");
        let token = if let Ok(function) = hooks::named(Kind::Function, OWN_SERVICE_TOKEN) {
            let arguments = Vec::from_iter(client.or(self.setting(usual)?));
            self.shared(&(OWN_SERVICE_TOKEN, &arguments), "", life, |_| Ok(function.evaluate(arguments.clone())?))
        } else {
            let (id, variable) = match client {
                Some(id) if Some(&id) != self.setting(usual)?.as_ref() => {
                    let variable = format!("BEFTA_S2S_CLIENT_SECRET_OF_{}", id.to_uppercase());
                    (id, variable)
                }
                _ => (self.required(usual)?, "BEFTA_S2S_CLIENT_SECRET".to_owned()),
            };
            let (secret, address) = (self.required(&variable)?, url::join(&self.required("S2S_URL_BASE")?, "lease"));
            self.hide(&secret);
            self.shared(&(&address, &id, &secret), &address, life, |scenario| {
                let password =
                    totp::at(&secret, unix_seconds()).ok_or_else(|| format!("`{variable}` is not base32"))?;
                let mut request = Request::get(address.clone());
                request.set_method("POST");
                request.set_header("Content-Type", "application/json");
                let fields = [("microservice", Value::string(&id)), ("oneTimePassword", Value::string(password))];
                request.set_body(Value::object(fields).to_string());
                let token = Some(scenario.ask(request)?.trim().to_owned()).filter(|token| !token.is_empty());
                Ok(token.ok_or_else(|| format!("{address} gave no token for `{id}`"))?)
            })
        }?;
        self.hide(&token);
        Ok(token)
    }

    /// `life` names the setting for how long it is kept. All tests agree on that by cutting time into such lengths.
    fn shared<T: Serialize + DeserializeOwned>(
        &mut self,
        key: &impl Serialize,
        address: &str,
        life: &str,
        fetch: impl FnOnce(&Self) -> Done<T>,
    ) -> Done<T> {
        let (environment, context) = (self.stage.environment(), &self.stage.context);
        let period = unix_seconds().checked_div(self.number(life, 0)?);
        let key = to_json(&("befta", key, period, environment.owner(address, context)));
        self.aside(|scenario| {
            // `fetch` does its own waiting, so this is ready at once.
            let once = environment.once(&key, context, async { fetch(scenario).map_err(|fault| fault.0) });
            Ok(once.now_or_never().unwrap_or_else(|| Err(Problem::new("the token was not fetched")))?)
        })
    }

    fn idam_client(&self, named: Option<String>) -> Result<Client, Problem> {
        let usual = |name: &str, older: &str| match self.setting(&format!("OAUTH2_{name}"))? {
            None => self.setting(&format!("CCD_API_GATEWAY_OAUTH2_{older}")),
            value => Ok(value),
        };
        let usual_id = usual("CLIENT_ID", "CLIENT_ID")?;
        let other = named.filter(|id| Some(id) != usual_id.as_ref());
        let variable = |name: &str| match &other {
            Some(id) => format!("BEFTA_OAUTH2_{name}_OF_{}", id.to_uppercase()),
            None => format!("OAUTH2_{name}"),
        };
        let required = |name: &str, older: &str| {
            let value = if other.is_some() { self.setting(&variable(name))? } else { usual(name, older)? };
            value.ok_or_else(|| super::settings::unset(&variable(name)))
        };
        let base = self.required("IDAM_API_URL_BASE")?;
        let id = other.clone().map_or_else(|| required("CLIENT_ID", "CLIENT_ID"), Ok)?;
        let secret = required("CLIENT_SECRET", "CLIENT_SECRET").inspect(|secret| self.hide(secret))?;
        let grant = match self.choice(&variable("ACCESS_TOKEN_TYPE"), &["OAUTH2", "OIDC"])? {
            "OIDC" => Grant::Password { scope: self.required(&variable("SCOPE_VARIABLES"))? },
            _ => Grant::Code { redirect_uri: required("REDIRECT_URI", "REDIRECT_URL")? },
        };
        Ok(Client { base, id, secret, grant })
    }

    fn ask_idam(&self, client: &Client, name: &str, password: &str) -> Done<Login> {
        let ask = |path: &str, authorization: Option<String>, form: &[(&str, &str)], key: &str| -> Done<String> {
            let mut request = Request::get(url::join(&client.base, path));
            authorization.into_iter().for_each(|value| request.set_header("Authorization", value));
            if !form.is_empty() {
                request.post_form(&Vec::from_iter(form.iter().map(|&(name, value)| (name.into(), value.into()))));
            }
            let (address, text) = (request.url.clone(), self.ask(request)?);
            Ok(member(&Value::parse(&text).unwrap_or(Value::Null), key, &address)?)
        };
        let (id, secret) = (("client_id", &*client.id), ("client_secret", &*client.secret));
        let token = match &client.grant {
            Grant::Code { redirect_uri } => {
                let (user, redirect) = (basic(&format!("{name}:{password}")), ("redirect_uri", &**redirect_uri));
                let code = ask("oauth2/authorize", Some(user), &[("response_type", "code"), id, redirect], "code")?;
                self.hide(&code);
                let form = [("code", &*code), ("grant_type", "authorization_code"), id, secret, redirect];
                ask("oauth2/token", None, &form, "access_token")?
            }
            Grant::Password { scope } => {
                let form = [
                    ("grant_type", "password"),
                    ("username", name),
                    ("password", password),
                    id,
                    secret,
                    ("scope", scope),
                ];
                ask("o/token", None, &form, "access_token")?
            }
        };
        self.hide(&token);
        Ok(Login { id: ask("details", Some(format!("Bearer {token}")), &[], "id")?, token })
    }

    /// The text of a positive response.
    fn ask(&self, request: Request) -> Done<String> {
        let response = self.send(request, false)?;
        match response.status() {
            200..300 => Ok(response.text().into_owned()),
            status => Err(format!("{} answered {status}", response.url()).into()),
        }
    }

    /// The waits grow as the Fibonacci numbers do.
    fn with_retries(&self, attempt: impl Fn() -> Done<Login>) -> Done<Login> {
        let setting = |name, default| self.number(&format!("BEFTA_USER_AUTHENTICATION_RETRY_{name}"), default);
        let longest = Duration::from_secs(setting("MAX_TIME_SECONDS", 10_u32)?.into());
        let mut waits = [Duration::from_millis(setting("MULTIPLIER_MILLISECONDS", 60)?.into()); 2];
        for _ in 1..setting("MAX_ATTEMPTS", 3)? {
            match attempt() {
                Err(Fault(_)) if !self.stage.is_stopped() => self.sleep(waits[0].min(longest))?,
                done => return done,
            }
            waits = [waits[1], waits[0].saturating_add(waits[1])];
        }
        attempt()
    }
}

fn member(reply: &Value, key: &str, giver: &str) -> Result<String, String> {
    let text = reply.get(key).and_then(Value::text).filter(|text| !text.is_empty());
    text.map(String::from).ok_or_else(|| format!("{giver} gave no `{key}`"))
}
