//! The test data of one call, with all that it inherits.

use super::inherit::Resolved;
use super::library::ID;
use super::node::{Node, Shape};
use super::{collection, dynamic, placeholder};
use crate::diagnostic::{Problem, SourceFile};
use crate::value::Value;

const METHODS: [&str; 8] = ["GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS", "TRACE"];
const INVOKING_USER: &str = "invokingUser";

pub(crate) struct Data {
    pub(crate) id: String,
    node: Node,
    pub(crate) users: Vec<User>,
    /// The name of each, and its id.
    pub(crate) prerequisites: Vec<(String, String, Node)>,
    pub(crate) warnings: Vec<Problem>,
}

pub(crate) struct User {
    pub(crate) name: String,
    pub(crate) node: Node,
}

/// A string that may hold dynamic values.
pub(crate) struct Text<'d> {
    /// The position of each member or item on the way from the top of [`Data::value`].
    pub(crate) path: Vec<usize>,
    /// The key that it stands under, or its array does.
    pub(crate) key: &'d str,
    pub(crate) written: &'d str,
    pub(crate) node: &'d Node,
}

impl User {
    /// `username` or `password`, as it is written.
    pub(crate) fn field(&self, key: &str) -> Result<&str, Problem> {
        let missing = || self.node.blame(format!("the user `{}` needs a string as its `{key}`", self.name));
        self.node.get(key).and_then(Node::as_str).ok_or_else(missing)
    }
}

impl Data {
    pub(super) fn read(id: &str, Resolved { node, mut warnings, .. }: Resolved) -> Result<Self, Problem> {
        let at = |path: &str| path.split('.').try_fold(&node, Node::get);
        let objects = "user users request request.headers request.pathVariables request.queryParams expectedResponse \
                       expectedResponse.headers";
        let kinds =
            objects.split(' ').map(|path| (path, "object")).chain([("specs", "array"), ("prerequisites", "array")]);
        for (path, kind) in kinds {
            match (at(path).map(|found| (found, &found.shape)), kind) {
                (None, _) | (Some((_, Shape::Object(_))), "object") | (Some((_, Shape::Array(_))), "array") => {}
                (Some((found, _)), _) => return Err(found.blame(format!("`{path}` must be an {kind}"))),
            }
        }
        for (side, is_expected) in [("request", false), ("expectedResponse", true)] {
            let parts = at(side).into_iter().flat_map(Node::children);
            parts.for_each(|part| find_slips(part, is_expected, &mut warnings));
        }
        Ok(Self { id: id.to_owned(), users: users(&node), prerequisites: prerequisites(&node)?, node, warnings })
    }

    pub(crate) fn value(&self) -> Value<'static> {
        self.node.value()
    }

    /// Places a problem at the value with these keys, or as near as there is one.
    pub(crate) fn blame(&self, keys: &[&str], problem: impl Into<Problem>) -> Problem {
        let mut node = &self.node;
        keys.iter().map_while(|key| node.get(key).map(|member| node = member)).for_each(drop);
        node.blame(problem)
    }

    pub(crate) fn file(&self) -> &SourceFile {
        &self.node.source
    }

    pub(crate) fn invoking_user(&self) -> Option<usize> {
        self.users.iter().position(|user| user.name == INVOKING_USER).or((!self.users.is_empty()).then_some(0))
    }

    pub(crate) fn check_spec(&self, spec: &str) -> Result<(), Problem> {
        let specs = || self.node.get("specs").into_iter().flat_map(Node::items).filter_map(Node::as_str);
        if specs().any(|own| own == spec) {
            return Ok(());
        }
        let problem = Problem::new(format!("`{spec}` is not among the `specs` of `{}`", self.id));
        Err(problem.note("data", self.node.place()).suggest(spec, specs()))
    }

    pub(crate) fn check_operation(&self, operation: &str, product: &str) -> Result<(), Problem> {
        for (key, named) in [("operationName", operation), ("productName", product)] {
            let own = self.node.get(key).and_then(Node::as_str);
            if own != Some(named) {
                let own = own.map_or("missing".to_owned(), |own| format!("`{own}`"));
                let problem =
                    Problem::new(format!("the step names `{named}`, but the `{key}` of `{}` is {own}", self.id));
                return Err(problem.note("data", self.node.get(key).unwrap_or(&self.node).place()));
            }
        }
        Ok(())
    }

    /// In capitals. A call without a `uri` is refused too.
    pub(crate) fn method(&self) -> Result<&'static str, Problem> {
        let text = |key| {
            let missing = || self.blame(&[key], format!("`{}` needs a string as its `{key}`", self.id));
            self.node.get(key).and_then(Node::as_str).ok_or_else(missing)
        };
        let (written, _) = (text("method")?, text("uri")?);
        let known = METHODS.into_iter().find(|known| known.eq_ignore_ascii_case(written));
        known.ok_or_else(|| self.blame(&["method"], format!("the method must be one of {}", METHODS.join(", "))))
    }

    pub(crate) fn expected_status(&self) -> Result<u16, Problem> {
        let keys = ["expectedResponse", "responseCode"];
        let code = keys.into_iter().try_fold(&self.node, Node::get).and_then(|code| code.value().text()?.parse().ok());
        code.ok_or_else(|| self.blame(&keys, format!("`{}` needs a number as its `{}`", self.id, keys.join("."))))
    }

    /// The strings with dynamic values that lie under these keys, in order.
    pub(crate) fn texts<'d>(&'d self, keys: &[&'d str]) -> Vec<Text<'d>> {
        let (mut node, mut path, mut found) = (&self.node, Vec::new(), Vec::new());
        for key in keys {
            let Some(position) = node.members().iter().position(|(own, _)| own == key) else { return found };
            path.push(position);
            node = &node.members()[position].1;
        }
        find_texts(node, keys.last().copied().unwrap_or_default(), &mut path, &mut found);
        found
    }
}

fn find_texts<'d>(node: &'d Node, key: &'d str, path: &mut Vec<usize>, found: &mut Vec<Text<'d>>) {
    if let Some(written) = node.as_str().filter(|text| dynamic::may_be_in(text)) {
        found.push(Text { path: path.clone(), key, written, node });
    }
    for (position, child) in node.children().enumerate() {
        path.push(position);
        find_texts(child, node.members().get(position).map_or(key, |(key, _)| key), path, found);
        path.pop();
    }
}

/// `user` and `users` apply in the order of their keys, so an inherited one can undo the call's own.
fn users(data: &Node) -> Vec<User> {
    let mut users = Vec::<User>::new();
    for (key, node) in data.members() {
        if key == "users" {
            let written = node.members().iter().filter(|(_, user)| matches!(user.shape, Shape::Object(_)));
            users = written.map(|(name, node)| User { name: name.clone(), node: node.clone() }).collect();
        } else if key == "user" && data.get(key).is_some() {
            match users.iter_mut().find(|user| user.name == INVOKING_USER) {
                Some(user) => user.node = node.clone(),
                None => users.push(User { name: INVOKING_USER.into(), node: node.clone() }),
            }
        }
    }
    users
}

fn prerequisites(data: &Node) -> Result<Vec<(String, String, Node)>, Problem> {
    let read = |name: Option<&str>, node: &Node| match node.as_str() {
        Some(id) => Ok((name.unwrap_or(id).to_owned(), id.to_owned(), node.clone())),
        None => Err(node.blame("a prerequisite is an id, or an object of names and ids".to_owned())),
    };
    let entries = data.get("prerequisites").into_iter().flat_map(Node::items).flat_map(|item| match &item.shape {
        Shape::Object(named) => named.iter().map(|(name, id)| read(Some(name), id)).collect(),
        _ => vec![read(None, item)],
    });
    entries.collect()
}

/// Warns of what is taken as it stands, but was hardly meant so.
fn find_slips(node: &Node, is_expected: bool, warnings: &mut Vec<Problem>) {
    if let Some(id) = node.get(ID) {
        let verb = if is_expected { "expected" } else { "sent" };
        warnings.push(id.blame(Problem::new(format!("this `{ID}` is {verb} as a field")).warning()));
    }
    if let Some(problem) = node.as_str().filter(|_| is_expected).and_then(placeholder::misspelt) {
        warnings.push(node.blame(problem.warning()));
    }
    if let Some(first) = node.items().first().filter(|_| is_expected) {
        let keys = Vec::from_iter(first.members().iter().map(|(key, _)| key.as_str()));
        warnings.extend(collection::stray_key(&keys).map(|problem| first.blame(problem.warning())));
    }
    node.children().for_each(|child| find_slips(child, is_expected, warnings));
}
