//! Data sources, and the hooks that run statements on them.

use super::Placed;
use super::keys::Reader;
use super::variables::Reference;
use crate::database::{self, Address};
use crate::diagnostic::{Problem, Spanned};
use crate::parse::fields::{self, Field, Shape, TEXTS, fields};
use crate::parse::{self, Node};
use crate::template::Template;

const MONGO: &str = "MongoDBTestDataSource";
const SQL: &str = "SQLDatabaseTestDataSource";

#[derive(Default)]
pub(crate) struct Source {
    pub(crate) name: String,
    class: String,
    args: Vec<String>,
    url: Option<String>,
    user: Option<String>,
    password: Option<String>,
    pub(crate) pool_size: usize,
}

#[derive(Default)]
pub(crate) struct DataHook {
    pub(crate) name: String,
    pub(crate) source: Option<String>,
    /// A Java class, in whose place a Rust step runs.
    pub(crate) class: Option<String>,
    pub(crate) statements: Vec<Spanned<Template>>,
    is_template: bool,
    pub(crate) on_start: bool,
    pub(crate) on_shutdown: bool,
}

const SOURCE_KEYS: &[Field<Source>] = fields! {
    "dataSourceName" | "name" => |source, node| source.name = node.raw()?.trim().to_owned();
    "dataSourceClass" => |source, node| source.class = node.raw()?.split_whitespace().collect();
    "args": TEXTS => |source, node| for item in node.list()? {
        source.args.push(item.raw()?.trim().to_owned());
    };
    "url" => |source, node| source.url = node.word()?.map(str::to_owned);
    "user" => |source, node| source.user = node.word()?.map(str::to_owned);
    "password" => |source, node| source.password = node.word()?.map(str::to_owned);
    "poolSize": Shape::Integer => |source, node| source.pool_size = usize::try_from(node.integer()?).unwrap_or(0);
    "newResourceCheckoutTimeMs" => |_, _| ();
};
pub(super) const SOURCES: Shape = Shape::List(&Shape::Table(|| fields::shapes(SOURCE_KEYS)));

const HOOK_KEYS: &[Field<DataHook>] = fields! {
    "hookName" | "name" => |hook, node| hook.name = node.raw()?.trim().to_owned();
    "dataSourceName" => |hook, node| hook.source = node.word()?.map(str::to_owned);
    "hookClass" => |hook, node| hook.class = node.word()?.map(|class| class.split_whitespace().collect());
    "queryStrs": TEXTS => |hook, node| for item in node.list()? {
        hook.statements.extend(item.word()?.map(|text| item.spanned(Template::literal(text))));
    };
    "template": Shape::Flag => |hook, node| hook.is_template = node.flag()?;
    "executeOnStart": Shape::Flag => |hook, node| hook.on_start = node.flag()?;
    "executeOnShutdown": Shape::Flag => |hook, node| hook.on_shutdown = node.flag()?;
};
pub(super) const HOOKS: Shape = Shape::List(&Shape::Table(|| fields::shapes(HOOK_KEYS)));

/// What `env.NAME` refers to, or else the text itself.
fn resolved(text: &str) -> Result<String, String> {
    Reference::of(text).map_or_else(|| Ok(text.to_owned()), |reference| reference.value("it needs"))
}

impl Source {
    /// A hook or a fixture gives its URL.
    pub(crate) fn is_only_a_name(&self) -> bool {
        self.url.is_none() && self.args.is_empty()
    }

    fn is_mongo_by_parts(&self) -> bool {
        self.class.ends_with(MONGO) && self.args.first().is_some_and(|host| !host.contains("://"))
    }

    fn argument(&self, index: usize) -> Option<&str> {
        self.args.get(index).map(String::as_str).filter(|text| !text.is_empty())
    }

    /// The URL or host, the user and the password, as written.
    fn login(&self) -> [Option<&str>; 3] {
        let user = if self.is_mongo_by_parts() { 3 } else { 2 };
        [(&self.url, 0), (&self.user, user), (&self.password, user + 1)]
            .map(|(named, index)| named.as_deref().or(self.argument(index)))
    }

    fn passwords(&self) -> impl Iterator<Item = String> {
        let [url, _, password] = self.login().map(|text| resolved(text?).ok());
        url.iter().flat_map(|url| database::passwords(url)).chain(password).collect::<Vec<_>>().into_iter()
    }

    /// Asked only by the tests that use it, so that a fault here fails no others.
    pub(crate) fn address(&self, folder: &std::path::Path) -> Result<Address, String> {
        if !self.class.is_empty() && !self.class.ends_with(SQL) && !self.class.ends_with(MONGO) {
            return Err(format!("`{}` is a Java class; the classes are {SQL} and {MONGO}", self.class));
        }
        let [url, user, password] = self.login().map(|text| text.map(resolved).transpose());
        let (url, user, password) =
            (url?.ok_or("it has no `url`, and no hook or fixture has given it one")?, user?, password?);
        if !self.is_mongo_by_parts() {
            return Address::parse(&url, user.as_deref(), password.as_deref(), folder);
        }
        let part = |index| {
            resolved(
                self.argument(index).ok_or("its `args` are host, port and database, then perhaps user and password")?,
            )
        };
        Address::mongo(&url, &part(1)?, &part(2)?, user.as_deref(), password.as_deref())
    }
}

/// A later list, as an environment's, replaces the entries of the same names.
fn merge<T>(all: &mut Vec<Placed<T>>, new: Vec<Placed<T>>, name: fn(&T) -> &str, what: &str) -> Result<(), Problem> {
    for (index, entry) in new.iter().enumerate() {
        match name(&entry.value.value) {
            "" => return Err(entry.blame(Problem::new(format!("the {what} has no name")))),
            own if new[..index].iter().any(|earlier| name(&earlier.value.value) == own) => {
                return Err(entry.blame(Problem::new(format!("there are two {what}s named `{own}`"))));
            }
            own => all.retain(|earlier| name(&earlier.value.value) != own),
        }
    }
    all.extend(new);
    Ok(())
}

pub(super) fn sources(reader: &mut Reader, node: &Node) -> Result<(), Problem> {
    let mut new = Vec::new();
    for item in node.list()? {
        let source: Source = reader.nested(item, SOURCE_KEYS);
        source.passwords().for_each(|password| reader.add_secret(&password));
        new.push(reader.placed(item, source));
    }
    merge(&mut reader.data.sources, new, |source| &source.name, "data source")
}

pub(super) fn hooks(reader: &mut Reader, node: &Node) -> Result<(), Problem> {
    let mut new = Vec::new();
    for item in node.list()? {
        let mut hook: DataHook = reader.nested(item, HOOK_KEYS);
        if hook.source.is_some() == hook.class.is_some() {
            return Err(item.problem("a hook needs exactly one of `dataSourceName` and `hookClass`"));
        }
        if hook.class.is_none() && hook.statements.is_empty() {
            return Err(item.problem("this hook has no `queryStrs`, so it would do nothing"));
        }
        for statement in hook.statements.iter_mut().filter(|_| hook.is_template) {
            let text = statement.value.as_literal().unwrap_or_default();
            statement.value = parse::value_template(text).map_err(|problem| problem.at(&statement.span))?;
        }
        new.push(reader.placed(item, hook));
    }
    merge(&mut reader.data.hooks, new, |hook| &hook.name, "hook")
}
