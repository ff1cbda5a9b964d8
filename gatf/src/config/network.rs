//! `auth`, `tls` and `proxy`: how every request of a suite reaches its server.

use std::cell::RefCell;

use super::keys::Reader;
use super::portable;
use super::variables::Reference;
use crate::diagnostic::Problem;
use crate::http::{Identity, Proxies, Proxy};
use crate::parse::fields::{Keys, NEEDED_TEXT, Shape, TEXTS, pick};
use crate::parse::{self, Node};

const TLS_KEYS: Keys<4> =
    [("ca", TEXTS), ("certificate", Shape::Text), ("key", Shape::Text), ("password", Shape::Text)];
pub(super) const TLS: Shape = Shape::Record(&TLS_KEYS);

const PROXY_KEYS: Keys<4> =
    [("url", NEEDED_TEXT), ("username", Shape::Text), ("password", Shape::Text), ("bypass", TEXTS)];
pub(super) const PROXY: Shape = Shape::Either(&[Shape::Text, Shape::Record(&PROXY_KEYS)]);

/// `env.NAME` stands for a variable of the environment here too, so that it is never sent as a password.
pub(super) fn credentials(reader: &mut Reader, node: &Node) -> Result<(), Problem> {
    // As a global of its own, an unset one fails only the tests that need it.
    let globals = RefCell::new(Vec::new());
    let compile = |text: &str| match Reference::of(text) {
        Some(Reference(variable)) => {
            globals.borrow_mut().push((format!("auth_{variable}"), text.to_owned()));
            parse::value_template(&format!("${{auth_{variable}}}"))
        }
        None => parse::value_template(text),
    };
    reader.config.credentials = parse::auth::read(node, &compile)?.map(|credentials| reader.placed(node, credentials));
    reader.references.extend(globals.into_inner());
    Ok(())
}

pub(super) fn tls(reader: &mut Reader, node: &Node) -> Result<(), Problem> {
    let [authorities, certificate, key, password] = pick(node, &TLS_KEYS)?;
    let path =
        |node: &Node| Ok::<_, Problem>(reader.setting(node)?.map(|name| reader.config.site.root.join(portable(&name))));
    let authorities =
        authorities.list()?.into_iter().filter_map(|name| path(name).transpose()).collect::<Result<_, _>>()?;
    let (key, password) = (path(key)?, reader.setting(password)?);
    password.iter().for_each(|password| reader.add_secret(password));
    let identity = match path(certificate)? {
        Some(certificate) => Some(Identity { certificate, key, password }),
        None if key.is_some() => return Err(node.problem("a `key` needs its `certificate`")),
        None => None,
    };
    (reader.route.tls.authorities, reader.route.tls.identity) = (authorities, identity);
    Ok(())
}

/// A URL, a record, `true` for the proxies that the environment names, or `false`.
pub(super) fn proxy(reader: &mut Reader, node: &Node) -> Result<(), Problem> {
    let proxies = match node.optional_flag() {
        _ if !node.members().is_empty() => {
            let [url, username, password, bypass] = pick(node, &PROXY_KEYS)?;
            let [url, username, password] =
                [reader.setting(url)?, reader.setting(username)?, reader.setting(password)?];
            Proxies {
                bypass: bypass.words()?,
                ..Proxies::all(Proxy::new(&url.unwrap_or_default(), username.as_deref(), password.as_deref()))
            }
        }
        Ok(Some(true)) => Proxies::of_environment(|name| std::env::var(name).ok()),
        Ok(_) => Proxies::default(),
        Err(_) => Proxies::all(Proxy::new(&reader.setting(node)?.unwrap_or_default(), None, None)),
    };
    proxies.passwords().for_each(|password| reader.add_secret(&password));
    reader.config.proxies = Some(proxies);
    Ok(())
}
