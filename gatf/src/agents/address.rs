//! Where the broker is, and how to get in. No message from here has the credentials in it.

use std::net::IpAddr;
use std::path::Path;
use std::sync::Arc;

use async_nats::{ConnectOptions, ServerAddr};

use crate::config::BrokerChoices;
use crate::diagnostic::Problem;
use crate::http::Tls;

pub(super) struct Address {
    /// Without the credentials.
    pub(super) url: String,
    login: Login,
    /// Nothing on loopback, unless the URL asks for it.
    tls: Option<Tls>,
}

enum Login {
    Token(String),
    Password(String, String),
    /// The text of a `.creds` file, or an NKey seed.
    File(String),
}

impl Address {
    pub(super) fn of(choices: &BrokerChoices) -> Result<Self, Problem> {
        let server = choices.url()?.parse::<ServerAddr>().ok().filter(|server| {
            // With a `/`, `?` or `#` in the password, a part of that would be taken for the host.
            let url = server.clone().into_inner();
            let has_rest = url.path().len() > 1 || url.query().or(url.fragment()).is_some();
            !has_rest && !server.is_websocket() && !server.host().is_empty()
        });
        let server = server.ok_or_else(|| {
            Problem::new("`--nats` takes a URL such as tls://USER:PASSWORD@HOST:4222")
                .help("percent-encode any `/`, `?`, `#` or `%` in the credentials")
        })?;
        let host = server.host();
        let shown_host = if host.contains(':') { format!("[{host}]") } else { host.to_owned() };
        let url = format!("{}://{shown_host}:{}", server.scheme(), server.port());
        let is_loopback = host == "localhost" || host.parse().is_ok_and(|address: IpAddr| address.is_loopback());
        if !server.tls_required() && (!is_loopback || choices.authority.is_some()) {
            return Err(Problem::new(format!("{url} would carry the credentials and the suite unencrypted"))
                .help("write tls:// in place of nats://, which is only for loopback"));
        }
        let decoded = |text| percent_encoding::percent_decode_str(text).decode_utf8_lossy().into_owned();
        let login = match (&choices.credentials, server.username(), server.password()) {
            (Some(file), None, None) => Login::File(read(file)?),
            (Some(_), ..) => return Err(Problem::new("give credentials in the URL or with `--nats-creds`, not both")),
            (None, Some(user), Some(password)) => Login::Password(decoded(user), decoded(password)),
            (None, Some(token), None) => Login::Token(decoded(token)),
            (None, None, _) => {
                return Err(Problem::new("an agent runs what it is sent, so the broker must be given credentials")
                    .help("put USER:PASSWORD@ or TOKEN@ before the host, or give `--nats-creds FILE`"));
            }
        };
        let authorities = Vec::from_iter(choices.authority.clone());
        Ok(Self { url, login, tls: server.tls_required().then(|| Tls { authorities, ..Tls::default() }) })
    }

    /// Those of someone who has no credentials.
    pub(super) fn as_a_stranger(&self) -> Result<ConnectOptions, String> {
        let Some(tls) = &self.tls else {
            // The other servers of a cluster are not on loopback.
            return Ok(ConnectOptions::new().ignore_discovered_servers());
        };
        let mut config = Arc::unwrap_or_clone(crate::http::tls::config(tls)?);
        config.alpn_protocols.clear();
        Ok(ConnectOptions::new().require_tls(true).tls_client_config(config))
    }

    pub(super) fn with_credentials(&self) -> Result<ConnectOptions, String> {
        let options = self.as_a_stranger()?;
        Ok(match &self.login {
            Login::Token(token) => options.token(token.clone()),
            Login::Password(user, password) => options.user_and_password(user.clone(), password.clone()),
            Login::File(seed) if seed.starts_with("SU") => options.nkey(seed.trim().to_owned()),
            Login::File(text) => options
                .credentials(text)
                .map_err(|_| "`--nats-creds` takes a .creds file, or a file with a user's NKey seed")?,
        })
    }
}

fn read(file: &Path) -> Result<String, String> {
    std::fs::read_to_string(file).map_err(|error| format!("the file of `--nats-creds` cannot be read: {error}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(url: &str) -> String {
        let choices = BrokerChoices { written: Some(url.into()), ..BrokerChoices::default() };
        Address::of(&choices).map_or_else(|problem| problem.message, |address| address.url)
    }

    #[test]
    fn only_loopback_goes_without_tls_and_nothing_without_credentials() {
        assert_eq!(check("nats://ann:secret@127.0.0.1"), "nats://127.0.0.1:4222");
        assert_eq!(check("secret@[::1]:5"), "nats://[::1]:5");
        assert_eq!(check("tls://secret@broker.example"), "tls://broker.example:4222");
        for host in ["broker.example", "localhost.example", "192.0.2.1", "0.0.0.0"] {
            assert!(check(&format!("nats://ann:secret@{host}")).contains("unencrypted"));
        }
        assert!(check("tls://broker.example").contains("must be given credentials"));
        for url in ["ws://secret@localhost", "nats://secret/x@localhost", "nats://ann:1#secret@localhost", ""] {
            assert!(check(url).starts_with("`--nats` takes a URL"), "{url}");
        }
    }
}
