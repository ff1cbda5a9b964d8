//! Cookies for any URL, although WebDriver knows only those of the selected document.

use std::cmp::Reverse;
use std::time::Instant;

use http::Uri;
use serde_json::{Value, json};

use super::wire::Failure;
use super::{Browser, Family};
use crate::driver::{ANSWER_LIMIT, Cookie};
use crate::{Error, Result};

/// Browsers refuse to connect to it. Cookies ignore ports.
const BANNED_PORT: u16 = 1;

impl Browser {
    pub(super) async fn read_cookies(&self, url: &str) -> Result<Vec<Cookie>> {
        let mut cookies = if self.family == Family::Chromium {
            self.select_any().await?;
            list(self.devtools("Network.getCookies", json!({ "urls": [url] })).await?["cookies"].take())
        } else {
            let url = parse(url)?;
            self.select_document_for(&url, url.path()).await?;
            let mut cookies = list(self.wire.get("cookie").await?);
            cookies.retain(|cookie| is_sent(cookie, &url));
            cookies
        };
        cookies.sort_by_key(|cookie| Reverse(text(cookie, "path").len()));
        Ok(cookies.iter().map(|fields| Cookie::listed(url, fields)).collect())
    }

    pub(super) async fn remove_cookies(&self) -> Result<()> {
        if self.family == Family::Chromium {
            self.select_any().await?;
            return self.devtools("Network.clearBrowserCookies", json!({})).await.map(drop);
        }
        self.select_frame(0).await?;
        Ok(self.wire.delete("cookie").await.map(drop)?)
    }

    pub(super) async fn write_cookie(&self, cookie: &Cookie) -> Result<()> {
        let mut fields = json!({
            "name": cookie.name,
            "value": cookie.value,
            "path": cookie.path,
            "secure": cookie.secure,
            "httpOnly": cookie.http_only,
        });
        if let Some(domain) = &cookie.domain {
            let domain = domain.trim_start_matches('.');
            // The dot extends it to subdomains, which an address does not have.
            if domain.parse::<std::net::IpAddr>().is_err() {
                fields["domain"] = format!(".{domain}").into();
            }
        }
        if let Some(same_site) = cookie.same_site {
            fields["sameSite"] = same_site.into();
        }
        if let Some(expires) = cookie.expires {
            // Zero and less would mean the end of the session.
            fields[if self.family == Family::Chromium { "expires" } else { "expiry" }] = expires.max(1).into();
        }
        if self.family == Family::Chromium {
            fields["url"] = cookie.url.as_str().into();
            self.select_any().await?;
            self.devtools("Network.setCookie", fields).await?;
        } else {
            self.select_document_for(&parse(&cookie.url)?, "/").await?;
            self.wire.post("cookie", json!({ "cookie": fields })).await?;
        }
        Ok(())
    }

    /// Selects a document of the URL's host, to which all cookies for `path` belong.
    async fn select_document_for(&self, url: &Uri, path: &str) -> Result<()> {
        let shown = async {
            self.select_frame(0).await?;
            Ok(self.wire.get("url").await?.as_str().and_then(|shown| shown.parse::<Uri>().ok()))
        };
        match shown.await {
            Ok(Some(shown)) if (shown.scheme(), shown.host()) == (url.scheme(), url.host()) => {
                if is_within(shown.path(), path) {
                    return Ok(());
                }
            }
            Ok(_) | Err(Error::TabClosed | Error::Dialog(_)) => {}
            Err(error) => return Err(error),
        }
        let (scheme, host) = (url.scheme_str().unwrap_or("http"), url.host().unwrap_or_default());
        if self.family != Family::Firefox {
            return Err(Error::Failed(format!(
                "WebDriver reaches only the cookies of the page that {} shows, not those of {scheme}://{host}{path}",
                self.session.browser
            )));
        }
        // Firefox's error page counts as a document of the address that failed, and this one sends no request.
        self.select_spare().await?;
        let to = json!({ "url": format!("{scheme}://{host}:{BANNED_PORT}{path}") });
        let start = Instant::now();
        loop {
            match self.wire.post("url", to.clone()).await {
                Err(failure) if failure.code == "timeout" && start.elapsed() < ANSWER_LIMIT => {}
                Err(Failure { error: Error::Failed(cause), .. }) if cause.contains("deniedPortAccess") => return Ok(()),
                loaded => return Ok(loaded.map(drop)?),
            }
        }
    }
}

fn parse(url: &str) -> Result<Uri> {
    url.parse().map_err(|error| Error::Failed(format!("cookies need a valid URL: {error}")))
}

fn list(cookies: Value) -> Vec<Value> {
    if let Value::Array(cookies) = cookies { cookies } else { Vec::new() }
}

fn text<'a>(cookie: &'a Value, field: &str) -> &'a str {
    cookie[field].as_str().unwrap_or_default()
}

/// Drivers also list cookies that a request would not carry.
fn is_sent(cookie: &Value, url: &Uri) -> bool {
    let host = url.host().unwrap_or_default().trim_matches(['[', ']']).to_ascii_lowercase();
    let domain = text(cookie, "domain").trim_matches(['[', ']']);
    let local = host == "localhost"
        || host.ends_with(".localhost")
        || host.parse::<std::net::IpAddr>().is_ok_and(|address| address.is_loopback());
    (host == domain.trim_start_matches('.') || (domain.starts_with('.') && host.ends_with(domain)))
        && is_within(url.path(), text(cookie, "path"))
        && (cookie["secure"] != true || url.scheme_str() == Some("https") || local)
}

fn is_within(path: &str, outer: &str) -> bool {
    path.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with('/') || outer.ends_with('/'))
}
