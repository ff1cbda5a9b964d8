//! `_extends_`: lays each object over its parent.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;

use super::library::{ID, Library};
use super::node::{Members, Node, Shape};
use crate::diagnostic::Problem;

const EXTENDS: &str = "_extends_";
const REPLACE: &str = "__befta_replace__";
/// Of objects, arrays and parents together.
const MAX_DEPTH: usize = 256;
/// A few files that each extend the next one twice would fill any memory.
const MOST_VALUES: usize = 1_000_000;

pub(super) struct Resolved {
    pub(super) node: Node,
    pub(super) warnings: Vec<Problem>,
    /// Those that it is made of.
    pub(super) files: BTreeSet<PathBuf>,
}

struct Resolver<'l> {
    library: &'l Library,
    chain: Vec<&'l str>,
    values: usize,
    warnings: Vec<Problem>,
    files: BTreeSet<PathBuf>,
}

pub(super) fn resolve(library: &Library, id: &str) -> Result<Resolved, Problem> {
    let mut resolver = Resolver { library, chain: Vec::new(), values: 0, warnings: Vec::new(), files: BTreeSet::new() };
    let mut node = resolver.by_id(id, 0)?;
    drop_markers(&mut node);
    Ok(Resolved { node, warnings: resolver.warnings, files: resolver.files })
}

impl<'l> Resolver<'l> {
    fn by_id(&mut self, id: &'l str, depth: usize) -> Result<Node, Problem> {
        let is_circular = self.chain.contains(&id);
        self.chain.push(id);
        let written = match self.library.get(id) {
            _ if is_circular => Err(Problem::new(format!("`{id}` extends itself"))),
            Some(written) => written,
            None => Err(self.library.missing(id)),
        };
        let written = written.map_err(|problem| self.with_chain(problem))?;
        if !super::builtin::is_source_of(written) {
            self.files.insert(written.source.path.clone());
        }
        let resolved = self.node(written, depth)?;
        self.chain.pop();
        Ok(resolved)
    }

    fn with_chain(&self, problem: Problem) -> Problem {
        if self.chain.len() > 1 { problem.note("chain", self.chain.join(" → ")) } else { problem }
    }

    fn node(&mut self, node: &'l Node, depth: usize) -> Result<Node, Problem> {
        self.values += 1;
        if depth > MAX_DEPTH || self.values > MOST_VALUES {
            let limits = format!("{MAX_DEPTH} levels or {MOST_VALUES} values");
            return Err(node.blame(format!("with what it inherits, `{}` has more than {limits}", self.chain[0])));
        }
        Ok(node.with(match &node.shape {
            Shape::Scalar(value) => Shape::Scalar(value.clone()),
            Shape::Array(items) => {
                Shape::Array(items.iter().map(|item| self.node(item, depth + 1)).collect::<Result<_, _>>()?)
            }
            Shape::Object(_) => Shape::Object(self.object(node, depth + 1)?),
        }))
    }

    fn object(&mut self, object: &'l Node, depth: usize) -> Result<Members, Problem> {
        let mut members = Members::new();
        for (key, member) in object.members().iter().filter(|(key, _)| key != EXTENDS) {
            members.push((key.clone(), self.node(member, depth)?));
        }
        let Some(extends) = object.get(EXTENDS) else { return Ok(members) };
        let id = extends.as_str().ok_or_else(|| extends.blame(format!("`{EXTENDS}` takes one id, as a string")))?;
        let Shape::Object(mut inherited) = self.by_id(id, depth).map_err(|problem| extends.blame(problem))?.shape
        else {
            return Ok(members);
        };
        inherited.retain(|(key, _)| key != ID);
        join(members, inherited, &mut |key, own, parent| match own.shape {
            Shape::Scalar(_) => Ok(own),
            _ => self.lay_over(key, own, parent),
        })
    }

    fn lay_over(&mut self, key: &str, own: Node, parent: Node) -> Result<Node, Problem> {
        let (place, parent_place) = (own.with(Shape::Array(Vec::new())), parent.with(Shape::Array(Vec::new())));
        Ok(place.with(match (own.shape, parent.shape) {
            (own, Shape::Scalar(_)) => own,
            (Shape::Object(own), Shape::Object(parent)) => {
                Shape::Object(join(parent, own, &mut |key, parent, own| self.lay_over(key, own, parent))?)
            }
            (Shape::Array(own), Shape::Array(_)) if is_replacing(&own) => Shape::Array(own[1..].to_vec()),
            (Shape::Array(own), Shape::Array(parent)) => Shape::Array(parent.into_iter().chain(own).collect()),
            (Shape::Scalar(_), parent) => {
                let problem = Problem::new(format!("this value is not used: `{key}` keeps the one that it inherits"))
                    .note("inherited from", parent_place.place())
                    .help(format!("only a key beside an `{EXTENDS}` can replace an object or an array"));
                self.warnings.push(place.blame(problem.warning()));
                return Ok(parent_place.with(parent));
            }
            _ => {
                let problem = Problem::new(format!("`{key}` cannot be merged, since only one of the two is an array"));
                return Err(place.blame(self.with_chain(problem.note("inherited from", parent_place.place()))));
            }
        }))
    }
}

type Merge<'m> = dyn FnMut(&str, Node, Node) -> Result<Node, Problem> + 'm;

/// The keys of `first`, then the others of `second`.
fn join(first: Members, second: Members, merge: &mut Merge<'_>) -> Result<Members, Problem> {
    let places: HashMap<_, _> = second.iter().map(|(key, _)| key.clone()).zip(0..).collect();
    let (mut second, mut joined) = (Vec::from_iter(second.into_iter().map(Some)), Members::new());
    for (key, value) in first {
        let value = match places.get(&key).and_then(|&place: &usize| second[place].take()) {
            Some((_, other)) => merge(&key, value, other)?,
            None => value,
        };
        joined.push((key, value));
    }
    joined.extend(second.into_iter().flatten());
    Ok(joined)
}

fn is_replacing(items: &[Node]) -> bool {
    items.first().and_then(Node::as_str) == Some(REPLACE)
}

/// Those that had nothing to replace. Until the end, an outer parent may still give them something.
fn drop_markers(node: &mut Node) {
    match &mut node.shape {
        Shape::Scalar(_) => {}
        Shape::Array(items) => {
            if is_replacing(items) {
                items.remove(0);
            }
            items.iter_mut().for_each(drop_markers);
        }
        Shape::Object(members) => members.iter_mut().for_each(|(_, member)| drop_markers(member)),
    }
}
