//! A part of a contract, and the `$ref`s that lead from one part to another.

use percent_encoding::percent_decode_str;

use crate::diagnostic::Problem;
use crate::parse::{Kind, Node, boolean};
use crate::schema::document::{Document, child, steps};
use crate::schema::not_a_file;

/// A longer chain of `$ref`s is taken for a circle.
const MOST_HOPS: usize = 64;

#[derive(Clone, Copy)]
pub(super) struct Place {
    pub(super) document: &'static Document,
    pub(super) node: &'static Node,
}

impl Place {
    pub(super) fn root(document: &'static Document) -> Self {
        Self { document, node: &document.root }
    }

    /// The same for every way of reaching this place.
    pub(super) fn id(self) -> usize {
        std::ptr::from_ref(self.node).addr()
    }

    pub(super) fn get(self, name: &str) -> Option<Self> {
        child(self.node, name).map(|node| Self { node, ..self })
    }

    pub(super) fn text(self) -> Option<&'static str> {
        if let Kind::Text(text) | Kind::Literal(text) = &self.node.kind { Some(text) } else { None }
    }

    pub(super) fn text_of(self, name: &str) -> Option<&'static str> {
        self.get(name)?.text()
    }

    pub(super) fn flag(self) -> Option<bool> {
        self.text().and_then(boolean)
    }

    pub(super) fn is_set(self, name: &str) -> bool {
        self.get(name).and_then(Self::flag) == Some(true)
    }

    pub(super) fn members(self) -> impl Iterator<Item = (&'static str, Self)> {
        self.node.members().iter().map(move |(key, node)| (key.name.as_str(), Self { node, ..self }))
    }

    pub(super) fn members_of(self, name: &str) -> impl Iterator<Item = (&'static str, Self)> + use<> {
        self.get(name).into_iter().flat_map(Self::members)
    }

    pub(super) fn items(self) -> impl Iterator<Item = Self> {
        let items = if let Kind::List(items) = &self.node.kind { &items[..] } else { &[] };
        items.iter().map(move |node| Self { node, ..self })
    }

    pub(super) fn items_of(self, name: &str) -> impl Iterator<Item = Self> + use<> {
        self.get(name).into_iter().flat_map(Self::items)
    }

    /// Refuses a list or a text, in which a search for members would find nothing to check.
    pub(super) fn object(self) -> Result<Self, Problem> {
        self.node.record().map(|_| self).map_err(|problem| self.blame(problem))
    }

    pub(super) fn blame(self, problem: Problem) -> Problem {
        problem.at(&self.node.span).in_file(&self.document.source)
    }

    /// Such as `shop.yaml:12`.
    pub(super) fn file_and_line(self) -> String {
        let source = &self.document.source;
        format!("{}:{}", source.path.file_name().unwrap_or_default().display(), source.line(self.node.span.start))
    }

    /// This place, what its `$ref` names, what the `$ref` there names, and so on.
    pub(super) fn chain(self) -> Result<Vec<Self>, Problem> {
        let (mut chain, mut last) = (vec![self], self);
        while let Some(reference) = last.get("$ref") {
            if chain.len() > MOST_HOPS {
                return Err(reference.blame(Problem::new("this `$ref` leads in a circle")));
            }
            last = reference.target()?;
            chain.push(last);
        }
        Ok(chain)
    }

    /// The end of the [`chain`](Self::chain).
    pub(super) fn resolved(self) -> Result<Self, Problem> {
        Ok(self.chain()?.pop().unwrap_or(self))
    }

    /// What the reference that is written here names.
    pub(super) fn target(self) -> Result<Self, Problem> {
        let Some(reference) = self.text() else {
            return Err(self.blame(Problem::new("a `$ref` must be text").help("in YAML, put one with `#` in quotes")));
        };
        self.look_up(reference)
    }

    pub(super) fn look_up(self, reference: &str) -> Result<Self, Problem> {
        let decode = |text| percent_decode_str(text).decode_utf8_lossy();
        let (file, fragment) = reference.split_once('#').unwrap_or((reference, ""));
        let (here, fragment) = (Self::root(self.document), decode(fragment));
        let root = match file {
            "" => here,
            _ if file.contains(':') || file.starts_with("//") => {
                here.search("$id", file).ok_or_else(|| self.blame(not_a_file(reference)))?
            }
            _ => Document::read(&self.document.neighbour(&decode(file)))
                .map(Self::root)
                .map_err(|problem| problem.note("note", format!("the `$ref` at {} names it", self.file_and_line())))?,
        };
        let nowhere = || self.blame(Problem::new(format!("the `$ref` to `{reference}` leads nowhere")));
        if !fragment.is_empty() && !fragment.starts_with('/') {
            return root.search("$anchor", &fragment).ok_or_else(nowhere);
        }
        steps(&fragment).try_fold(root, |place, step| {
            place.get(&step).ok_or_else(|| nowhere().suggest(&step, place.members().map(|(name, _)| name)))
        })
    }

    fn search(self, keyword: &str, name: &str) -> Option<Self> {
        if self.text_of(keyword) == Some(name) {
            return Some(self);
        }
        self.members().map(|(_, member)| member).chain(self.items()).find_map(|inner| inner.search(keyword, name))
    }
}
